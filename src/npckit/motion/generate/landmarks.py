"""The vertices by which a style is measured, and those of a rigid region."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array
from npckit.core.intent import Region
from npckit.motion.generate.puppet import Puppet

# Fewer vertices than this do not show how a trunk is turned.
_FEWEST = 8


@dataclass(frozen=True, eq=False)
class Landmark:
    """`vertices` that are measured against the joint `parent`."""

    name: str
    vertices: Array
    parent: int


def trunk(puppet: Puppet) -> Array:
    """The vertices of the pelvis and spine or, where those are too few, of all but the limbs."""
    shares = puppet.shares(puppet.trunk_joints)
    for least in (0.9, 0.5):
        own = np.flatnonzero(shares > least)
        if len(own) >= max(_FEWEST, 0.3 * np.sum(shares > 0.5)):
            return own
    limbs = [puppet.below(puppet.shoulder(arm)) for arm in puppet.arms]
    limbs += [puppet.below(j) for limb in puppet.limbs for j in (limb.leg.hip, limb.leg.foot)]
    everything = np.arange(len(puppet.vertices))
    rest = np.setdiff1d(everything, np.concatenate([everything[:0], *limbs]))
    return rest if len(rest) >= _FEWEST else everything


def chest(puppet: Puppet) -> Array:
    """The upper half of an upright trunk, or the front half of a level one."""
    own = trunk(puppet)
    along = puppet.vertices[own, 2 if puppet.on_all_fours else 1]
    half: Array = own[along >= np.median(along)]
    return half


def shell(puppet: Puppet, regions: Iterable[Region] = ()) -> Array:
    """The region of that name, or else the upper half of what only the trunk's joints move."""
    for region in regions:
        if region.name == "shell":
            return region_vertices(puppet, region)
    own = np.flatnonzero(puppet.shares(puppet.trunk_joints) > 0.999)
    heights = puppet.vertices[own, 1]
    return own[heights >= np.median(heights)] if len(own) >= 2 * _FEWEST else own[:0]


def muzzle(puppet: Puppet) -> Landmark | None:
    """The front of the head, against the chest."""
    head = puppet.rig.head
    if head is None or head == puppet.pelvis or not len(own := puppet.below(head)):
        return None
    ahead = puppet.vertices[own, 2]
    front = own[ahead >= ahead.max() - 0.2 * np.ptp(ahead)]
    return Landmark(puppet.skeleton.names[head], front, puppet.chest)


def hands(puppet: Puppet) -> list[Landmark]:
    """The far end of each of the first pair of arms or wings, against the joint that bears it."""
    return [
        Landmark(
            puppet.skeleton.names[arm.joints[-1]],
            puppet.far_end(arm),
            int(puppet.skeleton.parents[puppet.arm_line(arm)[0]]),
        )
        for arm in puppet.arms
        if arm.order == 0
    ]


def region_vertices(puppet: Puppet, region: Region) -> Array:
    """What `region` takes of a puppet in its bind pose."""
    joint = puppet.skeleton.index(region.joint)
    if region.box is None:
        return puppet.owned([joint])
    shares = (puppet.vertices - [0, puppet.floor, 0]) / puppet.height
    return np.flatnonzero(np.all((shares >= region.box[0]) & (shares <= region.box[1]), axis=1))


def stiffened(puppet: Puppet, vertices: Array, joint: int) -> set[int]:
    """The joints of the back and the tail's base that would bend `vertices` from `joint`."""
    surface, skeleton, anatomy = puppet.body.surface, puppet.skeleton, puppet.rig
    moving = np.unique(surface.joints[vertices][surface.weights[vertices] > 0.001])
    own = set(skeleton.lineage(joint))
    between = {
        j for each in moving[moving < len(skeleton)] for j in own ^ set(skeleton.lineage(each))
    }
    # A region that a neck or a head bends is weighted wrongly, and its gate should say so.
    return between & {*anatomy.spine, *anatomy.tail[:1]}
