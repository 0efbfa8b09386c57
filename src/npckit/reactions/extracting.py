"""From a tree of unit definitions to each model's table and clip library."""

import logging
import os
import secrets
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.core.names import unique
from npckit.jobs.running import check_jobs, run_batch
from npckit.jobs.serving import Crash
from npckit.reactions.media import Media, joined, stem
from npckit.reactions.store import Store, safe_id
from npckit.reactions.table import Counts, Model, Summary, Unit, placed
from npckit.reactions.units import Definition, pick, scan
from npckit.reactions.work import CRASHED, Job, work
from npckit.storage.files import fold
from npckit.storage.locks import locked
from npckit.storage.text import code_page_guesses

_log = logging.getLogger("npckit")


def extract(
    root: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    units: str | os.PathLike[str] | Iterable[str] | None = None,
    prefixes: str | Iterable[str] = ("HIT", "IDLE"),
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Summary:
    """Write a table and a clip library for each model that the units below `root` use.

    A model that cannot be verified is refused with a reason, and the rest go on. What has not
    changed since the last run is left as it is.

    Args:
        root: the game's folder, or its media folder.
        units: only these: the path of a map, a layout or a list of names; or the names themselves.
        prefixes: a library holds the animations whose names start with one, in any letter case.
        jobs: how many processes to work in; by default one for each core.
        scheduler: the address of a Dask scheduler whose workers see `root` and `output`.
    """
    asked = [prefixes] if isinstance(prefixes, str) else prefixes
    wanted = tuple(sorted({prefix.strip().upper() for prefix in asked}))
    if not wanted:
        raise NpckitError("there is no prefix to export", hint='give one; "" takes every clip')
    check_jobs(jobs, scheduler)
    media, store = Media.of(Path(root)), Store(Path(output).resolve())
    with code_page_guesses() as guesses:
        found = scan(media)
    _warn(f"a unit's file: {guess}" for guess in guesses)
    # From the whole tree, so that a model's id does not depend on the units asked for.
    meshes = sorted({unit.mesh for unit in found if unit.mesh})
    ids = dict(zip(meshes, unique(safe_id(fold(stem(m, ".mesh"))) for m in meshes), strict=True))
    unknown: list[str] = []
    if units is not None:
        is_file = isinstance(units, str | os.PathLike)
        found, unknown = pick(found, _locate(media, units) if is_file else units)  # type: ignore[arg-type]
        ids = {unit.mesh: ids[unit.mesh] for unit in found if unit.mesh}

    with locked(store.folder, ".reactions"):
        results, pending, run = [], [], secrets.token_hex(8)
        place = str(store.folder)
        for mesh, model in ids.items():
            if result := store.current(media, model, mesh, wanted):
                results.append(result)
            else:
                pending.append(Job(run, media.folder, place, wanted, model, mesh))
        gone, warnings = store.claim(ids.values(), has_work=bool(pending))
        _warn(warnings)
        _log.info("%d units, %d models: %d unchanged", len(found), len(ids), len(results))
        shown = time.monotonic()
        reads = [Path(media.folder)]
        outcomes = run_batch(
            work, pending, jobs=jobs, scheduler=scheduler, reads=reads, writes=store.folder
        )
        with closing(outcomes):
            for index, outcome in outcomes:
                results.append(_settle(pending[index].model, outcome))
                if time.monotonic() - shown > 2:
                    shown = time.monotonic()
                    _log.info("%d of %d models", len(results), len(ids))
        summary = placed(_summary(found, ids, results, wanted, unknown), store.folder)
        store.summarise(summary)  # first, so that no summary lists what has been removed
        for model in gone:
            _warn(store.drop(model))
            store.prune(model)
        if gone:
            _log.info("removed %d model(s) that only an earlier run had", len(gone))
        store.finish(summary, tidy=bool(pending))
        return summary


def _locate(media: Media, file: str | os.PathLike[str]) -> Path:
    """As given, or else in the tree."""
    inside = None if os.path.lexists(file) else media.find(joined("", os.fspath(file)))
    return media.path(inside) if inside else Path(file)


def _settle(model: str, outcome: tuple[Model, list[str]] | Crash) -> Model:
    """A model that crashed or was not written keeps its last good files, out of the summary."""
    if isinstance(outcome, Crash):
        outcome = Model(model=model, reason=CRASHED, message=outcome.reason), []
    result, warnings = outcome
    _warn(warnings)
    return result


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        _log.warning("warning: %s", warning)


def _unicode(text: str) -> str:
    """An archive unpacked in the wrong code page leaves file names that JSON cannot hold."""
    return text.encode(errors="backslashreplace").decode()


def _summary(
    units: Sequence[Definition],
    ids: dict[str, str],
    models: Sequence[Model],
    prefixes: tuple[str, ...],
    unknown: Sequence[str],
) -> Summary:
    reasons = Counter(sorted(each.reason for each in models if each.reason))
    counts = Counts(
        units=len(units),
        models=len(models),
        verified=len(models) - reasons.total(),
        refused=reasons.total(),
        reasons=reasons,
        unit_reasons=Counter(sorted(each.reason for each in units if each.reason)),
    )
    return Summary(
        prefixes=prefixes,
        counts=counts,
        unknown=tuple(unknown),
        models=tuple(sorted(models, key=lambda each: each.model)),
        units=tuple(
            Unit(
                file=_unicode(unit.file),
                name=unit.name,
                model=ids.get(unit.mesh or ""),
                reason=unit.reason,
                message=unit.message and _unicode(unit.message),
            )
            for unit in units
        ),
    )
