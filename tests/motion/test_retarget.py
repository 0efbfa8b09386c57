from dataclasses import replace

import numpy as np
import pytest

from npckit.anatomy.contact import Contact
from npckit.anatomy.infer import body_of
from npckit.core import affine, quat
from npckit.core.arrays import unit
from npckit.core.character import Character
from npckit.core.clip import Clip, Event
from npckit.core.errors import NpckitError
from npckit.core.sampling import sample, still
from npckit.core.skeleton import Skeleton
from npckit.core.surface import Surface
from npckit.core.transform import transform
from npckit.motion.copy import copy_obstacle
from npckit.motion.retarget import Retargeter
from support import figures
from support.figures import box, move, turn
from support.rigs import beast, chain, human, rig, scrambled, turned, with_other_axes

TIMES = np.linspace(0, 1, 31)


def retarget(source, clip, target):
    return Retargeter(source, target).retarget(clip)


def places(character, clip, *names, times=TIMES):
    skeleton = character.skeleton
    matrices = skeleton.model_matrices(sample(skeleton, clip, times))
    return [matrices[:, skeleton.index(name), :3, 3] for name in names]


def vertices(character, clip):
    return Surface.of(character).vertices(clip, TIMES)


def lively():
    """The box biped, with a walk in which every part of it turns."""
    character = figures.biped()
    ends = [0, 1]
    upper = (
        turn("spine", ends, [-20, 25], (0, 1, 0)),
        turn("head", ends, [10, -15]),
        turn("upperarm.l", ends, [-50, 10], unit(np.array([0.5, -0.3, 1]))),
        turn("lowerarm.l", ends, [-10, -80], (0, 1, 0)),
        turn("hand.l", ends, [40, -40]),
    )
    return character, Clip("Walk", figures.walk().channels + upper)


def test_a_t_pose_straightens_an_a_pose_and_keeps_the_mesh():
    """M1."""
    source, target = human(), human(arm_drop=45)
    before = Surface.of(target).rest.copy()
    clip = retarget(source, Clip("Pose", still(source.skeleton, 1.0)), target)
    shoulder, elbow, hand = (
        p[0] for p in places(target, clip, "upperarm.L", "forearm.L", "hand.L")
    )
    assert hand == pytest.approx([0.7, 1.4, 0], abs=0.003)
    vertex = np.flatnonzero(Surface.of(target).owners == target.skeleton.index("upperarm.L"))[0]
    for now, name in ((shoulder, "upperarm.L"), (elbow, "forearm.L")):
        rest = target.skeleton.rest_positions[target.skeleton.index(name)]
        distance = np.linalg.norm(vertices(target, clip)[0, vertex] - now)
        assert distance == pytest.approx(np.linalg.norm(before[vertex] - rest), abs=1e-5)
    assert np.array_equal(Surface.of(target).rest, before)


def test_feet_stay_planted_on_shorter_legs():
    """M6, with the box biped's legs of 0.42 + 0.42 m grown to 0.45 + 0.45 m."""
    source = transform(figures.biped(), scale=0.45 / figures.BONE)
    duration = figures.SPEED * 0.45 / figures.BONE / 1.2
    quicker = (replace(c, times=c.times * duration) for c in source.clip("Walk").channels)
    walk = Clip("Walk", tuple(quicker), speed=1.2, direction=(0.0, 1.0))
    target = human(thigh=0.3, shin=0.15, sole=0.03, thickness=0.015)
    clip = retarget(source, walk, target)
    assert clip.speed == pytest.approx(0.6, abs=0.02)
    contact = Contact(body_of(target), clip)
    assert contact.sink().value < 0.003
    assert contact.hover("walk").value < 0.003
    assert contact.slide("walk", True)[0].value < 0.003

    names = {"upperleg": "thigh", "lowerleg": "shin", "foot": "foot"}
    copied = [
        replace(c, target=f"{names[c.target[:-2]]}.{c.target[-1].upper()}")
        for c in walk.channels
        if c.path == "rotation"
    ]
    assert Contact(body_of(target), Clip("Walk", tuple(copied))).hover("walk").value > 0.01


@pytest.mark.parametrize("yaw", [0, 90, 180])
@pytest.mark.parametrize("scale", [1, 100])
def test_names_axes_units_and_facing_make_no_difference(yaw, scale):
    """A limb twisted about its own length would move the corners of its box."""
    source, clip = lively()
    other = transform(turned(with_other_axes(source), (0, yaw, 0)), scale=scale)
    target = scrambled(other)[0]
    got = vertices(target, retarget(source, clip, target)) / scale
    wanted = quat.rotate(quat.from_yaw(np.radians(yaw)), vertices(source, clip))
    assert np.abs(got - wanted).max() < 0.004


def test_a_source_may_be_turned_bare_or_posed():
    source, clip = lively()
    source = replace(source, clips=(clip,))
    target = human(arm_drop=40, spine=4)
    wanted = vertices(target, retarget(source, clip, target))
    stride = sample(source.skeleton, clip, 0.3)[0]
    posed = replace(source, skeleton=replace(source.skeleton, rest=stride))
    for other in (turned(source, (0, 90, 0)), turned(source, (-90, 0, 0)), posed):
        got = vertices(target, retarget(other, other.clips[0], target))
        assert np.abs(got - wanted).max() < 0.002
    bare = vertices(target, retarget(replace(source, meshes=()), clip, target))
    assert np.abs(bare - wanted).max() < 0.02


def test_a_target_with_a_mirrored_joint_moves_alike():
    source, clip = lively()
    skeleton = source.skeleton
    flips = np.tile(np.eye(4), (len(skeleton) + 1, 1, 1))
    flips[np.flatnonzero(skeleton.subtree(skeleton.index("upperarm.l"))), 0, 0] = -1
    rest = skeleton.rest
    local = flips[skeleton.parents] @ affine.compose(rest.translations) @ flips[:-1]
    mirrored = replace(
        skeleton,
        rest=type(rest)(*affine.decompose(local)),
        inverse_binds=flips[:-1] @ skeleton.inverse_binds,
    )
    target = replace(source, skeleton=mirrored)
    got = vertices(target, retarget(source, clip, target))
    assert np.abs(got - vertices(source, clip)).max() < 0.004


def test_a_detached_foot_stays_on_its_shin_and_drives_an_attached_one():
    source, clip = lively()
    attached, detached = human(), human(detached=True)
    there = retarget(source, clip, detached)
    wanted = vertices(attached, retarget(source, clip, attached))
    assert np.abs(vertices(detached, there) - wanted).max() < 1e-4
    assert np.abs(vertices(attached, retarget(detached, there, attached)) - wanted).max() < 0.005


def test_knees_bend_forwards_even_if_bound_bowed_or_locked_back():
    source, clip = lively()
    for knee in ((0.14, 0.5, 0), (0.1, 0.5, -0.03)):
        rows = [
            *chain(None, "hips spine head", [(0, y, 0) for y in (0.9, 1.1, 1.5, 1.8)]),
            *chain("hips", "a.L b.L c.L", [(0.1, 0.9, 0), knee, (0.1, 0.08, 0), (0.1, 0, 0.2)]),
        ]
        target = rig(rows)
        got = retarget(source, clip, target)
        hip, middle, ankle = places(target, got, "a.L", "b.L", "c.L")
        assert np.all(np.cross(middle - hip, ankle - middle)[:, 0] > 0)
        thigh = sample(target.skeleton, got, TIMES).rotations[:, target.skeleton.index("a.L")]
        assert np.all(quat.rotate(thigh, np.eye(3)[0])[:, 0] > 0.98)
        assert Contact(body_of(target), got).sink().value < 0.003


def test_legs_with_no_knee_swing_and_keep_to_the_ground():
    source, clip = lively()
    rows = [
        *chain(None, "hips head", [(0, y, 0) for y in (0.4, 0.9, 1.2)]),
        ("leg.L", "hips", (0.1, 0.4, 0), (0.1, 0, 0.01)),
    ]
    target = rig(rows)
    contact = Contact(body_of(target), retarget(source, clip, target))
    assert max(contact.sink().value, contact.hover("walk").value) < 0.005
    assert np.ptp(vertices(target, contact.clip)[:, -8:, 2].mean(axis=1)) > 0.08


def test_hands_stay_out_of_a_wide_belly():
    source, target = human(), human()
    hanging = Clip("Idle", (turn("upperarm.L", [0, 1], [-85, -85], (0, 0, 1)),))
    belly = box("belly", (-0.4, 0.75, -0.3), (0.4, 1.25, 0.3), target.skeleton.index("spine0"))
    fat = replace(target, meshes=(*target.meshes, belly, replace(belly, name="coat")))
    assert places(target, retarget(source, hanging, target), "hand.L")[0][0, 0] < 0.26
    assert places(fat, retarget(source, hanging, fat), "hand.L")[0][0, 0] > 0.38


def test_a_thinner_body_still_lies_on_the_ground():
    source, target = human(thickness=0.2), human()
    lying = Clip("Lie", (turn("hips", [0, 1], [-90, -90]), move("hips", [0, 1], [(0, 0.2, 0)] * 2)))
    assert places(target, retarget(source, lying, target), "hips")[0][0, 1] < 0.05


def test_travel_scales_with_the_legs_and_the_record_is_kept():
    source, target = beast(), beast(height=0.25)
    times = np.linspace(0, 1, 121)
    path = source.skeleton.rest_positions[0] + np.outer(times, (0, 0, 2))
    events = (Event("step", 0.5),)
    clip = Clip(
        "Go",
        (move("hips", times, path),),
        "walk",
        True,
        speed=2.0,
        direction=(0.0, 1.0),
        events=events,
    )
    match = Retargeter(source, target)
    got = match.retarget(clip)
    assert match.scale == pytest.approx(0.2 / 0.45)
    assert np.ptp(places(target, got, "hips")[0][:, 2]) == pytest.approx(2 * match.scale)
    assert (got.kind, got.loop, got.events, got.duration) == ("walk", True, events, 1)
    assert (got.origin, got.edits) == ("edited", ("retargeted from rig",))
    assert got.speed == pytest.approx(2 * match.scale)
    assert max(len(channel.times) for channel in got.channels) == 61


def test_a_layer_stays_sparse():
    wave = Clip("Wave", (turn("upperarm.L", [0, 1], [0, 60], (0, 0, 1)),), layer=True)
    got = retarget(human(), wave, human(arm_drop=45))
    assert {channel.target for channel in got.channels} == {"upperarm.L"}


def test_equal_names_on_different_rigs_are_not_trusted():
    """M5."""
    (source, was), (target, now) = scrambled(human(), 1), scrambled(human(thigh=0.3), 2)
    assert set(source.skeleton.names) == set(target.skeleton.names)
    assert copy_obstacle(source, Clip("Pose", still(source.skeleton, 1.0)), target)
    pairs = Retargeter(source, target).bone_map
    assert len(pairs) == len(target.skeleton) - 1
    assert all(now[ours] == was[theirs] for ours, theirs in pairs.items())


def test_two_candidates_for_the_hips_are_an_error_until_one_is_stated():
    """M4."""
    rows = [
        row
        for p in ("mixamorig:", "mixamorig1:")
        for row in (
            *chain(None, f"{p}Hips {p}Head", [(0, y, 0) for y in (0.9, 1.5, 1.8)]),
            *chain(f"{p}Hips", f"{p}a.L {p}b.L", [(0.1, y, 0) for y in (0.9, 0.5, 0)]),
        )
    ]
    with pytest.raises(NpckitError, match='"mixamorig:Hips" and "mixamorig1:Hips" could each be'):
        Retargeter(rig(rows), human())
    chosen = Retargeter(replace(rig(rows), roles={"hips": "mixamorig1:Hips"}), human())
    assert all(name.startswith("mixamorig1:") for name in chosen.bone_map.values())


def test_a_clip_that_is_not_finite_is_an_error():
    with pytest.raises(NpckitError, match="hips"):
        retarget(human(), Clip("Broken", (move("hips", [0], [(0, np.nan, 0)]),)), human())


def test_a_clip_with_no_matched_track_is_an_error():
    """M4."""
    with pytest.raises(NpckitError, match="moves no joint"):
        retarget(human(), Clip("Other", (turn("propeller", [0, 1], [0, 90]),)), human())


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        (beast(), "it has 2 legs and rig has 4"),
        (rig(chain(None, "a b", [(0, y, 0) for y in (0, 1, 2)])), "no legs were found"),
        (Character("crate"), "crate has no skeleton"),
        (turned(human(), (90, 0, 0)), "does not stand along"),
    ],
)
def test_bodies_that_cannot_be_matched_are_refused(target, reason):
    with pytest.raises(NpckitError, match=reason):
        Retargeter(human(), target)


def with_jaw(character):
    skeleton = character.skeleton
    at = skeleton.rest_positions[skeleton.index("head")] + (0, 0.05, 0.04)
    return replace(
        character,
        meshes=(*character.meshes, box("Jaw", at - 0.02, at + 0.02, len(skeleton))),
        skeleton=Skeleton.create(
            [*skeleton.names, "jaw"],
            [*skeleton.parents, skeleton.index("head")],
            [*skeleton.rest.translations, (0, 0.05, 0.04)],
        ),
    )


def test_a_jaw_follows_on_the_same_rig_at_other_proportions_and_on_another():
    source, target = with_jaw(human()), with_jaw(human(thigh=0.3, shin=0.3))
    clip = Clip("Bite", (turn("head", [0, 1], [0, 40], (0, 1, 0)), turn("jaw", [0, 1], [0, 30])))
    pose = sample(target.skeleton, retarget(source, clip, target), 1.0)[0]
    assert pose.rotations[-1] == pytest.approx(clip.channels[1].values[-1], abs=1e-4)

    names = tuple(name.replace(".", "_") for name in target.skeleton.names)
    stranger = replace(target, skeleton=replace(target.skeleton, names=names))
    assert Retargeter(source, stranger).bone_map["jaw"] == "jaw"


def test_a_body_bound_with_its_legs_apart_does_not_crouch_when_they_come_together():
    source, target = human(), human(stance=0.3)
    clip = retarget(source, Clip("Pose", still(source.skeleton, 1.0)), target)
    hip, ankle = (place[0] for place in places(target, clip, "thigh.L", "foot.L"))
    assert hip - ankle == pytest.approx([0, np.hypot(0.84, 0.3), 0], abs=0.01)
