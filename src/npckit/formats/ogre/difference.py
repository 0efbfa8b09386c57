"""Measuring a clip, as npckit samples it, against OGRE's own arithmetic."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.formats.ogre.joints import Joints
from npckit.formats.ogre.keying import JUMP, own_times
from npckit.formats.ogre.posing import Keys, model_poses, skinning
from npckit.formats.ogre.rigs import Animation

Weighted = tuple[Array, Array, Array]
"""Vertices: positions [V, 3] at the binding pose, bone handles [V, K] and weights [V, K]."""

_GOLDEN = (5**0.5 - 1) / 2
_FEWEST_TIMES, _MOST_TIMES, _BATCH = 121, 4096, 256


@dataclass(frozen=True)
class Difference:
    """The furthest that any joint, and any vertex, gets from OGRE's; in the file's units."""

    joints: float
    vertices: float

    @property
    def largest(self) -> float:
        """Of the two."""
        return max(self.joints, self.vertices)


class Gauge:
    """The points that are compared: the corners of a box round the vertices of each bone.

    A bone's error is greatest at a corner, and a vertex's is a weighted mean of its bones', so no
    vertex is further off than these. With no `vertices`, each bone gets a cube half the skeleton's
    size across.

    Attributes:
        size: the diagonal of the box round the bones.
        levers: [B], from each bone to the furthest point that it moves.
    """

    def __init__(self, joints: Joints, vertices: Iterable[Weighted] | None) -> None:
        places = joints.bound.translations
        self.size = float(np.linalg.norm(np.ptp(places, axis=0))) or 1.0
        low, high = places - self.size / 4, places + self.size / 4
        if vertices is not None:
            low, high = _boxes(joints, vertices)
        highs = np.array(list(product((False, True), repeat=3)))
        corners = np.where(highs, high[:, None], low[:, None])
        self._joints = joints
        self._corners = np.concatenate([corners, np.ones((len(places), 8, 1))], axis=2).swapaxes(
            1, 2
        )
        radii = np.linalg.norm(corners - places[:, None], axis=2).max(axis=1)
        if vertices is None:
            radii[:] = self.size  # an unseen mesh may hold a long weapon
        apart = np.linalg.norm(places[:, None] - places, axis=2) + radii[:, None]
        self.levers = np.maximum((apart * joints.lineage).max(axis=0), self.size / 20)

    def measure(self, animation: Animation, clip: Clip) -> Difference:
        """Between the keys of every track, where the two differ most."""
        joints, skeleton = self._joints, self._joints.skeleton
        binds = skeleton.inverse_binds[joints.skinned]
        times = _times(Keys(animation, joints.rig.handles))
        worst = np.zeros(2)
        for first in range(0, len(times), _BATCH):
            some = times[first : first + _BATCH]
            theirs = model_poses(joints.rig, animation, some)
            ours = skeleton.model_matrices(sample(skeleton, clip, some))
            apart = ours[:, : len(binds), :3, 3] - theirs.translations
            errors = ours[:, joints.skinned] @ binds - skinning(joints.bound, theirs)
            # One product for each bone, over all frames.
            misses = errors[:, :, :3].swapaxes(0, 1).reshape(len(binds), -1, 4) @ self._corners
            misses = misses.reshape(-1, 3, 8)
            squares = (
                np.einsum("fbi,fbi->fb", apart, apart),
                np.einsum("nic,nic->nc", misses, misses),
            )
            worst = np.maximum(worst, [each.max() for each in squares])
        return Difference(*np.sqrt(worst).tolist())


def _boxes(joints: Joints, vertices: Iterable[Weighted]) -> tuple[Array, Array]:
    """[B, 3] each: the low and high corners round each bone and the vertices that it moves."""
    low, high = joints.bound.translations.copy(), joints.bound.translations.copy()
    for positions, handles, weights in vertices:
        which, slots = np.nonzero(weights > 0)
        owners = handles[which, slots]
        for bone, handle in enumerate(joints.rig.handles):
            if len(own := positions[which[owners == handle]]):
                low[bone] = np.fmin(low[bone], own.min(axis=0))
                high[bone] = np.fmax(high[bone], own.max(axis=0))
    return low, high


def _times(keys: Keys) -> Array:
    """Both ends, and several times in each gap between keys, spread so as to meet no added key."""
    knots = np.unique(own_times(keys)[1])
    widths = np.diff(knots)
    gaps = np.flatnonzero(widths > 2 * JUMP * np.maximum(knots[1:], 1))
    each = max(3, -(-_FEWEST_TIMES // max(len(gaps), 1)))
    steps = np.arange(len(gaps) * each)
    shares = (steps % each + (steps + 1) * _GOLDEN % 1) / each
    inside = knots[gaps].repeat(each) + widths[gaps].repeat(each) * shares
    return np.concatenate([[0], inside[:: len(inside) // _MOST_TIMES + 1], [keys.length]])
