// Hands that reach for targets, and heads that look at them. Each follows in angles about its own
// rest direction, at a limited rate, so it never jumps or takes the short way through the body.
import * as THREE from "three";
import { UP, add, axisOf, cross, rotation, solveTwoBones, sub } from "./ik-pose.js";
import { times, toward, turned, unit, vector } from "./ik-pose.js";
import { settings } from "./ik-settings.js";

const { clamp, degToRad } = THREE.MathUtils;
const ARM_CONE = degToRad(135); // from forwards and outwards. Beyond lies its own back
const [NEAREST, FURTHEST] = [0.15, 0.999]; // of an arm's length: neither folded flat nor locked
const FORWARD = vector(0, 0, 1);

class Aim {
  target = vector();
  given = 0;
  weight = 0;
  #at = vector(); // two angles, and for an arm the fraction of its length
  #most = 0;

  constructor(data) {
    this.data = data;
  }

  step(pose, { elapsed, granted }) {
    // A limb that is only now fading in starts on its target.
    this.#most = this.weight > 0 ? degToRad(settings.turn_rate) * elapsed : Infinity;
    const most = settings.fade ? elapsed / settings.fade : 1;
    this.weight = toward(this.weight, granted ? this.given : 0, most);
    if (!this.weight) return;
    const { base, up, forward } = this.data;
    const z = pose.direction(base, forward);
    const x = unit(cross(pose.direction(base, up), z));
    const axes = new THREE.Matrix4().makeBasis(x, cross(z, x), z);
    this.bend(pose, new THREE.Quaternion().setFromRotationMatrix(axes).normalize());
  }

  follow(goal) {
    return (this.#at = add(this.#at, sub(goal, this.#at).clampLength(0, this.#most)));
  }
}

export class Arm extends Aim {
  bend(pose, frame) {
    const { shoulder, elbow, tip, end, pole } = this.data;
    const [top, middle] = [pose.place(shoulder), pose.place(elbow)];
    const [upper, lower] = [sub(middle, top), sub(pose.point(tip, end), middle)];
    const length = upper.length() + lower.length();
    if (!length) return;
    const wanted = turned(frame.clone().invert(), sub(this.target, top));
    const aside = vector(wanted.x, wanted.y, 0);
    const goal = times(unit(aside), Math.min(Math.atan2(aside.length(), wanted.z), ARM_CONE));
    const at = this.follow(goal.setZ(clamp(wanted.length() / length, NEAREST, FURTHEST)));
    const swing = frame.multiply(rotation(vector(-at.y, at.x, 0)));
    const target = times(turned(swing, FORWARD), at.z * length);
    // The elbow hangs down when the arm is forwards, and swings with it from there.
    const [bend, down] = [pose.direction(shoulder, pole), turned(swing, times(UP, -1))];
    const [above, below] = solveTwoBones(upper, lower, target, bend, down);
    const part = (turn) => rotation(times(axisOf(turn), this.weight));
    pose.put(elbow, pose.moved(elbow, part(above.clone().invert().multiply(below)), middle));
    pose.put(shoulder, pose.moved(shoulder, part(above), top));
  }
}

// The neck's joints and the head divide a turn evenly.
export class Head extends Aim {
  bend(pose, frame) {
    const { joints, gaze } = this.data;
    const [pivots, inverse] = [joints.map((joint) => pose.place(joint)), frame.clone().invert()];
    const now = facing(bearing(turned(inverse, pose.direction(joints.at(-1), gaze)))).invert();
    const limits = vector(degToRad(settings.look_yaw), degToRad(settings.look_pitch), 0);
    const goalFrom = (eye) =>
      bearing(turned(inverse, sub(this.target, eye))).clamp(times(limits, -1), limits);
    const share = (goal, weight) =>
      rotation(times(turned(frame, axisOf(facing(goal).multiply(now))), weight / joints.length));
    let goal = goalFrom(pivots.at(-1));
    // A neck carries the head aside as it turns, which changes the way to the target.
    for (let again = joints.length > 1 ? 2 : 0; again; again--) {
      const turn = share(goal, 1);
      goal = goalFrom(pivots.reduceRight((eye, at) => add(at, turned(turn, sub(eye, at)))));
    }
    const turn = share(this.follow(goal), this.weight);
    for (let n = joints.length - 1; n >= 0; n--) {
      pose.put(joints[n], pose.moved(joints[n], turn, pivots[n]));
    }
  }
}

// Yaw, pitch and 0, in radians.
const bearing = ({ x, y, z }) => vector(Math.atan2(x, z), Math.atan2(y, Math.hypot(x, z)), 0);
const facing = ({ x, y }) => rotation(times(UP, x)).multiply(rotation(vector(-y, 0, 0)));
