"""The scripts and pages that are the same in every export."""

from importlib.resources.abc import Traversable


def shipped(file: Traversable) -> bytes:
    """A text file of npckit's own, with LF even where git checked it out with CRLF."""
    return file.read_bytes().replace(b"\r\n", b"\n")
