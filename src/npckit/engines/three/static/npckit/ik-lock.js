// Holds a planted foot at its place in the world, by a shift and a twist about its middle.
// Lengths are in heights of the hips.
import * as THREE from "three";
import { UP, ZERO, add, flat, sub, times, vector } from "./ik-pose.js";

const { clamp, degToRad, smoothstep } = THREE.MathUtils;
// The lifts up to which a swinging sole is held, and any other; and that from which a sole is free.
const [TOUCHES, GRIPS, FREE] = [0.008, 0.015, 0.05];
const RELEASE = 0.06; // the half-life in seconds of a free foot's hold
const SWINGS = 0.5; // of the body's speed: a foot that gains on the body by more is swinging
const POINT = 0.005; // a contact of less than about this radius may pivot
// The most that a foot is twisted, and the twist at which a standing foot steps back.
const [MOST_TWIST, TWISTED] = [degToRad(50), degToRad(20)];
// A standing foot steps back from this far off, this high, in this many seconds.
const [ASTRAY, STEP_HEIGHT, STEP_SECONDS] = [0.08, 0.07, 0.28];
const SPENT = 0.8; // of the most hold: where the foot of a moving body steps, before it is dragged
const HASTE = 3; // a step is this many times as quick while another foot is at the end of its hold
const TIE = 0.001; // of feet whose needs are this close, the first steps, whatever the rounding

const twisted = (point, angle) => point.applyAxisAngle(UP, angle);

// The locks of one body's `legs`.
export class Locks {
  constructor(legs) {
    this.each = legs.map((leg) => new Lock(leg.team));
  }

  // Brings them up to the clip's `outlines`. Unless a foot is stepping, the team of that which
  // strays furthest then steps back.
  follow(outlines, order) {
    const locks = this.each;
    if (!order.lock) return locks.forEach((lock) => lock.drop());
    const waiting = locks.map((lock) => (lock.step ? 0 : lock.strain(order.lock * order.size)));
    const haste = Math.max(1, HASTE * Math.max(...waiting));
    const strays = locks.map((lock, n) => lock.follow(outlines[n], order, haste));
    const worst = strays.findIndex((stray) => stray > Math.max(...strays) - TIE);
    if (!(strays[worst] > 1) || locks.some((lock) => lock.step)) return;
    locks.forEach((lock, n) => {
      if (lock.team === locks[worst].team && strays[n] > 0.5) lock.step = 1;
    });
  }
}

class Lock {
  twist = 0;
  middle = ZERO; // of the clip's outline
  step = 0; // how much of a step back it has yet to take
  #hold = ZERO;
  #before = []; // the outline in the last step, about its middle and over the character's place

  constructor(team) {
    this.team = team;
  }

  shift(size) {
    return add(this.#hold, UP, this.step && Math.sin(Math.PI * this.step) * STEP_HEIGHT * size);
  }

  drop() {
    [this.#hold, this.twist, this.step, this.#before.length] = [ZERO, 0, 0, 0];
  }

  // The greater of two fractions: of `far` metres, and of `angle` radians.
  strain(far, angle = MOST_TWIST) {
    return Math.max(this.#hold.length() / far, Math.abs(this.twist) / angle);
  }

  // Returns its need of a step, which is due at 1.
  follow(points, order, haste) {
    if (order.fresh) this.drop();
    const middle = points.reduce((sum, point) => sum.add(point), vector());
    middle.divideScalar(points.length).y = order.place.y;
    const [before, moved] = [this.#before, flat(sub(middle, this.middle))];
    [this.#before, this.middle] = [points.map((point) => sub(point, middle)), middle];
    if (!this.step) return before.length ? this.#grip(before, this.#before, moved, order) : 0;
    const left = Math.max(this.step - (order.elapsed * haste) / STEP_SECONDS, 0);
    this.#fade(left && smoothstep(left, 0, 1) / smoothstep(this.step, 0, 1));
    this.step = left;
    return 0;
  }

  #grip(before, now, moved, { size, elapsed, move, lock, stands }) {
    const { lift, from, to, turn } = contact(before, now, size);
    const [travel, most] = [flat(move), lock * size];
    const slip = add(sub(to, from), moved);
    const swings = !stands && slip.dot(travel) > (1 + SWINGS) * travel.lengthSq();
    if (lift >= (swings ? TOUCHES : GRIPS)) {
      const free = swings ? 1 : Math.min((lift - GRIPS) / (FREE - GRIPS), 1);
      this.#fade(0.5 ** ((elapsed * free) / RELEASE));
      return 0;
    }
    const was = add(this.#hold, twisted(from, this.twist));
    this.twist = clamp(this.twist - turn, -MOST_TWIST, MOST_TWIST);
    this.#hold = sub(was, add(moved, twisted(to, this.twist))).clampLength(0, most);
    if (stands) return this.strain(Math.min(ASTRAY * size, most / 2), TWISTED);
    // A clip that shuffles never lifts its foot, which would be left behind for good.
    return swings ? this.strain(most / 2, Infinity) : this.strain(most) / SPENT;
  }

  #fade(keep) {
    [this.#hold, this.twist] = [times(this.#hold, keep), this.twist * keep];
  }
}

// Fits a rigid motion to the points that bore a foot through a step, the lowest counting most.
function contact(before, now, size) {
  const lifts = now.map((point, n) => Math.max(before[n].y, point.y) / size);
  const [lift, from, to] = [Math.min(...lifts), vector(), vector()];
  let [total, along, across] = [0, 0, 0];
  now.forEach((b, n) => {
    const [a, share] = [before[n], Math.max(1 - (lifts[n] - lift) / GRIPS, 0) ** 2];
    total += share;
    from.addScaledVector(a, share);
    to.addScaledVector(b, share);
    along += share * (a.x * b.x + a.z * b.z);
    across += share * (a.z * b.x - a.x * b.z);
  });
  for (const point of [from, to]) point.divideScalar(total).y = 0;
  along = along / total - from.dot(to) + (POINT * size) ** 2;
  across = across / total - (from.z * to.x - from.x * to.z);
  return { lift, from, to, turn: Math.atan2(across, along) };
}
