"""Putting parts on and taking them off, with their chains. Nothing is changed in place."""

from collections.abc import Mapping
from dataclasses import replace

from npckit.core.errors import NpckitError, did_you_mean
from npckit.wardrobe.ids import outfit_id
from npckit.wardrobe.model import Appearance, Choice, Definitions, Outfit, Preset


def overridden(
    definitions: Definitions, appearance: Appearance, overrides: Mapping[str, Choice | None]
) -> Appearance:
    """`appearance` with `overrides` applied in slot order. None clears a slot.

    The rest of a chain comes in the style of the member that was named, where it has that style.
    A part or slot that the pack lacks stays selected, so that its absence can be explained.
    """
    parts = dict(appearance.parts)
    for slot in _in_order(definitions, overrides):
        choice = overrides[slot]
        coming = _whole(definitions, slot, choice, overrides) if choice else {}
        for taken in (slot, *coming):
            if old := parts.pop(taken, None):
                for other, member in _chain(definitions, taken, old).items():
                    if other in parts and parts[other].part == member:
                        del parts[other]
        parts.update(coming)
    return replace(appearance, parts={slot: parts[slot] for slot in _in_order(definitions, parts)})


def worn(definitions: Definitions, base: Appearance, outfit: Outfit | None = None) -> Appearance:
    """The shown appearance: `base` with its chains made whole, under `outfit`."""
    whole = overridden(definitions, replace(base, parts={}), base.parts)
    return overridden(definitions, whole, outfit.parts) if outfit else whole


def outfit_of(preset: Preset, name: str | None) -> Outfit:
    """The outfit of that name, however it is spelt, or for None the starting one."""
    key = preset.starting_outfit if name is None else outfit_id(name)
    if key not in preset.outfits:
        raise NpckitError(
            f'{preset.id} has no outfit "{name}"',
            file=preset.file,
            hint=did_you_mean(key, preset.outfits),
        )
    return preset.outfits[key]


def display_key(preset: str, outfit: str) -> str:
    """The key of an outfit's name in the host's language files."""
    namespace, _, path = preset.partition(":")
    return f"npc_outfit.{namespace}.{path.replace('/', '.')}.{outfit}"


def _in_order(definitions: Definitions, table: Mapping[str, object]) -> list[str]:
    slots = definitions.settings.slots
    return [*(slot for slot in slots if slot in table), *sorted(table.keys() - slots.keys())]


def _chain(definitions: Definitions, slot: str, choice: Choice) -> Mapping[str, str]:
    part = definitions.parts.get(choice.part)
    return definitions.chains[part.chain] if part and part.chain and part.slot == slot else {}


def _whole(
    definitions: Definitions, slot: str, choice: Choice, named: Mapping[str, Choice | None]
) -> dict[str, Choice]:
    whole = {}
    for other, member in _chain(definitions, slot, choice).items():
        stated, styles = named.get(other), definitions.parts[member].styles
        if stated and stated.part == member:
            whole[other] = stated
        else:
            whole[other] = Choice(member, choice.style if choice.style in styles else styles[0])
    return {**whole, slot: choice}
