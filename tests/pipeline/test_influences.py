"""Eight weights through the verbs, and four where an engine or a budget asks for that."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

import npckit
from npckit.core.surface import Surface
from npckit.core.weight_fit import limit_influences
from npckit.mesh.simplify import simplify
from npckit.pipeline import refitting
from npckit.rigging.weights import WeightRegion, edit_weights, transfer_rig
from npckit.studio.playground.casting import model_of
from support import plain, references
from support.figures import biped, rough_walk
from support.references import mismatch, three_plays, validator_errors
from support.skins import heaviest, most_joints, shifts, soft_walker, softened

TIMES = np.linspace(0, 0.95, 12)


def by_mesh(character, clip):
    ends = np.cumsum([len(mesh.positions) for mesh in character.meshes])
    return np.split(plain.vertices(character, clip, TIMES), ends[:-1], axis=1)


def exported(source, folder, engine):
    result = npckit.export(source, folder, engine=engine)
    (file,) = [path for path in result.files if path.suffix == ".glb"]
    return file, {note.id: note for note in result.notes}


@pytest.mark.parametrize(
    "name", ["fbx/quaternius/Pug.fbx", "fbx/quaternius/Triceratops.fbx", "unusual/Bat.fbx"]
)
def test_a_converted_fbx_plays_as_ufbx_skins_it(corpus, name, tmp_path):
    script = Path(references.__file__).with_name("ufbx_skinned.py")
    subprocess.run([sys.executable, script, corpus / name, tmp_path / "ufbx.npz"], check=True)
    npckit.convert(corpus / name, tmp_path / "out.glb")
    character = npckit.load(tmp_path / "out.glb")
    assert most_joints(character) > 4
    with np.load(tmp_path / "ufbx.npz") as takes:
        for clip in character.clips:
            ours = Surface.of(character).vertices(clip, takes[f"times of {clip.name}"])
            for own, theirs in zip(ours, takes[clip.name], strict=True):
                assert KDTree(theirs).query(own)[0].max() < 1e-4
    assert npckit.check(corpus / name, clips=[]).gate("influences").status == "pass"
    assert validator_errors(tmp_path / "out.glb") == []


def test_a_viewer_of_one_set_shows_the_four_heaviest(tmp_path):
    figure = softened(biped())
    shuffled = (
        replace(m, joints=m.joints[:, ::-1], weights=m.weights[:, ::-1]) for m in figure.meshes
    )
    npckit.save(replace(figure, meshes=tuple(shuffled)), file := tmp_path / "soft.glb")
    assert validator_errors(file) == []
    played = three_plays(file, [(1, TIMES)]).by_mesh()
    assert mismatch(by_mesh(heaviest(figure), figure.clips[1]), played) < 1e-4


def test_repair_plants_the_skin_that_all_eight_make():
    fixed = npckit.fix(softened(replace(biped(), clips=(rough_walk(),)), spread=0.25))
    assert fixed.clip("Walk").origin == "edited" and most_joints(fixed) == 8
    assert npckit.check(fixed, strict=True).passed
    assert not npckit.check(heaviest(fixed), strict=True).passed


def test_a_crowd_skins_all_eight():
    figure = soft_walker()
    crowd = npckit.Crowd(figure)
    crowd.spawn(1, clip="Walk", phase=0.25)
    crowd.step(0)
    surface = Surface.of(crowd.appearances[0])
    blended = np.einsum("vk,vkij->vij", surface.weights, crowd.matrices[0, surface.joints])
    found = np.einsum("vij,vj->vi", blended[..., :3], surface.positions) + blended[..., 3]
    assert found == pytest.approx(plain.vertices(figure, figure.clip("Walk"), [0.25])[0], abs=1e-3)


def test_a_twin_an_edit_and_decimation_keep_all_eight():
    figure, walk = softened(biped()), biped().clip("Walk")
    bare = (replace(mesh, joints=None, weights=None) for mesh in figure.meshes)
    twin = transfer_rig(npckit.Character("bare", meshes=tuple(bare)), figure)
    assert np.median(shifts(figure, twin, walk, TIMES)) < 1e-5
    edited = edit_weights(figure, [WeightRegion("head", (-1, 0.95, -1), (1, 2, 1))])
    assert shifts(figure, edited, walk, TIMES).max() < 1e-5
    for result in (twin, edited, simplify(figure, figure.triangle_count - 10)):
        widths = {mesh.name: mesh.joints.shape[1] for mesh in result.meshes}
        assert widths.pop("Head") == 4 and set(widths.values()) == {8}


@pytest.mark.parametrize("engine", ["three", "unity"])
def test_an_engine_of_four_gets_the_fit_with_its_feet_planted_again(engine, tmp_path):
    figure = soft_walker()
    assert npckit.check(figure).passed and not npckit.check(limit_influences(figure, 4)).passed
    file, notes = exported(figure, tmp_path, engine)
    shipped = npckit.load(file)
    assert most_joints(shipped) == 4 and b"JOINTS_1" not in file.read_bytes()
    assert npckit.check(shipped, clips=["Idle", "Walk"], strict=True).passed
    walk = figure.clip("Walk")
    error = shifts(figure, shipped, walk, walk.even_times()).max()
    assert notes["weight_fit"].value == pytest.approx(error, abs=1e-5)
    assert "Walk" in notes["weight_fit_repair"].message and "weight_fit_gate" not in notes
    if engine == "three":
        played = three_plays(file, [(1, TIMES)]).by_mesh()
        assert mismatch(by_mesh(shipped, shipped.clip("Walk")), played) < 1e-4


def test_the_playground_draws_the_fitted_four(tmp_path):
    figure = soft_walker()
    (file := tmp_path / "model.glb").write_bytes(model_of(figure, len(figure.skeleton)))
    drawn, fitted = Surface.of(npckit.load(file)), Surface.of(limit_influences(figure, 4))
    assert drawn.weights == pytest.approx(fitted.weights, abs=1e-6)


def test_a_gate_that_stays_worse_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(refitting, "finish", lambda character, *_: character)
    _, notes = exported(soft_walker(), tmp_path, "three")
    assert 'slide of "Walk"' in notes["weight_fit_gate"].message
    assert "weight_fit_repair" not in notes


def test_a_build_is_proven_again_to_its_own_limits(shop, tmp_path):
    shop.save("soft.glb", soft_walker())
    assert shop.build('model.file = "soft.glb"\ncheck.limits.slide = 0.02').status == "built"
    assert most_joints(npckit.load(shop.out / "hero/hero.glb")) == 8
    _, notes = exported(shop.out, tmp_path / "three", "three")
    assert "weight_fit" in notes and "weight_fit_repair" not in notes


@pytest.mark.parametrize(("spread", "clips"), [(0.25, ""), (0.02, "generate = {}")])
def test_a_recipes_budget_is_met_and_its_clips_suit_that_skin(shop, spread, clips):
    shop.save("soft.glb", softened(biped(), spread=spread))
    built = shop.assemble(f'model.file = "soft.glb"\ncheck.limits.influences = 3\n{clips}')
    result = npckit.check(built, strict=True, limits={"influences": 3})
    assert result.failures == () and result.gate("influences").value == 3


@pytest.mark.parametrize("budget", [0, 2.5])
def test_a_budget_is_a_whole_number_of_joints(shop, budget):
    with pytest.raises(npckit.NpckitError, match=r"(?s)limits.influences.*whole number"):
        shop.assemble(f'model.file = "body.glb"\ncheck.limits.influences = {budget}')
