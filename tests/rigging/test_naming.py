from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import npckit
from npckit.anatomy.infer import rig_of
from npckit.core import affine, quat
from npckit.core.bind import at_rest
from npckit.core.character import Socket
from npckit.core.errors import NpckitError
from npckit.core.joint_edits import with_split_bone
from npckit.core.nodes import with_nodes
from npckit.core.passthrough import Node
from npckit.pipeline.builds.stages import assemble, embody
from npckit.pipeline.recipes.reading import read_recipe
from npckit.rigging.naming import with_standard_names
from support import statues
from support.mixamo import mixamo

STANDARDS = ("mixamo", "unreal", "vrm")
# Joint orientations in the parent's space, as degrees about X, Y and then Z, rounded from a
# character of each standard. Mixamo's is in a T-pose, and Unreal's in an A-pose.
MIXAMO = {
    "LeftShoulder": (98, 90, 0),
    "RightShoulder": (98, -90, 0),
    "LeftArm": (-8, 0, 0),
    "RightArm": (-8, 0, 0),
    "LeftHandThumb1": (27, 1, 31),
    "RightHandThumb1": (27, -1, -31),
    "LeftUpLeg": (1, 0, 180),
    "RightUpLeg": (1, 0, 180),
    "LeftFoot": (52, -1, 0),
    "RightFoot": (53, 1, 0),
    "LeftToeBase": (37, -9, 0),
    "RightToeBase": (36, 9, 0),
}
UNREAL = {
    "root": (-90, 0, 0),
    "pelvis": (90, -90, -90),
    "clavicle_l": (109, 62, 102),
    "upperarm_l": (8, 40, -17),
    "lowerarm_l": (-4, -10, -30),
    "hand_l": (-76, 2, 0),
    "index_01_l": (15, -4, 26),
    "thumb_01_r": (95, 37, 27),
    "thigh_l": (9, -7, -2),
    "thigh_r": (9, -7, 178),
    "ball_l": (0, 0, -92),
    "ball_r": (0, 0, -92),
}


@cache
def fitted(arms="a"):
    return npckit.rig(statues.person(arms))


def rotation(degrees):
    return Rotation.from_euler("xyz", degrees, degrees=True).as_quat()


def surface(character):
    return np.vstack([at_rest(mesh, character.skeleton).positions for mesh in character.meshes])


def posed(character, table, prefix=""):
    """Give the joints' matrices by name, with the local rotations of `table`, or else none."""
    skeleton = character.skeleton
    names = [name.removeprefix(prefix) for name in skeleton.names]
    turns = np.array([rotation(table.get(name, (0, 0, 0))) for name in names])
    matrices = skeleton.model_matrices(replace(skeleton.rest, rotations=turns))
    return dict(zip(names, matrices, strict=True))


def way(matrices, start, end):
    offset = matrices[end][:3, 3] - matrices[start][:3, 3]
    return offset / np.linalg.norm(offset)


@pytest.mark.parametrize(
    ("standard", "line"),
    [
        ("mixamo", "Root Hips Spine Spine1 Spine2 RightShoulder RightArm RightForeArm RightHand"),
        (
            "unreal",
            "root pelvis spine_01 spine_02 spine_03 clavicle_r upperarm_r lowerarm_r hand_r",
        ),
    ],
)
def test_the_hierarchy_is_the_standards(standard, line):
    skeleton = with_standard_names(fitted(), standard).skeleton
    names = [name.removeprefix("mixamorig:") for name in skeleton.names]
    found = [names[joint] for joint in skeleton.lineage(names.index(line.split()[-1]))]
    assert [name for name in found if name in line.split()] == line.split()


@pytest.mark.parametrize("standard", STANDARDS)
def test_the_surface_and_the_rig_stay_and_are_saved(standard, tmp_path):
    before = fitted()
    npckit.save(with_standard_names(before, standard), tmp_path / "named.glb")
    after = npckit.load(tmp_path / "named.glb")
    assert np.allclose(surface(after), surface(before), atol=1e-5)
    for old, new in zip(
        rig_of(before).legs + rig_of(before).arms, after.rig.legs + after.rig.arms, strict=True
    ):
        places = (
            c.skeleton.rest_positions[list(x.joints)] for c, x in ((before, old), (after, new))
        )
        assert np.allclose(*places, atol=1e-5)
        assert np.allclose(old.hinges[0].axis, new.hinges[0].axis, atol=1e-5)
    assert after.roles["leftHand"] == after.skeleton.names[after.rig.arms[0].hand]


@pytest.mark.parametrize("arms", ["t", "a", "hanging"])
def test_mixamos_t_pose_is_a_t_pose_however_the_body_was_modelled(arms):
    matrices = posed(with_standard_names(fitted(arms), "mixamo"), MIXAMO, "mixamorig:")
    for side, outward in (("Left", 1), ("Right", -1)):
        assert way(matrices, f"{side}Arm", f"{side}Hand")[0] * outward > 0.99
        assert way(matrices, f"{side}UpLeg", f"{side}Foot")[1] < -0.99
        assert way(matrices, f"{side}Foot", f"{side}ToeBase")[2] > 0.7
    assert way(matrices, "Hips", "Head")[1] > 0.98


def test_a_long_spine_and_neck_keep_their_other_joints():
    body = fitted()
    for below, name in (("Chest", "Spine1"), ("Chest", "Back"), ("Neck", "Nape")):
        body = with_split_bone(body, body.skeleton.index(below), name)
    named = with_standard_names(body, "mixamo")
    names = [name.removeprefix("mixamorig:") for name in named.skeleton.names]
    spine = [names[joint] for joint in named.rig.spine]
    assert [spine[0], *spine[-3:]] == ["Spine", "Spine1_2", "Spine1", "Spine2"]
    assert [names[joint] for joint in named.rig.neck[:2]] == ["Neck", "Neck_2"]
    assert np.allclose(surface(named), surface(body), atol=1e-5)


def test_unreals_reference_pose_is_its_a_pose():
    matrices = posed(with_standard_names(fitted("t"), "unreal"), UNREAL)
    assert way(matrices, "upperarm_l", "lowerarm_l") @ (0.64, -0.76, -0.07) > 0.97
    assert way(matrices, "lowerarm_l", "hand_l") @ (0.72, -0.55, 0.43) > 0.97
    for side in "lr":
        assert way(matrices, f"thigh_{side}", f"foot_{side}")[1] < -0.97
        assert way(matrices, f"foot_{side}", f"ball_{side}")[2] > 0.6


def test_each_joint_is_rolled_as_mixamos_is():
    skeleton = with_standard_names(mixamo(), "mixamo").skeleton
    for name, turn in zip(skeleton.names, skeleton.rest.rotations, strict=True):
        expected = rotation(MIXAMO.get(name.removeprefix("mixamorig:"), (0, 0, 0)))
        # Its bones point a little otherwise than that character's, which is no roll.
        swing = quat.between(*(quat.rotate(each, np.array([0, 1, 0])) for each in (turn, expected)))
        assert np.degrees(quat.angle(swing)) < 30, name
        assert np.degrees(quat.distance(quat.multiply(swing, turn), expected)) < 12, name
    assert {"mixamorig:LeftHandPinky3", "mixamorig:RightHandThumb1"} <= set(skeleton.names)


def test_hands_and_feet_are_rolled_as_unreals_are():
    skeleton = with_standard_names(mixamo(), "unreal").skeleton
    for name in ("pelvis", "hand_l", "index_01_l", "thumb_01_r", "thigh_r", "ball_l", "ball_r"):
        turn = skeleton.rest.rotations[skeleton.index(name)]
        if name == "pelvis":  # this skeleton has no root
            turn = quat.multiply(rotation((90, 0, 0)), turn)
        assert np.degrees(quat.distance(turn, rotation(UNREAL[name]))) < 35, name


def test_a_hands_axes_follow_its_palm():
    skeleton = with_standard_names(mixamo(roll=-60), "mixamo").skeleton
    palm = skeleton.rest_matrices[skeleton.index("mixamorig:LeftHand"), :3, 2]
    assert palm @ Rotation.from_euler("x", -60, degrees=True).apply((0, -1, 0)) > 0.99


def test_vrm_joints_have_their_roles_as_names_and_no_rotation():
    named = with_standard_names(fitted(), "vrm")
    assert all(named.roles[role] == role for role in ("hips", "chest", "leftUpperArm", "rightToes"))
    assert quat.angle(named.skeleton.rest.rotations).max() < 1e-6
    assert "t_pose" in {note.id for note in named.notes}
    assert "t_pose" not in {note.id for note in with_standard_names(fitted("t"), "vrm").notes}


def test_what_hangs_on_a_joint_stays_in_place_and_a_clashing_node_is_renamed():
    before = replace(fitted(), sockets=(Socket("grip", "LeftHand", (0.1, 0.02, 0)),))
    before = with_nodes(before, [Node("head", "Head", affine.compose((0, 0.2, 0.1)))])
    after = with_standard_names(before, "unreal")

    def places(character):
        skeleton, (socket,), (node,) = (
            character.skeleton,
            character.sockets,
            character.passthrough.nodes,
        )
        hand, head = (skeleton.rest_matrices[skeleton.index(each.joint)] for each in (socket, node))
        return [*affine.points(hand, np.array(socket.position)), *(head @ node.matrix).ravel()]

    assert np.allclose(places(after), places(before))
    assert after.passthrough.nodes[0].name == "head_2"


@pytest.mark.parametrize("standard", ["mixamo", "unreal"])
def test_a_generated_walk_passes(standard):
    walker = npckit.generate(npckit.rig(statues.person("a"), names=standard), clips=["Walk"])
    assert npckit.check(walker).passed


def test_a_recipe_weights_by_its_own_names_and_attaches_by_the_standards(tmp_path):
    npckit.save(statues.person("a"), tmp_path / "person.glb")
    (tmp_path / "person.toml").write_text(
        '[model]\nfile = "person.glb"\n[rig]\nnames = "unreal"\nmarkers = { Head = [0, 0.88, 0] }\n'
        '[rigid.skull]\njoint = "Head"\nlow = [-1, 0.9, -1]\nhigh = [1, 1.1, 1]\n'
        '[sockets]\ngrip = { joint = "hand_r" }\n'
    )
    recipe = read_recipe(tmp_path / "person.toml")
    start = embody(recipe)
    built = assemble(recipe, start=start).character
    assert "LeftHand" in start.body.skeleton.names
    assert (built.rigid[0].joint, built.sockets[0].joint) == ("head", "hand_r")
    assert built.skeleton.rest_positions[built.skeleton.index("head"), 1] == pytest.approx(
        0.88 * 1.8, abs=0.01
    )


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        (statues.person, {"names": "mixmo"}, "no naming standard"),
        (statues.person, {"names": "vrm", "keep_skeleton": True}, "renames a fitted skeleton"),
        (statues.ox, {"names": "unreal"}, "4 legs and 0 arms"),
    ],
)
def test_refusals(body, options, message):
    with pytest.raises(NpckitError, match=message):
        npckit.rig(body(), **options)
