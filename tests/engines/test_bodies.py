"""The capsule, the paces and the scene of a body."""

import numpy as np
import pytest

from npckit.core.surface import Surface
from npckit.engines.bodies import body_plan
from npckit.engines.godot.bodies import body_scene
from npckit.engines.ids import safe_ids
from support import courses


@pytest.fixture(scope="module")
def plans():
    return {actor.id: body_plan(actor) for actor in courses.plan().actors}


def test_a_capsule_stands_for_a_person_and_lies_for_a_beast(plans):
    hero, ox = plans["hero"], plans["ox"]
    height = Surface.of(courses.entries()["hero"].character).rest[:, 1].max()
    assert not hero["lying"] and hero["length"] == pytest.approx(height, rel=0.05)
    assert height / 10 < hero["radius"] < height / 4 and hero["centre"] == [
        0,
        pytest.approx(height / 2, 0.05),
        0,
    ]
    assert ox["lying"] and ox["length"] > 2.5 * ox["radius"] == 2.5 * ox["centre"][1]


def test_it_is_the_same_whichever_way_the_model_faces(plans):
    assert plans["aside"]["heading"] == pytest.approx(np.pi / 2)
    for key in ("radius", "length", "step", "walk", "run", "turn_rate"):
        assert plans["aside"][key] == pytest.approx(plans["hero"][key], abs=1e-3)


def test_a_lying_capsule_points_the_way_that_its_body_faces(plans):
    scene = body_scene("ox", {**plans["ox"], "heading": np.pi / 2})
    basis = np.array(scene.partition("Transform3D(")[2].split(",")[:9], float).reshape(3, 3)
    assert basis[:, 1] == pytest.approx([1, 0, 0]) and np.linalg.det(basis) == pytest.approx(1)


def test_only_a_swimmer_starts_in_water(plans):
    assert {id_: plan["medium"] for id_, plan in plans.items() if plan["medium"] != "ground"} == {
        "fish": "water"
    }


def test_no_scene_takes_the_name_of_another_s_body():
    assert safe_ids(["Orc_Body", "orc", "elf_body"]) == ("Orc_Body_2", "orc", "elf_body")
