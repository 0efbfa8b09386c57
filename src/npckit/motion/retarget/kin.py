"""One rig at two sets of proportions, whose ears, jaws and capes can be matched by name."""

from collections.abc import Iterable, Sequence

from npckit.anatomy.joint_names import unprefixed
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.motion.retarget.figure import Figure, Motion
from npckit.motion.retarget.links import Link

# The share of the target's bones that must have a twin.
_MOST = 0.8


def followers(source: Figure, target: Figure, driven: Iterable[int]) -> list[Link]:
    """For the ends of the body that nothing drives and that have a twin, parents first.

    A link's `second` is that twin, and its `first` the twin of the joint that it hangs from.
    """
    body, anatomy, twins = target.body, target.rig, _twins(source, target)
    taken = {above for joint in driven for above in body.rig.lineage(joint)}
    # Legs and tails are fitted to the ground afterwards.
    tops = [*anatomy.tail[:1], *(j for leg in anatomy.legs for j in (leg.hip, leg.foot))]
    taken |= {joint for top in tops for joint in body.rig.below(top)}
    links = []
    for joint, twin in twins.items():
        parent = int(target.parents[joint])
        # A joint that hangs loose is an animator's handle, whose turn says little.
        hangs = parent == body.rig.parents[joint] and twins.get(parent) in source.body.rig.lineage(
            twin
        )
        if hangs and joint not in taken:
            links.append(Link(joint, twins[parent], twin))
    return links


def followed(
    target: Figure, links: Sequence[Link], motion: Motion, turns: dict[int, Array]
) -> dict[int, Array]:
    """`turns` [F, 4] by joint, with each of `links` bent as its twin is in `motion`."""
    turns = dict(turns)
    for link in links:
        parent = target.parents[link.joint]
        while parent not in turns:
            parent = target.parents[parent]
        bend = quat.multiply(link.turn(motion), quat.inverse(motion.turns[:, link.first]))
        turns[link.joint] = quat.multiply(bend, turns[parent])
    return turns


def _twins(source: Figure, target: Figure) -> dict[int, int]:
    """The source's joint of the same name for each of the target's; none if the rigs differ."""
    theirs, ours = (
        {unprefixed(figure.character.skeleton.names[joint]): joint for joint in figure.moving}
        for figure in (source, target)
    )
    twins = {joint: theirs[name] for name, joint in ours.items() if name in theirs}
    # Names such as Bone.007 agree by chance, and some rigs have their sides the wrong way round.
    legs = zip(source.rig.legs, target.rig.legs, strict=True)
    alike = all(twins.get(own.hip) == other.hip for other, own in legs)
    return twins if alike and len(twins) >= _MOST * len(target.moving) else {}
