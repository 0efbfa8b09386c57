"""Foot IK, for a tile of characters."""

import threading
from functools import cached_property
from typing import Any

import numpy as np

from npckit.anatomy.body import Body
from npckit.core.arrays import Array, unit
from npckit.runtime.ik.ground import RayCaster
from npckit.runtime.ik.legs import LegTables
from npckit.runtime.ik.records import BODY_MEMORY, COARSE_RAYS, FOOT_MEMORY, FOOTING, ORDERS
from npckit.runtime.posing import LANES
from npckit.runtime.state import CrowdState, aligned

# Beyond the mark of any ground, and short of the mark of none.
_FAR = 1e29


class FootIK:
    """Casts rays from the soles, settles on a plane for each foot, and stands the body on those."""

    def __init__(self, state: CrowdState, body: Body) -> None:
        self._state, self._body = state, body
        state.add("ik_feet", np.float32, (BODY_MEMORY + FOOT_MEMORY * len(body.rig.legs),))
        self._scratch = threading.local()

    @cached_property
    def legs(self) -> LegTables:
        """Made when a ground is first given."""
        return LegTables.of(self._body)

    def adjust(self, who: Array, joints: Array, caster: RayCaster, tuning: Array) -> None:
        """Place the feet of `who` on the ground. `joints` is as for `PosePass.adjust`."""
        from npckit.runtime.ik.kernels import legs, probing, smoothing

        blocks, rig, flat = len(joints), self.legs.rig, joints.ravel()
        if getattr(self._scratch, "blocks", 0) < blocks:
            self._scratch.blocks, self._scratch.room = blocks, self._allocate_scratch(blocks)
        inputs, footing, coarse, probes, heights, starts = self._scratch.room
        feet, remembered = blocks * len(rig[0]), self._state["ik_feet"]
        memory, orders = remembered.ravel(), self._state["ik_orders"].ravel()
        smoothing.gather_inputs(who, orders, memory, remembered.shape[1], inputs)
        probing.aim_coarse_rays(blocks, flat, rig, tuning, inputs, footing, coarse[0])
        caster.cast(coarse, feet * COARSE_RAYS)
        more = probing.aim_sole_rays(
            blocks, flat, rig, tuning, coarse, footing, probes[0], heights, starts
        )
        if more:
            caster.cast(probes, more)
            probing.fit_planes(rig[0], tuning, probes, heights, starts[:feet], footing)
        smoothing.smooth_planes(who, flat, rig[0], tuning, coarse, inputs, memory, footing)
        legs.place_feet(blocks, flat, rig, self.legs.limbs, footing, probes[1], starts)
        smoothing.store_bodies(who, flat, len(rig[0]), footing, memory)

    def invalidate_planes(self) -> None:
        """Have every foot believe its next rays, however little they differ from its last."""
        marks = self._state["ik_feet"][:, BODY_MEMORY + 3 :: FOOT_MEMORY]
        marks[marks > -_FAR] = _FAR

    def planes(self, who: Array) -> tuple[Array, Array, Array]:
        """Return each foot's last ground hit [n, L, 3], its normal, and bool [n, L]: if any."""
        legs = len(self._body.rig.legs)
        feet = self._state["ik_feet"][who, BODY_MEMORY:].reshape(len(who), legs, FOOT_MEMORY)
        x, z, y, mark, sx, sz = np.moveaxis(feet[..., :6], -1, 0)
        return (
            np.stack([x, y, z], -1),
            unit(np.stack([-sx, np.ones_like(y), -sz], -1)),
            mark > -_FAR,
        )

    def _allocate_scratch(self, blocks: int) -> tuple[Any, ...]:
        """Allocate the buffers that one thread's kernels hand to each other."""

        def rows(count: int) -> Array:
            return aligned((blocks * count * LANES,), np.float32)

        feet, probes = len(self.legs.rig[0]), int(self.legs.rig[0]["probes"].sum())
        inputs, footing = rows(ORDERS + self._state["ik_feet"].shape[1]), rows((feet + 1) * FOOTING)
        casts = [(rows(4 * rays), rows(3 * rays)) for rays in (feet * COARSE_RAYS, probes)]
        return inputs, footing, *casts, rows(probes), np.zeros(blocks * feet, np.int64)
