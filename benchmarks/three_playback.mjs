// node three_playback.mjs FOLDER COUNT, where FOLDER/export is an export for three.js.
// Prints, for each case, the seconds of one tick of COUNT characters, those of plain mixers that
// play the same clips, and the bytes that one character's tick allocates.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import v8 from "node:v8";

const [folder, count] = [process.argv[2], Number(process.argv[3])];
const [DT, ROUNDS, TICKS] = [1 / 60, 30, 10];

// The folder becomes a project with three.js in it. Images are left undecoded.
const modules = fileURLToPath(new URL("../tests/support/node/node_modules", import.meta.url));
fs.symlinkSync(modules, path.join(folder, "node_modules"), "junction");
fs.writeFileSync(path.join(folder, "package.json"), '{"type": "module"}');
fs.writeFileSync(
  path.join(folder, "all.js"),
  `export * as THREE from "three";
  export { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
  export { clone } from "three/addons/utils/SkeletonUtils.js";
  export { loadCharacters } from "./export/npckit.js";`,
);
globalThis.self = globalThis;
globalThis.createImageBitmap = async () => ({});
globalThis.fetch = async (url) => new Response(url.startsWith("blob:") ? "" : fs.readFileSync(new URL(url)));
const { THREE, GLTFLoader, clone, loadCharacters } = await import(pathToFileURL(path.join(folder, "all.js")));

const cast = await loadCharacters();
const { model, actor } = cast.create(cast.ids[0]);
const glb = new Uint8Array(fs.readFileSync(path.join(folder, "export", "models", `${model.id}.glb`)));
const gltf = await new GLTFLoader().parseAsync(glb.buffer, "");
const { states, initial } = actor.controller;
const { members } = states.find((state) => state.gait).gait.bands.find((band) => band.high > 0);
const [shorter, walk] = members.slice(-2);
const cases = {
  idle: { speed: 0, clips: [states.find((state) => state.name === initial).clip] },
  "walking on one clip": { speed: 1.05 * walk.pace, clips: [walk.clip] },
  "walking in a blend": { speed: (shorter.pace + walk.pace) / 2, clips: [shorter.clip, walk.clip] },
};

function plainMixer(clips, index) {
  const mixer = new THREE.AnimationMixer(clone(gltf.scene));
  for (const name of clips) {
    const clip = THREE.AnimationClip.findByName(gltf.animations, name);
    mixer.clipAction(clip).setEffectiveWeight(1 / clips.length).play();
  }
  return mixer.update(index * DT);
}

function character(speed, index) {
  const npc = cast.create(cast.ids[0]);
  npc.speed = speed;
  npc.tick(1 + index * DT);
  return npc;
}

function seconds(frame) {
  const [wall, cpu] = [performance.now(), process.cpuUsage()];
  for (let tick = 0; tick < TICKS; tick++) frame();
  const { user, system } = process.cpuUsage(cpu);
  // Node's helper threads count as processor time, and other programs as wall time.
  return Math.min((user + system) / 1e6 || Infinity, (performance.now() - wall) / 1e3) / TICKS;
}

// The median of many frames, which is one with no collection, and no event for the listeners.
function allocated(speed) {
  const npcs = Array.from({ length: count }, () => character(speed, 0));
  const tick = (npc) => npc.tick(DT);
  const frame = () => npcs.forEach(tick);
  for (let round = 0; round < ROUNDS; round++) seconds(frame);
  const used = () => v8.getHeapStatistics().used_heap_size;
  const growth = (action) => {
    const grown = Array.from({ length: 101 }, () => -used() + (action(), used()));
    return grown.sort((a, b) => a - b)[50];
  };
  return Math.max(growth(frame) - growth(() => {}), 0);
}

const found = {};
for (const [name, { speed, clips }] of Object.entries(cases)) {
  const npcs = Array.from({ length: count }, (_, index) => character(speed, index));
  const mixers = Array.from({ length: count }, (_, index) => plainMixer(clips, index));
  const ours = () => npcs.forEach((npc) => npc.tick(DT));
  const plain = () => mixers.forEach((mixer) => mixer.update(DT));
  const rounds = Array.from({ length: ROUNDS }, () => [seconds(ours), seconds(plain)]);
  const least = (side) => Math.min(...rounds.map((round) => round[side]));
  found[name] = { ours: least(0), plain: least(1), bytes: allocated(speed) / count };
  for (const npc of npcs) npc.dispose();
}
console.log(JSON.stringify(found));
