"""From what each character plays to its matrices, with room for passes such as IK between."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from npckit.anatomy.masks import Waist
from npckit.core.arrays import Array
from npckit.runtime.layers import Layers
from npckit.runtime.overrides import Overrides
from npckit.runtime.playback import Playback
from npckit.runtime.state import aligned

LANES = 8
# Bytes of joints that a pass is handed at once, to stay in the cache and yet be worth its calls.
_TILE = 1_100_000


class PosePass(Protocol):
    """Something that changes poses after the clips, and before the inverse binds."""

    def plan(self, dt: float, due: Array, chosen: Array) -> None:
        """Choose who is posed and adjusted: once a step, on the calling thread, before any clock.

        Edit two bool arrays [slot]: clear `due` for those who keep their old matrices this step,
        and set `chosen` for those whom `adjust` is to be handed.
        """

    def adjust(self, who: Array, joints: Array) -> None:
        """Change `joints` in place, for some whom any pass chose. Several threads call at once.

        `joints` is float32 [block, J + 1, 12, 8]. Character `who[8 * block + lane]` has the rows of
        joint `j`'s 3 by 4 matrix to world space in `[block, j + 1, :, lane]`, and its placement in
        slot 0. `who` is in no order. Spare lanes repeat the last character, and must be changed as
        it is. A joint does not carry its children here: move them too.
        """


class Poser:
    """Owns placement and `matrices`. Every `who` here has been through `CrowdState.select`."""

    def __init__(self, playback: Playback, layers: Layers) -> None:
        self._playback, self._layers, self._state = playback, layers, playback.state
        self._cast = playback.registry.cast
        skeleton = self._cast.skeleton
        count = len(skeleton)
        self._state.add("position", np.float32, (3,))
        self._state.add("heading", np.float32)
        self._state.add("facing", np.float32, (2,), default=(0, 1))
        self._state.add("scale", np.float32, default=1)
        self._state.add("bind_set", np.int32)
        self._state.add("matrices", np.float32, (count, 3, 4))
        self.overrides = Overrides(self._state, count) if self._cast.varied else None
        rest = np.zeros((count, 2, 4), np.float32)
        rest[..., :3] = np.stack([skeleton.rest.translations, skeleton.rest.scales], axis=1)
        self._rig = skeleton.parents.astype(np.int64), rest.ravel()
        waist = Waist.of(self._cast.body)
        axes = np.pad(waist.axes, ((0, 0), (0, 0), (0, 1))).astype(np.float32)
        self._waist = np.array(waist.joints, np.int64), axes.ravel()
        self._blocks = max(1, _TILE // ((count + 1) * 12 * LANES * 4))
        self._scratch: dict[int, tuple[Array, Array]] = {}

    def place(
        self, who: Array, position: Array | None, heading: Array | None, scale: Array | None
    ) -> None:
        """Set what is given of the placement."""
        state = self._state
        if position is not None:
            state["position"][who] = position
        if heading is not None:
            state["heading"][who] = heading
            state["facing"][who, 0], state["facing"][who, 1] = np.sin(heading), np.cos(heading)
        if scale is not None:
            state["scale"][who] = scale

    def placements(self, who: Array) -> Array:
        """Return float32 [n, 3, 4] from model space to the world."""
        scales, out = self._state["scale"][who], np.zeros((len(who), 3, 4), np.float32)
        sines, cosines = self._state["facing"][who].T * scales
        out[:, 0, 0], out[:, 0, 2], out[:, 2, 0], out[:, 2, 2] = cosines, sines, -sines, cosines
        out[:, 1, 1], out[:, :, 3] = scales, self._state["position"][who]
        if self.overrides:
            out = out[:, :, :3] @ self._state["outer"][who]
            out[:, :, 3] += self._state["position"][who]
        return out

    def sockets(self, name: str, who: Array) -> Array:
        """Return float32 [n, 3, 4] from a socket's space to the world, as last posed."""
        appearances, which = np.unique(self._state["appearance"][who], return_inverse=True)
        found = [self._cast.socket(name, each) for each in appearances.tolist() or [0]]
        joints = np.array([joint for joint, _ in found])[which]
        carriers = self._state["matrices"][who, joints]
        carriers[joints < 0] = self.placements(who[joints < 0])
        out: Array = carriers @ np.array([matrix for _, matrix in found], np.float32)[which]
        return out

    def pose(self, thread: int, who: Array, passes: Sequence[PosePass] = ()) -> None:
        """Write the matrices of `who`, through `passes`. Each thread has its own number."""
        from npckit.runtime.kernels import pose

        if not len(who):
            return
        state, registry, count = self._state, self._playback.registry, len(self._rig[0])
        if thread not in self._scratch:
            # The local pose has a spare row, since translations and scales are loaded in fours.
            shapes = ((count * 10 + 1) * LANES,), (self._blocks, count + 1, 12, LANES)
            self._scratch[thread] = aligned(shapes[0], np.float32), aligned(shapes[1], np.float32)
        local, joints = self._scratch[thread]
        bank, flat, out = registry.bank, joints.ravel(), state["matrices"].ravel()
        binding = self._cast.binds.ravel(), state["bind_set"]
        proportion_sets = self._cast.proportion_sets.ravel()
        shaping = proportion_sets, proportion_sets, proportion_sets
        if self.overrides:
            shaping = proportion_sets, state["overrides"].ravel(), state["outer"].ravel()
        mixing = self._playback.blend_weights(who)
        who = pose.group_by_cost(who, mixing[0])
        arguments = (
            self._rig,
            self._waist,
            registry.soles.table,
            (bank.frames.ravel(), bank.moving.view(np.uint64), self._layers.table.ravel()),
            mixing,
            (state["position"], state["facing"], state["scale"]),
            binding,
            shaping,
            local,
            flat,
        )
        if not passes:
            pose.pose(who, *arguments, out)
            return
        for start in range(0, len(who), self._blocks * LANES):
            tile = who[start : start + self._blocks * LANES]
            pose.pose(tile, *arguments, out[:0])
            for each in passes:
                each.adjust(tile, joints[: -(-len(tile) // LANES)])
            pose.apply_inverse_binds(tile, count, flat, binding, out)
