"""What a workspace finds, opens and saves, with no work in the background."""

import os
import shutil
from contextlib import ExitStack, closing

import pytest

pytest.importorskip("watchfiles")

from npckit import NpckitError
from npckit.studio.workspace import Workspace, drops
from npckit.studio.workspace.blobs import Blobs
from npckit.studio.workspace.saving import typed_name
from npckit.studio.workspace.watching import Hashes
from support import needs
from support.figures import biped
from support.packs import PackFolder
from support.workshop import STATUE, Workshop


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path / "project")


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setenv("NPCKIT_CACHE", str(tmp_path / "cache"))
    with ExitStack() as stack:
        yield lambda path: stack.enter_context(closing(Workspace(path)))


def test_a_model_can_be_shown_before_it_is_checked(shop, opened):
    workspace = opened(shop.home / "body.glb")
    (member,) = workspace.members.values()
    assert (workspace.kind, workspace.root, member.name) == ("file", shop.home, "body")
    assert [clip.name for clip in workspace.character(member).clips] == ["Idle", "Walk"]
    assert workspace.checked(member).passed


def test_a_missing_path_suggests_its_neighbour(shop, opened):
    with pytest.raises(NpckitError, match=r'did you mean "body\.glb"'):
        opened(shop.home / "bodi.glb")


def test_recipes_and_their_props_are_listed_but_not_their_inputs(shop, opened):
    shop.write(STATUE, "_base.toml")
    shop.write('extends = "_base.toml"\n[controller]\nfile = "brain.toml"')
    shop.write('\ufeff{"model": {"file": "body.glb"},} // a twin', "hero.json")
    shop.write(STATUE + 'props.club = { file = "moves.glb", joint = "Hips" }', "守卫 2.toml")
    shop.write("[model\nfile = ", "broken.toml")
    shop.write("[states.idle]", "brain.toml")
    shop.write('{"name": "game"}', "package.json")
    workspace = opened(shop.home)
    members = workspace.members
    assert workspace.kind == "recipes"
    assert list(members) == ["broken", "hero", "hero.toml", "守卫 2", "moves.glb"]
    assert members["moves.glb"].kind == "prop"
    assert members["hero.toml"].controller_source == shop.home / "brain.toml"
    with pytest.raises(NpckitError, match="not built yet"):
        workspace.character(members["hero"])
    assert list(opened(shop.home / "守卫 2.toml").members) == ["守卫 2", "moves.glb"]


def test_a_first_recipe_hides_only_what_it_stands_for(shop, opened):
    shop.save("more/rock.glb", biped())
    assert list(opened(shop.home).members) == ["body.glb", "moves.glb", "more/rock.glb"]

    shop.write('model = { file = "../Body.glb", keep_clips = [] }', "bases/common.toml")
    shop.out = shop.home / "out"
    shop.build('extends = "bases/common.toml"')
    shop.write("[model", "more/rock.toml")
    assert list(opened(shop.home).members) == ["hero", "moves.glb", "more/rock"]


def test_a_recipe_tells_its_preset_and_outfit(shop, opened):
    PackFolder(shop.home / "town").preset("smith")
    shop.write('model = { file = "town", preset = "town:smith", outfit = "work" }')
    hero = opened(shop.home).members["hero"]
    assert (hero.preset, hero.outfit) == ("town:smith", "work")


@pytest.mark.parametrize("text", [" ", "folk/", "/a", "a?.glb", "a\tb", "C:\\a", "长" * 99])
def test_a_typed_name_must_suit_every_system(text):
    assert typed_name(" folk\\守卫 2.glb ", example="") == "folk/守卫 2.glb"
    with pytest.raises(NpckitError, match="is no file name"):
        typed_name(text, example="hero.glb")


def test_builds_are_shown_with_their_own_gates_and_a_failed_attempt(shop, opened):
    shop.build(STATUE + '[[credits]]\ntitle = "Body"')
    for path in (shop.out, shop.out / "hero"):
        workspace = opened(path)
        hero = workspace.members["hero"]
        assert (workspace.kind, hero.busy, hero.credits[0].title) == ("build", False, "Body")
        picture = workspace.published(hero.portrait.removeprefix("/blob/"))
        assert picture == (shop.out / "hero/portrait.png").read_bytes()

    assert shop.build(STATUE + 'check.required_clips = ["Dance"]').status == "failed"
    workspace = opened(shop.out)
    hero, attempt = workspace.members.values()
    assert (hero.status, hero.outdated) == ("fail", True)
    assert "Dance" in str(hero.error)
    assert workspace.checked(hero).passed
    assert not workspace.checked(attempt).passed
    (alone,) = opened(shop.out / "hero.attempt").members.values()
    assert (alone.status, alone.ready, alone.outdated) == ("fail", True, False)


def test_a_pack_is_told_by_its_settings_only_beside_its_folders(shop, opened):
    shop.write(STATUE, "wardrobe.toml")  # the recipe of a piece of furniture
    assert opened(shop.home).kind == "recipes"
    PackFolder(shop.root / "town").settings()
    assert opened(shop.root / "town").kind == "pack"


def test_a_project_is_searched_for_all_that_it_holds(shop, opened):
    shop.build(STATUE)
    PackFolder(shop.root / "town").preset("smith")
    for folder in ("art/heroes", ".git", "node_modules"):
        (shop.root / folder).mkdir(parents=True)
        shutil.copy(shop.home / "body.glb", shop.root / folder / "Knight.GLB")
    workspace = opened(shop.root)
    assert workspace.kind == "folder"
    assert list(workspace.members) == [
        "art/heroes/Knight.GLB",
        "out/hero",
        "recipes/hero",
        "recipes/moves.glb",
    ]
    assert list(workspace.pack.presets) == ["town:smith"]
    pack = opened(shop.root / "town")
    assert (pack.kind, list(pack.members)) == ("pack", ["town:smith"])


def test_a_save_never_replaces_another_programs_change(shop, opened):
    file = shop.write(STATUE)
    workspace = opened(shop.home)
    first = workspace.open(file)
    second = workspace.save(first, b"# one")
    with pytest.raises(NpckitError, match="changed after it was opened"):
        workspace.save(first, b"# two")
    assert file.read_bytes() == b"# one"
    file.unlink()
    with pytest.raises(NpckitError, match="was deleted"):
        workspace.save(second, b"# two")
    workspace.save_new("new/a.toml", b"a")
    for name in ("new/a.toml", "new/A.TOML", "nul.toml"):
        with pytest.raises(NpckitError, match="choose another"):
            workspace.save_new(name, b"b")
    assert (shop.home / "new/a.toml").read_bytes() == b"a"


@needs.posix
def test_nothing_outside_the_path_is_opened_or_written(shop, opened):
    outside = shop.write("mine", "../private/notes.toml")
    (shop.home / "link").symlink_to(outside.parent)
    workspace = opened(shop.home)
    for folder in ("../private", "link", outside.parent):
        with pytest.raises(NpckitError, match="opens only"):
            workspace.open(f"{folder}/notes.toml")
        with pytest.raises(NpckitError, match="writes only"):
            workspace.save_new(f"{folder}/new.toml", b"")
    with pytest.raises(NpckitError, match="writes only"):
        workspace.save(opened(outside.parent).open(outside), b"")
    assert [file.read_text() for file in outside.parent.iterdir()] == ["mine"]


def test_drops_stay_in_scratch_and_within_the_limit(shop, opened, monkeypatch):
    workspace = opened(shop.home)
    for name in ("../../a.glb", "C:\\b.glb", "con.glb", "..", "长" * 200 + ".glb"):
        (member,) = workspace.drop({name: b"x"})
        assert member.source.resolve().parent.parent == workspace.scratch.resolve() / "dropped"
        workspace.forget(member)
        assert member.id not in workspace.members
        assert not member.source.exists()
    monkeypatch.setattr(drops, "LIMIT", 10)
    for files, cause in [
        ({"a.gltf": b"123456", "a.bin": b"123456"}, "at most"),
        ({"a.glb": b"", "A.GLB": b""}, "same name"),
        ({"a.png": b"", "b.png": b""}, "none of the files"),
    ]:
        with pytest.raises(NpckitError, match=cause):
            workspace.drop(files)
    workspace.close()
    assert not workspace.scratch.exists()


def test_blobs_are_bounded_but_portraits_stay():
    blobs = Blobs(limit=10)
    urls = [blobs.pin("hero", b"face"), *(blobs.add(bytes([n]) * 4, ".glb") for n in range(3))]
    face, oldest, _, newest = (url.removeprefix("/blob/") for url in urls)
    assert (blobs.get(face), blobs.get(newest)) == (b"face", b"\2" * 4)
    with pytest.raises(KeyError):
        blobs.get(oldest)


def test_a_build_whose_model_was_swapped_does_not_show_its_pass(shop, opened):
    shutil.copy(shop.home / "body.glb", shop.build(STATUE).folder / "hero.glb")
    hero = opened(shop.out).members["hero"]
    assert hero.status == "error"
    assert "not the file that its build wrote" in str(hero.error)


def test_a_missing_input_is_watched_for_in_any_spelling(tmp_path):
    reads = {tmp_path / "art/skin.png": None}
    assert not Hashes().changes(reads)
    (tmp_path / "Art").mkdir()
    (tmp_path / "Art/SKIN.png").write_bytes(b"1")
    os.utime(tmp_path / "Art/SKIN.png", (1, 1))  # long since settled
    assert Hashes().changes(reads)
