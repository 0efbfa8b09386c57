"""The output folder: which parts of it are ours, and whether a model's files still hold."""

import contextlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from npckit.core.errors import NpckitError
from npckit.core.version import __version__
from npckit.reactions.media import Media
from npckit.reactions.table import CUES, LIBRARY, SUMMARY, TABLE, Model, Summary, encoded
from npckit.storage.atomic import remove_partials, write_bytes, writing
from npckit.storage.files import DEVICES, hash_file, read_bytes, sha256, stays_inside
from npckit.storage.keeping import is_as_written, keep_copy

_STATE = ".npckit-reactions"
_LEDGER = "models.json"
_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*\\\ud800-\udfff]|^\.|[. ]$|^$' + rf"|^{DEVICES}(?= *\.|$)")


class Lookup(BaseModel):
    """A search for the first of `candidates`: the `file` that it found, and its hash if `read`."""

    candidates: tuple[str, ...]
    file: str | None = None
    read: bool = False
    sha256: str | None = None


class Receipt(BaseModel):
    """All that a model's `result` depended on, and the hashes of its `outputs` by name."""

    format_version: Literal[1] = 1
    npckit_version: str = __version__
    mesh: str
    prefixes: tuple[str, ...]
    lookups: list[Lookup]
    outputs: dict[str, str]
    result: Model


class _Ledger(BaseModel):
    """The `models` that may have files here, and the SHA-256 of a finished run's `summary`."""

    format_version: Literal[1] = 1
    models: list[str]
    summary: str | None = None
    running: bool = False


def safe_id(name: str) -> str:
    """`name` as a path that stays in the output folder, on any system. Most are as they were."""
    safe = "/".join(
        _UNSAFE.sub(lambda m: f"_{m[0]}" if m[0].isalnum() else "_", part)
        for part in name.split("/")
    )
    return safe if safe == name else f"{safe}_{sha256(name.encode(errors='replace'))[:8]}"


class Store:
    """A folder for each verified model, a summary, and hidden receipts."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._state = folder / _STATE

    @property
    def is_cut_short(self) -> bool:
        """Whether a run began to change the folder, and has not finished."""
        return (ledger := self._ledger()) is not None and ledger.running

    def claim(self, models: Iterable[str], *, has_work: bool) -> tuple[list[str], list[str]]:
        """Begin a run, so that one cut short is known. Return earlier runs' rest, and warnings."""
        summary, earlier, warnings = self.folder / SUMMARY, self._ledger(), []
        if earlier is None and os.path.lexists(summary):
            try:
                Summary.load(summary)
            except NpckitError:
                raise NpckitError(
                    "npckit did not write this, so will not replace it",
                    file=summary,
                    hint="move it away, or write to a folder of its own with -o",
                ) from None
        written = earlier.summary if earlier else None
        if written and summary.is_file() and not is_as_written(summary, written):
            warnings.append(f"your {SUMMARY} is kept as {keep_copy(summary, self.folder).name}")
        wanted = set(models)
        known = {model for model in earlier.models if safe_id(model) == model} if earlier else set()
        if earlier is None or has_work or wanted != known:
            self._put(self._state / _LEDGER, _Ledger(models=sorted(wanted | known), running=True))
        return sorted(known - wanted), warnings

    def current(
        self, media: Media, model: str, mesh: str, prefixes: tuple[str, ...]
    ) -> Model | None:
        """The result of `model`, if making it again would change nothing. Dates never count."""
        try:
            receipt = Receipt.model_validate_json(self._receipt(model).read_bytes())
        except (OSError, ValidationError):
            return None
        holds = (
            (receipt.npckit_version, receipt.mesh, receipt.prefixes)
            == (__version__, mesh, prefixes)
            and all(media.find(*each.candidates) == each.file for each in receipt.lookups)
            and all(
                hash_file(media.path(each.file)) == each.sha256
                for each in receipt.lookups
                if each.file and each.read
            )
            and all(map(stays_inside, receipt.outputs))
            and all(hash_file(self.folder / model / n) == h for n, h in receipt.outputs.items())
        )
        return receipt.result if holds else None

    def keep(self, receipt: Receipt, files: Mapping[str, bytes]) -> list[str]:
        """Make `files` all of ours for the model, and only then its receipt. Returns warnings."""
        warnings = self._fill(receipt.result.model, files)
        self._put(self._receipt(receipt.result.model), receipt)
        return warnings

    def drop(self, model: str) -> list[str]:
        """Remove all that is ours of `model`. Returns warnings."""
        warnings = self._fill(model, {})
        with writing(self._state):
            self._receipt(model).unlink(missing_ok=True)
        return warnings

    def summarise(self, summary: Summary) -> None:
        """Write `summary`, unless it is there."""
        _write_changed(self.folder / SUMMARY, encoded(summary))

    def finish(self, summary: Summary, *, tidy: bool) -> None:
        """Forget the models that `summary` lacks. `tidy` if any work was done."""
        models = sorted(each.model for each in summary.models)
        self._put(self._state / _LEDGER, _Ledger(models=models, summary=sha256(encoded(summary))))
        remove_partials(self.folder)
        remove_partials(self._state)
        # Workers leave empty folders alone, since another may be about to write below one.
        for model in (each.model for each in summary.models if tidy and not each.table):
            self.prune(model)

    def prune(self, model: str) -> None:
        """Remove the folder of `model` and those above it, as far as they are empty."""
        for part in (Path(model), *Path(model).parents[:-1]):
            with contextlib.suppress(OSError):
                (self.folder / part).rmdir()

    def _fill(self, model: str, files: Mapping[str, bytes]) -> list[str]:
        from npckit.storage.exports import RECORD, recorded, write_owned  # it loads NumPy

        folder = self.folder / model
        if not files and not (
            os.path.lexists(folder / RECORD) and recorded(folder).keys() <= {TABLE, LIBRARY, CUES}
        ):
            return []
        # First, so that no receipt ever speaks for files other than its own.
        with writing(self._state):
            self._receipt(model).unlink(missing_ok=True)
        notes = write_owned(folder, files)
        if not files:
            with writing(folder):
                (folder / RECORD).unlink()
        return [f"{model}: {note.message}" for note in notes if note.level == "warning"]

    def _receipt(self, model: str) -> Path:
        return self._state / f"{sha256(model.encode())[:20]}.json"

    def _ledger(self) -> _Ledger | None:
        try:
            return _Ledger.model_validate_json(read_bytes(self._state / _LEDGER))
        except (NpckitError, ValidationError):
            return None

    @staticmethod
    def _put(path: Path, record: BaseModel) -> None:
        _write_changed(path, record.model_dump_json().encode())


def _write_changed(path: Path, data: bytes) -> None:
    if hash_file(path) != sha256(data):
        write_bytes(path, data)
