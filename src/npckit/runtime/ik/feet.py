"""Foot IK, for a tile of characters."""

import threading
from functools import cached_property

import numpy as np

from npckit.anatomy.body import Body
from npckit.core.arrays import Array, unit
from npckit.runtime.ik.ground import RayCaster
from npckit.runtime.ik.legs import LegTables
from npckit.runtime.ik.records import (
    BODY_MEMORY,
    COARSE_RAYS,
    FOOT_MEMORY,
    FOOTING,
    HOLD,
    MOVE,
    ORDERS,
    OUTLINE,
    TRAIL_RAYS,
)
from npckit.runtime.posing import LANES
from npckit.runtime.state import CrowdState, aligned

# Beyond the mark of any ground, and short of the mark of none.
_FAR = 1e29
# A soft sole goes only part of the way that its ankle is moved.
_EDGE_ROUNDS = 2


class FootIK:
    """Casts rays from the soles, settles on a plane for each foot, and stands the body on those."""

    def __init__(self, state: CrowdState, body: Body) -> None:
        self._state, self._body = state, body
        state.add("ik_feet", np.float32, (BODY_MEMORY + FOOT_MEMORY * len(body.rig.legs),))
        state.add("ik_supports", np.float32, (0, 3))
        state.add("ik_holds", np.float32, (0, HOLD + 3 * OUTLINE))
        self._scratch = threading.local()

    def reserve(self) -> None:
        """Make room for each leg in the columns that a crowd with no IK does without."""
        for name in ("ik_supports", "ik_holds"):
            self._state.reshape(name, (len(self._body.rig.legs), self._state[name].shape[2]))

    @cached_property
    def legs(self) -> LegTables:
        """Made when a ground is first given."""
        return LegTables.of(self._body)

    def adjust(self, who: Array, joints: Array, caster: RayCaster, tuning: Array) -> None:
        """Place the feet of `who` on the ground. `joints` is as for `PosePass.adjust`."""
        from npckit.runtime.ik.kernels import legs, probing, smoothing

        blocks, rig, flat = len(joints), self.legs.rig, joints.ravel()
        if getattr(self._scratch, "blocks", 0) < blocks:
            self._scratch.room = _Scratch(rig[0], self._state["ik_feet"].shape[1], blocks)
            self._scratch.blocks = blocks
        room = self._scratch.room
        inputs, footing, coarse, probes = room.inputs, room.footing, room.coarse, room.probes
        feet, remembered = blocks * len(rig[0]), self._state["ik_feet"]
        memory, orders = remembered.ravel(), self._state["ik_orders"].ravel()
        starts = room.starts[:feet]
        if tuning["foot_lock"][0]:
            self._lock(who, blocks, flat, tuning, room)
        smoothing.gather_inputs(who, orders, memory, remembered.shape[1], inputs)
        probing.aim_coarse_rays(blocks, flat, rig, tuning, inputs, footing, coarse[0])
        caster.cast(coarse, feet * COARSE_RAYS)
        more = probing.aim_sole_rays(
            blocks, flat, rig, tuning, coarse, footing, probes[0], room.heights, starts
        )
        if more:
            caster.cast(probes, more)
            probing.fit_planes(rig[0], tuning, probes, room.heights, starts, footing)
        smoothing.smooth_planes(who, flat, rig[0], tuning, coarse, inputs, memory, footing)
        legs.place_feet(blocks, flat, rig, self.legs.limbs, footing, probes[1], starts)
        smoothing.store_bodies(who, flat, len(rig[0]), footing, memory)
        if more and not tuning["ray_rate"][0]:
            self._clear_edges(who, blocks, flat, caster, room)

    def unlock(self) -> None:
        """Forget where every foot is held."""
        self._state["ik_holds"][:] = 0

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

    def _lock(
        self, who: Array, blocks: int, joints: Array, tuning: Array, room: "_Scratch"
    ) -> None:
        """Hold planted feet at their places, as if the clip had them there."""
        from npckit.runtime.ik.kernels import legs, locking, probing

        state, rig = self._state, self.legs.rig
        probing.skin_outlines(blocks, joints, rig, room.outlines)
        known = tuning, state["ik_orders"], state["scale"], room.outlines
        locking.hold_feet(who, rig[0], *known, state["ik_holds"], room.moves)
        legs.move_feet(blocks, joints, rig, self.legs.limbs, room.moves)

    def _clear_edges(
        self,
        who: Array,
        blocks: int,
        joints: Array,
        caster: RayCaster,
        room: "_Scratch",
    ) -> None:
        """Move aside the posed soles that have crossed an edge."""
        from npckit.runtime.ik.kernels import edges, legs, probing

        rig, feet = self.legs.rig, len(self.legs.rig[0])
        starts, posed, trail = room.starts[: blocks * feet], room.posed, room.trail
        footing, moved = room.footing, room.moves[:0]
        for _ in range(_EDGE_ROUNDS):
            out = posed[0], room.heights, room.firsts
            groups = probing.aim_posed_rays(
                joints, rig, footing, starts, room.probes[0], moved, *out
            )
            if not groups:
                return
            caster.cast(posed, groups)
            found = room.firsts, room.probes, posed, room.heights, self._state["ik_supports"]
            out, moved = (trail[0], room.moves, room.crossed), room.moves
            count = edges.aim_trail_rays(who, joints, rig[0], footing, starts, *found, *out)
            if not count:
                return
            caster.cast(trail, count * TRAIL_RAYS)
            crossed = room.crossed[:count]
            edges.shorten_moves(joints, blocks, feet, crossed, trail[1], room.footing, room.moves)
            legs.move_feet(blocks, joints, rig, self.legs.limbs, room.moves)


class _Scratch:
    """The buffers that one thread's kernels hand to each other. A cast is (rays, hits)."""

    def __init__(self, legs: Array, memory: int, blocks: int) -> None:
        def rows(count: int) -> Array:
            return aligned((blocks * count * LANES,), np.float32)

        feet, probes = len(legs), int(legs["probes"].sum())
        self.inputs, self.footing = rows(ORDERS + memory), rows((feet + 1) * FOOTING)
        self.coarse, self.probes, self.posed, self.trail = (
            (rows(4 * rays), rows(3 * rays))
            for rays in (feet * COARSE_RAYS, probes, probes, feet * TRAIL_RAYS)
        )
        self.heights, self.moves = rows(probes), rows(feet * MOVE)
        self.outlines = rows(feet * OUTLINE * 3)
        self.starts, self.firsts, self.crossed = np.zeros((3, blocks * feet), np.int64)
