"""What every derived clip starts from: the body as it stands in Idle."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.core import affine
from npckit.core.arrays import Array, sphere_directions, unit
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.core.skeleton import Pose
from npckit.core.surface import Surface
from npckit.motion import leg_ik
from npckit.motion.derive.frames import Frames, attached, layered
from npckit.motion.derive.mirror import Reflection
from npckit.storage.tables import package_tables

# Of a leg's full length. Any straighter, its knee would snap.
STRAIGHTEST = 0.985
# A leg that stands folded, as a bird's does, takes steps as if it were only so much longer.
_MOST_STRETCH = 1.12
X, Y, Z = np.eye(3)
_AMOUNTS = package_tables(__package__, "amounts.toml")
# Of the ground's band: how deep a sole is. And the radians through which a shin turns over it.
_SOLE, _ANKLE_RANGE = 3.0, 0.7
_OUTWARDS = np.vstack([sphere_directions(40), -Y])


@dataclass(frozen=True, eq=False)
class Footwork:
    """Where L feet are wanted in F frames, in body space and metres.

    Attributes:
        ankles: [L, F, 3], each leg's end effector.
        turns: [L, F, 4] from how the foot stands in Idle.
        lows: [L, F], the height of its lowest vertex.
    """

    ankles: Array
    turns: Array
    lows: Array


class SoftEnd(NamedTuple):
    """The end of a sole that partly follows the shin, and so cannot keep still with the rest.

    Attributes:
        soft: bool [V], among the vertices of the lower leg.
        axis, lever: a turn about that axis [3] raises it, by so many metres a radian.
    """

    soft: Array
    axis: Array
    lever: float


class Walker:
    """`neutral`, a body with feet to stand on, as it stands in the first pose of `idle`.

    Attributes:
        standing: that pose [1, J, ...], `attached`.
        ankles, hips, reaches: for each of the `legs`: [L, 3], [L, 3] and its full length [L].
        spans, radii: [L], how far an ankle may be from its hip, and how far over the ground.
        sprawls: bool [L], the leg goes more outwards than down.
        acrosses: unit [L, 3], the axis about which each foot rolls from heel to toe.
        length: of a leg, on average, from hip to sole.
        head: the joints of the neck and the head, if it has one apart from its pelvis.
        lower_legs, lows: for each leg, the vertices that may meet the ground, and how low they are.
    """

    def __init__(self, neutral: Body, idle: Clip) -> None:
        self.neutral, self.idle = neutral, idle
        level, first = landmarks.on_ground(neutral), sample(neutral.skeleton, idle, 0.0)
        self.body = body = level.posed(first[0])
        self.standing, feet = attached(body.rig, first), landmarks.standing_feet(level)
        self.legs = list(feet)
        self.ankles = np.array([leg_ik.ankle_of(body, leg) for leg in feet])
        self.hips = body.places[[leg.hip for leg in feet]]
        self.reaches = np.array([leg_ik.reach_of(body, leg) for leg in feet])
        chords = self.ankles - self.hips
        self.spans = np.maximum(STRAIGHTEST * self.reaches, np.linalg.norm(chords, axis=1))
        self.sprawls = np.hypot(chords[:, 0], chords[:, 2]) > np.abs(chords[:, 1])
        # A leg with no knee slides in its hip, so only a fold limits how far out a foot can go.
        radii = np.sqrt(self.spans**2 - (chords[:, 1] * self.sprawls) ** 2)
        self.radii = np.where([leg.knee is None for leg in feet], np.inf, radii)
        usable = np.minimum(self.reaches, _MOST_STRETCH * np.linalg.norm(chords, axis=1))
        self.length = float(np.mean(usable + self.ankles[:, 1].clip(min=0)))
        self.lower_legs = [landmarks.lower_leg(level, *each) for each in feet.items()]
        self.lows = np.array([body.vertices[each, 1].min() for each in self.lower_legs])
        self._low = np.concatenate(self.lower_legs)
        joints = [leg.foot for leg in feet]
        moves = body.matrices[joints] @ affine.inverse(level.matrices[joints])
        self.acrosses = unit(affine.directions(moves, X) * (1 - Y))
        self.carriers, rig = landmarks.carriers(body), body.rig
        self.head = [] if rig.head is None or rig.head == rig.pelvis else [*rig.neck, rig.head]

    def amounts(self, name: str) -> dict[str, Any]:
        """Look up a table of `amounts.toml` for this many legs."""
        table = _AMOUNTS[name]
        return {**table, **(table.get("many", {}) if len(self.legs) > 2 else {})}

    @cached_property
    def square(self) -> Frames:
        """One frame in which it stands square: half way between Idle and its mirror image."""
        return Frames(self.body, self._square_pose)

    @cached_property
    def _square_pose(self) -> Pose:
        image = sample(self.body.skeleton, Reflection(self.neutral).motion(self.idle), 0.0)
        return layered(self.standing, self.standing, attached(self.body.rig, image), 0.5)

    def upright(self, mean: Pose, posture: float) -> Pose:
        """Straighten a gait's `mean` pose [1, J, ...], but for `posture` of its lean."""
        rig, weights = self.body.rig, np.full(len(self.body.skeleton), posture)
        weights[landmarks.subtree(rig, *(limb.top for limb in rig.free_limbs))] = 1
        # A runner's arms reach forwards to hang from a trunk that leans, so they come back with it.
        weights[[arm.shoulder for arm in rig.arms]] = (1 + posture) / 2
        return layered(self._square_pose, self._square_pose, mean, weights)

    def footwork(self, frames: Frames) -> Footwork:
        """Read where the feet are in `frames`."""
        pairs = zip(self.legs, self.ankles, strict=True)
        return Footwork(
            np.array([frames.carried(leg.foot, ankle) for leg, ankle in pairs]),
            np.array([frames.turn(leg.foot) for leg in self.legs]),
            np.array([sole[..., 1].min(axis=1) for sole in self.skin(frames)]),
        )

    def skin(self, frames: Frames) -> list[Array]:
        """Skin the `lower_legs`: [F, V, 3] each, in body space."""
        skinned = frames.skin(self._all_soles)
        return np.split(skinned, np.cumsum([len(own) for own in self.lower_legs])[:-1], axis=1)

    @cached_property
    def soft_ends(self) -> list[SoftEnd | None]:
        """For each leg, the soft end of its sole, if it has one and an ankle to raise that by."""
        body, found = self.body, list[SoftEnd | None]()
        for leg, own, ankle in zip(self.legs, self.lower_legs, self.ankles, strict=True):
            points = body.vertices[own]
            pull = 1 - landmarks.weight_on(body, body.rig.below(leg.foot))[own]
            low = points[:, 1] < points[:, 1].min() + _SOLE * body.band
            drifts = (pull - pull[low].min()) * np.linalg.norm(points - ankle, axis=1)
            soft = drifts * _ANKLE_RANGE > body.band
            if leg.has_ankle and (soft & low).any():
                firm, loose = points[low & ~soft], points[low & soft].mean(axis=0)
                way = unit((firm.mean(axis=0) - loose) * (1 - Y))
                lever = ((firm - loose) @ way).max()
                found.append(SoftEnd(soft, np.cross(Y, way), max(lever, body.band)))
            else:
                found.append(None)
        return found

    @cached_property
    def appendages(self) -> dict[int, Surface]:
        """The outline of each arm, wing, tail and neck, with any props, by its first joint."""
        rig, feet = self.body.rig, [leg.foot for leg in self.legs]
        bases = [*(limb.shoulder for limb in rig.free_limbs), *rig.tail[:1], *self.head[:1]]
        parts = {base: landmarks.subtree(rig, base) for base in bases}
        found = {base: self._outline(part) for base, part in parts.items() if not part[feet].any()}
        return {base: outline for base, outline in found.items() if len(outline)}

    @cached_property
    def trunk(self) -> Surface:
        """The outline of all that is neither a leg nor one of the `appendages`.

        The thigh of a leg that sprawls is as low as the belly, and counts with it.
        """
        rig, tops = self.body.rig, (*self.appendages, *(leg.hip for leg in self.legs))
        joints = landmarks.subtree(rig, *self.carriers) & ~landmarks.subtree(rig, *tops)
        joints[[leg.hip for leg in compress(self.legs, self.sprawls)]] = True
        return self._outline(joints)

    def _outline(self, joints: Array) -> Surface:
        """Pick of the skin of each of `joints` (bool [J]) the vertices that stick out furthest."""
        body, picks = self.body, [np.zeros(0, int)]
        owners = np.where(np.isin(np.arange(len(body.surface)), self._low), -1, body.surface.owners)
        for joint in np.flatnonzero(joints):
            if len(own := np.flatnonzero(owners == joint)):
                picks.append(own[(body.vertices[own] @ _OUTWARDS.T).argmax(axis=0)])
        return body.surface.subset(np.unique(np.concatenate(picks)))

    @cached_property
    def _all_soles(self) -> Surface:
        return self.body.surface.subset(self._low)
