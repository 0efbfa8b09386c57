// Each character's rest pose, an automatic cycle and every clip, side by side.
import * as THREE from "three";
import { loadCharacters } from "./npckit.js";

const PAUSE = 0.6; // seconds for which a clip that has ended stays on show
const TURNS = { "+X": 0.5, "-Z": 1, "-X": 1.5 }; // in half turns from +Z

const status = document.querySelector("#status");
const renderer = new THREE.WebGLRenderer({ antialias: true, alpha: true });
renderer.setPixelRatio(devicePixelRatio);
renderer.setSize(160, 200);
const scene = new THREE.Scene();
const sun = new THREE.DirectionalLight(0xffffff, 1.8);
const floor = new THREE.GridHelper(1, 8, 0x8a9099, 0xaab0b8);
scene.add(new THREE.HemisphereLight(0xffffff, 0x8a8580, 2), sun, floor);

function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function cameraFor(npc) {
  npc.group.updateMatrixWorld(true);
  const box = new THREE.Box3().setFromObject(npc.group, true);
  const { center, radius } = box.getBoundingSphere(new THREE.Sphere());
  const camera = new THREE.PerspectiveCamera(30, 0.8, radius / 10, radius * 20);
  camera.position.setFromSphericalCoords(4.6 * radius, 1.4, (TURNS[npc.facing] ?? 0) * Math.PI + 0.5);
  camera.position.add(center);
  camera.lookAt(center);
  return { camera, radius };
}

// Each of these starts a tile's character, and returns what moves it on.

function resting(npc) {
  npc.setAnimation(null, { fade: 0 });
  npc.tick(0);
  return () => {};
}

function cycling(clips, fade) {
  return (npc, detail) => {
    let [index, left] = [-1, 0];
    return (seconds) => {
      if ((left -= seconds) <= 0) {
        index = (index + 1) % clips.length;
        left = clips[index].duration + PAUSE;
        if (clips.length > 1) detail.textContent = clips[index].name;
      }
      const { name } = clips[index];
      // Also when the controller has started a clip of its own.
      if (left === clips[index].duration + PAUSE || npc.animation !== name) {
        npc.setAnimation(name, { fade, hold: true });
      }
      npc.tick(seconds);
    };
  };
}

function describe({ duration, loop, speed }) {
  const pace = speed ? `, ${speed.toFixed(2)} m/s` : "";
  return `${duration.toFixed(2)} s, ${loop ? "loops" : "once"}${pace}`;
}

function tilesOf(cast, id) {
  const section = add(document.querySelector("main"), "section");
  add(section, "h2", cast.names[id] === id ? id : `${cast.names[id]} (${id})`);
  const [row, sample] = [add(section, "div"), cast.create(id)];
  const [{ clips }, view] = [sample, cameraFor(sample)];
  sample.dispose();
  const shows = [["Rest pose", "", resting]];
  if (clips.length) shows.push(["Automatic cycle", "", cycling(clips)]);
  for (const clip of clips) shows.push([clip.name, describe(clip), cycling([clip], 0)]);
  return shows.map(([title, about, start]) => {
    const figure = add(row, "figure");
    const { width, height } = renderer.domElement;
    const canvas = Object.assign(add(figure, "canvas"), { width, height });
    const detail = add(add(figure, "figcaption", title), "small", about);
    return { ...view, canvas, create: () => cast.create(id), start: (npc) => start(npc, detail) };
  });
}

function draw(tile, seconds) {
  const { top, bottom } = tile.canvas.getBoundingClientRect();
  if (bottom < 0 || top > innerHeight) return;
  tile.npc ??= tile.create();
  (tile.advance ??= tile.start(tile.npc))(seconds);
  floor.scale.setScalar(2 * tile.radius);
  sun.position.copy(tile.camera.position).y += 3 * tile.radius;
  renderer.render(scene.add(tile.npc.group), tile.camera);
  scene.remove(tile.npc.group);
  const context = tile.canvas.getContext("2d");
  context.clearRect(0, 0, tile.canvas.width, tile.canvas.height);
  context.drawImage(renderer.domElement, 0, 0);
}

try {
  const cast = await loadCharacters();
  const tiles = cast.ids.flatMap((id) => tilesOf(cast, id));
  let last;
  renderer.setAnimationLoop((now) => {
    const seconds = THREE.MathUtils.clamp((now - (last ?? now)) / 1000, 0, 0.25);
    last = now;
    for (const tile of tiles) draw(tile, seconds);
    status.hidden = true;
  });
} catch (error) {
  status.textContent = error.message;
}
