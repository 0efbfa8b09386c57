import json
from dataclasses import replace

import pytest

import npckit
from npckit import NpckitError, World
from npckit.core.material import BASE_COLOR
from npckit.storage.files import recording
from support import models

XML = r"""<?xml version="1.0" encoding="utf-8"?>
<Models>
  <!-- the watch -->
  <ModelDef name="Wächter">
    <ModelFile path="models\SOLDIER.glb"/>
    <Texture path=".\models\red.PNG"/>
    <AttachPoint slot="hand" model="models\props\sword.glb"/>
  </ModelDef>
</Models>"""


def images(model):
    slots = (mesh.material.textures for mesh in model.meshes)
    return [each[BASE_COLOR].image for each in slots if each]


def written(folder, text, name="models.xml", encoding="utf-8"):
    (folder.parent / name).write_bytes(text.encode(encoding))
    return folder.parent / name


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (XML, "utf-8"),
        (XML.replace("\n", "\r\n"), "utf-8-sig"),
        (XML, "utf-16"),
        (XML.replace("utf-8", "utf-16"), "utf-16-be"),
        (XML.replace("utf-8", "windows-1252"), "cp1252"),
        (XML.replace("ModelDef name", "ModelDef Name").replace("ModelDef", "MODELDEF"), "utf-8"),
        (XML.replace("</Models>", "<Other/>").replace("<Models>", ""), "utf-8"),
        (XML.replace("<Models>", "<!DOCTYPE Models><Models>"), "utf-8"),
    ],
)
def test_xml_is_read_as_users_save_it(folder, text, encoding):
    world = World(written(folder, text, encoding=encoding))
    assert world.registry.names == ("Wächter",)
    world.spawn("WÄCHTER", 2)
    crowd = world.crowd("wächter")
    assert images(crowd.appearances[0]) == [models.picture((255, 0, 0))]
    (carried,) = crowd.attachments
    assert (carried.socket, carried.who.tolist()) == ("hand", [0, 1])
    assert carried.prop.meshes[0].name == "blade"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<Models>", '<!DOCTYPE m [<!ENTITY a "b">]><Models>', 'line 2: .* entity "a"'),
        ("Wächter", "&a;", "line 4: this is not valid XML: undefined entity"),
        (' name="Wächter"', "", "line 4: <ModelDef> has no name"),
        ("<ModelFile", "<File", "line 4: .* has 0 <ModelFile>"),
        ("</ModelDef>", '<AttachPoint slot="hand"/></ModelDef>', "line 8: .* given twice"),
        ("</ModelDef>", "", "line 9: this is not valid XML: mismatched tag"),
        ("ModelDef", "Thing", "defines no model"),
    ],
)
def test_faulty_xml_is_refused_with_its_line(folder, old, new, message):
    with pytest.raises(NpckitError, match=message) as caught:
        World(written(folder, XML.replace(old, new)))
    assert caught.value.file.endswith("models.xml")


def test_elements_that_are_not_read_are_named(folder):
    world = World(written(folder, XML.replace("</ModelDef>", "<Shadow/></ModelDef>")))
    assert "<Shadow>" in world.registry.notes[0].message


def test_json_gives_textures_attachments_and_a_controller(folder):
    guard = {"file": "Models/soldier.glb", "textures": ["Models/Red.png"], "controller": "creature"}
    table = {"guard": {**guard, "attachments": {"hand": "blade"}}}
    table["blade"] = {"file": "Models\\Props\\Sword.glb"}
    world = World(written(folder, json.dumps({"format_version": 1, "models": table}), "m.json"))
    crowd = world.crowd("guard")
    crowd.spawn()
    assert crowd.controller.state_of(0) == "idle"
    assert [each.name for each in crowd.attachments] == ["blade"]
    assert images(crowd.appearances[0]) == [models.picture((255, 0, 0))]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"format_version": 2, "models": {}}, "cannot read version 2"),
        ({"models": {"a": {"fiel": "a.glb"}}}, 'did you mean "file"'),
    ],
)
def test_faulty_json_is_refused(table, message):
    with pytest.raises(NpckitError, match=message):
        World(table)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"file": "Models/nobody.glb"}, "nobody.glb: there is no such file"),
        ({"textures": ["Models/a.glb"]}, "is not a picture"),
        ({"attachments": {"hand": "axe"}}, 'no model "axe"'),
        ({"attachments": {"tail": "Models/a.glb"}}, "its sockets: (hand, above|above, hand)"),
    ],
)
def test_a_fault_in_loading_names_the_definition(folder, keys, message):
    table = {"models": {"guard": {"file": "Models/soldier.glb", **keys}}}
    world = World(written(folder, json.dumps(table), "m.json"))
    with pytest.raises(NpckitError, match=message) as caught:
        world.spawn("guard")
    assert (caught.value.place, world.crowds) == ("models.guard", ())


def test_a_scan_finds_models_and_their_builds_controllers(folder):
    for name in ("hero/hero.glb", "hero.attempt/hero.glb"):
        npckit.save(models.soldier(), folder / name)
    (folder / "hero/controller.json").write_text('{"states": {"go": {"clip": "Walk"}}}')
    world = World(folder)
    assert set(world.registry.names) == {"a", "b", "c", "d", "soldier", "Sword", "hero"}
    assert not world.registry.notes
    assert world.crowd("hero").controller.states == ("go",)


def test_registering_reads_no_model(folder):
    with recording() as reads:
        world = World(folder, written(folder, XML), folder / "a.glb")
    assert [path.name for path, digest in reads.items() if digest] == ["models.xml"]
    assert (world.registry.loaded, world.registry.memory) == ((), 0)
    world.spawn("soldier")
    assert world.registry.loaded == ("soldier",)


def test_name_clashes_are_reported_and_the_first_stays(folder, caplog):
    npckit.save(models.sword(), folder / "Props" / "Soldier.glb")
    registry = World(folder).registry
    assert registry.add({"models": {"A": {"file": str(folder / "c.glb")}}}) == ()
    scanned, stated = registry.notes
    assert scanned.id == stated.id == "name_clash"
    assert "a.glb" in stated.message
    assert "c.glb" in stated.message
    assert scanned.message in caplog.text
    assert len(registry.load("soldier").skeleton)
    assert registry.load("Props/Soldier.glb").meshes[0].name == "blade"


def test_equal_textures_are_held_and_counted_once(folder):
    registry, sizes = World(folder).registry, []
    for name in "abc":
        registry.load(name)
        sizes.append(registry.memory)
    (a,), (b,), (c,) = (images(registry.load(name)) for name in "abc")
    assert a is b
    assert a != c
    assert (sizes[2] - sizes[1]) - (sizes[1] - sizes[0]) == 64 * 64 * 4


def test_textures_go_by_name_and_then_in_order(folder):
    (mesh,) = models.crate(models.picture(1)).meshes
    meshes = [
        replace(models.textured(mesh, models.picture(grey), name), name=name)
        for grey, name in enumerate(["lid", "side"])
    ]
    npckit.save(npckit.Character("box", meshes=tuple(meshes)), folder / "box.glb")
    (folder / "Side.png").write_bytes(models.picture(99).data)
    textures = [str(folder / name) for name in ("Side.png", "Red.png", "Red.png")]
    world = World({"models": {"box": {"file": str(folder / "box.glb"), "textures": textures}}})
    assert images(world.registry.load("box")) == [models.picture((255, 0, 0)), models.picture(99)]
    assert "no material with UVs is left" in world.registry.notes[0].message


def test_wrong_names_and_sources_say_what_to_do(folder):
    with pytest.raises(NpckitError, match='did you mean "soldier"'):
        World(folder).spawn("solder")
    (folder / "empty").mkdir()
    for source, message in ((folder / "empty", "no model in"), (folder / "e.glb", "no such file")):
        with pytest.raises(NpckitError, match=message):
            World(source)
