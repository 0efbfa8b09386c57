// Metres and seconds, +Y up. An unknown name or an impossible value throws an Error that says so.
import type {
  AnimationMixer,
  Color,
  ColorRepresentation,
  EventDispatcher,
  Group,
  Material,
  Object3D,
  Vector3,
} from "three";
import type { Behavior, LogEntry } from "./npckit/behavior.js";
import type { Cue, CueTable } from "./npckit/cue-table.js";
import type { IK } from "./npckit/ik.js";

export * from "./npckit/body.js";
export * from "./npckit/ground.js";
export * from "./npckit/ik-settings.js";
export type { Behavior, Cue, CueTable, IK, LogEntry };

/**
 * Loads the export once; later calls give the same cast.
 * `base` is the URL of the export's folder, if that is not where this module is served from.
 */
export function loadCharacters(options?: { base?: string | URL }): Promise<Cast>;

/**
 * Gives a new cast that has read no model yet. Its `step` releases one that has been unused for
 * `releaseAfter` seconds (30), or sooner while `memory` is over `memoryBudget` bytes (512e6).
 */
export function openCharacters(options?: {
  base?: string | URL;
  releaseAfter?: number;
  memoryBudget?: number;
}): Promise<Cast>;

/**
 * Lets WebGPURenderer show tints. Call it once, with `import * as TSL from "three/tsl"`.
 * Without it, that renderer shows the colour that is baked into the model, and logs one error.
 */
export function useNodeMaterials(tsl: object): void;

export interface Cast {
  readonly ids: readonly string[];
  /** Display names by id. They come from files: show them as text, never as HTML. */
  readonly names: Readonly<Record<string, string>>;
  /** The URLs of transparent PNGs, by id. */
  readonly portraits: Readonly<Record<string, string>>;
  /** A new instance with its own skeleton, in its first state. With no `tint` it shares materials. */
  create(id: string, options?: { tint?: ColorRepresentation }): Character;
  /** The names of the exported props. */
  readonly props: readonly string[];
  /** The characters and props whose models are held, least recently used first. */
  readonly loaded: string[];
  /** The bytes of their meshes, keys and textures. */
  readonly memory: number;
  /** Loads characters by id and props by name, for `create` and `attach`. */
  load(...names: string[]): Promise<void>;
  /** `load`, and then `create`. */
  spawn(id: string, options?: { tint?: ColorRepresentation }): Promise<Character>;
  /** Releases unused models. The cast of `loadCharacters` keeps all. */
  step(seconds: number): void;
  /** A new behaviour, with nobody in it: "guard", or one that was exported. */
  behavior<T extends object = Character>(name: string): Behavior<T>;
  /** A new table of the exported cues, which watches nobody yet. */
  cueTable(): CueTable;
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

export interface Display {
  /** Whether its group is shown. It plays on regardless. */
  visible: boolean;
  /** From 0 to 1. The figure, its props and its outline fade as one. */
  alpha: number;
  /** From 0 to 1, which is twice the light and a warm glow. */
  highlight: number;
  /** As in `tint`, false or null is none. */
  outline: Color | string | number | false | null;
  tint: Color | string | number | false | null;
}

/** A state of the controller. */
export interface StateInfo {
  readonly name: string | null;
  readonly loop: boolean;
  /** The seconds in which it is entered. */
  readonly fade: number;
  readonly inertialize: boolean;
  /** The weight of foot IK in it, from 0 to 1. */
  readonly ik: number;
  /** Nothing leads out of it, as from a death. */
  readonly final: boolean;
  readonly interruptible: boolean;
  /** If it plays a layer: the state whose clip or blend plays on beneath. */
  readonly over: string | null;
  readonly additive: boolean;
  /** Whether it, or what is beneath it, is a blend by velocity. */
  readonly blend: boolean;
}

export type Part =
  | "upper_body"
  | "lower_body"
  | "head"
  | "arms"
  | "left_arm"
  | "right_arm"
  | "wings"
  | "tail";

/**
 * Parts of the body, or joints with all below them, or a weight from 0 to 1 for each.
 * A weight further out overrides one further in.
 */
export type Mask = Part | (string & {}) | readonly string[] | Readonly<Record<string, number>>;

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
  /** It is being disposed of. */
  dispose: {};
}

export interface Character extends EventDispatcher<CharacterEvents> {
  readonly id: string;
  readonly name: string;
  /** Add this to the scene, and move, turn and scale it. No clip ever does. */
  readonly group: Group;
  /** The way that it looks, in the group's space. */
  readonly facing: "+X" | "-X" | "+Y" | "-Y" | "+Z" | "-Z";
  /**
   * For clips of your own; `tick` updates it. npckit's pose is one action in it, of weight 1.
   * It is made on first use, and from then on the character costs more and is not culled.
   */
  readonly mixer: AnimationMixer;
  readonly clips: readonly Clip[];
  /** Feet, hands and head. It costs nothing until it is first read. */
  readonly ik: IK;
  /** The controller's state; null if it has no controller. */
  readonly state: string | null;
  readonly stateInfo: StateInfo;
  /** How many states that do not loop have played to their end. */
  readonly finishes: number;
  /** The clip that was started last, or the heaviest of a blend; null for the rest pose. */
  readonly animation: string | null;

  /**
   * What the last tick asks you to add to the group: an `offset` in the world, and a `turn` in
   * radians about +Y. The next tick overwrites it.
   */
  readonly rootMotion: { readonly offset: Vector3; readonly turn: number };
  /** The parameter `speed`. If the controller has none it is 0, and setting it does nothing. */
  speed: number;
  /**
   * Functions that each tick calls once it has posed. They may move and turn any joint, which the
   * next tick undoes. World matrices are not yet updated.
   */
  readonly afterPose: Array<(seconds: number, character: Character) => void>;

  /** Steps the controller, poses the character, and calls `afterPose` and then the listeners. */
  tick(seconds: number): void;

  hasParameter(name: string): boolean;
  /**
   * Sets a parameter. A blend follows `speed`, how fast the game moves the group in metres a second;
   * `direction`, degrees of that travel to the left of ahead; and `turn`, degrees a second to the left.
   */
  set(name: string, value: number | boolean): void;
  get(name: string): number | boolean;
  /** Sets a trigger. It stays set until a transition takes it. */
  trigger(name: string): void;
  /** Sends the controller an event, for the next tick. */
  send(event: string): void;
  /**
   * Goes on under a `controller` of a new characters.json, with the state and the parameters of the
   * same names. If the loaded model lacks a clip that it needs, it throws and changes nothing.
   */
  setController(data: object): void;

  /**
   * Cross-fades to a clip, or with null to the rest pose, until the controller's next transition.
   * `fade` is 0.2 s. A clip that is playing plays on. One that does not loop returns to what the
   * controller's state plays, which at first is Idle; with `hold` it keeps its last frame.
   * To `inertialize` is to play it alone at once, while what the old pose differs by dies away.
   * With `rootMotion` it plays in place, and its travel is in `rootMotion`.
   */
  setAnimation(
    name: string | null,
    options?: { fade?: number; hold?: boolean; inertialize?: boolean; rootMotion?: boolean },
  ): void;
  /**
   * Plays a clip over all else, on the `mask` or the whole body. An `additive` one adds how the clip
   * differs from its first frame. One that does not loop fades out at its end, unless it is to `hold`.
   * For a loop or a held clip that is playing, it only changes the `weight`, from 0 to 1.
   */
  playLayer(
    name: string,
    options?: { mask?: Mask | null; additive?: boolean; weight?: number; fade?: number; hold?: boolean },
  ): void;
  /** Fades out the layer that plays that clip, or with no name every layer. */
  stopLayer(name?: string | null, options?: { fade?: number }): void;

  /** The node to add a prop to. A joint's name serves too, and a standard one such as `hand_r`. */
  socket(name: string): Object3D;
  /** Hangs an exported prop, by its name, or any object at a socket, in place of what is there. */
  attach(socket: string, prop: string | Object3D): Object3D;
  /** Takes away what `attach` hung there. An object of yours is returned. */
  detach(socket: string): Object3D | null;
  readonly attachments: Readonly<Record<string, Object3D>>;
  /** Sets what is given; or, if it throws, nothing. */
  setDisplay(changes: Partial<Display>): void;
  readonly display: Readonly<Display>;
  /** Attaches a word that cues can ask for, or with false takes it off. */
  tag(word: string, on?: boolean): void;
  hasTag(word: string): boolean;
  /** Recolours the clothing, or all of a model that has no tint mask. null gives its own back. */
  setTint(color: ColorRepresentation | null): void;
  /** Gives it materials that no other instance has, and returns them, for you to change. */
  ownMaterials(): Material[];
  /** Takes it out of the scene and frees what is its own. Props in its sockets are left to you. */
  dispose(): void;
}
