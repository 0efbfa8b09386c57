import hashlib
import json
import shutil
from pathlib import Path

import PIL.Image
import pytest

from npckit import formats
from npckit.checks import check
from npckit.core.character import Character
from npckit.pipeline.builds.batch import build
from support.figures import SPEED, box
from support.workshop import STATUE, Workshop, contents, manifest_of

HERO = """finish = false
model = { file = "body.glb", height = 0.9, facing = "-Z" }
clips.Walk = { file = "moves.glb", take = "Stroll", loop = true }
props.staff = { file = "staff.glb", joint = "hand.r" }
sockets.staff.joint = "hand.r"
tint = { color = "#9caf88", replace = "#cbcbcb" }
credits = [{ title = "<b>Boxes</b>", author = "A. Maker", license_file = "LICENSE.txt" }]
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("店 shop"))
    shop.save("staff.glb", Character("staff", meshes=(box("Pole", (0, 0, 0), (0.02, 2, 0.02)),)))
    (shop.home / "LICENSE.txt").write_bytes("© Maker\r\n```\r\nUse freely.".encode("cp1252"))
    outcome = shop.build(HERO)
    assert outcome.status == "built", outcome
    return shop


def test_the_manifest_has_the_hash_of_every_input_and_output(built):
    manifest, files = manifest_of(built.out / "hero"), contents(built.out / "hero")
    del files["manifest.json"]
    assert manifest["status"] == "validated"
    assert {file["path"]: file["sha256"] for file in manifest["inputs"]} == contents(built.home)
    assert {file["path"]: file["sha256"] for file in manifest["outputs"]} == files
    assert {"hero.glb", "portrait.png", "report.html", "CREDITS.md"} < set(files)
    assert {mask["path"] for mask in manifest["tint_masks"]} == {f for f in files if "mask" in f}
    assert PIL.Image.open(built.out / "hero" / "portrait.png").size == (256, 320)


def test_the_manifest_says_which_take_became_which_clip_and_what_was_guessed(built):
    manifest = manifest_of(built.out / "hero")
    (clip,) = manifest["clips"]
    facts = [clip[key] for key in ("name", "file", "take", "origin", "kind", "guessed")]
    assert facts == ["Walk", "moves.glb", "Stroll", "authored", "walk", ["kind"]]
    assert any("guessed Walk (walk, loops)" in note["message"] for note in manifest["notes"])
    assert manifest["height"] == pytest.approx(0.9, abs=1e-4)
    assert manifest["bounds"][1][1] > 1.5  # the staff


def test_a_later_check_of_the_glb_agrees_with_the_build(built):
    character = formats.load(built.out / "hero" / "hero.glb")
    (walk,) = character.clips
    assert (walk.kind, walk.loop) == ("walk", True)
    assert walk.speed == pytest.approx(SPEED * 0.9 / 1.8, rel=0.01)
    assert walk.direction == pytest.approx((0, -1), abs=0.01)
    later = [gate.to_dict() for gate in check(character).gates if gate.clip]
    assert later == [gate for gate in manifest_of(built.out / "hero")["gates"] if gate["clip"]]


def test_the_credits_carry_the_licence_and_keep_text_as_text(built):
    page = (built.out / "hero" / "CREDITS.md").read_text(encoding="utf-8")
    assert "## \\<b\\>Boxes\\</b\\>\n\n- Author: A. Maker" in page
    assert "````text\n© Maker\n```\nUse freely.\n````" in page


def test_the_bytes_are_the_same_wherever_and_however_it_is_built(built, tmp_path, monkeypatch):
    shutil.copytree(built.home, tmp_path / "moved")
    (tmp_path / "moved" / "other.toml").write_text("nonsense")
    monkeypatch.chdir(tmp_path)
    result = build("moved", "elsewhere", jobs=2)
    assert [outcome.status for outcome in result.outcomes] == ["built", "error"]
    assert contents(Path("elsewhere/hero")) == contents(built.out / "hero")


def test_an_unchanged_build_gives_the_same_gates_and_notes(shop):
    first, second = shop.build(STATUE), shop.build()
    assert first.gates
    assert (second.status, second.gates, second.notes) == ("unchanged", first.gates, first.notes)


def test_a_failure_records_no_path_of_this_machine(shop):
    shop.build(f"model.file = '{shop.home / 'body.glb'}'\nclips.Go.file = 'moves.glb'")
    manifest = manifest_of(shop.out / "hero.attempt")
    assert manifest["error"] == 'hero.toml, clips.Go.take: moves.glb: there is no clip "Go"'
    assert shop.root.name not in json.dumps(manifest)


def test_a_dry_run_finds_errors_and_writes_nothing(shop):
    assert shop.build(STATUE, dry_run=True).status == "ready"
    assert shop.build(STATUE + "clips.Go = {}", dry_run=True).status == "error"
    assert not shop.out.exists()
    shop.build(STATUE)
    assert shop.build(dry_run=True).status == "unchanged"


def test_the_index_shows_the_whole_cast_whichever_run_built_it(shop):
    shop.build(STATUE)
    failing = shop.write(STATUE + "check.limits.triangles = 10", "heavy.toml")
    result = build([failing, shop.write("[", "typo.toml")], shop.out)
    page = result.index.read_text(encoding="utf-8")
    for text in ("hero/report.html", "heavy.attempt/report.html", "failed: triangles", "TOML"):
        assert text in page
    assert json.loads(json.dumps(result.to_dict()))["passed"] is False


def test_a_gltf_prop_brings_its_buffer_and_texture_into_the_manifest(corpus, shop):
    kaykit = (corpus / "kaykit").as_posix()
    outcome = shop.build(f"""finish = false
    model = {{ file = "{kaykit}/characters/Mage.glb", height = 1.8, drop = ["Mage_Hat"] }}
    clips.Idle = {{ file = "{kaykit}/animations/Rig_Medium_General.glb", take = "Idle_A" }}
    props.staff = {{ file = "{kaykit}/props/staff.gltf", joint = "handslot.r" }}
    tint = {{ color = "#f0e3c8", keep = ["*_Head"] }}
    """)
    assert outcome.status == "built", outcome
    inputs = manifest_of(outcome.folder)["inputs"]
    assert {"staff.bin", "mage_texture.png"} < {Path(file["path"]).name for file in inputs}
    for file in inputs:
        assert hashlib.sha256((shop.home / file["path"]).read_bytes()).hexdigest() == file["sha256"]
