"""Legs follow the source's feet, scaled, and bend the way that the target's own knees do."""

import numpy as np

from npckit.core import quat, two_bone
from npckit.core.arrays import Array, unit
from npckit.motion.retarget.figure import AHEAD, UP, Figure, Motion, aimed
from npckit.motion.retarget.links import Link
from npckit.motion.retarget.soles import Footfall, LegShape

# The solver is given a knee with at least this bend, so that it never guesses the hinge.
_LEAST_BEND = np.radians(10)
# Of a leg's length. A knee snaps as it locks straight.
_MOST_REACH = 0.997
# Of its span: a leg folds no tighter than the source's, or than these bounds on that.
_TIGHTEST = (0.25, 0.38)


class LegPair:
    """One leg of the source and the leg of the target that it drives."""

    def __init__(self, source: Figure, theirs: LegShape, target: Figure, ours: LegShape) -> None:
        self.source, self.theirs, self.target, self.ours = source, theirs, target, ours
        self.hinge = np.array(ours.leg.hinges[0].axis if ours.leg.hinges else (1.0, 0, 0))
        self.hocks = (theirs.leg.hock, ours.leg.hock)

    @property
    def links(self) -> list[Link]:
        """The joints that correspond, for the bone map."""
        theirs, ours = (
            (s.leg.hip, s.leg.knee, hock, s.leg.foot if s.footed else None, *s.leg.toes[:1])
            for s, hock in zip((self.theirs, self.ours), self.hocks, strict=True)
        )
        pairs = zip(ours, theirs, strict=False)
        return [Link(a, b, b) for a, b in pairs if a is not None and b is not None]

    def stance_offset(self, scale: float) -> Array:
        """[3]: how much further out the target's foot stands than the source's, scaled."""
        theirs, ours = (shape.ankle - shape.hip for shape in (self.theirs, self.ours))
        # How far apart a biped's feet are in its bind pose says nothing of how it walks.
        axes = AHEAD if len(self.target.rig.legs) == 2 else 1 - UP
        offset: Array = (ours - scale * theirs) * axes
        return offset

    def roll(self, fall: Footfall, scale: float) -> Array:
        """[F, 3]: the ankle's extra move that lets a foot of another size roll without slipping."""
        if not self.ours.footed:
            return np.zeros_like(fall.ankle)
        pitch = quat.rotate(fall.foot, AHEAD)[:, 1:2]
        heel, ball = (
            scale * (getattr(self.theirs, part) - self.theirs.ankle) * self.theirs.footed
            - (getattr(self.ours, part) - self.ours.ankle)
            for part in ("heel", "ball")
        )
        pivot = np.where(pitch > 0, heel, ball)
        up = quat.rotate(fall.foot, UP)
        level = quat.multiply(quat.between(up, UP), fall.foot)
        # A paw that is folded right over has no heading, and is not on the ground.
        upright = np.clip(2 * up[:, 1:2] + 1, 0, 1)
        moves: Array = (quat.rotate(fall.foot, pivot) - quat.rotate(level, pivot)) * upright
        return moves

    def reach(self, motion: Motion) -> Array:
        """[F]: the furthest that the ankle should be from the hip."""
        if self.ours.leg.knee is None:
            return np.full(len(motion.turns), self.ours.span)
        upper, lower, _ = self._bones(motion)
        reach: Array = _MOST_REACH * (np.linalg.norm(upper) + np.linalg.norm(lower, axis=1))
        return reach

    def turns(self, motion: Motion, fall: Footfall, wanted: Array) -> dict[int, Array]:
        """The target's turns [F, 4] by joint that put its ankle at `wanted` [F, 3] from its hip."""
        leg, theirs = self.ours.leg, self.theirs
        chord = fall.ankle - fall.hip
        # The source's thigh says which way the leg is turned about its own length.
        whole = aimed(motion.turns[:, theirs.thigh], theirs.ankle - theirs.hip, chord)
        if leg.knee is not None:
            # An ankle that comes too near its hip swings the whole leg round in a frame.
            way, folded = unit(chord), np.linalg.norm(chord, axis=1) / theirs.span
            least = self.ours.span * np.clip(folded, *_TIGHTEST)
            wanted = wanted + way * np.maximum(least - np.sum(wanted * way, axis=1), 0)[:, None]
        whole = aimed(whole, self.ours.ankle - self.ours.hip, wanted)
        if leg.knee is None:
            found = {leg.hip: whole}
        else:
            upper, lower, hock = self._bones(motion)
            bend = np.arctan2(np.cross(upper, lower) @ self.hinge, lower @ upper)
            start = quat.from_rotvec(np.maximum(_LEAST_BEND - bend, 0)[:, None] * self.hinge)
            goal = (
                unit(wanted)
                * np.minimum(np.linalg.norm(wanted, axis=1), self.reach(motion))[:, None]
            )
            pole = np.cross(goal, quat.rotate(whole, self.hinge))
            end = upper + quat.rotate(start, lower)
            solved = two_bone.solve(np.zeros(3), upper, end, goal, pole)
            found = {leg.hip: solved.upper, leg.knee: quat.multiply(solved.lower, start)}
            if self.hocks[1] is not None:
                found[self.hocks[1]] = quat.multiply(found[leg.knee], hock)
        if self.ours.footed:
            found[leg.foot] = fall.foot
            found.update(dict.fromkeys(leg.toes[:1], fall.toes))
        return found

    def _bones(self, motion: Motion) -> tuple[Array, Array, Array]:
        """The thigh [3] and the rest of the leg [F, 3] in the knee's plane, and the hock's turn."""
        ours, places = self.ours, self.target.places
        knee = places[ours.leg.hip if ours.leg.knee is None else ours.leg.knee]
        angles, pivot = np.zeros(len(motion.turns)), ours.ankle
        other, own = self.hocks
        if other is not None and own is not None:
            above = motion.turns[:, self.source.parents[other]]
            turn = quat.multiply(quat.inverse(above), motion.turns[:, other])
            angles, pivot = quat.to_rotvec(turn) @ self.hinge, places[own]
        hock = quat.from_rotvec(angles[:, None] * self.hinge)
        lower = pivot - knee + quat.rotate(hock, ours.ankle - pivot)
        # A bowed leg's two bones leave the plane by equal and opposite amounts, which cancel.
        bow = self.hinge * ((knee - ours.hip) @ self.hinge)
        return knee - ours.hip - bow, lower + bow, hock
