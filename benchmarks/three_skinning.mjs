// node three_skinning.mjs FILE < [[times] for each clip]
// Prints the seconds that three.js takes to pose and skin those frames. Loading is left out, the
// code is warm, and vertices go to one reused buffer.
import fs from "node:fs";
import { load, skin } from "../tests/support/node/load.mjs";

const model = await load(process.argv[2]);
const frames = JSON.parse(fs.readFileSync(0, "utf8"));
const out = new Float32Array(Math.max(...frames.map((times) => times.length)) * model.count * 3);

function run(clips) {
  const [wall, cpu] = [performance.now(), process.cpuUsage()];
  clips.forEach((times, clip) => skin(model, model.gltf.animations[clip], times, out, 0));
  const { user, system } = process.cpuUsage(cpu);
  // Node's helper threads count as processor time, and other programs as wall time.
  return Math.min((user + system) / 1e6, (performance.now() - wall) / 1e3);
}

run(frames.slice(0, 5));
console.log(JSON.stringify({ seconds: Math.min(run(frames), run(frames)), vertices: model.count }));
