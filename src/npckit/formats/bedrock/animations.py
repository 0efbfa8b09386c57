"""Reading .animation.json, in every spelling of its keys."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from npckit.core.character import Note
from npckit.core.clip import Event
from npckit.core.errors import NpckitError, located
from npckit.core.names import listed
from npckit.formats.bedrock import values
from npckit.formats.bedrock.model import PATHS, SIGNS, Animation, Key, Track, Triple
from npckit.formats.bedrock.values import Json, number, table, text
from npckit.storage.files import read_bytes

_EVENTS = {"sound_effects": "sound", "particle_effects": "particle", "timeline": "timeline"}
# These tell the game how to play a clip, and are no part of its motion.
_PLAYBACK = ("anim_time_update", "blend_weight", "start_delay", "loop_delay")


def read_animations(path: Path) -> tuple[Animation, ...]:
    """The clips in an .animation.json file."""
    with located(path):
        root = values.document(read_bytes(path), path)
        if "animations" not in root:
            raise NpckitError('it has no "animations"', hint=values.AGAIN)
        found = []
        for key, entry in table(root["animations"], "animations").items():
            name = text(key, "a name", "animation")
            with values.within(f'clip "{name}"'):
                found.append(_animation(name, table(entry, "a clip")))
        return tuple(found)


def event(kind: str, time: float, entry: Json) -> Event:
    """An event named after its effect, or else its `kind`: `sound`, `particle` or `timeline`."""
    data = {"type": kind}
    for key in ("locator", "script", "pre_effect_script"):
        if stated := text(entry.get(key), key).strip():
            data[key.removeprefix("pre_effect_")] = stated
    return Event(text(entry.get("effect"), "effect", kind), time, data)


def easing_of(entry: Json) -> tuple[str, float | None]:
    """The name of a key's easing, and its argument if it has one."""
    arguments = values.items(entry.get("easingArgs"), "easingArgs")
    argument = number(arguments[0], "easingArgs") if arguments else None
    return text(entry.get("easing"), "easing", "linear"), argument


def ignored_settings(name: str, entry: Json, turns_globally: bool) -> list[Note]:
    """A note on the settings of the clip `entry` that have no effect here, if it has any."""
    keys = [key for key in _PLAYBACK if entry.get(key)] + ["relative_to"] * turns_globally
    return [Note("dropped", f"ignored the {listed(keys)} of {name}", where=name)] if keys else []


def _animation(name: str, entry: Json) -> Animation:
    notes: list[Note] = []
    tracks = []
    bones = table(entry.get("bones"), "bones")
    for key, stated in bones.items():
        bone = text(key, "a name")
        with values.within(f'bone "{bone}"'):
            for channel, path in PATHS.items():
                if keys := _keys(table(stated, "a bone").get(channel), channel, notes):
                    tracks.append(Track(bone, path, keys, SIGNS[path]))
    notes += ignored_settings(name, entry, any(b and "relative_to" in b for b in bones.values()))
    loop = text(entry.get("loop"), "loop").lower() in ("true", "loop")
    length = number(entry.get("animation_length"), "animation_length")
    return Animation(name, loop, length, tuple(tracks), tuple(_events(entry)), tuple(notes))


def _keys(stated: Any, channel: str, notes: list[Note]) -> tuple[Key, ...]:
    if stated is None:
        return ()
    if not isinstance(stated, dict) or stated.keys() & {"vector", "pre", "post"}:
        stated = {"0": stated}
    keys = [
        _key(number(time, "a key's time"), value, channel, notes)
        for time, value in stated.items()
        if time not in ("easing", "easingArgs", "lerp_mode")
    ]
    return tuple(sorted(keys, key=lambda key: key.time))


def _key(time: float, stated: Any, channel: str, notes: list[Note]) -> Key:
    def triple(value: Any) -> Triple:
        value = value.get("vector") if isinstance(value, dict) else value
        if value is None:
            raise NpckitError(f"the {channel} key at {time:g} s has no value", hint=values.AGAIN)
        return values.triple(value if isinstance(value, list) else [value], channel, notes)

    entry = stated if isinstance(stated, dict) else {"vector": stated}
    leaving = entry.get("post", entry.get("pre", entry))
    post = triple(leaving)
    pre = triple(entry["pre"]) if "pre" in entry else post
    mode = text(entry.get("lerp_mode"), "lerp_mode", "linear").lower()
    settings = leaving | entry if isinstance(leaving, dict) else entry
    return Key(time, pre, post, mode, *easing_of(settings))


def _events(entry: Json) -> Iterator[Event]:
    for key, kind in _EVENTS.items():
        for time, stated in table(entry.get(key), key).items():
            for one in stated if isinstance(stated, list) else [stated]:
                bare = {"script" if kind == "timeline" else "effect": one}
                yield event(kind, number(time, "a time"), one if isinstance(one, dict) else bare)
