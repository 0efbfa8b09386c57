// Turns the clip events of characters into the effects and sounds that the game should play.
import * as THREE from "three";
import { characterOf } from "./behavior.js";

export class CueTable extends THREE.EventDispatcher {
  muted = false;
  #rules;
  #hear = (event) => this.#announce(event.target, event);

  // `rules` are in the order tried.
  constructor(rules) {
    super();
    this.#rules = rules;
  }

  watch(who) {
    const character = characterOf(who);
    if (!character) throw new Error("npckit: a cue table watches a character or a body");
    character.addEventListener("event", this.#hear);
  }

  unwatch(who) {
    characterOf(who)?.removeEventListener("event", this.#hear);
  }

  #announce(character, { name, data }) {
    const rule = this.#rules.find(
      ({ event, type, tag, cue }) =>
        event === name &&
        (type === null || type === character.name) &&
        (tag === null || character.hasTag(tag)) &&
        (cue === null || cue === String(data?.cue ?? "")),
    );
    if (!rule) return;
    const [effect, sound] = [rule.effect, this.muted ? null : rule.sound];
    if (effect === null && sound === null) return;
    const node = rule.socket === null ? character.group : character.socket(rule.socket);
    node.updateWorldMatrix(true, false);
    const matrix = node.matrixWorld.clone();
    const position = new THREE.Vector3().setFromMatrixPosition(matrix);
    this.dispatchEvent({ type: "cue", character, event: name, effect, sound, matrix, position });
  }
}
