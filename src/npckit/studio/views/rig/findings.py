"""The right side: the clips as a build would make them, the gates' verdict, and the warnings."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from nicegui import ui

from npckit.anatomy.kinds import kind_by_name
from npckit.checks.results import FAILED, Gate
from npckit.core.character import Note
from npckit.pipeline.marking.trial import Verdict
from npckit.studio import frame
from npckit.studio.session import Session
from npckit.studio.stage import Viewer
from npckit.studio.views.rig.state import RigState


class Findings:
    """`choose` is called with the joint that a clicked warning is about."""

    def __init__(self, session: Session, state: RigState, choose: Callable[[str], None]) -> None:
        self._state, self._choose = state, choose
        self._verdict: Verdict | None = None
        self._listed: object = None
        with ui.element().classes("rig-walk flex flex-none h-[54%] min-h-48"):
            self._viewer = Viewer(session, toggles=False).classes("grow min-w-0")
            # So narrow a bar has no room for the clock.
            self._viewer.classes("[&_.stage-clock]:!hidden [&_.stage-ruler]:invisible")
        with frame.toolbar():
            self._clip = ui.select([], on_change=self._play).classes("rig-clip grow min-w-0")
            self._clip.props('aria-label="Clip"')
            ui.checkbox("Bones", on_change=lambda e: self._viewer.overlays(skeleton=bool(e.value)))
        self._list = frame.panel(grow=True).classes("rig-findings")

    def refresh(self) -> None:
        state = self._state
        if state.verdict and state.verdict is not self._verdict:
            self._verdict = state.verdict
            names = [clip.name for clip in state.verdict.shown.clips]
            walks = [name for name in names if kind_by_name(name) == "walk"]
            kept = [name for name in names if name == self._clip.value]
            self._viewer.load(state.verdict.shown)
            self._clip.set_options(names, value=next(iter(kept + walks + names), None))
            self._play()
        shown = (state.verdict, state.fit, state.phase, state.refusal, state.good == state.marks)
        if shown != self._listed:
            self._listed = shown
            with self._list.clear():
                self._fill()

    def _play(self) -> None:
        self._viewer.mark(None)
        if self._verdict:
            self._viewer.play(self._clip.value, ground=self._verdict.ground.get(self._clip.value))

    def _fill(self) -> None:
        state, verdict = self._state, self._state.verdict
        gates = verdict.result.gates if verdict else ()
        counts = Counter(gate.status for gate in gates)
        with ui.row().classes("rig-verdict items-center no-wrap"):
            if state.phase:
                ui.spinner(size="16px")
                fitting = state.phase == "fitting"
                ui.label("Fitting the skeleton…" if fitting else "Making and checking the clips…")
            elif state.refusal:
                frame.chip("fail", "Refused")
                ui.label("Showing the last good result" if verdict else "").classes("soft")
            elif verdict:
                passed = verdict.result.passed
                frame.chip("pass" if passed else "fail", "Passes" if passed else "Fails")
                ui.label(f"{counts['pass']} of {len(gates)} gates pass").classes("soft")
        with ui.element().classes("flex flex-col flex-nowrap gap-1") as body:
            if state.phase or state.refusal:
                body.classes("opacity-60")
            for status in ("fail", "warn", "not_measured"):
                for gate in gates:
                    if gate.status == status:
                        self._gate(gate)
            current = verdict and state.good == state.marks
            fitted = state.fit.body.notes if state.fit else ()
            notes = verdict.result.notes if verdict and current else fitted
            for level in ("warning", "guess", "info"):
                for note in notes:
                    if note.level == level and note.id != FAILED:  # the gates have said that
                        self._note(note)

    def _gate(self, gate: Gate) -> None:
        with frame.row(partial(self._go_to, gate)).classes("items-start py-1"):
            frame.chip(gate.status, gate.id)
            with ui.element().classes("min-w-0"):
                figures = f"{gate.figure(gate.value)}, limit {gate.figure(gate.limit)}"
                parts = (gate.clip, gate.where, None if gate.value is None else figures)
                ui.label(" · ".join(part for part in parts if part))
                ui.label(gate.message).classes("soft")

    def _note(self, note: Note) -> None:
        with frame.row(partial(self._choose, note.where or "")).classes("items-start py-1"):
            frame.note_chip(note)
            ui.label(note.message).classes("min-w-0" if note.level == "warning" else "min-w-0 soft")

    def _go_to(self, gate: Gate) -> None:
        self._choose(gate.where or "")
        if gate.clip in self._clip.options and gate.time is not None:
            self._clip.set_value(gate.clip)
            self._viewer.pause()
            self._viewer.seek(gate.time)
            self._viewer.mark(gate.position, label=gate.id)
