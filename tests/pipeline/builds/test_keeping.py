"""A build loses nothing of the user's, and says what it leaves out."""

from functools import partial

import pytest

import npckit
from npckit.cli import main
from support import kills
from support.workshop import STATUE, contents, manifest_of

CHANGED = STATUE + "sockets.hand.joint = 'hand.r'\n"
TINTED = STATUE + "tint = { color = '#f00', replace = '#cbcbcb' }\n"
TOO_HEAVY = STATUE + "check.limits.triangles = 10\n"


def said(outcome, id="kept"):
    return " ".join(note.message for note in outcome.notes if note.id == id)


def texts(folder):
    return {path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_l7_an_edited_controller_survives_is_named_and_is_not_the_builds(shop, capsys):
    controller = shop.build("model.file = 'body.glb'").folder / "controller.json"
    proven = controller.read_bytes()
    controller.write_bytes(edited := proven.replace(b'"fade": 0.2', b'"fade": 0.9'))
    assert main(["build", str(shop.home / "hero.toml"), "-o", str(shop.out)]) == 0
    assert "kept them as controller.json.kept" in capsys.readouterr().err
    assert controller.read_bytes() == proven != edited
    assert controller.with_name("controller.json.kept").read_bytes() == edited
    assert "kept" not in str(manifest_of(controller.parent)["outputs"])


def test_l7_a_mask_of_the_users_keeps_its_name_until_a_build_needs_that(shop):
    mask = shop.build(STATUE).folder / "tint_mask.png"
    mask.write_bytes(b"mine")
    (mask.parent / "hero.glb.meta").write_text("an engine's")
    outcome = shop.build(CHANGED)
    assert (outcome.status, mask.read_bytes()) == ("built", b"mine")
    assert said(outcome).startswith("kept your tint_mask.png, which")
    assert "tint_mask.png.kept" in said(shop.build(TINTED))
    assert mask.with_name("tint_mask.png.kept").read_bytes() == b"mine"
    assert mask.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("then", [STATUE, CHANGED, TOO_HEAVY], ids=["as before", "new", "fails"])
def test_an_edit_in_a_failed_attempt_survives_too(shop, then):
    (shop.build(STATUE).folder / "hero.glb").with_name("hero.glb.kept").write_bytes(b"older")
    (shop.build(TOO_HEAVY).folder / "hero.glb").write_bytes(b"mine")
    outcome = shop.build(then)
    assert {b"older", b"mine"} <= texts(shop.out)
    copy = next(p for p in outcome.folder.glob("*.kept") if p.read_bytes() == b"mine")
    assert copy.name in said(outcome)


def test_no_kill_loses_an_edit(shop):
    folder = shop.build(STATUE).folder
    (folder / "hero.glb").write_bytes(b"my model")
    (folder / "tint_mask.png").write_bytes(b"my mask")
    (shop.build(TOO_HEAVY).folder / "report.html").write_bytes(b"my report")
    run = partial(npckit.build, shop.write(CHANGED))
    killed, finished = kills.killed(run, shop.out, shop.root / "killed")
    shop.write(STATUE + "clips.Go = {}")  # an error, which recovers without the time of a build
    for out in (*killed, finished):
        assert not run(out).passed
        assert {b"my model", b"my mask", b"my report"} <= texts(out)
        assert not (out / "hero.previous").exists()


def test_the_line_ends_that_git_gives_are_no_edit(shop):
    folder = shop.build(STATUE).folder
    for path in (*folder.glob("*.json"), *folder.glob("*.md"), *shop.out.rglob("*.html")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert shop.build().status == "unchanged"
    assert shop.build(CHANGED).status == "built"
    assert not list(shop.out.rglob("*.kept"))


def test_an_edited_index_is_kept(shop, caplog):
    shop.build(STATUE)
    index = shop.out / "index.html"
    index.write_bytes(edited := index.read_bytes().replace(b"hero<", b"My hero<"))
    shop.build()
    assert (shop.out / "index.html.kept").read_bytes() == edited != index.read_bytes()
    assert "index.html.kept" in caplog.text


def test_the_demo_does_not_replace_the_build_of_another_recipe(shop):
    npckit.build(shop.write(STATUE, "mage.toml"), shop.out)
    before = contents(shop.out / "mage")
    with pytest.raises(npckit.NpckitError, match="which the demo will not replace"):
        npckit.demo(shop.out)
    assert contents(shop.out / "mage") == before


@pytest.mark.parametrize(
    ("more", "level", "names"),
    [
        ("", "warning", "Idle, Walk"),
        ("clips.Wait.take = 'Idle'", "warning", "Walk"),
        ("clips.Walk = false", "warning", "Idle"),
        ("model.keep_clips = ['W*']", "info", "Idle"),
        ("model.keep_clips = ['*']", None, None),
    ],
)
def test_l6_a_build_names_the_clips_that_it_leaves_out(shop, more, level, names):
    recipe = f"model.file = 'body.glb'\nclips.Rest.file = 'moves.glb'\n{more}"
    notes = [n for n in shop.build(recipe, dry_run=True).notes if n.id == "clips_left_out"]
    assert [note.level for note in notes] == [level] * bool(level)
    assert all(f': {names}; `keep_clips = ["*"]`' in note.message for note in notes)
