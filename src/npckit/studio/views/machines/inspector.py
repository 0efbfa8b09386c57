"""The form for what is selected: a state, a transition, a parameter or the machine itself."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, get_args

from nicegui import ui

from npckit.core.errors import NpckitError
from npckit.statemachine.model import FADE, ParameterType
from npckit.statemachine.sketches import Link, Place
from npckit.storage.documents import place_of
from npckit.storage.syntax import parse_toml
from npckit.studio import frame
from npckit.studio.views.machines.files import Sheet
from npckit.studio.views.machines.graph import ANY

KEY_HINT = "An event, a trigger, not flag, health < 10, clip_end or always. Join them with and."


class Editing(Protocol):
    """What the form shows, and the edits that it may ask for."""

    sheet: Sheet
    selected: Place

    @property
    def clips(self) -> list[str]: ...
    def select(self, place: Place) -> None: ...
    def edit(
        self, change: Callable[[], object], then: Place | None = None, *, typed: bool = False
    ) -> None: ...
    def rename_state(self, old: str, new: str) -> None: ...
    def add_link(self, origin: str | None) -> None: ...
    def add_parameter(self) -> None: ...
    def remove(self) -> None: ...


class Inspector:
    """Builds the form where it is made. Text is taken on Enter, or on leaving the field."""

    def __init__(self, editor: Editing) -> None:
        self._editor, self._draft = editor, editor.sheet.draft
        self._sketch, place = self._draft.sketch, editor.selected
        if link := next((link for link in self._sketch.links if link.place == place), None):
            self._link(link)
        elif place == ANY:
            self._title("Any state")
            ui.label("Tried first, in every state that is not final.").classes("soft")
            self._ways(None)
        elif not place:
            self._machine()
        elif place[0] == "states":
            self._state(place[1])
        else:
            self._parameter(place[1])

    def _machine(self) -> None:
        editor, sketch = self._editor, self._sketch
        self._heading("Parameters", "Add a parameter", editor.add_parameter)
        with ui.element():
            for name, table in sketch.parameters.items():
                self._row(("parameters", name), name, str(table["type"]))
        ui.label("Machine").classes("studio-title mt-2")
        _choice("Starts in", [*sketch.states], sketch.initial, partial(self._set, ("initial",)))
        self._number(
            "Seconds between polls", ("interval",), 0.5 * (editor.sheet.job != "controller")
        )
        self._list("Events", ("events",), "those that transitions name")

    def _state(self, name: str) -> None:
        editor, place = self._editor, ("states", name)
        table = self._sketch.states[name]
        self._title("State", removable=True)
        self._text("Name", name, lambda new: editor.rename_state(name, new))
        with ui.row().classes("gap-x-3 gap-y-1"):
            self._flag("Final", (*place, "final"), False)
            self._flag("Interruptible", (*place, "interruptible"), True)
        if editor.sheet.job == "controller":
            clip = (*place, "clip")
            field = self._text("Clip", table.get("clip", ""), lambda v: self._set(clip, v or None))
            field.set_autocomplete(editor.clips)
            _placeholder(field, "none" if "blend" in table else name)
            self._list("Blend", (*place, "blend"), "such as idle, walk, run")
            loops = {"as the clip says": None, "yes": True, "no": False}
            now = next((word for word, v in loops.items() if v is table.get("loop")), None)
            _choice("Loop", [*loops], now, lambda word: self._set((*place, "loop"), loops[word]))
            with ui.grid(columns=2):
                self._number("Fade, s", (*place, "fade"), FADE)
                self._number("Foot IK", (*place, "ik"), 1)
            over = (*place, "over")
            field = self._text(
                "Layer over", table.get("over", ""), lambda v: self._set(over, v or None)
            )
            _placeholder(field, "no state")
            if "over" in table:
                self._list("Mask", (*place, "mask"), "such as upper_body")
                self._flag("Additive", (*place, "additive"), False)
            else:
                with ui.row().classes("gap-x-3 gap-y-1"):
                    self._flag("Inertialize", (*place, "inertialize"), False)
                    self._flag("Root motion", (*place, "root_motion"), not table.get("final"))
        else:
            self._drive((*place, "drive"))
        self._ways(name)

    def _ways(self, origin: str | None) -> None:
        self._heading("Transitions", "Add a transition", lambda: self._editor.add_link(origin))
        with ui.element():
            for link in self._sketch.links:
                if link.origin == origin:
                    self._row(link.place, link.key, link.to)

    def _link(self, link: Link) -> None:
        def change(**changes: Any) -> None:
            new = replace(link, **changes)
            self._editor.edit(lambda: self._draft.change_link(link, new), new.place)

        self._title(f"Transition from {link.origin or 'any state'}", removable=True)
        self._text("Waits for", link.key, lambda key: change(key=key))
        ui.label(KEY_HINT).classes("soft text-xs")
        _choice("Leads to", [*self._sketch.states], link.to, lambda to: change(to=to))
        field = ui.number("Priority: higher is tried first", value=link.priority, precision=0)
        field.on("change", lambda: change(priority=round(field.value or 0)))

    def _parameter(self, name: str) -> None:
        draft, edit, table = self._draft, self._editor.edit, self._sketch.parameters[name]
        kind, default = table["type"], table.get("default")

        def change(kind: str, default: float | None) -> None:
            value = round(default) if kind == "int" and default is not None else default
            edit(lambda: draft.set_parameter(name, kind, value))

        def rename(new: str) -> None:
            edit(lambda: draft.rename_parameter(name, new), ("parameters", new))

        self._title("Parameter", removable=True)
        self._text("Name", name, rename)
        _choice("Type", [*get_args(ParameterType)], kind, lambda new: change(new, None))
        if kind == "bool":
            box = ui.checkbox("Starts true", value=default is True)
            box.on_value_change(lambda event: change(kind, event.value or None))
        elif kind != "trigger":
            field = _placeholder(ui.number("Starts as", value=_numeric(default)), "0")
            field.on("change", lambda: change(kind, field.value))

    def _title(self, text: str, *, removable: bool = False) -> None:
        with ui.row(wrap=False, align_items="center").classes("gap-1"):
            back = partial(self._editor.select, ())
            frame.icon_button("arrow_back", "Back to the machine (Esc)", back).props("size=sm")
            ui.label(text).classes("studio-title grow truncate")
            if removable:
                frame.icon_button("delete", "Remove (Delete)", self._editor.remove).props("size=sm")

    def _heading(self, text: str, tip: str, add: Callable[[], Any]) -> None:
        with ui.row(wrap=False, align_items="center"):
            ui.label(text).classes("studio-title grow")
            frame.icon_button("add", tip, add).props("size=sm")

    def _row(self, place: Place, name: str, detail: str) -> None:
        faulty = any(finding.place == place for finding in self._sketch.findings)
        with frame.row(partial(self._editor.select, place)):
            ui.label(name).classes("grow truncate text-negative" if faulty else "grow truncate")
            ui.label(detail).classes("soft flex-none max-w-28 truncate")

    def _value(self, place: Place) -> Any:
        return self._draft.sketch.table(*place[:-1]).get(place[-1])

    def _set(self, place: Place, value: Any) -> None:
        self._editor.edit(lambda: self._draft.set(place, value), typed=True)

    def _text(self, label: str, value: object, take: Callable[[str], Any]) -> ui.input:
        field = ui.input(label, value=str(value)).props("spellcheck=false")
        return field.on("change", lambda: take((field.value or "").strip()))

    def _number(self, label: str, place: Place, default: float) -> None:
        field = ui.number(label, value=_numeric(self._value(place)), step=0.1)
        _placeholder(field, f"{default:g}").on("change", lambda: self._set(place, field.value))

    def _flag(self, label: str, place: Place, default: bool) -> None:
        def change(value: bool) -> None:
            self._editor.edit(lambda: self._draft.set(place, value, default=default), typed=True)

        now = self._value(place)
        box = ui.checkbox(label, value=default if now is None else now is True)
        box.on_value_change(lambda event: change(bool(event.value)))

    def _list(self, label: str, place: Place, hint: str) -> None:
        def take(text: str) -> None:
            self._set(place, [name.strip() for name in text.split(",") if name.strip()] or None)

        now = self._value(place)
        text = ", ".join(map(str, now)) if isinstance(now, list) else now or ""
        _placeholder(self._text(label, text, take), hint)

    def _drive(self, place: Place) -> None:
        def take(text: str) -> None:
            try:
                values = parse_toml(f"drive = {{ {text.rstrip(',')} }}", None)["drive"]
            except NpckitError as error:
                hint = "write them as: Motion = 1, Attack = true"
                raise NpckitError("these are not names with values", hint=hint) from error
            self._set(place, values or None)

        now = self._sketch.table(*place).items()
        text = ", ".join(f"{place_of((name,))} = {str(value).lower()}" for name, value in now)
        _placeholder(self._text("Drives", text, take), "such as Motion = 1")


def _choice(label: str, options: list[str], value: object, take: Callable[[str], Any]) -> None:
    value = value if value in options else None
    ui.select(options, label=label, value=value, on_change=lambda event: take(event.value))


def _placeholder(field: ui.input | ui.number, text: str) -> Any:
    field.props.update({"placeholder": text, "stack-label": True})
    return field


def _numeric(value: object) -> float | None:
    return value if isinstance(value, int | float) else None
