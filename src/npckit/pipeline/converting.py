"""`convert`: any model to GLB or VRM."""

import os

from npckit.core.character import Character
from npckit.formats.bedrock import Dialect
from npckit.formats.registry import glb_path
from npckit.mesh.simplify import simplify
from npckit.pipeline.files import Source, as_character, check_output, deliver
from npckit.rigging.stand import stand


def convert(
    source: Source,
    output: str | os.PathLike[str],
    *,
    units: str | float | None = None,
    up: str | None = None,
    front: str | None = None,
    dialect: Dialect = "blockbench",
    height: float | None = None,
    triangles: int | None = None,
) -> Character:
    """Write `source` as one GLB or VRM that plays as it does, and return what was written.

    Args:
        units, up, front, dialect: describe the source, as for `load`.
        height: scale it to stand so many metres tall, with its soles on the ground.
        triangles: reduce it to at most so many.
    """
    check_output(glb_path(output), source)
    character = as_character(source, units=units, up=up, front=front, dialect=dialect)
    if triangles is not None:
        character = simplify(character, triangles)
    if height is not None:
        character = stand(character, height=height)
    return deliver(character, output)
