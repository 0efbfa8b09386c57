// One foot: its rays, the plane on which it will stand, and how far its sole is from the ground.
// Points are in the world. A slope is a vector with no y: the rise for a metre in x and in z.
import * as THREE from "three";
import { UP, ZERO, add, flat, sub, times, toward, turned, unit, vector } from "./ik-pose.js";
import { settings } from "./ik-settings.js";

const { clamp, degToRad } = THREE.MathUtils;
const SPREAD = 0.7; // a ray is longer at both ends by this much of its distance from the character
const [FOOT_LEAD, BODY_LEAD] = [0.05, 0.1]; // seconds of travel by which a foot looks ahead
const HOVER = 5; // a foot may be this many times its lift above its ground, and so lands on time
const [AGREES, SAME] = [0.15, 0.001]; // slopes that differ by less agree, and are the same
// In metres at scale 1: the sag of ground that is still even, and the least rise that is an edge.
const [EVEN, EDGE] = [0.007, 0.015];
// In heights of the hips: a lift that is none, and one from which a foot is about to land; the
// speed at which a foot gets out of a step's way; about half a foot's length; how far a shin can
// drag a soft sole; and the least and the most that a foot is moved aside for an edge.
const [DOWN, LANDING, HURRY, SOLE, GIVE] = [0.005, 0.03, 8, 0.1, 0.04];
const [LEAST_NUDGE, MOST_NUDGE] = [0.01, 0.16];
const CORNERS = [[-1, -1], [1, -1], [-1, 1], [1, 1]];
const COMPASS = [...Array(8).keys()].map((n) => vector(1).applyAxisAngle(UP, (n * Math.PI) / 4));

const pointsOf = ({ count }) => Array.from({ length: count }, () => vector());
const slopeOf = (hit) => vector(hit.slopeX, 0, hit.slopeZ);
const heightOn = ({ at, slope }, { x, z }) => at.y + slope.x * (x - at.x) + slope.z * (z - at.z);

export class Foot {
  // What `sense` finds. The clip's foot is moved by `placing`, which leaves its middle at `middle`
  // and its outline `low` above the character's place. It is then carried to a plane, which is
  // `height` above that place at the middle. The ground ahead is higher by `rise`.
  placing = new THREE.Matrix4();
  twist = new THREE.Quaternion(); // the turn in that
  held = ZERO; // the lock's part of its shift
  middle = ZERO;
  low = 0;
  height = 0;
  slope = ZERO;
  rise = 0;
  met = false; // whether it has any ground
  uneven = false; // whether the sole must be tried against the ground itself

  #lock;
  #order;
  #outline;
  #sole;
  #hits; // the ground under each point of the sole, where it last cast
  #plane = { at: ZERO, slope: ZERO };
  #ground = null;
  #mark = -Infinity; // these two tell a resting foot that its ground has changed
  #lag = 0;
  #slopeLag = ZERO;
  #reach = 0;
  #ceiling = null; // a plane above which there is no ground round the foot
  #support = 0; // the point of the sole that bears it
  #tread = 0; // the ground's height there
  #soleLow = 0; // as `low`, for the whole sole where that is skinned
  #sinks = false;
  #nudge = ZERO; // how far it is moved aside for an edge
  #drawn = ZERO; // and for its leg to reach
  #keeps = false; // whether it stays on its tread, and is moved aside to do so
  #stuck = false; // whether that has failed

  constructor(leg, lock) {
    [this.leg, this.#lock] = [leg, lock];
    [this.#outline, this.#sole] = [pointsOf(leg.outline), pointsOf(leg.sole)];
    this.#hits = this.#sole.map(() => vector(NaN));
  }

  outline(pose) {
    return pose.skin(this.leg.outline, this.#outline);
  }

  // `points` are the clip's outline.
  sense(pose, points, order) {
    const { place, size, scale, fresh, forward, left, keep, weight } = (this.#order = order);
    const lock = this.#lock;
    if (fresh || !this.#lands() || lock.step) {
      [this.#nudge, this.#drawn] = [times(this.#nudge, keep), times(this.#drawn, keep)];
    }
    this.held = times(lock.shift(size), weight);
    const shift = add(this.held, add(this.#nudge, this.#drawn), weight);
    this.twist.setFromAxisAngle(UP, lock.twist * weight);
    this.placing.makeRotationFromQuaternion(this.twist);
    this.placing.setPosition(add(sub(lock.middle, turned(this.twist, lock.middle)), shift));

    // The box round the outline, along the character's own axes.
    const [box, own] = [new THREE.Box3(), vector()];
    for (const point of points) {
      own.copy(point).applyMatrix4(this.placing).sub(place);
      box.expandByPoint(own.set(own.dot(left), own.y, own.dot(forward)));
    }
    const margin = this.leg.margin * scale + (this.leg.soft ? GIVE * size : 0);
    const centre = box.getCenter(vector());
    const half = times(box.getSize(own), 0.5).addScalar(margin);
    const middle = add(add(place, left, centre.x), forward, centre.z);
    const stride = flat(sub(middle, this.middle));
    this.#sinks = box.min.y < this.low;
    [this.middle, this.low, this.#soleLow] = [middle, box.min.y, box.min.y];
    const steps = !order.stands || stride.length() > order.creep;
    this.#reach = settings.ray_length * size + SPREAD * (flat(centre).length() + half.z);

    // With no ground the foot plays its clip, and goes up and down with its character.
    if (!this.met) this.#plane = { at: middle, slope: ZERO };
    const before = heightOn(this.#plane, middle);
    this.uneven = false;
    if (order.casts) {
      this.#keeps = !fresh && !this.#stuck;
      this.#look(pose, half, before, steps);
      this.#lookAhead(half, stride);
    }
    this.#keeps &&= this.#lands();
    const lift = this.#lift();

    // What is new about the ground becomes a lag, which dies away.
    const [ground, goal] = [heightOn(this.#plane, middle), clamp(this.rise, 0, HOVER * lift)];
    this.#lag = goal + (this.#lag + before - ground - goal) * keep;
    this.#slopeLag = times(this.#slopeLag, keep);
    if (steps && this.met && settings.ray_rate === null) {
      // A stepping foot cannot wait: it must clear an edge, and be down when it lands.
      const most = lift ? HURRY * size * order.elapsed : Infinity;
      this.#lag = toward(this.#lag, clamp(this.#lag, -lift, HOVER * lift), most);
    }
    this.height = (ground + this.#lag - place.y) * weight;
    this.slope = times(add(this.#plane.slope, this.#slopeLag), weight);
  }

  // How far to raise the posed outline, so that it is as far over its plane as the clip has it.
  missOfPlane(pose) {
    const [up, on] = [unit(sub(UP, this.slope)), add(this.middle, UP, this.height)];
    let least = Infinity;
    for (const point of this.outline(pose)) least = Math.min(least, point.dot(up));
    return vector(0, (this.low - (least - on.dot(up))) / up.y, 0);
  }

  // How far to move the posed sole, so that it is as far over the ground itself. Where it has
  // crossed an edge, that is sideways: back out of a riser, or back onto its tread.
  missOfGround(pose, mayNudge) {
    const { scale, size, weight } = this.#order;
    const points = pose.skin(this.leg.sole, this.#sole);
    const { gap, nearest } = this.#clearance(points);
    if (gap === Infinity) return ZERO;
    const lift = this.#lift();
    const wanted = this.#soleLow + (lift ? Math.max(this.#lag, -lift) : this.#lag);
    let error = (wanted - gap) * weight;
    if (Math.abs(error) >= EDGE * scale) {
      // A foot in the air need only be clear of the ground, and near enough to land.
      const most = Math.max(this.#soleLow + HOVER * lift, wanted);
      if (lift) error = (clamp(gap, Math.min(wanted, 0), most) - gap) * weight;
      if (mayNudge && !this.#stuck && (error > 0 || (error < 0 && (this.#keeps || !lift)))) {
        const point = error > 0 ? points[nearest] : this.#lastOnTread(points, wanted);
        const aside = this.#wayOverEdge(point, error);
        if (aside && add(this.#nudge, aside).length() < MOST_NUDGE * size) {
          if (this.#keeps) this.#nudge = add(this.#nudge, aside);
          return aside;
        }
        this.#stuck = true;
      }
    }
    this.#restOn(nearest);
    return vector(0, error, 0);
  }

  // Call when its leg has left it `by` so much from its rays. From now on it is drawn in as far.
  stray(by) {
    this.#drawn = add(this.#drawn, flat(by));
    if (!this.met || settings.ray_rate !== null) return;
    if (!this.uneven) for (const hit of this.#hits) hit.x = NaN;
    [this.uneven, this.#ceiling] = [true, null];
  }

  #lift() {
    return Math.max(this.#soleLow - DOWN * this.#order.size, 0);
  }

  #lands() {
    return !this.#lift() || (this.#sinks && this.#lift() < LANDING * this.#order.size);
  }

  #cast({ x, z }) {
    const { ground, place } = this.#order;
    return ground.cast(x, z, place.y + this.#reach, 2 * this.#reach);
  }

  // Casts at the middle and the corners, and takes the plane that they or the sole's points give.
  #look(pose, half, before, steps) {
    const { place, size, scale, fresh, forward, left } = this.#order;
    const [old, zone] = [this.#plane, settings.dead_zone * scale];
    // Within the dead zone rays stay where they were, so that an edge cannot flicker.
    const rests = !fresh && this.met && flat(sub(old.at, this.middle)).length() < zone;
    const at = (rests ? old.at : this.middle).clone();
    const corners = CORNERS.map(([u, v]) => add(add(at, left, u * half.x), forward, v * half.z));
    const hits = [at, ...corners].map((point) => this.#cast(point));
    const mark = hits[0] ? hits[0].height + slopeOf(hits[0]).length() * SOLE * size : -Infinity;
    const moved = mark !== this.#mark && !(Math.abs(mark - this.#mark) < zone);
    const changed = moved || this.#ground !== this.#order.ground;
    this.#ground = this.#order.ground;
    if (rests && changed) this.#keeps = false;
    this.#stuck = false;

    let plane = this.#evenPlane(at, half, hits);
    if (!plane && hits.some(Boolean)) {
      if (!rests || changed) for (const hit of this.#hits) hit.x = NaN;
      plane = this.#restingPlane(pose, [at, ...corners], hits, before);
    } else {
      this.#tread = plane?.at.y ?? place.y;
    }
    // With a ray rate there are hits in some steps only, which would make a foot twitch.
    this.uneven &&= settings.ray_rate === null;
    if (rests && !changed && !steps && plane) return;
    this.#plane = plane ?? { at: this.middle, slope: ZERO };
    this.#slopeLag = add(this.#slopeLag, sub(old.slope, this.#plane.slope));
    [this.#mark, this.met] = [mark, Boolean(plane)];
  }

  // The plane of five `hits`, if they lie in one.
  #evenPlane(at, half, hits) {
    if (!hits.every(Boolean)) return null;
    const { left, forward, scale } = this.#order;
    const [y, a, b, c, d] = hits.map((hit) => hit.height);
    const across = times(left, (b - a + d - c) / (4 * half.x));
    const slope = add(across, forward, (c - a + d - b) / (4 * half.z));
    const [sag, twist] = [(a + b + c + d) / 4 - y, (a - b - c + d) / 2];
    if (Math.max(Math.abs(sag), Math.abs(twist)) >= EVEN * scale || !isGentle(slope)) return null;
    if (slope.distanceTo(slopeOf(hits[0])) >= AGREES) return null;
    // In a hollow the sole rests on its rim, which is about half way to the corners.
    return { at: at.setY(y + Math.max(sag, 0) / 2), slope };
  }

  // The plane on which the sole rests on the highest ground under it, sloped as the `hits` are.
  #restingPlane(pose, places, hits, before) {
    const { place, scale } = this.#order;
    const slopes = hits.filter(Boolean).map(slopeOf);
    const gentle = slopes.filter(isGentle);
    const slope = gentle.reduce((sum, each) => add(sum, each, 1 / gentle.length), ZERO);
    const [at, over] = [places[0], { at: flat(places[0]), slope }];
    this.#ceiling = null;
    if (slopes.length === hits.length && slopes.every((each) => each.distanceTo(slope) < SAME)) {
      const highest = Math.max(...hits.map((hit, n) => hit.height - heightOn(over, places[n])));
      this.#ceiling = { at: vector(at.x, highest, at.z), slope };
    }
    const points = pose.skin(this.leg.sole, this.#sole);
    let lowest = Infinity;
    for (const point of points) lowest = Math.min(lowest, point.applyMatrix4(this.placing).y);
    this.#soleLow = lowest - place.y;
    for (const point of points) point.y += heightOn(over, point) - lowest;
    const { gap, nearest } = this.#clearance(points);
    if (gap === Infinity) return null;
    this.uneven = true;
    const edge = EDGE * scale;
    const leaves = Math.abs(this.#hits[nearest].y - this.#tread) > edge;
    const jumps = Math.abs(gap + before) > edge;
    const keeps = this.#keeps && this.#lands() && settings.ray_rate === null;
    if (keeps && this.met && leaves && jumps) {
      return { at: at.setY(heightOn(this.#plane, at)), slope: this.#plane.slope };
    }
    this.#restOn(nearest);
    return { at: at.setY(-gap), slope };
  }

  #restOn(point) {
    [this.#support, this.#tread] = [point, this.#hits[point].y];
  }

  // The least height of the sole's `points` over the ground, and the number of that point.
  #clearance(points) {
    const [ceiling, zone] = [this.#ceiling, settings.dead_zone * this.#order.scale];
    let [gap, nearest] = [Infinity, this.#support];
    // From the last support, since a point that cannot beat the best so far needs no ray.
    for (let turn = 0; turn < points.length; turn++) {
      const n = (this.#support + turn) % points.length;
      const [point, hit] = [points[n], this.#hits[n]];
      if (ceiling && point.y - heightOn(ceiling, point) >= gap) continue;
      if (!((hit.x - point.x) ** 2 + (hit.z - point.z) ** 2 <= zone * zone)) {
        hit.set(point.x, this.#cast(point)?.height ?? -Infinity, point.z);
      }
      if (point.y - hit.y < gap) [gap, nearest] = [point.y - hit.y, n];
    }
    return { gap, nearest };
  }

  // Of the `points` that the tread would bear, the nearest to the one that it bore.
  #lastOnTread(points, wanted) {
    const bore = points[this.#support];
    const top = this.#tread + wanted + (EDGE * this.#order.scale) / 2;
    const borne = points.filter((point) => point.y < top);
    const nearer = (a, b) => (b.distanceToSquared(bore) < a.distanceToSquared(bore) ? b : a);
    return borne.length ? borne.reduce(nearer) : bore;
  }

  // The shortest way over an edge for a `point` that is too low by `error`, if it is the shorter.
  #wayOverEdge(point, error) {
    const { place, size, scale } = this.#order;
    const heightAt = (way) => this.#cast(add(point, way))?.height ?? place.y - this.#reach;
    const here = heightAt(ZERO);
    const isOver = (way) =>
      Math.sign(error) * (here + this.slope.dot(way) - heightAt(way)) > EDGE * scale;
    const most = Math.min(Math.abs(error), MOST_NUDGE * size);
    for (let tried = LEAST_NUDGE * size; tried < 2 * most; tried *= 2) {
      const far = Math.min(tried, most);
      const ways = COMPASS.filter((way) => isOver(times(way, far)));
      if (!ways.length) continue;
      const sum = ways.reduce((a, b) => add(a, b));
      const way = isOver(times(unit(sum), far)) ? unit(sum) : ways[0];
      let [near, enough] = [0, far];
      while (enough - near > (LEAST_NUDGE * size) / 3) {
        const between = (near + enough) / 2;
        if (isOver(times(way, between))) enough = between;
        else near = between;
      }
      // Beyond the dead zone, within which the point would not cast again.
      return times(way, enough + settings.dead_zone * scale);
    }
    return null;
  }

  #lookAhead(half, stride) {
    const { move, elapsed, fresh, left, forward } = this.#order;
    const lead = add(times(stride, FOOT_LEAD), flat(move), BODY_LEAD);
    this.rise = 0;
    if (fresh || !elapsed || !this.met || !lead.lengthSq()) return;
    // From the foot's leading edge.
    const way = unit(lead);
    const edge = half.x * Math.abs(way.dot(left)) + half.z * Math.abs(way.dot(forward));
    const ahead = add(this.middle, way, edge + lead.length() / elapsed);
    const hit = this.#cast(ahead);
    if (hit) this.rise = hit.height - heightOn(this.#plane, ahead);
  }
}

const isGentle = (slope) => slope.length() <= Math.tan(degToRad(settings.max_tilt));
