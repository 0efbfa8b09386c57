"""Whether two skeletons are the same rig, so that keys mean the same on both."""

from collections.abc import Container

import numpy as np

from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.skeleton import Skeleton

# In metres, radians and scale alike: far above float32's rounding, far below any real change.
TOLERANCE = 1e-3
# Of the smaller rig's joints. Either may have more (controls, a cape); a few names prove nothing.
_LEAST_SHARED = 0.75


def anchor(skeleton: Skeleton, joint: int, shared: Container[str]) -> tuple[str | None, Array]:
    """The nearest ancestor of `joint` named in `shared`, and its parent's rest matrix there."""
    matrix = np.eye(4)
    for ancestor in skeleton.lineage(joint)[-2::-1]:
        if skeleton.names[ancestor] in shared:
            return skeleton.names[ancestor], matrix
        matrix = skeleton.rest_locals[ancestor] @ matrix
    return None, matrix


def disagreement(a: Skeleton, b: Skeleton) -> str | None:
    """Why `a` and `b` are not the same rig, or None if names, parents and rest pose agree."""
    apart = {*_bystanders(a), *_bystanders(b)}
    shared = dict.fromkeys(name for name in a.names if name in b.indices and name not in apart)
    if len(shared) < _LEAST_SHARED * min(_bone_count(a), _bone_count(b)) or not shared:
        return f"they share {len(shared)} joint names, of {len(a)} and {len(b)}"
    worst, reason = TOLERANCE, None
    for name in shared:
        (parent_a, above_a), (parent_b, above_b) = (
            anchor(s, s.indices[name], shared) for s in (a, b)
        )
        if parent_a != parent_b:
            return f'"{name}" hangs from {parent_a or "nothing"} and from {parent_b or "nothing"}'
        rests = [
            above @ s.rest_locals[s.indices[name]] for s, above in ((a, above_a), (b, above_b))
        ]
        places, turns, scales = affine.decompose(np.stack(rests))
        distance = float(np.linalg.norm(places[0] - places[1]))
        angle = float(quat.distance(turns[0], turns[1]))
        stretch = float(np.abs(scales[0] - scales[1]).max())
        if max(distance, angle, stretch) > worst:
            worst = max(distance, angle, stretch)
            reason = f'at rest, "{name}" differs by {distance * 1000:.1f} mm'
            reason += f" and {np.degrees(angle):.2f} degrees"
            reason += f", and in scale by {stretch:.3f}" if stretch > TOLERANCE else ""
    return reason


def _bystanders(skeleton: Skeleton) -> list[str]:
    """List the plain nodes with no bone above or below them, such as a camera that moves."""
    bones = ~skeleton.helpers
    if not bones.any() or bones.all():
        return []
    apart = ~(skeleton.totals(bones) | skeleton.subtrees(bones))
    return [skeleton.names[joint] for joint in np.flatnonzero(apart)]


def _bone_count(skeleton: Skeleton) -> int:
    return int(np.sum(~skeleton.helpers)) or len(skeleton)
