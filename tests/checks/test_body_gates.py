"""`skeleton` and `balance`, on bodies whose skin and bones are both placed here."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import body_of
from npckit.anatomy.solid import Solid
from npckit.core.clip import Clip
from npckit.formats import as_written
from support import statues
from support.figures import box, move, turn
from support.rigs import beast, chain, human, rig


def ours(character):
    return replace(character, rig_origin="fitted")


def with_boxes(character, joint, *corners, mirrored=False):
    """`character` with a box for each (low, high), which `joint` carries."""
    if mirrored:
        corners += tuple(((-b[0], *a[1:]), (-a[0], *b[1:])) for a, b in corners)
    index = character.skeleton.index(joint)
    more = (box(f"extra{i}", *each, index) for i, each in enumerate(corners))
    return replace(character, meshes=(*character.meshes, *more))


def person():
    return with_boxes(human(thickness=0.05), "spine0", ((-0.17, 0.9, -0.1), (0.17, 1.45, 0.1)))


def reshaped(character, change):
    meshes = (replace(mesh, triangles=change(mesh.triangles)) for mesh in character.meshes)
    return replace(character, meshes=tuple(meshes))


def gate(character, id, clip=None):
    return npckit.check(character).gate(id, clip)


def test_the_solid_of_a_box_has_its_volume_and_depth():
    slab = with_boxes(human(thickness=0.001), "hips", ((-0.7, 0, -0.3), (0.7, 1.8, 0.3)))
    solid = Solid.of(body_of(slab))
    assert len(solid.cells) * solid.pitch**3 == pytest.approx(1.4 * 1.8 * 0.6, rel=0.08)
    assert solid.depths.max() == pytest.approx(0.3, abs=solid.pitch)
    assert solid.masses @ solid.places == pytest.approx([0, 0.9, 0], abs=solid.pitch)


@pytest.mark.parametrize(
    "change",
    [
        lambda faces: faces,
        lambda faces: faces[:, ::-1],
        lambda faces: faces[[*range(4), *range(8, 12)]],
    ],
    ids=["closed", "inside out", "open at both ends"],
)
@pytest.mark.parametrize("make", [person, beast])
def test_a_sound_body_passes(make, change):
    result = npckit.check(ours(reshaped(make(), change)))
    assert [result.gate(id).status for id in ("skeleton", "balance")] == ["pass", "pass"]


def test_a_knee_in_the_air_fails():
    sound = person()
    knee = sound.skeleton.index("shin.L")
    meshes = (
        replace(m, positions=m.positions - [0, 0, 0.3])
        if "shin" in m.name or "thigh" in m.name
        else m
        for m in sound.meshes
    )
    found = gate(ours(replace(sound, meshes=tuple(meshes))), "skeleton")
    assert found.status == "fail" and "outside the body" in found.message
    assert found.where.startswith("shin")
    assert np.abs(found.position) == pytest.approx(sound.skeleton.rest_matrices[knee, :3, 3])


SECOND_ARMS = (0.1, 1.05, -0.04), (0.6, 1.13, 0.04)


@pytest.mark.parametrize(
    "part", [SECOND_ARMS, ((0.1, 1.0, -0.105), (0.9, 1.3, -0.1))], ids=["arms", "wings"]
)
def test_limbs_with_no_joints_fail(part):
    found = gate(ours(with_boxes(person(), "spine0", part, mirrored=True)), "skeleton")
    assert found.status == "fail" and "has no joints" in found.message
    assert abs(found.position[0]) == pytest.approx(part[1][0], abs=0.03)


def test_a_leg_that_was_left_out_fails():
    leg = ((0.1, 0.9, 0), (0.18, 1, 0.4)), ((0.1, 0.1, 0.32), (0.18, 1, 0.4))
    found = gate(ours(with_boxes(person(), "hips", *leg)), "skeleton")
    assert found.status == "fail" and found.position[1] < 0.2


@pytest.mark.parametrize(
    ("joint", "part", "mirrored"),
    [
        ("hand.L", ((0.73, 0.2, -0.02), (0.77, 2, 0.02)), False),
        ("head", ((-0.35, 1.7, -0.35), (0.35, 1.72, 0.35)), False),
        ("head", ((0.03, 1.6, -0.02), (0.35, 1.65, 0.02)), True),
        ("spine1", ((-0.3, 0.3, -0.11), (0.3, 1.45, -0.1)), False),
        ("hips", ((0.15, 0.95, -0.6), (0.19, 1, 0.1)), False),
    ],
    ids=["staff", "hat", "ears", "cape", "scabbard"],
)
def test_what_is_worn_or_held_needs_no_joints(joint, part, mirrored):
    assert (
        gate(ours(with_boxes(person(), joint, part, mirrored=mirrored)), "skeleton").status
        == "pass"
    )


def test_a_miss_fails_only_on_our_skeleton_and_the_file_remembers():
    four = with_boxes(person(), "spine0", SECOND_ARMS, mirrored=True)
    origins = ("authored", "weighted", "fitted")
    found = [gate(as_written(replace(four, rig_origin=each)), "skeleton") for each in origins]
    assert [each.status for each in found] == ["warn", "warn", "fail"]
    assert not npckit.check(four, strict=True).passed
    assert npckit.check(ours(four), limits={"skeleton": 0.5}).gate("skeleton").status == "pass"


def test_rig_marks_its_work_and_reports_a_marker_in_the_air():
    from npckit.pipeline.rig_verb import Rigging, apply_rigging

    sound = npckit.rig(statues.ox())
    assert sound.rig_origin == "fitted" and npckit.check(sound).passed
    assert npckit.rig(person(), keep_skeleton=True).rig_origin == "weighted"
    wrong = apply_rigging(statues.ox(), Rigging(markers={"LeftLowerLeg": (0.1, 1.0, -0.3)}))
    assert any(note.id == "failed_gates" and "`skeleton`" in note.message for note in wrong.notes)
    assert not npckit.check(as_written(wrong)).passed


def test_a_mass_that_is_not_over_the_feet_fails():
    found = gate(ours(with_boxes(person(), "hips", ((-0.2, 0.9, -1.5), (0.2, 1.2, 0)))), "balance")
    assert found.status == "fail" and found.position[2] < -0.5


def test_two_flippers_bear_no_whale():
    flipper = [(0.2, 0.5, 0), (0.4, 0.27, 0), (0.6, 0.05, 0), (0.65, 0, 0.05)]
    back = [(0, 0.6, z) for z in (-0.1, 0.4, 0.8, 1.2)]
    whale = rig(
        [*chain(None, "hips chest head", back), *chain("hips", "thigh.L shin.L foot.L", flipper)]
    )
    whale = with_boxes(whale, "hips", ((-0.25, 0.4, -1.2), (0.25, 0.8, 1.2)))
    found = gate(ours(whale), "balance")
    assert found.status == "fail" and "sticks out too far" in found.message


def test_a_thigh_may_reach_round_a_belly_if_the_shin_stands_upright():
    leg = [(0.08, 0.6, 0), (0.45, 0.45, 0.05), (0.45, 0.05, 0), (0.45, 0, 0.15)]
    back = [(0, 0.6, z) for z in (-0.1, 0.4, 0.8, 1.2)]
    lizard = rig(
        [*chain(None, "hips chest head", back), *chain("hips", "thigh.L shin.L foot.L", leg)]
    )
    lizard = with_boxes(lizard, "hips", ((-0.25, 0.4, -1.2), (0.25, 0.8, 1.2)))
    assert gate(ours(lizard), "balance").status == "pass"


def test_wings_bear_no_butterfly():
    flat = with_boxes(human(thickness=0.005), "thigh.L", ((0.02, 0.05, 0), (0.7, 0.9, 0.01)))
    found = gate(ours(flat), "balance")
    assert (found.status, found.where) == ("fail", "thigh.L") and "too flat" in found.message


@pytest.mark.parametrize(("height", "status"), [(0.1, "pass"), (0.6, "warn")])
def test_a_dead_body_lies_on_the_ground(height, status):
    fall = turn("hips", [0, 1], [0, -90]), move("hips", [0, 1], [(0, 0.92, 0), (0, height, 0)])
    clips = (Clip("Death", fall), Clip("Dive", fall), Clip("Death_Resurrect", fall))
    result = npckit.check(replace(person(), clips=clips))
    (found,) = (gate for gate in result.gates if gate.id == "balance" and gate.clip)
    assert (found.clip, found.status, found.time) == ("Death", status, 1)
