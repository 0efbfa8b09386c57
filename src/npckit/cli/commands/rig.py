"""The command `npckit rig`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import npckit
from npckit.cli import show
from npckit.cli.options import (
    DONE,
    GATE_FAILED,
    Front,
    Height,
    Json,
    Output,
    Triangles,
    Units,
    Up,
    app,
)


@app.command(sort_key=6)
def rig(
    mesh: Path,
    /,
    *,
    output: Output,
    profile: str | None = None,
    rigged: Annotated[Path | None, Parameter(name="--from")] = None,
    keep_skeleton: bool = False,
    main_island: bool = False,
    names: str | None = None,
    units: Units = None,
    up: Up = None,
    front: Front = None,
    height: Height = None,
    triangles: Triangles = None,
    json: Json = False,
) -> int:
    """Give a mesh a skeleton and weights. `render --skeleton` draws the result.

    Args:
        mesh: The model.
        profile: humanoid, biped_short, biped_winged, avian_grounded, quadruped_heavy,
            quadruped_turtle, quadruped_winged, hexapod, octopod, serpent, swimmer, flyer, floater
            or blob.
        rigged: A rigged twin of the same shape, to take the skeleton and weights from.
        keep_skeleton: Weight the skeleton that it has.
        main_island: Drop the pieces that float apart from the body, and a base under it.
        names: mixamo, unreal or vrm: give a fitted biped that standard's joint names and axes.
    """
    from npckit.checks.results import FAILED

    result = npckit.rig(
        mesh,
        output,
        profile=profile,
        rigged=rigged,
        keep_skeleton=keep_skeleton,
        main_island=main_island,
        names=names,
        units=units,
        up=up,
        front=front,
        height=height,
        triangles=triangles,
    )
    show.written(result, output, json)
    return GATE_FAILED if any(note.id == FAILED for note in result.notes) else DONE
