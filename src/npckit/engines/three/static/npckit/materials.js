// The materials of one character: its model's, those of its kind, or its own.
import * as THREE from "three";
import { maskMaterial } from "./tint.js";
import { maskForNodes, prepareTint } from "./tint-nodes.js";

// Copies of a model's materials, in one tint.
class MaterialSet {
  #model;
  #uniforms = { tintColor: { value: new THREE.Color() }, tintAmount: { value: 0 } };
  #copies = new Map(); // by the model's own

  constructor(model, originals, tint) {
    this.#model = model;
    for (const original of new Set(originals)) {
      const [copy, mask] = [original.clone(), original.userData.npckit?.tintMask];
      if (mask) {
        const uniforms = { ...this.#uniforms, tintMask: { value: model.masks.get(mask.index) } };
        maskMaterial(copy, mask.replaces, uniforms);
        maskForNodes(copy, original, mask.replaces, uniforms);
      }
      this.#copies.set(original, copy);
    }
    this.setTint(tint);
  }

  get all() {
    return [...this.#copies.values()];
  }

  copyOf(original) {
    return this.#copies.get(original);
  }

  setTint(color) {
    const value = this.#uniforms.tintColor.value.set(color ?? 0xffffff);
    this.#uniforms.tintAmount.value = color === null ? 0 : 1;
    if (this.#model.masks.size) return;
    for (const [original, copy] of this.#copies) copy.color.copy(original.color).multiply(value);
  }

  dispose() {
    for (const copy of this.#copies.values()) copy.dispose();
  }
}

export class Materials {
  #model;
  #tint;
  #meshes;
  #originals;
  #worn;
  #own = null;

  // `tint` is the character's own, or null.
  constructor(model, meshes, tint) {
    [this.#model, this.#meshes, this.#tint] = [model, meshes, tint];
    this.#worn = this.#originals = meshes.map((mesh) => mesh.material);
    for (const mesh of meshes) {
      if (mesh.material.userData.npckit?.tintMask) mesh.onBeforeRender = prepareTint;
    }
    if (tint === null) return;
    if (!model.tinted.has(tint)) model.tinted.set(tint, this.#newSet());
    this.#wear(model.tinted.get(tint));
  }

  own() {
    if (!this.#own) this.#wear((this.#own = this.#newSet()));
    return this.#own.all;
  }

  setTint(color) {
    if (color !== null) this.own();
    this.#own?.setTint(color ?? this.#tint);
  }

  dispose() {
    this.#own?.dispose();
  }

  #newSet() {
    return new MaterialSet(this.#model, this.#originals, this.#tint);
  }

  // A material that the game has put on a mesh stays there.
  #wear(set) {
    const next = this.#originals.map((original) => set.copyOf(original));
    this.#meshes.forEach((mesh, index) => {
      if (mesh.material === this.#worn[index]) mesh.material = next[index];
    });
    this.#worn = next;
  }
}
