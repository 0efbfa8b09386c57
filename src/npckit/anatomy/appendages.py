"""Naming the joints that the trunk and limbs leave over: a jaw, springs and helpers."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.limbs import ordered
from npckit.core.arrays import unit
from npckit.core.rig import SIDES, STATED, Arm, Chain, ChainKind, Helper, Leg, Limb, Rig

# Of a bone's length, and of the body's size: a joint this near a bone, or a joint, is on it.
_IN_LINE, _ON_JOINT = 0.02, 0.01
# A branch with this many bones, or more, that is no limb and has a twin is a tentacle.
_TENTACLE_BONES = 5


def with_appendages(body: Body, jaw: int | None) -> Rig:
    """Complete the rig of `body`, which has its trunk and limbs. `jaw` is that joint, if stated."""
    rig = body.rig
    limbs = [chain for chain in rig.chains if isinstance(chain, Limb)]
    helpers = [helper for limb in limbs for helper in _along_limb(body, limb)]
    taken = {joint for chain in rig.chains for joint in chain.joints}
    taken |= {joint for each in taken for joint in rig.lineage(each)}
    taken |= {helper.joint for helper in helpers}
    ends = [leg.foot for leg in rig.legs] + [chain.joints[0] for chain in rig.of_kind("finger")]
    taken |= {joint for end in ends for joint in rig.below(end)}
    hands = {arm.joints[-1] for arm in rig.arms}

    chains = [] if (found := _jaw(body, taken, jaw)) is None else [found]
    taken |= {joint for chain in chains for joint in rig.below(chain.joints[0])}
    for joint in (joint for joint in rig.below(-1) if joint not in taken and rig.chains):
        line, parent = body.path(joint), int(rig.parents[joint])
        parts = {body.labels[each].part for each in line}
        skin = (body.weighted & ~body.skeleton.helpers)[line].any()
        if parent in hands and body.weighted.any() and (body.labels[joint].control or not skin):
            helpers += [Helper(each, "prop", int(rig.parents[each])) for each in rig.below(joint)]
            taken.update(rig.below(joint))
        elif "tentacle" in parts or "dangling" in parts or (skin and line[1:] and parts == {""}):
            across = (body.ends[line[-1]] - body.places[parent])[0] / (body.reach[joint] + 1e-12)
            side = SIDES[bool(across < 0)] if abs(across) > 0.1 else None
            long = side and len(line) >= _TENTACLE_BONES and "dangling" not in parts
            on_trunk = parent == rig.pelvis or parent in rig.spine
            kind: ChainKind = "tentacle" if "tentacle" in parts or (long and on_trunk) else "spring"
            own = [each for each in line if not (skin and body.skeleton.helpers[each])]
            chains.append(Chain(kind, tuple(own), side))
            taken.update(line)
    chains = ordered(chains, [-body.places[chain.joints[0], 2] for chain in chains])
    return replace(rig, chains=(*rig.chains, *chains)).with_helpers([*_boneless(body), *helpers])


def _jaw(body: Body, taken: set[int], stated: int | None) -> Chain | None:
    """Find the jaw: so named, or the lowest bone that leaves the head straight forwards."""
    rig, head = body.rig, body.rig.head
    if head is None and rig.pelvis is not None and body.labels[rig.pelvis].part == "head":
        head = rig.pelvis  # a serpent that is rigged from its skull backwards
    if stated is not None:
        return Chain("jaw", (stated,), evidence=STATED)
    free = [joint for joint in rig.below(-1) if joint not in taken]
    named = [joint for joint in free if body.labels[joint].part == "jaw"]
    if named or head is None:
        return Chain("jaw", (named[0],)) if named else None
    bones = body.ends - body.places
    options = [
        joint
        for joint in free
        if rig.parents[joint] in (head, *rig.neck[-1:])
        and body.weighted[joint]
        and (not body.labels[joint].part or body.labels[joint].stem.startswith("mouth"))
        and abs(body.ends[joint, 0] - body.places[head, 0]) < _ON_JOINT * body.extent
        and unit(bones[joint])[2] > (0 if body.labels[joint].part else 0.5)
        and body.ends[joint, 1] < min(body.places[head, 1], body.ends[head, 1] + 1e-9)
    ]
    return Chain("jaw", (min(options, key=lambda j: body.ends[j, 1]),)) if options else None


def _along_limb(body: Body, limb: Limb) -> Iterator[Helper]:
    """Find the twist joints and segments of each bone of `limb`."""
    end = limb.foot if isinstance(limb, Leg) else limb.hand if isinstance(limb, Arm) else None
    pivots = {limb.joints[0], *(hinge.joint for hinge in limb.hinges), end}
    stops = [index for index, joint in enumerate(limb.joints) if joint in pivots]
    for first, last in pairwise(stops if limb.kind != "wing" else ()):
        start, inner = limb.joints[first], limb.joints[first:last]
        bone = body.places[limb.joints[last]] - body.places[start]
        beside = [
            joint
            for each in inner
            for child in body.rig.children[each]
            if child not in limb.joints
            for joint in body.rig.below(child)
        ]
        for joint in (*inner[1:], *beside):
            offset = body.places[joint] - body.places[start]
            along = float(offset @ bone / (bone @ bone + 1e-30))
            off = np.linalg.norm(offset - along * bone) / (np.linalg.norm(bone) + 1e-12)
            rides = off < _IN_LINE and joint in beside and _IN_LINE < along < 1 - _IN_LINE
            if body.labels[joint].part == "twist" or rides:
                driver = start if first == 0 else limb.joints[last]
                yield Helper(joint, "twist", driver, round(float(np.clip(along, 0, 1)), 4))
            elif off < _IN_LINE and joint in inner:
                yield Helper(joint, "segment", start)


def _boneless(body: Body) -> Iterator[Helper]:
    """Tell end markers, prop joints and controls apart, among the joints that are no bones."""
    rig, skeleton = body.rig, body.skeleton
    bones = np.flatnonzero(rig.bones)
    flesh = {joint for chain in rig.chains for joint in rig.below(chain.joints[0])}
    for joint in np.flatnonzero(~rig.bones).tolist():
        parent, said = int(skeleton.parents[joint]), body.labels[joint]
        at_tip = parent in flesh and not rig.children[parent]
        gaps = np.linalg.norm(body.places[bones] - body.places[joint], axis=1)
        if said.end or (at_tip and not said.control and len(skeleton.children[parent]) == 1):
            yield Helper(joint, "end", None if parent < 0 else parent)
        elif said.part == "prop" or (parent in flesh and not said.control):
            yield Helper(joint, "prop", None if parent < 0 else parent)
        else:
            sits = len(bones) and gaps.min() < _ON_JOINT * body.extent
            yield Helper(joint, "control", int(bones[gaps.argmin()]) if sits else None)
