"""Making names unique, finding the ones that a user means, and listing them."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase


def unique(names: Iterable[str], *, taken: Iterable[str] = ()) -> tuple[str, ...]:
    """`names`, with `_2`, `_3`... added to repeats and to those already `taken`."""
    wanted = list(names)
    used = set(taken)
    reserved = set(wanted)
    counts: dict[str, int] = {}
    result = []
    for name in wanted:
        candidate = name
        while candidate in used or (candidate != name and candidate in reserved):
            counts[name] = counts.get(name, 1) + 1
            candidate = f"{name}_{counts[name]}"
        used.add(candidate)
        result.append(candidate)
    return tuple(result)


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """The name equal to `pattern`, or else those that fit it as a wildcard, in any letter case."""
    distinct = list(dict.fromkeys(names))
    if pattern in distinct:
        return [pattern]
    return [name for name in distinct if fnmatchcase(name.casefold(), pattern.casefold())]


def words(name: str) -> list[str]:
    """The words and numbers in a name, in lower case: `LeftFoot_01` gives left, foot, 01."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]


def listed(names: Iterable[str], most: int = 8) -> str:
    """The first few distinct `names`, for a message: `a, b and 3 more`."""
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + more
