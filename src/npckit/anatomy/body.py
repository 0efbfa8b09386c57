"""The one measure of a body: a rig with its skin, in one pose. Lengths are metres in body space."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from npckit.anatomy.feet import Foot, ground_patches, leg_foot
from npckit.anatomy.joint_names import LEG_PARTS, Label, label
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.clip import Clip
from npckit.core.mesh import LEAST_WEIGHT
from npckit.core.rig import ChainKind, Leg, Rig
from npckit.core.skeleton import Pose, Skeleton
from npckit.core.surface import Surface

# A vertex this near the ground, in metres, touches it.
BAND = 0.003
# Limits hold up to this height in metres, and grow in proportion above it.
FULL_HEIGHT = 2.0
_MOST_POINTS = 12000
_BACKBONE: tuple[ChainKind, ...] = ("spine", "neck", "head", "jaw", "tail")


@dataclass(frozen=True, eq=False)
class Body:
    """`surface` on `rig`, in `pose` [J, ...]. `anatomy.infer.body_of` gives the neutral one."""

    surface: Surface
    rig: Rig
    pose: Pose

    def posed(self, pose: Pose) -> "Body":
        """Measure the same body in another `pose`. Its feet keep their vertices."""
        return replace(self, pose=pose)

    @property
    def skeleton(self) -> Skeleton:
        """The rig's."""
        return self.rig.skeleton

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """What each joint's name says."""
        return tuple(map(label, self.skeleton.names))

    @cached_property
    def matrices(self) -> Array:
        """[J, 4, 4], from each joint's space to body space."""
        matrices: Array = self.rig.frame @ self.skeleton.model_matrices(self.pose)
        return matrices

    @cached_property
    def to_bind(self) -> Array:
        """[J, 4, 4], from body space to bind space, for what each joint carries."""
        return affine.inverse(self.matrices @ self.skeleton.inverse_binds)

    @cached_property
    def places(self) -> Array:
        """[J, 3]: the joints."""
        return self.matrices[:, :3, 3]

    @cached_property
    def vertices(self) -> Array:
        """[V, 3]: the whole surface."""
        frames = Pose(*(values[None] for values in vars(self.pose).values()))
        skin = (
            self.surface.rest if self.pose is self.skeleton.rest else self.surface.posed(frames)[0]
        )
        return affine.points(self.rig.frame, skin)

    @cached_property
    def weighted(self) -> Array:
        """bool [J]: the joints that move the skin; none if it covers too little to show a body."""
        return skinning_joints(self.surface) & self.rig.bones

    @cached_property
    def cloud(self) -> tuple[Array, Array]:
        """Vertices [N, 3] from all over the skin, and the heaviest joint [N] of each.

        Each goes with that joint alone, so that reading a shape needs no skinning kernel.
        """
        surface = self.surface
        rows = np.flatnonzero(np.append(self.weighted, False)[surface.owners])
        rows = rows[:: len(surface) // _MOST_POINTS + 1]
        owners = surface.owners[rows]
        palette = self.matrices @ self.skeleton.inverse_binds
        return affine.points(palette[owners], surface.positions[rows]), owners

    def joint_vertices(self, joints: Sequence[int]) -> Array:
        """Pick [N, 3] of the `cloud` that `joints` carry or, if none, the ends of their bones."""
        points, owners = self.cloud
        chosen, joints = np.zeros(len(self.skeleton), dtype=bool), list(joints)
        chosen[joints] = True
        own: Array = points[chosen[owners]]
        return own if len(own) else np.concatenate([self.places[joints], self.ends[joints]])

    def owned(self, joints: Iterable[int]) -> Array:
        """Index the `vertices` whose heaviest joint is one of `joints`."""
        return np.flatnonzero(np.isin(self.surface.owners, list(joints)))

    def path(self, joint: int) -> list[int]:
        """List the longest line of bones from `joint` down."""
        line, heirs = [joint], self._lines[0]
        while heirs[line[-1]] >= 0:
            line.append(heirs[line[-1]])
        return line

    @property
    def ends(self) -> Array:
        """[J, 3]: where each bone ends: at the next joint of its `path`, or at its tip."""
        return self._lines[1]

    @property
    def reach(self) -> Array:
        """[J]: the length of each bone's `path`, to its tip."""
        return self._lines[2]

    @cached_property
    def _lines(self) -> tuple[list[int], Array, Array]:
        count, places = len(self.skeleton), self.places
        heirs, ends, reach = [-1] * count, places.copy(), np.zeros(count)
        for joint in reversed(self.rig.below(-1)):
            children = list(self.rig.children[joint])
            if children:
                lengths = np.linalg.norm(places[children] - places[joint], axis=1) + reach[children]
                heirs[joint] = children[int(lengths.argmax())]
                ends[joint], reach[joint] = places[heirs[joint]], lengths.max()
            else:
                ends[joint] = self._tip(joint)
                reach[joint] = np.linalg.norm(ends[joint] - places[joint])
        return heirs, ends, reach

    def _tip(self, joint: int) -> Array:
        place: Array = self.places[joint]
        own = self.cloud[0][self.cloud[1] == joint] - place
        markers = [j for j in self.skeleton.children[joint] if not self.labels[j].control]
        marked: Array = self.places[markers].mean(axis=0) if markers else place
        if not len(own):
            return marked
        # An end marker, or else the joint's own Y or X axis, is truer than a few odd vertices.
        middle = unit(own.mean(axis=0))
        axes = unit(self.matrices[joint, :3, :3].T)
        options = ((unit(marked - place), 0.3), (axes[1], 0.8), (axes[0], 0.9), (-axes[0], 0.9))
        along = next((way for way, least in options if way @ middle > least), middle)
        tip: Array = place + along * (own @ along).max()
        return tip

    def named_fraction(self, tops: Iterable[int], parts: Collection[str]) -> float:
        """Measure the fraction of joints on the paths from `tops` that are named as `parts`."""
        return float(
            np.mean([self.labels[j].part in parts for top in tops for j in self.path(top)])
        )

    def bone_gaps(self, place: Array, bones: Array) -> tuple[Array, Array]:
        """Measure how near [n] each of `bones` comes to `place` [3], and where, from 0 to 1."""
        starts, spans = self.places[bones], (self.ends - self.places)[bones]
        along = np.sum((place - starts) * spans, axis=1) / (np.sum(spans * spans, axis=1) + 1e-30)
        along = np.clip(along, 0, 1)
        return np.linalg.norm(starts + along[:, None] * spans - place, axis=1), along

    def nearest_bone(self, place: Array, among: Array) -> int:
        """Find the bone of `among` (indices) that passes closest to `place` [3]."""
        return int(among[self.bone_gaps(place, among)[0].argmin()])

    @cached_property
    def extent(self) -> float:
        """The longest side of the bounds of the bones, which needs no skin."""
        bones = self.rig.bones
        both = np.concatenate([self.places[bones], self.ends[bones]])
        return float(np.ptp(both, axis=0).max()) or 1.0

    @cached_property
    def height(self) -> float:
        """Of the skin."""
        return float(np.ptp(self.vertices[:, 1])) if len(self.surface) else 0.0

    @cached_property
    def size(self) -> float:
        """The height or, for a body as flat as a snake's, a quarter of its length."""
        extents = np.ptp(self.vertices, axis=0) if len(self.surface) else np.zeros(3)
        return max(self.height, float(extents.max()) / 4)

    @cached_property
    def floor(self) -> float:
        """The height of the lowest sole or, with no legs, of the lowest vertex."""
        soles = [foot.heel[1] for foot in self.feet]
        return float(min(soles) if soles else self.vertices[:, 1].min())

    @cached_property
    def growth(self) -> float:
        """The factor on every limit of length, which follows the height that a game shows."""
        return growth_at(float(np.ptp(self.surface.rest[:, 1])) if len(self.surface) else 0.0)

    @property
    def band(self) -> float:
        """How near the ground a vertex must be to touch it."""
        return BAND * self.growth

    @cached_property
    def feet(self) -> tuple[Foot, ...]:
        """The foot of each of the rig's legs. Those of a bare skeleton have no vertices."""
        if self.pose is not self.rig.neutral:
            return tuple(
                foot.moved(self.vertices, self._bare(foot.leg)) for foot in self.neutral.feet
            )
        surface = self.surface if self.weighted.any() else self.surface.subset(np.zeros(0, int))
        skin = self.vertices[: len(surface)] if len(surface) else np.zeros((0, 3))
        return tuple(leg_foot(surface, skin, leg, self._bare(leg)) for leg in self.rig.legs)

    def foot_of(self, leg: Leg) -> Foot:
        """Pick the one of the `feet` that is on `leg`."""
        return self.feet[self.rig.legs.index(leg)]

    @cached_property
    def neutral(self) -> "Body":
        """The same body in the rig's neutral pose."""
        return self.posed(self.rig.neutral)

    def _bare(self, leg: Leg | None) -> Array:
        """Return [N, 3]: the joints of a foot from its ankle, then the ends of their bones."""
        joints = [leg.foot, *leg.toes] if leg else []
        return np.concatenate([self.places[joints], self.ends[joints]])

    @cached_property
    def supports(self) -> list[Foot]:
        """The `feet` that have a skin or, if no two have, whatever lies on the ground."""
        feet = [foot for foot in self.feet if len(foot.vertices)]
        if len(feet) >= 2 or not len(self.surface):
            return feet
        # Fins or wings that hang lowest are nothing to stand on.
        free = {joint for limb in self.rig.free_limbs for joint in self.rig.below(limb.top)}
        patches = [p for p in ground_patches(self.surface, self.vertices) if p.joint not in free]
        # A backbone that meets the ground in several places is still one belly.
        axial = {j for c in self.rig.of_kind(*_BACKBONE) for j in c.joints}
        stubs = [patch for patch in patches if patch.joint not in axial]
        return stubs if len(stubs) >= 2 else patches[:1]

    @property
    def pelvis(self) -> int:
        """The rig's pelvis or, if it has none, the first joint."""
        return self.rig.pelvis or 0

    @property
    def has_legs(self) -> bool:
        """Whether there are feet to plant, rather than a belly or a base."""
        return len(self.supports) >= 2

    @cached_property
    def foot_surfaces(self) -> list[Surface]:
        """The vertices of each of the `supports`."""
        return [self.surface.subset(foot.vertices) for foot in self.supports]

    @cached_property
    def soles(self) -> list[Surface]:
        """Some vertices from all over the sole of each of the `supports`."""
        return [self.surface.subset(f.sole[:: len(f.sole) // 32 + 1]) for f in self.supports]

    @property
    def trunk(self) -> list[int]:
        """The joints that each carry the body, from the top of the skeleton down to the pelvis."""
        return self.skeleton.lineage(self.pelvis) if len(self.skeleton) else []

    def track(self, clip: Clip | None, times: Array, joints: list[int]) -> tuple[Array, Array]:
        """Follow `joints` in model space: places [F, n, 3], and turns [F, n, 4] from upright."""
        key = tuple(joints)
        if key not in self._axes:
            self._axes[key] = self._axes_of(joints)
        # Skinned with the surface, so that the clip is posed once for both.
        points = self._axes[key].vertices(clip, times).astype(np.float64)
        places, *ends = np.moveaxis(points.reshape(len(times), len(joints), 4, 3), 2, 0)
        axes = np.stack([unit(end - places) for end in ends], axis=-1)
        return places, quat.from_matrix(axes)

    @cached_property
    def _axes(self) -> dict[tuple[int, ...], Surface]:
        return {}

    def _axes_of(self, joints: list[int]) -> Surface:
        """Give each of `joints` a point at its origin, and one on each axis of an upright body."""
        matrices = self.rig.frame.T @ self.matrices[joints]
        lying = quat.between(np.array([0.0, 1, 0]), np.array(self.rig.up))
        arms = quat.rotate(lying, np.eye(4)[:, 1:]) * (self.size or 1)
        to_bind = affine.inverse(matrices @ self.skeleton.inverse_binds[joints])
        points = affine.points(to_bind[:, None], matrices[:, None, :3, 3] + arms)
        return self.surface.riders(np.repeat(joints, 4), points.reshape(-1, 3))


def growth_at(height: float) -> float:
    """Return the factor on every limit of length, for a body of `height` metres."""
    return max(1.0, height / FULL_HEIGHT)


def skinning_joints(surface: Surface) -> Array:
    """Mark [J] the joints that move `surface`; none if it covers too little to show the body."""
    skeleton = surface.skeleton
    used = surface.joints[surface.weights > LEAST_WEIGHT]
    weighted: Array = np.bincount(used, minlength=len(skeleton) + 1)[:-1] > 0
    # A hat or a shirt comes with the whole skeleton, and a take may come with one prop.
    legs = [j for j, name in enumerate(skeleton.names) if label(name).part in LEG_PARTS]
    partial = len(legs) >= 4 and not weighted[legs].any() and weighted.mean() < 0.5
    return weighted & (not partial and weighted.sum() >= min(3, len(skeleton) / 4))
