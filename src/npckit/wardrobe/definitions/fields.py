"""What every kind of definition shares: forms of values, and the noting of faults."""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field

from npckit.core.errors import NpckitError, did_you_mean
from npckit.storage.documents import Document, Key
from npckit.storage.schema import Table, validate
from npckit.wardrobe.ids import word
from npckit.wardrobe.model import Finding, Gender, Unlock

WHITE = 0xFFFFFF

Lowered = BeforeValidator(lambda value: word(value) if isinstance(value, str) else value)
Listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Word = Annotated[str, Lowered]
Words = Annotated[list[Word], Listed]
GenderWord = Annotated[Gender, Lowered]


class Entry(Table):
    """A table that other programs read too, so that keys unknown here are let be."""

    model_config = ConfigDict(extra="ignore")

    format_version: Literal[1] = 1


class UnlockKeys(Entry):
    """What a player needs."""

    type: Annotated[
        Literal["always", "level", "advancement", "progression", "granted", "locked"], Lowered
    ] = "always"
    id: Word | None = None
    node: Word | None = None
    level: int = Field(default=0, ge=0)

    def unlock(self) -> Unlock:
        """As the model holds it."""
        return Unlock(self.type, self.id, self.node, self.level)


Unlocking = Annotated[
    UnlockKeys, BeforeValidator(lambda value: {"type": value} if isinstance(value, str) else value)
]

_E = TypeVar("_E", bound=Entry)


class Faults:
    """The findings so far."""

    def __init__(self) -> None:
        self.found: list[Finding] = []

    def warn(self, kind: str, file: Path, message: str, remedy: str) -> None:
        """Note a fault that leaves the file in use."""
        self.found.append(Finding(kind, "warning", file, message, remedy))

    def warn_at(
        self, kind: str, document: Document, keys: tuple[Key, ...], message: str, remedy: str
    ) -> None:
        """Note a fault in the file that states `keys`, which may be a base."""
        file, place = document.source(*keys)
        self.warn(kind, file, f"{place}: {message}", remedy)

    @contextmanager
    def rejecting(self, kind: str, file: Path) -> Iterator[None]:
        """A block in which an error rejects `file` and nothing else."""
        try:
            yield
        except NpckitError as error:
            cause = f"{error.place}: {error.cause}" if error.place else error.cause
            remedy = error.hint or "correct the value, or remove it"
            self.found.append(Finding(kind, "error", Path(error.file or file), cause, remedy))

    def entry(self, document: Document, model: type[_E]) -> _E:
        """`document` as a `model`. A null is an absent key, and a near miss of a key is noted."""
        for key in sorted(document.data.keys() - model.model_fields.keys()):
            if near := difflib.get_close_matches(key.lower(), model.model_fields, 1, 0.8):
                remedy = f'did you mean "{near[0]}"?'
                self.warn_at("unknown_key", document, (key,), "this key is ignored", remedy)
        return validate(Document(document.file, _stated(document.data), document.sources), model)

    def is_slot(self, name: str, slots: Collection[str], document: Document, *keys: Key) -> bool:
        """Whether `name`, stated at `keys`, is a slot. It is a fault if not."""
        if name not in slots:
            message = f'there is no slot "{name}"'
            self.warn_at("unknown_slot", document, keys, message, did_you_mean(name, slots))
        return name in slots

    def colours(self, table: Mapping[str, Any], document: Document, *keys: Key) -> dict[str, int]:
        """The colours by channel in `table`, which lies at `keys`. An invalid one is white."""
        found = {}
        for channel, value in table.items():
            if value is None:
                continue
            if (parsed := colour(value)) is None:
                message = f"{value!r} is not a colour, so it is white"
                remedy = 'write six hex digits, such as "#4F8FC0"'
                self.warn_at("bad_color", document, (*keys, channel), message, remedy)
            found[word(channel)] = WHITE if parsed is None else parsed
        return found


def colour(value: object) -> int | None:
    """The low 24 bits of an integer or of hex text; None for anything else."""
    if isinstance(value, float) and value.is_integer():  # as some editors save every number
        value = int(value)
    if isinstance(value, int) and not isinstance(value, bool):
        return value & WHITE
    match = isinstance(value, str) and re.fullmatch(r"(?:#|0x)?([0-9a-f]{1,8})", word(value))
    return int(match[1], 16) & WHITE if match else None


def _stated(value: Any) -> Any:
    if isinstance(value, list):
        return [_stated(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    # In `requires` a null has a meaning: any part.
    return {k: v if k == "requires" else _stated(v) for k, v in value.items() if v is not None}
