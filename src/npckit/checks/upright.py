"""Whether a body stands, or lies on its back."""

import numpy as np

from npckit.anatomy.body import Body
from npckit.checks.registry import default_limit, judge, not_measured
from npckit.checks.results import Gate
from npckit.core.affine import best_rotations
from npckit.core.clip import Clip

_HOW = ", with `npckit convert --up` or a recipe's `up`"


def upright(body: Body, clip: Clip | None) -> Gate:
    """Judge the least tilt of `body` in `clip`, or at rest."""
    surface, up = body.surface, np.array(body.rig.up)
    if clip is None and not body.rig.is_known("up"):
        message = "it has no legs by which to tell its up from its down"
        return not_measured("upright", None, message, default_limit("upright"))
    times = np.linspace(0, clip.duration, 9) if clip else np.zeros(1)
    rest, posed = surface.sparse.rest, surface.sparse.vertices(clip, times)
    ups = best_rotations(rest, posed) @ up
    tilts = np.degrees(np.arccos(np.clip(ups[:, 1], -1, 1)))
    tilt, time = float(tilts.min()), float(times[tilts.argmin()]) if clip else None
    remedy = "state its up axis" + (", or its kind as `free`" if clip else _HOW)
    message = f"the body lies {tilt:.0f} degrees from upright: {remedy}"
    return judge("upright", clip.name if clip else None, tilt, message, time=time)
