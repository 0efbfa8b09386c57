"""The relaxed stance: soles on the ground, knees unlocked, arms lowered and wings folded."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.core import affine, quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Character
from npckit.core.rig import Arm, Chain, Leg
from npckit.core.surface import Surface
from npckit.core.topology import join
from npckit.motion import leg_ik
from npckit.motion.generate.clearing import keep_apart
from npckit.motion.generate.curves import MOTIONS, Curves
from npckit.motion.generate.footwork import place_feet
from npckit.motion.generate.gestures import keep_clear
from npckit.motion.generate.posing import BodyTake
from npckit.motion.generate.proportions import curves_for, folds_back, leg_span, limb_span, plan_of
from npckit.motion.generate.settings import Stance
from npckit.motion.generate.take import degrees, vector

# How finely a limb is tested against the trunk: slices of the trunk, and points on each of the two.
_SLICES, _TRUNK_POINTS, _LIMB_POINTS = 24, 20000, 600
# How many heights are tried for legs that lie on the ground, and the sine of their steepest slope.
_RISES, _STEEPEST = 16, 0.85
# The sine of the slope below which a knee points at the ground.
_SAGGING = -0.5


def relaxed(
    body: Body, locked: frozenset[int], character: Character, settings: Stance, vigour: float = 1.0
) -> Body:
    """Stand `body`, which is `character` in its neutral pose, at ease.

    With less `vigour`, wings are folded and arms lowered less far.
    """
    take = _levelled(BodyTake(body, locked), curves_for(body, locked, MOTIONS["stance"]))
    take = _stood_up(take, curves_for(take.body, locked, MOTIONS["stance"]))
    body, rig = take.body, take.body.rig
    amounts = curves_for(body, locked, MOTIONS["stance"], settings, vigour)
    # It comes down until its highest foot stands, and the other legs fold.
    soles = [foot.heel[1] for foot in take.feet.values()]
    highest = max(soles or [body.vertices[landmarks.underside(body), 1].min()])
    take.carry(vector(y=-highest - amounts["crouch"] + _slung(take, highest, amounts)))
    # Fins, and the wings that a flyer hangs from, stay out.
    spread = ("fin", "wing") if plan_of(body).aloft else ("fin",)
    limbs = [limb for limb in take.limbs if limb.kind not in spread]
    trunk = _trunk_points(take, character) if limbs else np.zeros(0)
    angles = np.arange(*amounts.table["angles"]) if settings.arms is None else [settings.arms]
    for limb in limbs:
        (_fold if folds_back(body, limb) else _lower)(take, limb, trunk, np.array(angles), amounts)
    if len(take.feet) == 2 and rig.head and any(folds_back(body, limb) for limb in limbs):
        _, up, ahead = take.rest(rig.head) - landmarks.hip_centre(body)
        alighting = amounts.knowing(head_angle=np.degrees(np.arctan2(up, ahead)))
        take.carry(vector(), alighting.rotation("body"))
        take.bend(rig.neck, alighting.rotation("neck"))
        take.bend([rig.head], alighting.rotation("head"))
    slopes = unit(np.diff(body.places[list(rig.tail)], axis=0))[:, 1]
    if len(slopes) and np.all(np.abs(slopes) < amounts["straight_tail"]):
        take.bend(rig.tail[:3], amounts.rotation("tail"))
    if plan_of(body).aloft:
        take.hold_aloft(amounts["altitude"])
        take = take.settled()
    # Once more from the result, since the feet may have had far to go.
    for again in (False, True):
        if again and settings.arms is None:
            keep_apart(take, amounts)
        keep_clear(take, amounts["clearance"])
        place_feet(take, give=np.ones(1))
        take = take.settled()
    return take.body


def _slung(take: BodyTake, ground: float, amounts: Curves) -> float:
    """Measure how far a body that hangs between arched legs must rise, to have room to move."""
    knees = [
        leg.knee is not None and take.rest(leg.knee)[1] > take.rest(leg.hip)[1] for leg in take.feet
    ]
    if not knees or not all(knees):
        return 0.0
    belly = np.delete(take.body.vertices[:, 1], landmarks.underside(take.body))
    return max(amounts["belly_room"] - float(belly.min(initial=np.inf)) + ground, 0)


def _levelled(take: BodyTake, amounts: Curves) -> BodyTake:
    """Bring the tips of flippers, which a swimmer holds at all heights, to one level."""
    if len(take.feet) <= 2:
        return take
    soles = np.array([foot.middle for foot in take.feet.values()])
    longest = max(leg_span(take.body, *each)[0] for each in take.feet.items())
    if np.ptp(soles[:, 1]) < amounts["uneven"] * longest:
        return take
    slope = np.degrees(np.arctan(np.polyfit(soles[:, 2], soles[:, 1], 1)[0]))
    take.carry(vector(), degrees(x=amounts.knowing(slope=slope)["levelling"]))
    take, lows = take.settled(), {}
    angles = np.arange(*amounts.table["flipper_angles"])
    for leg, foot in take.feet.items():
        hip = take.rest(leg.hip)
        lows[leg] = quat.rotate(degrees(z=leg.sign * angles), foot.middle - hip)[:, 1] + hip[1]
    # As high as the shortest leg can hold the body.
    level = max(low.min() for low in lows.values()) + amounts["flipper_bend"] * longest
    for leg, low in lows.items():
        outwards = np.where(np.arange(len(low)) >= low.argmin(), np.abs(low - level), np.inf)
        take.swing(leg.hip, degrees(z=leg.sign * angles[outwards.argmin()]))
    return take.settled()


def _stood_up(take: BodyTake, amounts: Curves) -> BodyTake:
    """Raise a body whose legs lie along the ground, as a frog's do, until they can fold."""
    lying = {}
    for leg, foot in take.feet.items():
        span = leg_span(take.body, leg, foot)[0]
        for hinge in leg.hinges:
            across, up, along = take.rest(hinge.joint) - foot.middle
            if up < min(amounts["lying"] * span, np.hypot(across, along) / 2):
                lying[hinge.joint] = foot.middle[1] + amounts["standing"] * span
    if not lying:
        return take
    # Each frame tries a greater height.
    body = _arched(take.body)
    tries = BodyTake(body, take.locked, steps=_RISES)
    chords = {leg: leg_ik.chord_of(body, leg) for leg in tries.feet}
    reach = {leg: amounts["stretched_to"] * leg_ik.reach_of(body, leg) for leg in chords}
    rises = tries.phase * max(min(_STEEPEST * reach[leg] + chords[leg][1] for leg in chords), 0)
    tries.carry(vector(y=rises))
    for leg, chord in chords.items():
        room = np.sqrt(np.maximum(reach[leg] ** 2 - (rises - chord[1]) ** 2, 0))
        drawn = np.minimum(room / (np.hypot(*chord[::2]) or 1), 1)
        goal = vector(drawn * chord[0], chord[1] - rises, drawn * chord[2])
        for joint, turn in leg_ik.solve_leg(body, leg, goal).turns.items():
            tries.orient(joint, turn)
        if leg.has_ankle:
            tries.orient(leg.foot, quat.IDENTITY)
    clear = np.all([tries.position(joint)[:, 1] >= high for joint, high in lying.items()], axis=0)
    frame = int(clear.argmax()) if clear.any() else _RISES
    return BodyTake(body.posed(tries.poses()[frame]), take.locked)


def _arched(body: Body) -> Body:
    """Let legs that sag from the trunk to the ground, as tentacles do, fold upwards instead."""

    def flipped(chain: Chain) -> Chain:
        if not isinstance(chain, Leg) or len(chain.hinges) != 1 or len(body.rig.legs) <= 4:
            return chain
        if leg_ik.pole_of(body, chain)[1] > _SAGGING:
            return chain
        (hinge,) = chain.hinges
        x, y, z = hinge.axis
        return replace(chain, hinges=(replace(hinge, axis=(-x, -y, -z)),))

    rig = replace(body.rig, chains=tuple(map(flipped, body.rig.chains)))
    return replace(body, rig=rig)


def _fold(take: BodyTake, wing: Arm, trunk: Array, angles: Array, amounts: Curves) -> None:
    """Level a `wing`, sweep it back, and roll it so that its top faces outwards."""
    span, sign = limb_span(take.body, wing), wing.sign
    if -unit(span)[2] > amounts["folded_already"]:
        return
    rolls = degrees(z=-sign * np.array(amounts.table["fold_rolls"]))
    back = quat.multiply(rolls, quat.from_yaw(sign * np.pi / 2))
    off = degrees(x=amounts["fold_pitch"], y=-sign * (angles - amounts.table["angles"][0]))
    turns = quat.multiply(off[:, None], quat.multiply(back, quat.between(span, vector(sign))))
    behind = take.rest(wing.shoulder)[2] - trunk[:, 2].min()
    size = amounts.knowing(tail_room=behind / np.linalg.norm(span))["fold_size"]
    size = size if amounts["vigour"] == 1 else 1.0
    take.swell(wing.shoulder, np.array(size))
    _turn_clear(take, wing, turns.reshape(-1, 4), trunk, amounts, _under_a_wing, size)


def _lower(take: BodyTake, limb: Arm, trunk: Array, angles: Array, amounts: Curves) -> None:
    """Let an arm, or an upright bird's wing, hang beside the trunk."""
    body, span, sign = take.body, limb_span(take.body, limb), limb.sign
    out, up, _ = unit(span) * [sign, 1, 1]
    raised = np.degrees(np.arctan2(out, -up))
    # Claws that are held forwards, and arms that hang already, are at ease as they are.
    if out < amounts["hanging_already"] or raised <= angles[0]:
        return
    turns = degrees(z=sign * (np.append(angles[angles < raised], raised) - raised))
    if limb.kind == "wing":
        points = body.vertices[landmarks.below(body, limb.shoulder)]
        _, tall, long = np.ptp(points - np.outer(points @ unit(span), unit(span)), axis=0)
        # Modelled flat to the front, its feathers would otherwise be lowered into the body.
        roll = np.radians(amounts["wing_roll"]) * sign * (tall > 2 * long)
        turns = quat.multiply(turns, quat.from_rotvec(unit(span) * roll))
        turns = quat.multiply(degrees(x=amounts["wing_sweep"]), turns)
    _turn_clear(take, limb, turns, trunk, amounts, _beside_an_arm)
    if limb.kind != "arm" or out <= amounts["outstretched"]:
        return
    if limb.elbow is not None:
        upper = take.rest(limb.elbow) - take.rest(limb.shoulder)
        bent = np.arccos(np.clip(unit(upper) @ unit(span - upper), -1, 1))
        more = max(np.radians(amounts["elbow"]) - bent, 0)
        take.turn(limb.elbow, quat.from_rotvec(unit(np.cross(upper, vector(z=1))) * more))
    for finger in (each.joints for each in body.rig.fingers(limb) if each.order):
        for joint in finger[-3:]:
            take.turn(joint, degrees(z=-sign * amounts["knuckle"]))


def _turn_clear(
    take: BodyTake,
    limb: Arm,
    turns: Array,
    trunk: Array,
    amounts: Curves,
    inside: Callable[[Array, Array, Curves], Array],
    size: float = 1.0,
) -> None:
    """Give `limb` the first of `turns` [A, 4] that leaves it outside the points `trunk` [N, 3].

    `inside` marks the limb's points [A, V, 3] that are not. The limb is `size` times its own.
    """
    body, shoulder, mirror = take.body, take.rest(limb.shoulder), [limb.sign, 1, 1]
    turns = quat.slerp(quat.IDENTITY, turns, amounts["vigour"])
    points = body.vertices[landmarks.below(body, limb.shoulder)] - shoulder
    inner = amounts["upper_arm"] * np.linalg.norm(limb_span(body, limb))
    points = size * points[np.linalg.norm(points, axis=1) > inner]
    points = shoulder + quat.rotate(turns[:, None], points[:: len(points) // _LIMB_POINTS + 1])
    sunk = inside(points * mirror, trunk * mirror, amounts).mean(axis=1)
    take.turn(limb.shoulder, turns[np.argmax(sunk <= sunk.min() + amounts["touching"])])


def _beside_an_arm(points: Array, trunk: Array, amounts: Curves) -> Array:
    """Mark the `points` of a left limb that hangs which are within the flank at their height."""
    near, far = np.percentile(points[0, :, 2], [2, 98])
    beside = trunk[np.abs(trunk[:, 2] - (near + far) / 2) < amounts["beside"] * (far - near)]
    flank = np.full(_SLICES + 2, -np.inf)
    np.maximum.at(flank, _slices(beside, trunk, 1), beside[:, 0])
    return np.asarray(points[..., 0] < flank[_slices(points, trunk, 1)])


def _under_a_wing(points: Array, trunk: Array, _: Curves) -> Array:
    """Mark the `points` of a folded left wing that are in the flank, or past the backbone.

    It leans over the back, so the flank is measured at each height as well.
    """
    flank = np.zeros((_SLICES + 2, _SLICES + 2))
    np.maximum.at(flank, (_slices(trunk, trunk, 1), _slices(trunk, trunk, 2)), trunk[:, 0])
    return np.asarray(points[..., 0] < flank[_slices(points, trunk, 1), _slices(points, trunk, 2)])


def _slices(points: Array, trunk: Array, axis: int) -> Array:
    """Find the slice of `trunk` across `axis` that each of `points` [..., 3] lies in."""
    edges = np.linspace(trunk[:, axis].min(), trunk[:, axis].max() + 1e-9, _SLICES + 1)
    return np.digitize(points[..., axis], edges)


def _trunk_points(take: BodyTake, character: Character) -> Array:
    """Sample [N, 3] the edges of all but the free limbs. Corners leave gaps in a coarse mesh."""
    whole, rig = Surface.of(character), take.body.rig
    points = affine.directions(rig.frame, whole.posed(BodyTake(take.body, take.locked).poses())[0])
    _, triangles = join(character.meshes)
    on_limb = landmarks.subtree(rig, *(limb.shoulder for limb in take.limbs))
    kept = triangles[~np.append(on_limb, False)[whole.owners][triangles].any(axis=1)]
    corners = points[kept if len(kept) else triangles]
    steps = np.linspace(0, 1, 2 + _TRUNK_POINTS // len(corners))[:-1, None, None, None]
    return np.asarray(corners + steps * (np.roll(corners, 1, axis=1) - corners)).reshape(-1, 3)
