"""The keys of a recipe's `[controller]`."""

# ruff: noqa: RUF012 (pydantic copies a mutable default for each instance)

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema

from npckit.storage.schema import Table


def _as_list(names: object) -> object:
    return [names] if isinstance(names, str) else [] if names is False else names


_FORMS: list[Any] = [
    {"type": "string"},
    {"type": "array", "items": {"type": "string"}},
    {"const": False},
]
_Clips = Annotated[list[str], BeforeValidator(_as_list), WithJsonSchema({"anyOf": _FORMS})]


class ControllerTable(Table):
    """The state machine that chooses the clips; guessed from them if left out."""

    name: Literal["creature", "character", "townsperson", "npc"] | None = None
    """One of the controllers that npckit ships."""
    file: Annotated[str, Field(min_length=1)] | None = None
    """The path of a state machine of your own, which is used in place of `name`."""
    unit: str | None = None
    """The unit type, if `file` holds a family; its base if left out."""
    clips: dict[str, _Clips] = {}
    """Clips by role, such as { walk = "Stroll", gesture = ["Wave"] }; false for none."""
