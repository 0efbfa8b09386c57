// What one character carries at its sockets.
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { request } from "./request.js";

// By a prop's node: the `Props` that it hangs in.
const carriers = new WeakMap();

// As much of a model as `disposeModel` needs.
export async function loadProp(folder, id) {
  const bytes = await (await request(`${folder}props/${id}.glb`)).arrayBuffer();
  const { scene } = await new GLTFLoader().parseAsync(bytes, "");
  return { scene, masks: new Map(), tinted: new Map() };
}

export class Props {
  #character;
  #changed;
  #carried = new Map(); // by socket: its `node`, and for one of the export's its `release`

  constructor(character, changed) {
    [this.#character, this.#changed] = [character, changed];
  }

  // The game may have taken one itself.
  get carried() {
    const held = [...this.#carried].filter(([at, { node }]) => node.parent === this.#socket(at));
    return Object.fromEntries(held.map(([at, { node }]) => [at, node]));
  }

  attach(socket, prop) {
    const holder = this.#socket(socket);
    const held = typeof prop === "string" ? this.#character.borrow(prop) : this.#own(prop, holder);
    this.detach(socket);
    holder.add(held.node);
    carriers.set(held.node, this);
    this.#carried.set(socket, held);
    this.#changed();
    return held.node;
  }

  detach(socket) {
    const held = this.#take(socket);
    held?.release?.();
    return held && !held.release ? held.node : null;
  }

  dispose() {
    for (const socket of this.#carried.keys()) this.detach(socket);
  }

  #socket(name) {
    return this.#character.socket(name);
  }

  #own(node, holder) {
    let encloses = false;
    holder.traverseAncestors((above) => (encloses ||= above === node));
    if (!node?.isObject3D || encloses || node === holder) {
      throw new Error("npckit: a prop is a name, or an Object3D that is no part of the character");
    }
    const carrier = carriers.get(node);
    const [at] = [...(carrier?.#carried ?? [])].find(([, held]) => held.node === node) ?? [];
    const held = at === undefined ? { node } : carrier.#take(at);
    if (node.parent) {
      node.position.set(0, 0, 0);
      node.quaternion.identity();
    }
    return held;
  }

  #take(socket) {
    const [holder, held] = [this.#socket(socket), this.#carried.get(socket)];
    if (!held) return null;
    this.#carried.delete(socket);
    carriers.delete(held.node);
    holder.remove(held.node);
    this.#changed();
    return held;
  }
}
