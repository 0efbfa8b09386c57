"""Automatic skin weights for a skeleton that is already in place."""

from dataclasses import replace

import numpy as np

from npckit.core.character import Character
from npckit.core.errors import located
from npckit.rigging.weights.bones import bones_of, likely_deforming
from npckit.rigging.weights.heat import bone_heat
from npckit.rigging.weights.hull import Hull
from npckit.rigging.weights.skin import skinned, weight_table


def auto_weights(character: Character) -> Character:
    """`character` with new weights on every mesh, worked out in the bind pose.

    Where it has weights already, the joints that carry none (controls, end markers) get none.
    """
    skeleton = character.skeleton
    with located(character.source):
        hull = Hull.of(character.meshes)
    deforming = weight_table(character.meshes, len(skeleton)).any(axis=0)
    if deforming.sum() < 2:
        deforming = likely_deforming(skeleton, hull)
    bones = bones_of(skeleton, hull, deforming)
    shares = bone_heat(hull, bones) @ np.eye(len(skeleton))[bones.joints]
    faint = 0.05
    shares = np.where(shares < faint, np.maximum(0, 2 * shares - faint), shares)
    return replace(character, meshes=skinned(character.meshes, shares[hull.topology.vertices]))
