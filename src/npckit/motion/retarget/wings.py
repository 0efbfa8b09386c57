"""Wings and fins bend along their span as the source's do, however many joints they have."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.rig import Arm, Chain
from npckit.motion.retarget.bone_map import JointLink, direct
from npckit.motion.retarget.poses import ACROSS, AHEAD, UP, BodyMotion, aimed, at_rest, stations_of

# A wing whose trailing edge hangs less than this is level, and may twist to lie as the source's.
_TWIST = np.radians(25)
# A skin that is thicker than this for its breadth shows no plane.
_FLAT = 0.6
# The cosine of the most by which two fingers that do one job point apart.
_ALIKE = 0.5


@dataclass(frozen=True, eq=False)
class _Span:
    """A wing's `joints`, their `points` [N + 1, 3] out to its tip, and the axes of its plane."""

    joints: tuple[int, ...]
    points: Array
    way: Array
    trailing: Array

    @classmethod
    def of(cls, body: Body, wing: Arm) -> "_Span":
        root, joints = body.places[wing.shoulder], wing.joints
        skin = body.joint_vertices(body.rig.below(wing.shoulder))
        tip = skin[np.linalg.norm(skin - root, axis=1).argmax()]
        # The finger that runs on to the tip is a part of the span.
        ends = [f for f in body.rig.fingers(wing) if body.rig.parents[f.joints[0]] == joints[-1]]
        lines = [joints, *(joints + finger.joints for finger in ends)]
        joints = min(lines, key=lambda line: float(np.linalg.norm(body.ends[line[-1]] - tip)))
        way = unit(skin.mean(axis=0) + tip - 2 * root)
        way = way if way.any() else wing.sign * ACROSS
        across = (skin - root) - np.outer((skin - root) @ way, way)
        spreads, axes = np.linalg.eigh(np.cov(across.T))
        # The trailing edge is behind on a level body, and below on an upright one.
        back = quat.rotate(quat.between(wing.sign * ACROSS, way), np.array([-AHEAD, -AHEAD - UP]))
        flat = spreads[1] < _FLAT**2 * spreads[2]
        trailing = axes[:, 2] * np.copysign(1, axes[:, 2] @ back[1]) if flat else back[0]
        return cls(joints, np.vstack([body.places[list(joints)], tip]), way, trailing)

    @property
    def tip(self) -> Array:
        """[3]: its furthest skin."""
        return np.asarray(self.points[-1])

    @property
    def middles(self) -> Array:
        """[N]: how far out the middle of each bone is, from 0 to 1."""
        return np.convolve(stations_of(self.points), [0.5, 0.5], "valid")

    def hang(self, sign: int) -> float:
        """Measure the radians by which its trailing edge hangs when spread, beyond a twist."""
        _, y, z = quat.rotate(quat.between(self.way, sign * ACROSS), self.trailing)
        return float(max(np.arctan2(-y, -z) - _TWIST, 0))

    @property
    def axes(self) -> Array:
        """[3, 3]: as rows, along the span, to the trailing edge, and across both."""
        return np.array([self.way, self.trailing, np.cross(self.way, self.trailing)])


class WingPair:
    """One wing or fin of the source, and the one of the target that it drives.

    Attributes:
        hang: the radians by which the target's wing is pitched up from the source's, as on an
            upright body. Its stroke is tilted by as much.
    """

    def __init__(
        self, source: Body, theirs: Arm, target: Body, ours: Arm, twins: Mapping[int, int]
    ) -> None:
        self.theirs, self.ours, self._source, self._target = theirs, ours, source, target
        self._spans = other, own = _Span.of(source, theirs), _Span.of(target, ours)
        self._named = named = [twins.get(joint) for joint in ours.joints] == list(theirs.joints)
        # Fins keep the set that they were modelled with, and so do the wings of like rigs.
        self.hang, self._fit = 0.0, quat.IDENTITY
        if theirs.kind == ours.kind == "wing":
            self.hang = 0.0 if named else own.hang(ours.sign) - other.hang(theirs.sign)
            self._fit = quat.from_matrix(other.axes.T @ own.axes)
            if named:
                self._fit = quat.between(own.way, other.way)
        self._tilt = quat.from_rotvec(-self.hang * ACROSS)
        if named:
            joints = [joint for joint in target.rig.below(ours.top) if joint in twins]
            links = direct(joints, [twins[joint] for joint in joints])
        else:
            links = [*self._along_the_span(), *self._fingers()]
        # A collar is a part of the trunk, and is not spread with its wing.
        self.links = [k if k.joint == ours.collar else replace(k, fit=self._fit) for k in links]

    def turns(self, motion: BodyMotion) -> dict[int, Array]:
        """Find no turns in body space: a wing goes with the trunk that bears it."""
        return {}

    def bends(self, motion: BodyMotion) -> dict[int, Array]:
        """Find the turns [F, 4] of the wing's joints on their parents."""
        seen, rig = self._seen(motion), self._target.rig
        turns = {link.joint: link.turn(motion) for link in self.links}
        if not self._named:
            # One bone that stands for several which fold on each other goes along their chord.
            other, own = self._spans
            lines = (
                each.along(other.joints, other.points, stations_of(own.points))
                for each in (at_rest(self._source), motion)
            )
            spread, chords = (np.diff(line, axis=1).swapaxes(0, 1) for line in lines)
            spread = quat.rotate(quat.inverse(self._fit), spread)
            bones = aimed(np.array([turns[joint] for joint in own.joints]), spread, chords)
            turns |= zip(own.joints, bones, strict=True)
        turns = {joint: quat.multiply(seen, turn) for joint, turn in turns.items()}
        bends = {}
        for joint, turn in turns.items():
            above = next((turns[j] for j in rig.lineage(joint)[-2::-1] if j in turns), None)
            bends[joint] = turn if above is None else quat.multiply(quat.inverse(above), turn)
        return bends

    def reaches(self, theirs: BodyMotion, ours: BodyMotion) -> tuple[Array, Array]:
        """Find [F, 3] where the target's tip should point on its trunk, and where it does."""
        ways = []
        for motion, wing, span in zip(
            (theirs, ours), (self.theirs, self.ours), self._spans, strict=True
        ):
            way = motion.carry(span.joints[-1], span.tip) - motion.places[:, wing.shoulder]
            ways.append((way, span.tip - motion.body.places[wing.shoulder]))
        swing = quat.multiply(self._seen(theirs), aimed(self._base(theirs), ways[0][1], ways[0][0]))
        base = ours.turns[:, self._target.rig.parents[self.ours.top]]
        meant = quat.rotate(quat.multiply(swing, self._fit), ways[1][1])
        return meant, quat.rotate(quat.inverse(base), ways[1][0])

    def _base(self, motion: BodyMotion) -> Array:
        return motion.turns[:, self._source.rig.parents[self.theirs.top]]

    def _seen(self, motion: BodyMotion) -> Array:
        """Find the turn [F, 4] from the source's body space to that of the target's stroke."""
        return quat.multiply(self._tilt, quat.inverse(self._base(motion)))

    def _along_the_span(self) -> Iterator[JointLink]:
        other, own = self._spans
        places = np.interp(own.middles, other.middles, range(len(other.joints)))
        for joint, place in zip(own.joints, places, strict=True):
            first, second = (other.joints[int(end)] for end in (place, np.ceil(place)))
            yield JointLink(joint, first, second, float(place % 1) or 1.0)

    def _fingers(self) -> Iterator[JointLink]:
        """Link each finger to the source's that starts as far out and points its way, if any."""
        rays = []
        for body, wing, span in zip(
            (self._source, self._target), (self.theirs, self.ours), self._spans, strict=True
        ):
            fingers = (f for f in body.rig.fingers(wing) if f.joints[0] not in span.joints)
            rays.append([(finger, *_ray(body, wing, span, finger)) for finger in fingers])
        for finger, station, way in rays[1]:
            alike = [ray for ray in rays[0] if ray[2] @ way > _ALIKE]
            if alike:
                other = min(alike, key=lambda ray: abs(ray[1] - station))[0].joints
                picks = np.linspace(0, len(other) - 1, len(finger.joints)).round().astype(int)
                yield from direct(finger.joints, [other[pick] for pick in picks])


def _ray(body: Body, wing: Arm, span: _Span, finger: Chain) -> tuple[float, Array]:
    """Measure how far out a finger starts, from 0 to 1, and its way [3] in the wing's axes."""
    root, start = body.places[[wing.shoulder, finger.joints[0]]]
    station = (start - root) @ span.way / max((span.tip - root) @ span.way, 1e-9)
    return float(station), span.axes @ unit(body.ends[finger.joints[-1]] - start)
