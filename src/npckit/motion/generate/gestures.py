"""What the upper body does in every clip: a trailing tail, a steadied head, swinging arms."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d

from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.rig import Arm
from npckit.motion.generate.puppet import Puppet, sign_of
from npckit.motion.generate.take import Take, degrees, vector

# The furthest that a tail, a neck or an arm is raised to keep it off the ground.
_MOST_RAISE = np.radians(50)


def trail(puppet: Puppet, take: Take, wave: Callable[[float], tuple[Array, Array]]) -> None:
    """Run a wave down the tail: `wave(lag)`, for a lag of 0 to 1, is its pitch and turn [F]."""
    tail = puppet.rig.tail
    for index, joint in enumerate(tail):
        pitch, turn = wave(index / max(len(tail) - 1, 1))
        # The wave's lag cancels some of what the joints add up to.
        share = min(1.0, 1.5 / len(tail))
        puppet.bend(take, [joint], x=pitch * share, y=turn * share)


def steady_head(puppet: Puppet, take: Take, share: float) -> None:
    """Take `share` of the body's turning out of the head, along the neck."""
    joints = _free_neck(puppet)
    if joints:
        carried = quat.to_rotvec(take.orientation(puppet.skeleton.parents[joints[0]]))
        for joint in joints:
            take.turn(joint, quat.from_rotvec(-carried * share / len(joints)))


def look(puppet: Puppet, take: Take, **angles: Array) -> None:
    """Turn the head by the `angles` of `degrees`, half of that in the neck."""
    anatomy = puppet.rig
    halves = {axis: angle / 2 for axis, angle in angles.items()}
    puppet.bend(take, anatomy.neck or [anatomy.head], **halves)
    puppet.bend(take, [anatomy.head], **halves)


def thrust_head(puppet: Puppet, take: Take, offset: Array) -> None:
    """Move the head by `offset` [F, 3] along the chest's axes, with the neck stretching evenly."""
    joints = _free_neck(puppet)
    moved = quat.rotate(take.orientation(puppet.chest), offset)
    for joint in joints:
        take.move(joint, moved / len(joints))


def flex_elbow(puppet: Puppet, take: Take, arm: Arm, angle: Array) -> None:
    """Bend the forearm forwards by `angle` [F] degrees more."""
    if arm.elbow is not None:
        upper = unit(puppet.places[arm.elbow] - puppet.places[arm.shoulder])
        hinge = unit(np.cross(upper, vector(y=0.3, z=1)))
        take.turn(arm.elbow, quat.from_rotvec(np.radians(angle)[:, None] * hinge))


def breathe(puppet: Puppet, take: Take, rise: Array) -> None:
    """Raise the chest by `rise` [F] metres: the back arches and the shoulders lift."""
    anatomy, share = puppet.rig, rise / puppet.height
    spine = [joint for joint in anatomy.spine if joint not in puppet.stiff]
    puppet.carry(take, vector(y=rise * (0.5 if spine else 1)))
    # With no legs to rise on, it swells.
    for joint in () if puppet.limbs else puppet.carriers:
        take.swell(joint, 1 + 2 * share)
    if spine:
        puppet.bend(take, spine, x=-share * (60 if puppet.on_all_fours else 170))
        take.move(spine[-1], vector(y=0.3 * rise))
    for arm in puppet.arms:
        take.turn(puppet.shoulder(arm), degrees(z=sign_of(arm) * 200 * share))


def keep_clear(puppet: Puppet, take: Take, *, margin: float, give: Array | None = None) -> None:
    """Raise the tail, the head and the arms just enough to stay `margin` metres off the ground.

    With `give` [F], which is 0 where the pose must stay, they rise only when they have to.
    """
    anatomy = puppet.rig
    neck = [joint for joint in (*anatomy.neck, anatomy.head) if joint is not None]
    ends = (*anatomy.tail[:1], *neck[:1]) if puppet.limbs else ()
    for top in (*ends, *map(puppet.shoulder, puppet.arms)):
        own = puppet.below(top)
        own = own[:: len(own) // 1500 + 1]
        bears_legs = any(top in puppet.skeleton.lineage(limb.leg.hip) for limb in puppet.limbs)
        for _ in range(3 if len(own) and not bears_legs and top not in puppet.stiff else 0):
            points = puppet.skin(take, own)
            lowest = points[np.arange(len(points)), points[..., 1].argmin(axis=1)]
            if lowest[:, 1].min() > margin - 0.3 * puppet.body.band:
                break
            levers = (lowest - take.position(top)) * [1, 0, 1]
            lengths = np.maximum(np.linalg.norm(levers, axis=1), 1e-9)
            angles = np.clip((margin - lowest[:, 1]) / lengths, 0, _MOST_RAISE / 3)
            turns = angles[:, None] * unit(np.cross(levers, vector(y=1)))
            if give is None:
                turns[:] = turns[angles.argmax()]
            else:
                width = len(angles) // 12
                windows = sliding_window_view(np.pad(angles, width), 2 * width + 1)
                nearby = np.clip(windows.argmax(axis=1) + np.arange(len(angles)) - width, 0, None)
                turns = gaussian_filter1d(turns[nearby], width / 2, axis=0)
                # A wing that unfolds dips at once, before there is much `give`.
                needed = (min(margin, *lowest[[0, -1], 1]) - lowest[:, 1]) / lengths
                least = np.minimum(needed / np.maximum(np.linalg.norm(turns, axis=1), 1e-9), 1)
                turns *= np.maximum(give, least)[:, None]
            take.swing(top, quat.from_rotvec(turns))


def hanging(puppet: Puppet, arm: Arm) -> float:
    """1 for an arm that hangs, down to 0 for one that is held level, as a raptor's claws are."""
    tip = unit(puppet.tip(arm))
    return float(np.clip((0.75 - tip[2]) / 0.45, 0, 1))


def _free_neck(puppet: Puppet) -> list[int]:
    """Those joints of the neck and the head that may turn."""
    anatomy = puppet.rig
    return [j for j in (*anatomy.neck, anatomy.head) if j is not None and j not in puppet.stiff]
