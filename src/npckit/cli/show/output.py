"""JSON, notes, and which files a command wrote."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from npckit.cli.terminal import line

if TYPE_CHECKING:
    from npckit import Character, ExportResult, Note


def data(value: Any) -> None:
    """Print `value` as JSON."""
    print(json.dumps(value, indent=2))


def notes(
    found: Iterable[Note], prefix: str = "", *, has_flags: bool = False, verbose: bool = False
) -> None:
    """Print what was guessed or lost, on standard error.

    An option is named as this command's flag if it `has_flags`, and else as `convert`'s.
    Bone maps, which would bury the warnings, are printed only if `verbose`.
    """
    for note in found:
        if note.id == "bone_pairs" and not verbose:
            continue
        label = "note" if note.level == "info" else note.level
        text = prefix + (note.advised("--{}") if has_flags else note.advised()).message
        line((f"{label}: ", "warn" if label == "warning" else ""), text, error=True)


def files(paths: Sequence[Path], as_json: bool) -> None:
    """Say which files were written."""
    if as_json:
        data({"written": [str(path) for path in paths]})
    else:
        for path in paths:
            line(f"wrote {path}")


def written(character: Character, output: Path, as_json: bool) -> None:
    """Say what went into a GLB."""
    notes(character.notes, has_flags=True)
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
