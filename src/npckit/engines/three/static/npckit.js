// Plays the characters of an npckit export in three.js. README.md shows how, npckit.d.ts says what
// each call does. The next export replaces this file.
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { clone } from "three/addons/utils/SkeletonUtils.js";

// These are npckit's own runtime's, so that both give the same states, events and poses.
const FADE = 0.2;
const SLACK = 1e-9; // sixty ticks of 1/60 s must reach what one of 1 s does
const PACE_HALF_LIFE = 0.05; // seconds
const MOST_LIFT = 0.5; // of the height, times the weight of all but the heaviest clip
const GOLDEN = 0.6180339887498949; // spreads the polls of many characters evenly

const COMPARISONS = {
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

const byName = (items) => new Map(items.map((item) => [item.name, item]));
const fraction = (value) => Math.max(value - Math.floor(value + SLACK), 0);

function lookUp(map, what, name) {
  if (map.has(name)) return map.get(name);
  const known = [...map.keys()].join(", ") || "none";
  throw new Error(`npckit: there is no ${what} "${name}". There are: ${known}`);
}

function requireSeconds(what, value) {
  if (!Number.isFinite(value) || value < 0) {
    throw new Error(`npckit: ${what} must be 0 or more seconds, not ${value}`);
  }
}

// Loading

const loads = new Map();

export function loadCharacters({ base } = {}) {
  const folder =
    base === undefined
      ? import.meta.url.replace(/[^/]*$/, "")
      : new URL(String(base).replace(/([^/])$/, "$1/"), globalThis.location?.href).href;
  if (!loads.has(folder)) {
    const loading = loadCast(folder);
    loads.set(folder, loading);
    loading.catch(() => loads.delete(folder));
  }
  return loads.get(folder);
}

async function request(url) {
  const response = await fetch(url);
  // A development server answers for a missing file with its index page.
  if (!response.ok || response.headers.get("content-type")?.startsWith("text/html")) {
    throw new Error(`npckit: cannot load ${url}. Give loadCharacters the export's URL as { base }`);
  }
  return response;
}

async function loadCast(folder) {
  const data = await (await request(`${folder}characters.json`)).json();
  if (data.format_version !== 1) throw new Error("npckit: npckit.js is from another export");
  const loaded = await Promise.all(data.models.map((model) => loadModel(folder, model)));
  const models = new Map(loaded.map((model) => [model.id, model]));
  const actors = new Map(data.characters.map((actor) => [actor.id, actor]));
  const each = (value) => Object.fromEntries(data.characters.map((a) => [a.id, value(a)]));
  const living = new Set();
  let created = 0;
  return {
    ids: [...actors.keys()],
    names: each((actor) => actor.name),
    portraits: each((actor) => `${folder}portraits/${actor.id}.png`),
    create(id, { tint } = {}) {
      if (!models.size) throw new Error("npckit: these characters were disposed of");
      const actor = lookUp(actors, "character", id);
      const npc = new Character(actor, models.get(actor.model), created++, living);
      npc.setTint(tint);
      return npc;
    },
    dispose() {
      if (!models.size) return;
      for (const npc of living) npc.dispose();
      for (const model of models.values()) disposeModel(model);
      models.clear();
      loads.delete(folder);
    },
  };
}

async function loadModel(folder, data) {
  const bytes = await (await request(`${folder}models/${data.id}.glb`)).arrayBuffer();
  const labelling = ({ json }) => ({ name: "npckit", beforeRoot: () => label(json, data.masks) });
  const { scene, animations, parser } = await new GLTFLoader()
    .register(labelling)
    .parseAsync(bytes, "");
  const masks = new Map();
  for (const mesh of meshesOf(scene)) {
    const mask = mesh.material.userData.npckit?.tintMask;
    if (!mask) continue;
    masks.set(mask.index, await parser.getDependency("texture", mask.index));
    const set = mask.texCoord ?? 0;
    const uvs = mesh.geometry.getAttribute(set > 3 ? `texcoord_${set}` : `uv${set || ""}`);
    if (uvs && mask.replaces === "vertices") mesh.geometry.setAttribute("tintUv", uvs);
  }
  const clips = data.clips.map((clip, index) => ({ ...clip, tracks: animations[index].tracks }));
  return { ...data, scene, masks, clips: byName(clips) };
}

// Extras become `userData`, which outlasts cloning. three.js binds tracks by name, less some
// characters, so each node needs a name that is still its own without them.
function label(json, masks) {
  const taken = new Set([""]);
  json.nodes.forEach((node, index) => {
    node.extras = { ...node.extras, npckit: { ...node.extras?.npckit, index, name: node.name } };
    let name = THREE.PropertyBinding.sanitizeNodeName(node.name);
    while (taken.has(name)) name += `_${index}`;
    taken.add((node.name = name));
  });
  for (const { material, replaces } of masks) {
    json.materials[material].extras.npckit.tintMask.replaces = replaces;
  }
}

function meshesOf(root) {
  const meshes = [];
  root.traverse((node) => node.isMesh && meshes.push(node));
  return meshes;
}

function disposeModel({ scene, masks }) {
  const textures = new Set(masks.values());
  for (const { geometry, material } of meshesOf(scene)) {
    geometry.dispose();
    for (const value of Object.values(material)) if (value?.isTexture) textures.add(value);
  }
  for (const texture of textures) {
    texture.dispose();
    texture.image?.close?.();
  }
}

// Tint

const TINTED = `
uniform vec3 tintColor;
uniform float tintAmount;
uniform sampler2D tintMask;
vec3 tinted(vec3 base, vec2 at) {
  vec3 mask = texture2D(tintMask, at).rgb;
  float shade = 2.0 * mask.g / max(mask.r, 1e-4);
  vec3 glow = tintColor * max(shade - 1.0, 0.0), room = max(1.0 - tintColor, 0.0);
  vec3 lit = tintColor * min(shade, 1.0) + glow * room / (glow + room + 1e-6);
  return mix(base, lit, mask.r * tintAmount);
}
`;

function maskMaterial(material, replaces, uniforms) {
  const [map, color] = ["#include <map_fragment>", "#include <color_fragment>"];
  const tint = (uv) => `\ndiffuseColor.rgb = tinted(diffuseColor.rgb, ${uv});\n`;
  material.customProgramCacheKey = () => `npckit tint of ${replaces}`;
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, uniforms);
    let fragment = shader.fragmentShader;
    // What the tint does not replace only shades it, and so comes after it.
    if (replaces === "texture") {
      fragment = fragment.replace(map, map + tint("vMapUv"));
    } else {
      const varying = "varying vec2 vTintUv;\n";
      const vertex = shader.vertexShader.replace("void main() {", "$& vTintUv = tintUv;");
      shader.vertexShader = `attribute vec2 tintUv;\n${varying}${vertex}`;
      fragment = varying + fragment.replace(map, "").replace(color, color + tint("vTintUv") + map);
    }
    shader.fragmentShader = TINTED + fragment;
  };
}

// The state machine: "A step, exactly" in npckit's docs/state-machines.md.

class Controller {
  constructor(data, number) {
    this.states = byName(data.states);
    this.state = this.states.get(data.initial);
    this.parameters = byName(data.parameters.map((p) => ({ ...p, value: p.default })));
    this.events = new Map(data.events.map((name) => [name, name]));
    this.interval = data.interval;
    this.wait = data.interval * ((number * GOLDEN) % 1);
    this.sent = [];
    this.finished = false;
  }

  // Returns the states that were entered.
  step(seconds, ended) {
    const entered = [];
    this.wait -= seconds;
    for (const event of this.sent.splice(0)) {
      const over = !entered.length && (ended || this.finished);
      const way = this.state.transitions.find((w) => w.event === event && this.holds(w, over));
      if (way) entered.push(this.take(way));
    }
    if (entered.length) return entered;

    const due = this.wait <= 0;
    if (due) this.wait = this.interval > 0 ? this.interval - (-this.wait % this.interval) : 0;
    if (ended && !this.state.loop) this.finished = true;
    let settled = false;
    for (const way of this.state.transitions) {
      if (way.event || (way.polled && (!due || (settled && way.any)))) continue;
      if (!this.holds(way, ended || this.finished)) continue;
      if (way.any && way.polled && way.to === this.state.name) settled = true;
      else return [this.take(way)];
    }
    return entered;
  }

  holds(way, over) {
    const value = (name) => this.parameters.get(name).value;
    return (
      (over || !way.at_end) &&
      (!way.trigger || value(way.trigger) !== 0) &&
      way.conditions.every((c) => COMPARISONS[c.operator](value(c.parameter), c.value))
    );
  }

  take(way) {
    if (way.trigger) this.parameters.get(way.trigger).value = 0;
    this.finished = false;
    return (this.state = this.states.get(way.to));
  }
}

// Tracks. A position counts passes through a clip, or cycles of a gait: 2.5 is mid third.

// Lists the events of `clip` after the position `before`, which it had `time` seconds into the tick.
function listEvents(clip, before, after, time, rate, out) {
  for (const { name, time: at, data } of clip.events) {
    // An event at 0 belongs to the pass that it starts, not to the one that ends there.
    const phase = THREE.MathUtils.clamp(clip.duration && at / clip.duration, 3 * SLACK, 1) - SLACK;
    for (let pass = Math.floor(before - phase) + 1; pass <= Math.floor(after - phase); pass++) {
      const offset = time + (pass + phase - before) / rate;
      out.push({ type: "event", name, clip: clip.copy_of ?? clip.name, data, offset });
    }
  }
}

// With no clip, it is the rest pose.
class ClipTrack {
  position = 0;

  constructor(clip, loops) {
    this.clip = clip;
    this.loops = !clip || (loops && clip.duration > 0);
  }

  advance(seconds, pace, out) {
    if (!this.clip) return;
    const before = this.position;
    const rate = 1 / Math.max(this.clip.duration, SLACK * SLACK);
    const after = before + rate * seconds;
    this.position = this.loops || after < 1 - SLACK ? after : 1;
    listEvents(this.clip, before, this.position, 0, rate, out);
  }

  samples() {
    const phase = this.loops ? fraction(this.position) : this.position;
    return this.clip ? [{ clip: this.clip, phase, weight: 1 }] : [];
  }
}

// An idle, a walk and a run in step. An idle has a `share` of 0, and keeps its own time.
class GaitTrack {
  position = 0;
  idling = 0;
  voice = -1; // the member whose events are heard
  loops = true;

  constructor({ members, knots }, clips) {
    this.members = members.map((member) => ({ ...member, clip: clips.get(member.clip) }));
    this.knots = knots;
  }

  // The slower of the two members that blend, the other's weight, and cycles a second.
  blend(pace) {
    const next = this.knots.findIndex((knot) => knot.pace > pace);
    const [a, b] = [this.knots.at(next < 0 ? -1 : next - 1), this.knots[next]];
    const member = Math.floor(a.level);
    if (!b) return [member, 0, pace / a.length];
    const u = (pace - a.pace) / (b.pace - a.pace);
    const length = a.length + u * (b.length - a.length);
    const cadence = length > 0 ? pace / length : b.pace / b.length;
    return [member, a.level - member + u * (b.level - a.level), cadence];
  }

  advance(seconds, pace, out) {
    const [member, share, cadence] = this.blend(pace);
    const heaviest = member + (share >= 0.5 ? 1 : 0);
    const [before, idled, idle] = [this.position, this.idling, this.members[0].clip];
    const after = (this.position += cadence * seconds);
    if (idle.duration > 0) this.idling += seconds / idle.duration;
    if (!this.members[heaviest].share) {
      this.voice = -1;
      return listEvents(idle, idled, this.idling, 0, 1 / idle.duration, out);
    }
    if (this.voice < 0) this.voice = heaviest;
    // The voice changes only between cycles, in mid stance, so no footstep is doubled or lost.
    const turn = Math.min(after, Math.floor(before) + 1);
    for (const [begin, end] of [[before, turn], [turn, after]]) {
      const { clip, offset, share } = this.members[this.voice];
      const [first, last] = [offset + begin * share, offset + end * share];
      listEvents(clip, first, last, (begin - before) / cadence, cadence * share, out);
      if (end >= Math.floor(before) + 1) this.voice = heaviest;
    }
  }

  samples(pace) {
    const [first, second] = this.blend(pace);
    return this.members.slice(first, first + 2).map(({ clip, offset, share }, index) => ({
      clip,
      phase: fraction(share ? offset + this.position * share : this.idling),
      weight: index ? second : 1 - second,
    }));
  }
}

const NO_CONTROLLER = {
  initial: null,
  interval: 0,
  parameters: [],
  events: [],
  states: [{ name: null, clip: null, loop: true, fade: FADE, transitions: [] }],
};
const vector = new THREE.Vector3();
const toGroup = new THREE.Matrix4();

class Character extends THREE.EventDispatcher {
  #actor;
  #model;
  #living;
  #controller;
  #body;
  #skeleton;
  #nodes = []; // by their number in the GLB, where the joints come first
  #sockets = new Map();
  #materials = new Map(); // by the model's own
  #tint = { tintColor: { value: new THREE.Color() }, tintAmount: { value: 0 } };
  #actions = new Map(); // several for a clip, since one can fade into itself
  #tracks = []; // oldest first
  #ended = false;
  #pace = 0; // eased, in metres a second

  constructor(actor, model, number, living) {
    super();
    [this.#actor, this.#model, this.#living] = [actor, model, living.add(this)];
    this.#controller = new Controller(actor.controller ?? NO_CONTROLLER, number);
    this.#body = clone(model.scene);
    this.id = actor.id;
    this.name = actor.name;
    this.facing = model.facing;
    this.clips = [...model.clips.values()]
      .filter((clip) => !clip.copy_of)
      .map(({ name, duration, loop, speed }) => ({ name, duration, loop, speed }));
    this.group = new THREE.Group().add(this.#body);
    this.group.name = actor.id;
    this.mixer = new THREE.AnimationMixer(this.#body);

    this.#body.traverse((node) => {
      const { index, socket } = node.userData.npckit ?? {};
      if (index !== undefined) this.#nodes[index] = node;
      if (socket !== undefined) this.#sockets.set(socket, node);
    });
    // These stay where they are when a blend is lifted.
    for (const { name, joint } of model.sockets) if (!joint) this.group.add(this.socket(name));
    for (const mesh of meshesOf(this.#body)) {
      mesh.material = this.#ownMaterial(mesh.material);
      if (!mesh.isSkinnedMesh) continue;
      mesh.skeleton = this.#skeleton ??= mesh.skeleton;
      mesh.frustumCulled = false; // three.js would keep the bounds of one pose for all
    }
    this.#enter(0);
    this.#pose(0);
  }

  get state() {
    return this.#controller.state.name;
  }

  get animation() {
    const samples = this.#tracks.at(-1).samples(this.#ownPace());
    const clip = samples.sort((a, b) => b.weight - a.weight)[0]?.clip;
    return clip ? (clip.copy_of ?? clip.name) : null;
  }

  set(name, value) {
    const parameter = lookUp(this.#controller.parameters, "parameter", name);
    const number = typeof value === "boolean" ? Number(value) : value;
    const whole = parameter.type === "int" ? number === (number | 0) : number === 0 || number === 1;
    if (parameter.type === "float" ? !Number.isFinite(number) : !whole) {
      throw new Error(`npckit: the ${parameter.type} "${name}" cannot be ${value}`);
    }
    parameter.value = number;
  }

  get(name) {
    const { type, value } = lookUp(this.#controller.parameters, "parameter", name);
    return type === "float" || type === "int" ? value : value !== 0;
  }

  trigger(name) {
    const triggers = [...this.#controller.parameters.values()].filter((p) => p.type === "trigger");
    lookUp(byName(triggers), "trigger", name).value = 1;
  }

  send(event) {
    this.#controller.sent.push(lookUp(this.#controller.events, "event", event));
  }

  setAnimation(name, { fade = FADE, hold = false } = {}) {
    requireSeconds("fade", fade);
    const clip = name === null ? undefined : lookUp(this.#model.clips, "clip", name);
    const [track, now] = [new ClipTrack(clip, clip?.loop), this.#tracks.at(-1)];
    const playing = now instanceof ClipTrack && now.clip === clip && (now.loops || !this.#ended);
    if (playing) return;
    track.returns = !track.loops && !hold;
    this.#start(track, fade);
  }

  socket(name) {
    const node = this.#nodes.find((each) => each?.userData.npckit.name === name);
    return this.#sockets.has(name) || !node ? lookUp(this.#sockets, "socket", name) : node;
  }

  setTint(color) {
    const chosen = color ?? this.#actor.tint;
    const value = this.#tint.tintColor.value.set(chosen ?? 0xffffff);
    this.#tint.tintAmount.value = chosen === null ? 0 : 1;
    if (this.#model.masks.size) return;
    for (const [shared, own] of this.#materials) own.color.copy(shared.color).multiply(value);
  }

  tick(seconds) {
    requireSeconds("a tick", seconds);
    if (!this.#living.has(this)) return;
    const entered = this.#controller.step(seconds, this.#ended);
    if (entered.length) this.#enter(this.#controller.state.fade);
    else if (this.#ended && this.#tracks.at(-1).returns) this.#enter(FADE);
    const events = this.#advance(seconds);
    this.#pose(seconds);
    for (const { name } of entered) this.dispatchEvent({ type: "state", name });
    for (const event of events.sort((a, b) => a.offset - b.offset)) this.dispatchEvent(event);
  }

  dispose() {
    if (!this.#living.delete(this)) return;
    this.group.removeFromParent();
    this.mixer.stopAllAction().uncacheRoot(this.#body);
    this.#skeleton?.dispose();
    for (const material of this.#materials.values()) material.dispose();
  }

  #ownMaterial(shared) {
    if (!this.#materials.has(shared)) {
      const [own, mask] = [shared.clone(), shared.userData.npckit?.tintMask];
      if (mask) {
        const tintMask = { value: this.#model.masks.get(mask.index) };
        maskMaterial(own, mask.replaces, { ...this.#tint, tintMask });
      }
      this.#materials.set(shared, own);
    }
    return this.#materials.get(shared);
  }

  #speed() {
    return Math.max(this.#controller.parameters.get("speed")?.value ?? 0, 0);
  }

  // In the model's own metres, since a larger character takes longer steps.
  #ownPace() {
    return this.#pace && this.#pace / (Math.abs(this.group.getWorldScale(vector).z) || 1);
  }

  #enter(fade) {
    const { clip, gait, loop } = this.#controller.state;
    const { clips } = this.#model;
    if (gait?.knots.length) this.#start(new GaitTrack(gait, clips), fade);
    else this.#start(new ClipTrack(clips.get(gait ? gait.members[0].clip : clip), loop), fade);
  }

  #start(track, fade) {
    if (!fade) this.#tracks.length = 0;
    if (!this.#tracks.some((each) => each instanceof GaitTrack)) this.#pace = this.#speed();
    this.#tracks.push(Object.assign(track, { fade, age: 0 }));
    this.#ended = false;
  }

  #advance(seconds) {
    const gap = (this.#pace - this.#speed()) * 0.5 ** (seconds / PACE_HALF_LIFE);
    this.#pace = this.#speed() + (Math.abs(gap) > 1e-4 ? gap : 0);
    const [pace, newest, events] = [this.#ownPace(), this.#tracks.at(-1), []];
    const passes = newest.loops ? Math.floor(newest.position + SLACK) : 0;
    // From the newest: a track lasts until one above it has faded in.
    let [lasts, oldest] = [seconds, 0];
    for (let index = this.#tracks.length - 1; index >= 0; index--) {
      const [track, found] = [this.#tracks[index], []];
      track.advance(lasts, pace, found);
      for (const event of found) events.push({ ...event, fading: track !== newest });
      const toGo = track.fade - track.age;
      track.age += seconds;
      if (toGo > seconds + SLACK) continue;
      [lasts, oldest] = [Math.min(lasts, Math.max(toGo, 0)), Math.max(oldest, index)];
    }
    this.#tracks.splice(0, oldest);
    this.#ended = Math.floor(newest.position + SLACK) > passes;
    return events;
  }

  #pose(seconds) {
    const [pace, samples] = [this.#ownPace(), []];
    for (let index = this.#tracks.length - 1, left = 1; index >= 0; index--) {
      const track = this.#tracks[index];
      const share = left * (index ? THREE.MathUtils.smoothstep(track.age, 0, track.fade) : 1);
      left -= share;
      for (const sample of track.samples(pace)) if ((sample.weight *= share)) samples.push(sample);
    }
    for (const actions of this.#actions.values()) for (const action of actions) action.weight = 0;
    for (const { clip, phase, weight } of samples) {
      Object.assign(this.#freeAction(clip), { time: phase * clip.duration, weight });
    }
    this.mixer.update(seconds);
    this.#body.position.y = 0;
    if (samples.length > 1) this.#body.position.y = this.#lift(samples);
  }

  // Paused, since the tracks keep the time.
  #freeAction(clip) {
    if (!this.#actions.has(clip)) this.#actions.set(clip, []);
    const actions = this.#actions.get(clip);
    if (actions.every((action) => action.weight)) {
      const copy = new THREE.AnimationClip(clip.name, clip.duration, clip.tracks);
      actions.push(Object.assign(this.mixer.clipAction(copy).play(), { paused: true, weight: 0 }));
    }
    return actions.find((action) => !action.weight);
  }

  // How far to raise the body, so that a blend sinks no sole deeper than its clips do.
  #lift(samples) {
    this.#body.updateWorldMatrix(true, true);
    toGroup.copy(this.group.matrixWorld).invert();
    let [lowest, floor, heaviest] = [Infinity, 0, 0];
    for (const vertex of this.#model.soles) {
      let height = 0;
      for (const { joint, point, weight } of vertex) {
        vector.fromArray(point).applyMatrix4(this.#nodes[joint].matrixWorld);
        height += weight * vector.applyMatrix4(toGroup).y;
      }
      lowest = Math.min(lowest, height);
    }
    for (const { clip, phase, weight } of samples) {
      const at = phase * (clip.floors.length - 1);
      const [a, b] = [clip.floors[Math.floor(at)], clip.floors[Math.ceil(at)]];
      floor += weight * THREE.MathUtils.lerp(a, b, at % 1);
      heaviest = Math.max(heaviest, weight);
    }
    const most = (1 - heaviest) * MOST_LIFT * this.#model.height;
    return THREE.MathUtils.clamp(floor - lowest, 0, most);
  }
}
