"""manifest.json: what a build was made from, what it wrote and what the gates found."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from npckit.core.version import __version__
from npckit.storage.atomic import write_bytes
from npckit.storage.files import is_remote, sha256, stays_inside
from npckit.storage.receipts import Receipt

MANIFEST = "manifest.json"

Status = Literal["building", "failed", "edit_validated", "validated"]
PlayEngine = Literal["godot"]
Vector = tuple[float, float, float]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class FileRecord(_Record):
    """An input, relative to the recipe's folder, or an output, relative to the manifest's."""

    path: str
    sha256: str


class ClipRecord(_Record):
    """Which `take` of which input `file` became the clip `name`, and what npckit did to it.

    A generated clip has neither. `guessed` lists which of `kind` and `loop` were not stated.
    `speed` is in metres a second, along `direction` (x, z).
    """

    name: str
    file: str | None = None
    take: str | None = None
    origin: Literal["authored", "retargeted", "edited", "generated"]
    edits: tuple[str, ...] = ()
    duration: float
    kind: str | None = None
    loop: bool | None = None
    guessed: tuple[str, ...] = ()
    speed: float | None = None
    direction: tuple[float, float] | None = None
    layer: bool = False
    events: tuple[dict[str, Any], ...] = ()


class SocketRecord(_Record):
    """In `joint`'s space, or with none in model space. Metres; a quaternion x y z w."""

    name: str
    joint: str | None
    position: Vector
    rotation: tuple[float, float, float, float]


class MaskRecord(_Record):
    """The output `path` is as docs/tint.md describes it to `material`'s base colour texture."""

    material: str
    path: str


class NoteRecord(_Record):
    """A guess, a loss or a remark; the fields of `core.character.Note`."""

    id: str
    message: str
    level: Literal["info", "guess", "warning"]
    value: float | None = None
    where: str | None = None


class CreditRecord(_Record):
    """One work that the character is made from. `license_file` is one of the inputs."""

    title: str
    author: str | None = None
    license: str | None = None
    license_file: str | None = None
    url: str | None = None


class PlayCheckRecord(_Record):
    """The game engine that played the build, and its `version`. What it found is in the gates."""

    engine: PlayEngine
    version: str


class Manifest(_Record):
    """The receipt of one build. It holds no time and no path of the machine that built it.

    Attributes:
        recipe: the recipe's file name.
        error: why a `failed` build stopped, unless it got as far as the gates.
        absent: files that were looked for and not found; the build is stale if one appears.
        outputs: every file that the build wrote, except the manifest.
        height: in metres, standing, without props.
        bounds: the least and the greatest corner of the skinned surface, standing.
        anatomy: as `npckit inspect --json` prints it.
        tint: the colour that is baked in, as `#rrggbb`.
        gates: as `npckit check --json` prints them.
        receipts: by the path of the input that an outside generator made.
        checksum: the SHA-256 of all the rest, by which an edited manifest is known.
    """

    format_version: Literal[1] = 1
    generator: Literal["npckit"] = "npckit"
    npckit_version: str = __version__
    name: str
    status: Status
    recipe: str
    error: str | None = None
    inputs: tuple[FileRecord, ...] = ()
    absent: tuple[str, ...] = ()
    outputs: tuple[FileRecord, ...] = ()
    height: float | None = None
    facing: str | None = None
    bounds: tuple[Vector, Vector] | None = None
    triangles: int | None = None
    joints: int | None = None
    anatomy: dict[str, Any] | None = None
    clips: tuple[ClipRecord, ...] = ()
    sockets: tuple[SocketRecord, ...] = ()
    tint: str | None = None
    tint_masks: tuple[MaskRecord, ...] = ()
    notes: tuple[NoteRecord, ...] = ()
    gates: tuple[dict[str, Any], ...] = ()
    play_check: PlayCheckRecord | None = None
    credits: tuple[CreditRecord, ...] = ()
    receipts: dict[str, Receipt] = {}
    checksum: str = ""

    @property
    def good(self) -> bool:
        """Whether the build is complete and passed its gates."""
        return self.status in ("edit_validated", "validated")

    def to_dict(self) -> dict[str, Any]:
        """As JSON data. A figure that is not finite becomes null."""
        data: dict[str, Any] = json.loads(self.model_dump_json())
        return data

    def digest(self) -> str:
        """What `checksum` should be."""
        return _checksum(self.to_dict())

    @property
    def is_intact(self) -> bool:
        """Whether its file is as its build wrote it, which may have known fewer fields."""
        return self.checksum == _checksum(json.loads(self.model_dump_json(exclude_unset=True)))


def _checksum(data: dict[str, Any]) -> str:
    return sha256(json.dumps({**data, "checksum": ""}, sort_keys=True).encode())


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Write `manifest` into `folder`, with its checksum."""
    data = {**manifest.to_dict(), "checksum": manifest.digest()}
    write_bytes(folder / MANIFEST, (json.dumps(data, indent=2, ensure_ascii=False) + "\n").encode())


def read_manifest(folder: Path) -> Manifest | None:
    """The manifest in `folder`. None if it is missing, damaged, or not in this format."""
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (OSError, ValidationError):
        return None
    # Its paths are joined to folders, and it may have come with a download.
    inner = (manifest.name, *(record.path for record in manifest.outputs))
    outer = (*manifest.absent, *(record.path for record in manifest.inputs))
    if not all(map(stays_inside, inner)) or any(is_remote(path, folder) for path in outer):
        return None
    return manifest if "generator" in manifest.model_fields_set else None
