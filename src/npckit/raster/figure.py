"""A character made ready for drawing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.surface import Surface
from npckit.raster.camera import facing_turn
from npckit.raster.paint import Paint
from npckit.raster.sticks import stick_figure

# Vertices skinned at once, so that a long take needs no more memory than a short one.
_BATCH = 1 << 20


@dataclass(frozen=True, eq=False)
class Figure:
    """The triangles [T, 3] of all meshes over one surface.

    Attributes:
        tips: the surface moved out along its normals. Skinning is linear, so the difference of
            the two, skinned, is the skinned normal.
        turn: degrees about +Y from +Z to the front.
    """

    surface: Surface
    tips: Surface
    triangles: Array
    paint: Paint
    turn: float

    @classmethod
    def of(cls, character: Character) -> "Figure":
        """Its meshes or, if it has none, its skeleton. Kept for as long as the character is."""
        if character not in _FIGURES:
            shown = character if character.meshes else stick_figure(character)
            _FIGURES[character] = cls._build(shown)
        return _FIGURES[character]

    @classmethod
    def _build(cls, character: Character) -> "Figure":
        surface = Surface.of(character)
        normals = np.zeros_like(surface.positions)
        triangles, first = [np.zeros((0, 3))], 0
        for mesh in character.meshes:
            if mesh.normals is not None:
                normals[first : first + len(mesh.normals)] = mesh.normals
            triangles.append(mesh.triangles + first)
            first += len(mesh.positions)
        # Tips as far out as the model is large keep the difference clear of rounding.
        reach = np.abs(surface.positions[np.isfinite(surface.positions)]).max(initial=0)
        return cls(
            surface,
            replace(surface, positions=surface.positions + normals * reach),
            np.concatenate(triangles).astype(np.uint32),
            Paint.of(character.meshes),
            facing_turn(character.front),
        )

    @cached_property
    def _used(self) -> Array:
        return np.unique(self.triangles)

    def outlines(self, clip: Clip | None, times: Array) -> Iterator[Array]:
        """At each time, the finite vertices [3, N] that triangles use, in model space."""
        for batch in self._batches(times):
            for vertices in self.surface.vertices(clip, batch):
                columns = vertices.T.take(self._used, axis=1)
                finite = np.isfinite(columns)
                yield columns if finite.all() else columns[:, finite.all(axis=0)]

    def poses(self, clip: Clip | None, times: Array) -> Iterator[tuple[Array, Array]]:
        """At each time, the vertices and their normals [V, 3], of any length, in model space."""
        for batch in self._batches(times):
            vertices = self.surface.vertices(clip, batch)
            with np.errstate(all="ignore"):
                normals = self.tips.vertices(clip, batch) - vertices
            yield from zip(vertices, normals, strict=True)

    def _batches(self, times: Array) -> Iterator[Array]:
        count = 8 * max(1, _BATCH // (8 * len(self.surface) + 1))
        return (times[start : start + count] for start in range(0, len(times), count))


def is_drawable(character: Character) -> bool:
    """Whether it has a mesh or a bone. If not, its pictures show an empty floor."""
    return len(Figure.of(character).triangles) > 0


_FIGURES: WeakKeyDictionary[Character, Figure] = WeakKeyDictionary()
