"""`animate`, from a mesh or a rig to a move set."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import npckit
from npckit.cli import main
from npckit.core.attribution import notices
from npckit.core.surface import Surface
from npckit.motion.library.own import own_packs
from npckit.pipeline.animating import filling
from support import bodies, creatures, figures, manual_files

GROUND = {"Idle", "Walk", "Run", "Walk_Back", "Strafe_Left", "Strafe_Right", "Turn_Left"}
GROUND |= {"Turn_Right", "Jump", "Attack", "Hit", "Death"}


def sources(character):
    return {n.where: n.message.split(" is ", 1)[1] for n in character.notes if n.id == "added"}


@pytest.fixture
def no_packs(tmp_path, monkeypatch):
    monkeypatch.delenv("NPCKIT_LIBRARY", raising=False)
    monkeypatch.setenv("NPCKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def fox(corpus):
    return npckit.rig(corpus / "static/mesh2motion/model-fox.glb")


def test_a_bare_human_gets_forty_clips_that_pass_and_their_credits(corpus, tmp_path, capsys):
    mesh, file = corpus / "static/mesh2motion/human-a-pose.glb", tmp_path / "man.glb"
    assert main(["animate", str(mesh), "-o", str(file), "--offline", "--json"]) == 0
    report, man = json.loads(capsys.readouterr().out), npckit.load(file)
    names = {clip.name for clip in man.clips}
    assert len(names) >= 40 and names >= GROUND
    assert {clip["name"] for clip in report["clips"]} == names
    assert npckit.check(man, strict=True).passed
    assert man.clip("Strafe_Left").direction[0] > 0.9
    assert man.clip("Run").speed > 2 * man.clip("Walk").speed > 1.6
    assert len(man.clip("Walk").events) == 2 and len(man.clip("Attack").events) >= 1
    assert "Quaternius. CC0-1.0" in notices(man)[-1]
    assert "Quaternius. CC0-1.0" in (tmp_path / "CREDITS.md").read_text()


@pytest.mark.parametrize(
    ("mesh", "borrowed", "present", "absent"),
    [
        ("dragon", {"Walk": "dragon/Walk", "Fly": "dragon/Fly Flap"}, {"Glide", "Attack"}, set()),
        ("shark", {"Swim": "shark/Swim Horizontal"}, {"Idle", "Death"}, {"Walk", "Strafe_Left"}),
    ],
)
def test_a_creature_gets_what_its_body_can_do(corpus, mesh, borrowed, present, absent):
    creature = npckit.animate(corpus / f"static/mesh2motion/model-{mesh}.glb", offline=True)
    assert borrowed.items() <= sources(creature).items()
    assert present <= sources(creature).keys() and absent.isdisjoint(sources(creature))
    assert npckit.check(creature).passed


def test_offline_and_with_no_packs_the_set_is_generated(no_packs, capsys):
    npckit.save(bodies.make("quadruped", 1)[0], "dog.glb")
    assert main(["animate", "dog.glb", "-o", "out/dog.glb", "--offline"]) == 0
    out, error = capsys.readouterr()
    assert "all the new clips are generated" in error and "Strafe_Left" in out
    dog = npckit.load("out/dog.glb")
    assert {clip.name for clip in dog.clips} >= GROUND
    assert npckit.check(dog, strict=True).passed
    assert not Path("out/CREDITS.md").exists()


def test_a_clip_is_taken_by_its_role_its_name_or_its_pack(fox):
    wishes = ["walk", "Yap=Bark", "horse/Rear", "Back=Walk_Back"]
    made = npckit.animate(fox, clips=wishes, mirror=["Yap"], offline=True)
    assert sources(made) == {
        "Walk": "fox/Walk",
        "Back": "made from Walk",
        "Yap": "fox/Bark",
        "Rear": "horse/Rear",
        "Yap_Mirrored": "Yap, mirrored",
    }
    assert [clip.name for clip in made.clips] == list(sources(made))
    assert len(notices(made)) == 2


def test_a_pack_can_be_preferred(fox):
    made = npckit.animate(fox, clips=["Walk"], pack="horse", offline=True)
    assert sources(made) == {"Walk": "horse/Walk"}


def test_a_borrowed_walk_keeps_the_pace_of_its_new_size(fox):
    big, small = (
        npckit.animate(fox, clips=["Walk"], height=height, offline=True).clip("Walk")
        for height in (1.0, 0.1)
    )
    assert big.duration == pytest.approx(1.0, abs=0.05)
    assert small.duration < 0.85 * big.duration and small.speed > 0.115 * big.speed


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"clips": ["Wlak"]}, 'no clip "Wlak"\n  did you mean "Walk"'),
        ({"clips": ["Glide"]}, 'this body cannot do "Glide"'),
        ({"clips": ["Walk=Run", "Walk"]}, '"Walk" is asked for twice'),
        ({"pack": "shark"}, "another kind of body"),
        ({"pack": "fix"}, 'did you mean "fox"'),
        ({"library": "nowhere"}, "nowhere: there is no such folder"),
        ({"library": "."}, "there is no clip in this folder"),
    ],
)
def test_a_wish_that_cannot_be_met_writes_nothing(no_packs, options, said):
    with pytest.raises(npckit.NpckitError, match=said):
        npckit.animate(creatures.ox(), "ox.glb", offline=True, **options)
    assert not Path("ox.glb").exists()


def test_the_models_own_clips_stay_and_come_first(no_packs):
    rough = manual_files.rough()
    walk = replace(rough.clip("Walk"), name="Armature|Walking")
    model = replace(rough, clips=(rough.clip("Idle"), walk))
    made = npckit.animate(model, clips=["Idle", "Walk", "Walk_Back"], offline=True)
    assert made.clips[:2] == model.clips
    assert sources(made) == {"Walk": "model/Armature|Walking", "Walk_Back": "made from Walk"}
    assert npckit.check(made, clips=["Walk", "Walk_Back"], strict=True).passed


@pytest.mark.parametrize("idle", ["Idle", "Armature|Idle", "Bored_Idle_Alt"])
@pytest.mark.parametrize("clips", [["Hit"], ["Idle", "Hit"]])
def test_an_action_passes_whichever_idle_the_file_ends_up_with(no_packs, idle, clips):
    sunk = figures.move("root", [0, 1], [(0, -0.01, 0)] * 2)
    own = replace(figures.idle(), name=idle, channels=(*figures.idle().channels, sunk))
    made = npckit.animate(replace(figures.biped(), clips=(own,)), clips=clips, offline=True)
    assert made.clips[0] is own and made.clip("Hit").origin == "generated"
    assert npckit.check(made, clips=["Hit"], strict=True).passed


def test_an_own_clip_that_is_asked_for_by_name_stays_as_it_is(no_packs):
    rough = manual_files.rough()
    limp = replace(rough.clip("Walk"), name="Limp")
    made = npckit.animate(replace(rough, clips=(limp,)), clips=["Limp"], offline=True)
    assert made.clips == (limp,) and sources(made) == {}


def test_a_file_of_the_users_library_is_not_overwritten(no_packs):
    npckit.save(manual_files.rough(), "clips/moves.glb")
    before = Path("clips/moves.glb").read_bytes()
    with pytest.raises(npckit.NpckitError, match="this is an input"):
        npckit.animate(figures.biped(), "clips/moves.glb", library="clips", offline=True)
    assert Path("clips/moves.glb").read_bytes() == before


def test_a_second_run_adds_nothing(no_packs):
    first = npckit.animate(creatures.ox(), "a.glb", clips=["Idle", "Attack"], offline=True)
    second = npckit.animate("a.glb", "b.glb", clips=["Idle", "Attack"], offline=True)
    assert sources(second) == {}
    before, after = (Surface.welded(c).vertices(c.clip("Attack"), [0.4]) for c in (first, second))
    assert np.allclose(before, after, atol=1e-5)


def test_a_folder_of_the_users_own_comes_before_the_library(corpus, tmp_path):
    folder = tmp_path / "my clips" / "mocap"
    folder.mkdir(parents=True)
    (folder / "Walking.bvh").write_text(manual_files.capture())
    (folder / "broken.fbx").write_text("half a download")
    model = replace(figures.biped(), clips=())
    made = npckit.animate(model, clips=["Idle", "Walk"], library=folder.parent, offline=True)
    assert sources(made) == {"Idle": "human/Idle_Loop", "Walk": "Walking/Walking"}


@pytest.mark.parametrize(
    ("name", "role"),
    [("jumping_jacks", None), ("Injured Run", None), ("Left Strafe Walking", "Strafe_Left")],
)
def test_a_file_that_is_named_after_its_clip_has_a_role_only_by_all_its_words(tmp_path, name, role):
    (tmp_path / f"{name}.bvh").write_text(manual_files.capture())
    (pack,) = own_packs([tmp_path])
    assert [take.role for take in pack.takes] == [role]


def test_a_users_clip_that_is_passed_over_is_named_and_a_mirror_is_made_again(no_packs):
    Path("mine").mkdir()
    still = replace(figures.biped().clip("Idle"), name="Walk", kind=None)
    npckit.save(replace(figures.biped(), clips=(still,)), "mine/moves.glb")
    wishes = {"clips": ["Walk"], "mirror": ["Walk"], "offline": True}
    made = npckit.animate(replace(figures.biped(), clips=()), library="mine", **wishes)
    (note,) = (note for note in made.notes if note.id == "passed_over")
    assert "moves/Walk" in note.message and sources(made)["Walk"] == "generated"
    again = npckit.animate(made, **wishes)
    assert [note.where for note in again.notes if note.id == "replaced"] == ["Walk_Mirrored"]


def test_a_clip_that_fails_a_gate_is_left_out_by_name(no_packs, monkeypatch, capsys):
    generate = filling.with_generated

    def sinking(character, settings, limits):
        made = generate(character, settings, limits)
        sunk = npckit.Clip("Hit", (figures.move("root", [0, 1], [(0, 0, 0), (0, -0.05, 0)]),))
        sunk = replace(sunk, kind="action", origin="generated")
        return replace(made, clips=tuple(sunk if c.name == "Hit" else c for c in made.clips))

    monkeypatch.setattr(filling, "with_generated", sinking)
    npckit.save(replace(figures.biped(), clips=()), "man.glb")
    assert main(["animate", "man.glb", "-o", "a.glb", "--offline"]) == 0
    out, error = capsys.readouterr()
    assert '"Hit" is left out' in error and "`sink`" in error and "left out: " in out
    assert "Hit" not in {clip.name for clip in npckit.load("a.glb").clips}
    assert main(["animate", "man.glb", "-o", "b.glb", "--offline", "--clip", "Hit"]) == 1


def test_a_table_is_refused(no_packs):
    with pytest.raises(npckit.NpckitError):
        npckit.animate(bodies.things()[0], offline=True)


def test_credits_keep_other_models_and_the_users_own_words(no_packs):
    def write(name, author):
        model = replace(creatures.ox(), copyright=f"© {author} ```")
        npckit.animate(model, name, clips=["Idle"], offline=True)

    write("a.glb", "First")
    write("b.glb", "Second")
    page = Path("CREDITS.md")
    page.write_bytes(page.read_bytes() + "Music: caf\xe9\r\n".encode("cp1252"))
    write("a.glb", "Third")
    text = page.read_bytes()
    assert b"First" not in text and text.index(b"Third") < text.index(b"Second")
    assert text.endswith(b"Music: caf\xe9\r\n")

    page.write_text("All mine")
    write("a.glb", "Fourth")
    assert page.read_text() == "All mine"
    assert b"Fourth" in Path("a.CREDITS.md").read_bytes()


def test_the_library_is_listed_with_its_licences(no_packs, capsys):
    assert main(["library", "list", "--json"]) == 0
    packs = json.loads(capsys.readouterr().out)["packs"]
    assert {pack["license"] for pack in packs} == {"CC0-1.0"}
    assert sum(len(pack["takes"]) for pack in packs) > 200
    npckit.save(creatures.ox(), "ox.glb")
    assert main(["library", "list", "ox.glb"]) == 0
    out = capsys.readouterr().out
    assert "Head_But" in out and "CC0-1.0" in out and "Dance" not in out


def test_a_recipe_asks_for_the_same_set(corpus, tmp_path):
    (tmp_path / "fox.glb").write_bytes((corpus / "static/mesh2motion/model-fox.glb").read_bytes())
    recipe = tmp_path / "fox.toml"
    recipe.write_text(
        'model = { file = "fox.glb", height = 0.6 }\ngenerate.clips = ["Run"]\n'
        '[animate]\nclips = ["Idle", "Walk", "Run", "Attack", "Turn_Left"]\noffline = true'
    )
    assert npckit.build(recipe, tmp_path / "out").passed
    folder = tmp_path / "out" / "fox"
    built, manifest = npckit.load(folder / "fox.glb"), (folder / "manifest.json").read_text()
    assert {clip.name for clip in built.clips} == {"Idle", "Walk", "Run", "Attack", "Turn_Left"}
    assert built.clip("Run").origin == "generated" and built.clip("Walk").origin != "generated"
    assert [event.name for event in built.clip("Attack").events] == ["OnEnemyAttackImpact"]
    assert "Mesh2Motion. CC0-1.0" in (folder / "CREDITS.md").read_text()
    assert [each["path"] for each in json.loads(manifest)["inputs"]] == ["fox.toml", "fox.glb"]
    assert npckit.build(recipe, tmp_path / "out").outcomes[0].status == "unchanged"


def test_a_wrong_name_in_a_recipe_is_reported_at_its_table(no_packs):
    npckit.save(creatures.ox(), "ox.glb")
    Path("ox.toml").write_text('model.file = "ox.glb"\nanimate.also = ["Hwol"]')
    (error,) = npckit.build("ox.toml", "out").errors
    assert "ox.toml, animate" in str(error) and 'did you mean "Howl"' in str(error)
