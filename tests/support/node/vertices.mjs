// node vertices.mjs FILE OUT < [[clip index or null, [times]], ...]
// Writes float32 vertices to OUT, and prints the meshes and clips that three.js found.
import fs from "node:fs";
import { load, skin } from "./load.mjs";

const [file, output] = process.argv.slice(2);
const requests = JSON.parse(fs.readFileSync(0, "utf8"));
const model = await load(file);
const out = new Float32Array(requests.reduce((n, [, times]) => n + times.length, 0) * model.count * 3);
let offset = 0;
for (const [clip, times] of requests) {
  offset = skin(model, clip === null ? null : model.gltf.animations[clip], times, out, offset);
}
fs.writeFileSync(output, out);
console.log(JSON.stringify({
  meshes: model.meshes.map((mesh) => mesh.geometry.attributes.position.count),
  clips: model.gltf.animations.map(({ name, duration }) => ({ name, duration })),
}));
