"""Feet in Godot and in three.js, measured on the skin."""

import json
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import rig_of
from npckit.pipeline.exporting import plan_export
from support import figures, terrain
from support.engine_ik import DOWN, Export, Trial, march
from support.leg_kinds import BODIES
from support.terrain import DT

GROUNDS = {"slope": terrain.slope(), "stairs": terrain.stairs()}
LEVEL = terrain.slope(0)
WALKERS = "biped", "booted", "quadruped"
KINDS = [name.replace(" ", "_") for name in BODIES]
LOCK = (0, None, "foot_lock", 0.35)


def play(clip):
    return 0, None, "play", clip


def walk(plan, ground, *calls, clip="Walk", haste=1, **options):
    (model,) = plan.models
    pace = next(each.speed for each in model.clips if each.name == clip)
    return march(model.id, haste * pace, ground, calls=[play(clip), *calls], **options)


def errors(played):
    """Metres by which planted soles miss the ground, less what the clip does on level ground."""
    over, flat = played.clearances()
    assert not played.errors
    assert np.mean(flat < DOWN) > 0.3
    return np.abs(over - np.minimum(flat, 0))[flat < DOWN]


def spin():
    places = np.zeros((150, 1, 4))
    places[:, 0, 3] = np.radians(90) * np.clip(np.arange(150) * DT, 0, 1)
    return places


@pytest.fixture(scope="module")
def trials(plans):
    found = {}
    for name, ground in GROUNDS.items():
        found |= {(body, name): march(body, 0, ground, count=16, steps=2) for body in KINDS}
        for body in WALKERS:
            found[body, "Idle", name] = walk(plans[body], ground, clip="Idle", count=16, steps=3)
            found[body, "Walk", name] = walk(plans[body], ground, count=8, steps=70)
    biped, stairs = plans["biped"], GROUNDS["stairs"]
    jump = np.zeros((20, 1, 4))
    jump[:, 0, 0] = np.arange(20) * 0.005 + 30 * (np.arange(20) >= 15)
    far = walk(plans["booted"], GROUNDS["stairs"], count=6, steps=40)
    shifted = terrain.Profile(stairs.corners + np.array([900, 40]))
    return found | {
        "capsule": walk(plans["booted"], stairs, LOCK, count=8, steps=70, radius=0.3),
        "far": replace(far, places=far.places + np.array([0, 40, 900, 0]), profile=shifted),
        "no budget": walk(biped, stairs, (0, 0, "configure", {"budget": 0}), count=4, steps=2),
        "level": walk(plans["booted"], LEVEL, count=3, steps=30),
        "hasty": walk(biped, LEVEL, haste=1.3, count=3),
        "locked": walk(biped, LEVEL, LOCK, haste=1.3, count=3),
        "spin": Trial("biped", spin(), [(0, 0, "ground"), play("Idle"), LOCK], LEVEL),
        "teleport": Trial("biped", jump, [(0, 0, "ground"), play("Idle"), LOCK], LEVEL),
    }


@pytest.fixture(scope="module")
def results(trials, exports):
    played = {}

    def of(engine):
        if engine not in played:
            played[engine] = exports(engine).play(trials)
        return played[engine]

    return of


@pytest.fixture
def played(results, export):
    return results(export.engine)


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("clip", ["Idle", "Walk"])
@pytest.mark.parametrize("body", WALKERS)
def test_a_planted_sole_is_within_a_centimetre_of_the_ground(played, body, clip, ground):
    assert errors(played[body, clip, ground]).max() < 0.01
    over, flat = played[body, clip, ground].clearances()
    assert (over - np.minimum(flat, 0)).min() > -0.01


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("body", KINDS)
def test_any_kind_of_leg_stands_on_the_ground(played, body, ground):
    over, flat = played[body, ground].clearances()
    assert np.abs(over - flat).max() < 0.01


@pytest.mark.parametrize("trial", ["capsule", "far"])
def test_so_it_is_on_a_capsule_and_far_from_the_origin(played, trial):
    assert errors(played[trial]).max() < 0.01


def test_without_ik_the_same_measure_fails(played):
    assert errors(played["no budget"]).max() > 0.04


def test_level_ground_changes_nothing(played):
    np.testing.assert_allclose(played["level"].bent, played["level"].plain, atol=2e-4)


def test_the_body_does_not_jump_with_its_place(played):
    found = played["biped", "Walk", "stairs"]
    hips = found.character.skeleton.index("hips")
    assert np.abs(np.diff(found.plain[:, :, hips, 1, 3], axis=0)).max() > 0.14
    assert np.abs(np.diff(found.bent[:, :, hips, 1, 3], axis=0)).max() < 0.05


def test_a_long_body_pitches_with_the_slope(played):
    found = played["quadruped", "Idle", "slope"]
    hips = found.character.skeleton.parents[rig_of(found.character).legs[0].hip]
    turns = found.bent[-1, :, hips, :, :3] @ np.linalg.inv(found.plain[-1, :, hips, :, :3])
    assert 20 < np.degrees(np.arcsin(turns[0, 1, 2])) < 27


def test_both_engines_give_one_pose(results):
    for key in [(body, "Walk", "slope") for body in WALKERS] + ["locked", "spin"]:
        godot, three = (results(engine)[key].bent[..., 3] for engine in ("godot", "three"))
        np.testing.assert_allclose(godot, three, atol=0.002)


def slip(found):
    """The furthest that a vertex of a foot goes while it touches level ground."""
    points = np.concatenate([found.skinned(foot) for foot in terrain.feet(found.character)], axis=2)
    worst, landed, was = 0, 0, False
    for now in points:
        down = now[..., 1] < DOWN
        landed, was = np.where((down & was)[..., None], landed, now), down
        worst = max(worst, np.linalg.norm(now - landed, axis=-1).max())
    return worst


def test_a_locked_foot_holds_where_the_clip_would_slide(played):
    assert slip(played["hasty"]) > 0.1
    assert slip(played["locked"]) < 0.01


def test_feet_step_round_under_a_body_that_turns_on_the_spot(played):
    found = played["spin"]
    assert slip(found) < 0.01
    lifts = found.clearances()[0][:, 0]
    assert (lifts.max(axis=0) > 0.04).all()
    assert lifts.min(axis=1).max() < DOWN
    assert lifts[-1].max() < DOWN
    assert np.abs(found.bent - found.plain)[-1, ..., 3].max() < 0.08


def test_a_teleport_drops_the_hold(played):
    gaps = np.abs(played["teleport"].bent - played["teleport"].plain).max(axis=(1, 2, 3, 4))
    assert gaps[14] > 0.05
    assert gaps[15] < 0.001


def test_artists_characters_walk_on_stairs(corpus, export, tmp_path):
    files = {
        "kaykit/adventurers_1.0/Knight.glb": "Walking_A",
        "creatures/quaternius/Yeti.gltf": "Walk",
    }
    plans = {}
    for file, clip in files.items():
        character = npckit.load(corpus / file)
        character = npckit.fix(replace(character, clips=(character.clip(clip),)))
        plans[character.clips[0].name] = plan_export(character, 4)
    trials = {
        c: walk(plan, GROUNDS["stairs"], clip=c, count=8, steps=60) for c, plan in plans.items()
    }
    for found in Export.of(export.engine, plans.values(), tmp_path).play(trials).values():
        assert errors(found).max() < 0.01


def test_in_godot_it_stands_on_its_mask_and_its_sockets_follow(exports):
    printed = exports("godot").run("game")
    assert "ERROR" not in printed
    assert "WARNING" not in printed
    seen = json.loads(printed.splitlines()[-1])
    rest = figures.biped().skeleton
    ankle, hand = (rest.rest_positions[rest.index(name), 1] for name in ("foot.l", "hand.r"))
    np.testing.assert_allclose(seen["on_layer_1"], (ankle - 0.2, hand - 0.2), atol=0.01)
    np.testing.assert_allclose(seen["on_both"], (ankle + 0.2, hand + 0.2), atol=0.01)
    found = seen["heard"], seen["paused"], seen["on_none"]
    np.testing.assert_allclose(found, (hand + 0.2, ankle + 0.2, ankle), atol=0.01)
    assert seen["freed"]


def test_in_three_js_a_ground_meets_rays_as_a_raycaster_does(exports):
    exports("three").run("ground")
