// The travel and turn that a tick hands to the game.
import * as THREE from "three";

const UP = new THREE.Vector3(0, 1, 0);
const [from, to, lap] = [new THREE.Vector4(), new THREE.Vector4(), new THREE.Vector3()];
const [next, linear] = [new THREE.Vector4(), new THREE.Matrix3()];

// Finds x, y, z and the heading at `position`, and returns the passes before it. The end of a pass
// counts with that pass, since a clip that holds stays there.
function locate(path, position, point) {
  const passes = Math.max(Math.ceil(position) - 1, 0);
  const at = (position - passes) * (path.length - 1);
  point.fromArray(path[Math.floor(at)]).lerp(next.fromArray(path[Math.ceil(at)]), at % 1);
  return passes;
}

export class RootMotion {
  // Metres in the world, and radians to the left.
  offset = new THREE.Vector3();
  turn = 0;
  #track = null;
  #before = 0;

  // Call with the newest track, before it advances.
  begin(track) {
    if (this.#track !== null) {
      this.offset.set(0, 0, 0);
      this.turn = 0;
    }
    this.#track = track.source.path?.length ? track : null;
    this.#before = track.position;
  }

  finish(group) {
    if (this.#track === null) return;
    const { path } = this.#track.source;
    const end = path[path.length - 1];
    const wraps = locate(path, this.#track.position, to) - locate(path, this.#before, from);
    const offset = this.offset.copy(to);
    for (let pass = 0; pass < wraps; pass++) offset.applyAxisAngle(UP, end[3]).add(lap.fromArray(end));
    offset.sub(from).applyAxisAngle(UP, -from.w);
    group.updateWorldMatrix(true, false);
    offset.applyMatrix3(linear.setFromMatrix4(group.matrixWorld));
    this.turn = to.w - from.w + wraps * end[3];
  }
}
