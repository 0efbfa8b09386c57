"""A serpent's or a swimmer's backbone as one line from head to tail, wherever its pelvis is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.landmarks import forebody
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.motion.retarget.bone_map import JointLink
from npckit.motion.retarget.poses import AHEAD, UP, BodyMotion, aimed, stations_of

# The sine of the steepest slope at which a bone is taken to lie on its belly.
_LEVEL = 0.5


@dataclass(frozen=True, eq=False)
class Backbone:
    """The line of `body` from its `head` joint to the tip of its tail.

    Attributes:
        joints: the one that carries each of its N bones, from the front.
        points: [N + 1, 3], where those begin and end in the neutral pose.
    """

    body: Body
    head: int
    joints: tuple[int, ...]
    points: Array

    @classmethod
    def of(cls, body: Body) -> "Backbone":
        """Trace the line. The pelvis may lie off it, and its bone joins the spine to the tail."""
        rig, fore = body.rig, forebody(body)
        tip = body.ends[rig.tail[-1]] if rig.tail else body.places[body.pelvis]
        points = np.vstack([body.places[[*fore[:0:-1], *rig.tail]], tip])
        return cls(body, fore[-1], (*fore[-2::-1], *rig.tail), points)

    @property
    def is_serpent(self) -> bool:
        """Whether its curves are a pose, as a coil is, and not the shape of the body."""
        return self.body.rig.plan == "serpent"

    @cached_property
    def length(self) -> float:
        """Along a serpent's curves; from snout to tail for any other."""
        if self.is_serpent:
            return float(np.linalg.norm(np.diff(self.points, axis=0), axis=1).sum())
        return float(np.ptp(self._skin[0][:, 2])) or self.body.extent

    @cached_property
    def stations(self) -> Array:
        """[N + 1]: how far along the line each point is, from 0 to 1."""
        return stations_of(self.points)

    @cached_property
    def middles(self) -> Array:
        """[N]: how far back the middle of each bone is, from 0 to 1.

        A swimmer's bones double back and stray into fins, so the skin that each carries tells.
        """
        if self.is_serpent:
            return np.asarray((self.stations[1:] + self.stations[:-1]) / 2)
        points, bones = self._skin
        depths = (points[:, 2].max() - points[:, 2]) / self.length
        own = (depths[bones == bone + 1] for bone in range(len(self.joints)))
        bare = (points[:, 2].max() - (self.points[1:, 2] + self.points[:-1, 2]) / 2) / self.length
        pairs = zip(own, bare, strict=True)
        return np.array([(each.min() + each.max()) / 2 if len(each) else at for each, at in pairs])

    @cached_property
    def carriers(self) -> Array:
        """int [J + 1]: what carries each joint: 0 for the head, a bone's index + 1, or -1."""
        rig, found = self.body.rig, np.full(len(self.body.skeleton) + 1, -1)
        own = {joint: index for index, joint in enumerate((self.head, *self.joints))}
        limbs = {limb.top for limb in rig.free_limbs}
        for joint in rig.below(self.body.pelvis):
            found[joint] = -1 if joint in limbs else own.get(joint, found[rig.parents[joint]])
        return found

    @cached_property
    def _skin(self) -> tuple[Array, Array]:
        points, owners = self.body.cloud
        bones = self.carriers[owners]
        if not (bones >= 0).any():
            return self.points, np.full(len(self.points), -1)
        return points[bones >= 0], bones[bones >= 0]

    @cached_property
    def straighteners(self) -> Array:
        """[N + 1, 4]: the turns of the head and each bone that lay it out along Z, belly down."""
        turns = np.tile(quat.IDENTITY, (len(self.points), 1))
        if not self.is_serpent:
            return turns
        ways = unit(-np.diff(self.points, axis=0))
        level = aimed(quat.from_yaw(-np.arctan2(ways[:, 0], ways[:, 2])), ways, AHEAD)
        # A bone that rears has no belly side of its own, and takes its neighbour's.
        lowest = int((self.points[1:, 1] + self.length * np.abs(ways[:, 1])).argmin())
        bones = turns[1:]
        bones[lowest] = level[lowest]
        for bone in (*range(lowest - 1, -1, -1), *range(lowest + 1, len(ways))):
            carried = aimed(bones[bone + (1 if bone < lowest else -1)], ways[bone], AHEAD)
            lies = abs(ways[bone, 1]) < _LEVEL and quat.distance(carried, level[bone]) < np.pi / 2
            bones[bone] = level[bone] if lies else carried
        # A head is modelled looking level, however the neck comes up to it.
        skull = self._skin[0][self._skin[1] == 0]
        look = (skull.mean(axis=0) - self.points[0] if len(skull) else ways[0]) * (1 - UP)
        turns[0] = quat.from_yaw(-np.arctan2(look[0], look[2]))
        return turns

    def trace(self, motion: BodyMotion, stations: Array) -> Array:
        """Follow [F, n, 3] the points of the line at `stations` [n] through `motion`."""
        return motion.along(self.joints, self.points, stations)


def is_long(body: Body) -> bool:
    """Tell whether `body` has no legs, and lies along a backbone that can bend."""
    if body.rig.legs or len((line := Backbone.of(body)).joints) < 2:
        return False
    reach = np.abs(line.points[0] - line.points[-1])
    return body.rig.plan in ("serpent", "swimmer") or bool(body.rig.tail and reach[2] > reach[1])


def backbone_links(source: Backbone, target: Backbone) -> list[JointLink]:
    """Link each bone of the target to the source's that lie as far back, and head to head."""
    order = np.argsort(source.middles, kind="stable")
    places = np.interp(target.middles, source.middles[order], np.arange(len(order)))
    links, straight = {}, source.straighteners[1:]
    for bone, (joint, place) in enumerate(zip(target.joints, places, strict=True)):
        index = min(int(place), len(order) - 2)
        first, second = order[index : index + 2]
        theirs = quat.slerp(straight[first], straight[second], place - index)
        fit = quat.multiply(quat.inverse(theirs), target.straighteners[bone + 1])
        links[joint] = JointLink(
            joint, source.joints[first], source.joints[second], float(place - index), fit
        )
    fit = quat.multiply(quat.inverse(source.straighteners[0]), target.straighteners[0])
    return [JointLink(target.head, source.head, source.head, fit=fit), *links.values()]
