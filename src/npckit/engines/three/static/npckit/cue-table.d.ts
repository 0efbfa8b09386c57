import type { EventDispatcher, Matrix4, Vector3 } from "three";
import type { Character } from "../npckit.js";

/** Something for the game to play, at a socket whose `matrix` and `position` are in the world. */
export interface Cue {
  character: Character;
  event: string;
  effect: string | null;
  sound: string | null;
  matrix: Matrix4;
  position: Vector3;
}

export interface CueTable extends EventDispatcher<{ cue: Cue }> {
  /** Leaves out sounds. */
  muted: boolean;
  watch(who: Character | { character: Character }): void;
  unwatch(who: Character | { character: Character }): void;
}
