"""What npckit keeps in a GLB beyond glTF's own terms, under `extras.npckit`."""

import math
from dataclasses import asdict, replace
from typing import Any, get_args

from npckit.core.character import Axis, Character, Note, Profile, RigOrigin
from npckit.core.clip import KINDS, Clip, Event, Origin, Support
from npckit.core.errors import NpckitError
from npckit.core.intent import STYLES, Intent, Pattern, Region
from npckit.formats.gltf.container import Json
from npckit.formats.gltf.stored_rig import decode_rig, encode_rig

FORMAT_VERSION = 1
KEY = "npckit"


def of(item: Json) -> Json:
    """npckit's extras on a glTF item."""
    extras = item.get("extras")
    return dict(extras.get(KEY, {})) if isinstance(extras, dict) else {}


def wrap(**values: Any) -> Json:
    """The `extras` entry of an item, with the `values` that are set."""
    stated = {name: value for name, value in values.items() if value not in (None, (), [], {})}
    return {"extras": {KEY: stated}} if stated else {}


def for_character(character: Character) -> Json:
    """The extras of the file as a whole."""
    return wrap(
        format_version=FORMAT_VERSION,
        front=character.front,
        faces_as_built=character.passthrough.faces_as_built or None,
        roles=dict(character.roles),
        profile=character.profile,
        rigid=[_set_fields(region) for region in character.rigid],
        rig=encode_rig(character),
        rig_origin=None if character.rig_origin == "authored" else character.rig_origin,
        controller=character.controller,
    )


def onto_character(character: Character, root: Json) -> Character:
    """`character` with what `for_character` wrote."""
    stated = of(root)
    if stated.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise NpckitError(
            f"it was written by a newer npckit (format {stated['format_version']})",
            hint="upgrade npckit",
        )
    roles = {**character.roles, **stated.get("roles", {})}
    as_built = bool(stated.get("faces_as_built"))
    character = replace(
        character,
        front=_choice(stated, "front", get_args(Axis)) or character.front,
        roles={role: name for role, name in roles.items() if name in character.skeleton.indices},
        profile=_choice(stated, "profile", get_args(Profile)),
        rig_origin=_choice(stated, "rig_origin", get_args(RigOrigin)) or "authored",
        controller=_choice(stated, "controller", ("npc",)),
        rigid=tuple(map(_region, stated.get("rigid", ()))),
        passthrough=replace(character.passthrough, faces_as_built=as_built),
    )
    try:
        return replace(
            character, rig=decode_rig(stated["rig"], character) if "rig" in stated else None
        )
    except (KeyError, TypeError, ValueError):
        # Nothing is lost: the rig is inferred again, as for a file that has none.
        return character.noting(
            Note("rig", "its stored rig is damaged, and is inferred anew", "info")
        )


def for_clip(clip: Clip) -> Json:
    """The extras of an animation."""
    return wrap(
        kind=clip.kind,
        loop=clip.loop,
        speed=clip.speed,
        direction=clip.direction,
        events=[
            {"name": event.name, "time": event.time}
            | ({"data": dict(event.data)} if event.data else {})
            for event in clip.events
        ],
        origin=None if clip.origin == "authored" else clip.origin,
        edits=clip.edits,
        layer=clip.layer or None,
        intent=clip.intent and _set_fields(clip.intent),
        support=clip.support,
        fidelity={measure: round(value, 5) for measure, value in clip.fidelity.items()},
    )


def onto_clip(clip: Clip, animation: Json) -> Clip:
    """`clip` with what `for_clip` wrote."""
    stated = of(animation)
    x, z = stated.get("direction", (0, 0))
    return replace(
        clip,
        kind=_choice(stated, "kind", KINDS),
        loop=_choice(stated, "loop", (True, False)),
        speed=_number(stated["speed"]) if "speed" in stated else None,
        direction=(_number(x), _number(z)) if x or z else None,
        events=tuple(
            Event(str(event["name"]), _number(event["time"]), dict(event.get("data", {})))
            for event in stated.get("events", ())
        ),
        origin=_choice(stated, "origin", get_args(Origin)) or "authored",
        edits=tuple(map(str, stated.get("edits", ()))),
        layer=bool(stated.get("layer")),
        intent=_intent(dict(stated["intent"])) if "intent" in stated else None,
        support=_choice(stated, "support", get_args(Support)),
        fidelity={name: _number(value) for name, value in dict(stated.get("fidelity", {})).items()},
    )


def _set_fields(record: Intent | Region) -> Json:
    return {name: value for name, value in asdict(record).items() if value is not None}


def _region(stated: Json) -> Region:
    box = None
    if "box" in stated:
        (a, b, c), (x, y, z) = (map(_number, corner) for corner in stated["box"])
        box = (a, b, c), (x, y, z)
    return Region(str(stated["name"]), str(stated["joint"]), box)


def _intent(stated: Json) -> Intent:
    fields: Json = {"style": _choice(stated, "style", STYLES)}
    fields["pattern"] = _choice(stated, "pattern", get_args(Pattern))
    for name, value in stated.items():
        if name in ("stride", "lift", "height", "impact"):
            fields[name] = _number(value)
        elif name in ("tilt", "lunge", "froude"):
            least, most = map(_number, value)
            fields[name] = least, most
    return Intent(
        support=int(_number(stated["support"])) if "support" in stated else None,
        event=str(stated["event"]) if "event" in stated else None,
        idle_ends=bool(stated.get("idle_ends")),
        aloft=bool(stated.get("aloft")),
        **fields,
    )


def _choice(stated: Json, name: str, choices: tuple[Any, ...]) -> Any:
    if name in stated and stated[name] not in choices:
        raise ValueError(f"extras.{KEY}.{name} must be one of {choices}")
    return stated.get(name)


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(f"extras.{KEY} holds {value}")
    return float(value)
