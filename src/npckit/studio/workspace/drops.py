"""Files that were dropped on a page. They are kept in the scratch folder, and go with it."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from npckit import formats
from npckit.core.errors import NpckitError
from npckit.pipeline.recipes.reading import is_reserved
from npckit.storage.atomic import write_bytes
from npckit.storage.files import fold
from npckit.studio.workspace.survey import Entry, models_in

LIMIT = 256 << 20
"""Bytes, of all the files of one drop."""
MOST_FILES = 64
_KEPT = 4 * LIMIT


class Drops:
    """`entries` are the models among them, the newest first."""

    def __init__(self, folder: Path) -> None:
        self.entries: list[Entry] = []
        self._folder, self._count = folder, 0
        self._sizes: dict[Path, int] = {}

    def add(self, files: Mapping[str, bytes]) -> list[Entry]:
        """Keep `files` side by side, so that a model finds its buffers and textures."""
        size = sum(map(len, files.values()))
        if size > LIMIT or len(files) > MOST_FILES:
            raise too_large()
        if size + sum(self._sizes.values()) > _KEPT:
            raise NpckitError("there is no room for more dropped files", hint="remove some in Cast")
        named = {_plain(name): data for name, data in files.items()}
        if len({fold(name) for name in named}) < len(files):
            raise same_names()
        if len(named) != 1 and not any(name.lower().endswith(formats.SUFFIXES) for name in named):
            hint = f"drop one of {', '.join(formats.SUFFIXES)}"
            raise NpckitError("none of the files is a model", hint=hint)
        self._count += 1
        folder = self._folder / str(self._count)
        for name, data in named.items():
            write_bytes(folder / name, data)
        self._sizes[folder] = size
        # One file alone is read by its content, whatever it is called.
        models = models_in(folder) or [folder / name for name in named]
        added = [
            Entry(f"dropped:{self._count}/{file.name}", formats.stem(file), "dropped", file)
            for file in models
        ]
        self.entries = added + self.entries
        return added

    def remove(self, id: str) -> None:
        """Forget one, and delete the files that no other needs."""
        self.entries = [entry for entry in self.entries if entry.id != id]
        for folder in self._sizes.keys() - {entry.path.parent for entry in self.entries}:
            del self._sizes[folder]
            shutil.rmtree(folder, ignore_errors=True)


def too_large() -> NpckitError:
    """For a drop over the limits."""
    return NpckitError(
        f"a drop may have {MOST_FILES} files and {LIMIT >> 20} MB at most",
        hint="start the studio on the file or its folder instead",
    )


def same_names() -> NpckitError:
    """For a drop whose files cannot lie side by side."""
    return NpckitError("two of the files have the same name", hint="drop them one by one")


def _plain(name: str) -> str:
    """The last part of `name`, as a name that every system allows."""
    name = re.sub(r'[\x00-\x1f<>:"|?*\ud800-\udfff]', "_", re.split(r"[/\\]", name)[-1])
    name = name.encode()[-200:].decode(errors="ignore").rstrip(". ")
    return f"_{name}" if not name or is_reserved(name) else name
