"""Starting a take from a source clip, so that a gait or a style is layered on its motion."""

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.motion.generate.puppet import Puppet
from npckit.motion.generate.settings import Gait, Motion, or_else
from npckit.motion.generate.take import Take, curve

# The share of an action at each end in which the source fades.
_FADE = 0.15
_MOST_STRIDES = 12


def begin(
    puppet: Puppet, settings: Motion, seconds: float, *, loop: bool, steps: int | None = None
) -> Take:
    """A take of the stated length, else the source's, else `seconds`, with the source's share.

    A gait takes one stride of the source, from where its left foot leads.
    """
    source = settings.source
    if source is None:
        return puppet.take(or_else(settings.duration, seconds), steps)
    start, span = _stride(puppet, source) if isinstance(settings, Gait) else (0.0, source.duration)
    take = puppet.take(or_else(settings.duration, span or seconds), steps)
    times = take.phase * span
    turns, shifts = take.departures(sample(puppet.skeleton, source, times))
    ramp = take.phase[:, None, None]
    # What the last frame differs by is a seam or travel, and neither may stay.
    shifts = shifts - ramp * (shifts[-1] - shifts[0])
    if loop:
        turns = turns - ramp * (turns[-1] - turns[0])
        shifts = shifts - shifts.mean(axis=0)
        order = (np.arange(len(times)) + round(start * (len(times) - 1))) % (len(times) - 1)
        turns, shifts = turns[order], shifts[order]
    else:
        fade = curve(take.phase, (0, 0), (_FADE, 1), (1 - _FADE, 1), (1, 0))[:, None, None]
        turns, shifts = turns * fade, (shifts - shifts[0]) * fade
    weight = settings.source_weight
    for joint in _followed(puppet):
        take.turn(joint, quat.from_rotvec(turns[:, joint] * weight))
        if joint in puppet.carriers:
            take.move(joint, shifts[:, joint] * weight)
    return take


def _followed(puppet: Puppet) -> list[int]:
    """The joints that take the source's motion: not the root, the legs or what must be stiff."""
    skeleton = puppet.skeleton
    inside: Array = np.any([skeleton.subtree(joint) for joint in puppet.carriers], axis=0)
    for limb in puppet.limbs:
        inside &= ~skeleton.subtree(limb.leg.hip) & ~skeleton.subtree(limb.leg.foot)
    return [joint for joint in np.flatnonzero(inside).tolist() if joint not in puppet.stiff]


def _stride(puppet: Puppet, source: Clip) -> tuple[float, float]:
    """The phase of a stride at which the hind left foot is foremost, and a stride's seconds."""
    if not puppet.limbs:
        return 0.0, source.duration
    times = np.linspace(0, source.duration, 128, endpoint=False)
    left, right = (
        puppet.seen(puppet.body.surface.subset(limb.low).vertices(source, times))[..., 2].mean(1)
        for limb in puppet.limbs[-2:]
    )
    harmonics = np.fft.rfft(left - right)[1 : _MOST_STRIDES + 1]
    best = int(np.abs(harmonics).argmax())
    if abs(harmonics[best]) * 2 / len(times) < 0.05 * puppet.leg_length:
        return 0.0, source.duration
    return float(-np.angle(harmonics[best]) / (2 * np.pi) % 1), source.duration / (best + 1)
