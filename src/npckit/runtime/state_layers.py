"""The layers that a controller's states play, over the clip or the blend of another state."""

from collections.abc import Sequence

import numpy as np

from npckit.core.arrays import Array
from npckit.runtime.clip_registry import Form
from npckit.runtime.layers import Layers
from npckit.runtime.playback import Mode, Playback
from npckit.runtime.records import LAYERS
from npckit.statemachine import Machine


class StateLayers:
    """Starts and stops those of `machines`, one for each unit type, whose states are `names`."""

    def __init__(
        self, playback: Playback, layers: Layers, machines: Sequence[Machine], names: Sequence[str]
    ) -> None:
        self._playback, self._state, self._layers = playback, playback.state, layers
        self._machines, self._names = machines, names
        layered = {name for m in machines for name, state in m.states.items() if state.over}
        self._layered = np.array([name in layered for name in names])
        self._used = bool(layered)

    def enter(self, who: Array, states: Array, units: Array, fades: Array) -> Array:
        """Stop the layers of the states that `who` left, and start those of `states`.

        Returns bool [n]: who left such a state, or entered one.
        """
        if not self._used:
            return np.zeros(len(who), np.bool_)
        own, playback = self._state["state_layer"], self._playback
        had, gets = own[who], self._layered[states]
        self.leave(who, fades)
        for index, unit in set(zip(states[gets].tolist(), units[gets].tolist(), strict=True)):
            state = self._machines[unit].states[self._names[index]]
            some, name = (
                who[(states == index) & (units == unit)],
                playback.registry.index(state.clips[0]),
            )
            mode: Mode = "loop" if state.loop else "hold"
            form: Form = "additive" if state.additive else "plain"
            looks = self._state["appearance"][some]
            requests = playback.requests(name, looks, state.fade, mode=mode, form=form)
            self._layers.play(
                some, requests, np.ones(len(some)), state.mask or None, state.additive
            )
            own[some] = name + 1
        touched: Array = gets | (had > 0)
        return touched

    def leave(self, who: Array, fades: Array) -> None:
        """Stop the layers of the states that `who` were in, over `fades` [n] seconds."""
        had = self._state["state_layer"][who]
        for name, fade in set(zip(had[had > 0].tolist(), fades[had > 0].tolist(), strict=True)):
            self._layers.stop(who[(had == name) & (fades == fade)], name - 1, fade)
        self._state["state_layer"][who] = 0

    def mark_ends(self, ended: Array) -> None:
        """In `ended`, bool [slot], let a state's layer stand for its clip, unless that loops."""
        state = self._state
        if not self._used or not len(who := np.flatnonzero(state["state_layer"][: state.size])):
            return
        layers = state["layers"][who]
        own = np.arange(LAYERS) < state["layer_count"][who, None]
        own &= (layers["name"] == state["state_layer"][who, None] - 1) & (layers["goal"] > 0)
        loops = (own & layers["loops"]).any(axis=1)
        ended[who] = np.where(loops, ended[who], ~(own & (layers["position"] < 1)).any(axis=1))
