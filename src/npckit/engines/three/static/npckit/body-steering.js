// How a body speeds up, turns and slows down. It knows nothing of the world.
import * as THREE from "three";

const { clamp, degToRad, smoothstep } = THREE.MathUtils;
export const UP = new THREE.Vector3(0, 1, 0);
// Seconds to the full rate of turn, and the rate, for each radian left, at which a turn ends.
export const SPIN_UP = 0.15;
const EASE = 12;
const GRIP = 7; // metres a second squared that its feet can push sideways in a curve
// A standing body turns for more than the first angle, and down to the second.
const [NOTICED, FACED] = [12, 1].map(degToRad);
// It has its whole pace within the first angle of its way, and none beyond the second. From a stand
// it sets off within the third.
const [AHEAD, BEHIND, SETS_OFF] = [25, 100, 45].map(degToRad);
// Of its acceleration: how hard it plans to brake, and how hard it can.
const [PLANNED, HARDEST] = [0.9, 2];

export const angleFrom = (from, to) => Math.atan2(Math.sin(to - from), Math.cos(to - from));
export const bearing = ({ x, z }, otherwise) => (Math.hypot(x, z) > 1e-5 ? Math.atan2(x, z) : otherwise);

export class Steering {
  // Metres a second in the world, and radians a second to the left.
  velocity = new THREE.Vector3();
  spin = 0;
  going = false; // whether it means to keep going, rather than to stand or to come to a stand
  // The limits, in metres, seconds and radians. A `fixed` pace is a clip's that is not paced.
  pace = 0;
  acceleration = 0;
  turnRate = 0;
  fixed = false;

  get speed() {
    return this.velocity.length();
  }

  get #mostSpin() {
    return Math.min(this.turnRate, GRIP / this.speed);
  }

  // Unless `aim` is its `way`, near enough will do.
  turn(heading, aim, seconds, way = false) {
    let error = angleFrom(heading, aim);
    if (!this.going && !way && Math.abs(error) < (this.spin ? FACED : NOTICED)) error = 0;
    const [hastening, left] = [this.turnRate / SPIN_UP, Math.abs(error)];
    const rate = Math.min(this.#mostSpin, Math.sqrt(hastening * left), left * Math.min(EASE, 1 / seconds));
    this.spin = clamp(Math.sign(error) * rate, this.spin - hastening * seconds, this.spin + hastening * seconds);
  }

  // Goes where it faces, as far as that serves to reach the point `to`, which is relative to it.
  // It must stand after `left` metres.
  advance(heading, to, left, seconds) {
    const error = Math.abs(angleFrom(heading, bearing(to, heading)));
    let speed = this.pace * (1 - smoothstep(error, AHEAD, BEHIND));
    // Any faster, and it would circle the point.
    speed = Math.min(speed, (this.#mostSpin * to.length()) / Math.max(2 * Math.sin(error), 1e-6));
    if (this.fixed) speed = speed > this.pace / 2 && (this.going || error < AHEAD) ? this.pace : 0;
    else if (!this.speed && error > SETS_OFF) speed = 0;
    const way = new THREE.Vector3(0, to.y, Math.hypot(to.x, to.z)).normalize();
    this.velocity.applyAxisAngle(UP, this.spin * seconds);
    this.go(way.applyAxisAngle(UP, heading + this.spin * seconds), speed, left, seconds);
  }

  // Goes along the unit vector `way`, whichever way it faces.
  go(way, speed, left, seconds) {
    const notch = PLANNED * this.acceleration * seconds;
    const stoppable = notch * (Math.sqrt(0.25 + (2 * left) / (notch * seconds)) - 0.5);
    this.going = speed > 0 && (stoppable >= speed || stoppable > this.speed);
    const wanted = way.clone().multiplyScalar(Math.min(speed, stoppable));
    const most = this.acceleration * seconds * (wanted.length() < this.speed ? HARDEST : 1);
    this.velocity.lerpVectors(wanted, this.velocity, Math.max(1 - most / wanted.distanceTo(this.velocity), 0));
  }

  // Comes to a stand `within` so many seconds.
  halt(within, seconds) {
    const kept = within > 0 ? Math.max(1 - seconds / within, 0) : 0;
    this.velocity.multiplyScalar(kept);
    [this.spin, this.going] = [this.spin * kept, false];
  }
}
