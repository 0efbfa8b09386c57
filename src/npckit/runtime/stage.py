"""The parts of a crowd, and the order in which a step runs them."""

from collections.abc import Sequence

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.runtime.cast import Cast
from npckit.runtime.events import Events
from npckit.runtime.layers import Layers
from npckit.runtime.playback import Playback
from npckit.runtime.posing import Pass, Poser
from npckit.runtime.repertoire import Repertoire
from npckit.runtime.state import State
from npckit.runtime.workers import Workers

# Characters whose clocks and poses are worked out together, while their state is in the cache.
_RUN = 2048


class Stage:
    """What lies behind a `Crowd`. It trusts its arguments, which the crowd has checked."""

    def __init__(self, character: Character, base: Sequence[Character], threads: int) -> None:
        self.state = State()
        self.cast = Cast(character, base)
        self.repertoire = Repertoire(self.cast)
        self.playback = Playback(self.state, self.repertoire)
        self.layers = Layers(self.playback)
        self.poser = Poser(self.playback, self.layers)
        self.passes: list[Pass] = []
        self.events = Events([], [])
        self._workers = Workers(threads)

    def step(self, dt: float) -> None:
        """Queues, then passes' plans, then clocks and poses on all threads."""
        state, playback = self.state, self.playback
        until = np.array([playback.time + dt])
        passings = playback.follow_queues(float(until[0]))
        due, chosen = state["alive"], None
        if self.passes:
            due, chosen = due[: state.size].copy(), np.zeros(state.size, np.bool_)
            for each in self.passes:
                each.plan(dt, due, chosen)

        def job(thread: int, part: Array) -> list[Array]:
            found = []
            for start in range(0, len(part), _RUN):
                who = part[start : start + _RUN]
                found += playback.advance(who, until)
                if chosen is not None:
                    who = who[due[who]]
                    self.poser.pose(thread, who[chosen[who]], self.passes)
                    who = who[~chosen[who]]
                self.poser.pose(thread, who)
            return found

        for found in self._workers.share(state.living, job):
            passings += found
        playback.time = float(until[0])
        self.events = Events(passings, self.repertoire.bank.events)
