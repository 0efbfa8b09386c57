from functools import cache

import numpy as np
import pytest

from npckit.anatomy.contact import Contact
from npckit.anatomy.infer import body_of
from npckit.core import affine, quat
from npckit.core.arrays import unit
from npckit.core.sampling import sample
from npckit.formats import load
from npckit.motion.retarget import Retargeter

MAGE = "kaykit/characters/Mage.glb"
YETI = "creatures/quaternius/Yeti.gltf"
LIBRARY = "humanoids/universal_animation_library/AnimationLibrary_Godot_Standard.gltf"
WALKS = [
    ("bvh/cmu/02_01.bvh", "02_01", MAGE),
    ("fbx/pab/walk.fbx", "walk", MAGE),
    (LIBRARY, "Walk_Loop", MAGE),
    (LIBRARY, "Walk_Loop", YETI),
    (LIBRARY, "Walk_Loop", "humanoids/vrm/cool_banana.vrm"),
    (LIBRARY, "Walk_Loop", "humanoids/robot_expressive/RobotExpressive.glb"),
    (LIBRARY, "Walk_Loop", "khronos/CesiumMan/CesiumMan.glb"),
    (
        "kaykit/animations/Rig_Medium_MovementBasic.glb",
        "Walking_A",
        "humanoids/mannequiny/mannequiny-0.3.0.glb",
    ),
    ("kaykit/animations/Rig_Large_MovementBasic.glb", "Walking_A", MAGE),
    (YETI, "Walk", "humanoids/mesh2motion/human-male.glb"),
    ("creatures/quaternius/Wolf.glb", "Walk", "khronos/Fox/Fox.glb"),
    ("creatures/mesh2motion/fox-animations.glb", "Walk", "creatures/quaternius/Bull.glb"),
]
cached = cache(load)


@pytest.mark.parametrize(("source", "name", "target"), WALKS)
def test_a_walk_keeps_to_the_ground_with_whole_and_untwisted_limbs(corpus, source, name, target):
    source, target = cached(corpus / source), cached(corpus / target)
    clip = Retargeter(source, target).retarget(source.clip(name))
    body = body_of(target)
    contact = Contact(body, clip)
    feet = [joint for leg in body.rig.legs for joint in body.rig.below(leg.foot)]
    soles = contact.body.surface.subset(np.flatnonzero(np.isin(contact.body.surface.owners, feet)))
    lowest = soles.scan(clip, contact.times).low[:, 1] / contact.body.height
    assert lowest.min() > -0.01
    assert np.median(lowest) < 0.005

    keys = max((channel.times for channel in clip.channels), key=len)
    moves = moved(body, clip, keys)
    for leg in body.rig.legs:
        shin, foot = (
            affine.points(moves[:, joint], body.places[leg.foot])
            for joint in (body.rig.parents[leg.foot], leg.foot)
        )
        assert np.abs(shin - foot).max() < 1e-4 * body.size
    # A limb may twist as much as the artist's does, and a little more where it is aimed anew.
    assert np.all(twists(target, clip, keys) < twists(source, source.clip(name), keys) + 25)


def moved(body, clip, times):
    """[F, J, 4, 4]: how each joint has moved from the neutral pose."""
    skeleton = body.skeleton
    matrices = body.rig.frame @ skeleton.model_matrices(sample(skeleton, clip, times))
    return matrices @ affine.inverse(body.matrices)


def twists(character, clip, times):
    """The most degrees by which each limb's first two bones turn about their own length."""
    body = body_of(character)
    turns = affine.decompose(moved(body, clip, times))[1]
    found = []
    for limb in (*body.rig.legs, *body.rig.free_limbs):
        for joint in limb.joints[:2]:
            bend = quat.multiply(quat.inverse(turns[:, body.rig.parents[joint]]), turns[:, joint])
            along = bend[:, :3] @ unit(body.ends[joint] - body.places[joint])
            found.append(np.degrees(2 * np.arctan2(np.abs(along), np.abs(bend[:, 3]))).max())
    return np.array(found)
