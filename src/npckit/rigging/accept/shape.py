"""The surface that acceptance measures."""

import numpy as np

from npckit.core.bind import at_rest
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.topology import Topology


def shape_of(character: Character) -> Topology:
    """Weld the surface of `character` as its rest pose shows it, in model space."""
    meshes = [at_rest(mesh, character.skeleton) for mesh in character.meshes]
    if not all(np.isfinite(mesh.positions).all() for mesh in meshes):
        raise NpckitError(
            "a vertex is not a finite number", file=character.source, hint="export the mesh again"
        )
    shape = Topology.of(meshes) if meshes else None
    if shape is None or not shape.areas.any() or np.ptp(shape.positions[:, 1]) <= 0:
        raise NpckitError(
            "it has no surface with a height to measure",
            file=character.source,
            hint="give a model with a mesh; if it lies flat, give --up",
        )
    return shape
