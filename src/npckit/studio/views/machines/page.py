"""The page: the list of machines, the toolbar, and what touches files and the playground."""

from functools import partial
from pathlib import Path
from typing import Any

from nicegui import app, ui

from npckit.core.errors import NpckitError
from npckit.storage.files import relative
from npckit.studio import frame
from npckit.studio.session import Session
from npckit.studio.stage import Shortcuts, undo_keys
from npckit.studio.views.machines.editor import Editor
from npckit.studio.views.machines.files import Entry, Sheet, entries, first_entry
from npckit.studio.workspace import Member, Opened
from npckit.studio.workspace.saving import typed_name

_BLANK = {
    ".toml": b'initial = "idle"\n\n[states.idle]\n',
    ".json": b'{\n  "initial": "idle",\n  "states": {\n    "idle": {}\n  }\n}\n',
}
_KEPT = {
    "shipped": "npckit ships this one",
    "built": "a build wrote this one, and it would no longer be proven",
    "outside": "this one lies outside the studio's folder",
}


class MachinesPage:
    """Edits that are not saved last as long as the browser's tab, whichever view it shows."""

    def __init__(self, session: Session, member: Member | None, listed: list[Entry]) -> None:
        self._session, self._workspace, self._listed = session, session.workspace, listed
        self._sheets: dict[Path, Sheet] = app.storage.tab.setdefault("machine_sheets", {})
        self._last: dict[str, Path] = app.storage.tab.setdefault("machine_by_member", {})
        self._who = member.id if member else ""
        self._stale = False
        entry = next((e for e in listed if e.path == self._last.get(self._who)), None)
        try:
            sheet = self._sheet(entry or first_entry(listed, member))
        except NpckitError as error:
            session.report(error)
            sheet = self._sheet(listed[-1])
        with frame.side(250):
            with frame.panel():
                with ui.row(wrap=False, align_items="center"):
                    ui.label("Machines").classes("studio-title grow")
                    new = frame.icon_button("add", "New machine", self._new).props("size=sm")
                    new.set_enabled(session.can_write)
                self._list = ui.element().classes("machine-files max-h-44 overflow-y-auto")
            form = frame.panel(grow=True).classes("machine-form")
        with frame.centre() as centre:
            self._bar = frame.toolbar().classes("gap-1")
        self.editor = Editor(session, member, sheet, (form, centre, frame.side(280)), self._draw)
        self._keys()
        self._open(sheet.entry)
        session.on_change(self._refresh)
        ui.timer(1, self._watch)

    def _sheet(self, entry: Entry) -> Sheet:
        if entry.path not in self._sheets:
            self._sheets[entry.path] = Sheet(entry, entry.read(self._workspace))
        return self._sheets[entry.path]

    def _open(self, entry: Entry) -> None:
        sheet = self._sheet(entry)
        self._last[self._who], self._stale = entry.path, False
        self.editor.member = self._player(entry)
        self.editor.open(sheet)

    def _player(self, entry: Entry) -> Member | None:
        return self._workspace.members.get(entry.member or self._who)

    async def _refresh(self) -> None:
        editor = self.editor
        before, editor.member = editor.member, self._player(editor.sheet.entry)
        if (before and before.revision) != (editor.member and editor.member.revision):
            editor.restart()
        if not self._workspace.progress.busy:
            listed = await self._session.work(entries, self._workspace)
            if listed != self._listed:
                self._listed = listed
                self._draw()

    def _watch(self) -> None:
        """Follow the file while it has no edits here; with some, say that it changed."""
        sheet = self.editor.sheet
        try:
            now = sheet.entry.read(self._workspace)
        except NpckitError:
            now = None
        stale = now is None or now.hash != sheet.saved.hash
        if stale and now and not sheet.edited:
            self._revert()
        elif stale != self._stale:
            self._stale = stale
            self._draw()

    def _revert(self) -> None:
        sheet = self.editor.sheet
        sheet.saved, self._stale = sheet.entry.read(self._workspace), False
        self.editor.edit(lambda: sheet.draft.replace(sheet.saved.data))

    def _keys(self) -> None:
        editor = self.editor
        Shortcuts(
            {
                **undo_keys(editor.undo, editor.redo),
                **dict.fromkeys(("delete", "backspace"), editor.remove),
                "ctrl+s": self._save,
                "escape": partial(editor.select, ()),
                "n": editor.add_state,
                "f": editor.graph.fit,
            }
        )

    def _draw(self) -> None:
        self._list.clear()
        with self._list:
            for entry in self._listed:
                sheet = self._sheets.get(entry.path)
                with frame.row(partial(self._open, entry)) as line:
                    ui.label(entry.label).classes("grow truncate")
                    if sheet and sheet.edited:
                        frame.chip("warn", "edited")
                    elif entry.origin != "own":
                        ui.label(entry.origin).classes("soft text-xs")
                line.classes("selected" if sheet is self.editor.sheet else "")
        self._bar.clear()
        with self._bar:
            self._tools()
            ui.space()
            self._outlets()

    def _tools(self) -> None:
        editor, sheet = self.editor, self.editor.sheet
        history = sheet.draft.history

        def run_as(job: Any) -> None:
            editor.edit(lambda: setattr(sheet, "job", job))

        jobs = {"controller": "Controller", "behavior": "Behavior"}
        toggle = ui.toggle(jobs, value=sheet.job, on_change=lambda event: run_as(event.value))
        toggle.props("toggle-color=dark toggle-text-color=primary").classes("flex-none")
        self._units()
        frame.icon_button("add_box", "Add a state (N)", editor.add_state)
        frame.icon_button("undo", "Undo (Ctrl+Z)", editor.undo).set_enabled(bool(history.past))
        frame.icon_button("redo", "Redo (Ctrl+Y)", editor.redo).set_enabled(bool(history.future))
        frame.icon_button("schema", "Lay out afresh", lambda: editor.graph.run_method("tidy"))
        frame.icon_button("fit_screen", "Show all (F)", editor.graph.fit)

    def _units(self) -> None:
        edit, draft = self.editor.edit, self.editor.sheet.draft

        def add() -> None:
            frame.ask("New unit type", "Name", lambda name: edit(lambda: draft.add_unit(name)))

        with ui.dropdown_button(draft.unit or "base", color=None, auto_close=True) as menu:
            for unit in (None, *draft.sketch.units):
                ui.item(unit or "base", on_click=partial(edit, partial(draft.show, unit)))
            ui.separator()
            ui.item("Add a unit type…", on_click=add)
            if draft.unit is not None:
                remove = partial(draft.remove_unit, draft.unit)
                ui.item("Remove this unit type", on_click=lambda: edit(remove))
        menu.props("flat no-caps dense no-wrap").classes("machine-units max-w-32 overflow-hidden")

    def _outlets(self) -> None:
        session, sheet = self._session, self.editor.sheet
        sound = session.can_write and sheet.draft.sketch.family is not None
        if self._stale:
            frame.chip("warn", "Changed on disk")
        if self._stale or sheet.edited:
            frame.icon_button("restore_page", "Load the file again", self._revert)
        send = frame.write_button(session, "Playground", self._send, icon="send")
        send.props("flat no-wrap").tooltip("Send it to the playground").set_enabled(sound)
        if sheet.entry.origin == "own":
            frame.icon_button("save_as", "Save as…", self._save_as).set_enabled(sound)
            frame.write_button(session, "Save", self._save).set_enabled(sound and sheet.edited)
        else:
            frame.write_button(session, "Save as…", self._save_as).set_enabled(sound)

    def _sound(self) -> Sheet:
        """The open sheet, if it may be written."""
        self._session.require_write()
        sheet = self.editor.sheet
        if sheet.draft.sketch.family is None:
            raise NpckitError("the machine has an error", hint="mend it first, or undo")
        return sheet

    def _save(self) -> None:
        sheet = self._sound()
        if sheet.entry.origin != "own":
            self._save_as()
        elif sheet.edited:
            self.editor.edit(sheet.draft.state_initial)
            sheet.saved = self._workspace.save(sheet.saved, sheet.draft.data)
            ui.notify(f"Saved {sheet.entry.label}")
            self._draw()

    def _save_as(self) -> None:
        sheet = self._sound()
        entry, suffix = sheet.entry, sheet.entry.path.suffix

        def write(name: str) -> None:
            path = self._workspace.root / typed_name(name, example=f"ai/guard{suffix}")
            if path.suffix.lower() != suffix.lower():
                raise NpckitError("a copy keeps its format", hint=f"end the name in {suffix}")
            sheet.draft.state_initial()
            saved = self._workspace.save_new(path, sheet.draft.moved(path))
            del self._sheets[entry.path]  # the edits went with the copy
            self._adopt(saved, sheet)

        why = f"It needs a new file: {_KEPT[entry.origin]}." if entry.origin != "own" else ""
        stem = entry.label if entry.origin == "built" else entry.path.stem
        name = f"{stem}-{sheet.job}{suffix}"
        frame.ask("Save as", "File", write, value=name, hint=why, verb="Save")

    def _new(self) -> None:
        def write(name: str) -> None:
            self._session.require_write()
            path = self._workspace.root / typed_name(name, example="ai/guard.toml")
            if path.suffix.lower() not in _BLANK:
                raise NpckitError("this names no format", hint="end the name in .toml or .json")
            self._adopt(self._workspace.save_new(path, _BLANK[path.suffix.lower()]), None)

        frame.ask("New machine", "File", write, value="machine.toml", verb="Create")

    def _adopt(self, saved: Opened, like: Sheet | None) -> None:
        entry = Entry(saved.path, relative(saved.path, self._workspace.root), "own")
        self._sheets[entry.path] = sheet = Sheet(entry, saved)
        sheet.job = like.job if like else sheet.job
        self._listed = [entry, *(other for other in self._listed if other.path != entry.path)]
        ui.notify(f"{'Saved' if like else 'Created'} {entry.label}")
        self._open(entry)

    async def _send(self) -> None:
        sheet, member, trial = self._sound(), self.editor.member, self.editor.preview.trial
        if trial is None:
            raise NpckitError("the machine is not running yet", hint="wait for it")
        changes: dict[str, Any] = {trial.job: trial.machine}
        whom = "the guards" if sheet.job == "behavior" else "everyone"
        if member and trial.character and trial.job == "controller":
            changes["member"], whom = member.id, member.name

        def send() -> None:
            self._session.playground.refresh(changes.get("member"))
            self._session.playground.apply(changes)

        await self._session.work(send)
        with self.editor.graph:
            ui.notify(f"In the playground, this is now the {trial.job} of {whom}")
