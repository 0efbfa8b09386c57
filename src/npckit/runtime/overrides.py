"""Channels that the game sets itself, over whatever the clips say."""

import numpy as np

from npckit.core.arrays import Array
from npckit.runtime.records import SETS_ROTATION, SETS_SCALE, SETS_TRANSLATION
from npckit.runtime.state import CrowdState

_FLAGS = 7


class Overrides:
    """Only a `SharedSkeleton` has these. Every `who` has been through `CrowdState.select`.

    The column "overrides" is [J, 8]: a quaternion and a translation less rest, both in the parent's
    space, and then which of them count. "outer" is [3, 4], between the model and its placement.
    """

    def __init__(self, state: CrowdState, joints: int) -> None:
        self._state = state
        state.add("overrides", np.float32, (joints, 8))
        state.add("outer", np.float32, (3, 4), default=np.eye(3, 4))

    def clear(self, who: Array, spared: Array) -> None:
        """Leave all joints but those `spared` [k] to the clips."""
        column = self._state["overrides"]
        kept = column[who[:, None], spared]
        column[who] = 0
        column[who[:, None], spared] = kept

    def move(self, who: Array, joint: int, offsets: Array) -> None:
        """Hold `joint` at `offsets` [n, 3] from its place at rest."""
        self._state["overrides"][who, joint, 4:7] = offsets
        self._flag(who, joint, SETS_TRANSLATION)

    def turn(self, who: Array, joint: int, rotations: Array) -> None:
        """Hold `joint` at `rotations` [n, 4]."""
        self._state["overrides"][who, joint, :4] = rotations
        self._flag(who, joint, SETS_ROTATION)

    def unscale(self, who: Array, joint: int) -> None:
        """Hold `joint` at its size at rest."""
        self._flag(who, joint, SETS_SCALE)

    def set_outer(self, who: Array, matrices: Array) -> None:
        """Move the whole of each by `matrices` [n, 4, 4], in model space."""
        self._state["outer"][who] = matrices[..., :3, :]

    def _flag(self, who: Array, joint: int, bit: int) -> None:
        flags = self._state["overrides"][:, joint, _FLAGS]
        flags[who] = flags[who].astype(np.int32) | bit
