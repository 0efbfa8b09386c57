"""Every text input, as editors and Windows save it, gives what the clean file gives."""

import json
import re

import pytest

import npckit
from npckit import NpckitError, formats, reactions, wardrobe
from npckit.formats import gltf
from npckit.pipeline.recipes.reading import read_recipe
from npckit.runtime import CueTable
from npckit.statemachine import read_family
from npckit.storage.text import decode_text
from support import gltf_files, legacy_tree, models, packs, texts
from support.ogre_files import Bone, skeleton_xml
from support.ogre_meshes import POSITION, TRIANGLE, Part, floats, mesh_xml
from support.workshop import STATUE, Workshop

# Each input writes its files, with `name` wherever a user may choose one, and returns how to read
# them. A reference to another file starts with "Art/", so that a variant can spell it otherwise.


def put(folder, path, content):
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=2, ensure_ascii=False)
    return legacy_tree.put(folder / path, content, "utf-8")


def model(path, *, textured=False):
    def read():
        character = npckit.load(path)
        assert not textured or any(mesh.material.textures for mesh in character.meshes)
        notes = [note.id for note in character.notes if note.id != "code_page"]
        return gltf.encode(character), notes

    return read


def recipe(folder, name, suffix="toml"):
    put(folder, f"Art/{name} 1.glb", b"")
    put(folder, "Art/_base.toml", f"[model]\nfile = '{name} 1.glb'\n")
    stated = {"extends": "Art/_base.toml", "clips": {name: {"take": name}}}
    text = f"extends = 'Art/_base.toml'\n[clips.'{name}']\n  take = '{name}'\n"
    path = put(folder, f"{name}.{suffix}", text if suffix == "toml" else stated)

    def read():
        found = read_recipe(path)
        return found.keys.clips, found.named_files()

    return read


def json_recipe(folder, name):
    return recipe(folder, name, "json")


def state_machine(folder, name):
    put(folder, "Art/base.json", {"states": {name: {"clip": name}}})
    path = put(folder, "machine.json", {"extends": "Art/base.json", "states": {"b": {}}})
    return lambda: repr(read_family(path))


def cue_table(folder, name):
    put(folder, "Art/base.toml", f"[[cues]]\nevent = '{name}'\nsound = 'step'\n")
    path = put(folder, "cues.json", {"extends": "Art/base.toml", "cues": []})
    return lambda: CueTable(path)._rules


def registry(folder, name, suffix="json"):
    formats.save(models.sword(), folder / f"Art/{name}.glb")
    stated = {"models": {name: {"file": f"Art/{name}.glb"}}}
    text = f'<M>\n  <ModelDef name="{name}"><ModelFile path="Art/{name}.glb"/></ModelDef>\n</M>'
    path = put(folder, f"models.{suffix}", stated if suffix == "json" else text)
    return lambda: gltf.encode(npckit.World(path).registry.load(name))


def xml_registry(folder, name):
    return registry(folder, name, "xml")


def pack(folder, name):
    made = packs.PackFolder(folder)
    made.settings()
    made.part("body/plain")
    made.clips("npc/base", {"idle": packs.swing()})
    preset = {"name": name, "gender": "male", "parts": {"body": "town:body/plain"}}
    put(folder, f"{made.data}/npc_presets/smith.json", preset)

    def read():
        opened = wardrobe.Pack(folder)
        return gltf.encode(wardrobe.dress(opened, "town:smith")), opened.findings

    return read


def bvh(folder, name):
    return model(put(folder, "take.bvh", texts.bvh(texts.swaying(3)).replace("Head", name)))


def obj(folder, name):
    put(folder, f"Art/{name}.png", texts.png((200, 0, 0)))
    library = texts.MTL.replace("red tiles", f"Art/{name}").replace("plain", name)
    put(folder, "Art/house.mtl", library)
    text = texts.OBJ.replace("house.mtl", "Art/house.mtl").replace("plain", name)
    return model(put(folder, "house.obj", text), textured=True)


def ascii_fbx(folder, name):
    return model(put(folder, "arm.fbx", str(texts.arm()).replace("Tip", name)))


def gltf_json(folder, name):
    file = gltf_files.arm()
    root = file.complete()
    root["nodes"][1]["name"], root["buffers"][0]["uri"] = name, f"Art/{name} 1.bin"
    put(folder, f"Art/{name} 1.bin", bytes(file.binary))
    return model(put(folder, "arm.gltf", root))


def bedrock(folder, name):
    bones = packs.BONES | {name: ("body", (0, 1, 0))}
    put(folder, "imp.png", texts.png((0, 0, 200)))
    put(folder, "imp.animation.json", {"animations": {name: packs.swing(name)}})
    return model(put(folder, "imp.geo.json", packs.geometry(packs.FIGURE, bones)), textured=True)


def ogre(folder, name):
    elements = [floats(POSITION, TRIANGLE), floats(7, [(0, 0), (1, 0), (0, 1)])]
    part = Part(elements, weights=[(v, 0, 1) for v in range(3)], material=name)
    put(folder, f"Art/{name}.png", texts.png((0, 200, 0)))
    put(folder, "Art/rig.skeleton.xml", skeleton_xml([Bone(name, None, (0, 1, 0))]))
    unit = f"texture_unit\n{{\n  texture Art/{name}.png\n}}"
    put(folder, "all.material", f"material {name}\n{{\ntechnique\n{{\npass\n{{\n{unit}\n}}\n}}\n}}")
    text = mesh_xml([part], skeleton="Art/rig.skeleton")
    return model(put(folder, "imp.mesh.xml", text), textured=True)


def units(folder, name):
    media = folder / "media"
    legacy_tree.write_model(media, "imp", ("Idle", "Hit1"))
    (media / "models").rename(media / "Art")
    put(media, "Art/imp/imp.animation", legacy_tree.manifest("Idle.skeleton", "Hit1.skeleton"))
    unit = legacy_tree.block("UNIT", NAME=name, RESOURCEDIRECTORY="media/Art/imp", MESHFILE="imp")
    put(media, "units/imp.dat", unit)
    outputs = (folder.parent / f"out{count}" for count in range(2))

    def read():
        reactions.extract(folder, output := next(outputs), jobs=1)
        (library,) = output.rglob("*.glb")
        said = "".join(json.dumps(json.loads(f.read_bytes())) for f in output.glob("*.json"))
        return library.read_bytes(), json.dumps(name) in said

    return read


def loosened(text):
    """Comments and trailing commas, where the text is JSON."""
    if not text.startswith("{"):
        return text
    text = re.sub(r'(["\d\]}])(\s*\n\s*[\]}])', r"\1, /* last */\2", text)
    return f"// saved by hand\n{text}\n// the end"


def misspelt(text):
    """Backslashes and another letter case in each reference."""
    slash = "\\\\" if text.startswith("{") else "\\"
    return text.replace("Art/", f"aRT{slash}")


def tabbed(text):
    return re.sub(r"(?m)^ +", "\t", text).replace("\n", " \t\n") + "\n\n"


def unchanged(text):
    return text


DOCUMENTS = [recipe, json_recipe, state_machine, cue_table, registry, xml_registry]
ASSETS = [bvh, obj, ascii_fbx, gltf_json, bedrock, ogre, units]
# The name, the encoding, the line end, and a change to the text.
UNICODE = {
    "notepad": ("店主", "utf-8-sig", "\r\n", tabbed),
    "powershell": ("店主", "utf-16", "\r\n", misspelt),
    "by hand": ("店主", "utf-16-be", "\r", loosened),
}
CODE_PAGES = {
    "gbk": ("店主", "gbk", "\r\n", unchanged),
    "cp1252": ("Größe", "cp1252", "\r\n", unchanged),
}


def save_again(folder, encoding, ending, change):
    for path in folder.rglob("*.*"):
        if path.suffix not in (".png", ".glb", ".bin", ".mesh", ".skeleton"):
            text = change(path.read_text(encoding="utf-8"))
            path.write_bytes(text.replace("\n", ending).encode(encoding))


@pytest.mark.parametrize("way", [*UNICODE, *CODE_PAGES])
@pytest.mark.parametrize("make", [*DOCUMENTS, pack, *ASSETS])
def test_a_file_as_people_save_it_gives_the_same_or_names_the_cause(tmp_path, make, way):
    name, *saving = (UNICODE | CODE_PAGES)[way]
    read = make(folder := tmp_path / "我的 assets [1]", name)
    clean = read()
    save_again(folder, *saving)
    if way in CODE_PAGES and make not in ASSETS:
        # The user wrote it and can save it again, so a name or a path is not left to a guess.
        with pytest.raises(NpckitError, match=r"looks like (GBK|Windows-1252)"):
            read()
    else:
        assert read() == clean


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("gbk", "手 骨骼 骷髅 蝙蝠 Bip01左手 材质_1 贴图/身体.png 頭髮材質"),
        ("cp1252", "é Größe ação AÇÃO ©2009 it\u2019s \u201cquoted\u201d 90° Matériau"),
        ("cp932", "センター 左足 ボーン01 上半身 ログイン_センター_ライズ_のうちの"),
        ("cp1251", "Голова Материал_01 левая_рука"),
        ("cp949", "머리 오른손 걷기 대기 머리카락"),
        ("cp950", "頭部 左手 材質_1 貼圖/身體.png"),
        ("cp1250", "Głowa Materiał Páteř"),
    ],
)
def test_a_few_names_among_many_numbers_tell_the_code_page(page, names):
    text = "# a model\n" + "".join("v 0.5 1.25 3\n" * 5000 + f"o {n}\n" for n in names.split())
    assert decode_text(text.encode(page), "a.obj", legacy=True) == text


def test_a_licence_in_a_code_page_is_noted(tmp_path):
    shop = Workshop(tmp_path)
    put(shop.home, "terms.txt", "자유롭게 사용하세요".encode("cp949"))
    shop.write(STATUE + "credits = [{ title = 'Boxes', license_file = 'terms.txt' }]")
    (note,) = (n for n in shop.build(dry_run=True).notes if n.id == "code_page")
    assert note.message.startswith("terms.txt: ") and "Korean" in note.message


def test_a_legacy_tree_in_a_code_page_is_warned_of(tmp_path, caplog):
    legacy_tree.write_model(tmp_path / "media", "imp", clips=("오른손",))
    for path in (*tmp_path.rglob("*.animation"), *tmp_path.rglob("*.dat")):
        text = path.read_text(encoding="utf-16").replace("NAME:imp", "NAME:머리카락")
        path.write_bytes(text.encode("cp949"))
    assert reactions.extract(tmp_path, tmp_path / "out", jobs=1).passed
    assert caplog.text.count("read it as Windows-949") == 2


def test_a_last_letter_that_is_cut_short_does_not_spoil_the_rest_of_utf_8():
    assert decode_text("左手 右手 ".encode() + b"\xe5", None, legacy=True) == "左手 右手 \ufffd"


def test_a_guessed_code_page_is_noted(tmp_path):
    bvh(tmp_path, "头部")
    assert "code_page" not in [note.id for note in npckit.load(tmp_path / "take.bvh").notes]
    save_again(tmp_path, "gbk", "\n", unchanged)
    (note,) = (n for n in npckit.load(tmp_path / "take.bvh").notes if n.id == "code_page")
    assert (note.level, "GBK" in note.message) == ("guess", True)


def test_a_code_page_in_a_comment_does_no_harm(tmp_path):
    path = put(tmp_path, "a.toml", "# 店主\nmodel.file = 'a.glb'".encode("gbk"))
    assert read_recipe(path).keys.model.file == "a.glb"
