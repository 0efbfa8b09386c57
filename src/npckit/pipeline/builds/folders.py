"""A character's folders, and the swap that puts a whole build in place or none of it.

    OUT/owner/            the last good build
    OUT/owner.attempt/    the build in progress, or the last one that failed
    OUT/owner.previous/   the last good build, for the moment that the swap takes

Only files that are as npckit wrote them are ever lost. Others, such as an engine's import
settings, move on into the new build; one that is in the way of an output, as a `.kept` copy.
"""

import logging
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.core.names import listed, unique
from npckit.statemachine import CONTROLLER
from npckit.storage.atomic import is_partial, retry, writing
from npckit.storage.files import fold, hash_file
from npckit.storage.keeping import ENGINE_SIDECARS, KEPT, is_as_written, keep_copy
from npckit.storage.manifest import MANIFEST, Manifest, read_manifest, write_manifest

SKELETON = "skeleton.png"
PORTRAIT = "portrait.png"
REPORT = "report.html"
CREDITS = "CREDITS.md"
INDEX = "index.html"
TINT_MASK = "tint_mask"
ATTEMPT, PREVIOUS = ".attempt", ".previous"
# Ends CREDITS.md and index.html, so that npckit knows its own even without a manifest.
SIGNATURE = "<!-- Written by npckit; the next build replaces this file. -->\n"

_log = logging.getLogger("npckit")


@dataclass(frozen=True)
class Folders:
    """Where the character `name` is built below `output`."""

    output: Path
    name: str

    @property
    def good(self) -> Path:
        """The last good build."""
        return self.output / self.name

    @property
    def attempt(self) -> Path:
        """The build in progress, or the last one that failed."""
        return self.output / (self.name + ATTEMPT)

    @property
    def previous(self) -> Path:
        """The last good build while it is being swapped out."""
        return self.output / (self.name + PREVIOUS)

    @property
    def model(self) -> str:
        """The GLB's file name."""
        return f"{self.name}.glb"

    def refuse_foreign(self) -> None:
        """Raise if something that npckit did not make has the name of one of the folders."""
        for folder in (self.good, self.attempt, self.previous):
            with writing(folder):
                if os.path.lexists(folder) and not _is_ours(folder):
                    raise NpckitError(
                        "npckit did not make this, so will not replace it",
                        file=folder,
                        hint="move it away, rename the recipe, or build elsewhere with -o",
                    )

    def refuse_inputs(self, inputs: Iterable[Path]) -> None:
        """Raise if a build would replace the folder that holds one of `inputs`."""
        folders = {_real(folder): folder for folder in (self.good, self.attempt, self.previous)}
        for path in inputs:
            for above in (*_real(path).parents, *(_real(path.parent) / path.name).parents):
                if held := folders.get(above):
                    raise NpckitError(
                        f"the build would replace {held}, which holds its input {path.name}",
                        hint="move the input out of it, or build elsewhere with -o",
                    )

    def recover(self) -> None:
        """Undo or finish a swap that was cut short."""
        if self.previous.exists() and not self.good.exists():
            _move(self.previous, self.good)
        self.retire(self.previous)

    def begin(self, manifest: Manifest) -> None:
        """Leave in the attempt folder no output but `manifest`."""
        with writing(self.attempt):
            for path in self._edited(self.attempt):
                keep_copy(path, self.attempt)
        self._empty(self.attempt, manifest)

    def swap(self) -> None:
        """Make the attempt the good build."""
        try:
            if self.good.exists():
                _move(self.good, self.previous)
            _move(self.attempt, self.good)
        except BaseException:
            self.recover()
            raise
        try:
            self.recover()
        except NpckitError as error:  # the new build is in place, so this is not its failure
            _log.warning("%s", error)

    def retire(self, folder: Path) -> None:
        """Remove an obsolete build or attempt. What npckit did not write goes to the good build."""
        if not folder.exists():
            return
        with writing(folder):
            for path in sorted(folder.iterdir()):
                if not self._is_output(path):
                    taken = [other.name for other in self.good.iterdir()]
                    _move(path, self.good / _free(path, taken))
            for path in self._edited(folder):
                if not os.path.lexists(self.good / path.name):
                    _move(path, self.good / path.name)
                elif hash_file(path) != hash_file(self.good / path.name):
                    keep_copy(path, self.good)
        # Its manifest is the last to go, so that a kill leaves a folder that npckit knows.
        self._empty(folder, Manifest(name=self.name, status="building", recipe=""))
        with writing(folder):
            retry((folder / MANIFEST).unlink)
            retry(folder.rmdir)

    def _edited(self, folder: Path) -> list[Path]:
        """List the files that have the name of an output, but that no build wrote as they are."""
        manifest = read_manifest(folder)
        trusted = manifest if manifest and manifest.is_intact else None
        # A build in progress lists no outputs, and began by saving those that were edited.
        if not folder.exists() or (trusted and trusted.status == "building"):
            return []
        digests = {file.path: file.sha256 for file in trusted.outputs} if trusted else {}
        return [
            path
            for path in sorted(folder.iterdir())
            if self._is_output(path)
            and path.is_file()
            and not (is_partial(path) or (trusted and path.name == MANIFEST))
            and not is_as_written(path, digests.get(path.name))
        ]

    def _is_output(self, path: Path) -> bool:
        names = map(fold, (MANIFEST, PORTRAIT, SKELETON, REPORT, CREDITS, CONTROLLER, self.model))
        is_mask = re.fullmatch(rf"{TINT_MASK}(_\d+)?\.png", path.name)
        return (fold(path.name) in names or bool(is_mask) or is_partial(path)) and not path.is_dir()

    def _empty(self, folder: Path, manifest: Manifest) -> None:
        # The manifest changes first: from then on, nothing vouches for the old files.
        write_manifest(folder, manifest)
        with writing(folder):
            for path in sorted(folder.iterdir()):
                if self._is_output(path) and path.name != MANIFEST:
                    retry(path.unlink)


def additions(folder: Path, manifest: Manifest) -> list[Note]:
    """Name the user's files in `folder`, whose build has `manifest`."""
    written = {MANIFEST, *(file.path for file in manifest.outputs)}
    with writing(folder):
        names = [path.name for path in sorted(folder.iterdir()) if not is_partial(path)]
    names = [n for n in names if n not in written and not n.endswith(ENGINE_SIDECARS)]
    notes = []
    if copies := [name for name in names if name.endswith(KEPT)]:
        message = (
            f"a build took the place of your files, and kept them as {', '.join(copies)}; "
            "they are not checked or exported, so put your changes into the recipe"
        )
        notes.append(Note("kept", message))
    if others := [name for name in names if name not in copies]:
        message = f"kept your {listed(others, 20)}, which no gate checks and no export takes"
        notes.append(Note("kept", message, "info"))
    return notes


def is_signed(file: Path) -> bool:
    """Whether `file` is a text that npckit wrote."""
    return file.is_file() and SIGNATURE.strip().encode() in file.read_bytes()


def _is_ours(folder: Path) -> bool:
    if folder.is_symlink() or not folder.is_dir():
        return False
    is_empty = all(is_partial(path) for path in folder.iterdir())
    return is_empty or read_manifest(folder) is not None or is_signed(folder / CREDITS)


def _free(path: Path, taken: list[str]) -> str:
    """Return the name of `path`, with a number before its suffix if it is `taken`."""
    stems = [name.removesuffix(path.suffix) for name in taken if name.endswith(path.suffix)]
    return unique([path.stem], taken=stems)[0] + path.suffix


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _move(source: Path, target: Path) -> None:
    with writing(source):
        retry(lambda: source.rename(target))
