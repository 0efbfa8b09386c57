import os
from dataclasses import replace

import pytest

from npckit.pipeline.builds import cache
from support.figures import biped
from support.workshop import STATUE, contents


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
        assert contents(shop.out) == before
