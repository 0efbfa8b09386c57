"""The shape of a leg and its sole, and how the source's soles meet the ground."""

from dataclasses import dataclass, replace

import numpy as np

from npckit.anatomy.footholds import find_footholds
from npckit.anatomy.gait import read_gait
from npckit.anatomy.movement import is_seated
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.clip import Support
from npckit.core.rig import Leg
from npckit.core.skeleton import Pose
from npckit.core.surface import Surface
from npckit.motion.retarget.figure import UP, Figure, Motion

_MOST_VERTICES = 500
# Of the legs' length. What goes deeper into the ground is meant to, as in rising from a grave.
_SUNK = 0.3
# The share of a trunk's vertices, such as a hat's brim or a cape, that may be under the ground.
_BURIED = 0.04
# Of the legs' length: how far a bare skeleton's spine is taken to be inside its body.
_FLESH = 0.13
# Of the legs' length: soles that are always further than this from the ground are not on it.
_OFF_THE_GROUND = 0.08
# Legs' lengths a second: feet that are all faster for most of the time stand on nothing.
_TREADING = 0.16
# A bare skeleton's foot that seems to stand more tilted than this is not standing.
_MOST_TILT = np.radians(35)


@dataclass(frozen=True, eq=False)
class LegShape:
    """A leg in the neutral pose, in figure space.

    Attributes:
        footed: it has a foot that turns by itself. Without one, `ankle` is the middle of the sole.
        hip, ankle: [3].
        heel, ball, tip: [3], on the ground under the foot. It rolls over the first two.
        skin: the foot's vertices, of which a bare skeleton has none.
    """

    leg: Leg
    footed: bool
    hip: Array
    ankle: Array
    heel: Array
    ball: Array
    tip: Array
    skin: Surface

    @classmethod
    def of(cls, figure: Figure, leg: Leg) -> "LegShape":
        """Measure `leg`."""
        joints = figure.body.rig.below(leg.foot)
        flesh, hip = figure.flesh(joints), figure.places[leg.hip]
        floor = flesh[:, 1].min()
        low = flesh[flesh[:, 1] <= floor + 0.06 * abs(hip[1] - floor)]
        middle = (low.min(axis=0) + low.max(axis=0)) / 2
        footed = leg.foot not in (leg.hip, leg.knee)
        ankle = figure.places[leg.foot] if footed else np.array([middle[0], floor, middle[2]])
        rows = np.flatnonzero(np.isin(figure.surface.owners, joints))
        back, front = low[:, 2].min() if len(rows) else ankle[2], low[:, 2].max()
        roll = figure.places[leg.toes[0], 2] if leg.toes else front
        heel, ball, tip = (np.array([middle[0], floor, z]) for z in (back, roll, front))
        skin = figure.surface.subset(rows[:: len(rows) // _MOST_VERTICES + 1])
        return cls(leg, footed, hip, ankle, heel, ball, tip, skin)

    @property
    def span(self) -> float:
        """From the hip to the ankle, as it stands."""
        return float(np.linalg.norm(self.ankle - self.hip))

    @property
    def height(self) -> float:
        """Of the hip over the sole, or half the span of a leg that sprawls."""
        return max(float(self.hip[1] - self.heel[1]), self.span / 2)

    @property
    def thigh(self) -> int:
        """The joint above the knee, or the only one."""
        chain, knee = self.leg.bones, self.leg.knee
        return chain[0] if knee is None else chain[max(chain.index(knee) - 1, 0)]

    def lowest(self, figure: Figure, motion: Motion, poses: Pose, frame: Array) -> Array:
        """[F]: the height of the sole, in a `motion` that is also given as `poses` in `frame`."""
        if len(self.skin):
            heights = self.skin.posed(poses) @ frame[1, :3]
        else:
            joints = (self.leg.foot, self.leg.foot, (*self.leg.toes, self.leg.foot)[0])
            points = zip(joints, (self.heel, self.ball, self.tip), strict=True)
            heights = np.stack([figure.carry(motion, *each)[:, 1] for each in points], axis=1)
        lowest: Array = heights.min(axis=1)
        return lowest


@dataclass(frozen=True, eq=False)
class Footfall:
    """What one leg of the source does over F frames, in figure space.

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
    floor: Array
    sunk: Array | float = 0.0

    def unlifted(self) -> "Footfall":
        """Leave the sole as deep as it was keyed: a jump in place dangles its feet below y = 0."""
        return replace(self, height=self.height.clip(min=0), floor=self.floor + self.sunk)


class Trunk:
    """A figure's body and head, less its limbs. `span` is the length of its legs."""

    def __init__(self, figure: Figure, span: float) -> None:
        anatomy, surface = figure.rig, figure.surface
        head = () if anatomy.head is None else (anatomy.head,)
        self._joints, self._span = [figure.pelvis, *anatomy.spine, *anatomy.neck, *head], span
        parts = (
            np.flatnonzero(np.isin(surface.owners, each))
            for each in (self._joints[: len(self._joints) - len(head)], head)
        )
        self._skins = [surface.subset(rows[:: len(rows) // 200 + 1]) for rows in parts if len(rows)]

    def underside(self, motion: Motion, poses: Pose, frame: Array) -> Array:
        """[F]: how low it comes in a `motion`, which is also given as `poses` in `frame`."""
        heights = [np.quantile(s.posed(poses) @ frame[1, :3], _BURIED, axis=1) for s in self._skins]
        bones = motion.places[:, self._joints, 1].min(axis=1) - _FLESH * self._span
        lowest: Array = np.min(heights, axis=0) if heights else bones
        return lowest


def unsunk(heights: Array, span: float) -> Array:
    """`heights` over the ground, less the few centimetres by which most clips sink."""
    mended: Array = np.where(heights > 0, heights, np.minimum(heights + _SUNK * span, 0))
    return mended


def ground_of(figure: Figure, span: float) -> float:
    """The height of the ground: 0, unless the skin at rest plainly stands somewhere else."""
    if not len(figure.surface):
        return 0.0
    feet = [joint for leg in figure.rig.legs for joint in figure.body.rig.below(leg.foot)]
    soles = figure.surface.rest[np.isin(figure.surface.owners, feet)]
    level = float(affine.points(figure.frame, soles)[:, 1].min()) if len(soles) else 0.0
    return level if abs(level) > 0.25 * span else 0.0


def footfalls(
    figure: Figure,
    legs: list[LegShape],
    motion: Motion,
    poses: Pose,
    frame: Array,
    rate: float,
    *,
    cyclic: bool,
) -> tuple[list[Footfall], float]:
    """Read each of `legs`, and the ground's height, in a `motion` of `rate` frames a second.

    The motion is also given as `poses` in `frame`.
    """
    span = float(np.mean([shape.span for shape in legs]))
    bare = not all(len(shape.skin) for shape in legs)
    feet = [_bare_foot(figure, s, motion) if bare else _foot(figure, s, motion) for s in legs]
    if bare:
        heights = np.array([foot.height for foot in feet])
    else:
        heights = np.array([shape.lowest(figure, motion, poses, frame) for shape in legs])
    hips = np.mean([foot.hip[:, 1] for foot in feet], axis=0)
    stair = _stair(feet, heights, rate, span, cyclic=cyclic)
    standing = min(shape.heel[1] for shape in legs)
    if not bare:
        grounds = np.full(len(legs), ground_of(figure, span))
    elif stair is None:
        travels = bool(np.ptp(feet[0].hip[:, ::2], axis=0).max() > span)
        grounds = _bare_grounds(heights, hips, standing, span, travels=travels)
        steps = np.linalg.norm(np.diff([foot.ankle for foot in feet], axis=1), axis=-1).min(axis=0)
        treads = not travels and steps.size and np.median(steps) * rate > _TREADING * span
        if treads and abs(standing) < 0.1 * span and grounds.max() < -_OFF_THE_GROUND * span:
            grounds[:] = standing
    else:
        first = stair[:, :1].min()
        grounds = np.full(len(legs), standing if first - standing > 0.2 * span else first)
    floors = np.zeros_like(heights) if stair is None else stair - grounds[:, None]
    lowest = (heights - grounds[:, None]).min(axis=0)
    if stair is None and lowest.max() < -_OFF_THE_GROUND * span:
        floors += lowest.min()
    elif (
        stair is None
        and lowest.min() > _OFF_THE_GROUND * span
        and _bears(lowest, hips - grounds.mean(), span)
    ):
        floors += np.quantile(lowest, 0.3)
    return [
        replace(
            foot,
            hip=foot.hip - UP * grounds.mean(),
            ankle=foot.ankle - UP * ground,
            height=unsunk(height - ground - floor, span),
            floor=floor,
            sunk=np.minimum(height - ground - floor, 0),
        )
        for foot, height, ground, floor in zip(feet, heights, grounds, floors, strict=True)
    ], float(grounds.mean())


def _stair(
    feet: list[Footfall], heights: Array, rate: float, span: float, *, cyclic: bool
) -> Array | None:
    """Find the floors [legs, F] under soles at `heights` [legs, F], if they climb or descend."""
    duration = (heights.shape[1] - 1) / rate
    if heights.shape[1] < 8 or np.ptp(heights.min(axis=0)) < 0.05 * span:
        return None
    soles = [
        (foot.ankle * (1 - UP) + UP * height[:, None])[:, None]
        for foot, height in zip(feet, heights, strict=True)
    ]
    cycle = feet[0].hip[-1] - feet[0].hip[0] if cyclic else None
    if cycle is not None and np.linalg.norm(cycle) < 0.1 * span:
        # In place, the stair passes under the feet, and all that matters is not to flatten it.
        on_a_stair = read_gait(soles, duration).slope != 0
        return np.full_like(heights, heights.min()) if on_a_stair else None
    holds = find_footholds(soles, duration, 2 * span, cycle=cycle)
    floors: Array = np.minimum(holds.ramps.T, heights)
    return floors if holds.climbs else None


def _foot(figure: Figure, shape: LegShape, motion: Motion) -> Footfall:
    leg = shape.leg
    # Hips that are keyed to slide, as short legs' often are, count as the foot's own motion.
    hip = figure.carry(motion, figure.bearer(leg), shape.hip)
    ankle = figure.carry(motion, leg.foot, shape.ankle)
    foot = motion.turns[:, leg.foot if shape.footed else figure.pelvis]
    toes = motion.turns[:, leg.toes[0]] if leg.toes else foot
    stand = float(shape.ankle[1] - shape.heel[1])
    return Footfall(hip, ankle, foot, toes, ankle[:, 1] - stand, stand, np.zeros(len(ankle)))


def _bare_foot(figure: Figure, shape: LegShape, motion: Motion) -> Footfall:
    """With no skin to show where the sole is, the foot is flat when its ankle is lowest."""
    leg, plain = shape.leg, _foot(figure, shape, motion)
    if not shape.footed:
        return plain
    ankles = plain.ankle[:, 1]
    lowest = ankles <= np.quantile(ankles, 0.25)
    up = unit(quat.rotate(quat.inverse(plain.foot[lowest]), UP).mean(axis=0))
    up = up if up[1] > np.cos(_MOST_TILT) else UP
    level = quat.between(UP, up)
    ball = figure.places[leg.toes[0]] if leg.toes else figure.ends[leg.foot]
    stand = max(float((shape.ankle - ball) @ up), 0.0)
    under = [figure.carry(motion, leg.foot, p)[:, 1] for p in (shape.ankle - up * stand, ball)]
    foot = quat.multiply(plain.foot, level)
    toes = quat.multiply(plain.toes, level)
    if leg.toes:
        # Captured toes rest at any angle, so they too are taken to be flat then.
        flat = unit(quat.rotate(quat.inverse(toes[lowest]), UP).mean(axis=0))
        toes = quat.multiply(toes, quat.between(UP, flat)) if flat[1] > 0.7 else foot
    return replace(plain, foot=foot, toes=toes, height=np.minimum(*under), stand=stand)


def bare_support(falls: list[Footfall], legs: list[LegShape]) -> Support | None:
    """Read a seat, or feet that hang below the ground, from a skeleton with no skin."""
    span = float(np.mean([shape.span for shape in legs]))
    lowest = np.min([fall.height + fall.sunk for fall in falls], axis=0)
    hips = np.mean([fall.hip for fall in falls[-2:]], axis=0)
    ankles = np.array([fall.ankle[:, ::2] for fall in falls])
    if np.ptp(ankles, axis=1).max() < 0.3 * span:
        middle = hips[:, ::2]
        outside = np.maximum(ankles.min(axis=0) - middle, middle - ankles.max(axis=0)).clip(min=0)
        # A foot reaches about this far round its ankle, and a body is about two legs tall.
        off_balance = (np.linalg.norm(outside, axis=1) - 0.15 * span) / (2 * span)
        if is_seated((hips[:, 1] - lowest) / legs[-1].height, off_balance, len(legs)):
            return "seat"
    # Soles that stand were put on the ground by now, so any that are mostly under it hang there.
    hangs = np.median(lowest) < -0.02 * span and np.ptp(lowest) > 0.04 * span
    return "nothing" if hangs else None


def _bears(lowest: Array, hips: Array, span: float) -> bool:
    """Tell whether soles at `lowest` [F] stand on a floor, and do not dangle from a seat or bob."""
    low, high = np.quantile(lowest, [0.1, 0.5])
    return bool(np.quantile(hips - lowest, 0.9) > 0.85 * span and high - low < 0.04 * span)


def _bare_grounds(
    heights: Array, hips: Array, standing: float, span: float, *, travels: bool
) -> Array:
    """Find the ground [legs] under soles at `heights` [legs, F], which are at `standing` at rest.

    `hips` [F] is the height of the hips. Legs that run show their floor too, if the body `travels`.
    """
    lowest = heights.min(axis=0)
    level = float(np.quantile(lowest, 0.2))
    bears = _bears(lowest, hips, span) or (
        travels and np.quantile(hips - lowest, 0.9) > 0.85 * span
    )
    # A rig that stands on y = 0 at rest, in a clip that stays well off it, is meant to be there.
    if abs(standing) < 0.1 * span and (
        level > 0.2 * span or (not bears and abs(level) > _OFF_THE_GROUND * span)
    ):
        return np.full(len(heights), standing)
    grounds: Array = np.clip(
        np.quantile(heights, 0.15, axis=1), level - 0.02 * span, level + 0.02 * span
    )
    return grounds
