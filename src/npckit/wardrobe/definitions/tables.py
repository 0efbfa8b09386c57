"""The palettes and name tables that citizens draw from."""

from typing import Annotated, Any, Literal

from pydantic import Field

from npckit.core.errors import NpckitError
from npckit.storage.documents import read_document
from npckit.wardrobe.definitions.fields import Entry, Faults, Listed, Lowered, Word, Words
from npckit.wardrobe.definitions.layout import Source
from npckit.wardrobe.model import NameTable, Swatches


class _SwatchKeys(Entry):
    choices: list[dict[str, Any]] = Field(min_length=1)
    """A list of colours by channel, such as [{"skin": "#E0AC69"}]."""
    races: Words = Field(default_factory=list)


class _NameKeys(Entry):
    given: Annotated[list[str], Listed] = Field(default_factory=list)
    family: Annotated[list[str], Listed] = Field(default_factory=list)
    race: Word | None = None
    gender: Annotated[Literal["male", "female", "unisex"], Lowered] = "unisex"
    culture: Word | None = None


def read_swatches(source: Source, faults: Faults) -> Swatches:
    """The palette in `source`. Its choices add to those of its bases."""
    document = read_document(source.file, cumulative=("choices",))
    keys = faults.entry(document, _SwatchKeys)
    choices = (faults.colours(c, document, "choices", i) for i, c in enumerate(keys.choices))
    return Swatches(source.id, tuple(filter(None, choices)), frozenset(keys.races))


def read_names(source: Source, faults: Faults) -> NameTable:
    """The name table in `source`. Its names add to those of its bases."""
    keys = faults.entry(read_document(source.file, cumulative=("given", "family")), _NameKeys)
    given, family = (
        tuple(dict.fromkeys(filter(None, map(str.strip, names))))
        for names in (keys.given, keys.family)
    )
    if not (given or family):
        raise NpckitError("it holds no names", hint='list some under "given" or "family"')
    gender = None if keys.gender == "unisex" else keys.gender
    return NameTable(source.id, given, family, keys.race or None, gender, keys.culture or None)
