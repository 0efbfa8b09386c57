"""What NPCs hold: where it sits, and when it shows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.character import Character, Socket
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.names import unique
from npckit.formats.bedrock.model import UNIT
from npckit.runtime.archives import DAMAGE
from npckit.runtime.overrides import Overrides
from npckit.runtime.stage import Stage

HANDS = ("main_item", "off_item")
# Metres from the viewer.
RANGE = 32
# The controller's parameters that put items away.
_BUSY = ("sleeping", "eating", "drinking")


def with_grips(character: Character) -> Character:
    """`character` with each hand's socket on a joint of its own, which no clip moves.

    The host's offset moves that joint, so whatever reads the socket or draws the prop has it once.
    """
    skeleton, sockets = character.skeleton, {socket.name: socket for socket in character.sockets}
    for hand in HANDS:
        socket = sockets.get(hand, Socket(hand, hand))
        if socket.joint is not None and socket.joint in skeleton.indices:
            parent = skeleton.index(socket.joint)
            (name,) = unique([f"{hand}_grip"], taken=skeleton.names)
            local = affine.compose(socket.position, socket.rotation)
            bind = affine.inverse(local) @ skeleton.inverse_binds[parent]
            skeleton = skeleton.with_joint(name, parent, local, bind, helper=True)
            sockets[hand] = Socket(hand, name)
    return replace(character, skeleton=skeleton, sockets=tuple(sockets.values()))


class Items:
    """A `Keeper` of where the viewer is. Every `who` here has been through `State.select`."""

    def __init__(self, stage: Stage, overrides: Overrides) -> None:
        assert stage.director
        self._state, self._cast, self._overrides = stage.state, stage.cast, overrides
        self._interpreter = stage.director.interpreter
        # [1, 3], or [0, 3] while nobody looks from anywhere.
        self.viewer: Array = np.zeros((0, 3))
        stage.props.unseen, stage.snapshot_parts["items"] = self.unseen, self
        stage.on_look = self.look_from

    def look_from(self, places: Array) -> None:
        """`places` is one position, or [0, 3] for no viewer."""
        self.viewer = places.reshape(-1, 3).copy()

    def grips(self) -> list[int]:
        """The joints that carry the items."""
        sockets = self._cast.appearances[0].sockets
        return [self._cast.skeleton.index(s.joint) for s in sockets if s.name in HANDS and s.joint]

    def offset(self, hand: str, who: Array, positions: Array, angles: Array) -> None:
        """`positions` [n, 3] in sixteenths of a metre, then Rz Ry Rx of `angles` [n, 3]."""
        if hand not in HANDS:
            raise NpckitError(f"there is no hand {hand!r}", hint=did_you_mean(str(hand), HANDS))
        joint = self._cast.socket(hand, 0)[0]
        if joint < 0:
            raise NpckitError(f'no joint carries "{hand}"', hint="hang it from one in the rig")
        rest = self._cast.skeleton.rest.rotations[joint]
        self._overrides.move(who, joint, quat.rotate(rest, positions * UNIT))
        turns = quat.from_euler(angles[:, ::-1], "ZYX")
        self._overrides.turn(who, joint, quat.multiply(rest, turns))

    def unseen(self, socket: str, who: Array) -> Array:
        """bool [n]. Props at other sockets are not items, and these rules leave them alone."""
        if socket not in HANDS:
            return np.zeros(len(who), np.bool_)
        hidden: Array = ~self._state["visible"][who]
        for name in self._interpreter.family.base.parameters.keys() & _BUSY:
            hidden |= self._interpreter.values(name)[who] != 0
        for viewer in self.viewer:
            hidden |= np.sum((self._state["position"][who] - viewer) ** 2, axis=1) > RANGE**2
        return hidden

    def save(self) -> dict[str, Array]:
        """As `Keeper.save`."""
        return {"viewer": self.viewer.copy()}

    def restore(self, saved: Mapping[str, Array]) -> None:
        """As `Keeper.restore`."""
        try:
            self.viewer = saved["viewer"].astype(np.float64).reshape(-1, 3)
        except DAMAGE:
            raise NpckitError("this state cannot be restored: its viewer is damaged") from None
