"""The pass that gives a crowd its IK."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.runtime.archives import DAMAGE, json_array
from npckit.runtime.ik.aiming import AIM, JointTile, aimers_of
from npckit.runtime.ik.feet import FootIK
from npckit.runtime.ik.ground import RayCaster
from npckit.runtime.ik.records import NEWCOMER, ORDERS, TUNING, VISIT
from npckit.runtime.ik.settings import IKSettings
from npckit.runtime.playback import Playback
from npckit.runtime.posing import LANES


class IKSolver:
    """A `PosePass` and a `SnapshotPart`. It trusts its arguments, which `IK` has checked.

    Attributes:
        aimers: the head if there is one, and then the hands; the column "ik_aims" has one for each.
        used: whether the game has asked for any IK. Until then a step spends nothing on it.
    """

    def __init__(self, playback: Playback, state_weights: Callable[[], Array] | None) -> None:
        """Add the IK columns. `state_weights` gives float32 [slot], each one's state's weight."""
        self._playback, self._state_weights = playback, state_weights
        self.state, self.cast = playback.state, playback.registry.cast
        body = self.cast.body
        self.aimers = aimers_of(body)
        self.feet = FootIK(self.state, body)
        self.state.add("ik_visit", VISIT, default=NEWCOMER)
        self.state.add("ik_aims", np.float32, (len(self.aimers), AIM.itemsize // 4))
        self.state.add("ik_orders", np.float32, (ORDERS,), saved=False)
        self.state.add("ik_granted", np.bool_, saved=False)
        self.settings, self.focus, self.used = IKSettings(), np.zeros(3), False
        self.caster: RayCaster | None = None

    @property
    def aims(self) -> Array:
        """`AIM` [slot, aimer]."""
        return self.state["ik_aims"].view(AIM)[..., 0]

    def changed(self) -> None:
        """Call after any change to the settings or the ground."""
        self.used = True
        if not self.settings.foot_lock:
            self.feet.unlock()
        self.__dict__.pop("_tuning", None)

    def plan(self, dt: float, due: Array, chosen: Array) -> None:
        """Choose who is posed and who gets IK in this step; see `PosePass.plan`."""
        from npckit.runtime.ik.kernels import schedule

        self.feet.reserve()
        state, budget = self.state, self.settings.budget
        visits, granted = state["ik_visit"], state["ik_granted"]
        np.logical_and(visits["chosen"], state["alive"], out=granted)
        if budget is not None and len(rivals := np.flatnonzero(granted)) > budget:
            offsets = state["position"][rivals] - self.focus
            distances = np.einsum("ij,ij->i", offsets, offsets)
            last = np.partition(distances, budget)[budget]
            granted[rivals] = distances < last
            # Among equals, the lowest numbers.
            granted[rivals[distances == last][: budget - np.count_nonzero(granted)]] = True
        weights = self._state_weights() if self._state_weights else np.zeros(0, np.float32)
        placing, now = (state["position"], state["scale"]), self._playback.time + dt
        known = self._tuning, self.focus, placing, (granted, weights), visits, state["ik_orders"]
        schedule.plan(state.living, now, *known, due, chosen)

    def adjust(self, who: Array, joints: Array) -> None:
        """Solve the feet, then the head, then the hands; see `PosePass.adjust`."""
        if self.caster:
            self.feet.adjust(who, joints, self.caster, self._tuning)
        if len(rows := np.flatnonzero(self.state["ik_visit"]["aims"][who])):
            self._aim(who[rows], rows, joints)
            last = (len(who) - 1) % LANES
            joints[-1, ..., last + 1 :] = joints[-1, ..., last, None]

    def finish(self) -> None:
        """Raise what the game's ray function raised during the step."""
        if self.caster and (failure := self.caster.failure):
            self.caster.failure = None
            raise failure

    def save(self) -> dict[str, Array]:
        """Save the settings and the focus. The ground is the game's, and is not saved."""
        settings = json_array(self.settings.model_dump())
        return {"settings": settings, "focus": self.focus.copy(), "used": np.array(self.used)}

    def restore(self, saved: Mapping[str, Array]) -> None:
        """Restore what `save` gave; or raise `NpckitError`, having changed nothing."""
        try:
            settings = IKSettings().changed(json.loads(saved["settings"].tobytes()))
            focus, used = saved["focus"].astype(np.float64).reshape(3), bool(saved["used"])
        except DAMAGE:
            raise NpckitError("this state cannot be restored: its IK is damaged") from None
        self.settings, self.focus = settings, focus
        self.changed()
        self.used = used or self.caster is not None

    @cached_property
    def _tuning(self) -> Array:
        s, grounded = self.settings, self.caster is not None
        rates = s.ray_rate or 0, s.far_rate, np.inf if s.far is None else s.far
        feet = s.fade, s.smoothing, s.dead_zone, s.ray_length, np.tan(np.radians(s.max_tilt))
        size = self.feet.legs.size if grounded else 1
        return np.array([(*rates, *feet, s.foot_lock, size, grounded)], TUNING)

    def _aim(self, who: Array, rows: Array, joints: Array) -> None:
        settings, aims = self.settings, self.aims[who]
        elapsed = self.state["ik_orders"][who, 1:2]
        before, goals = aims["weight"].copy(), aims["given"] * self.state["ik_granted"][who, None]
        most = elapsed / settings.fade if settings.fade else 1
        aims["weight"] = np.clip(goals, before - most, before + most)
        # A limb that is only now fading in starts on its target.
        turns = np.where(before > 0, np.radians(settings.turn_rate) * elapsed, np.inf)
        for index, aimer in enumerate(self.aimers):
            if len(some := np.flatnonzero(aims["weight"][:, index] > 0)):
                own = aims[some, index]
                aimer.aim(JointTile(joints, rows[some]), own, turns[some, index], settings)
                aims[some, index] = own
        self.aims[who] = aims
        self.state["ik_visit"]["aims"][who] = (aims["weight"] + aims["given"] > 0).any(axis=1)
