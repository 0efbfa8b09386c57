"""Skinning what probe.gd recorded, as Godot's renderer would. Headless, Godot cannot."""

import base64
from typing import Any

import numpy as np

from npckit.core.arrays import Array


def skinned(run: dict[str, Any]) -> Array:
    """float32 [F, V, 3]: the world positions of Godot's vertices, in each pose that `run` has."""
    surfaces = []
    for mesh in run["meshes"]:
        positions = _array(mesh["positions"], "<f4").reshape(-1, 3)
        points = np.column_stack([positions, np.ones(len(positions), np.float32)])
        palettes = [_array(pose[mesh["part"]], "<f4").reshape(-1, 4, 3) for pose in run["poses"]]
        if "joints" not in mesh:
            surfaces.append([points @ palette[0] for palette in palettes])
            continue
        joints = _array(mesh["joints"], "<i4").reshape(len(points), -1)
        weights = _array(mesh["weights"], "<f4").reshape(len(points), -1)
        pulls = (weights[:, :, None] * points[:, None]).reshape(len(points), 1, -1)
        surfaces.append(
            [(pulls @ palette[joints].reshape(len(points), -1, 3))[:, 0] for palette in palettes]
        )
    return np.concatenate(surfaces, axis=1)


def distances(own: Array, godots: Array) -> Array:
    """[F]: how far the worst of `own` [F, V, 3] is from its twin in `godots` [F, W, 3].

    The importer reorders vertices. A twin is the nearest over several poses at once, and stays the
    same in all of them, so a surface cannot pass by sliding along itself.
    """
    from scipy.spatial import KDTree

    some = np.unique(np.linspace(0, len(own) - 1, 8).astype(int))
    ours, theirs = (np.concatenate(list(each[some]), axis=1) for each in (own, godots))
    twins = KDTree(theirs).query(ours)[1]
    worst: Array = np.linalg.norm(own - godots[:, twins], axis=-1).max(axis=1)
    return worst


def _array(text: str, dtype: str) -> Array:
    return np.frombuffer(base64.b64decode(text), dtype)
