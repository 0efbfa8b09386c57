// What all characters' IK shares: the settings, the focus, and who is within the budget.
import * as THREE from "three";

// As in npckit's own runtime. A value is from `least`, or else `above` it, up to `most`.
const KEYS = {
  ray_rate: { initial: null, above: 0, most: 1000 },
  smoothing: { initial: 0.05, least: 0, most: 10 },
  dead_zone: { initial: 0.003, least: 0, most: 1 },
  ray_length: { initial: 0.75, above: 0, most: 100 },
  max_tilt: { initial: 45, least: 0, most: 80 },
  foot_lock: { initial: 0, least: 0, most: 1 },
  fade: { initial: 0.25, least: 0, most: 60 },
  turn_rate: { initial: 360, above: 0, most: 1e6 },
  look_yaw: { initial: 70, least: 0, most: 170 },
  look_pitch: { initial: 40, least: 0, most: 85 },
  budget: { initial: null, least: 0, most: Infinity, whole: true },
  far: { initial: null, least: 0, most: 1e9 },
  far_rate: { initial: 10, above: 0, most: 1000 },
};

export const settings = Object.fromEntries(Object.entries(KEYS).map(([k, v]) => [k, v.initial]));
export const focus = new THREE.Vector3();

export function checkIK(changes) {
  if (changes?.constructor !== Object) {
    throw new Error(`npckit: IK settings are an object, such as { ray_rate: 5 }, not ${changes}`);
  }
  for (const [key, value] of Object.entries(changes)) {
    if (!Object.hasOwn(KEYS, key)) {
      const known = Object.keys(KEYS).join(", ");
      throw new Error(`npckit: there is no IK setting "${key}". There are: ${known}`);
    }
    const { initial, least, above, most, whole } = KEYS[key];
    if (value === null && initial === null) continue;
    const fits = (value >= least || value > above) && value <= most;
    if (fits && (whole ? Number.isInteger(value) : Number.isFinite(value))) continue;
    const from = least === undefined ? `above ${above}` : `from ${least}`;
    const to = `${most < Infinity ? ` up to ${most}` : ""}${initial === null ? ", or null" : ""}`;
    const wanted = `a ${whole ? "whole " : ""}number ${from}${to}`;
    throw new Error(`npckit: the IK setting "${key}" must be ${wanted}, not ${value}`);
  }
}

export function configureIK(changes) {
  checkIK(changes);
  Object.assign(settings, changes);
}

// Characters tick one by one, so a round of ticks has ended when one of them asks again.
const PATIENCE = 4; // rounds after which one who has not asked gives up its place
const rivals = new Map(); // the place of each, and the round in which it last asked
let [round, granted] = [0, new Set()];

export function isWithinBudget(who, place) {
  if (settings.budget === null) {
    for (const each of [rivals, granted]) if (each.size) each.clear();
    return true;
  }
  if (rivals.get(who)?.round === round) {
    for (const [each, last] of rivals) if (round - last.round >= PATIENCE) rivals.delete(each);
    const nearest = [...rivals].map(([each, last]) => [each, last.place.distanceToSquared(focus)]);
    nearest.sort((a, b) => a[1] - b[1]);
    granted = new Set(nearest.slice(0, settings.budget).map(([each]) => each));
    round++;
  }
  rivals.set(who, { place, round });
  if (granted.size < settings.budget) granted.add(who);
  return granted.has(who);
}
