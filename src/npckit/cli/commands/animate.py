"""The command `npckit animate`."""

from pathlib import Path
from typing import Literal

import npckit
from npckit.cli import show
from npckit.cli.options import (
    DONE,
    GATE_FAILED,
    Front,
    Height,
    Json,
    Library,
    Output,
    Triangles,
    Units,
    Up,
    app,
)


@app.command(sort_key=0.5)
def animate(
    source: Path,
    /,
    *,
    output: Output,
    clip: list[str] | None = None,
    also: list[str] | None = None,
    mirror: list[str] | None = None,
    library: Library = None,
    pack: str | None = None,
    offline: bool = False,
    usage: Literal["enemy", "companion"] = "enemy",
    profile: str | None = None,
    units: Units = None,
    up: Up = None,
    front: Front = None,
    height: Height = None,
    triangles: Triangles = None,
    json: Json = False,
) -> int:
    """Give any creature a whole move set, and a rig if it has none.

    Args:
        source: A mesh, or a rigged model.
        clip: Make only this clip: a role, a take of the library, or NEW=either. May be repeated.
        also: The same, on top of the move set. May be repeated.
        mirror: Add a mirror image of this clip of the result; NEW=NAME names it. May be repeated.
        pack: Try this pack first, not that of the most like body; `none` uses none of npckit's.
        offline: Download nothing; what no pack on this machine has is generated.
        usage: Names the impact event of its attacks.
        profile: Its kind of body, where the guess is wrong.
    """
    from npckit.core.memo import remembering
    from npckit.pipeline.rechecking import added_clips

    # The file is read back and checked, but a clip that is as it was proven is not measured again.
    with remembering():
        animated = npckit.animate(
            source,
            output,
            clips=clip,
            also=also or (),
            mirror=mirror or (),
            library=library or (),
            pack=pack,
            offline=offline,
            usage=usage,
            profile=profile,
            units=units,
            up=up,
            front=front,
            height=height,
            triangles=triangles,
        )
        result = added_clips(animated, output)
    show.animated(result, output, json)
    return DONE if result.passed else GATE_FAILED
