"""Real Godot, on one project into whose subfolders all the exports were copied."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import npckit
from npckit.core import affine, quat
from npckit.core.facing import facing_ahead
from npckit.core.pixels import to_srgb
from npckit.core.sampling import sample
from npckit.core.surface import Surface
from npckit.engines.godot.running import probe, run_godot
from npckit.engines.godot.skinning import distances, skinned
from npckit.formats.registry import as_written
from npckit.pipeline.builds.in_godot import godot_gates
from npckit.runtime.controllers import fit_controller
from support import crowds, godot_cast, needs, scripted, skins
from support.figures import biped
from support.furnished import furnished, vrm_0
from support.godot_cast import NASTY, RED
from support.move_sets import whole_set
from support.screens import virtual_screen
from support.workshop import Workshop, manifest_of

HERE = Path(__file__).parent
DT = scripted.DT
PROJECT = """config_version=5
[debug]
gdscript/warnings/untyped_declaration=2
[display]
window/size/viewport_width=200
window/size/viewport_height=150
[rendering]
renderer/rendering_method="gl_compatibility"
"""


class Game:
    def __init__(self, root):
        self.folder, self.cast, self.scenes = root / "game", {}, {}
        for name, character in {
            "performer": scripted.performer(),
            "runner": godot_cast.runner(),
            "repaired": godot_cast.repaired(),
            "soft": skins.soft_walker(),
            "coarse": godot_cast.repaired(),
            "oddity": godot_cast.oddity(),
            "marathon": godot_cast.marathon(),
            "blob": godot_cast.blob(),
            "hostile": godot_cast.hostile(),
            "swatches": godot_cast.swatches("#30a0a0"),
            "furnished": npckit.load(furnished().save(root / "furnished.gltf")),
            "avatar": npckit.merge(vrm_0().save(root / "avatar.vrm"), biped(), fix=False),
            "signs": godot_cast.signs(),
            "player": whole_set(),
            "red": godot_cast.swatches(RED),
        }.items():
            (id_,) = npckit.export(character, root / name, engine="godot").ids
            skip = shutil.ignore_patterns("project.godot")
            shutil.copytree(root / name, self.folder / "deep/er" / name, ignore=skip)
            self.cast[name] = as_written(facing_ahead(character))
            self.scenes[name] = f"res://deep/er/{name}/{id_}.tscn"
        (settings,) = self.folder.glob("deep/er/coarse/models/*.glb.import")
        settings.write_text(re.sub(r"import_script.*", "animation/fps=10", settings.read_text()))
        (self.folder / "project.godot").write_text(PROJECT)
        self.imported = run_godot(self.folder, "--import")

    def play(self, name, *runs):
        answer = probe(self.folder, [{"scene": self.scenes[name], "orders": each} for each in runs])
        assert answer["errors"] == []
        return answer["runs"]

    def gates(self, name, scene=None):
        character = self.cast[name]
        machine = fit_controller(character) if character.clips else None
        gates, _ = godot_gates(self.folder, scene or self.scenes[name], character, machine, 0.001)
        return {gate.id: gate for gate in gates}


@pytest.fixture(scope="module", autouse=True)
def godot():
    return needs.godot()


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    return Game(tmp_path_factory.mktemp("godot"))


@pytest.fixture(scope="module")
def seen(game):
    shutil.copy(HERE / "game.gd", game.folder / ".game.gd")
    printed = run_godot(game.folder, "--script", "res://.game.gd", "--quit-after", "600")
    assert "ERROR" not in printed, printed
    return json.loads((game.folder / ".seen").read_text("utf-8"))


def test_the_copies_import_without_a_complaint(game):
    assert not re.findall(r".*(?:ERROR|WARNING).*", game.imported)


@pytest.mark.parametrize(
    "name", ["runner", "repaired", "oddity", "hostile", "swatches", "furnished", "avatar", "player"]
)
def test_vertices_stay_within_a_millimetre_and_every_transition_is_taken(game, name):
    gates = game.gates(name)
    assert [gate for gate in gates.values() if gate.status != "pass"] == []
    assert gates["godot_pose"].value < 0.001
    if game.cast[name].clips:
        machine = fit_controller(game.cast[name])
        ways = sum(len(machine.ways_out(state)) for state in machine.states)
        assert gates["godot_transitions"].value == ways
    if name in ("runner", "hostile"):
        assert gates["godot_event"].value == 1


def test_godot_reads_eight_weights(game):
    assert skins.most_joints(game.cast["soft"]) == 8
    assert game.gates("soft")["godot_pose"].status == "pass"


def test_keys_that_godot_resampled_fail_the_pose_gate(game):
    gate = game.gates("coarse")["godot_pose"]
    assert (gate.status, gate.where) == ("fail", "Walk")


@pytest.mark.parametrize(
    ("clip", "times"),
    [
        ("Take", [0.5, 28.57, 28.58, 100 - 9e-4, 150.01, 199 - 18e-4, 199.99, 200.3]),
        ("Late", [0.5, 8 - 7e-5, 8.5, 9.9]),
    ],
)
def test_late_keys_jumps_and_the_ends_of_a_loop_play_as_gltf_says(game, clip, times):
    character = game.cast["marathon"]
    orders = [["meshes"], ["write", "obeys_controller", False], ["play", clip, 0]]
    for delta in np.diff(times, prepend=0).tolist():
        orders += [["step", delta], ["pose"]]
    (run,) = game.play("marathon", orders)
    own = Surface.of(character).vertices(character.clip(clip), np.mod(times, 200))
    assert distances(own, skinned(run)).max() < 0.001


def test_a_fade_may_start_from_a_bone_of_no_size(game):
    orders = [["meshes"], ["play", "Hide", 0], ["steps", 2, DT], ["play", "Idle"], *filmed(2)]
    (run,) = game.play("marathon", orders)
    assert np.isfinite(skinned(run)).all()


def test_a_character_is_not_baked_into_the_light_and_has_mipmaps(seen):
    assert (seen["gi_mode"], seen["mipmaps"]) == (0, True)


def test_a_listener_finds_a_socket_where_the_step_left_it(seen):
    assert seen["socket_lag"] < 1e-6


def test_a_wrong_transition_and_a_doubled_event_fail_their_gates(game):
    folder = game.folder / "deep/er/performer"
    data = json.loads((folder / "performer.json").read_text())
    states = {state["name"]: state for state in data["controller"]["states"]}
    data["clips"][states["attack"]["clip"]]["events"] *= 2
    states["walk"]["transitions"].pop()
    (folder / "wrong.json").write_text(json.dumps(data))
    scene = (folder / "performer.tscn").read_text().replace("performer.json", "wrong.json")
    (folder / "wrong.tscn").write_text(scene)
    gates = game.gates("performer", "res://deep/er/performer/wrong.tscn")
    assert gates["godot_transitions"].status == "fail"
    assert "walk: Motion != 1" in gates["godot_transitions"].where
    assert (gates["godot_event"].status, gates["godot_event"].value) == ("fail", 2)


def test_the_scripted_sequence_gives_npckits_states_and_events(game):
    orders, done = [], 0
    for step, name, value in scripted.SCRIPT:
        given = ["trigger", name] if value is None else ["set_parameter", name, value]
        orders, done = [*orders, ["steps", step - done, DT], given], step
    (run,) = game.play("performer", [*orders, ["steps", scripted.STEPS - done, DT]])
    events = [(step, name) for step, name, *_ in run["events"]]
    assert (run["states"], events) == scripted.expected()


def filmed(count):
    return [["steps", 1, DT], ["pose"]] * count


def test_feet_stay_planted_on_a_character_that_moves_at_its_speed(game):
    # Slower than the walk, its own pace, between walk and run, and faster than the run.
    speeds = [0.5, 0.8, 1.4, 2.4]
    runs = [[["meshes"], ["write", "speed", v], ["steps", 30, DT], *filmed(90)] for v in speeds]
    for speed, run in zip(speeds, game.play("runner", *runs), strict=True):
        world = skinned(run) + np.arange(90)[:, None, None] * [0, 0, speed * DT]
        down = (world[1:, :, 1] < 0.003) & (world[:-1, :, 1] < 0.003)
        slips = np.linalg.norm(np.diff(world, axis=0)[..., ::2], axis=-1)[down] / DT
        assert down.any(axis=1).all()
        assert slips.mean() < 0.02 * speed
        assert world[..., 1].min() > -0.003


def test_fades_follow_the_crowds_and_one_that_is_broken_into_does_not_jump(game):
    character = game.cast["runner"]
    crowd, surface = npckit.Crowd(character, count=1, controller="creature"), Surface.of(character)
    orders, own = [["meshes"]], []
    for name, value, count in [
        ("speed", 0, 3),
        ("Motion", 1, 30),
        ("Motion", 0, 6),
        ("speed", 1.2, 30),
    ]:
        orders += [["set_parameter", name, value], *filmed(count)]
        crowd.controller.set(name, value)
        for _ in range(count):
            crowd.step(DT)
            own.append(crowds.skinned(crowd, surface=surface))
    (run,) = game.play("runner", orders)
    godots = skinned(run)
    gaps = distances(np.array(own), godots)
    assert gaps[:39].max() < 0.001
    assert gaps[-10:].max() < 0.001
    moves = [np.linalg.norm(np.diff(each, axis=0), axis=-1).max() for each in (godots, own)]
    assert moves[0] < 1.2 * moves[1]


def test_it_steps_by_itself_with_a_speed_set_before_it_entered_the_scene(seen):
    assert seen["state_unaided"] == "move"


def test_sockets_follow_their_bones_and_the_character(game, seen):
    character = game.cast["runner"]
    skeleton, one = character.skeleton, np.ones(3)
    joints = skeleton.model_matrices(sample(skeleton, character.clip("Attack"), 0.2))[0]
    world = affine.compose(np.array([3.0, 0, 1]), quat.from_rotvec(np.array([0, 1.0, 0])), one)
    for socket in character.sockets:
        holder = joints[skeleton.index(socket.joint)] if socket.joint else np.eye(4)
        local = affine.compose(np.array(socket.position), np.array(socket.rotation), one)
        assert np.transpose(seen[socket.name]) == pytest.approx(
            (world @ holder @ local)[:3], abs=1e-4
        )


def test_loops_are_as_stated_whatever_the_clips_are_called(seen):
    assert seen["loops"] == {"Idle": 1, "spline-loop": 0, "RESET": 0, "Start": 0}


def test_morphs_play_with_a_skeleton_or_without(seen):
    assert seen["morphs"] == pytest.approx([0.25, 0.5], abs=1e-4)


def test_the_review_shows_the_rest_pose_a_cycle_and_each_clip(seen):
    captions = seen["captions"]
    assert captions["runner"][:4] == ["Rest pose", "Cycle", "Idle", "Walk, 0.80 m/s"]
    assert captions["hostile"] == ["Rest pose", "Cycle", "Idle", "Wave" + NASTY]
    assert captions["swatches"] == ["Rest pose"]


def test_hostile_names_come_back_as_text(game):
    wave = "Wave" + NASTY
    (run,) = game.play("hostile", [["get_socket", NASTY], ["play", wave], ["steps", 30, DT]])
    assert [event[1:] for event in run["events"]] == [[NASTY, wave, False, {NASTY: NASTY}]]


def test_a_games_mistakes_are_named_and_change_nothing(game):
    orders = [["trigger", "Atack"], ["set_parameter", "Motion", 0.5], ["trigger", "Motion"]]
    orders += [["play", "Fly"], ["send", "boo"], ["get_socket", "hat"], ["steps", 2, DT]]
    answer = probe(game.folder, [{"scene": game.scenes["performer"], "orders": orders}])
    words = ['"Atack"', "0.5", "no trigger", '"Fly"', '"boo"', '"hat"']
    assert all(word in error for word, error in zip(words, answer["errors"], strict=True))
    assert answer["runs"][0]["states"] == ["idle", "idle"]


def drawn(game, godot, script):
    shutil.copy(HERE / script, game.folder / ".pictures.gd")
    launch = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], timeout=300))"
    options = ["--audio-driver", "Dummy", "--quit-after", 60, "--script", "res://.pictures.gd"]
    with virtual_screen() as run:
        run("-c", launch, godot, "--path", game.folder, *options, "--", RED)
    return np.asarray(PIL.Image.open(game.folder / ".picture.png").convert("RGB"), int)


def test_uv_sets_turned_textures_and_glows_show_as_gltf_says_with_or_without_a_tint(game, godot):
    rows = drawn(game, godot, "shading.gd")[[25, 75]]
    reds, greens = rows[:, 12::50], rows[:, 37::50]
    assert min(reds[..., 0].min(), greens[..., 1].min()) > 200
    assert max(reds[..., 1].max(), greens[..., 0].max()) < 80


def test_a_tint_shows_what_a_build_in_that_colour_does_on_that_instance_alone(game, godot):
    picture = drawn(game, godot, "pictures.gd")
    plain, tinted, built = picture.reshape(3, 50, 200, 3)[:, 5:45, 22::50]
    assert np.abs(tinted - built)[:, :2].max() <= 2
    # This renderer shows a plain material's linear vertex colours unconverted.
    assert np.abs(tinted[:, 2, 0] - 255 * to_srgb(built[:, 2, 0] / 255)).max() <= 4
    assert np.abs(tinted - plain)[:, :3, 0].min() > 80
    assert (tinted[:, 3] == plain[:, 3]).all()


def test_a_build_records_its_play_check_and_is_then_unchanged(tmp_path):
    shop = Workshop(tmp_path)
    shop.save("body.glb", replace(scripted.performer(), clips=scripted.performer().clips[::2]))
    assert shop.build('model = { file = "body.glb" }').status == "built"
    assert manifest_of(shop.out / "hero")["play_check"] is None
    assert shop.build(play_check="godot").status == "built"
    manifest = manifest_of(shop.out / "hero")
    assert manifest["play_check"]["engine"] == "godot"
    assert manifest["play_check"]["version"].startswith("4.")
    gates = {g["id"]: g["status"] for g in manifest["gates"] if g["id"].startswith("godot_")}
    ids = ["godot_errors", "godot_pose", "godot_transitions", "godot_event"]
    assert gates == dict.fromkeys(ids, "pass")
    assert shop.build(play_check="godot").status == shop.build().status == "unchanged"
