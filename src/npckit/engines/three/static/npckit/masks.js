// How much a layer moves each part of a pose.
import { refuseName, requireShare } from "./arguments.js";

// A weight for each joint, from names of parts, or of joints with all below them, or a weight by
// name. One further out overrides one further in.
export function jointWeights({ layout, parts }, mask) {
  const weights = new Array(layout.joints).fill(mask === null ? 1 : 0);
  if (mask === null) return weights;
  const given = typeof mask === "string" ? [mask] : mask;
  if (typeof given !== "object") {
    throw new Error(`npckit: a mask is a name, a list of names or weights by name, not ${mask}`);
  }
  const pairs = Array.isArray(given) ? given.map((name) => [name, 1]) : Object.entries(given);
  const names = layout.names.slice(0, layout.joints);
  const marked = pairs.map(([name, weight]) => {
    requireShare(`the weight of "${name}"`, weight);
    const top = names.indexOf(name);
    if (top >= 0) return [[...names.keys()].filter((j) => layout.lineage(j).includes(top)), weight];
    if (Object.hasOwn(parts, name)) return [parts[name], weight];
    return refuseName("part or joint", name, [...Object.keys(parts), ...names]);
  });
  for (const [joints, weight] of marked.sort(([a], [b]) => b.length - a.length)) {
    for (const joint of joints) weights[joint] = weight;
  }
  return weights;
}

// A weight for each number of a pose. Only a joint is moved where the clip has no keys, and not by
// a clip that was made as a layer.
export function poseMask(layout, clip, weights) {
  const mask = new Float32Array(layout.rest.length);
  for (const { node, at, size } of layout.channels) {
    const [isJoint, keyed] = [node >= 0 && node < layout.joints, clip.curves.keyed.has(at)];
    if (keyed || (isJoint && !clip.layer)) mask.fill(isJoint ? weights[node] : 1, at, at + size);
  }
  return mask;
}
