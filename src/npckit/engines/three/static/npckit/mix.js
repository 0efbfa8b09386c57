// The weighted samples that make one pose, less its layers.
import { accumulate, normalize, weigh } from "./blending.js";
import { locate } from "./tracks.js";

// A `clip` at a `position`, or with no clip a `held` pose and its floor.
class Sample {
  clip = null;
  held = null;
  position = 0;
  loops = false;
  weight = 0;
  phase = 0;
  time = 0;
}

export class Mix {
  count = 0;
  // The hips' turn towards the travel and the trunk's lean, in radians.
  yaw = 0;
  lean = 0;
  // How low the clips themselves have their soles, and the greatest weight of one of them.
  floor = 0;
  heaviest = 0;
  #samples = [];

  clear() {
    this.count = this.yaw = this.lean = 0;
  }

  // The sample to fill in.
  next() {
    if (this.count === this.#samples.length) this.#samples.push(new Sample());
    return this.#samples[this.count++];
  }

  // Blends the samples into `pose`, and works out `floor` and `heaviest`.
  blend(layout, pose) {
    this.floor = this.heaviest = 0;
    for (let index = 0; index < this.count; index++) {
      const sample = this.#samples[index];
      const { clip, held, weight } = sample;
      const target = index ? layout.scratch : pose;
      if (clip === null) {
        target.set(held.pose);
        this.floor += weight * held.floor;
      } else {
        locate(sample);
        clip.curves.sample(sample, target);
        const at = sample.phase * (clip.floors.length - 1);
        const low = clip.floors[Math.floor(at)];
        this.floor += weight * (low + (at - Math.floor(at)) * (clip.floors[Math.ceil(at)] - low));
      }
      if (clip !== null || held.exact) this.heaviest = Math.max(this.heaviest, weight);
      if (index) accumulate(layout, pose, target, sample);
      else if (this.count > 1) weigh(layout, pose, sample);
    }
  }

  // Gives the quaternions of what `blend` made a length of 1.
  finish(layout, pose) {
    if (this.count > 1 || this.#samples[0].clip === null) normalize(layout, pose);
  }
}
