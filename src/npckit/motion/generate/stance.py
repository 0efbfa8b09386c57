"""The relaxed stance: soles on the ground, knees unlocked, arms lowered and wings folded."""

import numpy as np

from npckit.anatomy.parts import Arm
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.surface import Surface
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
_ELBOW, _KNUCKLE = 16.0, 14.0


def relaxed(puppet: Puppet, character: Character, settings: Stance) -> Puppet:
    """`puppet`, which is `character` as bound, standing at ease."""
    take = puppet.take()
    crouch = or_else(settings.crouch, 0.012 * puppet.leg_length)
    puppet.carry(take, vector(y=-puppet.floor - crouch))
    for limb in puppet.limbs:
        if limb.leg.detached:
            take.move(limb.leg.foot, vector(y=-puppet.floor))
    if puppet.arms:
        trunk = _trunk_points(puppet, character)
        for arm in puppet.arms:
            _lower(puppet, take, arm, trunk, settings.arms)
    keep_clear(puppet, take, margin=0.02 * puppet.height)
    place_feet(puppet, take, give=np.ones(1))
    return puppet.posed(take)


def folds_back(puppet: Puppet) -> bool:
    """Whether its arms are wings on a level body, which fold along it rather than hang."""
    trunk = puppet.owned([puppet.pelvis, *puppet.anatomy.spine, *puppet.anatomy.tail[:1]])
    if puppet.profile != "avian_grounded" and not puppet.on_all_fours or not len(trunk):
        return False
    _, tall, long = np.ptp(puppet.vertices[trunk], axis=0)
    return bool(long > 1.1 * tall)


def _lower(puppet: Puppet, take: Take, arm: Arm, trunk: Array, stated: float | None) -> None:
    shoulder, sign, tip = puppet.shoulder(arm), sign_of(arm), puppet.tip(arm)
    out, up, ahead = unit(tip) * [sign, 1, 1]
    angles = _ANGLES if stated is None else np.array([stated])
    if folds_back(puppet):
        if ahead < -0.7:
            return
        # The wing is levelled, swept back, and rolled so that its top faces outwards.
        level = quat.multiply(degrees(z=-sign * 68), quat.from_yaw(sign * np.pi / 2))
        level = quat.multiply(level, quat.between(tip, vector(sign)))
        turns = quat.multiply(degrees(x=-8, y=-sign * (angles - 7)), level)
        along = 2
    else:
        raised = np.degrees(np.arctan2(out, -up))
        # Claws that are held forwards, and arms that hang already, are at ease as they are.
        if out < 0.3 or raised <= angles[0]:
            return
        angles = np.append(angles[angles < raised], raised)
        turns, along = degrees(z=sign * (angles - raised)), 1
    points = puppet.vertices[puppet.below(shoulder)] - puppet.places[shoulder]
    points = points[np.linalg.norm(points, axis=1) > 0.45 * np.linalg.norm(tip)]
    tried = puppet.places[shoulder] + quat.rotate(turns[:, None], points[:: len(points) // 600 + 1])
    inside = _inside(tried * [sign, 1, 1], trunk * [sign, 1, 1], along)
    best = int(np.argmax(inside <= inside.min() + _TOUCHING))
    take.turn(shoulder, turns[best])
    if along == 1 and puppet.profile != "avian_grounded" and out > 0.5:
        _soften(puppet, take, arm, tip)


def _soften(puppet: Puppet, take: Take, arm: Arm, tip: Array) -> None:
    """Bend a straight elbow, and curl the fingers."""
    places = puppet.places
    if arm.elbow is not None:
        upper = places[arm.elbow] - places[arm.chain[0]]
        bent = np.degrees(np.arccos(np.clip(unit(upper) @ unit(tip - upper), -1, 1)))
        hinge = unit(np.cross(upper, vector(z=1)))
        take.turn(arm.elbow, quat.from_rotvec(hinge * np.radians(max(_ELBOW - bent, 0))))
    for finger in arm.fingers[arm.thumb :]:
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
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in character.meshes)])
    triangles = np.vstack([m.triangles + s for m, s in zip(character.meshes, starts, strict=False)])
    on_arm = np.any([puppet.skeleton.subtree(puppet.shoulder(a)) for a in puppet.arms], axis=0)
    kept = triangles[~np.append(on_arm, False)[whole.owners][triangles].any(axis=1)]
    corners = points[kept if len(kept) else triangles]
    shares = np.linspace(0, 1, 2 + 20000 // len(corners))[:-1, None, None, None]
    samples: Array = (corners + shares * (np.roll(corners, 1, axis=1) - corners)).reshape(-1, 3)
    return samples
