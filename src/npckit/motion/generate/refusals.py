"""What can be known to be wrong before any clip is made."""

import math
from dataclasses import fields, replace
from typing import Any, get_args

import numpy as np

from npckit.anatomy.infer import body_of
from npckit.core.character import Character, Note, Profile
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.core.intent import STYLES, Style
from npckit.motion.generate import landmarks
from npckit.motion.generate.profiles import SUITS, nearest_profile, usual_style
from npckit.motion.generate.puppet import Puppet
from npckit.motion.generate.settings import CLIPS, EVENTS, Settings

# The cosine of the most that a body may lean at rest.
_UPRIGHT = 0.7
_ANY_SIGN = {"lean", "tilt"}
_ABOVE_ZERO = {"duration", "stride", "lift", "breath", "reach"}
_BOUNDS = {"swing": (0.1, 0.75), "source_weight": (0, 1), "duration": (0.1, 60), "reach": (0, 2)}
# A guess between these is too close a call to refuse a style on.
_ALIKE = ({"humanoid", "biped_short"}, {"quadruped_turtle", "quadruped_heavy"})
_STATE_ROLES = "state its joints under `roles` in a recipe; `npckit inspect` shows what was found"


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
            hint="give shares of the clip that rise, from above 0 to at most 1",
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


def admit(character: Character, settings: Settings) -> tuple[Puppet, Settings, list[Note]]:
    """The bound puppet, `settings` with the style and event filled in, and what was guessed."""
    check_settings(settings)
    with located(character.source):
        _check_roles(character)
        puppet = _creature(character)
        notes = []
        stated = settings.profile or character.profile
        if stated:
            _check_profile(puppet, stated)
            puppet = replace(puppet, profile=stated)
        else:
            profile, reason = nearest_profile(puppet.rig.plan), puppet.rig.evidence["plan"].reason
            wanted = SUITS[settings.attack.style] if settings.attack.style else (profile,)
            if profile not in wanted and {profile, wanted[0]} in _ALIKE:
                profile, reason = wanted[0], f"it is to attack with {settings.attack.style}"
            puppet = replace(puppet, profile=profile)
            notes.append(Note("profile", f"it moves as {profile}, since {reason}", "guess"))
        puppet = replace(puppet, stiff=_stiff(puppet, character))
        for name in settings.clips:
            _check_source(puppet, name, getattr(settings, name.lower()).source)
        for name in sorted({"Walk", "Run"} & set(settings.clips)):
            _check_steps(puppet, settings, name.lower())
        if "Attack" in settings.clips:
            style = settings.attack.style or usual_style(puppet)
            headless = puppet.on_all_fours and not landmarks.muzzle(puppet)
            if headless and not (settings.attack.style or stated):
                style = "body_slam"
                notes.append(Note("style", "it attacks with body_slam, having no head", "guess"))
            else:
                _check_style(puppet, style, character)
            event = settings.attack.event or EVENTS[settings.usage]
            settings = replace(settings, attack=replace(settings.attack, style=style, event=event))
    return puppet, settings, notes


def _check_roles(character: Character) -> None:
    taken: dict[str, str] = {}
    for role, joint in character.roles.items():
        if (other := taken.setdefault(joint, role)) != role:
            raise NpckitError(
                f'the joint "{joint}" is stated to be both {other} and {role}',
                place=f"roles.{role}",
                hint="give each role a joint of its own",
            )


def _creature(character: Character) -> Puppet:
    if not character.meshes:
        raise NpckitError("it has no surface to animate", hint="give a rigged model")
    body = body_of(character)
    pelvis = body.rig.pelvis
    if pelvis is None or np.all(body.surface.owners == len(character.skeleton)):
        raise NpckitError("it is not rigged", hint="`npckit rig` gives it a skeleton and weights")
    if body.rig.up[1] < _UPRIGHT:
        hint = f"`npckit convert --up` stands it up; if it does stand, {_STATE_ROLES}"
        raise NpckitError("its legs do not point at the ground", hint=hint)
    puppet = Puppet.bound(body)
    if not puppet.height > 0:
        raise NpckitError("it has no height", hint="give a model that stands on the ground")
    return puppet


def _check_profile(puppet: Puppet, profile: Profile) -> None:
    count = len(puppet.limbs)
    if profile.startswith("quadruped") != (count > 2):
        raise NpckitError(
            f"it is to move as {profile}, but {count} legs were found",
            place="profile",
            hint=f"choose another profile, or {_STATE_ROLES}",
        )


def _stiff(puppet: Puppet, character: Character) -> frozenset[int]:
    stiff = set(puppet.rig.spine if puppet.profile == "quadruped_turtle" else ())
    for region in character.rigid:
        with located(character.source, f"rigid.{region.name}"):
            vertices = landmarks.region_vertices(puppet, region)
            if not len(vertices):
                hint = "a box is in shares of the height, with y = 0 at the soles"
                raise NpckitError(f'the region "{region.name}" holds no vertex', hint=hint)
        stiff |= landmarks.stiffened(puppet, vertices, puppet.skeleton.index(region.joint))
    return frozenset(stiff)


def _check_source(puppet: Puppet, name: str, source: Clip | None) -> None:
    if source is not None and not any(c.target in puppet.skeleton.indices for c in source.channels):
        raise NpckitError(
            f'"{source.name}" moves no joint of this rig',
            place=f"{name.lower()}.source",
            hint="`npckit merge` retargets it",
        )


def _check_steps(puppet: Puppet, settings: Settings, table: str) -> None:
    gait, leg = getattr(settings, table), puppet.leg_length
    for name, most in (("stride", 1.6 * leg), ("lift", 0.7 * leg)):
        value = getattr(gait, name)
        if value is not None and (not puppet.limbs or value > most):
            legs = f"legs of {leg:.3f} m" if puppet.limbs else "no legs"
            hint = f"give {most:.3f} m at most" if puppet.limbs else "leave it out"
            raise NpckitError(f"it is {value} m, with {legs}", place=f"{table}.{name}", hint=hint)


def _check_style(puppet: Puppet, style: Style, character: Character) -> None:
    def refusal(cause: str, hint: str = _STATE_ROLES) -> NpckitError:
        return NpckitError(cause, place="attack.style", hint=hint)

    if puppet.profile not in SUITS[style]:
        suited = " or ".join(name for name, profiles in SUITS.items() if puppet.profile in profiles)
        cause = f"{style} is for {' or '.join(SUITS[style])}, and this is {puppet.profile}"
        raise refusal(cause, f"choose {suited}")
    if style in ("ranged_cast", "flame_roar", "wing_cast"):
        limbs = "wings" if style == "wing_cast" else "arms"
        pair = [arm for arm in puppet.arms if arm.order == 0]
        if len(pair) < 2:
            raise refusal(f"{style} needs two {limbs} with a surface, and {len(pair)} were found")
        roots = [puppet.shoulder(arm) for arm in pair]
        left, right = puppet.places[roots, 0] - puppet.centre[0]
        if left * right > 0:
            names = " and ".join(f'"{puppet.skeleton.names[root]}"' for root in roots)
            hint = "state leftUpperArm and rightUpperArm under `roles`, one on each side"
            raise refusal(f"the roots of its {limbs}, {names}, are on one side", hint)
    if style in ("flame_roar", "turtle_bubble", "braced_bash") and not landmarks.muzzle(puppet):
        raise refusal(f"{style} needs a head with a surface, and none was found")
    if style == "turtle_bubble" and not len(landmarks.shell(puppet, character.rigid)):
        raise refusal(f"{style} needs a shell, and none was found", 'declare a rigid "shell"')
