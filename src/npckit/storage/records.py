"""Reading the JSON records that npckit writes for itself, where it cannot do without one."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from npckit.core.errors import NpckitError
from npckit.storage.files import read_bytes

T = TypeVar("T", bound=BaseModel)


def read_record(path: Path, model: type[T], what: str, hint: str) -> T:
    """The file as a `model`. If it is none, the error calls it `what`, and gives the `hint`."""
    try:
        return model.model_validate_json(read_bytes(path))
    except ValidationError:
        cause = f"this {what} is damaged, or from a newer npckit"
        raise NpckitError(cause, file=path, hint=hint) from None
