"""Keeping arms out of a larger belly or head than the source's, and tails out of the ground."""

from collections.abc import Iterator, Sequence

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.rig import Arm
from npckit.motion.retarget.arms import points_of, trace
from npckit.motion.retarget.poses import AHEAD, UP, BodyMotion, Posing, aimed, smoothed

# The fraction of a part's vertices left out at each side of its bounds: hats, capes and noses.
_TRIM = 0.06
_FEWEST_VERTICES = 8
# A trunk is more of a barrel than an egg, so its ellipsoid is this much taller.
_BARREL = 1.25
# Of a forearm's radius: flesh may press a little into flesh.
_FIRM = 0.7
# The elbow, mid-forearm, wrist and palm, as mixes of the shoulder, elbow and wrist.
_PROBES = np.array([[0, 1, 0], [0, 0.5, 0.5], [0, 0, 1], [0, -0.25, 1.25]])
_MOST_SWING = np.radians(45)
_ROUNDS = 6
# Seconds over which a swing eases in and out.
_EASE = 0.05


def cleared(posing: Posing, rate: float, *, cyclic: bool) -> Posing:
    """Swing each arm and wing about its shoulder until it is outside the trunk and the head."""
    body, motion = posing.body, posing.motion
    bulks = list(_ellipsoids(body))
    for arm in body.rig.free_limbs if bulks else ():
        points, neutral = np.array(trace(motion, arm)), _PROBES @ points_of(body, arm)
        probes = np.tensordot(_PROBES, points, 1) - points[0]
        swing, girth = np.zeros_like(points[0]), _FIRM * _forearm_radius(body, arm)
        for joint, centre, radii in bulks * _ROUNDS:
            radii, turn = radii + girth, motion.turns[:, joint]
            # What is inside in the neutral pose was modelled so, and may stay as deep.
            allowed = np.minimum(np.linalg.norm((neutral - centre) / radii, axis=1), 1)
            levers = quat.rotate(quat.from_rotvec(swing), probes)
            seen = points[0] + levers - motion.carry(joint, centre)
            inside = quat.rotate(quat.inverse(turn), seen) / radii
            depth = np.maximum(allowed[:, None] - np.linalg.norm(inside, axis=-1), 0)
            push = quat.rotate(turn, unit(inside / radii)) * depth[..., None] * radii.min()
            steps = np.cross(levers, push) / (np.sum(levers**2, -1, keepdims=True) + 1e-12)
            swing += steps.sum(axis=0) / np.maximum(np.sum(depth > 0, axis=0), 1)[:, None]
        swing /= np.maximum(np.linalg.norm(swing, axis=1, keepdims=True) / _MOST_SWING, 1)
        # Eased as the body sees it, since a cycle may end turned from how it began.
        hips = motion.turns[:, body.pelvis]
        swing = smoothed(quat.rotate(quat.inverse(hips), swing), _EASE * rate, cyclic=cyclic)
        turn = quat.from_rotvec(quat.rotate(hips, swing))
        joints = {arm.shoulder, *posing.turns.keys() & arm.joints}
        posing = posing.turned({j: quat.multiply(turn, motion.turns[:, j]) for j in joints})
    return posing


def _ellipsoids(body: Body) -> Iterator[tuple[int, Array, Array]]:
    """Yield the trunk and the head: the joint that carries each, its centre and its radii [3]."""
    rig = body.rig
    trunk = [body.pelvis, *rig.spine]
    parts = [(trunk[len(trunk) // 2], trunk, _BARREL)]
    parts += [] if rig.head is None else [(rig.head, rig.below(rig.head), 1.0)]
    for joint, joints, stretch in parts:
        if np.isin(body.cloud[1], joints).sum() >= _FEWEST_VERTICES:
            low, high = np.quantile(body.joint_vertices(joints), [_TRIM, 1 - _TRIM], axis=0)
            # What hangs on one side only, such as a quiver, does not widen the body.
            middle = body.places[joint, 0]
            half = max(min(middle - low[0], high[0] - middle), 0)
            low[0], high[0] = middle - half, middle + half
            yield joint, (low + high) / 2, (high - low) / 2 * [1, stretch, 1] + 1e-6 * body.extent


def _forearm_radius(body: Body, arm: Arm) -> float:
    start = 0 if arm.elbow is None else arm.joints.index(arm.elbow)
    joints = [joint for joint in arm.joints[start:] if joint != arm.hand] or arm.joints
    return _radius(body, joints, *points_of(body, arm)[1:])


def _radius(body: Body, joints: Sequence[int], start: Array, end: Array) -> float:
    """Measure the median distance of the skin of `joints` from the line `start` to `end`."""
    off = np.cross(body.joint_vertices(joints) - start, unit(end - start))
    return float(np.median(np.linalg.norm(off, axis=1)))


def lifted_tail(motion: BodyMotion, ground: float) -> dict[int, Array]:
    """Bend the tail in `motion` up where it meets the `ground`. Returns turns [F, 4] by joint."""
    body, tail, turns = motion.body, motion.body.rig.tail, {}
    place = motion.places[:, tail[0] if tail else 0]
    for joint in tail:
        start, end = body.places[joint], body.ends[joint]
        # One that was modelled lying on the ground may stay as low.
        level = ground + min(_radius(body, [joint], start, end), max(end[1] - body.floor, 0))
        way, length = quat.rotate(motion.turns[:, joint], end - start), np.linalg.norm(end - start)
        rise = np.clip(level - place[:, 1], way[:, 1], length)[:, None]
        # A bone that points straight down goes backwards, as if dragged.
        back = quat.rotate(motion.turns[:, body.pelvis], -AHEAD) * (rise - way[:, 1:2])
        way = (
            unit((way + back) * (1 - UP)) * np.sqrt(np.maximum(length**2 - rise**2, 0)) + UP * rise
        )
        turns[joint], place = aimed(motion.turns[:, joint], end - start, way), place + way
    return turns
