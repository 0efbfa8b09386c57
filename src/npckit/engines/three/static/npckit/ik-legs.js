// Stands a body on its feet's planes: its height, pitch and roll, and then each leg.
import * as THREE from "three";
import { Foot } from "./ik-foot.js";
import { UP, ZERO, add, between, flat, solveTwoBones, sub } from "./ik-pose.js";
import { times, turned, vector } from "./ik-pose.js";

const { clamp } = THREE.MathUtils;
// How much of what a leg could still stretch it uses before the body comes down, since a knee
// snaps as it straightens. It uses the second where another leg can fold no further.
const [STRETCH, STRAIN] = [0.5, 0.95];
const TUCK = 0.1; // of the way from hip to foot: a raised foot stays beyond it, or the leg would flip
// A foot that is lower than the other by this much of its leg draws the body over it, this fast.
const [DEEP, SWAY] = [0.15, 2.5];
// Of the hips' height: that of the point about which a body pitches, and its crouch for a drop ahead.
const [PIVOT, CROUCH] = [0.35, 0.25];
const SLACK = 0.002; // metres at scale 1 by which a sole may miss before its leg is solved again
const ROUNDS = 4;
const NO_TURN = new THREE.Quaternion();

const tiltTo = (slope) => between(UP, sub(UP, slope));
const carried = (turn, pivot, point) => sub(add(pivot, turned(turn, sub(point, pivot))), point);
const root = (square) => Math.sqrt(Math.max(square, 0));

export class Legs {
  #trunk;
  #feet;
  #level = 0; // the body's height in the world
  #pitch = 0;
  #roll = 0;

  constructor({ legs, trunk }) {
    this.#trunk = trunk;
    this.#feet = legs.map((leg) => new Foot(leg));
  }

  stand(pose, order) {
    const [feet, { place }] = [this.#feet, order];
    for (const foot of feet) {
      const stepping = feet.filter((each) => each.lock.stepping).length;
      foot.sense(pose, order, stepping < Math.max(Math.floor(feet.length / 3), 1));
    }
    let rise = this.#ease(order);
    const lean = tiltTo(add(times(order.forward, this.#pitch), order.left, this.#roll));
    const legs = feet.map((foot) => measure(pose, foot));
    const middle = legs.reduce((sum, { hip }) => add(sum, hip, 1 / legs.length), ZERO);
    middle.y = place.y + PIVOT * (middle.y - place.y);
    const sway = feet.length > 2 ? ZERO : this.#sway(legs[0]);

    let [lowest, highest] = [-Infinity, Infinity];
    for (const leg of legs) {
      const change = sub(leg.change, add(carried(lean, middle, leg.hip), sway));
      const [must, should, can] = rises(leg, change);
      [rise, highest] = [Math.min(rise, should), Math.min(highest, can)];
      if (leg.foot.leg.knee >= 0) lowest = Math.max(lowest, must);
    }
    rise = Math.max(rise, Math.min(lowest, highest));
    this.#level = place.y + rise;

    // A foot may hang from the trunk or not, so it is placed after it and by itself.
    const shift = add(sway, UP, rise);
    for (const leg of legs) {
      const { foot, ankle } = leg.foot.leg;
      leg.moved = add(carried(lean, middle, leg.end), shift);
      leg.ankle = ankle && pose.moved(foot, leg.tilt, leg.end, leg.moved);
    }
    for (const joint of this.#trunk) pose.put(joint, pose.moved(joint, lean, middle, shift));
    for (const { foot, ankle, change, moved } of legs) {
      if (ankle) pose.put(foot.leg.foot, ankle);
      bend(pose, foot.leg, sub(change, moved));
      correct(pose, foot, SLACK * order.scale);
    }
  }

  // Follows the feet's planes, and returns the body's rise. It eases in the world, so that it does
  // not jump with a place that climbs stairs.
  #ease({ place, move, size, scale, keep, weight }) {
    let [mean, pitch, roll] = [0, 0, 0];
    for (const { leg, height, rise } of this.#feet) {
      mean += (height + clamp(rise, -CROUCH * size, 0) * weight) / this.#feet.length;
      pitch += (height * leg.pitch) / scale;
      roll += (height * leg.roll) / scale;
    }
    this.#pitch = pitch + (this.#pitch - pitch) * keep;
    this.#roll = roll + (this.#roll - roll) * keep;
    if (!this.#feet.some((foot) => foot.met)) this.#level += move.y;
    return mean + (this.#level - place.y - mean) * keep * weight;
  }

  // A short leg could not otherwise get down to a step while the other stays on the next.
  #sway({ upper, lower }) {
    const [first, last] = [this.#feet[0], this.#feet.at(-1)];
    const depth = (first.height - last.height) / 2;
    const fraction = clamp((Math.abs(depth) / (upper + lower || 1) - DEEP) * SWAY, 0, 1);
    return times(sub(last.middle, first.middle), (Math.sign(depth) * fraction) / 2);
  }
}

// A leg as the clip has it, with the `change` of its end and the `tilt` that put it on its plane.
function measure(pose, foot) {
  const { leg, shift, middle, height, slope } = foot;
  const [hip, end, tilt] = [pose.place(leg.hip), pose.point(leg.foot, leg.end), tiltTo(slope)];
  const knee = leg.knee < 0 ? hip : pose.place(leg.knee);
  const tilted = leg.ankle ? carried(tilt, middle, add(end, shift)) : ZERO;
  const change = add(add(shift, tilted), UP, height);
  return { foot, hip, end, tilt, change, upper: knee.distanceTo(hip), lower: end.distanceTo(knee) };
}

// How far a hip must rise, should at most, and can, to move its leg's end by `change`.
function rises({ hip, end, upper, lower }, change) {
  const [span, target] = [end.distanceTo(hip), add(sub(end, hip), change)];
  const [out, aside] = [flat(target).lengthSq(), flat(change).length()];
  // A leg that is folded flat holds its end as far from the hip as its bones differ in length.
  const room = (upper - lower) ** 2 - out;
  const must = Math.min(target.y + Math.sign(room) * root(Math.abs(room)), change.y + aside);
  // Lowering the hip is no help to a leg that lies level.
  const stretched = (share) =>
    Math.max(target.y + root((span + share * (upper + lower - span)) ** 2 - out), change.y - 2 * aside);
  return [must, stretched(STRETCH), stretched(STRAIN)];
}

// Moves the end of a leg by as much of `change` as it can.
function bend(pose, leg, change) {
  const [hip, end] = [pose.place(leg.hip), pose.point(leg.foot, leg.end)];
  const whole = sub(end, hip);
  const room = Math.max((1 - TUCK) * whole.lengthSq() + flat(change).dot(whole), 0);
  const target = add(whole, change);
  if (whole.y < 0) target.y = whole.y + Math.min(change.y, room / -whole.y);
  if (target.distanceToSquared(whole) < 1e-12 * whole.lengthSq()) return;
  const ankle = leg.ankle && pose.moved(leg.foot, NO_TURN, end);
  let reached = target;
  if (leg.knee < 0) {
    // One bone swings aside, and slides up into the body.
    const swing = between(whole, add(whole, flat(change)));
    pose.put(leg.hip, pose.moved(leg.hip, swing, hip, sub(target, turned(swing, whole))));
  } else {
    const knee = pose.place(leg.knee);
    const [upper, lower] = [sub(knee, hip), sub(end, knee)];
    const [above, below] = solveTwoBones(upper, lower, target, pose.direction(leg.hip, leg.pole));
    const shin = pose.moved(leg.knee, below, knee, carried(above, hip, knee));
    pose.put(leg.hip, pose.moved(leg.hip, above, hip));
    pose.put(leg.knee, shin);
    reached = add(turned(above, upper), turned(below, lower));
  }
  if (!ankle) return;
  pose.put(leg.foot, ankle.setPosition(add(vector().setFromMatrixPosition(ankle), sub(reached, whole))));
}

// A sole that the shin bends or carries has not moved as the end of its leg did.
function correct(pose, foot, slack) {
  const settle = (rounds, missOf) => {
    for (let round = 0; round < rounds; round++) {
      let miss = missOf();
      // Less the slack, so that a foot does not start to move with a jump.
      if (!miss.x && !miss.z) miss = vector(0, miss.y - clamp(miss.y, -slack, slack), 0);
      if (!miss.lengthSq()) return;
      bend(pose, foot.leg, miss);
    }
  };
  if (foot.leg.soft) settle(foot.leg.ankle ? 1 : ROUNDS, () => foot.missOfPlane(pose));
  if (foot.uneven) settle(ROUNDS, () => foot.missOfGround(pose));
}
