"""Bare meshes whose true skeletons are known: the corpus's, stripped, and those made in code."""

import os
import sys
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import npckit
from npckit.core.character import Character
from npckit.core.topology import join
from npckit.rigging.fit import unrigged
from npckit.rigging.weights import resting_as_bound

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import bodies

PARTS = ("tuned", "aside")
SOURCES = ("corpus", "made")
SEEDS = {"tuned": (0, 1, 2, 3), "aside": (4, 5)}
# Where a body's left, up and front go.
TURNS = {
    "z-up": np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)], float),
    "sideways": np.array([(0, 0, -1), (0, 1, 0), (1, 0, 0)], float),
}


@dataclass(frozen=True)
class Truth:
    """What a fit should find, in the space of the bare mesh.

    Attributes:
        source: `corpus` or `made`.
        limbs: each accepted answer, as (legs, arms, wings).
        fingers: each accepted count for a hand. Empty where that is not known.
        joints: [J, 3], those that move skin.
    """

    source: str
    limbs: tuple
    fingers: tuple
    joints: np.ndarray
    up: tuple = (0, 1, 0)
    front: tuple = (0, 0, 1)


class Case(NamedTuple):
    name: str
    part: str
    bare: Character
    truth: Truth


def cases(parts=("tuned",), sources=SOURCES, words=()):
    """Yield each `Case` of those `parts` and `sources`, or those named with one of `words`."""
    table = tomllib.loads(Path(__file__).with_name("skeletons.toml").read_text(encoding="utf-8"))
    for part in parts:
        for row in table[part] if "corpus" in sources else ():
            if _named(row["file"], words):
                yield Case(row["file"], part, *_stripped(row))
        for kind in bodies.KINDS if "made" in sources else ():
            for seed in SEEDS[part]:
                if _named(f"{kind}_{seed}", words):
                    yield Case(f"{kind}_{seed}", part, *_made(kind, seed))


def things(part, words=()):
    """List the things of that `part` that must be refused."""
    made = (thing for seed in SEEDS[part] for thing in bodies.things(seed))
    return [thing for thing in made if _named(thing.name, words)]


def turned(case, turn):
    """Lay the body of `case` as one of the `TURNS` has it."""
    truth, (_, up, front) = case.truth, TURNS[turn]
    matrix = np.array([np.cross(truth.up, truth.front), truth.up, truth.front]).T @ TURNS[turn]
    meshes = tuple(
        replace(mesh, positions=mesh.positions @ matrix, normals=None, tangents=None, morphs=())
        for mesh in case.bare.meshes
    )
    truth = replace(truth, joints=truth.joints @ matrix, up=tuple(up), front=tuple(front))
    return case._replace(bare=replace(case.bare, meshes=meshes), truth=truth)


def weighted_places(character):
    """Give the places [J, 3] of the joints that move some vertex."""
    joints = set().union(*(mesh.weighted_joints for mesh in character.meshes))
    return character.skeleton.rest_positions[sorted(joints)]


def _named(name, words):
    return not words or any(word.lower() in name.lower() for word in words)


def _stripped(row):
    rigged = npckit.load(Path(os.environ["NPCKIT_CORPUS"], row["file"]))
    rigged = resting_as_bound(rigged) or rigged
    joints = weighted_places(rigged)
    axes = {key: tuple(row[key]) for key in ("up", "front") if key in row}
    limbs, fingers = tuple(map(tuple, row["limbs"])), tuple(row.get("fingers", ()))
    bare = Character(rigged.name, meshes=unrigged(rigged).meshes)
    # Block models have pivots in the air, far from the cubes that they turn. Those are no anatomy.
    points = join(bare.meshes)[0]
    outside = np.maximum(points.min(axis=0) - joints, joints - points.max(axis=0)).max(axis=1)
    joints = joints[outside < 0.1 * np.ptp(points, axis=0).max()]
    return bare, Truth("corpus", limbs, fingers, joints, **axes)


def _made(kind, seed):
    bare, truth = bodies.make(kind, seed)
    limbs, joints = (truth.legs, truth.arms, truth.wings), np.array(list(truth.joints.values()))
    return bare, Truth("made", (limbs,), (truth.fingers,) if truth.arms else (), joints)
