"""Catalogue entries: one file for each part."""

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Literal

from pydantic import Field

from npckit.core.errors import NpckitError, did_you_mean
from npckit.storage.documents import Document, read_document
from npckit.wardrobe.definitions.fields import (
    Entry,
    Faults,
    Lowered,
    Unlocking,
    UnlockKeys,
    Word,
    Words,
)
from npckit.wardrobe.definitions.layout import Source
from npckit.wardrobe.ids import full_id, part_id
from npckit.wardrobe.model import Part, Settings


class _ChannelKeys(Entry):
    r: Word | None = None
    g: Word | None = None
    b: Word | None = None


class _PartKeys(Entry):
    slot: Word | None = None
    enabled: bool = True
    styles: Words = Field(default_factory=list)
    channels: _ChannelKeys | None = None
    gender: Annotated[Literal["male", "female", "unisex"], Lowered] = "unisex"
    gender_locked: bool = False
    chain: Word | None = None
    origins: Words = Field(default_factory=list)
    suppressed_by: Words | None = None
    audience: Annotated[Literal["player", "npc"], Lowered] = "player"
    unlock: Unlocking = UnlockKeys()
    sort: int = 1000
    tags: Words = Field(default_factory=list)
    hides_slots: Words = Field(default_factory=list)
    default_for: Annotated[Literal["none", "any", "male", "female"], Lowered] = "none"
    requires: dict[Word, Words | None] = Field(default_factory=dict)


def read_parts(sources: Collection[Source], settings: Settings, faults: Faults) -> dict[str, Part]:
    """The enabled parts by id, in order of `sort` and then id."""
    ids = {source.id for source in sources}
    found = []
    for source in sources:
        with faults.rejecting("bad_part", source.file):
            if _is_placed(source, settings, faults):
                document = read_document(source.file)
                keys = faults.entry(document, _PartKeys)
                if keys.enabled:
                    found.append(_part(source, document, keys, ids, settings, faults))
    parts = {part.id: part for part in sorted(found, key=lambda part: (part.sort, part.id))}
    _note_clashes(found, faults)
    _note_requirements(parts, faults)
    return parts


def meant(text: str, slot: str, namespaces: Iterable[str], ids: Collection[str]) -> str:
    """The id that `text` means in `slot`: in the first of `namespaces` that has such a part."""
    options = [part_id(text, slot, namespace) for namespace in namespaces]
    return next((option for option in options if option in ids), options[0])


def _is_placed(source: Source, settings: Settings, faults: Faults) -> bool:
    slot, _, name = source.path.partition("/")
    if not name or "/" in name:
        kind = "nested_folder" if name else "stray_file"
        where = "a nested folder" if name else "no slot's folder"
        remedy = "put it at humanoid_parts/<slot>/<part>.json"
        faults.warn(kind, source.file, f"it is ignored, as it lies in {where}", remedy)
        return False
    if slot not in settings.slots:
        hint = f"move it to a slot's folder: {did_you_mean(slot, settings.slots)}"
        raise NpckitError(f'there is no slot "{slot}"', hint=hint)
    if "." in name or ":" in name:
        hint = "rename it; one entry serves both the .male and the .female mesh"
        raise NpckitError(f'the name "{name}" holds a dot or a colon', hint=hint)
    return True


def _part(
    source: Source,
    document: Document,
    keys: _PartKeys,
    ids: Collection[str],
    settings: Settings,
    faults: Faults,
) -> Part:
    folder, _, name = source.path.partition("/")
    slot = settings.slots[folder]
    if keys.slot not in (None, folder):
        cause = f'this says "{keys.slot}", but the file lies in "{folder}"'
        raise NpckitError(cause, place="slot", hint="remove the key, or move the file")
    gender = None if keys.gender == "unisex" else keys.gender
    if keys.gender_locked and gender is None:
        hint = 'add "gender": "male" or "female", or remove the lock'
        raise NpckitError("there is no gender to lock to", place="gender_locked", hint=hint)
    hidden = [
        other
        for other in keys.hides_slots
        if faults.is_slot(other, settings.slots, document, "hides_slots")
    ]
    namespaces = (source.namespace, settings.namespace)
    requires = {}
    for other, allowed in keys.requires.items():
        # Kept even so: a requirement that cannot be met must not pass.
        faults.is_slot(other, settings.slots, document, "requires", other)
        requires[other] = frozenset(meant(text, other, namespaces, ids) for text in allowed or ())
    mask, armor = keys.channels, keys.suppressed_by
    return Part(
        id=source.id,
        slot=folder,
        name=name,
        file=source.file,
        styles=tuple(dict.fromkeys(filter(None, keys.styles))) or ("default",),
        channels=(mask.r or None, mask.g or None, mask.b or None) if mask else slot.channels,
        gender=gender,
        gender_locked=keys.gender_locked,
        chain=full_id(keys.chain, source.namespace) if keys.chain else None,
        origins=frozenset(filter(None, keys.origins)),
        suppressed_by=slot.suppressed_by if armor is None else frozenset(armor),
        audience=keys.audience,
        unlock=keys.unlock.unlock(),
        sort=keys.sort,
        tags=frozenset(filter(None, keys.tags)),
        hides_slots=frozenset(hidden),
        default_for=None if keys.default_for == "none" else keys.default_for,
        requires=requires,
    )


def _note_clashes(parts: Iterable[Part], faults: Faults) -> None:
    seen: dict[tuple[str, str], Part] = {}
    for part in parts:
        if (first := seen.setdefault((part.slot, part.name), part)) is not part:
            message = f"{part.id} and {first.id} show the same art, as art has no namespace"
            faults.warn("namespace_clash", part.file, message, "rename one, with its art")


def _note_requirements(parts: Mapping[str, Part], faults: Faults) -> None:
    for part in parts.values():
        for slot, allowed in part.requires.items():
            there = [other.id for other in parts.values() if other.slot == slot]
            for missing in sorted(allowed.difference(there)):
                message = f"requires.{slot}: the catalogue has no {missing} in that slot"
                faults.warn("unknown_part", part.file, message, did_you_mean(missing, there))
