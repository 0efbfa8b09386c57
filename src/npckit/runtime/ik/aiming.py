"""Arm IK and look-at IK: hands that reach for targets, and heads that look at them.

Each follows its target in angles about its own rest direction, at a limited rate. So it is exactly
on a target that moves steadily, and never jumps or takes the short way through the body.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import quat, two_bone
from npckit.core.arrays import Array, unit
from npckit.core.rig import Arm
from npckit.runtime.ik.legs import local, pole_vector
from npckit.runtime.ik.settings import IKSettings
from npckit.runtime.posing import LANES

# A `target` in the world, and the weight that was `given`. The `weight` fades to that, and `at` is
# where the limb has got to: two angles, and for an arm the fraction of its length.
AIM = np.dtype([("target", "f4", 3), ("at", "f4", 3), ("given", "f4"), ("weight", "f4")])

# Radians from forwards and outwards that an arm may point. Beyond lies its own back.
_ARM_CONE = np.radians(135)
# Fractions of an arm's length between which its hand stays: neither folded flat nor locked.
_NEAREST, _FURTHEST = 0.15, 0.999
_X, _Y, _Z = np.eye(3)


class JointTile:
    """Some characters' joints, in the layout of `PosePass.adjust`."""

    def __init__(self, joints: Array, rows: Array) -> None:
        self._joints = joints
        self._blocks, self._lanes = np.divmod(rows[:, None], LANES)

    def matrices(self, joints: Array | list[int]) -> Array:
        """Gather the world matrices [n, k, 3, 4] of `joints`. Joint -1 is the placement."""
        found: Array = self._joints[self._blocks, np.add(joints, 1), :, self._lanes]
        return found.reshape(*found.shape[:2], 3, 4).astype(np.float64)

    def carried(self, joint: int, vector: Array) -> Array:
        """Transform a `vector` [4] from a joint's space to the world, [n, 3]."""
        result: Array = self.matrices([joint])[:, 0] @ vector
        return result

    def turn(self, joints: Array, rotations: Array, pivots: Array) -> None:
        """Turn `joints` by `rotations` [n, 4] about `pivots` [n, 3]."""
        matrices = self.matrices(joints)
        matrices[..., 3] -= pivots[:, None]
        matrices = quat.to_matrix(rotations)[:, None] @ matrices
        matrices[..., 3] += pivots[:, None]
        flat = matrices.reshape(*matrices.shape[:2], 12)
        self._joints[self._blocks, joints + 1, :, self._lanes] = flat


@dataclass(frozen=True, eq=False)
class _LimbFrame:
    """Three directions of body space, as the joint above a limb carries them: `axes` [3, 3]."""

    joint: int
    axes: Array

    @classmethod
    def above(cls, body: Body, top: int, forward: Array) -> "_LimbFrame":
        joint, axes = int(body.rig.parents[top]), np.array([np.cross(_Y, forward), _Y, forward])
        if joint < 0:
            return cls(joint, axes @ body.rig.frame[:3, :3])
        return cls(joint, np.array([local(body, joint, axis, 0)[:3] for axis in axes]))

    def posed(self, tile: JointTile) -> Array:
        """Return the posed axes [n, 3, 3], whose rows are left, up and forward in the world."""
        _, up, forward = np.moveaxis(tile.matrices([self.joint])[:, 0, :, :3] @ self.axes.T, 2, 0)
        left, forward = unit(np.cross(up, forward)), unit(forward)
        return np.stack([left, np.cross(forward, left), forward], axis=1)


class ArmIK:
    """Two-bone IK for an arm with an elbow. The joint `tip` carries the point `end` [4]."""

    def __init__(self, body: Body, arm: Arm, elbow: int) -> None:
        self._body, self._arm, self.joints = body, arm, [arm.shoulder, elbow]
        number = [limb for limb in body.rig.free_limbs if limb.side == arm.side].index(arm)
        self.name = arm.side + (str(number + 1) if number else "")
        self.tip = arm.joints[-1]

    @cached_property
    def end(self) -> Array:
        """The wrist; or else the knuckles, or the far end of the last bone."""
        body, arm = self._body, self._arm
        end = body.places[self.tip]
        if arm.hand is None:
            below = list(body.skeleton.children[self.tip])
            end = body.places[below].mean(axis=0) if below else body.ends[self.tip]
            # A bare skeleton's last bone has no length, so it is taken to match the one before.
            end = end if body.reach[self.tip] else 2 * end - body.places[arm.shoulder]
        return local(body, self.tip, end, 1)

    @cached_property
    def frame(self) -> _LimbFrame:
        """The axes about which it aims, with forward half way out to its side."""
        return _LimbFrame.above(self._body, self._arm.shoulder, unit(_Z + self._arm.sign * _X))

    @cached_property
    def bend(self) -> Array:
        """The way [4] that the elbow juts, in the shoulder's space."""
        return pole_vector(self._body, self._arm, (self._body.matrices[self.tip] @ self.end)[:3])

    @cached_property
    def _below(self) -> list[Array]:
        return [np.flatnonzero(self._body.skeleton.subtree(joint)) for joint in self.joints]

    def aim(self, tile: JointTile, aims: Array, most: Array, settings: IKSettings) -> None:
        """Move `aims["at"]` by no more than `most` [n] radians, and pose the arm there."""
        frame, bend, below = self.frame, self.bend, self._below
        axes, end = frame.posed(tile), tile.carried(self.tip, self.end)
        shoulder, elbow = np.moveaxis(tile.matrices(self.joints)[..., 3], 1, 0)
        length = _length(elbow - shoulder) + _length(end - elbow) + 1e-12
        wanted = _to_frame(axes, aims["target"] - shoulder)
        angle = np.arctan2(_length(wanted[:, :2]), wanted[:, 2:])
        fraction = np.clip(_length(wanted) / length, _NEAREST, _FURTHEST)
        goal = np.hstack([unit(wanted[:, :2]) * np.minimum(angle, _ARM_CONE), fraction])
        at = _follow(aims, goal, most)
        swing = quat.from_rotvec(np.cross(_Z, at * (1, 1, 0)))
        target = shoulder + _from_frame(axes, quat.rotate(swing, _Z)) * at[:, 2:] * length
        # The elbow hangs down when the arm is forwards, and swings with it from there.
        elbow_way = _from_frame(axes, quat.rotate(swing, -_Y))
        bend = tile.carried(self.joints[0], bend)
        reach = two_bone.solve(shoulder, elbow, end, target, elbow_way, bend=bend)
        flex = quat.multiply(quat.inverse(reach.upper), reach.lower)
        tile.turn(below[1], _scale_rotation(flex, aims["weight"][:, None]), elbow)
        tile.turn(below[0], _scale_rotation(reach.upper, aims["weight"][:, None]), shoulder)


class LookAtIK:
    """The neck and the head, which divide a turn evenly. `tip` and `end` are as for `ArmIK`."""

    end = np.array([0.0, 0, 0, 1])

    def __init__(self, body: Body, head: int) -> None:
        self.joints, self.tip = [*body.rig.neck, head], head
        self.frame = _LimbFrame.above(body, self.joints[0], _Z)
        self.gaze = local(body, head, _Z, 0)
        self._below = [np.flatnonzero(body.skeleton.subtree(joint)) for joint in self.joints]

    def aim(self, tile: JointTile, aims: Array, most: Array, settings: IKSettings) -> None:
        """Move `aims["at"]` by no more than `most` [n] radians, and turn the head there."""
        axes = self.frame.posed(tile)
        now = _yaw_pitch(_to_frame(axes, tile.carried(self.tip, self.gaze)))
        limits = np.radians([settings.look_yaw, settings.look_pitch, 0])
        pivots = tile.matrices(self.joints)[..., 3]
        eye = pivots[:, -1]
        # A neck carries the head aside as it turns, which changes the way to the target.
        for again in range(3 if len(self.joints) > 1 else 1, 0, -1):
            goal = np.clip(_yaw_pitch(_to_frame(axes, aims["target"] - eye)), -limits, limits)
            if again > 1:
                step, eye = self._step(axes, now, goal, np.ones((len(goal), 1))), pivots[:, -1]
                for index in range(len(self.joints) - 2, -1, -1):
                    eye = pivots[:, index] + quat.rotate(step, eye - pivots[:, index])
        step = self._step(axes, now, _follow(aims, goal, most), aims["weight"][:, None])
        for index in reversed(range(len(self.joints))):
            tile.turn(self._below[index], step, pivots[:, index])

    def _step(self, axes: Array, now: Array, goal: Array, weights: Array) -> Array:
        """Divide the rotation between two bearings among the joints: [n, 4], in the world."""
        turn = quat.to_rotvec(quat.multiply(_facing(goal), quat.inverse(_facing(now))))
        return quat.from_rotvec(_from_frame(axes, turn) * weights / len(self.joints))


def aimers_of(body: Body) -> list[ArmIK | LookAtIK]:
    """List the head, if `body` has one, and then its arms that have elbows."""
    rig = body.rig
    heads = [] if rig.head is None else [LookAtIK(body, rig.head)]
    return [*heads, *(ArmIK(body, a, a.elbow) for a in rig.free_limbs if a.elbow is not None)]


def _length(vectors: Array) -> Array:
    result: Array = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return result


def _to_frame(axes: Array, vectors: Array) -> Array:
    result: Array = (axes * vectors[:, None]).sum(axis=2)
    return result


def _from_frame(axes: Array, vectors: Array) -> Array:
    result: Array = (axes * vectors[:, :, None]).sum(axis=1)
    return result


def _yaw_pitch(vectors: Array) -> Array:
    """Convert directions [n, 3] to yaw, pitch and 0, in radians."""
    x, y, z = vectors.T.copy()
    return np.column_stack([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z)), np.zeros(len(x))])


def _facing(bearings: Array) -> Array:
    yaw, pitch = bearings[:, :1], bearings[:, 1:2]
    return quat.multiply(quat.from_rotvec(_Y * yaw), quat.from_rotvec(-_X * pitch))


def _follow(aims: Array, goal: Array, most: Array) -> Array:
    gap = goal - aims["at"]
    aims["at"] += gap * np.minimum(1, most[:, None] / (_length(gap) + 1e-12))
    at: Array = aims["at"].astype(np.float64)
    return at


def _scale_rotation(rotations: Array, fractions: Array) -> Array:
    return quat.from_rotvec(quat.to_rotvec(rotations) * fractions)
