"""From an OBJ file to a character of static meshes: one for each group and material."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from npckit.core import limits
from npckit.core.arrays import Array, unit
from npckit.core.character import AXES, Character, Note
from npckit.core.mesh import face_vectors
from npckit.formats.frame import UNITS, Frame, up_axis_of
from npckit.formats.looks import Dresser, Look
from npckit.formats.obj.materials import read_looks
from npckit.formats.obj.syntax import Geometry, parse
from npckit.formats.polygons import Corners, groups, to_mesh, triangulate
from npckit.storage.text import decode_text

# The longest side, in the file's units, up to which a model is taken to be in metres; then in cm.
_METRES_UP_TO, _CENTIMETRES_UP_TO = 20, 800


def decode(data: bytes, path: Path, frame: Frame) -> Character:
    """The model in `data`, which was read from `path`. `frame` is what the user stated."""
    geometry = parse(decode_text(data, path, legacy=True))
    notes = [Note("dropped", f"dropped its {what}") for what in geometry.dropped]
    looks = read_looks(path, geometry.libraries, notes)
    vertices, uvs, normals = geometry.corners.T
    sizes, runs = geometry.sizes, geometry.runs
    points = geometry.positions[vertices]
    triangles, faces = triangulate(points, np.cumsum(sizes) - sizes, sizes)
    run_of = np.searchsorted([run.start for run in runs], np.arange(len(sizes)), side="right") - 1
    smoothing = np.unique(["", *(run.smoothing for run in runs)], return_inverse=True)[1][1:]
    smooth = np.repeat(smoothing[run_of], sizes)
    corners = Corners(
        vertices,
        _normals(geometry, triangles, smooth),
        [np.vstack([geometry.uvs, [0, 0]])[uvs]],
        [] if geometry.colors is None else [geometry.colors[vertices]],
    )
    shaded = (normals >= 0) | (smooth > 0)

    numbers: dict[tuple[str, str], int] = {}
    labels = np.array([numbers.setdefault((r.name, r.material), len(numbers)) for r in runs])
    keys, dresser, meshes = list(numbers), Dresser(path), []
    owners = labels[run_of[faces]]
    limits.at_most(len(np.unique(owners)), limits.MAX_PARTS, "parts")
    for label, chosen in groups(owners):
        (name, material), own = keys[label], triangles[chosen]
        if looks and material not in looks and material not in ("", "(null)"):
            notes.append(Note("material", f'no material library has "{material}"'))
        look = looks.get(material) or Look(replace(Look().plain, name=material))
        present = replace(
            corners,
            normals=corners.normals if shaded[own].any() else None,
            uvs=corners.uvs if uvs[own].max() >= 0 else (),
        )
        mesh, _ = to_mesh(name or path.stem, geometry.positions, present, own)
        meshes.append(replace(mesh, material=dresser.material(look)))

    low, high = points.min(axis=0), points.max(axis=0)
    frame, on_up = frame.guessing_up(up_axis_of(low, high))
    height = float(abs((high - low) @ AXES[frame.up or "+Y"]))
    frame, on_units = frame.guessing_units(_units(float(np.max(high - low))), height)
    character = Character(path.stem, meshes=tuple(meshes), source=str(path))
    return frame.convert(character).noting(*notes, *dresser.notes, *on_up, *on_units)


def _normals(geometry: Geometry, triangles: Array, smooth: Array) -> Array | None:
    """[C, 3]: as stated; else shared within a corner's smoothing group, or its face's own."""
    vertices, _, stated = geometry.corners.T
    if stated.max() < 0 and not smooth.any():
        return None
    normals: Array = np.vstack([geometry.normals, [0, 0, 0]])[stated]
    if stated.min() < 0:
        faces = np.repeat(np.arange(len(geometry.sizes)), geometry.sizes)
        keys = np.where(smooth > 0, smooth * len(geometry.positions) + vertices, -1 - faces)
        shared = np.unique(keys, return_inverse=True)[1]
        sums = np.zeros((shared.max() + 1, 3))
        across = face_vectors(geometry.positions, vertices[triangles])
        np.add.at(sums, shared[triangles], across[:, None])
        normals = np.where(stated[:, None] < 0, unit(sums)[shared], normals)
    return normals


def _units(size: float) -> float:
    return UNITS["m" if size <= _METRES_UP_TO else "cm" if size <= _CENTIMETRES_UP_TO else "mm"]
