"""Random characters that use everything a skin and a clip can hold."""

from dataclasses import replace

import numpy as np

from npckit.core.arrays import unit
from npckit.core.character import Character
from npckit.core.clip import Channel, Clip
from npckit.core.mesh import Mesh, Morph
from npckit.core.skeleton import Skeleton


def channel(rng, target, path, width, interpolation=None):
    interpolation = interpolation or str(rng.choice(["LINEAR", "STEP", "CUBICSPLINE"]))
    keys = rng.integers(1, 7)
    times = np.cumsum(rng.integers(1, 20, keys)) / 64
    values = rng.uniform(0.7, 1.3, (keys, 3)) if path == "scale" else rng.normal(size=(keys, width))
    if rng.random() < 0.2:
        values[:] = values[0]
    tangents = rng.normal(size=(keys, 2, width)) if interpolation == "CUBICSPLINE" else None
    values = unit(values) if path == "rotation" else values
    return Channel(target, path, times, values, interpolation, tangents)


def character(seed):
    """Several roots, uneven scales; a skinned and morphing, a rigid and a static mesh; one clip."""
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 8)
    names = [f"j{index}" for index in range(count)]
    skeleton = Skeleton.create(
        names,
        [rng.integers(-1, index) for index in range(count)],
        rng.normal(size=(count, 3)),
        rotations=unit(rng.normal(size=(count, 4))),
        scales=rng.uniform(0.7, 1.3, (count, 3)),
    )

    def mesh(name):
        size = rng.integers(3, 30)
        return Mesh(name, rng.normal(size=(size, 3)), np.arange(3 * size).reshape(-1, 3) % size)

    skin = mesh("skin")
    size = len(skin.positions)
    weights = rng.random((size, 4)) * (rng.random((size, 4)) < 0.5)
    weights[np.arange(size), rng.integers(0, 4, size)] += 0.1
    offsets = rng.normal(size=(2, size, 3)) * (rng.random((2, size, 1)) < 0.4)
    skin = replace(
        skin,
        joints=rng.integers(0, count, (size, 4)),
        weights=weights / weights.sum(axis=1, keepdims=True),
        morphs=(Morph("a", offsets[0], weight=0.25), Morph("b", offsets[1])),
    )
    paths = [("translation", 3), ("rotation", 4), ("scale", 3)]
    channels = [channel(rng, n, *path) for n in names for path in paths if rng.random() < 0.6]
    channels.append(channel(rng, "skin", "weights", 2))
    meshes = (mesh("static"), skin, mesh("prop").carried_by(rng.integers(count)))
    return Character("random", skeleton, meshes, (Clip("Move", tuple(channels)),))
