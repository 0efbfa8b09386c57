"""Walk and Run: loops in place, in which the hind left foot lands at the start."""

from dataclasses import dataclass, replace

import numpy as np

from npckit.core.arrays import Array, smoothstep
from npckit.core.clip import Clip
from npckit.core.intent import Intent
from npckit.motion.generate import gestures
from npckit.motion.generate.footwork import Track, place_feet
from npckit.motion.generate.layering import begin
from npckit.motion.generate.puppet import Limb, Puppet, sign_of
from npckit.motion.generate.settings import Gait, or_else
from npckit.motion.generate.stance import folds_back, settling
from npckit.motion.generate.take import Take, curve, degrees, vector

# Joints turn in arcs between keys; with so many a planted sole stays within a millimetre.
_STEPS = 100


@dataclass(frozen=True)
class _Amounts:
    """A `Gait` with nothing left open. `vigour` scales the gestures that have no setting."""

    running: bool
    stride: float
    lift: float
    swing: float
    bob: float
    sway: float
    lean: float
    arm_swing: float
    tail: float
    vigour: float


def gait(puppet: Puppet, settings: Gait, vigour: float = 1.0, *, running: bool) -> Clip:
    """One cycle of a walk or a run. `vigour` scales the default amounts."""
    amounts = _amounts(puppet, settings, vigour, running=running)
    seconds = (0.64 if running else 1.1) * np.clip(puppet.leg_length / 0.9, 1, 2) ** 0.5
    path = _path(puppet, amounts, np.linspace(0, 1, 400))
    travel = amounts.stride / float(np.ptp(path))
    # Rolling from heel to toe changes the stride, by an amount that only the surface can tell.
    further = np.zeros(len(puppet.limbs))
    for last in (False, False, True):
        take = begin(puppet, settings, round(seconds, 2), loop=True, steps=_STEPS)
        (_four_footed if puppet.on_all_fours else _two_footed)(puppet, take, amounts)
        tracks = [
            _track(puppet, take, limb, amounts, travel, more)
            for limb, more in zip(puppet.limbs, further, strict=True)
        ]
        strides = place_feet(puppet, take, tracks, travel=travel, give=np.ones_like(take.phase))
        if last or np.all(np.abs(strides / amounts.stride - 1) < 0.02):
            break
        travel *= amounts.stride / float(strides.mean())
        # All feet share the ground, so one can only make up its own difference in the air.
        further += strides.mean() - strides
    gestures.keep_clear(puppet, take, margin=3 * puppet.body.band)

    layered = settings.source_weight if settings.source else 0
    tilt, drop = settling(puppet)
    tilt += abs(amounts.lean) + (18 if running else 12) + 30 * layered
    drop += amounts.bob + (0.3 if running else 0.22) * puppet.leg_length
    tilt, height = or_else(settings.most_tilt, tilt), or_else(settings.most_height, drop)
    intent = Intent(tilt=(0, tilt), height=height)
    if tracks:
        support = None if running else _support(puppet, amounts.swing)
        intent = replace(intent, stride=amounts.stride, lift=amounts.lift, support=support)
    clip = take.clip(*(("Run", "run") if running else ("Walk", "walk")), loop=True)
    direction = float(np.sin(puppet.heading).round(9)), float(np.cos(puppet.heading).round(9))
    return replace(clip, speed=float(travel / take.seconds), direction=direction, intent=intent)


def _amounts(puppet: Puppet, settings: Gait, vigour: float, *, running: bool) -> _Amounts:
    leg, count = puppet.leg_length, len(puppet.limbs)
    tall = puppet.profile == "humanoid"
    if count > 2:
        stride, lift, swing = (0.85, 0.2, 0.62) if running else (0.6, 0.12, 0.2)
        swing = swing if count == 4 else 0.55 if running else 0.4
        bob, sway, lean = (0.04, 0.0, 0.0) if running else (0.008, 0.018, 0.0)
    elif running:
        stride, lift, swing, bob, sway, lean = 0.95, 0.27, 0.64, 0.04, 0.012, 11.0
    else:
        stride, lift, swing = (0.72, 0.075, 0.39) if tall else (0.72, 0.15, 0.4)
        bob, sway, lean = (0.017, 0.022, 2.5) if tall else (0.025, 0.04, 3.0)
    stride *= leg
    # A hind foot must not tread on the one before it.
    for front, hind in zip(puppet.limbs, puppet.limbs[2:], strict=False):
        gap = np.linalg.norm(front.sole - hind.sole) - (front.foot_length + hind.foot_length) / 2
        stride = min(stride, max(float(gap) * (1.0 if running else 1.3), 0.3 * leg))
    lift = or_else(settings.lift, max(lift * leg * vigour**0.5, 3 * puppet.body.band))
    if _joined(puppet):
        stride = min(stride, 1.1 * lift)
    return _Amounts(
        running=running,
        stride=or_else(settings.stride, stride * vigour),
        lift=lift,
        swing=or_else(settings.swing, swing),
        bob=or_else(settings.bob, bob * leg * vigour),
        sway=or_else(settings.sway, sway * leg * vigour),
        lean=or_else(settings.lean, lean * vigour),
        arm_swing=or_else(settings.arm_swing, (38 if running else 20) * vigour),
        tail=or_else(settings.tail, (7 if running else 13) * vigour),
        vigour=vigour,
    )


def _joined(puppet: Puppet) -> bool:
    """Whether a leg pulls on another's sole, which only short, high steps do not drag."""
    for limb in puppet.limbs:
        sole = limb.low[puppet.vertices[limb.low, 1] < limb.sole[1] + 2 * puppet.body.band]
        others = [j for o in puppet.limbs if o is not limb for j in (*o.leg.bones, *o.leg.toes)]
        if puppet.shares(others)[sole].max() > 0.03:
            return True
    return False


def _landing(puppet: Puppet, limb: Limb, *, running: bool) -> float:
    """The phase at which `limb` lands."""
    right, pairs = limb.sign < 0, len(puppet.limbs) // 2
    from_hind = puppet.limbs[-1].leg.order - limb.leg.order
    if pairs == 2:
        # A gallop, or the four beats of a walk: hind left, front left, hind right, front right.
        return 0.13 * right + 0.47 * from_hind if running else 0.5 * right + 0.25 * from_hind
    # Neighbours alternate, in a ripple from the back.
    return (0.5 * (right + from_hind) + 0.03 * from_hind) % 1


def _support(puppet: Puppet, swing: float) -> int:
    """How many feet a walk always has down."""
    phase = np.linspace(0, 1, 997)
    landings = [_landing(puppet, limb, running=False) for limb in puppet.limbs]
    return int(np.sum([(phase - at) % 1 <= 1 - swing for at in landings], axis=0).min())


def _aloft(amounts: _Amounts, phase: Array) -> Array:
    """How far through its swing a foot is, `phase` after it landed; 0 while it is down."""
    result: Array = np.clip((phase - 1) / amounts.swing + 1, 0, 1)
    return result


def _path(puppet: Puppet, amounts: _Amounts, phase: Array) -> Array:
    """A foot's place fore and aft, in units of the ground's travel in one cycle."""
    # It keeps pace with the ground until it is clear of it.
    clear = min(0.6 * puppet.body.band / amounts.lift, 0.16)
    over_ground = smoothstep((_aloft(amounts, phase) - clear) / (1 - 2 * clear))
    result: Array = over_ground - phase + (1 - amounts.swing) / 2
    return result


def _track(
    puppet: Puppet, take: Take, limb: Limb, amounts: _Amounts, travel: float, further: float
) -> Track:
    """The foot's path, which overshoots its stance by about `further` metres more."""
    phase = (take.phase - _landing(puppet, limb, running=amounts.running) + 1e-9) % 1
    aloft, stance = _aloft(amounts, phase), 1 - amounts.swing
    # The foot is highest early, as the knee folds, and comes in low.
    skew = 0.25 if puppet.on_all_fours else 0.6
    height = np.sin(np.pi * (aloft + skew * aloft * (1 - aloft)))
    twin = next((o for o in puppet.limbs if o.leg.order == limb.leg.order and o is not limb), limb)
    home = vector(z=(twin.sole[2] - limb.sole[2]) / 2)
    if not limb.sprawls:
        # The stance is centred under the hip, and feet that stand wide come in.
        home[2] += 0.6 * (limb.hip[2] - (limb.sole[2] + twin.sole[2] - limb.foot_length / 2) / 2)
        home[0] = -limb.sign * 0.6 * max(limb.sign * (limb.sole[0] - limb.hip[0]), 0)
    offset = home + vector(
        0, amounts.lift * height / height.max(), travel * _path(puppet, amounts, phase)
    )
    clear = smoothstep(offset[:, 1] / (6 * puppet.body.band) - 0.2)
    offset[:, 2] -= further / 2 * np.cos(np.pi * aloft) * clear

    if puppet.on_all_fours or puppet.profile == "avian_grounded":
        heel, push, curl = 0.0, 22.0, 50.0
    else:
        heel, push, curl = (-6.0, 38.0, 58.0) if amounts.running else (-17.0, 36.0, 44.0)
    keys = (0, heel), (0.2 * stance, 0), (0.5 * stance, 0), (stance + 0.25 * amounts.swing, curl)
    pitch = curve(phase, *keys, (1, heel))
    pitch = np.minimum(pitch, push + (curl - push) * smoothstep(aloft / 0.25))
    # A long foot on a short leg would lever the whole body up, and a short step needs less roll.
    roll = min(
        1.0, (0.25 if puppet.on_all_fours else 0.55) * amounts.stride / max(limb.foot_length, 1e-9)
    )
    return Track(offset, pitch * roll * (0.25 if limb.sprawls else 1), aloft < 1e-6)


def _two_footed(puppet: Puppet, take: Take, amounts: _Amounts) -> None:
    anatomy, running = puppet.rig, amounts.running
    middle = (1 - amounts.swing) / 2
    lead, weight = take.sine(1, -0.25), take.sine(1, middle - 0.25)
    # A walker vaults over the standing leg; a runner sinks onto it.
    crest = middle + (0.25 if running else 0) - 0.125
    bounce = take.sine(2, crest)
    tall, bird = puppet.profile == "humanoid", puppet.profile == "avian_grounded"
    twist = amounts.vigour * (7 if tall else 5)
    # The hip of the swinging leg drops; a short creature rocks over its standing foot instead.
    roll = amounts.vigour * (2.5 if tall else -2 if running else -3.5)
    puppet.carry(
        take,
        vector(amounts.sway * weight, amounts.bob * bounce),
        degrees(x=0.6 * amounts.lean, y=-twist * lead, z=roll * weight),
    )
    puppet.bend(
        take,
        anatomy.spine,
        x=0.4 * amounts.lean - take.sine(2, crest + 0.06) * (2 if running else 1),
        y=(0.8 if bird else 2.3 if running else 1.8) * twist * take.sine(1, -0.23),
        z=-1.4 * roll * weight if tall else 0.4 * roll * take.sine(1, middle - 0.15),
    )
    gestures.steady_head(puppet, take, 0.8)
    gestures.look(puppet, take, x=1.5 * take.sine(2, crest + 0.1))
    if bird and anatomy.head is not None and anatomy.neck:
        neck = np.linalg.norm(puppet.places[anatomy.head] - puppet.places[anatomy.neck[0]])
        peck = take.sine(2, -0.1) + 0.3 * take.sine(4, -0.1)
        gestures.thrust_head(puppet, take, vector(z=min(0.2 * neck, 0.12 * amounts.stride) * peck))
    _arms(puppet, take, amounts)
    gestures.trail(
        puppet,
        take,
        lambda lag: (
            -3 * take.sine(2, crest + 0.08 + 0.15 * lag) + 6 * running,
            amounts.tail * take.sine(1, -0.15 + 0.3 * lag),
        ),
    )


def _arms(puppet: Puppet, take: Take, amounts: _Amounts) -> None:
    for arm in puppet.arms:
        sign, shoulder = sign_of(arm), puppet.shoulder(arm)
        forward, late = -sign * take.sine(1, -0.22), -sign * take.sine(1, -0.14)
        if puppet.profile == "avian_grounded" or folds_back(puppet):
            flutter = amounts.arm_swing * (0.12 * (1 + take.sine(2, 0.1)) + 0.3 * amounts.running)
            away = (
                {"y": -sign * flutter / 2}
                if folds_back(puppet)
                else {"x": -0.3 * amounts.arm_swing * forward}
            )
            take.turn(shoulder, degrees(z=sign * flutter, **away))
            continue
        hanging = gestures.hanging(puppet, arm)
        swing = amounts.arm_swing * (0.4 + 0.6 * hanging)
        held = amounts.running * hanging
        take.turn(shoulder, degrees(x=-swing * forward + 14 * held, z=sign * (2 + 4 * held)))
        gestures.flex_elbow(puppet, take, arm, (0.4 - 0.15 * held) * swing * (1 + late) + 68 * held)
        if arm.hand is not None:
            take.turn(arm.hand, degrees(x=0.25 * swing * sign * take.sine(1, -0.04)))


def _four_footed(puppet: Puppet, take: Take, amounts: _Amounts) -> None:
    anatomy, vigour = puppet.rig, amounts.vigour
    if amounts.running and len(puppet.limbs) == 4:
        # The back gathers as the hind feet reach forwards, and the body rocks onto the fore.
        gather, rock = take.sine(1, -0.3), take.sine(1, 0.45)
        flex = 11 * vigour * gather * (not puppet.stiff.issuperset(anatomy.spine))
        pitch = amounts.lean + 4 * vigour * rock - flex / 2
        puppet.carry(take, vector(y=amounts.bob * take.sine(1, 0.68)), degrees(x=pitch))
        puppet.bend(take, anatomy.spine, x=flex)
        gestures.steady_head(puppet, take, 0.7)
        gestures.look(puppet, take, x=8 + 5 * take.sine(1, 0.55))
        gestures.trail(
            puppet,
            take,
            lambda lag: (10 + 1.6 * amounts.tail * take.sine(1, 0.2 + 0.3 * lag), 0 * rock),
        )
    else:
        # Hips and shoulders each follow their own pair, a quarter of a cycle apart.
        hind, fore = take.sine(1, -0.3), take.sine(1, -0.05)
        weight = take.sine(1, 0.25)
        puppet.carry(
            take,
            vector(amounts.sway * weight, amounts.bob * take.sine(2, 0.2)),
            degrees(
                x=amounts.lean + 0.7 * take.sine(2, 0.15),
                y=-2.5 * vigour * hind,
                z=2.5 * vigour * take.sine(1, 0.15),
            ),
        )
        puppet.bend(
            take,
            anatomy.spine,
            y=vigour * (4 * hind - 2.5 * fore),
            z=2.5 * vigour * (take.sine(1, 0.4) - take.sine(1, 0.15)),
        )
        gestures.steady_head(puppet, take, 0.75)
        gestures.look(puppet, take, x=3 + 3 * vigour * take.sine(2, 0.2), y=2 * take.sine(1, 0.2))
        gestures.trail(
            puppet,
            take,
            lambda lag: (
                2 * take.sine(2, 0.2 * lag),
                amounts.tail * take.sine(1, 0.3 * lag - 0.15),
            ),
        )
    _arms(puppet, take, amounts)
