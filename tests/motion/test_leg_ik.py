"""The leg solver, judged by rebuilding each chain from the turns that it returns."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from npckit.anatomy.body import Body
from npckit.anatomy.hinges import with_hinges
from npckit.core import quat
from npckit.core.arrays import unit
from npckit.core.rig import Helper, Leg, Rig
from npckit.core.surface import Surface
from npckit.motion.leg_ik import ankle_of, chord_of, pole_of, reach_of, solve_leg
from support.rigs import chain, rig

HIP, ANKLE, TOE = (0.1, 0.9, 0), (0.1, 0.1, 0), (0.1, 0, 0.15)
# The places from the hip to the tip, then the indices among them of the knee and the foot.
LEGS = {
    "straight": ([HIP, (0.1, 0.5, 0), ANKLE, TOE], 1, 2),
    "bent": ([HIP, (0.1, 0.55, 0.1), ANKLE, TOE], 1, 2),
    "bowed": ([HIP, (0.15, 0.5, 0.01), ANKLE, TOE], 1, 2),
    "locked back": ([HIP, (0.1, 0.5, -0.02), ANKLE, TOE], 1, 2),
    "backward": ([HIP, (0.1, 0.5, -0.2), ANKLE, TOE], 1, 2),
    "sprawled": ([(0.1, 0.4, 0), (0.5, 0.6, 0.1), (0.8, 0.1, 0.2), (0.9, 0, 0.2)], 1, 2),
    "hock": ([HIP, (0.1, 0.65, 0.15), (0.1, 0.35, -0.12), ANKLE, TOE], 1, 3),
    "segments": ([HIP, *((0.1, y, 0) for y in (0.7, 0.5, 0.3)), ANKLE, TOE], 2, 4),
    "no ankle": ([HIP, (0.1, 0.5, 0.05), (0.1, 0, 0)], 1, 1),
    "detached": ([HIP, (0.1, 0.5, 0.05), ANKLE, TOE], 1, 2),
    "peg": ([HIP, (0.1, 0, 0)], None, 0),
}
JOINTED = [name for name in LEGS if name != "peg"]


def made(name):
    """A body with one leg, whose joints are stated so that inference plays no part."""
    points, knee, foot = LEGS[name]
    rows = chain("hips", " ".join(f"j{n}" for n in range(len(points) - 1)), points)
    detached = name == "detached"
    if detached:
        rows[-1] = (rows[-1][0], None, *rows[-1][2:])
    character = rig([("hips", None, (0, 1, 0), (0, 1.5, 0)), *rows])
    skeleton = character.skeleton
    joints = tuple(range(1, len(points)))
    knee = knee and joints[knee]
    leg = Leg("leg", joints, side="left", foot=joints[foot], knee=knee, detached=detached)
    helpers = (Helper(leg.foot, "detached", knee),) * detached
    found = Rig(skeleton, skeleton.rest, (leg, leg), helpers)
    leg = with_hinges(Body(Surface.of(character), found, found.neutral), leg, ())
    return Body(Surface.of(character), replace(found, chains=(leg,)), found.neutral), leg


def rebuilt(body, leg, turns):
    """[F, 3] from the hip: each joint that has a turn, then the ankle."""
    points = [*body.places[list(turns)], ankle_of(body, leg)]
    bones = (
        quat.rotate(t, b - a) for t, (a, b) in zip(turns.values(), pairwise(points), strict=True)
    )
    places = np.cumsum(list(bones), axis=0)
    return dict(zip([*turns, "ankle"], [0 * places[0], *places], strict=True))


def goals(body, leg, low=0.45, high=0.999):
    random = np.random.default_rng(0)
    ways = unit(unit(chord_of(body, leg)) + 0.4 * random.normal(size=(50, 3)))
    return ways * random.uniform(low, high, (50, 1)) * reach_of(body, leg)


@pytest.mark.parametrize("name", JOINTED)
def test_the_ankle_reaches_its_goal_with_each_joint_on_its_hinge(name):
    body, leg = made(name)
    goal = goals(body, leg)
    solved = solve_leg(body, leg, goal)
    assert rebuilt(body, leg, solved.turns)["ankle"] == pytest.approx(goal, abs=1e-5)
    assert solved.ankle == pytest.approx(goal, abs=1e-5)
    hinges = {hinge.joint: hinge for hinge in leg.hinges}
    for (_, above), (joint, own) in pairwise(solved.turns.items()):
        bend = quat.to_rotvec(quat.multiply(quat.inverse(above), own))
        if joint in hinges:
            angles, (low, high) = bend @ hinges[joint].axis, hinges[joint].range
            assert bend == pytest.approx(np.outer(angles, hinges[joint].axis), abs=1e-5)
            if joint == leg.knee and leg.hock:
                # A knee's range is that of the line to the ankle, which the hock also turns.
                places = rebuilt(body, leg, solved.turns)
                shank = quat.rotate(quat.inverse(above), places["ankle"] - places[joint])
                turn = quat.between(ankle_of(body, leg) - body.places[joint], shank)
                angles = quat.to_rotvec(turn) @ hinges[joint].axis
            assert np.all((angles > low - 1e-5) & (angles < high + 1e-5))
        else:
            assert np.abs(bend).max() < 1e-9


@pytest.mark.parametrize(("name", "way"), [("straight", 1), ("locked back", 1), ("backward", -1)])
def test_a_knee_bends_its_own_way(name, way):
    body, leg = made(name)
    places = rebuilt(body, leg, solve_leg(body, leg, np.array([[0, -0.5, 0]])).turns)
    assert way * places[leg.knee][0, 2] > 0.25
    assert pole_of(body, leg) == pytest.approx([0, 0, way], abs=1e-6)


@pytest.mark.parametrize("name", ["straight", "backward", "sprawled", "hock", "segments"])
def test_the_knee_points_along_the_pole_vector(name):
    body, leg = made(name)
    goal, pole = goals(body, leg, high=0.9), np.random.default_rng(1).normal(size=(50, 3))
    knee = rebuilt(body, leg, solve_leg(body, leg, goal, pole=pole).turns)[leg.knee]
    assert unit(np.cross(knee, goal)) == pytest.approx(unit(np.cross(pole, goal)), abs=1e-4)


@pytest.mark.parametrize("name", [name for name in LEGS if name != "locked back"])
@pytest.mark.parametrize("posed", [False, True])
def test_a_leg_that_is_at_its_goal_stays_as_it_is(name, posed):
    body, leg = made(name)
    if posed:
        turns = body.pose.rotations.copy()
        turns[leg.hip] = quat.from_rotvec([-0.4, 0.5, 0.1])
        if leg.hinges and not leg.detached:
            turns[leg.knee] = quat.from_rotvec(0.6 * np.array(leg.hinges[0].axis))
        body = body.posed(replace(body.pose, rotations=turns))
    for pole in (None, pole_of(body, leg)):
        solved = solve_leg(body, leg, chord_of(body, leg)[None], pole=pole)
        assert max(quat.angle(turn).max() for turn in solved.turns.values()) < 2e-3


@pytest.mark.parametrize("name", LEGS)
def test_a_leg_that_cannot_reach_points_at_its_goal(name):
    body, leg = made(name)
    goal = goals(body, leg, 1.1, 3)
    solved = solve_leg(body, leg, goal)
    ankle = rebuilt(body, leg, solved.turns)["ankle"]
    assert ankle == pytest.approx(unit(goal) * reach_of(body, leg), abs=1e-6)
    assert solved.ankle == pytest.approx(ankle)


def test_a_hock_straightens_with_the_knee_unless_its_angle_is_given():
    body, leg = made("hock")
    bones = np.linalg.norm(np.diff(LEGS["hock"][0][:-1], axis=0), axis=1)
    assert reach_of(body, leg) == pytest.approx(bones.sum())
    angles = np.linspace(-0.2, 0.5, 50)
    goal = goals(body, leg, 0.5, 0.75)
    turns = solve_leg(body, leg, goal, hock=angles).turns
    assert quat.distance(turns[leg.knee], turns[leg.hock]) == pytest.approx(np.abs(angles))
    assert rebuilt(body, leg, turns)["ankle"] == pytest.approx(goal, abs=1e-5)
    assert np.all(np.diff(reach_of(body, leg, angles)) < 0)


def test_a_goal_at_the_hip_or_a_pole_along_the_goal_gives_a_sound_pose():
    body, leg = made("straight")
    goal = np.array([[0, 0, 0], [0, -0.5, 0.0]])
    turns = solve_leg(body, leg, goal, pole=np.array([0, -1.0, 0])).turns
    assert np.linalg.norm(list(turns.values()), axis=-1) == pytest.approx(1)
    assert quat.distance(turns[leg.hip], turns[leg.knee])[0] == pytest.approx(np.radians(160))
    assert rebuilt(body, leg, turns)[leg.knee][1, 2] > 0.25
