"""Root motion: how far a clip carries the whole body over the ground."""

from dataclasses import dataclass

import numpy as np

from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.core.surface import Surface

# Of the height. A smaller gap between the ends of a clip is a fault of its seam, not travel.
_LEAST_TRAVEL = 0.05
_LEAST_TURN = np.radians(10)


@dataclass(frozen=True, eq=False)
class Travel:
    """The rigid move over the ground that takes a clip's first frame to its last.

    `offset` [3] is how far `joint` goes, with y = 0; `turn` is its change of heading in radians;
    `matrix` [4, 4] is both together, in model space.
    """

    joint: int
    offset: Array
    turn: float
    matrix: Array


def trunk(surface: Surface) -> list[int]:
    """The joints that each carry most of the body, from a root down to where the limbs branch."""
    skeleton = surface.skeleton
    own = np.bincount(surface.owners, minlength=len(skeleton) + 1)[:-1].astype(float)
    if not own.any():
        own[:] = 1
    carried = skeleton.totals(own)
    chain: list[int] = []
    options = np.flatnonzero(skeleton.parents < 0).tolist()
    while options:
        chain.append(max(options, key=lambda joint: carried[joint]))
        options = list(skeleton.children[chain[-1]])
        # Detached feet hang beside the body, so an empty root's branch is not yet the hips.
        most = 0.5 if len(chain) == 1 and not own[chain[-1]] else 0.9
        options = [joint for joint in options if carried[joint] >= most * carried[chain[-1]]]
    return chain


def find_travel(surface: Surface, clip: Clip, height: float) -> Travel | None:
    """The clip's root motion, or None if it plays in place."""
    skeleton = surface.skeleton
    if not len(skeleton):
        return None
    poses = sample(skeleton, clip, np.array([0, 0.5, 1]) * clip.duration)
    matrices = skeleton.model_matrices(poses)
    joints = trunk(surface)
    places, turns, _ = affine.decompose(matrices[:, joints])
    offsets = (places[2] - places[0]) * [1, 0, 1]
    headings = quat.yaw(quat.multiply(turns[1:], quat.inverse(turns[0]))).T.tolist()
    # A root may go one way while the hips take the body back.
    lengths = np.linalg.norm(offsets, axis=1)
    carried = offsets @ (places[2, -1] - places[0, -1]) > 0.5 * lengths**2
    goes = carried & (lengths > _LEAST_TRAVEL * height)
    fleshed = np.isin(joints, surface.owners)
    for row, (halfway, turn) in enumerate(headings):
        # A root that turns all through the clip is steering; a last key that is off is not.
        steers = abs(turn) > _LEAST_TURN and 0.2 < halfway / turn < 0.8
        if not steers or fleshed[row]:
            turn = 0.0
        if turn or goes[row]:
            rotation, start = quat.from_yaw(turn), places[0, row]
            shift = start + offsets[row] - quat.rotate(rotation, start)
            return Travel(joints[row], offsets[row], turn, affine.compose(shift, rotation))
    return None
