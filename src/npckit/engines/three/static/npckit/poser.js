// Gives one character's objects the pose of its tracks and layers.
import { normalize, turnBy } from "./blending.js";
import { NODE, objectsOf } from "./layout.js";
import { PoseMixer } from "./mixer.js";
import { Targets } from "./targets.js";

const MOST_LIFT = 0.5; // of the height, times the weight of all but the heaviest clip

const turn = Float64Array.of(0, 0, 0, 1);

export class Poser {
  #model;
  #body;
  #objects;
  #pose;
  #moving; // what the clips move
  #whole = null; // that, and the place and rotation of every joint
  #mixer = null;
  #yaw = 0;

  // `body` is a fresh clone of the model's scene.
  constructor(model, body) {
    [this.#model, this.#body, this.#objects] = [model, body, objectsOf(body)];
    this.#pose = model.layout.rest.slice();
    this.#moving = this.#targets(({ moves }) => moves);
  }

  get mixer() {
    if (this.#mixer === null) {
      this.#mixer = new PoseMixer(this.#body, this.#objects, this.#model.layout, this.#pose);
      // The bounds are those of its own clips, and the game's may go anywhere.
      for (const object of this.#objects) if (object.isSkinnedMesh) object.frustumCulled = false;
    }
    return this.#mixer.mixer;
  }

  // With `whole`, it also undoes what was done to joints that no clip moves.
  pose(playback, layers, step, whole) {
    const pose = this.#pose;
    const { mix } = playback;
    playback.pose(pose);
    layers.apply(pose);
    if (mix.yaw !== 0 || mix.lean !== 0) this.#bendWaist(mix);
    if (mix.yaw !== this.#yaw) this.#body.rotation.y = this.#yaw = mix.yaw;
    this.#lift(mix);
    const targets = whole ? this.#wholeTargets() : this.#moving;
    if (this.#mixer === null) targets.write(pose);
    else this.#mixer.update(step.seconds, pose, targets);
  }

  dispose() {
    this.#mixer?.dispose();
  }

  #targets(chosen) {
    return new Targets(this.#objects, this.#model.layout.channels.filter(chosen));
  }

  #wholeTargets() {
    return (this.#whole ??= this.#targets(
      ({ moves, node, property }) =>
        moves || (node >= 0 && node < this.#model.joints && property !== "scale"),
    ));
  }

  // Twists the waist back by what the whole body is turned, and leans it.
  #bendWaist(mix) {
    const { waist, layout } = this.#model;
    const twist = Math.tan(-mix.yaw / (2 * waist.length));
    const tilt = Math.tan(mix.lean / (2 * waist.length));
    for (let index = 0; index < waist.length; index++) {
      const { joint, up, lean } = waist[index];
      for (let axis = 0; axis < 3; axis++) turn[axis] = up[axis] * twist + lean[axis] * tilt;
      turnBy(this.#pose, NODE * joint, turn);
    }
    normalize(layout, this.#pose);
  }

  // Raises the body, so that a blend sinks no sole deeper than its clips do.
  #lift(mix) {
    const { lift: soles, height } = this.#model;
    const most = (1 - mix.heaviest) * MOST_LIFT * height;
    if (most > 0) soles.measure(this.#pose);
    this.#body.position.y = most > 0 ? Math.min(Math.max(mix.floor - soles.lowest, 0), most) : 0;
  }
}
