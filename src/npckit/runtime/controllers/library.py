"""Finding a state machine: by the name that npckit ships it under, in a file, or as data."""

import os
from collections.abc import Mapping
from contextvars import Context
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from npckit.core.errors import NpckitError, did_you_mean
from npckit.runtime.arguments import require
from npckit.statemachine import Family, Machine, parse_family, read_family

Source = str | os.PathLike[str] | Mapping[str, Any] | Family | Machine

CONTROLLERS = ("creature", "character", "townsperson", "npc")
_SHIPPED = (*CONTROLLERS, "guard")


def load_family(source: Source) -> Family:
    """Load the state machines that `source` names or holds."""
    if isinstance(source, Family | Machine):
        return source if isinstance(source, Family) else Family(source)
    if isinstance(source, Mapping):
        return parse_family(source)
    if isinstance(source, str) and source in _SHIPPED:
        return _shipped(source)
    if isinstance(source, str) and source.isidentifier() and not Path(source).is_file():
        raise NpckitError(
            f'"{source}" is neither a file nor a state machine that npckit ships',
            hint=did_you_mean(source, _SHIPPED),
        )
    require("controller", source, str | os.PathLike, "a name, a path or a dictionary")
    return read_family(Path(source))


@cache
def _shipped(name: str) -> Family:
    # In a context of its own, or a build would record npckit's own file among its inputs.
    family = Context().run(read_family, Path(__file__).with_name(f"{name}.toml"))
    return replace(family, source=name)
