"""Bones: the line segments that a skeleton's joints stand for. A file gives only the joints."""

from dataclasses import dataclass

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.names import words
from npckit.core.skeleton import Skeleton
from npckit.rigging.weights.hull import Hull

# Lengths are shares of the body's height.
_SAME_PLACE = 1e-4
_AIMED = 0.95
_STEP = 0.01
_SAMPLES = np.linspace(0.1, 0.9, 5)


@dataclass(frozen=True, eq=False)
class Bones:
    """Segments from `heads` to `tails` [B, 3], each moved by one of `joints` [B]."""

    joints: Array
    heads: Array
    tails: Array

    def nearest(self, bones: Array | int, places: Array) -> Array:
        """[N, 3]: the points on `bones` (one, or [N]) that are nearest to `places` [N, 3]."""
        heads, spans = self.heads[bones], self.tails[bones] - self.heads[bones]
        along = np.sum((places - heads) * spans, axis=-1) / (np.sum(spans**2, axis=-1) + 1e-20)
        points: Array = heads + np.clip(along, 0, 1)[:, None] * spans
        return points

    def held(self, hull: Hull) -> Array:
        """[I, B]: the share of each bone that lies inside each island."""
        places = self.heads[:, None] + _SAMPLES[:, None] * (self.tails - self.heads)[:, None]
        inside = hull.windings(places.reshape(-1, 3)) > 0.5
        shares: Array = inside.reshape(len(inside), -1, len(_SAMPLES)).mean(axis=2)
        return shares


def bones_of(skeleton: Skeleton, hull: Hull, deforming: Array) -> Bones:
    """The bones of the joints in `deforming` (bool [J]), in the bind pose and the hull's units."""
    binds = affine.inverse(skeleton.inverse_binds)
    places, axes = binds[:, :3, 3] / hull.size, unit(binds[:, :3, 1])
    below = [_next_joints(skeleton, places, joint) for joint in range(len(skeleton))]
    aims = [unit(places[nexts] - places[joint]) @ axes[joint] for joint, nexts in enumerate(below)]
    used = np.flatnonzero(deforming).tolist()
    aimed = [aims[joint].max() > _AIMED for joint in used if below[joint]]
    # Blender's joints point along their bones, which tells where a leaf or a fork ends.
    oriented = 2 * sum(aimed) > len(aimed)
    segments = []
    for joint in used:
        head, nexts = places[joint], below[joint]
        if oriented and nexts and aims[joint].max() > _AIMED:
            tails = [places[nexts[aims[joint].argmax()]]]
        elif nexts and not oriented:
            tails = [places[nexts].mean(axis=0)]
        else:
            above = [head - places[up] for up in skeleton.lineage(joint)]
            arriving = next(
                (v for v in above[::-1] if np.linalg.norm(v) > _SAME_PLACE), axes[joint]
            )
            way = axes[joint] if oriented else unit(arriving)
            others = places[deforming & (np.linalg.norm(places - head, axis=1) > _SAME_PLACE)]
            reach = _reach(hull, head, way, others)
            if nexts:
                reach = min(reach, np.linalg.norm(places[nexts] - head, axis=1).mean())
            tails = [head + way * reach]
        segments += [(joint, head, tail) for tail in tails]
    return Bones(*map(np.array, zip(*segments, strict=True)))


def likely_deforming(skeleton: Skeleton, hull: Hull) -> Array:
    """bool [J]: the joints that are meant to move skin, where no weights tell."""
    places = affine.inverse(skeleton.inverse_binds)[:, :3, 3] / hull.size
    floor = hull.points[:, 1].min()
    deforming = ~skeleton.helpers
    for joint, name in enumerate(skeleton.names):
        top = not deforming[skeleton.lineage(joint)[:-1]].any()
        rise = places[list(skeleton.children[joint]), 1] - places[joint, 1]
        if top and places[joint, 1] < floor + 0.05 and np.any(rise > 0.1):
            deforming[joint] = False
        if {"end", "pole"} & set(words(name)):
            deforming[joint] = False
    return deforming


def _next_joints(skeleton: Skeleton, places: Array, joint: int) -> list[int]:
    """The children of `joint`, looking past those that are in the same place."""
    found = []
    for child in skeleton.children[joint]:
        apart = np.linalg.norm(places[child] - places[joint]) > _SAME_PLACE
        found += [child] if apart else _next_joints(skeleton, places, child)
    return found


def _reach(hull: Hull, head: Array, way: Array, others: Array) -> float:
    """How far a bone runs along `way` before it leaves the body or comes to another joint."""
    steps = np.arange(1, 100) * _STEP
    places = head + steps[:, None] * way
    stop = hull.windings(places).sum(axis=0) < 0.5
    if len(others):
        gaps = np.linalg.norm(places[:, None] - others, axis=2).min(axis=1)
        stop |= gaps < 0.5 * steps
    return float(steps[stop.argmax()] if stop.any() else steps[-1])
