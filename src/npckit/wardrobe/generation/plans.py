"""All the draws for one kind of citizen, laid out once so that each citizen is one pass."""

from collections.abc import Sequence

from npckit.wardrobe.generation import candidates
from npckit.wardrobe.generation.candidates import Kind
from npckit.wardrobe.generation.fitting import Fitting
from npckit.wardrobe.generation.lots import PLACE, Lottery
from npckit.wardrobe.model import Appearance, Choice, Definitions


class Plan:
    """Makes the citizens of one `kind`. It keeps no reference to `definitions`."""

    def __init__(self, definitions: Definitions, kind: Kind) -> None:
        draws: list[list[str]] = []

        def enter(keys: list[str]) -> int:
            draws.append(keys)
            return len(draws) - 1

        settings = definitions.settings
        self._kind, self._slots = kind, tuple(settings.slots)
        self._racks = racks = candidates.racks(definitions, kind)
        self._required = tuple(slot for slot in racks if slot in settings.required_slots)
        self._parts = {
            slot: enter([f"part {option.id}" for option in rack.preferred])
            for slot, rack in racks.items()
            if rack.preferred
        }
        options = [option for rack in racks.values() for option in rack.preferred + rack.spare]
        self._styles: dict[str, tuple[int | None, list[Choice]]] = {}
        for part in dict.fromkeys(part for option in options for part in option.parts.values()):
            styles = sorted(part.styles)
            # A chain's members share their keys, so a red coat comes with its red tails.
            keys = [f"style {part.chain or part.id} {style}" for style in styles]
            draw = enter(keys) if len(keys) > 1 else None
            self._styles[part.id] = draw, [Choice(part.id, style) for style in styles]
        self._colours = [
            (is_own, enter([_colour_key(choice) for choice in pool]), pool)
            for is_own, pool in candidates.colour_sets(definitions, kind)
        ]
        lists = zip(("given", "family"), candidates.names(definitions, kind), strict=True)
        self._names = [
            (enter([f"{role} {name}" for name in pool]), pool) for role, pool in lists if pool
        ]
        self._lottery = Lottery(draws)

    def appearance(self, seed: int) -> Appearance:
        """The citizen of `seed`."""
        scores = self._lottery.scores(seed)
        best = self._lottery.best(scores)
        worn = Fitting(
            self._racks,
            {slot: best[draw] & PLACE for slot, draw in self._parts.items()},
            lambda slot: self._lottery.ranking(scores, self._parts[slot]),
        ).fill(self._required)
        parts = {}
        for slot in self._slots:
            if slot in worn:
                draw, choices = self._styles[worn[slot].id]
                parts[slot] = choices[0 if draw is None else best[draw] & PLACE]
        name = self._name(best)
        return Appearance(
            self._kind.gender, parts, self._palette(best), {}, {}, self._kind.race, name
        )

    def name(self, seed: int) -> str | None:
        """What the citizen of `seed` is called, if a table fits."""
        return self._name(self._lottery.best(self._lottery.scores(seed)))

    def _name(self, best: Sequence[int]) -> str | None:
        return " ".join([pool[best[draw] & PLACE] for draw, pool in self._names]) or None

    def _palette(self, best: Sequence[int]) -> dict[str, int]:
        """A choice is taken whole or not at all: the race's own first, and then by score."""
        drawn = [(own, best[draw], place) for place, (own, draw, _) in enumerate(self._colours)]
        palette: dict[str, int] = {}
        for _, score, place in sorted(drawn, reverse=True):
            choice = self._colours[place][2][score & PLACE]
            if palette.keys().isdisjoint(choice):
                palette |= choice
        return palette


def _colour_key(choice: dict[str, int]) -> str:
    return "colours " + " ".join(f"{channel}={colour:06x}" for channel, colour in choice.items())
