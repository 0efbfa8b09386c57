"""Feet on the ground, for a tile of characters."""

import threading
from functools import cached_property

import numpy as np

from npckit.anatomy.contact import Body
from npckit.core.arrays import Array, unit
from npckit.runtime.ik.ground import Caster
from npckit.runtime.ik.legs import Legs
from npckit.runtime.ik.records import BODY_MEMORY, FOOT_MEMORY, FOOTING
from npckit.runtime.posing import LANES
from npckit.runtime.state import State, aligned


class Feet:
    """Casts rays from the soles, settles on a plane for each foot, and stands the body on those."""

    def __init__(self, state: State, body: Body) -> None:
        self._state, self._body = state, body
        state.add("ik_feet", np.float32, (BODY_MEMORY + FOOT_MEMORY * len(body.anatomy.legs),))
        self._scratch = threading.local()

    @cached_property
    def legs(self) -> Legs:
        """Made when a ground is first given."""
        return Legs.of(self._body)

    def adjust(self, who: Array, joints: Array, caster: Caster, tuning: Array) -> None:
        """As `Pass.adjust`."""
        from npckit.runtime.ik.kernels import footing, legs

        blocks, rig, flat = len(joints), self.legs.rig, joints.ravel()
        rays, _, hits, _ = shaped = self._room(blocks)
        work = tuple(each.ravel() for each in shaped)
        known = tuning, self._state["ik_orders"].ravel(), self._state["ik_feet"].ravel(), work
        footing.probe(who, flat, rig, *known)
        caster.cast(rays[:blocks], hits[:blocks], len(who))
        footing.settle(who, flat, rig[0], *known)
        legs.stand(blocks, flat, rig, self.legs.limbs, work[3])

    def planes(self, who: Array) -> tuple[Array, Array, Array]:
        """Where each foot last met the ground [n, L, 3], its normal there, and bool [n, L]: if."""
        legs = len(self._body.anatomy.legs)
        feet = self._state["ik_feet"][who, BODY_MEMORY:].reshape(len(who), legs, FOOT_MEMORY)
        x, z, y, met, sx, sz = np.moveaxis(feet[..., :6], -1, 0)
        return np.stack([x, y, z], -1), unit(np.stack([-sx, np.ones_like(y), -sz], -1)), met > 0

    def _room(self, blocks: int) -> list[Array]:
        """This thread's rays, heights, hits and footing."""
        room: list[Array] = getattr(self._scratch, "room", [])
        if not room or len(room[0]) < blocks:
            rays, feet = self.legs.rays, len(self.legs.rig[0])
            shapes = (rays, 4), (rays,), (rays, 3), (feet + 1, FOOTING)
            room = [aligned((blocks, *shape, LANES), np.float32) for shape in shapes]
            self._scratch.room = room
        return room
