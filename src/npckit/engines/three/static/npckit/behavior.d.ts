import type { Character } from "../npckit.js";

/** One that was added, or several. Left out, it is all. */
export type Who<T> = T | readonly T[];

export interface LogEntry<T> {
  time: number;
  character: T;
  /** The transition's key, such as `see_enemy` or `health < 10`. */
  event: string;
  old: string;
  new: string;
}

/** A state machine for each `T`: a character, a body that has a `character`, or any other object. */
export interface Behavior<T extends object = Character> {
  /** Those of all unit types. */
  readonly states: string[];
  /** The seconds that it has been stepped through. */
  readonly time: number;
  readonly counters: Readonly<
    Record<"steps" | "events" | "eventsHandled" | "transitions" | "seconds", number>
  >;

  /** Starts them afresh as a unit type, or else the base, until removed or disposed of. */
  add(who: Who<T>, unit?: string | null): void;
  remove(who?: Who<T>): void;
  /**
   * Call it before the characters' ticks. Returns who took a transition. If a callback throws, the
   * others still run, and this then throws the first error.
   */
  step(seconds: number): T[];

  /** For the next step. A state that does not wait for it ignores it. */
  send(event: string, who?: Who<T>): void;
  set(name: string, value: number | boolean, who?: Who<T>): void;
  get(name: string, who: T): number | boolean;
  /** It stays set until a transition takes it. */
  trigger(name: string, who?: Who<T>): void;

  stateOf(who: T): string;
  inState(state: string): T[];
  onEnter(state: string, callback: (who: T) => void): void;
  onExit(state: string, callback: (who: T) => void): void;
  /** The last 10,000 transitions, oldest first. */
  log(): LogEntry<T>[];

  /**
   * Goes on with one of the `behaviors` of a characters.json, keeping unit types, states and
   * parameters by name. If it throws, nothing has changed.
   */
  replace(data: object): void;
  /** The same, with this behaviour as the export has it now. */
  reload(): Promise<void>;
}
