"""A move set, and the packs of the library."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from npckit.cli.show.cells import kind, speed, verdict
from npckit.cli.show.gates import finished, misses
from npckit.cli.show.output import data, notes
from npckit.cli.terminal import line, table

if TYPE_CHECKING:
    from npckit.motion.library.index import ClipPack
    from npckit.pipeline.rechecking import Rechecked


def animated(result: Rechecked, output: Path, as_json: bool) -> None:
    """Print where each new clip is from, and which were left out."""
    if as_json:
        finished(result, output, as_json, has_flags=True)
        return
    character, after = result.character, result.after
    notes((note for note in character.notes if note.id != "added"), has_flags=True)
    origins = {
        note.where: note.message.removeprefix(f'"{note.where}" is ')
        for note in character.notes
        if note.id == "added"
    }
    table(
        ("clip", "kind", "seconds", "speed", "gates", "source"),
        (
            (
                facts.name,
                kind(facts.to_dict()),
                f"{facts.duration:.2f}",
                speed(facts.speed),
                verdict([gate for gate in after.gates if gate.clip == facts.name]),
                origins[facts.name],
            )
            for facts in after.clips
        ),
    )
    line()
    misses([replace(gate, message=gate.fault) for gate in after.gates])  # a repair has been tried
    lost = [n.where for n in character.notes if n.id in ("left_out", "lacking") and n.where]
    left_out = f"; left out: {', '.join(lost)}" * bool(lost)
    count = len(after.clips)
    line(f"wrote {output}: {count} new clip{'s' * (count != 1)}", (left_out, "warn"))


def packs(found: Sequence[ClipPack], as_json: bool) -> None:
    """Print each pack with its licence and size, and its takes with their roles and tags."""
    if as_json:
        records = (
            {key: value for key, value in vars(pack).items() if not key.startswith("_")}
            | {"takes": [vars(take) for take in pack.takes], "file": pack.file and str(pack.file)}
            for pack in found
        )
        data({"packs": list(records)})
        return
    if not found:
        line("no pack suits this body, so `npckit animate` generates its clips")
    table(
        ("pack", "clip", "role", "tags"),
        ((t.pack, t.name, t.role or "", ", ".join(t.tags)) for p in found for t in p.takes),
    )
    table(
        ("pack", "body", "clips", "size", "licence", "author"),
        (
            (
                pack.name,
                pack.plan,
                str(len(pack.takes)),
                "your own" if pack.file else f"{pack.size / 1e6:.1f} MB",
                pack.license,
                pack.author,
            )
            for pack in found
        ),
    )
