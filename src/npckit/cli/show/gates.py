"""What the gates found: in one file, in many, after a repair, and in a build."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from npckit.cli.show.cells import explain_guesses, figure, kind, speed, verdict
from npckit.cli.show.output import data, notes
from npckit.cli.terminal import Cell, line, table

if TYPE_CHECKING:
    from npckit import BuildResult, CheckResult, Gate, Note
    from npckit.checks.results import CheckedFile
    from npckit.pipeline.rechecking import Rechecked

_CLIP_GATES = ("seam", "sink", "float", "slide", "contact")
_MOST_WARNINGS = 8
# Guesses that spoil the whole character if they are wrong, and the user's own files.
_WEIGHTY = ("units", "up", "code_page", "texture", "kept")


def checked(result: CheckResult) -> None:
    """Print the model's gates, a row for each clip, and the cause of each miss."""
    notes(result.notes)
    table(
        ("model", "value", "limit"),
        ((g.id, figure(g), g.figure(g.limit)) for g in result.gates if g.clip is None),
    )
    gates = {(gate.id, gate.clip): gate for gate in result.gates}
    table(
        ("clip", "kind", "speed", *_CLIP_GATES),
        (
            (
                clip.name,
                kind(clip.to_dict()),
                speed(clip.speed),
                *(figure(gates.get((id, clip.name))) for id in _CLIP_GATES),
            )
            for clip in result.clips
        ),
    )
    explain_guesses(clip.to_dict() for clip in result.clips)
    line()
    misses(result.gates)
    line(verdict(result.gates))


def checked_files(found: Sequence[CheckedFile], as_json: bool) -> None:
    """Print a row for each file, the cause of each failure, and the totals."""
    for each in found:
        if each.result:
            notes(each.result.notes, f"{each.file}: ")
        else:
            line(("error: ", "fail"), str(each.error), error=True)
    passed, errors = sum(each.passed for each in found), sum(not each.result for each in found)
    if as_json:
        data({"passed": passed == len(found), "files": [each.to_dict() for each in found]})
        return
    unread = ("ERROR: not checked", "fail")
    table(
        ("file", "gates"),
        ((str(f.file), verdict(f.result.gates) if f.result else unread) for f in found),
    )
    for each in found:
        if each.result and each.result.failures:
            line(f"\n{each.file}:")
            misses(each.result.failures, "  ")
    counts = {"not checked": errors, "failed": len(found) - passed - errors, "passed": passed}
    status = "pass" if passed == len(found) else "fail"
    totals = ", ".join(f"{count:,} {label}" for label, count in counts.items() if count)
    line((f"\n{status.upper()}: of {len(found):,} file(s), {totals}", status))


def finished(
    result: Rechecked,
    output: Path,
    as_json: bool,
    *,
    has_flags: bool = False,
    verbose: bool = False,
) -> None:
    """Print the figures of the clips that a command made or mended, and what it did to each."""
    character, after, before = result.character, result.after, result.before
    said = (note for note in character.notes if note.id != "added")
    notes(said, has_flags=has_flags, verbose=verbose)
    clips = [character.clip(facts.name) for facts in after.clips]
    if as_json:
        found: dict[str, Any] = after.to_dict()
        found |= {"passed": result.passed, "written": [str(output)]}
        for record, clip in zip(found["clips"], clips, strict=True):
            record |= {"origin": clip.origin, "edits": list(clip.edits)}
        found["notes"] = [vars(note) for note in character.notes]
        data(found | ({"before": before.to_dict()["gates"]} if before else {}))
        return
    rows: list[Sequence[Cell]] = []
    for index, clip in enumerate(clips):
        for label, figures in (("before", before), ("after" if before else "", after)):
            if figures:
                facts = figures.clips[index]
                gates = {gate.id: gate for gate in figures.gates if gate.clip == facts.name}
                named = ("", "") if label == "after" else (clip.name, kind(facts.to_dict()))
                rows.append(
                    (
                        *named,
                        label,
                        speed(facts.speed),
                        *(figure(gates.get(id)) for id in _CLIP_GATES),
                    )
                )
    table(("clip", "kind", "", "speed", *_CLIP_GATES), rows)
    likeness = {gate.clip: gate for gate in after.gates if gate.id == "fidelity"}
    table(
        ("clip", "fidelity", "edits"),
        ((c.name, _fidelity(likeness.get(c.name)), "; ".join(c.edits) or "none") for c in clips),
    )
    line()
    # It would be no help to advise the repair that has just failed.
    tried = {note.where for note in character.notes if note.id in ("unmended", "kept")}
    misses([replace(g, message=g.fault) if g.clip in tried else g for g in after.gates])
    failed = ", ".join(result.unmended)
    line(f"wrote {output}", (f"; not mended: {failed}" if failed else "", "fail"))


def _fidelity(gate: Gate | None) -> Cell:
    """Show the measure that is nearest to its limit."""
    if gate is None:
        return "-"
    return f"{gate.where} {gate.figure(gate.value)} of {gate.figure(gate.limit)}", gate.status


def built(result: BuildResult, as_json: bool, *, verbose: bool = False) -> None:
    """Print what became of each recipe. Of a whole cast, routine guesses are only counted."""
    routine: list[Note] = []
    for outcome in result.outcomes:
        if not verbose and len(result.outcomes) > 1:
            routine += [n for n in outcome.notes if n.level != "warning" and n.id not in _WEIGHTY]
        said = (note for note in outcome.notes if note not in routine)
        notes(said, f"{outcome.name}: ", verbose=verbose)
    if routine:
        guesses = [note.id.replace("_", " ") for note in routine if note.level == "guess"]
        topics = f" ({', '.join(dict.fromkeys(guesses))})" * bool(guesses)
        line(
            f"note: --verbose and the reports list {len(guesses)} more guesses{topics} "
            f"and {len(routine) - len(guesses)} notes",
            error=True,
        )
    for error in result.errors:
        line(("error: ", "fail"), str(error), error=True)
    if as_json:
        data(result.to_dict())
        return
    # What an unchanged build did was listed when it was built.
    fresh = [outcome for outcome in result.outcomes if verbose or outcome.status != "unchanged"]
    if edits := [(o.name, clip, "; ".join(e)) for o in fresh for clip, e in o.edits.items()]:
        table(("character", "clip", "edits"), edits)
    table(
        ("character", "build", "gates", "folder"),
        (
            (o.name, o.status, verdict(o.gates) if o.gates else "-", str(o.folder or "-"))
            for o in result.outcomes
        ),
    )
    for outcome in result.outcomes:
        if failures := [gate for gate in outcome.gates if gate.status == "fail"]:
            line(f"\n{outcome.name}:")
            misses(failures, "  ")
    if result.index:
        line(f"\nThe reports: {result.index}")


def misses(gates: Sequence[Gate], indent: str = "") -> None:
    """Print each failure and the first few warnings, with its time, place and next step."""
    warnings = [gate for gate in gates if gate.status == "warn"]
    for gate in (*(gate for gate in gates if gate.status == "fail"), *warnings[:_MOST_WARNINGS]):
        subject = f"{gate.clip}, {gate.id}" if gate.clip else gate.id
        line(indent, (gate.status, gate.status), f" {subject}: {gate.finding}")
    if len(warnings) > _MOST_WARNINGS:
        line(f"{indent}and {len(warnings) - _MOST_WARNINGS} more warnings (--json lists them)")
