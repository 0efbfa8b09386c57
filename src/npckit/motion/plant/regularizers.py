"""The regularizers, which keep the corrections small and smooth: the motion stays the artist's."""

from collections.abc import Sequence

import numpy as np

from npckit.anatomy.feet import Foot
from npckit.core.arrays import Array
from npckit.core.surface import Surface
from npckit.motion.plant.dofs import Posed
from npckit.motion.plant.limits import hinge_axes
from npckit.motion.plant.system import BandLayout

# Weights on residuals, tuned on walks of two, four and eight legs.
_SKIN = 2.0  # its RMS move
_TURN, _OFF_HINGE, _TRUNK_TURN = 0.15, 0.45, 1.5
_TRUNK_SLIDE = (2.0, 0.0, 2.0)  # up and down it is free but for the skin's term
_HIP_SLIDE = (3.0, 1.0, 3.0)  # of a leg with no knee
_SOLE_TURN = 0.35  # in model space, which keeps the roll from heel to toe
_FOOT_MOVE = 0.5
# Frames whose Jacobians are held at once.
_BATCH = 64


def regularizers(
    source: Posed,
    surface: Surface,
    feet: Sequence[Foot],
    layout: BandLayout,
    ease: float,
    ends: Array,
    skin: float = 1.0,
) -> Array:
    """Build the banded form on the corrections, and on their second differences over `ease` keys.

    It is linearised at `source`. The first and last key count `ends` times more, and the skin's
    weight is scaled by `skin`.
    """
    keys = np.arange(layout.count)
    some = surface.sparse.subset(np.arange(0, len(surface.sparse), 2))
    blocks = np.empty((layout.count, layout.size, layout.size))
    for frames in np.array_split(keys, layout.count // _BATCH + 1):
        jacobian = _departures(source, some, feet, frames)
        jacobian[:, : len(some)] *= skin
        jacobian = jacobian.reshape(len(frames), -1, layout.size)
        blocks[frames] = jacobian.swapaxes(1, 2) @ jacobian
    dofs = source.dofs
    hinges = {hinge.joint: axis for hinge, axis in hinge_axes(dofs.rig).items()}
    for group in np.flatnonzero(~dofs.slides):
        joint, own = dofs.joints[group], slice(3 * group, 3 * group + 3)
        blocks[:, own, own] += np.eye(3) * (_TRUNK_TURN if joint == dofs.trunk else _TURN) ** 2
        if joint in hinges:
            across = np.eye(3) - np.outer(hinges[joint], hinges[joint])
            blocks[:, own, own] += across * (_OFF_HINGE**2 - _TURN**2)

    band, counts = layout.empty_band(), np.ones(layout.count)
    counts[[0, 0 if layout.loop else -1]] += ends
    layout.add_stencil(band, keys[:, None], np.ones(1), blocks * counts[:, None, None])
    middles = keys if layout.loop else keys[1:-1]
    second_difference = np.array([1, -2, 1]) * (ease / (2 * np.pi)) ** 2
    triples = (middles[:, None] + [-1, 0, 1]) % layout.count
    layout.add_stencil(band, triples, second_difference, blocks[middles])
    return band


def _departures(source: Posed, skin: Surface, feet: Sequence[Foot], frames: Array) -> Array:
    """Differentiate the weighted moves of the skin, the feet and what slides: [F, n, 3, G, 3]."""
    dofs, frames = source.dofs, frames[:, None, None]
    ankles, xyz = np.array([foot.joint for foot in feet])[:, None], np.eye(3) / dofs.length
    rows = [
        source.jacobian(
            skin, frames, np.arange(len(skin))[:, None], xyz * _SKIN / len(skin) ** 0.5
        ),
        source.jacobian(skin.origins, frames, ankles, xyz * _FOOT_MOVE),
        source.spin_jacobian(frames, ankles, np.eye(3) * _SOLE_TURN),
    ]
    hips = {foot.leg.hip if foot.leg else foot.joint for foot in feet}
    for group in np.flatnonzero(dofs.slides):
        weights = xyz * (_HIP_SLIDE if dofs.joints[group] in hips else _TRUNK_SLIDE)
        rows.append(np.zeros((len(frames), 1, 3, len(dofs), 3)))
        rows[-1][..., group, :] = weights @ source.axes[frames[..., 0], group].swapaxes(-1, -2)
    return np.concatenate(rows, axis=1)
