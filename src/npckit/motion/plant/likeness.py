"""The terms that keep the corrections small and smooth, so that the motion stays the artist's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.rig import Leg
from npckit.core.surface import Surface
from npckit.motion.plant.freedoms import Freedoms, Posed
from npckit.motion.plant.system import Layout, Stencil

# Weights on residuals, tuned on walks of two, four and eight legs.
_SURFACE = 2.0  # the RMS move of the skin
_TURN = 0.15
_OFF_HINGE = 0.45
_BODY_TURN = 1.5
_BODY_SHIFT = 2.0  # over the ground; up and down it is free but for the skin's term
_HIP_SLIDE = (3.0, 1.0, 3.0)  # of a leg with no knee
_SOLE_TURN = 0.35  # in model space, which keeps the roll from heel to toe
_FOOT_MOVE = 0.5
# Frames whose Jacobians are held at once.
_BATCH = 64


@dataclass(frozen=True, eq=False)
class Hinge:
    """A knee or hock: its `group`, `axis` [3] in its own space, and the source's `bends` [F]."""

    group: int
    axis: Array
    bends: Array


def ankle_on_shin(leg: Leg, source: Posed) -> Array:
    """[F, 3]: where the source has the foot, in the space of the last bone of the leg's chain."""
    to_shin = affine.inverse(source.matrices[:, leg.bones[-1]])
    return affine.points(to_shin, source.matrices[:, leg.foot, :3, 3])


def find_hinges(freedoms: Freedoms, legs: Sequence[Leg], source: Posed) -> list[Hinge]:
    """The joints inside the legs that fold about one axis. A positive turn folds them further."""
    hinges = []
    for leg in legs:
        line = [*leg.bones, *[leg.foot] * leg.detached]
        bones = unit(np.diff(source.matrices[..., :3, 3][:, line], axis=1))
        for index, joint in enumerate(line[1:-1]):
            group = freedoms.turn_of(joint)
            above, below = bones[:, index], bones[:, index + 1]
            normals = np.einsum("fki,fi->fk", source.axes[:, group], np.cross(above, below))
            if np.linalg.norm(normals.mean(axis=0)) > 0.02:
                axis = unit(normals.mean(axis=0))
                hinges.append(
                    Hinge(group, axis, np.arctan2(normals @ axis, np.sum(above * below, 1)))
                )
    return hinges


def likeness(
    freedoms: Freedoms,
    legs: Sequence[Leg],
    hinges: Sequence[Hinge],
    surface: Surface,
    source: Posed,
    layout: Layout,
    ease: float,
) -> list[Stencil]:
    """The size of the corrections, and of their second differences over `ease` keys.

    Both are linearised at the source, so they stay the same through the solve.
    """
    count = layout.count
    batches = np.array_split(np.arange(count), count // _BATCH + 1)
    skin = surface.sparse.subset(np.arange(0, len(surface.sparse), 2))
    blocks = np.concatenate([_in_model_space(freedoms, legs, skin, source, f) for f in batches])
    for group in np.flatnonzero(~freedoms.moves):
        stiffness = (
            np.eye(3) * (_BODY_TURN if freedoms.joints[group] == freedoms.body else _TURN) ** 2
        )
        for hinge in hinges:
            if hinge.group == group:
                stiffness += (_OFF_HINGE**2 - _TURN**2) * (
                    np.eye(3) - np.outer(hinge.axis, hinge.axis)
                )
        blocks[:, 3 * group : 3 * group + 3, 3 * group : 3 * group + 3] += stiffness
    keys = np.arange(count)
    middles = keys if layout.loop else keys[1:-1]
    triples = (middles[:, None] + [-1, 0, 1]) % count
    stiff = (ease / (2 * np.pi)) ** 2
    return [
        Stencil(keys[:, None], (1.0,), blocks),
        Stencil(triples, (stiff, -2 * stiff, stiff), blocks[middles]),
    ]


def _in_model_space(
    freedoms: Freedoms, legs: Sequence[Leg], skin: Surface, source: Posed, frames: Array
) -> Array:
    """[frames, D, D]: the terms on the skin, the feet and the body's place."""
    axes, pivots = source.axes[frames], source.pivots[frames]
    turns = axes * ~freedoms.moves[:, None, None]
    shifts = axes - turns - np.cross(turns, pivots[:, :, None])

    def moves(points: Array, joints: Array) -> Array:
        """[frames, P, 3, G, 3]: how `points` [frames, P, 3] on `joints` [P] follow each unknown."""
        spun = np.cross(turns[:, None], points[:, :, None, None]) + shifts[:, None]
        carried: Array = spun * freedoms.carries[joints][:, :, None, None] / freedoms.length
        return np.moveaxis(carried, -1, 2)

    feet = np.array([leg.foot for leg in legs])
    rows = [
        moves(skin.posed(source.poses[frames]), skin.owners) * (_SURFACE / np.sqrt(len(skin))),
        moves(source.matrices[..., :3, 3][frames][:, feet], feet) * _FOOT_MOVE,
        np.einsum("fgki,pg->fpigk", turns, freedoms.carries[feet] * _SOLE_TURN),
    ]
    hips = {leg.hip for leg in legs}
    for group in np.flatnonzero(freedoms.moves):
        joint = freedoms.joints[group]
        if joint in hips or joint not in feet:
            weights = np.array(_HIP_SLIDE if joint in hips else (_BODY_SHIFT, 0, _BODY_SHIFT))
            row = np.zeros((len(frames), 1, 3, len(freedoms), 3))
            row[:, 0, :, group] = (axes[:, group] * weights).swapaxes(1, 2) / freedoms.length
            rows.append(row)
    jacobian = np.concatenate(rows, axis=1).reshape(len(frames), -1, 3 * len(freedoms))
    gram: Array = jacobian.swapaxes(1, 2) @ jacobian
    return gram
