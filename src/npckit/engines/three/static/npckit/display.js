// How one character is shown: its alpha, highlight and outline. It is made on first use.
import * as THREE from "three";
import { refuseName, requireShare } from "./arguments.js";
import { meshesOf } from "./model.js";
import { Shown } from "./shown.js";

const KEYS = ["visible", "alpha", "highlight", "outline", "tint"];

export const USUAL = Object.freeze({ alpha: 1, highlight: 0, outline: null });

function checked(key, value) {
  if (!KEYS.includes(key)) refuseName("display option", key, KEYS);
  if (key === "visible") {
    if (typeof value !== "boolean") throw new Error("npckit: visible must be true or false");
    return value;
  }
  if (key === "alpha" || key === "highlight") {
    requireShare(key, value);
    return value;
  }
  if (value === null || value === false) return null;
  const isText = /^#([\da-f]{3}){1,2}$/i.test(value) || Object.hasOwn(THREE.Color.NAMES, value);
  if (value.isColor || Number.isInteger(value) || isText) return new THREE.Color(value);
  throw new Error(`npckit: ${key} must be a Color, "#rrggbb" or false, not ${value}`);
}

export class Display {
  values = USUAL;
  #character;
  #shown = [];
  #needs = ""; // whether it is faded, highlighted and outlined, as `#shown` was made

  constructor(character) {
    this.#character = character;
  }

  // Sets what is given; or, if any value is refused, none.
  change(given) {
    const stated = Object.entries(given).filter(([, value]) => value !== undefined);
    const entries = stated.map(([key, value]) => [key, checked(key, value)]);
    const { visible, tint, ...own } = Object.fromEntries(entries);
    this.values = { ...this.values, ...own };
    if (visible !== undefined) this.#character.group.visible = visible;
    if (tint !== undefined) this.#character.setTint(tint);
    if (this.#needs === String(this.#needed())) this.#paint();
    else this.redress();
  }

  // Starts again from the meshes and materials that the character has after `change`.
  redress(change) {
    this.strip();
    const result = change?.();
    const needs = this.#needed();
    this.#needs = String(needs);
    if (needs.includes(true)) {
      const { body, attachments, model, group } = this.#character;
      const meshes = new Set([body, ...Object.values(attachments)].flatMap(meshesOf));
      const free = [...meshes].filter(Shown.isFree);
      this.#shown = free.map((mesh) => new Shown(mesh, this.values, group, model.height));
      this.#paint();
    }
    return result;
  }

  strip() {
    for (const each of this.#shown.splice(0)) each.restore();
  }

  #paint() {
    for (const each of this.#shown) each.paint(this.values);
  }

  #needed() {
    const { alpha, highlight, outline } = this.values;
    return [alpha < 1, highlight > 0, outline !== null];
  }
}
