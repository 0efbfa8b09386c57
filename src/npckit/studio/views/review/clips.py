"""The list of clips, each with the worst status of its gates."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from nicegui import ui

from npckit.pipeline.reviewing import verdict
from npckit.studio import frame
from npckit.studio.views.review.subject import Subject

# With fewer clips, a search field is only in the way.
_SEARCHED = 9


class ClipList:
    """`on_choose` gets a clip's name, or None for the rest pose."""

    def __init__(self, on_choose: Callable[[str | None], Any]) -> None:
        self._on_choose = on_choose
        self._rows: dict[str | None, ui.element] = {}
        self._flagged: set[str] = set()
        self._chosen: str | None = None
        with frame.panel():
            with ui.row().classes("items-center justify-between no-wrap"):
                self._title = ui.label("Clips").classes("studio-title")
                self._only = ui.checkbox(on_change=self._filter).classes("soft text-xs")
            self._search = ui.input(placeholder="Find a clip", on_change=self._filter)
            self._search.props("clearable debounce=100")
        self._list = frame.panel(grow=True).classes("review-clips").props("role=listbox")

    def fill(self, subject: Subject) -> None:
        statuses = {name: verdict(subject.gates(name)) for name in subject.names}
        self._flagged = {name for name, status in statuses.items() if status in ("warn", "fail")}
        self._title.set_text(f"Clips · {len(statuses)}")
        self._only.set_text(f"{len(self._flagged)} flagged")
        self._only.set_visibility(bool(self._flagged))
        self._search.set_visibility(len(statuses) >= _SEARCHED)
        short = _short_names(subject.names)
        self._rows.clear()
        with self._list.clear():
            with self._row(None):
                ui.label("Rest pose").classes("soft grow")
            for clip in subject.character.clips:
                with self._row(clip.name):
                    ui.label(short[clip.name]).classes("truncate grow").props["title"] = clip.name
                    ui.label(f"{clip.duration:.2f} s").classes("soft text-xs whitespace-nowrap")
                    status = statuses[clip.name]
                    frame.chip(status, "-" if status == "not_measured" else None)
            self._none = ui.label("No clip fits.").classes("soft p-2")
            if not statuses:
                rigged = any(mesh.joints is not None for mesh in subject.character.meshes)
                advice = (
                    "It has no clips. `npckit merge` adds some, and `npckit generate` makes them."
                    if rigged
                    else "It has no clips and no skin. `npckit rig` gives it a skeleton."
                )
                ui.label(advice).classes("soft p-2")
        self._filter()

    def show(self, chosen: str | None) -> None:
        if self._chosen in self._rows:
            self._rows[self._chosen].classes(remove="selected").props("aria-selected=false")
        self._chosen = chosen
        frame.reveal(self._rows[chosen].classes("selected").props("aria-selected=true"))

    def neighbour(self, step: int) -> str | None:
        """The row `step` after the chosen one, among those that show."""
        names = [name for name, row in self._rows.items() if row.visible or name == self._chosen]
        return names[min(max(names.index(self._chosen) + step, 0), len(names) - 1)]

    def _row(self, name: str | None) -> ui.element:
        row = frame.row(lambda: self._on_choose(name)).props("role=option")
        self._rows[name] = row
        return row

    def _filter(self) -> None:
        words = (self._search.value or "").casefold().split() if self._search.visible else []
        only = self._only.value and self._flagged
        clips = {name: row for name, row in self._rows.items() if name is not None}
        for name, row in clips.items():
            fits = all(word in name.casefold() for word in words)
            row.set_visibility(fits and (not only or name in self._flagged))
        self._none.set_visibility(bool(clips) and not any(row.visible for row in clips.values()))


def _short_names(names: Sequence[str]) -> dict[str, str]:
    """`Walk` for `Armature|Walk`, wherever that still tells the clips apart."""
    ends = {name: name.partition("|")[2] or name for name in names}
    counts = Counter(ends.values())
    return {name: end if counts[end] == 1 else name for name, end in ends.items()}
