"""Skeletons and weights for figures of boxes, whose limbs lie flat against their trunks."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import npckit
from npckit.core.character import Character
from npckit.core.mesh import Mesh
from npckit.core.topology import join
from npckit.rigging.boxes import Boxes
from support import dolls
from support.figures import box

# In sixteenths of a metre. A name that ends in a dot has a mirrored twin.
UPPER = {
    "head": ((-4, 24, -4), (4, 32, 4)),
    "chest": ((-4, 17, -2), (4, 24, 2)),
    "belly": ((-4, 12, -2), (4, 17, 2)),
    "arm.": ((4, 18.5, -1.5), (7, 24, 1.5)),
    "forearm.": ((4, 12, -1.5), (7, 18.5, 1.5)),
}
PERSON = UPPER | {
    "thigh.": ((0.3, 6.5, -1.8), (3.8, 12, 1.8)),
    "shin.": ((0.3, 1.5, -1.8), (3.8, 6.5, 1.8)),
    "shoe.": ((0.2, 0, -2), (3.9, 1.5, 3.5)),
    "sleeve.": ((3.9, 19, -1.7), (7.2, 24.2, 1.7)),
    "cuff.": ((3.9, 13, -1.7), (7.2, 14, 1.7)),
    "skirt": ((-4.1, 9.5, -2.4), (4.1, 12.5, 2.4)),
    "hair": ((-5, 19, -4.4), (5, 32.3, -3.8)),
    "lock.": ((4, 21, -4), (4.4, 32, -1.6)),
}
SPIRIT = UPPER | {
    "head": ((-4, 24, -2), (4, 32, 6)),
    "nose": ((-1, 25, 6), (1, 28, 8)),
    "waist": ((-3, 6, -2.8), (3, 12, 0.8)),
    "wisp": ((-1.5, 0, -3.4), (1.5, 6, -1)),
}
APE = {
    "head": ((-4, 10, 0), (4, 18, 8)),
    "trunk": ((-4, 6, -8), (4, 11, 3)),
    "foreleg.": ((4, 0, -1), (8, 12, 3)),
    "hind leg.": ((1, 0, -8), (5, 6.5, -4)),
}
COW = {
    "head": ((-3, 15, 5), (3, 21, 12)),
    "trunk": ((-5, 12, -6), (5, 19, 6)),
    "foreleg.": ((1.5, 0, 1.5), (5.5, 12, 5.5)),
    "hind leg.": ((1.5, 0, -5.5), (5.5, 12, -1.5)),
}


def figure(pieces):
    meshes = []
    for name, corners in pieces.items():
        for side, sign in (("l", 1), ("r", -1)) if name.endswith(".") else (("", 1),):
            meshes.append(box(name + side, *np.sort(np.multiply(corners, (sign, 1, 1)), 0) / 16))
    return Character("blocks", meshes=tuple(meshes))


@cache
def person():
    return npckit.rig(figure(PERSON))


def carriers(character, piece):
    mesh = next(mesh for mesh in character.meshes if mesh.name == piece)
    return {character.skeleton.names[joint] for joint in mesh.joints[mesh.weights > 0]}


def test_an_arm_against_the_trunk_turns_at_its_top_and_bends_at_its_seam():
    skeleton = person().skeleton
    assert all(note.id != "unseen_limbs" for note in person().notes)
    for joint, place in (("LeftUpperArm", (5.5, 22.5, 0)), ("RightLowerArm", (-5.5, 18.5, 0))):
        assert np.allclose(16 * skeleton.rest_positions[skeleton.index(joint)], place, atol=0.6)


@pytest.mark.parametrize(
    ("piece", "joint"),
    [
        ("arm.l", "LeftUpperArm"),
        ("sleeve.l", "LeftUpperArm"),
        ("forearm.r", "RightLowerArm"),
        ("cuff.r", "RightLowerArm"),
        ("thigh.l", "LeftUpperLeg"),
        ("shin.l", "LeftLowerLeg"),
        ("shoe.r", "RightFoot"),
        ("skirt", "Hips"),
        ("hair", "Head"),
        ("lock.l", "Head"),
    ],
)
def test_each_piece_goes_whole_to_its_own_joint(piece, joint):
    assert carriers(person(), piece) == {joint}


def test_the_boxes_of_a_trunk_are_at_most_one_joint_apart():
    skeleton = person().skeleton
    (lower,), (upper,) = (carriers(person(), piece) for piece in ("belly", "chest"))
    assert lower in (upper, skeleton.names[skeleton.parents[skeleton.index(upper)]])


def test_legs_of_one_box_keep_their_soles_on_their_feet():
    ape = npckit.rig(figure(APE))
    assert len(ape.rig.legs) == 4 and len(carriers(ape, "trunk")) == 1
    feet = [leg.foot for leg in ape.rig.legs]
    for mesh in (mesh for mesh in ape.meshes if "leg" in mesh.name):
        sole = mesh.positions[:, 1] < 0.01
        assert sole.any() and np.isin(mesh.joints[sole][mesh.weights[sole] > 0], feet).all()


def test_a_leg_of_one_box_bears_weight_whichever_corner_its_faces_start_at():
    ape = npckit.rig(figure(APE))
    meshes = []
    for mesh in ape.meshes:
        first = mesh.positions[mesh.triangles, 1].argmax(axis=1)
        order = (first[:, None] + np.arange(3)) % 3
        meshes.append(replace(mesh, triangles=np.take_along_axis(mesh.triangles, order, axis=1)))
    gates = npckit.check(replace(ape, meshes=tuple(meshes))).gates
    assert [gate.status for gate in gates if gate.id == "balance"] == ["pass"]


def test_four_legs_that_stand_close_walk_without_creeping():
    made = npckit.animate(figure(COW), clips=["Walk"], pack="none")
    assert [clip.name for clip in made.clips] == ["Walk"]


def test_boxes_that_taper_to_the_ground_hide_no_legs():
    assert npckit.rig(figure(SPIRIT)).rig.plan == "floater"


def test_a_turned_box_is_measured_along_its_own_sides():
    plain, turn = (
        box("", (0, 0, 0), (2, 1, 2)),
        np.array([(0.8, 0.6, 0), (-0.6, 0.8, 0), (0, 0, 1)]),
    )
    boxes = Boxes.of(*join([Mesh("", plain.positions @ turn, plain.triangles)]))
    assert np.allclose(boxes.halves, (0.5, 1, 1), atol=1e-6)
    assert np.allclose(boxes.gaps(np.array([(1, 0.5, 1), (1, 3, 1)]) @ turn), (0, 2), atol=1e-6)


def test_a_smooth_body_with_a_box_is_no_block_figure():
    assert Boxes.of(*join([*dolls.rigged().meshes, box("", (0, 0, 0), (0.1, 0.1, 0.1))])) is None
