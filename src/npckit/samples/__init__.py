"""The sample cast, modelled in code: a townsperson with her clips, and nine static creatures."""

from dataclasses import replace
from importlib.resources import files

from npckit.core.character import Character
from npckit.samples import (
    bat,
    brawler,
    firecub,
    koi,
    mage,
    owl,
    rhino,
    spider,
    townsperson,
    townsperson_clips,
    turtle,
)


def members() -> dict[str, Character]:
    """Each member as its source file holds it, by the name of its recipe."""
    person = townsperson.townsperson()
    return {
        "townsperson": replace(person, clips=townsperson_clips.clips(person.skeleton)),
        "mage": mage.mage(),
        "brawler": brawler.brawler(),
        "firecub": firecub.firecub(),
        "owl": owl.owl(),
        "turtle": turtle.turtle(),
        "rhino": rhino.rhino(),
        "bat": bat.bat(),
        "koi": koi.koi(),
        "spider": spider.spider(),
    }


def recipe(name: str) -> str:
    """The text of a member's recipe, which expects `<name>.glb` beside it."""
    return files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8")
