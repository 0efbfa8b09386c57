import type { Vector3Like } from "three";
import type { GroundSource } from "./ground.js";
import type { IKSettings } from "./ik-settings.js";

/** It acts from the next tick, so place the character before that. Points are in the world. */
export interface IK {
  /** How many legs it has. */
  readonly legs: number;
  /** The names that `reach` takes: "left" and "right", then "left2" for a second pair. */
  readonly hands: readonly string[];
  /** How much foot IK it has now. */
  readonly weight: number;
  readonly settings: IKSettings;
  /** This character's own `foot_lock`, or null for the shared one. */
  footLock: number | null;

  /** Puts its feet on a ground; null ends that. */
  setGround(ground: GroundSource | null): void;
  /** Fades foot IK to 0 to 1. The `ik` of the controller's state multiplies it. */
  setWeight(weight: number): void;
  /** Brings a hand to `target`; null gives it back to the clip. */
  reach(hand: string, target: Vector3Like | null, options?: { weight?: number }): void;
  /** Turns the neck and the head to `target`; null gives them back to the clip. */
  lookAt(target: Vector3Like | null, options?: { weight?: number }): void;
  /** Changes the settings of all characters. If any is wrong it throws, and none changes. */
  configure(changes: Partial<IKSettings>): void;
  /** Says from where `budget` and `far` are measured for all, such as the camera. */
  setFocus(point: Vector3Like): void;
}
