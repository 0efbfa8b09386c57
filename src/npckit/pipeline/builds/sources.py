"""Reading the model files that a recipe names, each only once."""

from dataclasses import replace
from pathlib import Path

from npckit import formats
from npckit.anatomy.roles import stated_roles
from npckit.core.agreement import disagreement
from npckit.core.character import Character
from npckit.pipeline.recipes.motion_keys import RigKeys, SourceKeys
from npckit.pipeline.recipes.reading import Recipe

# Units, up and front.
_Frame = tuple[str | float | None, str | None, str | None]
_UNSTATED: _Frame = (None, None, None)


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
            units, up, front = frame
            self._read[path, frame] = formats.load(path, units=units, up=up, front=front)
        return self._read[path, frame]


def _frame(keys: SourceKeys | None) -> _Frame:
    return _UNSTATED if keys is None else (keys.units, keys.up, keys.front)
