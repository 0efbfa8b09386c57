"""Decimating, measuring what that cost, and baking where it cost too much."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError, located
from npckit.core.mesh import Mesh, face_normals
from npckit.core.pixels import image_size
from npckit.core.sampling import narrowed
from npckit.core.topology import Topology
from npckit.mesh.simplify.bake import bake, unbakeable
from npckit.mesh.simplify.decimate import Reduced
from npckit.mesh.simplify.morphs import decimate_with_morphs, morph_note
from npckit.mesh.simplify.original import Damage, Original
from npckit.mesh.simplify.vertices import across, merged, smooth_normals

_FEWEST = 4
# Shares of the surface. Beyond either, the loss is plain to see at the size of a portrait.
_COLOR_LIMIT, _SHADING_LIMIT = 0.01, 0.05
# A mesh that keeps more than this share of its triangles had little detail for a normal map.
_DETAILED = 0.2
# Triangles from which the atlas may be as large as 2048 texels, if a source's image is.
_LARGE = 5000


def simplify(character: Character, triangles: int) -> Character:
    """`character` in at most so many `triangles`; as it is, if it has no more.

    Weights, rigid parts and materials stay, and so do morphs, with the vertices that they need.
    Where the textures no longer fit, or fine shape is lost, the result is unwrapped again, with
    textures and a normal map baked from the original. Notes give the measured loss.
    """
    if triangles < _FEWEST:
        raise NpckitError(
            f"a budget of {triangles} triangles is too small", hint="2000 is usual for a creature"
        )
    if character.triangle_count <= triangles:
        return character
    log, meshes = logging.getLogger("npckit"), character.meshes
    log.info(
        "reducing %s from %d triangles to %d", character.name, character.triangle_count, triangles
    )
    with located(character.source):
        shape = Topology.of(meshes)
        if not shape.areas.any():
            raise NpckitError("its triangles have no area", hint="export the mesh again")
        original = Original(meshes, shape)
        painted = any(mesh.material.textures or mesh.colors for mesh in meshes)
        parts = decimate_with_morphs(original, triangles, move=not painted)
        parts = [_shaded(part, original) for part in parts]
        damage, notes = original.damage(parts), []
        lost_detail = damage.shading > _SHADING_LIMIT and triangles < _DETAILED * len(shape.faces)
        if (painted and damage.color > _COLOR_LIMIT) or lost_detail:
            if obstacle := _obstacle(meshes):
                message = f"{_loss(damage)}, and baking cannot mend that: {obstacle}"
                notes.append(Note("bake", message, value=damage.color))
            else:
                log.info("baking the textures of %s", character.name)
                side = _side(character, triangles)
                moved = decimate_with_morphs(original, triangles, move=True)
                baked = bake(original, moved, side=side, name=character.name)
                if _cost(after := original.damage(baked)) < _cost(damage):
                    message = f"{_loss(damage)}: unwrapped it again and baked {side} px maps"
                    notes.append(Note("bake", message, "info", damage.color))
                    parts, damage = baked, after
    reduced = replace(character, meshes=tuple(merged(part.mesh) for part in parts))
    morphed = [note] if (note := morph_note(original, parts)) else []
    distance = max([damage.distance, *((note.value or 0) / original.extent for note in morphed)])
    message = (
        f"reduced {character.triangle_count:,} triangles to {reduced.triangle_count:,}, within "
        f"{distance:.1%} of its size; {_loss(damage)}"
    )
    summary = Note(
        "triangles",
        message,
        "warning" if damage.color > 3 * _COLOR_LIMIT else "info",
        reduced.triangle_count,
    )
    return _without_idle_channels(reduced).noting(
        *notes, summary, *morphed, *_losses(meshes, shape, parts)
    )


def _shaded(part: Reduced, original: Original) -> Reduced:
    """`part` with the normals that look most like the original: its own, flat or smooth ones."""
    mesh = part.mesh
    if mesh.normals is None:
        return part
    smooth = smooth_normals(mesh.positions, mesh.triangles)
    flat = np.repeat(face_normals(mesh.positions, mesh.triangles), 3, axis=0)
    choices = [part]
    for normals in (smooth, np.where(flat.any(axis=1, keepdims=True), flat, smooth)):
        tangents = mesh.tangents
        if tangents is not None:
            tangents = np.hstack([across(normals, tangents[:, :3]), tangents[:, 3:]])
        choices.append(replace(part, mesh=replace(mesh, normals=normals, tangents=tangents)))
    return min(choices, key=lambda choice: original.damage([choice], points=2000).shading)


def _cost(damage: Damage) -> float:
    return damage.color / _COLOR_LIMIT + damage.shading / _SHADING_LIMIT


def _loss(damage: Damage) -> str:
    return f"{damage.color:.1%} of the surface changed colour and {damage.shading:.1%} its shading"


def _obstacle(meshes: Sequence[Mesh]) -> str | None:
    if slots := unbakeable(meshes):
        return f"npckit cannot redraw its {', '.join(slots)}"
    if find_spec("xatlas") is None:
        return "it needs the package xatlas, which has no wheel here (try `pip install xatlas`)"
    return None


def _side(character: Character, triangles: int) -> int:
    largest = max((max(image_size(image)) for image in character.images), default=0)
    return 2048 if triangles >= _LARGE and largest > 1024 else 1024


def _without_idle_channels(character: Character) -> Character:
    """`character` less the morph channels of meshes that are gone."""
    names = {mesh.name for mesh in character.meshes}
    clips = []
    for clip in character.clips:
        kept = tuple(c for c in clip.channels if c.path != "weights" or c.target in names)
        whole = len(kept) == len(clip.channels)
        clips.append(clip if whole else narrowed(character.skeleton, clip, kept))
    return replace(character, clips=tuple(clips))


def _losses(meshes: Sequence[Mesh], shape: Topology, parts: Sequence[Reduced]) -> Iterator[Note]:
    """Notes on the pieces, meshes, morphs and extra sets of UVs or colours that are gone."""
    left = {part.source: part.mesh for part in parts}
    kept = len(np.unique(np.concatenate([part.pieces for part in parts])))
    if gone := int(shape.islands.max()) + 1 - kept:
        yield Note("dropped", f"{gone} small pieces did not fit the triangle budget", value=gone)
    for index, mesh in enumerate(meshes):
        if (new := left.get(index)) is None:
            what = f'the material "{mesh.material.name}" of mesh "{mesh.name}"'
            yield Note("dropped", f"no triangle is left of {what}", where=mesh.name)
            continue
        stilled = [
            old.name
            for old, morph in zip(mesh.morphs, new.morphs, strict=True)
            if np.abs(morph.positions).max() < 0.5 * np.abs(old.positions).max()
        ]
        if stilled:
            message = f'too few vertices of "{mesh.name}" are left for the morphs'
            yield Note("dropped", f"{message} {', '.join(stilled)}", where=mesh.name)
        if len(new.uvs) < len(mesh.uvs) or len(new.colors) < len(mesh.colors) > 1:
            message = f'baking dropped the further sets of UVs or colours of "{mesh.name}"'
            yield Note("dropped", message, where=mesh.name)
