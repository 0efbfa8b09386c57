"""A host's weapon pose, as a layer over the clips."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.skeleton import Skeleton
from npckit.formats.bedrock.model import SIGNS, point, rotation
from npckit.runtime.arguments import broadcast, require
from npckit.runtime.overrides import Overrides
from npckit.wardrobe.animation.items import HANDS

BODY = "body"
# From the host's numbers to a bone's: (x, -y, z) as a Bedrock position, and (-pitch, -yaw, roll)
# as angles in Blockbench's axes.
_POSITION, _ROTATION = np.array([1, -1, 1]), np.array([-1, -1, 1])

Channels = Mapping[str, ArrayLike]


class WeaponPoses:
    """Every `who` here has been through `State.select`."""

    def __init__(self, skeleton: Skeleton, overrides: Overrides, grips: list[int]) -> None:
        self._skeleton, self._overrides = skeleton, overrides
        self._grips = np.array(grips, np.int64)
        self._items = {*HANDS, *(skeleton.names[joint] for joint in grips)}
        # Each joint's parent at rest. A glTF's joints have axes of their own; the host's do not.
        turns = np.vstack([skeleton.model_rotations(skeleton.rest), [0, 0, 0, 1]])
        self._above = turns[skeleton.parents]
        matrices = np.concatenate([skeleton.rest_matrices, np.eye(4)[None]])
        self._into = affine.inverse(matrices)[skeleton.parents]

    def clear(self, who: Array) -> None:
        """Leave everything to the clips."""
        self._overrides.clear(who, self._grips)
        self._overrides.set_outer(who, np.eye(4))

    def set(self, who: Array, positions: Channels, rotations: Channels) -> None:
        """Replace their whole pose; or, if any value is refused, change nothing."""
        shifts = {
            name: point(values * _POSITION * SIGNS["translation"])
            for name, values in self._checked("positions", positions, len(who)).items()
        }
        turns = {
            name: rotation(np.degrees(values) * _ROTATION)
            for name, values in self._checked("rotations", rotations, len(who)).items()
        }
        overrides, skeleton, rests = self._overrides, self._skeleton, self._skeleton.rest.rotations
        overrides.clear(who, self._grips)
        if (body := skeleton.indices.get(BODY)) is not None:
            overrides.move(who, body, np.zeros(3))
            overrides.turn(who, body, rests[body])
            overrides.unscale(who, body)
        outer = affine.compose(shifts.pop(BODY, (0, 0, 0)), turns.pop(BODY, (0, 0, 0, 1)))
        overrides.set_outer(who, outer)
        for name, shift in shifts.items():
            joint = skeleton.indices[name]
            overrides.move(who, joint, affine.directions(self._into[joint], shift))
        for name, turn in turns.items():
            joint = skeleton.indices[name]
            above = self._above[joint]
            posed = quat.multiply(turn, quat.multiply(above, rests[joint]))
            overrides.turn(who, joint, quat.multiply(quat.inverse(above), posed))

    def _checked(self, option: str, channels: Channels, count: int) -> dict[str, Array]:
        require(option, channels, Mapping, "three numbers for each joint, by its name")
        for name in channels:
            require(option, name, str, "a joint's name")
            if name in self._items:
                cause = f'"{name}" is no part of a weapon pose, as its offset would apply twice'
                raise NpckitError(cause, place=option, hint="give it to `set_item_offset`")
            if name != BODY:
                self._skeleton.index(name)
        return {
            name: broadcast(f"{option}.{name}", v, count, width=3) for name, v in channels.items()
        }
