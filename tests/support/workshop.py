"""A folder with a small model in it, to write recipes in and build them."""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path

from npckit import formats
from npckit.pipeline.builds.batch import build
from npckit.pipeline.builds.stages import assemble
from npckit.pipeline.recipes.reading import read_recipe
from support.figures import biped

# Without clips the report has no films to draw, which is most of the time that a build takes.
STATUE = 'model = { file = "body.glb", keep_clips = [] }\n'


@dataclass
class Workshop:
    """`home` has body.glb (the biped) and moves.glb (its clips as Rest and Stroll, no mesh)."""

    root: Path

    def __post_init__(self):
        self.home, self.out = self.root / "recipes", self.root / "out"
        body = biped()
        clips = tuple(map(lambda c, n: replace(c, name=n), body.clips, ("Rest", "Stroll")))
        self.save("body.glb", body)
        self.save("moves.glb", replace(body, meshes=(), clips=clips))

    def save(self, name, character):
        formats.save(character, self.home / name)

    def write(self, text, name="hero.toml"):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def assemble(self, text):
        """The character of a recipe, as it comes back from its GLB."""
        return formats.as_written(assemble(read_recipe(self.write(text))).character)

    def build(self, text=None, **options):
        """The outcome of hero.toml, which is first set to `text` if that is given."""
        path = self.home / "hero.toml" if text is None else self.write(text)
        (outcome,) = build(path, self.out, **options).outcomes
        return outcome


def contents(folder):
    """The SHA-256 of each file below `folder`."""
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
        if path.is_file() and ".npckit" not in path.parts
    }


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
