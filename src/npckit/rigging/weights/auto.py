"""Automatic skin weights for a skeleton that is already in place."""

import logging
from dataclasses import replace

import numpy as np

from npckit.core.character import Character
from npckit.core.errors import NpckitError, located
from npckit.core.weights import SET_WIDTH
from npckit.rigging.weights.bones import bone_segments
from npckit.rigging.weights.heat import bone_heat
from npckit.rigging.weights.joints import deforming_joints, require_skeleton
from npckit.rigging.weights.rebind import bound_at_rest, repair_inverse_binds, resting_as_bound
from npckit.rigging.weights.skin import deformable_meshes, weighted_joints, with_weights
from npckit.rigging.weights.welded import WeldedMesh

# Heat reaches everywhere. Weights below this fade out, and are gone at half of it.
_FAINT = 0.05
# What a reader said of the weights that are being replaced.
_STALE = ("unweighted", "weights", "influences")


def prepare_for_weighting(character: Character) -> Character:
    """Rest and bind `character`, whose skeleton is to be kept, in the pose it was modelled in.

    A skeleton that cannot move this body is refused.
    """
    character = repair_inverse_binds(character)
    require_skeleton(character)
    skeleton = character.skeleton
    posed = not np.allclose(skeleton.rest_matrices @ skeleton.inverse_binds, np.eye(4), atol=1e-4)
    if posed and not weighted_joints(character).any():
        # Only weights can bring a mesh along from the space that it was bound in.
        character = auto_weights(character)
    return resting_as_bound(character) or bound_at_rest(character)


def auto_weights(character: Character) -> Character:
    """Compute new skin weights by bone heat, in the bind pose. Rigid props stay as they are.

    Where it has weights already, the joints that carry none (controls, end markers) get none.
    """
    character = repair_inverse_binds(character)
    skeleton = character.skeleton
    logging.getLogger("npckit").info("weighting %s", character.name)
    with located(character.source):
        welded = WeldedMesh.of(deformable_meshes(character))
        if not len(skeleton) or not (deforming := deforming_joints(character, welded)).any():
            raise NpckitError(
                "it has no joint to weight its mesh to", hint="`npckit rig` fits some"
            )
    bones = bone_segments(skeleton, welded, deforming)
    weights = bone_heat(welded, bones) @ np.eye(len(skeleton))[bones.joints]
    # Among very many joints even the heaviest weight can be faint, and it must stay.
    faint = np.minimum(_FAINT, weights.max(axis=1, keepdims=True))
    weights = np.where(weights < faint, np.maximum(0, 2 * weights - faint), weights)
    notes = tuple(note for note in character.notes if note.id not in _STALE)
    return with_weights(
        replace(character, notes=notes), weights[welded.topology.vertices], SET_WIDTH
    )
