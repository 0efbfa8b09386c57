"""Models by name, read when they are first wanted."""

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from npckit import formats
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError, did_you_mean, located
from npckit.core.names import unique
from npckit.formats import MODEL_SUFFIXES
from npckit.runtime.world.cache import ModelCache
from npckit.runtime.world.definitions import ModelDefinition, from_document, from_folder
from npckit.runtime.world.model_xml import from_xml
from npckit.runtime.world.textures import ImagePool, retextured
from npckit.storage.documents import document_of, read_document
from npckit.storage.files import fold, read_bytes, resolve

Models = str | os.PathLike[str] | Mapping[str, Any]

_log = logging.getLogger("npckit")


class Registry:
    """A world's models. Names are found in any letter case.

    Attributes:
        notes: name clashes, and what was guessed or lost in loading. Warnings are logged too.
    """

    def __init__(self, cache: ModelCache) -> None:
        self._cache, self._pool = cache, ImagePool()
        self._definitions: dict[str, ModelDefinition] = {}
        self.notes: tuple[Note, ...] = ()

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and fold(name) in self._definitions

    @property
    def names(self) -> tuple[str, ...]:
        """Of all models, in the order in which they were registered."""
        return tuple(each.name for each in self._definitions.values())

    @property
    def loaded(self) -> tuple[str, ...]:
        """The names of those that are held, least recently used first."""
        return self._cache.names()

    @property
    def memory(self) -> int:
        """The bytes that they count against the budget."""
        return self._cache.memory

    def add(self, source: Models) -> tuple[str, ...]:
        """Register, without loading, and return the new names.

        `source` is a JSON, TOML or XML file of definitions, what such JSON would hold, one model's
        file, or a folder to scan. A name that is taken stays with its first model.
        """
        known = len(self._definitions)
        for definition in self._read(source):
            self._register(definition)
        return self.names[known:]

    def load(self, name: str) -> Character:
        """Return the model `name`, with its textures. It is read unless it is held."""
        definition = self._definition(name)
        return self._cache.get(definition.name, lambda: self._open(definition))

    def _definition(self, name: str) -> ModelDefinition:
        if name not in self:
            hint = did_you_mean(str(name), self.names)
            raise NpckitError(f'the registry has no model "{name}"', hint=hint)
        return self._definitions[fold(name)]

    def _read(self, source: Models) -> list[ModelDefinition]:
        # Paths are absolute, since a game may change its folder before a model is read.
        if isinstance(source, Mapping):
            stated = from_document(document_of(source, Path("models").absolute()))
            return [replace(each, textures_from=None) for each in stated]
        if not isinstance(source, str | os.PathLike):
            cause = f"models cannot be registered from a {type(source).__name__}"
            raise NpckitError(cause, hint="give a file of definitions, a model or a folder")
        # The caller's own path may be on a share, which `resolve` allows only from that share.
        path = resolve(Path(Path(source).anchor or Path.cwd()), os.fspath(source))
        if path.is_dir():
            if not (found := from_folder(path)):
                hint = f"npckit looks for {', '.join(MODEL_SUFFIXES)}"
                raise NpckitError("there is no model in this folder", file=path, hint=hint)
            return found
        if path.name.lower().endswith(MODEL_SUFFIXES) and path.is_file():
            return [ModelDefinition(formats.stem(path), path)]
        # After any byte order mark, in any encoding.
        if read_bytes(path).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
            found, notes = from_xml(path)
            self._note(*notes)
            return found
        return from_document(read_document(path))

    def _register(self, definition: ModelDefinition) -> None:
        first = self._definitions.setdefault(fold(definition.name), definition)
        if first == definition:
            return
        spare = definition.spare_name
        outcome = f'is registered as "{spare}"' if spare else "is left out"
        message = (
            f'two models are called "{definition.name}": {_describe_origin(first)} keeps the name, '
            f"and {_describe_origin(definition)} {outcome}"
        )
        self._note(Note("name_clash", message, where=definition.name))
        if spare:
            self._register(replace(definition, name=spare, spare_name=None))

    def _prop_name(self, prop: str | Path) -> str:
        """Find the name of what an attachment refers to. A file that has none is given one."""
        if isinstance(prop, str):
            return self._definition(prop).name
        for each in self._definitions.values():
            if each == ModelDefinition(each.name, prop):
                return each.name
        (name,) = unique([fold(prop.name)], taken=self._definitions)
        self._register(ModelDefinition(name, prop))
        return name

    def _open(self, definition: ModelDefinition) -> Character:
        _log.info("loading the model %s", definition.name)
        with located(*definition.origin):
            model = replace(formats.load(definition.file), name=definition.name)
            if definition.textures:
                model = retextured(model, definition.own_textures())
        self._note(*(replace(n, message=f"{model.name}: {n.message}") for n in model.notes))
        return self._pool.shared(model)

    def _note(self, *notes: Note) -> None:
        for note in notes:
            if note not in self.notes:
                self.notes += (note,)
                _log.log(logging.WARNING if note.level == "warning" else logging.INFO, note.message)


def _describe_origin(definition: ModelDefinition) -> str:
    file, place = definition.origin
    return f"{definition.file.name} ({file}, {place})" if file else str(definition.file)
