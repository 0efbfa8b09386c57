"""A body in its neutral pose, and motion as each joint's turn away from that pose.

Everything here is in figure space: model space, turned so that the body faces +Z with +Y up.
Turns in that space do not depend on which way a rig's joints have their own axes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.rig import Arm, Leg, Rig
from npckit.core.skeleton import Pose
from npckit.core.surface import Surface

ACROSS, UP, AHEAD = np.eye(3)


@dataclass(frozen=True, eq=False)
class Motion:
    """`turns` [F, J, 4] of the joints from the neutral pose, and their `places` [F, J, 3]."""

    turns: Array
    places: Array


@dataclass(frozen=True, eq=False)
class Figure:
    """A character with legs, and its body in the neutral pose."""

    character: Character
    rig: Rig
    body: Body
    pelvis: int

    @property
    def frame(self) -> Array:
        """[4, 4]: the rotation from model space to figure space."""
        return self.rig.frame

    @property
    def matrices(self) -> Array:
        """[J, 4, 4]: the neutral pose."""
        return self.body.matrices

    @property
    def places(self) -> Array:
        """[J, 3]: the joints in the neutral pose."""
        return self.body.places

    @property
    def ends(self) -> Array:
        """[J, 3]: the ends of their bones."""
        return self.body.ends

    @cached_property
    def surface(self) -> Surface:
        """The skin, which is empty for a bare skeleton."""
        surface = self.body.surface
        return surface if self.body.weighted.any() else surface.subset(np.zeros(0, int))

    def flesh(self, joints: list[int]) -> Array:
        """[N, 3]: the vertices of `joints` or, where they have none, the ends of their bones."""
        return self.body.joint_vertices(joints)

    @cached_property
    def floor(self) -> float:
        """The height of the lowest sole in the neutral pose."""
        return float(
            self.flesh([j for leg in self.rig.legs for j in self.body.rig.below(leg.foot)])[
                :, 1
            ].min()
        )

    @property
    def chest(self) -> int:
        """The top of the spine."""
        return (self.pelvis, *self.rig.spine)[-1]

    def bearer(self, leg: Leg) -> int:
        """The joint of the trunk that carries `leg`."""
        return int(self.parents[leg.hip if leg.collar is None else leg.collar])

    @cached_property
    def parents(self) -> Array:
        """int [J]: the joint that each must stay with, which may not be its parent in the rig."""
        body, anatomy = self.body, self.rig
        parents = body.rig.parents.copy()
        held = np.array(body.rig.below(self.pelvis))
        above = body.rig.lineage(self.pelvis)
        for joint in body.rig.below(-1):
            loose = parents[joint] < 0 or parents[joint] in above[:-1]
            if loose and joint not in above:
                parents[joint] = body.nearest_bone(body.places[joint], held)
        fore: list[Arm | Leg] = [*anatomy.free_limbs, *anatomy.legs[: 2 * (len(anatomy.legs) == 4)]]
        for limb in fore:
            # Some rigs hang the front limbs from the hips, and key them to follow the chest.
            top = limb.top
            if parents[top] == self.pelvis and top not in body.rig.lineage(self.chest):
                parents[top] = self.chest
        return parents

    @cached_property
    def moving(self) -> list[int]:
        """The pelvis and every bone that goes with it, parents first."""
        found = [self.pelvis]
        for joint in found:
            found += np.flatnonzero((self.parents == joint) & self.body.rig.bones).tolist()
        return found

    def read(self, poses: Pose, frame: Array) -> Motion:
        """`poses` [F, J, ...] as a motion; `frame` [4, 4] takes their space to figure space."""
        matrices = frame @ self.character.skeleton.model_matrices(poses)
        places, turns, _ = affine.decompose(matrices)
        return Motion(
            quat.multiply(turns, quat.inverse(affine.decompose(self.matrices)[1])), places
        )

    def carry(self, motion: Motion, joint: int, point: Array) -> Array:
        """[F, 3]: where `joint` takes `point` [3] of the neutral pose."""
        arm = quat.rotate(motion.turns[:, joint], point - self.places[joint])
        places: Array = motion.places[:, joint] + arm
        return places

    def build(self, turns: dict[int, Array], shifts: dict[int, Array]) -> Motion:
        """The motion with `turns` [F, 4] and `shifts` [F, 3] by joint. Other joints follow."""
        count = len(turns[self.pelvis])
        motion = Motion(
            np.tile(quat.IDENTITY, (count, len(self.places), 1)),
            np.tile(self.places, (count, 1, 1)),
        )
        for joint in self.moving:
            parent = self.parents[joint]
            motion.turns[:, joint] = turns[joint] if joint in turns else motion.turns[:, parent]
            if joint != self.pelvis:
                motion.places[:, joint] = self.carry(motion, parent, self.places[joint])
            motion.places[:, joint] += shifts.get(joint, 0.0)
        return motion

    def write(self, motion: Motion) -> Pose:
        """The poses [F, J, ...] that play `motion`. Joints that are not `moving` stay at rest."""
        skeleton, count = self.character.skeleton, len(motion.turns)
        joints = np.array(self.moving)
        parents = skeleton.parents[joints]
        above, local = self._local
        follows = np.isin(parents, joints)[:, None]
        turns = np.where(follows, motion.turns[:, parents], quat.IDENTITY)
        origins = np.where(follows, motion.places[:, parents], above[:, :3, 3])
        inverse = affine.inverse(above)
        offsets = quat.rotate(quat.inverse(turns), motion.places[:, joints] - origins)
        bends = quat.multiply(quat.inverse(turns), motion.turns[:, joints])
        # An axis of rotation changes sign in the space of a mirrored parent.
        axes = unit(inverse[:, :3, :3]) * np.sign(np.linalg.det(above))[:, None, None]
        bends[..., :3] = affine.directions(axes, bends[..., :3])

        rest = skeleton.rest
        translations, rotations, scales = (
            np.tile(array, (count, 1, 1))
            for array in (rest.translations, rest.rotations, rest.scales)
        )
        moved = affine.directions(inverse, offsets)
        still = np.abs(moved - rest.translations[joints]).max(axis=(0, 2)) < 1e-5 * self.body.extent
        translations[:, joints[~still]] = moved[:, ~still]
        rotations[:, joints] = unit(quat.multiply(bends, local.rotations))
        scales[:, joints] = local.scales
        return Pose(translations, rotations, scales)

    @cached_property
    def _local(self) -> tuple[Array, Pose]:
        """For the `moving` joints: their real parents' matrices, and the neutral pose in those."""
        skeleton, joints = self.character.skeleton, self.moving
        world = np.concatenate([self.frame @ skeleton.rest_matrices, self.frame[None]])
        world[joints] = self.matrices[joints]
        above = world[skeleton.parents[joints]]
        local = affine.inverse(above) @ world[joints]
        rest = skeleton.rest.scales[joints]
        scales = np.linalg.norm(local[:, :3, :3], axis=1) * np.where(rest < 0, -1, 1)
        rotations = quat.from_matrix(local[:, :3, :3] / np.where(scales, scales, 1)[:, None])
        scales = np.where(np.abs(scales - rest) < 1e-3, rest, scales)
        return above, Pose(local[:, :3, 3], rotations, scales)


def aimed(turn: Array, bone: Array, direction: Array) -> Array:
    """`turn` [..., 4], swung by the least angle so that it lays `bone` along `direction`."""
    return quat.multiply(quat.between(quat.rotate(turn, bone), direction), turn)


def smoothed(values: Array, sigma: float, *, cyclic: bool) -> Array:
    """`values` [F, ...] blurred over `sigma` frames. A cycle's last frame repeats its first."""
    from scipy.ndimage import gaussian_filter1d

    if len(values) < 3:
        return values
    if not cyclic:
        blurred: Array = gaussian_filter1d(values, sigma, axis=0, mode="nearest")
        return blurred
    blurred = gaussian_filter1d(values[:-1], sigma, axis=0, mode="wrap")
    return np.concatenate([blurred, blurred[:1]])
