"""The walk and the run, solved so that a leg with no knee still plants its foot.

In stance the sole rocks from its heel to its toe, and whichever is down moves with the ground. In
swing the leg draws up into the hip, as a knee would shorten it.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

from npckit.samples.town.keys import clip, linear, turn, wave
from npckit.samples.town.pieces import HEEL, TOE, Json, Vector

_LEG = 12
_KEYS = 40


@dataclass(frozen=True)
class _Gait:
    """Lengths are in sixteenths of a metre, and angles in degrees.

    Attributes:
        stance: the share of the cycle for which a foot is down.
        reach: how far the ground moves in half of that.
        carry: how much of its speed a leg keeps on leaving the ground, which widens its swing.
        hips, bob: the mean of their height above rest, and how much higher they are mid-stance.
    """

    period: float
    stance: float
    reach: float
    carry: float
    lift: float
    hips: float
    bob: float
    lean: float
    arms: float


def _rocked(ahead: float) -> float:
    """A planted leg's forward angle in radians, when its footprint is `ahead` of the hip."""
    corner = -HEEL if ahead > 0 else -TOE
    return math.asin((ahead + corner) / math.hypot(_LEG, corner)) - math.atan2(corner, _LEG)


def _leg(gait: _Gait, phase: float) -> tuple[float, float]:
    """Its forward angle, and its top's height above rest, at `phase` from the heel's landing."""
    if phase <= gait.stance:
        angle, lift = _rocked(gait.reach * (1 - 2 * phase / gait.stance)), 0.0
    else:
        t = (phase - gait.stance) / (1 - gait.stance)
        start, end = _rocked(-gait.reach), _rocked(gait.reach)
        slope = (start - end) * (1 - gait.stance) / gait.stance * gait.carry
        angle = start + (end - start) * t * t * (3 - 2 * t) + slope * t * (1 - t) * (1 - 2 * t)
        lift = gait.lift * math.sin(math.pi * t)
    depth = _LEG * math.cos(angle) + max(HEEL * math.sin(angle), TOE * math.sin(angle))
    return angle, depth + lift - _LEG


def _cycle(gait: _Gait) -> Json:
    lean = math.radians(gait.lean)
    cos, sin = math.cos(lean), math.sin(lean)
    tracks: dict[tuple[str, str], dict[float, Vector]] = defaultdict(dict)
    for key in range(_KEYS + 1):
        # The cycle starts in mid-stride, away from any landing.
        time, phase = gait.period * key / _KEYS, key / _KEYS + 0.125
        hips = gait.hips + gait.bob * math.cos(4 * math.pi * (phase - gait.stance / 2))
        # The body leans about its origin, so it is moved back to keep the hips in place.
        tracks["body", "position"][time] = (0, hips + _LEG * (1 - cos), _LEG * sin)
        for bone, offset in (("left_leg", 0), ("right_leg", 0.5)):
            angle, top = _leg(gait, (phase + offset) % 1)
            rise = max(top - hips, 0) if (phase + offset) % 1 > gait.stance else top - hips
            tracks[bone, "rotation"][time] = (-math.degrees(angle) - gait.lean, 0, 0)
            tracks[bone, "position"][time] = (0, rise * cos, rise * sin)
    period, lag = gait.period, gait.stance / 2 + 0.39
    bones = {
        "body": turn(gait.lean),
        "torso": turn(0, wave(-gait.arms / 8, period, lag=lag)),
        "head": turn(wave(1.5, period / 2, about=-gait.lean * 0.7), 0, wave(1, period)),
        "left_arm": turn(wave(gait.arms, period, lag=lag), 0, -3 - gait.lean / 2),
        "right_arm": turn(wave(-gait.arms, period, lag=lag), 0, 3 + gait.lean / 2),
    }
    for (bone, channel), keys in tracks.items():
        bones.setdefault(bone, {})[channel] = linear(keys)
    return clip(period, loop=True, **bones)


def walk() -> Json:
    """A stroll, at a little over a metre a second."""
    return _cycle(_Gait(1.0, 0.55, 5.2, 1, lift=0.7, hips=-0.25, bob=0.25, lean=0, arms=26))


def run() -> Json:
    """A run with a flight, at over four metres a second."""
    return _cycle(_Gait(0.6, 0.3, 6.2, 1.25, lift=2.8, hips=0.15, bob=-0.5, lean=12, arms=55))
