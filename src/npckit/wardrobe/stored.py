"""The form in which an appearance is saved or sent to another process."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from npckit.core.errors import NpckitError, did_you_mean
from npckit.storage.documents import Document, document_of
from npckit.storage.schema import Table, validate
from npckit.storage.syntax import parse_json
from npckit.storage.text import decode_text
from npckit.wardrobe.ranges import BUILD, FACE

FORMAT_VERSION = 1
_NAME = "appearance"  # in messages, where a file's name would stand


class StoredChoice(Table):
    """A part in one of its styles."""

    part: str
    """The part's id."""
    style: str = "default"


class StoredAppearance(Table):
    """An appearance. Its colours are `#RRGGBB`."""

    format_version: Literal[1]
    """The version of this format, which is 1."""
    name: str | None = None
    gender: Literal["male", "female"]
    """Either "male" or "female"."""
    race: str | None = None
    parts: dict[str, StoredChoice] = Field(default_factory=dict)
    palette: dict[str, Annotated[str, Field(pattern="^#[0-9A-Fa-f]{6}$")]] = Field(
        default_factory=dict
    )
    build: dict[str, float] = Field(default_factory=dict)
    face: dict[str, float] = Field(default_factory=dict)


def parsed(text: str | bytes) -> Any:
    """The value in JSON `text`."""
    data = text if isinstance(text, bytes) else text.encode("utf-8", "surrogatepass")
    return parse_json(decode_text(data, _NAME), _NAME)


@contextmanager
def read_from(file: Path | str) -> Iterator[None]:
    """A block that checks the appearance in `file`, which its errors then name."""
    try:
        yield
    except NpckitError as error:
        raise NpckitError(error.cause, file=file, place=error.place, hint=error.hint) from error


def as_document(data: object, name: str, hint: str) -> Document:
    """What a caller passed. In messages, `name` stands where a file's would."""
    if not isinstance(data, Mapping):
        raise NpckitError("this is not a table of keys", file=name, hint=hint)
    return document_of(data, Path(name))


def checked(data: object) -> StoredAppearance:
    """`data`, if it is a stored appearance."""
    document = as_document(data, _NAME, "pass one appearance, as `to_dict` or `to_json` gives it")
    keys = validate(document, StoredAppearance)
    for table, values, ranges in (("build", keys.build, BUILD), ("face", keys.face, FACE)):
        for name, value in values.items():
            with document.at(table, name):
                if name not in ranges:
                    raise NpckitError("unknown key", hint=did_you_mean(name, ranges))
                low, high = ranges[name]
                if not low <= value <= high:
                    hint = f"give a number from {low:g} to {high:g}"
                    raise NpckitError(f"{value:g} is out of range", hint=hint)
    return keys
