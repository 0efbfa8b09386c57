"""Each kind of creature. A builder fills its clay, and returns the plan and the size in metres."""

from functools import partial

import numpy as np

from support.bodies import parts
from support.bodies.clay import X, Y, Z
from support.bodies.parts import SIDES, at, outward, toward


def _stride(clay):
    return clay.between(0.15, 0.32) if clay.chance(0.3) else 0.0


def _drop(clay):
    """Choose a T-pose, an A-pose or hanging arms, in degrees below level."""
    return clay.pick(clay.between(0, 6), clay.between(30, 55), clay.between(70, 78))


def _torso(clay, hips, length, width, skull):
    """Add an upright trunk, neck and face. Returns the left shoulder and the skull's centre."""
    belly, depth = clay.between(0.75, 1.1), width * clay.between(0.62, 0.85)
    for level, wide, tall in ((0.03, 0.95, 0.24), (0.36, belly, 0.36), (0.72, 1.05, 0.32)):
        clay.ball(hips + level * length * Y, (wide * width, tall * length, wide * depth))
    for level in (0, 0.22, 0.45, 0.68):
        clay.joint("spine", hips + level * length * Y)
    throat = min(0.5 * skull, 0.45 * width)
    base, rise = hips + 0.98 * length * Y, clay.between(78, 90)
    head = parts.neck(clay, base, length * clay.between(0.12, 0.2), rise, (throat, throat), skull)
    return hips + at(1.15 * width, 0.87 * length, 0), head


def _person(clay, seed, *, second_arms=False, wings=False):
    leg, trunk = clay.between(0.75, 1.0), clay.between(0.5, 0.62)
    width, skull = clay.between(0.14, 0.21), clay.between(0.1, 0.15)
    stride, drop = _stride(clay), _drop(clay)
    clay.fingers = clay.pick(5, 5, 5, 4, 4, 3, 2, 0)
    shoulder, head = _torso(clay, (leg + 0.04) * Y, trunk, width, skull)
    parts.face(clay, head, skull)
    parts.ears(clay, head, skull, clay.pick(0.35, 0.35, 0.65), 5)
    parts.flat_legs(clay, at(0.55 * width, leg, 0), 0.5 * width, clay.between(0.22, 0.3), stride)
    length, radius = clay.between(0.5, 0.64), width * clay.between(0.25, 0.33)
    hand = clay.between(0.34, 0.44)
    if second_arms:
        drop = clay.between(-15, 20)
        lower = shoulder - at(0.15 * width, trunk * clay.between(0.3, 0.4), 0)
        parts.arms(clay, lower, 0.9 * length, 0.9 * radius, drop + clay.between(18, 35), hand=hand)
    parts.arms(clay, shoulder, length, radius, drop, hand=hand, swing=stride * (drop > 25))
    if wings:
        build = (parts.bat_wings, parts.feathered_wings)[seed // 2 % 2]
        root = shoulder * at(0.35, 1, 1) - at(0, 0.04, 0.65 * width)
        build(clay, root, clay.between(0.85, 1.35), clay.between(15, 40), toward(-110))
        if build is parts.bat_wings:
            parts.horns(clay, head, skull)
            parts.tail(clay, at(0, leg, -0.5 * width), clay.between(0.6, 1), 0.04, -45, 60)
    elif clay.chance(0.4):
        clay.ball(head + skull * at(0, 0.3, -0.2), 1.02 * skull, loose=True)
        knot = head + skull * at(0, 0.5, -1.1)
        path = [knot, knot + skull * at(0, -0.9, -0.7), knot + skull * at(0, -2.2, -0.8)]
        clay.chain("hair", path, skull * np.array([0.3, 0.35, 0.12]), loose=True)
    return "biped_winged" if wings else "humanoid", clay.between(1.6, 2.4)


def _imp(clay, seed):
    leg, trunk = clay.between(0.18, 0.32), clay.between(0.26, 0.36)
    width, skull = clay.between(0.12, 0.17), clay.between(0.17, 0.26)
    clay.fingers = clay.pick(4, 4, 3, 2, 0)
    shoulder, head = _torso(clay, (leg + 0.03) * Y, trunk, width, skull)
    head = head + 0.25 * skull * Y
    parts.face(clay, head, skull, muzzle=clay.pick(0, 0, 0.45))
    parts.ears(clay, head, skull, clay.between(1, 1.9), clay.pick(5, 20, 35, 65))
    foot = clay.between(0.14, 0.2)
    parts.flat_legs(clay, at(0.55 * width, leg, 0), 0.43 * width, foot, _stride(clay))
    length = clay.between(0.16, 0.26)
    parts.arms(clay, shoulder, length, clay.between(0.03, 0.04), min(_drop(clay), 60), hand=0.55)
    if seed % 3 == 0:
        parts.tail(clay, at(0, leg + 0.02, -0.5 * width), clay.between(0.25, 0.5), 0.03, -25, 70)
    return "biped_short", clay.between(0.7, 1.3)


def _barrel(clay, hips, chest, radius, narrow=0.85):
    """Add a trunk from `hips` to `chest`, whose width is `narrow` times its depth."""
    count = 4 if np.linalg.norm(chest - hips) > 3 * radius else 3
    path = np.linspace(hips, chest, count)
    for place in path:
        clay.joint("spine", place + 0.2 * radius * Y)
    waist = clay.between(0.82, 1.08)
    for place, girth in zip(
        np.linspace(hips, chest, 5), (0.92, waist, waist, 1.05, 1), strict=True
    ):
        reach = max(radius, 0.36 * np.linalg.norm(chest - hips))
        clay.ball(place, (narrow * girth * radius, girth * radius, reach))


def _theropod(clay, seed):
    radius, skull = clay.between(0.22, 0.34), clay.between(0.14, 0.24)
    hips = 1.05 * Y
    chest = hips + clay.between(0.55, 0.8) * toward(clay.between(0, 35))
    _barrel(clay, hips, chest, radius)
    radii, base = (0.62 * radius, 0.65 * skull), chest + 0.7 * radius * toward(30)
    head = parts.neck(clay, base, clay.between(0.25, 0.6), clay.between(30, 65), radii, skull)
    parts.face(clay, head, skull, muzzle=clay.between(1, 1.7))
    length, rise = clay.between(1.3, 2.2), clay.between(-20, 5)
    parts.tail(clay, hips - 0.7 * radius * Z, length, 0.7 * radius, rise, 15, tip=0.12)
    hip, stride = at(0.8 * radius, 1, 0), _stride(clay)
    parts.beast_legs(clay, hip, 0.62 * radius, hind=True, stride=stride, foot="claws", crouch=0.18)
    clay.fingers = (3, 3, 0)[seed % 3]
    shoulder = chest + radius * at(0.75, -0.35, 0.3)
    length, drop = clay.between(0.28, 0.5), clay.between(35, 65)
    parts.arms(clay, shoulder, length, 0.05, drop, ahead=0.7, hand=0.45, collar=False)
    return "biped_short", clay.between(2, 7)


def _bird(clay, seed):
    leg, radius = clay.between(0.28, 0.6), clay.between(0.14, 0.2)
    skull = radius * clay.between(0.42, 0.65)
    hips = at(0, leg + 0.4 * radius, 0)
    chest = hips + clay.between(0.2, 0.3) * toward(clay.between(5, 40))
    _barrel(clay, hips - 0.06 * Z, chest, radius, 0.92)
    length = clay.between(0.25, 0.45) if seed % 3 == 0 else clay.between(0.08, 0.16)
    base, radii = chest + 0.7 * radius * toward(40), (0.5 * radius, 0.6 * skull)
    head = parts.neck(clay, base, length, clay.between(35, 75), radii, skull)
    parts.face(clay, head, skull, muzzle=clay.between(1.1, 2.2), tip=0.14)
    rump, fan = (
        hips - (0.06 + 0.7 * radius) * Z,
        clay.between(0.25, 0.45) * toward(clay.between(160, 195)),
    )
    for splay in (-0.3, -0.1, 0.1, 0.3):
        clay.blade(rump, rump + fan - splay * fan[2] * X, 0.045, 0.012, Y, loose=True)
    clay.joint("tail", rump)
    clay.joint("tail", rump + fan / 2)
    hip = at(0.5 * radius, leg, 0.04)
    parts.beast_legs(
        clay, hip, 0.36 * radius, hind=True, stride=_stride(clay), slim=0.3, foot="claws"
    )
    root = chest + radius * at(0.7, 0.45, 0)
    parts.feathered_wings(clay, root, clay.between(0.6, 1.15), clay.between(-5, 30), -Z)
    return "avian_grounded", clay.between(0.6, 2.5)


# Ranges of: the trunk's length and radius, the neck's length and rise, the skull's radius, the
# muzzle in radii, and the tail's length. The hips are 1 above the ground.
_BEASTS = {
    "horse": (
        (0.85, 1.1),
        (0.24, 0.3),
        (0.45, 0.7),
        (40, 62),
        (0.12, 0.15),
        (1.6, 2.2),
        (0.6, 0.8),
    ),
    "cat": ((0.9, 1.4), (0.46, 0.56), (0.15, 0.25), (35, 55), (0.6, 0.82), (0.3, 0.4), (1.1, 1.8)),
    "dog": ((0.95, 1.3), (0.25, 0.33), (0.25, 0.4), (20, 50), (0.18, 0.24), (0.9, 1.4), (0.6, 1.1)),
    "ox": ((1.1, 1.5), (0.4, 0.5), (0.2, 0.35), (0, 25), (0.22, 0.29), (0.8, 1.2), (0.3, 0.8)),
    "dragon": ((1.1, 1.6), (0.32, 0.44), (0.6, 1.2), (25, 60), (0.2, 0.28), (1.2, 1.8), (1.8, 2.8)),
}


def _beast_body(clay, build):
    """Add a trunk on four legs, and a tail. Returns the chest, its radius and the head's sizes."""
    length, radius, *head, tail = (clay.between(*ends) for ends in _BEASTS[build])
    hips, chest = 1.05 * Y, at(0, clay.between(1, 1.12), length)
    _barrel(clay, hips, chest, radius)
    stride, thigh = _stride(clay), radius * clay.between(0.44, 0.54)
    foot = {"horse": "hoof", "ox": "hoof", "dragon": "claws"}.get(build, "paw")
    slim = {"horse": 0.36, "cat": 0.68}.get(build, 0.46)
    legs = partial(parts.beast_legs, clay, slim=slim, foot=foot)
    legs(at(0.56 * radius, 1, -0.1 * radius), thigh, hind=True, stride=stride)
    legs(chest + radius * at(0.56, -0.25, 0.1), 0.88 * thigh, hind=False, stride=-stride)
    if build == "dragon":
        parts.tail(clay, hips - 0.7 * radius * Z, tail, 0.6 * radius, -15, 25, tip=0.12)
    else:
        rise, curl = (-35, -55) if foot == "hoof" else (clay.between(-30, 45), clay.between(0, 50))
        base = hips + at(0, 0.45 * radius, -0.8 * max(radius, 0.36 * length))
        parts.tail(clay, base, tail, radius * clay.between(0.13, 0.24), rise, curl, tip=0.6)
    return chest, radius, head


def _beast(clay, build):
    chest, radius, (length, rise, skull, muzzle) = _beast_body(clay, build)
    radii = (0.68 * radius, min(0.75 * skull, 0.6 * radius))
    head = parts.neck(clay, chest + 0.65 * radius * toward(35), length, rise, radii, skull)
    parts.face(clay, head, skull, muzzle=muzzle, droop=35 if build in ("horse", "ox") else 10)
    if build != "dragon":
        parts.ears(clay, head, skull, clay.between(0.6, 1.1), 10 if build == "ox" else 58)
    if build in ("ox", "dragon") or (build == "horse" and clay.chance(0.4)):
        parts.horns(clay, head, skull)
    return chest, radius


def _crocodile(clay):
    radius, length = clay.between(0.17, 0.24), clay.between(0.8, 1.2)
    hips = radius * clay.between(1.25, 1.7) * Y
    chest, skull, stride = hips + length * Z, radius * clay.between(0.75, 0.9), _stride(clay)
    _barrel(clay, hips, chest, radius, clay.between(1.15, 1.45))
    head = parts.neck(clay, chest + radius * Z, 0.25, 12, (0.85 * radius, 0.8 * skull), skull)
    parts.face(clay, head, skull, muzzle=clay.between(1.4, 3), droop=-5)
    parts.tail(clay, hips - radius * Z, clay.between(1.1, 1.8), 0.8 * radius, -6, tip=0.15)
    reach = radius * clay.between(1, 1.5)
    for place, hind, step in ((hips, True, stride), (chest, False, -stride)):
        hip = place + radius * at(0.9, -0.2, 0)
        parts.sprawling_legs(clay, hip, 0.42 * radius, reach, hind=hind, stride=step)


def _quadruped(clay, seed):
    build = ("horse", "cat", "crocodile", "ox", "cat", "dog", "dog", "crocodile")[seed % 8]
    if build == "crocodile":
        _crocodile(clay)
    else:
        _beast(clay, build)
    return "quadruped_heavy", clay.between(0.5, 0.9) if build == "cat" else clay.between(1.5, 3.5)


def _winged_quadruped(clay, seed):
    build = ("dragon", "dragon", "horse", "dog", "dragon")[seed % 5]
    chest, radius = _beast(clay, build)
    wings = parts.bat_wings if build == "dragon" else parts.feathered_wings
    wings(
        clay, chest + radius * at(0.5, 0.65, -0.2), clay.between(1.4, 2.5), clay.between(5, 50), -Z
    )
    return "quadruped_winged", clay.between(3, 8)


def _centaur(clay, seed):
    chest, radius, _ = _beast_body(clay, "ox" if seed % 3 == 2 else "horse")
    skull, width = clay.between(0.11, 0.14), clay.between(0.17, 0.21)
    shoulder, head = _torso(
        clay, chest + radius * at(0, 0.7, 0.55), clay.between(0.5, 0.62), width, skull
    )
    parts.face(clay, head, skull)
    parts.ears(clay, head, skull, 0.6, 20)
    clay.fingers = clay.pick(5, 5, 4, 2)
    parts.arms(clay, shoulder, clay.between(0.52, 0.62), 0.055, min(_drop(clay), 60), hand=0.4)
    return "quadruped_heavy", clay.between(2, 2.8)


def _abdomen(clay, waist, length, radius, rise):
    along = toward(180 - rise)
    clay.blade(waist, waist + length * along, radius, 0.9 * radius, Y)
    clay.joint("abdomen", waist)
    clay.joint("abdomen", waist + 0.5 * length * along)


def _insect(clay, seed):
    radius, length = clay.between(0.11, 0.17), clay.between(0.2, 0.3)
    thorax, skull = clay.between(0.26, 0.42) * Y, clay.between(0.1, 0.16)
    clay.ball(thorax, (radius, radius, length))
    clay.joint("spine", thorax - 0.5 * length * Z)
    clay.joint("spine", thorax + 0.4 * length * Z)
    _abdomen(
        clay,
        thorax - 0.85 * length * Z,
        clay.between(0.4, 0.75),
        clay.between(0.13, 0.22),
        clay.between(-5, 15),
    )
    head = thorax + length * Z + 0.7 * skull * toward(20)
    clay.joint("head", thorax + 0.95 * length * Z)
    clay.ball(head, skull)
    parts.eyes(clay, head, skull, apart=1.0, size=0.42)
    parts.antennae(clay, head, skull, clay.between(0.25, 0.6))
    _fangs(clay, head, skull)
    hips = [thorax + at(0.65 * radius, -0.4 * radius, z * length) for z in (0.55, 0, -0.55)]
    fan, reach = clay.between(30, 50), clay.between(0.45, 0.75)
    thick, arch = clay.between(0.022, 0.036), clay.between(0.08, 0.3)
    parts.jointed_legs(clay, hips, (fan, -5, -fan), reach, thick, arch, _stride(clay))
    if seed // 2 % 2 == 0:
        lobes = [(clay.between(-0.8, -0.1), 1, clay.between(0.13, 0.2))]
        root = thorax + radius * at(0.4, 0.8, 0.3)
        parts.insect_wings(clay, root, clay.between(0.6, 1), clay.between(20, 45), lobes)
    return "hexapod", clay.between(0.5, 2)


def _fangs(clay, head, radius):
    for side in SIDES:
        path = head + radius * np.array(
            [(0.35, -0.35, 0.7), (0.42, -0.55, 1.2), (0.15, -0.85, 1.4)]
        ) * at(side, 1, 1)
        clay.strand(path, radius * np.array([0.2, 0.15, 0.04]), loose=True)


def _spider(clay, seed):
    radius = clay.between(0.15, 0.22)
    thorax, skull = clay.between(0.25, 0.42) * Y, radius * clay.between(0.55, 0.7)
    clay.ball(thorax, radius * at(1, 0.75, 1.3))
    clay.joint("spine", thorax)
    girth = clay.between(0.17, 0.3)
    _abdomen(
        clay, thorax - 1.1 * radius * Z, girth * clay.between(2, 2.8), girth, clay.between(5, 25)
    )
    head = thorax + radius * at(0, 0.1, 1.3)
    clay.joint("head", thorax + 0.9 * radius * Z)
    clay.ball(head, skull)
    parts.eyes(clay, head, skull, apart=0.3, size=0.26)
    parts.eyes(clay, head, skull, apart=1.0, size=0.18)
    _fangs(clay, head, skull)
    headings = clay.between(48, 62) * np.array([1, 0.36, -0.3, -0.9])
    hips = [thorax + radius * at(0.8 * np.cos(a), -0.15, np.sin(a)) for a in np.radians(headings)]
    reach, thick = clay.between(0.7, 1.3), clay.between(0.04, 0.05) if seed % 3 == 0 else 0.026
    parts.jointed_legs(clay, hips, headings, reach, thick, clay.between(0.15, 0.4), _stride(clay))
    return "octopod", clay.between(0.6, 3)


def _serpent(clay, seed):
    """Straight, wavy or reared."""
    count, radius = 16, clay.between(0.018, 0.036)
    along = np.linspace(0, 1, count)
    sway = clay.between(0.6, 1.1) * (seed % 3 == 1 or (seed % 3 == 2 and clay.chance(0.5)))
    yaw = sway * np.sin(2 * np.pi * clay.between(1.2, 2.2) * (1 - along))
    pitch = np.radians(clay.between(65, 95)) * np.interp(
        along, (0.55, 0.72, 0.9, 1), (0, 1, 1, 0.3)
    )
    pitch *= seed % 3 == 2
    yaw *= np.cos(pitch)
    steps = np.column_stack(
        [np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)]
    )
    radii = radius * np.interp(along, (0, 0.35, 0.7, 1), (0.2, 0.9, 1, 0.75))
    path = np.cumsum(steps, axis=0) / count + radii[:, None] * Y
    path -= path.mean(axis=0) * at(1, 0, 1)
    skull = radius * clay.between(1.15, 1.5)
    path[-1, 1] = max(path[-1, 1], 1.8 * skull)
    clay.chain("spine", path[::-1], radii[::-1])
    parts.face(
        clay, path[-1] + 0.6 * skull * Z, skull, muzzle=clay.between(0.7, 1.1), tip=0.5, droop=0
    )
    return "serpent", clay.between(1.5, 5)


def _swimmer(clay, seed):
    """A fish with an upright tail fin, or a whale with flukes and long flippers."""
    whale = seed % 3 == 1
    depth = clay.between(0.1, 0.14) if whale else clay.between(0.1, 0.22)
    width = depth * (clay.between(0.9, 1.1) if whale else clay.between(0.4, 0.7))
    for z, girth, reach in ((0.14, 1, 0.36), (-0.1, 0.72, 0.3), (-0.32, 0.32, 0.2)):
        clay.ball(z * Z, (girth * width, girth * depth, reach))
    for z in np.linspace(0.3, -0.48, 7):
        clay.joint("spine", z * Z)
    fin, flat, spread = clay.between(0.13, 0.22), Y if whale else X, X if whale else Y
    length, drop = (
        clay.between(0.2, 0.34) if whale else clay.between(0.12, 0.22),
        clay.between(15, 45),
    )
    for side in SIDES:
        clay.ball(at(0.62 * side * width, 0.2 * depth, 0.39), 0.018, loose=True)
        clay.blade(-0.46 * Z, -0.62 * Z + side * fin * spread, 0.05, 0.012, flat)
        root = at(0.75 * side * width, -0.4 * depth, 0.2)
        tip = root + length * outward(side, -drop, -0.55)
        clay.blade(root, tip, 0.22 * length, 0.012, outward(side, 90 - drop))
        clay.joint("fin", root, side)
        clay.joint("fin", (root + tip) / 2, side)
    back = at(0, depth + (0.03 if whale else clay.between(0.07, 0.15)), -0.1)
    clay.blade(at(0, 0.6 * depth, 0.08), back, 0.06, 0.012, X)
    clay.open_mouth = clay.chance(0.4)
    hinge, chin = (
        at(0, -0.5 * depth, 0.28),
        at(0, -(0.95 if clay.open_mouth else 0.3) * depth, 0.47),
    )
    clay.blade(hinge, chin, 0.55 * width, 0.2 * depth, Y)
    if clay.open_mouth:
        clay.joint("jaw", hinge)
    return "swimmer", clay.between(5, 12) if whale else clay.between(0.4, 3)


def _flyer(clay, seed):
    """A butterfly, or a round bat with no legs."""
    if seed // 2 % 2 == 0:
        radius = clay.between(0.055, 0.09)
        clay.ball(0 * Y, (radius, radius, 0.15))
        clay.joint("spine", 0 * Y)
        _abdomen(clay, -0.12 * Z, clay.between(0.3, 0.45), 0.8 * radius, -8)
        head = (0.14 + 0.7 * radius) * Z
        clay.joint("head", 0.14 * Z)
        clay.ball(head, radius)
        parts.eyes(clay, head, radius, apart=1.0, size=0.42)
        parts.antennae(clay, head, radius, clay.between(0.25, 0.4))
        lobes = [(0.4, 1, clay.between(0.24, 0.32)), (-0.6, clay.between(0.7, 0.85), 0.25)]
        parts.insect_wings(
            clay, radius * at(0.6, 0.5, 0), clay.between(0.6, 0.9), clay.between(0, 35), lobes
        )
    else:
        radius, skull = clay.between(0.15, 0.22), clay.between(0.12, 0.18)
        clay.ball(0 * Y, radius * at(1, 1.3, 0.95))
        clay.joint("spine", -0.6 * radius * Y)
        clay.joint("spine", 0.3 * radius * Y)
        head = parts.neck(clay, radius * Y, 0.05, 70, (0.6 * skull, 0.6 * skull), skull)
        parts.face(clay, head, skull, muzzle=0.5)
        parts.ears(clay, head, skull, clay.between(0.9, 1.5), 60)
        trailing = toward(-clay.between(105, 160))
        parts.bat_wings(
            clay, radius * at(0.75, 0.6, -0.1), clay.between(0.6, 1), clay.between(0, 25), trailing
        )
    return "flyer", clay.between(0.4, 1.6)


def _floater(clay, seed):
    """A ghost, which ends in a wisp or in a hem."""
    radius = clay.between(0.2, 0.3)
    skull, chest = radius * clay.between(0.8, 1.05), Y
    head = chest + (0.6 * radius + 0.7 * skull) * Y
    parts.face(clay, head, skull)
    clay.joint("head", chest + 0.7 * radius * Y)
    if seed % 3:
        path = chest + np.array(
            [(0, 0, 0), (0, -0.28, 0), (0, -0.52, -0.08), (0, -0.7, -0.22), (0, -0.76, -0.4)]
        ) * clay.between(0.9, 1.3)
        clay.chain("spine", path, radius * np.array([1, 0.85, 0.55, 0.28, 0.08]))
    else:
        path = np.linspace(chest, chest - clay.between(0.4, 0.6) * Y, 3)
        clay.chain("spine", path, radius * np.array([0.95, 1.05, 1.15]))
        clay.joint("spine", path[-1])
        for angle in np.linspace(0, 2 * np.pi, 8)[1:]:
            out = radius * at(np.sin(angle), 0, np.cos(angle))
            clay.strand(
                [path[-1] + 0.65 * out, path[-1] + out - radius * Y], radius * np.array([0.5, 0.22])
            )
    clay.fingers = clay.pick(4, 4, 3, 2, 0)
    shoulder, drop = chest + radius * at(0.9, 0.2, 0), min(_drop(clay), 40)
    parts.arms(
        clay,
        shoulder,
        clay.between(0.35, 0.6),
        clay.between(0.055, 0.075),
        drop,
        ahead=clay.between(0, 0.5),
        hand=0.5,
    )
    return "blob", clay.between(1, 2)


def _slime(clay, seed):
    height = clay.between(0.7, 1.2)
    clay.ball(0.3 * Y, (clay.between(1.05, 1.25), 0.32, clay.between(1.05, 1.2)))
    clay.ball(0.8 * height * Y, (1, 0.8 * height, 1))
    if seed % 3 == 0:
        clay.strand([1.2 * height * Y, at(0, 1.6 * height + 0.35, -0.15)], [0.45, 0.08])
    size = clay.between(0.14, 0.26)
    for side in SIDES:
        clay.ball(at(0.36 * side, 1.05 * height, 0.84), size, loose=True)
    smile = [
        at(x, 0.68 * height + 0.8 * x * x, np.sqrt(0.98 - x * x)) for x in (-0.3, -0.12, 0.12, 0.3)
    ]
    clay.strand(smile, 0.04, loose=True)
    for level in (0.25, 0.7, 1.15):
        clay.joint("spine", level * height * Y)
    return "blob", clay.between(0.4, 1.5)


KINDS = {
    "human": _person,
    "imp": _imp,
    "four_armed": partial(_person, second_arms=True),
    "winged_biped": partial(_person, wings=True),
    "theropod": _theropod,
    "bird": _bird,
    "quadruped": _quadruped,
    "winged_quadruped": _winged_quadruped,
    "centaur": _centaur,
    "six_legs": _insect,
    "eight_legs": _spider,
    "serpent": _serpent,
    "swimmer": _swimmer,
    "flyer": _flyer,
    "floater": _floater,
    "blob": _slime,
}
