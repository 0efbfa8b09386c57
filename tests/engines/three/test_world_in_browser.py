"""Behaviours, cues, props, display and the registry, in real Chromium."""

import base64
import io
import json

import numpy as np
import PIL.Image
import pytest

import npckit
from support import worlds

MADE = """
const made = (number) => {
  const npc = Object.assign(cast.create("fighter"), { at: number });
  npc.group.position.x = npc.group.rotation.y = number;
  return npc;
};
const refusal = (call) => { try { call(); } catch (error) { return error.message; } };
"""
REPLAY = """
const { behaviors } = await (await fetch(`/${at}/characters.json`)).json();
const [behavior, table, npcs] = [cast.behavior(name), cast.cueTable(), []];
const [calls, cues, steps] = [[], [], []];
for (const state of behavior.states) {
  behavior.onExit(state, (who) => calls.push(["exit", state, who.at]));
  behavior.onEnter(state, (who) => calls.push(["enter", state, who.at]));
}
table.addEventListener("cue", ({ character, event, effect, sound, position }) =>
  cues.push([character.at, event, effect ?? "", sound ?? "", position.toArray()]));
for (const orders of script) {
  for (const [order, ...given] of orders) {
    const who = given.at(-1)?.map?.((number) => npcs[number]);
    if (order === "add") {
      for (const number of given[0]) {
        table.watch((npcs[number] ??= made(number)));
        behavior.add(npcs[number], given[1]);
      }
    } else if (order === "remove") {
      who[0].dispose();
      npcs[given[0][0]] = null;
    } else if (order === "tag") who.forEach((npc) => npc.tag(given[0]));
    else if (order === "mute") table.muted = given[0];
    else if (order !== "replace") behavior[order](...given.slice(0, -1), who);
    else if (!refusal(() => behavior.replace(behaviors[given[0]])) !== given[1]) throw given;
  }
  const moved = behavior.step(dt).map((who) => who.at);
  for (const npc of npcs) npc.tick(dt);
  const [states, controllers] = [npcs.map((n) => behavior.stateOf(n)), npcs.map((n) => n.state)];
  steps.push({ states, controllers, moved, calls: calls.splice(0), cues: cues.splice(0) });
}
const log = behavior.log().map((e) => [e.time, e.character.at, e.event, e.old, e.new]);
return JSON.stringify({ steps, log, counters: Object.values(behavior.counters).slice(0, 4) });
"""
PICTURES = """
const renderer = new THREE.WebGLRenderer({ preserveDrawingBuffer: true });
renderer.setSize(200, 300);
const [camera, scene] = [new THREE.PerspectiveCamera(30, 2 / 3), new THREE.Scene()];
const light = new THREE.DirectionalLight(0xffffff, 1.2);
camera.position.set(0, 0.9, 4.4);
light.position.set(0, 0.4, 1);
scene.add(light).background = new THREE.Color("#1a4de6");
const made = () => {
  const npc = cast.create(cast.ids[0]);
  scene.add(npc.group.rotateY(0.9));
  return npc;
};
const shot = () => (renderer.render(scene, camera), renderer.domElement.toDataURL());
const npc = made();
const found = { bare: shot() };
npc.attach("hand_r", cast.props[0]);
for (const [name, changes] of shots) {
  npc.setDisplay(changes);
  found[name] = shot();
}
npc.setDisplay({ alpha: 0.5, highlight: 1 });
npc.group.position.x = 50;
made();
found.neighbour = shot();
renderer.dispose();
return found;
"""


@pytest.fixture(scope="module")
def world(server):
    worlds.export(server.root / "world", "three")
    worlds.export_for_pictures(server.root, "three")
    return "world"


@pytest.mark.parametrize("case", worlds.CASES)
def test_behaviours_and_cues_are_those_of_the_runtime(run, world, case):
    trace = run(world, MADE + REPLAY, name=case, script=worlds.CASES[case], dt=worlds.DT)
    worlds.compare(case, json.loads(trace))


def test_props_hang_where_the_runtime_has_them_and_can_change_hands(run, world):
    body = """
    const [npc, other] = [made(1), made(2)];
    npc.setAnimation("Walk", { fade: 0 });
    npc.tick(0.3);
    const nodes = sockets.map((socket) => npc.attach(socket, "a plank"));
    npc.group.updateMatrixWorld(true);
    const matrices = nodes.map((node) => node.matrixWorld.clone().transpose().elements);
    const own = new THREE.Mesh(new THREE.BoxGeometry(), new THREE.MeshStandardMaterial());
    const { material } = own;
    npc.setDisplay({ alpha: 0.5, outline: "red" });
    npc.attach("head", own);
    const checks = { replaced: !nodes[1].parent, faded: own.material.opacity === 0.5 };
    other.attach("hand_l", own);
    checks.handed = !npc.attachments.head && other.attachments.hand_l === own;
    checks.restored = own.material === material && !own.children.length;
    checks.returned = other.detach("hand_l") === own && !own.parent;
    return [matrices, checks];"""
    matrices, checks = run(world, MADE + body, sockets=worlds.SOCKETS)
    assert np.abs(np.reshape(matrices, (-1, 4, 4))[:, :3] - worlds.socket_matrices()).max() < 2e-3
    assert checks == dict.fromkeys(checks, True)


def test_the_registry_loads_on_demand_and_really_frees_what_is_unused(run, site, world):
    run(world, "")
    site.requests.clear()
    body = """
    const { openCharacters } = await import(`/${at}/npckit.js`);
    const models = await openCharacters({ releaseAfter: 10 });
    const onCard = () => renderer.info.memory.geometries;
    const [before, said] = [onCard(), [models.loaded, refusal(() => models.create("fighter"))]];
    const [npc, other] = await Promise.all([models.spawn("fighter"), models.spawn("fighter")]);
    await models.load("a plank");
    npc.attach("head", "a plank");
    npc.setDisplay({ outline: "red" });
    picture(npc);
    const after = (dt) => (models.step(dt), said.push([models.loaded, onCard() > before]));
    after(11);
    npc.dispose();
    after(9);
    after(2);
    other.dispose();
    after(11);
    const tight = await openCharacters({ memoryBudget: 1 });
    await tight.load("a plank");
    said.push(tight.memory > 0, (tight.step(0), tight.loaded));
    return said;"""
    first, refusal, *later = run(world, MADE + body)
    assert first == []
    assert "not loaded" in refusal
    assert later[:2] == [[["fighter", "a plank"], True], [["a plank", "fighter"], True]]
    assert later[2:] == [[["fighter"], True], [[], False], True, []]
    assert sum(url.endswith("fighter.glb") for url in site.requests) == 1


def test_a_behaviour_takes_a_new_export_and_a_failing_callback_holds_up_no_other(run, site, world):
    worlds.export(site.root / "edited", "three")
    body = """
    Object.assign(window, { npc: made(0), behavior: cast.behavior("patrol") });
    const body = { character: npc };
    behavior.add(body);
    behavior.onExit("idle", () => behavior.replace({}));
    behavior.send("see", body);
    return [refusal(() => behavior.step(0.1)), npc.get("Motion")];"""
    assert run("edited", MADE + body) == ["npckit: a callback cannot replace its behaviour", 1]
    behaviors = {"patrol": worlds.BEHAVIORS["later"]}
    npckit.export(worlds.character(), site.root / "edited", engine="three", behaviors=behaviors)
    body = """await behavior.reload();
    return behavior.inState("chase").map((who) => behavior.get("health", who));"""
    assert run("edited", body) == [45]


def test_each_mistake_is_one_error_and_changes_nothing(run, world):
    body = """
    const [npc, behavior] = [made(0), cast.behavior("patrol")];
    const wrong = (await (await fetch(`/${at}/characters.json`)).json()).behaviors.later;
    wrong.base.states[0].drive = { Motion: 0.5 };
    const errors = [
      () => cast.behavior("patrols"), () => behavior.send("see", npc),
      () => behavior.add(npc, "hero"), () => behavior.send("sea"), () => behavior.set("tired", 0.5),
      () => (behavior.add(npc), behavior.replace(wrong)), () => behavior.replace({}),
      () => npc.attach("hand", "a plank"), () => npc.attach("head", "torch"),
      () => npc.attach("head", npc.group), () => npc.setDisplay({ visible: false, alpha: 2 }),
      () => npc.setDisplay({ glow: 1 }), () => npc.setDisplay({ outline: "#12" }),
    ].map(refusal);
    return [errors, behavior.states.includes("sleep"), npc.attachments, npc.display.visible];"""
    errors, *kept = run(world, MADE + body)
    words = ["guard", "not added", "coward", "see", "0.5", "Motion", "no machine", "hand_r"]
    words += ["a plank", "Object3D", "0 to 1", "outline", "#rrggbb"]
    assert all(word in error for word, error in zip(words, errors, strict=True)), errors
    assert kept == [True, {}, True]


@pytest.mark.parametrize("folder", ["textured", "masked"])
def test_each_display_state_looks_as_it_should(run, world, folder):
    shots = [[name, worlds.USUAL | changes] for name, changes in worlds.SHOTS.items()]
    urls = run(folder, PICTURES, shots=shots)
    files = {name: io.BytesIO(base64.b64decode(url.split(",")[1])) for name, url in urls.items()}
    worlds.check_pictures({name: PIL.Image.open(file) for name, file in files.items()})


def test_an_outline_is_thin_where_the_inverse_binds_hold_a_scale(run, site, corpus):
    robot = corpus / "humanoids/robot_expressive/RobotExpressive.glb"
    npckit.export(robot, site.root / "robot", engine="three")
    body = """
    const npc = cast.create(cast.ids[0]);
    npc.group.scale.setScalar(0.3);
    return [picture(npc), (npc.setDisplay({ outline: "red" }), picture(npc))];"""
    files = (io.BytesIO(base64.b64decode(url.split(",")[1])) for url in run("robot", body))
    plain, lined = (np.count_nonzero(np.array(PIL.Image.open(file))[..., 3]) for file in files)
    assert plain < lined < 1.3 * plain
