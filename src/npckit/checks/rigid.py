"""The `rigid` gate: a shell or a horn keeps its shape, less its joint's motion."""

import numpy as np

from npckit.anatomy.landmarks import Landmark
from npckit.checks.limits import Limits
from npckit.checks.registry import verdict, worst
from npckit.checks.results import Gate
from npckit.checks.tracking import ClipTracker
from npckit.core import affine
from npckit.core.arrays import Array

# Vertices that are followed at once.
_BATCH = 4096


def rigid_gate(tracker: ClipTracker, parts: list[Landmark], limits: Limits) -> Gate:
    """Judge how far any vertex of the `parts` strays from where their joint would carry it."""
    gates, clip = [], tracker.clip.name
    for part in parts:
        if not len(part.vertices):
            message = f'the region "{part.name}" holds no vertex'
            return verdict("rigid", clip, False, message, where=part.name)
        batches = np.array_split(part.vertices, len(part.vertices) // _BATCH + 1)
        strays = np.max([_strays(tracker, batch, part.parent) for batch in batches], axis=0)
        joint, time = (
            tracker.body.skeleton.names[part.parent],
            float(tracker.times[strays.argmax()]),
        )
        message = f'the {part.name} bends: weight all of it to "{joint}"'
        gates.append(
            limits.judge("rigid", clip, float(strays.max()), message, time=time, where=part.name)
        )
    return worst(gates)


def _strays(tracker: ClipTracker, vertices: Array, joint: int) -> Array:
    """Find the largest distance [F] in each frame."""
    carry = tracker.matrices[:, joint] @ affine.inverse(tracker.body.matrices[joint])
    shape = tracker.body.vertices[vertices]
    carried = shape @ carry[:, :3, :3].transpose(0, 2, 1) + carry[:, None, :3, 3]
    return np.asarray(np.linalg.norm(tracker.paths(vertices) - carried, axis=-1).max(axis=1))
