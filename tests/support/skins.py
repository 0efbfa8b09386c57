"""Figures whose vertices follow more than four joints."""

from dataclasses import replace
from functools import cache

import numpy as np

import npckit
from npckit.core.surface import Surface
from npckit.core.weights import tidy
from support import plain
from support.figures import biped


def softened(character, count=8, *, spread=0.4, firm=("Head",)):
    """Give `spread` of each vertex's weight to other joints nearby, so that it has `count`."""
    random, meshes = np.random.default_rng(1), []
    for mesh in character.meshes:
        if mesh.name not in firm:
            places = character.skeleton.rest_positions
            gaps = np.linalg.norm(mesh.positions[:, None] - places, axis=-1)
            gaps[np.arange(len(gaps)), mesh.joints[:, 0]] = -1
            others = random.dirichlet([8] * (count - 1), len(gaps)) * spread
            weights = np.column_stack([np.full(len(gaps), 1 - spread), others])
            joints, weights = tidy(np.argsort(gaps, axis=1)[:, :count], weights)
            mesh = replace(mesh, joints=joints, weights=weights)
        meshes.append(mesh)
    return replace(character, meshes=tuple(meshes))


@cache
def soft_walker():
    """The biped with eight weights everywhere but its head, and a walk planted on that skin."""
    return npckit.fix(softened(biped(), spread=0.15))


def heaviest(character, most=4):
    """What a viewer that reads only the first weights shows."""
    cuts = [tidy(mesh.joints[:, :most], mesh.weights[:, :most]) for mesh in character.meshes]
    pairs = zip(character.meshes, cuts, strict=True)
    return replace(character, meshes=tuple(replace(m, joints=j, weights=w) for m, (j, w) in pairs))


def shifts(one, other, clip, times):
    """[F, V]: metres between the vertices of two characters, by the plain reference."""
    return np.linalg.norm(
        plain.vertices(one, clip, times) - plain.vertices(other, clip, times), axis=-1
    )


def most_joints(character):
    return np.count_nonzero(Surface.of(character).weights, axis=1).max()
