"""The townsperson's Idle, Walk and Wave."""

from dataclasses import replace

import numpy as np

from npckit.core import quat, two_bone
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.skeleton import Skeleton
from npckit.motion.generate.take import Take, degrees, vector
from npckit.samples.shapes import ease
from npckit.samples.townsperson import HEEL

_SIDES = (("Left", 1), ("Right", -1))
_AHEAD = vector(z=1)
# Of the walk: seconds and metres for two steps, and the share of that for which a foot is down.
_CYCLE, _STRIDE, _STANCE = 1.0, 0.84, 0.6


def clips(skeleton: Skeleton) -> tuple[Clip, ...]:
    """All three, for the townsperson's `skeleton`."""
    return _idle(skeleton), _walk(skeleton), _wave(skeleton)


def _idle(skeleton: Skeleton) -> Clip:
    take = Take(skeleton, 4.0)
    glance = _pulse(take.phase, 0.1, 0.22, 0.38, 0.5) - _pulse(take.phase, 0.55, 0.67, 0.82, 0.96)
    _stand(take, sway=take.sine(), breath=take.sine(2))
    take.turn("Neck", degrees(y=7 * glance))
    take.turn("Head", degrees(x=1.5 * take.sine(2), y=13 * glance, z=2 * glance))
    for side, sign in _SIDES:
        _arm(take, side, sign, _hanging(sign) + vector(z=0.012 * take.sine(2)))
    return take.clip("Idle", "idle", loop=True)


def _wave(skeleton: Skeleton) -> Clip:
    """It starts and ends in Idle's first pose."""
    take = Take(skeleton, 2.5)
    raised = _pulse(take.phase, 0, 0.24, 0.74, 1)
    waving = _pulse(take.phase, 0.16, 0.28, 0.68, 0.8)
    _stand(take, sway=raised, breath=take.sine())
    take.turn("Chest", degrees(y=6 * raised, z=-4 * raised))
    take.turn("Head", degrees(x=-3 * raised, y=-6 * raised, z=(take.sine(5) - 7) * raised))
    take.turn("RightShoulder", degrees(z=-12 * raised))
    _arm(take, "Left", 1, _hanging(1))

    # The hand goes out and forwards on its way up, and so never passes close to the shoulder.
    aloft = vector(-0.23 + 0.05 * waving * take.sine(5), 0.15 + 0.02 * waving * take.sine(5), 0.1)
    share = raised[:, None]
    wrist = _hanging(-1) * (1 - share) + aloft * share + vector(-0.3, 0, 0.6) * share * (1 - share)
    _arm(take, "Right", -1, wrist, elbow=vector(-0.3, -2 * raised, raised - 1))
    forearm = take.rest("RightHand") - take.rest("RightLowerArm")
    # The forearm and the wrist share the twist that shows the palm.
    twist = quat.from_rotvec(forearm / np.linalg.norm(forearm) * -0.6 * share)
    take.turn("RightLowerArm", twist)
    take.turn("RightHand", twist)
    flick = degrees(z=-16 * waving * take.sine(5, 0.03))
    take.orient("RightHand", quat.multiply(flick, take.orientation("RightHand")))
    return take.clip("Wave", "action", loop=False)


def _walk(skeleton: Skeleton) -> Clip:
    """In place. The left heel lands at the start, and the right one halfway."""
    take = Take(skeleton, _CYCLE)
    lead, weight, bounce = take.sine(1, -0.25), take.sine(1, 0.03), take.sine(2, 0.14)
    take.move("Hips", vector(0.014 * weight, -0.019 + 0.011 * bounce))
    take.turn("Hips", degrees(x=2, y=-7 * lead, z=2.5 * weight))
    take.turn("Spine", degrees(x=1, y=6 * lead, z=-2 * weight))
    take.turn("Chest", degrees(x=-bounce, y=7 * lead, z=-1.5 * weight))
    take.orient("Head", degrees(x=1.5 * take.sine(2, 0.05), y=1.5 * lead, z=-weight))

    for side, sign in _SIDES:
        phase = (take.phase + (sign < 0) / 2) % 1
        swing = np.clip((phase - _STANCE) / (1 - _STANCE), 0, 1)
        # The ground moves back steadily, and the foot moves over it only while in the air.
        along = 0.195 + _STRIDE * (ease(swing, 0, 1) - phase)
        lift = 0.04 * np.sin(np.pi * swing) ** 1.1
        pitch = 48 * _pulse(phase, 0.27, 0.66, 0.66, 0.95)
        pitch -= 18 * (ease(phase, 0.13, -0.02) + ease(phase, 0.82, 1))
        _foot(take, side, vector(-0.008 * sign, lift, along), pitch=pitch, splay=0)

        forward = -sign * take.sine(1, -0.22)
        reach = vector(0.115 * sign, -0.35 + 0.018 * forward + 0.03 * forward**2, 0.03)
        _arm(take, side, sign, reach + vector(z=0.14 * forward))
        take.turn(f"{side}Hand", degrees(x=8 * sign * take.sine(1, -0.1)))
    clip = take.clip("Walk", "walk", loop=True)
    return replace(clip, speed=_STRIDE / _CYCLE, direction=(0.0, 1.0))


def _stand(take: Take, *, sway: Array, breath: Array) -> None:
    """Both feet planted, with the weight towards the left one by `sway` [F], -1 to 1."""
    take.move("Hips", vector(0.02 * sway, -0.007 + 0.002 * breath))
    take.turn("Hips", degrees(z=2 * sway))
    take.turn("Spine", degrees(z=-2 * sway))
    take.turn("Chest", degrees(x=-2 * breath, z=-sway))
    for side, sign in _SIDES:
        take.turn(f"{side}Shoulder", degrees(z=2 * sign * breath))
        _foot(take, side, vector(0.015 * sign), pitch=np.zeros_like(sway), splay=9 * sign)


def _foot(take: Take, side: str, offset: Array, *, pitch: Array, splay: float) -> None:
    """Put a foot `offset` [F, 3] from its rest, turned out by `splay` degrees.

    It rolls by `pitch` [F] degrees: over the ball with the toes flat, or if negative on the heel.
    """
    ankle = take.rest(f"{side}Foot")
    pivot = np.where(pitch[:, None] > 0, take.rest(f"{side}Toes"), ankle * [1, 0, 1] + HEEL)
    target = offset + pivot + quat.rotate(degrees(x=pitch), ankle - pivot)
    _reach(take, f"{side}Foot", target, quat.rotate(degrees(y=splay), _AHEAD), bend=_AHEAD)
    take.orient(f"{side}Foot", degrees(x=pitch, y=splay))
    take.orient(f"{side}Toes", degrees(x=np.minimum(pitch, 0), y=splay))


def _reach(take: Take, end: str, target: Array, pole: Array, *, bend: Array) -> None:
    """Bring `end` to `target` [F, 3] with the two bones above it, as `two_bone.solve` does."""
    upper, lower, tip = take.skeleton.lineage(take.skeleton.index(end))[-3:]
    moved = target - take.position(upper) + take.rest(upper)
    turns = two_bone.solve(
        take.rest(upper), take.rest(lower), take.rest(tip), moved, pole, bend=bend
    )
    take.orient(upper, turns.upper)
    take.orient(lower, turns.lower)


def _hanging(sign: int) -> Array:
    """[3]: a relaxed wrist, from its shoulder."""
    return vector(0.115 * sign, -0.355, 0.04)


def _arm(take: Take, side: str, sign: int, wrist: Array, *, elbow: Array | None = None) -> None:
    """Put a `wrist` [F, 3] from its shoulder and point the `elbow`, along the chest's axes."""
    chest = take.orientation("Chest")
    target = take.position(f"{side}UpperArm") + quat.rotate(chest, wrist)
    pole = quat.rotate(chest, vector(0.3 * sign, 0, -1) if elbow is None else elbow)
    _reach(take, f"{side}Hand", target, pole, bend=-_AHEAD)


def _pulse(phase: Array, start: float, full: float, fade: float, end: float) -> Array:
    """Eases up from 0 at `start` to 1 at `full`, and down again from `fade` to `end`."""
    result: Array = ease(phase, start, full) - ease(phase, fade, end)
    return result
