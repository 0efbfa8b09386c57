import numpy as np
import pytest

from npckit.anatomy.plans import PLANS
from npckit.core.intent import STYLES
from npckit.motion.generate.curves import ATTACKS, FOOTLESS, GAITS, Curves

TABLE = {
    "curves": {
        "rise": {"keys": [[0, 0], [1, 2], [2, 0]]},
        "drop": {"keys": [[0, 0], [2, 1, 2]]},
        "wave": {"cycles": 2, "start": 1},
        "hop": {"arch": [1, 2]},
    },
    "amounts": {"reach": {"leg": 3, "most": {"leg": 2}, "power": 2}},
    "moves": {"tail": {"yaw": [{"rise": 1, "trail": 0.2, "by": "leg"}, 5]}},
}
CURVES = Curves(TABLE, {"leg": 1.5}, np.linspace(0, 1, 11), beats=(0, 0.2, 1))


def test_keys_are_timed_in_beats_and_eased():
    assert CURVES.named("rise")[[0, 1, 2, 4, 6, 10]] == pytest.approx([0, 1, 2, 1.6875, 1, 0])
    assert CURVES.named("drop") == pytest.approx(CURVES.phase**2)
    assert CURVES.named("hop")[[1, 2, 6, 10]] == pytest.approx([0, 0, 1, 0])
    assert CURVES.named("wave") == pytest.approx(np.sin(4 * np.pi * (CURVES.phase - 0.2)))


def test_an_amount_is_bounded_before_its_power_and_gives_way_to_a_setting():
    assert (CURVES["reach"], CURVES.knowing(reach=0)["reach"]) == (9, 0)


def test_the_end_of_a_chain_trails_and_is_still_back_in_time():
    base, tip = (CURVES.knowing(along=along).channel("tail", "yaw") for along in (0, 1))
    assert (base.argmax(), tip.argmax(), tip.max(), tip[-1]) == (2, 4, 8, 5)
    assert not CURVES.channel("tail", "roll").any()


def test_every_gait_and_style_that_a_plan_names_has_a_table():
    named = {gait for plan in PLANS.values() for gaits in plan.gaits.values() for gait in gaits}
    assert named == {*GAITS, *FOOTLESS, "jump", "pounce"} - {"gait", "footless"}
    assert set(STYLES) == set(ATTACKS) - {"attack"}
