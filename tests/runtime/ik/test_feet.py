"""Feet on the ground, measured on the skinned sole."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import npckit
from npckit import Crowd
from npckit.anatomy.infer import rig_of
from npckit.core import quat, two_bone
from npckit.runtime import HeightField
from support import figures, rigs, terrain
from support.leg_kinds import BODIES
from support.terrain import DT

GROUNDS = {"slope": terrain.slope(), "stairs": terrain.stairs()}
DOWN = 0.003


@cache
def walker(name):
    if name == "biped":
        return figures.biped()
    return npckit.generate(rigs.beast(), clips=["Idle", "Walk"])


def places(crowd):
    """[character, joint, 3] in the world."""
    rest = np.column_stack([crowd.skeleton.rest_positions, np.ones(len(crowd.skeleton))])
    return np.einsum("cjab,jb->cja", crowd.matrices, rest)


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize(("clip", "steps"), [("Idle", 2), ("Walk", 70)])
@pytest.mark.parametrize("name", ["biped", "quadruped"])
def test_a_planted_sole_is_within_a_centimetre_of_the_ground(name, clip, steps, ground):
    over, flat = terrain.clearances(walker(name), clip, GROUNDS[ground], steps=steps)
    assert np.mean(flat < DOWN) > 0.4
    assert np.abs(over[flat < DOWN]).max() < 0.01
    assert over.min() > -0.01


@pytest.mark.parametrize("ground", GROUNDS)
def test_without_ik_the_same_measure_fails(ground):
    settings = {"budget": 0}
    over, _ = terrain.clearances(
        walker("biped"), "Idle", GROUNDS[ground], steps=1, settings=settings
    )
    assert np.abs(over).max() > 0.04


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("body", BODIES)
def test_any_kind_of_leg_stands_on_the_ground(body, ground):
    character = BODIES[body]()
    still = figures.turn(character.skeleton.names[0], [0, 1], [0, 0])
    rest = character.skeleton.rest.rotations[[0, 0]]
    character = replace(character, clips=(npckit.Clip("Idle", (replace(still, values=rest),)),))
    over, flat = terrain.clearances(character, "Idle", GROUNDS[ground], steps=1, count=24)
    assert over.shape[-1] == len(rig_of(character).legs) >= 2
    assert np.abs(over - flat).max() < 0.01


@pytest.mark.parametrize("body", BODIES)
def test_any_kind_of_leg_is_locked_and_stays_on_its_hip(body):
    character = BODIES[body]()
    crowd, soles = Crowd(character, count=1), terrain.feet(character)
    crowd.ik.set_ground(terrain.slope(0).mesh())
    crowd.ik.configure({"foot_lock": 0.35})
    hips, seen = [each.hip for each in rig_of(character).legs], []
    for push in (0, 0.03):
        crowd.place((push, 0, 0), heading=push)
        crowd.step(DT)
        points = np.hstack([terrain.skinned(crowd, sole) for sole in soles])[0]
        own = (places(crowd)[0, hips] - crowd.positions) @ crowd.placements()[0, :, :3]
        seen.append((points, own))
    (before, hips_before), (after, hips_after) = seen
    down = before[:, 1] < before[:, 1].min() + DOWN
    assert np.abs(after - before)[down, ::2].max() < 0.002
    assert abs(after[:, 1].min() - before[:, 1].min()) < 0.002
    assert np.abs(hips_after - hips_before)[:, ::2].max() < 0.002


KNIGHT = "kaykit/adventurers_1.0/Knight.glb", "Walking_A"
YETI, WOLF = ("creatures/quaternius/Yeti.gltf", "Walk"), ("creatures/quaternius/Wolf.glb", "Walk")


@cache
def repaired(path, walk):
    character = npckit.load(path)
    character = npckit.fix(replace(character, clips=(character.clip("Idle"), character.clip(walk))))
    return character, *(clip.name for clip in character.clips)


@pytest.mark.parametrize(("file", "walk"), [KNIGHT, YETI, WOLF])
def test_artists_characters_stand_on_any_ground_and_walk_on_a_slope(corpus, file, walk):
    character, idle, walk = repaired(corpus / file, walk)
    for ground, steps in zip(GROUNDS.values(), (2, 70), strict=True):
        over, _ = terrain.clearances(character, idle, ground, steps=steps, count=64)
        assert np.abs(over).max() < 0.01
    over, flat = terrain.clearances(character, walk, GROUNDS["slope"], steps=70, count=64)
    assert np.abs(over[flat < DOWN]).max() < 0.01


@pytest.mark.parametrize(("file", "walk"), [KNIGHT, YETI, WOLF])
def test_artists_characters_walk_on_stairs(corpus, file, walk):
    character, _, walk = repaired(corpus / file, walk)
    over, flat = terrain.clearances(character, walk, GROUNDS["stairs"], steps=70, count=64)
    assert np.abs(over[flat < DOWN]).max() < 0.01


@pytest.mark.parametrize("name", ["biped", "quadruped"])
def test_a_swinging_foot_keeps_its_lift(name):
    over, flat = terrain.clearances(walker(name), "Walk", GROUNDS["slope"], steps=60)
    assert flat.max() > 0.03
    np.testing.assert_allclose(over, flat, atol=0.001)


def test_a_foot_lies_flat_on_a_slope_and_level_on_stairs():
    character = walker("biped")
    foot = character.skeleton.index("foot.l")
    for ground, degrees in (("slope", 25), ("stairs", 0)):
        posed, _ = next(terrain.marched(character, "Idle", GROUNDS[ground], scales=(1,)))
        normal = 0, np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))
        assert np.abs(posed.matrices[:, foot, :, 1] - normal).max() < 1e-3


def test_a_long_body_pitches_with_the_slope():
    posed, _ = next(terrain.marched(walker("quadruped"), "Idle", GROUNDS["slope"], count=2))
    _, rise, run = posed.matrices[0, 0, :, 2]
    assert np.degrees(np.arctan2(rise, run)) == pytest.approx(25, abs=3)


def test_a_sprawling_body_rolls_with_the_slope_and_a_tall_one_hardly():
    rolls = []
    for height in (0.12, 0.9):
        crowd = Crowd(rigs.beast(height=height))
        crowd.spawn(heading=np.pi / 2)
        crowd.ik.set_ground(GROUNDS["slope"].mesh())
        crowd.step(DT)
        rolls.append(np.degrees(np.arccos(crowd.matrices[0, 0, 1, 1])))
    assert rolls == pytest.approx((25, 0), abs=3)


@pytest.mark.parametrize("name", ["biped", "quadruped"])
def test_flat_ground_changes_nothing(name):
    for posed, plain in terrain.marched(walker(name), "Walk", terrain.slope(0), steps=40):
        assert (posed.ik.weights == 1).all()
        np.testing.assert_array_equal(posed.matrices, plain.matrices)


@pytest.mark.parametrize("name", ["biped", "quadruped"])
def test_the_kernel_bends_legs_as_the_one_two_bone_solver_does(name):
    character = walker(name)
    *_, (posed, plain) = terrain.marched(character, "Walk", GROUNDS["stairs"], steps=9, scales=(1,))
    after, anatomy = places(posed), rig_of(character)
    # The clip's pose, moved with the pelvis as the IK moved it.
    rest = np.eye(4)[None, 3:].repeat(len(after), axis=0)
    pelvis = [np.hstack([c.matrices[:, anatomy.pelvis], rest]) for c in (posed, plain)]
    moved = pelvis[0] @ np.linalg.inv(pelvis[1])
    before = np.einsum("cab,cjb->cja", moved[:, :3, :3], places(plain)) + moved[:, None, :3, 3]
    for each in anatomy.legs:
        hip, knee, foot = each.bones
        joints = before[:, hip], before[:, knee], before[:, foot]
        reach = two_bone.solve(*joints, after[:, foot], np.zeros(3))
        assert quat.angle(reach.lower).max() > 0.1
        for joint, turn in ((hip, reach.upper), (knee, reach.lower)):
            wanted = quat.to_matrix(turn) @ moved[:, :3, :3] @ plain.matrices[:, joint, :, :3]
            np.testing.assert_allclose(posed.matrices[:, joint, :, :3], wanted, atol=2e-3)


@pytest.mark.parametrize("drop", [0.5, 1.0, 3.0])
def test_ground_out_of_reach_neither_stretches_nor_flips_a_leg(drop):
    character = walker("biped")
    cliff = terrain.Profile([(-9, -drop), (0, -drop), (0, drop), (9, drop)])
    crowd = Crowd(character)
    crowd.spawn(16, heading=np.linspace(0, 6, 16), clip="Walk", phase=np.linspace(0, 1, 16))
    crowd.ik.set_ground(cliff.mesh())
    crowd.ik.configure({"ray_length": 10})
    for _ in range(30):
        crowd.step(2 * DT)
        for each in rig_of(character).legs:
            upper, lower = np.moveaxis(np.diff(places(crowd)[:, each.bones], axis=1), 1, 0)
            lengths = np.linalg.norm([upper, lower], axis=-1)
            np.testing.assert_allclose(lengths, figures.BONE, atol=1e-4)
            sideways = crowd.matrices[:, rig_of(character).pelvis, :, 0]
            assert ((np.cross(upper, lower) * sideways).sum(axis=1) > -1e-3).all()


@pytest.mark.parametrize("rate", [None, 5])
@pytest.mark.parametrize("name", ["biped", "quadruped"])
def test_a_sole_that_stands_on_rough_ground_does_not_jitter(name, rate):
    random, character = np.random.default_rng(0), walker(name)
    crowds, soles = (Crowd(character), Crowd(character)), terrain.feet(character)
    spots, headings = random.uniform(-8, 8, (24, 3)) * (1, 0, 1), random.uniform(0, 7, 24)
    crowds[0].ik.set_ground(terrain.rough())
    crowds[0].ik.configure({"ray_rate": rate})
    seen = [[], []]
    for crowd, frames in zip(crowds, seen, strict=True):
        crowd.spawn(24, position=spots, heading=headings, phase=np.arange(24) / 24)
        for _ in range(70):
            crowd.step(2 * DT)
            frames.append(np.hstack([terrain.skinned(crowd, sole) for sole in soles]))
    assert np.ptp(seen[0][0][..., 1].min(axis=1)) > 0.02
    # The quadruped's Idle rolls its paws, on flat ground too.
    rough, flat = np.linalg.norm(np.array(seen) - np.array(seen)[:, :1], axis=-1)
    assert np.abs(rough - flat).max() < 0.001


def shaking(settings):
    """How far a standing foot moves on ground whose rays are wrong by up to 1 mm, in metres."""
    random, crowd, heights = np.random.default_rng(0), Crowd(walker("biped"), count=8), []
    crowd.ik.configure(settings)
    crowd.ik.set_ground(
        lambda origins, _: (
            0.05 + random.uniform(-0.001, 0.001, len(origins)),
            np.tile([0, 1, 0], (len(origins), 1)),
        )
    )
    for _ in range(40):
        crowd.step(DT)
        heights.append(places(crowd)[:, crowd.skeleton.index("foot.l"), 1])
    return np.ptp(heights, axis=0).mean()


def test_the_dead_zone_and_smoothing_each_calm_noisy_rays():
    raw = shaking({"dead_zone": 0, "smoothing": 0})
    assert raw > 0.001
    assert shaking({"dead_zone": 0, "smoothing": 0.2}) < raw / 2
    assert shaking({"smoothing": 0}) < raw / 4


@pytest.mark.parametrize("dt", [1 / 30, 1 / 120])
def test_smoothing_is_a_half_life_at_any_step(dt):
    crowd = Crowd(walker("biped"), count=1)
    crowd.ik.configure({"smoothing": 0.1})
    for height, steps in ((0, 1), (0.1, round(0.1 / dt))):
        crowd.ik.set_ground(HeightField(np.full((2, 2), height), spacing=4, origin=(-2, -2)))
        for _ in range(steps):
            crowd.step(dt)
    lowest = terrain.skinned(crowd, terrain.feet(walker("biped"))[0])[..., 1].min()
    assert lowest == pytest.approx(0.05, abs=0.001)


def test_a_slow_ray_rate_still_follows_a_slope():
    settings = {"ray_rate": 5}
    over, flat = terrain.clearances(walker("biped"), "Walk", GROUNDS["slope"], settings=settings)
    np.testing.assert_allclose(over, flat, atol=0.001)


def test_the_body_does_not_jump_with_a_place_that_climbs_stairs():
    hips, tops, bases = walker("biped").skeleton.index("hips"), [], []
    for posed, _ in terrain.marched(walker("biped"), "Walk", GROUNDS["stairs"], scales=(1,)):
        tops.append(places(posed)[:, hips, 1])
        bases.append(posed.positions[:, 1].copy())
    assert np.abs(np.diff(bases, axis=0)).max() > 0.149
    assert np.abs(np.diff(tops, axis=0)).max() < 0.075


def test_a_teleport_lands_at_once_and_no_ground_leaves_the_clip():
    crowd, plain = Crowd(walker("biped"), count=1), Crowd(walker("biped"), count=1)
    crowd.ik.set_ground(GROUNDS["slope"].mesh())
    crowd.step(DT)
    crowd.place((0, GROUNDS["slope"].height(0, 9), 9))
    crowd.step(DT)
    sole = terrain.skinned(crowd, terrain.feet(walker("biped"))[0])
    assert abs(GROUNDS["slope"].distance(sole).min()) < 0.001
    plain.step(2 * DT)
    for height in np.arange(50, 51, 0.1):
        for each in (crowd, plain):
            each.place((0, height, 0))
            each.step(DT)
        np.testing.assert_allclose(crowd.matrices, plain.matrices, atol=2e-3)
