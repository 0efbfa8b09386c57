"""Orientation: which limbs a body stands on, which way is up for it, and which way it faces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.hinges import usual_turn
from npckit.anatomy.joint_names import ARM_PARTS, LEG_PARTS
from npckit.anatomy.limbs import is_blade
from npckit.anatomy.symmetry import Pair
from npckit.anatomy.walking import Walking
from npckit.core.arrays import Array, unit
from npckit.core.clip import Clip
from npckit.core.rig import Evidence, Leg, Rig
from npckit.core.transform import nearest_axis

# Of a limb's own drop: how far above the lowest foot it may end and still be a leg.
_OFF_GROUND = 0.15
# Of a leg's length: the least that it drops. A frog's hind legs manage an eighth.
_LEAST_DROP = 0.08
# The cosine of the most that a biped's legs slant, if they are to show that +Y is not up.
_SURE_SLOPE = 0.88
_MOST_LEG_JOINTS = 12
# The fraction of the body, such as a tail or a staff, that may be lower than the feet.
_MOST_BELOW = 0.12
# Nearly every file has +Y up and faces +Z, so another answer must beat these.
_UPRIGHT_ODDS = 1.5
_FORWARD_VOTES = 0.75
_NO_LEGS = frozenset({"wing", "fin", "tentacle"})


@dataclass(frozen=True, eq=False)
class Stance:
    """The `legs` that a body would stand on with this `up` [3], and how well it would.

    `runner_up` names another axis on which it would stand nearly as well.
    """

    up: Array
    legs: list[Pair]
    score: float
    runner_up: str | None = None


def find_stance(body: Body, pairs: Sequence[Pair], across: Array, rise: Array) -> Stance | None:
    """Find how the body stands on some of its `pairs` of limbs.

    `across` [3] runs from side to side, and `rise` [3] from its stated feet to their hips, or is 0.
    """
    axes = np.concatenate([np.eye(3), -np.eye(3)])
    ups = [unit(axis - (axis @ across) * across) for axis in axes if abs(axis @ across) < 0.75]
    # Hips that are tilted in a pose do not tilt the ground.
    ups = [np.round(up) if np.abs(up).max() > 0.96 else up for up in ups]
    ups = [up for up in ups if up[1] > 0.7 or up @ rise >= rise[1]]
    pairs = [pair for pair in pairs if body.named_fraction(pair, _NO_LEGS) < 0.5]
    if len(pairs) == 1 and body.named_fraction(pairs[0], ARM_PARTS) > 0.5:
        return None
    flesh = [[body.joint_vertices(body.path(top)[-1:]) for top in pair] for pair in pairs]
    stances = [_stance(body, pairs, flesh, up, np.cross(across, up)) for up in ups] if pairs else []
    ranked = sorted((stance for stance in stances if stance.score > 0), key=lambda s: -s.score)
    if len(ranked) > 1 and ranked[1].score > ranked[0].score / _UPRIGHT_ODDS:
        return replace(ranked[0], runner_up=nearest_axis(ranked[1].up))
    return next(iter(ranked), None)


def _stance(
    body: Body, pairs: Sequence[Pair], flesh: list[list[Array]], up: Array, ahead: Array
) -> Stance:
    tops = np.array([max((body.places[body.path(j)] @ up).max() for j in p) for p in pairs])
    lows = np.array([[(points @ up).min() for points in both] for both in flesh])
    # One foot may be raised, but what only one hand reaches down with is a tool that it holds.
    handy = np.array([body.named_fraction(pair, ARM_PARTS) > 0.5 for pair in pairs])
    soles = np.where(handy, lows.max(axis=1), lows.min(axis=1))
    starts = np.array([(body.places[list(pair)] @ up).mean() for pair in pairs])
    lengths = np.array([body.reach[list(pair)].mean() for pair in pairs])
    # A spider's legs rise from a low body before they come down.
    drops = np.where((starts > soles) & (len(pairs) > 2), tops, starts) - soles
    hanging = drops > _LEAST_DROP * lengths
    if not hanging.any():
        return Stance(up, [], 0.0)
    ground = soles[hanging].min()
    standing = hanging & (soles - ground < _OFF_GROUND * (tops - ground))
    leggy = np.array([body.named_fraction(pair, LEG_PARTS) > 0.5 for pair in pairs])
    standing |= hanging & leggy & (soles - ground < 2 * _OFF_GROUND * (tops - ground))
    # Coat tails and the like reach the ground too, but legs are the longest things that do.
    standing &= lengths > 0.35 * lengths[standing].max(initial=0)
    middle = np.mean([body.places[list(pair)].mean(axis=0) for pair in pairs], axis=0)
    if standing.sum() == 2:
        # Arms that hang to the ground from above the hips are still arms.
        low, high = sorted(np.flatnonzero(standing).tolist(), key=lambda index: starts[index])
        trunk = body.places[list(pairs[high])].mean(0) - body.places[list(pairs[low])].mean(0)
        standing[high] = unit(trunk) @ up < 0.85
    only, everything = standing.argmax(), body.joint_vertices(body.rig.below(-1))
    short = drops[only] < np.ptp(everything @ ahead) / 3
    if standing.sum() == 1 and short and not leggy[only] and is_blade(body, pairs[only][0]):
        return Stance(up, [], 0.0)  # a long body does not stand on two fins
    below = np.mean(everything @ up < ground - 0.1 * (middle @ up - ground))
    if not standing.any() or below > _MOST_BELOW:
        return Stance(up, [], 0.0)

    # Rigs grow from the hips, so a body does not stand on its ears or on its hands alone.
    depths = np.array([len(body.rig.lineage(pair[0])) for pair in pairs])
    rooted = depths[standing].min() <= depths[lengths > 0.35 * lengths[standing].max()].min()
    tips = np.array([min((body.ends[body.path(j)] @ up).min() for j in p) for p in pairs])
    steepness = np.clip((drops + soles - tips) / lengths, 0.01, 1)
    score = float(np.sum((drops * steepness * (1 + leggy))[standing])) * (1 if rooted else 0.1)
    feet = np.concatenate([points for i in np.flatnonzero(standing) for points in flesh[i]])
    # An up that puts many limbs to use explains the body better than one that leaves them waving.
    score *= _balance(body, feet, up, ahead) * max(1, standing.sum() - 1)
    if standing.sum() > 1:
        # An insect's legs are all alike, though in flight they hang at different levels.
        standing |= leggy & (np.abs(lengths / lengths[standing].mean() - 1) < 0.35)
    if up[1] > 0.7:
        score *= _UPRIGHT_ODDS
        # A swimmer's hind flippers do not reach as low as its front ones.
        standing |= hanging & (depths < depths[standing].min()) & (not rooted)
    elif not rooted or not _convincing(body, list(compress(pairs, standing)), up, ahead):
        score = 0.0
    return Stance(up, list(compress(pairs, standing)), score)


def _balance(body: Body, feet: Array, up: Array, ahead: Array) -> float:
    """Score balance: 1 for a body whose middle is over its `feet` [N, 3], near 0 if it topples."""
    bones = np.flatnonzero(body.rig.bones & (body.weighted | (not body.weighted.any())))
    middle, along = body.places[bones].mean(axis=0), feet @ ahead
    beyond = max(along.min() - middle @ ahead, middle @ ahead - along.max(), 0)
    return float(1 / (1 + (beyond / max(middle @ up - (feet @ up).min(), 1e-9)) ** 4))


def _convincing(body: Body, legs: Sequence[Pair], up: Array, ahead: Array) -> bool:
    """Tell whether `legs` are so plainly legs that the file's own up axis should be doubted."""
    # Loose props, and a thing with just two flaps, are no creatures.
    if body.rig.parents[legs[0][0]] < 0 or body.rig.bones.sum() < 6:
        return False
    slopes = []
    for top, _ in legs:
        line = body.path(top)
        sole = body.joint_vertices(line) - body.places[top]
        drop = -(sole @ up).min()
        sole = sole[sole @ up <= -drop + 0.15 * abs(drop)]
        # A flipper that trails behind a swimmer has no sole to stand on.
        footed = len(legs) > 1 or np.ptp(sole @ ahead) > 0.14 * drop
        footed |= not len(body.cloud[0]) and body.labels[line[-1]].part in ("foot", "toes")
        way = sole.mean(axis=0)
        if len(legs) == 1 and body.named_fraction(legs[0], LEG_PARTS) > 0.5:
            # What are called legs may stand wide apart.
            way = (way @ up) * up + (way @ ahead) * ahead
        slopes.append(-unit(way) @ up * (footed and len(line) <= _MOST_LEG_JOINTS))
    return bool(max(slopes) > (_SURE_SLOPE if len(legs) == 1 else _SURE_SLOPE / len(legs)))


def find_front(
    body: Body,
    pairs: Sequence[Pair],
    rig: Rig,
    across: Array,
    clips: Sequence[Clip],
    walking: Walking,
) -> tuple[Array, Evidence]:
    """Find the way [3] that the body faces, by a vote, and the best sign of it.

    The first of each of `pairs` lies towards `across`. Of `rig`, only the up and legs are read.
    """
    up, legs = np.array(rig.up), rig.legs
    standard = any(leg.evidence.basis == "standard" for leg in legs)
    ahead = unit(np.cross(across, up))
    ahead = np.round(ahead) if np.abs(ahead).max() > 0.96 else ahead
    # Some riggers name sides as they see them on the screen, so names alone decide nothing.
    sides = Evidence("standard" if standard else "shape", "the joints named left and right")
    votes = {
        sides: _by_sides(body, pairs) * (2.5 if standard else 0.7),
        Evidence("shape", "the way its feet point"): (
            _by_feet(body, legs, ahead, up) * (2 if len(legs) == 2 else 1)
        ),
        Evidence("shape", "the way its knees bend"): _by_knees(body, legs, ahead, clips),
        Evidence("shape", "where its head is"): 2 * _by_head(body, pairs, legs, ahead, up),
        Evidence("clips", "the way it walks"): float(np.clip(5 * walking.course @ ahead, -2, 2)),
    }
    total = sum(votes.values())
    usual = ahead[2] if abs(ahead[2]) > 0.3 else 0.0
    sign = 1.0 if total + _FORWARD_VOTES * usual >= 0 else -1.0
    if total * sign < _FORWARD_VOTES:
        return ahead * sign, Evidence()
    best = max(votes, key=lambda why: votes[why] * sign)
    close = total * sign < sum(map(abs, votes.values())) / 3
    return ahead * sign, replace(best, runner_up=nearest_axis(-ahead * sign) if close else None)


def _by_sides(body: Body, pairs: Sequence[Pair]) -> float:
    said = [(body.labels[a].side, body.labels[b].side) for a, b in pairs]
    return float(np.sign(said.count(("left", "right")) - said.count(("right", "left"))))


def _by_feet(body: Body, legs: Sequence[Leg], ahead: Array, up: Array) -> float:
    votes = []
    for leg in legs:
        flesh = body.joint_vertices(body.rig.below(leg.foot)) - body.places[leg.foot]
        heights = flesh @ up
        low = heights <= heights.min() + 0.25 * body.reach[leg.hip]
        along = flesh[low] @ ahead
        votes.append((along.max() + along.min()) / (0.15 * body.reach[leg.hip] + 1e-12))
    return float(np.clip(votes, -1, 1).mean()) if votes else 0.0


def _by_knees(body: Body, legs: Sequence[Leg], ahead: Array, clips: Sequence[Clip]) -> float:
    """Vote by the knees of a biped only: a quadruped's elbows and knees point both ways."""
    votes = []
    for leg in legs if len(legs) == 2 else ():
        if leg.knee is not None:
            hip, knee, end = body.places[leg.hip], body.places[leg.knee], body.ends[leg.knee]
            bend = np.clip((unit(knee - hip) - unit(end - knee)) @ ahead / 0.15, -0.5, 0.5)
            # A knee that is straight at rest shows in any clip which way it folds.
            swing = np.cross(usual_turn(body, leg.knee, clips), unit(end - knee))
            votes.append(bend - np.clip(swing @ ahead / 0.3, -1.5, 1.5))
    return float(np.mean(votes)) if votes else 0.0


def _by_head(
    body: Body, pairs: Sequence[Pair], legs: Sequence[Leg], ahead: Array, up: Array
) -> float:
    """Vote for the end of a long body that is named the head, or is higher and more detailed."""
    paired = {joint for pair in pairs for top in pair for joint in body.rig.below(top)}
    trunk = [joint for joint in body.rig.below(-1) if joint not in paired]
    trunk = [j for j in trunk if body.weighted[j]] or [j for j in trunk if body.rig.parents[j] >= 0]
    if not trunk:
        return 0.0
    ends = np.concatenate([body.places[trunk], body.ends[trunk]])
    along, heights = ends @ ahead, ends @ up
    length = np.ptp(along)
    if length <= (0.6 if legs else 2) * np.ptp(heights):
        return 0.0
    middle = (along.max() + along.min()) / 2
    named = [
        sign * np.sign((body.places[joint] + body.ends[joint]) @ ahead / 2 - np.median(along))
        for part, sign in (("head", 1), ("tail", -1))
        for joint in [j for j in trunk if body.labels[j].part == part][-1:]
    ]
    if sum(named):
        return float(np.sign(sum(named)))
    if not legs:
        return 0.0
    higher = (heights[along.argmax()] - heights[along.argmin()]) / (0.2 * length)
    flesh = body.joint_vertices(trunk) @ ahead - middle
    detail = np.log((np.sum(flesh > length / 4) + 1) / (np.sum(flesh < -length / 4) + 1))
    return float(np.clip(higher, -1, 1) + np.clip(detail, -1, 1)) / 2
