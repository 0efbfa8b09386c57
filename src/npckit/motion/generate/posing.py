"""Posing a skinned body, rather than a bare skeleton. All is in body space and metres."""

from collections.abc import Iterable

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.motion.generate.proportions import ALOFT, is_aloft
from npckit.motion.generate.take import Take, vector


class BodyTake(Take):
    """A take that starts in the pose of `body`, and never turns the `locked` joints by `bend`.

    Attributes:
        feet, limbs, carriers: the body's `standing_feet`, `skinned_limbs` and `carriers`.
        aloft: it starts in the air or the water, and so keeps its height.
        headroom: how near the ground it may then come.
        leap: [F], how far a body with no legs is off the ground that it stands on.
    """

    def __init__(
        self, body: Body, locked: frozenset[int], seconds: float = 0.0, steps: int | None = None
    ) -> None:
        super().__init__(body.skeleton, seconds, steps=steps, base=body.pose, rig=body.rig)
        self.body, self.locked = body, locked
        self.feet, self.limbs = landmarks.standing_feet(body), landmarks.skinned_limbs(body)
        self.carriers = landmarks.carriers(body)
        self.aloft, self.leap = is_aloft(body), np.zeros_like(self.phase)
        self.headroom = self.aloft * ALOFT * body.size

    def settled(self) -> "BodyTake":
        """Start a take of one frame from the first pose of this one."""
        return BodyTake(self.body.posed(self.poses()[0]), self.locked)

    def skin(self, vertices: Array) -> Array:
        """Return the places [F, V, 3] of `vertices`."""
        skinned = self.body.surface.subset(vertices).posed(self.poses())
        return np.asarray(skinned @ self.body.rig.frame[:3, :3].T)

    def last_skin(self, vertices: Array) -> Array:
        """Return the places [V, 3] of `vertices` in the last frame."""
        skinned = self.body.surface.subset(vertices).posed(self.poses()[-1:])[0]
        return np.asarray(skinned @ self.body.rig.frame[:3, :3].T)

    def moves(self, frames: int | slice | Array) -> Array:
        """Return [..., J, 4, 4]: how each joint has carried its flesh from the neutral pose."""
        matrices = self.body.rig.frame @ self.skeleton.model_matrices(self.poses()[frames])
        return np.asarray(matrices @ affine.inverse(self.body.neutral.matrices))

    def carry(self, shift: Array, rotation: Array = quat.IDENTITY) -> None:
        """Turn the body about its hips by `rotation` [F, 4], then move it by `shift` [F, 3]."""
        pelvis = self.body.pelvis
        lever = landmarks.hip_centre(self.body) - self.rest(pelvis)
        pivot = self.position(pelvis) + quat.rotate(self.orientation(pelvis), lever)
        for joint in self.carriers:
            self.swing(joint, rotation, pivot)
            self.move(joint, shift)

    def rest_on(self, vertices: Array) -> None:
        """Move the body until the lowest of `vertices` is at its `leap`; if `aloft`, only up."""
        rise = self.leap + self.headroom - self.lowest(vertices)
        self.carry(vector(y=np.maximum(rise, 0) if self.aloft else rise))

    def hold_aloft(self, altitude: float) -> None:
        """Raise or lower all frames alike, until the nearest is `altitude` off the ground."""
        self.carry(vector(y=altitude - self.lowest(np.arange(len(self.body.surface))).min()))

    def lowest(self, vertices: Array) -> Array:
        """Return the height [F] of the lowest of `vertices`."""
        return np.asarray(self.skin(vertices)[..., 1].min(axis=1))

    def from_neutral(self, joint: int) -> Array:
        """Return the turn [4] that takes `joint` from the neutral pose to the base pose."""
        move = self.body.matrices[joint] @ affine.inverse(self.body.neutral.matrices[joint])
        return affine.decompose(move)[1]

    def free(self, joints: Iterable[int | None]) -> list[int]:
        """List those of `joints` that exist and may turn."""
        return [joint for joint in joints if joint is not None and joint not in self.locked]

    def bend(self, joints: Iterable[int | None], rotation: Array) -> None:
        """Divide `rotation` [F, 4] evenly among the `free` ones of `joints`."""
        if free := self.free(joints):
            each = quat.from_rotvec(quat.to_rotvec(rotation) / len(free))
            for joint in free:
                self.turn(joint, each)
