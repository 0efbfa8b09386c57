"""What a registry is told about its models, by a document or by the files in a folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from npckit import formats
from npckit.core.errors import NpckitError
from npckit.formats import MODEL_SUFFIXES
from npckit.formats.sidecars import belongs, is_file
from npckit.runtime.controllers import Source
from npckit.statemachine import CONTROLLER
from npckit.storage.documents import SUFFIXES, Document
from npckit.storage.files import files_in, resolve, warn
from npckit.storage.schema import Table, validate


@dataclass(frozen=True)
class ModelDefinition:
    """A model that has not been read.

    Attributes:
        attachments: by socket, the name of a model or the path of its file.
        origin: the file that defines it, and the place there.
        spare_name: what to call it if its name is taken; with none, it is then left out.
        textures_from: the file that names the `textures`; None where the game's own code does.
    """

    name: str
    file: Path
    textures: tuple[Path, ...] = ()
    attachments: Mapping[str, str | Path] = field(default_factory=dict)
    controller: Source | None = None
    origin: tuple[Path | None, str | None] = field(default=(None, None), compare=False)
    spare_name: str | None = field(default=None, compare=False)
    textures_from: Path | None = field(default=None, compare=False)

    def own_textures(self) -> tuple[Path, ...]:
        """Return the `textures`. A file may name only those that it, or the model, may refer to."""
        if self.textures_from:
            for path in filter(is_file, self.textures):
                if not (belongs(path, self.textures_from) or belongs(path, self.file)):
                    raise NpckitError(
                        f"{path} is a hidden or distant file, which may be no part of the model",
                        hint="if it is, copy it beside the model",
                    )
        return self.textures

    def machine(self) -> Source | None:
        """Return its stated controller, or else the one that its build wrote."""
        built = self.file.with_name(CONTROLLER)
        is_build = self.file.stem == self.file.absolute().parent.name and built.is_file()
        return self.controller or (built if is_build else None)


class _ModelKeys(Table):
    file: str
    """The model's file."""
    textures: list[str] = []  # noqa: RUF012 (pydantic copies a default)
    """Pictures to use in place of its base colour textures."""
    attachments: dict[str, str] = {}  # noqa: RUF012
    """By socket, the name or the file of a model to carry there."""
    controller: str | None = None
    """The name of a shipped controller, or a file."""


class _RegistryKeys(Table):
    format_version: Literal[1] = 1
    models: dict[str, _ModelKeys]
    """The models by name."""


def from_document(document: Document) -> list[ModelDefinition]:
    """Read the definitions under `models`. Paths are relative to the file that states them."""
    found = []
    for name, model in validate(document, _RegistryKeys).models.items():
        part = document.part("models", name)
        machine: Source | None = model.controller
        if model.controller and model.controller.lower().endswith(SUFFIXES):
            machine = part.path("controller")
        textures = tuple(part.path("textures", index) for index in range(len(model.textures)))
        attachments = {
            socket: name_or_file(prop, part.source("attachments", socket)[0].parent)
            for socket, prop in model.attachments.items()
        }
        origin, stating = document.source("models", name), part.source("textures")[0]
        file = part.path("file")
        found.append(
            ModelDefinition(
                name, file, textures, attachments, machine, origin, textures_from=stating
            )
        )
    return found


def from_folder(folder: Path) -> list[ModelDefinition]:
    """Define each model file in or below `folder`, by its stem, but for unfinished builds."""
    files = [
        file
        for file in files_in(folder, MODEL_SUFFIXES, deep=True, on_error=warn)
        if not (file.parent != folder and file.parent.suffix == ".attempt")
    ]
    files.sort(key=lambda file: (_rank(file), len(file.parts)))
    return [
        ModelDefinition(formats.stem(file), file, spare_name=file.relative_to(folder).as_posix())
        for file in files
    ]


def _rank(file: Path) -> int:
    """Rank `file` by its suffix. Where files share a name, the earlier suffix has it."""
    return [file.name.lower().endswith(suffix) for suffix in MODEL_SUFFIXES].index(True)


def name_or_file(reference: str, folder: Path) -> str | Path:
    """Resolve a `reference` that ends as a model's file does, as a path from `folder`."""
    return resolve(folder, reference) if reference.lower().endswith(MODEL_SUFFIXES) else reference
