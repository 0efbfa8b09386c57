// Samples the keys of one clip into a pose.
import * as THREE from "three";
import { holds, isTurn, SAME } from "./layout.js";

// Between two quaternions with a greater dot product, the chord is within 3e-6 rad of the arc.
const NEAR = 0.999;

// The last key that is not after `time`, but never the very last.
function keyAt(times, time) {
  let low = 0;
  for (let high = times.length - 1; high - low > 1; ) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle;
    else high = middle;
  }
  return low;
}

export class Curves {
  // Where the channels that it keys begin.
  keyed = new Set();
  #base; // the pose of all that it holds still
  #groups = []; // of linear tracks with the same times
  #others = []; // steps and splines
  #reference = null;
  #rest;

  constructor(layout, tracks) {
    [this.#rest, this.#base] = [layout.rest, layout.rest.slice()];
    const groups = new Map();
    for (const track of tracks) {
      const channel = layout.channelOf(track);
      if (!channel) continue;
      const [{ at, size }, { times, values }] = [channel, track];
      this.keyed.add(at);
      if (!channel.moves) continue;
      const interpolant = track.createInterpolant();
      this.#base.set(interpolant.evaluate(0), at);
      if (times.length < 2 || holds(track, this.#base, channel)) continue;
      if (track.getInterpolation() === THREE.InterpolateLinear) {
        if (!groups.has(times)) groups.set(times, { times, turns: [], vectors: [] });
        groups.get(times)[isTurn(channel) ? "turns" : "vectors"].push({ at, size, values });
      } else {
        this.#others.push({ at, interpolant });
      }
    }
    this.#groups = [...groups.values()];
  }

  // What an additive layer is measured from: the first frame, or for a still pose the rest pose.
  get reference() {
    return (this.#reference ??= this.#isStill() ? this.#rest : this.#base);
  }

  // Takes the seconds from `sample.time`.
  sample({ time }, pose) {
    pose.set(this.#base);
    for (let group = 0; group < this.#groups.length; group++) {
      const { times, turns, vectors } = this.#groups[group];
      const key = keyAt(times, time);
      const since = time - times[key];
      const u = since > 0 ? Math.min(since / (times[key + 1] - times[key]), 1) : 0;
      for (let each = 0, from = 4 * key; each < turns.length; each++) {
        const { at, values } = turns[each];
        const ax = values[from], ay = values[from + 1], az = values[from + 2], aw = values[from + 3];
        const bx = values[from + 4], by = values[from + 5], bz = values[from + 6], bw = values[from + 7];
        const dot = ax * bx + ay * by + az * bz + aw * bw;
        let a = 1 - u;
        let b = u;
        if (Math.abs(dot) < NEAR) {
          const angle = Math.acos(Math.abs(dot));
          a = Math.sin(a * angle);
          b = Math.sin(b * angle);
        }
        if (dot < 0) b = -b;
        const x = a * ax + b * bx, y = a * ay + b * by, z = a * az + b * bz, w = a * aw + b * bw;
        const scale = 1 / Math.sqrt(x * x + y * y + z * z + w * w);
        pose[at] = x * scale;
        pose[at + 1] = y * scale;
        pose[at + 2] = z * scale;
        pose[at + 3] = w * scale;
      }
      for (let each = 0; each < vectors.length; each++) {
        const { at, size, values } = vectors[each];
        for (let index = 0, from = size * key; index < size; index++, from++) {
          pose[at + index] = values[from] + u * (values[from + size] - values[from]);
        }
      }
    }
    for (let each = 0; each < this.#others.length; each++) {
      const { at, interpolant } = this.#others[each];
      pose.set(interpolant.evaluate(time), at);
    }
  }

  #isStill() {
    if (this.#groups.length) return false;
    const stays = ({ at, interpolant }) =>
      interpolant.parameterPositions.every((time) =>
        interpolant.evaluate(time).every((value, i) => Math.abs(value - this.#base[at + i]) < SAME),
      );
    return this.#others.every(stays);
  }
}
