"""Finding the files that a model refers to: buffers, material libraries and images."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.core.limits import MAX_CLIMB
from npckit.storage.files import resolve

_PICTURES = re.compile(r"texture|sourceimages", re.IGNORECASE)


def stem(model: Path) -> str:
    """`bat`, of `bat.glb`, `bat.geo.json` or `bat.mesh.xml`."""
    inner = "mesh|skeleton" if model.suffix.lower() == ".xml" else "geo"
    return re.sub(rf"(?i)(?<=.)\.({inner})$", "", model.stem)


def is_file(path: Path) -> bool:
    """As `Path.is_file`, which raises on a name that is too long."""
    return os.path.isfile(path)  # noqa: PTH113


def file_name(reference: str) -> str:
    """The last part of a path that was written on any system. A colon would name a drive."""
    return re.split(r"[/\\:]", reference)[-1]


def find(model: Path, references: Iterable[str], *, is_image: bool = False) -> Path:
    """The file that `model` means by `references`, which are spellings of one path.

    A relative path is followed. An absolute one, or a URL, is of the author's machine, so only its
    last part counts. Then the name is tried beside the model and, for an image, in the folders
    where packs and exporters put them. If nothing is found, this is where the file should be.
    It is an error if all that is found is a file that does not belong to the model.
    """
    spellings = list(references)
    relative = [s for s in spellings if not re.match(r"[a-z][a-z0-9+.-]*:|[/\\]", s, re.IGNORECASE)]
    names = [file_name(spelling) for spelling in spellings]
    folders = ["", "textures/", f"{model.stem}.fbm/", "../textures/"] if is_image else [""]
    places = dict.fromkeys([*relative, *(folder + name for folder in folders for name in names)])
    foreign = []
    for place in places:
        path = resolve(model.parent, place)
        if is_file(path):
            if belongs(path, model):
                return path
            foreign.append(place)
    if foreign:
        raise NpckitError(
            f"{foreign[0]} leads to a hidden or distant file, which may be no part of the model",
            hint="if it is, copy it beside the model",
        )
    return resolve(model.parent, next(iter(places)))


def belongs(path: Path, model: Path) -> bool:
    """Whether the file `path` really lies where a file of `model` may, once links are followed.

    A downloaded model must not carry the user's other files into a GLB that is then published.
    """
    return is_near(path, model.parent) or is_near(path, Path(os.path.realpath(model)).parent)


def is_near(path: Path, folder: Path) -> bool:
    """As `belongs`, for an asset that is a whole `folder`."""
    real, home = Path(os.path.realpath(path)), Path(os.path.realpath(folder))
    for climb, shared in enumerate((home, *home.parents)):
        if real.is_relative_to(shared):
            folders = real.relative_to(shared).parts[:-1]
            if any(name.startswith(".") for name in folders):
                return False
            # From the user's own folder, or one above it, everything is near.
            user = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 (never raises)
            if not climb or (climb <= MAX_CLIMB and not user.is_relative_to(shared)):
                return True
            return any(map(_PICTURES.search, folders))
    return any(map(_PICTURES.search, real.parts[:-1]))  # on another drive
