"""Retargeting beyond the trunk and legs: fingers, twist joints, wings, props, morphs and losses."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import rig_of
from npckit.core import quat
from npckit.core.arrays import unit
from npckit.core.clip import Channel, Clip
from npckit.core.mesh import Morph
from npckit.core.sampling import sample, sample_channel
from npckit.motion.retarget import Retargeter
from support.figures import move, turn
from support.mixamo import FINGERS, mixamo
from support.rigs import beast, chain, human

X, Y, Z = np.eye(3)
ENDS = [0, 1]
CURLS = (87, 54, 26)


def fist(prefix=""):
    channels = (
        turn(f"{prefix}LeftHand{finger}{n}", ENDS, [0, angle], unit(np.cross(way, -Y)))
        for finger, (_, way, _) in FINGERS.items()
        for n, angle in enumerate(CURLS, 1)
    )
    return Clip("Fist", (*channels, turn(f"{prefix}LeftArm", ENDS, [0, -30], Y)))


def retarget(source, clip, target):
    return Retargeter(source, target).retarget(clip)


def last(character, clip):
    """By joint name: its place, its turn in the model, and its turn on its parent."""
    skeleton, pose = character.skeleton, sample(character.skeleton, clip, 1.0)[0]
    arrays = skeleton.model_matrices(pose)[:, :3, 3], skeleton.model_rotations(pose), pose.rotations
    return [dict(zip(skeleton.names, array, strict=True)) for array in arrays]


def degrees(turn):
    return np.degrees(quat.angle(turn))


def unlike(character):
    """With names that no other rig here shares, and that still say what each joint is."""
    names = tuple(f"{name}_jnt" for name in character.skeleton.names)
    return replace(character, skeleton=replace(character.skeleton, names=names))


def dropped(source, clip, target):
    merged = npckit.merge(target, replace(source, name="moves", clips=(clip,)), fix=False)
    return [note.message for note in merged.notes if note.id == "dropped"]


@pytest.mark.parametrize("skinned", [True, False])
def test_each_finger_joint_drives_its_namesake(skinned):
    """T4."""
    source, target = mixamo("mixamorig:", skinned=skinned), mixamo(leg=0.35)
    pairs = Retargeter(source, target).bone_map
    assert all(theirs == f"mixamorig:{ours}" for ours, theirs in pairs.items())
    bends = last(target, retarget(source, fist("mixamorig:"), target))[2]
    for finger in FINGERS:
        got = [degrees(bends[f"LeftHand{finger}{n}"]) for n in (1, 2, 3)]
        assert got == pytest.approx(CURLS, abs=0.1)


@pytest.mark.parametrize("names", [lambda same: same, unlike], ids=["like", "unlike"])
@pytest.mark.parametrize("bind", [{"curl": 35}, {"roll": -80}, {"curl": 20, "roll": 45}])
def test_thumbs_and_fingers_aim_as_the_sources_do_whatever_the_bind_pose(names, bind):
    source, target = mixamo(), names(mixamo(leg=0.35, **bind))
    theirs = last(source, fist())[0]
    ours = last(target, retarget(source, fist(), target))[0]
    ours = {name.removesuffix("_jnt"): place for name, place in ours.items()}
    for name in (f"{s}Hand{f}{n}" for s in ("Left", "Right") for f in FINGERS for n in "1234"):
        wrist = name[: name.index("Hand") + 4]
        assert ours[name] - ours[wrist] == pytest.approx(theirs[name] - theirs[wrist], abs=0.001)


def test_one_finger_drives_them_all():
    source, target = mixamo(fingers=["Thumb", "Index"]), mixamo(leg=0.35)
    stranger = unlike(target)
    bends = last(stranger, retarget(source, fist(), stranger))[2]
    assert degrees(bends["LeftHandRing2_jnt"]) == pytest.approx(CURLS[1], abs=0.1)


@pytest.mark.parametrize("rolling", ["LeftForeArm", "LeftHand"])
def test_twist_joints_take_their_part_of_the_roll(rolling):
    rows = [
        (f"{bone}Twist{n}.L", f"{bone}.L", (x, 1.4, 0), (x + 0.04, 1.4, 0))
        for bone, n, x in (("Arm", 1, 0.265), ("ForeArm", 1, 0.54), ("ForeArm", 2, 0.62))
    ]
    source, target = mixamo(), mixamo(more=rows)
    clip = Clip("Roll", (turn("LeftArm", ENDS, [0, 40]), turn(rolling, ENDS, [0, 90])))
    turns = last(target, retarget(source, clip, target))[1]
    rolls = {"ArmTwist1": 10, "Arm": 40, "ForeArm": 40, "ForeArmTwist1": 70, "ForeArmTwist2": 100}
    for name, roll in (rolls | {"Hand": 130}).items():
        assert np.degrees(quat.to_rotvec(turns[f"Left{name}"])) == pytest.approx(X * roll, abs=0.5)


def test_a_twist_joint_that_a_like_rig_keys_is_kept_as_keyed():
    rows = [("ForeArmTwist.L", "ForeArm.L", (0.58, 1.4, 0), (0.62, 1.4, 0))]
    source, target = mixamo(more=rows), mixamo(more=rows, curl=10)
    clip = Clip("Roll", (turn("LeftHand", ENDS, [0, 90]), turn("LeftForeArmTwist", ENDS, [0, 70])))
    assert degrees(last(target, retarget(source, clip, target))[1]["LeftForeArmTwist"]) == (
        pytest.approx(70, abs=0.1)
    )


def winged(*, arms, span=0.3):
    wing = [(0.06 + span * n, 1.3, -0.12) for n in range(4)]
    made = mixamo(fingers=(), more=chain("Spine1", "Wing1.L Wing2.L Wing3.L", wing))
    skeleton = made.skeleton
    tops = np.array([name.endswith("Shoulder") and not arms for name in skeleton.names])
    kept = ~skeleton.subtrees(tops)
    skeleton, numbers = skeleton.only(kept)
    meshes = (mesh.renumbered(numbers[:-1]) for mesh in made.meshes if kept[mesh.joints[0, 0]])
    return replace(made, skeleton=skeleton, meshes=tuple(meshes))


FLAP = Clip("Flap", (turn("LeftWing1", ENDS, [0, 50], Z), turn("Head", ENDS, [0, 20])))
WAVE = Clip("Wave", (turn("LeftArm", ENDS, [0, 70], Z), turn("Head", ENDS, [0, 20])))


def test_arms_drive_arms_and_wings_drive_wings():
    source, target = winged(arms=True), unlike(winged(arms=True, span=0.2))
    both = Clip("Both", (FLAP.channels[0], WAVE.channels[0]))
    turns = last(target, retarget(source, both, target))[1]
    assert [degrees(turns[f"Left{name}_jnt"]) for name in ("Wing1", "Arm")] == (
        pytest.approx([50, 70], abs=0.5)
    )


def test_a_wing_drives_no_arm_which_hangs_instead_and_the_loss_is_named():
    source, target = winged(arms=False), mixamo()
    places = last(target, retarget(source, FLAP, target))[0]
    for side in ("Left", "Right"):
        assert unit(places[f"{side}Hand"] - places[f"{side}Arm"])[1] < -0.9
    assert dropped(source, FLAP, target) == [
        '"Flap" of moves: rig does not get the turns of "LeftWing1"'
    ]


@pytest.mark.parametrize("arms", [True, False])
def test_wings_that_nothing_drives_stay_as_in_their_own_idle(arms):
    folded = turn("LeftWing1", ENDS, [60, 60], Y)
    target = replace(winged(arms=arms), clips=(Clip("Idle", (folded,)),))
    bends = last(target, retarget(mixamo(), WAVE, target))[2]
    assert quat.distance(bends["LeftWing1"], folded.values[0]) < 1e-3


def test_a_second_pair_of_arms_follows_the_first():
    lower = [(x, 1.15, 0) for x in (0.2, 0.46, 0.7, 0.79)]
    target = mixamo(fingers=(), more=chain("Spine1", "Arm2.L ForeArm2.L Hand2.L", lower))
    assert len(rig_of(target).arms) == 4
    turns = last(target, retarget(mixamo(), WAVE, target))[1]
    assert [degrees(turns[n]) for n in ("LeftArm", "LeftArm2")] == pytest.approx([70, 70], abs=0.5)


def test_six_legs_drive_six_each_its_own():
    source, target = beast(pairs=3), beast(pairs=3, height=0.4)
    lifts = Clip("Lift", (turn("upper1.L", ENDS, [0, 50], Z),))
    places = last(target, retarget(source, lifts, target))[0]
    raised = [name for name in places if name.startswith("paw") and places[name][1] > 0.1]
    assert raised == ["paw1.L"]


def test_a_jaw_and_a_hands_prop_follow_under_other_names():
    def built(jaw, prop):
        head, hand = (0, 1.54, 0.03), (0.76, 1.38, 0)
        rows = [(jaw, "Head", head, (0, 1.5, 0.12)), (f"{prop}.L", "Hand.L", hand, None)]
        return mixamo(more=rows, roll=-60 * (jaw == "Jaw"))

    source, target = built("LowerJaw", "Weapon"), unlike(built("Jaw", "Prop"))
    clip = Clip("Bite", (turn("LowerJaw", ENDS, [0, 30]), turn("LeftWeapon", ENDS, [0, 70], Y)))
    turns = last(target, retarget(source, clip, target))[1]
    assert degrees(turns["Jaw_jnt"]) == pytest.approx(30, abs=0.1)
    in_hand = quat.multiply(turns["LeftProp_jnt"], quat.inverse(turns["LeftHand_jnt"]))
    assert np.degrees(quat.to_rotvec(in_hand)) == pytest.approx(70 * Y, abs=0.5)
    assert dropped(source, clip, target) == []


def with_morphs(character, **names):
    """Its first meshes renamed as the keys, each with morphs of the names given."""
    meshes = list(character.meshes)
    for index, (name, morphs) in enumerate(names.items()):
        own = tuple(Morph(each, 0 * meshes[index].positions, weight=0.25) for each in morphs)
        meshes[index] = replace(meshes[index], name=name, morphs=own)
    return replace(character, meshes=tuple(meshes))


@pytest.mark.parametrize("leg", [0.42, 0.3], ids=["copied", "retargeted"])
def test_morphs_go_by_name_across_meshes_and_those_left_over_are_named(leg):
    source = with_morphs(mixamo(), Face=["smile", "sneer", "morph_2"], Lids=["blink"])
    target = with_morphs(
        mixamo(leg=leg), Skin=["blink", "frown", "smile", "morph_2"], Teeth=["smile"]
    )
    face = Channel("Face", "weights", ENDS, [[0, 0, 0], [1, 0.5, 1]])
    lids = Channel("Lids", "weights", [0, 0.3, 0.4], [[0], [1], [0]], "STEP")
    clip = Clip("Talk", (face, lids))
    (got,) = npckit.merge(target, replace(source, clips=(clip,)), fix=False).clips
    weights = {c.target: c for c in got.channels if c.path == "weights"}
    times = np.array([0.2, 0.35, 0.8])
    wanted = np.column_stack([[0, 1, 0], [0.25] * 3, times, [0.25] * 3])
    assert sample_channel(weights["Skin"], times) == pytest.approx(wanted)
    assert sample_channel(weights["Teeth"], times)[:, 0] == pytest.approx(times)
    assert dropped(source, clip, target) == [
        '"Talk" of moves: rig does not get the morphs "sneer", "morph_2"'
    ]


def test_each_kind_of_lost_motion_is_named_once_for_all_takes():
    source = mixamo(fingers=["Thumb", "Index"])
    head = source.skeleton.rest.translations[source.skeleton.index("Head")]
    channels = (
        *(c for c in fist().channels if c.target in source.skeleton.names),
        move("Head", ENDS, [head, head + 0.1 * Y]),
        Channel("Spine", "scale", ENDS, [[1, 1, 1], [1.3, 1, 1]]),
    )
    takes = tuple(Clip(name, channels) for name in "ABCDE")
    merged = npckit.merge(human(), replace(source, name="moves", clips=takes), fix=False)
    start = '"A", "B", "C" and 2 more of moves: rig does not get the '
    assert [note.message.removeprefix(start) for note in merged.notes if note.id == "dropped"] == [
        'turns of "LeftHandThumb1", "LeftHandIndex1"',
        'translations of "Head"',
        'scale keys of "Spine"',
    ]


def test_a_copy_names_the_joints_that_the_target_lacks():
    source = mixamo(more=[("Cape", "Spine2", (0, 1.4, -0.1), (0, 0.9, -0.1))])
    clip = Clip("Wave", (*WAVE.channels, turn("Cape", ENDS, [0, 30])))
    assert dropped(source, clip, mixamo()) == [
        '"Wave" of moves: rig does not get the motion of "Cape"'
    ]
    assert dropped(source, WAVE, mixamo()) == []
