"""Opens each kind of stored file in a folder of samples, and gives what it means as plain data."""

import inspect
import json

import numpy as np

import npckit
from docs import make_library
from npckit import reactions, wardrobe
from npckit.pipeline.builds.stages import assemble
from npckit.pipeline.recipes.reading import read_recipe
from npckit.runtime import Behavior, CueTable
from npckit.storage.exports import recorded
from npckit.storage.manifest import read_manifest
from npckit.storage.receipts import read_receipt
from npckit.wardrobe.census import read_appearance

opened = {}


def kind(read):
    opened[read.__name__] = read
    return read


def guards(folder):
    hero = npckit.load(folder / "built/hero/hero.glb")
    crowd = npckit.Crowd(hero, controller=folder / "built/hero/controller.json")
    return crowd, Behavior(folder / "behavior.toml", crowd)


def _described(character):
    clips = [
        [c.name, c.kind, c.loop, c.origin, c.duration, [vars(event) for event in c.events]]
        for c in character.clips
    ]
    sockets = [[socket.name, socket.joint, *socket.position] for socket in character.sockets]
    head = character.skeleton.rest_positions[character.skeleton.index("head")].tolist()
    return {"clips": clips, "sockets": sockets, "triangles": character.triangle_count, "head": head}


def _feet(crowd):
    return crowd.socket("foot.l")[:, :, 3].tolist()


def _default(parameter):
    return None if parameter.default is parameter.empty else repr(parameter.default)


def _parameters(function):
    """Where each may stand, and its default. One that is gained later must have a default."""
    listed = inspect.signature(function).parameters.values() if callable(function) else ()
    found = {
        each.name: ["keyword" if each.kind == each.KEYWORD_ONLY else index, _default(each)]
        for index, each in enumerate(listed)
    }
    return found | {"(required)": [each.name for each in listed if each.default is each.empty]}


@kind
def public_names(_):
    """Not a file, but promised alike: all that the library reference lists."""
    things = {
        f"{module}.{name}": thing
        for module, names in make_library.public().items()
        for name, thing in names.items()
    }
    things |= {each.__name__: each for held in make_library.HELD.values() for each in held}
    for name in make_library.PARTS["Crowd"]:
        things[f"Crowd.{name}"] = make_library.part(npckit.Crowd, name)
    found = {name: _parameters(f) if inspect.isfunction(f) else {} for name, f in things.items()}
    for name, thing in things.items():
        if inspect.isclass(thing):
            fields, members = make_library.fields(thing), make_library.members(thing)
            if (
                not fields
                and name.startswith("npckit")
                and thing.__name__ not in make_library.GIVEN
            ):
                members["__init__"] = thing.__init__
            found[name] = dict.fromkeys(fields) | {k: _parameters(f) for k, f in members.items()}
    return found


@kind
def recipe(folder):
    return _described(assemble(read_recipe(folder / "recipes/hero.toml")).character)


@kind
def glb(folder):
    return _described(npckit.load(folder / "built/hero/hero.glb"))


@kind
def manifest(folder):
    return read_manifest(folder / "built/hero").to_dict()


@kind
def receipt(folder):
    return read_receipt(folder / "recipes/made.glb").model_dump(mode="json")


@kind
def export_record(folder):
    return recorded(folder / "export")


@kind
def crowd_behavior_controller_and_cues(folder):
    crowd, behavior = guards(folder)
    crowd.restore((folder / "crowd.bin").read_bytes())
    with np.load(folder / "behavior.npz") as saved:
        behavior.restore(dict(saved))
    table, heard, feet = CueTable(folder / "cues.toml"), [], []
    for _ in range(12):
        behavior.step(0.05)
        crowd.step(0.05)
        heard += [[cue.character, cue.sound, cue.effect] for cue in table.cues(crowd)]
        feet.append(_feet(crowd))
    return {
        "states": [[behavior.state_of(i), crowd.controller.state_of(i)] for i in range(3)],
        "tagged": crowd.has_tag("armoured").tolist(),
        "outline": crowd.display.outline.tolist(),
        "feet": feet[::5],
        "heard": heard,
    }


@kind
def world_and_registry(folder):
    world = npckit.World(folder / "models.json")
    world.restore((folder / "world.bin").read_bytes())
    world.look_from((490, 0, 0))
    world.step(0.1)
    crowd = world.crowd("hero")
    props = [[each.socket, each.name, each.who.tolist()] for each in crowd.attachments]
    return {"feet": _feet(crowd), "props": props, "phase": crowd.phase().tolist()}


@kind
def pack_and_citizens(folder):
    pack = wardrobe.Pack(folder / "pack")
    stored = [read_appearance(folder / "citizens/citizens.json", index) for index in range(6)]
    assert stored == wardrobe.citizens(pack, 6, seed=3)  # a seed's town is stored too, by its seed
    assert not pack.findings
    return [each.to_dict() for each in stored]


@kind
def appearance(folder):
    look = wardrobe.Appearance.from_json((folder / "appearance.json").read_bytes())
    return [look.to_dict(), wardrobe.dress(folder / "pack", look).triangle_count]


@kind
def grants_and_npc(folder):
    pack = wardrobe.Pack(folder / "pack", grants=folder / "grants.json")
    npc = pack.restore(json.loads((folder / "npc.json").read_bytes()))
    offers = [[offer.outfit, offer.reason] for offer in npc.offers("player")]
    return [npc.name, npc.outfit, npc.health, npc.max_health, npc.appearance.to_dict(), offers]


@kind
def reaction_tables(folder):
    summary = reactions.Summary.load(folder / "reactions")
    table = summary.table("Imp")
    clips = [[index, clip.name] for index, clip in reactions.Library(table).clips.items()]
    return [summary.model_dump(mode="json"), table.model_dump(mode="json"), clips]
