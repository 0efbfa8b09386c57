"""The command `npckit demo`."""

from pathlib import Path

import npckit
from npckit.cli.options import Json, Verbose, app
from npckit.cli.results import report_build


@app.command(sort_key=0)
def demo(
    folder: Path = Path("npckit-demo"), /, *, verbose: Verbose = False, json: Json = False
) -> int:
    """Make the sample cast, build and check it, and say where the report is.

    Args:
        folder: Where to put its sources and builds.
    """
    return report_build(npckit.demo(folder), json, verbose)
