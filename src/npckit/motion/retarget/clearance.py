"""One solve that keeps free limbs out of the body and the floor, and hands on what they touch.

It is Gauss-Newton over all frames at once, for the least and the smoothest correction.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.solid import Solid
from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.rig import Arm
from npckit.motion.retarget.arms import points_of
from npckit.motion.retarget.capture import end_gap
from npckit.motion.retarget.contacts import Contacts, Hold
from npckit.motion.retarget.flesh import SOFT, Flesh
from npckit.motion.retarget.footing import Footing
from npckit.motion.retarget.linkage import Articulation, Linkage
from npckit.motion.retarget.poses import UP, Posing
from npckit.motion.retarget.soles import SourceTake, span_of

# Against a radian at a shoulder, the cost of a limb's length: of depth, of a hand's miss on the
# body, and of its slip on the floor.
_DEPTH, _MISS, _SLIP = 14.0, 12.0, 50.0
# The same for a radian by which a held hand turns, and one by which a joint passes its range.
_TURN, _RANGE = 6.0, 30.0
# Seconds over which a correction eases in and out.
_EASE = 0.28
# Radians a second beyond which a change costs ever more, so that no limb pops past an obstacle.
_BRISK = 4.0
_ROUNDS, _DAMPING = 10, 1.5
# The fraction of those costs in the first round, and the factor on that in each further one.
_FIRST, _FIRMER = 0.2, 1.8
# Radians: the longest step, and one so short that the solve has settled.
_LONGEST, _SETTLED = 0.35, 0.015
# In spans of the legs: ends this close are one pose, and get one correction.
_CLOSED = 0.005
# An arm whose hand is held starts at least this bent.
_BENT = np.radians(35)
# A limb may go this many times as far under the floor as the source's, scaled.
_DEEPER = 3

# The indices [N, 3] and values [N, 7] of residuals, as `kernels.add_rows` takes them.
Rows = tuple[Array, Array]


class Clearance:
    """Corrects the target's free limbs. `arms` are the source's and the target's that it drives."""

    def __init__(
        self, source: Body, target: Body, arms: Sequence[tuple[Arm, Arm]], footing: Footing | None
    ) -> None:
        self._target, self._drivers = target, {ours: theirs for theirs, ours in arms}
        self._contacts = Contacts(source, target, arms, footing)

    @cached_property
    def _flesh(self) -> Flesh | None:
        solid = Solid.of(self._target) if self._target.weighted.any() else None
        flesh = solid and Flesh(solid)
        return flesh if flesh and len(flesh.joints) else None

    @cached_property
    def _linkages(self) -> list[Linkage]:
        return [Linkage(self._target, waist=waist) for waist in (False, True)]

    @cached_property
    def _length(self) -> float:
        lines = (points_of(self._target, limb) for limb in self._target.rig.free_limbs)
        longest = max(np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in lines)
        return float(longest) or self._target.extent

    def cleared(self, take: SourceTake, posing: Posing, footing: Footing | None) -> Posing:
        """Correct a whole `posing` of the target for `take`, which stands on `footing` if any."""
        rig = self._target.rig
        if not rig.free_limbs:
            return posing
        holds = self._contacts.holds(take, posing.motion, footing)
        arms = self._linkages[0].links
        leans = len(rig.legs) == 2 and any(h.on is None or not arms[h.on] for h in holds)
        state = Articulation(self._linkages[leans], posing.motion)
        problem = _Problem(state, holds, self._flesh, self._floors(take, footing), self._length)
        angles = problem.start()
        closed = take.cyclic and end_gap(take.motion) < _CLOSED * span_of(take.motion.body)
        for turn in range(_ROUNDS):
            hessians, gradients = problem.linearized(angles)
            if not (turn or gradients.any()):
                return posing
            # Soft at first, so that neighbouring frames leave an obstacle on the same side.
            firm = min(_FIRST * _FIRMER**turn, 1) ** 2
            system = firm * hessians, firm * gradients
            step = _step(system, angles, state.linkage.stiffness, take, closed=closed)
            angles = angles + _LONGEST * np.tanh(step / _LONGEST)
            if firm == 1 and np.abs(step).max() < _SETTLED:
                break
        return state.applied(posing, angles)

    def _floors(self, take: SourceTake, footing: Footing | None) -> Array:
        """Find the height [F, n] that each free limb keeps above."""
        limbs, rig = self._target.rig.free_limbs, take.motion.body.rig
        floors = np.full((len(take.floor), len(limbs)), -np.inf)
        for index, limb in enumerate(limbs):
            if footing:
                joints = rig.below(self._drivers[limb].top) if limb in self._drivers else []
                lows = take.motion.places[:, joints, 1] - (take.ground + take.floor)[:, None]
                under = take.floor + _DEEPER * lows.min(axis=1, initial=0)
                floors[:, index] = footing.ground + footing.scale * under
        return floors


class _Problem:
    """The terms that each frame has by itself, for limbs that are about `length` metres long."""

    def __init__(
        self,
        state: Articulation,
        holds: Sequence[Hold],
        flesh: Flesh | None,
        floors: Array,
        length: float,
    ) -> None:
        self._state, self._holds, self._flesh, self._length = state, holds, flesh, length
        if flesh:
            motion = state.motion
            self._floors = floors[:, flesh.limbs] + flesh.radii + SOFT * flesh.pitch
            levers = flesh.centres - motion.body.places[flesh.joints]
            self._balls = motion.places[:, flesh.joints]
            self._balls += quat.rotate(motion.turns[:, flesh.joints], levers)
            self._undo = np.tile(np.eye(4), (len(floors), len(flesh.bones), 1, 1))
            back = quat.to_matrix(quat.inverse(motion.turns[:, flesh.bones]))
            self._undo[..., :3, :3] = back
            self._undo[..., :3, 3] = motion.body.places[flesh.bones]
            self._undo[..., :3, 3] -= affine.directions(back, motion.places[:, flesh.bones])

    def start(self) -> Array:
        """Choose the first angles [F, D]. A straight arm cannot feel that it should shorten."""
        linkage, least = self._state.linkage, self._state.bounds[0]
        angles = np.zeros(least.shape)
        for hold in self._holds:
            for elbow in linkage.elbows:
                if linkage.moves[self._links(hold), elbow].any():
                    bend = hold.weight * (least[:, elbow] + _BENT)
                    angles[:, elbow] = np.maximum(angles[:, elbow], bend)
        return angles

    def linearized(self, angles: Array) -> tuple[Array, Array]:
        """Return each frame's Hessian [F, D, D], as its lower half, and gradient [F, D]."""
        from npckit.motion.retarget.kernels import add_rows

        state, linkage = self._state, self._state.linkage
        moves = state.moved(angles)
        beyond = angles - angles.clip(*state.bounds)
        system = _RANGE**2 * (beyond != 0)[..., None] * np.eye(angles.shape[1]), _RANGE**2 * beyond
        screws, upright = state.screws(moves), linkage.moves * ~linkage.waist
        if self._flesh:
            add_rows(*self._depths(self._flesh, moves), screws, upright, system)
        for hold in self._holds:
            add_rows(*self._misses(hold, moves), screws, linkage.moves, system)
            for link in linkage.wrists.intersection(self._links(hold)):
                add_rows(*_turns(hold, link, moves), screws, upright, system)
        return system

    def _links(self, hold: Hold) -> Array:
        return np.asarray(
            self._state.linkage.links[[hold.joint, -1 if hold.on is None else hold.on]]
        )

    def _depths(self, flesh: Flesh, moves: Array) -> Rows:
        """List the balls that are in the body or the floor."""
        links = self._state.linkage.links
        points = affine.points(moves[:, links[flesh.joints]], self._balls)
        found = flesh.depths(points, self._undo @ np.linalg.inv(moves)[:, links[flesh.bones]])
        sunk = self._floors - points[..., 1]
        low = np.nonzero(sunk > 0)
        floor = *low, np.full_like(low[0], -1), np.tile(UP, (len(low[0]), 1)), sunk[low]
        both: list[Array] = [np.concatenate(each) for each in zip(found, floor, strict=True)]
        frames, balls, joints, ways, depths = both
        # The cost sets in smoothly, or a ball would bounce in and out from round to round.
        band = 2 * SOFT * flesh.pitch
        firm = np.minimum(depths / band, 1)
        ways = ways * firm[:, None]
        residuals = -firm * (depths - firm * band / 2)
        values = np.column_stack([np.cross(points[frames, balls], ways), ways, residuals])
        indices = np.column_stack([frames, links[flesh.joints[balls]], links[joints]])
        return indices, _DEPTH / self._length * values

    def _misses(self, hold: Hold, moves: Array) -> Rows:
        """List by how much a hand misses its goal, along each axis."""
        own, other = self._links(hold)
        point = affine.points(moves[:, own], hold.point)
        values = np.empty((len(point), 3, 7))
        values[..., :3], values[..., 3:6] = np.cross(point[:, None], np.eye(3)), np.eye(3)
        values[..., 6] = point - affine.points(moves[:, other], hold.goal)
        stiffness = _SLIP if hold.on is None else _MISS
        return _weighed(hold, own, other, stiffness / self._length * values)


def _turns(hold: Hold, link: int, moves: Array) -> Rows:
    """List by how much the hand of that `link` has turned, about each axis."""
    turns, values = moves[:, link, :3, :3], np.zeros((len(moves), 3, 7))
    values[..., :3] = np.eye(3)
    values[..., 6] = (turns - turns.swapaxes(1, 2))[:, [2, 0, 1], [1, 2, 0]] / 2
    return _weighed(hold, link, 0, _TURN * values)


def _weighed(hold: Hold, own: int, other: int, values: Array) -> Rows:
    """Make rows of `values` [F, 3, 7]. A contact that is only near must pull very little."""
    indices = np.tile([0, own, other], (3 * len(values), 1))
    indices[:, 0] = np.arange(len(indices)) // 3
    return indices, (values * hold.weight[:, None, None] ** 2).reshape(-1, 7)


def _step(
    system: tuple[Array, Array], angles: Array, stiffness: Array, take: SourceTake, *, closed: bool
) -> Array:
    """Add the costs of the `angles` [F, D] and of their changes, and solve for a step [F, D].

    The `system` is as `linearized` gives it. The last frame of a `closed` take is its first.
    """
    from scipy.linalg import solveh_banded

    (hessians, gradients), (frames, size) = system, angles.shape
    # With its frames taken from both ends in turn, a cycle's system is still banded.
    cyclic = take.cyclic and frames > 3
    count = frames - (cyclic and closed)
    own = np.arange(count)
    slots = np.minimum(2 * own, 2 * (count - own) - 1) if cyclic else own
    pairs = np.column_stack([own, (own + 1) % count])[: count if cyclic else count - 1]
    changes = angles[pairs[:, 1]] - angles[pairs[:, 0]]
    ease = (_EASE * take.rate * stiffness) ** 2 * (1 + (changes * take.rate / _BRISK) ** 2)
    slopes = gradients[:count] + stiffness**2 * angles[:count]
    slopes[pairs[:, 0]] -= ease * changes
    slopes[pairs[:, 1]] += ease * changes

    band = np.zeros((size * (1 + cyclic) + 1, count, size))
    rows, columns = np.tril_indices(size)
    band[rows - columns, slots[:, None], columns] = hessians[:count, rows, columns]
    band[0] += stiffness**2 + _DAMPING**2
    for ends in slots[pairs].T:
        band[0, ends] += ease
    first, second = np.sort(slots[pairs], axis=1).T
    band[size * (second - first), first] = -ease
    ordered = slopes[np.argsort(slots)].ravel()
    solved = solveh_banded(band.reshape(len(band), -1), -ordered, lower=True, check_finite=False)
    return np.asarray(solved.reshape(count, size)[slots[np.arange(frames) % count]])
