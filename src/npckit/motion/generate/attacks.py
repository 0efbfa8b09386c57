"""Attack: out of Idle's pose, through wind-up, impact and recovery, and back into it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.clip import Clip, Event
from npckit.core.intent import Intent, Style
from npckit.core.names import words
from npckit.core.rig import Arm
from npckit.motion.generate import gestures, landmarks
from npckit.motion.generate.footwork import Track, place_feet
from npckit.motion.generate.layering import begin
from npckit.motion.generate.puppet import Puppet, sign_of
from npckit.motion.generate.settings import Attack, or_else
from npckit.motion.generate.stance import folds_back
from npckit.motion.generate.take import Take, curve, degrees, vector

# Between frames. The blow is over in a tenth of the clip, and a sole strays between keys.
_STEPS = 120
# By style: the lunge as a share of the leg, and the tilt in degrees.
_DEFAULTS: dict[Style, tuple[float, float]] = {
    "body_slam": (0.42, 22),
    "ranged_cast": (0.12, 8),
    "flame_roar": (0.12, 9),
    "wing_cast": (0.12, 6),
    "turtle_bubble": (0.12, 2),
    "braced_bash": (0.21, 3),
}


@dataclass(frozen=True, eq=False)
class _Beats:
    """The timing of a blow. Each curve is [F], and 0 at both ends."""

    phase: Array
    settings: Attack
    reach: float

    def late(self, lag: float) -> "_Beats":
        """The same for a part that trails by `lag`, 0 to 1, of the time left after recovery."""
        return replace(self, phase=self.phase - lag * min(1 - self.settings.recovery, 0.08))

    @property
    def release(self) -> float:
        """The phase at which the held wind-up lets go."""
        return 0.65 * self.settings.windup + 0.35 * self.settings.impact

    @property
    def coil(self) -> Array:
        """1 when wound up, and 0 again at the impact."""
        at = self.settings
        return curve(self.phase, (0, 0), (at.windup, 1), (self.release, 1.04), (at.impact, 0))

    @property
    def blow(self) -> Array:
        """1 at the impact. It carries on a little, lingers, and is 0 at the recovery."""
        at, rest = self.settings, self.settings.recovery - self.settings.impact
        after = (at.impact + 0.12 * rest, 1.08), (at.impact + 0.35 * rest, 0.95), (at.recovery, 0)
        # It is fastest just before it lands.
        rising = np.clip((self.phase - self.release) / (at.impact - self.release), 0, 1)
        rising = rising**2 * (2.7 - 1.7 * rising)
        return np.where(self.phase < at.impact, rising, curve(self.phase, (at.impact, 1), *after))

    @property
    def busy(self) -> Array:
        """1 from the wind-up until the recovery begins."""
        at = self.settings
        held = 0.65 * at.impact + 0.35 * at.recovery
        return curve(self.phase, (0, 0), (at.windup, 1), (held, 1), (at.recovery, 0))


def attack(puppet: Puppet, settings: Attack, vigour: float = 1.0) -> Clip:
    """The attack of a puppet in Idle's pose. `settings` state the style and the event's name."""
    style = settings.style
    assert style is not None
    assert settings.event is not None
    seconds = np.clip(puppet.height / 0.5, 1, 8) ** 0.15
    take = begin(puppet, settings, round(seconds, 1), loop=False, steps=_STEPS)
    leg = puppet.leg_length
    lunge, tilt = (vigour * amount for amount in _DEFAULTS[style])
    ahead = puppet.room(0.1 * leg * vigour, tilt)
    lunge = or_else(settings.lunge, lunge * leg * (0.4 + 0.6 * ahead))
    tilt = or_else(settings.tilt, tilt * (0.3 + 0.7 * ahead))
    beats = _Beats(take.phase, settings, settings.reach * (1 + vigour) / 2)
    coil, blow = beats.coil, beats.blow

    rear = 16 * vigour if style == "wing_cast" else 0.5 * tilt + 2
    behind = puppet.room(0.1 * leg * vigour, -rear)
    pitch = tilt * blow - rear * behind * coil
    bends = 0.0 if puppet.on_all_fours or not puppet.rig.spine else 0.45
    knees = 0.4 if puppet.on_all_fours else 1.0
    dip = knees * vigour * leg * (0.07 * behind * coil + 0.03 * ahead * blow)
    shift = vector(0, -dip, lunge * (blow - (0.25 if style == "body_slam" else 0.6) * coil))
    puppet.carry(take, shift, degrees(x=(1 - bends) * pitch))
    puppet.bend(take, puppet.rig.spine, x=1.3 * bends * pitch)
    _STYLES[style](puppet, take, beats)

    def lash(lag: float) -> tuple[Array, Array]:
        late = beats.late(lag)
        swish = or_else(settings.tail, 8 * vigour) * take.sine(1.5, 0.15 * lag) * late.busy
        return vigour * (20 * late.coil - 6 * late.blow), swish

    gestures.trail(puppet, take, lash)
    steps = style == "body_slam" and len(puppet.limbs) == 2 and lunge > 0
    tracks = _stepping(puppet, take, beats, lunge) if steps else None
    give = curve(
        take.phase,
        (0, 0),
        (0.7 * settings.windup, 1),
        (0.5 * (settings.impact + settings.recovery), 1),
        (settings.recovery, 0),
    )
    place_feet(puppet, take, tracks, give=give)
    gestures.keep_clear(puppet, take, margin=3 * puppet.body.band, give=give)

    layered = settings.source_weight if settings.source else 0
    slack = 0.05 * leg + 0.5 * leg * layered
    least_tilt = 0.5 * tilt * (1 - layered) if style == "body_slam" else 0.0
    intent = Intent(
        style=style,
        support=(len(puppet.limbs) - steps) or None,
        tilt=settings.tilt_range or (least_tilt, 1.3 * max(tilt, rear) + 5 + 45 * layered),
        height=or_else(settings.most_height, 0.45 * leg),
        lunge=settings.lunge_range or (0.8 * lunge - slack, 1.2 * lunge + slack),
        event=settings.event,
        impact=settings.impact,
        idle_ends=True,
    )
    event = Event(settings.event, settings.impact * take.seconds)
    return replace(take.clip("Attack", "action", loop=False), events=(event,), intent=intent)


def _stepping(puppet: Puppet, take: Take, beats: _Beats, lunge: float) -> list[Track]:
    """The left foot stamps forwards into the blow and steps back; the right heel pushes."""
    at = beats.settings
    back = 0.55 * at.impact + 0.45 * at.recovery, 0.05 * at.impact + 0.95 * at.recovery
    out, home = (
        np.clip((take.phase - start) / (end - start), 0, 1)
        for start, end in ((0.85 * at.windup, at.impact), back)
    )
    lift = max(0.3 * lunge, 4 * puppet.body.band)
    height = lift * (np.sin(np.pi * out) + 0.6 * np.sin(np.pi * home))
    ahead = 1.35 * lunge * (curve(out, (0.08, 0), (0.92, 1)) - curve(home, (0.1, 0), (0.9, 1)))
    lead = Track(vector(0, height, ahead), -10 * height / lift, height < 1e-9)
    push = min(14.0, 14 * lunge / max(puppet.limbs[1].foot_length, 1e-9))
    return [lead, replace(Track.planted(take), pitch=push * beats.blow)]


def _body_slam(puppet: Puppet, take: Take, beats: _Beats) -> None:
    late, reach = beats.late(0.3), beats.reach
    puppet.bend(take, puppet.rig.spine, y=reach * (10 * beats.coil - 16 * beats.blow))
    gestures.look(puppet, take, x=reach * (-8 * late.coil - 6 * late.blow), y=9 * reach * late.blow)
    for arm in puppet.arms:
        # The arms are thrown up and out, and come down behind the charging body.
        swing = reach * (0.3 + 0.7 * gestures.hanging(puppet, arm))
        rotation = degrees(
            x=swing * (48 * late.blow - 55 * late.coil), z=sign_of(arm) * 18 * late.busy
        )
        take.turn(puppet.shoulder(arm), rotation)
        gestures.flex_elbow(puppet, take, arm, swing * (55 * late.coil + 25 * late.blow))


def _ranged_cast(puppet: Puppet, take: Take, beats: _Beats) -> None:
    gestures.steady_head(puppet, take, 0.7)
    gestures.look(puppet, take, x=7 * beats.late(0.3).coil)
    for arm in puppet.arms:
        _push(puppet, take, arm, beats, vector(0.1 * sign_of(arm), 0.16, 1))


def _flame_roar(puppet: Puppet, take: Take, beats: _Beats) -> None:
    coil, blow, reach = beats.coil, beats.blow, beats.reach
    at = beats.settings
    shake = take.sine(9, at.impact) * curve(take.phase, (at.impact, 0), (at.impact + 0.03, 1))
    gestures.look(puppet, take, x=reach * (18 * coil - 32 * blow), y=3 * shake * blow**2)
    puppet.bend(take, puppet.rig.neck[:1], x=reach * (12 * blow - 6 * coil))
    puppet.bend(take, [puppet.rig.head], x=-reach * 12 * blow * bool(puppet.rig.neck))
    _reach_out(puppet, take, beats, ahead=0.035 * puppet.height, up=0.02 * puppet.height)
    _open_jaw(puppet, take, 26 * reach * blow)
    for arm in puppet.arms:
        _push(puppet, take, arm, beats, vector(0.95 * sign_of(arm), -0.1, 0.8), apart=True)


def _wing_cast(puppet: Puppet, take: Take, beats: _Beats) -> None:
    coil, blow, reach = beats.coil, beats.blow, beats.reach
    gestures.steady_head(puppet, take, 0.8)
    gestures.look(puppet, take, x=reach * 8 * blow)
    _open_jaw(puppet, take, 18 * blow)
    bound = Puppet.bound(puppet.body).pose
    unfolding = take.departures(bound)[0]
    for arm in puppet.arms:
        sign, shoulder = sign_of(arm), puppet.shoulder(arm)
        full = bound.scales[shoulder, 0] / puppet.pose.scales[shoulder, 0]
        take.swell(shoulder, 1 + (full - 1) * beats.busy)
        unfold = quat.from_rotvec(unfolding[shoulder])
        level = quat.between(quat.rotate(unfold, puppet.tip(arm)), vector(sign))
        spread = quat.slerp(quat.IDENTITY, quat.multiply(level, unfold), beats.busy)
        sweep = degrees(
            x=-(14 if folds_back(puppet) else 20) * blow - 15 * coil,
            y=sign * reach * (18 * coil - 48 * blow),
            z=sign * reach * (42 * coil + 20 * blow) + sign * 70 * beats.busy * (1 - beats.busy),
        )
        take.turn(shoulder, quat.multiply(sweep, spread))
        # The outer wing trails the inner one, then whips past it.
        whip = beats.late(0.6).blow * 1.3 - blow
        outer = [joint for joint in puppet.arm_line(arm) if joint > shoulder]
        for joint in outer:
            bend = degrees(y=-sign * 40 * whip / len(outer), z=-sign * 14 * coil / len(outer))
            take.swing(joint, quat.multiply(quat.multiply(sweep, bend), quat.inverse(sweep)))


def _turtle_bubble(puppet: Puppet, take: Take, beats: _Beats) -> None:
    head = puppet.rig.head
    assert head is not None
    base = (*puppet.rig.neck, head)[0]
    long = float(puppet.vertices[puppet.below(head), 2].max() - puppet.places[base, 2])
    long = max(long, 0.15 * puppet.height)
    gestures.look(puppet, take, x=beats.reach * (10 * beats.coil - 8 * beats.blow))
    gestures.thrust_head(puppet, take, vector(z=-0.3 * long * beats.reach * beats.coil))
    _reach_out(puppet, take, beats, ahead=0.28 * long, up=0.05 * long)
    _open_jaw(puppet, take, 22 * beats.blow)


def _braced_bash(puppet: Puppet, take: Take, beats: _Beats) -> None:
    anatomy, reach = puppet.rig, beats.reach
    toss = beats.late(1).blow * (1 - np.minimum(beats.blow, 1))
    puppet.bend(take, anatomy.neck, x=reach * (20 * beats.blow - 13 * beats.coil))
    puppet.bend(take, [anatomy.head], x=reach * (15 * beats.blow - 8 * beats.coil - 25 * toss))


def _push(
    puppet: Puppet, take: Take, arm: Arm, beats: _Beats, aim: Array, *, apart: bool = False
) -> None:
    """Draw an arm in, then straighten it along `aim` [3] with the palm leading."""
    sign, shoulder, tip = sign_of(arm), puppet.shoulder(arm), puppet.tip(arm)
    coil, blow = beats.reach * beats.coil, min(beats.reach, 1) * beats.blow
    hanging, length = gestures.hanging(puppet, arm), float(np.linalg.norm(tip))
    upper = tip
    if arm.elbow is not None:
        upper = puppet.places[arm.elbow] - puppet.places[shoulder]
        gestures.flex_elbow(puppet, take, arm, (25 + 75 * hanging) * coil)
        straight = quat.slerp(quat.IDENTITY, quat.between(tip - upper, upper), 0.85 * blow)
        take.turn(arm.elbow, straight)
    if apart:
        # Arms that stand well off a broad body must still part further.
        aim = unit(aim)
        aim[0] = sign * min(max(sign * aim[0], sign * tip[0] / length + 0.15), 0.9)
        aim[2] = np.sqrt(1 - aim[0] ** 2 - aim[1] ** 2)
    draw = 28 if arm.elbow is not None else 50
    take.turn(shoulder, degrees(x=draw * coil, z=sign * 14 * coil))
    take.turn(shoulder, quat.slerp(quat.IDENTITY, quat.between(upper, aim), blow))
    # The shoulder goes with the hand, which is all that an arm held forwards has left to give.
    thrust = length * (0.06 + 0.16 * (1 - hanging)) * blow[:, None] * unit(aim * [apart, 0, 1])
    take.move(shoulder, quat.rotate(take.orientation(puppet.chest), thrust))
    if arm.hand is not None:
        take.turn(arm.hand, degrees(x=-35 * hanging * beats.late(0.3).blow))


def _reach_out(puppet: Puppet, take: Take, beats: _Beats, *, ahead: float, up: float) -> None:
    """Stretch the neck so that the muzzle gains at least `ahead` and `up` metres at the impact."""
    muzzle = landmarks.muzzle(puppet)
    assert muzzle is not None
    frame, chest = int(np.abs(take.phase - beats.settings.impact).argmin()), puppet.chest
    start, struck = puppet.skin(take, muzzle.vertices)[[0, frame]].mean(axis=1)
    back = quat.inverse(take.orientation(chest)[frame])
    gained = quat.rotate(back, struck - take.position(chest)[frame]) - (start - take.rest(chest))
    missing = np.maximum(beats.reach * vector(0, up, ahead) - gained, 0) * [0, 1, 1]
    gestures.thrust_head(puppet, take, beats.blow[:, None] * missing)


def _open_jaw(puppet: Puppet, take: Take, angle: Array) -> None:
    """Where the head has a joint called a jaw."""
    head, skeleton = puppet.rig.head, puppet.skeleton
    for joint in np.flatnonzero(skeleton.subtree(head)).tolist() if head is not None else ():
        if "jaw" in words(skeleton.names[joint]) and joint != head:
            take.turn(joint, degrees(x=angle))
            return


_STYLES: dict[Style, Callable[[Puppet, Take, _Beats], None]] = {
    "body_slam": _body_slam,
    "ranged_cast": _ranged_cast,
    "flame_roar": _flame_roar,
    "wing_cast": _wing_cast,
    "turtle_bubble": _turtle_bubble,
    "braced_bash": _braced_bash,
}
