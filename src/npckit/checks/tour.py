"""A real crowd, each of whose characters is steered through one transition of the controller."""

import math
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from npckit.checks.routes import Planner, Values
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.runtime import Crowd
from npckit.statemachine import DIRECTION, SPEED, Machine, Transition

STEP = 1 / 60
# Each transition is taken from this many moments of its clip, and at as many paces.
_TRIES = 8
# Steps that a runtime is given to answer, beyond the interval of its polls.
_PATIENCE = 3


@dataclass(eq=False)
class Actor:
    """One character, which is to take `way` out of `origin` at `phase` of that state's clip.

    Attributes:
        taken: it did so.
        visits: the states that it entered, each with the step in which it did.
        inputs: what it was given, each after a step: a parameter's value, or None for an event.
        frames: the steps for which it was steered.
        watched: it is in the fade of `way`, or about to leave a blend by it.
        entries, events: for a trigger into a clip that plays once, how often that state was
            entered and each event of the clip fired, until well after it should have ended.
    """

    slot: int
    origin: str
    way: Transition
    phase: float
    values: Values
    taken: bool = False
    visits: list[tuple[str, int]] = field(default_factory=list)
    inputs: list[tuple[int, str, float | None]] = field(default_factory=list)
    frames: int = 0
    watched: bool = False
    entries: int | None = None
    events: Counter[str] = field(default_factory=Counter)


class Tour:
    """Steers `actors` with nothing but what a game has: parameters, triggers and events."""

    def __init__(self, character: Character, machine: Machine) -> None:
        self._character, self._machine, self._planner = character, machine, Planner(machine)
        self.crowd = Crowd(character, controller=machine)
        self.frame = 0
        goals = [(s, way) for s in self._planner.routes for way in self._planner.ways(s)]
        tries = [(*goal, k / _TRIES) for goal in goals for k in range(_TRIES)]
        self.crowd.spawn(max(len(tries), 1))
        self.actors = [Actor(n, *each, self._planner.defaults) for n, each in enumerate(tries)]
        self.seen: set[str] = set()
        self._controller = self.crowd.controller
        for state in machine.states:
            self._controller.on_enter(state, partial(self._entered, state))
        gaits = [character.clip(c) for state in machine.states.values() for c in state.blend]
        self._fastest = max((clip.speed or 0 for clip in gaits), default=0)

    def steps(self) -> Iterator[list[Actor]]:
        """Play it all. After each step, gives the actors that are `watched`."""
        self.crowd.step(0)
        scripts = {actor: self._script(actor) for actor in self.actors}
        while scripts:
            scripts = {actor: s for actor, s in scripts.items() if next(s, False) is None}
            self.frame += 1
            for actor in scripts:
                actor.frames = self.frame
            for event in self.crowd.step(STEP):
                actor = self.actors[event.character]
                if actor.entries is not None and event.clip in self._clips(actor.way.to):
                    actor.events[event.name] += actor in scripts
            yield [actor for actor in scripts if actor.watched]

    def showing(self, actor: Actor) -> list[str]:
        """List the states whose clips make up the pose of `actor`, newest first."""
        states = []
        for state, frame in reversed(actor.visits):
            states.append(state)
            if (self.frame - frame + 1) * STEP >= self._machine.states[state].fade:
                break
        return states

    def _entered(self, state: str, who: Array) -> None:
        self.seen.add(state)
        for slot in who[who < len(self.actors)].tolist():
            self.actors[slot].visits.append((state, self.frame))

    def _script(self, actor: Actor) -> Iterator[None]:
        machine, way = self._machine, actor.way
        for earlier in self._planner.routes[actor.origin]:
            if not (yield from self._take(actor, earlier)):
                return
        origin, target = machine.states[actor.origin], machine.states[way.to]
        length = self._length(actor.origin)
        settling = origin.fade if origin.loop else min(origin.fade, length / 2)
        seconds = settling + actor.phase * (length if origin.loop else length - settling)
        if not way.at_end and self._stay(actor):
            for step in range(int(seconds / STEP)):
                actor.watched = bool(origin.blend) and step % 4 == 0
                yield
        actor.watched = False
        counted = bool(way.trigger) and not target.loop and actor.phase == 0
        if not (yield from self._take(actor, way, counted=counted)):
            return
        actor.taken = actor.watched = True
        self._stay(actor)
        entered = len(actor.visits) - 1
        yield from _wait(target.fade)
        actor.watched = False
        if counted:
            yield from _wait(2 * self._length(way.to) + target.fade + (machine.interval or 0))
            actor.entries = sum(state == way.to for state, _ in actor.visits[entered:])

    def _take(
        self, actor: Actor, way: Transition, *, counted: bool = False
    ) -> Generator[None, None, bool]:
        """Open `way`, and wait for it to be taken."""
        (state, entered), visits = actor.visits[-1], len(actor.visits)
        if way.at_end:
            self._stay(actor)
            before = 0.0
            for _ in _wait(4 * self._length(state)):
                (phase,) = self.crowd.phase(who=actor.slot)
                if self._machine.states[state].over:  # whose clip is a layer, with its own time
                    phase = min(
                        (self.frame - entered + 1) * STEP / (self._length(state) or STEP), 1
                    )
                if phase == 1 or phase < before or len(actor.visits) > visits:
                    break
                before = phase
                yield
        if len(actor.visits) > visits or not self._set(actor, way):
            return False
        if way.trigger:
            self._controller.trigger(way.trigger, who=actor.slot)
            actor.inputs.append((self.frame, way.trigger, 1))
        if way.event:
            self._controller.send(way.event, who=actor.slot)
            actor.inputs.append((self.frame, way.event, None))
        actor.entries = 0 if counted else None
        for _ in _wait(self._machine.interval or 0):
            actor.watched = way is actor.way and state == actor.origin
            yield
            if len(actor.visits) > visits:
                break
        if taken := len(actor.visits) > visits and actor.visits[visits][0] == way.to:
            return taken
        actor.entries = None
        return False

    def _stay(self, actor: Actor) -> bool:
        return self._set(actor, None)

    def _set(self, actor: Actor, goal: Transition | None) -> bool:
        """Give the actor values under which its state takes `goal`, if there are any."""
        start = dict(actor.values)
        if self._fastest:
            # From a crawl to a little over the fastest clip, out of step with `phase`.
            start[SPEED] = self._fastest * (actor.phase * 3 % 1 + 1 / _TRIES) * 1.1
        if DIRECTION in start and self._machine.parameters[DIRECTION].type == "float":
            start[DIRECTION] = (actor.phase * 5 + 0.5) % 1 * 360 - 180
        values = self._planner.values(actor.visits[-1][0], goal, start)
        for name, value in (values or {}).items():
            if value != actor.values[name]:
                self._controller.set(name, value, who=actor.slot)
                actor.inputs.append((self.frame, name, value))
        actor.values = actor.values if values is None else values
        return values is not None

    def _clips(self, state: str) -> tuple[str, ...]:
        return self._machine.states[state].clips

    def _length(self, state: str) -> float:
        """Return the seconds of the state's clip, or of a blend's slowest gait."""
        clips = self._clips(state)
        return float(np.max([self._character.clip(name).duration for name in clips[1:] or clips]))


def _wait(seconds: float) -> Iterator[None]:
    yield from [None] * (math.ceil(seconds / STEP) + _PATIENCE)
