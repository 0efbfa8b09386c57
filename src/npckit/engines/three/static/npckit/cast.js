// Loads an export, and makes its characters.
import { lookUp } from "./arguments.js";
import { Character } from "./character.js";
import { disposeModel, loadModel } from "./model.js";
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
export async function loadDescription(folder) {
  requireRelease();
  const data = await (await request(`${folder}characters.json`)).json();
  if (data.format_version !== 1) throw new Error("npckit: npckit.js is from another export");
  return data;
}

async function loadCast(folder) {
  const data = await loadDescription(folder);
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
      if (tint !== undefined) npc.setTint(tint);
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
