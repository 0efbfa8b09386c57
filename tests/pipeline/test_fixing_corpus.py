"""Real walks, repaired and retargeted, as three.js plays the written file."""

import pytest

import npckit
from support.played import figures_in_three
from support.references import validator_errors
from support.walks import FAITHFUL, RETARGETS, WALKS, WOLF, departure

# These only warn of an author's skin and poses, which neither `fix` nor `merge` mends.
AUTHORS = {"stretch", "penetration"}


def missed(result):
    return {gate.id for gate in result.gates if gate.clip and gate.status != "pass"}


@pytest.mark.parametrize(("name", "clip"), WALKS)
def test_an_artists_walk_is_planted_and_still_theirs(corpus, tmp_path, name, clip):
    source = npckit.load(corpus / name)
    assert not npckit.check(source, clips=[clip], strict=True).passed
    output = tmp_path / "fixed.glb"
    fixed = npckit.fix(source, output, clips=[clip])

    result = npckit.check(output, clips=[clip])
    assert missed(result) <= missed(npckit.check(source, clips=[clip])) & AUTHORS
    assert result.clips[0].kind == "walk"
    assert max(figures_in_three(output, [clip])[clip].values()) <= 1
    found = departure(source, source.clip(clip), fixed.clip(clip))
    assert {id: value for id, value in found.items() if value > FAITHFUL[id]} == {}


@pytest.mark.parametrize(("model", "source", "takes"), RETARGETS)
def test_a_retargeted_clip_passes_its_gates(corpus, tmp_path, model, source, takes):
    output, names = tmp_path / "merged.glb", [f"New{take}" for take in takes]
    wishes = [f"{name}={take}" for name, take in zip(names, takes, strict=True)]
    npckit.merge(corpus / model, corpus / source, output=output, clips=wishes)

    result = npckit.check(output, clips=names)
    assert result.passed and missed(result) <= AUTHORS
    assert all(facts.loop and facts.kind in ("idle", "walk", "run") for facts in result.clips)
    assert max(max(each.values()) for each in figures_in_three(output, names).values()) <= 1
    assert validator_errors(output) == []


@pytest.mark.parametrize(("name", "clip"), [("Snake.glb", "Snake_Walk"), ("Chicken.gltf", "Walk")])
def test_a_legless_character_is_looped_and_grounded(corpus, tmp_path, name, clip):
    output = tmp_path / "fixed.glb"
    fixed = npckit.fix(corpus / "creatures/quaternius" / name, output, clips=[clip])
    result = npckit.check(output, clips=[clip])
    statuses = {gate.id: gate.status for gate in result.gates if gate.clip}
    assert fixed.clip(clip).origin == "edited"
    assert [statuses[id] for id in ("seam", "sink", "float")] == ["pass"] * 3
    assert (statuses["slide"], statuses["contact"]) == ("warn", "not_measured")


def test_a_walk_with_a_frozen_end_is_trimmed_rather_than_made_to_limp(corpus):
    source = npckit.load(corpus / "creatures/quaternius/Velociraptor.glb")
    before = source.clip("Velociraptor_Walk")
    after = npckit.fix(source, clips=[before.name]).clip(before.name)
    assert after.duration == pytest.approx(before.duration / 2, rel=0.2)


def test_a_loop_is_not_cut_down_to_a_part_that_closes_worse(corpus):
    fox = npckit.load(corpus / "creatures/mesh2motion/fox-animations.glb")
    run = npckit.fix(fox, clips=["Run"]).clip("Run")
    assert run.origin == "edited" and run.duration > 0.39


def test_a_near_miss_gets_more_keys(corpus):
    walker = npckit.merge(corpus / "fbx/pab/arnaud.fbx", corpus / "bvh/cmu/02_01.bvh")
    assert npckit.check(walker, clips=["02_01"], strict=True).passed


@pytest.mark.parametrize(
    ("name", "clip"),
    [
        ("unusual/George.glb", "Walk"),
        ("unusual/spider-animations.glb", "Walk"),
        ("humanoids/mesh2motion/human-base-animations.glb", "Walk_Loop"),
        ("gecko/demon_knight/demon_knight.bbmodel", "walk"),
    ],
    ids=["backward knees", "feet at odds", "soft heels", "slow stance"],
)
def test_a_hard_walk_is_mended(corpus, name, clip):
    fixed = npckit.fix(corpus / name, clips=[clip])
    assert "planted the feet" in fixed.clip(clip).edits
    assert npckit.check(fixed, clips=[clip], strict=True).passed


def test_a_run_that_is_padded_for_its_missing_frames_goes_onto_another_body(corpus):
    fox = corpus / "creatures/mesh2motion/fox-animations.glb"
    wolf = npckit.merge(corpus / WOLF, fox, clips=["NewRun=Run"])
    assert npckit.check(wolf, clips=["NewRun"], strict=True).passed
