"""Limbs stay out of the body, and hands stay on what they touch."""

from dataclasses import replace
from functools import cache
from itertools import permutations

import numpy as np
import pytest
from scipy.spatial import ConvexHull, KDTree

import npckit
from npckit.anatomy.infer import body_of
from npckit.core import affine, quat
from npckit.core.sampling import sample
from npckit.core.skeleton import Skeleton
from npckit.formats import load
from npckit.motion.adopt import Adoption
from npckit.motion.retarget.poses import BodyMotion

LIBRARY = "humanoids/universal_animation_library/AnimationLibrary_Godot_Standard.gltf"
ADDON = "humanoids/mesh2motion/human-addon-animations.glb"
MAN = "humanoids/mesh2motion/human-male.glb"
MANNEQUINY = "humanoids/mannequiny/mannequiny-0.3.0.glb"
FARMER = "humanoids/quaternius_modular/Farmer.glb"
KNIGHT = "kaykit/characters/Knight.glb"
cached = cache(load)


def played(character, clip, count=25):
    times = np.linspace(0, clip.duration, count)
    return BodyMotion.read(body_of(character), sample(character.skeleton, clip, times))


def both(source, name, target):
    """The motion of a clip on its own body, and on the target."""
    clip = source.clip(name)
    return played(source, clip), played(target, Adoption(source, target).adopt(clip))


def wrists(motion):
    return motion.places[:, [arm.hand for arm in motion.body.rig.arms]]


def reshaped(character, joints, reshape):
    """`character` with `reshape` applied to the skin of `joints`, as far as they weigh on it."""

    def shaped(mesh):
        share = (mesh.weights * np.isin(mesh.joints, joints)).sum(axis=1, keepdims=True)
        return replace(
            mesh, positions=mesh.positions + share * (reshape(mesh.positions) - mesh.positions)
        )

    return replace(character, meshes=tuple(map(shaped, character.meshes)), rig=None)


def with_arms(character, factor):
    """A body in a T-pose, with its arms `factor` times as long from shoulder to wrist."""
    body, skeleton = body_of(character), character.skeleton
    arm = body.rig.arms[0]
    start, end = body.places[[arm.shoulder, arm.hand], 0]

    def stretched(points):
        x = points[:, :1]
        return points + np.sign(x) * (np.abs(x).clip(start, end) - start) * (factor - 1) * [1, 0, 0]

    matrices = affine.inverse(skeleton.inverse_binds)
    matrices[:, :3, 3] = stretched(matrices[:, :3, 3])
    longer = Skeleton(
        skeleton.names,
        skeleton.parents,
        skeleton.pose_from(matrices),
        affine.inverse(matrices),
        skeleton.helpers,
    )
    return replace(reshaped(character, range(len(skeleton)), stretched), skeleton=longer, rig=None)


def test_hands_and_forearms_stay_out_of_a_wide_trunk(corpus):
    """T10, against the convex hull of the trunk's skin in each frame."""
    source, man = cached(corpus / LIBRARY), cached(corpus / MAN)
    rig = body_of(man).rig
    trunk = [rig.pelvis, *rig.spine]
    fat = reshaped(man, trunk, lambda points: points * [1.9, 1, 1])
    body, walk = body_of(fat), source.clip("Walk_Loop")
    arms = body.owned(joint for arm in rig.arms for joint in rig.below(arm.elbow))

    def deepest(clip):
        frames = body.surface.vertices(clip, np.linspace(0, clip.duration, 17))
        hulls = (ConvexHull(frame[body.owned(trunk[:-1])]).equations for frame in frames)
        pairs = zip(frames[:, arms], hulls, strict=True)
        return max(-(at @ hull[:, :3].T + hull[:, 3]).max(axis=1).min() for at, hull in pairs)

    assert deepest(Adoption(source, man).adopt(walk)) > 0.03
    assert deepest(Adoption(source, fat).adopt(walk)) < 0.01


@pytest.mark.parametrize("target", [MAN, MANNEQUINY, FARMER])
def test_hands_that_meet_still_meet(corpus, target):
    """T11."""
    motions = both(cached(corpus / LIBRARY), "Pistol_Idle_Loop", cached(corpus / target))
    theirs, ours = (np.diff(wrists(motion), axis=1) for motion in motions)
    assert np.linalg.norm(ours - theirs, axis=-1).max() < 0.03


@pytest.mark.parametrize("target", [MAN, MANNEQUINY, FARMER])
def test_crossed_arms_stay_crossed_and_out_of_the_chest(corpus, target):
    source, target = cached(corpus / "fbx/pab/crossarms.fbx"), cached(corpus / target)
    clip = Adoption(source, target).adopt(source.clips[0])

    body = body_of(target)
    frames = body.surface.vertices(clip, np.linspace(0.25, 0.65, 5) * clip.duration)
    for arm, other in permutations(body.rig.arms):
        hand = frames[:, body.owned(body.rig.below(arm.hand))]
        sleeve = frames[:, body.owned(other.joints[:-1])]
        assert max(KDTree(b).query(a)[0].min() for a, b in zip(hand, sleeve, strict=True)) < 0.03
        elbow = frames[:, body.owned([arm.shoulder])]
        assert (arm.sign * (elbow.mean(axis=1) - hand.mean(axis=1))[:, 0]).min() > 0.15
    gates = npckit.check(replace(target, clips=(clip,))).gates
    assert next(gate.status for gate in gates if gate.id == "penetration") == "pass"


@pytest.mark.parametrize("factor", [0.85, 1.3])
def test_a_hand_on_a_knee_stays_there(corpus, factor):
    source = cached(corpus / LIBRARY)
    theirs, ours = (
        wrists(motion) - motion.places[:, [leg.knee for leg in motion.body.rig.legs]]
        for motion in both(source, "Sitting_Idle_Loop", with_arms(source, factor))
    )
    assert np.linalg.norm(ours - theirs, axis=-1).max() < 0.03


@pytest.mark.parametrize("factor", [0.85, 1.3])
def test_a_hand_on_the_floor_stays_there(corpus, factor):
    source = cached(corpus / ADDON)
    theirs, ours = map(wrists, both(source, "Pushup", with_arms(source, factor)))
    assert theirs[..., 1].max() < 0.1
    assert np.abs(ours - theirs)[..., 1].max() < 0.015
    assert np.ptp(ours, axis=0).max() < np.ptp(theirs, axis=0).max() + 0.015


@pytest.mark.parametrize("name", ["Punch_Jab", "Pistol_Idle_Loop", "Push_Loop"])
def test_arms_stay_out_of_a_large_head_with_no_jerk(corpus, name):
    source, target = cached(corpus / LIBRARY), cached(corpus / KNIGHT)
    clip = Adoption(source, target).adopt(source.clip(name))
    gates = npckit.check(replace(target, clips=(clip,))).gates
    assert {gate.status for gate in gates if gate.id in ("penetration", "fidelity")} == {"pass"}

    def fastest(character, clip):
        motion = played(character, clip, round(30 * clip.duration) + 1)
        turns = motion.turns[:, [arm.shoulder for arm in motion.body.rig.arms]]
        return np.degrees(quat.distance(turns[1:], turns[:-1]).max())

    assert fastest(target, clip) < fastest(source, source.clip(name)) + 5
