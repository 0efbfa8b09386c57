"""The root motion that a crowd's step hands to the game."""

import numpy as np

from npckit.core.arrays import Array
from npckit.runtime.playback import Playback
from npckit.runtime.records import TRACK
from npckit.runtime.root_motion import RootMotion


class Travels:
    """Notes where in a step the newest track of each began and ended, if it has a root path."""

    def __init__(self, playback: Playback) -> None:
        self._playback = playback
        self.forget()

    def forget(self) -> None:
        """Have the last step hand over nothing."""
        self._who: Array = np.zeros(0, np.int64)
        self._before: Array = np.zeros(0, TRACK)
        self._after: Array = np.zeros(0)

    def begin(self) -> None:
        """Call when the clips of a step have started, before any advances."""
        playback, registry = self._playback, self._playback.registry
        if registry.paths:
            state = playback.state
            moves = state["tracks"]["move"][state.living, state["track_count"][state.living] - 1]
            self._who = state.living[np.isin(registry.moves["clip"], list(registry.paths))[moves]]
            self._before = playback.current(self._who)

    def finish(self) -> None:
        """Call at the end of that step."""
        if len(self._who):
            before, now = self._before, self._playback.current(self._who)
            # One that gave way to a queued clip did so at its end.
            end = np.where(before["loops"], np.floor(before["position"]) + 1, 1)
            same = (now["move"] == before["move"]) & (now["position"] >= before["position"])
            self._after = np.where(same, now["position"], end)

    def last(self) -> RootMotion:
        """Work out what the last step hands over, for the headings and scales that they have."""
        state, registry = self._playback.state, self._playback.registry
        offsets, turns = np.zeros((state.size, 3), np.float32), np.zeros(state.size, np.float32)
        clips = registry.moves["clip"][self._before["move"]]
        for clip in np.unique(clips).tolist():
            some = (clips == clip) & state["alive"][self._who]
            who, before = self._who[some], self._before["position"][some]
            gone, rise, turns[who] = registry.paths[clip].between(before, self._after[some])
            gone *= np.exp(1j * state["heading"][who])
            offsets[who] = np.column_stack([gone.imag, rise, gone.real]) * state["scale"][who, None]
        return RootMotion(offsets, turns)
