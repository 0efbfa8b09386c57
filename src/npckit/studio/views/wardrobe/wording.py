"""A pack's ids as a person reads them."""

from npckit.wardrobe.pack import Pack


def spaced(name: str) -> str:
    """`outfit_top` is "Outfit top"."""
    text = name.replace("_", " ")
    return text[:1].upper() + text[1:]


def part_title(part: str) -> str:
    """`town:hair/long_bob` is "Long bob"."""
    return spaced(part.rpartition("/")[2])


def preset_title(pack: Pack, preset: str) -> str:
    """Its path, with its namespace only if that is not the pack's own."""
    namespace, _, path = preset.partition(":")
    own = namespace == pack.definitions.settings.namespace
    return spaced(path) if own else f"{spaced(path)} ({namespace})"


def brief(pack: Pack, message: str) -> str:
    """`message` without the pack's own namespace before each id."""
    return message.replace(f"{pack.definitions.settings.namespace}:", "")
