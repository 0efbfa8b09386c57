"""What every derived clip starts from: the body as it stands in Idle, and its gait."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.anatomy.contact import Contact
from npckit.anatomy.gait import cyclic_runs
from npckit.core import affine
from npckit.core.arrays import Array, smoothstep, sphere_directions, unit
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.core.skeleton import Pose
from npckit.core.surface import Surface
from npckit.motion import leg_ik
from npckit.motion.derive.frames import Frames, attached, layered, mean_pose
from npckit.motion.derive.mirror import Reflection
from npckit.storage.tables import Table, package_tables

GRAVITY = 9.81
# Of a leg's full length. Any straighter, its knee would snap.
STRAIGHTEST = 0.985
# A leg that stands folded, as a bird's does, takes steps as if it were only so much longer.
_MOST_STRETCH = 1.12
# Of a walk's period: the longest of a run that is stepped anew.
_BRISKER = 0.7
X, Y, Z = np.eye(3)
_AMOUNTS = package_tables(__package__, "amounts.toml")
# Frames over which a gait's mean pose is taken.
_MEAN_FRAMES = 24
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
        soles: for each leg, the skin that may meet the ground.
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
        self.soles: list[Surface] = [body.surface.subset(each) for each in self.lower_legs]
        self.lows = np.array([body.vertices[each, 1].min() for each in self.lower_legs])
        self._low = np.concatenate(self.lower_legs)
        joints = [leg.foot for leg in feet]
        moves = body.matrices[joints] @ affine.inverse(level.matrices[joints])
        self.acrosses = unit(affine.directions(moves, X) * (1 - Y))
        self.carriers = landmarks.carriers(body)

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
        """Skin the `soles`: [F, V, 3] each, in body space."""
        skinned = frames.skin(self._all_soles)
        return np.split(skinned, np.cumsum([len(sole) for sole in self.soles])[:-1], axis=1)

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
                way = (points[low & ~soft].mean(axis=0) - points[low & soft].mean(axis=0)) * (1 - Y)
                lever = (points[low & ~soft] @ unit(way)).max() - (
                    points[low & soft] @ unit(way)
                ).mean()
                found.append(SoftEnd(soft, np.cross(Y, unit(way)), max(lever, body.band)))
            else:
                found.append(None)
        return found

    @cached_property
    def appendages(self) -> dict[int, Surface]:
        """The outline of each arm, wing, tail and neck, with any props, by its first joint."""
        rig, feet = self.body.rig, [leg.foot for leg in self.legs]
        head = [] if rig.head in (None, rig.pelvis) else [*rig.neck, rig.head]
        bases = [*(limb.shoulder for limb in rig.free_limbs), *rig.tail[:1], *head[:1]]
        parts = {base: landmarks.subtree(rig, base) for base in bases if base is not None}
        found = {base: self._outline(part) for base, part in parts.items() if not part[feet].any()}
        return {base: outline for base, outline in found.items() if len(outline)}

    @cached_property
    def trunk(self) -> Surface:
        """The outline of all that is neither a leg nor one of the `appendages`."""
        rig, tops = self.body.rig, (*self.appendages, *(leg.hip for leg in self.legs))
        return self._outline(
            landmarks.subtree(rig, *self.carriers) & ~landmarks.subtree(rig, *tops)
        )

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


class Gait:
    """A looping walk or run in place, of `walker`. Its phases are counted in strides.

    Attributes:
        period: of one stride, in seconds. The clip may hold several `strides`.
        velocity: [3] over the ground, in body space.
    """

    def __init__(self, walker: Walker, clip: Clip, walk: "Gait | None" = None) -> None:
        """Give a run its `walk`: its new steps are then quicker, even if it bounds slowly."""
        self.walker, self.clip = walker, clip
        self._longest = _BRISKER * walk.period if walk else np.inf
        contact = Contact(walker.neutral, clip)
        x, z = contact.velocity(clip.kind or "walk", True)
        self.velocity: Array = walker.body.rig.frame[:3, :3] @ [x, 0, z]
        self.strides = max(contact.gait.strides, 1) if contact.feet else 1
        self.period = clip.duration / self.strides

    def times(self, phases: Array) -> Array:
        """Convert `phases` [F] to seconds into the clip."""
        return np.asarray(phases % self.strides * self.period)

    def poses(self, phases: Array) -> Pose:
        """Sample `attached` poses [F, J, ...]."""
        body = self.walker.body
        return attached(body.rig, sample(body.skeleton, self.clip, self.times(phases)))

    @cached_property
    def mean(self) -> Pose:
        """The mean pose [1, J, ...]."""
        return mean_pose(self.poses(np.arange(_MEAN_FRAMES * self.strides) / _MEAN_FRAMES))

    @cached_property
    def cycle(self) -> Footwork:
        """The feet at even phases over the whole clip, less its closing frame."""
        count = 2 * _MEAN_FRAMES
        poses = self.poses(np.arange(count * self.strides) / count)
        return self.walker.footwork(Frames(self.walker.body, poses))

    @cached_property
    def mid_swing(self) -> float:
        """The phase at which the first foot is half way through a step."""
        aloft = self.cycle.lows[0] > self.walker.body.band
        run = max(cyclic_runs(aloft), key=len, default=np.zeros(1))
        return float(run[0] + len(run) / 2) / len(aloft) * self.strides

    @cached_property
    def rise(self) -> float:
        """How much higher than in Idle it carries its hips, as a spider that rests may; or 0."""
        walker, mean = self.walker, Frames(self.walker.body, self.mean)
        heights = [mean.place(leg.hip)[0, 1] for leg in walker.legs]
        return max(float(np.mean(heights) - walker.hips[:, 1].mean()), 0.0)

    def stepping(self, poses: Pose, lifts: Array) -> Pose:
        """Give `poses` [F, J, ...] the legs of Idle, for new steps with those `lifts` [L, F].

        An animal's leg folds as it does at the top of the gait's own step, at every joint.
        """
        walker, lows = self.walker, self.cycle.lows
        tops = self.poses(lows.argmax(axis=1) * self.strides / lows.shape[1])
        rig, standing = walker.body.rig, walker.standing
        leaders, weights = np.full(len(rig.parents), -1), np.zeros(poses.scales.shape[:2])
        for index, leg in enumerate(walker.legs):
            leaders[landmarks.subtree(rig, leg.top)] = index
            if leg.hock is not None:
                folds = lifts[index] / max(lows[index].max(), walker.body.band)
                weights[:, list(leg.bones[1:])] = smoothstep(folds)[:, None]
        tucked = Pose(*(each[leaders, np.arange(len(leaders))] for each in vars(tops).values()))
        return layered(poses, poses, layered(standing, standing, tucked, weights), leaders >= 0)

    def period_for(self, amounts: Table) -> float:
        """Choose the seconds of a new stride: near the gait's, and such as its legs could swing."""
        swing = 2 * np.pi * np.sqrt(self.walker.length / GRAVITY)
        least, most = swing * np.array(amounts["pendulum"])
        # A gait that is brisker than any pendulum is a cartoon's, and its strafe keeps up.
        own = min(self.period, self._longest)
        return float(np.clip(amounts["period"] * own, min(least, own), most))

    def restyled(self, phases: Array, posture: float, swing: float) -> Pose:
        """Sample the gait at `phases` [F], with so much of its `posture` and its `swing`."""
        base = self.walker.upright(self.mean, posture)
        return layered(base, self.mean, self.poses(phases), swing)
