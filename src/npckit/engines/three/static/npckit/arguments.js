// Checks of what a caller gives. Each error says what would have been right.

export const byName = (items) => new Map(items.map((item) => [item.name, item]));

export function lookUp(map, what, name) {
  return map.has(name) ? map.get(name) : refuseName(what, name, map.keys());
}

export function refuseName(what, name, known) {
  const names = [...known].join(", ") || "none";
  throw new Error(`npckit: there is no ${what} "${name}". There are: ${names}`);
}

export function requireSeconds(what, value) {
  if (!Number.isFinite(value) || value < 0) {
    throw new Error(`npckit: ${what} must be 0 or more seconds, not ${value}`);
  }
}

export function requireShare(what, value) {
  if (!Number.isFinite(value) || value < 0 || value > 1) {
    throw new Error(`npckit: ${what} must be from 0 to 1, not ${value}`);
  }
}

export function requirePoint(call, point) {
  const values = [point?.x, point?.y, point?.z];
  if (values.every(Number.isFinite)) return point;
  const given = point?.isObject3D ? "an Object3D: give its position" : point?.x === undefined ? point : values;
  throw new Error(`npckit: ${call} takes a finite Vector3, not ${given}`);
}
