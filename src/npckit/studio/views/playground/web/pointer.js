// Clicks and drags on the playground: the ground and the flag move the target, and a body selects.

import { THREE } from "nicegui-scene";

const CLICK = 4; // pixels that a pointer may move in one

export class Pointer {
  dragging = false;

  constructor(field, element) {
    this.field = field;
    this.#listen(element);
  }

  /** The flag, a character's number, or null: whichever is nearest under the pointer. */
  #under(event) {
    const { ray } = this.field.stage.raycaster(event);
    const things = this.field.characters.map((each, what) => ({ ...each, ...this.field.rows.of(each), what }));
    const { position, visible } = this.field.flag;
    const hits = [...things, { what: this.field.flag, position, visible, height: 2.6, radius: 0.35 }]
      .filter((thing) => thing.visible)
      .map(({ what, position, radius, height }) => {
        const box = new THREE.Box3().set({ x: -radius, y: 0, z: -radius }, { x: radius, y: height, z: radius });
        const hit = ray.intersectBox(box.translate(position), new THREE.Vector3());
        // Guards crowd round the flag, which must stay within reach.
        return hit && { what, distance: what === this.field.flag ? 0 : hit.distanceTo(ray.origin) };
      });
    return hits.filter(Boolean).sort((a, b) => a.distance - b.distance)[0]?.what ?? null;
  }

  #aim(event) {
    const hit = this.field.floor && this.field.stage.raycaster(event).intersectObject(this.field.floor)[0];
    if (!hit) return;
    const place = [hit.point.x, hit.point.z].map((x, i) => THREE.MathUtils.clamp(x, -this.field.bounds[i], this.field.bounds[i]));
    this.field.plant(place);
    this.field.stage.invalidate();
    this.field.tell("target", place);
  }

  #listen(element) {
    let down = null;
    const press = (event) => {
      if (event.button !== 0) return;
      down = event;
      if (this.#under(event) !== this.field.flag) return;
      // Held by its pole, it must not leap to the ground behind it.
      const foot = this.field.stage.project(this.field.flag.position);
      this.grip = foot ? foot.y + element.getBoundingClientRect().top - event.clientY : 0;
      this.dragging = true;
      element.setPointerCapture(event.pointerId);
      event.stopPropagation();
    };
    element.addEventListener("pointerdown", press, { capture: true });
    element.addEventListener("pointermove", (event) => {
      if (this.dragging) this.#aim({ clientX: event.clientX, clientY: event.clientY + this.grip });
      else if (!event.buttons) {
        const what = this.#under(event);
        this.field.stage.canvas.style.cursor = what === this.field.flag ? "grab" : what === null ? "crosshair" : "pointer";
      }
    });
    element.addEventListener("pointercancel", () => (this.dragging = false));
    element.addEventListener("pointerup", (event) => {
      const moved = !down || Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > CLICK;
      if (!moved && !this.dragging) {
        const what = this.#under(event);
        if (what === null) this.#aim(event);
        else if (what !== this.field.flag) this.field.tell("pick", { number: what, more: event.shiftKey });
      }
      down = null;
      this.dragging = false;
    });
  }
}
