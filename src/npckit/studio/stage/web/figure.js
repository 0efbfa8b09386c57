// One character on the stage, with its overlays. The group's own space is model space.

import { THREE } from "nicegui-scene";
import { release } from "./model.js";
import { Bones, Footfall, Heat, socketAxes } from "./overlays.js";

export class Figure extends THREE.Group {
  /** How far the floor has moved under it, as (x, z). */
  shift = new THREE.Vector2();
  #take = null;
  #feet = [];
  #painted = null;

  /** `about` is the server's description: url, name, label, heading and parents. */
  constructor(model, about) {
    super();
    Object.assign(this, { model, about });
    const size = model.bounds.getSize(new THREE.Vector3()).length() * 0.8 || 1;
    this.bones = new Bones(model, about.parents, size);
    this.sockets = socketAxes(model, size);
    this.heat = new Heat(model, about.parents.length);
    this.add(model.root, this.bones);
  }

  /** Show `take`, the server's account of the clip, as the viewer's `state` asks. */
  update(take, state) {
    // Each update from the server brings a fresh copy of the same take.
    if (take !== this.#take && JSON.stringify(take) !== JSON.stringify(this.#take)) {
      this.#feet.forEach(release);
      this.#feet = (take?.feet ?? []).map((foot, index) => new Footfall(foot, index));
      for (const foot of this.#feet) this.add(foot);
    }
    this.#take = take;
    const time = Math.min(state.time, take?.duration ?? 0);
    const ground = (take && (state.ground ?? take.ground)) ?? [0, 0];
    // Root motion is shown on the treadmill too, or the character would walk out of the picture.
    const travel = take?.travel ?? [0, 0];
    this.position.set(-travel[0] * time, 0, -travel[1] * time);
    this.shift.set(ground[0] - travel[0], ground[1] - travel[1]);
    this.shift.multiplyScalar(time + state.laps * (take?.duration ?? 0));
    this.updateWorldMatrix(true, false);
    this.model.pose(take ? state.clip : null, time);

    const joint = this.model.names.slice(0, this.about.parents.length).indexOf(state.weights);
    const painted = state.weights === null ? null : joint;
    if (painted !== this.#painted) this.heat.show((this.#painted = painted));
    const bare = !this.model.meshes.length;
    this.bones.visible = (state.skeleton || bare) && this.about.parents.length > 0;
    if (this.bones.visible) this.bones.update(joint);
    for (const { axes } of this.sockets) axes.visible = state.sockets;
    for (const foot of this.#feet) foot.update(take, time, ground, state);
  }

  dispose() {
    this.heat.dispose();
    this.model.dispose();
    release(this);
  }
}
