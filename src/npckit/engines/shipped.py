"""The scripts and pages that are the same in every export."""

from collections.abc import Iterator
from importlib.resources.abc import Traversable


def shipped(file: Traversable) -> bytes:
    """A text file of npckit's own, with LF even where git checked it out with CRLF."""
    return file.read_bytes().replace(b"\r\n", b"\n")


def files_below(folder: Traversable, prefix: str = "") -> Iterator[tuple[str, Traversable]]:
    """Yield each file in or below `folder`, in order, with its path from there."""
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from files_below(entry, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name, entry
