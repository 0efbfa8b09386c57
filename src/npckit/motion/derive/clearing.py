"""Keeping what is no foot off the ground, as the body stoops and turns: hands, props and tails."""

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.motion.derive.draft import Draft
from npckit.motion.derive.frames import about
from npckit.motion.derive.walker import Walker, Y, Z

# Of the ground's band: how high such a part is kept.
_CLEAR = 3.0
_MOST_LIFT = np.radians(40)


def headroom(walker: Walker, draft: Draft) -> Array:
    """Measure how far [F] the trunk may stoop. It is negative where the belly must rise."""
    lows = draft.frames.skin(walker.trunk)[..., 1].min(axis=1, initial=np.inf)
    return np.asarray(lows - _floor(walker, draft, lows))


def spread_arms(walker: Walker, draft: Draft, angle: float) -> None:
    """Hold the arms out by `angle` radians, to clear the legs and the belly."""
    for arm in walker.body.rig.arms if angle else ():
        draft.frames.bend([arm.shoulder], np.outer(draft.freedom, arm.sign * angle * Z))


def lift_appendages(walker: Walker, draft: Draft) -> None:
    """Swing each arm, wing, tail or neck up about its base, by as much as clears the ground."""
    frames = draft.frames
    for base, outline in walker.appendages.items():
        points, pivot = frames.skin(outline), frames.place(base)
        lows = points[..., 1].min(axis=1)
        floor = _floor(walker, draft, lows)
        if (lows >= floor).all():
            continue
        levers, frame = points - pivot[:, None], np.argmin(lows - floor)
        out = unit(levers[frame, points[frame, :, 1].argmin()] * (1 - Y))
        # Each vertex goes round a circle in the plane of `out`, to where that meets the floor.
        along, up = levers @ out, levers[..., 1]
        sines = (floor - pivot[:, 1])[:, None] / np.maximum(np.hypot(along, up), 1e-9)
        angles = np.arcsin(sines.clip(-1, 1)) - np.arctan2(up, along)
        needed = np.where(points[..., 1] < floor[:, None], angles, 0).max(axis=1)
        lift = draft.envelope(needed.clip(0, _MOST_LIFT))
        frames.move([base], about(pivot, quat.from_rotvec(np.outer(lift, np.cross(out, Y)))))


def _floor(walker: Walker, draft: Draft, lows: Array) -> Array:
    """Find the least height [F] for a part that is now at `lows` [F]. Ends that stay are let be."""
    clear = _CLEAR * walker.body.band
    ends = np.minimum(np.where(np.arange(len(lows)) < len(lows) / 2, lows[0], lows[-1]), clear)
    return np.asarray(ends + (clear - ends) * np.sqrt(draft.freedom))
