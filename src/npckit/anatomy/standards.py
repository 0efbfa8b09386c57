"""Recognising a humanoid's naming standard, where the hierarchy bears it out."""

import re
from itertools import pairwise

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.roles import ARM, LEG
from npckit.core.arrays import unit
from npckit.core.rig import SIDES
from npckit.storage.tables import package_tables

_STANDARDS = package_tables(__package__, "standards.toml")
_ROLES = {"arm": ARM[1:], "leg": LEG[:3]}


def standard_roles(body: Body) -> tuple[str | None, dict[str, int]]:
    """Name the standard that `body` follows, if any, with the joints of its limbs by role."""
    named: dict[tuple[str | None, str], int] = {}
    for joint in body.rig.below(-1):
        said = body.labels[joint]
        # The first of `thigh`, `thigh.001` and so on begins the bone.
        named.setdefault((said.side, re.sub(r"[\d ]", "", said.stem)), joint)
    for standard, limbs in _STANDARDS.items():
        roles = {
            side + role: named.get((side, name), -1)
            for side in SIDES
            for limb, names in limbs.items()
            for role, name in zip(_ROLES[limb], names, strict=True)
        }
        if -1 not in roles.values() and _bears_out(body, roles):
            return standard, roles
    return None, {}


def _bears_out(body: Body, roles: dict[str, int]) -> bool:
    """Tell whether `roles` are four separate limbs of a biped, in any pose."""
    limbs = [[roles[side + role] for role in bones] for bones in _ROLES.values() for side in SIDES]
    lineage = body.rig.lineage
    if not all(above in lineage(joint) for limb in limbs for above, joint in pairwise(limb)):
        return False
    if any(a is not b and a[0] in lineage(b[0]) for a in limbs for b in limbs):
        return False
    if not np.any(body.places[limbs[2][0]] - body.places[limbs[3][0]]):
        return False
    arms, legs = body.places[limbs].reshape(2, 2, 3, 3).mean(axis=1)
    heads = [joint for joint in body.rig.below(-1) if body.labels[joint].part == "head"]
    if heads and (body.ends[heads[0]] - (arms[0] + legs[0]) / 2) @ (arms[0] - legs[0]) <= 0:
        return False
    # Animals are rigged on these standards too, and are bound with their hands on the ground.
    down = legs[2] - legs[0]
    level = unit(arms[0] - legs[0]) @ unit(down) > -0.5
    return not (
        body.weighted.any() and level and (arms[2] - legs[0]) @ down > 0.7 * np.sum(down**2)
    )
