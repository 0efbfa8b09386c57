// Clips that play over the tracks, through a mask or additively.
import { add, normalize, overlay, subtract } from "./blending.js";
import { locate, SLACK } from "./tracks.js";

// Among so many layers, a new one takes the place of one that is fading out.
const CROWDED = 4;
const AT_ONCE = 1e30; // weight a second, for a fade of no time

export class Layer {
  position = 0;
  phase = 0;
  time = 0;
  weight = 0;
  goal = 0;
  rate = 0;

  // `mask` is from `poseMask`. One that `returns` fades out at its end.
  constructor({ clip, mask, additive, loops, returns }) {
    this.clip = clip;
    this.mask = mask;
    this.additive = additive;
    this.loops = loops && clip.duration > 0;
    this.returns = returns;
  }

  // Whether asking for `other` only changes the weight of this one.
  servesAs(other) {
    const alike = ["clip", "additive", "loops", "returns"].every((key) => this[key] === other[key]);
    const goesOn = !this.returns && (this.loops || this.goal > 0);
    return alike && goesOn && this.mask.every((weight, at) => weight === other.mask[at]);
  }

  fadeTo(goal, fade) {
    if (goal === this.goal && fade) return;
    this.rate = fade ? Math.max(goal, this.weight, 1e-6) / fade : AT_ONCE;
    this.goal = goal;
  }

  advance(step) {
    const { seconds } = step;
    step.lasts = seconds;
    step.fading = this.goal === 0;
    step.run(this);
    const { before, rate } = step;
    if (this.goal > 0 && this.returns && this.position === 1) {
      const playing = before < 1 ? Math.min(seconds, (1 - before) / rate) : 0;
      step.lasts = playing;
      this.#fade(step);
      this.goal = 0;
      step.lasts = seconds - playing;
      this.#fade(step);
    } else {
      this.#fade(step);
      if (step.lasts < seconds) this.position = Math.min(this.position, before + rate * step.lasts);
    }
    step.after = this.position;
    step.pass(this.clip);
  }

  // Moves the weight towards its goal, and cuts `step.lasts` short if the layer ends in it.
  #fade(step) {
    const gap = this.goal - this.weight;
    const needed = gap ? Math.abs(gap) / this.rate : 0;
    if (needed > step.lasts + SLACK) {
      this.weight += Math.sign(gap) * this.rate * step.lasts;
      return;
    }
    this.weight = this.goal;
    if (this.goal === 0) step.lasts = Math.min(needed, step.lasts);
  }
}

export class Layers {
  #layout;
  #layers = []; // lowest first

  constructor(layout) {
    this.#layout = layout;
  }

  // Fades `layer` in, and out whatever else plays its clip.
  play(layer, weight, fade) {
    const layers = this.#layers;
    const kept = layers.find((each) => each.servesAs(layer));
    for (const each of layers) {
      if (each.clip === layer.clip) each.fadeTo(each === kept ? weight : 0, fade);
    }
    if (kept || weight === 0) return;
    if (layers.length >= CROWDED) {
      const [faintest] = layers.filter(({ goal }) => !goal).sort((a, b) => a.weight - b.weight);
      if (faintest) layers.splice(layers.indexOf(faintest), 1);
    }
    layer.fadeTo(weight, fade);
    layers.push(layer);
  }

  // With no clip, all of them.
  stop(clip, fade) {
    for (const layer of this.#layers) if (!clip || layer.clip === clip) layer.fadeTo(0, fade);
  }

  // The layer of that clip which is not on its way out, or null.
  playing(clip) {
    for (let index = 0; index < this.#layers.length; index++) {
      const layer = this.#layers[index];
      if (layer.clip === clip && layer.goal > 0) return layer;
    }
    return null;
  }

  advance(step) {
    for (let index = 0; index < this.#layers.length; index++) {
      const layer = this.#layers[index];
      layer.advance(step);
      if (layer.goal === 0 && layer.weight === 0) this.#layers.splice(index--, 1);
    }
  }

  apply(pose) {
    const layout = this.#layout;
    for (let index = 0; index < this.#layers.length; index++) {
      const layer = this.#layers[index];
      const { curves } = layer.clip;
      locate(layer);
      curves.sample(layer, layout.scratch);
      if (layer.additive) {
        subtract(layout, layout.scratch, curves.reference);
        add(layout, pose, layout.scratch, layer);
      } else {
        overlay(layout, pose, layout.scratch, layer);
      }
      normalize(layout, pose);
    }
  }
}
