"""Finding files in a game's media folder. Every path here is relative to it, with `/`."""

import os
import posixpath
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.storage.files import fold, read_bytes
from npckit.storage.text import decode_text

_MEDIA = "media"


class Media:
    """As `storage.files.resolve`, but it remembers listings, so one object serves one run.

    Nearly every reference in such a tree is in the wrong letter case. To list a folder of
    thousands for each would make the time grow with the square of the tree.
    """

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._listing = lru_cache(maxsize=64)(self._list)

    @classmethod
    def of(cls, root: Path) -> "Media":
        """That of a game's folder, or `root` itself if no media folder is in it."""
        if not root.is_dir():
            cause = "this is a file, not a folder" if root.exists() else "there is no such folder"
            raise NpckitError(cause, file=root, hint="give the game's folder, or its media folder")
        inner = root / (cls(str(root)).find(_MEDIA) or _MEDIA)
        return cls(str((inner if inner.is_dir() else root).resolve()))

    def find(self, *candidates: str) -> str | None:
        """The first that exists, as it is spelt on disk. Nothing outside the folder does."""
        for candidate in candidates:
            found = ""
            for part in candidate.split("/"):
                alike = self._listing(found).get(fold(part))
                if not alike:
                    break
                found += f"{part if part in alike else alike[0]}/"
            else:
                return found[:-1]
        return None

    def files(self, suffix: str) -> Iterator[str]:
        """All that end in `suffix`, in any letter case. No hidden ones, and no folder twice."""
        pending, linked = [""], {self.folder}
        while pending:
            above = pending.pop()
            for entry in sorted(self._entries(above), key=lambda entry: entry.name):
                if entry.name.startswith("."):
                    continue
                if not entry.is_dir():
                    if entry.name.lower().endswith(suffix):
                        yield above + entry.name
                    continue
                if entry.is_symlink():
                    real = Path(entry.path).resolve()
                    if any(real.is_relative_to(s) or Path(s).is_relative_to(real) for s in linked):
                        continue
                    linked.add(str(real))
                pending.append(f"{above}{entry.name}/")

    def path(self, file: str) -> Path:
        """Where `file` is."""
        return Path(self.folder, file)

    def text(self, file: str) -> str:
        """The content of `file`, in UTF-16, UTF-8 or else the code page that fits it."""
        return decode_text(read_bytes(self.path(file)), file, legacy=True)

    def message(self, error: NpckitError) -> str:
        """`error` in words that do not depend on where the tree lies."""
        text = error.headline
        if error.file and (file := Path(error.file)).is_relative_to(self.folder):
            text = text.replace(error.file, file.relative_to(self.folder).as_posix())
        return text.replace(self.folder + os.sep, "")

    def _list(self, above: str) -> dict[str, tuple[str, ...]]:
        names: dict[str, tuple[str, ...]] = {}
        for name in sorted(entry.name for entry in self._entries(above)):
            key = fold(name)
            names[key] = (*names.get(key, ()), name)
        return names

    def _entries(self, above: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(f"{self.folder}/{above}") as entries:
                return list(entries)
        except PermissionError:
            raise NpckitError(
                "this folder cannot be read", file=self.path(above), hint="check its permissions"
            ) from None
        except OSError:
            return []


def joined(folder: str, reference: str) -> str:
    """What `reference` means in `folder`. One that starts with `media/` is from the top."""
    plain = posixpath.normpath(reference.replace("\\", "/").lstrip("/"))
    first, _, rest = plain.partition("/")
    return rest if fold(first) == _MEDIA else posixpath.normpath(posixpath.join(folder, plain))


def stem(file: str, kind: str) -> str:
    """`file` less a suffix such as `.mesh` or `.mesh.xml`, where `kind` is `.mesh`."""
    ending = next((end for end in (kind, f"{kind}.xml") if file.lower().endswith(end)), "")
    return file[: len(file) - len(ending)]


def spellings(file: str, kind: str) -> tuple[str, ...]:
    """Where an OGRE file may be: as named, or else in its binary or its XML form."""
    base = stem(file, kind)
    named = () if base == file else (file,)
    return (*named, *(base + end for end in (kind, f"{kind}.xml") if base + end != file))
