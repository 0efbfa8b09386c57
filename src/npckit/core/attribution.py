"""Whose work a character is, as its files state it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from npckit.core.character import Character
from npckit.core.names import words
from npckit.core.passthrough import VRM_0, VRM_1

_XMP = ("KHR_xmp_json_ld", "KHR_xmp")
# No standard names the keys of `extras`; these are the words of Sketchfab, XMP and their like.
_CREDIT_WORDS = frozenset(
    {
        *("title", "author", "authors", "artist", "creator", "contributor", "owner", "source"),
        *("license", "licence", "copyright", "rights", "credit", "credits", "attribution", "url"),
    }
)


def notices(character: Character) -> list[str]:
    """List the attribution of `character`: a text for its own file, then one for each other."""
    held = character.passthrough
    tables = [held.items.get(kind, {}).get("extras") for kind in ("asset", "root", "scene")]
    for name in _XMP:
        packets = _table(held.extensions.get(name)).get("packets")
        tables += packets if isinstance(packets, list) else []
    facts = [
        (key, value)
        for table in tables
        for key, value in _table(table).items()
        if _CREDIT_WORDS.intersection(words(key))
    ]
    # All of an avatar's meta is its terms of use.
    for name in (VRM_0, VRM_1):
        facts += _table(_table(held.extensions.get(name)).get("meta")).items()
    lines = [f"{key}: {text}" for key, value in facts if (text := _text(value))]
    own = "\n".join(filter(None, dict.fromkeys([character.copyright, *lines])))
    return [text for text in dict.fromkeys([own, *held.credits]) if text]


def crediting(character: Character, others: Iterable[Character]) -> Character:
    """Record the attribution of `others`, whose meshes, rig or clips went into `character`."""
    return with_notices(character, (text for other in others for text in notices(other)))


def with_notices(character: Character, texts: Iterable[str]) -> Character:
    """Add `texts` to the `notices` of `character`, less those that it has."""
    known, held = notices(character), character.passthrough
    new = dict.fromkeys(text for text in texts if text not in known)
    return replace(character, passthrough=replace(held, credits=(*held.credits, *new)))


def _table(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _text(value: Any) -> str:
    """Flatten a JSON value to its strings and booleans. JSON-LD's own terms are left out."""
    if isinstance(value, Mapping):
        value = [item for key, item in value.items() if key not in ("@type", "@language")]
    if isinstance(value, list):
        return ", ".join(filter(None, map(_text, value)))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value.strip() if isinstance(value, str) else ""
