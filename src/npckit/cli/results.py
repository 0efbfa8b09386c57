"""Printing a result that several commands have, and choosing its exit status."""

from pathlib import Path
from typing import TYPE_CHECKING

from npckit.cli import show
from npckit.cli.options import BAD_INPUT, DONE, GATE_FAILED

if TYPE_CHECKING:
    from npckit.pipeline.builds.results import BuildResult
    from npckit.pipeline.rechecking import Rechecked


def report_build(result: "BuildResult", json: bool, verbose: bool) -> int:
    """Print the outcome of each character, and return the exit status."""
    show.built(result, json, verbose=verbose)
    return BAD_INPUT if result.errors else DONE if result.passed else GATE_FAILED


def report_rechecked(
    result: "Rechecked", output: Path, json: bool, *, has_flags: bool = False, verbose: bool = False
) -> int:
    """Print the gates of the clips that were written to `output`, and return the exit status."""
    show.finished(result, output, json, has_flags=has_flags, verbose=verbose)
    return DONE if result.passed else GATE_FAILED
