"""A body in one pose, measured for animating. All is in the body space of `take`, in metres."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.character import Profile
from npckit.core.rig import Arm, Leg, Rig
from npckit.core.skeleton import Pose, Skeleton
from npckit.motion.generate.take import Take, degrees

# Of a leg's length: what of it lies this near its lowest point may come to touch the ground.
_LOW = 0.45


@dataclass(frozen=True, eq=False)
class Limb:
    """A leg as it stands.

    Attributes:
        sign: 1 on the left, -1 on the right.
        low: the vertices that may touch the ground.
        hip, sole: [3], its top joint and the middle of its sole.
        foot_length: of the sole, fore and aft.
    """

    leg: Leg
    sign: int
    low: Array
    hip: Array
    sole: Array
    foot_length: float

    @property
    def length(self) -> float:
        """From the hip straight to the sole."""
        return float(np.linalg.norm(self.hip - self.sole))

    @property
    def sprawls(self) -> bool:
        """It goes out to the side or front more than a leg that stands under its body."""
        return bool(self.hip[1] - self.sole[1] < 0.75 * self.length)


@dataclass(frozen=True, eq=False)
class Puppet:
    """`body` in `pose` [J, ...]. The `stiff` joints must not turn in their parents."""

    body: Body
    pose: Pose
    profile: Profile = "biped_short"
    stiff: frozenset[int] = frozenset()

    @classmethod
    def bound(cls, body: Body) -> "Puppet":
        """`body` as it was modelled: a default pose is often just a frame of some clip."""
        return cls(body, body.rig.neutral)

    def posed(self, take: Take) -> "Puppet":
        """This puppet in the first frame of `take`."""
        return replace(self, pose=take.poses()[0])

    def take(self, seconds: float = 0.0, steps: int | None = None) -> Take:
        """A take that starts in this pose; with no `seconds`, of one frame."""
        return Take(self.skeleton, seconds, steps=steps, base=self.pose, heading=self.heading)

    @property
    def skeleton(self) -> Skeleton:
        """The body's."""
        return self.body.surface.skeleton

    @property
    def rig(self) -> Rig:
        """The body's."""
        return self.body.rig

    @property
    def heading(self) -> float:
        """The front, in radians about +Y from the model's +Z."""
        return float(np.arctan2(self.rig.front[0], self.rig.front[2]))

    def seen(self, points: Array) -> Array:
        """`points` [..., 3] of model space, in body space."""
        result: Array = points @ quat.to_matrix(quat.from_yaw(self.heading))
        return result

    def skin(self, take: Take, vertices: Array) -> Array:
        """[F, V, 3]: where `vertices` are in `take`."""
        return self.seen(self.body.surface.subset(vertices).posed(take.poses()))

    @cached_property
    def vertices(self) -> Array:
        """[V, 3]: the whole surface."""
        pose = self.pose
        frames = Pose(pose.translations[None], pose.rotations[None], pose.scales[None])
        return self.seen(self.body.surface.posed(frames)[0])

    @cached_property
    def places(self) -> Array:
        """[J, 3]: the joints."""
        return self.seen(self.skeleton.model_matrices(self.pose)[:, :3, 3])

    @cached_property
    def height(self) -> float:
        """Of the whole surface."""
        return float(np.ptp(self.vertices[:, 1]))

    @cached_property
    def floor(self) -> float:
        """The height of the lowest vertex that it stands on."""
        return float(self.vertices[self.underside, 1].min())

    @cached_property
    def underside(self) -> Array:
        """The vertices that it may stand on: of its feet or, with none, of all but its arms."""
        if self.limbs:
            return np.unique(np.concatenate([limb.low for limb in self.limbs]))
        return self.armless

    @cached_property
    def armless(self) -> Array:
        """All vertices but those of its arms or wings, unless it is nothing else."""
        everything = np.arange(len(self.vertices))
        arms = [self.below(self.arm_line(arm)[0]) for arm in self.arms]
        rest = np.setdiff1d(everything, np.concatenate([everything[:0], *arms]))
        return rest if len(rest) else everything

    def shares(self, joints: Iterable[int]) -> Array:
        """[V]: how much of each vertex's weight is on `joints`."""
        surface = self.body.surface
        shares: Array = np.sum(surface.weights * np.isin(surface.joints, list(joints)), axis=1)
        return shares

    def owned(self, joints: Iterable[int]) -> Array:
        """The vertices whose heaviest joint is one of `joints`."""
        return np.flatnonzero(np.isin(self.body.surface.owners, list(joints)))

    def below(self, joint: int) -> Array:
        """The vertices of `joint` and of all that hangs from it."""
        return self.owned(np.flatnonzero(self.skeleton.subtree(joint)))

    @cached_property
    def limbs(self) -> tuple[Limb, ...]:
        """The legs that have a surface, from the front, left before right."""
        found = []
        for leg in self.rig.legs:
            own = np.union1d(self.below(leg.hip), self.below(leg.foot))
            if not len(own):
                continue
            points, hip = self.vertices[own], self.places[leg.hip]
            heights = points[:, 1] - points[:, 1].min()
            length = np.linalg.norm(hip - points[heights.argmin()])
            sole = points[heights < 0.06 * length]
            middle = (sole.min(axis=0) + sole.max(axis=0)) / 2
            middle[1] = points[:, 1].min()
            low = own[heights < _LOW * length]
            sign = 1 if leg.side == "left" else -1
            found.append(Limb(leg, sign, low, hip, middle, float(np.ptp(sole[:, 2]))))
        return tuple(found) if len(found) >= 2 else ()

    @property
    def leg_length(self) -> float:
        """The length that amounts follow: the shortest leg's, or less if it sprawls."""
        usable = (
            float(np.clip(1.8 * (limb.hip[1] - limb.sole[1]), 0.4 * limb.length, limb.length))
            for limb in self.limbs
        )
        return min(usable, default=0.25 * self.height)

    @property
    def on_all_fours(self) -> bool:
        """It has more than two legs."""
        return len(self.limbs) > 2

    @property
    def pelvis(self) -> int:
        """The joint that carries the trunk."""
        assert self.rig.pelvis is not None
        return self.rig.pelvis

    @property
    def chest(self) -> int:
        """The last joint of the trunk."""
        return (self.pelvis, *self.rig.spine)[-1]

    @cached_property
    def carriers(self) -> tuple[int, ...]:
        """The top joints of all that is body: the pelvis, and whatever else hangs beside it."""
        skeleton, surface = self.skeleton, self.body.surface
        weighted = np.unique(surface.joints[surface.weights > 0.01]).tolist()
        feet = {limb.leg.foot for limb in self.limbs if limb.leg.detached}
        parts = {self.pelvis, *weighted} - {len(skeleton)}
        return tuple(
            joint
            for joint in sorted(parts - feet)
            if (parts | feet).isdisjoint(skeleton.lineage(joint)[:-1])
        )

    @cached_property
    def trunk_joints(self) -> list[int]:
        """The pelvis, the spine, and what rides on them that is no limb, head or tail."""
        anatomy, skeleton = self.rig, self.skeleton
        inside = skeleton.subtree(self.pelvis)
        tops = [*anatomy.tail[:1], *anatomy.neck, *(self.arm_line(arm)[0] for arm in self.arms)]
        tops += [joint for leg in anatomy.legs for joint in (leg.hip, leg.foot)]
        for top in tops + ([] if anatomy.head is None else [anatomy.head]):
            inside &= ~skeleton.subtree(top)
        return sorted({self.pelvis, *anatomy.spine, *np.flatnonzero(inside).tolist()})

    @cached_property
    def centre(self) -> Array:
        """[3]: the point that the body turns about, between its hips."""
        middle: Array = np.mean([limb.hip for limb in self.limbs] or [self.places[self.pelvis]], 0)
        return middle

    @cached_property
    def arms(self) -> tuple[Arm, ...]:
        """The arms or wings that have a surface."""
        return tuple(arm for arm in self.rig.free_limbs if len(self.below(arm.shoulder)))

    def arm_line(self, arm: Arm) -> list[int]:
        """The joints of `arm` from where it leaves the trunk to its last bone's."""
        line = self.skeleton.lineage(arm.joints[-1])
        anatomy = self.rig
        shared = {self.pelvis, *anatomy.spine, *anatomy.neck, anatomy.head}
        for other in anatomy.free_limbs:
            shared.update(self.skeleton.lineage(other.shoulder) if other is not arm else ())
        start = max((i + 1 for i, joint in enumerate(line) if joint in shared), default=0)
        return line[min(start, line.index(arm.shoulder)) :]

    def shoulder(self, arm: Arm) -> int:
        """The joint at which `arm` swings. A wing's is the first that lies near the flank."""
        if self.profile != "avian_grounded":
            return arm.shoulder
        line = self.arm_line(arm)
        line = line[: line.index(arm.shoulder) + 1]
        trunk = self.vertices[self.owned([self.pelvis, *self.rig.spine]), 0] - self.centre[0]
        flank = 0.35 * np.abs(trunk).max(initial=0)
        return next((j for j in line if abs(self.places[j, 0] - self.centre[0]) > flank), line[-1])

    def tip(self, arm: Arm) -> Array:
        """[3]: from the shoulder to the middle of the arm's far end."""
        shoulder = self.shoulder(arm)
        middle: Array = self.vertices[self.far_end(arm)].mean(axis=0) - self.places[shoulder]
        return middle

    def far_end(self, arm: Arm) -> Array:
        """The vertices of the hand or the wing's tip."""
        shoulder = self.shoulder(arm)
        own = self.below(shoulder)
        distances = np.linalg.norm(self.vertices[own] - self.places[shoulder], axis=1)
        vertices: Array = own[distances >= 0.85 * distances.max()]
        return vertices

    def room(self, dip: float, pitch: float) -> float:
        """The share, 0 to 1, of a `dip` in metres and a `pitch` in degrees that a belly or a cape
        leaves before it meets the ground."""
        points = self.vertices[self.owned(self.trunk_joints)]
        if not self.limbs or not len(points):
            return 1.0
        drops = points[:, 1] - quat.rotate(degrees(x=pitch), points - self.centre)[:, 1]
        drops += dip - self.centre[1]
        spare = np.maximum(points[:, 1] - self.floor - 3 * self.body.band, 0)
        return float(min(1.0, 0.8 * (spare / np.maximum(drops, 1e-9))[drops > 0].min(initial=2)))

    def carry(self, take: Take, shift: Array, rotation: Array = quat.IDENTITY) -> None:
        """Turn the body about its centre by `rotation` [F, 4], then move it by `shift` [F, 3]."""
        lever = quat.rotate(take.orientation(self.pelvis), self.centre - self.places[self.pelvis])
        pivot = take.position(self.pelvis) + lever
        for joint in self.carriers:
            take.swing(joint, rotation, pivot)
            take.move(joint, shift)

    def bend(self, take: Take, joints: Iterable[int | None], **angles: Array | float) -> None:
        """Share the `angles` of `degrees` among those of `joints` that may turn."""
        free = [joint for joint in joints if joint is not None and joint not in self.stiff]
        for joint in free:
            take.turn(joint, degrees(**{axis: a / len(free) for axis, a in angles.items()}))


def sign_of(arm: Arm) -> int:
    """1 on the left, -1 on the right."""
    return 1 if arm.side == "left" else -1
