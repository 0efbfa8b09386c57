"""Which way a body heads and looks over time, as angles about +Y."""

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, smoothstep

# Cosines of the tilt within which a twist about +Y is a heading: upright, or else lying.
_UPRIGHT, _NOT_INVERTED = 0.5, -0.7
# Hips and head that are this far apart, and then this far, no longer look the same way.
_AGREE, _DISAGREE = np.radians(20), np.radians(40)


def wrapped(angles: Array | float) -> Array:
    """Wrap `angles`, in radians, to the range -pi to pi."""
    result: Array = (np.asarray(angles) + np.pi) % (2 * np.pi) - np.pi
    return result


def uprightness(turns: Array) -> Array:
    """Return the cosine [...] of the tilt of `turns` [..., 4] from upright."""
    cosines: Array = 1 - 2 * (turns[..., 0] ** 2 + turns[..., 2] ** 2)
    return cosines


def headings(turns: Array) -> Array:
    """Follow the heading [F] of `turns` [F, 4] from an upright pose, in unwrapped radians.

    Twist about +Y means nothing while a body tumbles, so the heading then goes the short way from
    its last upright frame to its next. A somersault does not turn it, nor does a fall.
    """
    ups = uprightness(turns)
    known = np.flatnonzero(ups > (_UPRIGHT if ups.max() > _UPRIGHT else _NOT_INVERTED))
    if not len(known):
        return np.zeros(len(turns))
    angles = quat.yaw(turns[known])
    angles[1:] = angles[0] + np.cumsum(wrapped(np.diff(angles)))
    followed: Array = np.interp(np.arange(len(turns)), known, angles)
    return followed


def looks(hips: Array, head: Array) -> Array:
    """Find where the whole body looks [F], from the turns [F, 4] of its `hips` and `head`.

    That is the hips' heading, unless the head keeps to another all through, as in a strafe or a
    fighter's stance. A glance does not count.
    """
    along = headings(hips)
    aside = float(np.median(wrapped(headings(head) - along)))
    trust = smoothstep(np.array((abs(aside) - _AGREE) / (_DISAGREE - _AGREE)))
    looking: Array = along + aside * trust
    return looking
