"""OGRE's posing of the plain data in `ogre_files`, one bone and one moment at a time."""

import numpy as np
from scipy.spatial.transform import Rotation

from support.ogre_files import Anim, Bone, Key, turn


def _change(keys, length, time):
    later = [key for key in keys if key.time >= time]
    earlier = [key for key in keys if key.time < time]
    b, end = (later[0], later[0].time) if later else (keys[0], length + keys[0].time)
    a = earlier[-1] if earlier else b
    share = (time - a.time) / (end - a.time) if earlier else 0

    def mix(p, q):
        return np.array(p) * (1 - share) + np.array(q) * share

    sign = -1 if np.dot(a.rotation, b.rotation) < 0 else 1
    rotation = Rotation.from_quat(mix(a.rotation, sign * np.array(b.rotation)))
    scale = mix(a.scale or (1, 1, 1), b.scale or (1, 1, 1))
    return mix(a.translation, b.translation), rotation, scale


def pose(bones, animation=None, time=0):
    """(position, rotation, scale) in model space, by name. Parents must be listed first."""
    world = {None: (np.zeros(3), Rotation.identity(), np.ones(3))}
    for bone in bones:
        p, q = np.array(bone.position, float), Rotation.from_quat(bone.rotation)
        s = np.array(bone.scale or (1, 1, 1), float)
        if animation and (keys := animation.tracks.get(bone.name)):
            move, turned, grown = _change(keys, animation.length, time)
            p, q, s = p + move, q * turned, s * grown
        place, facing, size = world[bone.parent]
        world[bone.name] = place + facing.apply(size * p), facing * q, size * s
    return world


def moved(bound, posed, points):
    """`points` [V, 3] on one bone, from its entries in the binding pose and in another."""
    return posed[0] + (posed[1] * bound[1].inv()).apply(posed[2] / bound[2] * (points - bound[0]))


def random_bones(rng, count=6):
    """A tree, turned every way, with handles that put children first and with some rest scale."""
    return [
        Bone(
            f"b{index}",
            f"b{rng.integers(max(0, index - 2), index)}" if index else None,
            tuple(rng.uniform(-0.5, 0.5, 3)),
            turn(rng.normal(size=3), rng.uniform(0, 360)),
            tuple(rng.uniform(0.7, 1.3, 3)) if index % 3 == 1 else None,
            handle=count - 1 - index,
        )
        for index in range(count)
    ]


def random_animation(rng, bones, name="Move", *, scale=None):
    """Wide turns on tracks that start late and end early. `scale` is None, "even" or "uneven"."""

    def key(time):
        grown = rng.uniform(0.7, 1.4, 3)
        grown = {None: None, "even": (grown[0],) * 3, "uneven": tuple(grown)}[scale]
        rotation = turn(rng.normal(size=3), rng.uniform(0, 100))
        rotation = tuple(np.array(rotation) * rng.choice([-1, 1]))
        return Key(time, tuple(rng.uniform(-0.2, 0.2, 3)), rotation, grown)

    def times():
        return sorted(rng.choice(33, rng.integers(1, 5), replace=False) / 16)

    return Anim(name, 2, {b.name: [key(t) for t in times()] for b in bones if b.name != "b3"})
