"""The stages of a build that put props and sockets on its joints."""

from collections.abc import Sequence

import numpy as np

from npckit.core import quat
from npckit.core.character import Character, Socket
from npckit.pipeline.builds.sources import Sources
from npckit.pipeline.recipes.reading import Recipe
from npckit.rigging import parts


def with_props(character: Character, recipe: Recipe, sources: Sources, scale: float) -> Character:
    """Attach the recipe's props to `character`, which has grown by `scale`."""
    document = recipe.document
    for name, prop in recipe.keys.props.items():
        with document.at("props", name, "joint"):
            character.skeleton.index(prop.joint)
        with document.at("props", name, "file"):
            character = parts.attach(
                character,
                sources.load(document.path("props", name, "file"), prop),
                joint=prop.joint,
                name=name,
                position=prop.position,
                rotation=_quaternion(prop.rotation),
                scale=prop.scale * scale,
            )
    return character


def with_sockets(character: Character, recipe: Recipe) -> Character:
    """Add the recipe's sockets to `character`."""
    for name, stated in recipe.keys.sockets.items():
        x, y, z = map(float, stated.position)
        socket = Socket(name, stated.joint, (x, y, z), _quaternion(stated.rotation))
        with recipe.document.at("sockets", name, "joint"):
            character = parts.add_socket(character, socket)
    return character


def _quaternion(degrees: Sequence[float]) -> tuple[float, float, float, float]:
    """The turn about the fixed X, then Y, then Z axis."""
    x, y, z, w = quat.from_euler(np.radians(degrees[::-1]), "ZYX").tolist()
    return x, y, z, w
