"""Choosing the reader for a file by its content, and saving."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.formats import bedrock, bvh, fbx, gltf, obj, ogre
from npckit.formats.foreign import refuse_foreign
from npckit.formats.frame import Frame
from npckit.formats.plaintext import refuse_lfs_pointer
from npckit.storage.atomic import write_bytes
from npckit.storage.files import read_bytes
from npckit.storage.text import code_page_guesses

# Only for finding models in a folder: a file that is named is read by its content.
MODEL_SUFFIXES = (
    *(".glb", ".gltf", ".vrm", ".fbx", ".obj"),
    *(".bbmodel", ".geo.json", ".mesh", ".mesh.xml"),
)
SUFFIXES = (*MODEL_SUFFIXES, ".vrma", ".bvh", ".skeleton", ".skeleton.xml")


def load(
    path: str | os.PathLike[str],
    *,
    units: str | float | None = None,
    up: str | None = None,
    front: str | None = None,
    dialect: bedrock.Dialect = "blockbench",
) -> Character:
    """Read a model or motion file as `npckit.load` does, with a rig only if one is stored in it."""
    with code_page_guesses() as guesses:
        character = _read(Path(path), units, up, front, dialect)
    return character.noting(*(Note("code_page", guess, "guess") for guess in guesses))


def _read(
    file: Path,
    units: str | float | None,
    up: str | None,
    front: str | None,
    dialect: bedrock.Dialect,
) -> Character:
    data = read_bytes(file)
    with located(file), np.errstate(all="ignore"):
        frame = Frame.parse(units=units, up=up, front=front)
        if dialect not in bedrock.DIALECTS:
            hint = did_you_mean(str(dialect), bedrock.DIALECTS)
            raise NpckitError(f'"{dialect}" is not a dialect', hint=hint)
        if bedrock.recognises(data):
            return bedrock.decode(data, file, frame, dialect)
        if gltf.recognises(data):
            return frame.convert(gltf.decode(data, file))
        for reader in (ogre, fbx, bvh, obj):
            if reader.recognises(data):
                character: Character = reader.decode(data, file, frame)
                return character
        refuse_lfs_pointer(data)
        if not data:
            raise NpckitError("the file is empty", hint="download or export it again")
        refuse_foreign(data, file)
        raise NpckitError(
            "it is not a model that npckit reads", hint=f"give one of {', '.join(SUFFIXES)}"
        )


def save(character: Character, path: str | os.PathLike[str]) -> None:
    """Write `character` as a GLB or, by its `roles`, as a VRM. It appears whole or not at all."""
    file = glb_path(path)
    with located(character.source):
        data = gltf.encode(gltf.as_avatar(character) if is_vrm(file) else character)
    write_bytes(file, data)


def is_vrm(path: str | os.PathLike[str]) -> bool:
    """Return whether `path` names a VRM."""
    return Path(path).suffix.lower() == ".vrm"


def glb_path(path: str | os.PathLike[str]) -> Path:
    """Return `path`, if a character may be saved under that name. A VRM is a GLB too."""
    if Path(path).suffix.lower() != ".glb" and not is_vrm(path):
        raise NpckitError(
            "npckit writes characters as GLB or VRM", file=path, hint="end the name in .glb or .vrm"
        )
    return Path(path)


def as_written(character: Character) -> Character:
    """`character` as it would come back from its GLB: what the gates must see."""
    read = gltf.decode(gltf.encode(character), Path("character.glb"))
    return replace(read, name=character.name, source=character.source)
