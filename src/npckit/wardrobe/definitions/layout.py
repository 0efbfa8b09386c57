"""Where a pack keeps its definitions, and which file holds an id that several claim."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.storage.documents import SUFFIXES
from npckit.storage.files import files_in, refuse, resolve
from npckit.wardrobe.definitions.fields import Faults
from npckit.wardrobe.folders import pack_folders
from npckit.wardrobe.ids import word

_is_folder = os.path.isdir  # Path.is_dir raises on a name that is too long


@dataclass(frozen=True)
class Source:
    """A definition's file. `path` is its lower-case place below its kind's folder, less suffix."""

    namespace: str
    path: str
    file: Path

    @property
    def id(self) -> str:
        """`namespace:path`."""
        return f"{self.namespace}:{self.path}"


def require_pack(roots: Sequence[Path]) -> None:
    """Refuse `roots` unless all are folders, and one holds `data` or `assets`."""
    hint = "name the folder that holds `data` and `assets`"
    if not roots:
        raise NpckitError("no pack was named", hint=hint)
    for root in roots:
        if not _is_folder(root):
            exists = os.path.lexists(root)
            cause = (
                "this is a file, and a pack is a folder" if exists else "there is no such folder"
            )
            raise NpckitError(cause, file=root, hint=hint)
    if not any(_is_folder(top) for root in roots for top in pack_folders(root)):
        raise NpckitError("this folder is not a pack", file=roots[0], hint=hint)


def homes(root: Path, top: str) -> list[Path]:
    """The folder of each namespace in `top`, which is `data` or `assets`."""
    folder = resolve(root, top)
    try:
        found = sorted(folder.iterdir(), key=lambda path: path.name) if _is_folder(folder) else []
    except OSError as error:
        cause = f"cannot be read: {error.strerror or error}"
        raise NpckitError(cause, file=folder, hint="check its permissions") from error
    return [path for path in found if _is_folder(path) and not path.name.startswith(".")]


def sources(roots: Sequence[Path], folder: str, faults: Faults) -> list[Source]:
    """The files in each namespace's `folder`, in order of id. A later root's file wins."""
    found: dict[str, Source] = {}
    for root in roots:
        layer: dict[str, Source] = {}
        # Swapping the case puts a lower-case spelling first.
        for source in sorted(_below(root, folder), key=lambda s: s.file.as_posix().swapcase()):
            if (first := layer.setdefault(source.id, source)) is not source:
                message = f"it is not used, as {first.file} also defines {source.id}"
                faults.warn("duplicate_definition", source.file, message, "keep one of the two")
        found |= layer
    return [found[key] for key in sorted(found)]


def _below(root: Path, folder: str) -> Iterator[Source]:
    for home in homes(root, "data"):
        top = resolve(home, folder)
        for file in files_in(top, SUFFIXES, deep=True, on_error=refuse):
            if not file.name.startswith("_"):  # only a base for `extends`
                path = file.relative_to(top).with_suffix("").as_posix()
                yield Source(word(home.name), word(path), file)
