"""From an FBX file to a character. ufbx runs in a child process, where it may crash or hang."""

import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from npckit.core.character import Axis, Character, Note
from npckit.core.errors import NpckitError
from npckit.formats.fbx.envelope import whole
from npckit.formats.frame import Frame
from npckit.formats.isolation import isolated
from npckit.formats.looks import Dresser, Look
from npckit.formats.scene import Scene, to_character

AGAIN = "download or export it again; or open it in Blender and export it as glTF"


@dataclass(frozen=True, eq=False)
class Found:
    """The child's answer: a scene in metres but in the file's axes, and a look for each part.

    `ahead` is the axis that the file calls its front, which need not be where the character faces.
    """

    scene: Scene
    looks: Sequence[Look]
    notes: Sequence[Note]
    up: Axis
    ahead: Axis


def decode(data: bytes, path: Path, frame: Frame) -> Character:
    """The character in `data`, which was read from `path`. `frame` is what the user stated."""
    found = _ask_child(whole(data, path), frame.units)
    dresser = Dresser(path)
    parts = [
        replace(part, mesh=replace(part.mesh, material=dresser.material(look)))
        for part, look in zip(found.scene.parts, found.looks, strict=True)
    ]
    character = to_character(path.stem, replace(found.scene, parts=parts))
    character = replace(character, source=str(path)).noting(*found.notes, *dresser.notes)
    up = frame.up or found.up
    turned = Frame(up=up, front=frame.front or (found.ahead if up == found.up else None))
    return replace(turned.convert(character), front="+Z" if frame.front else None)


def _ask_child(data: bytes, units: float | None) -> Found:
    if importlib.util.find_spec("ufbx") is None:
        raise NpckitError(
            "reading FBX needs the ufbx package, which is not installed",
            hint="run `pip install ufbx==0.0.5`; if that finds no wheel, use Python 3.13",
        )
    reader = "npckit.formats.fbx.nodes:read_scene"
    found: Found = isolated(reader, data, units, size=len(data), library="FBX", hint=AGAIN)
    return found
