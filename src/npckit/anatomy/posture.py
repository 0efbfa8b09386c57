"""How a character stands: its standing pose, which way is up for it, and which way it faces."""

from collections.abc import Collection

import numpy as np

from npckit.anatomy.kinds import idle_clip
from npckit.anatomy.parts import Anatomy
from npckit.anatomy.structure import anatomy_of
from npckit.core.arrays import Array
from npckit.core.character import Axis, Character
from npckit.core.surface import Surface
from npckit.core.transform import AXES, nearest_axis


def standing_vertices(character: Character, *, ignore: Collection[str] = ()) -> Array:
    """float64 [V, 3] in the first pose of Idle, or at rest; less the meshes named in `ignore`."""
    surface = Surface.welded(character)
    counted = np.array([mesh.name not in ignore for mesh in character.meshes], dtype=bool)
    vertices: Array = surface.vertices(idle_clip(character), 0.0)[0, counted[surface.meshes]]
    return vertices.astype(np.float64)


def body_up(character: Character, anatomy: Anatomy | None = None) -> Array | None:
    """The unit direction [3] from the feet to the body at rest, or None if they are not known.

    Give the character's `anatomy` if it has been found already.
    """
    anatomy = anatomy or anatomy_of(character)
    # Two loose props side by side are not a pair of legs.
    loose = all(
        len(leg.chain) == 1 and character.skeleton.helpers[leg.foot] for leg in anatomy.legs
    )
    return np.array(anatomy.up) if anatomy.up_reason and not (anatomy.legs and loose) else None


def facing_of(character: Character) -> tuple[Axis, str]:
    """The way that a character faces, and how that is known."""
    if character.front:
        return character.front, "its file says so"
    anatomy = anatomy_of(character)
    axis = nearest_axis(np.array(anatomy.front))
    if anatomy.front_reason and not AXES[axis][1] and anatomy.up[1] > 0.7:
        return axis, f"judging by {anatomy.front_reason}"
    return "+Z", "that is glTF's convention"
