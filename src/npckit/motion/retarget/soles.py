"""How the source's soles and trunk meet the ground, and where that ground is."""

from dataclasses import dataclass, replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.footholds import find_footholds
from npckit.anatomy.gait import read_gait
from npckit.anatomy.movement import distance_off_balance, is_seated, is_treading
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.clip import Support
from npckit.core.rig import Leg
from npckit.motion.leg_ik import ankle_of, chord_of
from npckit.motion.retarget.poses import UP, BodyMotion

_FOOT_VERTICES, _TRUNK_VERTICES = 500, 200
# The fraction of a trunk's vertices, such as a hat's brim or a cape, that may be under the ground.
_BURIED = 0.04
# A bare skeleton's foot, or toes, that seem to stand more tilted than this are not standing.
_FOOT_TILT, _TOE_TILT = np.cos(np.radians([35, 45]))
# The rest are in spans of the legs.
# What goes deeper into the ground is meant to, as in rising from a grave.
_SUNK = 0.3
# A bare skeleton's height, how far its spine is inside it, and how far its feet reach round it.
_HEIGHT, _FLESH, _FOOT = 2.0, 0.13, 0.15
# Soles within the first of a level keep to it. Those always beyond the second are off it, and
# those beyond the third are meant to be.
_LEVEL, _OFF, _ALOFT = 0.04, 0.08, 0.2
# A place within this of another is the same place, as the ground is for a rig that stands on it.
_NEAR = 0.1
# A skin whose soles are this far from y = 0 has its ground there.
_ELSEWHERE = 0.25
# Legs that reach this far down bear the body.
_EXTENDED = 0.85
# Of its extent: the span of a body with no legs.
_LEGLESS = 0.25


@dataclass(frozen=True, eq=False)
class Footfall:
    """What one leg of the source does over F frames, in body space.

    Attributes:
        hip, ankle: [F, 3], with the ground at y = 0.
        foot, toes: [F, 4], turns that are level when the foot is flat on the ground.
        height: [F] of the sole over its floor; below 0 only where it is meant to be buried.
        stand: the height of the ankle when the foot is flat on the ground.
        floor: [F] over the ground: the steps of a stair, or the depth that a swimmer keeps above.
        sunk: [F], 0 or less: the height over its floor at which a sole under that was keyed.
    """

    hip: Array
    ankle: Array
    foot: Array
    toes: Array
    height: Array
    stand: float
    floor: Array | float = 0.0
    sunk: Array | float = 0.0


@dataclass(frozen=True, eq=False)
class SourceTake:
    """A clip of the source as read: `rate` frames a second, and `cyclic` if its ends meet.

    Its `ground` is at that height in body space. `floor` [F] is the lowest of its feet's floors
    over that, and `trunk` [F] the height of its trunk's underside over the floor.
    """

    motion: BodyMotion
    falls: list[Footfall]
    trunk: Array
    rate: float
    cyclic: bool
    ground: float
    floor: Array
    support: Support | None

    def fall_of(self, leg: Leg) -> Footfall:
        """Pick the one of the `falls` that is of the source's `leg`."""
        return self.falls[self.motion.body.rig.legs.index(leg)]


def span_of(body: Body) -> float:
    """Measure the mean distance from hip to ankle, as `body` stands; with no legs, the like."""
    if not body.rig.legs:
        return _LEGLESS * body.extent
    return float(np.linalg.norm([chord_of(body, leg) for leg in body.rig.legs], axis=1).mean())


def hip_height(body: Body, leg: Leg) -> float:
    """Measure the height of a hip over its sole, or half the span of a leg that sprawls."""
    height = body.places[leg.hip, 1] - body.foot_of(leg).heel[1]
    return float(max(height, np.linalg.norm(chord_of(body, leg)) / 2))


def ground_of(body: Body) -> float:
    """Find the height of the ground: 0, unless the skin at rest plainly stands somewhere else."""
    feet = np.concatenate([foot.vertices for foot in body.feet])
    if not len(feet):
        return 0.0
    level = float(affine.points(body.rig.frame, body.surface.rest[feet])[:, 1].min())
    # A rest pose that is a frame of some motion may lift or sink the feet of a body bound at 0.
    return level if min(abs(level), abs(body.floor)) > _ELSEWHERE * span_of(body) else 0.0


def hip_path(motion: BodyMotion, leg: Leg) -> Array:
    """Follow [F, 3] a hip as the trunk carries it. Keys that slide it count as the foot's."""
    body = motion.body
    return motion.carry(body.rig.parents[leg.top], body.places[leg.hip])


def sole_height(motion: BodyMotion, leg: Leg) -> Array:
    """Measure the height [F] of the lowest point of a foot."""
    foot = motion.body.foot_of(leg)
    if len(foot.vertices):
        heights = motion.heights(foot.vertices, _FOOT_VERTICES)
    else:
        points = (leg.foot, foot.heel), (leg.foot, foot.ball), ((*leg.toes, leg.foot)[0], foot.tip)
        heights = np.column_stack([motion.carry(*each)[:, 1] for each in points])
    lowest: Array = heights.min(axis=1)
    return lowest


def leg_height(motion: BodyMotion) -> Array:
    """Measure the height [F] of the lowest skin of the legs, which a fallen body may lie on."""
    body = motion.body
    rows = body.owned(
        j for leg in body.rig.legs for j in body.rig.below(leg.top) if body.weighted[j]
    )
    if not len(rows):
        return np.full(len(motion.turns), np.inf)
    return np.asarray(motion.heights(rows, _FOOT_VERTICES).min(axis=1))


def trunk_height(motion: BodyMotion) -> Array:
    """Measure the height [F] of the underside of the body and head, less the limbs."""
    body = motion.body
    parts = [
        [joint for chain in chains for joint in chain.joints]
        for chains in (body.rig.of_kind("spine", "neck"), body.rig.of_kind("head"))
    ]
    skins = [rows for rows in map(body.owned, parts) if len(rows) and body.weighted.any()]
    heights = [
        np.quantile(motion.heights(rows, _TRUNK_VERTICES), _BURIED, axis=1) for rows in skins
    ]
    bones = motion.places[:, parts[0] + parts[1], 1].min(axis=1) - _FLESH * span_of(body)
    lowest: Array = np.min(heights, axis=0) if heights else bones
    return lowest


def read_take(
    motion: BodyMotion, rate: float, support: Support | None, *, cyclic: bool
) -> SourceTake:
    """Read the feet, the ground and any unstated `support` in `motion`, at `rate` frames/s."""
    body, span = motion.body, span_of(motion.body)
    if not body.rig.legs:
        floor = np.zeros(len(motion.turns))
        return SourceTake(motion, [], trunk_height(motion), rate, cyclic, 0.0, floor, support)
    bare = not all(len(foot.vertices) for foot in body.feet)
    falls = [_footfall(motion, leg, bare=bare) for leg in body.rig.legs]
    grounds, floors = _grounds(body, falls, rate, bare=bare, cyclic=cyclic)
    ground = float(grounds.mean())
    falls = [
        replace(
            fall,
            hip=fall.hip - UP * ground,
            ankle=fall.ankle - UP * own,
            height=_unsunk(fall.height - own - floor, span),
            floor=floor,
            sunk=np.minimum(fall.height - own - floor, 0),
        )
        for fall, own, floor in zip(falls, grounds, floors, strict=True)
    ]
    if support is None and not body.weighted.any():
        support = _bare_support(body, falls)
    if support == "nothing":
        # A jump in place dangles its feet below y = 0, so they stay as deep as they were keyed.
        # Of many feet, one that is deeper than the rest has only sunk.
        depths = np.array([fall.sunk for fall in falls])
        depths[:] = depths if len(falls) == 2 else depths.max(axis=0)
        falls = [
            replace(f, height=f.height.clip(min=0), floor=f.floor + depth)
            for f, depth in zip(falls, depths, strict=True)
        ]
    floor = np.min(np.array([fall.floor for fall in falls]), axis=0)
    trunk = _unsunk(trunk_height(motion) - ground - floor, span)
    return SourceTake(motion, falls, trunk, rate, cyclic, ground, floor, support)


def _unsunk(heights: Array, span: float) -> Array:
    """Take from `heights` over the ground the few centimetres by which most clips sink."""
    mended: Array = np.where(heights > 0, heights, np.minimum(heights + _SUNK * span, 0))
    return mended


def _footfall(motion: BodyMotion, leg: Leg, *, bare: bool) -> Footfall:
    """Read one leg. A `bare` foot shows no sole, and is flat when its ankle is lowest."""
    body = motion.body
    home, hip = ankle_of(body, leg), hip_path(motion, leg)
    ankle, stand = motion.carry(leg.foot, home), float(home[1] - body.foot_of(leg).heel[1])
    foot = motion.turns[:, leg.foot if leg.has_ankle else body.pelvis]
    toes = motion.turns[:, leg.toes[0]] if leg.toes else foot
    if not (bare and leg.has_ankle):
        height = ankle[:, 1] - stand if bare else sole_height(motion, leg)
        return Footfall(hip, ankle, foot, toes, height, stand)

    def usual_up(turns: Array) -> Array:
        lowest = ankle[:, 1] <= np.quantile(ankle[:, 1], 0.25)
        return unit(quat.rotate(quat.inverse(turns[lowest]), UP).mean(axis=0))

    up = usual_up(foot) if usual_up(foot)[1] > _FOOT_TILT else UP
    ball = body.places[leg.toes[0]] if leg.toes else body.ends[leg.foot]
    stand = max(float((home - ball) @ up), 0.0)
    under = [motion.carry(leg.foot, point)[:, 1] for point in (home - up * stand, ball)]
    foot, toes = (quat.multiply(turns, quat.between(UP, up)) for turns in (foot, toes))
    # Captured toes rest at any angle, so they too are taken to be flat then.
    flat = usual_up(toes)
    toes = quat.multiply(toes, quat.between(UP, flat)) if flat[1] > _TOE_TILT else foot
    return Footfall(hip, ankle, foot, toes, np.minimum(*under), stand)


def _grounds(
    body: Body, falls: list[Footfall], rate: float, *, bare: bool, cyclic: bool
) -> tuple[Array, Array]:
    """Find the height [legs] of the ground under each foot, and its floor [legs, F] over that."""
    span, heights = span_of(body), np.array([fall.height for fall in falls])
    hips = np.mean([fall.hip[:, 1] for fall in falls], axis=0)
    stair = _stair(falls, heights, rate, span, cyclic=cyclic)
    if not bare:
        grounds = np.full(len(falls), ground_of(body))
    elif stair is None:
        grounds = _bare_grounds(body, falls, heights, hips, rate)
    else:
        first = stair[:, :1].min()
        grounds = np.full(len(falls), body.floor if first - body.floor > _ALOFT * span else first)
    if stair is not None:
        return grounds, stair - grounds[:, None]
    lowest, floors = (heights - grounds[:, None]).min(axis=0), np.zeros_like(heights)
    if lowest.max() < -_OFF * span:
        floors += lowest.min()
    elif lowest.min() > _OFF * span and _bears(lowest, hips - grounds.mean(), span):
        floors += np.quantile(lowest, 0.3)
    return grounds, floors


def _stair(
    falls: list[Footfall], heights: Array, rate: float, span: float, *, cyclic: bool
) -> Array | None:
    """Find the floors [legs, F] under soles at `heights` [legs, F], if they climb or descend."""
    duration = (heights.shape[1] - 1) / rate
    if heights.shape[1] < 8 or np.ptp(heights.min(axis=0)) < _NEAR * span / 2:
        return None
    soles = [(fall.ankle * (1 - UP) + UP * fall.height[:, None])[:, None] for fall in falls]
    cycle = falls[0].hip[-1] - falls[0].hip[0] if cyclic else None
    if cycle is not None and np.linalg.norm(cycle) < _NEAR * span:
        # In place, the stair passes under the feet, and all that matters is not to flatten it.
        on_a_stair = read_gait(soles, duration).slope != 0
        return np.full_like(heights, heights.min()) if on_a_stair else None
    holds = find_footholds(soles, duration, _HEIGHT * span, cycle=cycle)
    floors: Array = np.minimum(holds.ramps.T, heights)
    return floors if holds.climbs else None


def _bears(lowest: Array, hips: Array, span: float, *, runs: bool = False) -> bool:
    """Tell whether soles at `lowest` [F] stand on a floor, and do not dangle from a seat or bob."""
    level = runs or np.ptp(np.quantile(lowest, [0.1, 0.5])) < _LEVEL * span
    return bool(level and np.quantile(hips - lowest, 0.9) > _EXTENDED * span)


def _bare_grounds(
    body: Body, falls: list[Footfall], heights: Array, hips: Array, rate: float
) -> Array:
    """Find the ground [legs] under bare soles at `heights` [legs, F] and `hips` [F]."""
    span, lowest = span_of(body), heights.min(axis=0)
    level, margin = float(np.quantile(lowest, 0.2)), _LEVEL * span / 2
    grounds: Array = np.clip(np.quantile(heights, 0.15, axis=1), level - margin, level + margin)
    travels = bool(np.ptp(falls[0].hip[:, ::2], axis=0).max() > span)
    dangles = not _bears(lowest, hips, span, runs=travels) and abs(level) > _OFF * span
    ankles = np.array([fall.ankle for fall in falls])
    swims = (
        not travels and grounds.max() < -_OFF * span and is_treading(ankles, rate, _HEIGHT * span)
    )
    # A rig that stands on y = 0 at rest, in a clip that stays well off it, is meant to be there.
    meant = abs(body.floor) < _NEAR * span and (level > _ALOFT * span or dangles or swims)
    return np.full(len(falls), body.floor) if meant else grounds


def _bare_support(body: Body, falls: list[Footfall]) -> Support | None:
    """Read a seat, or feet that hang below the ground, from a skeleton with no skin."""
    span = span_of(body)
    lowest = np.min([fall.height + fall.sunk for fall in falls], axis=0)
    hips = np.mean([fall.hip for fall in falls[-2:]], axis=0)
    ankles = np.array([fall.ankle for fall in falls])
    if np.ptp(ankles[..., ::2], axis=1).max() < 2 * _FOOT * span:
        off = (distance_off_balance(hips, ankles) - _FOOT * span) / (_HEIGHT * span)
        if is_seated((hips[:, 1] - lowest) / hip_height(body, body.rig.legs[-1]), off, len(falls)):
            return "seat"
    # Soles that stand were put on the ground by now, so any that are mostly under it hang there.
    hangs = np.median(lowest) < -_LEVEL * span / 2 and np.ptp(lowest) > _LEVEL * span
    return "nothing" if hangs else None
