"""A person of many meshes, 1.8 m tall in a T pose, modelled as capsules round a known skeleton."""

from dataclasses import replace
from functools import cache

import igl
import numpy as np

from npckit.core import quat
from npckit.core.character import Character
from npckit.core.mesh import Mesh
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.surface import Surface
from npckit.core.topology import by_mesh
from npckit.rigging.weights.skin import weight_table
from support.figures import box

FINGERS = {"Index": 0.022, "Middle": 0.0, "Ring": -0.022}


def mirrored(capsules):
    """`capsules` (start, end, radius) of the left, with their twins."""
    flip = np.array([-1, 1, 1])
    return [*capsules, *((a * flip, b * flip, radius) for a, b, radius in capsules)]


def solid(name, capsules, cell=0.025, keep=None):
    """The surface round `capsules`: all of it, or the triangles whose middles `keep(x, y, z)`."""
    ends = np.array([capsule[:2] for capsule in capsules], float).reshape(-1, 3)
    margin = max(capsule[2] for capsule in capsules) + 1.37 * cell
    axes = [np.arange(x.min() - margin, x.max() + margin + cell, cell) for x in ends.T]
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3, order="F")
    field = np.full(len(grid), np.inf)
    for start, end, radius in capsules:
        span, ways = np.subtract(end, start), grid - start
        along = np.clip(ways @ span / (span @ span + 1e-12), 0, 1)
        field = np.minimum(field, np.linalg.norm(ways - along[:, None] * span, axis=1) - radius)
    points, triangles = igl.marching_cubes(field, grid, *map(len, axes), 0.0)[:2]
    if keep:
        triangles = triangles[keep(*points[triangles].mean(axis=1).T)]
    used, triangles = np.unique(triangles, return_inverse=True)
    return Mesh(name, points[used], triangles.reshape(-1, 3))


def skeleton(**more):
    """The joints, and `more` of them as name=(parent, place)."""
    joints = {
        "Hips": (None, (0, 0.95, 0)),
        "Spine": ("Hips", (0, 1.1, 0)),
        "Spine1": ("Spine", (0, 1.28, 0)),
        "Neck": ("Spine1", (0, 1.5, 0)),
        "Head": ("Neck", (0, 1.59, 0)),
        "HeadEnd": ("Head", (0, 1.8, 0)),
    }
    for side, x in (("Left", 1), ("Right", -1)):
        limbs = {
            "Shoulder": (None, (0.05, 1.43, 0)),
            "Arm": ("Shoulder", (0.19, 1.42, 0)),
            "ForeArm": ("Arm", (0.46, 1.42, 0)),
            "Hand": ("ForeArm", (0.7, 1.42, 0)),
            "UpLeg": (None, (0.085, 0.9, 0)),
            "Leg": ("UpLeg", (0.085, 0.5, 0)),
            "Foot": ("Leg", (0.085, 0.08, 0)),
            "FootEnd": ("Foot", (0.085, 0.04, 0.17)),
        }
        for finger, z in FINGERS.items():
            names = ["Hand", *(f"Hand{finger}{part}" for part in (1, 2, 3, "End"))]
            for step in range(4):
                limbs[names[step + 1]] = (names[step], (0.79 + 0.03 * step, 1.42, z))
        for name, (parent, place) in limbs.items():
            top = "Hips" if name == "UpLeg" else "Spine1"
            joints[side + name] = (side + parent if parent else top, np.multiply(place, (x, 1, 1)))
    joints |= more
    names = list(joints)
    parents = np.array([names.index(parent) if parent else -1 for parent, _ in joints.values()])
    places = np.array([place for _, place in joints.values()], float)
    return Skeleton.create(names, parents, places - places[parents] * (parents >= 0)[:, None])


@cache
def person():
    """Bare arms end inside short sleeves, the neck inside a collar, and the legs 2 cm apart."""
    trunk = [((0.05, 1.0, 0), (0.05, 1.38, 0), 0.115), ((0, 1.42, 0), (0.4, 1.42, 0), 0.058)]
    collar = ((0, 1.4, 0), (0, 1.6, 0), 0.06)
    legs = [((0.085, 0.92, 0), (0.085, 0.12, 0), 0.075), ((0.04, 0.95, 0), (0.04, 1.02, 0), 0.105)]
    arm = [((0.3, 1.42, 0), (0.72, 1.42, 0), 0.042)]
    hand = [((0.72, 1.42, z), (0.78, 1.42, z), 0.018) for z in FINGERS.values()]
    hand += [((0.78, 1.42, z), (0.875, 1.42, z), 0.0085) for z in FINGERS.values()]
    head = [((0, 1.44, 0), (0, 1.6, 0), 0.048), ((0, 1.66, 0.01), (0, 1.7, 0.01), 0.095)]
    waist = mirrored([((0.05, 0.9, 0), (0.05, 1.2, 0), 0.123)])
    meshes = [
        solid(
            "Shirt",
            [*mirrored(trunk), collar],
            keep=lambda x, y, z: (abs(x) < 0.35) & (y > 0.99) & (y < 1.53),
        ),
        solid("Trousers", mirrored(legs), 0.018),
        solid("Arms", mirrored(arm), 0.02, lambda x, y, z: abs(x) > 0.3),
        solid("Hand", hand, 0.005),
        solid("Other hand", mirrored(hand)[len(hand) :], 0.005),
        solid("Shoes", mirrored([((0.085, 0.055, -0.02), (0.085, 0.055, 0.13), 0.055)])),
        solid("Head", head, 0.02, lambda x, y, z: y > 1.47),
        solid("Belt", waist, keep=lambda x, y, z: abs(y - 1.04) < 0.03),
        solid("Helmet", [((0, 1.7, 0), (0, 1.7, 0), 0.11)], keep=lambda x, y, z: y > 1.64 + z),
        solid("Eye", [((0.035, 1.68, 0.09), (0.035, 1.68, 0.09), 0.015)], 0.008),
        box("Buckle", (-0.03, 1.02, 0.11), (0.03, 1.06, 0.135)),
        box("Shield", (0.42, 1.455, -0.2), (0.74, 1.48, 0.2)),
        box("Sword", (-0.77, 1.385, -0.1), (-0.745, 1.41, 0.8)),
        box("Pack", (-0.13, 1.22, -0.28), (0.13, 1.48, -0.105)),
    ]
    return Character("person", skeleton(), tuple(meshes))


def wearing(*meshes, without=(), **joints):
    """The person with more `meshes` and `joints`, and `without` the meshes of some names."""
    kept = [mesh for mesh in person().meshes if mesh.name not in without]
    return replace(person(), skeleton=skeleton(**joints), meshes=(*kept, *meshes))


def weights(character, mesh, *words):
    """[V]: in the mesh of that name, the weight of all joints with one of `words` in theirs."""
    names = character.skeleton.names
    table = weight_table([m for m in character.meshes if m.name == mesh], len(names))
    return table @ [any(word in name for word in words) for name in names]


def posed(character, **turns):
    """Each mesh's vertices by its name, with joints turned by rotation vectors in degrees."""
    rest = character.skeleton.rest
    rotations = rest.rotations.copy()
    for name, turn in turns.items():
        rotations[character.skeleton.index(name)] = quat.from_rotvec(np.radians(turn))
    pose = Pose(rest.translations[None], rotations[None], rest.scales[None])
    parts = by_mesh(character.meshes, Surface.of(character).posed(pose)[0])
    return {mesh.name: part for mesh, part in zip(character.meshes, parts, strict=True)}
