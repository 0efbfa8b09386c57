"""Reading the model files that a recipe names, each only once."""

from dataclasses import replace
from pathlib import Path

from npckit import formats, wardrobe
from npckit.anatomy.roles import stated_roles
from npckit.core.agreement import disagreement
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.formats.bedrock import Dialect
from npckit.formats.frame import Frame
from npckit.pipeline.recipes.motion_keys import RigKeys, SourceKeys
from npckit.pipeline.recipes.reading import Recipe

# Units, up, front and dialect.
_Frame = tuple[str | float | None, str | None, str | None, Dialect]
_UNSTATED: _Frame = (None, None, None, "blockbench")


class Sources:
    """`used` has every character that was handed out, the model first."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._read: dict[tuple[object, ...], Character] = {}
        self._handed_out: dict[tuple[object, ...], Character] = {}

    @property
    def used(self) -> list[Character]:
        """In the order in which they were first asked for."""
        return list(self._handed_out.values())

    def model(self) -> Character:
        """The body, as `[model]` describes it."""
        return self.load(self._recipe.document.path("model", "file"), self._recipe.keys.model)

    def load(self, path: Path, keys: SourceKeys | None = None) -> Character:
        """The file as its `keys` describe it. One on the model's rig is read as the model is."""
        frame, of_model = _frame(keys), _frame(self._recipe.keys.model)
        if frame == _UNSTATED != of_model:
            model = self._file(self._recipe.document.path("model", "file"), _UNSTATED)
            if disagreement(model.skeleton, self._file(path, _UNSTATED).skeleton) is None:
                frame = of_model
        roles = keys.roles if isinstance(keys, RigKeys) else {}
        key = (path, frame, *roles.items())
        if key not in self._handed_out:
            character = self._file(path, frame)
            character = replace(character, roles={**character.roles, **roles})
            if roles:
                stated_roles(character)
            self._handed_out[key] = character
        return self._handed_out[key]

    def _file(self, path: Path, frame: _Frame) -> Character:
        if (path, frame) not in self._read:
            units, up, front, dialect = frame
            model = self._recipe.keys.model
            named = model.preset or model.outfit or path.is_dir()
            if named and path == self._recipe.document.path("model", "file"):
                found = Frame.parse(units=units, up=up, front=front).convert(self._dressed(path))
            else:
                found = formats.load(path, units=units, up=up, front=front, dialect=dialect)
            self._read[path, frame] = advised(found)
        return self._read[path, frame]

    def _dressed(self, folder: Path) -> Character:
        model, document = self._recipe.keys.model, self._recipe.document
        if model.preset is None:
            raise NpckitError(
                "a folder or an `outfit` means a part pack, but there is no `preset`",
                hint='name the NPC to dress, as in preset = "town:smith", or name a model\'s file',
            )
        pack = wardrobe.Pack(folder)
        with document.at("model", "preset"):
            return wardrobe.dress(pack, model.preset, outfit=model.outfit)


def advised(character: Character) -> Character:
    """`character` with each note's option put in words, as the recipe's key of that name."""
    notes = (note.advised("the recipe's `{}`") for note in character.notes)
    return replace(character, notes=tuple(notes))


def _frame(keys: SourceKeys | None) -> _Frame:
    return _UNSTATED if keys is None else (keys.units, keys.up, keys.front, keys.dialect)
