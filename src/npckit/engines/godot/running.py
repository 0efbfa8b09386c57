"""Running the user's own Godot, headless, on a project that holds an export."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from npckit.core.errors import NpckitError
from npckit.engines.godot import static_file

VARIABLE = "NPCKIT_GODOT"
_LEAST = 4, 6  # as in version.gd
_INSTALL = f"install Godot 4.6 or newer, and set {VARIABLE} to the path of its program"
_PATIENCE = 600  # seconds; after some errors in a script Godot never ends
_ERROR = re.compile(r"^(?:SCRIPT |SHADER )?ERROR: .*", re.MULTILINE)


def find_godot() -> str:
    """The program that NPCKIT_GODOT names, or else Godot on PATH."""
    named = os.environ.get(VARIABLE)
    for candidate in [named] if named else ["godot", "godot4"]:
        if found := shutil.which(candidate):
            return str(Path(found).absolute())
    raise NpckitError(
        f"{VARIABLE} is {named}, which is no program" if named else "Godot is not on PATH",
        hint=_INSTALL,
    )


def require_godot() -> None:
    """Raise unless Godot can be found, and is new enough for an export."""
    printed = run_godot(Path(), "--version")
    found = re.search(r"^(\d+)\.(\d+)\S*", printed, re.MULTILINE)
    if found and (int(found[1]), int(found[2])) < _LEAST:
        raise NpckitError(f"{find_godot()} is Godot {found[0]}, which is too old", hint=_INSTALL)


def run_godot(project: Path, *arguments: str) -> str:
    """What headless Godot printed. Failing to start, to end or to succeed is an error."""
    command = [find_godot(), "--headless", "--path", str(project), *arguments]
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_PATIENCE,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise _failure(f"it did not end in {_PATIENCE} s", "") from None
    except OSError as error:
        raise _failure(error.strerror or str(error), "") from None
    printed = done.stdout.decode(errors="replace")
    if done.returncode:
        raise _failure(f"it ended with status {done.returncode}", printed)
    return printed


def probe(project: Path, runs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Have probe.gd play `runs` in an imported `project`; that file describes them and its answer.

    `errors` in the answer has those that Godot printed.
    """
    # The dot keeps Godot's importer away.
    script, job, answer = (project / f".probe.{end}" for end in ("gd", "job", "answer"))
    script.write_bytes(static_file("probe.gd"))
    job.write_text(json.dumps(runs), encoding="utf-8")
    answer.unlink(missing_ok=True)
    printed = run_godot(project, "--script", f"res://{script.name}", "--quit-after", "10")
    if not answer.is_file():
        raise _failure("it gave no answer", printed)
    # Godot leaves some control characters unescaped.
    return {**json.loads(answer.read_bytes(), strict=False), "errors": _ERROR.findall(printed)}


def _failure(cause: str, printed: str) -> NpckitError:
    first = _ERROR.search(printed)
    return NpckitError(
        f"Godot could not play the export: {cause}" + (f" ({first[0].strip()})" if first else ""),
        hint=f"set {VARIABLE} to the editor of Godot 4.6 or newer",
    )
