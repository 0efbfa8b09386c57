import shutil

import numpy as np
import pytest

from npckit import samples
from npckit.core.errors import NpckitError
from npckit.core.intent import STYLES
from npckit.core.material import TINT_MASK
from npckit.core.surface import Surface
from npckit.formats import load
from npckit.samples import town
from npckit.samples.demo import demo
from support.references import validator_errors


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, demo(folder)


@pytest.fixture
def alone(monkeypatch):
    """A cast of one, for the tests that build again."""
    person = {"townsperson": samples.members()["townsperson"]}
    monkeypatch.setattr(samples, "members", lambda: person)
    monkeypatch.setattr(town, "sources", dict)


@pytest.fixture
def copy(first, tmp_path, alone):
    return shutil.copytree(first[0], tmp_path / "copy")


def built(folder, name):
    return load(folder / name / f"{name}.glb")


def stamps(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and p.suffix != ".lock")
    return {path: path.stat().st_mtime_ns for path in files}


def test_every_member_passes_every_gate_at_full_vigour_and_without_a_warning(first):
    assert [outcome.name for outcome in first[1].outcomes] == [*samples.members(), "wizard"]
    for outcome in first[1].outcomes:
        assert outcome.status == "built", outcome.name
        assert {gate.status for gate in outcome.gates} == {"pass"}, outcome.name
        assert not [n for n in outcome.notes if n.level == "warning" or n.id == "toned_down"]


def test_the_creatures_show_five_profiles_and_their_six_attack_styles(first):
    names = [name for name in samples.members() if "[generate" in samples.recipe(name)]
    creatures = [built(first[0], name) for name in names]
    assert {creature.profile for creature in creatures} == {
        "humanoid",
        "biped_short",
        "avian_grounded",
        "quadruped_turtle",
        "quadruped_heavy",
    }
    assert {creature.clip("Attack").intent.style for creature in creatures} == set(STYLES[:6])
    regions = {region.name for creature in creatures for region in creature.rigid}
    assert regions == {"mane", "shell", "armour", "horn"}


@pytest.mark.parametrize(
    ("name", "plan", "goes"),
    [("bat", "flyer", "Fly"), ("koi", "swimmer", "Swim"), ("spider", "octopod", "Strafe_Left")],
)
def test_three_get_a_whole_move_set_with_no_hint_and_no_pack(first, name, plan, goes):
    creature = built(first[0], name)
    assert creature.rig.plan == plan
    assert {"Idle", goes, "Attack", "Hit", "Death"} <= {clip.name for clip in creature.clips}
    assert "Mesh2Motion" not in (first[0] / name / "CREDITS.md").read_text()


def test_a_skull_follows_the_head_though_the_bone_ends_in_a_separate_snout(first):
    rhino = built(first[0], "rhino")
    (mesh,) = rhino.meshes
    brow = (mesh.positions[:, 1] > 0.7) & (np.abs(mesh.positions[:, 2] - 0.62) < 0.06)
    on_head = (mesh.weights * (mesh.joints == rhino.skeleton.index("Head"))).sum(axis=1)
    assert on_head[brow].min() > 0.9


def test_an_upright_bird_folds_its_wings_down_its_flanks(first):
    owl = built(first[0], "owl")
    spread, folded = owl.meshes[0].positions, Surface.of(owl).vertices(owl.clip("Idle"), 0)[0]
    tip = spread[:, 0].argmax()
    assert folded[tip, 1] < 0.5 * spread[tip, 1] and folded[tip, 0] < 0.7 * spread[tip, 0]


def test_the_townsperson_has_clips_events_sockets_and_a_tint(first):
    person = built(first[0], "townsperson")
    assert [clip.name for clip in person.clips] == ["Idle", "Walk", "Wave"]
    assert [event.name for event in person.clip("Walk").events] == ["footstep"] * 2
    assert {socket.name for socket in person.sockets} == {"hand", "carry"}
    (material,) = {mesh.material for mesh in person.meshes}
    assert TINT_MASK in material.textures


@pytest.mark.parametrize("name", ["townsperson", "rhino"])
def test_the_built_file_is_valid_gltf(first, name):
    assert not validator_errors(first[0] / name / f"{name}.glb")


def test_a_second_run_writes_nothing(first):
    before = stamps(first[0])
    assert {outcome.status for outcome in demo(first[0]).outcomes} == {"unchanged"}
    assert stamps(first[0]) == before


def test_an_edited_recipe_is_kept_and_built(copy):
    recipe = copy / "source" / "townsperson.toml"
    edited = recipe.read_text().replace("carry =", "basket =")
    recipe.write_text(edited)
    assert demo(copy).passed and recipe.read_text() == edited
    assert "basket" in {s.name for s in load(copy / "townsperson" / "townsperson.glb").sockets}


def test_a_newer_cast_replaces_sources_that_were_not_edited(copy, monkeypatch):
    newer = samples.recipe("townsperson") + "# newer\n"
    monkeypatch.setattr(samples, "recipe", lambda name: newer)
    assert demo(copy).passed
    assert (copy / "source" / "townsperson.toml").read_text() == newer


def test_someone_elses_source_stops_the_demo_before_it_writes(tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "townsperson.toml").write_text("mine")
    before = stamps(tmp_path)
    with pytest.raises(NpckitError, match="did not write"):
        demo(tmp_path)
    assert stamps(tmp_path) == before


def test_files_where_the_build_would_go_are_left_alone(tmp_path, alone):
    (tmp_path / "townsperson").mkdir()
    mine = [tmp_path / "index.html", tmp_path / "townsperson" / "portrait.png"]
    for path in mine:
        path.write_text("mine")
    assert not demo(tmp_path).passed
    assert [path.read_text() for path in mine] == ["mine", "mine"]
