"""Posing a cast member over the frames of a clip. Its joints are unturned at rest."""

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import quat, two_bone
from npckit.core.arrays import Array
from npckit.core.clip import Clip, Kind
from npckit.core.sampling import bake
from npckit.core.skeleton import Pose, Skeleton

# Keys a second. With fewer, a planted foot strays by millimetres between them.
_RATE = 60


class Take:
    """F frames that start at rest and are posed in place, parents first.

    Attributes:
        phase: [F], from 0 at the first frame to 1 at the last.
    """

    def __init__(self, skeleton: Skeleton, seconds: float) -> None:
        self.skeleton = skeleton
        self.phase = np.linspace(0, 1, round(seconds * _RATE) + 1)
        self._times = self.phase * seconds
        self._translations = np.tile(skeleton.rest.translations, (len(self.phase), 1, 1))
        self._rotations = np.tile(skeleton.rest.rotations, (len(self.phase), 1, 1))

    def sine(self, cycles: int = 1, delay: float = 0.0) -> Array:
        """[F]: a wave that fits the take `cycles` times and rises through 0 at phase `delay`."""
        result: Array = np.sin(2 * np.pi * cycles * (self.phase - delay))
        return result

    def rest(self, joint: str) -> Array:
        """[3]: where `joint` is at rest, in model space."""
        position: Array = self.skeleton.rest_positions[self.skeleton.index(joint)]
        return position

    def position(self, joint: str) -> Array:
        """[F, 3]: where `joint` is now, in model space."""
        return self.skeleton.model_matrices(self._poses())[:, self.skeleton.index(joint), :3, 3]

    def orientation(self, joint: str) -> Array:
        """[F, 4]: how `joint` is turned now, in model space."""
        return self.skeleton.model_rotations(self._poses())[:, self.skeleton.index(joint)]

    def move(self, joint: str, offset: Array) -> None:
        """Shift `joint` by `offset` [F, 3], in its parent's space."""
        self._translations[:, self.skeleton.index(joint)] += offset

    def turn(self, joint: str, rotation: Array) -> None:
        """Turn `joint` further by `rotation` [F, 4], about its own axes."""
        index = self.skeleton.index(joint)
        self._rotations[:, index] = quat.multiply(self._rotations[:, index], rotation)

    def orient(self, joint: str, orientation: Array) -> None:
        """Give `joint` the `orientation` [F, 4] in model space."""
        self.turn(joint, quat.multiply(quat.inverse(self.orientation(joint)), orientation))

    def reach(self, end: str, target: Array, pole: Array, *, bend: Array) -> None:
        """Bring `end` to `target` [F, 3] with the two bones above it, as `two_bone.solve` does."""
        chain = self.skeleton.lineage(self.skeleton.index(end))[-3:]
        root, middle, tip = self.skeleton.rest_positions[chain]
        upper, lower = (self.skeleton.names[joint] for joint in chain[:2])
        moved = target - self.position(upper) + root
        turns = two_bone.solve(root, middle, tip, moved, pole, bend=bend)
        self.orient(upper, turns.upper)
        self.orient(lower, turns.lower)

    def clip(self, name: str, kind: Kind, *, loop: bool) -> Clip:
        """The take as a generated clip."""
        channels = bake(self.skeleton, self._times, self._poses())
        return Clip(name, channels, kind=kind, loop=loop, origin="generated")

    def _poses(self) -> Pose:
        return Pose(self._translations, self._rotations, np.ones_like(self._translations))


def vector(x: ArrayLike = 0, y: ArrayLike = 0, z: ArrayLike = 0) -> Array:
    """[..., 3] from components that broadcast."""
    return np.stack(np.broadcast_arrays(*map(np.asarray, (x, y, z))), axis=-1).astype(float)


def degrees(x: ArrayLike = 0, y: ArrayLike = 0, z: ArrayLike = 0) -> Array:
    """Rotations [..., 4]: a pitch about X, then a roll about Z, then a turn about Y."""
    return quat.from_euler(np.radians(vector(y, z, x)), "YZX")
