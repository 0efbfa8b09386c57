"""Hit and Death. Both start in Idle's pose."""

from dataclasses import replace

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.intent import Intent
from npckit.motion.generate import gestures
from npckit.motion.generate.footwork import place_feet
from npckit.motion.generate.layering import begin
from npckit.motion.generate.puppet import Puppet, sign_of
from npckit.motion.generate.settings import Death, Hit, or_else
from npckit.motion.generate.stance import folds_back
from npckit.motion.generate.take import curve, degrees, vector

# Of Death: when the legs have given way, and when the body strikes the ground.
_BUCKLED, _LANDED = 0.36, 0.66
# Vertices that show how a body lies.
_ENOUGH = 2000


def hit(puppet: Puppet, settings: Hit, vigour: float = 1.0) -> Clip:
    """A flinch from a blow to the front, with the feet planted."""
    take = begin(puppet, settings, 0.6, loop=False, steps=72)

    def jolt(lag: float = 0.0) -> Array:
        return curve(take.phase, (lag, 0), (0.16 + lag, 1), (0.66 + lag, -0.12), (1, 0))

    anatomy, leg = puppet.rig, puppet.leg_length
    recoil = or_else(settings.recoil, 0.13 * leg * vigour * bool(puppet.limbs))
    tilt = vigour * (3 if puppet.on_all_fours else 8)
    room = puppet.room(0.06 * leg * vigour, -2 * tilt)
    tilt *= room
    shift = vector(0, -0.06 * leg * vigour * room * np.maximum(jolt(0.05), 0), -recoil * jolt())
    puppet.carry(take, shift, degrees(x=-tilt * jolt(), z=2.5 * vigour * jolt(0.04)))
    puppet.bend(
        take, anatomy.spine, x=-tilt * jolt(0.03) * (len(puppet.limbs) < 3), y=tilt * jolt(0.03)
    )
    # The head and the arms are left behind at first, and then thrown further than the trunk.
    whip = 1.7 * jolt(0.09) - 0.7 * jolt()
    gestures.look(puppet, take, x=-13 * vigour * whip, y=10 * vigour * jolt(0.08))
    for arm in puppet.arms:
        fling = vigour * jolt(0.06)
        ahead = 0 if folds_back(puppet) else -22
        take.turn(puppet.shoulder(arm), degrees(x=ahead * fling, z=sign_of(arm) * 20 * fling))
        gestures.flex_elbow(puppet, take, arm, -ahead * vigour * jolt(0.1))
    swish = or_else(settings.tail, 12 * vigour)
    gestures.trail(puppet, take, lambda lag: (16 * jolt(0.15 * lag), swish * jolt(0.2 * lag)))
    give = curve(take.phase, (0, 0), (0.12, 1), (0.7, 1), (1, 0))
    place_feet(puppet, take, give=give)
    gestures.keep_clear(puppet, take, margin=3 * puppet.body.band, give=give)
    intent = Intent(support=len(puppet.limbs) or None, idle_ends=True)
    return replace(take.clip("Hit", "action", loop=False), intent=intent)


def death(puppet: Puppet, settings: Death, vigour: float = 1.0) -> Clip:
    """It reels, its legs give way, and it topples and lies still."""
    take = begin(puppet, settings, 1.5, loop=False, steps=180)
    anatomy, phase = puppet.rig, take.phase
    upright = not (puppet.on_all_fours or anatomy.tail or folds_back(puppet))
    fall = settings.fall or ("back" if upright else "right")
    side = {"back": 0, "left": 1, "right": -1}[fall]
    reel = curve(phase, (0, 0), (0.1, 1), (_BUCKLED, 0))
    sag = curve(phase, (0.08, 0), (_BUCKLED, 1), (0.5, 1), (_LANDED + 0.1, 0.3))
    slump = curve(phase, (0.12, 0), (_BUCKLED, 1), (_LANDED - 0.08, 1), (_LANDED + 0.06, 0))
    limp = curve(phase, (_LANDED - 0.1, 0), (_LANDED + 0.16, 1))

    leg, bow = puppet.leg_length * vigour * bool(puppet.limbs), 3 if puppet.on_all_fours else 11
    shift = vector(0, -0.22 * leg * sag, -0.1 * leg * reel)
    puppet.carry(take, shift, degrees(x=bow * (0.6 * slump - 0.7 * reel)))
    puppet.bend(take, anatomy.spine, x=bow * (1.5 * slump - reel))
    gestures.look(puppet, take, x=20 * slump - 18 * reel, y=(14 * side or 28) * limp)
    for arm in puppet.arms:
        sign, flung = sign_of(arm), curve(phase, (_BUCKLED, 0), (0.58, 1), (_LANDED + 0.1, 0))
        out = 20 * reel + (0 if side else 25 * flung + (28 + 10 * sign) * limp)
        ahead = 0 if folds_back(puppet) else 20 * reel + 50 * flung + (45 * limp if side else 0)
        take.turn(puppet.shoulder(arm), degrees(x=-ahead, z=sign * out))
        gestures.flex_elbow(puppet, take, arm, ahead / 2 - 10 * limp * (not side))
    swish = or_else(settings.tail, 10)
    gestures.trail(puppet, take, lambda lag: (18 * reel - 6 * limp, -side * swish * (limp - slump)))
    place_feet(puppet, take)

    # It comes to rest at the angle that lets its weight lie lowest.
    axis = vector(z=-side) if side else vector(-1)
    armless = puppet.armless[:: len(puppet.armless) // _ENOUGH + 1]
    last = puppet.skin(take, armless)[-1]
    angles = np.radians(np.arange(72, 104, 2))
    heights = quat.rotate(quat.from_rotvec(np.outer(-angles, axis)), vector(y=1)) @ last.T
    lying = angles[(heights.mean(axis=1) - heights.min(axis=1)).argmin()]
    falling = np.clip((phase - 0.22) / (_LANDED - 0.22), 0, 1) ** 2.3
    rebound = np.sin(np.pi * np.clip((phase - _LANDED) / 0.14, 0, 1))
    topple = quat.from_rotvec(np.outer(lying * (falling - 0.05 * rebound), axis))
    edge = max((side * limb.sole[0] for limb in puppet.limbs), default=0.0)
    pivot = vector(side * edge, 0, puppet.centre[2])
    tops = [*puppet.carriers, *(limb.leg.foot for limb in puppet.limbs if limb.leg.detached)]
    tops = [top for top in tops if set(tops).isdisjoint(puppet.skeleton.lineage(top)[:-1])]
    for top in tops:
        take.swing(top, topple, pivot)

    def rest_on(vertices: Array) -> None:
        lowest = puppet.skin(take, vertices)[..., 1].min(axis=1)
        for top in tops:
            take.move(top, vector(y=-lowest))

    # An arm or a wing that it falls on gives way, rather than prop it up.
    rest_on(armless)
    gestures.keep_clear(puppet, take, margin=0, give=curve(phase, (0, 0), (0.1, 1)))
    rest_on(np.arange(len(puppet.vertices)))
    return replace(take.clip("Death", "free", loop=False), intent=Intent())
