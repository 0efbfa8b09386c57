"""The `demo` verb: write the sample cast's sources, then build them like anyone's."""

import json
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from npckit import samples
from npckit.core.errors import NpckitError
from npckit.formats import gltf
from npckit.pipeline.builds.batch import build
from npckit.pipeline.builds.folders import Folders
from npckit.pipeline.builds.origins import find_recipe
from npckit.pipeline.builds.results import BuildResult
from npckit.samples import town
from npckit.storage.atomic import write_bytes
from npckit.storage.documents import read_document
from npckit.storage.files import hash_file, sha256
from npckit.storage.schema import Table, validate

_RECEIPT = ".npckit-demo.json"

_log = logging.getLogger("npckit")


class _Receipt(Table):
    """The SHA-256 of each source as the demo last wrote it, by name."""

    format_version: Literal[1] = 1
    files: dict[str, str]


def demo(folder: str | os.PathLike[str] = "npckit-demo") -> BuildResult:
    """Write the sample models, part pack and recipes to `folder/source`; build them in `folder`.

    A source that was edited since the demo wrote it is kept, and built as it is.
    """
    output = Path(folder)
    recipes = write_sources(output / "source")
    for recipe in recipes:
        folders = Folders(output, recipe.stem)
        origin = find_recipe(folders)
        if origin and folders.good.exists() and origin.resolve() != recipe.resolve():
            raise NpckitError(
                f"this is the build of {os.path.normpath(origin)}, which the demo will not replace",
                file=folders.good,
                hint="give the demo another folder",
            )
    return build(recipes, output)


def has_sources(source: Path) -> bool:
    """Whether `write_sources` has run to its end in `source`, and all that it wrote is there."""
    try:
        written = validate(read_document(source / _RECEIPT), _Receipt).files
    except NpckitError:
        return False
    return all(os.path.lexists(source / name) for name in written)


def write_sources(source: Path) -> list[Path]:
    """Write the sample models, part pack and recipes to `source`, and return the recipes."""
    _log.info("modelling the sample cast in %s", source)
    files = {}
    for name, character in samples.members().items():
        files[f"{name}.glb"] = gltf.encode(character)
        files[f"{name}.toml"] = samples.recipe(name).encode()
    files |= town.sources()
    _write_sources(source, files)
    return [source / name for name in files if name.endswith(".toml") and "/" not in name]


def _write_sources(source: Path, files: Mapping[str, bytes]) -> None:
    receipt = source / _RECEIPT
    before = validate(read_document(receipt), _Receipt).files if hash_file(receipt) else {}
    wanted = {name: sha256(data) for name, data in files.items()}
    # A file that cannot be read has no hash, and so is never taken for the demo's own.
    found = {name: hash_file(source / name) for name in files if os.path.lexists(source / name)}
    for name, digest in found.items():
        if name not in before and digest != wanted[name]:
            raise NpckitError(
                "the demo did not write this file, and will not replace it",
                file=source / name,
                hint="move it away, or give the demo another folder",
            )

    after = dict(before)
    for name, data in files.items():
        if found.get(name) != wanted[name]:
            if name in found and found[name] != before[name]:
                _log.info("%s was edited, and is built as it is", source / name)
                continue
            write_bytes(source / name, data)
        after[name] = wanted[name]
    if after != before:
        write_bytes(receipt, json.dumps(_Receipt(files=after).model_dump(), indent=2).encode())
