"""A few points of the feet that stand for their whole surface."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.kinds import CYCLES
from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.clip import Clip
from npckit.core.sampling import properties, sample
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.surface import Surface
from npckit.runtime.controllers.roles import kind_of

# Of the height: the most that an even blend of two clips is lifted.
_MOST_LIFT = 0.25
# Of the height. A greater lift, as for a sword that swings down, would show as a hop.
_DEEPEST_DIP = 0.05
# What bounds the search for dipping vertices, and their cost in each blend.
_BLENDS, _AT_ONCE, _MOST_CLIPS, _MOST_POINTS = 512, 64, 16, 24
# How a foot may be turned to the ground: flat, on its toes or heel, folded back, and rolled.
_PITCHES = np.radians([-140, -100, -70, -45, -25, -8, 8, 25, 45, 70, 100, 135, 175])
_ROLLS = np.radians([-20, -4, 4, 20])


@dataclass(frozen=True, eq=False)
class Soles:
    """The vertices that can be a foot's lowest.

    `table` is for the kernel: int64 [P, 2], a joint and whether it is a vertex's last; flat float32
    [P, 4], the vertex in that joint's space times its weight; and the limit of the lift.
    """

    surface: Surface
    table: tuple[Array, Array, float]

    @classmethod
    def of(cls, body: Body, clips: Sequence[Clip]) -> "Soles":
        """Pick them from what `body` stands on, or grazes the ground with in `clips`."""
        whole, skeleton = body.surface, body.surface.skeleton
        downs = np.array(
            [
                (np.sin(roll), -np.cos(roll) * np.cos(pitch), np.cos(roll) * np.sin(pitch))
                for pitch, roll in itertools.product(_PITCHES, _ROLLS)
            ]
        )
        chosen = [np.zeros(0, np.int64)]
        for foot in body.supports if len(whole) else ():
            chosen.append(foot.vertices[(body.vertices[foot.vertices] @ downs.T).argmax(axis=0)])
        vertices = np.unique(np.concatenate(chosen))
        if len(whole):
            vertices = np.union1d(vertices, _dipping(body, clips, vertices)).astype(np.int64)
        surface = whole.subset(vertices[whole.owners[vertices] < len(skeleton)])
        return cls(surface, (*skinning_table(surface), 2 * _MOST_LIFT * body.height))

    def lowest(self, poses: Pose) -> Array:
        """Measure the height [F] of the lowest point in each of `poses`."""
        if not len(self.surface):
            return np.zeros(len(poses.rotations))
        heights: Array = self.surface.posed(poses)[..., 1].min(axis=1)
        return heights


def skinning_table(surface: Surface) -> tuple[Array, Array]:
    """Build the first two parts of `Soles.table`, for a few vertices that joints carry."""
    vertex, slot = np.nonzero(surface.weights)
    joints = surface.joints[vertex, slot]
    local = affine.points(surface.skeleton.inverse_binds[joints], surface.positions[vertex])
    points = np.column_stack([local, np.ones(len(local))]) * surface.weights[vertex, slot, None]
    links = np.column_stack([joints, np.diff(vertex, append=-1) != 0]).astype(np.int64)
    return links, points.astype(np.float32).ravel()


def _dipping(body: Body, clips: Sequence[Clip], watched: Array) -> list[int]:
    """Find the few vertices that blends of `clips` push deeper than those `watched`.

    A hock, a shin or a tail that a clip keeps just clear of the ground goes through it in a blend.
    """
    poses, found = _blends(body.surface.skeleton, clips), list[int]()
    too_deep = np.zeros(len(body.surface), bool)
    for heights in _heights(body.surface, poses):
        floors = heights[:, watched].min(axis=1, initial=0, keepdims=True)
        too_deep |= np.any(floors - heights > _DEEPEST_DIP * body.size, axis=0)
    for heights in _heights(body.surface, poses):
        heights[:, too_deep] = np.inf
        while len(found) < _MOST_POINTS:
            dips = heights[:, [*watched, *found]].min(axis=1, initial=0) - heights.min(axis=1)
            if dips.max() < body.band:
                break
            found.append(int(heights[dips.argmax()].argmin()))
    return found


def _heights(surface: Surface, poses: Pose) -> Iterator[Array]:
    """Yield heights [n, V], for a few of `poses` at a time."""
    for start in range(0, len(poses.rotations), _AT_ONCE):
        part = Pose(*(values[start : start + _AT_ONCE] for values in properties(poses).values()))
        yield np.nan_to_num(surface.posed(part)[..., 1])


def _blends(skeleton: Skeleton, clips: Sequence[Clip]) -> Pose:
    """Blend idles and gaits with one another and with the ends of actions: [n, J, ...]."""
    # Where there are too many, those that state their kind are the likeliest to be in a controller.
    stated = sorted(clips, key=lambda clip: clip.kind is None)
    kinds = [(clip, kind_of(clip)) for clip in stated if not clip.layer]
    free = [clip for clip, kind in kinds if kind == "free"]
    cycles = [clip for clip, kind in kinds if kind in CYCLES and clip.loop is not False]
    cycles = [*cycles, *(clip for clip in free if clip.loop)][:_MOST_CLIPS]
    actions = [clip for clip, kind in kinds if kind in ("action", None)][:_MOST_CLIPS]
    if not cycles or len(cycles + actions) < 2:
        return sample(skeleton, None, [])
    moments = [(clip, np.arange(24) / 24) for clip in cycles]
    moments += [(clip, np.array([0, 0.1, 1])) for clip in actions]
    # A jump or a death is faded into, and may end anywhere.
    moments += [(clip, np.array([0, 0.1])) for clip in free[:_MOST_CLIPS] if not clip.loop]
    poses = [sample(skeleton, clip, phases * clip.duration) for clip, phases in moments]
    # Multiples of these three numbers fill the unit cube evenly, and the same way every time.
    first, second, weight = (np.arange(_BLENDS)[:, None] * [0.8191725, 0.6710436, 0.5497005] % 1).T
    blended = []
    for path in properties(poses[0]):
        values = np.concatenate([properties(pose)[path] for pose in poses])
        a, b = (values[(where * len(values)).astype(int)] for where in (first, second))
        if path == "rotation":
            b = b * np.where(np.sum(a * b, axis=-1, keepdims=True) < 0, -1, 1)
        blended.append(a + (0.2 + 0.6 * weight)[:, None, None] * (b - a))
    return Pose(blended[0], unit(blended[1]), blended[2])
