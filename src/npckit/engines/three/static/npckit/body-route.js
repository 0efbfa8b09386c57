// The way to a goal: along the game's path where it finds one, and else straight.
import * as THREE from "three";

// Seconds after which a path is found again: if the goal has moved, and in any case.
const [SOON, LATE] = [0.2, 1];

const apart = (a, b) => Math.hypot(a.x - b.x, a.z - b.z);

export class Route {
  goal = new THREE.Vector3();
  fallsShort = false; // whether the path ends short of the goal
  #corners = [];
  #next = 0;
  #age = Infinity;
  #plannedFor = new THREE.Vector3();

  // The point to make for now.
  get corner() {
    return this.#next < this.#corners.length - 1 ? this.#corners[this.#next] : this.#end;
  }

  get #end() {
    return this.fallsShort ? this.#corners.at(-1) : this.goal;
  }

  // Keeps the path fresh. A goal that moves by `near` metres is a new one, and a corner is passed
  // from `cut` metres off.
  follow(here, findPath, near, cut, seconds) {
    const moved = this.goal.distanceTo(this.#plannedFor);
    this.#age += seconds;
    if (this.#age > (moved ? SOON : LATE) || moved > near) {
      [this.#age, this.#next] = [0, 1];
      this.#plannedFor.copy(this.goal);
      const found = findPath?.(here.clone(), this.goal.clone()) ?? [];
      this.#corners = found.length ? [here, ...found].map((each) => new THREE.Vector3().copy(each)) : [];
      // A mesh keeps away from walls, where a goal may well be.
      this.fallsShort = found.length > 0 && apart(found.at(-1), this.goal) > near / 2;
    }
    for (; this.#next < this.#corners.length - 1; this.#next++) {
      const [last, next] = this.#corners.slice(this.#next - 1);
      const ahead = (next.x - here.x) * (next.x - last.x) + (next.z - here.z) * (next.z - last.z);
      if (apart(next, here) > cut && ahead > 0) break;
    }
  }

  // The metres over the ground from `here` to the end.
  left(here) {
    const points = [here, ...this.#corners.slice(this.#next, -1), this.#end];
    return points.reduce((sum, point, n) => (n ? sum + apart(point, points[n - 1]) : 0), 0);
  }
}
