"""The relaxed stance: soles on the ground, knees unlocked, arms lowered and wings folded."""

import numpy as np

from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.rig import Arm
from npckit.core.surface import Surface
from npckit.core.topology import join
from npckit.motion.generate import landmarks
from npckit.motion.generate.footwork import place_feet
from npckit.motion.generate.gestures import keep_clear
from npckit.motion.generate.puppet import Puppet, sign_of
from npckit.motion.generate.settings import Stance, or_else
from npckit.motion.generate.take import Take, degrees, vector

# Degrees off the body that are tried in turn, until an arm or a wing is clear of it.
_ANGLES = np.arange(7.0, 80, 3)
# The share of a limb's outer part that may still be inside: a sleeve rests on a hip.
_TOUCHING = 0.04
_SLICES = 24
_PAST_TAIL, _SMALLEST_WING = 1.15, 0.55
# Degrees by which an upright bird's wing is rolled about its length, and swept towards the tail.
_WING_ROLL, _WING_SWEEP = 80.0, 28.0
# Degrees above the level at which a standing bird carries its head, seen from its hips.
_HEAD_UP = 45.0
_ELBOW, _KNUCKLE, _DROOP = 14.0, 14.0, 42.0


def relaxed(puppet: Puppet, character: Character, settings: Stance) -> Puppet:
    """`puppet`, which is `character` as bound, standing at ease."""
    puppet = _levelled(puppet)
    take = puppet.take()
    crouch = or_else(settings.crouch, 0.006 * puppet.leg_length)
    # It comes down until its highest foot stands, and the other legs fold.
    highest = max((limb.sole[1] for limb in puppet.limbs), default=puppet.floor)
    puppet.carry(take, vector(y=-highest - crouch))
    if puppet.arms:
        trunk = _trunk_points(puppet, character)
        for arm in puppet.arms:
            _lower(puppet, take, arm, trunk, settings.arms)
    if puppet.profile == "avian_grounded" and puppet.limbs and folds_back(puppet):
        _alight(puppet, take)
    _droop(puppet, take)
    # Once more from the result, since the feet may have had far to go.
    for _ in range(2):
        keep_clear(puppet, take, margin=0.02 * puppet.height)
        place_feet(puppet, take, give=np.ones(1))
        puppet = puppet.posed(take)
        take = puppet.take()
    return puppet


def settling(puppet: Puppet) -> tuple[float, float]:
    """By how many degrees a stance tilts the trunk from its bind pose, and by how far it drops."""
    bound = Puppet.bound(puppet.body)
    trunk = landmarks.trunk(bound)
    drop = np.mean(bound.vertices[trunk, 1] - bound.floor - puppet.vertices[trunk, 1])
    turn = affine.best_rotations(bound.vertices[trunk], puppet.vertices[None, trunk])[0]
    return float(np.degrees(np.arccos(min(turn[1, 1], 1)))), abs(float(drop))


def folds_back(puppet: Puppet) -> bool:
    """Whether its arms are wings on a level body, which fold along it rather than hang."""
    # A tail that sticks out behind an upright back, as an owl's does, makes no level body.
    upright = unit(puppet.places[puppet.chest] - puppet.places[puppet.pelvis])[1] > 0.9
    tail = () if upright else puppet.rig.tail
    trunk = puppet.owned([puppet.pelvis, *puppet.rig.spine, *tail])
    if not (len(trunk) and (puppet.profile == "avian_grounded" or puppet.on_all_fours)):
        return False
    _, tall, long = np.ptp(puppet.vertices[trunk], axis=0)
    return bool(long > 1.1 * tall)


def _levelled(puppet: Puppet) -> Puppet:
    """A swimmer, whose flippers hang at all heights, with their tips brought to one level."""
    soles = np.array([limb.sole for limb in puppet.limbs])
    longest = max((limb.length for limb in puppet.limbs), default=0.0)
    if not puppet.on_all_fours or np.ptp(soles[:, 1]) < 0.15 * longest:
        return puppet
    take = puppet.take()
    slope = np.degrees(np.arctan(np.polyfit(soles[:, 2], soles[:, 1], 1)[0]))
    puppet.carry(take, vector(), degrees(x=np.clip(0.4 * slope, -10, 10)))
    puppet = puppet.posed(take)
    take, lows = puppet.take(), []
    angles = np.arange(-40.0, 60, 2)
    for limb in puppet.limbs:
        turned = quat.rotate(degrees(z=limb.sign * angles)[:, None], limb.sole - limb.hip)
        lows.append(turned[:, 0, 1] + limb.hip[1])
    # As high as the shortest leg can hold the body.
    level = max(low.min() for low in lows) + 0.03 * longest
    for limb, low in zip(puppet.limbs, lows, strict=True):
        outwards = np.where(np.arange(len(low)) >= low.argmin(), np.abs(low - level), np.inf)
        for joint in (limb.leg.hip, limb.leg.foot)[: 1 + limb.leg.detached]:
            take.swing(joint, degrees(z=limb.sign * angles[outwards.argmin()]), limb.hip)
    return puppet.posed(take)


def _droop(puppet: Puppet, take: Take) -> None:
    """Let a quadruped's tail hang, if it was modelled straight out. A biped's balances it."""
    tail = puppet.rig.tail
    if puppet.on_all_fours and len(tail) > 1:
        bones = unit(np.diff(puppet.places[list(tail)], axis=0))
        if np.all(np.abs(bones[:, 1]) < 0.3):
            puppet.bend(take, tail[:3], x=-_DROOP)


def _alight(puppet: Puppet, take: Take) -> None:
    """Stand up a bird that was modelled in flight, with its neck stretched out before it."""
    anatomy = puppet.rig
    if anatomy.head is None:
        return
    _, up, ahead = puppet.places[anatomy.head] - puppet.centre
    short = float(np.clip(_HEAD_UP - np.degrees(np.arctan2(up, ahead)), 0, _HEAD_UP))
    puppet.carry(take, vector(), degrees(x=-0.35 * short))
    puppet.bend(take, anatomy.neck, x=-0.9 * short)
    puppet.bend(take, [anatomy.head], x=(1.2 if anatomy.neck else 0.35) * short)


def _lower(puppet: Puppet, take: Take, arm: Arm, trunk: Array, stated: float | None) -> None:
    shoulder, sign, tip = puppet.shoulder(arm), sign_of(arm), puppet.tip(arm)
    out, up, ahead = unit(tip) * [sign, 1, 1]
    angles = _ANGLES if stated is None else np.array([stated])
    if folds_back(puppet):
        if ahead < -0.7:
            return
        # The wing is levelled, swept back, and rolled so that its top faces outwards.
        level = quat.multiply(degrees(z=-sign * 58), quat.from_yaw(sign * np.pi / 2))
        level = quat.multiply(level, quat.between(tip, vector(sign)))
        turns = quat.multiply(degrees(x=-2, y=-sign * (angles - 7)), level)
        along = 2
        # A real wing folds in three, which skinning cannot; one far past the tail is shrunk.
        behind = puppet.places[shoulder, 2] - trunk[:, 2].min()
        size = float(np.clip(_PAST_TAIL * behind / np.linalg.norm(tip), _SMALLEST_WING, 1))
        take.swell(shoulder, np.array(size))
    else:
        raised = np.degrees(np.arctan2(out, -up))
        # Claws that are held forwards, and arms that hang already, are at ease as they are.
        if out < 0.3 or raised <= angles[0]:
            return
        angles = np.append(angles[angles < raised], raised)
        turns, along, size = degrees(z=sign * (angles - raised)), 1, 1.0
        if puppet.profile == "avian_grounded":
            turns = quat.multiply(turns, _edge_back(puppet, shoulder, tip))
            turns = quat.multiply(degrees(x=_WING_SWEEP), turns)
    points = puppet.vertices[puppet.below(shoulder)] - puppet.places[shoulder]
    points = size * points[np.linalg.norm(points, axis=1) > 0.45 * np.linalg.norm(tip)]
    tried = puppet.places[shoulder] + quat.rotate(turns[:, None], points[:: len(points) // 600 + 1])
    inside = _inside(tried * [sign, 1, 1], trunk * [sign, 1, 1], along)
    best = int(np.argmax(inside <= inside.min() + _TOUCHING))
    take.turn(shoulder, turns[best])
    if along == 1 and puppet.profile != "avian_grounded" and out > 0.5:
        _soften(puppet, take, arm, tip)


def _edge_back(puppet: Puppet, shoulder: int, tip: Array) -> Array:
    """[4]: the roll that lays a wing along the flank, if it was modelled flat to the front."""
    span = unit(tip)
    points = puppet.vertices[puppet.below(shoulder)] - puppet.places[shoulder]
    _, tall, long = np.ptp(points - np.outer(points @ span, span), axis=0)
    # Its feathers hang below the bone, and would otherwise be lowered into the body.
    angle = np.radians(_WING_ROLL) * np.sign(span[0]) * (tall > 2 * long)
    return quat.from_rotvec(span * angle)


def _soften(puppet: Puppet, take: Take, arm: Arm, tip: Array) -> None:
    """Bend a straight elbow, and curl the fingers."""
    places = puppet.places
    if arm.elbow is not None:
        upper = places[arm.elbow] - places[arm.shoulder]
        bent = np.degrees(np.arccos(np.clip(unit(upper) @ unit(tip - upper), -1, 1)))
        hinge = unit(np.cross(upper, vector(z=1)))
        take.turn(arm.elbow, quat.from_rotvec(hinge * np.radians(max(_ELBOW - bent, 0))))
    for finger in (each.joints for each in puppet.rig.fingers(arm) if each.order):
        for joint in finger[-3:]:
            take.turn(joint, degrees(z=-sign_of(arm) * _KNUCKLE))


def _inside(points: Array, trunk: Array, along: int) -> Array:
    """[A]: the share of `points` [A, V, 3] that lie within the flank of `trunk` [N, 3] at +X."""
    across = 3 - along
    near, far = np.percentile(points[0, :, across], [2, 98])
    reach = 0.35 * (far - near)
    beside = trunk[(trunk[:, across] > near - reach) & (trunk[:, across] < far + reach)]
    edges = np.linspace(trunk[:, along].min(), trunk[:, along].max() + 1e-9, _SLICES + 1)
    flank = np.full(_SLICES + 2, -np.inf)
    np.maximum.at(flank, np.digitize(beside[:, along], edges), beside[:, 0])
    shares: Array = np.mean(points[..., 0] < flank[np.digitize(points[..., along], edges)], axis=1)
    return shares


def _trunk_points(puppet: Puppet, character: Character) -> Array:
    """[N, 3] on all of the surface but the arms. Corners alone leave gaps in a coarse mesh."""
    whole = Surface.of(character)
    points = puppet.seen(whole.posed(puppet.take().poses())[0])
    _, triangles = join(character.meshes)
    on_arm = np.any([puppet.skeleton.subtree(puppet.shoulder(a)) for a in puppet.arms], axis=0)
    kept = triangles[~np.append(on_arm, False)[whole.owners][triangles].any(axis=1)]
    corners = points[kept if len(kept) else triangles]
    shares = np.linspace(0, 1, 2 + 20000 // len(corners))[:-1, None, None, None]
    samples: Array = (corners + shares * (np.roll(corners, 1, axis=1) - corners)).reshape(-1, 3)
    return samples
