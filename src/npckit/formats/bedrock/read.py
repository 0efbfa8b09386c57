"""From a Bedrock model or a Blockbench project to a character."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from npckit.core.character import Character, Note, Socket
from npckit.core.errors import NpckitError
from npckit.core.finite import require_finite
from npckit.core.material import Material
from npckit.core.names import unique
from npckit.core.skeleton import Skeleton
from npckit.core.transform import transform
from npckit.formats.bedrock import bbmodel, clips, companions, geometry, meshes, textures, values
from npckit.formats.bedrock.animations import read_animations
from npckit.formats.bedrock.model import UNIT, Animation, Dialect, Geometry, point, rotation
from npckit.formats.frame import Frame
from npckit.formats.plaintext import starts_as_json
from npckit.formats.sidecars import stem

_OURS = re.compile(
    rb'"(?:minecraft:geometry|geometry\.[^"]{0,200}|model_format|outliner)"\s*:'
    rb'|"animations"\s*:\s*\{'
)
_GLTF = re.compile(rb'"asset"\s*:\s*\{[^{]{0,4096}"version"')


def recognises(data: bytes) -> bool:
    """Whether `data` is JSON, in any Unicode encoding, with the keys of one of these formats."""
    if not starts_as_json(data):
        return False
    narrow = data.replace(b"\0", b"")
    return not _GLTF.search(narrow) and bool(_OURS.search(narrow))


def decode(data: bytes, path: Path, frame: Frame, dialect: Dialect) -> Character:
    """The model in `data`, with the texture and clips that it holds or that lie near `path`."""
    root, name = values.document(data, path), stem(path)
    notes: list[Note] = []
    animations: Sequence[Animation]
    if root.keys() & {"outliner", "elements"}:
        shape, materials, animations = bbmodel.parse(root, path)
    elif "animations" in root and not any("geometry" in key for key in root):
        raise NpckitError(
            "it holds Bedrock clips but no model",
            hint="give the .geo.json file of the same name; its clips are read with it",
        )
    else:
        shape = geometry.parse(root, name, dialect)
        material, notes = _material(path, shape)
        file = companions.animation_file(path)
        materials, animations = [material], read_animations(file) if file else ()
    character = assemble(name, shape, materials, animations, dialect=dialect)
    return _reframed(replace(character, source=str(path)), frame).noting(*notes)


def assemble(
    name: str,
    shape: Geometry,
    materials: Sequence[Material],
    animations: Sequence[Animation] = (),
    *,
    dialect: Dialect = "blockbench",
) -> Character:
    """A character in metres that faces +Z. The `shape` of a .geo.json takes one material.

    Each bone is a joint at its pivot, whose axes are the model's until it or a parent turns.
    """
    bones = shape.bones
    if not bones:
        raise NpckitError("the model has no bones or cubes", hint=values.AGAIN)
    parents = [bone.parent for bone in bones]
    pivots = np.array([*(bone.pivot for bone in bones), np.zeros(3)])
    skeleton = Skeleton.create(
        [bone.name for bone in bones],
        parents,
        point(pivots[:-1] - pivots[parents]),
        rotations=rotation(np.array([bone.angles for bone in bones])),
    )
    locators = [(bone, locator) for bone in bones for locator in bone.locators]
    names = unique(locator.name for _, locator in locators)
    sockets = tuple(
        Socket(
            called,
            bone.name,
            tuple(point(locator.position - bone.pivot).tolist()),
            tuple(rotation(locator.angles).tolist()),
        )
        for called, (bone, locator) in zip(names, locators, strict=True)
    )
    parts = meshes.build(name, bones, skeleton, materials)
    baked, notes = clips.bake(animations, bones, skeleton, dialect)
    require_finite(skeleton, parts, baked)
    return Character(name, skeleton, parts, baked, sockets, front="+Z").noting(*shape.notes, *notes)


def _material(model: Path, shape: Geometry) -> tuple[Material, list[Note]]:
    file, notes = companions.texture_file(model)
    try:
        return textures.read_material(file, shape.texture_size) if file else textures.PLAIN, notes
    except NpckitError as error:
        message = f"the texture was left out ({error.headline}); {error.hint}"
        return textures.PLAIN, [Note("texture", message)]


def _reframed(character: Character, frame: Frame) -> Character:
    """`character` as the user describes its source, in the axes that Blockbench shows."""
    scale = (frame.units or UNIT) / UNIT
    if frame.up in (None, "+Y") and frame.front in (None, "-Z"):
        return Frame(scale).convert(character)
    as_shown = replace(transform(character, rotation=(0, 1, 0, 0)), front=None)
    return replace(frame, units=scale).convert(as_shown)
