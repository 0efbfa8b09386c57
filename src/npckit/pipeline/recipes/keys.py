"""The keys of a recipe. `python -m npckit.pipeline.recipes.keys` prints their JSON Schema."""

# ruff: noqa: RUF012 (pydantic copies a mutable default for each instance)

import json
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from npckit.core.clip import Kind
from npckit.pipeline.recipes.controller_keys import ControllerTable
from npckit.pipeline.recipes.creature_keys import GenerateTable, RigidTable, RigTable
from npckit.pipeline.recipes.generator_keys import GeneratorTable, JobTable
from npckit.pipeline.recipes.motion_keys import AnimateTable, EditKeys, RigKeys, SourceKeys
from npckit.pipeline.recipes.values import Color, Named, Text, Triple
from npckit.storage.schema import Table


class ModelTable(RigKeys):
    """The body, as a table with at least `file`."""

    file: Text
    """The path of the model, or of a part pack, relative to the file that states it."""
    preset: Text | None = None
    """The id of the NPC to dress, where `file` is a part pack."""
    outfit: Text | None = None
    """The id of the preset's outfit; its starting one if left out."""
    height: float | None = Field(None, ge=0.001, le=1000)
    """Metres, standing in Idle, after `drop` and without props."""
    facing: Literal["+Z", "-Z"] = "+Z"
    """The way that the built character faces."""
    triangles: int | None = Field(None, ge=4)
    """The most triangles that the body may have; it is reduced to them."""
    drop: list[Text] = []
    """Names or patterns of meshes to leave out."""
    keep_clips: list[Text] | None = None
    """Names or patterns of the model's own clips to keep beside those in `clips`."""
    job: JobTable | None = None
    """How an outside generator makes `file`."""


class PartTable(Table):
    """Skinned meshes from another file on the same rig, or a garment with no weights."""

    file: Text
    """The path of the file that holds the meshes."""
    meshes: Annotated[list[Text], Field(min_length=1)] | None = None
    """Names or patterns of the meshes to take; all if left out."""


class PropTable(SourceKeys):
    """A rigid model that a joint carries."""

    file: Text
    """The path of the prop's model."""
    joint: Text
    """The joint that carries it, by its own name or a standard one such as "hand_r"."""
    position: Triple = [0, 0, 0]
    """Three numbers: metres along the joint's axes. Without this or `rotation`, a hand holds it."""
    rotation: Triple = [0, 0, 0]
    """Three numbers: degrees about the joint's X, Y and Z axes, in that order."""
    scale: float = Field(1.0, ge=1e-6, le=1e6)
    """A factor on its size. It also scales with the body."""


class EventTable(Table):
    """A named moment in a clip."""

    name: Text
    """The name that the game receives."""
    time: float = Field(ge=0)
    """Seconds into the clip."""
    data: dict[str, JsonValue] = {}
    """A table of anything that the game wants back with it."""


class ClipTable(RigKeys, EditKeys):
    """A clip of the built character, as a table such as { file = "moves.glb", take = "Walk" }."""

    file: Text | None = None
    """The path of the file that holds the clip; the model if left out."""
    take: Text | None = None
    """The clip's name in that file; its new name if left out."""
    kind: Kind | None = None
    """Decides which gates apply; guessed if left out."""
    loop: bool | None = None
    """Whether it repeats; guessed if left out."""
    speed: float | None = Field(None, ge=0)
    """Metres a second over the ground, at the built size; measured if left out."""
    layer: bool | None = None
    """Whether it plays over other clips and leaves the joints that it does not key to them."""
    events: list[EventTable] | None = None
    """Named moments, in place of any that the take has."""
    finish: bool | None = None
    """Overrides the recipe's `finish` for this clip."""
    job: JobTable | None = None
    """How an outside generator makes `file`."""


class SocketTable(Table):
    """A named place for a game to hang things."""

    joint: Text | None = None
    """The joint that it follows, or a standard name such as "head"; the character if left out."""
    position: Triple = [0, 0, 0]
    """Three numbers: metres of the built character, along the joint's axes or with +Z ahead."""
    rotation: Triple = [0, 0, 0]
    """Three numbers: degrees about the X, Y and Z axes, in that order."""


class TintTable(Table):
    """Recolouring of the clothing."""

    color: Color | None = None
    """The new colour, as "#rrggbb". Without it nothing is tinted."""
    keep: list[Text] = []
    """Names or patterns of meshes that keep their colours."""
    replace: Color | None = None
    """The colour to replace, as "#rrggbb"; the clothing's main colour if left out."""
    mask: Text | None = None
    """The path of a picture, laid out like the texture, that is white where the tint applies."""


class CheckTable(Table):
    """What the gates ask of this character."""

    strict: bool = False
    """Whether warnings on clips that are kept as authored count as failures."""
    required_clips: list[Text] = []
    """Names of clips that must be there."""
    limits: dict[str, Annotated[float, Field(ge=0)]] = {}
    """Limits by gate id, in place of npckit's. Lengths are metres."""


class CreditTable(Table):
    """One work that the character is made from."""

    title: Text
    """The name of the work."""
    author: Text | None = None
    """Who made it."""
    license: Text | None = None
    """The name of its licence, such as "CC0-1.0"."""
    license_file: Text | None = None
    """The path of the licence's text, which is copied into CREDITS.md."""
    url: Text | None = None
    """Where it comes from."""


class RecipeTable(Table):
    """How npckit builds one character."""

    schema_address: str | None = Field(None, alias="$schema")
    """For editors; npckit does not read it."""
    format_version: Literal[1] = 1
    """The version of this format."""
    extends: Text | list[Text] = []
    """The path of a base, or a list of them; later ones win."""
    finish: bool = True
    """Whether clips are repaired. With false, the motion is the author's, key for key."""
    draft: bool = False
    """Whether it is still to be reviewed. A draft is refused."""
    model: ModelTable
    rig: RigTable | None = None
    """A new skeleton and weights for the model, as a table, which may be empty."""
    rigid: Named[RigidTable] = {}
    """Parts that no clip may bend, as a table for each, such as [rigid.shell]."""
    generate: GenerateTable | None = None
    """Clips that npckit makes, as a table, which may be empty."""
    animate: AnimateTable | None = None
    """A whole move set, as a table, which may be empty."""
    parts: Named[PartTable] = {}
    """Meshes from other files, as a table for each, such as [parts.legs]."""
    props: Named[PropTable] = {}
    """Rigid models on joints, as a table for each, such as [props.sword]."""
    clips: Named[ClipTable] = {}
    """The clips by their new names. If none is listed, the model's own are kept."""
    sockets: Named[SocketTable] = {}
    """Places to hang things, by name."""
    generators: Named[GeneratorTable] = {}
    """Outside programs, as a table for each, such as [generators.motion]."""
    tint: TintTable = TintTable()
    controller: ControllerTable = ControllerTable()
    check: CheckTable = CheckTable()
    credits: list[CreditTable] = []
    """The works used, each under [[credits]]. They are added to those of the bases."""


def json_schema() -> dict[str, Any]:
    """The schema of one recipe file. Any key may be left to a base, so none is required."""
    schema = RecipeTable.model_json_schema()
    for table in (schema, *schema["$defs"].values()):
        table.pop("title", None)
        if table not in (schema["$defs"]["CreditTable"], schema["$defs"]["EventTable"]):
            table.pop("required", None)
        for key in table.get("properties", {}).values():
            key.pop("title", None)
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "npckit recipe", **schema}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
