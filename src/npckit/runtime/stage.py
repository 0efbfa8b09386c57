"""The parts of a crowd, and the order in which a step runs them."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.runtime.arguments import Placement
from npckit.runtime.cast import Cast, require_sound
from npckit.runtime.clip_libraries import ClipLibraries
from npckit.runtime.clip_registry import ClipRegistry
from npckit.runtime.controllers import Source
from npckit.runtime.director import Director
from npckit.runtime.display import Displays
from npckit.runtime.events import Events
from npckit.runtime.ik.solver import IKSolver
from npckit.runtime.layers import Layers
from npckit.runtime.machines.interface import Controller
from npckit.runtime.playback import Playback
from npckit.runtime.posing import PosePass, Poser
from npckit.runtime.props import Props
from npckit.runtime.records import REQUEST
from npckit.runtime.state import CrowdState
from npckit.runtime.tags import Tags
from npckit.runtime.travels import Travels
from npckit.runtime.workers import Workers
from npckit.statemachine import SPEED


class SnapshotPart(Protocol):
    """Has state that a snapshot must hold, other than columns of the `CrowdState`."""

    def save(self) -> dict[str, Array]:
        """Save that state, as arrays of its own."""

    def restore(self, saved: Mapping[str, Array]) -> None:
        """Take it back; or raise `NpckitError`, having changed nothing."""


class Stage:
    """What lies behind a `Crowd`. It trusts its arguments, which the crowd has checked."""

    def __init__(self, cast: Cast, threads: int, controller: Source | None) -> None:
        self.state, self.cast = CrowdState(), cast
        self.registry = ClipRegistry(self.cast)
        self.playback = Playback(self.state, self.registry)
        self.layers = Layers(self.playback)
        self.travel = Travels(self.playback)
        self.poser = Poser(self.playback, self.layers)
        self.tags, self.libraries = Tags(self.state), ClipLibraries(self.playback)
        self.displays, self.props = Displays(self.state), Props(self.state, self.cast)
        self.director = (
            None if controller is None else Director(self.playback, self.layers, controller)
        )
        self.ik = IKSolver(self.playback, self.director.ik_weights if self.director else None)
        self.snapshot_parts: dict[str, SnapshotPart] = {"ik": self.ik, "props": self.props}
        if self.director:
            self.snapshot_parts["controller"] = self.director.interpreter
        # Each is called with its owner, for as long as that exists, after a spawn or a removal.
        self.listeners: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()
        # Told where the viewer is, by a world that steps this crowd.
        self.on_look: Callable[[Array], None] | None = None
        self.events = Events([], [])
        self._workers = Workers(threads)

    @property
    def passes(self) -> list[PosePass]:
        """Those that have work to do."""
        return [self.ik] if self.ik.used else []

    def add_appearance(self, character: Character) -> int:
        """Add `character` as an appearance if it is new, and return its index."""
        require_sound(character)
        if self.director:
            self.director.require_clips(character)
        index = self.cast.add(character)
        self.registry.add_names(character)
        if self.director:
            self.director.refresh()
        return index

    def spawn(
        self, looks: Array, name: int | None, placement: Placement, speeds: Array, phases: Array
    ) -> Array:
        """Add a character for each of the appearances `looks`, to play the name of that index."""
        state = self.state
        if self.director and name is None:
            requests = self.director.first(looks)
        else:
            requests = np.zeros(len(looks), REQUEST)
            for look in np.unique(looks).tolist():
                first = self.registry.idle(look) if name is None else name
                requests[looks == look] = self.playback.requests(first, np.array([look]), 0.0)
        who = state.allocate(len(looks))
        state["appearance"][who], state["bind_set"][who] = looks, self.cast.bind_sets[looks]
        state["speed"][who], state["clock"][who] = speeds, self.playback.time
        if self.director:
            self.director.add(who, looks)
        self.poser.place(who, *placement)
        self.playback.start(who, requests, phases)
        self.poser.pose(0, who)
        self.props.equip(who)
        self.notify_listeners()
        return who

    def remove(self, who: Array) -> None:
        """Free the slots of `who`."""
        if self.director:
            self.director.interpreter.remove(who)
        self.state.free(who)
        self.libraries.release_unused()
        self.notify_listeners()

    def replace_controller(self, source: Source) -> None:
        """Go on with another controller; or raise, having changed nothing."""
        assert self.director
        successor = Director(self.playback, self.layers, source)
        for look in range(len(self.cast.appearances)):
            successor.require_clips(self.cast.sources[self.cast.lenders(look)[0]])
        drivers = [each for each in self.listeners if isinstance(each, Controller)]
        connections = [each._suit(successor.interpreter) for each in drivers]
        self.director.become(successor)
        for connect in connections:
            connect()

    def interruptible(self, who: Array) -> Array:
        """Tell, bool [n], whether the controller's state, and each behaviour's, lets a hit in."""
        machines = [each._interpreter for each in self.listeners if isinstance(each, Controller)]
        allowed = np.ones(len(who), np.bool_)
        for machine in machines + ([self.director.interpreter] if self.director else []):
            allowed &= machine.interruptible(who)
        return allowed

    def notify_listeners(self) -> None:
        """Say that who is alive may have changed."""
        for owner, follow in list(self.listeners.items()):
            follow(owner)

    def set_pace(self, who: Array, paces: Array) -> None:
        """Set paces in metres a second, and the controller's `speed`, which is the same thing."""
        self.state["pace"][who, 0] = paces
        if self.director and self.director.has_pace:
            self.director.interpreter.set(SPEED, paces, who)

    def steer(self, who: Array, column: int, angles: Array) -> None:
        """Set a column of "steering" in radians, and the controller's parameter for it."""
        self.state["steering"][who, column] = angles
        if self.director and column in self.director.steering:
            self.director.interpreter.set(self.director.steering[column], np.degrees(angles), who)

    def step(self, dt: float) -> None:
        """Run the controller, queues and passes' plans, then clocks and poses on all threads."""
        state, playback = self.state, self.playback
        if self.director:
            self.director.step(dt)
        self.travel.begin()
        until = np.array([playback.time + dt])
        passings = playback.follow_queues(float(until[0]))
        due, chosen = state["alive"], None
        if self.passes:
            due, chosen = due[: state.size].copy(), np.zeros(state.size, np.bool_)
            for each in self.passes:
                each.plan(dt, due, chosen)

        def job(thread: int, who: Array) -> list[Array]:
            found = playback.advance(who, until)
            if chosen is not None:
                who = who[due[who]]
                self.poser.pose(thread, who[chosen[who]], self.passes)
                who = who[~chosen[who]]
            self.poser.pose(thread, who)
            return found

        passings += self._workers.map_chunks(state.living, job)
        playback.time = float(until[0])
        self.events = Events(passings, self.registry.bank.events)
        self.travel.finish()
        self.ik.finish()
