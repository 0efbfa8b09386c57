"""The Unity export. Unity itself is never run: support/unity stands in for it."""

import itertools
import json
import operator
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core import pixels
from npckit.core.character import Character, Socket
from npckit.core.clip import Clip, Event
from npckit.core.material import BASE_COLOR, Material, Texture
from npckit.core.mesh import Mesh
from npckit.core.sampling import sample
from npckit.core.skeleton import Skeleton
from npckit.core.surface import Surface
from npckit.core.tint import parse_color
from npckit.engines import unity
from npckit.engines.plan import Member
from npckit.engines.planning import Entry, make_plan
from npckit.engines.unity.cycles import cycle_count, in_step
from npckit.engines.unity.unfolding import Tree
from npckit.formats import as_written
from npckit.mesh.tint import tint
from npckit.runtime.controllers import fit_controller
from npckit.storage.exports import write_export
from support import crowds, move_sets, scripted
from support.fighters import fighter
from support.figures import turn
from support.references import validator_errors
from support.unity import GENERATED, compile_scripts, open_project

PACKAGE = "Packages/com.npckit.characters"
NASTY = '"); Evil(); /* <b>店/.\\'


def export(project, *entries, to=PACKAGE):
    write_export(project / to, unity.files(make_plan(entries)))
    return project / to


def entry(character, controller=None, color=None):
    written = replace(as_written(character), name=character.name)
    return Entry(written, fit_controller(written, controller), b"", color)


def made(result, kind):
    """By path below the generated folder."""
    found = (asset for asset in result["assets"] if asset["kind"] == kind)
    return {asset["path"].removeprefix(f"{GENERATED}/"): asset for asset in found}


def runs(states):
    """Each state that is entered, and the step at which."""
    return [
        (next(steps)[0], s) for s, steps in itertools.groupby(enumerate(states), lambda e: e[1])
    ]


def heard(frames):
    return [(step, event) for step, frame in enumerate(frames) for event in frame["events"]]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    npckit.export(scripted.performer(), folder / PACKAGE, engine="unity")
    return folder


@pytest.fixture(scope="module")
def driver(project, tmp_path_factory):
    return compile_scripts(project / PACKAGE, tmp_path_factory.mktemp("assemblies"))


@pytest.fixture(scope="module")
def opened(driver, project):
    return open_project(driver, project, plays=[("performer", scripted.STEPS, scripted.SCRIPT)])


def test_opening_the_project_makes_a_visual_prefab(opened):
    parts = made(opened, "GameObject")["performer/performer.prefab"]["components"]
    assert not opened["errors"]
    assert not opened["scene"]
    assert set(parts) == {"Transform", "Animator", "NpcCharacter"}
    assert parts["Transform"]["position"] == parts["Transform"]["rotation"]["degrees"]
    assert parts["Transform"]["position"] == {"x": 0, "y": 0, "z": 0}
    assert parts["Animator"]["applyRootMotion"] is False
    (controller,) = made(opened, "AnimatorController").values()
    assert parts["Animator"]["runtimeAnimatorController"] == controller["path"]
    types = {each["name"]: each["type"] for each in controller["parameters"]}
    assert types.items() >= {"Motion": "Int", "Attack": "Trigger", "speed": "Float"}.items()
    walk = next(clip for clip in parts["NpcCharacter"]["clips"] if clip["name"] == "Walk")
    assert walk["speed"] == pytest.approx(fighter().clip("Walk").speed)
    assert walk["direction"] == pytest.approx({"x": 0, "y": 0, "z": 1}, abs=1e-3)


def test_clips_are_copies_with_their_own_looping_and_events_that_need_no_receiver(opened):
    clips = {clip["name"]: clip for clip in made(opened, "AnimationClip").values()}
    loops = {name: clips[name]["loops"] for name in ("Idle", "Walk", "Attack", "Death")}
    assert loops == {"Idle": True, "Walk": True, "Attack": False, "Death": False}
    (mark,) = clips["Attack"]["marks"]
    assert (mark["stringParameter"], mark["time"]) == ("impact", pytest.approx(0.3))
    assert mark["messageOptions"] == "DontRequireReceiver"


def test_the_script_takes_npckits_states_and_each_trigger_strikes_once(opened):
    (frames,) = opened["plays"]
    states, events = scripted.expected()
    ours, theirs = runs(states), runs(frame["state"] for frame in frames)
    assert [state for _, state in theirs] == [state for _, state in ours]
    # A clip's end is a sum of steps, in 32 bits there and in 64 here.
    assert [step for step, _ in theirs] == pytest.approx([step for step, _ in ours], abs=2)
    strikes = [step for step, event in heard(frames) if event == "impact {}"]
    assert strikes == pytest.approx([step for step, name in events if name == "impact"], abs=2)
    assert len(strikes) == 4


@pytest.fixture(scope="module")
def walker(driver, tmp_path_factory):
    """The exported model, and its frames at each speed."""
    folder, speeds = tmp_path_factory.mktemp("walker"), (0.25, 0.5, 0.75, 1.0, 1.4)
    package = export(folder, entry(replace(crowds.actor(), name="walker"), "creature"))
    plays = [("walker", 240, [(0, "speed", speed)]) for speed in speeds]
    frames = open_project(driver, folder, plays=plays)["plays"]
    return package / "Models/walker.glb", dict(zip(speeds, frames, strict=True))


def slip(vertices, speed):
    """The median speed over the ground of the lowest vertex, as a share of the body's `speed`."""
    steps, lowest = np.arange(len(vertices) - 1), vertices[:-1, :, 1].argmin(axis=1)
    velocity = (vertices[steps + 1, lowest] - vertices[steps, lowest]) * 60 + [0, 0, speed]
    return np.median(np.linalg.norm(velocity[:, ::2], axis=1)) / speed


@pytest.mark.parametrize("speed", [0.25, 0.5, 0.75, 1.0, 1.4])
def test_feet_keep_pace_and_stay_out_of_the_ground_at_any_speed(walker, speed):
    model = npckit.load(walker[0])
    surface, vertices = Surface.of(model), []
    for frame in walker[1][speed][30:]:
        clips = [(weight, model.clip(name)) for name, weight in frame["weights"].items()]
        poses = [
            (w, sample(model.skeleton, c, frame["time"] % 1 * c.duration)[0]) for w, c in clips
        ]
        vertices.append(surface.posed(crowds.mixed(*poses)[None])[0])
    assert np.array(vertices)[..., 1].min() > -0.005
    assert slip(np.array(vertices), speed) < 0.02
    assert slip(np.array(vertices), speed * 1.3) > 0.15


def test_a_blend_gives_each_footstep_once(walker):
    for frames in walker[1].values():
        names = [event.split()[0] for _, event in heard(frames[30:])]
        assert set(names) == {"left", "right"}
        assert all(a != b for a, b in itertools.pairwise(names))
        assert len(names) == pytest.approx(2 * (frames[-1]["time"] - frames[30]["time"]), abs=1)
    assert 'right {"loud": true}' in dict(heard(walker[1][0.5])).values()


def test_the_model_is_valid_gltf(walker):
    assert validator_errors(walker[0]) == []


def test_a_clip_of_two_strides_is_put_in_step_with_one_of_three():
    walk = replace(fighter().clip("Walk"), events=(Event("step", 0.0),))
    members = Member("Idle", 0, 0, 0), Member("Walk", 1, 0.2, 1 / 2), Member("Run", 2, 0, 1 / 3)
    assert cycle_count(Tree(members, ())) == 6
    remade, cycles = in_step(walk, members[1], 6), np.linspace(0, 6, 47)
    ours = sample(fighter().skeleton, walk, (0.2 + cycles / 2) % 1 * walk.duration)
    theirs = sample(fighter().skeleton, remade, cycles)
    np.testing.assert_allclose(theirs.translations, ours.translations, atol=1e-4)
    np.testing.assert_allclose(abs((theirs.rotations * ours.rotations).sum(-1)), 1, atol=1e-6)
    assert [event.time for event in remade.events] == pytest.approx([1.6, 3.6, 5.6])


def test_a_blend_at_no_speed_plays_the_idle_in_its_own_time(driver, tmp_path):
    character = replace(crowds.actor(), name="a")
    machine = {"parameters": {"speed": "float"}, "states": {"go": {"blend": ["Idle", "Walk"]}}}
    export(tmp_path, entry(character, machine))
    script = [(0, "speed", 0.3), (30, "speed", 0)]
    (frames,) = open_project(driver, tmp_path, plays=[("a", 121, script)])["plays"]
    assert frames[60]["weights"] == {"Idle": 1}
    second = frames[120]["time"] - frames[60]["time"]
    assert second == pytest.approx(1 / character.clip("Idle").duration, rel=1e-3)


def test_a_whole_move_set_takes_its_states_and_turns_in_place(driver, tmp_path):
    package = export(tmp_path, entry(move_sets.whole_set()))
    script = [line[:3] for line in move_sets.SCRIPT]
    (frames,) = open_project(driver, tmp_path, plays=[("player", 480, script)])["plays"]
    for step, _, _, state in move_sets.SCRIPT:
        assert frames[step + 20]["state"].split()[0] == state
    assert [frames[step]["state"] for step in (170, 200, 260)] == [
        "move",
        "move Strafe_Left",
        "move Walk_Back",
    ]
    (name,) = frames[60]["weights"]
    model = npckit.load(package / "Models/player.glb")
    clip = model.clip(name.removesuffix("-loop"))
    first, last = Surface.of(model).vertices(clip, [0, clip.duration])
    assert name.startswith("Turn_Left")
    assert np.abs(last - first).max() < 0.001


def test_every_comparison_holds_for_the_values_that_it_does_in_npckit(driver, tmp_path):
    tests = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
    cases = list(itertools.product([("f", 0), ("f", 0.5), ("i", 1)], tests))
    ways = {f"pick == {n} and {p} {op} {v}": "yes" for n, ((p, v), op) in enumerate(cases)}
    machine = {
        "parameters": {"f": "float", "i": "int", "pick": "int"},
        "states": {"no": {"clip": "Idle", "transitions": ways}, "yes": {"clip": "Idle"}},
    }
    export(tmp_path, entry(replace(fighter(), name="a"), machine))
    tried = {"f": (-1e-6, 0, 1e-6, 0.4999999, 0.5, 0.5000001), "i": (0, 1, 2)}
    trials = [(n, p, x, op, v) for n, ((p, v), op) in enumerate(cases) for x in tried[p]]
    plays = [("a", 1, [(0, "pick", n), (0, p, x)]) for n, p, x, _, _ in trials]
    taken = [f[0]["state"] == "yes" for f in open_project(driver, tmp_path, plays=plays)["plays"]]
    assert taken == [getattr(operator, tests[op])(x, v) for _, _, x, op, v in trials]


def test_ranked_conditions_events_late_ends_and_final_states_follow_npckits_rules(driver, tmp_path):
    machines = {
        "ranked": {
            "parameters": {"asleep": "bool", "speed": "float"},
            "any": {"asleep": "sleep", "speed > 0": "go", "always": "stand"},
            "states": {name: {"clip": "Idle"} for name in ("stand", "sleep", "go")},
        },
        "late": {
            "parameters": {"asleep": "bool", "speed": "float"},
            "any": {"speed < 0": "end"},
            "states": {
                "a": {"clip": "Walk", "loop": False, "transitions": {"clip_end and asleep": "b"}},
                "b": {"clip": "Idle", "transitions": {"speed > 1": "a", "poke": "c"}},
                "c": {
                    "clip": "Attack",
                    "loop": True,
                    "transitions": {"clip_end and speed > 2": "a"},
                },
                "end": {"clip": "Death", "final": True},
            },
        },
    }
    script = [(5, "speed", 1), (10, "asleep", True), (20, "asleep", False), (30, "speed", 0)]
    script += [(100, "asleep", True), (120, "speed", 2), (170, "speed", 3), (200, "speed", -1)]
    pokes = {"ranked": [], "late": [50, 120]}  # the first is dropped; the second goes before all
    export(tmp_path, *(entry(replace(fighter(), name=n), m) for n, m in machines.items()))
    plays = [(n, 220, script + [(step, "poke", None) for step in pokes[n]]) for n in machines]
    for (name, machine), frames in zip(
        machines.items(), open_project(driver, tmp_path, plays=plays)["plays"], strict=True
    ):
        crowd, states = npckit.Crowd(fighter(), count=1, controller=machine), []
        for step in range(220):
            for _, parameter, value in (line for line in script if line[0] == step):
                crowd.controller.set(parameter, value)
            if step in pokes[name]:
                crowd.controller.send("poke")
            crowd.step(1 / 60)
            states.append(crowd.controller.state_of(0))
        assert set(states) == set(machine["states"])
        ours, theirs = runs(states), runs(frame["state"] for frame in frames)
        assert [state for _, state in theirs] == [state for _, state in ours]
        assert [step for step, _ in theirs] == pytest.approx([step for step, _ in ours], abs=1)
        assert frames[-1]["time"] > 0.1  # it is not entered again on every frame


@pytest.mark.parametrize(("front", "x", "z"), [("+Z", 0, 1), ("-Z", 0, -1), ("+X", -1, 0)])
def test_the_facing_is_kept_with_x_negated_and_turned_to_the_reviews_camera(
    driver, tmp_path, front, x, z
):
    export(tmp_path, entry(replace(fighter(), name="a", front=front)))
    result = open_project(driver, tmp_path, actions=["load", "Open Review Scene"])
    parts = made(result, "GameObject")["a/a.prefab"]["components"]
    assert parts["NpcCharacter"]["facing"] == {"x": x, "y": 0, "z": z}
    assert np.cos(np.arctan2(x, z) + np.radians(result["scene"][0]["yaw"])) < -0.8


def test_names_stay_text_and_the_review_shows_rest_cycle_and_each_clip(driver, project, tmp_path):
    swing = turn("upperarm.r", [0, 0.5], [0, 70])
    odd = Clip(NASTY, (swing,), "action", False, events=(Event(NASTY, 0.1),))
    sockets = (Socket(NASTY, "hand.r", (-0.1, 0, 0.02)), Socket("spine", None, (0, 1, 0)))
    character = replace(fighter(Attack=None, Death=odd), name=NASTY, sockets=sockets)
    package = export(tmp_path, entry(character))
    for script in package.glob("Scripts/*/*"):
        assert script.read_bytes() == (project / PACKAGE / script.relative_to(package)).read_bytes()
    result = open_project(driver, tmp_path, actions=["load", "Open Review Scene"])
    (prefab,) = made(result, "GameObject").values()
    assert prefab["sockets"][NASTY] == pytest.approx({"x": 0.1, "y": 0, "z": 0.02})
    assert prefab["sockets"]["spine"] == {"x": 0, "y": 1, "z": 0}
    marks = [mark for clip in made(result, "AnimationClip").values() for mark in clip["marks"]]
    assert [(m["functionName"], m["stringParameter"]) for m in marks] == [("OnNpcEvent", NASTY)]

    rest, cycle, *singles = (figure["shown"] for figure in result["scene"])
    assert rest == [[f"{NASTY}: rest pose", None]]
    assert [label for ((label, _),) in singles] == ["Idle", "Walk", NASTY]
    assert cycle[:4] == [[f"cycle: {label}", clip] for ((label, clip),) in (*singles, singles[0])]
    assert len({json.dumps(figure["position"]) for figure in result["scene"]}) == 5
    assert result["savedScene"] == f"{GENERATED}/Review.unity"


def coat(style, color):
    """A card with a red lower half, which is tinted, and a grey upper one."""
    corners = np.array([[-0.5, 0, 0], [0.5, 0, 0], [0.5, 1, 0], [-0.5, 1, 0]])
    shades = np.array([parse_color("#b03040") * light for light in (0.7, 0.7, 1, 1)])
    texture = Texture(pixels.encode_png(np.uint8(pixels.to_srgb(shades[None]) * 255)))
    looks = {
        "texture": {
            "uvs": (corners[:, 1::-1] * 0.9,),
            "material": Material(textures={BASE_COLOR: texture}),
        },
        "factor": {"material": Material(base_color=(*shades[3], 1.0))},
        "vertices": {"colors": (shades,)},
    }
    triangles = [[0, 1, 2], [0, 2, 3]]
    meshes = (
        Mesh("coat", corners, triangles, **looks[style]).carried_by(0),
        Mesh("hat", corners + np.array([0, 1, 0]), triangles).carried_by(0),
    )
    plain = Character(f"c{color[1:]}", Skeleton.create(["root"], [-1], [[0, 0, 0]]), meshes)
    return entry(tint(plain, color, replace="#b03040"), color=color)


@pytest.mark.parametrize("style", ["texture", "factor", "vertices"])
def test_a_second_tint_shares_the_model_and_looks_as_its_own_build(driver, tmp_path, style):
    first, second = coat(style, "#203080"), coat(style, "#9caf88")
    package = export(tmp_path, first, second)
    assert [glb.name for glb in package.glob("Models/*")] == ["c203080.glb"]
    result = open_project(driver, tmp_path)
    assert not result["errors"]
    one, two = (prefab["renderers"] for prefab in made(result, "GameObject").values())
    assert one["coat"]["material"] == one["hat"]["material"] == f"{PACKAGE}/Models/c203080.glb"
    assert two["hat"] == one["hat"]
    (material,) = made(result, "Material").values()
    assert two["coat"]["material"] == material["path"]
    built = next(mesh for mesh in second.character.meshes if mesh.name == "coat")
    factor = pixels.to_srgb(built.material.base_color)
    assert list(material["factor"].values()) == pytest.approx(factor, abs=0.004)
    if style == "texture":
        texels = pixels.decode(pixels.image_from_bytes((tmp_path / material["map"]).read_bytes()))
        wanted = pixels.decode(built.material.textures[BASE_COLOR].image)
        np.testing.assert_allclose(texels, wanted.astype(int), atol=1)
    if style == "vertices":
        (mesh,) = made(result, "Mesh").values()
        assert two["coat"]["mesh"] == mesh["path"]
        painted = [[color[channel] for channel in "rgb"] for color in mesh["painted"]]
        np.testing.assert_allclose(painted, built.colors[0][:, :3], atol=0.004)


def test_it_builds_once_for_each_export_and_a_rebuild_leaves_no_leftovers(driver, opened, tmp_path):
    export(tmp_path, entry(scripted.performer()), to="Assets/Cast")
    result = open_project(driver, tmp_path, actions=["load", "load", "Rebuild Characters"])
    assert len(result["logs"]) == 2
    kinds = [sorted((a["path"], a["kind"]) for a in each["assets"]) for each in (result, opened)]
    assert kinds[0] == kinds[1]
    assert not open_project(driver, tmp_path)["logs"]
    export(tmp_path, entry(replace(fighter(), name="performer")), to="Assets/Cast")
    assert len(open_project(driver, tmp_path)["logs"]) == 1


@pytest.mark.parametrize(("glbs", "hint"), [("none", "Install glTFast"), ("legacy", "Mecanim")])
def test_a_model_that_was_imported_wrongly_says_what_to_do(driver, tmp_path, glbs, hint):
    export(tmp_path, entry(fighter()))
    result = open_project(driver, tmp_path, glbs=glbs)
    (error,) = result["errors"]
    assert hint in error
    assert not result["assets"]


def test_one_id_in_two_exports_is_an_error(driver, tmp_path):
    for folder in ("Assets/A", "Assets/B"):
        export(tmp_path, coat("factor", "#203080"), to=folder)
    (error,) = open_project(driver, tmp_path)["errors"]
    assert "Assets/B: c203080 is also in Assets/A" in error
