"""How the verbs take their inputs and guard their outputs."""

import os
from pathlib import Path
from typing import TypeAlias

from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.formats import load

Source: TypeAlias = Character | str | os.PathLike[str]


def as_character(source: Source) -> Character:
    """`source` itself, or the character in that file."""
    return source if isinstance(source, Character) else load(source)


def check_output(output: str | os.PathLike[str], *inputs: Source) -> None:
    """Refuse an `output` that is one of the `inputs`, under any spelling or link."""
    target = Path(output)
    for source in inputs:
        file = source.source if isinstance(source, Character) else source
        if file and target.exists() and Path(file).exists() and target.samefile(file):
            raise NpckitError(
                "this is an input, and npckit overwrites none",
                file=target,
                hint="give the output another name",
            )
