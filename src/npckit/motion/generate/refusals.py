"""What can be known to be wrong before any clip is made."""

import math
from dataclasses import fields, replace
from typing import Any, get_args

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.anatomy.infer import body_of
from npckit.anatomy.plans import PLANS, with_plan
from npckit.core.character import Character, Note, Profile
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.core.intent import STYLES, Style
from npckit.motion.generate.abilities import possible_clips
from npckit.motion.generate.curves import ATTACKS
from npckit.motion.generate.settings import CLIPS, EVENTS, GAIT_CLIPS, Settings

# The cosine of the most that a body may lean at rest.
_UPRIGHT = 0.7
_ANY_SIGN = {"lean", "tilt"}
_ABOVE_ZERO = {"duration", "stride", "lift", "breath", "reach", "speed", "leap"}
_BOUNDS = {"swing": (0.1, 0.75), "source_weight": (0, 1), "duration": (0.1, 60), "reach": (0, 2)}
# Of the leg.
_LONGEST = {"stride": 1.6, "lift": 0.7}
_STATE_ROLES = "state its joints under `roles` in a recipe; `npckit inspect` shows what was found"
_NO_PAIR = "two {part} with a surface, and {count} were found", _STATE_ROLES
_LACKED = {
    "head": ("a head with a surface, and none was found", _STATE_ROLES),
    "fist": ("a pair of arms with a surface, and none was found", _STATE_ROLES),
    "forefeet": ("forelegs, and it stands on two legs or none", "choose another style"),
    "tail": ("a tail with a surface, and none was found", "choose another style"),
    "snout": ("a head with a surface, and none was found", _STATE_ROLES),
    "shell": ("a shell, and none was found", 'declare a rigid "shell"'),
}


def check_settings(settings: Settings) -> None:
    """Refuse what is wrong whatever the creature. An error's place is the setting's name."""
    if not settings.clips:
        raise NpckitError("no clip is asked for", place="clips", hint=did_you_mean("", CLIPS))
    attack = settings.attack
    choices: list[tuple[str, str, Any, tuple[str, ...]]] = [
        *(("clips", "clip to generate called", name, CLIPS) for name in settings.clips),
        ("usage", "usage", settings.usage, tuple(EVENTS)),
        ("profile", "profile", settings.profile, get_args(Profile)),
        ("attack.style", "attack style", attack.style, STYLES),
        ("death.fall", "fall to the", settings.death.fall, ("back", "left", "right")),
    ]
    for place, what, value, known in choices:
        if value not in known and (value is not None or place == "usage"):
            hint = did_you_mean(str(value), known)
            raise NpckitError(f'there is no {what} "{value}"', place=place, hint=hint)
    for table in ("stance", *(name.lower() for name in CLIPS)):
        record = getattr(settings, table)
        for field in fields(record):
            _check_amount(f"{table}.{field.name}", field.name, getattr(record, field.name))
    if not 0 < attack.windup < attack.impact < attack.recovery <= 1:
        raise NpckitError(
            f"windup, impact and recovery are {attack.windup}, {attack.impact}, {attack.recovery}",
            place="attack",
            hint="give fractions of the clip that rise, from above 0 to at most 1",
        )
    if attack.event is not None and not attack.event.strip():
        raise NpckitError("it is empty", place="attack.event", hint="give a name, or leave it out")


def _check_amount(place: str, name: str, value: object) -> None:
    if isinstance(value, tuple) and not value[0] <= value[1]:
        raise NpckitError(f"{list(value)} is no range", place=place, hint="give the least first")
    if isinstance(value, int | float):
        least, most = _BOUNDS.get(name, (-90, 90) if name in _ANY_SIGN else (0, math.inf))
        if not (math.isfinite(value) and least <= value <= most) or (
            name in _ABOVE_ZERO and value == 0
        ):
            lower = "above 0" if name in _ABOVE_ZERO and not least else f"at least {least}"
            upper = f" and at most {most}" if math.isfinite(most) else ""
            raise NpckitError(f"it is {value}", place=place, hint=f"give a number {lower}{upper}")


def admit(character: Character, settings: Settings) -> tuple[Body, Settings, list[Note]]:
    """Refuse what `character` cannot do.

    Returns its body, `settings` with the style and the event filled in, and what was guessed.
    """
    check_settings(settings)
    with located(character.source):
        _check_roles(character)
        stated = settings.profile or character.profile
        body, notes = _planned(_creature(character), stated, settings.attack.style)
        locked_joints(body, character)
        possible = possible_clips(body)
        for name in settings.clips:
            if name not in possible:
                cause = f"it moves as {body.rig.plan}, and has no {name}"
                raise NpckitError(cause, place="clips", hint=f"choose from {', '.join(possible)}")
            _check_source(body, name, getattr(settings, name.lower()).source)
        for name in (name for name in GAIT_CLIPS if name in settings.clips):
            _check_steps(body, settings, name.lower())
        if "Attack" in settings.clips:
            style, more = _style(body, character, settings.attack.style, guessed=not stated)
            event = settings.attack.event or EVENTS[settings.usage]
            settings = replace(settings, attack=replace(settings.attack, style=style, event=event))
            notes += more
    return body, settings, notes


def _check_roles(character: Character) -> None:
    taken: dict[str, str] = {}
    for role, joint in character.roles.items():
        if (other := taken.setdefault(joint, role)) != role:
            raise NpckitError(
                f'the joint "{joint}" is stated to be both {other} and {role}',
                place=f"roles.{role}",
                hint="give each role a joint of its own",
            )


def _creature(character: Character) -> Body:
    if not character.meshes:
        raise NpckitError("it has no surface to animate", hint="give a rigged model")
    body = body_of(character)
    pelvis = body.rig.pelvis
    if pelvis is None or np.all(body.surface.owners == len(character.skeleton)):
        raise NpckitError("it is not rigged", hint="`npckit rig` gives it a skeleton and weights")
    if body.rig.up[1] < _UPRIGHT:
        hint = f"`npckit convert --up` stands it up; if it does stand, {_STATE_ROLES}"
        raise NpckitError("its legs do not point at the ground", hint=hint)
    if not body.height > 0:
        raise NpckitError("it has no height", hint="give a model that stands on the ground")
    return landmarks.on_ground(body)


def _planned(body: Body, stated: Profile | None, style: Style | None) -> tuple[Body, list[Note]]:
    """Give `body` the `stated` plan. A guessed one gives way to a like one that has `style`."""
    count, plan = len(landmarks.standing_feet(body)), PLANS[stated or body.rig.plan]
    if stated and (plan.legs[0] > 2) != (count > 2):
        raise NpckitError(
            f"it is to move as {stated}, but {count} legs were found",
            place="profile",
            hint=f"choose another profile, or {_STATE_ROLES}",
        )
    if stated:
        return replace(body, rig=with_plan(body, stated)), []
    name = next((n for n in (plan.name, *plan.alike) if style in PLANS[n].attacks), plan.name)
    reason = body.rig.evidence["plan"].reason
    if name != plan.name:
        body, reason = replace(body, rig=with_plan(body, name)), f"it is to attack with {style}"
    return body, [Note("profile", f"it moves as {name}, since {reason}", "guess")]


def locked_joints(body: Body, character: Character) -> frozenset[int]:
    """Find the joints of the back and the tail's base that would bend a shell or a rigid region."""
    rig, surface = body.rig, body.surface
    locked = set(rig.spine if PLANS[rig.plan].rigid_spine else ())
    for region in character.rigid:
        with located(character.source, f"rigid.{region.name}"):
            vertices = landmarks.region_vertices(body, region)
            if not len(vertices):
                hint = "a box is in fractions of the height, with y = 0 at the soles"
                raise NpckitError(f'the region "{region.name}" holds no vertex', hint=hint)
        moving = np.unique(
            surface.joints[vertices][surface.weights[vertices] > 1 - landmarks.WHOLLY]
        )
        own = set(rig.lineage(body.skeleton.index(region.joint)))
        for joint in moving[moving < len(body.skeleton)]:
            locked |= own ^ set(rig.lineage(joint))
    # A region that a neck or a head bends is weighted wrongly, and its gate should say so.
    return frozenset(locked & {*rig.spine, *rig.tail[:1]})


def _check_source(body: Body, name: str, source: Clip | None) -> None:
    if source is not None and not any(c.target in body.skeleton.indices for c in source.channels):
        raise NpckitError(
            f'"{source.name}" moves no joint of this rig',
            place=f"{name.lower()}.source",
            hint="`npckit merge` retargets it",
        )


def _check_steps(body: Body, settings: Settings, table: str) -> None:
    gait, leg, feet = (
        getattr(settings, table),
        landmarks.leg_length(body),
        landmarks.standing_feet(body),
    )
    for name, longest in _LONGEST.items():
        value = getattr(gait, name)
        if value is not None and (not feet or value > longest * leg):
            legs = f"legs of {leg:.3f} m" if feet else "no legs"
            hint = f"give {longest * leg:.3f} m at most" if feet else "leave it out"
            raise NpckitError(f"it is {value} m, with {legs}", place=f"{table}.{name}", hint=hint)


def _style(
    body: Body, character: Character, asked: Style | None, *, guessed: bool
) -> tuple[Style, list[Note]]:
    """Check the style that is `asked` for, or choose the plan's first that the body can do."""

    def refusal(cause: str, hint: str = _STATE_ROLES) -> NpckitError:
        return NpckitError(cause, place="attack.style", hint=hint)

    def lacks(style: Style) -> str | None:
        found = ((p, landmarks.find(body, p, character.rigid)) for p in ATTACKS[style]["needs"])
        return next((part for part, marks in found if len(marks) < landmarks.needed(part)), None)

    suited = PLANS[body.rig.plan].attacks
    possible = [style for style in suited if not lacks(style)]
    plainest = PLANS["none"].attacks[0]
    if guessed and not possible and asked in (None, plainest):
        message = f"it attacks with {plainest}, having no {lacks(suited[0])}"
        return plainest, [Note("style", message, "guess")]
    style = asked or (*possible, *suited)[0]
    if style not in suited and not ATTACKS[style].get("any_plan"):
        profiles = " or ".join(name for name in get_args(Profile) if style in PLANS[name].attacks)
        cause = f"{style} is for {profiles}, and this is {body.rig.plan}"
        raise refusal(cause, f"choose {' or '.join(suited)}")
    for part in ATTACKS[style]["needs"]:
        count = len(landmarks.find(body, part, character.rigid))
        if count < landmarks.needed(part):
            lacked, hint = _LACKED.get(part, _NO_PAIR)
            raise refusal(f"{style} needs {lacked.format(part=part, count=count)}", hint)
        roots = [limb.shoulder for limb in landmarks.limb_pair(body, part)]
        if (
            part in ("arms", "wings")
            and np.prod(body.places[roots, 0] - landmarks.hip_centre(body)[0]) > 0
        ):
            names = " and ".join(f'"{body.skeleton.names[root]}"' for root in roots)
            hint = "state leftUpperArm and rightUpperArm under `roles`, one on each side"
            raise refusal(f"the roots of its {part}, {names}, are on one side", hint)
    return style, []
