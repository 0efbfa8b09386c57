// Stands a body on its feet's planes: its height, pitch and roll, and then each leg.
import * as THREE from "three";
import { Foot } from "./ik-foot.js";
import { Locks } from "./ik-lock.js";
import { UP, ZERO, add, between, flat, solveTwoBones, sub } from "./ik-pose.js";
import { times, turned, vector } from "./ik-pose.js";

const { clamp } = THREE.MathUtils;
// How much of what a leg could still stretch it uses before the body comes down, since a knee
// snaps as it straightens. It uses the second where another leg can fold no further.
const [STRETCH, STRAIN] = [0.5, 0.95];
// Of the way from hip to foot: a raised foot stays beyond it, or the leg would flip.
const TUCK = 0.1;
// A foot that is lower than the other by this much of its leg draws the body over it, this fast.
const [DEEP, SWAY] = [0.15, 2.5];
const ASTRIDE = 0.8; // of its leg: how far aside from its hip that leaves the higher foot
// Of the hips' height: that of the point about which a body pitches, and its crouch for a drop.
const [PIVOT, CROUCH] = [0.35, 0.25];
// Of a hip's height over its foot: the most that a body comes down for a foot that is held. A
// runner would dive after one that is far behind.
const SINKS = 0.08;
const SLACK = 0.002; // metres at scale 1 by which a sole may miss before its leg is solved again
const SPRAWLED = 0.5; // the sine of the slope below which a leg begins to lie level
const [ROUNDS, NUDGES] = [7, 4]; // the most corrections of a leg, and the most that go sideways

const tiltTo = (slope) => between(UP, sub(UP, slope));
const carried = (turn, pivot, point) => sub(add(pivot, turned(turn, sub(point, pivot))), point);
const root = (square) => Math.sqrt(Math.max(square, 0));

export class Legs {
  #trunk;
  #locks;
  #feet;
  #level = 0; // the body's height in the world
  #pitch = 0;
  #roll = 0;

  constructor({ legs, trunk }) {
    this.#trunk = trunk;
    this.#locks = new Locks(legs);
    this.#feet = legs.map((leg, n) => new Foot(leg, this.#locks.each[n]));
  }

  stand(pose, order) {
    const [feet, { place }] = [this.#feet, order];
    const outlines = feet.map((foot) => foot.outline(pose));
    this.#locks.follow(outlines, order);
    feet.forEach((foot, n) => foot.sense(pose, outlines[n], order));
    const legs = feet.map((foot) => measure(pose, foot));
    const middle = legs.reduce((sum, { hip }) => add(sum, hip, 1 / legs.length), ZERO);
    middle.y = place.y + PIVOT * (middle.y - place.y);
    let rise = this.#ease(order, middle);
    const lean = tiltTo(add(times(order.forward, this.#pitch), order.left, this.#roll));
    const sway = feet.length > 2 ? ZERO : this.#sway(legs[0], legs.at(-1));

    let [lowest, highest] = [-Infinity, Infinity];
    for (const leg of legs) {
      const left = (point) => sub(leg.change, add(carried(lean, middle, point), sway));
      const [change, rest, { held }] = [left(leg.hip), left(leg.end), leg.foot];
      let [must, should, can] = rises(leg, change, rest);
      if (held.lengthSq()) {
        const unheld = rises(leg, sub(change, held), sub(rest, held))[1];
        should = Math.max(should, unheld - SINKS * Math.max(leg.hip.y - leg.end.y, 0));
      }
      [rise, highest] = [Math.min(rise, should), Math.min(highest, can)];
      if (leg.foot.leg.knee >= 0) lowest = Math.max(lowest, must);
    }
    rise = Math.max(rise, Math.min(lowest, highest));
    this.#level = place.y + rise;

    // A foot may hang from the trunk or not, so it is placed after it and by itself.
    const shift = add(sway, UP, rise);
    for (const leg of legs) {
      const { foot, ankle } = leg.foot.leg;
      // A held foot twists its whole leg, so that the knee stays over it.
      const [top, end] = [leg.hip, leg.end].map((at) => add(carried(lean, middle, at), at));
      leg.moved = add(add(sub(end, leg.end), shift), carried(leg.foot.twist, top, end));
      leg.ankle = ankle && pose.moved(foot, leg.tilt, leg.end, leg.moved);
    }
    for (const joint of this.#trunk) pose.put(joint, pose.moved(joint, lean, middle, shift));
    for (const { foot, ankle, change, moved } of legs) {
      const { hip } = foot.leg;
      if (foot.twist.y) pose.put(hip, pose.moved(hip, foot.twist, pose.place(hip)));
      if (ankle) pose.put(foot.leg.foot, ankle);
      const miss = bend(pose, foot.leg, sub(change, moved));
      if (miss.length() > SLACK * order.scale) foot.stray(miss);
      correct(pose, foot, SLACK * order.scale);
    }
  }

  // Follows the feet's planes, and returns the body's rise. It eases in the world, so that it does
  // not jump with a place that climbs stairs.
  #ease({ place, move, size, scale, keep, weight, forward, left }, pivot) {
    let [mean, pitch, roll] = [0, 0, 0];
    for (const { leg, height, rise } of this.#feet) {
      mean += (height + clamp(rise, -CROUCH * size, 0) * weight) / this.#feet.length;
      pitch += (height * leg.pitch) / scale;
      roll += (height * leg.roll) / scale;
    }
    // The feet's mean height is that at their own middle, which need not be under the hips.
    const slope = add(times(forward, pitch), left, roll);
    for (const { middle } of this.#feet) mean += slope.dot(sub(pivot, middle)) / this.#feet.length;
    this.#pitch = pitch + (this.#pitch - pitch) * keep;
    this.#roll = roll + (this.#roll - roll) * keep;
    if (!this.#feet.some((foot) => foot.met)) this.#level += move.y;
    return mean + (this.#level - place.y - mean) * keep * weight;
  }

  // A short leg could not otherwise get down to a step while the other stays on the next.
  #sway(first, last) {
    const [low, high] = first.foot.height < last.foot.height ? [first, last] : [last, first];
    const length = first.upper + first.lower || 1;
    const fraction = ((high.foot.height - low.foot.height) / (2 * length) - DEEP) * SWAY;
    // It stops before the higher foot is out of its own leg's reach.
    const way = times(sub(low.foot.middle, high.foot.middle), 0.5);
    const out = flat(add(sub(high.end, high.hip), high.change));
    const [square, along] = [way.lengthSq(), out.dot(way)];
    const most = along + root(along ** 2 + square * ((ASTRIDE * length) ** 2 - out.lengthSq()));
    return times(way, clamp(Math.min(fraction, most / (square || 1)), 0, 1));
  }
}

// A leg as the clip has it, with the `change` of its end and the `tilt` that put it on its plane.
function measure(pose, foot) {
  const { leg, placing, twist, middle, height, slope } = foot;
  const [hip, end, tilt] = [pose.place(leg.hip), pose.point(leg.foot, leg.end), tiltTo(slope)];
  const knee = leg.knee < 0 ? hip : pose.place(leg.knee);
  const placed = end.clone().applyMatrix4(placing);
  const change = add(add(sub(placed, end), UP, height), carried(tilt, middle, placed), +leg.ankle);
  tilt.multiply(twist);
  return { foot, hip, end, tilt, change, upper: knee.distanceTo(hip), lower: end.distanceTo(knee) };
}

// How far a hip must rise, should at most, and can, to move its leg's end by `change`. A leg that
// leaned with the body would have only `rest` to go.
function rises({ hip, end, upper, lower }, change, rest) {
  const [span, target] = [end.distanceTo(hip), add(sub(end, hip), change)];
  const [out, aside] = [flat(target).lengthSq(), flat(rest).length()];
  // A leg that is folded flat holds its end as far from the hip as its bones differ in length.
  const room = (upper - lower) ** 2 - out;
  const must = Math.min(target.y + Math.sign(room) * root(Math.abs(room)), rest.y + aside);
  // Lowering the hip is no help to a leg that lies level.
  const level = rest.y - 2 * aside * clamp((hip.y - end.y) / (SPRAWLED * span || 1), 0, 1);
  const stretched = (share) =>
    Math.max(target.y + root((span + share * (upper + lower - span)) ** 2 - out), level);
  return [must, stretched(STRETCH), stretched(STRAIN)];
}

// Moves the end of a leg by as much of `change` as it can. Returns what it misses by.
function bend(pose, leg, change) {
  const [hip, end] = [pose.place(leg.hip), pose.point(leg.foot, leg.end)];
  const whole = sub(end, hip);
  const room = Math.max((1 - TUCK) * whole.lengthSq() + flat(change).dot(whole), 0);
  const target = add(whole, change);
  if (whole.y < 0) target.y = whole.y + Math.min(change.y, room / -whole.y);
  if (target.distanceToSquared(whole) < 1e-12 * whole.lengthSq()) return ZERO;
  const ankle = leg.ankle && pose.matrix(leg.foot).clone();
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
  const moved = sub(reached, whole);
  if (ankle) pose.put(leg.foot, ankle.premultiply(new THREE.Matrix4().setPosition(moved)));
  return sub(moved, change);
}

// A sole that the shin bends or carries has not moved as the end of its leg did.
function correct(pose, foot, slack) {
  const settle = (rounds, missOf) => {
    for (let round = 0; round < rounds; round++) {
      let miss = missOf(round);
      // Less the slack, so that a foot does not start to move with a jump.
      if (!miss.x && !miss.z) miss = vector(0, miss.y - clamp(miss.y, -slack, slack), 0);
      if (!miss.lengthSq()) return;
      bend(pose, foot.leg, miss);
    }
  };
  if (foot.leg.soft) settle(foot.leg.ankle ? 1 : ROUNDS, () => foot.missOfPlane(pose));
  if (foot.uneven) settle(ROUNDS, (round) => foot.missOfGround(pose, round < NUDGES));
}
