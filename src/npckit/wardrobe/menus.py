"""What a pack offers to a person who is choosing: colours, races, tags, and what a part entails."""

from npckit.wardrobe.choosing import fits
from npckit.wardrobe.ids import same_id
from npckit.wardrobe.model import Appearance, Definitions, Outfit, Part, Unlock
from npckit.wardrobe.showing import Look


def channels_in_use(look: Look) -> dict[str, list[str]]:
    """The channels that can tint what shows, each with the slots that it is bound in."""
    found: dict[str, list[str]] = {}
    for shown in look.shown:
        if shown.tint_mask:
            for channel in dict.fromkeys(filter(None, shown.part.channels)):
                found.setdefault(channel, []).append(shown.slot)
    return found


def swatches(definitions: Definitions, channel: str, race: str | None) -> list[int]:
    """The palettes' colours for `channel`: first the race's, then anyone's, then others'."""

    def distance(races: frozenset[str]) -> int:
        return 0 if race and any(same_id(race, each) for each in races) else 1 + bool(races)

    tables = sorted(definitions.swatches, key=lambda table: distance(table.races))
    return list(dict.fromkeys(c[channel] for t in tables for c in t.choices if channel in c))


def races(definitions: Definitions) -> list[str]:
    """Those that any part, palette, table of names or preset knows, without their namespaces."""
    named = [
        *(race for part in definitions.parts.values() for race in part.origins),
        *(race for table in definitions.swatches for race in table.races),
        *(table.race for table in definitions.names),
        *(preset.base.race for preset in definitions.presets.values()),
    ]
    return sorted({race.rpartition(":")[2] for race in named if race})


def cultures(definitions: Definitions) -> list[str]:
    """Those with names of their own."""
    return sorted({table.culture for table in definitions.names if table.culture})


def tags(definitions: Definitions) -> list[str]:
    """The parts' tags that are no gender, race or culture."""
    others = {"male", "female", *races(definitions), *cultures(definitions)}
    return sorted({tag for part in definitions.parts.values() for tag in part.tags} - others)


def terms(definitions: Definitions, part: Part, wearer: Appearance) -> list[str]:
    """In words, what wearing `part` entails, and why a game might refuse it to `wearer`."""
    said = []
    if part.chain:
        others = [each for each in definitions.chains[part.chain].values() if each != part.id]
        said.append(f"worn with {', '.join(each.partition(':')[2] for each in others)}")
    if part.hides_slots:
        said.append(f"hides {', '.join(sorted(part.hides_slots))}")
    for slot, allowed in part.requires.items():
        said.append(f"requires {' or '.join(sorted(allowed)) or 'a part'} in {slot}")
    if part.gender_locked and part.gender != wearer.gender:
        said.append(f"only for {part.gender} characters")
    if part.origins:
        said.append(f"only for {', '.join(sorted(part.origins))}")
    return said + _unlock_terms(part.unlock)


def outfit_terms(outfit: Outfit) -> list[str]:
    """In words, what a player needs for `outfit`, and what it does to attributes."""
    changes = [
        f"{each.attribute} {each.value:{'+g' if each.operation == 'addition' else '+.0%'}}"
        for each in outfit.modifiers
    ]
    return _unlock_terms(outfit.unlock) + changes


def unmet(definitions: Definitions, look: Appearance, slot: str) -> Part | None:
    """The first part that would meet a requirement of what `look` has in `slot`, or of those."""
    worn = {key: definitions.parts.get(choice.part) for key, choice in look.parts.items()}
    waiting = [slot]
    for each in waiting:
        part = worn.get(each)
        for other, allowed in part.requires.items() if part else ():
            there = worn.get(other)
            if there and (not allowed or there.id in allowed):
                waiting += [] if other in waiting else [other]
            elif other != slot:
                stock = [p for p in definitions.parts.values() if p.slot == other]
                stock = [p for p in stock if not allowed or p.id in allowed]
                return min(stock, key=lambda p: not fits(definitions, p, look), default=None)
    return None


def _unlock_terms(unlock: Unlock) -> list[str]:
    needs = unlock.level if unlock.type == "level" else unlock.id
    return [] if unlock.type == "always" else [f"unlock: {unlock.type} {needs or ''}".strip()]
