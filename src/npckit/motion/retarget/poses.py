"""Motion as each joint's turn from its body's neutral pose, and its conversion from and to poses.

Everything is in body space and metres, so that nothing depends on the joints' own axes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.skeleton import Pose

ACROSS, UP, AHEAD = np.eye(3)
# Of the body's extent: a joint that moves less in its parent needs no translation keys.
_ROUNDING = 1e-5


@dataclass(frozen=True, eq=False)
class BodyMotion:
    """The `turns` [F, J, 4] of the joints of `body`, and their `places` [F, J, 3].

    `played` has the joints' matrices [F, J, 4, 4] in body space, if it was read from poses.
    """

    body: Body
    turns: Array
    places: Array
    played: Array | None = None

    @classmethod
    def read(cls, body: Body, poses: Pose, frame: Array | None = None) -> "BodyMotion":
        """Read `poses` [F, J, ...]. A `frame` [4, 4] takes the place of the rig's."""
        frame = body.rig.frame if frame is None else frame
        played = frame @ body.skeleton.model_matrices(poses)
        places, turns, _ = affine.decompose(played)
        turns = quat.multiply(turns, quat.inverse(affine.decompose(body.matrices)[1]))
        return cls(body, turns, places, played)

    def carry(self, joint: int, point: Array) -> Array:
        """Follow [F, 3] a `point` [3] of the neutral pose that rides on `joint`."""
        lever = quat.rotate(self.turns[:, joint], point - self.body.places[joint])
        places: Array = self.places[:, joint] + lever
        return places

    def along(self, joints: Sequence[int], points: Array, stations: Array) -> Array:
        """Follow [F, n, 3] the places at `stations` [n], from 0 to 1, of a line of bones.

        `points` [N + 1, 3] are their ends in the neutral pose, and `joints` [N] carry them.
        """
        joints = [*joints, joints[-1]]
        levers = quat.rotate(self.turns[:, joints], points - self.body.places[joints])
        weights = [np.interp(stations, stations_of(points), row) for row in np.eye(len(joints))]
        return np.asarray(np.transpose(weights) @ (self.places[:, joints] + levers))

    def bend(self, joint: int | Array, above: int | Array) -> Array:
        """Measure the turn [F, ..., 4] of `joint` on the joint `above`."""
        return quat.multiply(quat.inverse(self.turns[:, above]), self.turns[:, joint])

    def slide(self, joint: int | Array, above: int | Array) -> Array:
        """Measure the translation [F, ..., 3] of `joint` on the joint `above`."""
        lever, places = self.places[:, joint] - self.places[:, above], self.body.places
        seen = quat.rotate(quat.inverse(self.turns[:, above]), lever)
        slide: Array = seen - (places[joint] - places[above])
        return slide

    def heights(self, vertices: Array, most: int) -> Array:
        """Skin up to `most` of the body's `vertices` (indices), and return their heights [F, n]."""
        surface, some = self.body.surface, vertices[:: len(vertices) // most + 1]
        points = np.column_stack([surface.positions[some], np.ones(len(some))])
        joints, slots = np.unique(surface.joints[some], return_inverse=True)
        weights = np.zeros((len(some), len(joints)))
        rows = np.arange(len(some))[:, None]
        np.add.at(weights, (rows, slots.reshape(len(some), -1)), surface.weights[some])
        shares = (weights[..., None] * points[:, None]).reshape(len(some), -1)
        return np.asarray(self._uplifts[:, joints].reshape(len(self.turns), -1) @ shares.T)

    @cached_property
    def _uplifts(self) -> Array:
        """[F, J + 1, 4]: the row of each skinning matrix that gives a height. J is no joint."""
        body = self.body
        if self.played is None:
            ups = quat.rotate(quat.inverse(self.turns), UP)
            rises = self.places[..., 1] - np.sum(ups * body.places, axis=-1)
            rows, binds = np.dstack([ups, rises]), body.matrices @ body.skeleton.inverse_binds
        else:
            rows, binds = self.played[:, :, 1], body.skeleton.inverse_binds
        still = np.broadcast_to(body.rig.frame[1], (len(rows), 1, 4))
        return np.concatenate([(rows.swapaxes(0, 1) @ binds).swapaxes(0, 1), still], axis=1)

    @cached_property
    def poses(self) -> Pose:
        """The poses [F, J, ...] that play it. Joints that are not `moving` stay at rest."""
        body, skeleton, joints = self.body, self.body.skeleton, np.array(moving(self.body))
        frame, parents = body.rig.frame, skeleton.parents[joints]
        world = skeleton.rest_matrices.copy()
        world[joints] = frame.T @ body.matrices[joints]
        neutral = skeleton.pose_from(world)[joints]
        above = (frame @ np.concatenate([world, np.eye(4)[None]]))[parents]
        follows = np.isin(parents, joints)[:, None]
        back = quat.inverse(np.where(follows, self.turns[:, parents], quat.IDENTITY))
        levers = self.places[:, joints] - np.where(
            follows, self.places[:, parents], above[:, :3, 3]
        )
        inverse = affine.inverse(above)
        moved = affine.directions(inverse, quat.rotate(back, levers))
        bends = quat.multiply(back, self.turns[:, joints])
        # An axis of rotation changes sign in the space of a mirrored parent.
        axes = unit(inverse[:, :3, :3]) * np.sign(np.linalg.det(above))[:, None, None]
        bends[..., :3] = affine.directions(axes, bends[..., :3])

        translations, rotations, scales = (
            np.tile(array, (len(self.turns), 1, 1)) for array in vars(skeleton.rest).values()
        )
        slides = np.abs(moved - translations[:, joints]).max(axis=(0, 2)) > _ROUNDING * body.extent
        translations[:, joints[slides]] = moved[:, slides]
        rotations[:, joints] = unit(quat.multiply(bends, neutral.rotations))
        scales[:, joints] = neutral.scales
        return Pose(translations, rotations, scales)


@dataclass(frozen=True, eq=False)
class Posing:
    """What some joints of `body` do over F frames, by joint. The others ride on their parents.

    Attributes:
        turns, shifts: [F, 4] and [F, 3] in body space. The pelvis must have a turn.
        bends, slides: the same, but on the joint's parent. A turn overrides a bend.
    """

    body: Body
    turns: dict[int, Array]
    bends: dict[int, Array] = field(default_factory=dict)
    slides: dict[int, Array] = field(default_factory=dict)
    shifts: dict[int, Array] = field(default_factory=dict)

    def turned(self, turns: dict[int, Array]) -> "Posing":
        """Set the `turns` of some joints."""
        return replace(self, turns=self.turns | turns)

    def shifted(self, joint: int, by: Array) -> "Posing":
        """Shift `joint` further `by` [F, 3], with all that it carries."""
        return replace(self, shifts=self.shifts | {joint: self.shifts.get(joint, 0) + by})

    @cached_property
    def motion(self) -> BodyMotion:
        """The motion of all the joints, by forward kinematics down the rig's parents."""
        from npckit.motion.retarget.kernels import pose_joints

        body, parents = self.body, self.body.rig.parents
        shape = len(self.turns[body.pelvis]), len(parents)
        turns, places = np.tile(quat.IDENTITY, (*shape, 1)), np.tile(body.places, (shape[0], 1, 1))
        levers, shifts = places - places[:, parents], np.zeros((*shape, 3))
        for joint, turn in (self.bends | self.turns).items():
            turns[:, joint] = turn
        for moves, amounts in ((levers, self.slides), (shifts, self.shifts)):
            for joint, amount in amounts.items():
                moves[:, joint] += amount
        riding = np.ones(len(parents), bool)
        riding[list(self.turns)] = False
        pose_joints(np.array(moving(body)), parents, riding, (levers, shifts), turns, places)
        return BodyMotion(body, turns, places)


def at_rest(body: Body) -> BodyMotion:
    """Make one frame of `body` in its neutral pose."""
    return Posing(body, {body.pelvis: quat.IDENTITY[None]}).motion


def moving(body: Body) -> list[int]:
    """List the pelvis and every joint that goes with it, bone or not, parents first."""
    children: list[list[int]] = [[] for _ in range(len(body.skeleton) + 1)]
    for joint, parent in enumerate(body.rig.parents.tolist()):
        children[parent].append(joint)
    found = [body.pelvis]
    for above in found:
        found += children[above]
    return found


def stations_of(points: Array) -> Array:
    """Measure how far [N] along their line each of `points` [N, 3] is, from 0 to 1."""
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1) + 1e-9
    return np.append(0, np.cumsum(lengths) / lengths.sum())


def aimed(turn: Array, bone: Array, direction: Array) -> Array:
    """Swing `turn` [..., 4] by the least angle, so that it lays `bone` along `direction`."""
    return quat.multiply(quat.between(quat.rotate(turn, bone), direction), turn)


def smoothed(values: Array, sigma: float, *, cyclic: bool) -> Array:
    """Blur `values` [F, ...] over `sigma` frames. A cycle's last frame repeats its first."""
    from scipy.ndimage import gaussian_filter1d

    if len(values) < 3:
        return values
    own = values[:-1] if cyclic else values
    blurred: Array = gaussian_filter1d(own, sigma, axis=0, mode="wrap" if cyclic else "nearest")
    return np.concatenate([blurred, blurred[:1]]) if cyclic else blurred


def radius_of(body: Body, joints: Sequence[int], start: Array, end: Array) -> float:
    """Measure the median distance of the skin of `joints` from the line `start` to `end`."""
    off = np.cross(body.joint_vertices(joints) - start, unit(end - start))
    return float(np.median(np.linalg.norm(off, axis=1)))
