"""A pack's `wardrobe.toml`, which replaces the defaults."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from npckit.core.errors import NpckitError, did_you_mean
from npckit.storage.documents import SUFFIXES, Document, document_of, merged, read_document
from npckit.storage.files import resolve
from npckit.storage.schema import Table, validate
from npckit.wardrobe.definitions import defaults
from npckit.wardrobe.definitions.fields import WHITE, Word, Words, colour
from npckit.wardrobe.definitions.layout import homes, require_pack
from npckit.wardrobe.ids import word
from npckit.wardrobe.model import Settings, Slot

_Name = Annotated[Word, Field(pattern=r"^\w[\w. -]*$")]
_RIGS = [f"geo/entity/humanoid/humanoid{end}" for end in (".geo.json", ".glb", ".gltf")]


class _ChannelKeys(Table):
    r: Word | None = None
    g: Word | None = None
    b: Word | None = None


class _SettingsKeys(Table):
    format_version: Literal[1] = 1
    namespace: _Name | None = None
    """The folder under `assets` that holds the shared rig."""
    slots: list[_Name] | None = Field(None, min_length=1)
    """Every slot's name, in slot order."""
    channels: dict[Word, _ChannelKeys] = Field(default_factory=dict)
    """For a slot, the palette entries of a mask's `r`, `g` and `b`."""
    suppressed_by: dict[Word, Words] = Field(default_factory=dict)
    """For a slot, the pieces of armour that hide it."""
    palette: dict[str, Any] = Field(default_factory=dict)
    """A colour for each channel."""
    citizen_slots: Words | None = None
    """The slots that a citizen fills."""
    required_slots: Words | None = None
    """The slots that a citizen never leaves empty."""


def read_settings(roots: Sequence[Path]) -> Settings:
    """The settings of the pack in `roots`, later over earlier. Any fault in them is raised."""
    require_pack(roots)
    files = [file for root in roots if (file := _settings_file(root))]
    document = merged([document_of({}, roots[0]), *map(read_document, files)])
    keys = validate(document, _SettingsKeys)
    usual = {slot.name: slot for slot in defaults.SLOTS}
    names = list(dict.fromkeys(keys.slots or usual))
    for key in ("channels", "suppressed_by", "citizen_slots", "required_slots"):
        for name in getattr(keys, key) or ():
            if name not in names:
                with document.at(key):
                    hint = f"add it to `slots`, or {did_you_mean(name, names)}"
                    raise NpckitError(f'there is no slot "{name}"', hint=hint)
    slots = {name: _slot(usual.get(name, Slot(name)), keys) for name in names}
    filled = defaults.CITIZEN_SLOTS if keys.citizen_slots is None else keys.citizen_slots
    required = defaults.REQUIRED_SLOTS if keys.required_slots is None else keys.required_slots
    if keys.citizen_slots is None:  # a pack's own slots are there to be worn
        filled = [*filled, *(name for name in names if name not in usual)]
    else:
        required = [name for name in required if keys.required_slots or name in filled]
    return Settings(
        keys.namespace or _namespace(roots),
        slots,
        _palette(document, keys.palette, slots),
        tuple(name for name in names if name in filled or name in required),
        frozenset(required).intersection(names),
    )


def _settings_file(root: Path) -> Path | None:
    found = [file for end in SUFFIXES if (file := resolve(root, f"wardrobe{end}")).exists()]
    if len(found) > 1:
        cause = f"{found[0].name} beside it also holds the pack's settings"
        raise NpckitError(cause, file=found[1], hint="keep one of the two")
    return found[0] if found else None


def _slot(usual: Slot, keys: _SettingsKeys) -> Slot:
    stated = keys.channels.get(usual.name)
    channels = (stated.r, stated.g, stated.b) if stated else usual.channels
    armor = keys.suppressed_by.get(usual.name, usual.suppressed_by)
    return Slot(usual.name, channels, frozenset(armor))


def _palette(
    document: Document, stated: Mapping[str, Any], slots: Mapping[str, Slot]
) -> dict[str, int]:
    palette = {channel: WHITE for slot in slots.values() for channel in slot.channels if channel}
    palette |= defaults.PALETTE
    for channel, value in stated.items():
        if (parsed := colour(value)) is None:
            with document.at("palette", channel):
                hint = 'write six hex digits, such as "#4F8FC0"'
                raise NpckitError(f"{value!r} is not a colour", hint=hint)
        palette[word(channel)] = parsed
    return palette


def _namespace(roots: Sequence[Path]) -> str:
    """The only one with a shared rig, or else the only one that there is."""
    art = [home for root in roots for home in homes(root, "assets")]
    rigged = [home for home in art if any(resolve(home, rig).is_file() for rig in _RIGS)]
    data = [home for root in roots for home in homes(root, "data")]
    names = {word(home.name) for home in rigged or art + data}
    return names.pop() if len(names) == 1 else defaults.NAMESPACE
