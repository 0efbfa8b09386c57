// One instance of a character. npckit.d.ts says what each call does.
import * as THREE from "three";
import { clone } from "three/addons/utils/SkeletonUtils.js";
import { lookUp, refuseName, requireSeconds, requireShare } from "./arguments.js";
import { cullBy } from "./culling.js";
import { Director } from "./director.js";
import { IK } from "./ik.js";
import { Display, USUAL } from "./display.js";
import { Layer, Layers } from "./layers.js";
import { jointWeights, poseMask } from "./masks.js";
import { Materials } from "./materials.js";
import { meshesOf } from "./model.js";
import { Playback } from "./playback.js";
import { Poser } from "./poser.js";
import { Props } from "./props.js";
import { RootMotion } from "./root-motion.js";
import { NO_CONTROLLER, restTrack } from "./states.js";
import { ClipTrack, FADE, Step } from "./tracks.js";

const inOrder = (a, b) => a.offset - b.offset;

export class Character extends THREE.EventDispatcher {
  afterPose = [];
  rootMotion = new RootMotion();
  // For npckit's other modules: the GLB's nodes by their number, where the joints come first.
  nodes = [];
  #living;
  #skeleton;
  #sockets = new Map();
  #materials;
  #display = null;
  #props = null;
  #tags = null;
  #tint = null;
  #playback;
  #layers;
  #director;
  #poser;
  #step = new Step();
  #ik = null;
  #hooked = false; // in the last tick

  // `actor` is an entry of characters.json, `model` is from `loadModel`, and `number` counts the
  // instances. It is in the set `living` until it is disposed of.
  constructor(actor, model, number, living) {
    super();
    // These too are for the other modules. `body` is the model's scene, which a blend lifts and turns.
    [this.actor, this.model, this.number, this.body] = [actor, model, number, clone(model.scene)];
    this.meshes = meshesOf(this.body);
    this.id = actor.id;
    this.name = actor.name;
    this.facing = model.facing;
    this.clips = [...model.clips.values()]
      .filter((clip) => !clip.copy_of)
      .map(({ name, duration, loop, speed }) => ({ name, duration, loop, speed }));
    this.group = new THREE.Group().add(this.body);
    this.group.name = actor.id;

    this.#poser = new Poser(model, this.body);
    this.body.traverse((node) => {
      const { index, socket } = node.userData.npckit ?? {};
      if (index !== undefined) this.nodes[index] = node;
      if (socket !== undefined) this.#sockets.set(socket, node);
    });
    // These stay where they are when a blend is lifted or turned.
    for (const { name, joint } of model.sockets) if (!joint) this.group.add(this.socket(name));
    const skinned = this.meshes.filter((mesh) => mesh.isSkinnedMesh);
    for (const mesh of skinned) mesh.skeleton = this.#skeleton ??= mesh.skeleton;
    cullBy(skinned, model.bounds);
    this.#materials = new Materials(model, this.meshes, actor.tint);
    [this.#playback, this.#layers] = [new Playback(model.layout), new Layers(model.layout)];
    const controller = actor.controller ?? NO_CONTROLLER;
    this.#director = new Director(model, controller, number, this.#playback, this.#layers);
    this.#poser.pose(this.#playback, this.#layers, this.#step, false);
    this.#living = living.add(this);
  }

  get mixer() {
    return this.#poser.mixer;
  }

  get ik() {
    return (this.#ik ??= new IK(this));
  }

  get state() {
    return this.stateInfo.name;
  }

  get stateInfo() {
    return this.#director.state.info;
  }

  get finishes() {
    return this.#director.machine.finishes;
  }

  // For the other modules: the controller's `Machine`, which `setController` replaces.
  get machine() {
    return this.#director.machine;
  }

  get animation() {
    return this.#playback.newest.leading(this.#playback.velocity)?.shown ?? null;
  }

  get speed() {
    return this.hasParameter("speed") ? this.get("speed") : 0;
  }

  set speed(value) {
    if (this.hasParameter("speed")) this.set("speed", value);
  }

  hasParameter(name) {
    return this.machine.has(name);
  }

  set(name, value) {
    this.machine.set(name, value);
  }

  get(name) {
    return this.machine.get(name);
  }

  trigger(name) {
    this.machine.trigger(name);
  }

  send(event) {
    this.machine.send(event);
  }

  setController(data) {
    if (!this.#director.replace(data)) this.dispatchEvent({ type: "state", name: this.state });
  }

  setAnimation(name, { fade = FADE, hold = false, inertialize = false, rootMotion = false } = {}) {
    requireSeconds("fade", fade);
    let clip = name === null ? null : lookUp(this.model.clips, "clip", name);
    if (rootMotion && clip?.in_place) clip = this.model.clips.get(clip.in_place);
    const track = clip ? new ClipTrack(clip, clip.loop) : restTrack(this.model);
    track.returns = !track.loops && !hold;
    this.#playback.play(track, fade, inertialize);
  }

  playLayer(name, { fade = FADE, mask = null, additive = false, weight = 1, hold = false } = {}) {
    requireSeconds("fade", fade);
    requireShare("weight", weight);
    const clip = lookUp(this.model.clips, "clip", name);
    const loops = clip.loop && clip.duration > 0;
    const layer = new Layer({
      clip,
      mask: poseMask(this.model.layout, clip, jointWeights(this.model, mask)),
      additive: Boolean(additive),
      loops,
      returns: !loops && !hold,
    });
    this.#layers.play(layer, weight, fade);
  }

  stopLayer(name = null, { fade = FADE } = {}) {
    requireSeconds("fade", fade);
    this.#layers.stop(name === null ? null : lookUp(this.model.clips, "clip", name), fade);
  }

  socket(name) {
    const node = this.nodes.find((each) => each?.userData.npckit.name === name);
    return this.#sockets.get(name) ?? node ?? this.#place(name);
  }

  get attachments() {
    return this.#props?.carried ?? {};
  }

  attach(socket, prop) {
    return (this.#props ??= new Props(this, () => this.#display?.redress())).attach(socket, prop);
  }

  detach(socket) {
    this.socket(socket);
    return this.#props?.detach(socket) ?? null;
  }

  get display() {
    return { visible: this.group.visible, ...(this.#display?.values ?? USUAL), tint: this.#tint };
  }

  setDisplay(changes) {
    (this.#display ??= new Display(this)).change(changes);
  }

  tag(word, on = true) {
    (this.#tags ??= new Set())[on ? "add" : "delete"](word);
  }

  hasTag(word) {
    return this.#tags?.has(word) ?? false;
  }

  setTint(color) {
    this.#undressed(() => this.#materials.setTint(color ?? null));
    this.#tint = color ?? null;
  }

  ownMaterials() {
    return this.#undressed(() => this.#materials.own());
  }

  tick(seconds) {
    requireSeconds("a tick", seconds);
    if (this.#living === null) return;
    const step = this.#step;
    step.seconds = seconds;
    this.#measureScale();
    const entered = this.#director.step(seconds);
    this.rootMotion.begin(this.#playback.newest);
    this.#playback.advance(step);
    this.#layers.advance(step);
    this.rootMotion.finish(this.group);
    // A listener may tick again, or throw.
    const news = entered.length || step.events.length ? this.#takeNews(entered) : null;

    if (this.#ik === null || this.#ik.begin(seconds)) {
      const hooks = this.afterPose;
      const hooked = hooks.length > 0 || this.#ik !== null;
      this.#poser.pose(this.#playback, this.#layers, step, this.#hooked || hooked);
      this.#hooked = hooked;
      for (let index = 0; index < hooks.length; index++) hooks[index](seconds, this);
      this.#ik?.solve();
    }
    if (news !== null) for (const event of news) this.dispatchEvent(event);
  }

  dispose() {
    if (this.#living === null) return;
    this.#living.delete(this);
    this.#living = null;
    this.dispatchEvent({ type: "dispose" });
    this.group.removeFromParent();
    this.#props?.dispose();
    this.#display?.strip();
    this.#poser.dispose();
    this.#skeleton?.dispose();
    this.#materials.dispose();
  }

  // A display draws copies of the materials that `change` works on.
  #undressed(change) {
    return this.#display ? this.#display.redress(change) : change();
  }

  // Makes the node of a standard name, such as hand_r.
  #place(name) {
    const { places, joints } = this.model;
    if (!Object.hasOwn(places, name)) {
      const named = this.nodes.slice(0, joints).map((node) => node.userData.npckit.name);
      refuseName("socket", name, new Set([...this.#sockets.keys(), ...Object.keys(places), ...named]));
    }
    const [node, { joint, position, rotation, scale }] = [new THREE.Object3D(), places[name]];
    node.position.fromArray(position);
    node.quaternion.fromArray(rotation).normalize();
    node.scale.fromArray(scale);
    this.nodes[joint].add(node);
    return this.#sockets.set(name, node).get(name);
  }

  #takeNews(entered) {
    const states = entered.map(({ name }) => ({ type: "state", name }));
    return [...states, ...this.#step.events.splice(0).sort(inOrder)];
  }

  // As getWorldScale, which costs as much as the rest of a tick's bookkeeping.
  #measureScale() {
    let scale = 1;
    for (let node = this.group; node !== null; node = node.parent) {
      const e = node.matrix.elements;
      scale *= node.matrixAutoUpdate ? node.scale.z : Math.sqrt(e[8] ** 2 + e[9] ** 2 + e[10] ** 2);
    }
    this.#playback.velocity.scale = Math.abs(scale) || 1;
  }
}
