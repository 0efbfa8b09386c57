"""The command `npckit export`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import npckit
from npckit.cli import show
from npckit.cli.options import DONE, Json, app


@app.command(sort_key=11)
def export(
    built: Path,
    /,
    *,
    engine: Literal["godot", "three", "unity"],
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    behavior: list[str] | None = None,
    cues: Path | None = None,
    prop: list[Path] | None = None,
    json: Json = False,
) -> int:
    """Write characters with their clips, controllers, events, sockets and tints for an engine.

    Args:
        built: One character's build, a folder of builds, or any character file. For Godot, also
            the folder that `npckit reactions` wrote, or one model's table.
        engine: What will load them.
        output: The folder to write. Only npckit's own files in it are touched.
        behavior: A behaviour's file, which the game names by its stem. Repeat it for more.
        cues: A table of the effects and sounds that events stand for.
        prop: A model that the game attaches by its stem. Repeat it for more.
    """
    result = npckit.export(
        built, output, engine=engine, behaviors=behavior or (), cues=cues, props=prop or ()
    )
    show.exported(result, output, json)
    return DONE
