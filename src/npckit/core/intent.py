"""What a generated clip and its character promise, so that a later check can hold them to it."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

Style = Literal[
    "body_slam", "ranged_cast", "flame_roar", "wing_cast", "turtle_bubble", "braced_bash",
    "bite", "claw", "punch", "maul", "sting", "tail_swipe",
]  # fmt: skip
Pattern = Literal[
    "walk", "run", "four_beat", "trot", "gallop", "tripod", "hop", "slither", "swim", "paddle",
    "flap", "glide", "hover", "jump", "flinch",
]  # fmt: skip
Range = tuple[float, float]
Corner = tuple[float, float, float]

STYLES: tuple[Style, ...] = get_args(Style)


@dataclass(frozen=True)
class Region:
    """A part of the surface, such as a shell or a horn, that must move as one piece with `joint`.

    Attributes:
        box: the least and greatest corner of what it takes in the bind pose, in shares of the
            height: x to the creature's left, y up from its soles, z to its front. With no box
            it takes the vertices whose heaviest joint is `joint`.
    """

    name: str
    joint: str
    box: tuple[Corner, Corner] | None = None


@dataclass(frozen=True)
class Intent:
    """What a generated clip was made to do. Each field that is set has a gate. Lengths are metres.

    Attributes:
        stride, lift: each foot's travel fore and aft, and the greatest height of its sole.
        support: how many feet are always down.
        tilt: the range, in degrees, of the trunk's greatest tilt.
        height: how far the trunk may rise or drop from where it stands.
        lunge: the range of the trunk's advance at the impact.
        event, impact: the name of the one impact event, and its time as a share of the clip.
        idle_ends: it starts and ends in Idle's first pose.
        pattern: the gait or the move that it is, which has gates of its own.
        froude: the range of a gait's speed squared, over gravity times the length of its legs.
        aloft: it is in the air or the water throughout, whatever its kind.
    """

    style: Style | None = None
    stride: float | None = None
    lift: float | None = None
    support: int | None = None
    tilt: Range | None = None
    height: float | None = None
    lunge: Range | None = None
    event: str | None = None
    impact: float | None = None
    idle_ends: bool = False
    pattern: Pattern | None = None
    froude: Range | None = None
    aloft: bool = False

    def scaled(self, factor: float) -> "Intent":
        """The same promises for a body `factor` times the size."""
        return replace(
            self,
            stride=self.stride and self.stride * factor,
            lift=self.lift and self.lift * factor,
            height=self.height and self.height * factor,
            lunge=self.lunge and (self.lunge[0] * factor, self.lunge[1] * factor),
            froude=self.froude and (self.froude[0] * factor, self.froude[1] * factor),
        )
