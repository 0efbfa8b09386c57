"""How a character stands: its standing pose, and which way it faces."""

from collections.abc import Collection

import numpy as np

from npckit.anatomy.infer import rig_of
from npckit.anatomy.kinds import idle_clip
from npckit.anatomy.scales import MOST_OFFSET
from npckit.core.arrays import Array
from npckit.core.character import AXES, Axis, Character
from npckit.core.surface import Surface
from npckit.core.transform import nearest_axis


def standing_vertices(
    character: Character, *, ignore: Collection[str] = (), surface: Surface | None = None
) -> Array:
    """Skin [V, 3] the first pose of Idle, or the rest pose, less the meshes named in `ignore`.

    Give the character's welded `surface` if it is at hand.
    """
    surface = Surface.welded(character) if surface is None else surface
    counted = np.array([mesh.name not in ignore for mesh in character.meshes], dtype=bool)
    vertices: Array = surface.vertices(idle_clip(character), 0.0)[0, counted[surface.meshes]]
    return vertices.astype(np.float64)


def hover_height(character: Character, standing: Array, surface: Surface | None = None) -> float:
    """Measure how far the `standing` vertices [V, 3] are meant to be above the ground, in metres.

    That is 0, unless they are well above y = 0, Idle does not stand still there, and the rest pose
    or the end of some clip, such as a death, shows that the ground is at y = 0.
    Give the welded `surface` if it is at hand.
    """
    low, near = float(standing[:, 1].min()), MOST_OFFSET * np.ptp(standing[:, 1])
    if low <= near:
        return 0.0
    surface = Surface.welded(character) if surface is None else surface
    if (idle := idle_clip(character)) and np.ptp(
        surface.scan(idle, idle.even_times()).low[:, 1]
    ) < near / 10:
        return 0.0
    ends = (surface.scan(clip, [0, clip.duration]).low[:, 1] for clip in character.clips)
    lows = np.concatenate([surface.rest[:, 1].min(keepdims=True), *ends])
    # What falls sinks in, so it may end as far again below.
    return low if np.any((lows < near) & (lows > -2 * near)) else 0.0


def facing_of(character: Character) -> tuple[Axis, str]:
    """Tell the way that a character faces, and how that is known."""
    if character.front:
        return character.front, "its file says so"
    rig = rig_of(character)
    axis = nearest_axis(np.array(rig.front))
    if rig.is_known("front") and not AXES[axis][1] and rig.up[1] > 0.7:
        return axis, f"judging by {rig.evidence['front'].reason}"
    return "+Z", "that is glTF's convention"
