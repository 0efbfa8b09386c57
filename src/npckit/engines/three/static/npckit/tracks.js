// What plays: a clip, or a pose that is held. A position counts passes: 2.5 is mid third.

export const FADE = 0.2; // seconds, unless one is given
export const SLACK = 1e-9; // sixty ticks of 1/60 s must reach what one of 1 s does

// Sets the `phase`, 0 to 1, and the `time` of what has a `clip`, a `position` and `loops`.
export function locate(item) {
  const { position } = item;
  item.phase = item.loops ? Math.max(position - Math.floor(position + SLACK), 0) : position;
  item.time = item.phase * item.clip.duration;
}

// One tick, as the tracks see it.
export class Step {
  seconds = 0;
  // Of those, how long the track at hand lasts, and whether another has replaced it.
  lasts = 0;
  fading = false;
  // The part of a clip that was played: its positions, when in the tick it began, and its rate.
  before = 0;
  after = 0;
  time = 0;
  rate = 0;
  events = [];

  // Lists the events of `clip` in that part.
  pass(clip) {
    const { before, after, fading } = this;
    for (let index = 0; index < clip.events.length; index++) {
      const { name, time, data } = clip.events[index];
      // An event at 0 belongs to the pass that it starts, not to the one that ends there.
      const share = clip.duration > 0 ? time / clip.duration : 0;
      const phase = Math.min(Math.max(share, 3 * SLACK), 1) - SLACK;
      for (let pass = Math.floor(before - phase) + 1; pass <= Math.floor(after - phase); pass++) {
        const offset = this.time + (pass + phase - before) / this.rate;
        this.events.push({ type: "event", name, clip: clip.shown, data, offset, fading });
      }
    }
  }

  // Moves on what has a `clip`, a `position` and `loops`, for as long as it `lasts`.
  run(item) {
    this.time = 0;
    this.before = item.position;
    this.rate = 1 / Math.max(item.clip.duration, SLACK * SLACK);
    const after = this.before + this.rate * this.lasts;
    item.position = this.after = item.loops || after < 1 - SLACK ? after : 1;
  }
}

// By itself it holds a pose. `source` is what it plays: a clip, a gait, or here the `held` pose.
export class Track {
  position = 0;
  age = 0;
  fade = 0;
  weight = 1;
  yaw = 0;
  lean = 0;
  // At its end, the state's own clip comes back.
  returns = false;

  constructor(source, loops = true) {
    this.source = source;
    this.loops = loops;
  }

  // The clip that shows most, if any.
  leading() {
    return null;
  }

  copy() {
    return Object.assign(new this.constructor(this.source), this);
  }

  advance() {}

  addSamples(mix) {
    const sample = mix.next();
    sample.clip = null;
    sample.held = this.source;
    sample.weight = this.weight;
  }
}

export class ClipTrack extends Track {
  constructor(clip, loops) {
    super(clip, loops && clip.duration > 0);
    this.clip = clip;
  }

  leading() {
    return this.clip;
  }

  advance(step) {
    step.run(this);
    step.pass(this.clip);
  }

  addSamples(mix) {
    const sample = mix.next();
    sample.clip = this.clip;
    sample.position = this.position;
    sample.loops = this.loops;
    sample.weight = this.weight;
  }
}
