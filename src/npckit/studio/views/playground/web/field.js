// The playground on a stage. It asks for a frame only as it draws the last, so a hidden tab asks
// for none and the simulation rests.

import { GLTFLoader } from "nicegui-scene";
import { Stage, THREE } from "npckit-stage/stage.js";
import { Herd, Rows } from "./herd.js";
import { Lines, Marks, flag } from "./marks.js";
import { Pointer } from "./pointer.js";

const FROM = [0.1, 0.78, 1];
const [RETRY, SOFTWARE_REST] = [1500, 60]; // milliseconds

export class Field {
  wantsLines = false;
  /** The number of the character that the camera keeps to. */
  following = null;
  frames = 0;
  characters = [];
  rows = new Rows();

  #herds = new Map();
  #received = null;
  #words = [];
  #selected = [];
  #closed = false;

  /** `tell(name, value)` gets "target", "pick", "drawn" and "failed". */
  constructor(element, tell) {
    this.tell = tell;
    this.stage = new Stage(element, { floor: false });
    this.stage.controls.maxPolarAngle = Math.PI / 2 - 0.02;
    this.stage.onFrame = () => this.#take();
    Object.assign(this, { flag: flag(), marks: new Marks(), lines: new Lines() });
    this.flag.visible = false;
    this.marks.count = 0;
    this.stage.scene.add(this.flag, this.marks, this.lines);
    this.pointer = new Pointer(this, element);
    this.#connect();
  }

  /** Mark the characters with these numbers. */
  select(numbers) {
    this.#selected = numbers;
    this.marks.show(this.characters, this.rows, numbers);
    this.stage.invalidate();
  }

  /** Show the whole ground. */
  overview() {
    this.following = null;
    if (!this.bounds) return;
    const [x, z] = this.bounds;
    const box = new THREE.Box3(new THREE.Vector3(-x, -1, -z), new THREE.Vector3(x, 0.5, z));
    this.stage.frame(box, FROM);
  }

  /** Go close to a character, and stay with it. */
  follow(number) {
    const character = this.characters[number];
    if (!character) return;
    const { camera, controls } = this.stage;
    const back = camera.position.clone().sub(controls.target).setY(0).normalize().setY(0.3);
    const size = Math.max(character.height, character.radius * 2);
    controls.dispatchEvent({ type: "start" }); // or a resize would frame the whole again
    controls.target.copy(this.#middle(character));
    camera.position.copy(controls.target).addScaledVector(back, size * 3.6);
    controls.update();
    this.following = number;
  }

  dispose() {
    this.#closed = true;
    this.socket.close();
    this.stage.dispose();
  }

  #middle(character) {
    return this.rows.of(character).position.add(new THREE.Vector3(0, character.height * 0.45, 0));
  }

  #connect() {
    if (this.#closed) return;
    const scheme = location.protocol.replace("http", "ws");
    this.socket = new WebSocket(`${scheme}//${location.host}/api/playground/frames`);
    this.socket.binaryType = "arraybuffer";
    this.socket.onopen = () => this.#ask();
    this.#words = [];
    this.socket.onclose = () => setTimeout(() => this.#connect(), RETRY);
    this.socket.onmessage = ({ data }) =>
      this.#receive(data).catch((error) => this.tell("failed", String(error)));
  }

  #ask() {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(this.wantsLines ? "lines" : "");
  }

  async #receive(data) {
    const [words, last] = [new Uint32Array(data), this.#words];
    this.#words = words;
    if (words.length === last.length && words.every((word, index) => word === last[index])) {
      // It is paused, and there is nothing new to draw.
      this.frames++;
      requestAnimationFrame(() => this.#ask());
      return;
    }
    const length = new DataView(data).getUint32(0, true);
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, length)));
    if (header.scene) await this.#load(header.scene);
    this.#received = { header, numbers: new Float32Array(data, 4 + length) };
    this.stage.invalidate();
  }

  async #load({ terrain, bounds, characters }) {
    if (!this.floor) {
      const { scene } = await new GLTFLoader().loadAsync(terrain);
      const material = new THREE.MeshLambertMaterial({ vertexColors: true, flatShading: true });
      const lit = { material, castShadow: true, receiveShadow: true };
      scene.traverse((node) => node.isMesh && Object.assign(node, lit));
      Object.assign(this, { floor: scene.getObjectByName("floor"), bounds });
      this.stage.scene.add(scene);
      // The stage's shadow reaches well beyond what it is fitted to.
      const half = new THREE.Vector3(bounds[0], 2, bounds[1]).multiplyScalar(0.75);
      this.stage.fit(new THREE.Box3(half.clone().negate(), half));
      const { sun } = this.stage;
      sun.shadow.mapSize.multiplyScalar(2);
      sun.shadow.map?.dispose();
      Object.assign(sun.shadow, { map: null, normalBias: 0.03, radius: 1.5 });
      this.overview();
    }
    const added = [...new Set(characters.map(({ model }) => model))].filter((url) => !this.#herds.has(url));
    const herds = await Promise.all(added.map((url) => Herd.load(url, this.rows)));
    added.forEach((url, index) => this.#herds.set(url, herds[index]));
  }

  #take() {
    if (!this.#received) return;
    const { header, numbers } = this.#received;
    this.#received = null;
    // WebGL in software must leave the processor to the simulation for a while.
    if (this.stage.software) setTimeout(() => this.#ask(), SOFTWARE_REST);
    else this.#ask();
    this.characters = header.scene?.characters ?? this.characters;
    this.rows.set(numbers.subarray(0, header.rows * 4));
    for (const [url, herd] of this.#herds) {
      const own = this.characters.filter(({ model }) => model === url);
      if (own.length) {
        if (!herd.parent) this.stage.scene.add(herd);
        herd.show(own);
      } else {
        herd.dispose();
        this.#herds.delete(url);
      }
    }
    this.marks.show(this.characters, this.rows, this.#selected);
    this.lines.show(header.lines, numbers.subarray(header.rows * 4));
    if (!this.pointer.dragging) this.plant(header.target);
    if (this.characters[this.following]) {
      const { camera, controls } = this.stage;
      const shift = this.#middle(this.characters[this.following]).sub(controls.target);
      camera.position.add(shift);
      controls.target.add(shift);
    }
    this.tell("drawn", ++this.frames);
  }

  /** Stand the flag at [x, z], or with null hide it. */
  plant(place) {
    this.flag.visible = place !== null;
    if (!place || `${place}` === this.planted) return;
    this.planted = `${place}`;
    const down = new THREE.Raycaster(new THREE.Vector3(place[0], 50, place[1]), new THREE.Vector3(0, -1, 0));
    this.flag.position.set(place[0], down.intersectObject(this.floor)[0]?.point.y ?? 0, place[1]);
  }
}
