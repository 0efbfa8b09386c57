"""Changing keys of a TOML or JSON document, and leaving the rest as its author wrote it."""

import enum
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from npckit.core.errors import NpckitError
from npckit.storage.documents import is_json, parse_table, place_of
from npckit.storage.spans import Entry, json_entries, toml_entries
from npckit.storage.text import decode_text, encode_like

Names = tuple[str, ...]


class _Removal(enum.Enum):
    REMOVE = enum.auto()


REMOVE = _Removal.REMOVE


@dataclass(frozen=True)
class Rename:
    """In place of a value: the key gets this name, and keeps its value and its place."""

    name: str


Changes = Mapping[Names, Any] | Iterable[tuple[Names, Any]]


def edited(data: bytes, path: Path, changes: Changes) -> bytes:
    """The bytes of the document `path` after `changes`, which are made in order.

    Each is the keys down to a value, and plain data, `REMOVE` or a `Rename`. Missing tables are
    made, and removing what is not there does nothing. Comments, order, encoding and line ends
    stay. Every change is read back, and refused if it came out as anything else.
    """
    text = original = decode_text(data, path)
    change = _json_changed if is_json(text, path) else _toml_changed
    table = parse_table(text, path)
    for keys, value in changes.items() if isinstance(changes, Mapping) else changes:
        if not isinstance(value, _Removal | Rename):
            value = json.loads(json.dumps(value))  # tuples become lists, and nothing is shared
        wanted = _changed(table, keys, value, path, keys)
        if _spelt(wanted) == _spelt(table):
            continue
        try:
            text = change(text, table, keys, value)
            table = parse_table(text, path)
        except (TOMLKitError, NpckitError, ValueError) as error:
            raise _beyond(path, keys) from error
        if _spelt(table) != _spelt(wanted):
            raise _beyond(path, keys)
    return data if text == original else encode_like(text, data)


def _beyond(path: Path, keys: Names) -> NpckitError:
    cause = "this cannot be changed without disturbing the rest of the file"
    return NpckitError(cause, file=path, place=place_of(keys), hint="change it in a text editor")


def _spelt(table: object) -> str:
    # Unlike ==, this tells 1 from true.
    return json.dumps(table, sort_keys=True, default=str)


def _changed(table: Any, keys: Names, value: Any, path: Path, whole: Names) -> dict[str, Any]:
    """What the document should hold afterwards."""
    key = keys[0]
    if isinstance(value, _Removal | Rename) and not (isinstance(table, dict) and key in table):
        return table  # type: ignore[no-any-return]
    if not isinstance(table, dict):
        place = place_of(whole[: -len(keys)])
        raise NpckitError("this is not a table", file=path, place=place, hint="make it one")
    if len(keys) > 1:
        return {**table, key: _changed(table.get(key, {}), keys[1:], value, path, whole)}
    if isinstance(value, Rename):
        if value.name != key and value.name in table:
            cause = f'there is a "{value.name}" already'
            raise NpckitError(cause, file=path, place=place_of(whole), hint="choose another name")
        return {value.name if name == key else name: item for name, item in table.items()}
    if value is REMOVE:
        return {name: item for name, item in table.items() if name != key}
    return {**table, key: value}


def _first_missing(table: Any, keys: Names, value: Any) -> tuple[Names, Any]:
    """The same change, made in the deepest table that exists."""
    depth = 0
    while depth < len(keys) - 1 and keys[depth] in table:
        table, depth = table[keys[depth]], depth + 1
    for key in reversed(keys[depth + 1 :]):
        value = {key: value}
    return keys[: depth + 1], value


def _renamed(text: str, entries: list[Entry], keys: Names, spelling: str) -> str:
    for entry in reversed(entries):
        index = len(keys) - 1 - (len(entry.keys) - len(entry.names))
        if entry.keys[: len(keys)] == keys and index >= 0:
            start, end = entry.names[index]
            text = text[:start] + spelling + text[end:]
    return text


def _without(text: str, entry: Entry) -> str:
    """`text` less an entry and its comma, and less its lines if nothing else is on them."""
    start, end = entry.start, entry.end
    if entry.comma is not None:
        text = text[: entry.comma] + text[entry.comma + 1 :]
    line = text.rfind("\n", 0, start) + 1
    rest = re.match(r"[ \t]*(?:(?:#|//)[^\n]*)?(?:\n|\Z)", text[end:])
    if rest and not text[line:start].strip():
        text = text[:line] + text[end + rest.end() :]
    elif entry.comma is not None and not rest:
        text = text[:start] + text[end:].lstrip(" ")
    else:
        text = text[:line] + text[line:start].rstrip(" ") + text[end:]
    if entry.comma is None and entry.comma_before is not None:
        text = text[: entry.comma_before] + text[entry.comma_before + 1 :]
    return text


def _appended(text: str, siblings: list[Entry], closing: int, pair: str) -> str:
    """`text` with `pair` last in the braces that end at `closing`."""
    if not siblings:
        return text[:closing] + pair + text[closing:]
    last = siblings[-1]
    indent = text[text.rfind("\n", 0, last.start) + 1 : last.start]
    if indent.strip() or "\n" not in text[last.end : closing]:
        return f"{text[: last.end]}, {pair}{text[last.end :]}"
    end = len(text[:closing].rstrip())  # after the comment that the last one may have
    before, after = (",", "") if last.comma is None else ("", ",")
    return f"{text[: last.end]}{before}{text[last.end : end]}\n{indent}{pair}{after}{text[end:]}"


def _json_changed(text: str, table: dict[str, Any], keys: Names, value: Any) -> str:
    def spell(item: object) -> str:
        return json.dumps(item, ensure_ascii=False)

    entries = json_entries(text)
    if isinstance(value, Rename):
        return _renamed(text, entries, keys, spell(value.name))
    by_keys = {entry.keys: entry for entry in entries}
    if value is REMOVE:
        return _without(text, by_keys[keys])
    keys, value = _first_missing(table, keys, value)
    if keys in by_keys:
        return text[: by_keys[keys].value] + spell(value) + text[by_keys[keys].end :]
    siblings = [entry for entry in entries if entry.keys and entry.keys[:-1] == keys[:-1]]
    closing = by_keys[keys[:-1]].end - 1
    return _appended(text, siblings, closing, f"{spell(keys[-1])}: {spell(value)}")


def _toml_changed(text: str, table: dict[str, Any], keys: Names, value: Any) -> str:
    # tomlkit cannot rename, and counts the comment above a header to the table before it. So
    # changes are made by their place in the text, and tomlkit spells the keys and the values.
    entries = toml_entries(text)
    if isinstance(value, Rename):
        return _renamed(text, entries, keys, tomlkit.key(value.name).as_string())
    if value is REMOVE:
        return _toml_without(text, keys)
    keys, value = _first_missing(table, keys, value)
    by_keys = {entry.keys: entry for entry in entries}
    if keys in by_keys and not by_keys[keys].header:
        return text[: by_keys[keys].value] + _inline(value) + text[by_keys[keys].end :]
    if any(entry.keys[: len(keys)] == keys for entry in entries):
        return _toml_replaced(text, table, keys, value)
    return _toml_added(text, entries, keys, value)


def _toml_replaced(text: str, table: dict[str, Any], keys: Names, value: Any) -> str:
    """Replace a table that has headers or dotted keys, key by key so that its comments stay."""
    old: Any = table
    for key in keys:
        old = old[key]
    steps = [(keys, REMOVE), (keys, value)]
    if isinstance(old, dict) and isinstance(value, dict):
        steps = [((*keys, k), v) for k, v in value.items() if _spelt(old.get(k)) != _spelt(v)]
        steps += [((*keys, key), REMOVE) for key in old if key not in value]
    for below, item in steps:
        text = _toml_changed(text, tomlkit.parse(text).unwrap(), below, item)
    return text


def _toml_without(text: str, keys: Names) -> str:
    while found := [e for e in toml_entries(text) if e.keys[: len(keys)] == keys]:
        entry = found[-1]
        text = _without(text, entry)
        if entry.header:
            above, below = text[: entry.start], text[entry.start :]
            if not below.strip():
                text = above.rstrip("\n") + "\n"
            elif above.endswith("\n\n"):
                text = above + below.lstrip("\n")
    entries, parent = toml_entries(text), keys[:-1]
    if parent and not any(entry.keys[: len(parent)] == parent for entry in entries):
        return _toml_changed(text, tomlkit.parse(text).unwrap(), parent, {})  # it was only implied
    return text


def _toml_added(text: str, entries: list[Entry], keys: Names, value: Any) -> str:
    parent = keys[:-1]
    # The braces or the header that the new key goes under; with neither, the top of the file.
    above = [entry for entry in entries if entry.keys == parent[: len(entry.keys)]]
    holder = max(above, key=lambda entry: len(entry.keys), default=None)
    held = holder.keys if holder else ()
    own = [e for e in entries if not e.header and e.keys[: -len(e.names)] == held]
    pair = f"{_dotted(keys[len(held) :])} = {_inline(value)}"
    if holder and not holder.header:
        return _appended(text, own, holder.end - 1, pair if own else f" {pair} ")
    dotted = held != parent and any(entry.keys[: len(parent)] == parent for entry in own)
    kin = [entry for entry in entries if entry.keys[: len(parent)] == parent]
    headed = not parent or any(entry.header and entry.keys != parent for entry in kin)
    if not dotted and (held != parent or (headed and isinstance(value, dict))):
        name, body = (keys, value) if isinstance(value, dict) else (parent, {keys[-1]: value})
        end = _line_end(text, kin[-1].end) if parent else len(text)
        before = text[:end].rstrip("\n") + "\n\n" if text[:end].strip() else ""
        return before + _section(name, body) + text[end:]
    last = own[-1] if own else holder
    if last:
        end = _line_end(text, last.end)
        return f"{text[:end].removesuffix(chr(10))}\n{pair}\n{text[end:]}"
    # A file's opening comment stays first, and the one just above a header stays with that.
    opening = re.match(r"(?:(?:#[^\n]*\n)*\n)*", text)
    end = opening.end() if opening else 0
    return f"{text[:end]}{pair}\n\n{text[end:]}"


def _line_end(text: str, position: int) -> int:
    return text.find("\n", position) + 1 or len(text)


def _dotted(keys: Names) -> str:
    return ".".join(tomlkit.key(key).as_string() for key in keys)


def _section(keys: Names, table: dict[str, Any]) -> str:
    if len(table) == 1 and len(keys) == 1:
        [(key, only)] = table.items()
        if isinstance(only, dict):
            return _section((*keys, key), only)
    lines = (f"{_dotted((key,))} = {_inline(item)}\n" for key, item in table.items())
    return f"[{_dotted(keys)}]\n{''.join(lines)}"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{_dotted((key,))} = {_inline(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return str(tomlkit.item(value).as_string())
