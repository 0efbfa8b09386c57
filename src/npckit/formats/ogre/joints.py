"""The joints that stand for a rig's bones.

OGRE passes scale down axis by axis and applies it to vertices along the model's axes. A glTF joint
can do neither with an uneven scale, so such a bone gets a child, `<bone>_scale`, that lies along
the model's axes and takes its weights and its scale. Only the base file decides which bones get
one: a model and every clip library made for it then have the same joints.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.names import unique
from npckit.core.skeleton import Pose, Skeleton
from npckit.formats.ogre.posing import derived
from npckit.formats.ogre.rigs import Animation, Rig

# Exporters write an even scale with its axes this far apart.
_UNEVEN = 5e-6


@dataclass(frozen=True, eq=False)
class Joints:
    """Bone `b` is joint `b` of `skeleton`, whose rest pose has no scale; helpers come after.

    Attributes:
        bound: [B, ...], OGRE's binding pose in model space.
        skinned: [B], the joint that takes each bone's weights: its own, or its helper.
        exact: bool [B], the bones whose vertices can follow any scale.
        lineage: bool [B, B], whether the second bone is the first or an ancestor of it.
        axes: [B, 3, 3], from a scale along the model's axes to the nearest along the bone's.
    """

    rig: Rig
    skeleton: Skeleton
    bound: Pose
    skinned: Array
    exact: Array
    lineage: Array
    axes: Array


def joints_for(rig: Rig) -> Joints:
    """The joints of `rig`, with the helpers that its own and its borrowed animations need."""
    count, parents, bound = len(rig.names), np.array(rig.parents), derived(rig, rig.bind)
    lineage = np.eye(count, dtype=bool)
    for bone, parent in enumerate(rig.parents):
        if parent >= 0:
            lineage[bone] |= lineage[parent]
    axes = quat.to_matrix(bound.rotations) ** 2
    # A bone with no children that lies along the model's axes can take any scale itself.
    able = (lineage.sum(axis=0) == 1) & (axes.max(axis=1).min(axis=1) > 1 - 1e-11)
    stretched = lineage[:, uneven(rig, (*rig.animations, *rig.borrowed))].any(axis=1)
    helped = np.flatnonzero(stretched & ~able)
    skinned = np.arange(count)
    skinned[helped] = count + np.arange(len(helped))
    names = unique((f"{rig.names[bone]}_scale" for bone in helped), taken=rig.names)
    above = np.vstack([bound.scales, np.ones(3)])[parents]
    skeleton = Skeleton.create(
        (*rig.names, *names),
        np.concatenate([parents, helped]),
        np.vstack([above * rig.bind.translations, np.zeros((len(helped), 3))]),
        rotations=np.vstack([rig.bind.rotations, quat.inverse(bound.rotations[helped])]),
    )
    return Joints(rig, skeleton, bound, skinned, stretched | able, lineage, axes)


def uneven(rig: Rig, animations: Iterable[Animation]) -> Array:
    """bool [B]: the bones that have a key which scales one axis more than another."""
    found = np.zeros(len(rig.names), dtype=bool)
    for animation in animations:
        if tracks := animation.tracks.values():
            bones = np.repeat(
                [rig.bones[h] for h in animation.tracks], [len(t.times) for t in tracks]
            )
            x, y, z = np.concatenate([track.scales for track in tracks]).T
            found[bones[np.maximum(abs(x - y), abs(x - z)) > _UNEVEN]] = True
    return found
