"""The command `npckit check`."""

from pathlib import Path
from typing import cast

import npckit
from npckit.cli import show
from npckit.cli.options import BAD_INPUT, DONE, GATE_FAILED, Json, app


@app.command(sort_key=3)
def check(
    files: list[Path],
    /,
    *,
    clip: list[str] | None = None,
    strict: bool = False,
    require: list[str] | None = None,
    limit: list[str] | None = None,
    exclude: list[str] | None = None,
    jobs: int | None = None,
    junit: Path | None = None,
    json: Json = False,
) -> int:
    """Run the gates on the skinned surface.

    Args:
        files: Characters, folders to search for them, or wildcards.
        clip: Check only this clip. May be repeated.
        strict: Fail, rather than warn, on clips kept as authored.
        require: Fail if this clip is missing. May be repeated.
        limit: GATE=NUMBER, such as triangles=8000, texture=1024 or sink=0.01. May be repeated.
        exclude: A name or wildcard to leave out of the search, such as *.fbx. May be repeated.
        jobs: How many files to check at once; by default one for each core.
        junit: Also write the results to this file, as JUnit XML for a CI system.
    """
    from npckit.pipeline.checking_files import check_files, means_one_file

    limits = dict(map(_limit, limit or ()))
    found = check_files(
        files,
        exclude=exclude or (),
        jobs=jobs,
        junit=junit,
        clips=clip,
        strict=strict,
        required=require or (),
        limits=limits,
    )
    if not means_one_file(files):
        show.checked_files(found, json)
    elif (result := found[0].result) is None:
        raise cast(npckit.NpckitError, found[0].error)
    elif json:
        show.data(result.to_dict())
    else:
        show.checked(result)
    if any(each.error for each in found):
        return BAD_INPUT
    return DONE if all(each.passed for each in found) else GATE_FAILED


def _limit(text: str) -> tuple[str, float]:
    gate, _, number = text.partition("=")
    try:
        return gate, float(number)
    except ValueError:
        raise npckit.NpckitError(
            f"--limit {text} is not GATE=NUMBER", hint="write it as triangles=8000 or sink=0.01"
        ) from None
