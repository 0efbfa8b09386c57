"""Creatures of random proportions with known joints, and things that are no creature.

All are bare meshes in metres, which stand on y = 0 and face +Z. Their left is +X.
"""

import zlib
from dataclasses import dataclass

import numpy as np

from support.bodies.clay import Clay
from support.bodies.kinds import KINDS
from support.bodies.objects import THINGS

__all__ = ["KINDS", "Truth", "make", "things"]


@dataclass(frozen=True)
class Truth:
    """What a body is.

    Attributes:
        wings: fins are not among them, and a fore and a hind wing that overlap are one.
        fingers: of each hand, with the thumb. A mitten has 2, and a fist or a stump 0.
        joints: the place [3] of each joint that would move skin, so with no tips.
    """

    plan: str
    legs: int
    arms: int
    wings: int
    fingers: int
    open_mouth: bool
    joints: dict


def make(kind, seed):
    """Make a creature of one of the `KINDS`. Returns the bare character and its `Truth`.

    An odd `seed` gives one smooth skin, and an even one overlapping parts. A kind with several
    builds goes through them as the seed rises.
    """
    clay = _clay(kind, seed)
    plan, size = KINDS[kind](clay, seed)
    character, joints = clay.finish(f"{kind}_{seed}", size, fused=seed % 2 == 1)
    counts = (clay.limbs[each] for each in ("leg", "arm", "wing"))
    return character, Truth(plan, *counts, clay.fingers, clay.open_mouth, joints)


def things(seed=0):
    """Make one of each piece of furniture, tool and plant. None may be given a skeleton."""
    made = []
    for name, build in THINGS.items():
        clay = _clay(name, seed)
        size = build(clay)
        made.append(clay.finish(f"{name}_{seed}", size, fused=False)[0])
    return made


def _clay(name, seed):
    return Clay(np.random.default_rng([zlib.crc32(name.encode()), seed]))
