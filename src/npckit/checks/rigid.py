"""The `rigid` gate: a shell or a horn keeps its shape, less its joint's motion."""

import numpy as np

from npckit.checks.limits import Limits
from npckit.checks.results import Gate
from npckit.checks.watching import Watch, worst
from npckit.core import affine
from npckit.core.arrays import Array
from npckit.motion.generate.landmarks import Landmark

# Vertices that are followed at once.
_BATCH = 4096


def rigid_gate(watch: Watch, parts: list[Landmark], limits: Limits) -> Gate:
    """The furthest that a vertex of any of the `parts` is from where their joint would carry it."""
    gates = []
    for part in parts:
        if not len(part.vertices):
            message = f'the region "{part.name}" holds no vertex'
            return Gate("rigid", watch.clip.name, "fail", where=part.name, message=message)
        batches = np.array_split(part.vertices, len(part.vertices) // _BATCH + 1)
        strays = np.max([_strays(watch, batch, part.parent) for batch in batches], axis=0)
        joint = watch.puppet.skeleton.names[part.parent]
        gates.append(
            limits.judge(
                "rigid",
                watch.clip.name,
                float(strays.max()),
                miss="fail",
                message=f'the {part.name} bends: weight all of it to "{joint}"',
                time=float(watch.times[strays.argmax()]),
                where=part.name,
            )
        )
    return worst(gates)


def _strays(watch: Watch, vertices: Array, joint: int) -> Array:
    """[F]: the largest distance in each frame."""
    puppet = watch.puppet
    surface = puppet.body.surface.subset(vertices)
    bound = puppet.skeleton.model_matrices(puppet.pose)[joint]
    carry = watch.matrices[:, joint] @ affine.inverse(bound)
    shape = surface.posed(puppet.take().poses())
    carried = shape @ carry[:, :3, :3].transpose(0, 2, 1) + carry[:, None, :3, 3]
    skinned = surface.vertices(watch.clip, watch.times)
    distances: Array = np.linalg.norm(skinned - carried, axis=-1).max(axis=1)
    return distances
