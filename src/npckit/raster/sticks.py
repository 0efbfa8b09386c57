"""A skeleton as a mesh of its own, so that it is drawn like any other."""

from dataclasses import replace

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.material import Material
from npckit.core.mesh import Mesh
from npckit.raster.camera import facing_turn, view_axes

# Linear colours for the figure's right, middle and left.
_COLORS = np.array([[0.03, 0.25, 0.85], [0.22, 0.25, 0.32], [0.95, 0.28, 0.02]])
_SIDES = 8
# A bone's outline: the share of its length, and its radius there.
_PROFILE = np.array([[0.0, 0.0], [0.02, 0.6], [0.16, 1.0], [0.98, 0.45], [1.0, 0.0]])


def stick_figure(character: Character) -> Character:
    """`character` with a tapered stick from each joint to each child in place of its meshes."""
    skeleton = character.skeleton
    bound = replace(skeleton, inverse_binds=affine.inverse(skeleton.rest_matrices))
    sticks = replace(character, skeleton=bound, meshes=())
    ends = _bones(character)
    if not len(ends):
        return sticks
    starts = skeleton.parents[ends]
    places = skeleton.rest_positions
    along = places[ends] - places[starts]
    drawn = places[np.concatenate([starts, ends])]
    size = np.ptp(drawn, axis=0).max()
    radii = np.minimum(0.018 * size, 0.2 * np.linalg.norm(along, axis=1))

    across = unit(np.cross(along, np.eye(3)[np.abs(along).argmin(axis=1)]))
    angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)[:, None]
    # [bone, side, 3], then [bone, ring, side, 3]
    outward = np.cos(angles) * across[:, None]
    outward += np.sin(angles) * np.cross(unit(along), across)[:, None]
    shares, widths = _PROFILE.T[..., None, None]
    positions = places[starts, None, None] + shares * along[:, None, None]
    positions = positions + widths * (radii[:, None, None] * outward)[:, None]

    def spread(values: Array) -> Array:
        full = np.broadcast_to(values, (*positions.shape[:3], values.shape[-1]))
        return full.reshape(-1, values.shape[-1])

    left = view_axes(facing_turn(character.front), 0.0)[0]
    offsets = (places[ends] - np.median(drawn, axis=0)) @ left
    sides = 1 + (offsets > 0.02 * size) - (offsets < -0.02 * size)
    if rig := character.rig:
        # A serpent's back, or a tail, may wind to either side.
        sides[np.isin(starts, [j for c in rig.chains if c.side is None for j in c.joints])] = 1
    # The tip follows the child, so that a stick still reaches a joint that a clip moves.
    tip = (shares > 0.5) * np.array([-1.0, 1.0, 0.0, 0.0])
    mesh = Mesh(
        "sticks",
        spread(positions),
        _tubes(len(ends)),
        normals=spread(outward[:, None]),
        colors=(spread(_COLORS[sides, None, None]),),
        joints=spread(np.stack([starts, ends, starts, starts], axis=1)[:, None, None]),
        weights=spread(np.array([1.0, 0.0, 0.0, 0.0]) + tip),
        material=Material(roughness=0.5),
    )
    return replace(sticks, meshes=(mesh,))


def _bones(character: Character) -> Array:
    """The joints at which a stick ends. Controls and the tether to a travelling body get none."""
    skeleton = character.skeleton
    places = skeleton.rest_positions
    if not len(skeleton):
        return np.zeros(0, int)
    in_body = np.zeros(len(skeleton), bool)
    for mesh in character.meshes:
        if mesh.joints is not None and mesh.weights is not None:
            in_body[mesh.joints[mesh.weights > 0]] = True
    in_body = skeleton.subtrees(in_body | (not in_body.any()))
    lengths = np.linalg.norm(places - places[skeleton.parents], axis=1)
    kept = (skeleton.parents >= 0) & in_body[skeleton.parents] & (lengths > 0)
    for channel in (channel for clip in character.clips for channel in clip.channels):
        if channel.path == "translation" and channel.target in skeleton.indices:
            joint = skeleton.indices[channel.target]
            *above, own = (len(skeleton.children[each]) for each in skeleton.lineage(joint))
            # The first joint that branches is the hips: what is above it is no part of the body.
            if own > 1 and set(above) <= {1} and channel.varies:
                kept[joint] = False
    return np.flatnonzero(kept & np.isfinite(lengths))


def _tubes(count: int) -> Array:
    """The triangles [T, 3] of `count` sticks, whose vertices run [stick, ring, side]."""
    grid = np.arange(count * len(_PROFILE) * _SIDES).reshape(count, len(_PROFILE), _SIDES)
    beside = np.roll(grid, -1, axis=2)
    a, b, c, d = grid[:, :-1], beside[:, :-1], beside[:, 1:], grid[:, 1:]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
