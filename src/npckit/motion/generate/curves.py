"""Evaluating a motion's table: named curves over time, and amounts that are sums of terms.

A table of `gaits.toml`, `footless.toml`, `attacks.toml` or `motions.toml` has these parts.

`curves`
    Functions of the clip's phase. Their times are beats, which the clip maps to phases.
    `keys` are [beat, value], and ease from each to the next; a third number is the slope at which
    that key is reached, where a straight line has 1. `cycles` gives a sine wave, which rises
    through 0 at the beat `start`. `arch` gives half of one, between two beats, and `flight` a
    parabola of height 1.
`amounts`
    Named values. A setting of the same name replaces one. A value is a number, a term, or a list of
    terms that are added. The term `{ coil = 10, blow = -16, by = "leg vigour" }` is
    (10 coil - 16 blow) × leg × vigour, where each name is a curve, an amount or a measure of the
    body. It may be held to a `least` and a `most`, and then raised to a `power`. Its curves come
    late by `delay`, and at the end of a chain by `trail` more.
`moves`
    The value of each channel of each part of the body, as `gestures.perform` applies them.
`level`, `prone`
    What differs for a body plan of that posture.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from npckit.core.arrays import Array, smoothstep
from npckit.motion.generate.take import degrees, vector
from npckit.storage.tables import Table, package_tables

GAITS, FOOTLESS, ATTACKS, MOTIONS = (
    package_tables(__package__, f"{name}.toml")
    for name in ("gaits", "footless", "attacks", "motions")
)
_MODIFIERS = frozenset({"by", "delay", "trail", "least", "most", "power"})


@dataclass(frozen=True, eq=False)
class Curves:
    """A motion's `table`, for one body over F frames.

    Attributes:
        given: the measures of the body and the stated settings, by name.
        phase: [F], from 0 to 1.
        beats: the phase of each whole beat.
        lag: the phase that a `delay` of 1 stands for.
    """

    table: Table
    given: Table
    phase: Array
    beats: Sequence[float] = (0, 1)
    lag: float = 1.0

    def __getitem__(self, name: str) -> float:
        return float(self.named(name))

    def knowing(self, **given: float) -> "Curves":
        """Add measures to what is `given`."""
        return replace(self, given={**self.given, **given})

    def named(self, name: str, delay: float = 0.0) -> Array:
        """Evaluate the measure, amount or curve `name`: a scalar, or [F]."""
        if name in self.given:
            return np.asarray(self.given[name])
        if name in self.table["amounts"]:
            return self.value(self.table["amounts"][name])
        return self._curve(self.table["curves"][name], delay * self.lag)

    def value(self, terms: Any) -> Array:
        """Evaluate a number, a term or a list of terms: a scalar, or [F]."""
        if isinstance(terms, list):
            return np.asarray(sum(map(self.value, terms)))
        if not isinstance(terms, dict):
            return np.asarray(terms, dtype=float)
        delay = terms.get("delay", 0) + terms.get("trail", 0) * self.given.get("along", 0)
        total = sum(terms[n] * self.named(n, delay) for n in terms if n not in _MODIFIERS)
        for name in terms.get("by", "").split():
            total = total * self.named(name, delay)
        if "least" in terms:
            total = np.maximum(total, self.value(terms["least"]))
        if "most" in terms:
            total = np.minimum(total, self.value(terms["most"]))
        return np.asarray(total ** terms.get("power", 1), dtype=float)

    def moves(self, part: str) -> bool:
        """Tell whether the table has anything for `part` to do."""
        return part in self.table["moves"]

    def channel(self, part: str, name: str) -> Array:
        """Evaluate the channel `name` of `part` [F]. One that the table leaves out is 0."""
        values = self.value(self.table["moves"].get(part, {}).get(name, 0)) + 0 * self.phase
        return np.asarray(values - values[0] if self.table.get("from_stance") else values)

    def rotation(self, part: str, sign: int = 1, fraction: float = 1.0) -> Array:
        """Make a `fraction` of the turn [F, 4] of `part`, mirrored if `sign` is -1."""
        pitch, yaw, roll = (fraction * self.channel(part, n) for n in ("pitch", "yaw", "roll"))
        return degrees(pitch, sign * yaw, sign * roll)

    def offset(self, part: str) -> Array:
        """Make the shift [F, 3] of `part`, in metres."""
        return vector(*(self.channel(part, name) for name in ("left", "up", "ahead")))

    def _curve(self, curve: Table, delay: float) -> Array:
        def phase_of(beats: Any) -> Any:
            return np.interp(beats, range(len(self.beats)), self.beats) + delay

        if "cycles" in curve:
            start = phase_of(curve.get("start", 0)) + curve.get("delay", 0)
            return np.asarray(np.sin(2 * np.pi * curve["cycles"] * (self.phase - start)))
        if "flight" in curve:
            part = np.interp(self.phase, np.minimum(phase_of(curve["flight"]), 1), [0, 1])
            return np.asarray(4 * part * (1 - part))
        if "arch" in curve:
            return np.asarray(np.sin(np.interp(self.phase, phase_of(curve["arch"]), [0, np.pi])))
        beats, values, slopes = np.array([(*key, 0)[:3] for key in curve["keys"]]).T
        # However late a part is, it is back when the clip ends.
        where = np.interp(self.phase, np.minimum(phase_of(beats), 1), range(len(beats)))
        span = np.minimum(where.astype(int), len(beats) - 2)
        part = where - span
        eased = smoothstep(part) + slopes[span + 1] * part**2 * (part - 1)
        return np.asarray(values[span] + eased * np.diff(values)[span])
