"""The panels on the right: the clip's gates and facts, the model's gates, and the notes."""

from collections.abc import Callable
from typing import Any

from nicegui import ui

from npckit.checks.results import Gate
from npckit.pipeline.reviewing import verdict
from npckit.studio import frame
from npckit.studio.views.review.gates import GateTable, clip_facts, missed, note_list
from npckit.studio.views.review.subject import Comparison, Subject


class Details:
    """`on_pick` gets a gate that was clicked, and the side of the picture that it is about."""

    def __init__(self, on_pick: Callable[[Gate, int], Any]) -> None:
        with frame.panel().classes("review-clip") as self._clip:
            self._title = ui.label().classes("studio-title")
            self._outcome = ui.column().classes("items-stretch")
            self._gates = GateTable(on_pick)
            self._facts = ui.element()
        with frame.panel().classes("review-model"):
            self._heading = ui.row().classes("items-center justify-between")
            self._model = GateTable(lambda gate, _: on_pick(gate, 0))
        with frame.panel("Notes and guesses"):
            self._notes = ui.column().classes("items-stretch")

    def fill(self, subject: Subject) -> None:
        gates = subject.gates(None)
        with self._heading.clear():
            ui.label("Gates on the model").classes("studio-title")
            frame.chip(verdict(gates))
        self._model.fill([gates])
        with self._notes.clear():
            note_list(subject.notes)

    def show(self, shown: Comparison | None, *, waiting: bool = False) -> None:
        """One clip, or none. While `waiting`, the version to compare it with is on its way."""
        self._clip.set_visibility(shown is not None)
        if shown is None:
            return
        versions = shown.versions
        two = len(versions) > 1
        self._title.set_text("Before and after repair" if two else "Gates on this clip")
        self._gates.fill([one.gates for one in versions], shown.labels if two else ("Value",))
        with self._facts.clear():
            clip_facts(versions)
        with self._outcome.clear():
            if waiting:
                with ui.row().classes("items-center"):
                    ui.spinner(size="16px")
                    ui.label("Working out the other side…").classes("soft")
            elif shown.refused:
                frame.problem(shown.reason)
            elif shown.reason:
                ui.label(shown.reason).props("role=status")
            elif not versions[0].gates:
                ui.label("Not measured: the model's gates say why.").classes("soft")
            elif not two and any(missed(gate) for gate in versions[0].gates):
                ui.label("Click a gate, or press N, to see its worst moment.").classes(
                    "soft text-xs"
                )
        self._outcome.set_visibility(bool(self._outcome.default_slot.children))

    def select(self, gate: Gate | None) -> None:
        self._gates.show(gate)
        self._model.show(gate)
