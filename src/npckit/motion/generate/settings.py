"""Every amount that the generated clips take. None means: from the creature's own proportions.

Lengths are metres, times seconds and angles degrees.
"""

from dataclasses import dataclass, field
from typing import Literal

from npckit.core.character import Profile
from npckit.core.clip import Clip
from npckit.core.intent import Range, Style

Usage = Literal["enemy", "companion"]

CLIPS = ("Idle", "Walk", "Run", "Attack", "Hit", "Death")
EVENTS: dict[Usage, str] = {"enemy": "OnEnemyAttackImpact", "companion": "OnCompanionAttackImpact"}


@dataclass(frozen=True)
class Stance:
    """The relaxed pose that every clip is built on.

    Attributes:
        arms: how far hanging arms, or folded wings, stand off the body.
        crouch: how far the body is let down from its bind pose.
    """

    arms: float | None = None
    crouch: float | None = None


@dataclass(frozen=True)
class Motion:
    """What all clips take.

    Attributes:
        tail: how far the tail swings to each side.
        source: a clip for this skeleton to layer the motion on. It also sets the default length.
        source_weight: how much of its distance from the stance the source keeps, 0 to 1.
    """

    duration: float | None = None
    tail: float | None = None
    source: Clip | None = None
    source_weight: float = 0.5


@dataclass(frozen=True)
class Idle(Motion):
    """`breath` is how far the chest rises."""

    breath: float | None = None


@dataclass(frozen=True)
class Gait(Motion):
    """A walk or a run.

    Attributes:
        stride, lift: each foot's travel fore and aft, and the greatest height of its sole.
        swing: the share of the cycle for which a foot is in the air.
        bob, sway: how far the body goes up and down, and to each side, from its middle.
        lean, arm_swing: of the trunk forwards, and of the arms each way.
        most_tilt, most_height: the gates' limits on the trunk's tilt, and on its rise or drop.
    """

    stride: float | None = None
    lift: float | None = None
    swing: float | None = None
    bob: float | None = None
    sway: float | None = None
    lean: float | None = None
    arm_swing: float | None = None
    most_tilt: float | None = None
    most_height: float | None = None


@dataclass(frozen=True)
class Attack(Motion):
    """One blow.

    Attributes:
        windup, impact, recovery: the shares of its length at which it is drawn furthest back,
            strikes, and is back in Idle's pose.
        event: the impact event's name, in place of the one that `usage` gives.
        lunge, tilt: the trunk's advance and forward tilt at the impact.
        reach: a factor on what the style does with the head, arms or wings.
        lunge_range, tilt_range, most_height: what the gates allow of the trunk.
    """

    style: Style | None = None
    windup: float = 0.25
    impact: float = 0.45
    recovery: float = 0.9
    event: str | None = None
    lunge: float | None = None
    tilt: float | None = None
    reach: float = 1.0
    lunge_range: Range | None = None
    tilt_range: Range | None = None
    most_height: float | None = None


@dataclass(frozen=True)
class Hit(Motion):
    """`recoil` is how far the body is knocked back."""

    recoil: float | None = None


@dataclass(frozen=True)
class Death(Motion):
    """`fall` is the way that the body goes down."""

    fall: Literal["back", "left", "right"] | None = None


@dataclass(frozen=True)
class Settings:
    """Which `clips` to make, and how. A `draft` is refused. `profile` overrides the character's."""

    clips: tuple[str, ...] = ("Idle", "Walk", "Attack")
    usage: Usage = "enemy"
    profile: Profile | None = None
    draft: bool = False
    stance: Stance = field(default_factory=Stance)
    idle: Idle = field(default_factory=Idle)
    walk: Gait = field(default_factory=Gait)
    run: Gait = field(default_factory=Gait)
    attack: Attack = field(default_factory=Attack)
    hit: Hit = field(default_factory=Hit)
    death: Death = field(default_factory=Death)


def or_else(stated: float | None, default: float) -> float:
    """`stated`, even if it is 0, or else the `default`."""
    return default if stated is None else stated
