"""Where the studio keeps what it makes: never below the path that it shows."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.core.version import __version__
from npckit.storage.atomic import make_folder, writing
from npckit.storage.files import sha256
from npckit.storage.places import cache_folder
from npckit.studio.workspace.saving import is_inside

_KEPT_DAYS = 30


def home() -> Path:
    """The studio's folder in the user's cache, or in `NPCKIT_CACHE`."""
    return cache_folder() / "studio"


def demo_folder() -> Path:
    """For the sources of the demo cast. What the user changes there is kept."""
    folder = home() / f"demo-{__version__}"
    make_folder(folder)
    return folder


def new_scratch(path: Path) -> Path:
    """An empty folder that only this user may open."""
    for parent in (Path(tempfile.gettempdir()), home()):
        if not is_inside(parent, path):
            make_folder(parent)
            with writing(parent):
                return Path(tempfile.mkdtemp(prefix="npckit-studio-", dir=parent))
    raise NpckitError(
        "the studio's own temporary files would lie in this folder",
        file=path,
        hint="open the folder below it that holds your models",
    )


def cache_for(path: Path, scratch: Path) -> Path:
    """For the builds of `path`'s recipes. Those of a path not opened for a month are deleted."""
    builds = home() / "builds"
    if is_inside(builds, path):
        return scratch / "builds"
    folder = builds / sha256(bytes(path))[:12]
    with suppress(OSError):
        os.utime(folder)
    with suppress(OSError):
        for other in builds.iterdir():
            if time.time() - other.stat().st_mtime > _KEPT_DAYS * 86400:
                shutil.rmtree(other, ignore_errors=True)
    return folder
