"""How a clip meets the ground, by the gates' own measure, as plain data for the browser."""

from typing import Any

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.classify import read_clip
from npckit.anatomy.contact import Contact
from npckit.anatomy.feet import Foot
from npckit.core.arrays import Array
from npckit.core.clip import Clip

# A long take's paths are thinned to this many points.
_MOST_POINTS = 1200


def footwork(body: Body, clip: Clip) -> dict[str, Any]:
    """Whether `clip` loops, and what each foot does.

    `ground` is the floor's (x, z) velocity under a gait in place, and `travel` the root's own,
    where the picture should follow it.
    """
    contact = Contact(body, clip)
    travel = contact.travel.offset[::2] / clip.duration if contact.travel else np.zeros(2)
    if not len(body.surface):
        return {"loop": bool(clip.loop), "travel": travel.tolist(), "feet": []}
    reading, movement = read_clip(contact)
    contact, kind, loop = movement.contact, reading.kind, reading.loop
    ground = contact.slide(kind, loop)[1] if kind in ("walk", "run") else np.zeros(2)
    feet = [_foot(contact, foot) for foot in body.supports]
    if kind not in ("walk", "run") and not loop and np.hypot(*travel) * clip.duration < body.height:
        travel = np.zeros(2)  # a fall or a lunge stays in the picture by itself
    return {"loop": bool(loop), "ground": ground.tolist(), "travel": travel.tolist(), "feet": feet}


def _foot(contact: Contact, foot: Foot) -> dict[str, Any]:
    body, times = contact.body, contact.times
    heights = contact.sole_heights(foot).low[:, 1]
    sole = body.surface.subset(foot.sole[:: len(foot.sole) // 64 + 1])
    some = np.linspace(0, contact.clip.duration, min(len(times), _MOST_POINTS))
    path = sole.vertices(contact.clip, some).mean(axis=1, dtype=np.float64)
    return {
        "name": foot.name,
        "down": _spans(heights <= body.band, times),
        "sunk": _spans(heights < -body.band, times),
        "path": path.round(4).tolist(),
        "radius": max(0.65 * float(np.ptp(sole.rest[:, ::2], axis=0).max()), 0.03 * body.height),
    }


def _spans(held: Array, times: Array) -> list[list[float]]:
    """The first and last time of each run of True in `held` [F]."""
    edges = np.flatnonzero(np.diff(held, prepend=False, append=False)).reshape(-1, 2)
    return [[float(times[first]), float(times[after - 1])] for first, after in edges]
