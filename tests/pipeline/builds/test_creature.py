import json
from dataclasses import replace

import pytest

import npckit
from npckit.cli import main
from npckit.core.bind import at_rest
from npckit.core.character import Character
from npckit.samples import members
from support.creatures import fish
from support.figures import biped
from support.workshop import manifest_of


@pytest.fixture(scope="module")
def statue(tmp_path_factory):
    person = members()["townsperson"]
    path = tmp_path_factory.mktemp("statue") / "statue.glb"
    meshes = tuple(at_rest(mesh, person.skeleton) for mesh in person.meshes)
    npckit.save(Character("statue", meshes=meshes), path)
    return path


def build(folder, model, text, **options):
    recipe = folder / "one.toml"
    recipe.write_text(f"model.file = {json.dumps(str(model))}\n{text}", encoding="utf-8")
    (outcome,) = npckit.build(recipe, folder / "out", **options).outcomes
    return outcome


def test_one_recipe_takes_a_static_mesh_to_a_validated_companion(tmp_path, statue):
    text = """
        model.height = 0.9
        model.triangles = 2000
        rig.profile = "humanoid"
        rigid.head = { joint = "Head", low = [-0.2, 0.85, -0.3], high = [0.2, 1.1, 0.3] }
        [generate]
        usage = "companion"
        walk = { stride = 0.2, duration = 1.1 }
        attack.style = "ranged_cast"
    """
    outcome = build(tmp_path, statue, text)
    manifest = manifest_of(outcome.folder)
    assert (outcome.status, manifest["status"]) == ("built", "validated")
    assert manifest["height"] == pytest.approx(0.9, abs=1e-3)
    assert manifest["triangles"] <= 2000
    clips = {clip["name"]: clip for clip in manifest["clips"]}
    assert {name: (c["origin"], c["file"]) for name, c in clips.items()} == dict.fromkeys(
        ("Idle", "Walk", "Attack"), ("generated", None)
    )
    assert clips["Walk"]["duration"] == pytest.approx(1.1)
    assert [event["name"] for event in clips["Attack"]["events"]] == ["OnCompanionAttackImpact"]
    passed = {gate.id for gate in outcome.gates if gate.status == "pass"}
    assert {"bind", "likeness", "rigid", "stride"} <= passed
    assert (outcome.folder / "skeleton.png").is_file()
    assert npckit.load(outcome.folder / "one.glb").clip("Walk").intent.stride == pytest.approx(
        0.2, rel=0.01
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("draft = true", "draft"),
        ('generate.attack.style = "wing_cast"', "wing_cast is for avian_grounded"),
        ('rig.profile = "dragon"', "quadruped_heavy"),
        ('rigid.shell.joint = "nowhere"', 'no joint "nowhere"'),
        ('rigid.shell = { joint = "spine", low = [0, 0, 0] }', "only one corner"),
        ('generate.walk.source = "Stroll"', 'no clip "Stroll"'),
    ],
)
def test_what_cannot_be_built_is_refused_by_a_dry_run(tmp_path, text, said):
    npckit.save(biped(), tmp_path / "biped.glb")
    outcome = build(tmp_path, tmp_path / "biped.glb", text, dry_run=True)
    assert said in str(outcome.error)
    assert not (tmp_path / "out").exists()


def test_a_dry_run_knows_which_clips_will_be_generated(tmp_path):
    npckit.save(replace(biped(), clips=()), tmp_path / "biped.glb")
    text = 'controller.clips = { attack = "Attack" }\n[generate]'
    assert build(tmp_path, tmp_path / "biped.glb", text, dry_run=True).status == "ready"


def test_each_commands_output_is_the_next_ones_input(tmp_path, statue, capsys):
    small, rigged, moving = (str(tmp_path / f"{name}.glb") for name in "abc")
    assert main(["convert", str(statue), "-o", small, "--triangles", "2500", "--height", "1"]) == 0
    assert npckit.load(small).triangle_count <= 2500
    assert main(["rig", small, "-o", rigged, "--profile", "humanoid"]) == 0
    capsys.readouterr()
    assert main(["generate", rigged, "-o", moving, "--attack", "body_slam", "--json"]) == 0
    made = json.loads(capsys.readouterr().out)["clips"]
    assert [clip["name"] for clip in made] == ["Idle", "Walk", "Attack"]
    assert main(["check", moving, "--strict"]) == 0
    assert main(["rig", small, "-o", rigged, "--profile", "dragon"]) == 2


def test_a_source_weight_without_a_source_is_warned_of(tmp_path):
    npckit.save(biped(), tmp_path / "biped.glb")
    text = "generate.walk.source_weight = 0.3"
    outcome = build(tmp_path, tmp_path / "biped.glb", text, dry_run=True)
    assert [note.level for note in outcome.notes if note.id == "source_weight"] == ["warning"]


def test_a_guess_names_the_flag_in_a_command_and_the_key_in_a_build(tmp_path, statue, capsys):
    (tmp_path / "tri.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    for command in (["inspect"], ["convert", "-o", str(tmp_path / "tri.glb")]):
        assert main([*command, str(tmp_path / "tri.obj")]) == 0
        said = " ".join("".join(capsys.readouterr()).split())
        assert "--up overrides this" in said.replace("`", "")
    for model, text, key in ((tmp_path / "tri.obj", "", "units"), (statue, "[rig]", "front")):
        (note,) = (n for n in build(tmp_path, model, text, dry_run=True).notes if n.id == key)
        assert note.message.endswith(f"; the recipe's `{key}` overrides this")
        assert note.option is None  # or the command would add its flag


def test_a_swimmer_is_built_at_its_height_and_off_the_ground(tmp_path):
    npckit.save(fish(), tmp_path / "fish.glb")
    build(tmp_path, tmp_path / "fish.glb", "model.height = 0.5\ngenerate.swim.speed = 2")
    built = npckit.load(next((tmp_path / "out").rglob("one.glb")))
    assert npckit.check(built).passed and built.clip("Swim").speed == pytest.approx(2, rel=0.01)
    assert npckit.check(built).gate("aloft", "Idle").value > 0.1
