"""The parts of a body that clips are generated with and judged by.

Parts are indices into `Body.vertices`. Places and lengths are metres in body space.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.feet import Foot
from npckit.core.arrays import Array, unit
from npckit.core.intent import Region
from npckit.core.rig import Arm, Leg, Rig

# Fewer vertices than this do not show how a part is turned.
FEWEST = 8
# A vertex with this weight on some joints moves rigidly with them. Even a faint one holds it
# back, if its joint is left behind.
WHOLLY, _FAINT = 0.999, 0.01
# Of an arm, a head and a leg: the outer part that is its hand, its muzzle and its lower leg.
_HAND, _MUZZLE, _LOW = 0.15, 0.2, 0.45
# A leg counts for at most so many times its hip's height, but for this much of its length at least.
_SLANT, _FLATTEST = 1.8, 0.4
# Of the height and of the length: what stands for a leg, on a body that has none.
_NO_LEG = 0.25, 0.05
# Of the way from its hinge to its chin: where a jaw's lip begins.
_LIP = 0.7
# The fraction of each lip's vertices, such as fangs, that may pass the other.
_FANGS = 0.1


@dataclass(frozen=True, eq=False)
class Landmark:
    """`vertices` that are measured against the joint `parent`, or with -1 against the ground."""

    name: str
    vertices: Array
    parent: int


def on_ground(body: Body) -> Body:
    """Measure `body` against the ground, though its rig's own up may lean."""
    rig, heading = body.rig, np.arctan2(body.rig.front[0], body.rig.front[2])
    if rig.up == (0, 1, 0):
        return body
    front = float(np.sin(heading)), 0.0, float(np.cos(heading))
    return replace(body, rig=replace(rig, up=(0.0, 1.0, 0.0), front=front))


def subtree(rig: Rig, *tops: int) -> Array:
    """Mark [J] `tops` and all that grows from them, props and end markers too."""
    inside = np.zeros(len(rig.parents) + 1, dtype=bool)
    inside[list(tops)] = True
    while (more := inside[rig.parents] & ~inside[:-1]).any():
        inside[:-1] |= more
    return inside[:-1]


def below(body: Body, *tops: int) -> Array:
    """Index the vertices of the `subtree` of `tops`."""
    return np.flatnonzero(np.append(subtree(body.rig, *tops), False)[body.surface.owners])


def all_but(body: Body, tops: Iterable[int]) -> Array:
    """Index the vertices that are not `below` the `tops`, or all if too few are left."""
    everything = np.arange(len(body.surface))
    rest = np.delete(everything, below(body, *tops))
    return rest if len(rest) >= FEWEST else everything


def weight_on(body: Body, joints: Iterable[int]) -> Array:
    """Sum [V] the weights of each vertex on `joints`."""
    surface = body.surface
    total: Array = np.sum(surface.weights * np.isin(surface.joints, list(joints)), axis=1)
    return total


def moved_by(body: Body, joint: int) -> Array:
    """Index the vertices on which `joint` weighs at least half as much as it does on any."""
    weights = weight_on(body, [joint])
    return np.flatnonzero(weights > weights.max(initial=0) / 2)


def standing_feet(body: Body) -> dict[Leg, Foot]:
    """Map the legs that have a skin to their feet, in the rig's order. One alone does not count."""
    feet = {foot.leg: foot for foot in body.feet if foot.leg and len(foot.vertices)}
    return feet if len(feet) >= 2 else {}


def skinned_limbs(body: Body) -> list[Arm]:
    """List the arms, wings and fins that have a skin."""
    return [limb for limb in body.rig.free_limbs if len(below(body, limb.shoulder))]


def lower_leg(body: Body, leg: Leg, foot: Foot) -> Array:
    """Index the sole of `leg`, and what else of it is low enough to meet the ground as it tilts."""
    own, length = below(body, leg.hip), np.linalg.norm(body.places[leg.hip] - foot.middle)
    points = body.vertices[own]
    # A spider's thigh starts as low as its foot, and cannot be lifted with it.
    away = np.linalg.norm(points - body.places[leg.hip], axis=1)
    low = (points[:, 1] < foot.heel[1] + _LOW * length) & (away > _LOW * length)
    return np.union1d(foot.sole, own[low])


def underside(body: Body) -> Array:
    """Index what it may stand on: its feet or, with none, all but its free limbs."""
    if feet := standing_feet(body):
        return np.unique(np.concatenate([lower_leg(body, *each) for each in feet.items()]))
    return all_but(body, (limb.top for limb in body.rig.free_limbs))


def grounded(body: Body) -> Array:
    """Return the vertices [V, 3], lowered until the `underside` touches y = 0."""
    vertices: Array = body.vertices - [0, body.vertices[underside(body), 1].min(), 0]
    return vertices


def hip_centre(body: Body) -> Array:
    """Return the point [3] that the body turns about, between its hips."""
    centre: Array = body.places[[leg.hip for leg in standing_feet(body)] or [body.pelvis]].mean(0)
    return centre


def carriers(body: Body) -> list[int]:
    """List the top joints of all that is body: the pelvis, and whatever hangs beside it."""
    moving = np.flatnonzero(np.bincount(body.surface.joints[body.surface.weights > _FAINT]))
    parts = {body.pelvis, *moving.tolist()} - {len(body.skeleton)}
    return sorted(joint for joint in parts if parts.isdisjoint(body.rig.lineage(joint)[:-1]))


def trunk_joints(rig: Rig) -> list[int]:
    """List the pelvis, the spine, and what rides on them that is no limb, head or tail."""
    assert rig.pelvis is not None
    tops = [chain.joints[0] for chain in rig.of_kind("tail", "neck", "head", "leg")]
    outside = subtree(rig, *tops, *(limb.top for limb in rig.free_limbs))
    inside = np.flatnonzero(subtree(rig, rig.pelvis) & ~outside).tolist()
    return sorted({rig.pelvis, *rig.spine, *inside})


def trunk(body: Body) -> Array:
    """Index the vertices of the `trunk_joints` or, if too few, all but the limbs and the tail."""
    rig, weights = body.rig, weight_on(body, trunk_joints(body.rig))
    mostly, firmly = np.flatnonzero(weights > 0.5), np.flatnonzero(weights > 0.9)
    for own in (firmly, mostly):
        if len(own) >= max(FEWEST, 0.3 * len(mostly)):
            # Those at one end of it are not the trunk, however many they are.
            spans = (np.ptp(body.neutral.vertices[each], axis=0) for each in (own, mostly))
            if np.all(2 * next(spans) >= next(spans)):
                return own
    return all_but(
        body, [*rig.tail[:1], *(each.joints[0] for each in (*rig.free_limbs, *rig.legs))]
    )


def chest(body: Body) -> Array:
    """Index the upper half of an upright trunk, or the front half of one on more than two legs."""
    own = trunk(body)
    along = body.vertices[own, 2 if len(standing_feet(body)) > 2 else 1]
    half: Array = own[along >= np.median(along)]
    return half


def region_vertices(body: Body, region: Region) -> Array:
    """Index what `region` takes of a `body` in its neutral pose."""
    joint = body.skeleton.index(region.joint)
    if region.box is None:
        return body.owned([joint])
    places = grounded(body) / body.height
    return np.flatnonzero(np.all((places >= region.box[0]) & (places <= region.box[1]), axis=1))


def far_end(body: Body, limb: Arm) -> Array:
    """Index the hand of an arm, or the tip of a wing."""
    own = _less_props(body, below(body, limb.shoulder))
    distances = np.linalg.norm(body.vertices[own] - body.places[limb.shoulder], axis=1)
    vertices: Array = own[distances >= (1 - _HAND) * distances.max()]
    return vertices


def _less_props(body: Body, vertices: Array) -> Array:
    """Drop from `vertices` each mesh on a prop joint, or on a bone with a skin already."""
    surface, kept = body.surface, vertices
    for mesh in np.unique(surface.meshes[vertices]).tolist():
        owners = surface.owners[surface.meshes == mesh]
        skinned = np.any(surface.owners[surface.meshes < mesh] == owners[0])
        if np.ptp(owners) == 0 and (skinned or not body.rig.bones[owners[0]]):
            kept = kept[surface.meshes[kept] != mesh]
    return kept if len(kept) else vertices


def limb_pair(body: Body, part: str) -> list[Arm]:
    """List the first pair of `arms` or of `wings` with a skin. With none, other limbs stand in."""
    firsts = [limb for limb in skinned_limbs(body) if limb.order == 0]
    return [limb for limb in firsts if f"{limb.kind}s" == part] or firsts[:2]


def needed(part: str) -> int:
    """Count the landmarks that a whole `part` has."""
    return 2 if part in ("arms", "wings", "forefeet") else 1


def forebody(body: Body) -> list[int]:
    """List the joints of the backbone from the pelvis to the head."""
    rig = body.rig
    front = [body.pelvis, *rig.spine, *rig.neck]
    return front if rig.head is None or rig.head in front else [*front, rig.head]


def backbone(body: Body) -> tuple[list[int], Array]:
    """List the joints from the nose to the tail's tip, with their bones [N, 3] towards the nose."""
    rig, front = body.rig, forebody(body)
    fore, aft = (
        np.diff(np.vstack([body.places[line], body.ends[line[-1:]]]), axis=0)
        for line in (front, list(rig.tail))
    )
    if rig.children[front[-1]]:
        # The last bone ends at the nose, and not at an ear or a fin that grows from it.
        nose = body.vertices[moved_by(body, front[-1])] - body.places[front[-1]]
        way = fore[-2] if len(fore) > 1 else fore[-1] if not len(aft) else -aft[0]
        fore[-1] = unit(way) * (nose @ unit(way)).max(initial=_FAINT * body.size)
    return [*front[::-1], *rig.tail], np.vstack([fore[::-1], -aft])


def gape(body: Body) -> float:
    """Measure the radians between the lips, about the jaw's hinge. With no chin it is 0."""
    if not find(body, "jaw"):
        return 0.0
    rig, jaw = body.rig, body.rig.of_kind("jaw")[0].joints[0]
    lower = rig.below(jaw)
    skull = int(rig.parents[jaw]) if rig.head is None else rig.head
    upper = [joint for joint in rig.below(skull) if joint not in (*lower, *rig.tail)] or [skull]
    lips = [(body.joint_vertices(joints) - body.places[jaw])[:, 1:] for joints in (lower, upper)]
    reach = _LIP * np.linalg.norm(lips[0], axis=1).max()
    lips = [lip[(np.linalg.norm(lip, axis=1) >= reach) & (lip[:, 1] > 0)] for lip in lips]
    if not all(map(len, lips)):
        return 0.0
    under, over = (np.arctan2(*lip.T) for lip in lips)
    return max(float(np.quantile(over, _FANGS) - np.quantile(under, 1 - _FANGS)), 0.0)


def leg_length(body: Body) -> float:
    """Measure the length that gaits follow: the shortest leg's, or less if it sprawls."""
    rises = (body.places[leg.hip] - foot.middle for leg, foot in standing_feet(body).items())
    usable = (
        float(np.clip(_SLANT * rise[1], _FLATTEST * span, span))
        for rise in rises
        for span in [np.linalg.norm(rise)]
    )
    none = max(_NO_LEG[0] * body.height, _NO_LEG[1] * float(np.ptp(body.vertices[:, 2])))
    return min(usable, default=none)


def find(body: Body, part: str, regions: Iterable[Region] = ()) -> list[Landmark]:
    """Find the landmarks of a `part` that an attack style names; none if the body lacks it.

    The parts are `arms`, `wings`, `head` (its muzzle), `horn`, `shell`, `shoulders`, `fist` (the
    right hand), `forefeet`, `jaw`, `tail` (its tip) and `snout` (the muzzle, against the ground).
    A region of the part's name is taken for a horn or a shell.
    """
    rig, names, chest_joint = body.rig, body.skeleton.names, (body.pelvis, *body.rig.spine)[-1]
    for region in regions:
        if region.name == part and part in ("horn", "shell"):
            own = region_vertices(body, region)
            return [Landmark(part, own, chest_joint)] if len(own) else []
    if part == "fist":
        return find(body, "arms")[1:] if rig.arms else []
    if part == "forefeet":
        feet = list(standing_feet(body).values())
        return [Landmark(foot.name, foot.sole, -1) for foot in feet[:2] if len(feet) > 2]
    if part == "tail":
        return _tip(body, rig.tail)
    if part == "jaw":
        return [mark for jaw in rig.of_kind("jaw")[:1] for mark in _chin(body, jaw.joints[0])]
    if part == "snout":
        marks = find(body, "head") or _tip(body, backbone(body)[0][:1])
        return [replace(mark, parent=-1) for mark in marks]
    if needed(part) == 2:
        return [
            Landmark(names[limb.joints[-1]], far_end(body, limb), int(rig.parents[limb.top]))
            for limb in limb_pair(body, part)
        ]
    if part == "shoulders":
        return [Landmark(names[chest_joint], chest(body), -1)]
    if part == "shell":
        own = np.flatnonzero(weight_on(body, trunk_joints(rig)) > WHOLLY)
        if len(own) < 2 * FEWEST:
            return []
        heights = body.vertices[own, 1]
        return [Landmark(part, own[heights >= np.median(heights)], body.pelvis)]
    if rig.head is None or rig.head == rig.pelvis or not len(own := below(body, rig.head)):
        return []
    ahead = body.vertices[own, 2]
    muzzle = own[ahead >= ahead.max() - _MUZZLE * np.ptp(ahead)]
    return [Landmark(names[rig.head], muzzle, chest_joint)]


def _chin(body: Body, hinge: int) -> list[Landmark]:
    """Find the front of the jaw at `hinge`. One that only hangs under its joint opens no mouth."""
    own = below(body, hinge)
    _, up, ahead = (body.vertices[own] - body.places[hinge]).T
    front = ahead >= (1 - _MUZZLE) * ahead.max(initial=0)
    if not front.any() or 2 * ahead[front].mean() <= abs(up[front].mean()):
        return []
    return [Landmark(body.skeleton.names[hinge], own[front], int(body.rig.parents[hinge]))]


def _tip(body: Body, joints: Sequence[int]) -> list[Landmark]:
    """Find the skin at the far end of the line of `joints`, against the joint that bears it."""
    for joint in reversed(joints):
        if len(own := moved_by(body, joint)):
            away = np.linalg.norm(body.vertices[own] - body.places[joint], axis=1)
            parent = int(body.rig.parents[joints[0]])
            return [Landmark(body.skeleton.names[joint], own[away >= np.median(away)], parent)]
    return []
