"""How deep limbs are in the rest of a body. Lengths are metres.

Each bone carries its own voxels, as they are in the neutral pose, so nothing overlaps there.
"""

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.solid import Solid
from npckit.core import affine
from npckit.core.arrays import Array, unit

# Balls that stand for one limb.
_BALLS = 48
# Of a limb's length. Nearer to the trunk, flesh is squeezed whenever the limb is raised.
_ROOT = 0.45
# A leg that is drawn up presses into the belly, which gives way: so much of that depth counts.
_BELLY = 0.5
# Of a leg's length. A stout body's flanks follow its legs, but so much of one is always leg.
_LEAST_FREE = 0.25


class Overlap:
    """Tests balls that fill the limbs of a `solid` against its trunk, its head and its other limbs.

    Attributes:
        limbs: the legs, then the free limbs.
        centres, joints, parts: [B, 3] in body space, the joint [B] that carries each ball, and the
            index [B] of its limb.
    """

    def __init__(self, solid: Solid) -> None:
        body, rig, owners = solid.body, solid.body.rig, solid.owners
        self.limbs, self._solid = (*rig.legs, *rig.free_limbs), solid
        parts = np.full(len(body.skeleton), len(self.limbs))
        for index, limb in enumerate(self.limbs):
            parts[landmarks.subtree(rig, limb.joints[0])] = index
        # What dangles gives way.
        parts[landmarks.subtree(rig, *(chain.joints[0] for chain in rig.of_kind("spring")))] = -1
        self._parts = parts[owners]
        self._flanks = np.zeros(len(owners), bool)
        for index in range(len(rig.legs)):
            self._flanks[self._flank(index)] = True
        self._depths = solid.depths_within(self._parts)
        chosen = [self._balls(index) for index in range(len(self.limbs))]
        balls = np.concatenate([np.zeros(0, int), *chosen])
        self.centres, self.joints = solid.places[balls], owners[balls]
        self.parts, self._radii = self._parts[balls], self._depths[balls]
        self._on_legs = self.parts < len(rig.legs)
        self._owners = np.where((self._depths > 0) & (self._parts >= 0), owners, -1)
        self._bones = np.unique(self._owners[self._owners >= 0])
        flesh = [solid.places[self._owners == bone] for bone in self._bones]
        boxes = np.array([[f.min(axis=0), f.max(axis=0)] for f in flesh]).reshape(-1, 2, 3)
        self._boxes = (boxes - solid.origin) / solid.pitch + [[-0.5], [0.5]]
        self._bone_parts = parts[self._bones]

    def depths(self, moves: Array) -> tuple[Array, Array]:
        """Measure how deep [F, B] each ball is in another part, and name that part's joint [F, B].

        `moves` [F, J, 4, 4] carry each joint's flesh from where it is in the neutral pose.
        """
        carried = moves[:, self.joints, :3]
        points = np.einsum("fnab,nb->fna", carried[..., :3], self.centres) + carried[..., 3]
        points[~_shown(moves)[:, self.joints]] = np.nan
        every = np.ones(moves.shape[1], bool)
        return self.probe(moves, points, np.arange(len(self.joints)), every)

    def deepest(self, moves: Array) -> tuple[float, int, int, int]:
        """Find the greatest of the `depths`, with its frame, its ball and the joint it is in."""
        depths, joints = self.depths(moves)
        frame, ball = map(int, np.unravel_index(depths.argmax(), depths.shape))
        return float(depths[frame, ball]), frame, ball, int(joints[frame, ball])

    def probe(self, moves: Array, points: Array, balls: Array, into: Array) -> tuple[Array, Array]:
        """As `depths`, for `balls` [n] at `points` [F, n, 3], in the flesh of joints `into` [J]."""
        from npckit.core.kernels.grids import find_overlaps

        solid, kept = self._solid, into[self._bones]
        moves = moves[:, self._bones[kept]]
        to_grid = affine.inverse(moves)[..., :3, :] / solid.pitch
        to_grid[..., 3] -= solid.origin / solid.pitch
        to_grid[~_shown(moves)] = np.nan
        bones = self._bones[kept], self._bone_parts[kept], self._boxes[kept]
        flesh = solid.slots, self._owners, self._depths
        voxels = np.full(points.shape[:2], -1)
        find_overlaps(
            np.ascontiguousarray(points), self.parts[balls], to_grid, bones, flesh, voxels
        )
        depths = np.where(voxels < 0, 0, self._depths[voxels] + self._radii[balls])
        belly = (self._parts[voxels] == len(self.limbs)) | self._flanks[voxels]
        drawn_up = self._on_legs[balls] & belly
        return depths * np.where(drawn_up, _BELLY, 1), self._owners[voxels]

    def _flank(self, index: int) -> Array:
        """Index the voxels of a leg that are one flesh with the trunk, or with the next pair."""
        solid, legs = self._solid, self._solid.body.rig.legs
        own = np.flatnonzero(self._parts == index)
        others = [i for i, leg in enumerate(legs) if leg.order != legs[index].order]
        beside = solid.beside(own)
        joined = (np.isin(self._parts[beside], [*others, len(self.limbs)]) & (beside >= 0)).any(0)
        sole = solid.body.foot_of(legs[index]).middle
        away = (solid.places[own] - sole) @ unit(solid.body.places[legs[index].hip] - sole)
        free = max(away[joined].min(initial=np.inf), _LEAST_FREE * away.max(initial=0))
        return np.asarray(own[away >= free])

    def _balls(self, index: int) -> Array:
        """Pick voxels from all over the outer part of a limb, half of them from its core."""
        own = np.flatnonzero(self._parts == index)
        top = self._solid.body.places[self.limbs[index].joints[0]]
        away = np.linalg.norm(self._solid.places[own] - top, axis=1)
        order = np.argsort(away, kind="stable")
        own = own[order[away[order] > _ROOT * away.max(initial=0)]]
        own = own[~self._flanks[own]]
        rings = [ring for ring in np.array_split(own, _BALLS // 2) if len(ring)]
        cores = [ring[self._depths[ring].argmax()] for ring in rings]
        return np.array([*cores, *(ring[-1] for ring in rings)], int)


def _shown(moves: Array) -> Array:
    """Mark [...] the `moves` [..., 4, 4] that do not hide a part by scaling it to nothing."""
    axes = moves[..., :3, :3]
    return np.asarray(np.einsum("...ab,...ab->...", axes, axes) > 0.03)
