"""Presets: an authored appearance, and its outfits."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from npckit.core.errors import NpckitError, did_you_mean
from npckit.storage.documents import Document, Keys, read_document
from npckit.wardrobe.definitions.catalogue import meant
from npckit.wardrobe.definitions.fields import (
    Entry,
    Faults,
    GenderWord,
    Lowered,
    Unlocking,
    UnlockKeys,
    Word,
    Words,
)
from npckit.wardrobe.definitions.layout import Source
from npckit.wardrobe.ids import outfit_id, word
from npckit.wardrobe.model import (
    Appearance,
    Choice,
    Definitions,
    Modifier,
    Operation,
    Outfit,
    Preset,
)
from npckit.wardrobe.ranges import BUILD, FACE


class _ModifierKeys(Entry):
    attribute: Word = Field(min_length=1)
    """The attribute's id, such as `max_health`."""
    value: float
    """How much it changes."""
    operation: Annotated[Operation, Lowered] = "addition"


class _OutfitKeys(Entry):
    id: Word = Field(min_length=1)
    """The outfit's name, such as `festival`."""
    category: Annotated[Literal["outfit", "hair", "accessory"], Lowered] = "outfit"
    default: bool = False
    unlock: Unlocking = UnlockKeys()
    sort: int = 1000
    parts: dict[str, Any] = Field(default_factory=dict)
    attributes: list[_ModifierKeys] = Field(default_factory=list)


class _PresetKeys(Entry):
    gender: GenderWord = "female"
    nickname: str | None = None
    preset_name: str | None = None
    origin: Word | None = None
    build: dict[str, Any] = Field(default_factory=dict)
    face: dict[str, Any] = Field(default_factory=dict)
    palette: dict[str, Any] = Field(default_factory=dict)
    parts: dict[str, Any] = Field(default_factory=dict)
    sort: int = 1000
    tags: Words = Field(default_factory=list)
    unlock: Unlocking = UnlockKeys()
    fixed_gender: bool = False
    outfits: list[_OutfitKeys] = Field(default_factory=list)


def read_preset(pack: Definitions, source: Source, faults: Faults) -> Preset:
    """The preset in `source`, whose parts are those of `pack`. Outfits add to its bases' own."""
    document = read_document(source.file, cumulative=("outfits",))
    keys = faults.entry(document, _PresetKeys)
    reader = _Reader(source, document, pack, faults)
    base = Appearance(
        gender=keys.gender,
        parts=reader.base(keys.parts),
        palette=faults.colours(keys.palette, document, "palette"),
        build=reader.figure("build", keys.build, BUILD),
        face=reader.figure("face", keys.face, FACE),
        race=keys.origin or None,
        name=(keys.nickname or "").strip() or (keys.preset_name or "").strip() or None,
    )
    outfits = reader.outfits(keys.outfits) or {"default": Outfit("default", default=True)}
    start = _starting(outfits.values()).id
    tags, unlock = frozenset(keys.tags), keys.unlock.unlock()
    return Preset(
        source.id, source.file, base, outfits, start, keys.fixed_gender, keys.sort, tags, unlock
    )


def _starting(outfits: Collection[Outfit]) -> Outfit:
    return next(
        outfit
        for group in (
            [each for each in outfits if each.default],
            [each for each in outfits if each.unlock.type == "always"],
            [each for each in outfits if each.unlock.type != "locked"],
            outfits,
        )
        for outfit in group
    )


@dataclass(frozen=True)
class _Reader:
    source: Source
    document: Document
    pack: Definitions
    faults: Faults

    def base(self, stated: Mapping[str, Any]) -> dict[str, Choice]:
        named = self._choices(stated, ("parts",), keep_unknown=True)
        worn = {slot: choice for slot, choice in named.items() if choice}
        for slot, choice in worn.items():
            part = self.pack.parts.get(choice.part)
            if not (part and part.chain and part.slot == slot):
                continue
            for other, member in self.pack.chains[part.chain].items():
                if other in named and (other not in worn or worn[other].part != member):
                    message = f"{part.id} is chained to {member}, but {other} is set otherwise"
                    remedy = f"leave {other} out, so that the chain fills it"
                    self._warn("split_chain", ("parts", slot), message, remedy)
        return worn

    def outfits(self, stated: list[_OutfitKeys]) -> dict[str, Outfit]:
        outfits, seen = {}, set()
        for index, keys in enumerate(stated):
            name, at = outfit_id(keys.id), ("outfits", index)
            # To replace a base's outfit is no fault.
            if (claim := (name, self.document.source(*at)[0])) in seen:
                message = f'this replaces the earlier outfit "{name}"'
                self._warn("repeated_outfit", at, message, "give each its own id")
            seen.add(claim)
            parts = self._choices(keys.parts, (*at, "parts"), keep_unknown=False)
            modifiers = tuple(Modifier(m.attribute, m.value, m.operation) for m in keys.attributes)
            if len({modifier.attribute for modifier in modifiers}) < len(modifiers):
                message = "an attribute is changed twice, and only the last change counts"
                self._warn("repeated_attribute", (*at, "attributes"), message, "keep one")
            outfits[name] = Outfit(
                name, keys.category, keys.default, keys.unlock.unlock(), keys.sort, parts, modifiers
            )
        return outfits

    def figure(
        self, key: str, stated: Mapping[str, Any], ranges: Mapping[str, tuple[float, float]]
    ) -> dict[str, float]:
        values = {}
        for name, value in stated.items():
            if word(name) not in ranges:
                continue
            low, high = ranges[word(name)]
            remedy = f"give a number from {low:g} to {high:g}"
            if type(value) not in (int, float) or value != value:
                with self.document.at(key, name):
                    raise NpckitError(f"{value!r} is not a number", hint=remedy)
            values[word(name)] = held = float(min(max(value, low), high))
            if held != value:
                message = f"{value} is out of range, so it is {held:g}"
                self._warn("out_of_range", (key, name), message, remedy)
        return values

    def _choices(
        self, stated: Mapping[str, Any], above: Keys, *, keep_unknown: bool
    ) -> dict[str, Choice | None]:
        """By slot, in slot order; None clears. A faulty slot is left out, and so inherits.

        A base keeps a part that cannot show, so that the user can ask why it does not.
        """
        slots = self.pack.settings.slots
        found: dict[str, Choice | None] = {}
        for key, value in stated.items():
            slot, at = word(key), (*above, key)
            if not self.faults.is_slot(slot, slots, self.document, *at):
                continue
            table = value if isinstance(value, dict) else {"part": value}
            text, style = table.get("part"), table.get("style", "")
            if not (isinstance(text, str) and text.strip() and isinstance(style, str)):
                remedy = 'write "id", {"part": "id", "style": "name"} or "none"'
                self._warn("bad_choice", at, "this names no part, so it is ignored", remedy)
            elif word(text) == "none":
                found[slot] = None
            else:
                namespaces = (self.source.namespace, self.pack.settings.namespace)
                name = meant(text, slot, namespaces, self.pack.parts)
                if self._fits(name, slot, at):
                    found[slot] = Choice(name, self._style(name, word(style), at))
                elif keep_unknown:
                    found[slot] = Choice(name, word(style) or "default")
        return {slot: found[slot] for slot in slots if slot in found}

    def _fits(self, name: str, slot: str, at: Keys) -> bool:
        part = self.pack.parts.get(name)
        if part is None:
            there = [other.id for other in self.pack.parts.values() if other.slot == slot]
            message = f"{name} is not in the catalogue: its entry is missing, disabled or rejected"
            self._warn(
                "unknown_part", at, message, f"add its entry, or {did_you_mean(name, there)}"
            )
        elif part.slot != slot:
            message = f"{name} belongs in {part.slot}, not in {slot}"
            self._warn("wrong_slot", at, message, f'name it under "{part.slot}"')
        return part is not None and part.slot == slot

    def _style(self, name: str, style: str, at: Keys) -> str:
        styles = self.pack.parts[name].styles
        if not style or style in styles:
            return style or styles[0]
        message = f'{name} declares no style "{style}", so it falls back to default'
        remedy = f"add it to the part's `styles`, or {did_you_mean(style, styles)}"
        self._warn("unknown_style", at, message, remedy)
        return "default"

    def _warn(self, kind: str, at: Keys, message: str, remedy: str) -> None:
        self.faults.warn_at(kind, self.document, at, message, remedy)
