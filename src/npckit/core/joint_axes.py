"""Turning joints' own axes, with no change to how anything moves."""

from dataclasses import replace

import numpy as np

from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.character import Character, Socket
from npckit.core.clip import Channel
from npckit.core.passthrough import Node
from npckit.core.skeleton import Pose, Skeleton


def aligned_with_model(character: Character) -> Character:
    """Give every bone of `character`, and each joint above one, no rotation at rest.

    Clips change key for key. A joint with an uneven scale keeps its axes, which that scale needs.
    """
    skeleton = character.skeleton
    scales = {c.target for clip in character.clips for c in clip.channels if _stretches(c)}
    uneven = np.ptp(skeleton.rest.scales, axis=1) > 1e-5
    free = skeleton.totals(~skeleton.helpers) & ~uneven & ~np.isin(skeleton.names, list(scales))
    # From each joint's old space to its new one; the last row is for the roots' parent.
    turns = np.tile(quat.IDENTITY, (len(skeleton) + 1, 1))
    turns[:-1][free] = skeleton.model_rotations(skeleton.rest)[free]
    if not turns[:, :3].any() and (turns[:, 3] > 0).all():
        return character
    return _turned(character, turns)


def with_axes(character: Character, axes: Array) -> Character:
    """Give the joints of `character` the orientations `axes` [J, 4] at rest, in model space.

    Their scales must be even. Its rig is kept.
    """
    old, rig = character.skeleton, character.rig
    turns = quat.multiply(quat.inverse(axes), old.model_rotations(old.rest))
    turns = np.vstack([turns, quat.IDENTITY])
    character = _turned(replace(character, rig=None), turns)
    if rig is None:
        return character
    skeleton = character.skeleton
    neutral = skeleton.rest if rig.neutral is old.rest else _in_axes(rig.neutral, old, turns)
    return replace(character, rig=replace(rig, skeleton=skeleton, neutral=neutral))


def _in_axes(pose: Pose, skeleton: Skeleton, turns: Array) -> Pose:
    above, own = turns[skeleton.parents], turns[:-1]
    rotations = quat.multiply(quat.multiply(above, pose.rotations), quat.inverse(own))
    translations = quat.rotate(above, pose.translations)
    return Pose(np.round(translations, 12), np.round(rotations, 12), pose.scales)


def _turned(character: Character, turns: Array) -> Character:
    """Apply `turns` [J + 1, 4], from each joint's old space to its new one, and then none."""
    skeleton = character.skeleton
    above, own = turns[skeleton.parents], turns[:-1]
    rest, matrices = _in_axes(skeleton.rest, skeleton, turns), affine.compose(rotation=own)

    def channel(old: Channel) -> Channel:
        joint = skeleton.indices.get(old.target)
        if joint is None or old.path in ("scale", "weights"):
            return old
        if old.path == "translation":
            return old.mapped(quat.to_matrix(above[joint]))
        basis = quat.multiply(quat.multiply(above[joint], np.eye(4)), quat.inverse(own[joint]))
        return old.mapped(basis.T)

    def socket(old: Socket) -> Socket:
        turn = turns[skeleton.indices.get(old.joint or "", -1)]
        position = quat.rotate(turn, np.array(old.position)).tolist()
        rotation = quat.multiply(turn, np.array(old.rotation)).tolist()
        return replace(old, position=tuple(position), rotation=tuple(rotation))

    def node(old: Node) -> Node:
        joint = skeleton.indices.get(old.joint or "")
        return old if joint is None else replace(old, matrix=matrices[joint] @ old.matrix)

    held = character.passthrough
    return replace(
        character,
        skeleton=replace(skeleton, rest=rest, inverse_binds=matrices @ skeleton.inverse_binds),
        clips=tuple(replace(c, channels=tuple(map(channel, c.channels))) for c in character.clips),
        sockets=tuple(map(socket, character.sockets)),
        passthrough=replace(held, nodes=tuple(map(node, held.nodes))),
    )


def _stretches(channel: Channel) -> bool:
    return channel.path == "scale" and bool(np.ptp(channel.values, axis=1).max() > 1e-5)
