"""The sample cast, modelled and animated in code."""

from dataclasses import replace
from importlib.resources import files

from npckit.core.character import Character
from npckit.pipeline.cast import townsperson, townsperson_clips


def members() -> dict[str, Character]:
    """Each member with its clips, by the name of its recipe."""
    person = townsperson.townsperson()
    return {"townsperson": replace(person, clips=townsperson_clips.clips(person.skeleton))}


def recipe(name: str) -> str:
    """The text of a member's recipe, which expects `<name>.glb` beside it."""
    return files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8")
