"""A state machine as it is run: merged, checked, and with its transitions in order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from npckit.core.character import Note
from npckit.core.errors import NpckitError, did_you_mean

ParameterType = Literal["float", "int", "bool", "trigger"]
Operator = Literal["==", "!=", "<", "<=", ">", ">="]

# The parameters that a blend follows: metres a second; degrees of the travel to the left of ahead;
# and degrees a second of turning to the left.
SPEED, DIRECTION, TURN = "speed", "direction", "turn"
CLIP_END = "clip_end"
ALWAYS = "always"
FADE = 0.2


@dataclass(frozen=True)
class Parameter:
    """A value that each character has. A bool or a trigger is 0 or 1."""

    type: ParameterType
    default: float = 0.0


@dataclass(frozen=True)
class Condition:
    """`parameter operator value`. A bool is compared with 1 or 0, by `==`."""

    parameter: str
    operator: Operator
    value: float


@dataclass(frozen=True)
class Transition:
    """A way into the state `to`, open when all that it names holds.

    Attributes:
        event: it is tried only when this event arrives.
        trigger: it needs this trigger to be set, and clears it.
        at_end: it needs the state's clip to have ended.
        priority: as its file states it. The order of a state's transitions already has it.
    """

    to: str
    event: str | None = None
    trigger: str | None = None
    at_end: bool = False
    conditions: tuple[Condition, ...] = ()
    priority: int = field(default=0, compare=False)

    @property
    def polled(self) -> bool:
        """Whether it waits for nothing but conditions."""
        return not (self.event or self.trigger or self.at_end)


@dataclass(frozen=True)
class State:
    """One state. A controller's has a `clip` or a `blend`.

    Attributes:
        transitions: in the order in which they are tried.
        final: nothing leads out of it, not even the machine's `any`.
        clip: a role or a clip's name; once fitted to a character, always the latter.
        blend: the same for an idle, and then its gaits and turns, to be blended by velocity. One
            clip alone loops with its root motion taken out.
        loop: None leaves it to the clip. Fitting settles it.
        fade: seconds of the cross-fade into it.
        ik: the weight of foot IK, 0 to 1.
        drive: values that a behaviour gives to its crowd's controller, on entering.
        interruptible: whether a hit may interrupt it, unless it is final.
        inertialize: its `fade` is by inertialization, and no cross-fade.
        root_motion: whether its clip's travel is handed to the game. None is unless it is final.
        over: the state whose clip or blend plays on, under this one's clip as a layer.
        mask: the parts of the body, or the joints, that such a layer moves. With none, all.
        additive: such a layer adds how its clip differs from its first frame.
    """

    transitions: tuple[Transition, ...] = ()
    final: bool = False
    clip: str | None = None
    blend: tuple[str, ...] = ()
    loop: bool | None = None
    fade: float = FADE
    ik: float = 1.0
    drive: Mapping[str, float] = field(default_factory=dict)
    interruptible: bool = True
    inertialize: bool = False
    root_motion: bool | None = None
    over: str | None = None
    mask: tuple[str, ...] = ()
    additive: bool = False

    @property
    def hands_over_travel(self) -> bool:
        """Internal: whether its clip plays in place, and leaves any root motion to the game."""
        wanted = not self.final if self.root_motion is None else self.root_motion
        return wanted and not (self.blend or self.over)

    @property
    def clips(self) -> tuple[str, ...]:
        """Those that it plays."""
        return (self.clip,) if self.clip else self.blend


@dataclass(frozen=True)
class Machine:
    """States by name, and what moves a character among them.

    Attributes:
        any: transitions from every state that is not final, tried before the state's own.
        events: all that may be sent, whether or not a transition waits for them.
        interval: seconds between polls of the conditions. None leaves it to whatever runs it.
        notes: what loading or fitting it found.
    """

    states: Mapping[str, State]
    initial: str
    any: tuple[Transition, ...] = ()
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    events: tuple[str, ...] = ()
    interval: float | None = None
    notes: tuple[Note, ...] = field(default=(), compare=False)

    def ways_out(self, state: str) -> tuple[Transition, ...]:
        """The transitions that are tried in `state`, in order."""
        return () if self.states[state].final else (*self.any, *self.states[state].transitions)

    def unreachable(self) -> list[str]:
        """The states to which no chain of transitions leads from the initial one."""
        reached = [self.initial]
        for state in reached:
            reached += {way.to for way in self.ways_out(state)}.difference(reached)
        return [state for state in self.states if state not in reached]


@dataclass(frozen=True)
class Family:
    """What one file holds: a `base`, and a machine for each unit type that overrides it."""

    base: Machine
    units: Mapping[str, Machine] = field(default_factory=dict)
    source: str | None = None

    def __iter__(self) -> Iterator[Machine]:
        return iter((self.base, *self.units.values()))

    def machine(self, unit: str | None) -> Machine:
        """That of the unit type `unit`, or with None the base."""
        if unit is not None and unit not in self.units:
            hint = did_you_mean(unit, self.units)
            raise NpckitError(f'there is no unit type "{unit}"', file=self.source, hint=hint)
        return self.base if unit is None else self.units[unit]
