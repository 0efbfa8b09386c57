"""The commands that write a new GLB: convert, fix, merge, rig and generate."""

from pathlib import Path
from typing import Annotated, Literal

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
    app,
)
from npckit.storage.files import expanded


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
    """Write a model as one GLB that plays as the source does.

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
    source = npckit.load(file)
    fixed = npckit.fix(source, output, clips=clip, root=root)
    pairs = zip(source.clips, fixed.clips, strict=True)
    asked = None if clip is None else {fixed.clip(_new_name(wish, fixed)).name for wish in clip}
    names = {new.name: old.name for old, new in pairs if asked is None or new.name in asked}
    before, after = npckit.check(source, clips=names.values()), npckit.check(output, clips=names)
    return _finished(fixed, output, after, before, json)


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
    json: Json = False,
) -> int:
    """Add clips from other files: copy or retarget them, then repair them.

    Args:
        model: The character.
        sources: Files of clips, for any rig.
        clip: Take only this clip; NEW=OLD renames it too. May be repeated.
        no_fix: Leave the new clips unrepaired.
    """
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
    added = [note.where for note in merged.notes if note.id == "added" and note.where]
    after = npckit.check(output, clips=added) if merged.meshes else npckit.CheckResult(())
    return _finished(merged, output, after, None, json)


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
    result = npckit.generate(rigged, output, attack=attack, clips=clip, usage=usage)
    made = [each.name for each in result.clips if each.origin == "generated"]
    return _finished(result, output, npckit.check(output, clips=made), None, json)


def _new_name(wish: str, character: "npckit.Character") -> str:
    return wish if any(clip.name == wish for clip in character.clips) else wish.split("=")[0]


def _finished(
    character: "npckit.Character",
    output: Path,
    after: "npckit.CheckResult",
    before: "npckit.CheckResult | None",
    json: bool,
) -> int:
    passed = after.passed and not any(note.id == "unmended" for note in character.notes)
    show.finished(character, output, after, before, passed=passed, as_json=json)
    return DONE if passed else GATE_FAILED
