from dataclasses import replace

import numpy as np
import pytest

from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.mesh import Mesh
from npckit.core.surface import Surface
from npckit.core.transform import transform
from npckit.formats import load
from npckit.rigging.accept import accept
from support.figures import biped, box
from support.statics import ball, beast, scan, stripped, turned


def notes(character, id):
    return [note for note in character.notes if note.id == id]


def vertices(character):
    return Surface.of(character).rest


def plus(character, *meshes):
    return replace(character, meshes=(*character.meshes, *meshes))


@pytest.mark.parametrize("degrees", [0, 45, 90, 180, -127])
@pytest.mark.parametrize("make", [beast, lambda: stripped(biped())], ids=["beast", "biped"])
def test_a_body_at_any_yaw_and_place_comes_back_facing_forward_over_the_origin(make, degrees):
    accepted = accept(transform(turned(make(), degrees), translation=(3, -2, 5)))
    apart = vertices(accepted) - vertices(make())
    assert np.ptp(apart, axis=0).max() < 0.02
    assert np.all(np.abs(apart.mean(axis=0)) < (0.005, 0.005, 0.1))
    assert accepted.front == "+Z"
    assert [note.level for note in notes(accepted, "front")] == ["guess"]


def test_a_shape_that_does_not_tell_is_left_facing_forward_and_says_so():
    egg = Character("egg", meshes=(ball("Egg", (0, 1, 0), (0.5, 1, 0.5), count=900),))
    (note,) = notes(accept(egg), "front")
    assert note.value == 0 and "does not tell" in note.message


def test_a_stated_front_beats_the_shape():
    accepted = accept(beast(), front="-Z")
    assert accepted.meshes[1].positions[:, 2].max() < 0
    assert not notes(accepted, "front")


def test_accepting_twice_changes_nothing():
    once = accept(turned(beast(), 70), height=0.5)
    assert np.ptp(vertices(once)[:, 1]) == pytest.approx(0.5)
    assert np.abs(vertices(accept(replace(once, front=None))) - vertices(once)).max() < 1e-3


@pytest.mark.parametrize(("scale", "height"), [(3, 5.4), (100, 1.8), (1000, 1.8), (0.01, 1.8)])
def test_only_a_size_that_no_creature_has_is_changed(scale, height):
    accepted = accept(transform(stripped(biped()), scale=scale))
    assert np.ptp(vertices(accepted)[:, 1]) == pytest.approx(height, rel=1e-5)
    assert len(notes(accepted, "units")) == (scale != 3)


def test_a_skeleton_moves_with_the_mesh():
    rigged = replace(biped(), clips=())
    accepted = accept(transform(turned(rigged, 45), translation=(0, 1, 0)))
    assert np.allclose(accepted.skeleton.rest_positions, rigged.skeleton.rest_positions, atol=0.02)


def test_a_missing_texture_is_a_warning():
    assert [note.level for note in notes(accept(beast()), "untextured")] == ["warning"]
    assert not notes(accept(scan(count=200)), "untextured")


def test_uv_seams_make_no_islands():
    assert not notes(accept(scan(count=200)), "islands")


def test_floating_islands_are_reported_and_dropped_only_on_request():
    flecks = [ball("Fleck", (0.6, -0.5, 0), (0.02,) * 3), ball("Dust", (-0.6, 1, 0), (0.02,) * 3)]
    littered = plus(beast(), *flecks)
    kept, cleaned = accept(littered), accept(littered, main_island=True)
    assert notes(kept, "islands")[0].value == 2 and len(kept.meshes) == len(littered.meshes)
    assert "dropped 2" in notes(cleaned, "islands")[0].message
    assert np.allclose(vertices(cleaned), vertices(accept(beast())), atol=1e-3)


def test_parts_that_touch_cross_or_sit_inside_the_body_are_not_floating():
    parts = (
        box("Body", (-0.5, 0, -0.5), (0.5, 1, 0.5)),
        ball("Tooth", (0, 0.5, 0), (0.05,) * 3),
        # It pierces the body far from any vertex of either.
        box("Horn", (-0.02, 0.5, 0.1), (0.02, 0.54, 1.2)),
        ball("Tip", (0, 0.52, 1.24), (0.035,) * 3),
    )
    accepted = accept(Character("box", meshes=parts), main_island=True)
    assert len(accepted.meshes) == 4 and not notes(accepted, "islands")


def test_the_budget_is_met_at_the_height_asked_for():
    accepted = accept(beast(), height=0.5, triangles=600)
    assert 550 < accepted.triangle_count <= 600
    assert vertices(accepted)[:, 1].min() == pytest.approx(0, abs=1e-6)
    assert vertices(accepted)[:, 1].max() == pytest.approx(0.5)


@pytest.mark.parametrize(
    "corners", [None, [(0, 0, 0), (1, 0, 0), (0, 0, 1)], [(0, 0, 0), (1, np.nan, 0), (0, 1, 1)]]
)
def test_what_has_no_shape_is_refused(corners):
    meshes = (Mesh("Flat", np.array(corners), np.array([[0, 1, 2]])),) if corners else ()
    with pytest.raises(NpckitError, match=r"bad\.obj"):
        accept(Character("bad", meshes=meshes, source="bad.obj"))


@pytest.mark.parametrize(
    ("file", "faces"),
    [
        ("static/quaternius/Yeti.obj", 0),
        ("static/quaternius/Birb.obj", 0),
        ("static/mesh2motion/model-bird.glb", 0),
        ("static/mesh2motion/model-fox.glb", 0),
        ("static/mesh2motion/model-horse.glb", 0),
        ("static/mesh2motion/model-kaiju.glb", 0),
        ("static/mesh2motion/human-a-pose.glb", 0),
        ("static/spot/spot.obj", 180),
        ("static/unirig/bird.fbx", 0),
        ("static/unirig/tripo_carrot.fbx", 90),
        ("kaykit/characters/Mage.glb", 0),
        ("creatures/quaternius/Wolf.glb", 0),
        ("humanoids/vrm/cool_banana.vrm", 180),
    ],
)
def test_real_models_are_faced_from_any_yaw_and_lose_no_part(corpus, file, faces):
    model = stripped(load(corpus / file))
    for degrees in (0, 180, 45):
        accepted = accept(turned(model, degrees), main_island=True)
        miss = (notes(accepted, "front")[0].value - faces - degrees + 180) % 360 - 180
        assert abs(miss) < 5, degrees
        assert accepted.triangle_count == model.triangle_count


@pytest.mark.parametrize("degrees", [0, 45])
def test_slanting_flippers_are_no_toes_and_a_small_head_is_no_tail(corpus, degrees):
    model = stripped(load(corpus / "creatures/turtle/turtle.glb"))
    assert abs(notes(accept(turned(model, degrees)), "front")[0].value - degrees) < 5


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_flat_card_gives_no_sign_of_its_front():
    card = Mesh("card", [(-1, 0, 0), (1, 0, 0), (1, 3, 0), (-1, 3, 0)], [(0, 1, 2), (0, 2, 3)])
    positions = accept(Character("card", meshes=(card,))).meshes[0].positions
    assert np.ptp(positions[:, 2]) < 1e-6
