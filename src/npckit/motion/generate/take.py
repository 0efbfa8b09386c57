"""Posing a skeleton over the frames of a clip, whatever its joints' own axes are.

Everything is in body space: +Y up, +Z the creature's front and +X its left. A joint's orientation
is its turn from the base pose, so every joint starts unturned.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.clip import Clip, Kind
from npckit.core.rig import Rig
from npckit.core.sampling import bake
from npckit.core.skeleton import Pose, Skeleton
from npckit.motion.keys import RATE

Joint = int | str


class Take:
    """F frames that start in the `base` pose (by default, at rest) and are posed in place.

    Args:
        steps: between frames; by default `RATE` a second.
        rig: gives body space, and the joint that each follows, whatever its parent may be.

    Attributes:
        phase: [F], from 0 at the first frame to 1 at the last.
    """

    def __init__(
        self,
        skeleton: Skeleton,
        seconds: float,
        *,
        steps: int | None = None,
        base: Pose | None = None,
        rig: Rig | None = None,
    ) -> None:
        self.skeleton, self.seconds = skeleton, float(seconds)
        self.phase = np.linspace(0, 1, (round(seconds * RATE) if steps is None else steps) + 1)
        self._base = skeleton.rest if base is None else base
        self._rig = rig or Rig(skeleton, skeleton.rest)
        to_body = self._rig.frame
        matrices = np.concatenate([to_body @ skeleton.model_matrices(self._base), to_body[None]])
        self._places = matrices[:, :3, 3]
        self._from_parent = matrices[skeleton.parents, :3, :3]
        self._to_parent = affine.inverse(matrices[skeleton.parents])[:, :3, :3]
        axes = self._from_parent @ quat.to_matrix(self._base.rotations)
        # An axis of rotation changes its sign in a mirror.
        handedness = np.sign(np.linalg.det(axes))[:, None, None]
        self._axes = unit(axes.transpose(0, 2, 1)) * handedness
        self._turns = np.tile(quat.IDENTITY, (len(skeleton), len(self.phase), 1))
        self._shifts = np.zeros((len(skeleton), len(self.phase), 3))
        self._growths = np.ones((len(self.phase), len(skeleton), 3))
        self._placed: dict[int, tuple[Array, Array]] = {}

    def sine(self, cycles: float = 1, delay: float = 0.0) -> Array:
        """Return a wave [F] of `cycles` periods, which rises through 0 at the phase `delay`."""
        result: Array = np.sin(2 * np.pi * cycles * (self.phase - delay))
        return result

    def rest(self, joint: Joint) -> Array:
        """Return the place [3] of `joint` in the base pose."""
        position: Array = self._places[self._index(joint)]
        return position

    def position(self, joint: Joint) -> Array:
        """Return the places [F, 3] of `joint` now."""
        return self._place(self._index(joint))[0]

    def orientation(self, joint: Joint) -> Array:
        """Return the turns [F, 4] of `joint` now."""
        return self._place(self._index(joint))[1]

    def move(self, joint: Joint, offset: Array) -> None:
        """Shift `joint` by `offset` [F, 3]."""
        index = self._index(joint)
        above = self.orientation(self._rig.parents[index])
        self._shifts[index] += quat.rotate(quat.inverse(above), offset)
        self._forget(index)

    def turn(self, joint: Joint, rotation: Array) -> None:
        """Turn `joint` further by `rotation` [F, 4], about the body's axes as it carries them."""
        index = self._index(joint)
        self._turns[index] = quat.multiply(self._turns[index], rotation)
        self._forget(index)

    def orient(self, joint: Joint, orientation: Array) -> None:
        """Give `joint` the `orientation` [F, 4]."""
        self.turn(joint, quat.multiply(quat.inverse(self.orientation(joint)), orientation))

    def swing(self, joint: Joint, rotation: Array, pivot: Array | None = None) -> None:
        """Turn `joint` by `rotation` [F, 4] about axes that stand still, through `pivot` [F, 3]."""
        if pivot is not None:
            lever = self.position(joint) - pivot
            self.move(joint, quat.rotate(rotation, lever) - lever)
        self.orient(joint, quat.multiply(rotation, self.orientation(joint)))

    def swell(self, joint: int, factor: Array) -> None:
        """Scale `joint` by `factor` [F]. `position` leaves that out for the joints below it."""
        self._growths[:, joint] *= np.reshape(factor, (-1, 1))

    def stretch(self, joint: int, factor: Array) -> None:
        """Scale `joint` by `factor` [F] along whichever of its axes is upright, at one volume."""
        upright = self._axes[joint, :, 1] ** 2
        self._growths[:, joint] *= factor[:, None] ** (1.5 * upright - 0.5)

    def reset(self, joints: Iterable[int]) -> None:
        """Put `joints` back as the base pose has them in their parents."""
        for joint in joints:
            self._turns[joint], self._shifts[joint] = quat.IDENTITY, 0
            self._forget(joint)

    def pin_ends(self, give: Array) -> None:
        """Make the first and the last frame the base pose. The change fades as `give` [F] rises."""
        end, weight = np.where(self.phase < 0.5, 0, -1), 1 - give[:, None]
        self._shifts -= weight * self._shifts[:, end]
        back = quat.from_rotvec(-weight * quat.to_rotvec(self._turns[:, end]))
        self._turns = quat.multiply(back, self._turns)
        self._placed.clear()

    def departures(self, poses: Pose) -> tuple[Array, Array]:
        """Measure `poses` [..., J, ...] from the base: rotation vectors and shifts [..., J, 3]."""
        frame, parents = self._rig.frame, self._rig.parents
        base = frame @ self.skeleton.model_matrices(self._base)
        turned = affine.decompose(
            frame @ self.skeleton.model_matrices(poses) @ affine.inverse(base)
        )[1]
        above = np.where(parents[:, None] < 0, quat.IDENTITY, turned[..., parents, :])
        moves = poses.translations - self._base.translations
        return (
            quat.to_rotvec(quat.multiply(quat.inverse(above), turned)),
            np.einsum("jab,...jb->...ja", self._from_parent, moves),
        )

    def poses(self) -> Pose:
        """Return the frames [F, J, ...] as the skeleton takes them."""
        turns, shifts, parents = self._turns.copy(), self._shifts.copy(), self.skeleton.parents
        # A detached joint is keyed to stay with the one that it grows from.
        for joint in np.flatnonzero(self._rig.parents != parents).tolist():
            origin, above = self._place(parents[joint])
            position, orientation = self._place(joint)
            turns[joint] = quat.multiply(quat.inverse(above), orientation)
            shifts[joint] = quat.rotate(quat.inverse(above), position - origin)
            shifts[joint] -= self._places[joint] - self._places[parents[joint]]
        axes = turns[..., :3] @ self._axes.transpose(0, 2, 1)
        own = unit(np.concatenate([axes, turns[..., 3:]], axis=-1)).transpose(1, 0, 2)
        moves = (shifts @ self._to_parent.transpose(0, 2, 1)).transpose(1, 0, 2)
        return Pose(
            self._base.translations + moves,
            quat.multiply(self._base.rotations, own),
            self._base.scales * self._growths,
        )

    def clip(self, name: str, kind: Kind, *, loop: bool) -> Clip:
        """Bake the take into a generated clip."""
        channels = bake(self.skeleton, self.phase * self.seconds, self.poses())
        return Clip(name, channels, kind=kind, loop=loop, origin="generated")

    def _index(self, joint: Joint) -> int:
        return self.skeleton.index(joint) if isinstance(joint, str) else int(joint)

    def _place(self, joint: int) -> tuple[Array, Array]:
        if joint < 0:
            return np.zeros((len(self.phase), 3)), np.tile(quat.IDENTITY, (len(self.phase), 1))
        if joint not in self._placed:
            parent = int(self._rig.parents[joint])
            origin, above = self._place(parent)
            offset = self._places[joint] - self._places[parent] + self._shifts[joint]
            position = origin + quat.rotate(above, offset)
            self._placed[joint] = position, quat.multiply(above, self._turns[joint])
        return self._placed[joint]

    def _forget(self, joint: int) -> None:
        if self._placed.pop(joint, None):
            for child in [j for j in self._placed if self._rig.parents[j] == joint]:
                self._forget(child)


def vector(x: ArrayLike = 0, y: ArrayLike = 0, z: ArrayLike = 0) -> Array:
    """Stack vectors [..., 3] from components that broadcast."""
    return np.stack(np.broadcast_arrays(*map(np.asarray, (x, y, z))), axis=-1).astype(float)


def degrees(x: ArrayLike = 0, y: ArrayLike = 0, z: ArrayLike = 0) -> Array:
    """Make rotations [..., 4]: a pitch about X, then a roll about Z, then a turn about Y.

    A positive pitch tips the top forwards, a roll raises the left side, a turn goes left.
    """
    return quat.from_euler(np.radians(vector(y, z, x)), "YZX")
