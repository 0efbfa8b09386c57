"""Where a build's recipe lies. Its manifest cannot say, as that is the same in any folder."""

import json
import os
from pathlib import Path

from npckit.pipeline.builds.folders import Folders
from npckit.storage.atomic import write_bytes
from npckit.storage.files import fold, hash_file, is_remote, relative, sha256
from npckit.storage.locks import WORK_FOLDER


def record_origin(folders: Folders, recipe: Path) -> None:
    """Record where `folders` are, and the way from there to the `recipe` of their good build."""
    origin = {"output": _place(folders), "recipe": relative(recipe, folders.output)}
    data = json.dumps({"format_version": 1, **origin}).encode()
    if hash_file(_file(folders)) != sha256(data):
        write_bytes(_file(folders), data)


def find_recipe(folders: Folders) -> Path | None:
    """Return where the good build's recipe should be. None if the build came here without it."""
    try:
        origin = json.loads(_file(folders).read_bytes())
        way, has_moved = str(origin["recipe"]), origin["output"] != _place(folders)
    except (OSError, ValueError, LookupError, TypeError):
        return None
    recipe = folders.output / way
    if is_remote(way, folders.output) or (has_moved and not os.path.lexists(recipe)):
        return None
    return recipe


def _file(folders: Folders) -> Path:
    # Not in the work folder itself, which the writer of the index clears of half-written files.
    return folders.output / WORK_FOLDER / "origins" / f"{fold(folders.name)}.json"


def _place(folders: Folders) -> str:
    return os.path.realpath(folders.output)
