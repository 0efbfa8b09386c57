"""The playground: its crowds, its clock, and changes that are made whole or not at all."""

import threading
from collections import deque
from collections.abc import Callable, Mapping
from statistics import median
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.runtime.controllers import Source
from npckit.runtime.ik.settings import IKSettings
from npckit.statemachine import machine_data
from npckit.studio.playground import terrain
from npckit.studio.playground.casting import COUNT, Kind, share_out
from npckit.studio.playground.changes import SOURCE, Changes, deeds_of, read_changes
from npckit.studio.playground.roster import Roster
from npckit.studio.playground.squad import Squad
from npckit.studio.playground.steering import Steering

if TYPE_CHECKING:
    from npckit.studio.workspace import Workspace

_STEP = 1 / 60
_LONGEST = 0.15  # seconds made up at once; a watcher who is slower sees it in slow motion
_EASE = 0.05  # the half-life of a change of pace, as in a gait
_SETTLE = 0.12  # and that of settling on a tread


class Playground:
    """Forty characters, numbered from 0. It has no thread: time passes as watchers `advance` it.

    Any thread may call it. `refresh` and `apply` can take seconds, and do not hold up `advance`.

    Attributes:
        squads: each has a `member` id, `numbers`, a `crowd` and, for guards, a `behavior`. They
            are replaced when a model or a machine changes.
        lock: hold it to use a squad's crowd or behaviour.
        target: (x, z) in metres, or None.
    """

    def __init__(self, workspace: "Workspace") -> None:
        self.workspace, self._roster = workspace, Roster(workspace)
        self.lock, self._changing = threading.RLock(), threading.RLock()
        self.squads: tuple[Squad, ...] = ()
        self.target: Array | None = np.array([-4.0, -1.5])
        self.time, self.paused, self.feet = 0.0, False, True
        self.steering = Steering(COUNT)
        self._kinds: list[Kind] = []
        self._controllers: dict[str | None, Source | None] = {}  # by member; None is for all
        self._behavior: Source = "guard"
        self._settings, self._held = IKSettings(), dict[str, Array]()
        self._speeds, self._target_moved = np.zeros(COUNT), False
        self._standing = np.ones(COUNT)
        self._seconds: deque[float] = deque(maxlen=60)
        self._seen: float | None = None
        self._failures: list[str] = []

    def refresh(self, member: str | None = None) -> None:
        """Take in what has changed in the workspace. In a large cast, `member` gets a place."""
        with self._changing:
            kinds = self._roster.kinds(member)
            if kinds == self._kinds:
                return
            self._kinds, self._failures, squads = kinds, [], list[Squad]()
            usable = list(kinds)
            while usable and not squads:
                try:
                    for kind, guards, numbers in share_out(usable):
                        squads.append(self._refitted(kind, guards, numbers))
                except NpckitError as error:
                    self._failures.append(f"{kind.name} is left out: {error.headline}")
                    usable.remove(kind)
                    squads = []
            with self.lock:
                self._install(squads)

    def _refitted(self, kind: Kind, guards: bool, numbers: range) -> Squad:
        sent = self._controllers.get(kind.member, self._controllers.get(None))
        try:
            return self._squad(kind, numbers, sent, self._behavior if guards else None)
        except NpckitError as error:
            if sent is None:
                raise
            self._failures.append(f"{kind.name} is back on its own controller: {error.headline}")
            self._controllers[kind.member] = None
            return self._refitted(kind, guards, numbers)

    def _squad(
        self,
        kind: Kind,
        numbers: range,
        controller: Source | None,
        behavior: Source | None,
        *,
        afresh: bool = False,
    ) -> Squad:
        """The one that is running, if it is the same; else a new one that is ready to step."""
        for squad in () if afresh else self.squads:
            same = squad.sources[0] is controller and squad.sources[1] is behavior
            if same and squad.kind is kind and squad.numbers.tolist() == list(numbers):
                return squad
        squad = Squad(kind, numbers, controller, behavior)
        squad.step(0)  # compiles, where that is needed, while nobody waits for the lock
        return squad

    def _install(self, squads: list[Squad]) -> None:
        old = {int(n): (s.crowd, i) for s in self.squads for i, n in enumerate(s.numbers)}
        fresh, steering = [squad for squad in squads if squad not in self.squads], self.steering
        self.squads = tuple(squads)
        steering.present[:] = bool(squads)
        for squad in fresh:
            steering.guards[squad.numbers] = squad.behavior is not None
            steering.radii[squad.numbers] = [look.radius for look in squad.looks]
            self._configure(squad)
            squad.place(self.positions(), steering.headings)
            squad.take_display(old)
            squad.crowd.step(0)

    def _configure(self, squad: Squad) -> None:
        squad.crowd.ik.configure(self._settings.model_dump())
        squad.crowd.ik.set_weight(float(self.feet))

    def apply(self, changes: Mapping[str, Any]) -> None:
        """Make the changes that docs/playground.md lists; or raise, having made none."""
        asked, machines = read_changes(changes)
        with self._changing:
            members = [squad.member for squad in self.squads]
            if asked.member is not None and asked.member not in members:
                cause, hint = f'no "{asked.member}" takes part', did_you_mean(asked.member, members)
                raise NpckitError(cause, file=SOURCE, place="member", hint=hint)
            with located(SOURCE, "ik"):
                settings = self._settings.changed(asked.ik)
            controllers, behavior = dict(self._controllers), self._behavior
            if "controller" in machines:
                controllers = controllers if asked.member else {}
                controllers[asked.member] = machines["controller"]
            if "behavior" in machines:
                behavior = machines["behavior"] or "guard"
            squads = []
            for old in self.squads:
                numbers = range(old.numbers[0], old.numbers[-1] + 1)
                sent = controllers.get(old.member, controllers.get(None))
                sources = sent, behavior if old.behavior else None
                with located(SOURCE, f"for {old.kind.name}"):
                    squads.append(self._squad(old.kind, numbers, *sources, afresh=asked.restart))
            deeds = deeds_of(asked, squads, self._held)
            with self.lock:  # nothing below can be refused
                self._controllers, self._behavior = controllers, behavior
                self._commit(asked, settings, squads, deeds)
            for _ in range(steps := int(np.ceil(asked.step / _STEP - 1e-6))):
                with self.lock:
                    self._step(asked.step / steps)

    def _commit(
        self,
        asked: Changes,
        settings: IKSettings,
        squads: list[Squad],
        deeds: list[Callable[[], None]],
    ) -> None:
        self._settings = settings
        self.feet = self.feet if asked.feet is None else asked.feet
        self.paused = self.paused if asked.paused is None else asked.paused
        if asked.restart:
            self._held.clear()
        if "target" in asked.model_fields_set:
            self.move_target(asked.target)
        self._install(squads)
        for squad in squads if asked.ik or asked.feet is not None else ():
            self._configure(squad)
            if self.paused:  # time stands still, so show at once what the change does
                squad.crowd.ik.configure({"fade": 0.0, "smoothing": 0.0})
                squad.crowd.step(1e-4)
                self._configure(squad)
        for deed in deeds:
            deed()

    def move_target(self, place: list[float] | None) -> None:
        """Put the target at (x, z), or as near as there is ground; None takes it away."""
        with self.lock:
            bounds = terrain.BOUNDS
            self.target = None if place is None else np.clip(place, -bounds, bounds)
            self._target_moved = True

    def advance(self) -> None:
        """Step up to the present. Whoever watches calls this; with nobody, no time passes."""
        with self.lock:
            now = perf_counter()
            dt = 0.0 if self._seen is None else min(now - self._seen, _LONGEST)
            if 0 < dt < _STEP / 4:
                return
            self._seen = now
            for _ in range(steps := 0 if self.paused else int(np.ceil(dt / (2 * _STEP)))):
                self._step(dt / steps)

    def _step(self, dt: float) -> None:
        if not self.squads:
            return
        steering, target = self.steering, self.target
        shares = steering.plan(dt, target)
        away = None if target is None else np.linalg.norm(steering.places - target, axis=1)
        speeds, facing = np.zeros(COUNT), np.zeros(COUNT, bool)
        for squad in self.squads:
            distances = None if away is None else away[squad.numbers]
            reached = None if target is None else steering.arrived[squad.numbers]
            squad.sense(reached, afresh=self._target_moved)
            squad.steer(shares[squad.numbers], distances, self._held)
            speeds[squad.numbers] = squad.speeds()
            if squad.behavior and target is not None:
                facing[squad.numbers] = ~squad.fallen()
        self._speeds += (speeds - self._speeds) * (1 - 0.5 ** (dt / _EASE))
        self._standing += ((speeds == 0) - self._standing) * (1 - 0.5 ** (dt / _SETTLE))
        steering.move(dt, self._speeds, facing | (speeds > 0), target)
        positions = self.positions()
        for squad in self.squads:
            squad.place(positions, steering.headings)
        began = perf_counter()
        for squad in self.squads:
            squad.step(dt)
        self._seconds.append(perf_counter() - began)
        self.time, self._target_moved = self.time + dt, False

    def positions(self) -> Array:
        """[40, 3] in metres."""
        places = self.steering.places
        return np.column_stack(
            [places[:, 0], terrain.heights(places, self._standing), places[:, 1]]
        )

    @property
    def step_ms(self) -> float | None:
        """What the runtime takes for a step of all crowds and behaviours: a recent median."""
        with self.lock:
            return round(1000 * median(self._seconds), 3) if self._seconds else None

    @property
    def notes(self) -> list[str]:
        """Who is left out, and what is doubtful in the machines."""
        notes = [*self._roster.notes, *self._failures, *(n for s in self.squads for n in s.notes)]
        return list(dict.fromkeys(notes))

    def state(self, *, machines: bool = True) -> dict[str, Any]:
        """All that a script may ask, as JSON has it."""
        with self.lock:
            squads = self.squads
            state = {
                "time": round(self.time, 4),
                "step_ms": self.step_ms,
                "paused": self.paused,
                "target": None if self.target is None else self.target.tolist(),
                "feet": self.feet,
                "ik": self._settings.model_dump(),
                "characters": [s.describe(i) for s in squads for i in range(len(s.numbers))],
                "notes": self.notes,
            }
        if machines:
            state["crowds"] = [
                {"member": squad.member, "who": squad.numbers.tolist()}
                | {"controller": None, "behavior": None}
                | {job: machine_data(m.family.base) for job, m in squad.machines.items()}
                for squad in squads
            ]
        return state
