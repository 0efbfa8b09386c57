"""From an FBX file to a character. ufbx runs in a child process, where it may crash or hang."""

import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from npckit.core import affine
from npckit.core.character import Axis, Character, Note
from npckit.core.errors import NpckitError
from npckit.core.nodes import with_nodes
from npckit.core.passthrough import Node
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
    `metres` is the file's unit.
    """

    scene: Scene
    looks: Sequence[Look]
    notes: Sequence[Note]
    up: Axis
    ahead: Axis
    metres: float


def decode(data: bytes, path: Path, frame: Frame) -> Character:
    """The character in `data`, which was read from `path`. `frame` is what the user stated."""
    found = _ask_child(whole(data, path), frame.units)
    dresser = Dresser(path)
    parts = [
        replace(part, mesh=replace(part.mesh, material=dresser.material(look)))
        for part, look in zip(found.scene.parts, found.looks, strict=True)
    ]
    character = to_character(path.stem, replace(found.scene, parts=parts))
    nodes = [_unitless(node, found.metres) for node in character.passthrough.nodes]
    character = replace(with_nodes(character, nodes), source=str(path)).noting(
        *found.notes, *dresser.notes
    )
    up = frame.up or found.up
    turned = Frame(up=up, front=frame.front or (found.ahead if up == found.up else None))
    return replace(turned.convert(character), front="+Z" if frame.front else None)


def _unitless(node: Node, metres: float) -> Node:
    """Take the file's unit out of the scale of `node`, unless its exporter made up for it there."""
    size = float(np.cbrt(abs(np.linalg.det(node.matrix)))) or 1.0
    if abs(np.log(size / metres)) >= abs(np.log(size)):
        return node
    return replace(node, matrix=node.matrix @ affine.compose(scale=1 / metres))


def _ask_child(data: bytes, units: float | None) -> Found:
    if importlib.util.find_spec("ufbx") is None:
        raise NpckitError(
            "reading FBX needs the ufbx package, which is not installed",
            hint="run `pip install ufbx==0.0.5`; if that finds no wheel, use Python 3.13",
        )
    reader = "npckit.formats.fbx.nodes:read_scene"
    found: Found = isolated(reader, data, units, size=len(data), library="FBX", hint=AGAIN)
    return found
