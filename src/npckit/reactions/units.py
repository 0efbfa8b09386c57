"""Unit definitions: following BASEFILE to each one's mesh, and picking those of a map."""

import posixpath
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from npckit.core.errors import NpckitError, did_you_mean
from npckit.reactions.blocks import parse_blocks
from npckit.reactions.media import Media, joined, spellings, stem
from npckit.reactions.table import NO_MODEL
from npckit.storage.files import fold, read_bytes
from npckit.storage.syntax import parse_json
from npckit.storage.text import decode_text

_FIELDS = ("BASEFILE", "RESOURCEDIRECTORY", "MESHFILE")
# A layout's fields that are meant to name a unit, so that a name which fits none is worth a word.
_PLACED = ("UNIT", "UNITNAME", "MONSTER", "NPC")
_START = re.compile(r"^\s*\[\s*UNIT\s*\]", re.IGNORECASE)


@dataclass(slots=True)
class Definition:
    """A unit file. `directory` and `meshfile` are its own at first, and then as inherited.

    Attributes:
        mesh: the file that they lead to, as it is spelt on disk if it is there.
    """

    file: str
    name: str | None = None
    guid: str | None = None
    base: str | None = None
    directory: str | None = None
    meshfile: str | None = None
    mesh: str | None = None
    reason: str | None = None
    message: str | None = None


def scan(media: Media) -> list[Definition]:
    """Every unit in the tree, by file name, with its mesh or else a reason."""
    known = {file: unit for file in media.files(".dat") if (unit := _read(media, file))}
    units = sorted(known.values(), key=lambda unit: (fold(unit.file), unit.file))
    if not units:
        raise NpckitError(
            "there is no unit definition here: no .dat file holds a [UNIT] block",
            file=media.folder,
            hint="give the game's folder, unpacked, with its files converted to text",
        )
    for unit in units:
        _inherit(media, unit, known)
    for unit in units:
        if unit.reason is None and unit.meshfile is None:
            unit.reason, unit.message = NO_MODEL, f"{unit.file}: it has and inherits no MESHFILE"
        elif unit.reason is None and unit.meshfile:
            named = joined(joined("", unit.directory or "."), unit.meshfile)
            missing = f"{fold(stem(named, '.mesh'))}.mesh"
            unit.mesh = sys.intern(media.find(*spellings(named, ".mesh")) or missing)
    return units


def pick(
    units: list[Definition], wanted: Path | Iterable[str]
) -> tuple[list[Definition], list[str]]:
    """The units that a file or some names ask for, and the names that fit none."""
    file = wanted if isinstance(wanted, Path) else None
    names, mentions = _listed(wanted) if isinstance(wanted, Path) else (list(wanted), [])
    keys = {_key(name) for name in (*names, *mentions)}
    chosen = [unit for unit in units if not keys.isdisjoint(_keys(unit))]
    if not chosen:
        known = (unit.name for unit in units if unit.name)
        raise NpckitError(
            "none of the tree's units is named",
            file=file,
            hint=did_you_mean(names[0], known) if names else "name them by NAME, GUID or file",
        )
    found = {key for unit in chosen for key in _keys(unit)}
    return chosen, [name for name in dict.fromkeys(names) if _key(name) not in found]


def _read(media: Media, file: str, *, needed: bool = False) -> Definition | None:
    """None for a file of another kind, of which a game has many with the same suffix."""
    unit, text = Definition(file), ""
    try:
        text = media.text(file)
        if not (needed or _START.match(text) or "UNIT" in text.upper()):
            return None
        top = parse_blocks(text, file)
    except NpckitError as error:
        if not (needed or _START.match(text) or fold(file).startswith("units/")):
            return None
        unit.reason, unit.message = "bad_unit", media.message(error)
        # So that a map which asks for it by name hears why it has no model.
        name = re.search(r"^[^\S\n]*<\w+>NAME:(.*\S)", text, re.IGNORECASE | re.MULTILINE)
        unit.name = name[1].strip() if name else None
        return unit
    blocks = top.children("UNIT")
    if not blocks:
        return None
    block = blocks[0]
    unit.name = next(iter(block.texts("NAME")), None)
    unit.guid = next(iter(block.texts("UNIT_GUID")), None)
    stated = [block.texts(name) for name in _FIELDS]
    unit.base, unit.directory, unit.meshfile = (sys.intern(s[0]) if s else None for s in stated)
    twice = [n for n, s in zip(_FIELDS, stated, strict=True) if len(s) > 1 and _differ(s)]
    if twice or len(blocks) > 1:
        what = twice[0] if twice else "[UNIT]"
        unit.reason = "ambiguous_unit"
        unit.message = f"{file}: it has more than one {what}, and which counts is not known"
    return unit


def _differ(references: list[str]) -> bool:
    return len(set(map(_key, references))) > 1


def _inherit(media: Media, unit: Definition, known: dict[str, Definition]) -> None:
    """Settle `unit` and its bases. A settled one has no `base`, so no link is followed twice."""
    chain = {unit.file: unit}
    while unit.base and not unit.reason:
        beside = joined(posixpath.dirname(unit.file), unit.base)
        file = media.find(joined("", unit.base), beside)
        base = file and (known.get(file) or _read(media, file, needed=True))
        if not base:
            unit.reason = "missing_base"
            fault = "holds no [UNIT]" if file else "is missing"
            unit.message = f"{unit.file}: its BASEFILE {unit.base} {fault}"
        elif base.file in chain:
            circle = [*list(chain)[list(chain).index(base.file) :], base.file]
            shown = circle if len(circle) <= 8 else [*circle[:4], "...", *circle[-3:]]
            unit.reason = "cycle"
            unit.message = f"BASEFILE goes round without end: {' -> '.join(shown)}"
        else:
            unit = chain[base.file] = known[base.file] = base
    for heir in reversed(chain.values()):
        heir.directory = heir.directory or unit.directory
        heir.meshfile = heir.meshfile or unit.meshfile
        heir.base, heir.reason, heir.message = None, unit.reason, unit.message
        unit = heir


def _listed(file: Path) -> tuple[list[str], list[str]]:
    """The names that are meant as units, and other values that may be."""
    text = decode_text(read_bytes(file), file, legacy=True)
    if re.search(r"^[^\S\n]*(<[\w ]+>.*:|\[/)", text, re.MULTILINE):
        fields = [f for block in parse_blocks(text, str(file)).walk() for f in block.fields if f[2]]
        return [value for name, _, value in fields if name in _PLACED], [f[2] for f in fields]
    if re.match(r'\s*\[\s*"', text):
        return [str(name) for name in parse_json(text, file)], []
    lines = (line.strip() for line in text.split("\n"))
    return [line for line in lines if line and not line.startswith(("#", "//"))], []


def _key(name: str) -> str:
    return fold(joined("", name.strip()))


def _keys(unit: Definition) -> list[str]:
    return [_key(name) for name in (unit.name, unit.guid, unit.file) if name]
