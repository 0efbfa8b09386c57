"""Deciding which branches are legs, arms, wings and fins: by their roles, else clips and shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from npckit.anatomy import roles as vocabulary
from npckit.anatomy.body import Body
from npckit.anatomy.limbs import is_blade, make_arm, make_leg, make_wing, ordered
from npckit.anatomy.symmetry import Mirror, Pair
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.rig import SIDES, Arm, Chain, ChainKind, Evidence, Leg, Limb, Rig, Side


@dataclass(frozen=True)
class Branch:
    """A limb from its `top` joint, before it is divided into bones.

    Attributes:
        bones: the joints that its roles give, by the role less its side and pair.
        side: as stated; None leaves that to where it is.
        twin: the top of the branch that mirrors it, where shape found one.
    """

    top: int
    kind: ChainKind
    evidence: Evidence
    bones: Mapping[str, int]
    side: Side | None = None
    twin: int | None = None


def role_branches(
    character: Character, body: Body, roles: Mapping[str, int], why: Evidence, twins: Sequence[Pair]
) -> list[Branch]:
    """Find each limb that has one of `roles`. Joints that make no limb are an error."""
    tops = {top for pair in twins for top in pair}
    found = []
    for (kind, pair, parts), side in product(vocabulary.LIMBS, SIDES):
        prefix = side + pair
        bones = vocabulary.of_limb(roles, prefix, parts)
        if not bones:
            continue
        joints = list(bones.values())
        line = body.rig.lineage(joints[-1])
        if [joint for joint in line if joint in joints] != joints:
            names = ", ".join(f'"{body.skeleton.names[joint]}"' for joint in joints)
            raise NpckitError(
                f"{names} are stated to be one limb, but each does not hang from the one before",
                file=character.source,
                place=f"roles.{prefix}{list(bones)[-1]}",
                hint="`npckit inspect` shows the joints",
            )
        line = line[: line.index(joints[0]) + 1]
        top = next((joint for joint in line if joint in tops), None)
        while top is None:
            joint = line.pop()
            if len(line) < 2 or len(body.rig.children[line[-1]]) > 1:
                top = joint
        if (
            body.labels[top].control
            and body.weighted.any()
            and not body.weighted[body.rig.below(top)].any()
        ):
            raise NpckitError(
                f'"{body.skeleton.names[top]}" is an animator\'s handle, and no limb',
                file=character.source,
                place=f"roles.{prefix}{list(bones)[-1]}",
                hint="state the joint that moves the skin or, for a detached foot, its shin too",
            )
        if kind == "arm":
            bones |= vocabulary.of_limb(roles, side, vocabulary.FINGER_BONES)
        stated = side if why.basis == "stated" else None
        found.append(Branch(top, kind, why, bones, stated))
    return found


def shape_branches(
    body: Body,
    pairs: Sequence[Pair],
    legs: Mapping[Pair, Evidence],
    known: Sequence[Branch],
    up: Array,
    ahead: Array,
) -> list[Branch]:
    """Find the limbs among `pairs` that are not `known` by a role. Some are known to be `legs`.

    The body's length lies along `ahead` [3], one way or the other.
    """
    roles = {branch.top: branch for branch in known}
    spare = [pair for pair in pairs if pair not in legs and roles.keys().isdisjoint(pair)]
    arms = _arms_among(body, spare, [pair for pair in pairs if pair not in spare], up)
    count = len(
        {*(top for pair in legs for top in pair), *(b.top for b in known if b.kind == "leg")}
    )
    found: list[Branch] = []
    for pair in pairs:
        if twin := next((roles[top] for top in pair if top in roles), None):
            kind, why = twin.kind, twin.evidence
        elif pair in legs:
            kind, why = "leg", legs[pair]
        elif pair in arms:
            kind, why = _free_kind(body, pair, ahead, count, len(arms))
        else:
            continue
        free = (top for top in pair if roles.keys().isdisjoint(body.rig.below(top)))
        found += (Branch(top, kind, why, {}, twin=sum(pair) - top) for top in free)
    return found


def with_limbs(found: Rig, body: Body, branches: Sequence[Branch], mirror: Mirror) -> Rig:
    """Give `found`, which has its axes, the chains of `branches`."""
    up, front = np.array(found.up), np.array(found.front)
    leftwards = np.sign(np.cross(up, front) @ mirror.normal) or 1
    chains: list[Chain] = []
    models: dict[int, Mapping[str, int]] = {}
    for branch in branches:
        top, bones = branch.top, branch.bones
        side = branch.side or SIDES[bool(mirror.side_of(body, top) * leftwards < 0)]
        if branch.twin in models:
            bones = _mirrored(body, mirror, models[branch.twin], (branch.twin, top))
        if branch.kind == "leg":
            leg = make_leg(body, top, side, up, mirror, bones)
            # Twin legs start at the same joint, however close the call was.
            made: list[Chain] = [leg]
            models[top] = bones or ({"UpperLeg": leg.hip} if leg.knee and not leg.detached else {})
        elif branch.kind == "arm":
            made = make_arm(body, top, side, bones)
            models[top] = {role: j for role, j in bones.items() if role in vocabulary.ARM}
        else:
            made = make_wing(body, top, side, branch.kind, mirror)
        chains += (replace(chain, evidence=branch.evidence) for chain in made)

    def rank(limb: Chain) -> float:
        place = body.places[limb.joints[0]]
        if isinstance(limb, Leg):
            return float(-(place + body.places[limb.foot]) @ (front + 0.01 * up))
        return float(-place @ unit(front + 0.5 * up) - 1e9 * (limb.evidence.basis != "shape"))

    limbs = [chain for chain in chains if isinstance(chain, Limb)]
    fingers = [chain for chain in chains if not isinstance(chain, Leg | Arm)]
    return replace(found, chains=(*ordered(limbs, [*map(rank, limbs)]), *fingers))


def _mirrored(body: Body, mirror: Mirror, bones: Mapping[str, int], pair: Pair) -> dict[str, int]:
    """Find the twins of `bones`, which lie below the first of `pair`, below the second."""
    theirs, ours = (
        {j: len(body.rig.lineage(j)) - len(body.rig.lineage(top)) for j in body.rig.below(top)}
        for top in pair
    )
    found = {}
    for role, joint in bones.items():
        if alike := [j for j, depth in ours.items() if depth == theirs.get(joint)]:
            gaps = np.linalg.norm(body.places[alike] - mirror.image(body.places[joint]), axis=1)
            found[role] = alike[gaps.argmin()]
    # Twins that are built differently have each their own joints.
    lineage = body.rig.lineage([*found.values(), pair[1]][len(found) - 1])
    return found if len(found) == len(bones) and set(found.values()) <= set(lineage) else {}


def _free_kind(
    body: Body, pair: Pair, ahead: Array, legs: int, rivals: int
) -> tuple[ChainKind, Evidence]:
    """Tell an arm from a wing or a fin, which are blades. Only a wing could bear the body.

    The body has so many `legs`, and so many pairs of free limbs, its `rivals`.
    """
    kinds: tuple[ChainKind, ...] = ("wing", "fin", "tentacle")
    for kind in kinds:
        if body.named_fraction(pair, {kind}) > 0.4:
            return kind, Evidence("shape", f"it bears no weight, and is called a {kind}")
    length = np.ptp(body.joint_vertices(body.rig.below(-1)) @ ahead)
    short = body.reach[pair[0]] / (length + 1e-12)
    if not all(is_blade(body, top, likely_arm=(legs, rivals) == (2, 1)) for top in pair):
        stub = not legs and short < 0.25
        return "fin" if stub else "arm", Evidence(
            "shape", "it bears no weight", "arm" if stub else None
        )
    if legs or short > 0.5:
        return "wing", Evidence("shape", "it is a long blade", None if legs else "fin")
    return "fin", Evidence("shape", "it is a short blade on a legless body", "wing")


def _arms_among(body: Body, spare: Sequence[Pair], known: Sequence[Pair], up: Array) -> list[Pair]:
    """Pick those of the `spare` pairs that are limbs, and not ears, hair or skirts."""
    rig, reach = body.rig, body.reach
    arms: list[Pair] = []
    for pair in sorted(spare, key=lambda pair: (len(rig.lineage(pair[0])), -reach[pair[0]])):
        top, hub, length = pair[0], rig.parents[pair[0]], reach[pair[0]]
        fore = [other for other, _ in (*known, *arms) if len(known) + len(arms) > 1 or arms]
        # Past the last pair of limbs lie only the neck and the head.
        deepest = max(
            (rig.parents[j] for j in fore), key=lambda j: len(rig.lineage(j)), default=None
        )
        on_head = deepest in rig.lineage(hub)[:-1] and length < 1.2 * reach[fore].max()
        on_head &= body.named_fraction(pair, {"arm", "lowerArm"}) == 0
        stub = not rig.children[top] and any(rig.children[other] for other, _ in spare)
        short = length < (0.8 if stub else 0.25) * max(reach[other] for other, _ in spare)
        skirt = (body.ends[top] - body.places[top]) @ up < 0 and any(
            np.linalg.norm(body.places[top] - body.places[hip]) < 0.5 * length
            for hip, _ in known
            if rig.parents[hip] == hub
        )
        if not (on_head or skirt or short) or body.named_fraction(pair, {"wing", "fin"}) > 0.4:
            arms.append(pair)
    return arms
