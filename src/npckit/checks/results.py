"""What the gates found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.clip import Kind
from npckit.core.errors import NpckitError

Status = Literal["pass", "warn", "fail", "not_measured"]

# The id of the note on what npckit made, and kept though it fails a gate.
FAILED = "failed_gates"
FIX_ADVICE = ": `npckit fix` mends that"

_DECIMALS = {"deg": 1, "m/s": 2}  # beyond these, a figure is noise


@dataclass(frozen=True)
class Gate:
    """One measurement against its limit.

    Attributes:
        clip: None for a gate on the model itself.
        value, limit: in `unit`; lengths are metres. None where there is no figure.
        unit: `m`, `m/s`, `deg`, `px`, `share` (0 to 1) or `count`.
        time: the worst moment, in seconds into the clip.
        where: the joint nearest the worst vertex, or the mesh, image or clip at fault.
        position: the worst vertex at that moment, in model space.
        message: the cause and the next step, unless it passed.
        custom_limit: the limit is the user's own, not npckit's.
    """

    id: str
    clip: str | None
    status: Status
    value: float | None = None
    limit: float | None = None
    unit: str = "m"
    time: float | None = None
    where: str | None = None
    position: tuple[float, float, float] | None = None
    message: str = ""
    custom_limit: bool = False

    def to_dict(self) -> dict[str, Any]:
        """Convert to JSON data."""
        return {**vars(self), "position": self.position and list(self.position)}

    @property
    def finding(self) -> str:
        """For a person to read: the value, its time and place, the limit and the `message`."""
        when = "" if self.time is None else f" at {self.time:.3f} s"
        where = f" ({self.where})" if self.where else ""
        measured = f"{self.figure(self.value)}{when}{where}, limit {self.figure(self.limit)}"
        return ": ".join(filter(None, ("" if self.value is None else measured, self.message)))

    @property
    def fault(self) -> str:
        """Internal: `message` without the advice to repair, for where that is out of place."""
        return self.message.removesuffix(FIX_ADVICE)

    def figure(self, number: float | None) -> str:
        """Internal: word `value` or `limit` for a person, such as `3.0 mm` or `25%`."""  # noqa: D401
        if number is None:
            return "-"
        if self.unit == "count":
            return f"{number:z,.9g}"
        if self.unit == "share":
            return f"{number:z.1%}" if 0.0005 <= abs(number) < 0.0995 else f"{number:z.0%}"
        if self.unit == "m":
            return f"{number:.3f} m" if abs(number) >= 1 else f"{number * 1000:z.1f} mm"
        return f"{round(number, _DECIMALS.get(self.unit, 3)):z.6g} {self.unit}"


@dataclass(frozen=True, eq=False)
class ClipFacts:
    """How a clip was understood, and how it meets the ground.

    Attributes:
        guessed: which of `kind` and `loop` were guessed rather than stated.
        speed: over the ground in metres a second, for a walk or run; `direction` is its (x, z).
        ground: the (x, z) velocity of the floor under the clip; not zero for a walk in place.
        bounds: the least and greatest corner that the skinned surface reaches.
        times: [F], the seconds that were sampled.
        lowest: [F], the height of the lowest vertex.
        soles: [F] for each foot, by joint name: the height of its lowest vertex.
        motion: what it does: its `support`, `travel`, `turn`, `look`, `pacing` and `ends_meet`.
    """

    name: str
    duration: float
    kind: Kind
    loop: bool
    guessed: tuple[str, ...]
    speed: float | None
    direction: tuple[float, float] | None
    ground: tuple[float, float]
    bounds: tuple[tuple[float, ...], tuple[float, ...]]
    times: Array = field(repr=False)
    lowest: Array = field(repr=False)
    soles: Mapping[str, Array] = field(repr=False)
    motion: Mapping[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """Convert to JSON data, less the curves."""
        return {
            "name": self.name,
            "duration": self.duration,
            "kind": self.kind,
            "loop": self.loop,
            "guessed": list(self.guessed),
            "speed": self.speed,
            "direction": self.direction and list(self.direction),
            "bounds": [list(corner) for corner in self.bounds],
            "feet": list(self.soles),
            "motion": dict(self.motion),
        }


@dataclass(frozen=True)
class CheckResult:
    """Every gate that applies to a character. `height` is in metres, standing."""

    gates: tuple[Gate, ...]
    clips: tuple[ClipFacts, ...] = ()
    height: float = 0.0
    notes: tuple[Note, ...] = ()

    @property
    def passed(self) -> bool:
        """No gate failed. Warnings do not count."""
        return not self.failures

    @property
    def failures(self) -> tuple[Gate, ...]:
        """The gates that failed."""
        return tuple(gate for gate in self.gates if gate.status == "fail")

    def gate(self, id: str, clip: str | None = None) -> Gate:
        """Find the gate `id` of `clip`, or of the model. KeyError if it does not apply."""
        return {(gate.id, gate.clip): gate for gate in self.gates}[id, clip]

    def to_dict(self) -> dict[str, Any]:
        """Convert to JSON data: what `npckit check --json` prints."""
        return {
            "passed": self.passed,
            "gates": [gate.to_dict() for gate in self.gates],
            "height": self.height,
            "clips": [facts.to_dict() for facts in self.clips],
            "notes": [vars(note).copy() for note in self.notes],
        }


@dataclass(frozen=True)
class CheckedFile:
    """One of many files: its `result`, or else the `error` that kept it from being checked."""

    file: Path
    result: CheckResult | None = None
    error: NpckitError | None = None
    seconds: float = 0.0

    @property
    def passed(self) -> bool:
        """It was checked, and no gate failed."""
        return self.result is not None and self.result.passed

    def to_dict(self) -> dict[str, Any]:
        """Convert to JSON data: `file`, and what `npckit check --json` prints for it alone."""
        alone = self.result.to_dict() if self.result else {"error": str(self.error)}
        return {"file": self.file.as_posix(), "passed": self.passed, **alone}
