from dataclasses import replace
from typing import get_args

import pytest

from npckit.anatomy.infer import rig_of
from npckit.anatomy.plans import PLANS, Traits, choose_plan
from npckit.core.character import Character, Profile
from npckit.core.intent import STYLES
from support.creatures import bird, imp, turtle
from support.figures import box
from support.rigs import beast, chain, human, rig, turned


def limbless(points, thickness):
    names = " ".join(f"bone{index}" for index in range(len(points) - 1))
    return rig(chain(None, names, points), thickness=thickness)


@pytest.mark.parametrize(
    ("make", "plan"),
    [
        (human, "humanoid"),
        (lambda: human(skinned=False), "humanoid"),
        (lambda: turned(human(), (-90, 0, 0)), "humanoid"),
        (lambda: human(thigh=0.15, shin=0.15), "biped_short"),
        (imp, "biped_short"),
        (bird, "avian_grounded"),
        (beast, "quadruped_heavy"),
        (turtle, "quadruped_turtle"),
        (lambda: beast(pairs=3), "hexapod"),
        (lambda: beast(pairs=4), "octopod"),
        (lambda: limbless([(0, 0.03, z / 5) for z in range(8)], 0.03), "serpent"),
        (lambda: limbless([(0, y / 5, 0) for y in range(4)], 0.2), "blob"),
        (lambda: Character("crate", meshes=(box("a", (0, 0, 0), (1, 1, 1)),)), "none"),
    ],
)
def test_a_body_has_the_plan_of_its_shape(make, plan):
    assert rig_of(replace(make(), profile=None)).plan == plan


def test_a_profile_overrides_the_shape():
    found = rig_of(replace(human(), profile="biped_short"))
    assert (found.plan, found.evidence["plan"].basis) == ("biped_short", "stated")


@pytest.mark.parametrize(
    ("traits", "plan"),
    [
        (Traits(legs=4, wings=2), "quadruped_winged"),
        (Traits(legs=2, arms=2, wings=2, leg_length=0.5), "biped_winged"),
        (Traits(wings=2), "flyer"),
        (Traits(fins=2, slenderness=9.0), "swimmer"),
    ],
)
def test_wings_and_fins_tell_plans_apart(traits, plan):
    assert choose_plan(traits)[0] == plan


def test_a_close_call_names_the_runner_up():
    close, clear = (choose_plan(Traits(legs=2, arms=2, leg_length=n))[1] for n in (0.37, 0.5))
    assert (close.runner_up, clear.runner_up) == ("biped_short", None)


def test_the_table_holds_every_profile_and_style():
    assert set(get_args(Profile)) < set(PLANS)
    named = {style for plan in PLANS.values() for style in plan.attacks}
    named |= {row["style"] for plan in PLANS.values() for row in plan.natural}
    assert named == set(STYLES) - {"tail_swipe"}  # which is only made on request
    assert {name for plan in PLANS.values() for name in plan.alike} <= set(PLANS)
