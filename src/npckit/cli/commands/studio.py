"""The command `npckit studio`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from npckit.cli.options import DONE, app
from npckit.cli.terminal import line
from npckit.studio import serve


@app.command(sort_key=14)
def studio(
    path: Path | None = None,
    /,
    *,
    port: int | None = None,
    host: str = "127.0.0.1",
    no_browser: Annotated[bool, Parameter(negative=())] = False,
) -> int:
    """See, tune and play characters in the browser.

    Args:
        path: A model, a folder of recipes, a build or a part pack; by default the demo cast.
        port: The port to listen on; by default the first free one from 8642 on.
        host: The address to listen on. Anyone who can reach it can look.
        no_browser: Print the address without opening it.
    """
    serving = False

    def ready(url: str) -> None:
        nonlocal serving
        serving = True
        line("The studio is at ", (url, "heading"))
        line("The token in this address allows saving. Ctrl+C stops the studio.")
        sys.stdout.flush()

    try:
        serve(path, port=port, host=host, browser=not no_browser, ready=ready)
    except KeyboardInterrupt:
        if not serving:  # once it runs, this is the way to end it
            raise
    return DONE
