import os
from dataclasses import replace

import pytest

from npckit import formats
from npckit.pipeline.builds import cache
from support.figures import biped
from support.texts import png
from support.workshop import STATUE, contents

BUILT_ONCE = ["built", "unchanged"]


def test_new_dates_alone_rebuild_and_rewrite_nothing(shop):
    shop.build(STATUE)
    for path in shop.out.rglob("*"):
        os.utime(path, (1, 1))
    shop.save("body.glb", biped())
    assert shop.build(STATUE).status == "unchanged"
    assert {(shop.out / name).stat().st_mtime for name in contents(shop.out)} == {1}
    assert shop.build(force=True).status == "built"


def test_a_changed_model_base_or_version_rebuilds(shop, monkeypatch):
    shop.write("finish = true", "_base.toml")
    shop.build('extends = "_base.toml"\n' + STATUE)
    shop.save("body.glb", replace(biped(), meshes=biped().meshes[1:]))
    assert shop.build().status == "built"
    shop.write("finish = false", "_base.toml")
    assert shop.build().status == "built"
    monkeypatch.setattr(cache, "__version__", "99")
    assert shop.build().status == "built"


def test_a_file_that_was_looked_for_and_now_exists_rebuilds(shop):
    if (shop.home / "BODY.glb").exists():
        pytest.skip("this file system ignores letter case")
    shop.build(STATUE.replace("body", "BODY"))
    assert shop.build().status == "unchanged"
    shop.save("BODY.glb", replace(biped(), meshes=biped().meshes[1:]))
    assert shop.build().status == "built"


@pytest.mark.parametrize("name", ["hero.glb", "report.html", "CREDITS.md", "manifest.json"])
def test_an_output_that_was_changed_or_deleted_is_made_again(shop, name):
    path = shop.build(STATUE).folder / name
    before = contents(shop.out)
    data = path.read_bytes()
    edited = data.replace(b'"+Z"', b'"-Z"') if name == "manifest.json" else data + b" "
    for tamper in (lambda: path.write_bytes(edited), lambda: path.write_bytes(b""), path.unlink):
        tamper()
        assert shop.build().status == "built"
        assert {n: h for n, h in contents(shop.out).items() if not n.endswith(".kept")} == before
    copies = {copy.name: copy.read_bytes() for copy in path.parent.glob("*.kept")}
    assert copies == {f"{name}.kept": edited, f"{name}.2.kept": b""}


@pytest.mark.parametrize(
    ("stated", "added"),
    [
        ("skin.png", "SKIN.png"),
        ("skin.png", "Textures/Skin.PNG"),
        ("Art\\peau\u00e9.png", "art/peaue\u0301.png"),
    ],
)
def test_l8_a_missing_file_that_turns_up_in_another_spelling_rebuilds(shop, stated, added):
    shop.write(f"newmtl skin\nmap_Kd {stated}", "box.mtl")
    corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nusemtl skin\n"
    shop.write(f"mtllib box.mtl\n{corners}f 1/1 2/1 3/1\nf 1/1 3/1 4/1\n", "box.obj")
    assert [shop.build("model.file = 'box.obj'").status, shop.build().status] == BUILT_ONCE
    (shop.home / added).parent.mkdir(exist_ok=True)
    (shop.home / added).write_bytes(png((200, 0, 0)))
    assert [shop.build().status, shop.build().status] == BUILT_ONCE
    assert formats.load(shop.out / "hero/hero.glb").meshes[0].material.textures
