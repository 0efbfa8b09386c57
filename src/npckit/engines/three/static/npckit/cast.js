// Loads an export, and makes its characters.
import { byName, lookUp } from "./arguments.js";
import { Behavior } from "./behavior.js";
import { Character } from "./character.js";
import { CueTable } from "./cue-table.js";
import { loadModel } from "./model.js";
import { loadProp } from "./props.js";
import { Registry } from "./registry.js";
import { requireRelease } from "./release.js";
import { request } from "./request.js";

const loads = new Map();

// The URL of the export's folder, with its last slash. A bundle looks beside itself.
export function folderOf(base) {
  if (base === undefined) return import.meta.url.replace(/npckit\/cast\.js[^/]*$|[^/]*$/, "");
  return new URL(String(base).replace(/([^/])$/, "$1/"), globalThis.location?.href).href;
}

export function loadCharacters({ base } = {}) {
  const folder = folderOf(base);
  if (!loads.has(folder)) {
    const loading = loadCast(folder);
    loads.set(folder, loading);
    loading.catch(() => loads.delete(folder));
  }
  return loads.get(folder);
}

// What characters.json holds.
export async function loadDescription(folder, cache = "default") {
  requireRelease();
  const data = await (await request(`${folder}characters.json`, { cache })).json();
  if (data.format_version !== 1) throw new Error("npckit: npckit.js is from another export");
  return data;
}

async function loadCast(folder) {
  const forever = { releaseAfter: Infinity, memoryBudget: Infinity };
  const cast = castOf(folder, await loadDescription(folder), forever, () => loads.delete(folder));
  await cast.load(...cast.ids, ...cast.props);
  return cast;
}

export async function openCharacters({ base, releaseAfter = 30, memoryBudget = 512e6 } = {}) {
  const folder = folderOf(base);
  return castOf(folder, await loadDescription(folder), { releaseAfter, memoryBudget });
}

function castOf(folder, data, { releaseAfter, memoryBudget }, onDispose) {
  const registry = new Registry(data.memory, releaseAfter, memoryBudget);
  const actors = new Map(data.characters.map((actor) => [actor.id, actor]));
  const props = byName(data.props);
  // By a character's id or a prop's name: the id of its model, and how that is read.
  const sources = new Map();
  for (const { id, model } of actors.values()) {
    sources.set(id, [model, () => loadModel(folder, data.models.find((m) => m.id === model))]);
  }
  for (const { id, name } of data.props) sources.set(name, [id, () => loadProp(folder, id)]);
  const each = (value) => Object.fromEntries(data.characters.map((a) => [a.id, value(a)]));
  const living = new Set();
  let created = 0;

  function requireOpen() {
    if (registry.disposed) throw new Error("npckit: these characters were disposed of");
  }

  function use(name, model) {
    requireOpen();
    const used = registry.use(model);
    if (!used) throw new Error(`npckit: "${name}" is not loaded. First await load("${name}")`);
    return used;
  }

  function borrow(name) {
    const { model, release } = use(name, lookUp(props, "prop", name).id);
    return { node: model.scene.clone(), release };
  }

  async function load(...names) {
    requireOpen();
    const wanted = names.map((name) => lookUp(sources, "character or prop", name));
    // Each is in use until all have come, so that no step in between releases it.
    const held = await Promise.allSettled(
      wanted.map(([id, read]) => registry.load(id, read).then(() => registry.use(id))),
    );
    for (const { value } of held) value?.release();
    for (const { status, reason } of held) if (status === "rejected") throw reason;
  }

  function create(id, { tint } = {}) {
    const actor = lookUp(actors, "character", id);
    const { model, release } = use(id, actor.model);
    const npc = Object.assign(new Character(actor, model, created++, living), { borrow });
    npc.addEventListener("dispose", release);
    if (tint !== undefined) npc.setTint(tint);
    return npc;
  }

  const behaviorIn = (cast, name) => lookUp(byName(Object.values(cast.behaviors)), "behaviour", name);
  return {
    ids: [...actors.keys()],
    props: [...props.keys()],
    names: each((actor) => actor.name),
    portraits: each((actor) => `${folder}portraits/${actor.id}.png`),
    create,
    load,
    spawn: (id, options) => load(id).then(() => create(id, options)),
    step: (seconds) => registry.step(seconds),
    get loaded() {
      return registry.ids.flatMap((id) => [...sources.keys()].filter((n) => sources.get(n)[0] === id));
    },
    get memory() {
      return registry.memory;
    },
    behavior(name) {
      const readAgain = async () => behaviorIn(await loadDescription(folder, "no-cache"), name);
      return new Behavior(behaviorIn(data, name), readAgain);
    },
    cueTable: () => new CueTable(data.cues),
    dispose() {
      if (registry.disposed) return;
      for (const npc of living) npc.dispose();
      registry.dispose();
      onDispose?.();
    },
  };
}
