// The tracks of one character. A fade adds one over the older ones, which play on until it has
// faded in, so an interrupted fade changes nothing at the moment of the interruption.
import { GaitTrack, Velocity } from "./gait.js";
import { Inertia, MOMENT } from "./inertia.js";
import { Mix } from "./mix.js";
import { SLACK, Step, Track } from "./tracks.js";

const MOST_TRACKS = 4;
// No band starts while so many tracks are playing.
const BUSY = 3;

export class Playback {
  velocity = new Velocity();
  // What the last `pose` was made of.
  mix = new Mix();
  // Whether the newest track ended or wrapped in the last step.
  ended = false;
  #layout;
  #tracks = []; // oldest first
  #inertia = null;

  constructor(layout) {
    this.#layout = layout;
  }

  get newest() {
    return this.#tracks[this.#tracks.length - 1];
  }

  // As `start`, but if the same is playing, that plays on.
  play(track, fade, inertialize) {
    const now = this.newest;
    if (now.source !== track.source || !(now.loops || now.position < 1)) {
      this.start(track, fade, inertialize);
      return;
    }
    if (!track.loops) now.position %= 1;
    [now.loops, now.returns] = [track.loops, track.returns];
  }

  start(track, fade, inertialize) {
    if (inertialize && fade > 0) {
      const old = this.#motion();
      this.start(track, 0, false);
      this.#inertia = Inertia.between(this.#layout, old, this.#motion(), fade);
      return;
    }
    if (!fade) [this.#tracks, this.#inertia] = [[], null];
    if (this.#tracks.length === MOST_TRACKS) this.#fold();
    const inGait = this.#tracks.some((each) => each instanceof GaitTrack);
    if (!inGait) this.velocity.eased = this.velocity.pace;
    track.fade = fade;
    this.#tracks.push(track);
    this.ended = false;
  }

  advance(step) {
    const { velocity } = this;
    const tracks = this.#tracks;
    velocity.ease(step);
    if (this.#inertia !== null && !this.#inertia.advance(step)) this.#inertia = null;
    if (this.newest instanceof GaitTrack) {
      const next = this.newest.follow(step, velocity, tracks.length < BUSY);
      if (next !== null) tracks.push(next);
    }
    const { newest } = this;
    const passes = newest.loops ? Math.floor(newest.position + SLACK) : 0;
    let oldest = 0;
    step.lasts = step.seconds;
    // From the newest: a track lasts until one above it has faded in.
    for (let index = tracks.length - 1; index >= 0; index--) {
      const track = tracks[index];
      step.fading = track !== newest;
      track.advance(step, velocity);
      if (step.fading && track.silent && track.inStepWith(tracks[index + 1])) {
        track.position = tracks[index + 1].position;
      }
      const toGo = track.fade - track.age;
      track.age += step.seconds;
      if (toGo > step.seconds + SLACK) continue;
      step.lasts = Math.min(step.lasts, Math.max(toGo, 0));
      oldest = Math.max(oldest, index);
    }
    if (oldest) tracks.splice(0, oldest);
    this.ended = Math.floor(newest.position + SLACK) > passes;
  }

  pose(pose) {
    this.#blend(this.#tracks.length, pose);
    this.mix.finish(this.#layout, pose);
    this.#inertia?.apply(this.#layout, pose, this.mix);
  }

  // Blends the oldest `count` tracks.
  #blend(count, pose) {
    const { mix } = this;
    for (let index = count - 1, left = 1; index >= 0; index--) {
      const track = this.#tracks[index];
      const u = index && track.fade > 0 ? Math.min(track.age / track.fade, 1) : 1;
      track.weight = left * u * u * (3 - 2 * u);
      left -= track.weight;
    }
    mix.clear();
    for (let index = 0; index < count; index++) {
      const track = this.#tracks[index];
      if (!(track.weight > 0)) continue;
      mix.yaw += track.weight * track.yaw;
      mix.lean += track.weight * track.lean;
      track.addSamples(mix, this.velocity);
    }
    mix.blend(this.#layout, pose);
  }

  // Makes room for a track: the oldest two stop, as one held pose that is their exact sum.
  #fold() {
    const pose = this.#layout.rest.slice();
    this.#blend(2, pose);
    const { floor, yaw, lean } = this.mix;
    const held = new Track({ pose, floor, exact: false });
    this.#tracks.splice(0, 2, Object.assign(held, { yaw, lean }));
  }

  // The poses that it would have now and a moment on, if left alone.
  #motion() {
    const [ghost, step] = [new Playback(this.#layout), new Step()];
    Object.assign(ghost.velocity, this.velocity);
    ghost.#tracks = this.#tracks.map((track) => track.copy());
    ghost.#inertia = this.#inertia?.copy() ?? null;
    const [now, then] = [0, MOMENT].map((seconds) => {
      const pose = this.#layout.rest.slice();
      step.seconds = seconds;
      ghost.advance(step);
      ghost.pose(pose);
      return { pose, yaw: ghost.mix.yaw, lean: ghost.mix.lean };
    });
    return { poses: [now.pose, then.pose], yaw: now.yaw, lean: now.lean };
  }
}
