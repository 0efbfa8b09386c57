"""Matching joints by name, and carrying over what ears, jaws and props do on their parents."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from npckit.anatomy.body import Body
from npckit.anatomy.joint_names import unprefixed
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.rig import ChainKind
from npckit.motion.retarget.bone_map import JointLink
from npckit.motion.retarget.poses import BodyMotion, moving

# Like rigs have this fraction of the smaller one's joints in common.
_ALIKE = 0.8
# Between unlike rigs, anatomy alone matches these.
_LIMBS: tuple[ChainKind, ...] = ("leg", "arm", "finger", "wing", "fin", "tail", "tentacle")


@dataclass(frozen=True, eq=False)
class Follower:
    """The target's `joint` moves on its parent as the source's `twin` does on the joint `above`.

    `fit` [4] is that of the nearest link above it.
    """

    joint: int
    twin: int
    above: int
    fit: Array

    def bend(self, motion: BodyMotion) -> Array:
        """Find its turn [F, 4] on its parent in the source's `motion`."""
        bend = quat.multiply(motion.bend(self.twin, self.above), self.fit)
        return quat.multiply(quat.inverse(self.fit), bend)

    def slide(self, motion: BodyMotion) -> Array:
        """Find its translation [F, 3] on its parent, at the source's size."""
        return quat.rotate(quat.inverse(self.fit), motion.slide(self.twin, self.above))


def like_rigs(source: Body, target: Body) -> dict[int, int]:
    """Map the target's joints to their namesakes if both are one rig at any proportions."""
    twins, parents = _namesakes(source, target), target.rig.parents
    # Names such as Bone.007 agree by chance, and some rigs have their sides the wrong way round.
    if len(source.rig.legs) != len(target.rig.legs):
        return {}
    legs = zip(source.rig.legs, target.rig.legs, strict=True)
    sides = all(twins.get(own.hip) == other.hip for other, own in legs)
    hanging = sum(twins.get(parents[j]) in source.rig.lineage(twin) for j, twin in twins.items())
    if not source.rig.legs and twins.get(target.pelvis) != source.pelvis:
        return {}
    fewer = min(len(parts_of(source)), len(parts_of(target)))
    return twins if sides and hanging + 1 >= _ALIKE * fewer else {}


def followers(
    source: Body, target: Body, links: Sequence[JointLink], twins: Mapping[int, int]
) -> tuple[list[Follower], list[Follower]]:
    """Find the joints that bend as the source's do, and those that slide as they do.

    A joint beyond the `links` does both if the source has its like in the same place: a namesake, a
    jaw, or the one prop of a hand. Linked joints slide only if they are `twins` on like rigs.
    """
    theirs, ours = source.rig, target.rig
    linked = {link.joint: link for link in links}
    inner = {above for joint in linked for above in ours.lineage(joint)}
    # A leg's length is its own: where the source's stretches, the foot's path shows that.
    stiff = {j for leg in ours.legs for j in (*leg.bones, leg.foot) if j != leg.hip}
    matches = {joint: link.nearest for joint, link in linked.items()} | dict(twins)
    found = dict(twins) or _namesakes(source, target, skipping=_LIMBS)
    for other, own in zip(theirs.of_kind("jaw"), ours.of_kind("jaw"), strict=False):
        # A snake's jaw hangs on a strut, so between unlike rigs the chin's bone leads.
        bones = theirs.below(other.joints[0])[: 1 if twins else None]
        found[own.joints[0]] = max(bones, key=lambda bone: len(source.owned([bone])))
    props = _lone_props(source)
    for driver, joint in _lone_props(target).items():
        if driver in matches and matches[driver] in props:
            found.setdefault(joint, props[matches[driver]])

    bending, sliding, jaws = [], [], {jaw.joints[0] for jaw in ours.of_kind("jaw")}
    for joint in (j for j in moving(target)[1:] if j in found and j not in stiff):
        twin, line = found[joint], ours.lineage(joint)[-2::-1]
        above = next(matches[j] for j in line if j in matches)
        # What the source has between the two must do nothing that a link carries over already.
        between = set(theirs.lineage(twin)) - set(theirs.lineage(above)) - {twin}
        hangs = above in theirs.lineage(twin)[:-1] and between.isdisjoint(matches.values())
        # A shark's jaw hangs from its neck, beside the head that it opens against.
        if hangs or (joint in jaws and above == theirs.head):
            follower = Follower(
                joint, twin, above, next(linked[j].fit for j in line if j in linked)
            )
            if joint not in inner:
                matches[joint] = twin
                bending.append(follower)
            if hangs and (joint not in inner or joint in twins):
                sliding.append(follower)
    return bending, sliding


def parts_of(body: Body) -> list[int]:
    """List the bones and props that go with the pelvis."""
    props = {helper.joint for helper in body.rig.helpers if helper.kind == "prop"}
    return [joint for joint in moving(body) if body.rig.bones[joint] or joint in props]


def _namesakes(source: Body, target: Body, skipping: Sequence[ChainKind] = ()) -> dict[int, int]:
    def named(body: Body) -> dict[str, int]:
        skipped = {joint for chain in body.rig.of_kind(*skipping) for joint in chain.joints}
        return {unprefixed(body.skeleton.names[j]): j for j in parts_of(body) if j not in skipped}

    theirs, ours = named(source), named(target)
    return {joint: theirs[name] for name, joint in ours.items() if name in theirs}


def _lone_props(body: Body) -> dict[int, int]:
    """Map each hand that holds just one prop joint to that."""
    held = {h.joint: h.driver for h in body.rig.helpers if h.kind == "prop"}
    hands, counts = {arm.hand for arm in body.rig.arms}, Counter(held.values())
    return {h: j for j, h in held.items() if h is not None and h in hands and counts[h] == 1}
