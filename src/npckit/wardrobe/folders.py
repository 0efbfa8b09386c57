"""The folders of a pack, for those who must know them without reading it."""

from pathlib import Path

from npckit.storage.files import resolve


def pack_folders(root: Path) -> list[Path]:
    """Where the pack at `root` keeps its definitions and its art. Either may be absent."""
    return [resolve(root, name) for name in ("data", "assets")]
