from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core.clip import Clip
from npckit.core.transform import transform
from npckit.motion.copy import copy_clip
from npckit.rigging.stand import face, stand
from support import plain
from support.figures import SPEED, biped, box, move
from support.gltf_files import json_of
from support.references import three_plays


def heights(character, clip=None):
    found = plain.vertices(character, clip, 0)[0, :, 1]
    return pytest.approx((found.min(), found.max()), abs=1e-5)


def test_height_is_measured_in_the_first_pose_of_idle_or_else_at_rest():
    crouch = Clip("Idle", (move("spine", [0], [(0, 0.1, 0)]), move("root", [0], [(0, 0.3, 0)])))
    stood = stand(replace(biped(), clips=(crouch,)), height=1)
    assert heights(stood, stood.clips[0]) == (0, 1)
    assert heights(stand(replace(biped(), clips=()), height=1)) == (0, 1)


def test_a_walk_stays_planted_at_its_new_size_and_place():
    far = transform(biped(), scale=100, translation=(500, -30, 900))
    result = npckit.check(stand(far, height=0.9), strict=True)
    assert {gate.status for gate in result.gates} == {"pass"}
    assert result.clips[1].speed == pytest.approx(SPEED / 2, rel=0.01)


def test_an_ignored_prop_is_scaled_but_does_not_count():
    figure = biped()
    figure = replace(
        figure, meshes=(*figure.meshes, box("Pike", (1, 0, 0), (1.1, 3, 0.1), 6)), clips=()
    )
    assert heights(stand(figure, height=0.9, ignore=["Pike"])) == (0, 1.5)


@pytest.mark.parametrize("height", [0, -1, np.nan, np.inf])
def test_an_impossible_height_is_refused(height):
    with pytest.raises(npckit.NpckitError, match="not possible"):
        stand(biped(), height=height)


def test_facing_minus_z_turns_the_body_and_its_walk_and_only_once():
    figure = biped()
    turned = face(face(figure, "-Z"), "-Z")
    expected = plain.vertices(figure, figure.clips[1], [0.2, 0.7]) * [-1, 1, -1]
    assert plain.vertices(turned, turned.clips[1], [0.2, 0.7]) == pytest.approx(expected, abs=1e-6)
    assert npckit.check(turned).clips[1].direction == pytest.approx((0, -1), abs=1e-3)
    assert [note.level for note in turned.notes] == ["guess"]


@pytest.mark.parametrize(
    "name", ["kaykit/characters/Mage.glb", "khronos/Fox/Fox.glb", "creatures/quaternius/Wolf.glb"]
)
def test_a_real_character_stands_at_its_height_in_three_with_a_free_root(corpus, name, tmp_path):
    character = npckit.load(corpus / name)
    if not character.clips:
        moves = npckit.load(corpus / "kaykit/animations/Rig_Medium_General.glb")
        character = replace(character, clips=(copy_clip(moves, moves.clip("Idle_A"), character),))
    output = tmp_path / "out.glb"
    npckit.save(stand(face(character, "-Z"), height=1.25), output)
    idles = [i for i, c in enumerate(character.clips) if c.name.endswith(("Idle", "Idle_A"))]
    ((frame,),) = three_plays(output, [(idles[0] if idles else None, [0])]).vertices
    assert (frame[:, 1].min(), frame[:, 1].max()) == pytest.approx((0, 1.25), abs=1e-5)
    root = json_of(output.read_bytes())
    for index in root["scenes"][0]["nodes"]:
        assert not {"translation", "rotation", "scale"} & root["nodes"][index].keys()
    assert np.array([node.get("scale", [1] * 3) for node in root["nodes"]]) == pytest.approx(
        1, abs=1e-4
    )
