// What each state of a controller plays on one model.
import { lookUp, requireSeconds } from "./arguments.js";
import { GaitTrack } from "./gait.js";
import { Layer } from "./layers.js";
import { poseMask } from "./masks.js";
import { ClipTrack, FADE, Track } from "./tracks.js";

export const NO_CONTROLLER = {
  initial: null,
  interval: 0,
  parameters: [],
  events: [],
  states: [
    {
      name: null,
      clip: null,
      gait: null,
      over: null,
      additive: false,
      inertialize: false,
      loop: true,
      fade: FADE,
      ik: 1,
      final: false,
      interruptible: true,
      transitions: [],
    },
  ],
};

const fitted = new WeakMap(); // by model, and then by controller

export function restTrack(model) {
  return new Track((model.restPose ??= { pose: model.layout.rest, floor: 0, exact: true }));
}

function isWhole({ members, knots }) {
  const fits = ({ level }) => level >= 0 && level <= members?.length - 1;
  return knots?.length > 0 && knots.every(fits);
}

// States with the same blend get the same gait, so that one plays on into the other.
function gaitOf({ clips, gaits }, data) {
  const key = JSON.stringify(data);
  if (!gaits.has(key)) {
    // Not spread: V8 gives such copies many shapes, and then allocates each number that it reads.
    const changed = (item, changes) => Object.assign({}, item, changes);
    const member = (each) => changed(each, { clip: lookUp(clips, "clip", each.clip) });
    const band = (each) => changed(each, { members: each.members.map(member) });
    if (!data.bands?.length || !data.bands.every(isWhole)) {
      throw new Error("npckit: a blend of this controller is not as an export writes it");
    }
    gaits.set(key, { bands: data.bands.map(band) });
  }
  return gaits.get(key);
}

class State {
  #model;
  #source = null;
  #loops;
  #layer = null;

  constructor(model, data, beneath) {
    requireSeconds(`the fade of "${data.name}"`, data.fade);
    [this.#model, this.#loops] = [model, beneath.loop];
    if (beneath.gait) this.#source = gaitOf(model, beneath.gait);
    else if (beneath.name !== null) this.#source = lookUp(model.clips, "clip", beneath.clip);
    this.info = Object.freeze({ ...data, blend: Boolean(beneath.gait) });
    // The clip that it plays as a layer, or null.
    this.layered = data.over ? lookUp(model.clips, "clip", data.clip) : null;
    if (!this.layered) return;
    if (data.mask?.length !== model.joints) {
      throw new Error(`npckit: the mask of "${data.name}" is for another skeleton`);
    }
    const mask = poseMask(model.layout, this.layered, data.mask);
    const { additive, loop: loops } = data;
    this.#layer = { clip: this.layered, mask, additive, loops, returns: false };
  }

  newTrack() {
    if (this.#source === null) return restTrack(this.#model);
    return this.info.blend ? new GaitTrack(this.#source) : new ClipTrack(this.#source, this.#loops);
  }

  newLayer() {
    return new Layer(this.#layer);
  }

  sameTrackAs(other) {
    return this.#source === other.#source && this.#loops === other.#loops;
  }

  sameLayerAs(other) {
    if (!this.layered || !other.layered) return this.layered === other.layered;
    return Object.assign(this.newLayer(), { goal: 1 }).servesAs(other.newLayer());
  }
}

// Each of `machine`'s states, by its data. Throws if the model lacks anything that one needs.
export function statesOf(model, machine) {
  if (!fitted.has(model)) fitted.set(model, new WeakMap());
  const known = fitted.get(model);
  if (!known.has(machine.data)) {
    const beneath = (data) => (data.over ? machine.stateNamed(data.over) : data);
    const pairs = machine.data.states.map((data) => [data, new State(model, data, beneath(data))]);
    known.set(machine.data, new Map(pairs));
  }
  return known.get(machine.data);
}
