"""The level and the spear, as npckit characters with no skeleton. Metres, +Y up."""

import numpy as np

import npckit

HALF = 9.0  # the level is a square of twice this
# The stairs climb towards -Z, to a landing, between these x.
STAIRS_X, STAIRS_FOOT, RISE, TREAD, STEPS, LANDING = (1.5, 4.5), 0.5, 0.15, 0.4, 7, 2.6
LAWNS = {"grass": (0.13, 0.27, 0.07, 1.0), "mown": (0.16, 0.31, 0.08, 1.0)}

_QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def height(x, z):
    """Of the hills, or of the stairs where they are."""
    step = np.ceil((STAIRS_FOOT - z) / TREAD)
    on_stairs = (x > STAIRS_X[0]) & (x < STAIRS_X[1]) & (step > 0)
    on_stairs &= z > STAIRS_FOOT - STEPS * TREAD - LANDING
    return np.where(on_stairs, np.minimum(step, STEPS) * RISE, _hills(x, z))


def level():
    """Hills, with a flight of stairs beside them."""
    count = 73
    x, z = np.meshgrid(*[np.linspace(-HALF, HALF, count)] * 2)
    positions = np.column_stack([x.ravel(), _hills(x, z).ravel(), z.ravel()])
    a = np.arange(count * count).reshape(count, count)[:-1, :-1].ravel()
    triangles = np.column_stack([a, a + count, a + 1, a + 1, a + count, a + count + 1])
    grass = np.array([0.1, 0.24, 0.06]) + positions[:, 1:2] * (0.16, 0.1, 0.02)
    meshes = [npckit.Mesh("hills", positions, triangles.reshape(-1, 3), colors=(grass,))]
    back = STAIRS_FOOT - STEPS * TREAD - LANDING
    steps = [
        ((STAIRS_X[0], n * RISE, back), (STAIRS_X[1], (n + 1) * RISE, STAIRS_FOOT - n * TREAD))
        for n in range(STEPS)
    ]
    return npckit.Character("level", meshes=(*meshes, _boxes("stairs", steps, (0.42, 0.39, 0.35))))


def yard():
    """The level's meshes for an engine: walls round it, and its lawn in squares of two colours."""
    hills, stairs = level().meshes
    squares = np.floor(hills.positions[hills.triangles].mean(axis=1)[:, ::2]).sum(axis=1) % 2
    lawns = [
        npckit.Mesh(
            name,
            hills.positions,
            hills.triangles[squares == n],
            material=npckit.Material(name, color),
        )
        for n, (name, color) in enumerate(LAWNS.items())
    ]
    near, far = HALF - 0.4, HALF
    # That on the camera's side is low.
    sides = [((-far, 0, near), (far, 0.5, far)), ((-far, 0, -far), (far, 1.4, -near))]
    sides += [((a, 0, -near), (b, 1.4, near)) for a, b in ((near, far), (-far, -near))]
    field = _boxes(
        "field", [((-2 * far, -1, -2 * far), (2 * far, -0.01, 2 * far))], LAWNS["grass"][:3]
    )
    walls = _boxes("walls", sides, (0.3, 0.28, 0.25))
    return [_with_normals(mesh) for mesh in (*lawns, field, stairs, walls)]


def spear():
    """Held at its origin, pointing along +Z."""
    shaft = _boxes("shaft", [((-0.015, -0.015, -0.45), (0.015, 0.015, 0.8))], (0.2, 0.09, 0.03))
    blade = [((-0.008, -w, z), (0.008, w, z + 0.07)) for w, z in ((0.04, 0.8), (0.02, 0.87))]
    return npckit.Character("spear", meshes=(shaft, _boxes("blade", blade, (0.75, 0.78, 0.82))))


def _with_normals(mesh):
    """Godot makes none for a mesh that has none."""
    corners = mesh.positions[mesh.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals = np.repeat(normals / np.linalg.norm(normals, axis=1, keepdims=True), 3, axis=0)
    triangles = np.arange(len(normals)).reshape(-1, 3)
    return npckit.Mesh(
        mesh.name, corners.reshape(-1, 3), triangles, normals=normals, material=mesh.material
    )


def _hills(x, z):
    mounds = ((-3.5, -1.5, 1.1, 2.2), (-1.5, 4.0, 0.6, 1.8), (-6.5, -6.0, 1.5, 2.6))
    return sum(top * np.exp(-((x - a) ** 2 + (z - b) ** 2) / wide**2) for a, b, top, wide in mounds)


def _boxes(name, corners, color):
    unit = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)])
    faces = np.array([t for a, b, c, d in _QUADS for t in ((a, b, c), (a, c, d))])
    positions = np.vstack([low + unit * np.subtract(high, low) for low, high in corners])
    triangles = np.vstack([faces + 8 * n for n in range(len(corners))])
    return npckit.Mesh(name, positions, triangles, material=npckit.Material(name, (*color, 1.0)))
