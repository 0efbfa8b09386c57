"""Ids as people write them, in the one form that is compared."""

import unicodedata


def word(text: str) -> str:
    """A slot, style, tag or race: trimmed and in lower case."""
    return unicodedata.normalize("NFC", text).strip().lower()


def full_id(text: str, namespace: str) -> str:
    """`namespace:path`, taking `namespace` where `text` states none."""
    stated, _, path = word(text).replace("\\", "/").rpartition(":")
    return f"{stated or namespace}:{path}"


def part_id(text: str, slot: str, namespace: str) -> str:
    """`namespace:slot/name`, of which `text` may leave out the namespace and the slot."""
    namespace, _, path = full_id(text, namespace).rpartition(":")
    return f"{namespace}:{path}" if "/" in path else f"{namespace}:{slot}/{path}"


def outfit_id(text: str) -> str:
    """An outfit's id: trimmed, in lower case, with `_` for spaces."""
    return "_".join(word(text).split())


def same_id(one: str, other: str) -> bool:
    """Whether two words name one race or culture. `elf` is the `elf` of any namespace."""
    return one in (other, other.rpartition(":")[2]) or other == one.rpartition(":")[2]
