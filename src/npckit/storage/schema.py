"""Checking a document against its model, with errors that a person can act on."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from npckit.core.errors import NpckitError, did_you_mean
from npckit.storage.documents import Document, Keys, place_of


class Table(BaseModel):
    """A table of a document. Unknown keys are refused, and `"2"` is not a number."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )


T = TypeVar("T", bound=Table)

_SHOULD_BE = {
    "model_type": "a table of keys",
    "dict_type": "a table of keys",
    "list_type": "a list, in [ ]",
    "string_type": "text, in quotes",
    "float_type": "a number, without quotes",
    "int_type": "a whole number, without quotes",
    "bool_type": "true or false, without quotes",
}


def validate(document: Document, model: type[T]) -> T:
    """The document as a `model`. Its first fault is raised, at the file and key that state it."""
    try:
        return model.model_validate(document.data)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one; the misspelling is the cause.
        first = min(
            error.errors(),
            key=lambda found: (found["loc"] != ("format_version",), found["type"] == "missing"),
        )
        keys = tuple(key for key in first["loc"] if key != "[key]")
        cause, hint = _explain(first, keys, model.model_json_schema())
        file, place = document.source(*keys)
        if first["type"] == "missing" and len(keys) <= 2:
            file = document.file  # a base may leave a key to the files that extend it
        raise NpckitError(cause, file=file, place=place or None, hint=hint) from None


def _explain(found: ErrorDetails, keys: Keys, schema: dict[str, Any]) -> tuple[str, str | None]:
    kind, value = found["type"], found["input"]
    if kind == "extra_forbidden":
        return "unknown key", _nearest_key(keys, schema)
    if keys == ("format_version",) and isinstance(value, str) and value.isdecimal():
        return "this should be a number", "remove the quotes"
    if keys == ("format_version",):
        return f"this npckit cannot read version {value!r}", "upgrade npckit, or remove the key"
    meaning = _describe(keys, schema)
    if kind == "missing":
        return "this key is required", meaning and f"add it: {meaning}"
    shown = json.dumps(value, default=str, ensure_ascii=False)
    shown = shown if len(shown) <= 60 else f"{shown[:57]}..."
    if kind == "literal_error" and isinstance(value, str):
        choices = _part(keys, schema).get("enum", ())
        return f"{shown} is not one of {', '.join(choices)}", did_you_mean(value, choices)
    if kind in _SHOULD_BE:
        return f"this should be {_SHOULD_BE[kind]}, not {shown}", meaning
    message = found["msg"].removeprefix("Value error, ").replace(" after validation", "")
    return f"{shown} is not valid: {message[0].lower()}{message[1:]}", meaning


def _nearest_key(keys: Keys, schema: dict[str, Any]) -> str:
    key = str(keys[-1])
    # In TOML, a top-level key written below a [table] heading becomes that table's.
    if len(keys) > 1 and key in schema["properties"]:
        return f'"{key}" belongs at the top level; in TOML, above the first [table]'
    here = _part(keys[:-1], schema).get("properties", {})
    for table in schema["properties"]:
        if key in _part((table,), schema).get("properties", {}):
            return f'did you mean "{place_of((table, key))}"?'
    return did_you_mean(key, here)


def _describe(keys: Keys, schema: dict[str, Any]) -> str | None:
    while keys and isinstance(keys[-1], int):
        keys = keys[:-1]
    text = " ".join(_part(keys, schema).get("description", "").split())
    return text[0].lower() + text[1:].removesuffix(".") if text else None


def _part(keys: Keys, schema: dict[str, Any]) -> Mapping[str, Any]:
    """The part of a JSON Schema that describes the value at `keys`."""
    part = schema
    for key in keys:
        inner = part.get("properties", {}).get(key) or part.get("items")
        inner = inner or part.get("additionalProperties")
        part = inner if isinstance(inner, dict) else {}
        part = {**part.get("anyOf", [{}])[0], **part}
        part = {**schema.get("$defs", {}).get(part.get("$ref", "").split("/")[-1], {}), **part}
    return part
