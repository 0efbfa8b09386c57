// Records a body after each of its ticks, for support/recordings.py.

const COLUMNS = [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14];

function encoded(values) {
  const bytes = new Uint8Array(Float32Array.from(values).buffer);
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

// Returns a function that gives what it has so far.
export function record(body) {
  const npc = body.character;
  const [rows, states, signals, plain, shown] = [[], [], [], [], []];
  const joints = (into) => {
    body.group.updateMatrixWorld(true);
    for (const node of npc.nodes.slice(0, npc.model.joints)) {
      into.push(...COLUMNS.map((n) => node.matrixWorld.elements[n]));
    }
  };
  for (const type of ["arrived", "blocked"]) body.addEventListener(type, () => signals.push([rows.length, type]));
  npc.afterPose.push(() => joints(plain));
  const tick = body.tick.bind(body);
  body.tick = (seconds) => {
    tick(seconds);
    joints(shown);
    const told = ["speed", "direction", "turn"].map((name) => (npc.hasParameter(name) ? npc.get(name) : 0));
    const heading = Math.atan2(body.forward.x, body.forward.z);
    rows.push([...body.position, heading, ...told, +body.airborne, npc.ik.weight, npc.group.matrixWorld.elements[13]]);
    states.push(npc.state);
  };
  return () => ({ rows, states, signals, plain: encoded(plain), shown: encoded(shown) });
}
