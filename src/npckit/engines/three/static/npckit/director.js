// A character's controller: its state machine chooses what plays.
import { Machine } from "./machine.js";
import { statesOf } from "./states.js";
import { FADE } from "./tracks.js";

const DEGREE = Math.PI / 180;

let last = { text: "", copy: null };

// What is worked out from a controller is kept by its identity, and the game may change its own.
function copyOf(data) {
  const text = JSON.stringify(data ?? null);
  if (text !== last.text) last = { text, copy: JSON.parse(text) };
  return last.copy;
}

export class Director {
  machine;
  // The present one of `statesOf`.
  state;
  #model;
  #number;
  #playback;
  #layers;
  #states;
  // Where the machine keeps these parameters, or -1.
  #speed;
  #direction;
  #turn;

  constructor(model, data, number, playback, layers) {
    [this.#model, this.#number, this.#playback, this.#layers] = [model, number, playback, layers];
    this.#use(new Machine(data, number));
    this.#steer();
    playback.start(this.state.newTrack(), 0, false);
    if (this.state.layered) layers.play(this.state.newLayer(), 1, 0);
  }

  // Takes transitions, by the clips that ended in the step before. Returns the states entered.
  step(seconds) {
    const entered = this.machine.step(seconds, this.#ended());
    this.#steer();
    if (entered.length) {
      const left = this.state;
      this.state = this.#states.get(this.machine.state);
      this.#enter(left);
    } else if (this.#playback.ended && this.#playback.newest.returns) {
      this.#playback.start(this.state.newTrack(), FADE, false);
    }
    return entered;
  }

  // Changes nothing if it throws. Returns whether the present state was kept.
  replace(data) {
    const [machine, left] = [new Machine(copyOf(data), this.#number), this.state];
    const kept = machine.carryOver(this.machine);
    this.#use(machine);
    this.#steer();
    const { state } = this;
    if (!kept || !state.sameLayerAs(left)) this.#changeLayers(left);
    if (!kept || !state.sameTrackAs(left)) {
      this.#playback.play(state.newTrack(), state.info.fade, state.info.inertialize);
    }
    return kept;
  }

  #use(machine) {
    this.#states = statesOf(this.#model, machine);
    this.machine = machine;
    this.state = this.#states.get(machine.state);
    this.#speed = machine.indexOf("speed");
    this.#direction = machine.indexOf("direction", "float");
    this.#turn = machine.indexOf("turn", "float");
  }

  #steer() {
    const { velocity } = this.#playback;
    const { values } = this.machine;
    velocity.pace = this.#speed < 0 ? 0 : Math.max(values[this.#speed], 0);
    velocity.direction = this.#direction < 0 ? 0 : values[this.#direction] * DEGREE;
    velocity.turn = this.#turn < 0 ? 0 : values[this.#turn] * DEGREE;
  }

  // A state's layer stands for its clip, unless that loops.
  #ended() {
    if (this.state.layered === null) return this.#playback.ended;
    const layer = this.#layers.playing(this.state.layered);
    return layer === null || (layer.loops ? this.#playback.ended : layer.position >= 1);
  }

  #enter(left) {
    const { layered, info } = this.state;
    this.#changeLayers(left);
    // What plays beneath a layer goes on as it was.
    const how = layered || left.layered ? "play" : "start";
    this.#playback[how](this.state.newTrack(), info.fade, info.inertialize);
  }

  #changeLayers(left) {
    const { layered, info } = this.state;
    if (left.layered) this.#layers.stop(left.layered, info.fade);
    if (layered) this.#layers.play(this.state.newLayer(), 1, info.fade);
  }
}
