"""What is fuzzed. A target fills a folder, and gives the files to damage and their reader.

Readers go on to use what they read: a fault that only shows a step later is still theirs.
"""

import json
import tomllib
from contextlib import suppress
from functools import partial
from importlib.resources import files

import numpy as np

import npckit
from fuzz import seeds
from fuzz.seeds import write
from npckit import formats, reactions, runtime, wardrobe
from npckit.core import pixels
from npckit.core.errors import NpckitError
from npckit.core.limits import Budget
from npckit.formats.bedrock import molang
from npckit.pipeline.recipes.reading import read_recipe
from npckit.reactions import manifests, units
from npckit.reactions.media import Media
from npckit.statemachine import encode_machine, read_family
from npckit.storage import manifest
from npckit.storage.documents import read_document
from npckit.storage.text import decode_text
from npckit.wardrobe.census import read_appearance
from support import crowds, gltf_files, guards, legacy_tree, models, packs
from support.legacy_tree import block


def model(seed, names, folder, *, through=None):
    """With `through`, the damaged files are read on behalf of that one."""
    write(folder, seed())

    def read(path):
        formats.as_written(formats.load(folder / through if through else path))

    return names, read


def image(folder):
    write(folder, {kind: gltf_files.picture(kind=kind) for kind in seeds.IMAGES})
    return seeds.IMAGES, lambda path: pixels.decode(pixels.image_from_bytes(path.read_bytes()))


def expression(folder):
    def read(path):
        tree = molang.parse(decode_text(path.read_bytes(), path))
        molang.Machine(np.arange(4) / 4, Budget(2000, "too long")).run(tree)

    write(folder, {"a.molang": seeds.MOLANG})
    return ["a.molang"], read


def document(folder):
    text = '// note\n{"extends": ["b.toml"], /* "x" */ "a": {"b": [1, 2.5, "\\u00e9//",],},}'
    write(folder, {"a.json": text, "b.toml": '[a]\nb = 1\nc = [{ d = "e" }]\nf = 2001-01-01'})
    return ["a.json", "b.toml"], lambda _: read_document(folder / "a.json")


def _shipped(folder, package, names):
    """Each as TOML, and as JSON, whose values can be damaged one by one."""
    for name in names:
        text = files(package).joinpath(f"{name}.toml").read_text("utf-8")
        write(folder, {f"{name}.toml": text, f"{name}.json": tomllib.loads(text)})
    return [f"{name}.{suffix}" for name in names for suffix in ("toml", "json")]


def recipe(folder):
    clip = {"file": "a.glb", "take": "A", "events": [{"name": "hit", "time": 0.4, "data": {}}]}
    keys = {
        "extends": "mage.toml",
        "clips": {"Attack": clip, "Wave": False},
        "props": {"staff": {"file": "a.glb", "joint": "hand"}},
        "tint": {"color": "#f0e3c8", "keep": ["*_Head"]},
        "credits": [{"title": "A", "license_file": "a.txt"}],
        "controller": {"name": "creature", "clips": {"walk": "Limp", "death": False}},
        "check": {"required_clips": ["Idle"], "limits": {"triangles": 8000, "sink": 0.005}},
    }
    write(folder, {"a.json": keys})
    return ["a.json", *_shipped(folder, "npckit.samples", ["mage", "turtle"])], read_recipe


def machine(folder):
    def read(path):
        encode_machine(read_family(path).base)
        crowd = npckit.Crowd(actor, count=2, controller=path)
        crowd.step(0.1)

    actor = crowds.actor()
    states = {"idle": {"transitions": {"see": "chase"}}, "chase": {}}
    other = {"interval": 0.25, "states": {"flee": {}, "chase": {"ignore": True}}}
    write(folder, {"a.json": {"base": {"states": states}, "override": {"coward": other}}})
    return ["a.json", *_shipped(folder, "npckit.runtime.controllers", ["creature", "guard"])], read


def _town(folder):
    pack = packs.PackFolder(folder / "pack")
    return pack, [
        pack.settings(required_slots=["body"], palette={"skin": "#7A2E2E"}),
        pack.part("body/plain", default_for="any"),
        pack.part("hair/short", styles=["default"], hides_slots=["eyes"], origins=["elf"]),
        pack.palette("hair", [{"hair_base": 0x101010}, {"hair_base": "#202020"}], races=["elf"]),
        pack.names("folk", ["Ilya"], family=["Reed"], gender="female"),
        pack.clips("npc/base", {"idle": packs.swing()}),
        pack.mesh("hair/short"),
        guards.write_guard(
            pack, guards.OUTFITS, parts={"body": "plain", "hair": "short"}, build={"height": 1.7}
        ),
    ]


def pack(folder):
    def read(_):
        opened = wardrobe.Pack(folder / "pack")
        with suppress(NpckitError):
            opened.citizen("6f1d3c52-8a47-4be0-9d15-c07e2b94a3f8")
        wardrobe.lint(opened)
        wardrobe.dress(opened, opened.spawn("watch/guard"))

    return _town(folder)[1], read


def saved_npc(folder):
    def read(path):
        if path.name == "grants.json":
            wardrobe.Grants(path).outfits("ann", "town:watch/guard")
        elif path.name == "npc.json":
            opened.restore(read_document(path).data).to_dict()
        else:
            opened.explain(read_appearance(path, 0 if path.name == "town.json" else None))

    opened = wardrobe.Pack(_town(folder)[0].root, grants=folder / "grants.json")
    opened.grant("ann", "watch/guard", "plate")
    npc = opened.spawn("watch/guard", uuid="6f1d3c52-8a47-4be0-9d15-c07e2b94a3f8")
    look = npc.appearance.to_dict()
    town = {"format_version": 1, "citizens": [{"uuid": "a", "appearance": look}]}
    write(folder, {"npc.json": npc.to_dict(), "look.json": look, "town.json": town})
    return ["grants.json", "npc.json", "look.json", "town.json"], read


def _models(folder):
    npckit.save(models.soldier(), folder / "soldier.glb")
    npckit.save(models.sword(), folder / "sword.glb")


def registry(folder):
    def read(path):
        world = runtime.World(path)
        for name in world.registry.names[:3]:
            world.spawn(name)

    _models(folder)
    guard = {"file": "soldier.glb", "textures": ["a.png"], "attachments": {"hand": "sword"}}
    xml = (
        '<?xml version="1.0" encoding="utf-8"?>\n<Models>\n<ModelDef name="guard">\n'
        '<ModelFile path="soldier.glb"/>\n<Texture path="a.png"/>\n'
        '<AttachPoint slot="hand" model="sword.glb"/>\n</ModelDef>\n</Models>'
    )
    listed = {"format_version": 1, "models": {"guard": guard, "sword": {"file": "sword.glb"}}}
    write(folder, {"a.json": listed, "a.xml": xml, "a.png": seeds.PICTURE})
    return ["a.json", "a.xml"], read


def cues(folder):
    crowd = npckit.Crowd(crowds.actor(), count=2)
    crowd.play("Attack")
    crowd.step(0.4)
    rules = [{"event": "hit", "effect": "a", "socket": "grip"}, {"event": "start", "tag": "b"}]
    write(folder, {"a.json": {"format_version": 1, "cues": rules}})
    return ["a.json"], lambda path: runtime.CueTable(path).cues(crowd)


def unit_text(folder):
    def read(path):
        if path.suffix == ".animation":
            manifests.parse_manifest(decode_text(path.read_bytes(), path), path.name)
        else:
            units.pick(units.scan(Media.of(folder)), folder / "names.json")

    key = block("KEY", NAME="HIT", FRAME=2.0, LOUD=True, COUNT=3)
    written = {
        "media/units/imp.dat": block("UNIT", key, NAME="imp", BASEFILE="media/units/base.dat"),
        "media/units/base.dat": block("UNIT", RESOURCEDIRECTORY="media/imp", MESHFILE="imp"),
        "a.animation": legacy_tree.manifest(block("ANIMATION", key, FILE="a", LENGTH=1.0)),
        "names.json": ["imp", "base"],
    }
    write(folder, written)
    return list(written), read


def clip_table(folder):
    def read(path):
        if path.name == "summary.json":
            list(reactions.Summary.load(path).tables())
        else:
            reactions.Library(reactions.Table.load(path))

    legacy_tree.write_model(folder / "media", "imp")
    reactions.extract(folder, folder / "out", jobs=1)
    return ["out/summary.json", *(folder / "out").rglob("table.json")], read


def build_manifest(folder):
    def read(_):
        if found := manifest.read_manifest(folder):
            json.dumps([found.digest(), found.to_dict()])

    record = manifest.Manifest(
        name="a",
        status="validated",
        recipe="a.toml",
        outputs=[{"path": "a.glb", "sha256": "0"}],
        bounds=[(0, 0, 0), (1, 1, 1)],
        anatomy={"legs": [{"foot": "a"}]},
        clips=[{"name": "A", "origin": "edited", "duration": 1, "events": [{"time": 0.5}]}],
        gates=[{"id": "sink", "value": 0.001}],
    )
    manifest.write_manifest(folder, record)
    return [manifest.MANIFEST], read


def crowd_snapshot(folder):
    def read(path):
        crowd.restore(sound)
        crowd.restore(path.read_bytes())
        for _ in range(2):
            crowd.step(0.3)
            assert len(crowd.matrices) >= len(crowd) and list(crowd.events) is not None
        crowd.save()

    crowd = npckit.Crowd(crowds.actor(), count=2, controller="creature")
    crowd.step(0.1)
    crowd.play("Attack", who=[0], fade=0.5)
    crowd.step(0.1)
    write(folder, {"a.npz": (sound := crowd.save())})
    return ["a.npz"], read


def world_snapshot(folder):
    def read(path):
        world.restore(path.read_bytes())
        world.look_from((9, 0, 0))
        world.step(0.1)

    _models(folder)
    world = runtime.World(folder, view_range=5)
    world.station("soldier", 2, position=[(0, 0, 0), (9, 0, 0)])
    world.step(0.1)
    world.crowd("soldier").attach("hand", "sword")
    write(folder, {"a.npz": world.save()})
    return ["a.npz"], read


TARGETS = {
    "gltf": partial(model, seeds.gltf_text, ["a.gltf", "a.glb"]),
    "gltf_packed": partial(model, seeds.gltf_packed, ["a.vrm"]),
    "image": image,
    "bvh": partial(model, seeds.bvh, ["a.bvh"]),
    "obj": partial(model, seeds.obj, ["a.obj", "house.mtl"], through="a.obj"),
    "bedrock_geometry": partial(model, seeds.bedrock, ["a.geo.json", "old.geo.json"]),
    "bedrock_animation": partial(
        model, seeds.bedrock, ["a.animation.json", "a.png.mcmeta"], through="a.geo.json"
    ),
    "bbmodel": partial(model, seeds.bbmodel, ["a.bbmodel"]),
    "molang": expression,
    "ogre_mesh": partial(model, seeds.ogre, ["a.mesh", "b.mesh.xml"]),
    "ogre_skeleton": partial(model, seeds.ogre, ["c.skeleton", "d.skeleton.xml"]),
    "ogre_material": partial(model, seeds.ogre, ["a.material"], through="a.mesh"),
    **{f.__name__: f for f in (unit_text, document, recipe, machine, pack, registry, cues)},
    **{f.__name__: f for f in (build_manifest, clip_table, saved_npc)},
    **{f.__name__: f for f in (crowd_snapshot, world_snapshot)},
}


class Case:
    """A target in its folder. An input is one byte, which chooses a file, and then its content."""

    def __init__(self, name, folder):
        # Some readers search the folders above a model, where they should meet no other target.
        folder = folder / name / "game" / "art"
        folder.mkdir(parents=True)
        names, self._read = TARGETS[name](folder)
        self._sound = [(folder / each, (folder / each).read_bytes()) for each in names]
        self.seeds = [bytes([n]) + content for n, (_, content) in enumerate(self._sound)]

    def accepts(self, data):
        """Whether the input was read. False if it was refused; any other exception is a fault."""
        path, sound = self._sound[data[0] % len(self._sound)]
        path.write_bytes(data[1:])
        try:
            self._read(path)
        except NpckitError:
            return False
        finally:
            path.write_bytes(sound)
        return True
