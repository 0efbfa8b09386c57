"""How far a retargeted or edited clip may depart from its source, measure by measure."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

# By measure: a fraction, or degrees. Lengths are fractions of the body's height.
Departures = Mapping[str, float]


@dataclass(frozen=True)
class Measure:
    """One way to depart from a source. `change` says what a figure, at the braces, means."""

    limit: float
    unit: Literal["share", "deg"]
    change: str

    def describe(self, value: float) -> str:
        """Put a departure of `value` into words."""
        figure = f"{value:.1%}" if self.unit == "share" else f"{value:.0f} degrees"
        return self.change.format(figure)


MEASURES: Mapping[str, Measure] = {
    "direction": Measure(15, "deg", "change the direction of its travel by {}"),
    "travel": Measure(0.15, "share", "change the length of its travel by {}"),
    "turn": Measure(15, "deg", "change its turn by {}"),
    "rise": Measure(0.05, "share", "change its rise by {} of the height"),
    "duration": Measure(0.05, "share", "lose {} of its duration"),
    "gap": Measure(0.005, "share", "open a gap between its ends of {} of the height"),
    "seam": Measure(0.12, "share", "join ends that are {} of the height apart (RMS)"),
    "ends": Measure(0.05, "share", "move a foot by {} of the height in its first or last pose"),
    "height": Measure(0.05, "share", "change its height over the ground by {} of the height"),
    "poses": Measure(0.05, "share", "move the surface by {} of the height (RMS)"),
    "repeat": Measure(0.05, "share", "drop poses that are {} of the height from those kept (RMS)"),
    "limbs": Measure(25, "deg", "point the trunk or a leg {} from the source's (RMS)"),
    # Retargeting swings an arm far to clear a belly or a large head.
    "arms": Measure(50, "deg", "point an arm {} from the source's (RMS)"),
    "sway": Measure(0.04, "share", "sway the body by {} of the height"),
    "haste": Measure(0.25, "share", "move a joint {} faster than any moved"),
}


def worst(departures: Departures) -> tuple[str, float]:
    """Find the measure that is nearest to its limit, or furthest over it, with its value."""
    known = {name: value for name, value in departures.items() if name in MEASURES}
    name = max(known, key=lambda name: known[name] / MEASURES[name].limit, default="poses")
    return name, known.get(name, 0.0)


def fault(departures: Departures) -> str | None:
    """Say what would make an edit another motion than its source, if anything would."""
    name, value = worst(departures)
    measure = MEASURES[name]
    return f"it would {measure.describe(value)}" if value > measure.limit else None


def combined(*steps: Departures) -> dict[str, float]:
    """Add up the departures of `steps` that follow one another."""
    names = dict.fromkeys(name for step in steps for name in step)
    return {name: sum(step.get(name, 0.0) for step in steps) for name in names}
