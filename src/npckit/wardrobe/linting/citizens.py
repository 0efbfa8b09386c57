"""Whether every kind of citizen can fill the slots that it must."""

from collections.abc import Iterator
from pathlib import Path

from npckit.wardrobe.generation.candidates import Kind, racks
from npckit.wardrobe.linting.wording import quoted
from npckit.wardrobe.model import GENDERS, Definitions, Finding


def faults(definitions: Definitions, root: Path) -> Iterator[Finding]:
    """For each gender, with no race and with each race that the pack names."""
    settings = definitions.settings
    races = {race for part in definitions.parts.values() for race in part.origins}
    races |= {race for palette in definitions.swatches for race in palette.races}
    races |= {table.race for table in definitions.names if table.race}
    kinds = [Kind(g, race, None, frozenset()) for g in GENDERS for race in (None, *sorted(races))]
    filled = {kind: racks(definitions, kind) for kind in kinds}
    for slot in settings.slots:
        lacking = [kind for kind in kinds if slot not in filled[kind]]
        if slot not in settings.required_slots or not lacking:
            continue
        who = []
        for gender in GENDERS:
            theirs = [kind.race for kind in lacking if kind.gender == gender]
            if len(theirs) > len(races):
                who.append(f"{gender} citizens")
            elif theirs:
                named = quoted(filter(None, theirs))
                which = filter(None, ["no race" * (None in theirs), named and f"the race {named}"])
                who.append(f"{gender} citizens of {' or '.join(which)}")
        message = f'the required slot "{slot}" has no part for {", or ".join(who)}'
        remedy = (
            "add one that suits them, is always unlocked and is not for the audience npc; "
            "or leave the slot out of required_slots in wardrobe.toml"
        )
        others = [part.file.parent for part in definitions.parts.values() if part.slot == slot]
        folder = others[0] if others else root / f"data/{settings.namespace}/humanoid_parts/{slot}"
        yield Finding("no_candidate", "warning", folder, message, remedy)
