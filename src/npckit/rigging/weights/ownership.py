"""Which bones are whose, in a body of many islands. Lengths are fractions of its height."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.names import words
from npckit.core.rig import Rig
from npckit.rigging.weights.bones import Bones
from npckit.rigging.weights.welded import WeldedMesh

# The fraction of a bone that an island must hold to have a claim to it.
MOSTLY = 0.6
# A sleeve is at most this many times as wide as its arm, and widens by at most the second factor
# along a fifth of the bone.
_SNUG, _TAPER = 2.0, 1.25
# A person's is 0.23. The short one of a plump bird lies in its belly, and should not move that.
_LONG_THIGH = 0.15
# The largest eyeball.
_EYEBALL = 0.2


def ownership(welded: WeldedMesh, bones: Bones, rig: Rig) -> tuple[Array, Array]:
    """Measure the fraction [I, B] of each bone in each island, and mark those that are not its own.

    The joint of an eye has the small islands round it, and none of the face.
    """
    held = bones.held(welded)
    foreign = _foreign_bones(welded, bones, held, rig)
    eyes = np.array(["eye" in words(rig.skeleton.names[joint]) for joint in bones.joints])
    free = (welded.sizes < _EYEBALL) & ~(held[:, ~eyes] >= MOSTLY).any(axis=1)
    offsets = np.abs(bones.heads - welded.boxes.mean(axis=1, keepdims=True)).max(axis=2)
    balls = eyes & free[:, None] & (offsets < 0.6 * welded.sizes[:, None])
    foreign = np.where(balls.any(axis=1, keepdims=True), ~balls, foreign | eyes)
    return np.where(balls, 1.0, held), foreign


def _foreign_bones(welded: WeldedMesh, bones: Bones, held: Array, rig: Rig) -> Array:
    """Mark, bool [I, B], bones that belong to a smaller island, such as an arm set into a trunk.

    Clothes share the bones that they are worn on.
    """
    volumes = np.prod(welded.boxes[:, 1] - welded.boxes[:, 0], axis=1)
    thighs = np.isin(bones.joints, [leg.hip for leg in rig.legs])
    # Trousers are not set into the trunk, as one leg may be: they are part of it.
    trousers = (held[:, thighs] >= MOSTLY).sum(axis=1) > 1
    foreign = np.zeros(held.shape, dtype=bool)
    for island in np.flatnonzero(held.any(axis=1)).tolist():
        smaller = ~trousers & (volumes < volumes[island] / 2)
        claims = smaller[:, None] & (held >= np.maximum(held[island], MOSTLY))
        claimed = claims.any(axis=0)
        # A skull keeps the bone that it holds most of, though that runs on into a snout.
        claimed &= (held[island] < max(held[island].max(), MOSTLY)) | (held[island] == 1)
        for bone in np.flatnonzero(claimed & (held[island] > 0)).tolist():
            outer = bones.radii(bone, welded, island)
            inner = bones.radii(bone, welded, claims[:, bone].argmax())
            robe = thighs[bone] and len(rig.legs) == 2 and _is_robe(welded, island, bones, bone)
            claimed[bone] = not (robe or _is_sleeve(outer, inner))
        for arm in rig.arms:
            if claimed[bones.joints == arm.shoulder].any():
                claimed |= bones.joints == arm.collar
        if held[island, ~claimed].any():
            foreign[island] = claimed
    return foreign


def _is_sleeve(outer: Array, inner: Array) -> bool:
    """Tell from their radii [S] along a bone whether one island is a sleeve round another.

    It fits closely, and is either a tube or all that covers the joint.
    """
    snug = outer < _SNUG * min(np.median(inner), 1)
    even = np.maximum(outer[1:], outer[:-1]) < _TAPER * np.minimum(outer[1:], outer[:-1])
    return bool(np.any(snug[1:] & even) or (snug.any() and np.isinf(inner[0])))


def _is_robe(welded: WeldedMesh, island: int, bones: Bones, thigh: int) -> bool:
    """Tell whether `island` hangs past the knee of a `thigh` that is long enough to kick it."""
    beyond = (welded.points[welded.islands == island] - bones.tails[thigh]) @ bones.spans[thigh]
    return bool(np.linalg.norm(bones.spans[thigh]) > _LONG_THIGH and beyond.max() > 0)


def islands_with_bones(welded: WeldedMesh, held: Array, nearest: Array) -> Array:
    """Mark, bool [I], islands that hold a bone, or are the skin of one that no island holds.

    The latter are flat wings, and panels that close a body only together. `nearest` [W] is each
    vertex's bone.
    """
    homeless = held.max(axis=0) == 0
    boned: Array = (held.max(axis=1) > 0) | (welded.island_means(homeless[nearest]) > 0.25)
    return boned
