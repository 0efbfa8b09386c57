"""Small characters whose measurements are known exactly."""

from dataclasses import replace

import numpy as np

from npckit.core import quat
from npckit.core.character import Character
from npckit.core.clip import Channel, Clip
from npckit.core.material import Material
from npckit.core.mesh import Mesh
from npckit.core.skeleton import Skeleton

CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)
_QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
FACES = np.array([triangle for a, b, c, d in _QUADS for triangle in ((a, b, c), (a, c, d))])

HEIGHT = 1.8
SPEED = 0.8  # of the biped's Walk, which lasts 1 s
BONE = 0.42  # thigh and shin


def box(name, low, high, joint=None, *, color=(0.6, 0.6, 0.6, 1.0)):
    """A box between two corners, skinned wholly to `joint`."""
    positions = np.add(low, CORNERS * np.subtract(high, low))
    mesh = Mesh(name, positions, FACES, material=Material(name, color))
    return mesh if joint is None else replace(mesh.carried_by(joint), rigid=False)


def turn(target, times, degrees, axis=(1, 0, 0)):
    """A rotation channel about one axis."""
    angles = np.radians(np.asarray(degrees, float))[:, None]
    return Channel(target, "rotation", times, quat.from_rotvec(angles * axis))


def move(target, times, positions):
    return Channel(target, "translation", times, np.asarray(positions, float))


def _skeleton():
    joints = [
        ("root", None, (0, 0, 0)),
        ("hips", "root", (0, 0.92, 0)),
        ("spine", "hips", (0, 0.2, 0)),
        ("head", "spine", (0, 0.38, 0)),
    ]
    for side, x in (("l", 1), ("r", -1)):
        joints += [
            (f"upperarm.{side}", "spine", (0.2 * x, 0.3, 0)),
            (f"lowerarm.{side}", f"upperarm.{side}", (0.28 * x, 0, 0)),
            (f"hand.{side}", f"lowerarm.{side}", (0.25 * x, 0, 0)),
            (f"upperleg.{side}", "hips", (0.1 * x, 0, 0)),
            (f"lowerleg.{side}", f"upperleg.{side}", (0, -BONE, 0)),
            (f"foot.{side}", f"lowerleg.{side}", (0, -BONE, 0)),
        ]
    names = [name for name, _, _ in joints]
    parents = [names.index(parent) if parent else -1 for _, parent, _ in joints]
    return Skeleton.create(names, parents, [offset for _, _, offset in joints])


def walk(*, speed=SPEED, lift=0.08, keys=241):
    """A walk in place of 1 s, with each foot planted exactly for 60% of it."""
    times = np.linspace(0, 1, keys)
    channels = [move("hips", [0, 1], [(0, 0.86, 0)] * 2)]
    for side, start in (("l", 0), ("r", 0.5)):
        phase = (times + start) % 1
        swing = np.clip((phase - 0.6) / 0.4, 0, 1)
        # The foot leaves the ground, and meets it again, before it travels over it.
        travel = np.clip((swing - 0.1) / 0.8, 0, 1)
        z = speed * (0.3 - phase + travel * travel * (3 - 2 * travel))
        drop = 0.86 - 0.08 - lift * np.sin(np.pi * swing)
        bend = np.degrees(np.arccos(np.hypot(z, drop) / (2 * BONE)))
        reach = -np.degrees(np.arctan2(z, drop))
        channels += [
            turn(f"upperleg.{side}", times, reach - bend),
            turn(f"lowerleg.{side}", times, 2 * bend),
            turn(f"foot.{side}", times, -reach - bend),
        ]
    return Clip("Walk", tuple(channels))


def idle():
    times = np.linspace(0, 2, 41)
    return Clip("Idle", (turn("spine", times, 2 * np.sin(np.pi * times)),))


def biped():
    """A T-posed figure of boxes, 1.8 m tall and facing +Z, whose Idle and Walk pass every gate."""
    skeleton = _skeleton()
    extents = {
        "hips": ((-0.17, -0.05, -0.1), (0.17, 0.2, 0.1)),
        "spine": ((-0.2, 0, -0.11), (0.2, 0.36, 0.11)),
        "head": ((-0.11, 0, -0.11), (0.11, 0.3, 0.14)),
    }
    for side, x in (("l", 1), ("r", -1)):
        for part, length in (("upperarm", 0.28), ("lowerarm", 0.25), ("hand", 0.12)):
            near, far = sorted((0, length * x))
            extents[f"{part}.{side}"] = (near, -0.04, -0.04), (far, 0.04, 0.04)
        extents[f"upperleg.{side}"] = (-0.07, -BONE, -0.07), (0.07, 0, 0.07)
        extents[f"lowerleg.{side}"] = (-0.05, -BONE + 0.02, -0.05), (0.05, 0, 0.05)
        extents[f"foot.{side}"] = (-0.05, -0.08, -0.06), (0.05, 0, 0.18)
    meshes = []
    for name, (low, high) in extents.items():
        joint = skeleton.index(name)
        at = skeleton.rest_positions[joint]
        meshes.append(box(name.title().replace(".", "_"), at + low, at + high, joint))
    return Character("biped", skeleton, tuple(meshes), (idle(), walk()))


def rough_walk(keys=31):
    """Stiff legs that swing through the ground, and a body that bobs."""
    times = np.linspace(0, 1, keys)
    wave = np.sin(2 * np.pi * times)
    channels = [move("hips", times, np.outer(0.9 + 0.02 * wave**2, [0, 1, 0]))]
    for side, sign in (("l", 1), ("r", -1)):
        fold = 25 + 20 * np.maximum(-sign * np.cos(2 * np.pi * times), 0)
        channels += [
            turn(f"upperleg.{side}", times, 20 * sign * wave - fold / 2),
            turn(f"lowerleg.{side}", times, fold),
            turn(f"foot.{side}", times, -fold / 2),
        ]
    return Clip("Walk", tuple(channels))
