"""The parts that views are made of. All show their strings as text, never as markup."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from nicegui import ui

from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.studio.session import READ_ONLY, Session

_TONES = {
    "pass": ("pass", "passed", "validated", "edit_validated"),
    "warn": ("warn", "stale"),
    "fail": ("fail", "failed", "error"),
    "accent": ("accent", "building"),
}
_TONE_OF = {status: tone for tone, statuses in _TONES.items() for status in statuses}


def side(width: int = 280) -> ui.element:
    """A column of panels, `width` pixels wide, on either side of the centre. It scrolls."""
    return ui.element("aside").classes("studio-side").style(f"width: {width}px")


def centre() -> ui.element:
    """The column that takes the room left by the sides. Give its viewport the class `grow`."""
    return ui.element().classes("studio-centre")


def toolbar() -> ui.element:
    """A row of controls above or below a viewport."""
    return ui.element().classes("studio-toolbar")


def panel(title: str = "", *, grow: bool = False) -> ui.element:
    """A section of a side. With `grow` it takes the height that is left, and scrolls."""
    with ui.element("section").classes("studio-panel grows" if grow else "studio-panel") as section:
        if title:
            ui.label(title).classes("studio-title")
    return section


def chip(status: str, text: str | None = None) -> ui.label:
    """A gate's or a build's `status` in its colour, grey if it has none; worded as `text`."""
    label = ui.label(status.replace("_", " ") if text is None else text)
    return label.classes(f"studio-chip tone-{_TONE_OF.get(status, 'soft')}")


def note_chip(note: Note) -> ui.label:
    """How much a note matters."""
    tone = {"warning": "warn", "guess": "accent"}.get(note.level)
    return chip(tone, note.level) if tone else chip("note")


def row(choose: Callable[[], Any]) -> ui.element:
    """A line of a list, for the pointer and the keyboard."""
    line = ui.element().classes("studio-row").props("tabindex=0 role=button")
    return line.on("click", lambda: choose(), []).on("keydown.enter", lambda: choose(), [])


def reveal(line: ui.element) -> None:
    """Scroll its list until it shows."""
    line.client.run_javascript(f"getHtmlElement({line.id})?.scrollIntoView({{block: 'nearest'}})")


def counted(number: int, word: str) -> str:
    """`1 clip`, `1,200 clips`."""
    return f"{number:,} {word}{'' if number == 1 else 's'}"


def local(message: str, folder: Path) -> str:
    """`message` without `folder` in front of each file, which would crowd out the cause."""
    return message.replace(f"{folder}{os.sep}", "")


def facts(rows: Mapping[str, object] | Iterable[tuple[str, object]]) -> ui.element:
    """Names and values in two columns."""
    with ui.element().classes("studio-facts") as grid:
        for name, value in dict(rows).items():
            ui.label(name).classes("soft")
            ui.label(str(value))
    return grid


def empty(title: str, hint: str = "", *, icon: str | None = "inbox") -> ui.element:
    """What stands in for content that is not there. With no `icon` it spins: it is on its way."""
    with ui.element().classes("studio-empty") as box:
        if icon:
            ui.icon(icon)
        else:
            ui.spinner(size="32px")
        ui.label(title).classes("text-base font-medium")
        if hint:
            ui.label(hint).classes("soft")
    return box


def problem(error: NpckitError | str) -> ui.element:
    """An error that stays in its place on the page."""
    with ui.element().classes("studio-problem").props("role=alert") as box:
        ui.label(error if isinstance(error, str) else error.headline)
        if isinstance(error, NpckitError) and error.hint:
            ui.label(error.hint).classes("soft")
    return box


def icon_button(icon: str, tip: str, on_click: Callable[..., Any] | None = None) -> ui.button:
    """A quiet button, named `tip` for the pointer and for screen readers."""
    button = ui.button(icon=icon, on_click=on_click, color=None).props("flat round")
    button.props["aria-label"] = tip
    return button.tooltip(tip)


def write_button(
    session: Session, text: str, on_click: Callable[[], Any], *, icon: str | None = "save"
) -> ui.button:
    """A button that writes. On a read-only page it is off, and says why."""

    def click() -> Any:
        session.require_write()
        return on_click()

    button = ui.button(text, icon=icon, on_click=click)
    if not session.can_write:
        button.tooltip(READ_ONLY).disable()
    return button
