"""The command `npckit inspect`."""

from pathlib import Path

import npckit
from npckit.cli import show
from npckit.cli.options import DONE, Json, app


@app.command(sort_key=1)
def inspect(file: Path, /, *, json: Json = False) -> int:
    """List a file's joints, meshes, clips, size and oddities.

    Args:
        file: A model or motion file.
    """
    found = npckit.inspect(file)
    (show.data if json else show.inspection)(found)
    return DONE
