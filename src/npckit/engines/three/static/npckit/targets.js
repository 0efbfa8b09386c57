// Copies a pose to the objects of one character, and back.
import { isTurn, MORPHS } from "./layout.js";

export class Targets {
  #turns = [];
  #vectors = [];
  #morphs = [];

  // `objects` are as from `objectsOf`, and `channels` are some of a layout's.
  constructor(objects, channels) {
    for (const channel of channels) {
      const { object, property, at } = channel;
      if (property === MORPHS) this.#morphs.push({ mesh: objects[object], at });
      else (isTurn(channel) ? this.#turns : this.#vectors).push({ to: objects[object][property], at });
    }
  }

  write(pose) {
    for (let index = 0; index < this.#turns.length; index++) {
      const { to, at } = this.#turns[index];
      // three.js works out Euler angles at every change, which is most of what a pose costs.
      const same = to.x === pose[at] && to.y === pose[at + 1] && to.z === pose[at + 2];
      if (!same || to.w !== pose[at + 3]) to.fromArray(pose, at);
    }
    for (let index = 0; index < this.#vectors.length; index++) {
      const { to, at } = this.#vectors[index];
      to.x = pose[at];
      to.y = pose[at + 1];
      to.z = pose[at + 2];
    }
    for (let index = 0; index < this.#morphs.length; index++) {
      const { mesh, at } = this.#morphs[index];
      const weights = mesh[MORPHS];
      for (let each = 0; each < weights.length; each++) weights[each] = pose[at + each];
    }
  }

  read(pose) {
    for (const { to, at } of this.#turns) to.toArray(pose, at);
    for (const { to, at } of this.#vectors) to.toArray(pose, at);
    for (const { mesh, at } of this.#morphs) pose.set(mesh[MORPHS], at);
  }
}
