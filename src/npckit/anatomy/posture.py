"""How a character stands: its standing pose, which way is up for it, and which way it faces."""

from collections.abc import Collection

import numpy as np

from npckit.anatomy.kinds import idle_clip
from npckit.core.arrays import Array, unit
from npckit.core.character import Axis, Character
from npckit.core.names import words
from npckit.core.surface import Surface


def standing_vertices(character: Character, *, ignore: Collection[str] = ()) -> Array:
    """float64 [V, 3] in the first pose of Idle, or at rest; less the meshes named in `ignore`."""
    surface = Surface.welded(character)
    counted = np.array([mesh.name not in ignore for mesh in character.meshes], dtype=bool)
    vertices: Array = surface.vertices(idle_clip(character), 0.0)[0, counted[surface.meshes]]
    return vertices.astype(np.float64)


def body_up(character: Character) -> Array | None:
    """The unit direction [3] from the feet to the body at rest, or None if they are not known."""
    skeleton = character.skeleton
    named = [set(words(name)) for name in skeleton.names]
    feet = [
        j for j, name in enumerate(named) if name & {"foot", "paw"} and not name & {"ik", "roll"}
    ]
    body = [j for j, name in enumerate(named) if name & {"hip", "hips", "pelvis", "spine"}]
    if len(feet) < 2 or not body:
        return None
    places = skeleton.rest_positions
    return unit(places[body].mean(axis=0) - places[feet].mean(axis=0))


def facing_of(character: Character) -> tuple[Axis, str]:
    """The way that a character faces, and how that is known."""
    if character.front:
        return character.front, "its file says so"
    return "+Z", "that is glTF's convention"
