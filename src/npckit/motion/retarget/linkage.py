"""The degrees of freedom by which free limbs are corrected: a waist, a head and the arms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.anatomy.heading import uprightness
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.rig import Arm
from npckit.motion.retarget.arms import trace
from npckit.motion.retarget.poses import BodyMotion, Posing

# What a radian costs at each kind of pivot. A waist bends only for what no arm can reach.
_STIFFNESS = {"waist": 8.0, "head": 2.5, "shoulder": 1.0, "elbow": 0.7, "wrist": 2.0}
_MOST_FOLD, _MOST_LEAN, _MOST_NOD = np.radians([150, 15, 25])
# The sine of the bend under which an elbow folds about its hinge, and not in the plane it shows.
_STRAIGHT = 0.3


class Linkage:
    """Divides `body` into links, each of which turns at one pivot on the link above.

    Link 0 is all that stays. With a `waist`, the trunk above the pelvis is one too.

    Attributes:
        pivots, above: for each link from 1 on, its first joint and the link that it turns on.
        links: int [J + 1], the link of each joint, and 0 for none.
        owners, stiffness: [D], the link of each degree of freedom, and the cost of a radian.
        moves: [L, D], 1 where a degree of freedom moves a link.
        waist, head: bool [D], the degrees of freedom of each.
        wrists: the links that are hands.
        elbows: by degree of freedom, the arm that it folds.
    """

    def __init__(self, body: Body, *, waist: bool) -> None:
        rig = body.rig
        found: list[tuple[str, int | None, Arm | None]] = []
        found += [("waist", joint, None) for joint in rig.spine[:waist]]
        # An artist lifts a large head out of the way, rather than punch at the floor.
        found += [("head", rig.head, None)] if rig.arms and rig.head != body.pelvis else []
        for limb in rig.free_limbs:
            found.append(("shoulder", limb.shoulder, None))
            if limb.kind == "arm":
                found += [
                    ("elbow", limb.elbow if limb.hinges else None, limb),
                    ("wrist", limb.hand, None),
                ]
        self.pivots: list[int] = []
        self.above: list[int] = []
        self.elbows: dict[int, Arm] = {}
        self.links = np.zeros(len(body.skeleton) + 1, int)
        freedoms: list[tuple[int, float]] = []
        for kind, joint, arm in found:
            if joint is not None:
                self.pivots.append(joint)
                self.above.append(int(self.links[joint]))
                self.links[:-1][landmarks.subtree(rig, joint)] = len(self.pivots)
                self.elbows |= {len(freedoms): arm} if arm else {}
                freedoms += [(len(self.pivots), _STIFFNESS[kind])] * (1 if arm else 3)
        self.owners, self.stiffness = map(np.array, zip(*freedoms, strict=True))
        self.moves = np.zeros((len(self.pivots) + 1, len(freedoms)))
        for link, above in enumerate(self.above, 1):
            self.moves[link] = self.moves[above] + (self.owners == link)
        kinds = np.array([kind for kind, joint, _ in found if joint is not None])[self.owners - 1]
        self.wrists = set(self.owners[kinds == "wrist"].tolist())
        self.waist, self.head = kinds == "waist", kinds == "head"


@dataclass(frozen=True, eq=False)
class Articulation:
    """A `linkage` as it lies in the F frames of `motion`, from where its angles are counted."""

    linkage: Linkage
    motion: BodyMotion

    @cached_property
    def _hinges(self) -> dict[int, tuple[Array, Array]]:
        """By degree of freedom: an elbow's unit axis [F, 3], and its bend [F] from straight."""
        hinges = {}
        for index, arm in self.linkage.elbows.items():
            upper, lower = unit(np.diff(trace(self.motion, arm), axis=0))
            own = quat.rotate(self.motion.turns[:, arm.shoulder], np.array(arm.hinges[0].axis))
            shown = np.cross(upper, lower)
            slack = (_STRAIGHT - np.linalg.norm(shown, axis=1, keepdims=True)).clip(min=0)
            axis = unit(shown + 2 * slack * own)
            hinges[index] = axis, np.arctan2(np.sum(shown * axis, 1), np.sum(upper * lower, 1))
        return hinges

    @cached_property
    def _axes(self) -> Array:
        """[F, D, 3]. They ride on the bone above, so that a steady correction is a constant."""
        linkage, parents = self.linkage, self.motion.body.rig.parents
        axes = np.empty((len(self.motion.turns), len(linkage.owners), 3))
        frames = quat.to_matrix(self.motion.turns[:, parents[linkage.pivots]]).swapaxes(2, 3)
        for link in range(len(linkage.pivots)):
            own = np.flatnonzero(linkage.owners == link + 1)
            axes[:, own] = frames[:, link] if len(own) == 3 else self._hinges[own[0]][0][:, None]
        return axes

    @cached_property
    def bounds(self) -> Array:
        """[2, F, D]: the least and the most of each angle."""
        bounds = np.multiply.outer([-np.inf, np.inf], np.ones(self._axes.shape[:2]))
        bounds[..., self.linkage.waist] = [[[-_MOST_LEAN]], [[_MOST_LEAN]]]
        if self.linkage.head.any():
            # A head that lies on the ground stays there.
            upright = uprightness(self.motion.turns[:, self.motion.body.pelvis]).clip(min=0)
            bounds[..., self.linkage.head] = np.outer([-1, 1], _MOST_NOD * upright)[..., None]
        for index, (_, bend) in self._hinges.items():
            bounds[..., index] = np.minimum(-bend, 0), np.maximum(_MOST_FOLD - bend, 0)
        return bounds

    def moved(self, angles: Array) -> Array:
        """Find how [F, L, 4, 4] each link moves in body space at those `angles` [F, D]."""
        linkage = self.linkage
        firsts = np.flatnonzero(np.diff(linkage.owners, prepend=0))
        spins = np.add.reduceat(self._axes * angles[..., None], firsts, axis=1)
        turns, pivots = quat.to_matrix(quat.from_rotvec(spins)), self._pivots
        moves = np.tile(np.eye(4), (len(angles), len(linkage.moves), 1, 1))
        moves[:, 1:, :3, :3] = turns
        moves[:, 1:, :3, 3] = pivots - affine.directions(turns, pivots)
        for link, above in enumerate(linkage.above, 1):
            moves[:, link] = moves[:, above] @ moves[:, link]
        return moves

    def screws(self, moves: Array) -> Array:
        """Find [F, D, 6] each axis after `moves`, and its moment about the origin.

        A radian moves a point p by `axis x p + moment`.
        """
        links = self.linkage.owners - 1
        above = moves[:, np.array(self.linkage.above)[links]]
        axes = affine.directions(above, self._axes)
        moments = np.cross(affine.points(above, self._pivots[:, links]), axes)
        return np.concatenate([axes, moments], axis=2)

    def applied(self, posing: Posing, angles: Array) -> Posing:
        """Turn the joints of the `posing` that gave this motion by `angles` [F, D]."""
        links = self.linkage.links
        joints = [joint for joint in {*posing.turns, *self.linkage.pivots} if links[joint]]
        spins = quat.from_matrix(self.moved(angles)[..., :3, :3])[:, links[joints]]
        turns = quat.multiply(spins, self.motion.turns[:, joints]).swapaxes(0, 1)
        return posing.turned(dict(zip(joints, turns, strict=True)))

    @cached_property
    def _pivots(self) -> Array:
        return self.motion.places[:, self.linkage.pivots]
