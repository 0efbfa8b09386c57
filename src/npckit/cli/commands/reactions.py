"""The command `npckit reactions`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import npckit.reactions
from npckit.cli import show
from npckit.cli.options import BAD_INPUT, DONE, GATE_FAILED, Json, app
from npckit.cli.terminal import line

if TYPE_CHECKING:
    from npckit.reactions.table import Summary

_MOST_SHOWN = 5  # of each reason


@app.command(sort_key=13)
def reactions(
    root: Path,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    units: Path | None = None,
    prefix: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    json: Json = False,
) -> int:
    """Write each model's clip table and library from an OGRE game's unit definitions.

    Args:
        root: The game's folder, or its media folder.
        output: The folder to write. Only npckit's own files in it are touched.
        units: Only the units in this map, layout or list of names.
        prefix: The clips to export, by how their names start, in place of HIT and IDLE.
        jobs: How many processes to work in; by default one for each core.
        scheduler: The address of a Dask scheduler whose workers see both folders.
    """
    from npckit.reactions.table import SUMMARY
    from npckit.reactions.work import CRASHED, NOT_WRITTEN

    prefixes = [part for each in prefix or ["HIT,IDLE"] for part in _split(each)]
    summary = npckit.reactions.extract(
        root, output, units=units, prefixes=prefixes, jobs=jobs, scheduler=scheduler
    )
    if json:
        show.data({"passed": summary.passed} | summary.model_dump(mode="json"))
    else:
        _show(summary)
        line(f"wrote {output / SUMMARY}")
    if summary.counts.reasons.keys() & {CRASHED, NOT_WRITTEN}:
        return BAD_INPUT
    return DONE if summary.passed else GATE_FAILED


def _split(prefixes: str) -> list[str]:
    return [part for part in prefixes.split(",") if part.strip()] if prefixes else [""]


def _show(summary: "Summary") -> None:
    from npckit.reactions.table import NO_MODEL

    counts = summary.counts
    for reason, count in counts.reasons.items():
        line((f"{reason}: ", "warn"), f"{count:,} model(s) refused")
        _list([f"{m.model}: {m.message}" for m in summary.models if m.reason == reason])
    for reason, count in counts.unit_reasons.items():
        if reason == NO_MODEL:
            line(f"{reason}: {count:,} unit(s) name no mesh, as is usual for a base")
        else:
            line((f"{reason}: ", "fail"), f"{count:,} unit(s) in error")
            _list(list(dict.fromkeys(str(u.message) for u in summary.units if u.reason == reason)))
    if summary.unknown:
        line(("unknown: ", "fail"), f"{len(summary.unknown):,} name(s) fit no unit")
        _list(list(summary.unknown))
    line(
        f"{counts.units:,} units, {counts.models:,} models: ",
        (f"{counts.verified:,} verified", "pass"),
        (f", {counts.refused:,} refused", "warn" if counts.refused else ""),
    )


def _list(messages: list[str]) -> None:
    for message in messages[:_MOST_SHOWN]:
        line(f"  {message}")
    if len(messages) > _MOST_SHOWN:
        line(f"  and {len(messages) - _MOST_SHOWN:,} more")
