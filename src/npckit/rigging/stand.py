"""Standing a character at a height, on the ground, facing a given way."""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal

import numpy as np

from npckit.anatomy.infer import rig_of
from npckit.anatomy.posture import facing_of, hover_height, standing_vertices
from npckit.core import quat
from npckit.core.character import AXES, Axis, Character, Note
from npckit.core.errors import NpckitError
from npckit.core.passthrough import VRM_0
from npckit.core.transform import transform, yaw_of


def face(
    character: Character, facing: Literal["+Z", "-Z"] = "+Z", *, front: Axis | None = None
) -> Character:
    """Turn `character` about +Y to face `facing`. `front` is the way that it faces now."""
    front = front or character.front
    if front is None:
        front, reason = facing_of(character)
        note, why = (
            Note("front", f"it faces {front}: {reason}", "guess"),
            rig_of(character).evidence.get("front"),
        )
        if why and why.basis == "stated" and why.runner_up:
            doubt = f", though its shape faces {why.runner_up}: are the sides in `roles` swapped?"
            note = Note("front", note.message + doubt)
        character = character.noting(note)
    if AXES[front][1]:
        raise NpckitError(
            f"an upright character cannot face {front}",
            file=character.source,
            hint="give +X, -X, +Z or -Z",
        )
    # Else a crowd or an export would take -Z for the format's doing, and turn it.
    chosen = facing == "-Z" and character.passthrough.vrm == VRM_0
    held = replace(character.passthrough, faces_as_built=chosen)
    character = replace(character, front=front, passthrough=held)
    if front == facing:
        return character
    return transform(character, rotation=quat.from_yaw(yaw_of(facing) - yaw_of(front)))


def stand(character: Character, *, height: float, ignore: Collection[str] = ()) -> Character:
    """Scale `character` to `height` metres in its standing pose, and put its soles at y = 0.

    Meshes named in `ignore`, such as a held staff, do not count. It is moved sideways only if the
    origin is not under it. A body that hovers stays as high over the ground, in proportion.
    """
    vertices = standing_vertices(character, ignore=ignore)
    if not len(vertices) or np.ptp(vertices[:, 1]) <= 0:
        raise NpckitError(
            "it has no surface with a height to measure",
            file=character.source,
            hint="leave the height out, or give a model with a mesh",
        )
    if not 1e-6 <= height <= 1e6:
        raise NpckitError(f"a height of {height} m is not possible", hint="give metres, as 1.8")
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    origin = np.array([0, low[1] - hover_height(character, vertices), 0])
    if np.any(low[::2] > 0) or np.any(high[::2] < 0):
        soles = vertices[vertices[:, 1] <= low[1] + 0.05 * (high[1] - low[1])]
        origin[::2] = (soles.min(axis=0) + soles.max(axis=0))[::2] / 2
    scale = float(height / (high[1] - low[1]))
    return transform(character, scale=scale, translation=-origin * scale)
