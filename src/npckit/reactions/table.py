"""What `npckit reactions` stores: a table for each model, and one summary of the tree."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, PrivateAttr, ValidationError, model_validator

from npckit.core.errors import NpckitError, did_you_mean
from npckit.storage.files import fold, read_bytes, resolve
from npckit.storage.syntax import parse_json
from npckit.storage.text import decode_text

SUMMARY = "summary.json"
TABLE, LIBRARY, CUES = "table.json", "library.glb", "cues.json"  # in each model's own folder
NO_MODEL = "no_model"  # a unit's reason, and no fault: it is usual for a base

Value = bool | int | float | str


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class _Stored(_Part):
    format_version: Literal[1] = 1
    _folder: Path = PrivateAttr(default=Path())

    @classmethod
    def _read(cls, file: Path, what: str) -> Self:
        data = parse_json(decode_text(read_bytes(file), file), file)
        try:
            stored = cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            raise NpckitError(
                f"this is not {what}, or is damaged, or is from a later npckit ({first['msg']})",
                file=file,
                place=".".join(map(str, first["loc"])) or None,
                hint="run `npckit reactions` again",
            ) from None
        return placed(stored, file.absolute().parent)


_S = TypeVar("_S", bound=_Stored)


def placed(stored: _S, folder: Path) -> _S:
    """A copy of a table or a summary that looks in `folder` for the files that it names."""
    copy = stored.model_copy()
    copy._folder = folder
    return copy


def encoded(stored: _Stored) -> bytes:
    """The file of a table or a summary."""
    return stored.__pydantic_serializer__.to_json(stored, indent=2) + b"\n"


class Key(_Part):
    """A `[KEY]` block of the manifest.

    Attributes:
        time: FRAME / 30, in seconds; None without a FRAME.
        event: the name of the clip event that it became, or None if it became none.
        attributes: every field, by its name in upper case. Those of an inner block are
            `BLOCK.FIELD`, and the second of a name is `NAME#2`.
    """

    name: str
    time: float | None = None
    event: str | None = None
    attributes: dict[str, Value] = {}


class Difference(_Part):
    """The furthest that a library's clip was measured to be from OGRE's own arithmetic.

    In the file's units, which are taken as metres. `vertices` is for a cube round each bone.
    """

    joints: float
    vertices: float
    bound: float


class Entry(_Part):
    """One animation of a model, at its original `index`.

    Attributes:
        name: as it is inside the skeleton file.
        clip: its name in the library, or None if no prefix asked for it.
        source: the skeleton file, relative to the media folder.
        skeleton_duration, manifest_duration: seconds, as each states it.
        attributes: the other fields of its `[ANIMATION]` block, such as the manifest's NAME.
    """

    index: int
    name: str
    clip: str | None = None
    source: str = ""
    source_sha256: str = ""
    skeleton_duration: float = 0.0
    manifest_duration: float | None = None
    difference: Difference | None = None
    attributes: dict[str, Value] = {}
    keys: tuple[Key, ...] = ()


class Table(_Stored):
    """All of a model's animations. `table[i]` is the entry with the original index `i`.

    Attributes:
        model: its id: the mesh's path below the media folder, in lower case, without a suffix.
        mesh, skeleton, manifest: its sources, relative to the media folder.
        library, cues: file names beside the table; None if no animation has one of `prefixes`.
    """

    model: str
    mesh: str = ""
    skeleton: str = ""
    skeleton_sha256: str = ""
    manifest: str = ""
    manifest_sha256: str = ""
    prefixes: tuple[str, ...] = ()
    library: str | None = None
    library_sha256: str | None = None
    cues: str | None = None
    notes: tuple[str, ...] = ()
    entries: tuple[Entry, ...]

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if any(entry.index != index for index, entry in enumerate(self.entries)):
            raise ValueError("the entries must have the indices 0, 1, 2... in that order")
        return self

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model's `table.json`."""
        return cls._read(Path(path), "a model's table")

    @property
    def names(self) -> tuple[str, ...]:
        """Of the entries, by index."""
        return tuple(entry.name for entry in self.entries)

    @property
    def library_path(self) -> Path | None:
        """Where the clip library GLB lies, if there is one."""
        return None if self.library is None else resolve(self._folder, self.library)

    @property
    def cues_path(self) -> Path | None:
        """Where the rules for `runtime.CueTable` lie, if there is a library."""
        return None if self.cues is None else resolve(self._folder, self.cues)

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Entry]:  # type: ignore[override]
        return iter(self.entries)

    def __getitem__(self, index: int) -> Entry:
        # Not Python's way with negatives: -1 is selection's word for "nothing matches".
        if not 0 <= index < len(self.entries):
            raise NpckitError(
                f'"{self.model}" has no animation at index {index}',
                hint=f"it has {len(self.entries)}, from index 0; -1 means that nothing matched",
            )
        return self.entries[index]


# These two are not models of pydantic's, which take far more memory: a tree has thousands.
@dataclass(frozen=True, slots=True)
class Unit:
    """A unit definition, and the id of its `model` or else the `reason` why it has none."""

    file: str
    name: str | None = None
    model: str | None = None
    reason: str | None = None
    message: str | None = None


@dataclass(frozen=True, slots=True)
class Model:
    """A model, and its `table` (relative to the summary) or else the `reason` for its refusal."""

    model: str
    table: str | None = None
    library: str | None = None
    reason: str | None = None
    message: str | None = None


class Counts(_Part):
    """`reasons` counts the models refused, and `unit_reasons` the units that lead to no model."""

    units: int
    models: int
    verified: int
    refused: int
    reasons: dict[str, int]
    unit_reasons: dict[str, int]


class Summary(_Stored):
    """What was found in a tree, and what became of it.

    Attributes:
        unknown: the names that `units` asked for and no unit file has.
    """

    prefixes: tuple[str, ...]
    counts: Counts
    unknown: tuple[str, ...] = ()
    models: tuple[Model, ...]
    units: tuple[Unit, ...]

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read `summary.json`, given it or its folder."""
        file = Path(path, SUMMARY) if Path(path).is_dir() else Path(path)
        return cls._read(file, "a summary of reactions")

    @property
    def passed(self) -> bool:
        """Whether every model was verified, and every unit was understood."""
        faults = self.counts.unit_reasons.keys() - {NO_MODEL}
        return not (self.counts.refused or faults or self.unknown)

    def tables(self) -> Iterator[Table]:
        """Those of the verified models, read one at a time."""
        return (Table.load(resolve(self._folder, m.table)) for m in self.models if m.table)

    def table(self, unit: str) -> Table:
        """That of the unit with this NAME or file, in any letter case, or of this model id."""
        wanted = fold(unit.replace("\\", "/"))
        units = [u for u in self.units if wanted in (fold(u.name or u.file), fold(u.file))]
        ids = {each.model for each in units if each.model} or {wanted}
        found = [each for each in self.models if each.model in ids]
        if len(found) > 1:
            hint = f"give one of their files: {', '.join(each.file for each in units)}"
            raise NpckitError(f'the units called "{unit}" have different models', hint=hint)
        if found and found[0].table:
            return Table.load(resolve(self._folder, found[0].table))
        if found or units:
            why = found[0] if found else units[0]
            raise NpckitError(f'"{unit}" has no table ({why.reason})', hint=why.message)
        hint = did_you_mean(unit, (each.name or each.file for each in self.units))
        raise NpckitError(f'there is no unit "{unit}"', file=self._folder / SUMMARY, hint=hint)
