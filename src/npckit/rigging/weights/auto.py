"""Automatic skin weights for a skeleton that is already in place."""

import logging
from dataclasses import replace

import numpy as np

from npckit.core.character import Character
from npckit.core.errors import NpckitError, located
from npckit.core.weights import SET_WIDTH
from npckit.rigging.weights.bones import bones_of
from npckit.rigging.weights.heat import bone_heat
from npckit.rigging.weights.hull import Hull
from npckit.rigging.weights.joints import deforming_joints, require_skeleton
from npckit.rigging.weights.rebind import bound_at_rest, resting_as_bound, with_true_binds
from npckit.rigging.weights.skin import carrying, flexible, with_weights

# Heat reaches everywhere. Shares below this fade out, and are gone at half of it.
_FAINT = 0.05
# What a reader said of the weights that are being replaced.
_STALE = ("unweighted", "weights", "influences")


def ready_to_weight(character: Character) -> Character:
    """`character`, whose skeleton is to be kept, resting and bound in the pose it was modelled in.

    A skeleton that cannot move this body is refused.
    """
    character = with_true_binds(character)
    require_skeleton(character)
    skeleton = character.skeleton
    posed = not np.allclose(skeleton.rest_matrices @ skeleton.inverse_binds, np.eye(4), atol=1e-4)
    if posed and not carrying(character).any():
        # Only weights can bring a mesh along from the space that it was bound in.
        character = auto_weights(character)
    return resting_as_bound(character) or bound_at_rest(character)


def auto_weights(character: Character) -> Character:
    """`character` with new weights, worked out in the bind pose. Rigid props stay as they are.

    Where it has weights already, the joints that carry none (controls, end markers) get none.
    """
    character = with_true_binds(character)
    skeleton = character.skeleton
    logging.getLogger("npckit").info("weighting %s", character.name)
    with located(character.source):
        hull = Hull.of(flexible(character))
        if not len(skeleton) or not (deforming := deforming_joints(character, hull)).any():
            raise NpckitError(
                "it has no joint to weight its mesh to", hint="`npckit rig` fits some"
            )
    bones = bones_of(skeleton, hull, deforming)
    shares = bone_heat(hull, bones) @ np.eye(len(skeleton))[bones.joints]
    # Among very many joints even the heaviest share can be faint, and it must stay.
    faint = np.minimum(_FAINT, shares.max(axis=1, keepdims=True))
    shares = np.where(shares < faint, np.maximum(0, 2 * shares - faint), shares)
    notes = tuple(note for note in character.notes if note.id not in _STALE)
    return with_weights(replace(character, notes=notes), shares[hull.topology.vertices], SET_WIDTH)
