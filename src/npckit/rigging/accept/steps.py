"""The steps of acceptance, in their order."""

from dataclasses import replace

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.character import Axis, Character, Note
from npckit.core.material import BASE_COLOR
from npckit.core.topology import Topology
from npckit.core.transform import transform, yaw_of
from npckit.mesh.scatter import blend, scatter
from npckit.mesh.simplify import simplify
from npckit.rigging.accept.facing import find_facing, midline
from npckit.rigging.accept.islands import Floating, cut_down, floating
from npckit.rigging.accept.shape import shape_of
from npckit.rigging.fit.bases import base_of
from npckit.rigging.stand import face, stand

# Metres. A mesh that is outside these was more likely saved in another unit.
_PLAUSIBLE = (0.05, 20.0)
# The lowest fraction of the height that counts as feet.
_FEET = 0.1


def accept(
    character: Character,
    *,
    height: float | None = None,
    front: Axis | None = None,
    triangles: int | None = None,
    main_island: bool = False,
    stand_up: bool = False,
) -> Character:
    """Normalize a mesh for rigging: facing +Z, symmetric about x = 0, with its soles at y = 0.

    A skeleton that it has moves with it. Guesses and losses become notes.

    Args:
        height: in metres. Without it the size stays, unless no creature is that size.
        front: the way that it faces now. Without it, that is guessed from its shape.
        triangles: the most that it may have.
        main_island: drop the pieces that float apart from the body, and a base under it.
        stand_up: guess its up too, unless its front is known.
    """
    shape = shape_of(character)
    islands = floating(shape)
    body = islands.body
    if islands.count:
        character = character.noting(_islands_note(islands, dropped=main_island))

    if front or character.front:
        turn = quat.from_yaw(-yaw_of(front or character.front))
        character = face(character, front=front)
    else:
        facing = find_facing(shape, body, any_up=stand_up)
        turn = quat.from_matrix(facing.axes)
        character = replace(transform(character, rotation=turn), front="+Z")
        # The shape overrules the up that a reader guessed.
        notes = tuple(note for note in character.notes if not (facing.lies and note.id == "up"))
        character = replace(character, notes=notes).noting(*facing.notes())
    shape = replace(shape, positions=quat.rotate(turn, shape.positions))
    if main_island and (base := base_of(shape.positions, body)).any():
        body = body[~base]
        character = character.noting(Note("islands", "dropped the base that it stood on"))
    if main_island and len(body) < len(shape.triangles):
        character = cut_down(character, shape, body)
    if untextured(character):
        message = "it has no texture: it is all one colour"
        character = character.noting(Note("untextured", message))
    character = transform(character, translation=-_under_feet(shape, body))

    tall = float(np.ptp(shape.positions[np.unique(body) if main_island else slice(None), 1]))
    if height is None:
        height, character = _plausible(tall, character)
    if triangles is not None:
        character = simplify(character, triangles)
    return stand(character, height=height)


def untextured(character: Character) -> bool:
    """Tell whether it is all one colour: no visible texture, vertex colours or second material."""
    plain = len({mesh.material.base_color for mesh in character.meshes}) <= 1
    return plain and not any(
        mesh.colors or (mesh.uvs and BASE_COLOR in mesh.material.textures)
        for mesh in character.meshes
    )


def _islands_note(islands: Floating, *, dropped: bool) -> Note:
    what = f"{islands.count} floating island{'s' * (islands.count > 1)}"
    what += f" ({islands.share:.1%} of the surface)"
    message = f"dropped {what}" if dropped else f"it has {what}; main_island keeps only the body"
    return Note("islands", message, value=islands.count)


def _under_feet(shape: Topology, body: Array) -> Array:
    """Find the origin [3] on the ground under a `body` [F, 3] that faces +Z."""
    points = blend(shape.positions, body, *scatter(shape.positions, body, 5000))
    tall = np.ptp(points[:, 1])
    feet = points[points[:, 1] <= points[:, 1].min() + _FEET * tall]
    low, high = feet.min(axis=0), feet.max(axis=0)
    # The middle of all that is low would be far back for a tail that lies on the ground.
    origin = np.where((low <= 0) & (high >= 0), 0, np.clip(points.mean(axis=0), low, high))
    if (middle := midline(shape, body)) is not None:
        origin[0] = middle if abs(middle) > 1e-3 * tall else 0
    origin[1] = 0
    return origin


def _plausible(tall: float, character: Character) -> tuple[float, Character]:
    """Correct a height `tall` that suggests another unit. Returns it, and `character` noted."""
    if _PLAUSIBLE[0] <= tall <= _PLAUSIBLE[1]:
        return tall, character
    scale = 10.0 ** -round(np.log10(tall))
    message = (
        f"it is {tall:.3g} m tall, which suggests another unit: scaled it by {scale:g} "
        f"to {tall * scale:.2f} m"
    )
    return tall * scale, character.noting(Note("units", message, "guess", scale, option="height"))
