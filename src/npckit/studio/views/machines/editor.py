"""The open machine: its graph, form and findings, kept in step with the edits and the trial."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import get_args

from nicegui import background_tasks, ui

from npckit.core.errors import NpckitError
from npckit.statemachine import Machine
from npckit.statemachine.model import ALWAYS, CLIP_END, ParameterType
from npckit.statemachine.sketches import Finding, Link, Place
from npckit.statemachine.terms import key_of, parse_transition
from npckit.studio import frame
from npckit.studio.session import Session
from npckit.studio.views.machines.files import Sheet
from npckit.studio.views.machines.graph import ANY, Graph, place_from
from npckit.studio.views.machines.inspector import KEY_HINT, Inspector
from npckit.studio.views.machines.preview import Preview
from npckit.studio.views.machines.trial import Trial
from npckit.studio.workspace import Member


class Editor:
    """Fills the three places that it is given. `on_edit` is called after each change."""

    def __init__(
        self,
        session: Session,
        member: Member | None,
        sheet: Sheet,
        places: tuple[ui.element, ui.element, ui.element],
        on_edit: Callable[[], None],
    ) -> None:
        self.member, self.sheet = member, sheet
        self.selected: Place = ()
        self._session, self._on_edit, self._trials = session, on_edit, 0
        self._form, centre, side = places
        with centre:
            self.graph = Graph()
            self._findings = frame.panel().classes("machine-findings max-h-28 overflow-y-auto py-1")
            self._findings.style("gap: 0; background: var(--panel)")
        with side:
            self.preview = Preview(session, self._light, partial(self.restart, keep=False))
        self.graph.on("choose", lambda event: self.select(place_from(event.args)))
        self.graph.on("join", lambda event: self.add_link(event.args["origin"], event.args["to"]))
        self.graph.on("add", self.add_state)

    @property
    def clips(self) -> list[str]:
        """Those of the character that plays it."""
        character = self.preview.trial and self.preview.trial.character
        return [clip.name for clip in character.clips] if character else []

    def open(self, sheet: Sheet) -> None:
        self.sheet, self.selected = sheet, ()
        self.preview.stop("Starting…")
        self.edit(lambda: sheet.draft.show(sheet.draft.unit))

    def select(self, place: Place) -> None:
        self.selected = place
        self._draw()
        self._draw_form()

    def edit(
        self, change: Callable[[], object], then: Place | None = None, *, typed: bool = False
    ) -> None:
        """Make `change`, and select `then`. A form that was `typed` in stays, with its focus."""
        change()
        self.selected = self.selected if then is None else then
        if self.selected not in (ANY, *self.sheet.draft.sketch.places()):
            self.selected = ()
        self._draw()
        if not typed:
            self._draw_form()
        self._on_edit()
        self.restart()

    def undo(self) -> None:
        self.edit(self.sheet.draft.undo)

    def redo(self) -> None:
        self.edit(self.sheet.draft.redo)

    def add_state(self) -> None:
        def add(name: str) -> None:
            self.edit(lambda: self.sheet.draft.add_state(name), ("states", name))

        frame.ask("New state", "Name", add, words=self.clips)

    def rename_state(self, old: str, new: str) -> None:
        # A controller's state plays the clip of its name, and should go on playing it.
        fitted = self._fitted()
        keep = self.sheet.job == "controller" and (fitted is None or old in fitted.states)
        self.edit(lambda: self.sheet.draft.rename_state(old, new, keep_clip=keep), ("states", new))

    def add_link(self, origin: str | None, to: str | None = None) -> None:
        def add(key: str, target: str) -> None:
            link = Link(origin, key, target)
            self.edit(lambda: self.sheet.draft.add_link(link), link.place)

        sketch = self.sheet.draft.sketch
        if states := list(sketch.states):
            events = sketch.family.base.events if sketch.family else ()
            frame.ask(
                f"New transition from {origin or 'any state'}",
                "Waits for",
                add,
                hint=KEY_HINT,
                words=[*sketch.parameters, *events, CLIP_END, ALWAYS],
                choice=("Leads to", states, to or next((s for s in states if s != origin), origin)),
            )

    def add_parameter(self) -> None:
        def add(name: str, kind: str) -> None:
            self.edit(lambda: self.sheet.draft.add_parameter(name, kind), ("parameters", name))

        frame.ask(
            "New parameter", "Name", add, choice=("Type", [*get_args(ParameterType)], "float")
        )

    def remove(self) -> None:
        """Remove what is selected."""
        draft, place = self.sheet.draft, self.selected
        before = len(draft.sketch.links)
        if link := next((link for link in draft.sketch.links if link.place == place), None):
            self.edit(lambda: draft.remove_link(link))
        elif len(place) == 2:
            remove = draft.remove_state if place[0] == "states" else draft.remove_parameter
            with self.graph:  # the button that was pressed goes with the form
                self.edit(lambda: remove(place[1]))
                if gone := before - len(draft.sketch.links):
                    ways = frame.counted(gone, "transition")
                    ui.notify(f'Removed "{place[1]}" with {ways}. Ctrl+Z brings them back.')

    def restart(self, *, keep: bool = True) -> None:
        """Run the machine as it now stands."""
        self._trials += 1
        if family := self.sheet.draft.sketch.family:
            machine = family.machine(self.sheet.draft.unit)
            background_tasks.create(self._start(self._trials, machine, keep), name="trial")
        else:
            self.preview.stop("Stopped by the error")
            self._draw()

    async def _start(self, number: int, machine: Machine, keep: bool) -> None:
        session = self._session
        try:
            trial = await session.work(
                Trial, machine, self.sheet.job, session.workspace, self.member
            )
        except NpckitError as error:
            self.preview.stop("It cannot run")
            session.report(error)
            return
        if number == self._trials:
            with self.graph:
                self.preview.run(trial, keep=keep)
                self._draw()

    def _fitted(self) -> Machine | None:
        trial = self.preview.trial
        return trial.machine if trial and trial.character and trial.job == "controller" else None

    def _draw(self) -> None:
        draft, trial = self.sheet.draft, self.preview.trial
        name = f"{draft.path}|{draft.unit or ''}"
        self.graph.show(name, draft.sketch, self.selected, self._fitted())
        remarks = [Finding(False, remark) for remark in (trial.remarks if trial else ())]
        self._findings.clear()
        with self._findings:
            for finding in (*draft.sketch.findings, *remarks):
                with frame.row(partial(self.select, finding.place)).classes("flex-none"):
                    frame.chip(*(("error",) if finding.is_error else ("warn", "warning")))
                    ui.label(finding.message)
            if not draft.sketch.findings and not remarks:
                ui.label("No errors or warnings").classes("soft py-1")

    def _draw_form(self) -> None:
        self._form.clear()
        with self._form:
            if self.sheet.draft.sketch.readable:
                Inspector(self)
            else:
                frame.empty("This cannot be read", "Mend it in a text editor.", icon="code_off")

    def _light(self, state: str | None, way: tuple[str, str] | None) -> None:
        sketch, trial = self.sheet.draft.sketch, self.preview.trial
        taken = None
        if way and trial:
            parameters = trial.machine.parameters
            for link in sketch.links:
                with suppress(NpckitError):  # the trial of an edit may not have started yet
                    key = key_of(parse_transition(link.key, link.to, parameters), parameters)
                    if link.origin in (None, way[0]) and (key, link.to) == (way[1], state):
                        taken = taken or link
        if state is not None and state not in sketch.states:
            # A copy that fitting made for one of several clips: light the state that it came from.
            kept = trial.machine.states if trial else {}
            copied = [s for s in sketch.states if s not in kept and s in sketch.parameters]
            state = copied[0] if len(copied) == 1 else None
        self.graph.light([state] if state else [], taken)
