// node three_crowd.mjs FILE < {"clips": [two names], "counts": [...]}
// Prints the seconds that three.js takes for one frame of each count of characters: a mixer blends
// two clips, then come world matrices and the skeleton's bone matrices. Nothing is drawn, and each
// character is its bones alone, with one skeleton for all its meshes: three.js at its cheapest.
import fs from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { load } from "../tests/support/node/load.mjs";

const require = createRequire(new URL("../tests/support/node/", import.meta.url));
const THREE = await import(new URL("three.module.js", pathToFileURL(require.resolve("three"))));

const { gltf, meshes } = await load(process.argv[2]);
const { clips, counts } = JSON.parse(fs.readFileSync(0, "utf8"));
const { bones, boneInverses } = meshes.find((mesh) => mesh.isSkinnedMesh).skeleton;

function character() {
  const root = new THREE.Group();
  const copies = bones.map((bone) => bone.clone(false));
  bones.forEach((bone, i) => (copies[bones.indexOf(bone.parent)] ?? root).add(copies[i]));
  const mixer = new THREE.AnimationMixer(root);
  for (const name of clips) {
    const clip = THREE.AnimationClip.findByName(gltf.animations, name);
    mixer.clipAction(clip).setEffectiveWeight(0.5).play().time = Math.random() * clip.duration;
  }
  return { root, mixer, skeleton: new THREE.Skeleton(copies, boneInverses) };
}

const crowd = [];
function frame() {
  const [wall, cpu] = [performance.now(), process.cpuUsage()];
  for (const { root, mixer, skeleton } of crowd) {
    mixer.update(1 / 60);
    root.updateMatrixWorld();
    skeleton.update();
  }
  const { user, system } = process.cpuUsage(cpu);
  // Node's helper threads count as processor time, and other programs as wall time.
  return Math.min((user + system) / 1e6 || Infinity, (performance.now() - wall) / 1e3);
}

const seconds = counts.map((count) => {
  while (crowd.length < count) crowd.push(character());
  const times = Array.from({ length: Math.max(10, Math.round(40000 / count)) }, frame);
  return Math.min(...times);
});
console.log(JSON.stringify({ seconds, joints: bones.length }));
