"""Keeping arms out of a larger belly or head than the source's, and tails out of the ground."""

from dataclasses import dataclass

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.motion.retarget.arms import ArmShape
from npckit.motion.retarget.figure import AHEAD, UP, Figure, Motion, aimed, smoothed

# The shares of a part's vertices left out at each side of its bounds: hats, capes and noses.
_TRIM = 0.06
_MOST_SWING = np.radians(45)
_ROUNDS = 6
# Seconds over which a swing eases in and out.
_EASE = 0.05


@dataclass(frozen=True, eq=False)
class _Bulk:
    """An ellipsoid that `joint` carries, with its `centre` and `radii` [3] in the neutral pose."""

    joint: int
    centre: Array
    radii: Array


class Clearance:
    """Keeps the target's `arms` outside its trunk and head, each taken as an ellipsoid."""

    def __init__(self, target: Figure, arms: list[ArmShape]) -> None:
        self.target, self.arms = target, arms
        anatomy, body = target.rig, target.body
        trunk = [target.pelvis, *anatomy.spine]
        parts = [(trunk[len(trunk) // 2], trunk, 1.25)]
        if anatomy.head is not None:
            parts.append((anatomy.head, body.rig.below(anatomy.head), 1.0))
        self._bulks = []
        for joint, joints, stretch in parts:
            if np.isin(body.cloud[1], joints).sum() >= 8:
                low, high = np.quantile(target.flesh(joints), [_TRIM, 1 - _TRIM], axis=0)
                # What hangs on one side only, such as a quiver, does not widen the body.
                middle = target.places[joint, 0]
                half = max(min(middle - low[0], high[0] - middle), 0)
                low[0], high[0] = middle - half, middle + half
                # A trunk is more of a barrel than an egg.
                radii = (high - low) / 2 * [1, stretch, 1] + 1e-6 * body.extent
                self._bulks.append(_Bulk(joint, (low + high) / 2, radii))

    def cleared(self, turns: dict[int, Array], *, rate: float, cyclic: bool) -> dict[int, Array]:
        """`turns` [F, 4] by joint, with each arm swung about its shoulder as far as it must be."""
        if not self._bulks:
            return turns
        target, turns = self.target, dict(turns)
        motion = target.build(turns, {})
        for shape in self.arms:
            shoulder, elbow, wrist = shape.trace(target, motion)
            probes = np.stack([elbow, (elbow + wrist) / 2, wrist, wrist + (wrist - elbow) / 4])
            neutral = (
                np.array([[0, 1, 0], [0, 0.5, 0.5], [0, 0, 1], [0, -0.25, 1.25]]) @ shape.points
            )
            swing, girth = np.zeros_like(shoulder), self._girth(shape)
            for _ in range(_ROUNDS):
                for bulk in self._bulks:
                    radii, turn = bulk.radii + girth, motion.turns[:, bulk.joint]
                    levers = quat.rotate(quat.from_rotvec(swing), probes - shoulder)
                    centre = target.carry(motion, bulk.joint, bulk.centre)
                    inside = quat.rotate(quat.inverse(turn), shoulder + levers - centre) / radii
                    # What is inside in the neutral pose was modelled so, and may stay as deep.
                    allowed = np.minimum(np.linalg.norm((neutral - bulk.centre) / radii, axis=1), 1)
                    depth = np.maximum(allowed[:, None] - np.linalg.norm(inside, axis=-1), 0)
                    push = quat.rotate(turn, unit(inside / radii)) * depth[..., None] * radii.min()
                    steps = np.cross(levers, push) / (np.sum(levers**2, -1, keepdims=True) + 1e-12)
                    swing += steps.sum(axis=0) / np.maximum(np.sum(depth > 0, axis=0), 1)[:, None]
            swing /= np.maximum(np.linalg.norm(swing, axis=1, keepdims=True) / _MOST_SWING, 1)
            # Eased as the body sees it, since a cycle may end turned from how it began.
            hips = motion.turns[:, target.pelvis]
            swing = smoothed(quat.rotate(quat.inverse(hips), swing), _EASE * rate, cyclic=cyclic)
            turn = quat.from_rotvec(quat.rotate(hips, swing))
            for joint in turns.keys() & target.body.rig.below(shape.arm.shoulder):
                turns[joint] = quat.multiply(turn, turns[joint])
        return turns

    def _girth(self, shape: ArmShape) -> float:
        """Most of the forearm's radius: flesh may press a little into flesh."""
        flesh = self.target.flesh([shape.lower]) - shape.points[1]
        off = np.cross(flesh, unit(shape.points[2] - shape.points[1]))
        return 0.7 * float(np.median(np.linalg.norm(off, axis=1)))


def lifted_tail(target: Figure, motion: Motion, ground: float) -> dict[int, Array]:
    """The turns [F, 4] by joint of the tail in `motion`, bent up where it meets the `ground`."""
    turns: dict[int, Array] = {}
    tail = target.rig.tail
    place = motion.places[:, tail[0] if tail else 0]
    for joint in tail:
        bone = target.ends[joint] - target.places[joint]
        off = np.cross(target.flesh([joint]) - target.places[joint], unit(bone))
        # One that was modelled lying on the ground may stay as low.
        level = ground + min(
            np.median(np.linalg.norm(off, axis=1)), max(target.ends[joint, 1] - target.floor, 0)
        )
        way, length = quat.rotate(motion.turns[:, joint], bone), np.linalg.norm(bone)
        rise = np.clip(level - place[:, 1], way[:, 1], length)[:, None]
        # A bone that points straight down goes backwards, as if dragged.
        back = quat.rotate(motion.turns[:, target.pelvis], -AHEAD) * (rise - way[:, 1:2])
        flat = unit((way + back) * (1 - UP)) * np.sqrt(np.maximum(length**2 - rise**2, 0))
        way = flat + UP * rise
        turns[joint], place = aimed(motion.turns[:, joint], bone, way), place + way
    return turns
