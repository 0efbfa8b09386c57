// Guards patrol, and fight a thief. Run ../export.py first; ../sentry.toml is their mind.
import { MathUtils, ObjectLoader, Timer, Vector3, WebGLRenderer } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { Body, loadCharacters } from "./npcs/npckit.js";

const BEATS = [[3, 2, 3, -4], [-6, 0.5, -1, -3], [-2, -6, -4.5, -1]]; // from (x, z) to (x, z)
const [cast, level] = [await loadCharacters(), (await new GLTFLoader().loadAsync("level.glb")).scene];
const scene = (await new ObjectLoader().loadAsync("stage.json")).add(level);
export const renderer = new WebGLRenderer({ antialias: true, canvas: document.querySelector("canvas") });
export const [minds, camera, timer] = [cast.behavior("sentry"), scene.getObjectByName("camera"), new Timer()];
export const [thief, guards] = [spawn(0, 7.5, "#d9a514", 20), BEATS.map(([x, z]) => spawn(x, z, "#2f55b5", 2))];
guards.forEach((guard, n) => {
  guard.posts = [new Vector3(BEATS[n][2], 0, BEATS[n][3]), guard.position.clone()];
  guard.addEventListener("arrived", () => guard.posts.reverse());
});
minds.add(guards);
Object.assign(thief, { topSpeed: thief.runSpeed, avoids: false });
scene.traverse((node) => node.isMesh && (node.castShadow = node.receiveShadow = renderer.shadowMap.enabled = true));

function spawn(x, z, tint, health) {
  const body = new Body(cast.create("guard", { tint }), { ground: level });
  body.position.set(x, body.ground.heightAt(x, z), z);
  body.character.attach("hand", "spear");
  body.character.addEventListener("event", ({ name }) => name === "OnEnemyAttackImpact" && strike(body));
  scene.add(body.group);
  return Object.assign(body, { health });
}

function strike(by) {
  for (const foe of by === thief ? guards : [thief]) {
    if (!foe.health || foe.position.distanceTo(by.forward.setLength(0.7).add(by.position)) > 1.2) continue;
    foe.character.trigger(--foe.health ? "Hit" : "Die");
    if (foe !== thief && !foe.health) minds.send("die", foe);
  }
}

const keys = { ArrowLeft: 0, ArrowRight: 0, ArrowUp: 0, ArrowDown: 0 };
onkeydown = onkeyup = ({ code, type }) => void (keys[code] = Number(type === "keydown"));
addEventListener("keydown", ({ code, repeat }) => code === "Space" && !repeat && thief.character.trigger("Attack"));

renderer.setAnimationLoop((now) => {
  const dt = MathUtils.clamp(timer.update(now).getDelta(), 0, 0.1);
  const way = new Vector3(keys.ArrowRight - keys.ArrowLeft, 0, keys.ArrowDown - keys.ArrowUp);
  thief.moveTo(way.setLength(2).add(thief.position));
  camera.position.lerp(new Vector3(0, 3.4, 5.5).add(thief.position), 4 * dt);
  guards.forEach((guard, n) => {
    const [to, state] = [thief.position.clone().sub(guard.position), minds.stateOf(guard)];
    minds.set("distance", thief.health ? to.length() : 99, guard);
    minds.set("bearing", MathUtils.radToDeg(guard.forward.angleTo(to.setY(0))), guard);
    minds.set("eager", (minds.time + n * 1.3) % 4 < 0.5, guard);
    guard.topSpeed = state === "chase" ? guard.runSpeed : guard.walkSpeed;
    guard.face(state === "patrol" || state === "chase" ? null : thief.position);
    const aside = to.setLength(-2.2).applyAxisAngle(scene.up, 0.5).add(thief.position);
    const spot = { patrol: guard.posts[0], alert: guard.position, circle: aside }[state];
    guard.moveTo(spot ?? thief.position, spot ? 0 : 0.9);
  });
  minds.step(dt);
  for (const body of [thief, ...guards]) body.tick(dt);
  renderer.render(scene, camera);
});
