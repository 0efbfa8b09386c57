"""FILE.receipt: how an outside generator made FILE."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from npckit.storage.atomic import write_bytes
from npckit.storage.records import read_record

Stage = Literal["mesh", "rig", "clip"]


class Receipt(BaseModel):
    """One job that succeeded.

    Attributes:
        backend: the generator's name in the recipe.
        command: as the recipe states it, with its placeholders.
        image_sha256: of the picture that it was given.
        mesh_sha256: of the model's file, for a rig.
        rig_sha256: of the skeleton that it was given, for a clip.
    """

    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    stage: Stage
    job_id: str
    backend: str
    command: tuple[str, ...]
    device: str
    prompt: str
    seed: int
    image_sha256: str | None = None
    mesh_sha256: str | None = None
    rig_sha256: str | None = None
    output_sha256: str


def receipt_path(result: Path) -> Path:
    """Not a .json file, which in a folder of recipes would be taken for one."""
    return result.with_name(f"{result.name}.receipt")


def write_receipt(result: Path, receipt: Receipt) -> None:
    """Write the `receipt` of the file `result`."""
    write_bytes(receipt_path(result), f"{receipt.model_dump_json(indent=2)}\n".encode())


def read_receipt(result: Path) -> Receipt:
    """The receipt of the file `result`."""
    hint = "restore it, or make its file again with --generate"
    return read_record(receipt_path(result), Receipt, "receipt", hint)
