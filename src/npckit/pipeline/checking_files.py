"""`check` on many files and folders. One that is bad does not stop the others."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from npckit.checks.limits import Limits
from npckit.checks.results import CheckedFile
from npckit.core.errors import NpckitError
from npckit.formats.foreign import models_below
from npckit.formats.registry import MODEL_SUFFIXES, SUFFIXES
from npckit.jobs.running import check_jobs, run_batch
from npckit.jobs.serving import Crash
from npckit.pipeline.checking import check
from npckit.pipeline.files import check_output
from npckit.storage.atomic import write_bytes
from npckit.storage.files import OnError, fold, is_wildcard, wildcard_matches

_log = logging.getLogger("npckit")


def check_files(
    paths: Sequence[Path],
    *,
    exclude: Sequence[str] = (),
    jobs: int | None = None,
    junit: Path | None = None,
    limits: Mapping[str, float] | None = None,
    **options: Any,
) -> list[CheckedFile]:
    """Check each file, the models below each folder, and what each wildcard matches, in order.

    A path that yields no model is an error in the list, so that an empty search never passes. So
    is a folder that cannot be read.

    Args:
        exclude: names or wildcards of files and folders to leave out of folders and wildcards.
        jobs: how many files at once; by default one for each core.
        junit: where to write the results as JUnit XML.
        limits, options: as for `check`.
    """
    check_jobs(jobs)
    Limits(limits or {}, math.inf)  # a mistyped limit is one error, not one for each file
    found = _gather(paths, exclude)
    if junit is not None:
        _check_report_name(junit, found)
    done = {file: CheckedFile(file, error=error) for file, error in found.items() if error}
    pending = [file for file in found if file not in done]
    work: Callable[[Path], CheckedFile] = partial(_check_one, limits=limits, **options)
    if means_one_file(paths):
        done[paths[0]] = work(pending.pop())  # here: there is no other to shield from a crash
    with closing(run_batch(work, pending, jobs=jobs)) as batch:
        for index, answer in batch:
            file = pending[index]
            if isinstance(answer, Crash):
                done[file] = CheckedFile(file, error=answer.error("check", file))
            else:
                done[file] = answer
            _log.info("checked %d of %d", len(done), len(found))
    checked = [done[file] for file in found]
    if junit is not None:
        from npckit.report.junit import junit_report  # its package loads Jinja

        write_bytes(junit, junit_report(checked))
    return checked


def means_one_file(paths: Sequence[Path]) -> bool:
    """Whether `paths` name one file, rather than any number that may happen to be one."""
    return len(paths) == 1 and not _is_search(paths[0])


def _is_search(path: Path) -> bool:
    return is_wildcard(path) or os.path.isdir(path)  # noqa: PTH112 (never raises)


def _gather(paths: Sequence[Path], exclude: Sequence[str]) -> dict[Path, NpckitError | None]:
    """Each file once, under its first spelling. A search that finds nothing has an error."""
    found: dict[str, tuple[Path, NpckitError | None]] = {}
    for path in paths:
        files, error = [path], None
        if _is_search(path):
            unread: list[NpckitError] = []
            models = _search(path, unread.append)
            for fault in unread:
                if not _is_excluded(folder := Path(fault.file or path), exclude):
                    found.setdefault(_identity(folder), (folder, fault))
            files = [file for file in models if not _is_excluded(file, exclude)]
            if models and not files:
                error = NpckitError("every model here is excluded", file=path, hint="exclude less")
            elif not files:
                cause = "nothing matches" if is_wildcard(path) else "this folder holds no model"
                hint = f"check the path; a model's name ends in {', '.join(MODEL_SUFFIXES)}"
                error = NpckitError(cause, file=path, hint=hint)
        for file in files or [path]:
            found.setdefault(_identity(file), (file, error))
    return dict(found.values())


def _identity(path: Path) -> str:
    return os.path.normcase(os.path.realpath(path))


def _search(path: Path, on_error: OnError) -> list[Path]:
    if not is_wildcard(path):
        return models_below(path, MODEL_SUFFIXES, on_error)
    models = []
    for match in wildcard_matches(path, on_error=on_error):
        if os.path.isdir(match):  # noqa: PTH112 (never raises)
            models += _search(match, on_error)
        elif match.name.lower().endswith(MODEL_SUFFIXES):
            models.append(match)
    return models


def _is_excluded(file: Path, patterns: Iterable[str]) -> bool:
    """Whether a pattern fits any run of whole names in the path, in any letter case."""
    path = fold(f"/{file.as_posix()}/")
    plain = (Path(fold(each).replace("\\", "/")).as_posix().strip("/") for each in patterns)
    return any(fnmatchcase(path, f"*/{each.replace('[', '[[]')}/*") for each in plain)


def _check_report_name(junit: Path, inputs: Iterable[Path]) -> None:
    # `check --junit *.glb` would otherwise write the report over the first model.
    name = junit.name.lower()
    if not name.endswith(".xml") or name.endswith(SUFFIXES):
        raise NpckitError(
            "this is no name for a JUnit report", file=junit, hint="give one such as report.xml"
        )
    check_output(junit, *inputs)


def _check_one(file: Path, **options: Any) -> CheckedFile:
    start = time.perf_counter()
    try:
        checked = CheckedFile(file, check(file, **options))
    except NpckitError as error:
        checked = CheckedFile(file, error=error)
    return replace(checked, seconds=time.perf_counter() - start)
