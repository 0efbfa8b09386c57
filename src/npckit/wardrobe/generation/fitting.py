"""Filling a citizen's slots so that chains stay whole and requirements hold.

Every way to dress has a rank that does not depend on the rest of the catalogue, and the first way
that works is taken. A new part only adds ways that wear it, so it changes nobody else.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from npckit.core.errors import NpckitError
from npckit.wardrobe.generation.candidates import Need, Option, Rack
from npckit.wardrobe.model import Part

_MOST_TRIES = 100_000
_ANY: frozenset[str] = frozenset()

Worn = dict[str, Part]


@dataclass(slots=True)
class Fitting:
    """One citizen's search.

    Attributes:
        winners: for a slot with preferred options, the place of the one that was drawn;
            in slot order.
        ranking: the places of all of them, best first. It costs more, and is seldom needed.
    """

    racks: Mapping[str, Rack]
    winners: Mapping[str, int]
    ranking: Callable[[str], list[int]]
    tries: int = 0

    def fill(self, required: tuple[str, ...]) -> Worn:
        """The parts by slot. The `required` slots are settled first, and together."""
        worn: Worn = {}
        if not all(self._takes_drawn(slot, worn) for slot in required):
            worn = {}
            needs: tuple[Need, ...] = ()
            for slot in required:
                if found := self._meet((*needs, (slot, _ANY)), {}):
                    worn, needs = found, (*needs, (slot, _ANY))
        for slot in self.winners:
            if not self._takes_drawn(slot, worn):
                worn = self._meet(((slot, _ANY),), worn) or worn
        return worn

    def _takes_drawn(self, slot: str, worn: Worn) -> bool:
        """The usual case, with no search: put on what was drawn, if nothing can be in its way."""
        if slot in worn:
            return True
        if slot not in self.winners:
            return False
        drawn = self.racks[slot].preferred[self.winners[slot]]
        if drawn.needs or (len(drawn.parts) > 1 and not worn.keys().isdisjoint(drawn.parts)):
            return False
        worn.update(drawn.parts)
        return True

    def _meet(self, needs: tuple[Need, ...], worn: Worn) -> Worn | None:
        """`worn` with the best parts that meet all of `needs`, and their own needs in turn."""
        unmet = []
        for slot, allowed in needs:
            if slot not in worn:
                unmet.append((slot, allowed))
            elif allowed and worn[slot].id not in allowed:
                return None
        if not unmet:
            return worn
        (slot, allowed), *rest = unmet
        for option in self._best_first(slot):
            if (allowed and option.id not in allowed) or not worn.keys().isdisjoint(option.parts):
                continue
            self.tries += 1
            if self.tries > _MOST_TRIES:
                raise NpckitError(
                    "no parts were found that meet one another's `requires`",
                    file=option.parts[slot].file,
                    hint="name ids in `requires`, or drop it where any part would do",
                )
            if found := self._meet((*option.needs, *rest), {**worn, **option.parts}):
                return found
        return None

    def _best_first(self, slot: str) -> Iterator[Option]:
        rack = self.racks.get(slot)
        if rack is None:
            return
        if rack.preferred:
            yield rack.preferred[self.winners[slot]]
            yield from (rack.preferred[place] for place in self.ranking(slot)[1:])
        yield from rack.spare
