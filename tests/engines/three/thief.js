// Plays the guards game by its keys, as support/duels.py says, and gives what everyone did.
import { guards, minds, renderer, thief, timer } from "./game.js";
import { record } from "./recorder.js";

const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const press = (code, down) => dispatchEvent(new KeyboardEvent(down ? "keydown" : "keyup", { code }));

// The page's requestAnimationFrame only keeps its callback, in `nextFrame`.
export function play(job) {
  const [recorded, states, pictures] = [[thief, ...guards].map(record), [], []];
  const [draw, start] = [renderer.render.bind(renderer), performance.now() + 1000];
  for (let [tick, rest] = [0, 0]; tick < job.ticks && rest < job.rest; tick++) {
    const gaps = guards.filter(({ health }) => health).map(({ position }) => position.clone().sub(thief.position));
    rest += gaps.length === 0;
    const nearest = tick >= job.fights && gaps.sort((a, b) => a.length() - b.length())[0];
    const [, , x, z] = job.legs.find(([from, to]) => tick >= from && tick < to) ?? [0, 0, nearest?.x, nearest?.z];
    for (const [code, way] of Object.entries(KEYS)) press(code, (x * way[0] + z * way[1]) / Math.hypot(x, z) > 0.38);
    press("Space", nearest && nearest.length() < 1.5 && tick % 10 === 0);
    states.push(guards.map((guard) => minds.stateOf(guard)));
    renderer.render = job.pictures.includes(tick) ? draw : () => {};
    if (tick === 0) timer.update(start - 1000 / 60);
    window.nextFrame(start + (tick * 1000) / 60);
    if (job.pictures.includes(tick)) pictures.push(renderer.domElement.toDataURL());
  }
  return JSON.stringify({ bodies: recorded.map((each) => each()), minds: states, pictures });
}
