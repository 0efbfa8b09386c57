// Holds the models that were loaded, and lets go of those that are no longer used.
import { requireSeconds } from "./arguments.js";
import { disposeModel } from "./model.js";

export class Registry {
  #held = new Map(); // by id, least recently used first: `model`, `users`, and when it was `used`
  #loading = new Map();
  #sizes;
  #delay;
  #budget;
  #time = 0;
  #warned = false;
  disposed = false;

  // `sizes` are bytes by id. An unused model is kept for `delay` seconds, while it fits the `budget`.
  constructor(sizes, delay, budget) {
    for (const [name, value] of [["releaseAfter", delay], ["memoryBudget", budget]]) {
      if (typeof value !== "number" || !(value >= 0)) {
        throw new Error(`npckit: ${name} must be 0 or more, not ${value}`);
      }
    }
    [this.#sizes, this.#delay, this.#budget] = [sizes, delay, budget];
  }

  get ids() {
    return [...this.#held.keys()];
  }

  get memory() {
    return this.ids.reduce((sum, id) => sum + this.#sizes[id], 0);
  }

  // `read` fetches it, unless it is here or on its way. One that failed is tried again.
  async load(id, read) {
    if (this.#held.has(id)) return this.#touch(id);
    if (!this.#loading.has(id)) {
      const loading = read().then((model) => {
        if (this.disposed) return disposeModel(model);
        this.#held.set(id, { model, users: 0, used: this.#time });
      });
      this.#loading.set(id, loading.finally(() => this.#loading.delete(id)));
    }
    await this.#loading.get(id);
  }

  // The `model`, which is in use until `release` is called; or null if it is not loaded.
  use(id) {
    const held = this.#held.get(id);
    if (!held) return null;
    held.users++;
    this.#touch(id);
    return { model: held.model, release: () => held.users-- };
  }

  step(seconds) {
    requireSeconds("a step", seconds);
    this.#time += seconds;
    for (const [id, { users }] of [...this.#held]) if (users) this.#touch(id);
    for (const [id, { model, users, used }] of this.#held) {
      if (users || (this.#time - used < this.#delay && this.memory <= this.#budget)) break;
      this.#held.delete(id);
      disposeModel(model);
    }
    const over = this.memory > this.#budget;
    if (over && !this.#warned) {
      const [taken, budget] = [this.memory, this.#budget].map((bytes) => (bytes / 1e6).toFixed(1));
      console.warn(`npckit: the models in use take ${taken} MB, over the budget of ${budget} MB`);
    }
    this.#warned = over;
  }

  dispose() {
    this.disposed = true;
    for (const { model } of this.#held.values()) disposeModel(model);
    this.#held.clear();
  }

  #touch(id) {
    const held = Object.assign(this.#held.get(id), { used: this.#time });
    this.#held.delete(id);
    this.#held.set(id, held);
  }
}
