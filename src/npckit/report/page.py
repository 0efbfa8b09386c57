"""The report of one character."""

from collections.abc import Mapping
from typing import Any

from npckit.checks.results import CheckResult
from npckit.core.character import Character
from npckit.report.templating import fill


def character_page(
    character: Character, result: CheckResult, *, manifest: Mapping[str, Any] | None = None
) -> str:
    """The text of report.html. `manifest` is the JSON data of the build's manifest.json."""
    return fill("character.html", character=character, result=result, manifest=manifest)
