// Metres and seconds, +Y up. An unknown name or an impossible value throws an Error that says so.
import type { AnimationMixer, ColorRepresentation, EventDispatcher, Group, Object3D } from "three";
import type { IK } from "./npckit/ik.js";

export * from "./npckit/ground.js";
export * from "./npckit/ik-settings.js";
export type { IK };

/**
 * Loads the export once; later calls give the same cast.
 * `base` is the URL of the export's folder, if that is not where this module is served from.
 */
export function loadCharacters(options?: { base?: string | URL }): Promise<Cast>;

export interface Cast {
  readonly ids: readonly string[];
  /** Display names by id. They come from files: show them as text, never as HTML. */
  readonly names: Readonly<Record<string, string>>;
  /** The URLs of transparent PNGs, by id. */
  readonly portraits: Readonly<Record<string, string>>;
  /** A new instance with its own skeleton, mixer and materials, in its first state. */
  create(id: string, options?: { tint?: ColorRepresentation }): Character;
  /** Disposes of every instance, and of the geometry and textures that they share. */
  dispose(): void;
}

export interface Clip {
  readonly name: string;
  readonly duration: number;
  readonly loop: boolean;
  /** Over the ground, in metres a second. */
  readonly speed: number;
}

/** Listeners are called at the end of a tick: for states first, then for events in their order. */
export interface CharacterEvents {
  /** A transition entered the state `name`. */
  state: { name: string };
  /** A clip passed an event, `offset` seconds into the tick. A `fading` clip had been replaced. */
  event: {
    name: string;
    clip: string;
    data: Record<string, unknown>;
    offset: number;
    fading: boolean;
  };
}

export interface Character extends EventDispatcher<CharacterEvents> {
  readonly id: string;
  readonly name: string;
  /** Add this to the scene, and move, turn and scale it. No clip ever does. */
  readonly group: Group;
  /** The way that it looks, in the group's space. */
  readonly facing: "+X" | "-X" | "+Y" | "-Y" | "+Z" | "-Z";
  /** `tick` updates it. */
  readonly mixer: AnimationMixer;
  readonly clips: readonly Clip[];
  /** Feet, hands and head. It costs nothing until it is first read. */
  readonly ik: IK;
  /** The controller's state; null if it has no controller. */
  readonly state: string | null;
  /** The clip that was started last, or the heaviest of a blend; null for the rest pose. */
  readonly animation: string | null;

  /** Steps the controller, poses the character and calls the listeners. */
  tick(seconds: number): void;

  /** Sets a parameter. `speed` is how fast the game moves the group, in metres a second. */
  set(name: string, value: number | boolean): void;
  get(name: string): number | boolean;
  /** Sets a trigger. It stays set until a transition takes it. */
  trigger(name: string): void;
  /** Sends the controller an event, for the next tick. */
  send(event: string): void;

  /**
   * Cross-fades to a clip, or with null to the rest pose, until the controller's next transition.
   * `fade` is 0.2 s. A clip that is playing plays on. One that does not loop returns to what the
   * controller's state plays, which at first is Idle; with `hold` it keeps its last frame.
   */
  setAnimation(name: string | null, options?: { fade?: number; hold?: boolean }): void;

  /** The node to add a prop to. A joint's name serves too. */
  socket(name: string): Object3D;
  /** Recolours the clothing, or all of a model that has no tint mask. null gives its own back. */
  setTint(color: ColorRepresentation | null): void;
  /** Takes it out of the scene and frees what is its own. Props in its sockets are left to you. */
  dispose(): void;
}
