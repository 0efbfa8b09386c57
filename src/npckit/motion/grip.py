"""Holding a prop: laying its handle in a palm, and closing the fingers on it."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.palms import Palm, girth, phalanges
from npckit.anatomy.sockets import hand_of
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.clip import constant
from npckit.mesh.handles import Handle
from npckit.motion import keys

# The most that each joint of a finger bends, from the knuckle on, and each joint of a thumb turns.
_BENDS, _THUMB_TURNS = np.radians([90, 100, 75]), np.radians([60, 50, 60])
# Angles that are tried for each bend.
_STEPS = 46


def placement(body: Body, palm: Palm, handle: Handle) -> Array:
    """Find the matrix [4, 4] from a prop's space to that of the palm's joint, which holds it."""
    facing = -palm.normal if handle.shape == "shield" else palm.along
    theirs = np.array([handle.axis, handle.facing, np.cross(handle.axis, handle.facing)])
    axes = np.column_stack([palm.across, facing, np.cross(palm.across, facing)]) @ theirs
    centre = palm.centre(handle.radius)
    if handle.shape == "shield":  # the whole fist is behind it
        centre = centre + facing * _thickness(body, palm, centre)
    elif handle.shape == "lump" and not palm.closes:
        centre = centre + palm.normal * handle.radius
    return palm.local(body, centre - axes @ handle.centre, axes)


def closed_fingers(body: Body, palm: Palm, radius: float) -> dict[str, Array]:
    """Find the rotation [4] of each finger joint, by name, round a handle of that `radius`."""
    skeleton, rig, hand = body.skeleton, body.rig, hand_of(palm.arm)
    rotations: dict[str, Array] = {}
    for finger in rig.fingers(palm.arm) if palm.closes else ():
        joints = phalanges(body, palm.arm, finger)
        turns = (_wrapped if finger.order else _opposed)(body, palm, joints, radius)
        line = rig.lineage(finger.joints[-1])
        for joint in line[line.index(hand) + 1 :] if hand in line else finger.joints:
            rotations.setdefault(skeleton.names[joint], body.pose.rotations[joint])
        for joint, turn in zip(joints, turns, strict=True):
            axes = unit(body.matrices[joint, :3, :3].T)
            own = quat.from_rotvec(axes @ turn * np.sign(np.linalg.det(axes)))
            rotations[skeleton.names[joint]] = quat.multiply(body.pose.rotations[joint], own)
    return rotations


def with_fingers(
    character: Character, names: Collection[str], rotations: Mapping[str, Array], prop: str
) -> Character:
    """Hold joints at `rotations` through the clips called `names`. Each keeps its `origin`."""
    clips = []
    for clip in character.clips:
        keyed = {channel.target for channel in clip.channels if channel.path == "rotation"}
        # A layer leaves what it does not key to the clip below, whose fingers are closed too.
        held = [name for name in rotations if name in keyed or not clip.layer]
        if clip.name in names and held:
            channels = (constant(n, "rotation", rotations[n], clip.duration) for n in held)
            edits = (*clip.edits, f'closed the fingers on "{prop}"')
            clip = replace(keys.with_channels(clip, channels), edits=edits)
        clips.append(clip)
    return replace(character, clips=tuple(clips))


def _thickness(body: Body, palm: Palm, centre: Array) -> float:
    """Measure from `centre` [3] to the back of the hand."""
    skin = body.joint_vertices(body.rig.below(palm.arm.joints[-1])) - centre
    gaps = np.abs(skin @ palm.along)
    return float(np.percentile(skin[gaps <= max(palm.width / 2, gaps.min())] @ -palm.normal, 80))


def _wrapped(body: Body, palm: Palm, joints: tuple[int, ...], radius: float) -> list[Array]:
    """Curl a finger, joint by joint, until each bone meets the handle.

    Returns each joint's rotation vector [3], in the neutral pose.
    """
    # Complex numbers in the plane across the handle, in which a curl is a positive turn.
    plane = palm.along + 1j * palm.normal
    head = (body.places[joints[0]] - palm.centre(radius)) @ plane
    axis, turns, curled, heading = np.cross(palm.along, palm.normal), [], 0.0, 0.0
    for index, joint in enumerate(joints):
        bone = (body.ends[joint] - body.places[joint]) @ plane
        clear = min(radius + girth(body, joint, palm.normal), abs(head) * 0.999)
        most = _BENDS[index] * (1.15 if len(joints) < len(_BENDS) else 1)
        ways = np.exp(1j * (heading + np.linspace(0, most, _STEPS)))
        nearest = np.clip(-(head * ways.conj()).real, 0, abs(bone))
        touches = np.abs(head + nearest * ways) < clear
        way = ways[max(int(touches.argmax()) - 1, 0) if touches.any() else -1]
        heading += float(np.angle(way / np.exp(1j * heading)))
        turn = float(np.angle(way / (bone * np.exp(1j * curled))))
        turns.append(axis * turn)
        head, curled = head + abs(bone) * way, curled + turn
    return turns


def _opposed(body: Body, palm: Palm, joints: tuple[int, ...], radius: float) -> list[Array]:
    """Bring a thumb round the other side of the handle, with each bone aimed past it.

    Returns each joint's rotation vector [3], in the neutral pose.
    """
    centre, head = palm.centre(radius), body.places[joints[0]]
    clear = radius + 0.08 * palm.reach
    beside = centre + palm.across * 0.4 * palm.width
    aims = [
        beside + clear * (1.2 * palm.normal - 1.6 * palm.along),
        beside + clear * (1.3 * palm.normal - 0.3 * palm.along),
        centre + palm.across * 0.15 * palm.width + clear * (1.2 * palm.normal + 0.8 * palm.along),
    ]
    carried, turns = quat.IDENTITY, []
    for joint, aim, most in zip(joints, aims[-len(joints) :], _THUMB_TURNS, strict=False):
        bone = body.ends[joint] - body.places[joint]
        turn = quat.to_rotvec(quat.between(bone, quat.rotate(quat.inverse(carried), aim - head)))
        turns.append(turn * min(1, most / (np.linalg.norm(turn) + 1e-12)))
        carried = quat.multiply(carried, quat.from_rotvec(turns[-1]))
        head = head + quat.rotate(carried, bone)
    return turns
