// Moves a body over the ground, up and down steps, along walls, and through a fall.
import * as THREE from "three";
import { UP } from "./body-steering.js";

const { clamp, degToRad } = THREE.MathUtils;
export const HALF_LIFE = 0.06; // seconds in which what is shown makes up half of a step
const GRAVITY = 9.80665;
const STEEPEST = Math.tan(degToRad(45));
const SKY = 100; // heights of the body: the tallest wall
const MOST_LAYERS = 16;
// The ways in which it tries to slide along a wall, and those in which it feels for one.
const SLIDES = [0, 15, -15, 30, -30, 45, -45, 60, -60, 75, -75].map(degToRad);
const FEELERS = [0, 45, -45, 85, -85].map(degToRad);

const isSteep = (hit) => Math.hypot(hit.slopeX, hit.slopeZ) > STEEPEST;

export class Footing {
  ground = null; // with none, it keeps its height
  airborne = false;
  normal = UP.clone(); // of the ground beneath it
  lag = 0; // the metres by which what is shown has yet to follow it up a step
  falling = 0; // metres a second, upwards
  // Of the body, in metres. `reachOf` says how far it extends along a level unit vector.
  step = 0;
  height = 0;
  reachOf = null;

  // Moves `place` by the level `velocity`.
  walk(place, velocity, seconds) {
    this.lag *= 0.5 ** (seconds / HALF_LIFE);
    const { ground, step } = this;
    const move = this.#slide(place, velocity.clone().multiplyScalar(seconds));
    const top = place.y + step + move.length() * STEEPEST;
    place.add(move);
    if (!ground) return;
    if (this.airborne) {
      this.falling -= GRAVITY * seconds;
      place.y += this.falling * seconds;
    }
    const hit = ground.cast(place.x, place.z, top, top - place.y + (this.airborne ? 0 : step));
    const landed = this.airborne;
    this.airborne = !hit || hit.height < place.y - (landed ? 0 : step);
    if (this.airborne) return;
    const [slopeX, slopeZ] = isSteep(hit) ? [0, 0] : [hit.slopeX, hit.slopeZ];
    // All but what the slope accounts for is a step.
    const stepped = hit.height - place.y - slopeX * move.x - slopeZ * move.z;
    this.lag = landed ? 0 : clamp(this.lag + stepped, -step, step);
    this.normal.set(-slopeX, 1, -slopeZ).normalize();
    [place.y, this.falling] = [hit.height, 0];
  }

  // Moves `place` by `velocity`, but not into the ground.
  float(place, velocity, seconds) {
    [this.airborne, this.falling, this.lag] = [false, 0, 0];
    const top = place.y + this.height;
    place.add(this.#slide(place, velocity.clone().setY(0).multiplyScalar(seconds)));
    place.y += velocity.y * seconds;
    place.y = Math.max(place.y, this.ground?.cast(place.x, place.z, top, top - place.y)?.height ?? -Infinity);
  }

  // The normal of a plane that meets the ground both at `place` and `apart` from it.
  normalOver(place, apart) {
    const reach = this.step + apart.length() / 4;
    const hit = this.ground?.cast(place.x + apart.x, place.z + apart.z, place.y + 1.5 * reach, 2.5 * reach);
    if (!hit || !apart.lengthSq()) return this.normal;
    return this.normal.clone().projectOnPlane(apart.clone().setY(hit.height - place.y)).normalize();
  }

  #slide(place, move) {
    const far = move.length();
    if (!this.ground || !far) return move;
    for (const angle of SLIDES) {
      const way = move.clone().applyAxisAngle(UP, angle).divideScalar(far);
      const meets = (aside) => this.#isWall(place, way.clone().applyAxisAngle(UP, aside));
      const next = this.ground.cast(place.x + way.x * far, place.z + way.z * far, place.y + this.height, this.height);
      const climbs = next && next.height > place.y + (isSteep(next) ? 0 : this.step + far * STEEPEST);
      if (!climbs && !FEELERS.some(meets)) return way.multiplyScalar(far * Math.cos(angle));
    }
    return move.set(0, 0, 0);
  }

  // Whether its rim, along `way`, meets what it cannot climb. A ray sees no upright face; but down
  // to its head it passes two faces of a bridge, and only the top of a wall.
  #isWall(place, way) {
    const reach = this.reachOf(way);
    const [x, z] = [place.x + way.x * reach, place.z + way.z * reach];
    const [head, knee] = [place.y + this.height, place.y + this.step + reach * STEEPEST / 2];
    let top = place.y + SKY * this.height;
    for (let passed = 0; passed < MOST_LAYERS; passed++) {
      const hit = this.ground.cast(x, z, top, top - knee);
      if (!hit || hit.height <= knee) return passed % 2 === 1;
      if (hit.height < head || hit.height > top) return true;
      top = hit.height - this.step / SKY;
    }
    return false;
  }
}
