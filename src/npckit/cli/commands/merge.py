"""The command `npckit merge`."""

from pathlib import Path

import npckit
from npckit.cli.options import Front, Height, Json, Output, Root, Triangles, Units, Up, Verbose, app
from npckit.cli.results import report_rechecked
from npckit.storage.files import expanded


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
    return report_rechecked(
        added_clips(merged, output), output, json, has_flags=True, verbose=verbose
    )
