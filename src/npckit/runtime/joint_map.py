"""Carrying the poses of a snapshot onto a crowd that holds the same rig in another way."""

from collections.abc import Sequence

import numpy as np

from npckit.core import affine, quat
from npckit.core.agreement import anchor
from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.facing import HALF_TURN
from npckit.runtime.cast import Cast


class JointMap:
    """From saved joints to the crowd's, which may face the other way and have more plain nodes.

    An array of the wrong shape raises `ValueError`.

    Attributes:
        is_same: whether there is nothing to carry.
    """

    def __init__(self, cast: Cast, names: Sequence[str], turned: bool) -> None:
        """Match the `names` of the saved joints. `turned` is as `Cast.turned` was."""
        skeleton, saved = cast.skeleton, set(names)
        bones = {skeleton.names[joint] for joint in np.flatnonzero(~skeleton.helpers)}
        if not (bones <= saved <= skeleton.indices.keys() and 0 < len(saved) == len(names)):
            raise NpckitError("its joints are not this crowd's")
        self.is_same = tuple(names) == skeleton.names and turned == cast.turned
        self._skeleton, self._names = skeleton, names
        self._joints = [skeleton.indices[name] for name in names]
        self._turn = np.array((0, 0, 0, 1) if turned == cast.turned else HALF_TURN, np.float64)

    def spread(self, values: Array) -> Array:
        """Give `values` [n, saved joint, ...] the crowd's joints, with zeros for the others."""
        if values.shape[1:2] != (len(self._joints),):
            raise ValueError(values.shape)
        spread = np.zeros((len(values), len(self._skeleton), *values.shape[2:]), values.dtype)
        spread[:, self._joints] = values
        return spread

    def moving(self, flags: Array) -> Array:
        """Carry rows of `Bank.moving`."""
        spread = self.spread(flags[:, : len(self._joints)])
        return np.pad(spread, ((0, 0), (0, -len(self._skeleton) % 8)))

    def frames(self, frames: Array) -> Array:
        """Carry rows of `Bank.frames`. Joints that were not saved are at rest."""
        if frames.shape[1:] != (3, len(self._joints), 4):
            raise ValueError(frames.shape)
        skeleton, saved = self._skeleton, set(self._names)
        carried = np.zeros((len(frames), 3, len(skeleton), 4), frames.dtype)
        carried[:, 0] = skeleton.rest.rotations
        carried[:, :, self._joints] = frames
        for joint in self._joints:
            parent, above = anchor(skeleton, joint, saved)
            if parent is None:  # it was saved in model space
                turn = quat.multiply(quat.inverse(affine.decompose(above)[1]), self._turn)
                carried[:, 0, joint] = quat.multiply(turn, carried[:, 0, joint])
                carried[:, 1, joint, :3] = quat.rotate(turn, carried[:, 1, joint, :3])
        return carried
