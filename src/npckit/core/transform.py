"""Moving, turning and scaling rigs exactly: key for key, with no scale left on a root."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.character import AXES, Axis, Character, Socket
from npckit.core.clip import Channel, Clip
from npckit.core.passthrough import Length, Node, Vector
from npckit.core.references import edit_values
from npckit.core.rig_update import transformed
from npckit.core.skeleton import Pose, Skeleton

# Exporters write scales such as 0.9999998 for 1.
_NOISE = 2e-6


def nearest_axis(direction: Array) -> Axis:
    """The axis that `direction` [3] is closest to."""
    return max(AXES, key=lambda axis: float(AXES[axis] @ direction))


def yaw_of(front: Axis | None) -> float:
    """Radians about +Y from +Z to `front`. One that is unknown or vertical counts as +Z."""
    x, _, z = AXES[front or "+Z"]
    return float(np.arctan2(x, z))


def offset_channel(channel: Channel, translation: Array, rotation: Array) -> Channel:
    """`channel` as seen from a space in which its parent has the given rigid transform."""
    if channel.path == "translation":
        return channel.mapped(quat.to_matrix(rotation), translation)
    if channel.path == "rotation":
        return channel.mapped(quat.multiply(rotation, np.eye(4)).T)
    return channel


def offset_joints(
    skeleton: Skeleton, clips: Iterable[Clip], offsets: Mapping[int, tuple[Array, Array]]
) -> tuple[Skeleton, tuple[Clip, ...]]:
    """Put a rigid transform (translation, rotation) between each given joint and its parent."""
    rest = skeleton.rest
    translations, rotations = rest.translations.copy(), rest.rotations.copy()
    named = {}
    for joint, (translation, rotation) in offsets.items():
        if translation.any() or rotation[:3].any():
            translations[joint] = translation + quat.rotate(rotation, translations[joint])
            rotations[joint] = quat.multiply(rotation, rotations[joint])
            named[skeleton.names[joint]] = translation, rotation

    def moved(channel: Channel) -> Channel:
        return (
            offset_channel(channel, *named[channel.target]) if channel.target in named else channel
        )

    return (
        replace(skeleton, rest=Pose(translations, rotations, rest.scales)),
        tuple(replace(clip, channels=tuple(map(moved, clip.channels))) for clip in clips),
    )


def bake_scales(
    skeleton: Skeleton, clips: Iterable[Clip], *, factor: float = 1.0
) -> tuple[Skeleton, tuple[Clip, ...], Array]:
    """Move the uniform part of every rest scale, and `factor` above the roots, into translations.

    Also returns [J]: by how much lengths in each joint's space have grown. The inverse binds are
    changed to match, so that skinned vertices are where they were, times `factor`.
    """
    own = np.median(np.abs(skeleton.rest.scales), axis=1) if len(skeleton) else np.zeros(0)
    # A joint scaled to nothing is a hidden one, which a clip may show again.
    own = np.where((np.abs(own - 1) < _NOISE) | (own < 1e-6), 1.0, own)
    growth = np.full(len(skeleton) + 1, factor, dtype=np.float64)
    for joint, parent in enumerate(skeleton.parents):
        growth[joint] = growth[parent] * own[joint]
    above = growth[skeleton.parents]
    scales = skeleton.rest.scales / own[:, None]
    scales = np.where(np.abs(np.abs(scales) - 1) < _NOISE, np.sign(scales), scales)
    rest = Pose(skeleton.rest.translations * above[:, None], skeleton.rest.rotations, scales)
    factors = {
        (name, path): by
        for path, column in (("translation", above), ("scale", 1 / own))
        for name, by in zip(skeleton.names, column, strict=True)
        if by != 1
    }

    def scaled(channel: Channel) -> Channel:
        by = factors.get((channel.target, channel.path))
        return channel if by is None else channel.mapped(np.eye(3) * by)

    binds = affine.compose(scale=growth[:-1, None]) @ skeleton.inverse_binds
    return (
        replace(skeleton, rest=rest, inverse_binds=binds),
        tuple(replace(clip, channels=tuple(map(scaled, clip.channels))) for clip in clips),
        growth[:-1],
    )


def transform(
    character: Character,
    *,
    scale: float = 1.0,
    rotation: ArrayLike = (0, 0, 0, 1),
    translation: ArrayLike = (0, 0, 0),
) -> Character:
    """Scale, then turn, then move `character` in model space, with all that it holds."""
    turn, shift = np.asarray(rotation, dtype=np.float64), np.asarray(translation, dtype=np.float64)
    matrix = affine.compose(shift, turn, scale)
    skeleton, clips, growth = bake_scales(character.skeleton, character.clips, factor=scale)
    roots = {int(root): (shift, turn) for root in np.flatnonzero(skeleton.parents < 0)}
    skeleton, clips = offset_joints(skeleton, clips, roots)

    def moved_socket(socket: Socket) -> Socket:
        position = np.array(socket.position)
        if socket.joint is not None:
            grown = position * growth[skeleton.index(socket.joint)]
            return replace(socket, position=tuple(grown.tolist()))
        return replace(
            socket,
            position=tuple(affine.points(matrix, position).tolist()),
            rotation=tuple(quat.multiply(turn, np.array(socket.rotation)).tolist()),
        )

    def moved_node(node: Node) -> Node:
        if node.joint is None:
            return replace(node, matrix=matrix @ node.matrix)
        by = growth[skeleton.indices[node.joint]] if node.joint in skeleton.indices else 1
        return replace(node, matrix=affine.compose(scale=by) @ node.matrix)

    def moved_value(value: Any) -> Any:
        if isinstance(value, Vector) and value.node is None:
            xyz = np.array(value.xyz)
            xyz = affine.points(matrix, xyz) if value.is_point else quat.rotate(turn, xyz)
            return replace(value, xyz=tuple(xyz.tolist()))
        return Length(value.value * scale) if isinstance(value, Length) else value

    def moved_clip(clip: Clip) -> Clip:
        direction = clip.direction
        if direction is not None:
            x, _, z = quat.rotate(turn, np.array([direction[0], 0, direction[1]])).tolist()
            direction = (x, z) if np.hypot(x, z) > 0.999 else None
        speed, intent = clip.speed and clip.speed * scale, clip.intent and clip.intent.scaled(scale)
        return replace(clip, speed=speed, direction=direction, intent=intent)

    held = character.passthrough
    skeleton = replace(skeleton, inverse_binds=skeleton.inverse_binds @ np.linalg.inv(matrix))
    result = replace(
        character,
        skeleton=skeleton,
        rig=character.rig and transformed(character.rig, skeleton, matrix, growth),
        meshes=tuple(mesh.transformed(matrix) for mesh in character.meshes),
        clips=tuple(map(moved_clip, clips)),
        sockets=tuple(map(moved_socket, character.sockets)),
        front=character.front and nearest_axis(quat.rotate(turn, AXES[character.front])),
        passthrough=replace(held, nodes=tuple(map(moved_node, held.nodes))),
    )
    return edit_values(result, moved_value)
