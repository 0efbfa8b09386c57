"""Static creatures made of overlapping balls and tubes, facing +Z, with joints at known places."""

import numpy as np

from npckit.core.character import Character
from npckit.core.mesh import Mesh
from npckit.samples import shapes


def ball(place, radii):
    return shapes.ellipsoid(radii, sides=16, rings=9).placed(place)


def limb(path, radii):
    """Tubes from each point of `path` to the next, with a ball at each point."""
    radii = np.broadcast_to(radii, len(path))
    tubes = [shapes.tube(path[i : i + 2], radii[i : i + 2], sides=10) for i in range(len(path) - 1)]
    return tubes + [ball(place, radius) for place, radius in zip(path, radii, strict=True)]


def both(parts):
    return [*parts, *(part.mirrored() for part in parts)]


def statue(name, parts):
    meshes = (Mesh(f"part{i}", part.positions, part.triangles) for i, part in enumerate(parts))
    return Character(name, meshes=tuple(meshes))


ARMS = {
    "t": [(0.19, 1.45, 0), (0.47, 1.45, 0), (0.73, 1.45, 0), (0.88, 1.45, 0)],
    "a": [(0.19, 1.45, 0), (0.39, 1.25, 0), (0.57, 1.07, 0), (0.68, 0.96, 0)],
    "hanging": [(0.2, 1.45, 0), (0.25, 1.17, 0), (0.27, 0.91, 0), (0.27, 0.77, 0)],
    "touching": [(0.19, 1.45, 0), (0.24, 1.17, 0), (0.215, 0.91, 0), (0.2, 0.77, 0)],
    "pressed": [(0.18, 1.45, 0), (0.18, 1.17, 0), (0.19, 0.91, 0), (0.19, 0.77, 0)],
}


def person(arms="t", *, stance=0.12, stride=0.0, extras=()):
    """1.8 m high, with hips at 0.94, knees at 0.51, ankles at 0.09 and the head from 1.57."""

    def leg(ahead):
        path = [(0.09, 0.94, 0), (stance, 0.51, ahead / 2), (stance, 0.07, ahead)]
        return [
            *limb(path, [0.085, 0.06, 0.045]),
            ball((stance, 0.04, ahead + 0.06), (0.05, 0.04, 0.13)),
        ]

    trunk = shapes.loft(
        [
            (0.86, 0.13, 0.08, 0),
            (0.95, 0.17, 0.11, 0),
            (1.15, 0.14, 0.1, 0),
            (1.4, 0.17, 0.12, 0),
            (1.5, 0.14, 0.07, 0),
        ],
        sides=16,
    )
    head = [*limb([(0, 1.48, 0), (0, 1.62, 0)], 0.05), ball((0, 1.68, 0.01), (0.09, 0.12, 0.1))]
    legs = [*leg(stride), *(part.mirrored() for part in leg(-stride))]
    arm = limb(ARMS[arms], [0.055, 0.045, 0.03, 0.04])
    return statue("person", [trunk, *head, *legs, *both(arm), *extras])


def imp(*, tail=True):
    """One metre high: a large head with long ears, short legs and a tail on the ground."""
    leg = [
        *limb([(0.09, 0.25, 0), (0.11, 0.05, 0)], [0.07, 0.05]),
        ball((0.11, 0.035, 0.04), (0.055, 0.035, 0.1)),
    ]
    arm = limb([(0.14, 0.52, 0), (0.36, 0.36, 0)], [0.05, 0.04])
    ear = limb([(0.15, 0.85, 0), (0.42, 0.95, 0)], [0.045, 0.015])
    parts = [
        ball((0, 0.39, 0), (0.18, 0.22, 0.15)),
        ball((0, 0.79, 0.02), 0.21),
        *both(leg + arm + ear),
    ]
    if tail:
        parts += limb([(0, 0.28, -0.08), (0, 0.12, -0.3), (0, 0.025, -0.6)], [0.08, 0.055, 0.025])
    return statue("imp", parts)


def fowl(*, spread):
    """A level body on thin legs, with wings spread or folded against it."""
    leg = limb([(0.08, 0.35, 0), (0.08, 0.2, -0.04), (0.08, 0.02, 0), (0.08, 0.02, 0.11)], 0.02)
    wing = (
        ball((0.42, 0.54, 0.05), (0.36, 0.02, 0.13))
        if spread
        else ball((0.17, 0.48, -0.04), (0.04, 0.11, 0.22))
    )
    head = [*limb([(0, 0.52, 0.18), (0, 0.72, 0.3)], [0.08, 0.05]), ball((0, 0.76, 0.32), 0.09)]
    beak = limb([(0, 0.75, 0.38), (0, 0.73, 0.5)], [0.03, 0.005])
    fan = ball((0, 0.52, -0.38), (0.1, 0.025, 0.18))
    return statue(
        "fowl", [ball((0, 0.46, 0), (0.17, 0.16, 0.28)), *head, *beak, fan, *both([*leg, wing])]
    )


def ox(*, tail=True):
    """Legs at z = 0.45 and -0.45 under a barrel, a horned head, and a tail that hangs."""
    legs = [
        part
        for z in (0.45, -0.45)
        for part in limb([(0.17, 0.8, z), (0.17, 0.4, z), (0.17, 0.06, z)], [0.12, 0.07, 0.06])
    ]
    horn = limb([(0.1, 1.2, 0.95), (0.35, 1.3, 1.0), (0.4, 1.5, 1.05)], [0.04, 0.03, 0.01])
    head = [
        *limb([(0, 0.95, 0.55), (0, 1.08, 0.85)], [0.2, 0.12]),
        ball((0, 1.1, 1.03), (0.16, 0.17, 0.24)),
    ]
    parts = [ball((0, 0.88, 0), (0.3, 0.32, 0.75)), *head, *both(legs + horn)]
    if tail:
        parts += limb([(0, 1.0, -0.65), (0, 0.95, -0.84), (0, 0.4, -0.88)], 0.03)
    return statue("ox", parts)


def tortoise(*, clearance=0.08):
    """A broad shell on splayed legs. With no `clearance` its belly lies on the ground."""
    y = clearance + 0.17
    legs = [
        part
        for z in (0.24, -0.24)
        for part in limb(
            [(0.2, y - 0.06, z), (0.38, y - 0.08, 1.4 * z), (0.44, 0.06, 1.6 * z)], 0.06
        )
    ]
    head = [
        *limb([(0, y, 0.35), (0, y + 0.05, 0.58)], 0.06),
        ball((0, y + 0.06, 0.65), (0.09, 0.085, 0.11)),
    ]
    shell = [ball((0, y, 0), (0.36, 0.17, 0.45)), ball((0, y + 0.08, 0), (0.3, 0.22, 0.38))]
    return statue("tortoise", [*shell, *head, *both(legs)])


def cape():
    return ball((0, 0.8, -0.13), (0.3, 0.72, 0.02))


def robe():
    return shapes.loft([(0, 0.3, 0.25, 0), (1.0, 0.18, 0.13, 0)], sides=16)


def staff():
    """Held upright in the left hand of the A-pose, with its foot on the ground."""
    return shapes.tube([(0.66, 0, 0.02), (0.66, 1.75, 0.02)], 0.02)


def octopus():
    """Eight arms that lie on the ground under a round head."""
    course = [(0.12, 0.4), (0.3, 0.2), (0.55, 0.07), (0.85, 0.04), (1.05, 0.08)]
    arms = [
        shapes.tube(
            [(r * np.sin(a), y, r * np.cos(a)) for r, y in course], np.linspace(0.08, 0.02, 5)
        )
        for a in shapes.circle(8) + np.pi / 8
    ]
    head = [ball((0, 0.68, 0), (0.3, 0.4, 0.32)), *both([ball((0.15, 0.55, 0.26), 0.07)])]
    return statue("octopus", [*head, *arms])


def coiled_snake(turns=1.3):
    """A flat spiral, with its head outermost."""
    along = np.linspace(0, 1, 60)
    angles, radii = 2 * np.pi * turns * along, 0.6 - 0.35 * along
    girths = 0.05 * np.interp(along, (0, 0.3, 0.7, 1), (0.8, 1, 0.9, 0.25))
    path = np.column_stack([radii * np.cos(angles), girths, -radii * np.sin(angles)])
    head = ball((0.6, 0.06, 0.07), (0.075, 0.06, 0.12))
    return statue("snake", [shapes.tube(path, girths), head])
