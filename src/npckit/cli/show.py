"""What each command prints."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from npckit.cli.terminal import Cell, line, table

if TYPE_CHECKING:
    from npckit import BuildResult, Character, CheckResult, ExportResult, Gate, Note
    from npckit.checks.results import CheckedFile

CLIP_GATES = ("seam", "sink", "float", "slide", "contact")

_MARKS = {"pass": "", "warn": " warn", "fail": " FAIL"}
_MOST_WARNINGS = 8
# Guesses that spoil the whole character if they are wrong.
_WEIGHTY = ("units", "up", "code_page", "texture")


def data(value: Any) -> None:
    """Print `value` as JSON."""
    print(json.dumps(value, indent=2))


def notes(found: Iterable[Note], prefix: str = "") -> None:
    """Print what was guessed or lost, on standard error."""
    for note in found:
        label = "note" if note.level == "info" else note.level
        line(
            (f"{label}: ", "warn" if label == "warning" else ""), prefix + note.message, error=True
        )


def files(paths: Sequence[Path], as_json: bool) -> None:
    """Say which files were written."""
    if as_json:
        data({"written": [str(path) for path in paths]})
    else:
        for path in paths:
            line(f"wrote {path}")


def written(character: Character, output: Path, as_json: bool) -> None:
    """Say what went into a GLB."""
    notes(character.notes)
    if as_json:
        data({"written": [str(output)], "notes": [vars(note) for note in character.notes]})
    else:
        line(
            f"wrote {output}: {character.triangle_count:,} triangles, {len(character.clips)} clips"
        )


def exported(result: ExportResult, output: Path, as_json: bool) -> None:
    """Say who went into an export."""
    notes(result.notes)
    if as_json:
        written = [str(path) for path in result.files]
        data({"ids": result.ids, "written": written, "notes": [vars(n) for n in result.notes]})
    else:
        what = ", ".join(result.ids) if len(result.ids) <= 20 else f"{len(result.ids)} models"
        line(f"exported {what} to {output}; its README.md says what to do next")


def figure(gate: Gate | None) -> Cell:
    """A gate's value, marked if it did not pass."""
    if gate is None:
        return "-"
    if gate.status == "not_measured":
        return "not measured", gate.status
    return gate.figure(gate.value) + _MARKS[gate.status], gate.status


def checked(result: CheckResult) -> None:
    """Print the model's gates, a row for each clip, and the cause of each miss."""
    notes(result.notes)
    table(
        ("model", "value", "limit"),
        ((g.id, figure(g), g.figure(g.limit)) for g in result.gates if g.clip is None),
    )
    gates = {(gate.id, gate.clip): gate for gate in result.gates}
    table(
        ("clip", "kind", "speed", *CLIP_GATES),
        (
            (
                clip.name,
                _kind(clip.to_dict()),
                _speed(clip.speed),
                *(figure(gates.get((id, clip.name))) for id in CLIP_GATES),
            )
            for clip in result.clips
        ),
    )
    _explain_guesses(clip.to_dict() for clip in result.clips)
    line()
    misses(result.gates)
    line(_verdict(result.gates))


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
        ((str(f.file), _verdict(f.result.gates) if f.result else unread) for f in found),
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
    character: Character,
    output: Path,
    after: CheckResult,
    before: CheckResult | None,
    *,
    passed: bool,
    as_json: bool,
) -> None:
    """Print the figures of the clips that a command made or mended, and what it did to each."""
    notes(note for note in character.notes if note.id != "added")
    clips = [character.clip(facts.name) for facts in after.clips]
    if as_json:
        found: dict[str, Any] = after.to_dict() | {"passed": passed, "written": [str(output)]}
        for record, clip in zip(found["clips"], clips, strict=True):
            record |= {"origin": clip.origin, "edits": list(clip.edits)}
        found["notes"] = [vars(note) for note in character.notes]
        data(found | ({"before": before.to_dict()["gates"]} if before else {}))
        return
    rows: list[Sequence[Cell]] = []
    for index, clip in enumerate(clips):
        for label, result in (("before", before), ("after" if before else "", after)):
            if result:
                facts = result.clips[index]
                gates = {gate.id: gate for gate in result.gates if gate.clip == facts.name}
                named = ("", "") if label == "after" else (clip.name, _kind(facts.to_dict()))
                rows.append(
                    (
                        *named,
                        label,
                        _speed(facts.speed),
                        *(figure(gates.get(id)) for id in CLIP_GATES),
                    )
                )
    table(("clip", "kind", "", "speed", *CLIP_GATES), rows)
    table(("clip", "edits"), ((clip.name, "; ".join(clip.edits) or "none") for clip in clips))
    line()
    misses(after.gates)
    failed = ", ".join(note.where or "" for note in character.notes if note.id == "unmended")
    line(f"wrote {output}", (f"; not mended: {failed}" if failed else "", "fail"))


def misses(gates: Sequence[Gate], indent: str = "") -> None:
    """Print each failure and the first few warnings, with its time, place and next step."""
    warnings = [gate for gate in gates if gate.status == "warn"]
    for gate in (*(gate for gate in gates if gate.status == "fail"), *warnings[:_MOST_WARNINGS]):
        subject = f"{gate.clip}, {gate.id}" if gate.clip else gate.id
        line(indent, (gate.status, gate.status), f" {subject}: {gate.finding}")
    if len(warnings) > _MOST_WARNINGS:
        line(f"{indent}and {len(warnings) - _MOST_WARNINGS} more warnings (--json lists them)")


def built(result: BuildResult, as_json: bool, *, verbose: bool = False) -> None:
    """Print what became of each recipe. Of a whole cast, routine guesses are only counted."""
    routine: list[Note] = []
    for outcome in result.outcomes:
        if not verbose and len(result.outcomes) > 1:
            routine += [n for n in outcome.notes if n.level != "warning" and n.id not in _WEIGHTY]
        notes((note for note in outcome.notes if note not in routine), f"{outcome.name}: ")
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
    table(
        ("character", "build", "gates", "folder"),
        (
            (o.name, o.status, _verdict(o.gates) if o.gates else "-", str(o.folder or "-"))
            for o in result.outcomes
        ),
    )
    for outcome in result.outcomes:
        if failures := [gate for gate in outcome.gates if gate.status == "fail"]:
            line(f"\n{outcome.name}:")
            misses(failures, "  ")
    if result.index:
        line(f"\nThe reports: {result.index}")


def inspection(found: Mapping[str, Any]) -> None:
    """Print what `inspect` found."""
    bones = sum(not joint["helper"] for joint in found["joints"])
    others = f" and {len(found['joints']) - bones} plain nodes" * (bones < len(found["joints"]))
    line(
        (found["name"], "heading"),
        f": {found['height']:.3f} m tall at rest, {found['triangles']:,} triangles, "
        f"{bones} joints{others}, {len(found['clips'])} clips",
    )
    depths: dict[str | None, int] = {None: -1}
    children: dict[str | None, list[str]] = {}
    for joint in found["joints"]:
        depths[joint["name"]] = depths[joint["parent"]] + 1
        children.setdefault(joint["parent"], []).append(joint["name"])
    tree, pending = [], children.get(None, [])[::-1]
    while pending:
        tree.append(name := pending.pop())
        pending += children.get(name, [])[::-1]
    table(("joints",), (("  " * depths[name] + name,) for name in tree))
    table(("anatomy", ""), _anatomy(found["anatomy"]))
    table(
        ("mesh", "triangles", "moved by", "morphs", "materials"),
        (
            (
                mesh["name"],
                f"{mesh['triangles']:,}",
                "skin" if mesh["skinned"] else mesh["joint"] or "-",
                str(len(mesh["morphs"]) or "-"),
                ", ".join(mesh["materials"]),
            )
            for mesh in found["meshes"]
        ),
    )
    table(("image", "size"), ((i["name"], "{} x {}".format(*i["size"])) for i in found["images"]))
    table(("socket", "on"), ((s["name"], s["joint"] or "the model") for s in found["sockets"]))
    table(
        ("clip", "seconds", "kind", "speed", "motion", "events"),
        (
            (
                clip["name"],
                f"{clip['duration']:.3f}",
                _kind(clip),
                _speed(clip["speed"]),
                clip["origin"],
                ", ".join(event["name"] for event in clip["events"]),
            )
            for clip in found["clips"]
        ),
    )
    _explain_guesses(found["clips"])
    table(("oddities", ""), ((note["level"], note["message"]) for note in found["notes"]))


def _anatomy(found: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for part in ("root", "pelvis", "spine", "neck", "head", "tail"):
        if joints := found[part]:
            yield part, joints if isinstance(joints, str) else " > ".join(joints)
    for kind, limbs in (("arm", found["arms"]), ("leg", found["legs"])):
        for limb in limbs:
            number = f" {limb['order'] + 1}" if len(limbs) > 2 else ""
            foot = f", with the detached foot {limb['foot']}" if limb.get("detached") else ""
            yield f"{limb['side']} {kind}{number}", " > ".join(limb["chain"]) + foot
    if found["front_reason"]:
        axis = max(range(3), key=lambda index: abs(found["front"][index]))
        sign = "+" if found["front"][axis] > 0 else "-"
        yield "faces", f"{sign}{'XYZ'[axis]}, by {found['front_reason']}"


def _kind(clip: Mapping[str, Any]) -> str:
    guessed = "?" if clip["guessed"] else ""
    return f"{clip['kind'] or '-'}{', loop' if clip['loop'] else ''}{guessed}"


def _explain_guesses(clips: Iterable[Mapping[str, Any]]) -> None:
    if any(clip["guessed"] for clip in clips):
        line("? is a guess from the name and motion; a recipe can state `kind` and `loop`")


def _speed(speed: float | None) -> str:
    return "-" if speed is None else f"{speed:.2f} m/s"


def _verdict(gates: Sequence[Gate]) -> Cell:
    statuses: list[str] = [gate.status for gate in gates]
    labels = {"fail": "failed", "warn": "warned", "not_measured": "not measured", "pass": "passed"}
    counts = (f"{statuses.count(s)} {label}" for s, label in labels.items() if s in statuses)
    status = "fail" if "fail" in statuses else "pass"
    return f"{status.upper()}: {', '.join(counts)}", status
