"""The skinned surface: where a character's vertices really are."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.sampling import Curves, as_times, sample
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.topology import join

_LANES = 8
# Frames posed at once, so that a long take needs no more memory than a short one.
_BATCH = 512


@dataclass(frozen=True, eq=False)
class Scan:
    """What one pass over F frames of V vertices found, in model space.

    Attributes:
        low, high: [F, 3], the corners of each frame's bounds.
        lowest: int [F], each frame's lowest vertex.
        depths: [V], the least height of each vertex over all frames.
    """

    low: Array
    high: Array
    lowest: Array
    depths: Array


@dataclass(frozen=True, eq=False)
class _MorphTable:
    """The offsets [N, 3] that are not zero, by rising `vertices` [N], for `targets` [N].

    `defaults` [M] are the targets' weights at rest; `columns` has each mesh's targets.
    """

    vertices: Array
    targets: Array
    offsets: Array
    defaults: Array
    columns: Mapping[str, range]


@dataclass(frozen=True, eq=False)
class Surface:
    """Vertices of a character in one list, ready to be skinned.

    Attributes:
        positions: float32 [V, 3] in bind space, with morphs at their default weights.
        joints: int32 [V, K], heaviest first, as wide as the widest mesh; J stands for no joint.
        weights: float32 [V, K].
        meshes: int32 [V], the index of the mesh that each vertex came from.
        triangles: int64 [T, 3]. Only a `welded` surface has any.
    """

    skeleton: Skeleton
    positions: Array
    joints: Array
    weights: Array
    meshes: Array
    _morphs: _MorphTable
    triangles: Array = field(default_factory=lambda: np.zeros((0, 3), np.int64))

    @classmethod
    def of(cls, character: Character) -> "Surface":
        """Every vertex of every mesh, in order."""
        sizes = [len(mesh.positions) for mesh in character.meshes]
        positions = np.zeros((sum(sizes), 3), np.float32)
        width = max([4, *(m.joints.shape[1] for m in character.meshes if m.joints is not None)])
        joints = np.full((sum(sizes), width), len(character.skeleton), np.int32)
        weights = np.zeros((sum(sizes), width), np.float32)
        weights[:, 0] = 1
        for mesh, end, size in zip(character.meshes, np.cumsum(sizes), sizes, strict=True):
            rows = slice(end - size, end)
            positions[rows] = mesh.positions + sum(m.positions * m.weight for m in mesh.morphs)
            if mesh.joints is not None and mesh.weights is not None:
                joints[rows] = 0
                order = np.argsort(-np.abs(mesh.weights), axis=1, kind="stable")
                joints[rows, : order.shape[1]] = np.take_along_axis(mesh.joints, order, axis=1)
                weights[rows, : order.shape[1]] = np.take_along_axis(mesh.weights, order, axis=1)
        meshes = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        return cls(character.skeleton, positions, joints, weights, meshes, _morph_table(character))

    @classmethod
    def welded(cls, character: Character) -> "Surface":
        """The vertices that triangles use, with those that always coincide taken once."""
        whole = cls.of(character)
        triangles = join(character.meshes)[1] if character.meshes else whole.triangles
        used = np.zeros(len(whole), dtype=bool)
        used[triangles] = True
        morphing = np.zeros(len(whole), np.int32)
        morphing[whole._morphs.vertices] = whole._morphs.vertices + 1
        rows = np.column_stack(
            [whole.positions.view(np.int32), whole.joints, whole.weights.view(np.int32), morphing]
        )[used]
        keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * 4}")
        _, firsts, numbers = np.unique(keys.ravel(), return_index=True, return_inverse=True)
        new_index = np.zeros(len(whole), np.int64)
        new_index[used] = np.argsort(np.argsort(firsts))[numbers]
        kept = whole.subset(np.flatnonzero(used)[np.sort(firsts)])
        return replace(kept, triangles=new_index[triangles])

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def owners(self) -> Array:
        """int [V]: each vertex's heaviest joint, or J if no joint moves it."""
        return self.joints[:, 0]

    def subset(self, vertices: Array) -> "Surface":
        """Only the distinct `vertices` (indices), in that order."""
        new_index = np.full(len(self), -1)
        new_index[vertices] = np.arange(len(vertices))
        table = self._morphs
        kept = np.flatnonzero(new_index[table.vertices] >= 0)
        kept = kept[np.argsort(new_index[table.vertices[kept]], kind="stable")]
        morphs = replace(
            table,
            vertices=new_index[table.vertices[kept]],
            targets=table.targets[kept],
            offsets=table.offsets[kept],
        )
        arrays = (self.positions, self.joints, self.weights, self.meshes)
        positions, joints, weights, meshes = (array[vertices] for array in arrays)
        return Surface(self.skeleton, positions, joints, weights, meshes, morphs)

    def riders(self, joints: Array, points: Array) -> "Surface":
        """Make a surface of `points` [N, 3] in bind space, each carried by one of `joints` [N]."""
        slots = np.zeros((len(joints), 4), np.int32)
        slots[:, 0] = joints
        weights = np.tile(np.array([1, 0, 0, 0], np.float32), (len(joints), 1))
        none = self.subset(np.zeros(0, int))._morphs
        return Surface(self.skeleton, points.astype(np.float32), slots, weights, slots[:, 1], none)

    @cached_property
    def rest(self) -> Array:
        """float32 [V, 3]: the vertices in the rest pose."""
        vertices: Array = self.vertices(None, 0.0)[0]
        return vertices

    @cached_property
    def sparse(self) -> "Surface":
        """About 256 vertices from all over, for measures of the body as a whole."""
        return self.subset(np.arange(0, len(self), len(self) // 256 + 1))

    @cached_property
    def origins(self) -> "Surface":
        """A vertex at each joint."""
        binds = affine.inverse(self.skeleton.inverse_binds)
        return self.riders(np.arange(len(binds)), binds[:, :3, 3])

    def vertices(self, clip: Clip | None, times: ArrayLike) -> Array:
        """float32 [F, V, 3] in model space, at `times` in seconds. No clip gives the rest pose."""
        parts = [self._skin(*batch) for batch in self._batches(clip, as_times(times))]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def posed(self, poses: Pose) -> Array:
        """float32 [F, V, 3] in model space for `poses` [F, J, ...], with morphs at rest."""
        return self._skin(len(poses.rotations), _palette(self.skeleton, poses), None)

    def furthest(self, a: Pose, b: Pose) -> float:
        """Measure the furthest that any vertex is in poses `a` from poses `b` [F, J, ...]."""
        # Skinning is linear in the matrices, so their difference gives each vertex's move.
        palette = _palette(self.skeleton, a)
        palette -= _palette(self.skeleton, b)
        moves = self._skin(len(a.rotations), palette, None)
        moves *= moves
        return math.sqrt((moves[..., 0] + moves[..., 1] + moves[..., 2]).max(initial=0))

    def matrices(self, clip: Clip | None, times: Array, frames: Array) -> Array:
        """[F, J, 4, 4]: the skinning matrices at those `frames` [F] of `times`.

        They cost no posing if the surface was just skinned or scanned at the same `times`.
        """
        if len(times) > _BATCH:
            times, frames = times[frames], np.arange(len(frames))
        joints = len(self.skeleton)
        palette = _clip_palette(self.skeleton, clip, as_times(times).tobytes())
        rows = palette.reshape(-1, joints + 1, 3, 4, _LANES)
        matrices = np.zeros((len(frames), joints, 4, 4))
        matrices[..., :3, :] = rows[frames // _LANES, :joints, :, :, frames % _LANES]
        matrices[..., 3, 3] = 1
        return matrices

    def skinned(self, matrices: Array) -> Array:
        """float32 [F, V, 3] for skinning `matrices` [F, J, 4, 4], with morphs at rest."""
        from npckit.core.kernels.skinning import pack_palette

        if matrices.shape[1:] != (len(self.skeleton), 4, 4):
            raise ValueError(f"matrices must be [frame, {len(self.skeleton)}, 4, 4]")
        palette = _empty_palette(len(matrices), len(self.skeleton))
        pack_palette(np.ascontiguousarray(matrices, np.float64), palette)
        return self._skin(len(matrices), palette.ravel(), None)

    def scan(self, clip: Clip | None, times: ArrayLike) -> Scan:
        """Bounds and lowest points at `times`, without keeping any frame's vertices."""
        from npckit.core.kernels.skinning import scan_vertices

        depths = np.full(len(self), np.inf, np.float32)
        found = []
        for count, palette, amounts in self._batches(clip, as_times(times)):
            frames = np.empty((_blocks(count), 7, _LANES), np.float32)
            arguments = self._arguments(count, palette, amounts)
            scan_vertices(*arguments, self._pairs, frames.ravel(), depths)
            found.append(frames.transpose(0, 2, 1).reshape(-1, 7)[:count])
        rows = np.concatenate(found).astype(np.float64)
        return Scan(rows[:, :3], rows[:, 3:6], rows[:, 6].astype(np.int64), depths)

    def _skin(self, count: int, palette: Array, amounts: Array | None) -> Array:
        from npckit.core.kernels.skinning import skin_vertices

        out = np.empty((count, len(self), 3), np.float32)
        skin_vertices(*self._arguments(count, palette, amounts), out)
        return out

    def _batches(
        self, clip: Clip | None, times: Array
    ) -> Iterator[tuple[int, Array, Array | None]]:
        """A count of frames, their palette, and how far [F, M] each morph is from its default."""
        table = self._morphs
        morphing = [
            (channel, table.columns[channel.target].start)
            for channel in (clip.channels if clip and table.columns else ())
            if channel.path == "weights"
            and len(table.columns.get(channel.target, ())) == channel.values.shape[1]
        ]
        for start in range(0, max(len(times), 1), _BATCH):
            batch, amounts = times[start : start + _BATCH], None
            if morphing and len(batch):
                amounts = np.tile(table.defaults, (len(batch), 1))
                Curves(morphing).sample_into(batch, amounts)
                amounts -= table.defaults
            yield len(batch), _clip_palette(self.skeleton, clip, batch.tobytes()), amounts

    @cached_property
    def _influences(self) -> tuple[Array, Array, Array, Array]:
        counts = np.count_nonzero(self.weights, axis=1).astype(np.uint8)
        return self.positions, counts, self.joints.astype(np.uint32), self.weights

    @cached_property
    def _pairs(self) -> Array:
        """uint32 [P, 2]: vertices with the same joints, two by two. One left over goes twice."""
        joints = np.where(self.weights != 0, self.joints, -1)
        order = np.lexsort(joints.T).astype(np.uint32)
        starts = np.flatnonzero(np.diff(joints[order], axis=0, prepend=-2).any(axis=1))
        sizes = np.diff(starts, append=len(order))
        repeats = np.ones(len(order), np.int64)
        repeats[starts] += sizes % 2
        return np.repeat(order, repeats).reshape(-1, 2)

    def _arguments(
        self, count: int, palette: Array, amounts: Array | None
    ) -> tuple[Array, int, Any, Any]:
        """The palette, block count, skin and morphs, as the kernels take them."""
        table, blocks = self._morphs, _blocks(count)
        if amounts is None:
            return palette, blocks, self._influences, None
        starts = np.searchsorted(table.vertices, np.arange(len(self) + 1)).astype(np.int64)
        padded = np.pad(amounts, ((0, blocks * _LANES - count), (0, 0)), mode="edge")
        by_block = padded.reshape(blocks, _LANES, -1).transpose(0, 2, 1)
        lanes = np.ascontiguousarray(by_block, np.float32).reshape(blocks, -1)
        return palette, blocks, self._influences, (starts, table.targets, table.offsets, lanes)


def _blocks(frames: int) -> int:
    return -(-frames // _LANES)


def _palette(skeleton: Skeleton, poses: Pose) -> Array:
    """The skinning matrices of `poses` [F, J, ...], as the kernels take them."""
    from npckit.core.kernels.skinning import fill_palette

    local = (poses.translations, poses.rotations, poses.scales)
    frames, joints = len(poses.rotations), len(skeleton)
    if [array.shape for array in local] != [(frames, joints, width) for width in (3, 4, 3)]:
        raise ValueError(f"poses must be [frame, {joints}, ...]")
    palette = _empty_palette(frames, joints)
    fill_palette(skeleton.parents, skeleton.inverse_binds, *local, palette)
    return palette.ravel()


def _empty_palette(frames: int, joints: int) -> Array:
    shape = _blocks(frames), joints + 1, 12, _LANES
    # Lanes that straddle two cache lines take two loads, and NumPy aligns to only four of them.
    spare = np.empty(math.prod(shape) + _LANES, np.float32)
    start = -spare.ctypes.data // spare.itemsize % _LANES
    return spare[start : start + math.prod(shape)].reshape(shape)


# The gates skin several subsets of one surface at the same times.
@lru_cache(maxsize=4)
def _clip_palette(skeleton: Skeleton, clip: Clip | None, times: bytes) -> Array:
    return _palette(skeleton, sample(skeleton, clip, np.frombuffer(times)))


def _morph_table(character: Character) -> _MorphTable:
    columns: dict[str, range] = {}
    defaults: list[float] = []
    vertices, targets, offsets = (
        [np.zeros(0, np.int64)],
        [np.zeros(0, np.int64)],
        [np.zeros((0, 3))],
    )
    first = 0
    for mesh in character.meshes:
        if mesh.morphs and mesh.name not in columns:
            columns[mesh.name] = range(len(defaults), len(defaults) + len(mesh.morphs))
            defaults += [morph.weight for morph in mesh.morphs]
        for target, morph in zip(columns.get(mesh.name, ()), mesh.morphs, strict=False):
            x, y, z = (morph.positions != 0).T
            moved = np.flatnonzero(x | y | z)
            vertices.append(first + moved)
            targets.append(np.full(len(moved), target, np.int64))
            offsets.append(morph.positions[moved])
        first += len(mesh.positions)
    order = np.argsort(np.concatenate(vertices), kind="stable")
    return _MorphTable(
        np.concatenate(vertices)[order],
        np.concatenate(targets)[order],
        np.concatenate(offsets).astype(np.float32)[order],
        np.array(defaults, dtype=np.float64),
        columns,
    )
