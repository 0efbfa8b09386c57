"""The folders of a pack, for those who must know them without reading it."""

from collections.abc import Iterable
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.storage.files import resolve


def pack_folders(root: Path) -> list[Path]:
    """Where the pack at `root` keeps its definitions and its art. Either may be absent."""
    return [resolve(root, name) for name in ("data", "assets")]


def refuse_inside(roots: Iterable[Path], output: Path) -> None:
    """Raise if `output` would lie among the definitions or the art of the pack at `roots`."""
    for root in roots:
        if any(output.resolve().is_relative_to(top.resolve()) for top in pack_folders(root)):
            hint = "write it outside the pack's data and assets"
            raise NpckitError("npckit writes nothing among its inputs", file=output, hint=hint)
