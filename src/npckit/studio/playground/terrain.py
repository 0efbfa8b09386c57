"""The playground's ground: hills, a terrace with stairs and ramps, and a round flight of steps.

It has no cliff, so any straight line can be walked. The triangles that are drawn are those that
the feet stand on.
"""

from functools import cache

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.material import Material
from npckit.core.mesh import Mesh
from npckit.core.tint import parse_color
from npckit.runtime import GroundMesh

# Half the size, in metres along x and z, of where characters may go, and of all the ground.
BOUNDS = np.array([10.5, 7.5])
_EDGE = np.array([12.0, 9.0])
RISE, TREAD = 0.11, 0.42

# Its centre, half its size at the foot, and its steps: stairs along z, ramps along x.
_TERRACE, _TERRACE_SIZE, _TERRACE_STEPS = np.array([-4.0, -1.5]), np.array([5.0, 4.2]), 7
_DAIS, _DAIS_RADIUS, _DAIS_STEPS = np.array([5.5, 3.8]), 3.0, 5
# x, z, radius and height.
_HILLS = ((6.8, -4.6, 5.0, 1.3), (-8.5, 7.0, 4.0, 0.8), (-1.2, 7.0, 3.2, 0.4))
# x, z and height, all outside the bounds.
_TREES = (
    (-11.2, -8.1, 3.0), (-9.6, -8.4, 2.2), (-11.4, -6.2, 2.0), (-11.3, 3.6, 2.3), (1.8, -8.3, 2.1),
    (11.2, -8.2, 2.8), (9.5, -8.4, 2.0), (11.4, -5.9, 2.2), (11.3, 0.6, 1.8), (3.3, -8.4, 1.6),
)  # fmt: skip
_CELL, _DEPTH = 0.5, 0.7

Faces = tuple[Array, Array]  # corners [T, 3, 3] and linear colours [T, 3]


def heights(places: Array, standing: Array | float = 0.0) -> Array:
    """[n] metres at which to put one who is at (x, z) [n, 2].

    Stairs count as a ramp for one who walks. As `standing` [n] goes to 1 it is the tread itself,
    so that a state with little IK neither floats nor sinks.
    """

    def stairs(treads: Array) -> Array:
        steps: Array = (1 - standing) * (treads + 0.5) + standing * np.ceil(treads)
        return steps

    inward = (_TERRACE_SIZE - np.abs(places - _TERRACE)) / TREAD
    terrace = np.clip(np.minimum(inward[:, 0], stairs(inward[:, 1])), 0, _TERRACE_STEPS)
    rim = _DAIS_RADIUS - np.linalg.norm(places - _DAIS, axis=1)
    dais = np.clip(stairs(rim / TREAD), 0, _DAIS_STEPS)
    found: Array = np.maximum(_hills(places), RISE * np.maximum(terrace, dais))
    return found


@cache
def ground() -> GroundMesh:
    """What the feet stand on."""
    corners = np.concatenate([corners for corners, _ in _floors()]).reshape(-1, 3)
    return GroundMesh(corners, np.arange(len(corners)).reshape(-1, 3))


def scenery() -> Character:
    """What is drawn: the meshes `floor`, which is the ground, and `trim`."""
    return Character("terrain", meshes=(_mesh("floor", _floors()), _mesh("trim", _trim())))


def _hills(places: Array) -> Array:
    total = np.zeros(places.shape[:-1])
    for x, z, radius, height in _HILLS:
        out = np.minimum(np.linalg.norm(places - (x, z), axis=-1) / radius, 1)
        total += height * (1 + np.cos(np.pi * out)) / 2
    return total


def _lawn() -> Array:
    """[rows along z, columns along x, 3]."""
    axes = [np.arange(-half, half + _CELL / 2, _CELL) for half in _EDGE]
    places = np.stack(np.meshgrid(*axes), axis=-1)
    return np.insert(places, 1, _hills(places), axis=-1)


def _floors() -> list[Faces]:
    lawn = _lawn()
    corners, colors = _quads(lawn[:-1, :-1], lawn[1:, :-1], lawn[1:, 1:], lawn[:-1, 1:], "#55744b")
    middles = corners.mean(axis=1)
    # Squares of a metre give the eye something to judge a sliding foot by.
    squares = np.floor(middles[:, ::2]).sum(axis=1, keepdims=True) % 2
    faces = [(corners, colors * (1 + 0.1 * squares) * (1 + middles[:, 1:2] * (0.4, 0.3, 0.1)))]
    square = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)])
    for step in range(_TERRACE_STEPS):
        size = _TERRACE_SIZE - step * TREAD
        faces += _step(_TERRACE + square * size, _TERRACE + square * (size - (TREAD, 0)), step)
    for step in range(_DAIS_STEPS):
        ring = _DAIS + _circle(40) * (_DAIS_RADIUS - step * TREAD)
        faces += _step(ring, ring, step)
    return faces


def _step(below: Array, above: Array, step: int) -> list[Faces]:
    """A slab between two outlines [n, 2]."""
    low, high = np.insert(below, 1, step * RISE, 1), np.insert(above, 1, (step + 1) * RISE, 1)
    top = _fan(high, high.mean(axis=0), ("#a9a08f", "#b5ac9a")[step % 2])
    return [_band(low, high, "#938a7b"), top]


def _trim() -> list[Faces]:
    lawn = _lawn()
    rim = np.concatenate([lawn[:-1, 0], lawn[-1, :-1], lawn[:0:-1, -1], lawn[0, :0:-1]])
    turf, base = rim - (0, 0.12, 0), rim * (1, 0, 1) - (0, _DEPTH, 0)
    faces = [_band(turf, rim, "#48633f"), _band(base, turf, "#54463a")]
    for x, z, height in _TREES:
        foot = np.array([x, float(_hills(np.array([x, z]))), z])
        ring, up = np.insert(_circle(7), 1, 0, 1) * height, np.array([0, height, 0])
        faces.append(_band(foot + 0.04 * ring - 0.1 * up, foot + 0.04 * ring + 0.3 * up, "#5a4635"))
        for start, width, color in (
            (0.2, 0.27, "#33573f"), (0.42, 0.21, "#3a6347"), (0.62, 0.15, "#436f4e"),
        ):  # fmt: skip
            skirt = foot + width * ring + start * up
            faces.append(_fan(skirt, foot + (start + 0.4) * up, color))
            faces.append(_fan(skirt[::-1], foot + start * up, color))
    return faces


def _circle(count: int) -> Array:
    angles = np.arange(count) * 2 * np.pi / count
    return np.column_stack([np.sin(angles), np.cos(angles)])


def _painted(corners: Array, color: str) -> Faces:
    corners = corners.reshape(-1, 3, 3)
    return corners, np.tile(parse_color(color), (len(corners), 1))


def _quads(a: Array, b: Array, c: Array, d: Array, color: str) -> Faces:
    return _painted(np.stack([a, b, c, a, c, d], axis=-2), color)


def _band(low: Array, high: Array, color: str) -> Faces:
    return _quads(low, np.roll(low, -1, 0), np.roll(high, -1, 0), high, color)


def _fan(ring: Array, tip: Array, color: str) -> Faces:
    tips = np.broadcast_to(tip, ring.shape)
    return _painted(np.stack([ring, np.roll(ring, -1, 0), tips], axis=1), color)


def _mesh(name: str, faces: list[Faces]) -> Mesh:
    corners, colors = (np.concatenate(part) for part in zip(*faces, strict=True))
    triangles = np.arange(3 * len(corners)).reshape(-1, 3)
    paint = (np.repeat(colors, 3, axis=0),)
    return Mesh(name, corners.reshape(-1, 3), triangles, colors=paint, material=Material(name))
