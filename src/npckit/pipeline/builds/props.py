"""The stages of a build that put props and sockets on its joints."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npckit.anatomy.infer import body_of, rig_of
from npckit.anatomy.palms import palm_named
from npckit.anatomy.sockets import arm_ending_in, find_joint
from npckit.core import affine, quat
from npckit.core.character import Character, Socket
from npckit.pipeline.builds.finishing import touched_clips
from npckit.pipeline.builds.sources import Sources
from npckit.pipeline.holding import hold
from npckit.pipeline.recipes.keys import PropTable, SocketTable
from npckit.pipeline.recipes.reading import Recipe
from npckit.rigging import parts

_PLACING = frozenset({"position", "rotation"})


def with_props(bare: Character, recipe: Recipe, sources: Sources, scale: float) -> Character:
    """Attach the recipe's props to `bare`, which has grown by `scale`.

    A hand holds one that has no stated place, unless `finish` is off and it is named as a joint.
    """
    document, character = recipe.document, bare
    for name, stated in recipe.keys.props.items():
        with document.at("props", name, "joint"):
            arm = arm_ending_in(rig_of(bare), find_joint(bare, stated.joint))
        with document.at("props", name, "file"):
            prop = sources.load(document.path("props", name, "file"), stated)
            size = stated.scale * scale
            is_literal = not recipe.keys.finish and stated.joint in bare.skeleton.indices
            if arm and not is_literal and _PLACING.isdisjoint(stated.model_fields_set):
                clips = touched_clips(bare, recipe)
                character = hold(
                    character, body_of(bare), arm, prop, name=name, scale=size, clips=clips
                )
            else:
                place = _placed(bare, name, stated)
                assert place.joint is not None
                character = parts.attach(
                    character,
                    prop,
                    joint=place.joint,
                    name=name,
                    position=place.position,
                    rotation=place.rotation,
                    scale=size,
                )
    return character


def with_sockets(character: Character, recipe: Recipe) -> Character:
    """Add the recipe's sockets to `character`."""
    for name, stated in recipe.keys.sockets.items():
        with recipe.document.at("sockets", name, "joint"):
            character = parts.add_socket(character, _placed(character, name, stated))
    return character


def _placed(character: Character, name: str, stated: PropTable | SocketTable) -> Socket:
    """Resolve a place that is stated from a joint, from a palm or in model space."""
    x, y, z = map(float, stated.position)
    socket = Socket(name, None, (x, y, z), _quaternion(stated.rotation))
    if stated.joint is None:
        return socket
    names = character.skeleton.names
    if (palm := palm_named(character, stated.joint)) is None:
        return replace(socket, joint=names[find_joint(character, stated.joint)])
    place, turn, _ = affine.decompose(palm[1] @ affine.compose(socket.position, socket.rotation))
    return Socket(name, names[palm[0]], tuple(place.tolist()), tuple(turn.tolist()))


def _quaternion(degrees: Sequence[float]) -> tuple[float, float, float, float]:
    """The turn about the fixed X, then Y, then Z axis."""
    x, y, z, w = quat.from_euler(np.radians(degrees[::-1]), "ZYX").tolist()
    return x, y, z, w
