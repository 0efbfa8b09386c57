"""Finding a mesh's material scripts and textures, which OGRE knows by bare name alone."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.formats import sidecars
from npckit.formats.ogre import scripts
from npckit.formats.ogre.scripts import Block
from npckit.storage.files import fold, read_bytes, relative, resolve, search
from npckit.storage.text import decode_text

_ABOVE = ("", "../", "../../")
_SCRIPTS = ("", "materials/", "materials/scripts/", "scripts/")
_TEXTURES = ("", "textures/", "materials/textures/", "materials/")
_PICTURES = (".dds", ".png", ".tga", ".jpg")


class Library:
    """The scripts around the mesh `model`, called `name`: nearest first, and read as needed."""

    def __init__(self, model: Path, name: str, notes: list[Note]) -> None:
        self._model, self._notes = model, notes
        self._unread = self._files(name)
        self._texts: dict[Path, str] = {}
        self._parsed: dict[Path, Block] = {}
        self._homes: list[str] = []

    def material(self, name: str) -> Block | None:
        """The material with all that it inherits; None, with a note, if there is none."""
        if not (block := self._find("material", name)):
            message = f'no .material script defines "{name}"; put it beside the model'
            self._notes.append(Note("material", message))
            return None
        try:
            return scripts.resolved(block, self._base)
        except NpckitError as error:
            self._notes.append(Note("material", f'"{name}" was left plain: {error.cause}'))
            return None

    def texture(self, reference: str) -> Path | None:
        """The picture, if there is one that belongs to the model."""
        name = sidecars.file_name(reference)
        folders = _folders(_TEXTURES)
        folders[1:1] = self._homes
        folders += [f"{home}../textures/" for home in self._homes]
        # Games ship DDS files under scripts that still name the artist's PNG.
        for spelling in (name, *(PurePosixPath(name).stem + suffix for suffix in _PICTURES)):
            places = [reference] if spelling == name else []
            try:
                path = sidecars.find(self._model, [*places, *(f + spelling for f in folders)])
            except NpckitError:
                continue  # the dresser says why, unless another spelling is found
            if fold(path.name) == fold(spelling) and sidecars.is_file(path):
                if fold(spelling) != fold(name):
                    message = f'there is no texture "{name}": took "{path.name}"'
                    self._notes.append(Note("texture", message, "guess"))
                return path
        return None

    def _base(self, kind: str, name: str) -> Block | None:
        if not (block := self._find(kind, name)):
            message = f'no .material script defines the base {kind} "{name}", so it adds nothing'
            self._notes.append(Note("material", message))
        return block

    def _find(self, kind: str, name: str) -> Block | None:
        alike = None
        first = "".join(fold(name).split()[:1])
        for file in self._scripts():
            if first not in fold(self._texts[file]):
                continue
            for block in self._blocks(file).all(kind):
                if fold(block.name).split() == fold(name).split():
                    home = f"{relative(file.parent, self._model.parent)}/"
                    self._homes += [home] * (home not in self._homes)
                    if block.name.split() == name.split():
                        return block
                    alike = alike or block
        return alike

    def _scripts(self) -> Iterator[Path]:
        yield from list(self._texts)
        for file in self._unread:
            if file not in self._texts:
                try:
                    self._texts[file] = decode_text(read_bytes(file), file, legacy=True)
                except NpckitError as error:
                    self._refuse(file, error)
                else:
                    yield file

    def _blocks(self, file: Path) -> Block:
        if file not in self._parsed:
            try:
                self._parsed[file] = scripts.parse(self._texts[file])
            except NpckitError as error:
                self._parsed[file] = Block()
                self._refuse(file, error)
        return self._parsed[file]

    def _refuse(self, file: Path, error: NpckitError) -> None:
        self._notes.append(Note("material", f'"{file.name}" was not read: {error.cause}'))

    def _files(self, name: str) -> Iterator[Path]:
        for place in _folders(_SCRIPTS):
            if sidecars.is_file(own := resolve(self._model.parent, f"{place}{name}.material")):
                yield own
            yield from search(resolve(self._model.parent, place), ".material")


def _folders(usual: tuple[str, ...]) -> list[str]:
    """Those beside the model, then those of the two folders above it."""
    return [above + folder for above in _ABOVE for folder in usual if folder or above != "../../"]
