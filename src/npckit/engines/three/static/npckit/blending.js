// Arithmetic on poses, as in npckit's own runtime. Only what `layout` says can move is touched.
//
// Weights come in an object's `weight`, since a number that is passed by itself is allocated.

// Starts a weighted sum with `pose` itself.
export function weigh({ turns, values }, pose, { weight }) {
  for (let each = 0; each < turns.length; each++) {
    for (let at = turns[each], end = at + 4; at < end; at++) pose[at] *= weight;
  }
  for (let each = 0; each < values.length; each++) pose[values[each]] *= weight;
}

export function accumulate({ turns, values }, sum, pose, { weight }) {
  for (let each = 0; each < turns.length; each++) {
    const at = turns[each];
    const x = pose[at], y = pose[at + 1], z = pose[at + 2], w = pose[at + 3];
    const dot = sum[at] * x + sum[at + 1] * y + sum[at + 2] * z + sum[at + 3] * w;
    const signed = dot < 0 ? -weight : weight;
    sum[at] += signed * x;
    sum[at + 1] += signed * y;
    sum[at + 2] += signed * z;
    sum[at + 3] += signed * w;
  }
  for (let each = 0; each < values.length; each++) sum[values[each]] += weight * pose[values[each]];
}

export function normalize({ turns }, pose) {
  for (let each = 0; each < turns.length; each++) {
    const at = turns[each];
    const x = pose[at], y = pose[at + 1], z = pose[at + 2], w = pose[at + 3];
    const scale = 1 / Math.sqrt(x * x + y * y + z * z + w * w);
    pose[at] = x * scale;
    pose[at + 1] = y * scale;
    pose[at + 2] = z * scale;
    pose[at + 3] = w * scale;
  }
}

// Multiplies the quaternion at `at` of `pose`, on its right, by the four numbers of `turn`.
export function turnBy(pose, at, turn) {
  const ax = pose[at], ay = pose[at + 1], az = pose[at + 2], aw = pose[at + 3];
  const bx = turn[0], by = turn[1], bz = turn[2], bw = turn[3];
  pose[at] = aw * bx + ax * bw + ay * bz - az * by;
  pose[at + 1] = aw * by - ax * bz + ay * bw + az * bx;
  pose[at + 2] = aw * bz + ax * by - ay * bx + az * bw;
  pose[at + 3] = aw * bw - ax * bx - ay * by - az * bz;
}

const turn = new Float64Array(4);

// Replaces `pose` with what must be added to `base` to give it.
export function subtract({ turns, values }, pose, base) {
  for (let each = 0; each < turns.length; each++) {
    const at = turns[each];
    for (let part = 0; part < 4; part++) {
      turn[part] = pose[at + part];
      pose[at + part] = part < 3 ? -base[at + part] : base[at + part];
    }
    turnBy(pose, at, turn);
  }
  for (let each = 0; each < values.length; each++) pose[values[each]] -= base[values[each]];
}

// Adds a `difference` from `subtract`. A `mask` has a weight for each number of a pose, or is null.
export function add({ turns, values }, pose, difference, { weight, mask }) {
  for (let each = 0; each < turns.length; each++) {
    const at = turns[each];
    const amount = mask === null ? weight : weight * mask[at];
    if (amount === 0) continue;
    const signed = difference[at + 3] < 0 ? -amount : amount;
    for (let part = 0; part < 4; part++) turn[part] = signed * difference[at + part];
    turn[3] += 1 - amount;
    turnBy(pose, at, turn);
  }
  for (let each = 0; each < values.length; each++) {
    const at = values[each];
    pose[at] += (mask === null ? weight : weight * mask[at]) * difference[at];
  }
}

// Moves `pose` towards `over`. The quaternions of both must have length 1.
export function overlay({ turns, values }, pose, over, { weight, mask }) {
  for (let each = 0; each < turns.length; each++) {
    const at = turns[each];
    const amount = weight * mask[at];
    if (amount === 0) continue;
    let dot = 0;
    for (let part = at; part < at + 4; part++) dot += pose[part] * over[part];
    const signed = dot < 0 ? -amount : amount;
    for (let part = at; part < at + 4; part++) {
      pose[part] = (1 - amount) * pose[part] + signed * over[part];
    }
  }
  for (let each = 0; each < values.length; each++) {
    const at = values[each];
    pose[at] += weight * mask[at] * (over[at] - pose[at]);
  }
}
