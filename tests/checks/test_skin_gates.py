"""`tear`, `stretch` and `penetration`, on a figure of boxes that is weighted and posed here."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import body_of
from npckit.checks.deforming import Frames
from npckit.core.clip import Channel, Clip
from npckit.core.kernels.strain import fill_strains
from support.figures import box, move, turn
from support.rigs import human

GATES = ("tear", "stretch", "penetration")
Z = (0, 0, 1)
RAISE = Clip("Raise", (turn("upperarm.L", [0, 0.6, 1], [0, 80, 0], axis=Z),))


def person(*boxes, arm_drop=0.0):
    """With a trunk, and a box for each (joint, low, high)."""
    thin = human(thickness=0.04, arm_drop=arm_drop)
    rows = (("spine0", (-0.16, 0.9, -0.13), (0.16, 1.45, 0.13)), *boxes)
    more = (box(f"box{i}", *r[1:], thin.skeleton.index(r[0])) for i, r in enumerate(rows))
    return replace(thin, meshes=(*thin.meshes, *more))


def sleeved(joint):
    return person((joint, (0.3, 1.355, -0.045), (0.45, 1.445, 0.045)))


def reweighted(character, name, corners, joint):
    """With those `corners` of the box `name` on `joint`."""
    (mesh,) = (mesh for mesh in character.meshes if mesh.name == name)
    joints = mesh.joints.copy()
    joints[corners, 0] = character.skeleton.index(joint)
    meshes = (replace(m, joints=joints, rigid=False) if m is mesh else m for m in character.meshes)
    return replace(character, meshes=tuple(meshes))


def gates(character, clip, **options):
    result = npckit.check(replace(character, clips=(clip,)), **options)
    return {id: result.gate(id, clip.name) for id in GATES}


def misses(character, clip, **options):
    found = gates(character, clip, **options)
    return {id: gate.status for id, gate in found.items() if gate.status != "pass"}


def test_a_sleeve_that_follows_its_arm_passes():
    assert misses(sleeved("upperarm.L"), RAISE, strict=True) == {}


def test_an_arm_that_leaves_its_sleeve_tears():
    tear = gates(sleeved("spine1"), RAISE, strict=True)["tear"]
    assert tear.status == "fail" and '"upperarm.L"' in tear.message and '"spine1"' in tear.message
    assert tear.time == pytest.approx(0.6, abs=0.04)
    # The sleeve is 0.1 to 0.25 m from the shoulder, which turns by 80 degrees.
    assert 0.13 < tear.value * 1.76 < 0.32
    assert tear.position[0] > 0.15 and tear.position[1] > 1.3


def test_a_hand_that_rests_on_a_hip_may_leave_it():
    hanging = person(("hips", (-0.165, 0.75, -0.04), (0.165, 0.95, 0.04)), arm_drop=90)
    assert misses(hanging, RAISE, strict=True) == {}


def test_a_block_arm_may_leave_the_side_that_it_is_flush_with():
    block = person(("upperarm.L", (0.16, 1.0, -0.13), (0.34, 1.45, 0.13)), arm_drop=90)
    assert gates(block, RAISE)["tear"].value < 0.01


def test_closed_parts_may_turn_on_a_hinge_but_a_seam_may_not_open():
    halves = (
        ("thigh.L", (0.02, 0.5, -0.16), (0.2, 0.6, 0.16)),
        ("shin.L", (0.02, 0.4, -0.16), (0.2, 0.52, 0.16)),
    )
    doll, kneel = person(*halves), Clip("Kneel", (turn("shin.L", [0, 1], [0, 90]),))
    assert gates(doll, kneel)["tear"].status == "pass"
    upright = (np.ptp(m.positions[m.triangles, 1], axis=1) > 0 for m in doll.meshes)
    tubes = (
        replace(m, triangles=m.triangles[kept]) if m.name in ("box1", "box2") else m
        for m, kept in zip(doll.meshes, upright, strict=True)
    )
    assert gates(replace(doll, meshes=tuple(tubes)), kneel)["tear"].status == "warn"


def test_a_vertex_on_the_wrong_limb_stretches():
    wrong = reweighted(person(), "hand.L", [7], "hips")
    stretch = gates(wrong, RAISE, strict=True)["stretch"]
    assert stretch.status == "fail" and stretch.time == pytest.approx(0.6, abs=0.04)
    assert stretch.position[0] > 0.2


@pytest.mark.parametrize(
    ("scale", "status"),
    [((0.1, 1, 0.1), "fail"), ((1, 4, 1), "fail"), ((0.3,) * 3, "pass"), ((0, 0, 0), "pass")],
    ids=["crushed", "drawn out", "shrunk", "hidden"],
)
def test_a_trunk_is_deformed_unless_it_is_scaled_as_a_whole(scale, status):
    channel = Channel("spine0", "scale", np.array([0.0, 1]), np.array([(1, 1, 1), scale]))
    assert gates(person(), Clip("Scale", (channel,)), strict=True)["stretch"].status == status


def across(arm="upperarm.L"):
    return Clip("Across", (turn(arm, [0, 0.4, 1], [0, -125, 0], axis=Z),))


def test_an_arm_in_the_trunk_penetrates():
    found = gates(person(), across(), strict=True)["penetration"]
    assert found.status == "fail" and "spine0" in found.message and "arm.L" in found.where
    # Half the trunk's depth, and half the arm's.
    assert found.value * 1.76 == pytest.approx(0.13 + 0.04, abs=0.04)
    assert abs(found.position[0]) < 0.16 and found.time == pytest.approx(0.4, abs=0.07)


def test_a_leg_in_the_other_penetrates():
    thick = person(
        *(
            (f"shin.{s}", (x - 0.07, 0.1, -0.07), (x + 0.07, 0.5, 0.07))
            for s, x in (("L", 0.1), ("R", -0.1))
        )
    )
    clip = Clip("Cross", (turn("thigh.L", [0, 1], [0, -19], axis=Z),))
    assert misses(thick, clip) == {"penetration": "warn"}


def test_what_overlaps_at_rest_does_not_count():
    fat = person(("spine0", (-0.4, 0.9, -0.3), (0.4, 1.3, 0.3)), arm_drop=90)
    nod = Clip(
        "Nod", (turn("head", [0, 1], [0, 20]), move("hips", [0, 1], [(0, 0.92, 0), (1, 0.92, 0)]))
    )
    assert gates(fat, nod)["penetration"].value < 0.01


@pytest.mark.parametrize(
    ("rig", "clip", "failing"),
    [
        ("authored", "authored", ()),
        ("authored", "retargeted", ()),
        ("authored", "edited", ()),
        ("authored", "generated", ("stretch", "penetration")),
        ("weighted", "authored", ("tear", "stretch")),
        ("fitted", "generated", GATES),
    ],
)
def test_a_miss_fails_where_it_is_our_doing(rig, clip, failing):
    broken = replace(reweighted(sleeved("spine1"), "hand.L", [7], "hips"), rig_origin=rig)
    found = misses(broken, replace(across(), origin=clip))
    assert found == {id: "fail" if id in failing else "warn" for id in GATES}
    assert misses(broken, across(), limits=dict.fromkeys(GATES, 1.0)) == {}


def test_a_walk_is_mended_though_the_skin_is_torn():
    body = person(("hips", (0.055, 0.2, -0.045), (0.145, 0.45, 0.045)))
    walk = npckit.generate(person(), clips=["Walk"]).clip("Walk")
    sunk = (
        c.mapped(np.eye(3), np.array([0, -0.02, 0]))
        if (c.target, c.path) == ("hips", "translation")
        else c
        for c in walk.channels
    )
    torn = replace(body, clips=(Clip("Walk", tuple(sunk)),), rig_origin="weighted")
    fixed = npckit.fix(torn)
    assert fixed.clips[0].origin == "edited"
    assert [gate.id for gate in npckit.check(fixed).failures] == ["tear"]


@pytest.mark.parametrize("seconds", [1, 30])
def test_frames_are_skinned_as_the_surface_is(seconds):
    body = body_of(person())
    frames = Frames(body, Clip("Turn", (turn("spine0", [0, seconds], [0, 90]),)))
    assert frames.times[[0, -1]].tolist() == [0, seconds]
    expected = body.surface.vertices(frames.clip, frames.times)
    assert frames.skin(body.surface) == pytest.approx(expected, abs=1e-6)


def test_strains_are_the_singular_values_of_the_deformation():
    random = np.random.default_rng(0)
    rest, posed = random.normal(size=(3, 3)), random.normal(size=(5, 3, 3))
    out = np.empty((3, 5, 1))
    singles = rest.astype(np.float32), posed.astype(np.float32)
    fill_strains(*singles, np.array([[0, 1, 2]]), np.ones((5, 1)), out)
    gradients = np.linalg.pinv(rest[1:] - rest[0]) @ (posed[:, 1:] - posed[:, :1])
    values = np.linalg.svd(gradients)[1]
    before, after = (np.linalg.norm(p - np.roll(p, 1, -2), axis=-1) for p in (rest, posed))
    expected = values[:, 0], values[:, 0] * values[:, 1], (after - before).max(axis=1).clip(0)
    assert out[..., 0] == pytest.approx(np.array(expected), rel=1e-4)
