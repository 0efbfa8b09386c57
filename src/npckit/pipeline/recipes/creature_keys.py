"""The keys of a recipe that rig a static mesh, and generate its clips."""

# ruff: noqa: RUF012 (pydantic copies a mutable default for each instance)

from typing import Annotated, Literal

from pydantic import Field

from npckit.core.character import Profile
from npckit.core.intent import Style
from npckit.pipeline.recipes.generator_keys import JobTable
from npckit.pipeline.recipes.values import Named, Text, Triple
from npckit.storage.schema import Table

Pair = Annotated[list[float], Field(min_length=2, max_length=2)]


class RegionTable(Table):
    """A box whose vertices all go to one joint."""

    joint: Text
    """The joint that takes them."""
    low: Triple
    """Three numbers: the box's least corner, in shares of the height."""
    high: Triple
    """Three numbers: the box's greatest corner, in shares of the height."""


class OverrideTable(Table):
    """A patch of the surface that goes to one joint."""

    joint: Text
    """The joint that takes it."""
    seed: Triple
    """Three numbers: a point on or near the surface, in shares of the height."""
    inner: float = Field(ge=0)
    """The distance over the surface, in shares of the height, up to which it goes wholly."""
    outer: float = Field(gt=0)
    """The distance over the surface from which it stays as it was."""


class RigTable(Table):
    """A new skeleton and weights. An empty table fits a skeleton and guesses the profile."""

    profile: Profile | None = None
    """The kind of body; guessed if left out."""
    twin: Text | None = Field(None, alias="from")
    """The path of a rigged model of the same shape, whose skeleton and weights it takes."""
    job: JobTable | None = None
    """How an outside generator makes the file `from`."""
    keep_skeleton: bool = False
    """Whether to weight the skeleton that the model has."""
    main_island: bool = False
    """Whether to drop the pieces that float apart from the body."""
    markers: Named[Triple] = {}
    """Places for fitted joints, by name, in shares of the height."""
    regions: Named[RegionTable] = {}
    """Boxes that go wholly to a joint, as a table for each."""
    overrides: Named[OverrideTable] = {}
    """Patches that go to a joint after the regions, as a table for each."""


class RigidTable(Table):
    """A part of the surface that no clip may bend."""

    joint: Text
    """The joint that it must move with."""
    low: Triple | None = None
    """Three numbers: the least corner of its box; with no box, it is what that joint owns."""
    high: Triple | None = None
    """Three numbers: the greatest corner of its box, in shares of the height."""


class StanceTable(Table):
    """The relaxed pose that every generated clip is built on."""

    arms: float | None = None
    """Degrees by which hanging arms, or folded wings, stand off the body."""
    crouch: float | None = None
    """Metres by which the body is let down from its bind pose."""


class MotionTable(Table):
    """What every generated clip takes."""

    duration: float | None = None
    """Seconds."""
    tail: float | None = None
    """Degrees that the tail swings to each side."""
    source: Text | None = None
    """The name of one of the character's clips, to layer this motion on."""
    source_weight: float | None = None
    """How much the source's own motion counts, from 0 to 1; 0.5 if left out."""


class IdleTable(MotionTable):
    """The generated Idle."""

    breath: float | None = None
    """Metres that the chest rises."""


class GaitTable(MotionTable):
    """A generated Walk or Run."""

    stride: float | None = None
    """Metres that each foot travels fore and aft."""
    lift: float | None = None
    """Metres that each sole rises."""
    swing: float | None = None
    """The share of the cycle for which a foot is in the air."""
    bob: float | None = None
    """Metres that the body goes up and down from its middle."""
    sway: float | None = None
    """Metres that the body goes to each side."""
    lean: float | None = None
    """Degrees that the trunk leans forwards."""
    arm_swing: float | None = None
    """Degrees that the arms swing each way."""
    most_tilt: float | None = None
    """Degrees of the trunk's tilt that the gate allows."""
    most_height: float | None = None
    """Metres of the trunk's rise or drop that the gate allows."""


class AttackTable(MotionTable):
    """The generated Attack."""

    style: Style | None = None
    """How it attacks; by default, as suits its profile."""
    windup: float | None = None
    """The share of its length at which it is drawn furthest back; 0.25 if left out."""
    impact: float | None = None
    """The share of its length at which it strikes; 0.45 if left out."""
    recovery: float | None = None
    """The share of its length at which it is back in Idle's pose; 0.9 if left out."""
    event: Text | None = None
    """The name of the impact event, in place of the one that `usage` gives."""
    lunge: float | None = None
    """Metres that the trunk has advanced at the impact."""
    tilt: float | None = None
    """Degrees that the trunk has tilted forwards at the impact."""
    reach: float | None = None
    """A factor on what the style does with the head, arms or wings."""
    lunge_range: Pair | None = None
    """Two numbers: the least and most lunge that the gate allows, in metres."""
    tilt_range: Pair | None = None
    """Two numbers: the least and most tilt that the gate allows, in degrees."""
    most_height: float | None = None
    """Metres of the trunk's rise or drop that the gate allows."""


class HitTable(MotionTable):
    """The generated Hit."""

    recoil: float | None = None
    """Metres that the body is knocked back."""


class DeathTable(MotionTable):
    """The generated Death."""

    fall: Literal["back", "left", "right"] | None = None
    """The way that the body goes down."""


class GenerateTable(Table):
    """Clips that npckit makes. What is left out comes from the creature's own proportions."""

    clips: list[Literal["Idle", "Walk", "Run", "Attack", "Hit", "Death"]] | None = None
    """Those to make; by default Idle, Walk, Attack and any other that has a table here."""
    usage: Literal["enemy", "companion"] = "enemy"
    """Names the attack's impact event."""
    profile: Profile | None = None
    """The kind of body, for a rig that npckit did not fit; guessed if left out."""
    stance: StanceTable = StanceTable()
    idle: IdleTable = IdleTable()
    walk: GaitTable = GaitTable()
    run: GaitTable = GaitTable()
    attack: AttackTable = AttackTable()
    hit: HitTable = HitTable()
    death: DeathTable = DeathTable()
