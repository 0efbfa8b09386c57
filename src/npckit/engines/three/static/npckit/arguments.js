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
