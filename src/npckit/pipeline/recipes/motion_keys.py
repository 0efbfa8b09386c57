"""The keys of a recipe that describe a source file, edit a clip, or ask for a move set."""

# ruff: noqa: RUF012 (pydantic copies a mutable default for each instance)

from typing import Annotated, Literal

from pydantic import Field

from npckit.core.character import Axis
from npckit.pipeline.recipes.values import Text
from npckit.storage.schema import Table


class SourceKeys(Table):
    """How to read a file, where it does not say or says wrongly."""

    units: Literal["m", "dm", "cm", "mm", "in", "ft"] | Annotated[float, Field(gt=0)] | None = None
    """The file's unit: m, dm, cm, mm, in or ft, or the metres in one."""
    up: Axis | None = None
    """The axis that points up in the file."""
    front: Axis | None = None
    """The axis that the character faces in the file."""
    dialect: Literal["blockbench", "geckolib"] = "blockbench"
    """Whose reading of a Bedrock model to follow, where they differ."""


class RigKeys(SourceKeys):
    """The same for a file that holds a rig."""

    roles: dict[str, str] = {}
    """Joint names by role, such as { leftFoot = "bone_7" }, where the guess is wrong."""


class AnimateTable(Table):
    """A whole move set, as from `npckit animate`. The recipe's other clips come first."""

    clips: list[Text] | None = None
    """Only these: roles, takes of the library, or NEW=either. The whole set if left out."""
    also: list[Text] = []
    """The same, on top of the set."""
    mirror: list[Text] = []
    """Clips to add a mirror image of, as NAME or NEW=NAME."""
    library: list[Text] = []
    """Paths of folders of your own clips, which come before the library's."""
    pack: Text | None = None
    """The pack to try first, or "none"; that of the most like body if left out."""
    offline: bool = False
    """Whether to do without the packs that are not on this machine."""
    usage: Literal["enemy", "companion"] = "enemy"
    """Names the impact event of its attacks."""


class EditKeys(Table):
    """Edits that finishing makes to a clip."""

    root: Literal["in_place", "motion", "keep"] | None = None
    """Take its travel out, give it to a root joint, or keep it where it is."""
    period: float | None = Field(None, gt=0, le=3600)
    """Seconds, for a loop whose closing frame is missing."""
    duration: float | None = Field(None, ge=0.01, le=3600)
    """Seconds that it is to last."""
    stride: float | None = Field(None, gt=0)
    """Metres that each foot of a walk or run is to travel fore and aft."""
    lift: float | None = Field(None, gt=0)
    """Metres that each foot of a walk or run is to rise."""
    source_weight: float | None = Field(None, ge=0, le=2)
    """The strength of the source's motion: 0 is the standing pose, 1 as authored."""
    calibrate: bool = False
    """Whether what it does after its first frame is applied to the bind pose."""
    idle_ends: bool = False
    """Whether it is to start and end in the first pose of Idle."""
