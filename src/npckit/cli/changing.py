"""The commands that write a new GLB or VRM: convert, fix, merge, rig and generate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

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
    Root,
    Triangles,
    Units,
    Up,
    Verbose,
    app,
)
from npckit.storage.files import expanded

if TYPE_CHECKING:
    from npckit.pipeline.rechecking import Rechecked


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


@app.command(sort_key=4)
def fix(
    file: Path,
    /,
    *,
    output: Output,
    clip: list[str] | None = None,
    root: Root = None,
    json: Json = False,
) -> int:
    """Loop clips and plant their feet, and print the figures before and after.

    Args:
        file: The character.
        clip: Repair only this clip; NEW=OLD renames it too. May be repeated.
    """
    from npckit.pipeline.rechecking import fix_and_compare

    return _finished(fix_and_compare(file, output, clips=clip, root=root), output, json)


@app.command(sort_key=5)
def merge(
    model: Path,
    sources: list[Path],
    /,
    *,
    output: Output,
    clip: list[str] | None = None,
    no_fix: bool = False,
    root: Root = None,
    units: Units = None,
    up: Up = None,
    front: Front = None,
    height: Height = None,
    triangles: Triangles = None,
    verbose: Verbose = False,
    json: Json = False,
) -> int:
    """Add clips from other files: copy or retarget them, then repair them.

    Args:
        model: The character.
        sources: Files of clips, for any rig.
        clip: Take only this clip; NEW=OLD renames it too. May be repeated.
        no_fix: Leave the new clips unrepaired.
    """
    from npckit.pipeline.rechecking import added_clips

    merged = npckit.merge(
        model,
        *expanded(sources),
        output=output,
        clips=clip,
        fix=not no_fix,
        root=root,
        units=units,
        up=up,
        front=front,
        height=height,
        triangles=triangles,
    )
    return _finished(added_clips(merged, output), output, json, has_flags=True, verbose=verbose)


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
        profile: humanoid, biped_short, avian_grounded, quadruped_turtle or quadruped_heavy.
        rigged: A rigged twin of the same shape, to take the skeleton and weights from.
        keep_skeleton: Weight the skeleton that it has.
        main_island: Drop the pieces that float apart from the body.
    """
    result = npckit.rig(
        mesh,
        output,
        profile=profile,
        rigged=rigged,
        keep_skeleton=keep_skeleton,
        main_island=main_island,
        units=units,
        up=up,
        front=front,
        height=height,
        triangles=triangles,
    )
    show.written(result, output, json)
    return DONE


@app.command(sort_key=7)
def generate(
    rigged: Path,
    /,
    *,
    output: Output,
    attack: Literal[
        "body_slam", "ranged_cast", "flame_roar", "wing_cast", "turtle_bubble", "braced_bash"
    ]
    | None = None,
    clip: list[str] | None = None,
    usage: Literal["enemy", "companion"] = "enemy",
    json: Json = False,
) -> int:
    """Make Idle, Walk and Attack for any rigged creature.

    Args:
        rigged: The creature.
        attack: The style of its attack; by default, the one that suits it.
        clip: Make this one instead: Idle, Walk, Run, Attack, Hit or Death. May be repeated.
        usage: Names the attack's impact event.
    """
    from npckit.pipeline.rechecking import generated_clips

    result = npckit.generate(rigged, output, attack=attack, clips=clip, usage=usage)
    return _finished(generated_clips(result, output), output, json)


def _finished(
    result: "Rechecked", output: Path, json: bool, *, has_flags: bool = False, verbose: bool = False
) -> int:
    show.finished(result, output, json, has_flags=has_flags, verbose=verbose)
    return DONE if result.passed else GATE_FAILED
