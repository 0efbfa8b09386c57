"""What a pack defines, and what an NPC wears. Ids are lower case; colours are 0xRRGGBB in sRGB."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from npckit.wardrobe import stored

Gender = Literal["male", "female"]
GENDERS: tuple[Gender, Gender] = ("female", "male")  # a citizen's seed picks by this order
Operation = Literal["addition", "multiply_base", "multiply_total"]


@dataclass(frozen=True)
class Finding:
    """A fault in a pack. `id` is a stable word for programs, such as `no_texture`."""

    id: str
    level: Literal["error", "warning"]
    file: Path
    message: str
    remedy: str


@dataclass(frozen=True)
class Slot:
    """A place for one part.

    Attributes:
        channels: the palette entries that a tint mask's red, green and blue stand for.
        suppressed_by: the pieces of the host's armour, such as `chest`, that hide it.
    """

    name: str
    channels: tuple[str | None, str | None, str | None] = (None, None, None)
    suppressed_by: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Settings:
    """What a pack may replace of the defaults.

    Attributes:
        namespace: that of ids which state none, of the shared rig and of the base clips.
        slots: by name, in slot order.
        palette: each channel's colour where nothing states one.
        citizen_slots, required_slots: those that a citizen fills, and those it never leaves empty.
    """

    namespace: str
    slots: Mapping[str, Slot]
    palette: Mapping[str, int]
    citizen_slots: tuple[str, ...]
    required_slots: frozenset[str]


@dataclass(frozen=True)
class Unlock:
    """What a player needs: `always`, `level`, `advancement`, `progression`, `granted`, `locked`."""

    type: str = "always"
    id: str | None = None
    node: str | None = None
    level: int = 0


@dataclass(frozen=True, eq=False)
class Part:
    """A catalogue entry, with its slot's defaults filled in.

    Attributes:
        id: `namespace:slot/name`.
        gender: None is unisex.
        chain: the id of its chain, unless that was dissolved.
        requires: for a slot, the ids of which it must hold one; an empty set takes any part.
    """

    id: str
    slot: str
    name: str
    file: Path
    styles: tuple[str, ...] = ("default",)
    channels: tuple[str | None, str | None, str | None] = (None, None, None)
    gender: Gender | None = None
    gender_locked: bool = False
    chain: str | None = None
    origins: frozenset[str] = frozenset()
    suppressed_by: frozenset[str] = frozenset()
    audience: str = "player"
    unlock: Unlock = Unlock()
    sort: int = 1000
    tags: frozenset[str] = frozenset()
    hides_slots: frozenset[str] = frozenset()
    default_for: Literal["any", "male", "female"] | None = None
    requires: Mapping[str, frozenset[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Choice:
    """A part's id, in one of its styles."""

    part: str
    style: str = "default"


@dataclass(frozen=True)
class Appearance:
    """All that decides how an NPC looks, given its pack.

    Attributes:
        parts: by slot.
        palette: colours by channel; the pack's defaults fill the rest.
        build, face: the values that were stated; the rest have their defaults.
        name: what the NPC is called, where it has a name.
    """

    gender: Gender = "female"
    parts: Mapping[str, Choice] = field(default_factory=dict)
    palette: Mapping[str, int] = field(default_factory=dict)
    build: Mapping[str, float] = field(default_factory=dict)
    face: Mapping[str, float] = field(default_factory=dict)
    race: str | None = None
    name: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with a `format_version`."""
        return {
            "format_version": stored.FORMAT_VERSION,
            "name": self.name,
            "gender": self.gender,
            "race": self.race,
            "parts": {slot: {"part": c.part, "style": c.style} for slot, c in self.parts.items()},
            "palette": {key: f"#{self.palette[key]:06X}" for key in sorted(self.palette)},
            "build": {key: float(self.build[key]) for key in sorted(self.build)},
            "face": {key: float(self.face[key]) for key in sorted(self.face)},
        }

    def to_json(self) -> str:
        """One line of ASCII, from which `from_json` gives an equal appearance."""
        return json.dumps(self.to_dict())

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Appearance":
        """The inverse of `to_dict`."""
        keys = stored.checked(data)
        parts = {slot: Choice(choice.part, choice.style) for slot, choice in keys.parts.items()}
        palette = {channel: int(text[1:], 16) for channel, text in keys.palette.items()}
        return cls(keys.gender, parts, palette, keys.build, keys.face, keys.race, keys.name)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Appearance":
        """The inverse of `to_json`."""
        return cls.from_dict(stored.parsed(text))


@dataclass(frozen=True)
class Modifier:
    """An outfit's change to one attribute."""

    attribute: str
    value: float
    operation: Operation = "addition"


@dataclass(frozen=True, eq=False)
class Outfit:
    """Overrides of a base appearance. In `parts`, None clears a slot and an absent one inherits."""

    id: str
    category: str = "outfit"
    default: bool = False
    unlock: Unlock = Unlock()
    sort: int = 1000
    parts: Mapping[str, Choice | None] = field(default_factory=dict)
    modifiers: tuple[Modifier, ...] = ()


@dataclass(frozen=True, eq=False)
class Preset:
    """An authored NPC. `id` is `namespace:path`; `outfits` is by id, in order, and never empty."""

    id: str
    file: Path
    base: Appearance
    outfits: Mapping[str, Outfit]
    starting_outfit: str
    fixed_gender: bool = False
    sort: int = 1000
    tags: frozenset[str] = frozenset()
    unlock: Unlock = Unlock()


@dataclass(frozen=True)
class Swatches:
    """Sets of colours by channel, of which a citizen gets one. Empty `races` allows all."""

    id: str
    choices: tuple[Mapping[str, int], ...]
    races: frozenset[str] = frozenset()


@dataclass(frozen=True)
class NameTable:
    """Names for those of a race, gender and culture; None fits all."""

    id: str
    given: tuple[str, ...]
    family: tuple[str, ...] = ()
    race: str | None = None
    gender: Gender | None = None
    culture: str | None = None


@dataclass(frozen=True, eq=False)
class Definitions:
    """All of a pack but its art.

    Attributes:
        parts: the enabled parts by id, in order of `sort` and then id.
        chains: for each chain, its members' ids by slot.
    """

    settings: Settings
    parts: Mapping[str, Part]
    chains: Mapping[str, Mapping[str, str]]
    presets: Mapping[str, Preset]
    swatches: tuple[Swatches, ...] = ()
    names: tuple[NameTable, ...] = ()
    findings: tuple[Finding, ...] = ()
