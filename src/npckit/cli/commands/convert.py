"""The command `npckit convert`."""

from pathlib import Path
from typing import Literal

import npckit
from npckit.cli import show
from npckit.cli.options import DONE, Front, Height, Json, Output, Triangles, Units, Up, app


@app.command(sort_key=2)
def convert(
    file: Path,
    /,
    *,
    output: Output,
    units: Units = None,
    up: Up = None,
    front: Front = None,
    dialect: Literal["blockbench", "geckolib"] = "blockbench",
    height: Height = None,
    triangles: Triangles = None,
    json: Json = False,
) -> int:
    """Write a model as one GLB or VRM that plays as the source does.

    Args:
        file: A model or motion file.
        dialect: Whose reading of a Bedrock model to follow, where they differ.
    """
    converted = npckit.convert(
        file,
        output,
        units=units,
        up=up,
        front=front,
        dialect=dialect,
        height=height,
        triangles=triangles,
    )
    show.written(converted, output, json)
    return DONE
