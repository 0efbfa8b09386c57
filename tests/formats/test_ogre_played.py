"""An OGRE model through the commands: what three.js plays, and what a manifest says."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core.character import Character
from npckit.formats import as_written
from npckit.formats.ogre.clips import assemble
from npckit.formats.ogre.posing import rebased
from npckit.formats.ogre.skeletons import read_skeleton
from support import ogre_plain
from support.needs import corpus
from support.ogre_files import write_skeleton
from support.ogre_meshes import POSITION, Part, floats, mesh_binary
from support.references import three_plays, validator_errors
from support.workshop import manifest_of


def test_three_plays_a_library_on_the_converted_model_as_ogre_would(tmp_path):
    rng = np.random.default_rng(7)
    bones = ogre_plain.random_bones(rng)
    others = [replace(bone, position=tuple(rng.uniform(-0.5, 0.5, 3))) for bone in bones]
    own = ogre_plain.random_animation(rng, bones, "BIND", scale="uneven")
    hit = ogre_plain.random_animation(rng, others, "HIT", scale="uneven")
    rig = read_skeleton(write_skeleton(tmp_path / "a.skeleton", bones, [own]))
    source = read_skeleton(write_skeleton(tmp_path / "hit.skeleton", others, [hit]))
    points = rng.uniform(-0.5, 0.5, (6, 3))
    shares = [(v, bones[(v + n) % 6], w) for v in range(6) for n, w in ((0, 0.75), (1, 0.25))]
    weights = [(vertex, bone.handle, weight) for vertex, bone, weight in shares]
    part = Part([floats(POSITION, points)], tuple(range(6)), weights)
    (tmp_path / "a.mesh").write_bytes(mesh_binary([part], skeleton="a.skeleton"))

    model = as_written(npckit.load(tmp_path / "a.mesh"))
    made = assemble(rig, [rebased(source.animations[0], source, rig)])
    library = as_written(Character("library", made.skeleton, clips=made.clips))
    assert library.skeleton.names == model.skeleton.names
    npckit.save(replace(model, clips=library.clips), tmp_path / "both.glb")
    assert not validator_errors(tmp_path / "both.glb")

    times, bound = rng.uniform(0, 2, 20), ogre_plain.pose(bones)
    expected = np.zeros((len(times), 6, 3))
    for frame, time in enumerate(times):
        posed = ogre_plain.pose(others, hit, time)
        for vertex, bone, weight in shares:
            place = ogre_plain.moved(bound[bone.name], posed[bone.name], points[vertex])
            expected[frame, vertex] += weight * place
    (played,) = three_plays(tmp_path / "both.glb", [(0, times)]).vertices
    assert np.linalg.norm(played - expected, axis=-1).max() < 1e-4


def test_the_measured_differences_of_a_model_and_its_clip_files_are_in_the_manifest(tmp_path):
    mesh = corpus() / "ogre/training_dummy/TrainingDummy4.mesh"
    moves = mesh.with_suffix(".skeleton")
    recipe = tmp_path / "dummy.toml"
    text = f"model = {{ file = '{mesh}', up = '+Z' }}\n"
    text += f"clips.Hit = {{ file = '{moves}', take = 'Triggered' }}\n"
    recipe.write_text(text, encoding="utf-8")
    npckit.build(recipe, tmp_path / "out")
    read = [note for file in (mesh, moves) for note in npckit.load(file).notes]
    measured = [note.value for note in read if note.id == "ogre_difference"]
    notes = manifest_of(tmp_path / "out/dummy")["notes"]
    assert [n["value"] for n in notes if n["id"] == "ogre_difference"] == pytest.approx(measured)
    assert [0 < value < 1e-4 for value in measured] == [True, True]
