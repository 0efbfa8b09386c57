// A character's IK: feet on the ground, hands on targets, and a head that looks. ik.d.ts says what
// each call does.
import { lookUp, requirePoint, requireShare } from "./arguments.js";
import { Ground } from "./ground.js";
import { Arm, Head } from "./ik-aim.js";
import { Legs } from "./ik-legs.js";
import { Pose, UP, ZERO, cross, flat, sub, toward, unit, vector } from "./ik-pose.js";
import { checkIK, configureIK, focus, isWithinBudget, settings } from "./ik-settings.js";

// In heights of the hips: a move of more than this, and than this much a second, is a teleport;
// and below the last speed a character stands.
const [LEAP, FASTEST, STANDS] = [0.5, 30, 0.2];
const GOLDEN = 0.6180339887498949; // its multiples spread any run of characters over a period

export class IK {
  #npc;
  #limbs;
  #pose;
  #legs;
  #head;
  #arms;
  #aims;
  #ground = null;
  #footLock = null;
  #given = 1;
  #weight = -1; // until its first step on a ground
  #place = ZERO;
  #time = 0;
  #posed = null; // the time of its last pose

  constructor(npc) {
    const limbs = (this.#limbs = npc.model.limbs);
    [this.#npc, this.#pose] = [npc, new Pose(npc.body, npc.nodes)];
    this.#head = limbs.head && new Head(limbs.head);
    this.#arms = new Map(limbs.arms.map((arm) => [arm.name, new Arm(arm)]));
    this.#aims = [this.#head, ...this.#arms.values()].filter(Boolean);
  }

  get legs() {
    return this.#limbs.legs.length;
  }

  get hands() {
    return [...this.#arms.keys()];
  }

  get weight() {
    return Math.max(this.#weight, 0);
  }

  get settings() {
    return { ...settings };
  }

  get footLock() {
    return this.#footLock;
  }

  set footLock(value) {
    if (value !== null) checkIK({ foot_lock: value });
    this.#footLock = value;
  }

  configure(changes) {
    configureIK(changes);
  }

  setFocus(point) {
    focus.copy(requirePoint("setFocus", point));
  }

  setGround(ground) {
    if (ground !== null && !this.legs) throw this.#lacks("legs");
    const found = ground === null ? null : Ground.of(ground);
    if (!found !== !this.#ground) this.#weight = -1;
    this.#ground = found;
    this.#legs ??= found && new Legs(this.#limbs);
  }

  setWeight(weight) {
    requireShare("weight", weight);
    this.#given = weight;
  }

  reach(hand, target, options) {
    if (!this.#arms.size) throw this.#lacks("arms with elbows");
    aimAt(lookUp(this.#arms, "hand", hand), target, options);
  }

  lookAt(target, options) {
    if (!this.#head) throw this.#lacks("head");
    aimAt(this.#head, target, options);
  }

  // For the character: lets time pass, and says whether to pose.
  begin(seconds) {
    this.#time += seconds;
    const far = settings.far !== null && this.#place.distanceTo(focus) > settings.far;
    return !far || this.#posed === null || this.#ticks(settings.far_rate);
  }

  // For the character: bends the pose that the clips have made.
  solve() {
    const [pose, { group, stateInfo }] = [this.#pose, this.#npc];
    pose.read();
    const place = vector().setFromMatrixPosition(group.matrixWorld);
    const scale = vector().setFromMatrixColumn(group.matrixWorld, 1).length();
    const [elapsed, move] = [this.#time - (this.#posed ?? this.#time), sub(place, this.#place)];
    const aims = this.#aims.filter((aim) => aim.given || aim.weight);
    const granted = Boolean(this.#ground || aims.length) && isWithinBudget(this, place);
    const [before, size] = [this.#weight, this.#limbs.size * scale];
    const goal = granted && this.#ground ? this.#given * (stateInfo.ik ?? 1) : 0;
    const fades = before >= 0 && settings.fade > 0;
    const weight = (this.#weight = fades ? toward(before, goal, elapsed / settings.fade) : goal);
    const fresh = before <= 0 || move.length() > size * (LEAP + FASTEST * elapsed);
    const casts = fresh || settings.ray_rate === null || this.#ticks(settings.ray_rate);
    [this.#place, this.#posed] = [place, this.#time];
    if (!(scale > 0)) return;
    if (weight > 0) {
      const forward = unit(flat(pose.direction(-1, this.#limbs.front)));
      const creep = STANDS * size * elapsed;
      this.#legs.stand(pose, {
        ground: this.#ground,
        lock: this.#footLock ?? settings.foot_lock,
        left: cross(UP, forward),
        stands: flat(move).length() <= creep,
        // The part of a gap that smoothing leaves.
        keep: fresh || !settings.smoothing ? 0 : 0.5 ** (elapsed / settings.smoothing),
        place, move, forward, scale, size, elapsed, creep, weight, fresh, casts,
      });
    }
    for (const aim of aims) aim.step(pose, { elapsed, granted });
  }

  // Whether one of `rate` turns a second has come since its last pose.
  #ticks(rate) {
    const turnAt = (time) => Math.floor(time * rate + this.#npc.number * GOLDEN);
    return turnAt(this.#time) !== turnAt(this.#posed);
  }

  #lacks(part) {
    return new Error(`npckit: ${this.#npc.id} has no ${part}. \`npckit inspect\` shows its rig`);
  }
}

function aimAt(aim, target, { weight = 1 } = {}) {
  requireShare("weight", weight);
  if (target !== null) aim.target.copy(requirePoint("lookAt or reach", target));
  aim.given = target === null ? 0 : weight;
}
