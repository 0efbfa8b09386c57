/** Shared by all characters. Lengths are those of a character at scale 1, except for `far`. */
export interface IKSettings {
  /** Times a second that a character casts its rays; null for every tick. */
  ray_rate: number | null;
  /** The half-life in seconds with which feet and body follow a change in the ground. */
  smoothing: number;
  /** Metres by which a standing foot, or the ground under it, may move unanswered. */
  dead_zone: number;
  /** How far above and below a character there can be ground, in heights of its hips. */
  ray_length: number;
  /** Degrees. A foot does not tilt to steeper ground. */
  max_tilt: number;
  /** How far a planted foot is held at its place in the world, in heights of the hips. */
  foot_lock: number;
  /** Seconds in which a weight goes from 0 to 1. */
  fade: number;
  /** Degrees a second at which an arm or a head can follow its target. */
  turn_rate: number;
  /** Degrees that a head may turn aside, and up or down. */
  look_yaw: number;
  look_pitch: number;
  /** How many characters get IK, nearest to the focus first; null for all. */
  budget: number | null;
  /** Beyond `far` metres from the focus, a character is posed `far_rate` times a second. */
  far: number | null;
  far_rate: number;
}

/** Changes the settings that are given. If any is wrong it throws, and none changes. */
export function configureIK(changes: Partial<IKSettings>): void;
