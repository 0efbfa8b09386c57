// A blend by velocity: npckit's docs/locomotion.md. Its position counts cycles of the gait.
import { SLACK, Track } from "./tracks.js";

const DEGREE = Math.PI / 180;
const TAU = 2 * Math.PI;
const GRAVITY = 9.80665;
// A band is kept this factor beyond its paces, and so many radians beyond its directions.
const PACE_MARGIN = 1.08;
const DIRECTION_MARGIN = 5 * DEGREE;
const BAND_FADE = 0.2; // seconds
// Seconds in which a gait gets halfway to a new pace, the hips to a direction, the trunk to a lean.
const PACE_HALF_LIFE = 0.05;
const YAW_HALF_LIFE = 0.05;
const LEAN_HALF_LIFE = 0.1;
// Of the angle at which it would be in balance, a body leans by this much, up to a limit.
const LEAN = 0.7;
const MOST_LEAN = 20 * DEGREE;

const wrapped = (angle) => angle - TAU * Math.floor(angle / TAU + 0.5);

// How the game moves a character, in metres, radians and seconds.
export class Velocity {
  pace = 0;
  eased = 0;
  direction = 0;
  turn = 0;
  scale = 1; // a larger character takes longer steps

  ease({ seconds }) {
    if (this.eased === this.pace) return;
    const gap = (this.eased - this.pace) * 0.5 ** (seconds / PACE_HALF_LIFE);
    this.eased = this.pace + (Math.abs(gap) > 1e-4 ? gap : 0);
  }
}

function covers(band, velocity, kept) {
  const pace = velocity.pace / velocity.scale;
  const slack = kept ? PACE_MARGIN : 1;
  if (!(band.low / slack < pace && pace <= band.high * slack)) return false;
  const away = Math.abs(wrapped(velocity.direction - band.middle));
  return away <= band.reach + (kept ? DIRECTION_MARGIN : SLACK);
}

export class GaitTrack extends Track {
  band = null; // until its first tick
  idling = 0; // the idle keeps its own time
  voice = null; // the member whose events are heard
  silent = false; // another band has replaced it
  // What `#locate` found: the slower of two members, the other's weight, and cycles a second.
  #member = 0;
  #share = 0;
  #cadence = 0;

  // Steers. If the velocity has left its band, and there is `room`, returns a track for the new one.
  follow(step, velocity, room) {
    const band = this.#choose(velocity);
    if (this.band === null || band === this.band) {
      const fresh = this.band === null;
      this.band = band;
      this.#steer(step, velocity, fresh);
      return null;
    }
    if (!room) return null;
    const next = Object.assign(this.copy(), { band, age: 0, fade: BAND_FADE });
    if (!next.inStepWith(this)) next.voice = null;
    if (band.turn) next.position = 0;
    next.#steer(step, velocity, true);
    this.silent = true;
    return next;
  }

  inStepWith(other) {
    return other.source === this.source && this.band.high > 0 && other.band?.high > 0;
  }

  leading(velocity) {
    const band = this.band ?? this.#choose(velocity);
    this.#locate(band, velocity);
    return band.members[this.#member + (this.#share > 0.5 ? 1 : 0)].clip;
  }

  advance(step, velocity) {
    const band = this.band ?? this.source.bands[0];
    this.#locate(band, velocity);
    const heaviest = band.members[this.#member + (this.#share >= 0.5 ? 1 : 0)];
    const before = this.position;
    const after = (this.position += this.#cadence * step.lasts);
    const idle = this.source.bands[0].members[0];
    if (idle.share === 0) {
      step.time = 0;
      step.before = this.idling;
      step.rate = idle.clip.duration > 0 ? 1 / idle.clip.duration : 0;
      step.after = this.idling += step.rate * step.lasts;
      if (heaviest.share === 0 && !this.silent) {
        this.voice = null;
        step.pass(idle.clip);
        return;
      }
    }
    if (this.silent) return;
    this.voice ??= heaviest;
    // The voice changes only between cycles, in mid stance, so no footstep is doubled or lost.
    const cycle = Math.floor(before) + 1;
    for (let part = 0; part < 2; part++) {
      const begin = part ? Math.min(after, cycle) : before;
      const end = part ? after : Math.min(after, cycle);
      if (end > begin) {
        const { clip, offset, share } = this.voice;
        step.before = offset + begin * share;
        step.after = offset + end * share;
        step.time = (begin - before) / this.#cadence;
        step.rate = this.#cadence * share;
        step.pass(clip);
      }
      if (end >= cycle) this.voice = heaviest;
    }
  }

  addSamples(mix, velocity) {
    const band = this.band ?? this.#choose(velocity);
    this.#locate(band, velocity);
    for (let second = 0; second < 2; second++) {
      const weight = this.weight * (second ? this.#share : 1 - this.#share);
      if (!(weight > 0)) continue;
      const { clip, offset, share } = band.members[this.#member + second];
      const sample = mix.next();
      sample.clip = clip;
      sample.position = share ? offset + this.position * share : this.idling;
      sample.loops = true;
      sample.weight = weight;
    }
  }

  #choose(velocity) {
    const { bands } = this.source;
    const moving = velocity.pace > 0;
    if (moving && this.band !== null && covers(this.band, velocity, true)) return this.band;
    for (let index = 0; index < bands.length; index++) {
      const band = bands[index];
      if (moving ? covers(band, velocity, false) : band.turn * velocity.turn > 0) return band;
    }
    return bands[0];
  }

  // Eases the hips towards the travel, and the trunk into the curve.
  #steer({ seconds }, { eased, direction, turn }, atOnce) {
    const { band } = this;
    let yaw = band.steers ? wrapped(direction - band.direction) : 0;
    let lean = 0;
    if (turn !== 0 && band.high > 0) {
      lean = LEAN * Math.atan((eased * turn * Math.cos(direction)) / GRAVITY);
      lean = Math.min(Math.max(lean, -MOST_LEAN), MOST_LEAN);
    }
    if (yaw !== this.yaw) {
      const most = band.reach + Math.abs(wrapped(band.middle - band.direction)) + DIRECTION_MARGIN;
      yaw = Math.min(Math.max(yaw, -most), most);
      this.yaw = atOnce ? yaw : yaw + (this.yaw - yaw) * 0.5 ** (seconds / YAW_HALF_LIFE);
    }
    if (lean !== this.lean) {
      this.lean = atOnce ? lean : lean + (this.lean - lean) * 0.5 ** (seconds / LEAN_HALF_LIFE);
    }
  }

  #locate({ knots, turn }, velocity) {
    const pace = turn ? Math.max(turn * velocity.turn, 0) : velocity.eased / velocity.scale;
    let at = 0;
    while (at + 1 < knots.length && knots[at + 1].pace <= pace) at++;
    const a = knots[at];
    this.#member = Math.floor(a.level);
    if (at + 1 === knots.length || pace < a.pace) {
      this.#share = 0;
      this.#cadence = a.length > 0 ? pace / a.length : 0;
      return;
    }
    const b = knots[at + 1];
    const u = (pace - a.pace) / (b.pace - a.pace);
    // A cycle's length is what blends. The cadence is then whatever keeps pace with the ground.
    const length = a.length + u * (b.length - a.length);
    this.#share = a.level - this.#member + u * (b.level - a.level);
    this.#cadence = length > 0 ? pace / length : b.pace / b.length;
  }
}
