"""A town of citizens as files: their appearances, a sheet of portraits, and their models."""

import json
import logging
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

from PIL.Image import Image

from npckit import raster
from npckit.core.character import Character
from npckit.core.errors import NpckitError, located
from npckit.formats import gltf
from npckit.storage.documents import read_document
from npckit.storage.exports import Content, write_export
from npckit.storage.schema import Table, validate
from npckit.wardrobe.model import Appearance
from npckit.wardrobe.stored import read_from

CENSUS, SHEET = "citizens.json", "citizens.png"
# More portraits than this make a picture that no viewer shows whole.
MOST_PORTRAITS = 120
_HEADROOM = 16  # pixels, for the name

_log = logging.getLogger("npckit")


class _Citizen(Table):
    uuid: str
    model: str | None = None
    appearance: dict[str, Any]


class _Census(Table):
    format_version: Literal[1]
    citizens: list[_Citizen]


def write_census(
    folder: Path,
    town: Mapping[UUID, Appearance],
    dress: Callable[[Appearance], Character],
    *,
    models: bool,
) -> None:
    """Make the files of `town` all of npckit's in `folder`, with one model in memory at a time."""
    people = list(town.values())
    shown = range(min(len(people), MOST_PORTRAITS))
    portraits: dict[int, Image] = {}

    def model(index: int) -> bytes:
        character = dress(people[index])
        if index in shown:
            portraits[index] = _portrait(character)
        if index % 100 == 99:
            _log.info("dressed %d", index + 1)
        return gltf.encode(character)

    def sheet() -> bytes:
        pictures = [portraits[i] if i in portraits else _portrait(dress(people[i])) for i in shown]
        labels = [f"{i}  {people[i].name or ''}" for i in shown]
        rows = max(1, round((len(shown) / 2) ** 0.5))
        return raster.encoded(raster.sheet(pictures, labels, columns=-(-len(shown) // rows)), "PNG")

    files: dict[str, Content] = {SHEET: sheet} if people else {}
    entries = []
    for index, (uuid, appearance) in enumerate(town.items()):
        entry: dict[str, Any] = {"uuid": str(uuid)}
        if models:
            entry["model"] = _file_name(index, appearance.name)
            files[entry["model"]] = partial(model, index)
        entries.append(json.dumps(entry | {"appearance": appearance.to_dict()}, ensure_ascii=False))
    if len(town) > MOST_PORTRAITS:
        _log.info("%s shows the first %d", SHEET, MOST_PORTRAITS)
    # A citizen to a line, so that a change to the pack gives a short diff.
    text = '{"format_version": 1, "citizens": [\n' + ",\n".join(entries) + "\n]}\n"
    files[CENSUS] = text.encode("utf-8", "backslashreplace")
    for note in write_export(folder, files):
        level = logging.WARNING if note.level == "warning" else logging.INFO
        _log.log(logging.DEBUG if note.id == "removed" else level, "%s", note.message)


def read_appearance(path: Path, index: int | None = None) -> Appearance:
    """The one appearance in the file `path`, or that of citizen `index` in a town's."""
    document = read_document(path)
    data = document.data
    with located(path):
        if "citizens" in data:
            town = validate(document, _Census).citizens
            if index is None or not 0 <= index < len(town):
                hint = f"choose one by its index, from 0 to {len(town) - 1}"
                raise NpckitError(f"it holds {len(town)} citizens", hint=hint)
            data = town[index].appearance
        elif index is not None:
            raise NpckitError("it holds one appearance", hint="leave out the index")
    with read_from(path):
        return Appearance.from_dict(data)


def _portrait(character: Character) -> Image:
    portrait = raster.portrait(character, size=240)
    return portrait.crop((0, -_HEADROOM, *portrait.size))


def _file_name(index: int, name: str | None) -> str:
    """The number keeps it apart from every other, and from the names that Windows reserves."""
    return "_".join([f"{index:04d}", *re.findall(r"[^\W_]+", (name or "")[:40])]) + ".glb"
