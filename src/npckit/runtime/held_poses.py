"""Poses that are worked out once and held in the bank: float32 [n, 3, J, 4], as its rows are."""

from collections.abc import Sequence

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.runtime.bank import Bank

# Seconds over which a pose's velocity is measured.
MOMENT = 1 / 60
# The greatest value of u (1 - u)², the Hermite curve that leaves 0 with a slope of 1.
_SWING = 4 / 27


def mixed(bank: Bank, samples: Array, counts: Array) -> Array:
    """Blend the first `counts` [n] of `samples`, SAMPLE [n, m], as the kernel does."""
    pose = np.zeros((len(samples), *bank.frames.shape[1:]), np.float32)
    for slot in range(int(counts.max())):
        used = np.flatnonzero(slot < counts)
        sample = samples[used, slot]
        rows = bank.frames[sample["row"]]
        rows += sample["blend"][:, None, None, None] * (bank.frames[sample["row"] + 1] - rows)
        rows[:, 0] *= np.where(np.sum(pose[used, 0] * rows[:, 0], axis=-1) < 0, -1, 1)[..., None]
        pose[used] += sample["weight"][:, None, None, None] * rows
    return pose


def added(bank: Bank, poses: Array, samples: Array) -> Array:
    """Add to `poses` the held rows of `samples`, SAMPLE [n, m], as additive layers."""
    for sample in samples.T:
        weights = sample["weight"][:, None, None]
        rows = bank.frames[sample["row"]] * weights[..., None]
        rows[:, 0, :, 3:] += 1 - weights
        poses[:, 0], poses[:, 1:] = (
            quat.multiply(poses[:, 0], rows[:, 0]),
            poses[:, 1:] + rows[:, 1:],
        )
    return poses


def offsets(old: Sequence[Array], new: Sequence[Array], durations: Array) -> Array:
    """Find what to add to `new` to get `old`; each is poses now, and a `MOMENT` on.

    Returns [2 n, 3, J, 4]: the offsets, and then the furthest that their velocities carry them in
    a decay of `durations` [n] seconds.
    """
    gaps = [a - b for a, b in zip(old, new, strict=True)]
    for gap, a, b in zip(gaps, old, new, strict=True):
        gap[:, 0] = quat.multiply(quat.inverse(unit(b[:, 0])), unit(a[:, 0]))
        gap[:, 0] *= np.where(gap[:, 0, :, 3:] < 0, -1, 1)
    reach = (_SWING * durations / MOMENT)[:, None, None]
    swing = (gaps[1] - gaps[0]) * reach[..., None]
    turn = quat.to_rotvec(quat.multiply(quat.inverse(gaps[0][:, 0]), gaps[1][:, 0])) * reach
    # A key that steps has no velocity to speak of, and must not spin a joint.
    angles = np.linalg.norm(turn, axis=-1, keepdims=True)
    swing[:, 0] = quat.from_rotvec(turn / np.maximum(angles, 1))
    return np.concatenate([gaps[0], swing])
