"""Finding the pelvis, spine, neck, head and tail among the joints that have no twin."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.core.rig import SHAPE, STATED, Chain, ChainKind, Rig


def with_backbone(found: Rig, body: Body, paired: Sequence[int], roles: Mapping[str, int]) -> Rig:
    """Give `found`, which has its limbs and axes, its trunk. `paired` are the tops of all twins."""
    aside = {joint for top in paired for joint in body.rig.below(top)}
    trunk = [joint for joint in body.rig.below(-1) if joint not in aside]
    if not trunk:
        return found
    hips = [leg.hip for leg in found.legs]
    crown = roles.get("head", _crown(found, body, trunk))
    line = body.rig.lineage(crown)
    pelvis = roles.get("hips", _pelvis(body, line, hips))
    line = line[line.index(pelvis) + 1 :] if pelvis in line else line
    chest = _chest(found, body, line)
    head = roles["head"] if "head" in roles else _head(body, line[chest:])
    line = line[: line.index(head)] if head in line else line
    necks = [j for j in line if roles.get("neck") == j] or [
        j for j in line if body.labels[j].part == "neck"
    ]
    chests = [line.index(roles[r]) + 1 for r in ("chest", "upperChest") if roles.get(r) in line]
    split = line.index(necks[0]) if necks else chest
    split = split if "neck" in roles else max([min(split, chest or split), *chests])
    tail = body.path(roles["tail"]) if "tail" in roles else _tail(found, body, trunk, crown, pelvis)
    parts: dict[ChainKind, Sequence[int]] = {
        "spine": [pelvis, *line[:split]],
        "neck": line[split:],
        "head": [] if head is None else [head],
        "tail": tail,
    }
    why = {kind: STATED if kind.replace("spine", "hips") in roles else SHAPE for kind in parts}
    chains = (Chain(kind, tuple(own), evidence=why[kind]) for kind, own in parts.items() if own)
    root = roles.get("root", _root(found, body, pelvis))
    return replace(found, chains=(*chains, *found.chains), root=root, pelvis=pelvis)


def _crown(found: Rig, body: Body, trunk: Sequence[int]) -> int:
    """Find a joint at or beyond the head."""
    named = [j for j in trunk if body.labels[j].part == "head" and not body.labels[j].control]
    if named:
        return max(named, key=lambda joint: len(body.rig.below(joint)))
    front = np.array(found.front)
    forwards = np.array(found.up) * (1 if len(found.legs) <= 2 else 0.3) + front * 0.7
    bones = [joint for joint in trunk if not body.skeleton.helpers[joint]] or trunk
    return max(bones, key=lambda j: float((body.places[j] + body.ends[j]) @ forwards))


def _pelvis(body: Body, line: Sequence[int], hips: Sequence[int]) -> int:
    shared = [joint for joint in line if all(joint in body.rig.lineage(hip) for hip in hips)]
    # 3ds Max hangs the thighs from the spine, so a joint above theirs may be the real one.
    fleshed = [joint for joint in shared if body.weighted[joint]]
    if fleshed:
        on_ground = hips and fleshed[0] == line[0] and len(fleshed) > 1
        far = on_ground and body.reach[hips[0]] < 2 * np.linalg.norm(
            body.places[fleshed[0]] - body.places[fleshed[1]]
        )
        return fleshed[1] if far else fleshed[0]
    named = [joint for joint in shared if body.labels[joint].part == "hips"]
    if named:
        return named[-1]
    if shared and hips:
        options = [shared[-1], *(j for j in shared[-2:-1] if len(body.rig.children[j]) == 1)]
        apart = np.linalg.norm(body.places[options] - body.places[list(hips)].mean(axis=0), axis=1)
        return options[-1] if apart[-1] < 0.5 * apart[0] else options[0]
    return next((joint for joint in line if len(body.rig.children[joint]) > 1), line[0])


def _chest(found: Rig, body: Body, line: Sequence[int]) -> int:
    """Count the joints of `line` that are spine: up to the one that bears the front limbs."""
    fore = [arm.shoulder for arm in found.free_limbs[:2]]
    fore = fore or [leg.hip for leg in found.legs[:2] if len(found.legs) > 2]
    if not fore or not line:
        return len(line) // 2 if found.legs else 0
    bearers = [index for index, joint in enumerate(line) if joint in body.rig.lineage(fore[0])]
    if bearers:
        return bearers[-1] + 1
    middles = (body.places[list(line)] + body.ends[list(line)]) / 2
    nearest = int(np.linalg.norm(middles - body.places[fore].mean(axis=0), axis=1).argmin())
    return min(nearest + 1, len(line) - 1)


def _head(body: Body, line: Sequence[int]) -> int | None:
    """Pick the head from `line`: the joint so named, the most detailed, or the first to fork."""
    if not line:
        return None
    if body.labels[line[-1]].part == "head":
        return line[-1]
    if len(body.cloud[1]):
        counts = np.bincount(body.cloud[1], minlength=len(body.rig.parents))
        counts[line[-1]] = counts[body.rig.below(line[-1])].sum()
        if line[1:] and body.reach[line[-1]] < body.reach[line[-2]] / 3:
            # A marker on the crown or the nose may carry some of the head's skin.
            counts[line[-2:]] = counts[line[-2:]].sum(), 0
        return [joint for joint in line if counts[joint] >= 0.9 * counts[list(line)].max()][-1]
    return next((joint for joint in line if len(body.rig.children[joint]) > 1), line[-1])


def _tail(found: Rig, body: Body, trunk: Sequence[int], crown: int, pelvis: int) -> list[int]:
    """Find the longest line that leaves the hind part of the trunk backwards."""
    rig, legs = body.rig, found.legs
    # Fins may grow from a swimmer's tail.
    limbs = [limb.joints[0] for limb in (*legs, *found.free_limbs)] if legs else []
    bearing = {joint for each in (crown, *limbs) for joint in rig.lineage(each)}
    hips = body.places[[leg.hip for leg in legs[-2:]] or [pelvis]].mean(axis=0)
    back = -np.array(found.front) - (0 if legs else np.array(found.up))
    near = np.linalg.norm(body.ends[crown] - hips) / 2 if legs else np.inf
    tails = []
    for top in (j for j in trunk if j not in bearing and rig.parents[j] in bearing):
        own = [joint for joint in rig.below(top) if joint in trunk]
        line = rig.lineage(max(own, key=lambda j: (len(rig.lineage(j)), body.reach[j])))
        line = body.path(top) if legs else line[line.index(top) :]
        parts = {body.labels[joint].part for joint in line}
        behind = (body.ends[line[-1]] - hips) @ back > 0.25 * body.reach[top]
        if np.linalg.norm(body.places[top] - hips) < near and (
            "tail" in parts
            or (behind and parts.isdisjoint({"dangling", "face"}) and (legs or line[1:]))
        ):
            tails.append(line)
    return max(tails, key=lambda line: float(body.reach[line[0]]), default=[])


def _root(found: Rig, body: Body, pelvis: int) -> int | None:
    skeleton = body.skeleton
    # A control that sits in the hips and bobs with them is no root.
    apart = 0.3 * body.reach[found.legs[0].hip] if found.legs else 0.0
    above = [
        joint
        for joint in skeleton.lineage(pelvis)[:-1]
        if not body.weighted[joint]
        and skeleton.subtree(joint)[body.weighted].all()
        and np.linalg.norm(body.places[joint] - body.places[pelvis]) >= apart
    ]
    return min(above, key=lambda joint: bool(skeleton.helpers[joint]), default=None)
