// What an old pose differed by when it was cut, dying away along a cubic curve.
import { add, normalize, subtract } from "./blending.js";
import { SLACK } from "./tracks.js";

// Seconds over which a pose's velocity is measured.
export const MOMENT = 1 / 60;
// The greatest value of u (1 - u)², the Hermite curve that leaves 0 with a slope of 1.
const SWING = 4 / 27;
// Radians. A key that steps has no velocity to speak of, and must not spin a joint.
const MOST_SWING = 1;

const share = { weight: 0.5, mask: null };

export class Inertia {
  age = 0;

  // `old` and `next` each have `poses`, now and a MOMENT on, and a `yaw` and a `lean`.
  static between(layout, old, next, duration) {
    const [offset, swing] = old.poses;
    subtract(layout, offset, next.poses[0]);
    subtract(layout, swing, next.poses[1]);
    subtract(layout, swing, offset);
    const reach = (SWING * duration) / MOMENT;
    for (const at of layout.values) swing[at] *= reach;
    for (const at of layout.turns) {
      const sine = Math.hypot(swing[at], swing[at + 1], swing[at + 2]);
      const half = Math.min(Math.atan2(sine, Math.abs(swing[at + 3])) * reach, MOST_SWING / 2);
      const scale = sine ? ((swing[at + 3] < 0 ? -1 : 1) * Math.sin(half)) / sine : 0;
      for (let part = at; part < at + 3; part++) swing[part] *= scale;
      swing[at + 3] = Math.cos(half);
    }
    const angles = { yaw: old.yaw - next.yaw, lean: old.lean - next.lean };
    return Object.assign(new Inertia(), { offset, swing, duration }, angles);
  }

  copy() {
    return Object.assign(new Inertia(), this);
  }

  // Returns whether any is left.
  advance({ seconds }) {
    this.age += seconds;
    return this.age < this.duration - SLACK;
  }

  apply(layout, pose, mix) {
    // The two Hermite curves that end at rest: from a value of 1, and from a slope.
    const u = this.age / this.duration;
    const left = 1 - u * u * (3 - 2 * u);
    share.weight = left;
    add(layout, pose, this.offset, share);
    share.weight = (u * (1 - u) ** 2) / SWING;
    add(layout, pose, this.swing, share);
    normalize(layout, pose);
    mix.yaw += left * this.yaw;
    mix.lean += left * this.lean;
    mix.heaviest = Math.min(mix.heaviest, 1 - left / 2);
  }
}
