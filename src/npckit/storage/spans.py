"""Where each key stands in the text of a TOML or JSON document that is known to be valid."""

import json
import re
import tomllib
from dataclasses import dataclass

_BASIC = r'"(?:[^"\\\n]|\\.)*+"'
_JSON = re.compile(rf"(?P<skip>//[^\n]*|/\*.*?\*/)|{_BASIC}|[{{}}\[\],:]|[\w.+-]+", re.DOTALL)
_TOML = re.compile(
    rf"""(?P<skip>\#[^\n]*)|"{{3}}(?:[^\\]|\\.)*?"{{3,5}}|'{{3}}.*?'{{3,5}}|{_BASIC}|'[^'\n]*'"""
    r"|[{}\[\],=.\n]|[\w:+-]+",
    re.DOTALL,
)


@dataclass
class Entry:
    """A key with its value, or a TOML header. All numbers are offsets into the text.

    Attributes:
        keys: from the top of the document. Those inside a list are not entered.
        names: where the last of `keys` are written; several for a dotted key or a header.
        value: where the value starts.
        comma, comma_before: those that part it from its neighbours in braces.
    """

    keys: tuple[str, ...]
    names: list[tuple[int, int]]
    start: int
    value: int = 0
    end: int = 0
    header: bool = False
    comma: int | None = None
    comma_before: int | None = None


def json_entries(text: str) -> list[Entry]:
    """In the order written. The first has no keys, and is the whole."""
    scanner = _Scanner(text, _JSON)
    whole = Entry((), [], 0)
    scanner.value(whole)
    return [whole, *scanner.entries]


def toml_entries(text: str) -> list[Entry]:
    """In the order written."""
    scanner = _Scanner(text, _TOML)
    section: tuple[str, ...] = ()
    while scanner.next:
        if scanner.next == "\n":
            scanner.take()
        elif scanner.next == "[":
            header = scanner.key((), "]")
            header.header, section = True, header.keys
            while scanner.next not in ("\n", ""):
                header.end = scanner.take().end()
        else:
            scanner.pair(section)
    return scanner.entries


class _Scanner:
    def __init__(self, text: str, tokens: re.Pattern[str]) -> None:
        self._tokens = [token for token in tokens.finditer(text) if not token["skip"]][::-1]
        self._json = tokens is _JSON
        self.entries: list[Entry] = []

    @property
    def next(self) -> str:
        return self._tokens[-1][0] if self._tokens else ""

    def take(self) -> re.Match[str]:
        return self._tokens.pop()

    def key(self, above: tuple[str, ...], until: str) -> Entry:
        entry = Entry(above, [], self._tokens[-1].start())
        while self.next != until:
            if (token := self.take())[0] not in ("[", "."):
                name = json.loads(token[0]) if self._json else min(tomllib.loads(f"{token[0]}=0"))
                entry.keys += (name,)
                entry.names.append(token.span())
        self.entries.append(entry)
        return entry

    def pair(self, above: tuple[str, ...]) -> Entry:
        entry = self.key(above, ":" if self._json else "=")
        self.take()
        self.value(entry)
        return entry

    def value(self, entry: Entry) -> None:
        token = self.take()
        entry.value = token.start()
        if token[0] == "{":
            comma = None
            while self.next != "}":
                inner = self.pair(entry.keys)
                inner.comma_before = comma
                comma = inner.comma = self.take().start() if self.next == "," else None
            token = self.take()
        elif token[0] == "[":
            depth = 1
            while depth:
                token = self.take()
                depth += (token[0] == "[") - (token[0] == "]")
        else:
            while self.next not in (",", "}", "\n", ""):
                token = self.take()
        entry.end = token.end()
