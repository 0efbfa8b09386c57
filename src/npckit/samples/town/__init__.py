"""The demo's part pack: townsfolk of three races, drawn and animated in code."""

from importlib.resources import files

from npckit.samples.town import bodies, clips, clothes, extras, hair, people, pieces, tops


def pack_files() -> dict[str, bytes]:
    """Every file of the pack, by its path from the pack's root. They are the same on every run."""
    assets = f"assets/{pieces.NAMESPACE}"
    made = {
        f"{assets}/geo/entity/humanoid/humanoid.geo.json": pieces.geometry("humanoid", {}),
        f"{assets}/animations/entity/npc/base.animation.json": pieces.animations(clips.base()),
        f"{assets}/animations/entity/npc/wizard.animation.json": pieces.animations(clips.wizard()),
        **people.files(),
    }
    for module in (bodies, hair, tops, clothes, extras):
        for piece in module.pieces():
            made |= pieces.files(piece)
    return made


def sources() -> dict[str, bytes]:
    """The pack in a folder `town`, and beside it the recipe of one of its NPCs, by path."""
    made = {f"town/{name}": data for name, data in pack_files().items()}
    recipe = files(__name__).joinpath("wizard.toml").read_text(encoding="utf-8")
    return made | {"wizard.toml": recipe.encode()}
