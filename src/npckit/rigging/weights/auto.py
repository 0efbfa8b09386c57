"""Automatic skin weights for a skeleton that is already in place."""

import logging
from dataclasses import replace

import numpy as np

from npckit.anatomy.infer import infer_rig
from npckit.core.character import Character
from npckit.core.errors import NpckitError, located
from npckit.core.topology import join
from npckit.core.weights import SET_WIDTH
from npckit.rigging.boxes import Boxes
from npckit.rigging.weights.blocks import block_weights
from npckit.rigging.weights.bones import bone_segments
from npckit.rigging.weights.boxes import boxes_apart
from npckit.rigging.weights.heat import bone_heat
from npckit.rigging.weights.joints import deforming_joints, require_skeleton
from npckit.rigging.weights.proxy import Proxy
from npckit.rigging.weights.rebind import bound_at_rest, repair_inverse_binds, resting_as_bound
from npckit.rigging.weights.skin import deformable_meshes, weighted_joints, with_influences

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
        proxy = Proxy.of(boxes_apart(deformable_meshes(character)))
        welded, rig = proxy.welded, character.rig or infer_rig(character)
        if not len(skeleton) or not (deforming := deforming_joints(character, welded, rig)).any():
            raise NpckitError(
                "it has no joint to weight its mesh to", hint="`npckit rig` fits some"
            )
    bones = bone_segments(skeleton, welded, deforming, rig)
    weights = bone_heat(welded, bones, rig)
    if Boxes.of(*join(deformable_meshes(character))):
        weights = block_weights(weights, welded, bones, rig)
    notes = tuple(note for note in character.notes if note.id not in _STALE)
    return with_influences(replace(character, notes=notes), *proxy.influences(weights, SET_WIDTH))
