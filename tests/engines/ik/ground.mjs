// Compares Ground with three.js's own Raycaster, on a level of every kind of mesh.
import assert from "node:assert/strict";
import * as THREE from "three";
import { Ground } from "./npckit.js";

const random = () => THREE.MathUtils.seededRandom() * 2 - 1;
THREE.MathUtils.seededRandom(7);
const material = new THREE.MeshBasicMaterial({ side: THREE.DoubleSide });
const sheet = new THREE.PlaneGeometry(12, 12, 20, 20).rotateX(-Math.PI / 2);
const hills = new THREE.Mesh(sheet, material);
for (let n = 0; n < 21 * 21; n++) sheet.attributes.position.setY(n, 0.3 * random());
const bridge = new THREE.Mesh(new THREE.BoxGeometry(3, 0.2, 2000).toNonIndexed(), material);
bridge.position.y = 2;
const crates = new THREE.InstancedMesh(new THREE.BoxGeometry(), material, 9);
for (let n = 0; n < crates.count; n++) {
  const turned = new THREE.Matrix4().makeRotationX(n);
  crates.setMatrixAt(n, turned.setPosition(5 * random(), 0, 5 * random()));
}
const level = new THREE.Group().add(hills, bridge, crates);
level.position.set(300, 5, -200);
level.rotation.y = 0.6;
level.scale.x = -1.5;

const [ground, caster] = [Ground.of(level), new THREE.Raycaster()];
assert.equal(Ground.of(level), ground);
let hits = 0;
for (let n = 0; n < 600; n++) {
  const [x, top, z] = [300 + 9 * random(), 6.5 + 2 * random(), -200 + 9 * random()];
  caster.set(new THREE.Vector3(x, top, z), new THREE.Vector3(0, -1, 0));
  caster.far = 2;
  const [wanted, found] = [caster.intersectObject(level)[0], ground.cast(x, z, top, 2)];
  assert.equal(found === null, !wanted);
  if (!wanted) continue;
  hits++;
  assert(Math.abs(found.height - wanted.point.y) < 1e-5);
  const beside = ground.heightAt(x + 1e-7, z - 2e-7, top);
  assert(Math.abs((beside - found.height) / 1e-7 - found.slopeX + 2 * found.slopeZ) < 0.01);
}
assert(hits > 150 && hits < 550);

assert(Math.abs(ground.heightAt(300, -200) - 7.1) < 1e-5);
level.position.y += 1;
ground.update();
assert(Math.abs(ground.heightAt(300, -200) - 8.1) < 1e-5);
for (const x of [-1e9, NaN]) assert(Number.isNaN(ground.heightAt(x, 0)));
assert(Number.isNaN(Ground.of(new THREE.Group()).heightAt(0, 0)));
assert.throws(() => Ground.of(undefined), /a mesh, an Object3D or a ray function/);
assert.throws(() => Ground.of(() => 3).heightAt(0, 0), /point, normal/);
