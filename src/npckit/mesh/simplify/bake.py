"""Baking the original's textures and shading onto a reduced surface with a new atlas."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.material import BASE_COLOR, Image, Material, Texture
from npckit.core.mesh import Mesh
from npckit.core.passthrough import POINTER
from npckit.core.references import leaves
from npckit.mesh.simplify.atlas import coverage, unwrapped
from npckit.mesh.simplify.decimate import Reduced
from npckit.mesh.simplify.looks import NORMAL, Spots, shown
from npckit.mesh.simplify.original import Original

# Texels baked at once, to bound the memory.
_BATCH = 200_000
# The least that a baked normal leans out of the surface. Engines that store two channels
# rebuild the third as positive.
_LEAST_BLUE = 0.05


def unbakeable(meshes: Sequence[Mesh]) -> list[str]:
    """The slots of the textures that cannot move to a new atlas."""
    slots = {
        slot
        for mesh in meshes
        for slot, texture in mesh.material.textures.items()
        # These two hold directions in the old atlas's tangent space.
        if slot.endswith(("NormalTexture", "anisotropyTexture"))
        or texture.image.mime_type == pixels.KTX2
    }
    # A primitive's extension may offer other materials, on the old UVs.
    others = leaves([mesh.passthrough for mesh in meshes])
    if any(isinstance(other, Material) and other.textures for other in others):
        slots.add("material variants")
    if any(POINTER in mesh.material.passthrough.get("extensions", ()) for mesh in meshes):
        slots.add("scrolling textures")
    return sorted(slots)


def bake(original: Original, parts: Sequence[Reduced], *, side: int, name: str) -> list[Reduced]:
    """`parts` on one new atlas of `side` texels, with a normal map and every texture redrawn.

    Materials stay apart and keep their factors. Vertex colours go into the base colour.
    """
    from scipy.ndimage import distance_transform_edt

    meshes = unwrapped([part.mesh for part in parts], side)
    slots = [_slots(original.meshes[part.source]) for part in parts]
    faces, shares = coverage(np.concatenate([m.uvs[0][m.triangles] for m in meshes]), side)
    images = {slot: np.zeros((side * side, 4), np.uint8) for slot in sorted(set().union(*slots))}
    first = 0
    for part, mesh, wanted in zip(parts, meshes, slots, strict=True):
        texels = np.flatnonzero((faces >= first) & (faces < first + len(mesh.triangles)))
        for start in range(0, len(texels), _BATCH):
            batch = texels[start : start + _BATCH]
            spots = Spots(mesh, faces.ravel()[batch] - first, shares.reshape(-1, 3)[batch])
            for slot, at, values in _values(original, spots, part.pieces, wanted):
                images[slot][batch[at]] = np.round(np.clip(values, 0, 1) * 255)
        first += len(mesh.triangles)

    # Every empty texel takes the nearest baked one, so that filtering never reaches a blank.
    rows, columns = distance_transform_edt(faces < 0, return_distances=False, return_indices=True)
    encoded = {}
    for slot, image in images.items():
        padded = image[rows * side + columns]
        opaque = padded[..., 3].min() == 255
        label = f"{name}_{slot.rpartition('/')[2].removesuffix('Texture')}"
        encoded[slot] = pixels.encode_png(padded[..., : 3 if opaque else 4], label)
    return [
        replace(part, mesh=replace(mesh, material=_material(mesh.material, wanted, encoded)))
        for part, mesh, wanted in zip(parts, meshes, slots, strict=True)
    ]


def _slots(mesh: Mesh) -> list[str]:
    slots = {slot for slot in mesh.material.textures if shown(mesh, slot)}
    slots |= {BASE_COLOR} if mesh.colors else set()
    return sorted(slots if mesh.material.unlit else slots | {NORMAL})


def _values(
    original: Original, spots: Spots, pieces: Array, slots: Sequence[str]
) -> Iterator[tuple[str, Array, Array]]:
    """A slot, some of `spots` (bool [N]) and their texels [n, 4], until all have been given."""
    assert spots.mesh.tangents is not None
    frames, looks = spots.frames(spots.mesh.tangents), original.looks
    for at, source in original.behind(spots, pieces):
        for slot in slots:
            if slot == NORMAL:
                bent = np.einsum("nkj,nj->nk", frames[at], looks.normals(source))
                bent[:, 2] = np.maximum(bent[:, 2], _LEAST_BLUE)
                bent /= np.linalg.norm(bent, axis=1, keepdims=True)
                yield slot, at, np.column_stack([bent / 2 + 0.5, np.ones(len(bent))])
            elif slot == BASE_COLOR:
                yield slot, at, _refactored(looks.colors(source), source.mesh, spots.mesh)
            else:
                yield slot, at, looks.texels(source, slot)


def _refactored(colors: Array, source: Mesh, target: Mesh) -> Array:
    """sRGB `colors` [N, 4] of `source`, so as to look the same under the factor of `target`."""
    theirs, ours = (np.array(mesh.material.base_color[:3]) for mesh in (source, target))
    if not np.array_equal(theirs, ours):
        linear = pixels.to_linear(colors[:, :3]) * theirs / np.maximum(ours, 1e-6)
        colors[:, :3] = pixels.to_srgb(linear)
    return colors


def _material(old: Material, slots: Sequence[str], images: Mapping[str, Image]) -> Material:
    def strength(slot: str) -> float:
        # A normal map's own is baked in.
        return old.textures[slot].strength if slot in old.textures and slot != NORMAL else 1.0

    textures = {
        slot: Texture(images[slot], wrap=("clamp", "clamp"), strength=strength(slot))
        for slot in slots
    }
    return replace(old, textures=textures)
