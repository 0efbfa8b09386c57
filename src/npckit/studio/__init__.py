"""The studio: see, tune and play characters in the browser. It needs the `studio` extra."""

import importlib.util
import os
from collections.abc import Callable
from pathlib import Path

from npckit.core.errors import NpckitError

__all__ = ["serve"]


def serve(
    path: str | os.PathLike[str] | None = None,
    *,
    port: int | None = None,
    host: str = "127.0.0.1",
    browser: bool = True,
    ready: Callable[[str], object] | None = None,
) -> None:
    """Run the studio until it is interrupted. A process can do this once.

    Args:
        path: A model, a folder of recipes, a build or a part pack; by default the demo cast.
        port: By default the first free one from 8642 on; 0 leaves the choice to the system.
        host: The address to listen on. Anyone who can reach it can look.
        browser: Whether to open a page.
        ready: Called once the studio answers, with the URL that carries the token for writing.
    """
    for package in ("nicegui", "watchfiles"):
        if importlib.util.find_spec(package) is None:
            raise NpckitError(
                f"the studio needs the {package} package, which is not installed",
                hint='run `pip install "npckit[studio]"`',
            )
    if path is not None and not Path(path).exists():
        raise NpckitError(
            "there is no such file or folder",
            file=path,
            hint="name a model, a folder of recipes, a build or a pack, or nothing for the demo",
        )
    from npckit.studio.listening import listen

    # Before the slow imports, so that a busy port is told at once.
    with listen(host, port) as listener:
        from npckit.studio.server import run

        run(None if path is None else Path(path), listener, host, browser=browser, ready=ready)
