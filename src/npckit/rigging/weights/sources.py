"""Which bones heat each vertex: the nearest, unless anatomy says otherwise.

Lengths are fractions of the body's height.
"""

from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array
from npckit.core.rig import Rig
from npckit.rigging.weights.bones import FAR, Bones
from npckit.rigging.weights.cloth import rank_cloth
from npckit.rigging.weights.face import rank_skull
from npckit.rigging.weights.ownership import islands_with_bones, ownership
from npckit.rigging.weights.welded import WeldedMesh


@dataclass(frozen=True, eq=False)
class Sources:
    """Where each welded vertex gets its heat from.

    Attributes:
        joints: [W, J], 1 for the joints of its nearest bones, and else 0.
        ways: [W, 3], from the nearest point of its bone to the vertex.
        distances: [W], to its bone, lengthened where the skin does not face away from it.
        hidden: bool [W], its bone lies behind other skin.
        cloth: bool [W], what a spring chain moves, with the rest of a separate cape or skirt.
        held: [I, J], the fraction of each joint's bone that each island holds and owns.
        foreign: bool [I, J], the joints that an island leaves to a smaller one.
        boned: bool [I], islands that bones heat. The others ride on these.
    """

    joints: Array
    ways: Array
    distances: Array
    hidden: Array
    cloth: Array
    held: Array
    foreign: Array
    boned: Array


def find_sources(welded: WeldedMesh, bones: Bones, rig: Rig) -> Sources:
    """Choose the bones that heat each vertex of `welded`."""
    every = np.arange(len(welded.points))
    plain, distances = _distances(welded, bones)
    held, foreign = ownership(welded, bones, rig)
    ranks = distances * np.where(foreign, FAR, 1)[welded.islands]
    rank_skull(ranks, welded, bones, held, rig)
    cloth = rank_cloth(ranks, welded, bones, plain, held, rig)
    boned = islands_with_bones(welded, held, ranks.argmin(axis=1))
    boned |= np.bincount(welded.islands, cloth) > 0
    nearest = ranks.argmin(axis=1)
    ways = welded.points - bones.nearest(nearest, welded.points)
    hidden = np.zeros(len(ways), dtype=bool)
    for rays, _, met, entering in welded.cast(welded.points, -ways, welded.triangles_of(boned)):
        # The skin under a garment does not hide the bone that both are wrapped round.
        own, bone = welded.islands[rays], nearest[rays]
        layer = (met != own) & (held[met, bone] > 0) & (held[own, bone] > 0)
        hidden[rays[entering & ~layer]] = True

    owners = np.eye(len(rig.skeleton))[bones.joints]
    # Bones that share a joint are equally near to the skin outside their bend.
    tied = ranks <= ranks.min(axis=1, keepdims=True) * 1.0001
    return Sources(
        joints=np.minimum(tied @ owners, 1),
        ways=ways,
        distances=np.where(cloth, plain[every, nearest], distances[every, nearest]),
        hidden=hidden & ~cloth,
        cloth=cloth,
        held=(held * ~foreign) @ (owners / np.maximum(owners.sum(axis=0), 1)),
        foreign=foreign @ owners > 0,
        boned=boned,
    )


def _distances(welded: WeldedMesh, bones: Bones) -> tuple[Array, Array]:
    """Measure distances [W, B]: plain, and lengthened where the skin faces the bone, not away."""
    plain, cosines = np.empty((2, len(bones.joints), len(welded.points)))
    for bone in range(len(plain)):
        ways = welded.points - bones.nearest(bone, welded.points)
        plain[bone] = np.sqrt(np.einsum("ij,ij->i", ways, ways)) + 1e-12
        cosines[bone] = np.einsum("ij,ij->i", ways, welded.normals) / plain[bone]
    return plain.T, (plain / (0.5 * (cosines + 1.001))).T
