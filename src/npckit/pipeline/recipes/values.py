"""The kinds of value that a recipe's tables share."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

T = TypeVar("T")

_COLOR = "^#([0-9a-fA-F]{3}){1,2}$"


def _color(text: str) -> str:
    if not re.fullmatch(_COLOR, text):
        raise ValueError('a colour is written like "#8fa9bf"')
    return text


def _without_false(entries: object) -> object:
    if isinstance(entries, dict):
        return {name: entry for name, entry in entries.items() if entry is not False}
    return entries


def _allow_false(schema: dict[str, Any]) -> None:
    schema["additionalProperties"] = {"anyOf": [schema["additionalProperties"], {"const": False}]}


Text = Annotated[str, Field(min_length=1)]
Color = Annotated[str, AfterValidator(_color), Field(json_schema_extra={"pattern": _COLOR})]
Triple = Annotated[list[float], Field(min_length=3, max_length=3)]
# Tables by name, so that `extends` merges them; `false` takes away one that a base has.
Named = Annotated[
    dict[Text, T], BeforeValidator(_without_false), Field(json_schema_extra=_allow_false)
]
