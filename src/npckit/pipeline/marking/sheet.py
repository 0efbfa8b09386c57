"""The text of a recipe with marks in it. What is tried is the very text that is then saved."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.pipeline.marking.marks import Marks
from npckit.pipeline.recipes.reading import Recipe, read_recipe
from npckit.pipeline.recipes.starters import recipe_names
from npckit.pipeline.recipes.template import Asset, starter_text
from npckit.storage.documents import SUFFIXES
from npckit.storage.editing import REMOVE, edited
from npckit.storage.files import files_in


@dataclass(frozen=True)
class Sheet:
    """The bytes `data` of the recipe at `path`, which need not exist yet."""

    path: Path
    data: bytes

    @classmethod
    def starter(cls, mesh: Character, file: Path) -> "Sheet":
        """A new recipe that rigs the `mesh` in `file`: beside it, under a name that is free."""
        asset = Asset.of(mesh, file)
        (name,) = recipe_names([asset], taken=[f.stem for f in files_in(file.parent, SUFFIXES)])
        path = file.with_name(f"{name}.toml")
        return cls(path, starter_text(asset, (), (), path, rig=True).encode())

    def recipe(self) -> Recipe:
        """As a build would read it, over its bases."""
        return read_recipe(self.path, data=self.data)

    def marks(self) -> Marks:
        """Those that it and its bases state."""
        rig = self.recipe().keys.rig
        if rig is None:
            return Marks()
        return Marks(rig.profile, {name: (x, y, z) for name, (x, y, z) in rig.markers.items()})

    def marked(self, marks: Marks) -> "Sheet":
        """With `marks` in place of its own. Only the keys that differ are touched."""
        now = self.marks()
        changes: dict[tuple[str, ...], Any] = {}
        if marks.profile != now.profile:
            changes["rig", "profile"] = marks.profile or REMOVE
        for name in {**marks.markers, **now.markers}:
            if marks.markers.get(name) != now.markers.get(name):
                changes["rig", "markers", name] = marks.markers.get(name, REMOVE)
        sheet = self._edited(changes)
        # What is still there comes from a base, which other characters share.
        left = sheet.marks()
        if left.profile != marks.profile:
            with sheet.recipe().document.at("rig", "profile"):
                raise NpckitError(
                    "this base states a profile, so none is guessed",
                    hint="choose a profile, or take it out of the base",
                )
        inherited = [name for name in left.markers if name not in marks.markers]
        return sheet._edited({("rig", "markers", name): False for name in inherited})

    def _edited(self, changes: dict[tuple[str, ...], Any]) -> "Sheet":
        return Sheet(self.path, edited(self.data, self.path, changes))
