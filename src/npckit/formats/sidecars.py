"""Finding the files that a model refers to: buffers, material libraries and images."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from npckit.storage.files import resolve


def stem(model: Path) -> str:
    """`bat`, of `bat.glb`, `bat.geo.json` or `bat.mesh.xml`."""
    inner = "mesh|skeleton" if model.suffix.lower() == ".xml" else "geo"
    return re.sub(rf"(?i)(?<=.)\.({inner})$", "", model.stem)


def is_file(path: Path) -> bool:
    """As `Path.is_file`, which raises on a name that is too long."""
    return os.path.isfile(path)  # noqa: PTH113


def file_name(reference: str) -> str:
    """The last part of a path that was written on any system."""
    return re.split(r"[/\\]", reference)[-1]


def find(model: Path, references: Iterable[str], *, is_image: bool = False) -> Path:
    """The file that `model` means by `references`, which are spellings of one path.

    A relative path is followed. An absolute one, or a URL, is of the author's machine, so only its
    last part counts. Then the name is tried beside the model and, for an image, in the folders
    where packs and exporters put them. If nothing is found, this is where the file should be.
    """
    spellings = list(references)
    relative = [s for s in spellings if not re.match(r"[a-z][a-z0-9+.-]*:|[/\\]", s, re.IGNORECASE)]
    # A colon would name another drive on Windows.
    names = [file_name(spelling).rpartition(":")[2] for spelling in spellings]
    folders = ["", "textures/", f"{model.stem}.fbm/", "../textures/"] if is_image else [""]
    places = dict.fromkeys([*relative, *(folder + name for folder in folders for name in names)])
    for place in places:
        path = resolve(model.parent, place)
        if is_file(path):
            return path
    return resolve(model.parent, next(iter(places)))
