"""The commands that only read a character: inspect, check and render."""

from pathlib import Path
from typing import Literal

import npckit
from npckit.cli import show
from npckit.cli.options import (
    DONE,
    GATE_FAILED,
    Json,
    Output,
    app,
)


@app.command(sort_key=1)
def inspect(file: Path, /, *, json: Json = False) -> int:
    """List a file's joints, meshes, clips, size and oddities.

    Args:
        file: A model or motion file.
    """
    found = npckit.inspect(file)
    (show.data if json else show.inspection)(found)
    return DONE


@app.command(sort_key=3)
def check(
    file: Path,
    /,
    *,
    clip: list[str] | None = None,
    strict: bool = False,
    require: list[str] | None = None,
    limit: list[str] | None = None,
    json: Json = False,
) -> int:
    """Run the gates on the skinned surface.

    Args:
        file: The character.
        clip: Check only this clip. May be repeated.
        strict: Fail, rather than warn, on clips kept as authored.
        require: Fail if this clip is missing. May be repeated.
        limit: GATE=NUMBER, such as triangles=8000, texture=1024 or sink=0.01. May be repeated.
    """
    limits = dict(map(_limit, limit or ()))
    result = npckit.check(file, clips=clip, strict=strict, required=require or (), limits=limits)
    if json:
        show.data(result.to_dict())
    else:
        show.checked(result)
    return DONE if result.passed else GATE_FAILED


@app.command(sort_key=8)
def render(
    file: Path,
    /,
    *,
    output: Output,
    clip: str | None = None,
    portrait: bool = False,
    view: Literal["front", "three-quarter", "side", "back"] | None = None,
    size: int | None = None,
    skeleton: bool = False,
    json: Json = False,
) -> int:
    """Draw a turnaround or contact sheet (.png), or an animation (.webp, .gif).

    Args:
        file: The character.
        clip: The clip to show.
        portrait: Draw a transparent portrait, 256 by 320.
        view: Where to look from.
        size: The height of one view, in pixels.
        skeleton: Draw the bones over the meshes.
    """
    path = npckit.render(
        file, output, clip=clip, portrait=portrait, view=view, size=size, skeleton=skeleton
    )
    show.files([path], json)
    return DONE


def _limit(text: str) -> tuple[str, float]:
    gate, _, number = text.partition("=")
    try:
        return gate, float(number)
    except ValueError:
        raise npckit.NpckitError(
            f"--limit {text} is not GATE=NUMBER", hint="write it as triangles=8000 or sink=0.01"
        ) from None
