"""What spring chains are kept out of: a convex hull round the skin of each other bone."""

from dataclasses import dataclass

import numpy as np

from npckit.anatomy.body import Body
from npckit.core.arrays import Array, frozen, sphere_directions
from npckit.core.character import Character

# The normals [N, 3] of every hull's planes. With the axes among them, a box fits exactly.
NORMALS = frozen(np.vstack([np.eye(3), -np.eye(3), sphere_directions(42)]), np.float64)
# Of the body's size: the least hull that counts, and the gap that is kept round each.
_SMALLEST, _GAP = 0.03, 0.006


@dataclass(frozen=True, eq=False)
class Colliders:
    """C discrete oriented polytopes, in body space and the neutral pose.

    Attributes:
        joints: int [C], which carry them.
        offsets: [C, N], of each plane along its one of `NORMALS`.
        spheres: [C, 4], the centre and the radius of a bound on each.
    """

    joints: Array
    offsets: Array
    spheres: Array

    @classmethod
    def of(cls, character: Character, body: Body) -> "Colliders":
        """Wrap each bone of `body` that neither dangles nor is a finger."""
        rig, surface, gap = body.rig, body.surface, _GAP * body.size
        tops = np.zeros(len(body.skeleton), bool)
        tops[[chain.joints[0] for chain in rig.of_kind("spring", "finger") if chain.joints]] = True
        solid = np.append(rig.bones & ~body.skeleton.subtrees(tops), False)
        # A prop in a hand is no part of the body, and its hull would be mostly air.
        rigid = np.array([mesh.rigid for mesh in character.meshes])[surface.meshes]
        held = rigid & np.isin(surface.owners, [arm.joints[-1] for arm in rig.arms])
        joints, offsets, spheres = [], [], []
        for joint in np.unique(surface.owners[solid[surface.owners] & ~held]).tolist():
            points = body.vertices[(surface.owners == joint) & ~held].astype(float)
            if np.ptp(points, axis=0).max() > _SMALLEST * body.size:
                centre = (points.min(axis=0) + points.max(axis=0)) / 2
                joints.append(joint)
                offsets.append((points @ NORMALS.T).max(axis=0) + gap)
                spheres.append([*centre, 1.1 * np.linalg.norm(points - centre, axis=1).max() + gap])
        return cls(
            np.array(joints, int),
            np.reshape(offsets, (-1, len(NORMALS))),
            np.reshape(spheres, (-1, 4)),
        )

    def depths(self, points: Array) -> Array:
        """Measure how deep [..., C] `points` [..., C, 3] are, each in the space of its hull."""
        return np.asarray((self.offsets - points @ NORMALS.T).min(axis=-1).clip(min=0))
