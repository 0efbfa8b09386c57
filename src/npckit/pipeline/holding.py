"""Putting a prop in a character's hand."""

from collections.abc import Collection

from npckit.anatomy.body import Body
from npckit.anatomy.palms import palm_of
from npckit.core import affine
from npckit.core.bind import at_rest
from npckit.core.character import Character, Note
from npckit.core.rig import Arm
from npckit.core.topology import join
from npckit.mesh.handles import find_handle
from npckit.motion import grip
from npckit.rigging import parts


def hold(
    character: Character,
    body: Body,
    arm: Arm,
    prop: Character,
    *,
    name: str,
    scale: float,
    clips: Collection[str],
) -> Character:
    """Attach `prop` by its handle to the hand of `arm`, and close that in the named `clips`.

    `body` is the character's, without props.
    """
    parts.require_meshes(prop)
    palm = palm_of(body, arm)
    vertices, triangles = join([at_rest(mesh, prop.skeleton) for mesh in prop.meshes])[:2]
    handle = find_handle(vertices * scale, triangles, hand=palm.width, height=body.height)
    position, rotation, size = affine.decompose(grip.placement(body, palm, handle))
    character = parts.attach(
        character,
        prop,
        joint=body.skeleton.names[palm.joint],
        name=name,
        position=position,
        rotation=rotation,
        scale=size * scale,
    )
    fingers = grip.closed_fingers(body, palm, handle.radius)
    message = (
        f'"{name}" is held as a {handle.shape} in the {arm.side} hand; '
        "its `position` and `rotation` place it otherwise"
    )
    held = grip.with_fingers(character, clips, fingers, name)
    return held.noting(Note("grip", message, "guess", where=name))
