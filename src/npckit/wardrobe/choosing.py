"""Finding what a pack offers by the names that a person gives, and editing an appearance."""

from collections.abc import Mapping
from dataclasses import replace

from npckit.core.errors import NpckitError, did_you_mean
from npckit.wardrobe.definitions.fields import WHITE, colour
from npckit.wardrobe.ids import full_id, same_id, word
from npckit.wardrobe.model import GENDERS, Appearance, Choice, Definitions, Gender, Part, Preset
from npckit.wardrobe.outfits import overridden, worn


def known_id(definitions: Definitions, name: str, known: Mapping[str, object]) -> str:
    """`name` in the pack's own namespace, or else in the only other one that has it."""
    own = full_id(name, definitions.settings.namespace)
    if own in known or ":" in name:
        return own
    others = [each for each in known if each.partition(":")[2] == own.partition(":")[2]]
    if len(others) > 1:
        raise NpckitError(f'"{name}" is ambiguous', hint=f"write {' or '.join(others)}")
    return others[0] if others else own


def preset_of(definitions: Definitions, name: str) -> Preset:
    """The preset of that name."""
    key = known_id(definitions, name, definitions.presets)
    if key not in definitions.presets:
        raise _missing(definitions, "preset", key, definitions.presets)
    return definitions.presets[key]


def slot_of(definitions: Definitions, name: str) -> str:
    """The slot of that name."""
    slot, slots = word(name), definitions.settings.slots
    if slot not in slots:
        raise NpckitError(f'the pack has no slot "{name}"', hint=did_you_mean(name, slots))
    return slot


def gender_of(name: str) -> Gender:
    """The gender of that name."""
    for gender in GENDERS:
        if word(str(name)) == gender:
            return gender
    raise NpckitError(f'there is no gender "{name}"', hint="choose from female, male")


def fits(definitions: Definitions, part: Part, wearer: Appearance) -> bool:
    """Whether the gender locks and origins of `part`, and of its chain, allow `wearer`."""
    members = definitions.chains[part.chain].values() if part.chain else [part.id]
    return all(
        (not each.gender_locked or each.gender == wearer.gender)
        and (not each.origins or wearer.race is None or _has_race(each, wearer.race))
        for each in (definitions.parts[member] for member in members)
    )


def blank(definitions: Definitions, gender: Gender) -> Appearance:
    """In each slot the first part that is `default_for` that gender, or else for any."""
    parts: dict[str, Choice] = {}
    for wanted in (gender, "any"):
        for part in definitions.parts.values():
            if part.default_for == wanted and fits(definitions, part, Appearance(gender)):
                parts.setdefault(part.slot, Choice(part.id, part.styles[0]))
    return worn(definitions, Appearance(gender, parts))


def wearing(
    definitions: Definitions, appearance: Appearance, name: str, style: str | None
) -> Appearance:
    """`appearance` with the part of that name and its chain, in `style` or else its first."""
    key = known_id(definitions, name, definitions.parts)
    if key not in definitions.parts:
        raise _missing(definitions, "part", key, definitions.parts)
    part = definitions.parts[key]
    wanted = part.styles[0] if style is None else word(style)
    if wanted not in part.styles:
        hint = did_you_mean(wanted, part.styles)
        raise NpckitError(f'{key} has no style "{style}"', file=part.file, hint=hint)
    return overridden(definitions, worn(definitions, appearance), {part.slot: Choice(key, wanted)})


def channels(definitions: Definitions) -> dict[str, int]:
    """Every channel that the palette, a slot or a part names, with its default colour."""
    settings = definitions.settings
    named = [slot.channels for slot in settings.slots.values()]
    named += [part.channels for part in definitions.parts.values()]
    names = [*(name for three in named for name in three if name), *settings.palette]
    return {name: settings.palette.get(name, WHITE) for name in names}


def painted(
    definitions: Definitions, appearance: Appearance, colors: Mapping[str, int | str | None]
) -> Appearance:
    """`appearance` with `colors` by channel. None gives a channel its default again."""
    palette, known = dict(appearance.palette), channels(definitions)
    for name, color in colors.items():
        channel = word(name)
        if channel not in known and channel not in palette:
            raise NpckitError(f'the pack has no channel "{name}"', hint=did_you_mean(name, known))
        if color is None:
            palette.pop(channel, None)
        elif (value := colour(color)) is None:
            # In a pack's files bad text is white; here there is a caller to tell.
            raise NpckitError(f"{color!r} is not a colour", place=name, hint='write as "#8a5a2b"')
        else:
            palette[channel] = value
    return replace(appearance, palette=palette)


def _has_race(part: Part, race: str) -> bool:
    return any(same_id(word(race), origin) for origin in part.origins)


def _missing(
    definitions: Definitions, kind: str, key: str, known: Mapping[str, object]
) -> NpckitError:
    path = key.partition(":")[2]
    for finding in definitions.findings:
        place = word(finding.file.with_suffix("").as_posix())
        if finding.level == "error" and place.endswith(f"/{path}"):
            cause = f"the {kind} {path} was rejected: {finding.message}"
            return NpckitError(cause, file=finding.file, hint=finding.remedy)
    return NpckitError(f'the pack has no {kind} "{key}"', hint=did_you_mean(key, known))
