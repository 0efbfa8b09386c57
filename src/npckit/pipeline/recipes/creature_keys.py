"""The keys of a recipe that rig a static mesh, and generate its clips."""

# ruff: noqa: RUF012 (pydantic copies a mutable default for each instance)

from dataclasses import fields
from typing import Annotated, Any, get_args

from pydantic import Field, create_model

from npckit.core.character import Profile
from npckit.core.clip import Clip
from npckit.core.intent import Range
from npckit.motion.generate import settings
from npckit.pipeline.recipes.generator_keys import JobTable
from npckit.pipeline.recipes.values import Named, Text, Triple
from npckit.rigging.naming import Standard
from npckit.storage.schema import Table

Pair = Annotated[list[float], Field(min_length=2, max_length=2)]
# How a recipe writes the amounts that are not plain numbers or choices.
_AS_WRITTEN: dict[Any, Any] = {Range | None: Pair, Clip | None: Text, str | None: Text}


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
    """Whether to drop the pieces that float apart from the body, and a base under it."""
    names: Standard | None = None
    """The standard whose joint names and axes a fitted biped gets; npckit's own if left out."""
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


def _table(amounts: type) -> Any:
    """The table with a key for each of `amounts`, none of which need be stated."""
    keys: dict[str, Any] = {}
    for amount in fields(amounts):
        kind, meaning = get_args(amount.type)
        if amount.default is not None:
            meaning = f"{meaning.removesuffix('.')}; {amount.default:g} if left out."
        keys[amount.name] = _AS_WRITTEN.get(kind, kind) | None, Field(None, description=meaning)
    name = f"{amounts.__name__}Table"
    return create_model(name, __base__=Table, __doc__=amounts.__doc__, __module__=__name__, **keys)


StanceTable: Any = _table(settings.Stance)
IdleTable: Any = _table(settings.Idle)
GaitTable: Any = _table(settings.Gait)
CruiseTable: Any = _table(settings.Cruise)
JumpTable: Any = _table(settings.Jump)
AttackTable: Any = _table(settings.Attack)
HitTable: Any = _table(settings.Hit)
DeathTable: Any = _table(settings.Death)


class GenerateTable(Table):
    """Clips that npckit makes. What is left out comes from the creature's own proportions."""

    clips: list[settings.ClipName] | None = None
    """Those to make; by default Idle, Walk, Attack and any other that has a table here."""
    usage: settings.Usage = "enemy"
    """Names the attack's impact event."""
    profile: Profile | None = None
    """The kind of body, for a rig that npckit did not fit; guessed if left out."""
    stance: StanceTable = StanceTable()
    idle: IdleTable = IdleTable()
    walk: GaitTable = GaitTable()
    trot: GaitTable = GaitTable()
    run: GaitTable = GaitTable()
    jump: JumpTable = JumpTable()
    fly: CruiseTable = CruiseTable()
    glide: CruiseTable = CruiseTable()
    swim: CruiseTable = CruiseTable()
    attack: AttackTable = AttackTable()
    hit: HitTable = HitTable()
    death: DeathTable = DeathTable()
