"""A machine as its file spells it, faults and all, with what the reader says of each place."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from npckit.core.errors import NpckitError
from npckit.statemachine.model import Family, Parameter
from npckit.statemachine.ordering import tried_order
from npckit.statemachine.reading import machine_document, read_family
from npckit.statemachine.terms import parse_transition
from npckit.storage.documents import Document, document_of, read_document

Place = tuple[str, ...]
"""Keys in one machine, such as `("states", "idle")`, whichever file or table states them."""


@dataclass(frozen=True)
class Link:
    """A transition. An `origin` of None is `any`."""

    origin: str | None
    key: str
    to: str
    priority: int = 0

    @property
    def place(self) -> Place:
        return (*ways_of(self.origin), self.key)


@dataclass(frozen=True)
class Finding:
    """An error or a warning. `place` is empty if it is of no state, transition or parameter."""

    is_error: bool
    message: str
    place: Place = ()


@dataclass(frozen=True)
class Sketch:
    """One machine of a file, as far as it can be made out.

    Attributes:
        whole: the file over its bases; `document` is this machine's part of that.
        family: what the reader made of the file; None if it has an error.
        readable: whether the file is a document at all, and so can be edited.
    """

    whole: Document
    document: Document
    family: Family | None = None
    findings: tuple[Finding, ...] = ()
    readable: bool = True

    @property
    def units(self) -> list[str]:
        return list(table_at(self.whole.data, ("override",)))

    @property
    def states(self) -> dict[str, Mapping[str, Any]]:
        """The table of each one that is not ignored."""
        tables = {name: self.table("states", name) for name in self.table("states")}
        return {name: table for name, table in tables.items() if table.get("ignore") is not True}

    @property
    def initial(self) -> str | None:
        stated = self.document.data.get("initial")
        return stated if isinstance(stated, str) else next(iter(self.states), None)

    @property
    def parameters(self) -> dict[str, Mapping[str, Any]]:
        """A table for each, with its `type`."""
        return {
            name: {"type": "float", **entry} if isinstance(entry, dict) else {"type": entry}
            for name, entry in self.table("parameters").items()
            if entry is not False
        }

    @property
    def links(self) -> list[Link]:
        """In the order tried, without those that are taken away or lead to an ignored state."""
        states = self.states
        ignored = self.table("states").keys() - states.keys()
        links: list[Link] = []
        for origin in (None, *states):
            own = links_in(self.document.data, origin)
            links += self._in_order([link for link in own if link.to not in ignored])
        return links

    def _in_order(self, links: list[Link]) -> list[Link]:
        """Order `links` as the reader does, or by priority alone while one has a fault."""
        parameters = {name: Parameter(table["type"]) for name, table in self.parameters.items()}
        try:
            ways = [
                replace(parse_transition(link.key, link.to, parameters), priority=link.priority)
                for link in links
            ]
            return [links[index] for index in tried_order(ways, parameters)]
        except NpckitError:
            return sorted(links, key=lambda link: -link.priority)

    def table(self, *place: str) -> Mapping[str, Any]:
        """The table there, or an empty one."""
        return table_at(self.document.data, place)

    def places(self) -> list[Place]:
        """Those of its states, transitions and parameters."""
        named = [("states", name) for name in self.states]
        named += [("parameters", name) for name in self.parameters]
        return [*named, *(link.place for link in self.links)]


def sketch_of(path: Path, data: bytes, unit: str | None = None) -> Sketch:
    """The machine `unit`, were the file `path` to hold `data`. Faults become findings."""
    empty = document_of({}, path)
    sketch = Sketch(empty, empty, readable=False)
    try:
        whole = read_document(path, data=data)
        unit = unit if unit in table_at(whole.data, ("override",)) else None
        parts = [
            whole.data.get("base", {}),
            table_at(whole.data, ("override",)).get(unit or "", {}),
        ]
        if all(isinstance(part, dict) for part in parts):
            sketch = Sketch(whole, machine_document(whole, unit))
        family = read_family(path, data=data)
    except NpckitError as error:
        cause = f"{error.cause}; {error.hint}" if error.hint else error.cause
        found = _finding(sketch, True, error.file or str(path), error.place or "", cause)
        return replace(sketch, findings=(found,))
    findings = []
    for note in (*family.base.notes, *(family.units[unit].notes if unit else ())):
        file, _, cause = note.message.partition(f", {note.where}: ")
        findings.append(_finding(sketch, False, file, note.where or "", cause))
    return replace(sketch, family=family, findings=tuple(findings))


def _finding(sketch: Sketch, is_error: bool, file: str, where: str, cause: str) -> Finding:
    sources = {place: sketch.document.source(*place)[1] for place in sketch.places()}
    holding = [place for place, there in sources.items() if f"{where}.".startswith(f"{there}.")]
    elsewhere = "" if file == str(sketch.whole.file) else Path(file).name
    prefix = ", ".join(filter(None, (elsewhere, where)))
    message = f"{prefix}: {cause}" if prefix else cause
    return Finding(is_error, message, max(holding, key=len, default=()))


def ways_of(origin: str | None) -> Place:
    """Where the transitions out of `origin` are."""
    return ("any",) if origin is None else ("states", origin, "transitions")


def links_in(machine: Mapping[str, Any], origin: str | None) -> Iterator[Link]:
    """The transitions out of `origin` in the tables of a machine, as written."""
    for key, entry in table_at(machine, ways_of(origin)).items():
        if entry is not False:
            table = entry if isinstance(entry, dict) else {"to": entry}
            priority = table.get("priority")
            yield Link(
                origin, key, str(table.get("to", "")), priority if type(priority) is int else 0
            )


def table_at(table: Any, place: Place) -> Mapping[str, Any]:
    """The table at `place`, or an empty one if anything else is there."""
    for key in place:
        table = table.get(key) if isinstance(table, Mapping) else None
    return table if isinstance(table, Mapping) else {}
