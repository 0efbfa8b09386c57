"""Real OGRE models, from their files to a GLB that others read."""

import numpy as np
import pytest

from npckit.core.material import BASE_COLOR
from npckit.core.surface import Surface
from npckit.formats import load, save
from support.needs import corpus
from support.references import validator_errors


@pytest.mark.parametrize(
    ("name", "clips", "is_textured", "is_z_up"),
    [
        ("sinbad/Sinbad", 13, True, False),
        ("sinbad/Sword", 0, True, False),
        ("kobold/Kobold", 7, False, True),
        ("knight/Knight", 6, False, True),
        ("rat/Rat", 6, True, True),
        ("goblin/Goblin", 10, True, True),
        ("small_spider/SmallSpider", 2, True, True),
        ("training_dummy/TrainingDummy4", 1, False, True),
    ],
)
def test_a_model_converts_to_valid_gltf(tmp_path, name, clips, is_textured, is_z_up):
    character = load(corpus() / "ogre" / f"{name}.mesh")
    assert len(character.clips) == clips
    assert {BASE_COLOR in mesh.material.textures for mesh in character.meshes} == {is_textured}
    assert any("with +Z up" in note.message for note in character.notes) == is_z_up
    save(character, tmp_path / "model.glb")
    assert not validator_errors(tmp_path / "model.glb")


def test_all_kobolds_are_the_same():
    def corners(name):
        character = load(corpus() / "ogre/kobold" / name)
        vertices = Surface.of(character).vertices(character.clip("Walk"), np.linspace(0, 1, 5))
        return vertices, [(m.triangles, m.normals, *m.uvs, *m.colors) for m in character.meshes]

    moved, meshes = corners("Kobold.mesh")
    for name in ("Kobold_v140.mesh", "Kobold_v141.mesh", "Kobold_be.mesh", "Kobold.mesh.xml"):
        other, others = corners(name)
        np.testing.assert_allclose(other, moved, atol=1e-4)
        for ours, theirs in zip(meshes, others, strict=True):
            for a, b in zip(ours, theirs, strict=True):
                np.testing.assert_allclose(a, b, atol=1e-5)
