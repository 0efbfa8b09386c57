"""Keeping what a hand holds out of the ground and the body, in clips made for empty hands."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import numpy as np

from npckit.anatomy.infer import body_of, rig_of
from npckit.anatomy.overlap import Overlap
from npckit.anatomy.solid import Solid
from npckit.core import affine, quat
from npckit.core.arrays import Array, smoothstep, sphere_directions
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.motion import keys

# A wrist turns no further.
_ANGLES = np.radians([5, 10, 15, 25, 35, 45, 55, 70])
# Of the body's size: a prop that is no deeper in it only brushes it.
_BRUSHES = 0.03
# Frames in which a prop is looked for in the body.
_FRAMES = 40
# Of the character's height: well clear of the band in which a vertex counts as on the ground.
_CLEARANCE = 0.012
# Fractions of an action over which the hand leaves Idle's grip, and returns to it; gentlest first.
_EASES = (0.3, 0.15, 0.08)


def carry(character: Character, props: Collection[str]) -> Character:
    """Turn each hand as little as keeps the meshes `props` off the ground and the body.

    Only generated clips change. The turn is constant in a loop, so its seam stays closed.
    """
    skeleton = character.skeleton
    if not props or all(clip.origin != "generated" for clip in character.clips):
        return character
    body = replace(character, meshes=tuple(m for m in character.meshes if m.name not in props))
    clearance = _CLEARANCE * float(np.ptp(np.vstack([m.positions for m in body.meshes])[:, 1]))
    hands = np.zeros(len(skeleton), bool)
    for arm in rig_of(body).arms:
        hands |= skeleton.subtree(arm.joints[-1])
    held: dict[int, list[Array]] = {}
    for mesh in character.meshes:
        if mesh.name in props and mesh.joints is not None and hands[mesh.joints[0, 0]]:
            held.setdefault(int(mesh.joints[0, 0]), []).append(mesh.positions)
    for joint, shapes in sorted(held.items()):
        points = affine.points(skeleton.inverse_binds[joint], np.vstack(shapes))
        corners = points[np.unique([np.argmax(points @ way) for way in sphere_directions(200)])]
        character = _with_grips(character, joint, corners, clearance)
    return character


def _depth_gauge(character: Character, joint: int) -> Callable[[Clip, Array], Array]:
    """Make a measure of how deep [n] in the body a prop goes, for `joint`'s turns [n, F, 3]."""
    body = body_of(character)
    if (solid := Solid.of(body)) is None:
        return lambda _, turns: np.zeros(len(turns))
    overlap = Overlap(solid)
    balls = np.flatnonzero(body.skeleton.subtree(joint)[overlap.joints])
    centres = affine.points(affine.inverse(body.matrices[joint]), overlap.centres[balls])

    def depths(clip: Clip, turns: Array) -> Array:
        times = clip.even_times()
        frames = np.linspace(0, len(times) - 1, _FRAMES).round().astype(int)
        moves = body.surface.matrices(clip, times, frames) @ body.to_bind
        hands = (
            moves[:, joint]
            @ body.matrices[joint]
            @ affine.compose(rotation=quat.from_rotvec(turns[:, frames]))
        )
        points = affine.points(hands[:, :, None], centres).swapaxes(0, 1).reshape(_FRAMES, -1, 3)
        every = np.ones(len(body.skeleton), bool)
        found = overlap.probe(moves, points, np.tile(balls, len(turns)), every)[0]
        worst = found.reshape(_FRAMES, len(turns), len(balls)).max(axis=(0, 2), initial=0)
        return np.asarray(worst / body.size)

    return depths


def _with_grips(character: Character, joint: int, corners: Array, clearance: float) -> Character:
    """Turn `joint` in each clip. `corners` [N, 3] are its prop's outermost points, in its space."""
    skeleton, clips = character.skeleton, {clip.name: clip for clip in character.clips}
    standing, gauge = np.zeros(3), _depth_gauge(character, joint)
    made = (clip for clip in character.clips if clip.origin == "generated")
    for clip in sorted(made, key=lambda clip: clip.kind != "idle"):
        times = clip.even_times()
        heights = skeleton.model_matrices(sample(skeleton, clip, times))[:, joint, 1]
        if clip.kind == "free":  # a death may drop it where it falls
            turns: Array | None = np.tile(standing, (len(times), 1))
        else:
            depths = partial(gauge, clip)
            turns = _turns(heights, corners, clearance, standing, depths, eased=not clip.loop)
        if turns is None:
            message = (
                f'no slight turn of "{skeleton.names[joint]}" keeps its prop out of the ground in '
                f'"{clip.name}": give the prop a smaller `scale`, or another `position`'
            )
            character = character.noting(Note("prop", message, where=clip.name))
            turns = np.tile(standing, (len(times), 1))
        if clip.kind == "idle":
            standing = turns[0]
        if turns.any():
            clips[clip.name] = _turned(character, clip, joint, times, turns)
    return replace(character, clips=tuple(clips.values()))


def _turns(
    heights: Array,
    corners: Array,
    clearance: float,
    standing: Array,
    depths: Callable[[Array], Array],
    *,
    eased: bool,
) -> Array | None:
    """Find rotation vectors [F, 3] of the joint, as near to `standing` as clears the ground.

    `heights` [F, 4] takes a point of that space to its height. With `eased`, both ends are
    `standing`. If none clears the body too, by its `depths`, the one that nearly does is taken.
    """
    phase = np.linspace(0, 1, len(heights))
    inside = np.minimum(phase, 1 - phase)
    fades = [smoothstep(inside / ease) for ease in _EASES] if eased else [np.ones(len(phase))]
    best, least = None, np.inf
    for angle in (0, *_ANGLES):
        for fade in fades:
            axes = sphere_directions(60 if angle else 1)
            turns = standing + angle * axes[:, None] * fade[:, None]  # [axis, F, 3]
            ups = quat.rotate(quat.from_rotvec(-turns), heights[:, :3])
            lowest = ((ups @ corners.T).min(axis=2) + heights[:, 3]).min(axis=1)
            clear = turns[np.argsort(-lowest)[: np.count_nonzero(lowest >= clearance)]]
            if len(clear) and (deep := depths(clear).clip(min=_BRUSHES)).min() < least:
                best, least = clear[deep.argmin()], deep.min()
            if least <= _BRUSHES:
                return best
    return best


def _turned(character: Character, clip: Clip, joint: int, times: Array, turns: Array) -> Clip:
    own = keys.channel_of(character.skeleton, clip, joint, "rotation")
    channel = keys.rekeyed(own, 0, clip.duration, times if np.ptp(turns, axis=0).any() else None)
    by = np.column_stack([np.interp(channel.times, times, part) for part in turns.T])
    channel = replace(channel, values=quat.multiply(channel.values, quat.from_rotvec(by)))
    most = np.degrees(np.linalg.norm(turns, axis=1).max())
    how = f'turned "{own.target}" by {most:.0f} degrees, to keep its prop clear'
    return keys.with_channels(clip, [channel]).edited(how)
