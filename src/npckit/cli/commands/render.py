"""The command `npckit render`."""

from pathlib import Path
from typing import Literal

import npckit
from npckit.cli import show
from npckit.cli.options import DONE, Json, Output, app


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
