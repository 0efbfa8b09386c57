"""Finding out which joints are what, from the shape of a rig, its names and its stated roles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from npckit.anatomy import roles as vocabulary
from npckit.anatomy.backbone import with_backbone
from npckit.anatomy.bearing import Pair, find_front, find_stance, named_share
from npckit.anatomy.labels import label
from npckit.anatomy.limbs import make_arm, make_leg
from npckit.anatomy.neutral import bind_matrices, usual_matrices
from npckit.anatomy.parts import SIDES, Anatomy, Arm, Leg, Side, Vector
from npckit.anatomy.scaffold import Scaffold, rejoined, scaffold_of, weighted_joints
from npckit.anatomy.symmetry import Mirror, find_mirror, find_twins
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.skeleton import Skeleton
from npckit.core.surface import Surface
from npckit.core.transform import AXES

Limb = TypeVar("Limb", Leg, Arm)

# Of the body's size. Shorter twins are eyes, breasts and the like.
_SHORTEST_LIMB = 0.07
_NO_LIMBS = frozenset({"face", "cloth"})
_X, _Y, _Z = np.eye(3)


def anatomy_of(character: Character) -> Anatomy:
    """The parts of `character`. Only a wrong entry in its `roles` is an error."""
    return examine(character)[0]


def examine(character: Character) -> tuple[Anatomy, Scaffold | None]:
    """The anatomy, and the rig in the neutral pose in which it was found, if it has one."""
    skeleton, roles = character.skeleton, vocabulary.stated_roles(character)
    found = Anatomy()
    if character.front:
        found = replace(found, front=_vector(AXES[character.front]), front_reason="it is stated")
    arrays = (
        skeleton.rest_matrices,
        skeleton.inverse_binds,
        *(m.positions for m in character.meshes),
    )
    if not len(skeleton) or not all(np.isfinite(array).all() for array in arrays):
        return found, None
    rivals = _rival_hips(skeleton)
    body, mirror = _neutral(character, roles, rivals)
    twins = find_twins(body, mirror) if mirror else []
    mirror = mirror or Mirror(_X, body.places[body.bones].mean(axis=0), 0.0)
    pairs = [
        pair
        for pair in twins
        if body.reach[list(pair)].min() > _SHORTEST_LIMB * body.size
        and named_share(body, pair, _NO_LIMBS) < 0.5
    ]
    stated = _stated_limbs(character, body, roles, twins)

    stance = find_stance(body, pairs, mirror.normal)
    up, standing = (stance.up, stance.legs) if stance else (_Y, [])
    found = replace(found, up=_vector(up), up_reason="it stands on its legs" if stance else None)
    legs = [make_leg(body, top, "left", up, mirror, {}) for pair in standing for top in pair]
    found = _facing(found, body, pairs, legs, mirror, stated, character.clips)
    found = _with_limbs(found, body, pairs, standing, mirror, stated, roles)
    tops = [top for pair in twins for top in pair] + list(stated.values())
    found = with_backbone(found, body, tops, roles)
    return replace(found, rivals=() if "hips" in roles else rivals), body


def _vector(direction: Array) -> Vector:
    x, y, z = (np.round(direction, 9) + 0.0).tolist()
    return x, y, z


def _rival_hips(skeleton: Skeleton) -> tuple[int, ...]:
    """Joints that are all called the hips but for a prefix, as when a file holds two rigs."""
    named: dict[str, list[int]] = {}
    for joint, said in enumerate(map(label, skeleton.names)):
        if said.part == "hips" and not (said.side or said.control or said.end):
            named.setdefault(said.stem, []).append(joint)
    return next((tuple(joints) for joints in named.values() if len(joints) > 1), ())


def _neutral(
    character: Character, roles: Mapping[str, int], rivals: Sequence[int]
) -> tuple[Scaffold, Mirror | None]:
    """The scaffold in the best of the bind pose, the rest pose and a bare take's mean pose."""
    skeleton, surface = character.skeleton, Surface.of(character)
    weighted = weighted_joints(surface)
    stated = np.isin(np.arange(len(skeleton)), list(roles.values()))
    left_out = np.zeros(len(skeleton), dtype=bool)
    kept = roles.get("hips", rivals[0] if rivals else -1)
    for rival in rivals:
        if rival not in skeleton.lineage(kept) and kept not in skeleton.lineage(rival):
            left_out |= skeleton.subtree(rival) & ~stated
    if not (weighted & ~left_out).any():
        weighted = np.zeros_like(weighted)
    feet = {}
    for prefix in (side + pair for side in SIDES for pair in vocabulary.PAIRS):
        leg = vocabulary.of_limb(roles, prefix, vocabulary.LEG[:3])
        if "Foot" in leg and len(leg) > 1:
            *_, above, foot = leg.values()
            if above not in skeleton.lineage(foot):
                feet[foot] = above

    def posed(matrices: Array) -> tuple[float, Scaffold, Mirror | None]:
        body = scaffold_of(surface, matrices, weighted, stated=stated, left_out=left_out)
        body = rejoined(body, {foot: body.path(above)[-1] for foot, above in feet.items()})
        mirror = find_mirror(body)
        return mirror.fit if mirror else 0.0, body, mirror

    best = posed(skeleton.rest_matrices)
    if (matrices := bind_matrices(skeleton, weighted)) is not None:
        other = posed(matrices)
        best = other if other[0] > best[0] - 0.05 else best
    elif character.clips and not weighted.any():
        other = posed(usual_matrices(skeleton, character.clips))
        best = other if other[0] > best[0] + 0.05 or _is_folded(best[1], other[1]) else best
    return best[1:]


def _is_folded(rest: Scaffold, usual: Scaffold) -> bool:
    """Whether `rest` is no body at all, as in takes whose bones all lie along X until they play."""
    long = np.flatnonzero(rest.bones & (rest.reach > 0.25 * usual.size))
    # Bones that hang apart in use, as a spine and a thigh do, never point one way in a real pose.
    ours, theirs = (unit((body.ends - body.places)[long]) for body in (rest, usual))
    forks = rest.parents[long][:, None] == rest.parents[long]
    return bool(np.any(forks & (ours @ ours.T > 0.9) & (theirs @ theirs.T < -0.5)))


def _stated_limbs(
    character: Character, body: Scaffold, roles: Mapping[str, int], twins: Sequence[Pair]
) -> dict[str, int]:
    """The top joint of each limb with a stated role, by `leftArm`, `left`, `leftFront` and so on."""
    tops = {top for pair in twins for top in pair}
    limbs = {side + "Arm": vocabulary.of_limb(roles, side, vocabulary.ARM) for side in SIDES} | {
        side + pair: vocabulary.of_limb(roles, side + pair, vocabulary.LEG)
        for pair in vocabulary.PAIRS
        for side in SIDES
    }
    found = {}
    for limb, bones in limbs.items():
        if not bones:
            continue
        joints = list(bones.values())
        line = body.lineage(joints[-1])
        if [joint for joint in line if joint in joints] != joints:
            names = ", ".join(f'"{body.skeleton.names[joint]}"' for joint in joints)
            raise NpckitError(
                f"{names} are stated to be one limb, but each does not hang from the one before",
                file=character.source,
                place=f"roles.{limb.removesuffix('Arm')}{list(bones)[-1]}",
                hint="`npckit inspect` shows the joints",
            )
        line = line[: line.index(joints[0]) + 1]
        top = next((joint for joint in line if joint in tops), None)
        while top is None:
            joint = line.pop()
            if len(line) < 2 or len(body.children[line[-1]]) > 1:
                top = joint
        found[limb] = top
    return found


def _facing(
    found: Anatomy,
    body: Scaffold,
    pairs: Sequence[Pair],
    legs: Sequence[Leg],
    mirror: Mirror,
    stated: Mapping[str, int],
    clips: Sequence[Clip],
) -> Anatomy:
    up = np.array(found.up)
    if found.front_reason and abs(np.array(found.front) @ up) < 0.7:
        return found
    leftwards = sum(
        (body.ends[top] - mirror.origin) @ mirror.normal * (1 if limb.startswith("left") else -1)
        for limb, top in stated.items()
    )
    if not pairs or abs(mirror.normal @ up) > 0.75:
        return replace(found, front=_vector(_Z), front_reason=None)
    front, reason = find_front(body, pairs, legs, up, mirror.normal, clips)
    if leftwards:
        front = front * np.sign(np.cross(up, front) @ mirror.normal * leftwards)
        reason = "the joints stated to be left and right"
    return replace(found, front=_vector(front), front_reason=reason)


def _with_limbs(
    found: Anatomy,
    body: Scaffold,
    pairs: Sequence[Pair],
    standing: Sequence[Pair],
    mirror: Mirror,
    stated: Mapping[str, int],
    roles: Mapping[str, int],
) -> Anatomy:
    up, front = np.array(found.up), np.array(found.front)
    sides = SIDES if np.cross(up, front) @ mirror.normal >= 0 else SIDES[::-1]
    legs: list[Leg] = []
    arms: list[Arm] = []
    for limb, top in stated.items():
        side: Side = "left" if limb.startswith("left") else "right"
        if limb.endswith("Arm"):
            own = {role.removeprefix(side): j for role, j in roles.items() if role.startswith(side)}
            arms.append(make_arm(body, top, side, own))
        else:
            bones = vocabulary.of_limb(roles, limb, vocabulary.LEG)
            legs.append(make_leg(body, top, side, up, mirror, bones))

    kinds = {top: limb.endswith("Arm") for limb, top in stated.items()}
    # With the hind legs and the arms both stated, nothing is left to be a front leg.
    spare = [p for p in pairs if p not in standing and kinds.keys().isdisjoint(p)]
    spare = _arms_among(body, spare, [p for p in pairs if p not in spare], up)
    for pair in pairs:
        is_arm = next((kinds[top] for top in pair if top in kinds), pair not in standing)
        for top, side in zip(pair, sides, strict=True):
            if top in kinds or any(joint in kinds for joint in body.below(top)):
                continue
            if not is_arm:
                legs.append(make_leg(body, top, side, up, mirror, {}))
            elif pair in spare or not kinds.keys().isdisjoint(pair):
                arms.append(make_arm(body, top, side, {}))
    hips = np.array([body.places[leg.chain[0]] + body.places[leg.foot] for leg in legs])
    shoulders = np.array([body.places[arm.chain[0]] for arm in arms])
    first = [-1e9 * (not kinds.keys().isdisjoint(body.lineage(a.chain[0]))) for a in arms]
    return replace(
        found,
        legs=_ordered(legs, -hips.reshape(-1, 3) @ front),
        arms=_ordered(arms, first - shoulders.reshape(-1, 3) @ unit(front + 0.5 * up)),
    )


def _arms_among(
    body: Scaffold, spare: Sequence[Pair], known: Sequence[Pair], up: Array
) -> list[Pair]:
    """Those of the `spare` pairs that are arms or wings, and not ears, hair or skirts."""
    arms = []
    for pair in sorted(spare, key=lambda pair: (len(body.lineage(pair[0])), -body.reach[pair[0]])):
        hub, length = body.parents[pair[0]], body.reach[pair[0]]
        fore = [other for other in (*known, *arms) if len(known) + len(arms) > 1 or arms]
        hubs = [int(body.parents[other[0]]) for other in fore]
        # Past the last pair of limbs lie only the neck and the head.
        deepest = max(hubs, key=lambda joint: len(body.lineage(joint)), default=None)
        on_head = (
            deepest is not None
            and deepest in body.lineage(hub)[:-1]
            and (length < 1.2 * max(body.reach[other[0]] for other in fore))
        )
        longest = max(body.reach[other[0]] for other in spare)
        stub = not body.children[pair[0]] and any(body.children[other[0]] for other in spare)
        hips = [other for other in known if body.parents[other[0]] == hub]
        low = any(
            np.linalg.norm(body.places[pair[0]] - body.places[other[0]]) < 0.5 * length
            and (body.ends[pair[0]] - body.places[pair[0]]) @ up < 0
            for other in hips
        )
        if not (on_head or low or length < (0.8 if stub else 0.25) * longest):
            arms.append(pair)
    return arms


def _ordered(limbs: Sequence[Limb], keys: Array) -> tuple[Limb, ...]:
    """`limbs` numbered on each side by rising `keys`."""
    ranked = [limbs[index] for index in np.argsort(keys, kind="stable")]
    numbered = [
        replace(limb, order=order)
        for side in SIDES
        for order, limb in enumerate(limb for limb in ranked if limb.side == side)
    ]
    return tuple(sorted(numbered, key=lambda limb: (limb.order, limb.side)))
