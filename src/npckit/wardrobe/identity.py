"""Who an NPC is: all that its generated look and name depend on, besides the pack."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict, Unpack
from uuid import UUID

from npckit.core.errors import NpckitError, did_you_mean
from npckit.wardrobe import generation
from npckit.wardrobe.choosing import gender_of
from npckit.wardrobe.ids import word
from npckit.wardrobe.model import Appearance, Definitions, Gender


class Traits(TypedDict, total=False):
    """The keywords that describe a citizen. All but `gender` are tags to prefer parts by."""

    gender: str | None
    race: str | None
    culture: str | None
    town: str | None
    profession: str | None
    tags: Iterable[str]


@dataclass(frozen=True)
class Identity:
    """In normal form, so that two spellings of one identity are equal."""

    uuid: UUID
    gender: Gender | None = None
    race: str | None = None
    culture: str | None = None
    town: str | None = None
    profession: str | None = None
    tags: tuple[str, ...] = ()

    @classmethod
    def of(cls, uuid: UUID | str | int, **traits: Unpack[Traits]) -> "Identity":
        """From what a caller gave."""
        for key in sorted(traits.keys() - Traits.__optional_keys__):
            hint = did_you_mean(key, Traits.__annotations__)
            raise NpckitError(f'there is no option "{key}"', hint=hint)
        gender, tags = traits.get("gender"), traits.get("tags") or ()
        words = map(_word, [tags] if isinstance(tags, str) else tags)
        return cls(
            generation.as_uuid(uuid),
            None if gender is None else gender_of(gender),
            _word(traits.get("race")),
            _word(traits.get("culture")),
            _word(traits.get("town")),
            _word(traits.get("profession")),
            tuple(sorted({each for each in words if each})),
        )

    @property
    def traits(self) -> Traits:
        """All but the UUID, as plain JSON values."""
        return {
            "gender": self.gender,
            "race": self.race,
            "culture": self.culture,
            "town": self.town,
            "profession": self.profession,
            "tags": list(self.tags),
        }

    def citizen(self, definitions: Definitions) -> Appearance:
        """Its generated look, with its name."""
        return generation.citizen(definitions, self.uuid, **self.traits)

    def name(self, definitions: Definitions) -> str | None:
        """Its generated name, where a table fits."""
        return generation.name_for(
            definitions, self.uuid, gender=self.gender, race=self.race, culture=self.culture
        )


def _word(text: object) -> str | None:
    if not isinstance(text, str | None):
        raise NpckitError(f"the tag {text!r} is not text", hint="put it in quotes")
    return word(text or "") or None
