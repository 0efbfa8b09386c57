"""The command `npckit fix`."""

from pathlib import Path

from npckit.cli.options import Json, Output, Root, app
from npckit.cli.results import report_rechecked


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

    return report_rechecked(fix_and_compare(file, output, clips=clip, root=root), output, json)
