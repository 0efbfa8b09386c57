"""What the Godot export writes. These need no Godot."""

import sys
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core.clip import Clip
from npckit.core.mesh import Morph
from npckit.engines.godot.running import probe
from support import godot_cast
from support.figures import biped, idle, turn
from support.workshop import STATUE, Workshop, contents


def export(character, folder):
    return npckit.export(character, folder, engine="godot")


def test_the_folder_is_a_project_whose_settings_then_belong_to_the_user(tmp_path):
    export(biped(), tmp_path)
    project, before = tmp_path / "project.godot", contents(tmp_path)
    assert 'main_scene="res://review.tscn"' in project.read_text()
    export(biped(), tmp_path)
    assert contents(tmp_path) == before
    project.write_text("mine")
    export(biped(), tmp_path)
    assert project.read_text() == "mine"


@pytest.mark.parametrize("below", ["", "npcs/shop"])
def test_an_export_into_a_project_leaves_it_the_only_one(tmp_path, below):
    (tmp_path / "project.godot").write_text("mine")
    export(biped(), tmp_path / below)
    assert [path.read_text() for path in tmp_path.rglob("project.godot")] == ["mine"]


def test_no_scene_or_setting_has_a_users_name_or_a_path_from_the_root(tmp_path):
    export(godot_cast.hostile(), tmp_path)
    texts = [p.read_text() for end in ("tscn", "import", "gd") for p in tmp_path.rglob(f"*.{end}")]
    assert len(texts) > 3
    assert not [text for text in texts if 'name="x"' in text or "$a/b" in text or "res://" in text]


def eased(times, degrees):
    swing = turn("spine", times, degrees)
    return replace(swing, interpolation="CUBICSPLINE", tangents=np.zeros((len(times), 2, 4)))


def test_a_spline_gets_the_keys_that_it_needs_and_other_channels_keep_theirs(tmp_path):
    nod = turn("head", [0, 0.123, 1], [0, 20, 0])
    clips = tuple(Clip(f"Bow{n}", (eased([0, 1], [0, n]), nod)) for n in (2, 170))
    slow, fast = as_imported(replace(biped(), clips=clips), tmp_path).clips
    assert len(slow.channels[0].times) == 31 < len(fast.channels[0].times)
    assert fast.channels[1].times == pytest.approx(nod.times)


def test_a_spline_that_no_rate_keeps_is_named(tmp_path):
    snap = Clip("Snap", (eased([0, 0.5004, 0.5006, 1], [0, 0, 60, 60]),))
    notes = export(replace(biped(), clips=(idle(), snap)), tmp_path).notes
    assert [note.where for note in notes if note.id == "key_rate"] == ["Snap"]


def test_a_play_check_without_godot_stops_before_any_work(tmp_path, monkeypatch):
    shop = Workshop(tmp_path)
    monkeypatch.setenv("NPCKIT_GODOT", str(tmp_path / "absent"))
    with pytest.raises(npckit.NpckitError, match="absent, which is no program"):
        shop.build(STATUE, play_check="godot")
    monkeypatch.delenv("NPCKIT_GODOT")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(npckit.NpckitError, match="not on PATH"):
        shop.build(play_check="godot")
    with pytest.raises(npckit.NpckitError, match='no play check in "unity"'):
        shop.build(play_check="unity")
    assert not shop.out.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_a_play_check_with_an_older_godot_stops_before_any_work(tmp_path, monkeypatch):
    old, shop = tmp_path / "godot", Workshop(tmp_path)
    old.write_text("#!/bin/sh\necho 4.3.stable.official\n")
    old.chmod(0o755)
    monkeypatch.setenv("NPCKIT_GODOT", str(old))
    with pytest.raises(npckit.NpckitError, match=r"Godot 4\.3\.stable\.official, which is too old"):
        shop.build(STATUE, play_check="godot")
    assert not shop.out.exists()


def test_a_program_that_is_not_godot_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("NPCKIT_GODOT", sys.executable)
    with pytest.raises(npckit.NpckitError, match="Godot could not play the export"):
        probe(tmp_path, [])


def as_imported(character, folder):
    export(character, folder)
    return npckit.load(next(folder.glob("models/*.glb")))


def test_a_mesh_without_normals_gets_flat_ones_and_a_resting_morph_gets_keys(tmp_path):
    body = biped()
    first = body.meshes[0]
    plump = Morph("plump", np.ones_like(first.positions) / 100, weight=0.5)
    meshes = (replace(first, normals=None, morphs=(plump,)), *body.meshes[1:])
    imported = as_imported(replace(body, meshes=meshes, clips=(idle(),)), tmp_path)
    mesh = imported.meshes[0]
    edges = np.diff(mesh.positions[mesh.triangles], axis=1)
    assert np.abs(np.einsum("tei,tci->tec", edges, mesh.normals[mesh.triangles])).max() < 1e-6
    (held,) = (channel for channel in imported.clips[0].channels if channel.path == "weights")
    assert (held.values == 0.5).all()


def test_a_mirrored_texture_and_a_map_on_uvs_of_its_own_are_warned_of(tmp_path):
    signs = godot_cast.signs()
    assert not export(signs, tmp_path).notes
    mesh = signs.meshes[0]
    (base,) = mesh.material.textures.values()
    maps = {
        "baseColorTexture": replace(base, wrap=("mirror", "mirror"), scale=(2, 2)),
        "occlusionTexture": replace(base, uv_set=0),
    }
    mesh = replace(mesh, material=replace(mesh.material, textures=maps))
    notes = export(replace(signs, meshes=(mesh,)), tmp_path).notes
    own, mirrored = (note for note in notes if note.id == "texture")
    assert "occlusionTexture" in own.message
    assert "mirror" in mirrored.message
