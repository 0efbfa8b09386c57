"""Triangle meshes and their morph targets."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array, freeze, frozen, norm, unit
from npckit.core.errors import NpckitError
from npckit.core.material import Material

# A joint with no weight above this moves nothing that shows.
LEAST_WEIGHT = 0.1


@dataclass(frozen=True, eq=False)
class Morph:
    """A morph target: float32 [V, 3] offsets, and its `weight` when no clip sets one."""

    name: str
    positions: Array
    normals: Array | None = None
    tangents: Array | None = None
    weight: float = 0.0

    def __post_init__(self) -> None:
        freeze(self, positions=np.float32, normals=np.float32, tangents=np.float32)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles of one material. A part with several materials is several meshes of one name.

    Attributes:
        positions: float32 [V, 3] in metres: model space, with the skeleton in its bind pose.
        triangles: int32 [T, 3], anticlockwise seen from outside.
        normals: float32 [V, 3]. Without them the mesh is shaded flat.
        tangents: float32 [V, 4], with the handedness last.
        uvs: float32 [V, 2] for each UV set.
        colors: linear float32 [V, 3 or 4] for each colour set; the first tints the material.
        joints: int32 [V, 4 or 8], indices into the skeleton; None for a mesh that no joint moves.
            It is 8 wide only where a vertex of the mesh has over four joints.
        weights: float32, in the same shape, summing to 1.
        rigid: one joint carries the whole mesh, which is written as that joint's child.
        morphs: the same names, in the same order, in all meshes of one name.
        passthrough: the `extras` and extensions of its file's `mesh` and `primitive`, as for
            `Character`.
    """

    name: str
    positions: Array
    triangles: Array
    _: KW_ONLY
    normals: Array | None = None
    tangents: Array | None = None
    uvs: tuple[Array, ...] = ()
    colors: tuple[Array, ...] = ()
    joints: Array | None = None
    weights: Array | None = None
    rigid: bool = False
    morphs: tuple[Morph, ...] = ()
    material: Material = field(default_factory=Material)
    passthrough: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        freeze(self, positions=np.float32, normals=np.float32, tangents=np.float32)
        freeze(self, triangles=np.int32, joints=np.int32, weights=np.float32)
        for sets in ("uvs", "colors"):
            arrays = tuple(frozen(values, np.float32) for values in getattr(self, sets))
            object.__setattr__(self, sets, arrays)
        self._validate()

    def _validate(self) -> None:
        count = len(self.positions)
        offsets = [a for m in self.morphs for a in (m.positions, m.normals, m.tangents)]
        widths = [
            *((array, (3,)) for array in (self.positions, self.normals, *offsets)),
            *((array, (2,)) for array in self.uvs),
            *((array, (3, 4)) for array in self.colors),
            (self.tangents, (4,)),
        ]
        joints, weights = (None if a is None else a.shape for a in (self.joints, self.weights))
        skin_fits = joints == weights and (joints is None or joints[:-1] == (count,))
        if not skin_fits or any(
            array is not None and array.shape not in [(count, width) for width in allowed]
            for array, allowed in widths
        ):
            raise NpckitError(f'the arrays of mesh "{self.name}" do not fit its {count} vertices')
        if self.triangles.shape[1:] != (3,) or not self.triangles.size:
            raise NpckitError(f'mesh "{self.name}" has no triangles')
        if self.triangles.min() < 0 or self.triangles.max() >= count:
            raise NpckitError(f'a triangle of mesh "{self.name}" uses a vertex beyond its {count}')

    def __repr__(self) -> str:
        return f"Mesh({self.name!r}, {len(self.triangles)} triangles)"

    @cached_property
    def weighted_joints(self) -> frozenset[int]:
        """Internal: the joints that visibly move some vertex."""
        if self.joints is None or self.weights is None:
            return frozenset()
        counts = np.bincount(self.joints[self.weights > LEAST_WEIGHT].clip(min=0))
        return frozenset(np.flatnonzero(counts).tolist())

    def transformed(self, matrix: Array) -> "Mesh":
        """This mesh with its vertices moved by `matrix` [4, 4]. A mirror turns its triangles."""
        if np.array_equal(matrix, np.eye(4)):
            return self
        volume = float(np.linalg.det(matrix))
        handedness = -1.0 if volume < 0 else 1.0
        for_normals = affine.inverse(matrix).T

        def turned(by: Array, offsets: Array | None, bases: Array | None) -> Array | None:
            """Offsets to unit vectors, divided by what brings those back to unit length."""
            if offsets is None or bases is None:
                return None
            growth = norm(affine.directions(by, bases[:, :3]))[:, None]
            result: Array = affine.directions(by, offsets) / np.where(growth > 0, growth, 1)
            return result

        tangents = self.tangents
        if tangents is not None:
            along = unit(affine.directions(matrix, tangents[:, :3]))
            tangents = np.hstack([along, tangents[:, 3:] * handedness])
        return replace(
            self,
            positions=affine.points(matrix, self.positions),
            triangles=self.triangles[:, ::-1] if handedness < 0 else self.triangles,
            normals=None if self.normals is None else affine.normals(matrix, self.normals),
            tangents=tangents,
            material=self.material.grown(abs(volume) ** (1 / 3)),
            morphs=tuple(
                replace(
                    morph,
                    positions=affine.directions(matrix, morph.positions),
                    normals=turned(for_normals, morph.normals, self.normals),
                    tangents=turned(matrix, morph.tangents, self.tangents),
                )
                for morph in self.morphs
            ),
        )

    def subset(self, triangles: Array) -> "Mesh":
        """Only the `triangles` (bool [T], or indices), and the vertices that they use."""
        return self.gathered(*np.unique(self.triangles[triangles], return_inverse=True))

    def faceted(self) -> "Mesh":
        """Internal: this mesh with flat normals, and so with three vertices to each triangle."""
        apart = self.gathered(self.triangles.ravel(), np.arange(self.triangles.size))
        normals = vertex_normals(apart.positions, apart.triangles)
        return replace(apart, normals=normals, tangents=None)

    def gathered(self, used: Array, corners: Array) -> "Mesh":
        """Internal: the vertices `used` [N], which may repeat, and triangles of those `corners`."""

        def rows(record: object, *names: str) -> dict[str, Any]:
            arrays = {name: getattr(record, name) for name in names}
            return {name: array[used] for name, array in arrays.items() if array is not None}

        vectors = ("positions", "normals", "tangents")
        return replace(
            self,
            triangles=corners.reshape(-1, 3),
            uvs=tuple(uvs[used] for uvs in self.uvs),
            colors=tuple(colors[used] for colors in self.colors),
            morphs=tuple(replace(morph, **rows(morph, *vectors)) for morph in self.morphs),
            **rows(self, *vectors, "joints", "weights"),
        )

    def carried_by(self, joint: int) -> "Mesh":
        """Internal: this mesh as a rigid part of `joint`, with its vertices where they are."""
        weights = np.zeros((len(self.positions), 4))
        weights[:, 0] = 1
        return replace(self, joints=weights * joint, weights=weights, rigid=True)

    def renumbered(self, new_indices: Array) -> "Mesh":
        """Internal: this mesh on a reordered skeleton: joint `j` becomes `new_indices[j]`."""
        if self.joints is None or self.weights is None:
            return self
        return replace(self, joints=np.where(self.weights != 0, new_indices[self.joints], 0))


def face_vectors(positions: Array, triangles: Array) -> Array:
    """[T, 3]: each triangle's normal, as long as twice its area."""
    a, b, c = np.moveaxis(positions[triangles], 1, 0)
    return np.cross(b - a, c - a)


def face_normals(positions: Array, triangles: Array) -> Array:
    """Unit normals [T, 3]; zero for a triangle with no area."""
    return unit(face_vectors(np.asarray(positions, np.float64), triangles))


def vertex_normals(positions: Array, triangles: Array) -> Array:
    """Unit normals [V, 3], weighted by triangle area. +Y where a vertex has no surface."""
    faces = face_vectors(positions.astype(np.float64), triangles)
    sums = np.zeros((len(positions), 3))
    np.add.at(sums, triangles, faces[:, None])
    return np.where(sums.any(axis=1, keepdims=True), unit(sums), [0.0, 1.0, 0.0])
