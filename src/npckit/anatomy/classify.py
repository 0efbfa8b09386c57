"""Classifying a clip by its motion: its kind, its looping and its support.

The name only chooses among readings that the motion leaves open.
"""

from dataclasses import dataclass, replace

import numpy as np

from npckit.anatomy import kinds
from npckit.anatomy.contact import Contact
from npckit.anatomy.infer import body_of
from npckit.anatomy.movement import Movement
from npckit.anatomy.scales import FLIGHT, LIKE_POSE, MOST_OFFSET, MOST_SLIP, SHUFFLE
from npckit.anatomy.stepping import gait_evidence
from npckit.core.character import Character
from npckit.core.clip import GAITS, Clip, Kind, Support
from npckit.core.fidelity import MEASURES

# Lengths are fractions of the body's height.
# An idle moves no part further, unless its name says that it is one.
_CALM = 0.15
# Feet that are carried further round the body are not standing.
_MOST_SWEEP = np.radians(45)
# Two legs that bear the body have the hips this nearly over them.
_BALANCED = 0.02
# Heights a second. Below the first no gait is a run, and above the second one with a flight is.
_WALKING_PACE, _RUNNING_PACE = 0.7, 1.0
# A run has all its feet over the first for the second fraction of the time, and a low duty factor.
_AIRBORNE, _LEAST_FLIGHT, _RUNNING_DUTY = 0.025, 0.08, 0.45
# Seconds. Few clips that were made for games last longer.
LONG_TAKE = 4.0
_FINISHED = ("edited", "generated")


@dataclass(frozen=True)
class Classification:
    """What a clip is taken to be."""

    kind: Kind
    loop: bool
    support: Support

    def onto(self, clip: Clip) -> Clip:
        """Return `clip` with this reading stated."""
        return replace(clip, kind=self.kind, loop=self.loop, support=self.support)


def classify_clip(movement: Movement) -> Classification:
    """Classify a clip. What it states holds; the rest is read from its `movement`."""
    clip = movement.clip
    if clip.kind and clip.loop is not None and clip.origin in _FINISHED:
        return Classification(clip.kind, clip.loop, clip.support or _stated_support(movement))
    named = clip.kind or kinds.kind_by_name(clip.name)
    if clip.layer and not clip.kind:
        kind: Kind = "free"
        support: Support = "nothing"
    elif clip.support in ("seat", "body", "nothing") and clip.kind in (None, "free"):
        kind, support = "free", clip.support
    elif movement.body.height == 0:
        kind, support = named or "free", "ground"
    elif named == "free" and movement.underside.min() > movement.body.band and not movement.climbs:
        # Feet that never touch may have been keyed too high, or be on a ladder or in water.
        kind, support = "free", "seat" if movement.support == "seat" else "nothing"
    else:
        kind, support = _gait(movement, named) or _other(movement, named)
    if clip.kind and clip.kind != "free":
        # The user says that it is on the ground, however far off it was keyed.
        support = support if support == "steps" else "ground"
    kind = clip.kind or kind
    loop = bool(_loops(movement, kind)) if clip.loop is None else clip.loop
    if not (loop or clip.kind or movement.is_held):
        # With no travel, the ground under a gait that plays once has no known speed.
        in_place = kind in GAITS and not movement.contact.travel
        kind = "action" if kind == "idle" else "free" if in_place else kind
    recorded = clip.support in ("steps", "platform")
    return Classification(kind, loop, clip.support if clip.support and recorded else support)


def read_clip(contact: Contact) -> tuple[Classification, Movement]:
    """Classify a clip. Returns the reading, and its movement measured over the ground so read."""
    clip, movement = contact.clip, Movement(contact)
    reading = classify_clip(movement)
    if reading.support == "steps" and clip.support is None:
        movement = movement.becoming(reading.onto(clip))
    return reading, movement


def renamed(character: Character, clip: Clip, name: str) -> Clip:
    """Rename a clip of `character`. If its old name broke a tie, it keeps that reading."""
    new = replace(clip, name=name)
    old, own = ((kinds.kind_by_name(each), kinds.says_loop(each)) for each in (clip.name, name))
    overrules = own[1] is not None or own[0] not in (None, old[0], "free")
    if old in (own, (None, None)) or overrules or not character.meshes:
        return new
    body = body_of(character)
    before, after = (classify_clip(Movement.of(body, each)) for each in (clip, new))
    return new if before == after or own[0] not in (None, before.kind) else before.onto(new)


def _stated_support(movement: Movement) -> Support:
    return movement.support if movement.clip.kind == "free" else "ground"


def _gait(movement: Movement, named: Kind | None) -> tuple[Kind, Support] | None:
    """Read a walk or a run, if the feet take turns to carry the body."""
    body, contact = movement.body, movement.contact
    evidence = gait_evidence(movement, named=named in GAITS)
    if evidence is None or (evidence == "possible" and named not in GAITS):
        return None
    if named == "free" and len(body.supports) == 2 and movement.off_balance > _BALANCED:
        return None  # legs that work beside the body, as on a ladder
    gait, travel = contact.gait, contact.travel
    climbs = movement.climbs if travel else gait.slope != 0
    support: Support = "steps" if climbs else "ground"
    if not climbs and travel and travel.offset[1]:
        return None
    if not climbs and abs(movement.offset) > MOST_OFFSET:
        # Legs that tread water or pedal take turns too, but follow no flat floor.
        spread = np.subtract(*np.percentile(gait.heights[gait.stance], [75, 25]))
        # A model whose origin is inside it stands as low at rest.
        floor = min(0, body.floor / body.height)
        as_at_rest = abs(movement.offset - floor) <= MOST_OFFSET
        if not as_at_rest and (evidence != "plain" or spread > SHUFFLE * body.height):
            return None
        support = "platform"
    own = np.linalg.norm(travel.offset[::2]) / movement.clip.duration if travel else gait.speed
    pace = own / body.height
    lows = movement.underside - movement.offset * body.height
    flight = 0.0 if climbs else float(np.mean(lows > _AIRBORNE * body.height))
    runs = (flight > _LEAST_FLIGHT or climbs) and gait.stance.mean() < _RUNNING_DUTY
    if flight < _LEAST_FLIGHT and pace < (
        _RUNNING_PACE if gait.stance.mean() > 0.5 else _WALKING_PACE
    ):
        return "walk", support
    if runs and not climbs and movement.lift > FLIGHT and pace > _RUNNING_PACE:
        return "run", support
    if named in GAITS:
        return named, support
    return "run" if runs and pace > _WALKING_PACE else "walk", support


def _other(movement: Movement, named: Kind | None) -> tuple[Kind, Support]:
    """Read a clip in which no feet take turns."""
    body, clip, support = movement.body, movement.clip, movement.support
    # With no feet, only the name tells a slither or a hop from a fidget or a jump.
    if not body.has_legs and named in GAITS:
        near = abs(movement.offset) <= MOST_OFFSET and movement.upright.all()
        if near and (movement.closes or support == "ground"):
            return named, "ground"
    if support not in ("ground", "platform", "steps"):
        return "free", support
    if movement.is_held:
        held_crouch = named == "walk" and kinds.says_sneak(clip.name)
        return "free" if named is None or held_crouch else named, support
    if not body.has_legs:
        moves = movement.contact.travel is not None or not (body.supports or named)
        return "free" if moves or named == "free" else _standing(movement, named), support
    if movement.stands_firm:
        return _standing(movement, named), support
    travel, slip = movement.contact.travel, movement.slip
    if slip.net > MOST_SLIP or (slip.sweep > _MOST_SWEEP and not (travel and travel.turn)):
        return "free", support
    # A jump that was made to be lifted by the game hardly leaves the ground.
    plainly_stands = support == "steps" or (travel and travel.turn)
    return "free" if named == "free" and not plainly_stands else _standing(movement, named), support


def _standing(movement: Movement, named: Kind | None) -> Kind:
    """Choose between an idle and an action, which differ in use more than in motion."""
    clip = movement.clip
    if named == "idle":
        return "idle" if movement.stays_put or not movement.contact.travel else "action"
    # A name that cannot be read may be that of a nod or a shot, but those are soon over.
    nameless = kinds.is_generic(clip.name) or (clip.duration >= 1 and kinds.is_unread(clip.name))
    cycles = clip.loop or (nameless and movement.gap < MOST_OFFSET)
    return "idle" if named != "action" and cycles and movement.reach < _CALM else "action"


def _loops(movement: Movement, kind: Kind) -> bool:
    """Tell whether a clip of `kind` is meant to repeat."""
    clip = movement.clip
    said = kinds.says_loop(clip.name)
    if clip.duration == 0:
        return False
    if movement.is_held or movement.body.height == 0:
        return bool(said)
    if kind in GAITS:
        return _gait_loops(movement, said)
    if kind == "idle":
        return said is not False and (clip.kind is not None or _may_hold_a_loop(movement))
    if said and kind == "action" and not movement.contact.travel:
        return _may_hold_a_loop(movement)
    # Most attacks and gestures also end as they began, so that alone makes no loop.
    likely = said or (said is None and kinds.is_generic(clip.name))
    if likely and movement.contact.travel and movement.contact.travel.turn:
        likely = bool(said) and not kinds.kind_by_name(clip.name)  # `Turn_Loop`, not `Idle_Turn`
    return bool(likely) and movement.closes


def _may_hold_a_loop(movement: Movement) -> bool:
    """Tell a loop with a seam, or a long take, from a short transition to another pose."""
    limit = MEASURES["seam"].limit
    return movement.clip.duration > LONG_TAKE or movement.gap <= limit or movement.jump <= limit


def _gait_loops(movement: Movement, said: bool | None) -> bool:
    travel = movement.contact.travel
    if not travel or not movement.body.has_legs:
        return movement.closes or said is not False
    if travel.turn:
        even = np.linspace(movement.heading[0], movement.heading[-1], len(movement.times))
        steady = np.abs(movement.heading - even).max() < abs(travel.turn) / 8 + np.radians(10)
        return bool(steady and movement.gap < LIKE_POSE and said is not False)
    if movement.pacing in ("steady", "still"):
        return movement.closes or (movement.is_straight and said is not False)
    if movement.closes:
        return movement.cruises or bool(said)
    # A capture often begins and ends with its actor standing.
    long = movement.pacing == "starts and stops" and movement.contact.gait.strides >= 3
    return long and movement.is_straight and said is not False
