// Steps a controller or a behaviour: "A step, exactly" in npckit's docs/state-machines.md.
import { lookUp, refuseName } from "./arguments.js";

const GOLDEN = 0.6180339887498949; // spreads the polls of many characters evenly
// For each operator, the bits of the outcomes in which it holds.
const [LESS, EQUAL, MORE] = [1, 2, 4];
const OPERATORS = new Map([
  ["==", EQUAL],
  ["!=", LESS | MORE],
  ["<", LESS],
  ["<=", LESS | EQUAL],
  [">", MORE],
  [">=", MORE | EQUAL],
]);
const TYPES = new Map(["float", "int", "bool", "trigger"].map((type) => [type, type]));

const compiled = new WeakMap();

function fits(type, number) {
  if (type === "float") return Number.isFinite(number);
  return type === "int" ? number === (number | 0) : number === 0 || number === 1;
}

// Looks up every name once, so that a wrong one is refused before anything runs.
function compile(data) {
  const lists = [data?.states, data?.parameters, data?.events];
  if (!lists.every(Array.isArray) || !(data.interval >= 0)) {
    throw new Error('npckit: this is no machine. Give one from an export, such as a "controller"');
  }
  const parameters = new Map(
    data.parameters.map(({ name, type, default: first }, index) => [
      name,
      { index, type: lookUp(TYPES, "type", type), first: Number(first) },
    ]),
  );
  const indexOf = (name) => lookUp(parameters, "parameter", name).index;
  const states = new Map(data.states.map((state) => [state.name, { data: state, ways: [] }]));
  for (const state of states.values()) {
    state.ways = state.data.transitions.map((way) => ({
      data: way,
      to: lookUp(states, "state", way.to),
      event: way.event || null,
      trigger: way.trigger ? indexOf(way.trigger) : -1,
      atEnd: Boolean(way.at_end),
      polled: Boolean(way.polled),
      any: Boolean(way.any),
      conditions: way.conditions.map(({ parameter, operator, value }) => ({
        index: indexOf(parameter),
        outcomes: lookUp(OPERATORS, "operator", operator),
        value: Number(value),
      })),
    }));
  }
  return { parameters, states, initial: lookUp(states, "state", data.initial) };
}

export class Machine {
  // How many states that do not loop have played to their end.
  finishes = 0;
  // The data of the transitions that the last step took.
  taken = [];
  #rules;
  #at;
  #wait = 0;
  #sent = [];
  #entered = [];
  #finished = false;

  // `data` is what npckit's `machine_plan` gives. `number` is the instance's, from 0.
  constructor(data, number) {
    if (!compiled.has(data)) compiled.set(data, compile(data));
    this.data = data;
    this.#rules = compiled.get(data);
    this.#at = this.#rules.initial;
    this.#wait = data.interval * ((number * GOLDEN) % 1);
    this.values = Float64Array.from(this.#rules.parameters.values(), ({ first }) => first);
  }

  // The data of the present state.
  get state() {
    return this.#at.data;
  }

  stateNamed(name) {
    return lookUp(this.#rules.states, "state", name).data;
  }

  has(name) {
    return this.#rules.parameters.has(name);
  }

  // Its place in `values`, or -1 if there is none, or none of that `type`.
  indexOf(name, type) {
    const parameter = this.#rules.parameters.get(name);
    return parameter && (!type || parameter.type === type) ? parameter.index : -1;
  }

  set(name, value) {
    const { type, index } = lookUp(this.#rules.parameters, "parameter", name);
    const number = typeof value === "boolean" ? Number(value) : value;
    if (!fits(type, number)) throw new Error(`npckit: the ${type} "${name}" cannot be ${value}`);
    this.values[index] = number;
  }

  get(name) {
    const { type, index } = lookUp(this.#rules.parameters, "parameter", name);
    return type === "float" || type === "int" ? this.values[index] : this.values[index] !== 0;
  }

  trigger(name) {
    const index = this.indexOf(name, "trigger");
    if (index < 0) {
      const triggers = this.data.parameters.filter(({ type }) => type === "trigger");
      refuseName("trigger", name, triggers.map((each) => each.name));
    }
    this.values[index] = 1;
  }

  send(event) {
    if (!this.data.events.includes(event)) refuseName("event", event, this.data.events);
    this.#sent.push(event);
  }

  // Takes over the state, parameters and waiting events of `old` that this has too, by name.
  // Returns whether it has that state; otherwise it stays in its first.
  carryOver(old) {
    for (const [name, { index, type }] of this.#rules.parameters) {
      const before = old.indexOf(name, type);
      if (before >= 0) this.values[index] = old.values[before];
    }
    const state = this.#rules.states.get(old.state.name);
    if (state) [this.#at, this.#finished] = [state, old.#finished && !state.data.loop];
    this.#sent = old.#sent.filter((event) => this.data.events.includes(event));
    if (old.data.interval === this.data.interval) this.#wait = old.#wait;
    this.finishes = old.finishes;
    return Boolean(state);
  }

  // `ended`: the clip ended or wrapped in the step before. Returns the data of the states that were
  // entered, in a list that the next step reuses.
  step(seconds, ended) {
    const entered = this.#entered;
    if (entered.length) entered.length = this.taken.length = 0;
    this.#wait -= seconds;
    if (this.#sent.length) this.#takeEvents(ended);
    if (entered.length) return entered;

    const due = this.#wait <= 0;
    if (due) {
      const { interval } = this.data;
      this.#wait = interval > 0 ? interval - (-this.#wait % interval) : 0;
    }
    if (ended && !this.#finished && !this.#at.data.loop) {
      this.#finished = true;
      this.finishes++;
    }
    const { ways } = this.#at;
    for (let index = 0, settled = false; index < ways.length; index++) {
      const way = ways[index];
      if (way.event !== null || (way.polled && (!due || (settled && way.any)))) continue;
      if (!this.#holds(way, ended || this.#finished)) continue;
      if (way.any && way.polled && way.to === this.#at) {
        settled = true;
      } else {
        this.#take(way);
        break;
      }
    }
    return entered;
  }

  #takeEvents(ended) {
    for (const event of this.#sent.splice(0)) {
      const over = !this.#entered.length && (ended || this.#finished);
      const way = this.#at.ways.find((each) => each.event === event && this.#holds(each, over));
      if (way) this.#take(way);
    }
  }

  #holds({ atEnd, trigger, conditions }, over) {
    if ((atEnd && !over) || (trigger >= 0 && this.values[trigger] === 0)) return false;
    for (let each = 0; each < conditions.length; each++) {
      const { index, outcomes, value } = conditions[each];
      const own = this.values[index];
      if (!(outcomes & (own < value ? LESS : own > value ? MORE : EQUAL))) return false;
    }
    return true;
  }

  #take(way) {
    if (way.trigger >= 0) this.values[way.trigger] = 0;
    this.#finished = false;
    this.#at = way.to;
    this.taken.push(way.data);
    this.#entered.push(way.to.data);
  }
}
