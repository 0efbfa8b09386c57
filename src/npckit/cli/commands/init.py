"""The command `npckit init`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import npckit
from npckit.cli import show
from npckit.cli.options import DONE, Json, app


@app.command(sort_key=9)
def init(
    paths: list[Path],
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    json: Json = False,
) -> int:
    """Write commented starter recipes, pairing models with the clips that suit them.

    Args:
        paths: Models and clip files, or folders of them.
        output: The folder for the recipes; by default the current one.
    """
    show.files(npckit.init(paths, output), json)
    return DONE
