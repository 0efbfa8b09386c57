"""Every amount that the generated clips take. None means: from the creature's own proportions.

A recipe's `[generate]` tables are made from these classes, so each amount is described as its key.
"""

from dataclasses import dataclass, field
from typing import Annotated, Literal, get_args

from npckit.core.character import Profile
from npckit.core.clip import Clip
from npckit.core.intent import Range, Style

Usage = Literal["enemy", "companion"]
Fall = Literal["back", "left", "right"]

ClipName = Literal[
    "Idle", "Walk", "Trot", "Run", "Jump", "Fly", "Glide", "Swim", "Attack", "Hit", "Death"
]

CLIPS: tuple[str, ...] = get_args(ClipName)
GAIT_CLIPS = ("Run", "Trot", "Walk")
# These start in Idle's first pose.
ACTION_CLIPS = ("Jump", "Attack", "Hit", "Death")
EVENTS: dict[Usage, str] = {"enemy": "OnEnemyAttackImpact", "companion": "OnCompanionAttackImpact"}


@dataclass(frozen=True)
class Stance:
    """The relaxed pose that every generated clip is built on."""

    arms: Annotated[
        float | None, "Degrees by which hanging arms, or folded wings, stand off the body."
    ] = None
    crouch: Annotated[float | None, "Metres that the body is let down from its bind pose."] = None


@dataclass(frozen=True)
class Motion:
    """What every generated clip takes."""

    duration: Annotated[float | None, "Seconds."] = None
    tail: Annotated[float | None, "Degrees that the tail swings to each side."] = None
    source: Annotated[
        Clip | None, "The name of one of the character's clips, to layer this motion on."
    ] = None
    source_weight: Annotated[float, "How much the source's own motion counts, from 0 to 1."] = 0.5


@dataclass(frozen=True)
class Idle(Motion):
    """The generated Idle."""

    breath: Annotated[float | None, "Metres that the chest rises."] = None


@dataclass(frozen=True)
class Gait(Motion):
    """A generated Walk, Trot or Run."""

    stride: Annotated[float | None, "Metres that each foot travels fore and aft."] = None
    lift: Annotated[float | None, "Metres that each sole rises."] = None
    swing: Annotated[float | None, "The fraction of the cycle for which a foot is in the air."] = (
        None
    )
    bob: Annotated[float | None, "Metres that the body goes up and down from its middle."] = None
    sway: Annotated[float | None, "Metres that the body goes to each side."] = None
    lean: Annotated[float | None, "Degrees that the trunk leans forwards."] = None
    arm_swing: Annotated[float | None, "Degrees that the arms swing each way."] = None
    most_tilt: Annotated[float | None, "Degrees of the trunk's tilt that the gate allows."] = None
    most_height: Annotated[
        float | None, "Metres of the trunk's rise or drop that the gate allows."
    ] = None


@dataclass(frozen=True)
class Cruise(Motion):
    """A generated Fly, Glide or Swim."""

    speed: Annotated[float | None, "Metres a second at which it is to be moved."] = None


@dataclass(frozen=True)
class Jump(Motion):
    """The generated Jump."""

    leap: Annotated[float | None, "Metres that the body rises once it has left the ground."] = None


@dataclass(frozen=True)
class Attack(Motion):
    """The generated Attack."""

    style: Annotated[Style | None, "How it attacks; by default, as suits its profile."] = None
    windup: Annotated[float, "The fraction of its length at which it is drawn furthest back."] = (
        0.25
    )
    impact: Annotated[float, "The fraction of its length at which it strikes."] = 0.45
    recovery: Annotated[float, "The fraction of its length at which it is back in Idle's pose."] = (
        0.9
    )
    event: Annotated[
        str | None, "The name of the impact event, in place of the one that `usage` gives."
    ] = None
    lunge: Annotated[float | None, "Metres that the trunk has advanced at the impact."] = None
    tilt: Annotated[float | None, "Degrees that the trunk tilts forwards at the impact."] = None
    reach: Annotated[float, "A factor on what the style does with the head, arms or wings."] = 1.0
    lunge_range: Annotated[
        Range | None, "Two numbers: the least and most lunge that the gate allows, in metres."
    ] = None
    tilt_range: Annotated[
        Range | None, "Two numbers: the least and most tilt that the gate allows, in degrees."
    ] = None
    most_height: Annotated[
        float | None, "Metres of the trunk's rise or drop that the gate allows."
    ] = None


@dataclass(frozen=True)
class Hit(Motion):
    """The generated Hit."""

    recoil: Annotated[float | None, "Metres that the body is knocked back."] = None


@dataclass(frozen=True)
class Death(Motion):
    """The generated Death."""

    fall: Annotated[Fall | None, "The way that the body goes down."] = None


@dataclass(frozen=True)
class Settings:
    """Which `clips` to make, and how. `profile` overrides the character's."""

    clips: tuple[str, ...] = ("Idle", "Walk", "Attack")
    usage: Usage = "enemy"
    profile: Profile | None = None
    stance: Stance = field(default_factory=Stance)
    idle: Idle = field(default_factory=Idle)
    walk: Gait = field(default_factory=Gait)
    run: Gait = field(default_factory=Gait)
    attack: Attack = field(default_factory=Attack)
    hit: Hit = field(default_factory=Hit)
    death: Death = field(default_factory=Death)
    trot: Gait = field(default_factory=Gait)
    jump: Jump = field(default_factory=Jump)
    fly: Cruise = field(default_factory=Cruise)
    glide: Cruise = field(default_factory=Cruise)
    swim: Cruise = field(default_factory=Cruise)
