// Sends bodies over the course of support/courses.py, and gives what they did.
import * as THREE from "three";
import { Body, loadCharacters } from "./npckit.js";
import { record } from "./recorder.js";

const camel = (name) => name.replace("_ik", "IK").replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const vector = (each) => (Array.isArray(each) ? new THREE.Vector3(...each) : each);

function obey(body, call, ...given) {
  if (call === "run") body.topSpeed = body.runSpeed;
  else if (call === "set") body[camel(given[0])] = given[1];
  else if (call === "set_parameter") body.character.set(...given);
  else if (call === "play") body.character.setAnimation(given[0], { rootMotion: true });
  else (camel(call) in body ? body : body.character)[camel(call)](...given.map(vector));
}

export async function play(job) {
  const [cast, scene, seen] = [await loadCharacters(), new THREE.Scene(), {}];
  const ground = new THREE.Mesh(new THREE.BufferGeometry().setFromPoints(job.ground.map(vector)));
  const runs = Object.entries(job.runs).map(([key, run]) => {
    const findPath = run.path && ((from, to) => [...run.path.map(vector).filter(({ z }) => z > from.z), to]);
    const body = new Body(cast.create(run.id), { ground, findPath });
    body.position.fromArray(run.at);
    body.group.scale.setScalar(run.scale);
    body.group.rotation.y = -Math.atan2(body.forward.x, body.forward.z);
    scene.add(body.group);
    return { ...run, key, body, recorded: record(body) };
  });
  for (let tick = 0; Object.keys(seen).length < runs.length; tick++) {
    for (const { key, body, orders, ticks, recorded } of runs) {
      for (const [at, ...order] of orders) if (at === tick) obey(body, ...order);
      if (tick < ticks) body.tick(1 / 60);
      if (tick === ticks) seen[key] = recorded();
    }
  }
  return JSON.stringify(seen);
}
