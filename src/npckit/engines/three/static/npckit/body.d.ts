import type { EventDispatcher, Group, Vector3, Vector3Like } from "three";
import type { Character } from "../npckit.js";
import type { Ground, GroundSource } from "./ground.js";


/** Gives the corners of a way, ending at or near `to`. With none, the body goes straight. */
export type FindPath = (from: Vector3, to: Vector3) => readonly Vector3Like[] | null | undefined;

export interface BodyEvents {
  /** It stands where `moveTo` sent it. */
  arrived: {};
  /** It has given up: something is in its way, or its path leads no nearer. */
  blocked: {};
}

/** A character that takes itself to a point: it turns, paces its clips and plants its feet. */
export class Body extends EventDispatcher<BodyEvents> {
  constructor(character: Character, options?: { ground?: GroundSource | null; findPath?: FindPath | null });

  readonly character: Character;
  /** Add this to the scene, or to a group with no transform. Bodies of one parent keep clear of each other. */
  readonly group: Group;
  /** The group's. Set it to place the body. */
  readonly position: Vector3;
  /** How it really moved, in metres a second. */
  readonly velocity: Vector3;
  /** The way that it looks, whichever way its model faces. */
  readonly forward: Vector3;
  readonly hasGoal: boolean;
  readonly airborne: boolean;
  /** The paces of its slowest and its fastest gait. */
  readonly walkSpeed: number;
  readonly runSpeed: number;

  /** Metres a second at a scale of 1. At first it is `walkSpeed`. */
  topSpeed: number;
  acceleration: number;
  /** Degrees a second. */
  turnRate: number;
  /** The highest ledge that it walks up or down. */
  stepHeight: number;
  /** In the air or in water it goes straight to its point, with no gravity and no foot IK. */
  medium: "ground" | "air" | "water";
  footIK: boolean;
  /** Whether it steers round other bodies. It stops at them in any case. */
  avoids: boolean;
  /** With null it keeps its height. */
  get ground(): Ground | null;
  set ground(source: GroundSource | null);
  findPath: FindPath | null;

  /** Sends it to a point, or to `within` metres of it. Call it as often as the point moves. */
  moveTo(point: Vector3Like, within?: number): void;
  stop(): void;
  /** Has it look at a point as it goes, if it has clips to strafe with, and when it stands. */
  face(point: Vector3Like | null): void;
  /** Moves it, and ticks its character. */
  tick(seconds: number): void;
  dispose(): void;
}
