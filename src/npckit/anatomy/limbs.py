"""Dividing a branch of the skeleton into the bones of a leg, an arm or a wing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar, get_args

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.joint_names import ARM_PARTS, FINGERS
from npckit.anatomy.roles import KNUCKLES
from npckit.anatomy.symmetry import Mirror
from npckit.core.arrays import Array, unit
from npckit.core.rig import SIDES, Arm, Chain, ChainKind, Leg, Side

# Of the hip's height. Below the first a joint is an ankle, and below the second it is one if the
# bone after it lies flat; a hock is as high, but stands.
_ANKLE, _HIGH_ANKLE = 0.22, 0.45
# The cosine of the least bend that tells a joint from a twist bone in line with its limb.
_BENT = np.cos(np.radians(8))
_DEAD_STRAIGHT = np.cos(np.radians(1))
# A bone that starts this much nearer to the centre line than it ends only leads out to a limb.
_ON_THE_TRUNK = 0.15
# A blade is this thin for its width: across each bone, and as a whole.
_FLAT = 0.45

_C = TypeVar("_C", bound=Chain)


def make_leg(
    body: Body, top: int, side: Side, up: Array, mirror: Mirror, stated: Mapping[str, int]
) -> Leg:
    """Make the leg in the branch from `top`, with the joints `stated` for it by `roles.LEG`."""
    moved = (j for j in body.rig.below(top)[1:] if body.rig.parents[j] != body.skeleton.parents[j])
    loose = [joint for joint in moved if body.reach[joint] < body.reach[top] / 2][:1]
    whole = _line(body, top, stated or dict(zip(["Foot"], loose, strict=False)))
    if "LowerLeg" not in stated and _is_one_piece(body, whole):
        return Leg("leg", (top,), side=side, foot=top)
    line = _pivots(body, whole, [*stated.values(), *loose])
    start = line.index(stated["UpperLeg"]) if "UpperLeg" in stated else 0
    shin = line.index(stated["LowerLeg"]) if "LowerLeg" in stated else start
    loose = [joint for joint in loose if joint in line[shin + 1 :]]
    last = stated.get("Foot", loose[0] if loose else line[-1])
    bound = line.index(stated.get("LowerLeg", last))
    while (
        "UpperLeg" not in stated
        and start + 1 < bound
        and _is_collar(body, line[start:], up, mirror)
    ):
        start += 1
    collar, line = line[start - 1] if start else None, line[start:]
    if "Foot" not in stated and not loose:
        # A knee that is dead straight may have passed for a segment.
        split = whole.index(line[1]) - whole.index(line[0]) > 1 if len(line) > 1 else False
        after = line.index(stated["LowerLeg"]) + 1 if "LowerLeg" in stated else 2 - split
        last = _ankle(body, line, after, up)
    detached = bool(loose) and loose[0] in line[1 : line.index(last) + 1]
    foot, joints = loose[0] if detached else last, whole[whole.index(line[0]) :]
    knee = stated.get("LowerLeg", _knee(body, joints[: joints.index(foot) + (not detached)], foot))
    return Leg(
        "leg", tuple(joints), side=side, collar=collar, foot=foot, knee=knee, detached=detached
    )


def _pivots(body: Body, line: list[int], kept: Collection[int]) -> list[int]:
    """Leave out of a long `line` the joints that only divide a straight bone into segments."""
    if len(line) < 6:
        return line
    bones = np.diff(body.places[line], axis=0, append=body.ends[line[-1:]])
    lengths = np.linalg.norm(bones, axis=1)
    straight = np.sum(unit(bones[:-1]) * unit(bones[1:]), axis=1) > _DEAD_STRAIGHT
    even = np.abs(np.diff(lengths)) < 0.02 * lengths[1:]
    return line[:1] + [
        joint
        for joint, in_line, as_long in zip(line[1:], straight, even, strict=True)
        if joint in kept or not (in_line and (as_long or body.labels[joint].part == "twist"))
    ]


def _line(body: Body, top: int, stated: Mapping[str, int]) -> list[int]:
    """List the longest line from `top` that passes through the `stated` joints."""
    lineage = body.rig.lineage([top, *stated.values()][-1])
    return lineage[lineage.index(top) : -1] + body.path(lineage[-1])


def _is_one_piece(body: Body, line: Sequence[int]) -> bool:
    """Tell whether all of `line` turns about one point, as a block limb and its shoe or armour do.

    Bent as a shin or a forearm, such a shell would leave its limb.
    """
    return bool(np.ptp(body.places[list(line)], axis=0).max() <= 1e-3 * body.reach[line[0]])


def _is_collar(body: Body, line: Sequence[int], up: Array, mirror: Mirror) -> bool:
    """Tell whether the first bone only leads from the trunk out to the hip."""
    first, second = body.places[list(line[:2])]
    bone, onward = second - first, body.ends[line[-1]] - second
    length, descent = np.linalg.norm(bone) / (body.reach[line[1]] + 1e-12), -unit(bone) @ up
    inner, outer = np.abs(mirror.across(np.array([first, second])))
    if length < 0.03 or (body.labels[line[0]].part == "collar" and descent < 0.7):
        return True
    if inner < _ON_THE_TRUNK * outer or (length < 0.2 and descent < 0.7):
        return True
    steepest = 0.7 if inner < 0.65 * outer else 0.4 if len(line) > 4 else -1
    return bool(-0.35 < descent < steepest and -unit(onward) @ up > 0.8)


def _ankle(body: Body, line: Sequence[int], after: int, up: Array) -> int:
    def lowest(top: int) -> float:
        return float((body.joint_vertices(body.rig.below(top)) @ up).min())

    ground = lowest(line[0])
    heights = body.places[list(line)] @ up - ground
    for joint, height in zip(line[after:], heights[after:], strict=True):
        flat = -unit(body.ends[joint] - body.places[joint]) @ up < 0.77
        if height < heights.max() * (_HIGH_ANKLE if flat else _ANKLE):
            # Where several toes grow from one bone, that bone is the foot.
            parent = int(body.rig.parents[joint])
            lows = [lowest(toe) for toe in body.rig.children[parent]]
            return parent if np.sum(np.array(lows) < ground + 0.08 * heights.max()) > 2 else joint
    return line[-1]


def _knee(body: Body, chain: Sequence[int], foot: int) -> int | None:
    inner = [joint for joint in chain[1:] if joint != foot]
    if not inner:
        # The second of two bones is a shin, unless it is short enough to be a foot.
        return foot if len(chain) == 2 and body.reach[foot] > 0.35 * body.reach[chain[0]] else None
    bones = np.diff(body.places[[chain[0], *inner, foot]], axis=0)
    lengths = np.linalg.norm(bones, axis=1)
    fractions = np.cumsum(lengths)[:-1] / (lengths.sum() + 1e-12)
    bent = np.sum(unit(bones[:-1]) * unit(bones[1:]), axis=1) < _BENT
    bent &= (fractions > 0.18) & (fractions < 0.75)
    return inner[int(bent.argmax() if bent.any() else np.abs(fractions - 0.5).argmin())]


def make_arm(body: Body, top: int, side: Side, stated: Mapping[str, int]) -> list[Chain]:
    """Make the arm in the branch from `top` and its fingers, with the joints `stated` for it."""
    bones = {bone: stated[bone] for bone in ("UpperArm", "LowerArm", "Hand") if bone in stated}
    line = _line(body, top, bones)
    named = {body.labels[joint].part: joint for joint in reversed(line)}
    elbow = bones.get("LowerArm", named.get("lowerArm"))
    hand = bones.get("Hand", named.get("hand"))
    upper = bones.get("UpperArm", named.get("arm") if elbow is not None else None)
    order = [line.index(joint) for joint in (upper, elbow, hand) if joint is not None]
    if order != sorted(set(order)):
        upper, elbow, hand = (bones.get(bone) for bone in ("UpperArm", "LowerArm", "Hand"))
    if len(line) == 1 or ("LowerArm" not in bones and _is_one_piece(body, line)):
        return [Arm("arm", (top,), side=side)]
    upper, elbow, hand = _divided(body, line, upper, elbow, hand)
    after = body.rig.children[hand] if hand is not None and "Hand" not in bones else ()
    if len(after) == 1 and _is_wrist(body, elbow, after[0]):
        hand = after[0]
    forks = [j for j in line[line.index(elbow) :] if len(_digits(body, j)) > 1]
    last = next(iter(forks), elbow) if hand is None else hand
    start, pivots = line.index(upper), _pivots(body, line, ())
    fingers, thumb = _fingers(body, last, stated)
    collar = stated.get("Shoulder", next((j for j in line[:start][::-1] if j in pivots), None))
    chain = tuple(line[start : line.index(last) + 1])
    arm = Arm(
        "arm", chain, side=side, collar=collar, elbow=elbow if elbow != upper else None, hand=hand
    )
    return [arm, *(Chain("finger", line, side, n) for n, line in enumerate(fingers, not thumb))]


def _is_wrist(body: Body, elbow: int, joint: int) -> bool:
    """Tell whether the bone above `joint` is a wrist. Artists then key `joint`, as the hand."""
    wrist = body.rig.parents[joint]
    if body.labels[joint].part or body.labels[wrist].part:
        return (body.labels[wrist].stem, body.labels[joint].stem) == ("wrist", "hand")
    bone, forearm = np.diff(body.places[[elbow, wrist, joint]], axis=0)[::-1]
    short = np.linalg.norm(bone) < min(np.linalg.norm(forearm) / 3, body.reach[joint])
    return bool(short and unit(bone) @ unit(forearm) > _BENT and len(body.path(joint)) < 3)


def _divided(
    body: Body, line: list[int], upper: int | None, elbow: int | None, hand: int | None
) -> tuple[int, int, int | None]:
    """Fill in the upper arm, elbow and hand: the two longest bones in a row make an arm."""
    beyond = range(0 if upper is None else line.index(upper) + 1, len(line))
    fork = next((index for index in beyond if len(_digits(body, line[index])) > 1), len(line))
    whole = line
    if fork >= 5:
        line = _pivots(body, line, [j for j in (upper, elbow, hand) if j is not None])
    if elbow is None and hand is None and fork < len(whole) and whole[fork] in line[5:]:
        # So many joints before the fingers mean twist bones, which halve the real ones.
        hand, upper = whole[fork], line[1] if upper is None else upper
        middle = body.places[[upper, hand]].mean(axis=0)
        between = line[line.index(upper) + 1 : line.index(hand)] or [upper]
        elbow = min(between, key=lambda joint: float(np.linalg.norm(body.places[joint] - middle)))
    if elbow is None:
        lengths = np.linalg.norm(
            np.diff(body.places[line], axis=0, append=body.ends[line[-1:]]), axis=1
        )
        # The last bone is measured to its fingertips, or to the end of what it holds.
        lengths[-1] = min(0.6 * lengths[-1], lengths[-2])
        lengths[0] *= 0.6 if len(line) > 3 else 1
        first = 0 if upper is None else line.index(upper)
        stop = len(line) if hand is None else line.index(hand)
        products = (lengths[:-1] * lengths[1:])[first : max(stop - 1, 0)]
        elbow = line[first + 1 + int(products.argmax())] if len(products) else line[first]
    index = line.index(elbow)
    if upper is None:
        upper = line[max(index - 1, 0)]
    if hand is None and index + 1 < len(line) and fork >= whole.index(line[index + 1]):
        hand = line[index + 1]
    return upper, elbow, hand


def _digits(body: Body, joint: int) -> list[int]:
    """List the children of `joint` that begin lines of several bones."""
    return [child for child in body.rig.children[joint] if body.rig.children[child]]


def _fingers(
    body: Body, hand: int, stated: Mapping[str, int]
) -> tuple[tuple[tuple[int, ...], ...], bool]:
    """List the fingers from the thumb's side on, and tell whether the first is a thumb."""
    given = {
        finger: tuple(stated[role] for k in KNUCKLES if (role := finger.title() + k) in stated)
        for finger in FINGERS
    }
    if any(given.values()):
        return tuple(line for line in given.values() if line), bool(given["thumb"])
    lines, pending = [], list(body.rig.children[hand])
    while pending:
        joint = pending.pop()
        line = body.path(joint)
        forked = any(len(_digits(body, each)) > 1 for each in line)
        if forked:
            pending += body.rig.children[joint]
        elif body.labels[joint].part != "twist" and not body.labels[joint].control:
            lines.append(tuple(line))
    if len(lines) < 2:
        return (), False
    tips = np.array([body.ends[line[-1]] for line in lines]) - body.places[hand]
    knuckles = np.array([body.places[list(line)].mean(axis=0) for line in lines])
    thumbs = [i for i, line in enumerate(lines) if body.labels[line[-1]].part == "thumb"]
    # A thumb ends nearest the wrist, along the line of the hand.
    first = thumbs[0] if thumbs else int((tips @ tips.mean(axis=0)).argmin())
    others = np.delete(knuckles, first, axis=0)
    row = np.linalg.svd(others - others.mean(axis=0))[2][0]
    along = (knuckles - others.mean(axis=0)) @ row
    order = sorted(range(len(lines)), key=lambda i: (i != first, -along[i] * along[first]))
    named = any(body.labels[line[-1]].part in FINGERS for line in lines)
    return tuple(lines[i] for i in order[: len(FINGERS)]), bool(thumbs) or not named


def make_wing(body: Body, top: int, side: Side, kind: ChainKind, mirror: Mirror) -> list[Chain]:
    """Make the wing, fin or tentacle that starts at `top`. Its rays and feathers are fingers."""
    line = body.path(top)
    line = line[:1] if _is_one_piece(body, line) else line
    if kind == "tentacle":
        return [Chain(kind, tuple(line), side)]
    inner, outer = np.abs(mirror.across(np.array([body.places[top], body.ends[top]])))
    collar = line.pop(0) if len(line) > 2 and inner < _ON_THE_TRUNK * outer else None
    # It folds in thirds.
    thirds = 3 * body.reach / (body.reach[line[0]] + 1e-12)
    elbow = min(line[1:], key=lambda joint: abs(thirds[joint] - 2), default=None)
    beyond = line[line.index(elbow) + 1 :] if elbow is not None else []
    hand = min(beyond, key=lambda joint: abs(thirds[joint] - 1), default=None)
    joints = line if hand is None else line[: line.index(hand) + 1]
    forks = [j for each in joints[::-1] for j in body.rig.children[each] if j not in joints]
    rays = [body.path(joint) for joint in forks if line[1:]]
    wing = Arm(kind, tuple(joints), side=side, collar=collar, elbow=elbow, hand=hand)
    return [wing, *(Chain("finger", tuple(ray), side, n) for n, ray in enumerate(rays, 1))]


def is_blade(body: Body, top: int, *, likely_arm: bool = False) -> bool:
    """Tell whether the skin of the branch from `top` is flat, as a wing's or a fin's is."""
    # An arm may just be a slab, so what is likely to be one must be twice as flat.
    most = _FLAT / (1 + (likely_arm or body.named_fraction([top], ARM_PARTS - {"wing"}) > 0))
    line, (points, owners) = body.path(top), body.cloud
    # It may be thick where it leaves the trunk.
    line, ratios = line[len(line) > 2 :], []
    for joint, after in zip(line, [*line[1:], None], strict=True):
        own = np.setdiff1d(body.rig.below(joint), [] if after is None else body.rig.below(after))
        if len(skin := points[np.isin(owners, own)]) > 3:
            wide, thick, _ = _spreads(np.cross(skin, unit(body.ends[joint] - body.places[joint])))
            ratios.append(thick / wide)
    # The median, since a round arm may hold a flat sword or shield.
    if not ratios or np.median(ratios) > most:
        return False
    _, wide, thick = _spreads(body.joint_vertices(body.rig.below(line[0])))
    return bool(thick < most * wide)


def _spreads(points: Array) -> Array:
    """Measure [3] how far `points` [N, 3] spread along their principal axes, the greatest first."""
    spreads: Array = np.linalg.svd(points - points.mean(axis=0), compute_uv=False) + 1e-12
    return spreads


def ordered(chains: Sequence[_C], ranks: Sequence[float]) -> list[_C]:
    """Give `chains` their order within each kind and side, by rising `ranks`, and sort them."""
    numbered: list[_C] = []
    for chain in (chains[index] for index in np.argsort(ranks, kind="stable")):
        order = sum((other.kind, other.side) == (chain.kind, chain.side) for other in numbered)
        numbered.append(replace(chain, order=order))
    kinds, sides = get_args(ChainKind), (None, *SIDES)
    return sorted(numbered, key=lambda c: (kinds.index(c.kind), c.order, sides.index(c.side)))
