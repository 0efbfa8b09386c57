"""Animation clips."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from npckit.core.arrays import Array, freeze
from npckit.core.errors import NpckitError
from npckit.core.intent import Intent
from npckit.core.limits import clip_fits

Kind = Literal["idle", "walk", "run", "action", "free"]
Support = Literal["ground", "steps", "platform", "seat", "body", "nothing"]
Origin = Literal["authored", "retargeted", "edited", "generated"]
Interpolation = Literal["LINEAR", "STEP", "CUBICSPLINE"]
Property = Literal["translation", "rotation", "scale", "weights"]

KINDS: tuple[Kind, ...] = get_args(Kind)
WIDTHS: dict[Property, int] = {"translation": 3, "rotation": 4, "scale": 3}

GAITS: tuple[Kind, ...] = ("walk", "run")


@dataclass(frozen=True, eq=False)
class Channel:
    """The keys of one property. Before the first key and after the last, that key holds.

    Attributes:
        target: a joint's name or, for `weights`, the name of the mesh whose morphs it drives.
        times: float64 [K] in seconds, rising, from 0 or later.
        values: float64 [K, n], in the joint's parent's space.
        tangents: for CUBICSPLINE, float64 [K, 2, n]: into and out of each key, per second.
    """

    target: str
    path: Property
    times: Array
    values: Array
    interpolation: Interpolation = "LINEAR"
    tangents: Array | None = None

    def __post_init__(self) -> None:
        freeze(self, times=np.float64, values=np.float64, tangents=np.float64)
        keys, width = len(self.times), WIDTHS.get(self.path, self.values.shape[-1])
        tangents = (keys, 2, width) if self.interpolation == "CUBICSPLINE" else None
        if (
            not keys
            or self.values.shape != (keys, width)
            or (None if self.tangents is None else self.tangents.shape) != tangents
        ):
            raise NpckitError(f'the {self.path} keys of "{self.target}" do not fit their times')

    def mapped(self, matrix: Array, offset: Array | float = 0.0) -> "Channel":
        """Internal: the curve `matrix @ value + offset`, with `matrix` [n, n], key for key."""
        tangents = None if self.tangents is None else self.tangents @ matrix.T
        return replace(self, values=self.values @ matrix.T + offset, tangents=tangents)

    @property
    def varies(self) -> bool:
        """Internal: whether the value changes by more than rounding."""
        steps = np.abs(self.values - self.values[0]).max(axis=1)
        if self.path == "rotation":
            steps = np.minimum(steps, np.abs(self.values + self.values[0]).max(axis=1))
        bends = self.tangents is not None and np.abs(self.tangents).max() > 1e-6
        return bool(steps.max() > 1e-6 or bends)


def constant(target: str, path: Property, value: Array, duration: float) -> Channel:
    """A channel that holds `value` [n] for `duration` seconds."""
    times = np.unique([0.0, duration])
    return Channel(target, path, times, np.tile(value, (len(times), 1)))


@dataclass(frozen=True)
class Event:
    """A named moment, `time` seconds into a clip. `data` is any JSON that the game wants back."""

    name: str
    time: float
    data: Mapping[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, eq=False)
class Clip:
    """A motion from time 0 to its last key. What it does not key stays at rest.

    Attributes:
        kind, loop: as stated or recorded; None where they are left to be guessed.
        speed: of a walk or run over the ground, in metres a second.
        direction: of that travel, as a unit (x, z) in model space.
        origin: whether the motion is its author's, only moved to this rig, or npckit's to
            answer for: `edited` or `generated`.
        edits: what npckit did to it, one phrase each.
        layer: it plays over other clips, so what it does not key is left to them.
        intent: what it was generated to do; its gates apply while its origin is `generated`.
        support: what the body rests on, where that is recorded.
        fidelity: how far retargeting and repair took it from its source, by measure.
        passthrough: its file's `extras` and extensions, as for `Character`.
    """

    name: str
    channels: tuple[Channel, ...]
    kind: Kind | None = None
    loop: bool | None = None
    _: KW_ONLY
    speed: float | None = None
    direction: tuple[float, float] | None = None
    events: tuple[Event, ...] = ()
    origin: Origin = "authored"
    edits: tuple[str, ...] = ()
    layer: bool = False
    intent: Intent | None = None
    support: Support | None = None
    fidelity: Mapping[str, float] = field(default_factory=dict)
    passthrough: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Clip({self.name!r}, {self.duration:.3f} s)"

    @cached_property
    def duration(self) -> float:
        """Seconds to the last key."""
        return float(max((channel.times[-1] for channel in self.channels), default=0.0))

    @property
    def is_gait(self) -> bool:
        """Internal: whether it states that it is a walk or a run."""
        return self.kind in GAITS

    @cached_property
    def lead_in(self) -> float:
        """Internal: seconds for which the first pose holds before anything that moves is keyed."""
        starts = sorted(self.channels, key=lambda channel: channel.times[0])
        if not starts or starts[-1].times[0] == 0:
            return 0.0
        return float(next((channel.times[0] for channel in starts if channel.varies), 0.0))

    @cached_property
    def key_step(self) -> float:
        """Internal: the usual seconds between the keys of the most densely keyed channel, or 0."""
        times = max((channel.times for channel in self.channels), key=len, default=np.zeros(1))
        return float(np.median(np.diff(times))) if len(times) > 1 else 0.0

    def even_times(self) -> Array:
        """Internal: the times that gates read: both ends, at least 121 and 60 a second."""
        clip_fits(self.name, self.duration)
        return np.linspace(0, self.duration, max(121, math.ceil(self.duration * 60 - 1e-6) + 1))

    def edited(self, how: str, **changes: Any) -> "Clip":
        """Internal: this clip with `changes` to its fields, and a record of `how` it was edited."""
        origin = "generated" if self.origin == "generated" else "edited"
        return replace(self, **{"origin": origin, "edits": (*self.edits, how), **changes})
