// A character that takes itself to a point. body.d.ts says what each call does.
import * as THREE from "three";
import { refuseName, requirePoint, requireSeconds } from "./arguments.js";
import { Footing, HALF_LIFE } from "./body-footing.js";
import { Route } from "./body-route.js";
import { SPIN_UP, Steering, UP, angleFrom, bearing } from "./body-steering.js";
import { Ground } from "./ground.js";

const { clamp, degToRad, radToDeg } = THREE.MathUtils;
const MEDIA = ["ground", "air", "water"];
const FOOT_LOCK = 0.35;
// In lengths of its capsule: how near is there, and how far a goal that it keeps its distance from
// must draw away before it follows.
const [THERE, LEEWAY] = [0.01, 0.1];
// It gives up after this many seconds at under this share of the speed that it tried for.
const [PATIENCE, STUCK] = [1, 0.2];
const HINDERED = 0.01; // of its velocity: what it must miss by for something to have been in its way
const SHUFFLE = 0.001; // metres a second at which a blend takes steps on the spot
const HURRY = 1.6; // aside and backwards it goes at no more than this times the pace of its fastest clip
// Seconds between looks for neighbours, and of travel for which it makes way for one.
const [LOOK_EVERY, FORESIGHT] = [0.25, 1];
const ROOM = 0.5; // in its own radii: the room that it leaves in passing
const MOST_PITCH = degToRad(50);
const LONGEST_TICK = 1 / 30; // a longer one is taken in parts, up to a number of them
const MOST_PARTS = 8;

const readsSpeed = (way) => !way.any && way.conditions.some((test) => test.parameter === "speed");
const level = (vector) => vector.clone().setY(0);
const bodies = new WeakMap(); // by their group

export class Body extends THREE.EventDispatcher {
  group = new THREE.Group();
  velocity = new THREE.Vector3();
  footIK = true;
  avoids = true;
  #plan;
  #medium;
  #footing = new Footing();
  #steering = new Steering();
  #route = null;
  #within = 0;
  #faced = null;
  #stuck = 0;
  #stalled = false; // whether it has a way to go, and neither goes nor turns
  #neighbours = [];
  #unlooked = 0;
  #ikGround = null;
  // What it has made of the controller's present state.
  #state = null;
  #free = true;
  #clipPace = 0;
  #bands = [];
  #fadeLeft = 0;

  constructor(character, options = {}) {
    super();
    const { ground = null, findPath = null, ...others } = options;
    if (typeof options === "function" || Object.keys(others).length) {
      throw new Error("npckit: a Body's options are { ground, findPath }");
    }
    if (!character?.actor) throw new Error("npckit: a Body takes a character from cast.create");
    const plan = (this.#plan = character.actor.body);
    Object.assign(this, { character, ground, findPath, medium: plan.medium, topSpeed: plan.walk });
    [this.acceleration, this.turnRate] = [plan.acceleration, radToDeg(plan.turn_rate)];
    this.stepHeight = plan.step;
    this.#footing.reachOf = (way) => this.#reach(way);
    // It takes the character's place, in the scene too.
    const own = character.group;
    own.parent?.add(this.group);
    for (const key of ["position", "quaternion", "scale"]) {
      const neutral = this.group[key].clone();
      this.group[key].copy(own[key]);
      own[key].copy(neutral);
    }
    this.group.add(own);
    bodies.set(this.group, this);
    character.addEventListener("dispose", () => this.group.removeFromParent());
  }

  get position() {
    return this.group.position;
  }

  get forward() {
    const { heading } = this.#plan;
    return new THREE.Vector3(Math.sin(heading), 0, Math.cos(heading)).applyQuaternion(this.group.quaternion);
  }

  get ground() {
    return this.#footing.ground;
  }

  set ground(source) {
    this.#footing.ground = source === null ? null : Ground.of(source);
  }

  get medium() {
    return this.#medium;
  }

  set medium(value) {
    this.#medium = MEDIA.includes(value) ? value : refuseName("medium", value, MEDIA);
  }

  get walkSpeed() {
    return this.#plan.walk;
  }

  get runSpeed() {
    return this.#plan.run;
  }

  get hasGoal() {
    return this.#route !== null;
  }

  get airborne() {
    return this.#footing.airborne;
  }

  get #size() {
    return Math.abs(this.group.scale.y);
  }

  get #length() {
    return this.#plan.length * this.#size;
  }

  moveTo(point, within = 0) {
    requirePoint("moveTo", point);
    if (!(within >= 0)) throw new Error(`npckit: within must be 0 or more metres, not ${within}`);
    if (this.#route === null) [this.#route, this.#stuck] = [new Route(), 0];
    this.#route.goal.copy(point);
    this.#within = within;
  }

  stop() {
    this.#route = null;
  }

  face(point) {
    this.#faced = point === null ? null : new THREE.Vector3().copy(requirePoint("face", point));
  }

  tick(seconds) {
    requireSeconds("a tick", seconds);
    for (const key of ["topSpeed", "acceleration", "turnRate", "stepHeight"]) {
      if (Number.isFinite(this[key]) && this[key] >= 0) continue;
      throw new Error(`npckit: ${key} must be 0 or more, not ${this[key]}`);
    }
    const parts = Math.min(Math.ceil(seconds / LONGEST_TICK), MOST_PARTS);
    for (let part = 0; part < parts; part++) this.#step(Math.min(seconds / parts, LONGEST_TICK));
  }

  dispose() {
    this.character.dispose();
  }

  #step(seconds) {
    const [state, steering] = [this.#readState(), this.#steering];
    const aloft = this.medium === "water" || (this.medium === "air" && !state.final);
    const heading = bearing(this.forward, 0);
    this.#stalled = false;
    this.#lookRound(seconds);
    if (this.airborne && !aloft) steering.spin = 0;
    else if (this.#free || (aloft && state.loop && !state.final)) this.#steer(heading, aloft, seconds);
    else steering.halt(this.#fadeLeft, seconds);
    this.#fadeLeft -= seconds;
    this.#move(aloft, seconds);
    this.#feel(aloft, seconds);
    this.#show(aloft, seconds);
    this.#tell(heading + steering.spin * seconds, aloft);
    this.character.tick(seconds);
    this.#checkProgress(aloft);
  }

  // Works out whether the controller's state lets it travel, and in what clips.
  #readState() {
    const { stateInfo: state, machine, model } = this.character;
    if (state === this.#state) return state;
    const { states, initial } = machine.data;
    const beneath = state.over ? states.find(({ name }) => name === state.over) : state;
    const clip = model.clips.get(beneath.clip);
    [this.#state, this.#fadeLeft] = [state, state.fade];
    this.#bands = [beneath, ...states].find(({ gait }) => gait)?.gait.bands ?? [];
    this.#clipPace = clip && beneath.loop && !clip.path?.length ? clip.speed : 0;
    const waits = beneath.name === initial || beneath.transitions.some(readsSpeed);
    this.#free = !state.final && (state.blend || this.#clipPace > 0 || (beneath.loop && waits));
    return state;
  }

  #steer(heading, aloft, seconds) {
    const [steering, size, here] = [this.#steering, this.#size, this.position];
    steering.fixed = !aloft && !this.#bands.length;
    steering.pace = ((steering.fixed && this.#clipPace) || this.topSpeed) * size;
    steering.acceleration = Math.max(this.acceleration * size, 1e-3);
    steering.turnRate = degToRad(Math.max(this.turnRate, 1e-3)) / Math.sqrt(size || 1);
    if (steering.fixed && this.#state.fade) {
      // Its feet gather pace as the clip fades in.
      const matched = Math.max(steering.pace, steering.speed) / this.#state.fade;
      steering.acceleration = Math.max(steering.acceleration, matched);
    }
    const aim = this.#faced ? bearing(this.#faced.clone().sub(here), heading) : heading;
    const cut = this.#plan.radius * size + steering.speed * SPIN_UP;
    this.#route?.follow(here, aloft ? null : this.findPath, this.#length, cut, seconds);
    const left = this.#left(aloft);
    if (!left) {
      steering.go(UP, 0, 0, seconds);
      steering.turn(heading, aim, seconds);
      return;
    }
    const to = this.#route.corner.clone().sub(here);
    if (!aloft) to.y = 0;
    if (this.avoids) this.#roundOthers(to, left);
    const course = bearing(to, heading);
    if (this.#faced && !aloft && this.#bands.some((band) => band.steers)) {
      steering.go(to.normalize(), this.#paceTowards(course - heading), left, seconds);
      steering.turn(heading, aim, seconds);
    } else {
      steering.turn(heading, course, seconds, true);
      steering.advance(heading, to, left, seconds);
    }
    this.#stalled = !steering.speed && Math.abs(steering.spin) < 1e-5;
  }

  // The metres to go, or 0 if it is there.
  #left(aloft) {
    const [route, here] = [this.#route, this.position];
    if (route === null) return 0;
    const left = (aloft ? here.distanceTo(route.goal) : route.left(here)) - this.#within;
    return left > this.#length * (this.#within && !this.#steering.speed ? LEEWAY : THERE) ? left : 0;
  }

  #paceTowards(direction) {
    const goes = (band) => band.high > 0 && Math.abs(angleFrom(band.middle, direction)) <= band.reach + 1e-6;
    const most = Math.max(0, ...this.#bands.filter(goes).map((band) => band.knots.at(-1).pace));
    return Math.min(this.#steering.pace, most * HURRY * this.#size);
  }

  get #sight() {
    return this.topSpeed * this.#size * FORESIGHT + this.#length;
  }

  // Its neighbours are the bodies that have the same parent.
  #lookRound(seconds) {
    this.#unlooked -= seconds;
    if (this.#unlooked > 0 || !(this.#route || this.#steering.speed)) return;
    this.#unlooked = LOOK_EVERY;
    const near = (group) => group !== this.group && group.position.distanceTo(this.position) < 2 * this.#sight;
    const groups = (this.group.parent?.children ?? []).filter((each) => bodies.has(each) && near(each));
    this.#neighbours = groups.map((each) => bodies.get(each));
  }

  // Calls `visit` with each neighbour that is in anybody's way, and where it is from here.
  #meet(visit) {
    for (const other of this.#neighbours) {
      const apart = other.position.clone().sub(this.position);
      const there = other.group.parent === this.group.parent && !other.character.stateInfo.final;
      if (there && apart.y < this.#height && -apart.y < other.#height) visit(other, apart.setY(0));
    }
  }

  // Turns the way `to` so that it passes the nearest body that stands in it.
  #roundOthers(to, left) {
    const way = level(to).normalize();
    const side = UP.clone().cross(way);
    let [nearest, swerve] = [Math.min(this.#sight, left), 0];
    this.#meet((other, apart) => {
      const clear = this.#plan.radius * this.#size * (1 + ROOM) + other.#reach(side);
      const [ahead, aside] = [apart.dot(way), apart.dot(side)];
      if (ahead <= 0 || ahead >= nearest || Math.abs(aside) >= clear) return;
      // Along the tangent. Two that meet head on both keep to the right.
      const tangent = Math.asin(Math.min(clear / apart.length(), 1));
      [nearest, swerve] = [ahead, Math.atan2(aside, ahead) + (aside < -clear * THERE ? tangent : -tangent)];
    });
    to.applyAxisAngle(UP, swerve);
  }

  get #height() {
    return this.#plan.lying ? 2 * this.#plan.radius * this.#size : this.#length;
  }

  // How far its capsule extends along the level unit vector `way`.
  #reach(way) {
    const { lying, length, radius } = this.#plan;
    return (radius + (lying ? (length / 2 - radius) * Math.abs(way.dot(this.forward)) : 0)) * this.#size;
  }

  #move(aloft, seconds) {
    const [steering, footing, { offset, turn }] = [this.#steering, this.#footing, this.character.rootMotion];
    if (!aloft) steering.velocity.y = 0;
    const [from, velocity] = [this.position.clone(), steering.velocity.clone().addScaledVector(offset, 1 / seconds)];
    this.group.rotateOnWorldAxis(UP, steering.spin * seconds + turn);
    this.#meet((other, apart) => {
      const way = apart.clone().normalize();
      const gap = Math.max(apart.length() - this.#reach(way) - other.#reach(way), 0);
      velocity.addScaledVector(way, Math.min(gap / seconds - velocity.dot(way), 0));
    });
    [footing.step, footing.height] = [this.stepHeight * this.#size, this.#height];
    if (aloft) footing.float(this.position, velocity, seconds);
    else footing.walk(this.position, velocity.setY(0), seconds);
    this.velocity.subVectors(this.position, from).divideScalar(seconds);
    if (!aloft) this.velocity.y = footing.falling;
  }

  // Loses the speed that an obstacle took. A clip's own travel adds none.
  #feel(aloft, seconds) {
    const { velocity: tried, speed } = this.#steering;
    const real = (aloft ? this.velocity.clone() : level(this.velocity)).clampLength(0, speed);
    this.#stuck = this.#stalled || real.dot(tried) < STUCK * speed ** 2 ? this.#stuck + seconds : 0;
    if (real.distanceTo(tried) <= HINDERED * speed || this.character.rootMotion.offset.lengthSq()) return;
    tried.copy(real).multiplyScalar(real.length() > STUCK * speed ? 1 : 0);
  }

  // Eases the character up steps, and tilts it where no feet will fit it to the ground.
  #show(aloft, seconds) {
    const [npc, { lying }] = [this.character, this.#plan];
    const planted = this.footIK && !aloft && npc.model.limbs.legs.length > 0;
    const ground = planted && !this.airborne ? this.ground : null;
    if (ground !== this.#ikGround) {
      if (ground) npc.ik.setGround(ground);
      if (ground) npc.ik.footLock ??= FOOT_LOCK;
      npc.ik.setWeight(ground ? 1 : 0);
      this.#ikGround = ground;
    }
    const up = UP.clone();
    if (aloft && lying) {
      const ahead = Math.max(this.velocity.dot(this.forward), (this.walkSpeed * this.#size) / 2);
      const climb = clamp(Math.atan2(this.velocity.y, ahead), -MOST_PITCH, MOST_PITCH);
      up.applyAxisAngle(this.forward.cross(UP).normalize(), climb);
    } else if (!aloft && !this.airborne && this.#state.final) {
      const fallen = new THREE.Vector3(...this.#plan.fallen).multiplyScalar(this.#size);
      up.copy(this.#footing.normalOver(this.position, fallen.applyQuaternion(this.group.quaternion)));
    } else if (!aloft && !this.airborne && lying && !planted) {
      up.copy(this.#footing.normal);
    }
    const tilt = new THREE.Quaternion().setFromUnitVectors(UP, up.applyQuaternion(this.group.quaternion.clone().invert()));
    npc.group.quaternion.slerp(tilt, 1 - 0.5 ** (seconds / (2 * HALF_LIFE)));
    npc.group.position.y = -this.#footing.lag / (this.#size || 1);
  }

  // Sets whichever parameters the controller has, from how the body really moved.
  #tell(heading, aloft) {
    const [npc, steering, bands] = [this.character, this.#steering, this.#bands];
    let { speed } = steering;
    if (steering.spin && !speed && !aloft && bands.length && !bands.some((band) => band.turn)) speed = SHUFFLE;
    const moving = speed > 0 && (steering.going || !steering.fixed);
    const flying = aloft && this.medium === "air";
    const told = {
      speed,
      direction: radToDeg(angleFrom(heading, bearing(steering.velocity, heading))),
      turn: radToDeg(steering.spin),
      airborne: this.airborne,
      swimming: this.medium === "water",
      flying,
      can_fly: flying,
      hovering: flying && !moving,
      moving,
      sprinting: this.topSpeed > Math.sqrt(this.walkSpeed * this.runSpeed) * (1 + THERE),
      Motion: Number(moving && !bands.length),
    };
    for (const name in told) if (npc.hasParameter(name)) npc.set(name, told[name]);
  }

  #checkProgress(aloft) {
    const [route, tried] = [this.#route, this.#steering.velocity];
    if (route === null || this.airborne || this.#state.final) return;
    const stuck = this.#stuck > PATIENCE;
    if (!stuck && (tried.lengthSq() || this.#left(aloft))) return;
    this.#route = null;
    tried.set(0, 0, 0);
    this.dispatchEvent({ type: stuck || route.fallsShort ? "blocked" : "arrived" });
  }
}
