"""Meshes restated so that Godot shades them as glTF says.

Its importer reads every map through the first UV set, knows no turned texture and one wrap mode for
a material, makes no flat normals, and takes a black emissive factor for a white one.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from npckit.core.character import Note
from npckit.core.material import BASE_COLOR, EMISSIVE, TINT_MASK, Texture
from npckit.core.mesh import Mesh
from npckit.core.pixels import texture_uvs
from npckit.mesh.tint.retint import tinted_in


def restated(mesh: Mesh) -> Mesh:
    """`mesh` looking as before, with its main map's UVs first, and with normals."""
    material = mesh.material
    slots = {k: v for k, v in material.textures.items() if k != EMISSIVE or any(material.emissive)}
    main, uvs = _main(mesh), mesh.uvs
    if main and main != _unplaced(main) and main.uv_set < len(uvs):
        uvs = (texture_uvs(main, uvs[main.uv_set]), *uvs)
        slots = {
            slot: replace(texture, uv_set=texture.uv_set + 1)
            if slot == TINT_MASK and tinted_in(mesh) == "vertices"
            else _unplaced(texture)
            for slot, texture in slots.items()
        }
    mesh = replace(mesh, uvs=uvs, material=replace(material, textures=slots))
    return mesh if mesh.normals is not None or material.unlit else mesh.faceted()


def differences(mesh: Mesh, model: str) -> Iterator[Note]:
    """What Godot shows otherwise even so."""
    main = _main(mesh)
    if main is None or main.uv_set >= len(mesh.uvs):
        return
    said = f'{model}: on "{mesh.name}", Godot'
    for slot, texture in mesh.material.textures.items():
        if slot != TINT_MASK and _placing(texture) != _placing(main):
            message = f"{said} places the {slot} as it does the main map, not by its own UVs"
            yield Note("texture", message, where=mesh.name)
    placed = texture_uvs(main, mesh.uvs[main.uv_set])
    wrapped = np.abs(placed - 0.5).max(axis=0) > 0.501
    modes = {mode for mode, used in zip(main.wrap, wrapped, strict=True) if used}
    if modes - {"repeat" if "repeat" in main.wrap else "clamp"}:
        message = f"{said} cannot wrap a texture by {' and '.join(dict.fromkeys(main.wrap))}"
        yield Note("texture", message, where=mesh.name)


def _main(mesh: Mesh) -> Texture | None:
    """The base colour's map, or else any other that is shown."""
    slots = mesh.material.textures
    return next((slots[k] for k in (BASE_COLOR, *slots) if k in slots and k != TINT_MASK), None)


def _placing(texture: Texture) -> tuple[object, ...]:
    return texture.uv_set, texture.offset, texture.rotation, texture.scale


def _unplaced(texture: Texture) -> Texture:
    return replace(texture, uv_set=0, offset=(0.0, 0.0), rotation=0.0, scale=(1.0, 1.0))
