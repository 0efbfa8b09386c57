"""The wording that several tables share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from npckit.cli.terminal import Cell, line

if TYPE_CHECKING:
    from npckit import Gate

_MARKS = {"pass": "", "warn": " warn", "fail": " FAIL"}


def figure(gate: Gate | None) -> Cell:
    """A gate's value, marked if it did not pass."""
    if gate is None:
        return "-"
    if gate.status == "not_measured":
        return "not measured", gate.status
    return gate.figure(gate.value) + _MARKS[gate.status], gate.status


def verdict(gates: Sequence[Gate]) -> Cell:
    """PASS or FAIL, with the count of each status."""
    statuses: list[str] = [gate.status for gate in gates]
    labels = {"fail": "failed", "warn": "warned", "not_measured": "not measured", "pass": "passed"}
    counts = (f"{statuses.count(s)} {label}" for s, label in labels.items() if s in statuses)
    status = "fail" if "fail" in statuses else "pass"
    return f"{status.upper()}: {', '.join(counts)}", status


def kind(clip: Mapping[str, Any]) -> str:
    """A clip's kind and looping, with `?` if they were guessed."""
    guessed = "?" if clip["guessed"] else ""
    return f"{clip['kind'] or '-'}{', loop' if clip['loop'] else ''}{guessed}"


def explain_guesses(clips: Iterable[Mapping[str, Any]]) -> None:
    """Say what `?` means, if any of `clips` has one."""
    if any(clip["guessed"] for clip in clips):
        line("? is a guess from the motion; a recipe can state `kind` and `loop`")


def speed(value: float | None) -> str:
    """In metres a second."""
    return "-" if value is None else f"{value:.2f} m/s"
