"""What each joint must do, at any moment, to be where OGRE has its bone."""

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.limits import Budget
from npckit.formats.ogre.joints import Joints, uneven
from npckit.formats.ogre.posing import Keys, lerp, nlerp
from npckit.formats.ogre.rigs import Animation

# A read of any size costs as much as so many more keys.
_A_READ = 600


class Motion:
    """An animation as curves in the joints' parents' spaces. Each takes `bones` [N], `times` [N].

    A key's scale is split in two. Its even part stays on the joint and passes down as in glTF. The
    rest goes into the translations of the joints below, and into the scale of helpers and of joints
    with no children.

    Where an unevenly scaled bone has children and no helper, every joint still gets to its place,
    but the flesh cannot be right. The bone takes its mean scale or, with `inherit`, the nearest
    scale along its own axes, which shears what hangs from it.

    Attributes:
        stretched: bool [B], the bones that an uneven scale reaches.
        unhelped: bool [B], those with children and uneven keys but no helper.
        moved_by, scaled_by, helped_by: bool [B, B], the tracks that shape each bone's translation,
            its scale, and the scale of its helper.
    """

    def __init__(
        self, joints: Joints, animation: Animation, work: Budget, *, inherit: bool = False
    ) -> None:
        """`work` pays for each time that one bone's keys are read for another."""
        self._work = work
        rig, lineage = joints.rig, joints.lineage
        own = np.eye(len(lineage), dtype=bool)
        helped, leaves = joints.skinned >= len(own), lineage.sum(axis=0) == 1
        self.joints, self.keys = joints, Keys(animation, rig.handles)
        self._parents = np.array(rig.parents)
        self._above = np.vstack([joints.bound.scales, np.ones(3)])[self._parents]
        self._uneven = uneven(rig, [animation])
        self.stretched = (lineage & self._uneven).any(axis=1)
        self.unhelped = self._uneven & ~helped & ~leaves
        self._inherited = self.unhelped & inherit
        self._whole = self._uneven & ~(self.unhelped & ~self._inherited)
        ancestors = lineage & ~own
        self._stretched_by = ancestors & self._uneven
        self._sheared_by = ancestors & (lineage & self._inherited).any(axis=1)
        rest = lineage & self._uneven & ~self._inherited
        self._carried = rest & (leaves & ~helped)[:, None] | own & self._inherited
        self.moved_by = own | self._stretched_by | self._sheared_by
        self.scaled_by = own | self._carried
        self.helped_by = rest & helped[:, None]

    def rotation(self, bones: Array, times: Array) -> Array:
        """[N, 4]."""
        turns = nlerp(self.keys.rotations, *self.keys.span(bones, times))
        return quat.multiply(self.joints.rig.bind.rotations[bones], turns)

    def translation(self, bones: Array, times: Array) -> Array:
        """[N, 3]."""
        moves = lerp(self.keys.translations, *self.keys.span(bones, times))
        places: Array = (self.joints.rig.bind.translations[bones] + moves) * self._above[bones]
        places *= self._product(self._stretched_by, bones, times)
        return self._unsheared(places, bones, times)

    def scale(self, bones: Array, times: Array) -> Array:
        """[N, 3], of the bones' own joints."""
        scales = self._split(bones, times)[0].repeat(3, axis=1)
        if (some := self._carried.any(axis=1)[bones]).any():
            rest = self._product(self._carried, bones[some], times[some])
            scales[some] *= np.einsum("na,nai->ni", rest, self.joints.axes[bones[some]])
        return scales

    def helper_scale(self, bones: Array, times: Array) -> Array:
        """[N, 3], of the bones' helpers."""
        return self._product(self.helped_by, bones, times)

    def _split(self, bones: Array | int, times: Array) -> tuple[Array, Array]:
        """The keys' scale as an even part [N, 1] and the rest [N, 3]."""
        scales = lerp(self.keys.scales, *self.keys.span(bones, times))
        if self._whole[bones].all():
            return np.ones((len(times), 1)), scales
        even = np.where(self._uneven[bones, None], np.abs(scales), scales) @ np.full((3, 1), 1 / 3)
        even[self._whole[bones]] = 1
        return even, np.divide(scales, even, out=np.ones_like(scales), where=even != 0)

    def _product(self, among: Array, bones: Array, times: Array) -> Array:
        """[N, 3]: the uneven parts of the scales that `among` [B, B] lists for each bone."""
        product = np.ones((len(bones), 3))
        listed = among[np.flatnonzero(np.bincount(bones))]
        everywhere = np.asarray(listed.all(axis=0))
        for other in np.flatnonzero(listed.any(axis=0)).tolist():
            some = slice(None) if everywhere[other] else np.flatnonzero(among[bones, other])
            moments = times[some]
            self._work.spend(_A_READ + len(moments))
            product[some] *= self._split(other, moments)[1]
        return product

    def _unsheared(self, places: Array, bones: Array, times: Array) -> Array:
        """The translations that come to `places` [N, 3] under the scales that glTF passes down."""
        passing = np.flatnonzero(self._sheared_by.any(axis=0))
        chain = []
        for other in passing[::-1]:
            some = np.flatnonzero(self._sheared_by[bones, other])
            self._work.spend(2 * (_A_READ + len(some)))
            turns = self.rotation(np.full(len(some), other), times[some])
            places[some] = quat.rotate(turns, places[some])
            chain.append((other, some, turns))
        for other, some, turns in chain[::-1]:
            places[some] = quat.rotate(quat.inverse(turns), places[some])
            if self._inherited[other]:
                scales = self.scale(np.full(len(some), other), times[some])
                places[some] /= np.where(np.abs(scales) < 1e-6, 1, scales)
        return places
