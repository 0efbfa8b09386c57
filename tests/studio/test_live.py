"""A workspace follows its files. The tests share one, and its worker process."""

import json
import sys
import time
from contextlib import closing
from dataclasses import replace

import pytest

pytest.importorskip("watchfiles")

from npckit.studio.workspace import Workspace
from support.figures import biped
from support.packs import PackFolder
from support.workshop import STATUE, Workshop, contents


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("project"))
    (shop.home / "moves.glb").unlink()
    shop.write(STATUE, "bystander.toml")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NPCKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield shop


@pytest.fixture(scope="module")
def workspace(shop):
    with closing(Workspace(shop.home)) as workspace:
        workspace.start()
        assert workspace.wait(120)
        yield workspace


@pytest.fixture
def after(workspace):
    """The member `id`, once it is at rest and `condition` holds. Nobody else may be rebuilt."""
    seen = set()
    unsubscribe = workspace.subscribe(lambda: seen.add(workspace.members["bystander"].busy))

    def wait(id, condition=lambda member: True):
        until(lambda: (m := workspace.members.get(id)) and not m.busy and condition(m))
        return workspace.members[id]

    yield wait
    unsubscribe()
    assert seen == {False}


def tall(metres):
    return lambda member: member.figures and member.figures.height == pytest.approx(metres)


def test_a_second_start_finds_the_builds_and_neither_wrote_under_the_path(shop, workspace):
    assert sorted(path.name for path in shop.root.rglob("*")) == [
        *("body.glb", "bystander.toml", "recipes")
    ]
    before = contents(shop.root)
    with closing(Workspace(shop.home)) as second:
        member = second.members["bystander"]
        assert not second.progress.busy
        assert second.checked(member).gates == workspace.checked(member).gates
    assert contents(shop.root) == before


def test_a_recipe_is_followed_from_its_making_to_its_deletion(shop, workspace, after):
    base = '[model]\nfile = "body.glb"\nkeep_clips = []\nheight = {}\n'
    recipe = 'extends = "../common/base.toml"\n'
    file = shop.write(recipe)
    assert not after("hero", lambda m: m.error).ready

    shop.write(base.format(1.5), "../common/base.toml")  # outside the path, in a new folder
    after("hero", lambda m: "body.glb" in str(m.error))
    shop.save("../common/body.glb", biped())
    good = after("hero", tall(1.5))
    assert good.error is None

    shop.write("[[[")
    broken = after("hero", lambda m: m.error)
    assert (broken.status, broken.outdated, broken.revision) == ("error", True, good.revision)
    assert broken.portrait == good.portrait
    assert workspace.checked(broken).height == pytest.approx(1.5)

    shop.write(recipe + 'check.required_clips = ["Dance"]')
    failed = after("hero", lambda m: m.status == "fail")
    assert workspace.checked(failed).passed
    assert not workspace.checked(workspace.members["hero.attempt"]).passed

    shop.write(recipe)
    shop.write(base.format(1.2), "../common/base.toml")
    assert after("hero", lambda m: tall(1.2)(m) and not m.error).revision > good.revision
    assert "hero.attempt" not in workspace.members

    file.unlink()
    until(lambda: "hero" not in workspace.members)


def test_a_controller_is_an_input(shop, after):
    shop.write("[states", "brain.toml")
    shop.write(STATUE + 'controller.file = "brain.toml"', "thinker.toml")
    first = after("thinker", lambda m: m.error)
    assert "brain.toml" in str(first.error)
    shop.write("nonsense = 1", "brain.toml")
    assert "brain.toml" in str(after("thinker", lambda m: str(m.error) != str(first.error)).error)


def test_a_damaged_model_keeps_its_last_good_state(shop, workspace, after):
    body = replace(biped(), clips=())
    shop.save("club.glb", body)
    shop.write(STATUE + 'props.club = { file = "club.glb", joint = "none" }', "armed.toml")
    good = after("club.glb")
    assert (good.kind, good.error) == ("prop", None)
    (shop.home / "club.glb").write_bytes(b"glTF")
    damaged = after("club.glb", lambda m: m.error)
    assert workspace.character(damaged).triangle_count == body.triangle_count
    shop.save("club.glb", replace(body, meshes=body.meshes[:1]))
    mended = after("club.glb", lambda m: not m.error)
    assert len(workspace.character(mended).meshes) == 1
    assert mended.revision > good.revision


def test_no_generator_is_started(shop, after):
    trace = shop.root / "it ran"
    command = json.dumps([sys.executable, "-c", "import sys; open(sys.argv[1], 'w')", str(trace)])
    shop.write(
        f"generators.mesh.command = {command[:-1]}, '{{output}}']\n"
        'model = { file = "made.glb", job = { generator = "mesh" } }',
        "dreamt.toml",
    )
    assert "--generate" in str(after("dreamt").error)
    assert not trace.exists()


def test_a_pack_is_read_again_and_a_broken_one_is_not_taken(shop, workspace, after):
    pack = PackFolder(shop.root / "town")
    pack.part("body/plain")
    pack.preset("smith")
    shop.write('model = { file = "../town", preset = "town:baker" }', "baker.toml")
    assert "baker" in str(after("baker").error)
    assert list(workspace.pack.presets) == ["town:smith"]
    file = pack.preset("guard")
    until(lambda: "town:guard" in workspace.pack.presets)
    file.write_text("{")
    until(lambda: workspace.error)
    assert "town:guard" in workspace.pack.presets
    file.unlink()
    until(lambda: not workspace.error and "town:guard" not in workspace.pack.presets)


def test_a_dropped_model_reads_only_what_was_dropped_with_it(workspace, after):
    shape = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl red\nf 1 2 3\n"
    paint = b"newmtl red\nKd 1 0 0\n"
    (member,) = workspace.drop({"flag.obj": b"mtllib flag.mtl\n" + shape, "flag.mtl": paint})
    assert workspace.character(after(member.id)).meshes[0].material.name == "red"
    elsewhere = f"../{member.source.parent.name}/flag.mtl"
    (member,) = workspace.drop({"flag.obj": f"mtllib {elsewhere}\n".encode() + shape})
    assert "not dropped with it" in str(after(member.id).error)


def test_with_no_path_the_demo_cast_is_modelled_once(tmp_path, monkeypatch):
    monkeypatch.setenv("NPCKIT_CACHE", str(tmp_path))
    with closing(Workspace(None)) as first:
        first.start()
        assert first.progress.busy
        until(lambda: "wizard" in first.members)
    with closing(Workspace(None)) as second:
        assert second.root.is_relative_to(tmp_path)
        assert list(second.members) == list(first.members)
        assert "town:wizard" in second.pack.presets
