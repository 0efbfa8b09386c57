"""The parts of a body that a layer can move, and the joints at which it twists and leans."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.rig import Rig

PARTS = ("upper_body", "lower_body", "head", "arms", "left_arm", "right_arm", "wings", "tail")


@dataclass(frozen=True, eq=False)
class Waist:
    """The `joints` that turn all that is above the legs, and no leg: a spine, or a beast's neck.

    `axes` [n, 2, 3] are in each joint's own space: up, and that of a lean to the left.
    """

    joints: tuple[int, ...]
    axes: Array

    @classmethod
    def of(cls, body: Body) -> "Waist":
        """Find that of `body`, which may have no joints."""
        joints = _waist(body.rig)
        inverses = affine.inverse(body.matrices[joints])[:, None]
        axes = unit(affine.directions(inverses, np.array([[0.0, 1, 0], [0, 0, -1]])))
        # In a mirrored space a turn goes the other way.
        return cls(tuple(joints), axes * np.sign(np.linalg.det(inverses))[..., None])


def _waist(rig: Rig) -> list[int]:
    hips = [leg.hip for leg in rig.legs]
    bearing = {j for hip in hips for j in (*rig.lineage(hip), *rig.skeleton.lineage(hip))}
    head = () if rig.head is None else (rig.head,)
    free = ([j for j in line if j not in bearing] for line in (rig.spine, rig.neck, head))
    return next(filter(None, free), []) if hips else []


def part_masks(rig: Rig) -> dict[str, Array]:
    """Mark, bool [J], each of the `PARTS`. One that the body lacks has no joints."""

    def below(tops: Iterable[int]) -> Array:
        marks = np.zeros(len(rig.skeleton), bool)
        for top in {joint for each in tops for joint in rig.below(each)}:
            marks |= rig.skeleton.subtree(top)
        return marks

    head = [*rig.neck, *(() if rig.head in (None, rig.pelvis) else (rig.head,))][:1]
    waist = _waist(rig) if rig.legs else [*rig.spine, *head]
    upper = below([*waist[:1], *(arm.top for arm in rig.arms)])
    arms = {s: below(a.top for a in rig.arms if a.side == s) for s in ("left", "right")}
    return {
        "upper_body": upper,
        "lower_body": ~upper & bool(rig.legs),
        "head": below(j for j in head if j is not None),
        "arms": arms["left"] | arms["right"],
        "left_arm": arms["left"],
        "right_arm": arms["right"],
        "wings": below(wing.top for wing in rig.wings),
        "tail": below(rig.tail[:1]),
    }


def mask_weights(rig: Rig, given: Mapping[str, float]) -> Array:
    """Weigh each joint [J], from the weights of `PARTS` and of joints with all below them.

    A joint that is called as a part is that joint. A weight further out overrides one further in.
    """
    skeleton, weights = rig.skeleton, np.zeros(len(rig.skeleton))
    parts = part_masks(rig) if given.keys() - skeleton.indices.keys() else {}
    marks = {}
    for name in given:
        if name in skeleton.indices:
            marks[name] = skeleton.subtree(skeleton.index(name))
        elif name in parts:
            marks[name] = parts[name]
        else:
            hint = did_you_mean(name, [*PARTS, *skeleton.names])
            raise NpckitError(f"there is no joint or part {name!r}", hint=hint)
    for name in sorted(given, key=lambda name: -marks[name].sum()):
        weights[marks[name]] = given[name]
    return weights
