"""Things that are no creature. A builder fills its clay, and returns the size in metres."""

from itertools import product

import numpy as np

from npckit.samples import shapes
from support.bodies.clay import X, Y, Z
from support.bodies.parts import SIDES, at


def _block(clay, centre, halves):
    x, y, z = halves
    corners = np.array([(x, 0, z), (x, 0, -z), (-x, 0, -z), (-x, 0, z)])
    clay.pieces.append(shapes.shell(np.array([corners - y * Y, corners + y * Y]) + centre))


def _lathe(clay, *profile):
    clay.pieces.append(shapes.loft([(y, radius, radius, 0) for y, radius in profile], sides=16))


def _four_legs(clay, width, depth, height):
    """Add a slab on four square or turned legs."""
    thick, square = clay.between(0.018, 0.04), clay.chance(0.5)
    _block(clay, height * Y, (width, clay.between(0.015, 0.04), depth))
    for x, z in product(SIDES, SIDES):
        foot = at(x * (width - 1.5 * thick), 0, z * (depth - 1.5 * thick))
        if square:
            _block(clay, foot + height / 2 * Y, (thick, height / 2, thick))
        else:
            clay.pieces.append(
                shapes.tube([1.1 * foot, foot + height * Y], [0.7 * thick, thick], sides=10)
            )


def _table(clay):
    _four_legs(clay, clay.between(0.35, 0.5), clay.between(0.45, 1), clay.between(0.5, 0.8))
    return clay.between(1, 2)


def _chair(clay):
    half, seat, back = clay.between(0.2, 0.27), clay.between(0.4, 0.5), clay.between(0.4, 0.6)
    _four_legs(clay, half, half, seat)
    for side in SIDES:
        _block(clay, at(side * (half - 0.02), seat + back / 2, 0.02 - half), (0.02, back / 2, 0.02))
    panel = back * clay.between(0.12, 0.4)
    _block(clay, at(0, seat + back - panel, 0.02 - half), (half, panel, 0.012))
    return seat + back


def _stool(clay):
    height, radius = clay.between(0.4, 0.75), clay.between(0.15, 0.2)
    _lathe(clay, (height, radius), (height + 0.05, radius))
    for angle in shapes.circle(clay.pick(3, 4)):
        out = radius * at(np.sin(angle), 0, np.cos(angle))
        clay.strand([1.3 * out, 0.65 * out + height * Y], 0.02)
    return height


def _sword(clay):
    length, width = clay.between(0.6, 1.1), clay.between(0.022, 0.06)
    sections = [
        (0.2, width, 0.007, 0),
        (0.1 + length, 0.85 * width, 0.006, 0),
        (0.2 + length, 0.002, 0.001, 0),
    ]
    clay.pieces.append(shapes.loft(sections, sides=4))
    guard = clay.between(0.08, 0.18) * X
    clay.strand([0.22 * Y - guard, 0.2 * Y, 0.22 * Y + guard], 0.015)
    clay.strand([0 * Y, 0.2 * Y], 0.016)
    clay.ball(0 * Y, 0.03)
    return length + 0.2


def _axe(clay):
    length, blade = clay.between(0.6, 1.1), clay.between(0.15, 0.25)
    clay.strand([0 * Y, length * Y], 0.02)
    for side in SIDES[: clay.pick(1, 2)]:
        outline = [(0, 0.04), (1, 0.13), (1.15, 0), (1, -0.13), (0, -0.04)]
        clay.membrane([at(side * blade * x, length - 0.1 + y, 0) for x, y in outline], 0.01)
    return length


def _bottle(clay):
    radius, body = clay.between(0.12, 0.25), clay.between(0.45, 0.65)
    _lathe(
        clay,
        (0, 0.9 * radius),
        (0.03, radius),
        (body, radius),
        (body + 0.15, 0.05),
        (0.96, 0.05),
        (1, 0.06),
    )
    return clay.between(0.2, 0.4)


def _box(clay):
    halves = clay.random.uniform(0.25, 0.6, 3)
    _block(clay, 0 * Y, halves)
    _block(clay, halves[1] * Y, halves * at(1.05, 0.12, 1.05))
    return clay.between(0.4, 1.2)


def _barrel(clay):
    radius = clay.between(0.3, 0.42)
    _lathe(clay, *((y, radius * (1 - 0.8 * (y - 0.5) ** 2)) for y in np.linspace(0, 1, 7)))
    for y in (0.2, 0.77):
        _lathe(clay, (y, 0.96 * radius), (y + 0.04, 0.96 * radius))
    return clay.between(0.7, 1.2)


def _tree(clay):
    height, radius = clay.between(1, 2), clay.between(0.1, 0.2)
    _lathe(clay, (0, 1.6 * radius), (0.2, radius), (height, 0.8 * radius))
    leafy = clay.chance(0.6)
    for angle in shapes.circle(clay.pick(3, 4, 5)):
        out = clay.between(0.5, 1) * at(np.sin(angle), 0, np.cos(angle))
        fork = height * clay.between(0.7, 1) * Y
        tip = fork + out + clay.between(0.6, 1.2) * Y
        clay.strand([fork, fork + 0.6 * out + 0.3 * Y, tip], radius * np.array([0.6, 0.4, 0.15]))
        if leafy:
            clay.ball(tip, clay.between(0.5, 0.8))
    return clay.between(3, 7)


def _lamp(clay):
    height, shade = clay.between(0.5, 1.5), clay.between(0.15, 0.26)
    _lathe(clay, (0, 0.15), (0.03, 0.15), (0.06, 0.015), (height, 0.015))
    _lathe(clay, (height - 0.05, shade), (height + 0.22, 0.55 * shade))
    return height + 0.2


def _mug(clay):
    radius = clay.between(0.32, 0.5)
    _lathe(clay, (0, radius), (1, radius), (1, 0.88 * radius), (0.1, 0.88 * radius))
    arc = np.linspace(0, np.pi, 7)
    clay.strand([at(radius + 0.3 * np.sin(a), 0.5 + 0.3 * np.cos(a), 0) for a in arc], 0.05)
    return clay.between(0.1, 0.2)


def _ladder(clay):
    rungs, half = clay.pick(5, 7, 9), clay.between(0.18, 0.26)
    for side in SIDES:
        _block(clay, at(side * half, 0.15 * (rungs + 1), 0), (0.02, 0.15 * (rungs + 1), 0.035))
    for rung in range(1, rungs + 1):
        clay.strand([at(-half, 0.3 * rung, 0), at(half, 0.3 * rung, 0)], 0.016)
    return 0.3 * (rungs + 1)


def _rock(clay):
    for _ in range(5):
        clay.ball(
            clay.random.uniform(-0.4, 0.4, 3) * (X + 0.4 * Y + Z), clay.random.uniform(0.35, 0.7, 3)
        )
    return clay.between(0.5, 2)


THINGS = {
    "table": _table,
    "chair": _chair,
    "stool": _stool,
    "sword": _sword,
    "axe": _axe,
    "bottle": _bottle,
    "box": _box,
    "barrel": _barrel,
    "tree": _tree,
    "lamp": _lamp,
    "mug": _mug,
    "ladder": _ladder,
    "rock": _rock,
}
