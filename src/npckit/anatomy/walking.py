"""Clips as evidence of anatomy: legs are what a body walks on, and it walks towards its front."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.kinds import kind_by_name, says_back
from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.sampling import keyed_poses

_MOST_CLIPS, _FRAMES = 3, 24
# Of a limb's length: a tip this near the lowest is on the ground, and one always this far is not.
_DOWN, _ALOFT = 0.08, 0.3
# Of the same: the least that a walking foot goes to and fro.
_LEAST_STROKE = 0.1


@dataclass(frozen=True, eq=False)
class Walking:
    """What P pairs of limbs do in a body's walks and runs.

    Attributes:
        steps, aloft: bool [P]. Both tips stroke along the ground, or neither ever comes near it.
        course: [3], the way that the steps carry the body. It is of length 1 where they all agree.
    """

    steps: Array
    aloft: Array
    course: Array


def watch_walks(
    body: Body, pairs: Sequence[tuple[int, int]], up: Array, clips: Sequence[Clip]
) -> Walking:
    """Follow the tips of `pairs` of limbs through the plainest gaits among `clips`."""
    gaits = [c for c in clips if (c.kind or kind_by_name(c.name)) in ("walk", "run") and c.duration]
    gaits = sorted(
        (c for c in gaits if not (c.layer or says_back(c.name))), key=lambda c: len(c.name)
    )
    if not gaits or not pairs:
        return Walking(np.zeros(len(pairs), bool), np.zeros(len(pairs), bool), np.zeros(3))
    tops = np.array(pairs)
    lasts = np.array([[body.path(top)[-1] for top in pair] for pair in pairs])
    local = affine.points(affine.inverse(body.matrices[lasts]), body.ends[lasts])
    poses = [keyed_poses(body.skeleton, clip, _FRAMES) for clip in gaits[:_MOST_CLIPS]]
    matrices = np.array([body.skeleton.model_matrices(each) for each in poses])
    # [clip, frame, pair, side, 3], over each limb's length.
    tips = affine.points(matrices[:, :, lasts], local)
    lengths = body.reach[tops] + 1e-12
    heights = tips @ up
    heights = (heights - heights.min(axis=(1, 2, 3), keepdims=True)) / lengths
    swings = (tips - matrices[..., :3, 3][:, :, tops]) / lengths[..., None]
    swings -= (swings @ up)[..., None] * up
    strokes = np.linalg.norm(np.ptp(swings, axis=1), axis=-1) > _LEAST_STROKE
    steps = (((heights < _DOWN).mean(axis=1) > 0.2) & strokes).all(axis=(0, 2))
    # A foot goes forwards while it is high, and back while it is low.
    moves, lifts = (
        np.diff(swings, axis=1)[:, :, steps],
        (heights[:, 1:] + heights[:, :-1])[:, :, steps],
    )
    lifts -= lifts.mean(axis=1, keepdims=True)
    course = np.einsum("cfps,cfpsi->i", lifts, moves)
    course /= np.linalg.norm(lifts) * np.linalg.norm(moves) + 1e-12
    return Walking(steps, (heights > _ALOFT).all(axis=(0, 1, 3)), course)
