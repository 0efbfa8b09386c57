from dataclasses import replace

import pytest

from npckit.checks.shape import acceptance, bind, likeness
from npckit.core.character import Character
from npckit.core.material import Material
from npckit.core.transform import transform
from npckit.mesh.simplify import simplify
from support.figures import biped
from support.statics import ball, beast, scan, stripped, turned


def gate(id, character, **options):
    return next(gate for gate in acceptance(character, **options) if gate.id == id)


def test_bind_passes_whatever_the_order_of_the_vertices():
    rigged = replace(biped(), meshes=biped().meshes[::-1])
    found = bind(stripped(biped()), rigged)
    assert found.status == "pass" and found.value < 1e-6 and found.limit == 0.002


def test_bind_fails_when_a_joint_rests_away_from_its_bind():
    skeleton = biped().skeleton
    translations = skeleton.rest.translations.copy()
    translations[skeleton.index("head"), 2] += 0.003
    moved = replace(skeleton, rest=replace(skeleton.rest, translations=translations))
    found = bind(stripped(biped()), replace(biped(), skeleton=moved))
    assert found.status == "fail" and found.value == pytest.approx(0.003, abs=1e-5)
    assert found.position[1] > 1.4


def test_bind_fails_when_a_part_is_lost():
    assert bind(biped(), replace(biped(), meshes=biped().meshes[:-1])).status == "fail"


def test_the_limit_of_bind_grows_with_a_giant_and_can_be_stated():
    giant = transform(biped(), scale=10 / 1.8)
    assert bind(giant, giant).limit == pytest.approx(0.01)
    assert bind(giant, giant, limits={"bind": 0.0005}).custom_limit


def test_facing_fails_on_a_body_that_is_turned_away():
    assert gate("facing", beast()).status == "pass"
    found = gate("facing", turned(beast(), 45))
    assert found.status == "fail" and found.value == pytest.approx(45, abs=1)
    assert gate("facing", turned(beast(), 180), front_stated=True).status == "warn"


def test_the_facing_of_a_ball_is_not_measured():
    round_one = Character("ball", meshes=(ball("Ball", (0, 1, 0), (0.5, 1, 0.5), count=900),))
    assert gate("facing", round_one).status == "not_measured"


def test_islands_points_at_what_floats():
    assert gate("islands", beast()).status == "pass"
    fleck = ball("Fleck", (0.6, 1, 0), (0.02,) * 3)
    found = gate("islands", replace(beast(), meshes=(*beast().meshes, fleck)))
    assert (found.status, found.value, found.where) == ("warn", 1, "Fleck")
    assert found.position == pytest.approx((0.6, 1, 0), abs=0.005)


def test_a_missing_texture_warns():
    assert gate("textured", beast()).status == "warn"
    assert gate("textured", scan(count=200)).status == "pass"


def test_likeness_sees_a_lost_head_and_a_changed_colour():
    body, head, *rest = beast().meshes
    assert likeness(beast(), simplify(beast(), 1500)).status == "pass"
    for heads in ([], [replace(head, material=Material(base_color=(1, 0, 0, 1)))]):
        assert likeness(beast(), replace(beast(), meshes=(body, *heads, *rest))).status == "warn"
