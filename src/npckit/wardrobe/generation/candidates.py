"""What a kind of citizen may wear and be called, before anything is drawn."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from npckit.wardrobe.ids import same_id
from npckit.wardrobe.model import Definitions, Gender, NameTable, Part


@dataclass(frozen=True)
class Kind:
    """All that is asked of a citizen but its UUID. `tags` include its race and culture."""

    gender: Gender
    race: str | None
    culture: str | None
    tags: frozenset[str]


Need = tuple[str, frozenset[str]]
"""A slot, and the ids of which it must hold one; none means any part."""


@dataclass(frozen=True, eq=False)
class Option:
    """A part with the rest of its chain, by slot, and what they require."""

    id: str
    parts: Mapping[str, Part]
    needs: tuple[Need, ...]


@dataclass(frozen=True, eq=False)
class Rack:
    """A slot's options: those drawn by lot, and those then tried in catalogue order."""

    preferred: tuple[Option, ...]
    spare: tuple[Option, ...]


def racks(definitions: Definitions, kind: Kind) -> dict[str, Rack]:
    """For each slot that a citizen fills and that has options, in slot order."""
    settings = definitions.settings
    allowed = {part.id: part for part in definitions.parts.values() if _allows(part, kind)}
    found = {}
    for slot in settings.citizen_slots:
        preferred: list[Option] = []
        spare: list[Option] = []
        for option in _options(definitions, allowed, slot):
            if not kind.tags or kind.tags & allowed[option.id].tags:
                preferred.append(option)
            elif slot in settings.required_slots:
                spare.append(option)
        if preferred or spare:
            found[slot] = Rack(tuple(sorted(preferred, key=lambda each: each.id)), tuple(spare))
    return found


def colour_sets(definitions: Definitions, kind: Kind) -> list[tuple[bool, list[dict[str, int]]]]:
    """The palettes' choices, pooled by the channels they set, and whether they are the race's."""
    pools: dict[tuple[bool, tuple[str, ...]], set[tuple[int, ...]]] = {}
    for swatches in definitions.swatches:
        if _is_among(kind.race, swatches.races):
            for choice in swatches.choices:
                channels = tuple(sorted(choice))
                pool = pools.setdefault((bool(swatches.races), channels), set())
                pool.add(tuple(choice[channel] for channel in channels))
    return [
        (is_own, [dict(zip(channels, colours, strict=True)) for colours in sorted(pool)])
        for (is_own, channels), pool in sorted(pools.items())
    ]


def names(definitions: Definitions, kind: Kind) -> tuple[list[str], list[str]]:
    """The given and the family names, each from the tables that fit most closely."""
    fitting = [
        table
        for table in definitions.names
        if table.gender in (None, kind.gender)
        and _is_among(kind.race, frozenset(filter(None, [table.race])))
        and _is_among(kind.culture, frozenset(filter(None, [table.culture])))
    ]
    return _closest((t, t.given) for t in fitting), _closest((t, t.family) for t in fitting)


def _closest(lists: Iterable[tuple[NameTable, tuple[str, ...]]]) -> list[str]:
    pools: dict[tuple[bool, bool], set[str]] = {}
    for table, listed in lists:
        if listed:
            pools.setdefault((bool(table.race), bool(table.culture)), set()).update(listed)
    return sorted(pools[max(pools)]) if pools else []


def _allows(part: Part, kind: Kind) -> bool:
    return (
        part.gender in (None, kind.gender)
        and part.audience != "npc"
        and part.unlock.type == "always"
        and _is_among(kind.race, part.origins)
    )


def _is_among(name: str | None, allowed: frozenset[str]) -> bool:
    return not allowed or (name is not None and any(same_id(name, each) for each in allowed))


def _options(definitions: Definitions, allowed: Mapping[str, Part], slot: str) -> Iterator[Option]:
    for part in allowed.values():
        if part.slot != slot:
            continue
        members = definitions.chains[part.chain] if part.chain else {slot: part.id}
        if all(member in allowed for member in members.values()):
            parts = {other: allowed[members[other]] for other in sorted(members)}
            needs = tuple(need for each in parts.values() for need in sorted(each.requires.items()))
            yield Option(part.id, parts, needs)
