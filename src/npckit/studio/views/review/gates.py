"""Gates as a table: a row for each, and a column of values for each version of the clip."""

from collections.abc import Callable, Sequence
from typing import Any

from nicegui import ui

from npckit.checks.results import Gate
from npckit.core.character import Note
from npckit.pipeline.reviewing import Version
from npckit.studio import frame

_ORDER = ("fail", "warn", "not_measured", "pass")
_SIGNS = {"fail": "cancel", "warn": "warning", "pass": "check", "not_measured": "remove"}


def missed(gate: Gate) -> bool:
    return gate.status in ("warn", "fail")


class GateTable:
    """`on_pick` gets a gate that has a moment or a place, and the number of its column."""

    def __init__(self, on_pick: Callable[[Gate, int], Any]) -> None:
        self._on_pick = on_pick
        self._box = ui.element().classes("review-gates")
        self._rows: dict[Gate, ui.element] = {}

    def fill(self, columns: Sequence[Sequence[Gate]], labels: Sequence[str] = ("Value",)) -> None:
        rows: dict[tuple[str, str | None, int], dict[int, Gate]] = {}
        for column, gates in enumerate(columns):
            for count, gate in enumerate(gates):
                # A gate can come more than once, as for each rigid region.
                repeat = sum(other.id == gate.id for other in gates[:count])
                rows.setdefault((gate.id, gate.clip, repeat), {})[column] = gate
        self._rows.clear()
        with self._box.clear().style(f"--columns: {len(columns) + 1}"):
            if rows:
                with ui.element().classes("review-gate soft text-xs"):
                    for text in ("Gate", *labels, "Limit"):
                        ui.label(text)
            for row in sorted(rows.values(), key=lambda row: _rank(_worst(row)[1])):
                self._row(row, len(columns))

    def show(self, gate: Gate | None) -> None:
        for row in self._rows.values():
            row.classes(remove="selected")
        if gate in self._rows:
            self._rows[gate].classes("selected")

    def _row(self, gates: dict[int, Gate], columns: int) -> None:
        side, worst = _worst(gates)
        with ui.element().classes("review-gate") as row:
            row.props["data-gate"] = worst.id
            self._link(row.props("tabindex=0") if _placed(worst) else row, worst, side)
            ui.label(worst.id).classes("truncate").props["title"] = worst.id
            for column in range(columns):
                if gate := gates.get(column):
                    self._rows[gate] = row
                    self._link(_value(gate), gate, column)
                else:
                    ui.label("-").classes("soft")
            last = gates[max(gates)]
            limit = ui.label(last.figure(last.limit) + "*" * last.custom_limit).classes("soft mono")
            if last.custom_limit:
                limit.tooltip("The recipe states this limit")
            # In a comparison, what repair has mended needs no advice any more.
            mended = len(gates) > 1 and last.status == "pass"
            if worst.status != "pass" and not mended:
                ui.label(_explanation(worst)).classes("review-why soft")

    def _link(self, element: ui.element, gate: Gate, column: int) -> None:
        if _placed(gate):
            element.classes("review-link")
            for event in ("click.stop", "keydown.enter.stop"):
                element.on(event, lambda: self._on_pick(gate, column), [])


def _placed(gate: Gate) -> bool:
    return gate.time is not None or gate.position is not None


def _rank(gate: Gate) -> int:
    return _ORDER.index(gate.status)


def _worst(gates: dict[int, Gate]) -> tuple[int, Gate]:
    return min(gates.items(), key=lambda item: _rank(item[1]))


def _value(gate: Gate) -> ui.element:
    with ui.element().classes(f"review-value tone-{gate.status}") as cell:
        cell.props["data-status"] = gate.status
        cell.props["title"] = f"{gate.status.replace('_', ' ')}, limit {gate.figure(gate.limit)}"
        ui.label(gate.figure(gate.value)).classes("mono")
        ui.icon(_SIGNS[gate.status], size="13px")
    return cell


def _explanation(gate: Gate) -> str:
    when = None if gate.time is None else f"{gate.time:.2f} s"
    unmeasured = "not measured" if gate.status == "not_measured" else None
    cause = gate.fault  # the toolbar offers the repair
    return " · ".join(filter(None, (unmeasured, when, gate.where, cause)))


def clip_facts(versions: Sequence[Version]) -> None:
    """How the clip was understood; `old → new` where two versions differ."""
    described = [_describe(version) for version in versions]
    keys = dict.fromkeys(key for facts in described for key in facts)
    first = versions[0].facts
    frame.facts(
        {key: " → ".join(dict.fromkeys(facts.get(key, "-") for facts in described)) for key in keys}
        | ({"Guessed": " and ".join(first.guessed)} if first and first.guessed else {})
        | ({"Edits": "; ".join(edits)} if (edits := versions[-1].clip.edits) else {})
    )


def _describe(version: Version) -> dict[str, str]:
    clip, facts = version.clip, version.facts
    kind, loop, speed = (
        (facts.kind, facts.loop, facts.speed) if facts else (clip.kind, clip.loop, clip.speed)
    )
    found = {
        "Name": clip.name,
        "Kind": kind and f"{kind}, {'loops' if loop else 'plays once'}",
        "Length": f"{clip.duration:.3f} s",
        "Speed": None if speed is None else f"{speed:.2f} m/s",
        "Motion": clip.origin,
        "Events": ", ".join(f"{event.name} at {event.time:.2f} s" for event in clip.events),
    }
    return {key: text for key, text in found.items() if text}


def note_list(notes: Sequence[Note]) -> None:
    for note in notes:
        with ui.element().classes("review-note"):
            frame.note_chip(note)
            ui.label(note.message)
    if not notes:
        ui.label("Nothing was guessed or lost in reading it.").classes("soft")
