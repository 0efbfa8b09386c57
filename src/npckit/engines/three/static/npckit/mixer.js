// A character's AnimationMixer, in which npckit's pose is one action of weight 1 among the game's.
import * as THREE from "three";
import { isTurn, MORPHS, trackName } from "./layout.js";

export class PoseMixer {
  #action;
  #keys; // the one key of each of the action's tracks
  #result;

  constructor(body, objects, layout, pose) {
    this.#keys = Float32Array.from(pose);
    this.#result = pose.slice();
    const track = (channel) => {
      const { object, property, at, size } = channel;
      const Linear = property === MORPHS ? THREE.NumberKeyframeTrack : THREE.VectorKeyframeTrack;
      const Kind = isTurn(channel) ? THREE.QuaternionKeyframeTrack : Linear;
      return new Kind(trackName(objects[object], property), [0], this.#keys.subarray(at, at + size));
    };
    const tracks = layout.channels.filter(({ moves }) => moves).map(track);
    this.mixer = new THREE.AnimationMixer(body);
    this.#action = this.mixer.clipAction(new THREE.AnimationClip("npckit", 1, tracks));
    this.#play();
  }

  // A mixer writes only what has changed since its last update, so that result is put back first.
  update(seconds, pose, targets) {
    this.#keys.set(pose);
    targets.write(this.#result);
    if (!this.#action.isScheduled()) this.#play();
    this.mixer.update(seconds);
    targets.read(this.#result);
  }

  dispose() {
    this.mixer.stopAllAction().uncacheRoot(this.mixer.getRoot());
  }

  // Paused, so that it sends the mixer's listeners nothing.
  #play() {
    this.#action.play().paused = true;
  }
}
