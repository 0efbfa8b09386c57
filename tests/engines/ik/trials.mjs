// Plays the trials of support/engine_ik.py in three.js. It is copied into the export.
import fs from "node:fs";
import * as THREE from "three";

globalThis.self = globalThis;
globalThis.createImageBitmap = async () => ({}); // nothing is drawn
const fetchBlob = globalThis.fetch;
globalThis.fetch = async (url) =>
  String(url).startsWith("file:") ? new Response(fs.readFileSync(new URL(url))) : fetchBlob(url);

const { loadCharacters } = await import("./npckit.js");
const cast = await loadCharacters();
const answers = [];
const output = fs.openSync("matrices.bin", "w");
const point = (value) => (Array.isArray(value) ? new THREE.Vector3(...value) : value);

function meshOf(corners) {
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("position", new THREE.Float32BufferAttribute(corners, 3));
  return new THREE.Mesh(geometry);
}

function record(npc) {
  npc.group.updateMatrixWorld(true);
  const columns = new Float32Array(12 * npc.model.joints);
  for (let n = 0; n < columns.length; n++) {
    const at = n % 12;
    columns[n] = npc.nodes[(n - at) / 12].matrixWorld.elements[at + Math.floor(at / 3)];
  }
  fs.writeSync(output, columns);
}

for (const trial of JSON.parse(fs.readFileSync("trials.json"))) {
  const mesh = meshOf(trial.ground);
  const answer = { errors: [], weights: [], rays: 0 };
  let height = 0;
  const plane = ({ x, y, z }, length) => {
    answer.rays++;
    const meets = y >= height && y - length <= height;
    return meets ? { point: { x, y: height, z }, normal: point([0, 1, 0]) } : null;
  };
  const calls = {
    ground: ({ ik }) => ik.setGround(mesh),
    plane: ({ ik }, at) => ((height = at), ik.setGround(plane)),
    move_plane: (_, to) => (height = to),
    set_ground: ({ ik }, ground) => ik.setGround(ground),
    set_weight: ({ ik }, weight) => ik.setWeight(weight),
    set_focus: ({ ik }, at) => ik.setFocus(point(at)),
    configure: ({ ik }, changes) => ik.configure(changes),
    foot_lock: ({ ik }, value) => (ik.footLock = value),
    reach: ({ ik }, hand, at, weight) => ik.reach(hand, point(at), { weight }),
    look_at: ({ ik }, at, weight) => ik.lookAt(point(at), { weight }),
    play: (npc, clip) => npc.setAnimation(clip, { fade: 0 }),
    set: (npc, name, value) => npc.set(name, value),
  };
  const pairs = trial.scales.map(() => [cast.create(trial.id), cast.create(trial.id)]);
  const { ik } = pairs[0][0];
  const initial = ik.settings;
  trial.places.forEach((places, step) => {
    for (const [when, who, name, ...values] of trial.calls) {
      for (const pair of when !== step ? [] : who === null ? pairs : [pairs[who]]) {
        try {
          const told = ["play", "set"].includes(name) ? pair : [pair[0]];
          for (const npc of told) calls[name](npc, ...values);
        } catch (error) {
          answer.errors.push(error.message);
        }
      }
    }
    pairs.forEach((pair, who) => {
      const [x, y, z, heading] = places[who];
      for (const npc of pair) {
        npc.group.position.set(x, y, z);
        npc.group.rotation.y = heading;
        npc.group.scale.setScalar(trial.scales[who]);
        npc.tick(trial.seconds);
        record(npc);
      }
      answer.weights.push(pair[0].ik.weight);
    });
  });
  answers.push({ ...answer, settings: ik.settings });
  ik.configure(initial);
  ik.setFocus(point([0, 0, 0]));
  for (const npc of pairs.flat()) npc.dispose();
}
fs.writeFileSync("answers.json", JSON.stringify(answers));
