"""Bones: the line segments that a skeleton's joints stand for. A file gives only the joints."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.rig import Rig
from npckit.core.skeleton import Skeleton
from npckit.rigging.weights.welded import WeldedMesh

# Lengths are fractions of the body's height.
SAME_PLACE = 1e-4
# The cosine above which a joint's +Y points at a child.
_AIMED = 0.9995
# A bone meets a joint that is within this fraction of the way that it has come.
_MEETING = 0.2
_STEP = 0.01
_STEPS = np.arange(1, 101) * _STEP
_SAMPLES = np.linspace(0.1, 0.9, 5)
_AROUND = np.linspace(0, 2 * np.pi, 8, endpoint=False)[:, None]
# How much further away a bone counts from skin that is not its own.
FAR = 100.0


@dataclass(frozen=True, eq=False)
class Bones:
    """Segments from `heads` to `tails` [B, 3], each moved by one of `joints` [B]."""

    joints: Array
    heads: Array
    tails: Array

    @cached_property
    def spans(self) -> Array:
        """[B, 3]: from head to tail."""
        spans: Array = self.tails - self.heads
        return spans

    @cached_property
    def samples(self) -> Array:
        """[B, S, 3]: evenly spaced points along each."""
        points: Array = self.heads[:, None] + _SAMPLES[:, None] * self.spans[:, None]
        return points

    def nearest(self, bones: Array | int, positions: Array) -> Array:
        """Find the closest points [N, 3] on `bones` (one, or [N]) to `positions` [N, 3]."""
        heads, spans = self.heads[bones], self.spans[bones]
        along = np.sum((positions - heads) * spans, axis=-1) / (np.sum(spans**2, axis=-1) + 1e-20)
        points: Array = heads + np.clip(along, 0, 1)[:, None] * spans
        return points

    def held(self, welded: WeldedMesh) -> Array:
        """Measure the fraction [I, B] of each bone that lies inside each island."""
        inside = welded.winding_numbers(self.samples.reshape(-1, 3)) > 0.5
        fractions: Array = inside.reshape(len(inside), -1, len(_SAMPLES)).mean(axis=2)
        return fractions

    def radii(self, bone: int, welded: WeldedMesh, island: int | np.integer) -> Array:
        """Measure the widest radius [S] of `island` round `bone`: infinite where it is open."""
        along = unit(self.spans[bone])
        across = unit(np.cross(along, np.eye(3)[np.abs(along).argmin()]))
        ways = np.cos(_AROUND) * across + np.sin(_AROUND) * np.cross(along, across)
        starts = np.repeat(self.samples[bone], len(ways), axis=0)
        radii = np.full(len(starts), np.inf)
        crossings = welded.cast(starts, np.resize(ways, starts.shape), welded.pieces[island])
        for rays, gone, _, _ in islice(crossings, 1):
            radii[rays] = gone
        widest: Array = radii.reshape(-1, len(ways)).max(axis=1)
        return widest


def joint_positions(skeleton: Skeleton, welded: WeldedMesh) -> Array:
    """Return the joints' positions [J, 3] in the bind pose, in units of `welded.size`."""
    positions: Array = affine.inverse(skeleton.inverse_binds)[:, :3, 3] / welded.size
    return positions


def next_joints(skeleton: Skeleton, positions: Array, joint: int) -> list[int]:
    """List the children of `joint`, looking past those that are in the same place."""
    found = []
    for child in skeleton.children[joint]:
        apart = np.linalg.norm(positions[child] - positions[joint]) > SAME_PLACE
        found += [child] if apart else next_joints(skeleton, positions, child)
    return found


def bone_segments(skeleton: Skeleton, welded: WeldedMesh, deforming: Array, rig: Rig) -> Bones:
    """Infer the bones of the `deforming` joints (bool [J]): bind pose, units of `welded.size`."""
    positions = joint_positions(skeleton, welded)
    axes = unit(affine.inverse(skeleton.inverse_binds)[:, :3, 1])
    # A bone does not end at what merely hangs from it, and a skull ends only at its end marker.
    hanging = {chain.joints[0] for chain in rig.of_kind("jaw", "spring")}
    if rig.head is not None:
        hanging |= {child for child in rig.children[rig.head] if deforming[child]}
    # A palm ends at the knuckles, though its end marker lies at the tips of the fingers.
    palms = {rig.parents[chain.joints[0]] for chain in rig.of_kind("finger") if chain.order}
    hanging |= {h.joint for h in rig.helpers if h.kind == "end" and h.driver in palms}
    below = {
        j: positions[[k for k in next_joints(skeleton, positions, j) if k not in hanging]]
        for j in np.flatnonzero(deforming).tolist()
    }
    aims = {j: unit(nexts - positions[j]) @ axes[j] for j, nexts in below.items() if len(nexts)}
    aimed = {j: below[j][aim.argmax()] for j, aim in aims.items() if aim.max() > _AIMED}
    # Blender's joints point along their bones, which tells where a leaf or a fork ends. A spine
    # that points up along the model's own axis tells nothing.
    oriented = 2 * len(aimed) > len(aims) and np.ptp(axes[deforming], axis=0).max() > 1e-3
    ends: list[tuple[int, Array]] = []
    free = {}
    for joint, nexts in below.items():
        if oriented and joint in aimed:
            ends.append((joint, aimed[joint]))
        elif oriented:
            free[joint] = axes[joint]
        elif len(nexts):
            ends += [(joint, tail) for tail in _fork_ends(positions[joint], nexts)]
        else:
            arrivals = (positions[joint] - positions[up] for up in skeleton.lineage(joint)[::-1])
            onwards = next((v for v in arrivals if np.linalg.norm(v) > SAME_PLACE), axes[joint])
            free[joint] = _leaf_direction(
                welded, positions[joint], unit(onwards), positions[deforming]
            )
    if free:
        reaches = _free_lengths(
            welded, positions[list(free)], np.array([*free.values()]), positions[deforming]
        )
        for (joint, way), reach in zip(free.items(), reaches, strict=True):
            if len(below[joint]):
                reach = min(reach, np.linalg.norm(below[joint] - positions[joint], axis=1).mean())
            ends.append((joint, positions[joint] + way * reach))
    joints, tails = map(np.array, zip(*ends, strict=True))
    return Bones(joints, positions[joints], tails)


def _fork_ends(head: Array, nexts: Array) -> Array:
    """Choose the tails [N, 3] of bones from `head`: along the spine, or amid `nexts` [N, 3]."""
    central = (np.abs(nexts[:, 0] - head[0]) < _STEP) & (abs(head[0]) < _STEP)
    ends: Array = nexts[central] if central.any() else nexts.mean(axis=0, keepdims=True)
    return ends


def _leaf_direction(welded: WeldedMesh, head: Array, onwards: Array, joints: Array) -> Array:
    """Aim a leaf bone [3]: `onwards`, unless an axis leads much further from other `joints`.

    It is followed within one island. A leg of one bone does not go on in the direction from the
    root to the hip.
    """
    ways = np.array([onwards, *np.eye(3), *-np.eye(3)])
    lines = head + _STEPS[:, None] * ways[:, None]
    others = joints[np.linalg.norm(joints - head, axis=1) > SAME_PLACE]
    enclosed = welded.winding_numbers(np.vstack([others, *lines])) > 0.5
    inside = enclosed[:, len(others) :].reshape(-1, *lines.shape[:2])
    # A joint may lie just short of the island that it moves, which is best one with no other.
    runs = np.logical_and.accumulate(inside | (_STEPS < 3 * _STEP), axis=2).sum(axis=2)
    own = inside[:, :, 2].any(axis=1) & ~enclosed[:, : len(others)].any(axis=1)
    tips = lines[np.arange(len(ways)), (runs[own] if own.any() else runs).max(axis=0) - 1]
    clear = np.linalg.norm(tips[:, None] - joints, axis=2).min(axis=1)
    way: Array = ways[clear.argmax() if clear.max() > 2 * clear[0] else 0]
    return way


def _free_lengths(welded: WeldedMesh, heads: Array, ways: Array, joints: Array) -> Array:
    """Measure how far [N] bones run along `ways` [N, 3], inside the body and clear of `joints`."""
    positions = heads[:, None] + _STEPS[:, None] * ways[:, None]
    stops = ~welded.encloses(positions.reshape(-1, 3)).reshape(len(heads), -1)
    stops[:, -1] = True
    # A shin whose foot hangs from the root still ends at that foot.
    offsets = joints - heads[:, None]
    along = np.einsum("nja,na->nj", offsets, ways)
    aside = np.linalg.norm(offsets - along[..., None] * ways[:, None], axis=2)
    met = (along > _STEP) & (aside < _MEETING * along)
    meetings = np.where(met, along, np.inf).min(axis=1)
    reaches: Array = np.minimum(_STEPS[stops.argmax(axis=1)], meetings)
    return reaches
