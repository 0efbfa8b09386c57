"""One-sided penalties on what a body cannot do: hinge ranges, peak velocities and sway."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, norm, unit
from npckit.core.rig import Hinge, Rig
from npckit.core.surface import Surface
from npckit.motion.plant.dofs import Posed, spin_axes
from npckit.motion.plant.kernels import fill_steps
from npckit.motion.plant.system import Residuals

# A hinge may not straighten past this, in radians, unless the source does.
_LEAST_BEND = 0.15
_RANGE_WEIGHT, _SWAY_WEIGHT, _TURN_WEIGHT, _MOVE_WEIGHT = 10.0, 20.0, 60.0, 150.0
# Factors on the two frames of a step.
STEP = np.array([-1.0, 1.0])[:, None]


def hinge_axes(rig: Rig) -> dict[Hinge, Array]:
    """Express the axis [3] of each limb's hinges in the space of the hinge's joint."""
    axes = spin_axes(rig.frame @ rig.skeleton.model_matrices(rig.neutral))
    limbs = (*rig.legs, *rig.free_limbs)
    return {hinge: unit(axes[hinge.joint] @ hinge.axis) for limb in limbs for hinge in limb.hinges}


@dataclass(frozen=True, eq=False)
class JointLimits:
    """The limits on corrections to `source`, the poses with none.

    Attributes:
        origins: a surface with one vertex at each joint.
        turn, move: the most for any joint in a step, in radians and metres.
        sway: how far the trunk may be shifted over the ground, in metres.
    """

    source: Posed
    origins: Surface
    turn: float
    move: float
    sway: float

    def residuals(self, posed: Posed) -> Iterator[Residuals]:
        """Measure every excess in `posed`."""
        yield self.hinge_ranges(posed)
        yield self.angular_velocity(posed)
        yield self.linear_velocity(posed)
        if posed.dofs.trunk >= 0:
            yield self.trunk_sway(posed)

    @cached_property
    def _hinges(self) -> tuple[Array, Array, Array]:
        """Axes [H, G, 3] among the unknowns, and the least and most [F, H] turn about each."""
        dofs, rotations = self.source.dofs, self.source.poses.rotations
        hinges = {h: a for h, a in hinge_axes(dofs.rig).items() if dofs.group(h.joint) is not None}
        axes = np.zeros((len(hinges), len(dofs), 3))
        least, most = np.zeros((2, len(rotations), len(hinges)))
        for index, (hinge, axis) in enumerate(hinges.items()):
            neutral = dofs.rig.neutral.rotations[hinge.joint]
            turns = quat.to_rotvec(quat.multiply(quat.inverse(neutral), rotations[:, hinge.joint]))
            bends = turns @ axis - hinge.range[0]
            # It stays on the side of straight on which the clip has it.
            side = -1 if bends.mean() < -_LEAST_BEND else 1
            axes[index, dofs.group(hinge.joint)] = side * axis
            least[:, index] = np.minimum(_LEAST_BEND - side * bends, 0)
            most[:, index] = np.maximum(np.ptp(hinge.range) - side * bends, 0)
        return axes, least, most

    def hinge_ranges(self, posed: Posed) -> Residuals:
        """Measure how far each hinge is straighter, or further folded, than it may be."""
        axes, least, most = self._hinges
        turns = np.tensordot(posed.corrections, axes, ((1, 2), (1, 2)))
        excess = (turns - np.clip(turns, least, most)) * _RANGE_WEIGHT
        frames, hinges = np.nonzero(excess)
        slopes = axes[hinges, None] * _RANGE_WEIGHT
        return Residuals(frames[:, None], excess[frames, hinges], lambda: slopes)

    def angular_velocity(self, posed: Posed) -> Residuals:
        """Measure how much too far each joint turns on its parent in each step."""
        joints, parents = posed.dofs.keyed[0], posed.dofs.rig.skeleton.parents
        turns = np.empty((len(posed.corrections) - 1, len(joints), 3))
        fill_steps(joints, posed.poses.rotations, turns)
        excess = norm(turns) - self.turn
        steps, columns = np.nonzero(excess > 0)
        frames, joints = np.column_stack([steps, steps + 1]), joints[columns, None]

        def jacobian() -> Array:
            # The axis of a step's turn is the same in the joint's space before and after it.
            axes = unit(turns[steps, columns])[:, None, None]
            about = (axes @ spin_axes(posed.matrices[frames, joints]))[..., 0, :] * STEP
            own, above = (posed.spin_jacobian(frames, j, about) for j in (joints, parents[joints]))
            slopes: Array = (own - above) * _TURN_WEIGHT
            return slopes

        return Residuals(frames, excess[steps, columns] * _TURN_WEIGHT, jacobian)

    def linear_velocity(self, posed: Posed) -> Residuals:
        """Measure how much too far each joint moves in each step."""
        moves, scale = np.diff(posed.places, axis=0), 1 / posed.dofs.length
        excess = norm(moves) - self.move
        steps, joints = np.nonzero((excess > 0) & posed.dofs.rig.bones)
        frames, along = steps[:, None] + [0, 1], unit(moves[steps, joints])[:, None] * STEP * scale
        return Residuals(
            frames,
            excess[steps, joints] * scale,
            lambda: posed.jacobian(self.origins, frames, joints[:, None], along),
            _MOVE_WEIGHT,
        )

    def trunk_sway(self, posed: Posed) -> Residuals:
        """Measure how much too far the trunk is shifted over the ground in each frame."""
        trunk, scale = np.array(posed.dofs.trunk), _SWAY_WEIGHT / posed.dofs.length
        shifts = (posed.places[:, trunk] - self.source.places[:, trunk]) * [1, 0, 1]
        excess = np.linalg.norm(shifts, axis=1) - self.sway
        frames = np.flatnonzero(excess > 0)[:, None]
        return Residuals(
            frames,
            excess[frames[:, 0]] * scale,
            lambda: posed.jacobian(self.origins, frames, trunk, unit(shifts[frames]) * scale),
        )
