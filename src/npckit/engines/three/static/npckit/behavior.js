// What characters decide to do: a state machine for each, which drives its controller.
import { lookUp, requireSeconds } from "./arguments.js";
import { Character } from "./character.js";
import { Machine } from "./machine.js";

const LOG_LENGTH = 10000;

export function characterOf(who) {
  const found = who?.character ?? who;
  return found instanceof Character ? found : null;
}

// A machine of each unit type, in which names are looked up. The base is that of null.
function unitsOf(data) {
  const units = new Map([[null, data?.base], ...Object.entries(data?.units ?? {})]);
  return new Map([...units].map(([unit, machine]) => [unit, new Machine(machine, 0)]));
}

// Throws if `character` would refuse a value that `machine` drives.
function checkDrives(machine, character) {
  if (!character) return;
  const trial = new Machine(character.machine.data, 0);
  for (const { drive } of machine.states) {
    for (const [name, value] of Object.entries(drive)) if (trial.has(name)) trial.set(name, value);
  }
}

export class Behavior {
  time = 0;
  counters = { steps: 0, events: 0, eventsHandled: 0, transitions: 0, seconds: 0 };
  #name;
  #units;
  #readAgain;
  #slots = []; // by number, with null in those that are free
  #members = new Map();
  #leaving = [];
  #entering = [];
  #log = [];
  #undriven = new Set();
  #calling = false;

  // `data` is one of the `behaviors` of characters.json, and `readAgain` fetches it anew.
  constructor(data, readAgain) {
    [this.#units, this.#name, this.#readAgain] = [unitsOf(data), data.name, readAgain];
  }

  get states() {
    const all = [...this.#units.values()].flatMap(({ data }) => data.states);
    return [...new Set(all.map(({ name }) => name))];
  }

  add(who, unit = null) {
    const { data } = lookUp(this.#units, "unit type", unit);
    const several = Array.isArray(who) ? who : [who];
    for (const each of several) {
      if (Object(each) !== each) throw new Error(`npckit: give a character or a body, not ${each}`);
      if (each.isObject3D && !characterOf(each)) throw new Error("npckit: give a character or a body, not its group");
      checkDrives(data, characterOf(each));
    }
    for (const each of several) {
      const old = this.#members.get(each);
      const free = old?.number ?? this.#slots.indexOf(null);
      const [number, character] = [free < 0 ? this.#slots.length : free, characterOf(each)];
      if (old) this.#drop(old);
      const member = { who: each, character, number, unit, machine: new Machine(data, number) };
      Object.assign(member, { finishes: character?.finishes, starting: true, moves: [] });
      member.drop = () => this.#drop(member);
      character?.addEventListener("dispose", member.drop);
      this.#members.set(each, (this.#slots[number] = member));
    }
  }

  remove(who) {
    for (const member of this.#chosen(who)) this.#drop(member);
  }

  send(event, who) {
    this.#trial().send(event);
    for (const member of this.#chosen(who)) {
      member.machine.send(event);
      this.counters.events++;
    }
  }

  set(name, value, who) {
    this.#trial().set(name, value);
    for (const { machine } of this.#chosen(who)) machine.set(name, value);
  }

  get(name, who) {
    return this.#chosen([who])[0].machine.get(name);
  }

  trigger(name, who) {
    this.#trial().trigger(name);
    for (const { machine } of this.#chosen(who)) machine.trigger(name);
  }

  stateOf(who) {
    return this.#chosen([who])[0].machine.state.name;
  }

  inState(state) {
    this.#requireState(state);
    const found = this.#chosen().filter(({ machine }) => machine.state.name === state);
    return found.map(({ who }) => who);
  }

  onEnter(state, callback) {
    this.#entering.push(this.#callback(state, callback));
  }

  onExit(state, callback) {
    this.#leaving.push(this.#callback(state, callback));
  }

  log() {
    return this.#log.slice(-LOG_LENGTH);
  }

  step(seconds) {
    requireSeconds("a step", seconds);
    if (this.#calling) throw new Error("npckit: a callback cannot step its behaviour");
    const [began, busy] = [performance.now(), []];
    this.time += seconds;
    for (const member of this.#slots) if (member && this.#advance(member, seconds)) busy.push(member);
    this.#record(busy);
    this.counters.steps++;
    this.counters.seconds += (performance.now() - began) / 1000;
    this.#callBack(busy);
    const moved = busy.filter((member) => member.moves.at(-1).way && this.#isRunning(member));
    return moved.map(({ who }) => who);
  }

  async reload() {
    this.replace(await this.#readAgain());
  }

  replace(data) {
    if (this.#calling) throw new Error("npckit: a callback cannot replace its behaviour");
    const [units, members] = [unitsOf(data), this.#chosen()];
    for (const { unit, character } of members) {
      checkDrives(lookUp(units, "unit type", unit).data, character);
    }
    this.#units = units;
    for (const member of members) {
      const machine = new Machine(units.get(member.unit).data, member.number);
      if (!machine.carryOver(member.machine)) member.starting = true;
      member.machine = machine;
    }
  }

  // Returns whether it has any `moves`. A start has no old state and no way.
  #advance(member, seconds) {
    const { machine, moves } = member;
    const [finishes, first] = [member.character?.finishes, machine.state];
    if (moves.length) moves.length = 0;
    if (member.starting) moves.push({ old: null, new: first.name, way: null });
    machine.step(seconds, finishes !== member.finishes);
    [member.finishes, member.starting] = [finishes, false];
    machine.taken.forEach((way, index) => {
      moves.push({ old: index ? machine.taken[index - 1].to : first.name, new: way.to, way });
    });
    return moves.length > 0;
  }

  // Those of events come first.
  #record(busy) {
    for (const byEvent of [true, false]) {
      for (const { who, moves } of busy) {
        for (const { way, ...move } of moves) {
          if (!way || Boolean(way.event) !== byEvent) continue;
          this.#log.push({ time: this.time, character: who, event: way.key, ...move });
          this.counters.transitions++;
          this.counters.eventsHandled += Number(byEvent);
        }
      }
    }
    if (this.#log.length > 2 * LOG_LENGTH) this.#log = this.log();
  }

  // Round n has each one's n-th move: exits, then drives, then entries. One that throws holds up
  // no other.
  #callBack(busy) {
    const failures = [];
    const each = (members, call) => {
      for (const member of members) {
        try {
          if (this.#isRunning(member)) call(member);
        } catch (error) {
          failures.push(error);
        }
      }
    };
    this.#calling = true;
    for (let n = 0; (busy = busy.filter(({ moves }) => moves.length > n)).length; n++) {
      const tell = (callbacks, side) => {
        for (const [state, callback] of [...callbacks]) {
          each(busy, ({ who, moves }) => moves[n][side] === state && callback(who));
        }
      };
      tell(this.#leaving, "old");
      each(busy, (member) => this.#drive(member, member.moves[n].new));
      tell(this.#entering, "new");
    }
    this.#calling = false;
    if (failures.length) throw failures[0];
  }

  #drive({ machine, character }, state) {
    for (const [name, value] of Object.entries(machine.stateNamed(state).drive)) {
      if (character?.hasParameter(name)) {
        character.set(name, value);
      } else if (!this.#undriven.has(name)) {
        this.#undriven.add(name);
        console.warn(`npckit: "${this.#name}" drives "${name}", which ${character?.id} lacks`);
      }
    }
  }

  // An earlier callback may have removed it, or started it afresh.
  #isRunning(member) {
    return this.#slots[member.number] === member;
  }

  // Refuses a wrong name or value even when nobody is chosen.
  #trial() {
    return new Machine(this.#units.get(null).data, 0);
  }

  #callback(state, callback) {
    this.#requireState(state);
    if (typeof callback !== "function") throw new Error("npckit: a callback must be a function");
    return [state, callback];
  }

  #requireState(state) {
    lookUp(new Map(this.states.map((name) => [name, name])), "state", state);
  }

  #chosen(who) {
    if (who === undefined || who === null) return this.#slots.filter(Boolean);
    return (Array.isArray(who) ? who : [who]).map((each) => {
      if (this.#members.has(each)) return this.#members.get(each);
      throw new Error(`npckit: this one was not added to the behaviour "${this.#name}"`);
    });
  }

  #drop(member) {
    member.character?.removeEventListener("dispose", member.drop);
    this.#slots[member.number] = null;
    this.#members.delete(member.who);
  }
}
