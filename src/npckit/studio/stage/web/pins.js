// Labelled points. They are page elements, so they stay sharp and show through the mesh.

import { THREE } from "nicegui-scene";

// Pixels: a label's height, and its distance from its point.
const ROW = 17;
const LEAD = 22;

/** Place pins ({position, side, ...}) on the screen, moving labels apart so that none overlap. */
export function layOut(stage, pins) {
  const width = stage.width / stage.panes;
  const columns = new Map();
  const placed = [];
  for (const { position, side = 0, ...pin } of pins) {
    const at = stage.project(position, side);
    if (!at) continue;
    const middle = stage.project(stage.center, side)?.x ?? (side + 0.5) * width;
    const left = at.x < middle - 4;
    const entry = { ...pin, ...at, left, drop: 0, lead: left ? -LEAD : LEAD };
    placed.push(entry);
    const key = `${side} ${left}`;
    if (pin.label) columns.set(key, [...(columns.get(key) ?? []), entry]);
  }
  for (const column of columns.values()) {
    column.sort((a, b) => a.y - b.y);
    column.forEach((pin, index) => {
      // A label may cover neither an earlier label nor any point.
      const span = (other) => [other.x + other.lead, other.x + other.lead + reach(other)];
      const taken = [
        ...column.slice(0, index).map((other) => [other.y + other.drop, ...span(other)]),
        ...placed.map((other) => [other.y, other.x - 6, other.x + 6]),
      ].filter(([, ...ends]) => meet(ends, span(pin)));
      const free = (drop) => taken.every(([y]) => Math.abs(pin.y + drop - y) >= ROW);
      for (let tried = 1; tried < 24 && !free(pin.drop); tried++) {
        pin.drop = Math.ceil(tried / 2) * (tried % 2 ? -9 : 9);
      }
    });
  }
  return placed;
}

const reach = (pin) => (pin.left ? -1 : 1) * (pin.label.length * 6.2 + 12);
const meet = (a, b) => Math.min(...a) < Math.max(...b) && Math.min(...b) < Math.max(...a);

/**
 * Drag `position` [3] in the plane of the view, from the pointerdown `event`.
 * `moved` hears each new place, and `dropped` the last, unless Escape put it back.
 */
export function drag(stage, event, position, { moved, dropped, clicked }) {
  const start = new THREE.Vector3(...position);
  const normal = stage.camera.getWorldDirection(new THREE.Vector3());
  const plane = new THREE.Plane().setFromNormalAndCoplanarPoint(normal, start);
  const under = (at) => stage.raycaster(at).ray.intersectPlane(plane, new THREE.Vector3());
  const grip = under(event);
  const listening = new AbortController();
  const on = (name, listener) => addEventListener(name, listener, { signal: listening.signal });
  let place = null;
  const cancel = () => {
    listening.abort();
    moved(position);
  };
  on("pointermove", (now) => {
    // A click that trembles is no drag.
    if (!place && Math.hypot(now.clientX - event.clientX, now.clientY - event.clientY) < 2) return;
    const hit = under(now);
    if (hit && grip) moved((place = hit.sub(grip).add(start).toArray()));
  });
  on("pointerup", () => {
    listening.abort();
    if (place) dropped(place);
    else clicked?.();
  });
  on("pointercancel", cancel);
  on("keydown", ({ key }) => key === "Escape" && cancel());
}

export const Pins = {
  props: { pins: Array },
  emits: ["grab"],
  template: `
    <div class="stage-pins">
      <div v-for="pin in pins" :key="pin.kind + pin.name" :data-name="pin.name"
           :title="pin.movable ? pin.name : null"
           :class="['stage-pin', 'stage-' + pin.kind, { movable: pin.movable, left: pin.left }]"
           :style="{ left: pin.x + 'px', top: pin.y + 'px', '--pin': pin.color }"
           @pointerdown.left.prevent="pin.movable && $emit('grab', $event, pin.name)">
        <svg v-if="pin.label" width="1" height="1"><line :x2="pin.lead" :y2="pin.drop" /></svg>
        <i></i>
        <span v-if="pin.label" :style="{ left: pin.lead + 'px', top: pin.drop + 'px' }">{{ pin.label }}</span>
      </div>
    </div>`,
};
