import type { Object3D, Vector3, Vector3Like } from "three";

/** Casts a ray straight down from `origin`. The hit is in the world; null is a miss. */
export type RayFunction = (
  origin: Vector3,
  length: number,
) => { point: Vector3Like; normal: Vector3Like } | null | undefined;

export type GroundSource = Ground | Object3D | RayFunction;

/** The meshes of an object, indexed where they are now, or a ray function. */
export class Ground {
  /** The one Ground of `source`, which is indexed on the first call. */
  static of(source: GroundSource): Ground;
  constructor(source: Object3D | RayFunction);
  /** Indexes the object again, after it has moved or changed. */
  update(): void;
  /** The height of the highest ground from `top` to `length` below it, or NaN. */
  heightAt(x: number, z: number, top?: number, length?: number): number;
  /** The same hit, with its rise for a metre in x and in z, or null. */
  cast(
    x: number,
    z: number,
    top: number,
    length: number,
  ): { height: number; slopeX: number; slopeZ: number } | null;
}
