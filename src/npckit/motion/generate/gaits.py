"""Gaits on legs, from `gaits.toml`: loops in place, in which the hind left foot lands first."""

from dataclasses import replace

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.core.arrays import Array, smoothstep
from npckit.core.clip import Clip
from npckit.core.intent import Intent
from npckit.core.rig import Leg
from npckit.motion.generate.clearing import keep_apart
from npckit.motion.generate.curves import Curves
from npckit.motion.generate.footwork import FootTrack, place_feet
from npckit.motion.generate.gestures import keep_clear, perform
from npckit.motion.generate.layering import begin
from npckit.motion.generate.posing import BodyTake
from npckit.motion.generate.proportions import (
    curves_for,
    heading,
    leg_measures,
    settling,
    sole_length,
)
from npckit.motion.generate.settings import Gait
from npckit.motion.generate.take import vector
from npckit.storage.tables import Table

# Of the stride: how near each foot must come to it before the tries run out.
_NEAR_ENOUGH = 0.02
# With more weight than this on another leg, a sole is dragged by that leg.
_DRAGGED = 0.03
# A cycle in so many steps that no landing falls on one.
_CYCLE = np.linspace(0, 1, 997)


def gait(
    body: Body, locked: frozenset[int], table: Table, settings: Gait, vigour: float, shuffle: bool
) -> Clip:
    """Make one cycle of the gait `table`. A `shuffle` has short, high steps."""
    feet = list(landmarks.standing_feet(body).values())
    gaps = [
        np.linalg.norm(front.middle - hind.middle) - (sole_length(front) + sole_length(hind)) / 2
        for front, hind in zip(feet, feet[2:], strict=False)
    ]
    curves = curves_for(body, locked, table, settings, vigour)
    curves = curves.knowing(gap=float(min(gaps, default=np.inf)), **settling(body))
    shanks = (landmarks.lower_leg(body, *each) for each in landmarks.standing_feet(body).items())
    girth = np.mean([np.ptp(body.vertices[shank, 0]) for shank in shanks]) / curves["leg"]
    curves = curves.knowing(girth=float(girth))
    if shuffle and settings.stride is None:
        curves = curves.knowing(stride=curves["shuffle"])
    stride, stance = curves["stride"], 1 - curves["swing"]
    curves = replace(curves, beats=(0, stance / 2, stance, 1))
    curves = curves.knowing(gearing=1 / float(np.ptp(_path(curves, _CYCLE))))
    travel = stride * curves["gearing"]
    # Rolling from heel to toe changes the stride, by an amount that only the surface can tell.
    further = np.zeros(len(feet))
    for last in (False, False, True):
        take, curves = begin(body, locked, settings, curves)
        perform(take, curves)
        pairs = zip(take.feet, further, strict=True)
        tracks = [_track(take, curves, leg, travel, more) for leg, more in pairs]
        place_feet(take, tracks, travel=travel, give=np.ones_like(take.phase))
        strides = np.array([np.ptp(take.skin(foot.sole)[..., 2].mean(axis=1)) for foot in feet])
        if last or np.all(np.abs(strides / stride - 1) < _NEAR_ENOUGH):
            break
        travel *= stride / float(strides.mean())
        # All feet share the ground, so one can only make up its own difference in the air.
        further += strides.mean() - strides
    keep_apart(take, curves)
    keep_clear(take, curves["clearance"])

    down = sum((_CYCLE - _landing(take, curves, leg)) % 1 <= stance for leg in take.feet)
    # A pace that is stated is the author's choice, and no longer follows the body's size.
    free = not (settings.duration or settings.stride or settings.source)
    intent = Intent(
        stride=stride,
        lift=curves["lift"],
        support=None if curves["running"] else int(np.min(down)),
        tilt=(0, curves["most_tilt"]),
        height=curves["most_height"],
        pattern=table["pattern"] if len(feet) % 2 == 0 else None,
        froude=(curves["least_froude"], curves["most_froude"]) if free else None,
    )
    clip = take.clip("", "run" if curves["running"] else "walk", loop=True)
    return replace(clip, speed=travel / take.seconds, direction=heading(body), intent=intent)


def dragged_foot(body: Body) -> str | None:
    """Name a foot whose sole is partly weighted to another leg, which drags it."""
    feet = landmarks.standing_feet(body)
    for leg, foot in feet.items():
        others = [joint for other in feet if other is not leg for joint in other.joints]
        if landmarks.weight_on(body, others)[foot.sole].max() > _DRAGGED:
            return foot.name
    return None


def _landing(take: BodyTake, curves: Curves, leg: Leg) -> float:
    """Return the phase at which `leg` lands."""
    phases, from_hind = curves.table["phases"], max(each.order for each in take.feet) - leg.order
    return float(phases["right"] * (leg.sign < 0) + phases["pair"] * from_hind) % 1


def _aloft(curves: Curves, phase: Array) -> Array:
    """Tell how far through its swing a foot is, `phase` [F] after it landed; 0 while it is down."""
    return np.asarray(np.clip((phase - 1) / curves["swing"] + 1, 0, 1))


def _path(curves: Curves, phase: Array) -> Array:
    """Place a foot fore and aft [F], in units of the ground's travel in one cycle."""
    clear = curves["clearing"]
    over_ground = smoothstep((_aloft(curves, phase) - clear) / (1 - 2 * clear))
    return np.asarray(over_ground - phase + (1 - curves["swing"]) / 2)


def _behind(take: BodyTake, leg: Leg, level: float) -> float:
    """Measure how far a foot at `level`, fore and aft, is behind its place under its hip."""
    return float(take.rest(leg.hip)[2] - level + sole_length(take.feet[leg]) / 4)


def _spread(take: BodyTake, curves: Curves) -> float:
    """Measure how far fore and hind feet each stay out, lest centring take the stride's room."""
    if len(take.feet) != 4:
        return 0.0
    closing = sum(
        _behind(take, leg, foot.middle[2]) * (-1 if leg.order == 0 else 1) / 2
        for leg, foot in take.feet.items()
    )
    return max(curves["centring"] * closing - curves["spare_gap"], 0) / 2


def _track(take: BodyTake, curves: Curves, leg: Leg, travel: float, further: float) -> FootTrack:
    """Lay out the path of a foot, which overshoots its stance by about `further` metres more."""
    foot, hip = take.feet[leg], take.rest(leg.hip)
    phase = (take.phase - _landing(take, curves, leg) + 1e-9) % 1
    curves = curves.knowing(**leg_measures(take.body, leg))
    aloft = _aloft(curves, phase)
    height = np.sin(np.pi * (aloft + curves["skew"] * aloft * (1 - aloft)))
    level = np.mean(
        [each.middle[2] for other, each in take.feet.items() if other.order == leg.order]
    )
    home = vector(z=level - foot.middle[2])
    if not curves["sprawled"]:
        # The stance is centred under the hip, and feet that stand wide come in.
        wide = max(leg.sign * (foot.middle[0] - hip[0]), 0)
        home += curves["centring"] * vector(-leg.sign * wide, 0, _behind(take, leg, level))
        home += vector(z=_spread(take, curves) * (1 if leg.order == 0 else -1))
    offset = home + vector(0, curves["lift"] * height / height.max(), travel * _path(curves, phase))
    clear = smoothstep(offset[:, 1] / curves["well_clear"] - curves["barely_clear"])
    offset[:, 2] -= further / 2 * np.cos(np.pi * aloft) * clear
    own = replace(curves, phase=phase)
    return FootTrack(offset + own.offset("foot") * [leg.sign, 1, 1], own.channel("foot", "pitch"))
