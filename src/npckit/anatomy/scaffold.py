"""A rig reduced to the bones that make its body, each hung from the bone that it grows from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from npckit.anatomy.labels import LEG_PARTS, Label, label
from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.skeleton import Skeleton
from npckit.core.surface import Surface

_MOST_POINTS = 12000
# A joint with no weight above this moves nothing that shows.
_LEAST_WEIGHT = 0.1
# Of the body's size: how far a loose part may be from the bone that it continues.
_MOST_GAP = 0.08
# Of the limb that it continues: the length of a loose foot or hand.
_LONGEST_END = 0.8


@dataclass(frozen=True, eq=False)
class Scaffold:
    """A skeleton in one pose, in model space.

    Attributes:
        matrices: [J, 4, 4], the pose.
        weighted: bool [J], the joints that move the surface. None do in a rig with no skin.
        bones: bool [J], all but controls, end markers and other joints that carry nothing.
        parents: int [J], the skeleton's, except that a detached foot hangs from its shin.
        points, owners: vertices [N, 3] and the heaviest joint [N] of each; N is 0 with no skin.
    """

    skeleton: Skeleton
    matrices: Array
    weighted: Array
    bones: Array
    parents: Array
    points: Array
    owners: Array

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """What each joint's name says."""
        return tuple(map(label, self.skeleton.names))

    @cached_property
    def places(self) -> Array:
        """[J, 3]: the joints."""
        return self.matrices[:, :3, 3]

    @cached_property
    def size(self) -> float:
        """The longest side of the bounds of the bones and their ends."""
        both = np.concatenate([self.places[self.bones], self.ends[self.bones]])
        return float(np.ptp(both, axis=0).max()) or 1.0

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        """[J + 1]: the bones that hang from each joint; last, those that hang from none."""
        found: list[list[int]] = [[] for _ in range(len(self.parents) + 1)]
        for joint in np.flatnonzero(self.bones).tolist():
            found[self.parents[joint]].append(joint)
        return tuple(map(tuple, found))

    def lineage(self, joint: int) -> list[int]:
        """The joints from the top down to `joint`."""
        line = []
        while joint >= 0:
            line.append(int(joint))
            joint = self.parents[joint]
        return line[::-1]

    def below(self, joint: int) -> list[int]:
        """`joint` and the bones under it, parents first. -1 gives every bone."""
        found = [joint]
        for each in found:
            found += self.children[each]
        return found[joint < 0 :]

    def flesh(self, joints: list[int]) -> Array:
        """[N, 3]: the vertices of `joints` or, where they have none, the ends of their bones."""
        chosen = np.zeros(len(self.parents), dtype=bool)
        chosen[joints] = True
        points: Array = self.points[chosen[self.owners]]
        return points if len(points) else np.concatenate([self.places[joints], self.ends[joints]])

    def path(self, joint: int) -> list[int]:
        """The longest line of bones from `joint` down."""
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
        count, places = len(self.parents), self.places
        heirs, ends, reach = [-1] * count, places.copy(), np.zeros(count)
        for joint in reversed(self.below(-1)):
            children = list(self.children[joint])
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
        own = self.points[self.owners == joint] - place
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


def weighted_joints(surface: Surface) -> Array:
    """bool [J]: the joints that move `surface`; none if it covers too little to show the body."""
    skeleton = surface.skeleton
    used = surface.joints[surface.weights > _LEAST_WEIGHT]
    weighted: Array = np.bincount(used, minlength=len(skeleton) + 1)[:-1] > 0
    # A hat or a shirt comes with the whole skeleton, and a take may come with one prop.
    legs = [j for j, name in enumerate(skeleton.names) if label(name).part in LEG_PARTS]
    partial = len(legs) >= 4 and not weighted[legs].any() and weighted.mean() < 0.5
    return weighted & (not partial and weighted.sum() >= min(3, len(skeleton) / 4))


def scaffold_of(
    surface: Surface, matrices: Array, weighted: Array, *, stated: Array, left_out: Array
) -> Scaffold:
    """The scaffold in the pose `matrices`. `stated` joints are bones, and `left_out` are not."""
    skeleton = surface.skeleton
    step = len(surface) // _MOST_POINTS + 1
    rows = np.flatnonzero(np.append(weighted & ~left_out, False)[surface.owners])[::step]
    owners = surface.owners[rows]
    points = affine.points((matrices @ skeleton.inverse_binds)[owners], surface.positions[rows])
    own = (weighted if weighted.any() else _bones_by_name(skeleton)) | stated
    bones = skeleton.totals(own & ~left_out)
    return Scaffold(skeleton, matrices, weighted, bones, skeleton.parents, points, owners)


def _bones_by_name(skeleton: Skeleton) -> Array:
    labels = [label(name) for name in skeleton.names]
    bones = np.array([not (each.control or each.end) for each in labels])
    if not skeleton.helpers.all():
        bones &= ~skeleton.helpers
    return bones if bones.any() else ~bones


def rejoined(body: Scaffold, stated: Mapping[int, int]) -> Scaffold:
    """`body` with each loose part hung from the bone that it continues, or is `stated` to."""
    parents = body.parents.copy()
    moved: set[int] = set()
    for joint in _loose(body):
        if joint not in stated and not (moved and moved.intersection(body.lineage(joint))):
            carrier = _continued(body, joint)
            if carrier is not None and moved.isdisjoint(body.lineage(carrier)):
                parents[joint] = carrier
                moved.add(joint)
    for joint, carrier in stated.items():
        if joint not in replace(body, parents=parents).lineage(carrier):
            parents[joint] = carrier
    if np.array_equal(parents, body.parents):
        return body
    # A control that carried only a foot is now no part of the body.
    hung, bones = replace(body, parents=parents), body.bones.copy()
    for joint in reversed(hung.below(-1)):
        if body.children[joint] and not body.weighted[joint]:
            bones[joint] = any(bones[child] for child in hung.children[joint])
    return replace(hung, bones=bones)


def _loose(body: Scaffold) -> list[int]:
    """The bones that have nothing but roots and controls above them, parents first."""
    parents, joints, skinned = body.parents.tolist(), body.below(-1), body.weighted.any()
    bare = {-1: True}
    for joint in joints:
        if skinned:
            idle = parents[joint] < 0 or not body.weighted[joint]
        else:
            idle = body.labels[joint].control or not body.labels[joint].part
        bare[joint] = bare[parents[joint]] and idle
    if skinned:
        return [joint for joint in joints if body.weighted[joint] and bare[parents[joint]]]
    return [joint for joint in joints if bare[parents[joint]] or parents[parents[joint]] < 0]


def _continued(body: Scaffold, joint: int) -> int | None:
    """The last bone of some longer line, if `joint` begins where that ends."""
    skinned = body.weighted.any()
    if not skinned and body.labels[joint].part != "foot" and body.skeleton.parents[joint] >= 0:
        return None
    own = body.below(joint)
    others = np.setdiff1d(np.flatnonzero(body.bones), own)
    if len(others) <= len(own):
        return None
    place = body.places[joint]
    if not skinned:
        # With no surface and no end marker, a shin is taken to be as long as its thigh.
        last = [j for j in others if not body.children[j] and body.parents[j] >= 0]
        last = [j for j in last if body.labels[j].part not in ("foot", "toes")]
        gaps = np.array([np.linalg.norm(body.ends[j] - place) for j in last])
        thighs = [0 if body.reach[j] else body.reach[body.parents[j]] for j in last]
        gaps = np.abs(gaps - thighs)
        # The two shins are about as far from either foot, but only one is above it.
        gaps += [body.size * (body.labels[j].side != body.labels[joint].side) for j in last]
        return int(last[gaps.argmin()]) if last and gaps.min() < _MOST_GAP * body.size else None
    others = others[body.weighted[others]]
    if not len(others):
        return None
    markers = np.flatnonzero(~body.bones & np.isin(body.parents, others))
    for marker in markers[np.linalg.norm(body.places[markers] - place, axis=1) < 0.01 * body.size]:
        if not body.children[body.parents[marker]]:
            return int(body.parents[marker])
    carrier = nearest_bone(body, place, others)
    apart = np.linalg.norm([body.ends[carrier] - place, body.places[carrier] - place], axis=1)
    line = [j for j in body.lineage(carrier) if body.weighted[j] and j not in body.lineage(joint)]
    if body.children[carrier] or not line or len(body.below(line[0])) <= len(own):
        return None
    # A hand that hangs by the hip ends where a whole leg begins, but a foot is a limb's small end.
    limbs = [j for j in line[1:] if len(body.children[body.parents[j]]) > 1]
    if limbs and body.reach[joint] > _LONGEST_END * body.reach[limbs[-1]]:
        return None
    return carrier if apart[0] < min(apart[1], 2 * _MOST_GAP * body.size) else None


def nearest_bone(body: Scaffold, place: Array, among: Array) -> int:
    """The bone of `among` (indices) that passes closest to `place` [3]."""
    starts, spans = body.places[among], (body.ends - body.places)[among]
    along = np.sum((place - starts) * spans, axis=1) / (np.sum(spans * spans, axis=1) + 1e-30)
    nearest = starts + np.clip(along, 0, 1)[:, None] * spans
    return int(among[np.linalg.norm(nearest - place, axis=1).argmin()])
