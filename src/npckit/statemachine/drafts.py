"""Editing a file of state machines: each edit is a few changed keys, and can be undone."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from npckit.core.errors import NpckitError
from npckit.core.history import History
from npckit.statemachine.sketches import Link, Place, links_in, sketch_of, table_at, ways_of
from npckit.statemachine.terms import require_name, respelt
from npckit.storage.documents import parse_table
from npckit.storage.editing import REMOVE, Rename, edited
from npckit.storage.files import relative, resolve
from npckit.storage.text import decode_text


class Draft:
    """The bytes that `path` would hold. Only this file is changed, never one that it extends.

    Attributes:
        unit: the unit type that is edited; None is the base.
        sketch: that machine as it now stands. An edit may leave an error in it.
    """

    def __init__(self, path: Path, data: bytes) -> None:
        self.path, self.data = path, data
        self.unit: str | None = None
        self.history: History[tuple[bytes, str | None]] = History()
        self.show(None)

    def show(self, unit: str | None) -> None:
        """Go on with another unit type, and read the bases afresh."""
        self.sketch = sketch_of(self.path, self.data, unit)
        self.unit = unit if unit in self.sketch.units else None

    def undo(self) -> None:
        self.data, unit = self.history.undo((self.data, self.unit))
        self.show(unit)

    def redo(self) -> None:
        self.data, unit = self.history.redo((self.data, self.unit))
        self.show(unit)

    def replace(self, data: bytes) -> None:
        """Take other bytes, as one edit."""
        with self._edit():
            self.data = data

    def state_initial(self) -> None:
        """State the initial state where it is only the first, which a JSON tool may sort away."""
        shown, family = self.unit, self.sketch.family
        if family is None:
            return
        starts = {unit: family.machine(unit).initial for unit in (None, *family.units)}
        with self._edit():
            # The base first: a unit type that starts elsewhere must then say so.
            for unit, initial in starts.items():
                self.show(unit)
                if self.sketch.document.data.get("initial") != initial:
                    self._set(("initial",), initial)
            self.unit = shown

    def moved(self, path: Path) -> bytes:
        """The bytes for a copy at `path`, which extends the same files."""
        stated = self._own(()).get("extends")
        if not stated or path.parent == self.path.parent:
            return self.data
        listed = stated if isinstance(stated, list) else [stated]
        bases = [relative(resolve(self.path.parent, base), path.parent) for base in listed]
        keys: Place = ("extends",)
        return edited(self.data, self.path, {keys: bases if listed is stated else bases[0]})

    def set(self, place: Place, value: Any, *, default: Any = None) -> None:
        """State a plain key. None leaves it to the base; `default` is stated only over a base."""
        with self._edit():
            if value is None or value is default:
                self._remove(place)
            now = self.sketch.table(*place[:-1]).get(place[-1], default)
            if value is not None and not (value is default is now):
                self._set(place, value)

    def add_unit(self, name: str) -> None:
        _require_new(name, self.sketch.units, "unit type")
        with self._edit():
            self._change(("override", name), {})
            self.unit = name

    def remove_unit(self, name: str) -> None:
        with self._edit():
            self._change(("override", name), REMOVE)
            if name in self.sketch.units:
                raise self._inherited(name, self.sketch.whole.source("override", name)[0])

    def add_state(self, name: str) -> None:
        _require_new(name, self.sketch.states, "state")
        with self._edit():
            initial, place = self.sketch.initial, ("states", name)
            if name not in self.sketch.table("states"):
                self._set(place, {})
            else:
                self._remove((*place, "ignore"))
                if name not in self.sketch.states:
                    self._set((*place, "ignore"), False)
            if initial and self.sketch.initial != initial:  # TOML may have to put it first
                self._set(("initial",), initial)

    def remove_state(self, name: str) -> None:
        """With the transitions into it. One that a base has is ignored."""
        with self._edit():
            self._remove(("states", name))
            if name in self.sketch.table("states"):
                self._set(("states", name, "ignore"), True)
            for scope, link in self._links():
                if link.to == name:
                    self._change((*scope, *link.place), REMOVE)
            for scope in self._scopes():
                if self._own(scope).get("initial") == name:
                    self._change((*scope, "initial"), REMOVE)
            if self.sketch.initial == name and self.sketch.states:
                self._set(("initial",), next(iter(self.sketch.states)))

    def rename_state(self, old: str, new: str, *, keep_clip: bool = False) -> None:
        """With all that names it. `keep_clip` states the clip that its old name stood for."""
        _require_new(new, self.sketch.table("states"), "state")
        with self._edit():
            if keep_clip and not {"clip", "blend"} & self.sketch.states[old].keys():
                self._set(("states", old, "clip"), old)
            for scope, link in self._links():
                if link.to == old:
                    keys = (*scope, *link.place)
                    self._change((*keys, "to") if self._own(keys) else keys, new)
            for scope in self._scopes():
                if self._own(scope).get("initial") == old:
                    self._change((*scope, "initial"), new)
                for name in self._own((*scope, "states")):
                    if self._own((*scope, "states", name)).get("over") == old:
                        self._change((*scope, "states", name, "over"), new)
            self._rename(("states", old), new)

    def add_link(self, link: Link) -> None:
        self._require_free(link)
        with self._edit():
            self._set_entry(link.place, "to", link.to, "priority", link.priority or None)

    def change_link(self, old: Link, new: Link) -> None:
        """Give a transition another key, target or priority. It keeps its place in the order."""
        if new.key != old.key:
            self._require_free(new)
        with self._edit():
            if new.key != old.key:
                for scope in self._scopes():
                    if self._own((*scope, *ways_of(old.origin))).get(new.key) is False:
                        self._change((*scope, *new.place), REMOVE)
                    self._change((*scope, *old.place), Rename(new.key))
                self._take_away(old.place)
            if new not in self.sketch.links:
                self._set_entry(new.place, "to", new.to, "priority", new.priority or None)
            if new not in self.sketch.links:  # a base's priority shows through
                self._set((*new.place, "priority"), 0)

    def remove_link(self, link: Link) -> None:
        with self._edit():
            self._take_away(link.place)

    def add_parameter(self, name: str, kind: str) -> None:
        require_name(name)
        _require_new(name, self.sketch.parameters, "parameter")
        self.set_parameter(name, kind, None)

    def set_parameter(self, name: str, kind: str, default: float | None) -> None:
        with self._edit():
            self._set_entry(("parameters", name), "type", kind, "default", default)

    def rename_parameter(self, old: str, new: str) -> None:
        """In the transitions too."""
        require_name(new)
        _require_new(new, self.sketch.table("parameters"), "parameter")
        with self._edit():
            for scope in self._scopes():
                for origin in (None, *self._own((*scope, "states"))):
                    ways = (*scope, *ways_of(origin))
                    for key in self._own(ways):
                        self._change((*ways, key), Rename(respelt(key, old, new)))
            self._rename(("parameters", old), new)

    def remove_parameter(self, name: str) -> int:
        """With the transitions that test it, or it would become an event. Returns their number."""
        users = [w for w in self.sketch.links if respelt(w.key, name, "") != w.key]
        with self._edit():
            for scope, link in self._links():
                if respelt(link.key, name, "") != link.key:
                    self._change((*scope, *link.place), REMOVE)
            for place in (*(link.place for link in users), ("parameters", name)):
                self._take_away(place)
        return len(users)

    @contextmanager
    def _edit(self) -> Iterator[None]:
        """One step of undo, made whole or not at all."""
        before = self.data, self.unit
        try:
            yield
        except NpckitError:
            self.data, self.unit = before
            raise
        finally:
            self.show(self.unit)
        if self.data != before[0]:
            self.history.record(before)

    def _change(self, keys: Place, value: Any) -> None:
        if (data := edited(self.data, self.path, {keys: value})) != self.data:
            self.data = data
            self.show(self.unit)

    def _own(self, keys: Place) -> Mapping[str, Any]:
        return table_at(parse_table(decode_text(self.data, self.path), self.path), keys)

    def _scopes(self) -> list[Place]:
        """The tables that an edit reaches: a unit type's own, or for the base all of them."""
        if self.unit is not None:
            return [("override", self.unit)]
        return [(), ("base",), *(("override", unit) for unit in self.sketch.units)]

    def _links(self) -> list[tuple[Place, Link]]:
        tables = {scope: self._own(scope) for scope in self._scopes()}
        return [
            (scope, link)
            for scope, table in tables.items()
            for origin in (None, *table_at(table, ("states",)))
            for link in links_in(table, origin)
        ]

    def _home(self) -> Place:
        """The table in which this machine's keys win."""
        if self.unit is not None:
            return ("override", self.unit)
        return ("base",) if "base" in self.sketch.whole.data else ()

    def _set(self, place: Place, value: Any) -> None:
        self._change((*self._home(), *place), value)

    def _set_entry(self, place: Place, key: str, value: str, option: str, extra: Any) -> None:
        """Write `value` alone where that says it all, and keep a table that is there."""
        if self._own((*self._home(), *place)):
            self._set((*place, key), value)
            self._set((*place, option), REMOVE if extra is None else extra)
        else:
            self._set(place, value if extra is None else {key: value, option: extra})

    def _remove(self, place: Place) -> None:
        # What a unit type says of a thing goes with the thing, but its own settings stay.
        entire = len(place) == 2 or place[-2:-1] == ("transitions",)
        for scope in self._scopes() if entire else self._scopes()[:2]:
            self._change((*scope, *place), REMOVE)

    def _take_away(self, place: Place) -> None:
        self._remove(place)
        if self.sketch.table(*place[:-1]).get(place[-1], False) is not False:
            self._set(place, False)

    def _rename(self, place: Place, new: str) -> None:
        for scope in self._scopes():
            self._change((*scope, *place), Rename(new))
        if place[-1] in self.sketch.table(*place[:-1]):
            raise self._inherited(place[-1], self.sketch.document.source(*place)[0])

    def _inherited(self, name: str, file: Path) -> NpckitError:
        home = "the base" if file == self.path else file.name
        return NpckitError(f'"{name}" comes from {home}', file=self.path, hint="change it there")

    def _require_free(self, link: Link) -> None:
        keys = [way.key for way in links_in(self.sketch.document.data, link.origin)]
        _require_new(link.key, keys, "transition from here for")


def _require_new(name: str, taken: Mapping[str, Any] | list[str], kind: str) -> None:
    if not name.strip():
        raise NpckitError("this cannot be empty", hint="type something")
    if name in taken:
        raise NpckitError(f'there is already a {kind} "{name}"', hint="choose another")
