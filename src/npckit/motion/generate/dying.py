"""Death: the body reels, gives way, topples, and lies with its limbs wherever they find room."""

from dataclasses import replace
from itertools import product

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.anatomy.bulk import AROUND, Bulk
from npckit.anatomy.overlap import Overlap
from npckit.anatomy.plans import PLANS
from npckit.core import affine, quat
from npckit.core.arrays import Array, sphere_directions, unit
from npckit.core.clip import Clip
from npckit.core.intent import Intent
from npckit.motion.generate.clearing import Swing, flesh_of, keep_apart
from npckit.motion.generate.curves import MOTIONS, Curves
from npckit.motion.generate.footwork import keyed_tracks, place_feet
from npckit.motion.generate.gestures import keep_clear, perform
from npckit.motion.generate.layering import begin
from npckit.motion.generate.posing import BodyTake
from npckit.motion.generate.proportions import (
    curves_for,
    folds_back,
    leg_measures,
    plan_of,
    skinned_wings,
)
from npckit.motion.generate.settings import Death
from npckit.motion.generate.take import vector

# Vertices that show how a body lies, and how one part of it does.
_ENOUGH, _ENOUGH_OF_A_PART = 2000, 400
# The turns that are tried for a part: about so many axes, by so many angles.
_AXES, _ANGLES = 60, 12
# Of the body's size: what stands further off the bulk of the head is worn on it, or grows from it.
_SCALP = 0.04
# What it adds to the `_fault` of a fall, that such things end in the ground.
_BURIED = 0.3
# A body that is so many times as broad as it is high would end on its edge, were it to topple.
_SQUAT = 1.25


def death(
    body: Body, locked: frozenset[int], settings: Death, vigour: float, *, otherwise: bool
) -> Clip:
    """Make the first of the falls that suit `body` which ends well, or else the best.

    To fall `otherwise`, it leaves out the likeliest.
    """
    curves = curves_for(body, locked, MOTIONS["death"], settings, vigour)
    flesh, tries = flesh_of(body), []
    falls = [settings.fall] if settings.fall else _falls(body, curves)
    for bare, fall in product((False, True), falls[otherwise:] or falls):
        # A hat or antlers that prop it up, however it falls, go into the ground.
        falling = _bareheaded(body, flesh[0]) if bare and flesh else body
        take = _fallen(*begin(falling, locked, settings, curves), fall, flesh)
        tries.append((bare * _BURIED + _fault(take, curves, *flesh) if flesh else 0, take))
        if tries[-1][0] <= 1 + bare * _BURIED:
            break
    take = min(tries, key=lambda each: each[0])[1]
    return replace(take.clip("Death", "free", loop=False), intent=Intent())


def _fault(take: BodyTake, curves: Curves, bulk: Bulk, overlap: Overlap) -> float:
    """Measure how high a fall or a wing ends, or how deep a limb goes in, over what is allowed."""
    deepest = overlap.depths(take.moves(slice(None, None, 6)))[0].max(initial=0)
    high = bulk.fall(_centres(take, bulk))
    fault = max(high / curves["settled"], deepest / curves["most_overlap"]) / bulk.size
    return float(max(fault, _wing_rise(take) / curves["most_wing_rise"]))


def _wing_rise(take: BodyTake) -> float:
    """Measure the sine of the steepest slope at which a wing is left standing up."""
    spans = (
        take.last_skin(landmarks.far_end(take.body, wing)).mean(axis=0)
        - take.position(wing.shoulder)[-1]
        for wing in skinned_wings(take.body)
    )
    return float(max((unit(span)[1] for span in spans), default=0))


def _bareheaded(body: Body, bulk: Bulk) -> Body:
    """Leave out the skin of the head that stands off from its bulk."""
    if body.rig.head is None:
        return body
    own, pose = landmarks.below(body, body.rig.head), body.pose[None]
    centres = affine.points(body.rig.frame, bulk.surface.posed(pose)[0])
    gaps = np.full(len(own), np.inf)
    for centre, radius in zip(centres, bulk.radii, strict=True):
        gaps = np.minimum(gaps, np.linalg.norm(body.vertices[own] - centre, axis=1) - radius)
    kept = np.delete(np.arange(len(body.surface)), own[gaps > _SCALP * bulk.size])
    return replace(body, surface=body.surface.subset(kept)) if len(kept) else body


def _falls(body: Body, curves: Curves) -> list[str]:
    """List the ways that `body` may fall, the likeliest first."""
    wings = [limb for limb in landmarks.skinned_limbs(body) if limb.kind == "wing"]
    tops = [limb.top for limb in body.rig.free_limbs] + list(body.rig.tail[:1])
    if body.rig.plan == "serpent":
        return ["writhe", "right"]
    if len(body.rig.legs) > 4:
        return ["over", "down", "right"]
    broad, high, _ = np.ptp(body.vertices[landmarks.all_but(body, tops)], axis=0)
    # With no legs to give way, a body that only came down would look alive.
    down = ["down"] if body.rig.legs else []
    if broad > _SQUAT * high and not (wings and down):
        return ["melt", "over"] if body.rig.plan == "blob" else ["over", *down]
    if wings and not down:
        return ["back", "front", "over"] if curves["erect"] else ["over", "right"]
    if not curves["long"]:
        trails = body.rig.tail or any(folds_back(body, wing) for wing in wings)
        if trails and wings:
            return ["right", *down, "front", "back"]
        return ["right", "front", "back", *down] if trails else ["back", "front", "right"]
    if wings:
        return [*down, "right", "over"]
    if PLANS[body.rig.plan].rigid_spine:
        return ["over", "down", "right"]
    return ["right", "down", "over"] if down else ["right", "over", "keel"]


def _fallen(
    take: BodyTake, curves: Curves, fall: str, flesh: tuple[Bulk, Overlap] | None
) -> BodyTake:
    body, way = take.body, curves.table["falls"][fall]
    side, axis = way["leftwards"], vector(*way["axis"])
    manner = {name: way.get(name, 0) for name in ("twist", "curling", "melting", "splaying")}
    curves = curves.knowing(leftwards=side, sideways=abs(side), **manner)
    perform(take, curves)
    place_feet(take, keyed_tracks(take, curves))
    for leg in take.feet:
        own = curves.knowing(**leg_measures(body, leg))
        take.swing(leg.hip, own.rotation("hip", leg.sign))
    if flesh:
        keep_apart(take, curves, curves.named("give"), flesh)

    # It comes to rest at the angle that lets its weight lie lowest.
    armless = landmarks.all_but(body, (limb.top for limb in take.limbs))
    armless = armless[:: len(armless) // _ENOUGH + 1]
    centres, radii = (
        (_centres(take, flesh[0]), flesh[0].radii) if flesh else (take.skin(armless)[-1], 0)
    )
    angles = np.radians(np.arange(*way["lying"]))
    heights = quat.rotate(quat.from_rotvec(np.outer(-angles, axis)), vector(y=1)) @ centres.T
    lying = angles[(heights.mean(axis=1) - (heights - radii).min(axis=1)).argmin()]
    topple = quat.from_rotvec(np.outer(lying * curves.named("topple"), axis))
    edge = max((side * foot.middle[0] for foot in take.feet.values()), default=0.0)
    for top in take.carriers:
        take.swing(top, topple, vector(side * edge, 0, landmarks.hip_centre(body)[2]))
    if flesh:
        _sprawl(take, curves, *flesh)

    # An arm, a wing or a tail that it falls on gives way, rather than prop it up.
    yielding = (*(limb.top for limb in take.limbs), *(body.rig.tail[:1] if take.feet else ()))
    # So does a beak, which comes down after a belly that it would lever up.
    yielding += tuple(take.free((*body.rig.neck, body.rig.head))[: manner["splaying"]])
    bearing = landmarks.all_but(body, yielding)
    take.headroom = 0
    lowest = take.lowest(bearing[:: len(bearing) // _ENOUGH + 1])
    take.carry(vector(y=take.aloft * lowest[0] * curves.named("sinking") - lowest))
    keep_clear(take, 0, curves.named("give"))
    take.rest_on(np.arange(len(body.surface)))
    return take


def _sprawl(take: BodyTake, curves: Curves, bulk: Bulk, overlap: Overlap) -> None:
    """Turn each part, as the body falls, to where it lies on the ground and out of the others."""
    body, rig, amounts = take.body, take.body.rig, curves.table["parts"]
    trunk = landmarks.trunk(body)
    floor = min(take.last_skin(trunk)[:, 1].min(), (_centres(take, bulk)[:, 1] - bulk.radii).min())
    floor -= curves["slack"] * bulk.size
    bearers = {joint for limb in overlap.limbs for joint in rig.lineage(limb.top)}
    neck = [joint for joint in take.free((*rig.neck, rig.head)) if joint not in bearers]
    parts = [(top, "head") for top in neck[:1]]
    # The tail of a fish or a snake is most of its body, and lies as that does.
    parts += [(top, "tail") for top in rig.tail[:1] if plan_of(body).posture != "prone"]
    # Those underneath go first, and the others come down on them.
    limbs = sorted(overlap.limbs, key=lambda limb: take.position(limb.joints[0])[-1, 1])
    parts += [(limb.joints[0], "leg" if limb.kind == "leg" else "limb") for limb in limbs]
    parts += [(chain.joints[0], "limb") for chain in rig.of_kind("spring", "tentacle")]
    for top, kind in parts:
        own = landmarks.below(body, top)
        if top in take.locked or not len(own) or len(np.intersect1d(own, trunk)) > len(trunk) / 2:
            continue
        pivot = take.position(top)[-1]
        levers = take.last_skin(own) - pivot
        spread = levers[:: len(levers) // _ENOUGH_OF_A_PART + 1]
        reaches = np.linalg.norm(levers, axis=1)
        length = float(reaches.max()) or 1.0
        # Skin that is near the joint is partly the trunk's, and stays with it.
        levers = levers[reaches >= curves["root"] * reaches.max()]
        outermost = np.unique((levers @ sphere_directions(_AXES).T).argmax(axis=0))
        angles = np.radians(np.linspace(0, amounts[kind]["most"], _ANGLES + 1)[1:])
        axes = sphere_directions(_AXES)
        if kind != "limb":
            # Only a wing, a fin or an arm need twist, to lie flat.
            axes = quat.rotate(
                quat.between(vector(y=1), spread.mean(axis=0)),
                vector(AROUND[:, 0], 0, AROUND[:, 1]),
            )
        turns = np.vstack([vector(), *(angles[:, None, None] * axes)])
        ups = quat.to_matrix(quat.from_rotvec(turns))[:, 1]
        buried = np.maximum(floor - pivot[1] - (ups @ levers[outermost].T).min(axis=1), 0)
        # Legs that curl up stay so, and only give way to the ground and the body.
        height = 0 if kind == "leg" and curves["curling"] else ups @ spread.mean(axis=0)
        costs = (curves["hardness"] * buried + height) / length
        costs += amounts[kind]["stiffness"] / curves["vigour"] ** 2 * np.sum(turns**2, axis=1)
        falling = curves.named(amounts[kind]["timing"])
        frames = np.array([*(np.argmax(falling >= part) for part in (0.35, 0.6, 0.8)), -1])
        swing = Swing(take, overlap, top, frames, falling)
        turns = quat.rotate(quat.inverse(swing.above[-1]), turns)
        # Overlaps only add to a cost, so they are measured until no cheaper turn is left.
        best, least = turns[0], np.inf
        for batch in np.array_split(np.argsort(costs, kind="stable"), _ANGLES):
            if costs[batch[0]] >= least:
                break
            inside = swing.depths(turns[batch]).max(axis=0) - curves["squeeze"] * bulk.size
            totals = costs[batch] + curves["hardness"] * np.maximum(inside, 0) / length
            if totals.min() < least:
                best, least = turns[batch[totals.argmin()]], totals.min()
        swing.apply(best)


def _centres(take: BodyTake, bulk: Bulk) -> Array:
    """Place [B, 3] the balls of `bulk` in the last frame."""
    return np.asarray(bulk.surface.posed(take.poses()[-1:])[0] @ take.body.rig.frame[:3, :3].T)
