"""Keeping a rig through edits of its character, for as long as it is still true."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np

from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.rig import Helper, Rig, Vector
from npckit.core.skeleton import Pose, Skeleton

_T = TypeVar("_T")
# The fields of chains, hinges and helpers that hold joints.
JOINT_FIELDS = frozenset(
    {"joints", "joint", "driver", "collar", "foot", "knee", "hock", "elbow", "hand"}
)


def as_vector(direction: Array) -> Vector:
    """Round `direction` [3] to plain floats."""
    x, y, z = (np.round(direction, 9) + 0.0).tolist()
    return x, y, z


def moved_onto(rig: Rig, skeleton: Skeleton) -> Rig | None:
    """Renumber `rig` for a `skeleton` that has gained or lost joints; None if its bones differ."""
    old = rig.skeleton
    numbers = np.array([skeleton.indices.get(name, -1) for name in old.names], int)
    kept = np.flatnonzero(numbers >= 0)
    if not rig.bones.any() or np.any(rig.bones & (numbers < 0)):
        return None
    if not np.allclose(skeleton.rest_matrices[numbers[kept]], old.rest_matrices[kept], atol=1e-5):
        return None
    known = np.isin(np.arange(len(skeleton)), numbers)
    for joint in kept.tolist():
        above, parent = skeleton.parents[numbers[joint]], old.parents[joint]
        # Only a new root may come above an old joint.
        if above != numbers[parent] if parent >= 0 else known[skeleton.lineage(above)].any():
            return None

    neutral = skeleton.rest
    if rig.neutral is not old.rest:
        arrays = [array.copy() for array in vars(skeleton.rest).values()]
        inner = kept[old.parents[kept] >= 0]
        for array, values in zip(arrays, vars(rig.neutral).values(), strict=True):
            array[numbers[inner]] = values[inner]
        matrices = skeleton.rest_matrices.copy()
        matrices[numbers[kept]] = old.model_matrices(rig.neutral)[kept]
        tops = numbers[kept[old.parents[kept] < 0]]
        for array, values in zip(arrays, vars(skeleton.pose_from(matrices)).values(), strict=True):
            array[tops] = values[tops]
        neutral = type(neutral)(*arrays)
    above_old = skeleton.totals(known) & ~known
    props = [
        Helper(joint, "prop", None if parent < 0 else parent)
        for joint, parent in enumerate(skeleton.parents.tolist())
        if not (known[joint] or above_old[joint])
    ]
    moved = renumbered(rig, skeleton, neutral, numbers)
    above_pelvis = skeleton.lineage(-1 if moved.pelvis is None else moved.pelvis)
    if rig.root is None:
        moved = replace(moved, root=next((j for j in above_pelvis if above_old[j]), None))
    return moved.with_helpers(props)


def renumbered(rig: Rig, skeleton: Skeleton, neutral: Pose, numbers: Array) -> Rig:
    """Put `rig` on `skeleton`, in which its joints have the indices `numbers` [J], or -1."""

    def renumber(joint: int | None) -> int | None:
        return None if joint is None or numbers[joint] < 0 else int(numbers[joint])

    return replace(
        rig,
        skeleton=skeleton,
        neutral=neutral,
        chains=tuple(_renumbered(chain, renumber) for chain in rig.chains),
        helpers=tuple(_renumbered(h, renumber) for h in rig.helpers if numbers[h.joint] >= 0),
        root=renumber(rig.root),
        pelvis=renumber(rig.pelvis),
        rivals=tuple(int(numbers[joint]) for joint in rig.rivals if numbers[joint] >= 0),
        weighted=frozenset(int(numbers[joint]) for joint in rig.weighted),
    )


def _renumbered(item: _T, renumber: Callable[[int | None], int | None]) -> _T:
    record: Any = item
    changes: dict[str, Any] = {}
    for name in (each.name for each in fields(record)):
        value = getattr(item, name)
        if name == "hinges":
            changes[name] = tuple(_renumbered(hinge, renumber) for hinge in value)
        elif name in JOINT_FIELDS:
            changes[name] = tuple(map(renumber, value)) if name == "joints" else renumber(value)
    result: _T = replace(record, **changes)
    return result


def transformed(rig: Rig, skeleton: Skeleton, matrix: Array, growth: Array) -> Rig | None:
    """Move `rig` onto `skeleton`, which is its own after `matrix` [4, 4].

    Lengths in each joint's space have grown by `growth` [J]. Returns None for a tilt that does not
    stand the rig up: whoever tilts a body knows its up better than the rig did.
    """
    turn = affine.decompose(matrix)[1]
    up, front = (as_vector(quat.rotate(turn, np.array(way))) for way in (rig.up, rig.front))
    tilts = quat.rotate(turn, np.array([0.0, 1, 0]))[1] < 0.999
    if (tilts and not (rig.is_known("up") and up[1] > 0.999)) or (
        abs(turn[3]) < 0.999999 and not rig.is_known("front")
    ):
        return None
    neutral = skeleton.rest
    if rig.neutral is not rig.skeleton.rest:
        matrices = matrix @ rig.skeleton.model_matrices(rig.neutral)
        neutral = skeleton.pose_from(matrices @ affine.compose(scale=1 / growth[:, None]))
    return replace(rig, skeleton=skeleton, neutral=neutral, up=up, front=front)
