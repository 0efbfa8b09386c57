"""A citizen from its identity."""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from uuid import UUID
from weakref import WeakKeyDictionary, proxy

from npckit.core.errors import NpckitError
from npckit.wardrobe.choosing import gender_of
from npckit.wardrobe.generation.candidates import Kind
from npckit.wardrobe.generation.lots import seed_of
from npckit.wardrobe.generation.plans import Plan
from npckit.wardrobe.ids import word
from npckit.wardrobe.model import GENDERS, Appearance, Definitions, Gender

_KINDS_KEPT = 1024

_planners: WeakKeyDictionary[Definitions, Callable[[Kind], Plan]] = WeakKeyDictionary()


def citizen(
    definitions: Definitions,
    uuid: UUID | str | int,
    *,
    gender: str | None = None,
    race: str | None = None,
    tags: Iterable[str] = (),
    town: str | None = None,
    culture: str | None = None,
    profession: str | None = None,
) -> Appearance:
    """The look of `uuid`: the same for the same arguments and catalogue, on every platform.

    `race`, `town`, `culture` and `profession` count as tags. With no tag at all, every part that
    passes the hard filters is preferred alike.
    """
    seed = seed_of(as_uuid(uuid))
    wanted = (tags,) if isinstance(tags, str) else tags
    kind = _kind(_gender(gender, seed), race, culture, town, profession, *wanted)
    return _plan(definitions, kind).appearance(seed)


def name_for(
    definitions: Definitions,
    uuid: UUID | str | int,
    *,
    gender: str | None = None,
    race: str | None = None,
    culture: str | None = None,
) -> str | None:
    """The name that `citizen` gives, or None where no table fits."""
    seed = seed_of(as_uuid(uuid))
    return _plan(definitions, _kind(_gender(gender, seed), race, culture)).name(seed)


def as_uuid(value: UUID | str | int) -> UUID:
    """`value` in any of a UUID's usual spellings, or as its 128-bit number."""
    if isinstance(value, UUID):
        return value
    try:
        return UUID(int=value) if isinstance(value, int) else UUID(str(value).strip().lower())
    except ValueError:
        hint = "give 32 hex digits; `uuid.uuid5` makes a UUID from a name"
        raise NpckitError(f"{value!r} is not a UUID", hint=hint) from None


def _gender(stated: str | None, seed: int) -> Gender:
    if stated is None:
        return GENDERS[seed >> 63]
    return stated if stated in GENDERS else gender_of(stated)


@lru_cache(_KINDS_KEPT)
def _kind(gender: Gender, race: str | None, culture: str | None, *others: str | None) -> Kind:
    words = []
    for text in (race, culture, *others):
        if not isinstance(text, str | None):
            raise NpckitError(f"the tag {text!r} is not text", hint="put it in quotes")
        words.append(word(text or ""))
    # `mod:elf` also asks for parts that are tagged `elf`.
    tags = {*words, *(each.rpartition(":")[2] for each in words)} - {"", *GENDERS}
    return Kind(gender, words[0] or None, words[1] or None, frozenset(tags))


def _plan(definitions: Definitions, kind: Kind) -> Plan:
    planner = _planners.get(definitions)
    if planner is None:
        # Through a proxy, so that a reloaded pack's plans go with its old definitions.
        planner = _planners[definitions] = lru_cache(_KINDS_KEPT)(partial(Plan, proxy(definitions)))
    return planner(kind)
