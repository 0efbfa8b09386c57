"""A crowd's controller: its state machine chooses what each character plays."""

from dataclasses import replace
from functools import partial

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.runtime.clip_registry import NO_NAME, Form
from npckit.runtime.controllers import Source, fit_controller
from npckit.runtime.layers import Layers
from npckit.runtime.machines.interpreter import Interpreter
from npckit.runtime.playback import Mode, Playback
from npckit.runtime.records import REQUEST
from npckit.runtime.state_layers import StateLayers
from npckit.statemachine import DIRECTION, SPEED, TURN, Family, Machine, State
from npckit.statemachine.model import FADE

_UNKNOWN = -1
# The column "struck": still in the state that the hit interrupted, or in one that has yet to play.
_INTERRUPTED, _WAITING = 1, 2


class Director:
    """Starts the clip of each state that is entered. `machine` is fitted to the crowd's clips.

    In a varied cast it is fitted to each appearance, and each distinct fit is a unit type.
    """

    def __init__(self, playback: Playback, layers: Layers, source: Source) -> None:
        self._playback, self._state, self._source = playback, playback.state, source
        registry, cast = playback.registry, playback.registry.cast
        self._fits: dict[object, Machine] = {}
        lenders = [cast.sources[each] for each in cast.lenders(0)]
        if not cast.varied:
            clips = {clip.name: clip for each in reversed(lenders) for clip in each.clips}
            lent = replace(lenders[0], clips=tuple(clips[n] for n in registry.names if n in clips))
        self._machines: list[Machine] = []
        for character in cast.sources if cast.varied else [lent]:
            if (machine := self._fitted(character)) not in self._machines:
                self._machines.append(machine)
                for note in machine.notes:
                    registry.note(character.name, note)
        self.machine, *others = self._machines
        units = {str(number): machine for number, machine in enumerate(others, 1)}
        self.interpreter = Interpreter(Family(self.machine, units))
        floats = [name for name, each in self.machine.parameters.items() if each.type == "float"]
        self.has_pace = SPEED in self.machine.parameters
        # By the column of "steering" that each fills.
        self.steering = {n: name for n, name in enumerate((DIRECTION, TURN)) if name in floats}
        self._layers = StateLayers(playback, layers, self._machines, self.interpreter.states)
        self._names = [{k: self._name(s) for k, s in m.states.items()} for m in self._machines]
        weights = {key: state.ik for m in self._machines for key, state in m.states.items()}
        self._ik = np.array([weights[key] for key in self.interpreter.states], np.float32)
        self._initial = np.array([self.interpreter.states.index(m.initial) for m in self._machines])
        self._units: Array = np.zeros(0, np.int64)
        self._requests: Array = np.zeros((len(self._ik), 0), REQUEST)
        self.refresh()

    def require_clips(self, character: Character) -> None:
        """Raise unless an appearance, or the base set, has the clips of every state."""
        cast = self._playback.registry.cast
        if cast.varied:
            if self._fitted(character) not in self._machines:
                raise NpckitError(
                    f"none in the crowd has the clips of {character.name}",
                    file=character.source,
                    hint="include one of its kind when the crowd is made",
                )
            return
        lenders = [character, *(cast.sources[each] for each in cast.lenders(0)[1:])]
        own = {clip.name for each in lenders for clip in each.clips}
        for name, state in self.machine.states.items():
            if lacking := [clip for clip in state.clips if clip not in own]:
                raise NpckitError(
                    f'{character.name} has no clip "{lacking[0]}" for the state "{name}"',
                    file=character.source,
                    hint="give the crowd a `base` that has it",
                )

    def refresh(self) -> None:
        """Work out what each state plays on each appearance."""
        cast, states = self._playback.registry.cast, self.interpreter.states
        added = [
            self._machines.index(self._fitted(cast.sources[look])) if cast.varied else 0
            for look in range(len(self._units), len(cast.appearances))
        ]
        self._units = np.append(self._units, added).astype(np.int64)
        self._requests = np.zeros((len(states), len(self._units)), REQUEST)
        self._requests["move"] = _UNKNOWN
        # Each of a varied cast may need bakes of its own, so those wait until they are played.
        if not cast.varied:
            self._requested(*np.indices(self._requests.shape).reshape(2, -1))

    def first(self, appearances: Array) -> Array:
        """Make REQUEST [n] for what newcomers play."""
        requests = self._requested(self._initial[self._units[appearances]], appearances)
        requests["fade"] = 0
        return requests

    def _requested(self, states: Array, looks: Array) -> Array:
        """Look up REQUEST [n] for what each of `states` plays on each of `looks`."""
        requests: Array = self._requests[states, looks]
        if not (unknown := requests["move"] == _UNKNOWN).any():
            return requests
        units = self._units[looks]
        for index, unit in np.unique([states[unknown], units[unknown]], axis=1).T.tolist():
            key = self.interpreter.states[index]
            entered = self._machines[unit].states[key]
            key = entered.over or key
            name, state = self._names[unit][key], self._machines[unit].states[key]
            some = np.unique(looks[unknown & (states == index) & (units == unit)])
            mode: Mode = "loop" if state.loop else "hold"
            form: Form = "rooted" if state.hands_over_travel else "plain"
            made = self._playback.requests(name, some, entered.fade, mode=mode, form=form)
            made["inertial"] = entered.inertialize
            self._requests[index, some] = made
        requests[unknown] = self._requests[states[unknown], looks[unknown]]
        return requests

    def add(self, who: Array, appearances: Array) -> None:
        """Start the machines of newcomers."""
        units = self._units[appearances]
        for unit in range(len(self._machines)):
            self.interpreter.add(who[units == unit], unit=str(unit) if unit else None)

    def become(self, other: "Director") -> None:
        """Take the machines of `other`. Whoever's state now plays something else starts that."""
        machines, who = self.interpreter, self._state.living
        before = self._played(who)
        machines.take_machines(
            other.interpreter, other._units[self._state["appearance"][: len(machines.state)]]
        )
        layers = self._layers
        # The stage, the IK and any behaviours hold this director and its interpreter.
        vars(self).update(vars(other), interpreter=machines)
        changed = who[[old != new for old, new in zip(before, self._played(who), strict=True)]]
        layers.leave(changed, np.full(len(changed), FADE))
        struck = self._state["struck"][changed] > 0
        self._state["struck"][changed[struck]] = _WAITING
        changed = changed[~struck]
        self._start(changed, machines.state[changed])

    def _played(self, who: Array) -> list[object]:
        """List, for comparing, what the state of each of `who` plays."""
        machines = self.interpreter

        def played(machine: Machine, name: str) -> object:
            s = machine.states[name]
            beneath = s.over and played(machine, s.over)
            return name, s.clip, s.blend, s.loop, s.hands_over_travel, s.mask, s.additive, beneath

        table = [{name: played(each, name) for name in each.states} for each in self._machines]
        pairs = zip(machines.unit[who].tolist(), machines.state[who].tolist(), strict=True)
        return [table[unit][machines.states[state]] for unit, state in pairs]

    def _fitted(self, character: Character) -> Machine:
        key = tuple((clip.name, clip.kind, clip.loop, clip.layer) for clip in character.clips)
        if key not in self._fits:
            machine = fit_controller(character, self._source)
            assert machine is not None  # only a guess can come to nothing
            self._fits[key] = machine
        return self._fits[key]

    def step(self, dt: float) -> None:
        """Take transitions, by the clips that ended in the step before."""
        state = self._state
        ended = state["ended"][: state.size]
        self._layers.mark_ends(ended)
        if not np.count_nonzero(state["struck"]):
            self.interpreter.advance(dt, ended, self._start)
            return
        struck = np.flatnonzero(state["struck"])
        now = self._playback.current(struck)
        over = struck[now["loops"] | (now["position"] >= 1)]
        # The end of a hit stands for that of the clip which it cut short, so no state is stranded.
        ended[over] = (state["struck"][over] == _INTERRUPTED) & ~self._of_state(over)["loops"]
        self.interpreter.advance(dt, ended, partial(self._start_after_hits, over))

    def strike(self, who: Array) -> None:
        """Let the clips that `who` have just started play to their ends, over the states' own."""
        self._state["struck"][who] = _INTERRUPTED

    def _of_state(self, who: Array) -> Array:
        return self._requested(self.interpreter.state[who], self._state["appearance"][who])

    def _start_after_hits(self, over: Array, who: Array, states: Array) -> None:
        """Run `_start`, but let a hit give way only to a state that it could not interrupt."""
        state, playback = self._state, self._playback
        waits = (state["struck"][who] > 0) & self.interpreter.interruptible(who)
        state["struck"][who[waits]] = _WAITING
        self._start(who[~waits], states[~waits])
        over = over[state["struck"][over] > 0]
        requests, now = self._of_state(over), playback.current(over)
        at_home = (
            self.interpreter.state[over] == self._initial[self._units[state["appearance"][over]]]
        )
        idling = at_home & now["loops"] & (now["name"] == NO_NAME)
        resumes = ~idling & (requests["loops"] | (state["struck"][over] == _WAITING))
        state["struck"][over] = 0
        playback.play(over[resumes], requests[resumes], np.zeros(resumes.sum()), restart=False)

    def _start(self, who: Array, states: Array) -> None:
        state = self._state
        if self.has_pace:
            np.maximum(self.interpreter.values(SPEED), 0, out=state["pace"][: state.size, 0])
        for column, name in self.steering.items():
            np.radians(self.interpreter.values(name), out=state["steering"][: state.size, column])
        if len(who):
            who = who.astype(np.int64)
            looks = state["appearance"][who]
            requests = self._requested(states, looks)
            # What plays beneath a layer goes on as it was.
            beneath = self._layers.enter(who, states, self._units[looks], requests["fade"])
            for some, restart in ((~beneath, True), (beneath, False)):
                if count := np.count_nonzero(some):
                    self._playback.play(who[some], requests[some], np.zeros(count), restart=restart)

    def ik_weights(self) -> Array:
        """Return the weight of foot IK in each one's state, float32 [slot]."""
        weights: Array = self._ik[self.interpreter.state]
        return weights

    def _name(self, state: State) -> int:
        registry = self._playback.registry
        if state.clip is not None:
            return registry.index(state.clip)
        paces = [0.0, *[None] * (len(state.blend) - 1)]
        name = " + ".join(state.blend) if state.blend[1:] else f"{state.blend[0]} in place"
        return registry.add_gait(name, state.blend, paces)
