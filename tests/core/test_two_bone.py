import numpy as np
import pytest

from npckit.core import quat
from npckit.core.arrays import unit
from npckit.core.two_bone import solve

HIP, KNEE, ANKLE = np.array([[0.0, 1, 0], [0, 0.55, 0], [0, 0.15, 0]])
FORWARD = np.array([0.0, 0, 1])


def rebuilt(root, middle, end, reach):
    new_middle = root + quat.rotate(reach.upper, middle - root)
    return new_middle, new_middle + quat.rotate(reach.lower, end - middle)


def length(vectors):
    return np.linalg.norm(vectors, axis=-1)


def test_random_limbs_reach_or_come_as_near_as_they_can():
    root, middle, end, target, pole = np.random.default_rng(1).normal(size=(5, 20, 50, 3))
    reach = solve(root, middle, end, target, pole)
    new_middle, new_end = rebuilt(root, middle, end, reach)

    a, b, wanted = length(middle - root), length(end - middle), length(target - root)
    least = np.maximum(0, np.maximum(wanted - a - b, abs(a - b) - wanted))
    assert (least == 0).any() and (wanted > a + b).any() and (wanted < abs(a - b)).any()
    np.testing.assert_allclose(length(new_end - target), least, atol=1e-6)
    np.testing.assert_allclose(reach.miss, least, atol=1e-9)

    aim = unit(target - root)
    sideways = unit(np.cross(aim, new_middle - root))[least == 0]
    np.testing.assert_allclose(sideways, unit(np.cross(aim, pole))[least == 0], atol=1e-6)


def test_a_limb_that_is_already_there_does_not_turn():
    knee = KNEE + 0.1 * FORWARD
    reach = solve(HIP, knee, ANKLE, ANKLE, FORWARD)
    assert quat.angle(np.array([reach.upper, reach.lower])).max() < 1e-7


def test_a_straight_leg_bends_only_about_its_hinge_wherever_the_pole_is():
    poles = np.array([[1.0, 0, 0], [1, 0, 1], [-1, 0, -1]])
    reach = solve(HIP, KNEE, ANKLE, np.array([0.1, 0.4, 0.2]), poles, bend=FORWARD)
    knee = quat.to_rotvec(quat.multiply(quat.inverse(reach.upper), reach.lower))
    np.testing.assert_allclose(unit(knee), [[1, 0, 0]] * 3, atol=1e-7)


def test_nothing_flips_as_the_target_leaves_reach_and_returns():
    turn = np.linspace(-1, 1, 2001)[:, None]
    targets = HIP + unit([0.2, -1, 0] + turn * FORWARD) * (0.8 + 0.3 * np.sin(6 * turn))
    reach = solve(HIP, KNEE, ANKLE, targets, FORWARD)
    assert reach.miss.min() == 0 and reach.miss.max() > 0.2
    for turns in (reach.upper, reach.lower):
        assert quat.distance(turns[1:], turns[:-1]).max() < 0.1


@pytest.mark.parametrize(
    ("middle", "end", "target", "pole"),
    [
        (KNEE, ANKLE, [0, 0.4, 0], [0, 1, 0]),
        (KNEE, ANKLE, [0, 0.4, 0], [0, 0, 0]),
        (KNEE, ANKLE, [0, 1.6, 0], FORWARD),
        (KNEE, [0, 0.1, 0], HIP, FORWARD),
        (KNEE, HIP, [0, 0.5, 0.2], FORWARD),
        (HIP, ANKLE, [0.85, 1, 0], FORWARD),
    ],
    ids=["pole in line", "no pole", "opposite", "target on root", "folded", "no upper bone"],
)
def test_degenerate_limbs_still_reach(middle, end, target, pole):
    middle, end, target, pole = np.array([middle, end, target, pole], dtype=float)
    reach = solve(HIP, middle, end, target, pole)
    np.testing.assert_allclose(rebuilt(HIP, middle, end, reach)[1], target, atol=1e-6)
    np.testing.assert_allclose(length(np.array([reach.upper, reach.lower])), 1)
