"""The solve's degrees of freedom: which joints turn or slide, and what that does to a pose.

Corrections pass down the rig's anatomy and not the file's hierarchy, so a detached foot follows
its shin exactly, and costs no more unknowns than any other.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.feet import Foot
from npckit.anatomy.heading import wrapped
from npckit.core import affine, quat
from npckit.core.arrays import Array, cross, unit
from npckit.core.rig import Rig
from npckit.core.skeleton import Pose
from npckit.core.surface import Surface
from npckit.motion.plant.kernels import add_turns, fill_axes, fill_jacobian, fill_matrices

# Joints of a spine or a tail that may bend. More add cost, and little reach.
_MOST_IN_A_LINE = 3
# A segment that the source never bends by more is straight, and stays so.
_STRAIGHT = np.radians(3)


@dataclass(frozen=True, eq=False)
class Dofs:
    """G groups of three unknowns: a turn of `joints[g]` in its own space, or its slide.

    Attributes:
        trunk: the joint that all the legs hang from, or -1.
        slides: bool [G]. A slide is in the parent's space, in units of `length`.
        length: of the legs, in metres.
    """

    rig: Rig
    trunk: int
    joints: Array
    slides: Array
    length: float

    @classmethod
    def of(cls, body: Body, feet: Sequence[Foot], low: Iterable[int], source: Pose) -> "Dofs":
        """Free the trunk, the limbs of the `feet`, and the limbs that lead to the `low` joints.

        Twist joints and segments stay locked, unless `source` [F, J, ...] bends them.
        """
        rig, owners = body.rig, body.surface.owners
        lines = [rig.lineage(foot.leg.top if foot.leg else foot.joint) for foot in feet]
        common = zip(*(line[:-1] for line in lines), strict=False)
        shared = [joints[0] for joints in common if len(set(joints)) == 1]
        turns = {*shared[-1:], *(j for foot in feet for j in owners[foot.sole].tolist())}
        slides = set(shared[-1:] or [line[0] for line in lines])
        hips = []
        for foot, line in zip(feet, lines, strict=True):
            leg, own = foot.leg, line[len(shared) :]
            limb = [leg.top, *leg.bones] if leg else _spread(own)
            turns.update([own[0], *limb, foot.joint])
            hips.append(leg.hip if leg else own[0])
            if leg.knee is None if leg else len(own) <= 2:
                slides.add(hips[-1])  # a leg that cannot fold must slide into the body
        turns.discard(len(rig.skeleton))
        leading = {joint for each in turns for joint in rig.lineage(each)}
        straight = _straight(body, source)
        low_lines = [rig.lineage(joint) for joint in low]
        for line in low_lines:
            if not any(line[-1] in other[:-1] for other in low_lines):
                free = [joint for joint in line if joint not in leading | straight]
                # An arm gives way at its shoulder, elbow and wrist.
                arm = next((arm for arm in rig.free_limbs if arm.shoulder in free), None)
                turns.update(free[free.index(arm.shoulder) :][:3] if arm else _spread(free))
        tops, ends = body.places[hips], body.places[[foot.joint for foot in feet]]
        length = max(tops[:, 1].mean() - body.floor, np.linalg.norm(tops - ends, axis=1).mean())
        groups = sorted([(j, False) for j in turns - straight] + [(j, True) for j in slides])
        joints, kinds = map(np.array, zip(*groups, strict=True))
        return cls(rig, shared[-1] if shared else -1, joints, kinds, max(float(length), body.band))

    def __len__(self) -> int:
        return len(self.joints)

    def group(self, joint: int) -> int | None:
        """Find the group that turns `joint`, if any does."""
        return next(map(int, np.flatnonzero((self.joints == joint) & ~self.slides)), None)

    @cached_property
    def carries(self) -> Array:
        """bool [J + 1, G]: whether a group takes a joint along. None takes the last."""
        lines = [self.rig.lineage(joint) for joint in range(len(self.rig.skeleton))]
        return np.array([[joint in line for joint in self.joints] for line in [*lines, []]])

    @cached_property
    def detached(self) -> Array:
        """The joints that must be keyed to follow their anatomical parents."""
        grown, hung = self.carries[self.rig.parents], self.carries[self.rig.skeleton.parents]
        return np.flatnonzero((grown != hung).any(axis=1))

    @cached_property
    def keyed(self) -> tuple[Array, Array]:
        """The joints whose rotations change, and those whose translations do."""
        turned, slid = self.joints[~self.slides], self.joints[self.slides]
        return np.union1d(turned, self.detached), np.union1d(slid, self.detached)


def _straight(body: Body, source: Pose) -> set[int]:
    """Find the twist joints and segments that `source` [F, J, ...] keeps in line with a bone."""
    rig = body.rig
    joints = {helper.joint for helper in rig.helpers if helper.kind in ("twist", "segment")}
    joints.update(*(set(leg.bones[1:]) - {leg.foot, leg.knee, leg.hock} for leg in rig.legs))
    inside = np.array(sorted(joints), dtype=int)
    along = unit(affine.points(affine.inverse(body.matrices[inside]), body.ends[inside]))
    posed, neutral = (quat.rotate(p.rotations[..., inside, :], along) for p in (source, body.pose))
    bent = np.linalg.norm(posed - neutral, axis=-1).max(axis=0) > _STRAIGHT
    return set(inside[~bent].tolist())


def _spread(line: Sequence[int]) -> list[int]:
    """Pick a few joints of `line`, evenly from its start."""
    return list(line[:: max(1, -(-len(line) // _MOST_IN_A_LINE))])


@dataclass(frozen=True, eq=False)
class Posed:
    """F corrected poses, with what their derivatives need, in model space.

    Attributes:
        corrections: [F, G, 3].
        linked: [F, J + n, 4, 4], the `matrices` and then those of n links.
        axes: [F, G, 3, 3]: the turn or the slide that each unknown makes.
    """

    dofs: Dofs
    corrections: Array
    poses: Pose
    linked: Array
    axes: Array

    @property
    def matrices(self) -> Array:
        """[F, J, 4, 4] of each joint."""
        return self.linked[:, : len(self.dofs.rig.skeleton)]

    @property
    def places(self) -> Array:
        """[F, J, 3]: the joints."""
        return self.matrices[..., :3, 3]

    def jacobian(self, surface: Surface, frames: Array, vertices: Array, along: Array) -> Array:
        """Differentiate `vertices` of `surface` at `frames`, `along` vectors [..., 3].

        The three broadcast together. Returns [..., G, 3], by the unknowns of each one's frame.
        """
        shape = np.broadcast_shapes(frames.shape, vertices.shape, along.shape[:-1])
        rows = (np.broadcast_to(each, shape).flatten() for each in (frames, vertices))
        directions = np.broadcast_to(along, (*shape, 3)).reshape(-1, 3).astype(np.float64, "C")
        out = np.zeros((len(directions), len(self.dofs), 3))
        skin = surface.joints, surface.weights, surface.positions
        dofs, binds = self.dofs, self.dofs.rig.skeleton.inverse_binds
        posed = self.linked, binds, self.axes, dofs.joints, dofs.slides, dofs.carries
        fill_jacobian(posed, skin, next(rows), next(rows), directions, out)
        return out.reshape(*shape, *out.shape[1:])

    def spin_jacobian(self, frames: Array, joints: Array, about: Array) -> Array:
        """Differentiate the orientations of `joints`, `about` vectors [..., 3], likewise."""
        turns = self.dofs.carries[joints] & ~self.dofs.slides
        slopes: Array = (self.axes[frames] @ about[..., None, :, None])[..., 0] * turns[..., None]
        return slopes


class Kinematics:
    """Applies corrections to the `source` poses [F, J, ...].

    Slides turn evenly with a body that turns by `turn` radians through them, so that the same
    correction at both ends leaves those the same pose.
    """

    def __init__(self, dofs: Dofs, source: Pose, turn: float = 0.0) -> None:
        self.dofs, self.source = dofs, source
        rig, count = dofs.rig, len(dofs.rig.skeleton)
        matrices = np.insert(rig.skeleton.model_matrices(source), [count], np.eye(4), axis=1)
        # A detached joint hangs from a link: where the source has its parent, from its driver.
        drivers, self._holders = rig.parents[dofs.detached], rig.skeleton.parents[dofs.detached]
        self._links = affine.inverse(matrices[:, drivers]) @ matrices[:, self._holders]
        self._parents = np.append(rig.skeleton.parents, drivers).astype(np.int64)
        self._parents[dofs.detached] = count + np.arange(len(drivers))
        order = np.flatnonzero(self._parents < 0).tolist()
        for joint in order:
            order += np.flatnonzero(self._parents == joint).tolist()
        self._order = np.array(order)
        above = matrices[:, rig.skeleton.parents[dofs.joints[dofs.slides]], :3, :3]
        self._slides = np.eye(3) * dofs.length
        if turn:
            own = quat.yaw(quat.from_matrix(above[-1] @ np.linalg.pinv(above[0])))
            lacking = quat.from_yaw(np.linspace(0, 1, len(above))[:, None] * wrapped(turn - own))
            self._slides = np.linalg.pinv(above) @ quat.to_matrix(lacking) @ above * dofs.length

    def apply(self, corrections: Array) -> Posed:
        """Pose the skeleton with `corrections` [F, G, 3]."""
        dofs, source, count = self.dofs, self.source, len(self.dofs.rig.skeleton)
        slid = dofs.joints[dofs.slides]
        translations, rotations = source.translations.copy(), source.rotations.copy()
        add_turns(dofs.joints, dofs.slides, corrections, rotations)
        translations[:, slid] += (self._slides @ corrections[:, dofs.slides, :, None])[..., 0]
        matrices = np.tile(np.eye(4), (len(corrections), len(self._parents) + 1, 1, 1))
        local = translations, rotations, source.scales
        fill_matrices(self._order, self._parents, local, self._links, matrices)
        if len(loose := dofs.detached):
            moves = affine.inverse(matrices[:, self._holders]) @ matrices[:, count:-1]
            translations[:, loose] = affine.points(moves, translations[:, loose])
            rotations[:, loose] = quat.multiply(affine.decompose(moves)[1], rotations[:, loose])

        axes = np.empty((*corrections.shape, 3))
        fill_axes(dofs.joints, corrections, matrices, axes)
        slides = matrices[:, self._parents[slid], :3, :3] @ self._slides
        axes[:, dofs.slides] = slides.swapaxes(-1, -2)
        poses = Pose(translations, rotations, source.scales)
        return Posed(dofs, corrections, poses, matrices, axes)


def spin_axes(matrices: Array) -> Array:
    """Find the axis [..., 3, 3] in model space of a turn about each of a joint's own, row by row.

    They are reversed where its matrix [..., 4, 4] mirrors.
    """
    axes = unit(matrices[..., :3, :3].swapaxes(-1, -2))
    volumes = np.sum(cross(axes[..., 0, :], axes[..., 1, :]) * axes[..., 2, :], axis=-1)
    signed: Array = axes * np.sign(volumes)[..., None, None]
    return signed
