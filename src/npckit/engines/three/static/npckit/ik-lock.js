// Holds a planted foot at its place in the world. Lengths are in heights of the hips.
import * as THREE from "three";
import { ZERO, add, flat, sub, times, vector } from "./ik-pose.js";

const { clamp, smoothstep } = THREE.MathUtils;
const [GRIPS, FREE] = [0.015, 0.05]; // the lifts up to which a sole is held, and from which it is free
const RELEASE = 0.06; // the half-life in seconds of a free foot's hold
const SWINGS = 0.5; // of the body's speed: a foot that gains on the body by more only skims the ground
// A standing foot that is further off than the first steps back, this high, in this many seconds.
const [ASTRAY, STEP_HEIGHT, STEP_SECONDS] = [0.08, 0.07, 0.28];

export class Lock {
  #hold = ZERO;
  #before = []; // the clip's outline in the last step
  #stepped = 1; // how much of a step it has taken

  get stepping() {
    return this.#stepped < 1;
  }

  // Returns how far to move the clip's foot, whose outline is `points`.
  follow(points, order, mayStep) {
    const { size, elapsed, move, lock } = order;
    if (order.fresh || !lock) [this.#hold, this.#stepped] = [ZERO, 1];
    if (order.fresh || !lock) this.#before.length = 0;
    if (!lock) return ZERO;
    // The point that bore the foot through the step: the middle of a rolling foot moves.
    let [lift, slip] = [Infinity, ZERO];
    this.#before.forEach((was, n) => {
      const height = (Math.max(points[n].y, was.y + move.y) - order.place.y) / size;
      if (height < lift) [lift, slip] = [height, flat(sub(points[n], was))];
    });
    points.forEach((point, n) => (this.#before[n] ??= vector()).copy(point));

    if (this.stepping) return this.#step(elapsed, size);
    const travel = flat(move);
    const swings = !order.stands && slip.dot(travel) > (1 + SWINGS) * travel.lengthSq();
    if (lift < GRIPS && !swings) {
      this.#hold = sub(this.#hold, slip).clampLength(0, lock * size);
      if (order.stands && mayStep && this.#hold.length() > ASTRAY * size) this.#stepped = 0;
    } else {
      const free = swings ? 1 : clamp((lift - GRIPS) / (FREE - GRIPS), 0, 1);
      this.#hold = times(this.#hold, 0.5 ** ((elapsed * free) / RELEASE));
    }
    return this.#hold;
  }

  #step(elapsed, size) {
    const left = 1 - smoothstep(this.#stepped, 0, 1);
    this.#stepped = Math.min(this.#stepped + elapsed / STEP_SECONDS, 1);
    this.#hold = times(this.#hold, (1 - smoothstep(this.#stepped, 0, 1)) / left);
    return add(this.#hold, vector(0, Math.sin(Math.PI * this.#stepped) * STEP_HEIGHT * size, 0));
  }
}
