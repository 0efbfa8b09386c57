"""From cubes to one skinned mesh for each material."""

from collections.abc import Sequence

import numpy as np

from npckit.core import affine, quat
from npckit.core.arrays import unit
from npckit.core.material import Material
from npckit.core.mesh import Mesh
from npckit.core.names import unique
from npckit.core.skeleton import Skeleton
from npckit.formats.bedrock.model import Bone, Cube, Face, point, rotation
from npckit.formats.bedrock.textures import PLAIN

# The corners of each side, clockwise from the picture's top left: 1 is the box's high end of xyz.
_CORNERS = {
    side: np.array([[bit == "1" for bit in corner] for corner in corners.split()])
    for side, corners in {
        "north": "110 010 000 100",
        "south": "011 111 101 001",
        "east": "111 110 100 101",
        "west": "010 011 001 000",
        "up": "111 011 010 110",
        "down": "100 000 001 101",
    }.items()
}
_TRIANGLES = np.array([[0, 3, 2], [0, 2, 1]])
# Half the thickness, in file units, that keeps the two faces of a flat cube from flickering.
_CARD = 0.005


def build(
    name: str, bones: Sequence[Bone], skeleton: Skeleton, materials: Sequence[Material]
) -> tuple[Mesh, ...]:
    """The cubes of `bones`, bound to `skeleton` in its rest pose."""
    groups: dict[Material, list[tuple[int, Cube, str, Face]]] = {}
    for joint, bone in enumerate(bones):
        for cube in bone.cubes:
            for side, face in cube.faces.items():
                spanned = _CORNERS[side][0] != _CORNERS[side][2]
                if np.all(np.abs(cube.high - cube.low)[spanned] > 1e-6):
                    material = PLAIN if face.material is None else materials[face.material]
                    groups.setdefault(material, []).append((joint, cube, side, face))
    pivots = np.array([bone.pivot for bone in bones])
    meshes = []
    names = unique([name] * len(groups))
    for called, (material, group) in zip(names, groups.items(), strict=True):
        joints, cubes, sides, faces = zip(*group, strict=True)
        low, high, pivot, angles = np.array(
            [(cube.low, cube.high, cube.pivot, cube.angles) for cube in cubes]
        ).transpose(1, 0, 2)[:, :, None]
        card = (np.abs(high - low) <= 1e-6) * _CARD
        corners = np.where([_CORNERS[side] for side in sides], high + card, low - card)
        turned = quat.rotate(rotation(angles), point(corners - pivot))
        local = turned + point(pivot - pivots[list(joints), None])
        quads = affine.points(skeleton.rest_matrices[list(joints), None], local)
        normals = unit(np.cross(quads[:, 3] - quads[:, 0], quads[:, 1] - quads[:, 0]))
        uvs = np.array([face.area for face in faces])[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
        order = (np.arange(4) - np.array([[face.turns] for face in faces])) % 4
        weights = np.tile([1, 0, 0, 0], (4 * len(faces), 1))
        mesh = Mesh(
            called,
            quads.reshape(-1, 3),
            (4 * np.arange(len(faces))[:, None, None] + _TRIANGLES).reshape(-1, 3),
            normals=np.repeat(normals, 4, axis=0),
            uvs=(np.take_along_axis(uvs, order[..., None], axis=1).reshape(-1, 2),),
            joints=weights * np.repeat(joints, 4)[:, None],
            weights=weights,
            material=material,
        )
        meshes.append(mesh)
    return tuple(meshes)
