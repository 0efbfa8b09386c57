"""A few points of the feet that stand for their whole surface."""

import itertools
from dataclasses import dataclass

import numpy as np

from npckit.anatomy.contact import Body
from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.skeleton import Pose
from npckit.core.surface import Surface

# Of the height: the most that an even blend of two clips is lifted.
_MOST_LIFT = 0.25
_NEAR_GROUND = 0.025  # of the height
# Ways in which a foot may be turned to the ground: flat, on its toes or heel, and rolled.
_PITCHES = np.radians([-100, -70, -45, -25, -8, 8, 25, 45, 70, 100, 130])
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
    def of(cls, body: Body) -> "Soles":
        """Of whatever `body` stands on. A skeleton without a mesh has none."""
        whole, skeleton = body.surface, body.surface.skeleton
        downs = np.array(
            [
                (np.sin(roll), -np.cos(roll) * np.cos(pitch), np.cos(roll) * np.sin(pitch))
                for pitch, roll in itertools.product(_PITCHES, _ROLLS)
            ]
        )
        chosen = [np.zeros(0, np.int64)]
        for part in _grounded_parts(body) if len(whole) else ():
            chosen.append(part[(whole.rest[part] @ downs.T).argmax(axis=0)])
        vertices = np.unique(np.concatenate(chosen))
        surface = whole.subset(vertices[whole.owners[vertices] < len(skeleton)])
        return cls(surface, (*skinning_table(surface), 2 * _MOST_LIFT * body.height))

    def lowest(self, poses: Pose) -> Array:
        """[F]: the height of the lowest point in each of `poses`."""
        if not len(self.surface):
            return np.zeros(len(poses.rotations))
        heights: Array = self.surface.posed(poses)[..., 1].min(axis=1)
        return heights


def skinning_table(surface: Surface) -> tuple[Array, Array]:
    """The first two parts of `Soles.table`, for a few vertices that joints carry."""
    vertex, slot = np.nonzero(surface.weights)
    joints = surface.joints[vertex, slot]
    local = affine.points(surface.skeleton.inverse_binds[joints], surface.positions[vertex])
    points = np.column_stack([local, np.ones(len(local))]) * surface.weights[vertex, slot, None]
    links = np.column_stack([joints, np.diff(vertex, append=-1) != 0]).astype(np.int64)
    return links, points.astype(np.float32).ravel()


def _grounded_parts(body: Body) -> list[Array]:
    """The vertices of each foot, and by joint any others that are down among the soles at rest.

    A shin that reaches the ground tips below its foot when the two turn apart.
    """
    whole, feet = body.surface, [foot.vertices for foot in body.supports]
    low = np.flatnonzero(whole.rest[:, 1] < whole.rest[:, 1].min() + _NEAR_GROUND * body.height)
    others = np.setdiff1d(low, np.concatenate([low[:0], *feet]))
    owners = whole.owners[others]
    return [*feet, *(others[owners == joint] for joint in np.unique(owners))]
