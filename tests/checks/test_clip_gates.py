from dataclasses import replace

import numpy as np
import pytest

from npckit import check
from npckit.core.clip import Channel, Clip
from npckit.core.mesh import Morph
from npckit.core.transform import transform
from npckit.formats.registry import as_written
from support.figures import HEIGHT, SPEED, biped, box, idle, move, turn, walk

FEET = ("foot.l", "foot.r")


def playing(clip, *channels, **changes):
    """The biped with only `clip`, in which `channels` replace any that drive the same."""
    merged = {(c.target, c.path): c for c in (*clip.channels, *channels)}
    return replace(biped(), clips=(replace(clip, channels=tuple(merged.values()), **changes),))


def misses(result):
    return {gate.id for gate in result.gates if gate.status != "pass"}


def root(times, *, x=0, y=0, z=0):
    return move("root", times, np.column_stack(np.broadcast_arrays(x, y, z, times)[:3]))


def test_a_sound_character_passes_every_gate_strictly():
    result = check(biped(), strict=True)
    assert misses(result) == set()
    applied = {(gate.clip, gate.id) for gate in result.gates}
    assert {("Walk", id) for id in ("seam", "sink", "float", "slide", "contact")} <= applied
    assert ("Idle", "contact") not in applied
    facts = result.clips[1]
    assert (facts.kind, facts.loop, tuple(facts.soles)) == ("walk", True, FEET)
    assert facts.speed == pytest.approx(SPEED, rel=0.01)
    assert facts.direction == pytest.approx((0, 1), abs=1e-3)
    assert result.gate("contact", "Walk").value == pytest.approx(0.6, abs=0.02)


def test_seam_finds_the_hand_that_does_not_come_back():
    result = check(playing(idle(), turn("hand.l", [0, 2], [0, 10], (0, 0, 1))), strict=True)
    gate = result.gate("seam", "Idle")
    assert (misses(result), gate.status, gate.time, gate.where) == ({"seam"}, "fail", 2, "hand.l")
    assert gate.value == pytest.approx(2 * np.hypot(0.12, 0.04) * np.sin(np.radians(5)), abs=1e-6)


def test_seam_sees_a_morph_and_does_not_apply_to_a_clip_that_does_not_loop():
    figure = playing(idle(), Channel("Head", "weights", [0, 2], [[0], [1]]))
    swell = (Morph("swell", np.full((8, 3), [0, 0.01, 0])),)
    meshes = tuple(replace(m, morphs=swell) if m.name == "Head" else m for m in figure.meshes)
    figure = replace(figure, meshes=meshes)
    gate = check(figure).gate("seam", "Idle")
    assert (gate.value, gate.where) == (pytest.approx(0.01, abs=1e-6), "head")
    once = replace(figure, clips=(replace(figure.clips[0], loop=False),))
    assert misses(check(once, strict=True)) == set()


def test_hitch_warns_of_a_loop_that_closes_but_jerks():
    times = np.linspace(0, 2, 241)
    gate = check(playing(idle(), turn("spine", times, 30 * np.sin(np.pi * times / 2))), strict=True)
    assert (misses(gate), gate.passed) == ({"hitch"}, True)


def test_sink_finds_the_toe_that_dips_and_when():
    result = check(playing(idle(), turn("foot.r", [0, 0.5, 2], [0, 10, 0])), strict=True)
    gate, angle = result.gate("sink", "Idle"), np.radians(10)
    assert (gate.status, gate.time, gate.where) == ("fail", 0.5, "foot.r")
    assert gate.value == pytest.approx(0.18 * np.sin(angle) + 0.08 * (np.cos(angle) - 1), abs=1e-6)
    assert gate.position[1] == pytest.approx(-gate.value, abs=1e-6)


def test_sink_measures_props_too():
    figure = playing(idle())
    staff = box("Staff", (0.8, -0.02, 0), (0.82, 1.5, 0.02)).carried_by(
        figure.skeleton.index("hand.l")
    )
    gate = check(replace(figure, meshes=(*figure.meshes, staff))).gate("sink", "Idle")
    assert (gate.status, gate.where) == ("warn", "hand.l")


def test_a_brief_fault_in_a_long_clip_is_not_stepped_over():
    dip = root([0, 7.3, 7.31, 7.33, 7.34, 20], y=[0, 0, -0.01, -0.01, 0, 0])
    gate = check(playing(idle(), dip)).gate("sink", "Idle")
    assert (gate.value, gate.time) == pytest.approx((0.01, 7.3167), abs=1e-4)


def test_float_finds_the_moment_at_which_the_body_hangs_highest():
    result = check(playing(idle(), root([0, 1.5, 2], y=[0, 0.01, 0])), strict=True)
    gate = result.gate("float", "Idle")
    assert (misses(result), gate.status, gate.time) == ({"float"}, "fail", 1.5)
    assert gate.value == pytest.approx(0.01, abs=1e-6)
    assert gate.where in FEET


@pytest.mark.parametrize(("least", "status"), [(0, "pass"), (0.01, "fail")])
def test_a_run_may_fly_but_must_come_down(least, status):
    run = playing(walk(), root([0, 0.5, 1], y=[least, 0.1, least]), name="Run")
    gate = check(run, strict=True).gate("float", "Run")
    assert (gate.status, gate.value) == (status, pytest.approx(least, abs=1e-4))


def test_slide_finds_the_foot_that_shuffles():
    shuffle = move("foot.l", [0, 1, 2], [(0, -0.42, 0), (0.02, -0.42, 0), (0, -0.42, 0)])
    result = check(playing(idle(), shuffle), strict=True)
    gate = result.gate("slide", "Idle")
    assert (misses(result), gate.status, gate.time, gate.where) == ({"slide"}, "fail", 1, "foot.l")
    assert gate.value == pytest.approx(0.02, abs=1e-6)


@pytest.mark.parametrize("clip", [idle(), walk(), replace(walk(), name="Run")], ids=repr)
def test_hovering_does_not_hide_a_slide(clip):
    skate = root(np.array([0, 0.5, 1]) * clip.duration, x=[0, 0.05, 0], y=0.01)
    result = check(playing(clip, skate), strict=True)
    assert {"float", "slide"} <= misses(result)
    assert result.gate("slide", clip.name).value > 0.03


def test_feet_that_disagree_on_the_speed_slide():
    slower = [channel for channel in walk(speed=0.6).channels if channel.target.endswith(".r")]
    assert check(playing(walk(), *slower)).gate("slide", "Walk").value > 0.05


def test_a_stated_speed_is_held_to():
    assert misses(check(playing(walk(), speed=SPEED))) == set()
    gate = check(playing(walk(), speed=SPEED + 0.1)).gate("slide", "Walk")
    assert gate.value == pytest.approx(0.1 * 0.6, abs=0.004)


def test_one_planted_foot_does_not_excuse_another_that_skates_above_the_ground():
    short = move("foot.r", [0, 1], [(0, -0.41, 0)] * 2)
    gate = check(playing(walk(), short), strict=True).gate("contact", "Walk")
    assert (gate.status, gate.value, gate.where) == ("fail", 0, "foot.r")


def test_a_foot_that_is_held_still_in_the_air_is_still_a_foot():
    held = [
        turn(f"{joint}.l", [0, 1], [degrees] * 2)
        for joint, degrees in (("upperleg", -70), ("lowerleg", 100), ("foot", 0))
    ]
    gate = check(playing(walk(), *held), strict=True).gate("contact", "Walk")
    assert (gate.status, gate.where) == ("fail", "foot.l")


def test_contact_without_feet_is_not_measured_rather_than_passed():
    blob = replace(playing(idle(), name="Walk"), meshes=(box("Blob", (0, 0, 0), (1, 1, 1), 2),))
    gate = check(blob).gate("contact", "Walk")
    assert (gate.status, gate.value) == ("not_measured", None)


def test_root_motion_is_no_seam_and_its_ground_stands_still():
    result = check(playing(walk(), root([0, 1], z=[0, SPEED])), strict=True)
    assert misses(result) == set()
    assert (result.clips[0].speed, result.clips[0].ground) == (pytest.approx(SPEED), (0, 0))
    too_fast = check(playing(walk(), root([0, 1], z=[0, SPEED + 0.2])), strict=True)
    assert misses(too_fast) == {"slide"}
    assert too_fast.gate("slide", "Walk").value == pytest.approx(0.2 * 0.6, abs=0.006)


def test_a_root_that_ends_a_little_off_is_a_seam_and_not_travel():
    gate = check(playing(walk(), root([0, 1], z=[0, 0.02]))).gate("seam", "Walk")
    assert gate.value == pytest.approx(0.02, abs=1e-5)


@pytest.mark.parametrize(("height", "growth"), [(0.5, 1), (2, 1), (6, 3)])
def test_limits_grow_above_two_metres_and_stated_ones_do_not(height, growth):
    figure = transform(biped(), scale=height / HEIGHT)
    result = check(figure, limits={"sink": 0.02}, strict=True)
    limits = {id: result.gate(id, "Walk").limit for id in ("seam", "float", "slide", "contact")}
    expected = {"seam": 0.001 * growth, "float": 0.003 * growth, "slide": 0.005 * growth}
    assert limits == pytest.approx(expected | {"contact": 0.25})
    assert (result.gate("sink", "Walk").limit, misses(result)) == (0.02, set())
    assert {gate.id for gate in result.gates if gate.custom_limit} == {"sink"}


@pytest.mark.parametrize(
    ("origin", "strict", "status"),
    [
        ("authored", False, "warn"),
        ("authored", True, "fail"),
        ("edited", False, "fail"),
        ("generated", False, "fail"),
    ],
)
def test_a_miss_warns_on_an_authors_clip_and_fails_on_npckits(origin, strict, status):
    figure = as_written(playing(idle(), root([0, 2], y=-0.004), origin=origin))
    result = check(figure, strict=strict)
    gate = result.gate("sink", "Idle")
    assert (gate.status, result.passed) == (status, status == "warn")
    assert ("npckit fix" in gate.message) == (origin == "authored")


def test_a_free_clip_may_leave_the_ground():
    result = check(playing(idle(), root([0, 1, 2], y=[0, 1, -0.1]), name="Jump"), strict=True)
    assert [gate.id for gate in result.gates if gate.clip] == [
        *("motion", "tear", "stretch", "penetration")
    ]


@pytest.mark.parametrize("name", ["Idle", "Walk", "Jump"])
def test_a_clip_for_another_rig_always_fails(name):
    foreign = Clip(name, (turn("Bip01", [0, 1], [0, 30]), turn("spine", [0, 1], [0, 0])))
    assert check(playing(foreign)).gate("motion", name).status == "fail"


@pytest.mark.parametrize("times", [[0], [0, 1]])
def test_a_held_pose_is_a_clip_but_not_a_walk(times):
    pose = Clip("Idle", (turn("spine", times, [5] * len(times)),))
    assert misses(check(playing(pose), strict=True)) == set()
    assert check(playing(pose, name="Walk")).gate("motion", "Walk").status == "fail"


def test_a_walk_on_its_back_always_fails():
    gate = check(playing(walk(), turn("root", [0, 1], [-90, -90]))).gate("upright", "Walk")
    assert (gate.status, gate.value) == ("fail", pytest.approx(90, abs=10))
