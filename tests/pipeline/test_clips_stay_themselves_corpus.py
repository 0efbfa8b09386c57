"""Downloaded clips that a repair must not turn into other motions."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core.clip import Event
from support.motions import bobbing, carried, only, repeated, skin, track
from support.walks import LIBRARY

MAN = "humanoids/mesh2motion/human-male.glb"
KNIGHT = "kaykit/adventurers_1.0/Knight.glb"


def on_the_man(corpus, file, **options):
    result = npckit.merge(corpus / MAN, corpus / file, **options)
    gates = npckit.check(result, strict=True)
    assert gates.passed
    assert gates.gate("fidelity", result.clips[0].name).status == "pass"
    return result, result.clips[0], gates.clips[0]


def test_d1_a_strafe_travels_sideways(corpus):
    result, clip, facts = on_the_man(corpus, "bvh/derived/Strafe_Left.bvh")
    assert facts.direction == pytest.approx((1, 0), abs=0.05)
    assert abs(track(result, clip, "head")[1].mean()) < 25


def test_d2_a_turn_plays_once_and_turns(corpus):
    result, clip, facts = on_the_man(corpus, "bvh/derived/Walking_Turn_180.bvh")
    angles = track(result, clip, "pelvis")[1]
    assert (clip.duration, facts.loop) == (pytest.approx(2.47, abs=0.01), False)
    assert angles[-1] - angles[0] == pytest.approx(180, abs=8)
    assert "planted the feet" in clip.edits


def test_d3_stairs_climb_in_whole_strides(corpus):
    result, clip, facts = on_the_man(corpus, "bvh/derived/Walk_Up_Stairs.bvh")
    _, rise, run = np.diff(track(result, clip, "pelvis")[0][[0, -1]], axis=0)[0]
    assert (clip.duration, rise / run) == pytest.approx((1.25, 0.3), abs=0.03)
    assert (facts.loop, "planted the feet" in clip.edits) == (True, True)


def test_d4_spins_stabs_and_reloads_still_end_as_they_began(corpus):
    knight = npckit.load(corpus / KNIGHT)
    words = ("Spin", "Stab", "Reload", "Kick")
    source = only(knight, *(c for c in knight.clips if any(word in c.name for word in words)))
    result = npckit.fix(source)
    assert sum(clip.origin == "edited" for clip in result.clips) >= 4
    for clip in result.clips:
        assert np.abs(np.diff(skin(result, clip, 2), axis=0)).max() < 0.002, clip.name


@pytest.mark.parametrize("root", ["motion", "in_place"])
def test_d5_a_roll_does_not_spin(corpus, root):
    result, clip, _ = on_the_man(corpus, LIBRARY, clips=["Roll_RM"], root=root)
    places, angles = track(result, clip, "root")
    assert np.ptp(angles) < 20
    assert places[-1, 2] == pytest.approx(5 if root == "motion" else 0, abs=0.2)
    travelling = npckit.merge(corpus / MAN, corpus / LIBRARY, clips=["Roll_RM"], fix=False)
    shapes = [
        f - f.mean(axis=1, keepdims=True)
        for f in (skin(c, c.clips[0]) for c in (result, travelling))
    ]
    assert np.abs(shapes[0] - shapes[1]).max() < 0.01


@pytest.mark.parametrize("name", ["Walk_Up", "Climb"])
def test_d6_the_root_rises(corpus, name):
    library = npckit.load(corpus / LIBRARY)
    climb = replace(carried(library, library.clip("Walk_Loop"), travel=(0, 0.4, 1.3)), name=name)
    result = npckit.fix(only(library, climb), root="motion")
    assert track(result, result.clips[0], "root")[0][-1] == pytest.approx([0, 0.4, 1.3], abs=0.005)
    assert npckit.check(result, strict=True).passed
    assert "planted the feet" in result.clips[0].edits


def test_d7_what_hovers_or_sits_stays_where_it_is(corpus):
    pigeon, knight = (npckit.load(corpus / f) for f in ("creatures/quaternius/Pigeon.gltf", KNIGHT))
    for source in (
        only(pigeon, replace(pigeon.clip("Flying_Idle"), name="Idle")),
        only(knight, bobbing(knight, knight.clip("Idle"), 0.8, 0.1)),
        only(knight, replace(knight.clip("Sit_Chair_Idle"), name="Seated_Idle")),
    ):
        result = npckit.fix(source)
        assert (result.clips, npckit.check(result).passed) == (source.clips, True)


def test_d8_a_death_under_the_name_of_a_run_is_left_as_it_is(corpus):
    knight = npckit.load(corpus / KNIGHT)
    source = only(knight, replace(knight.clip("Death_A"), name="Run_Trip"))
    result = npckit.fix(source)
    assert (result.clips, npckit.check(result).clips[0].loop) == (source.clips, False)


def test_d9_events_and_strides_are_kept(corpus):
    capture, library = (npckit.load(corpus / f) for f in ("bvh/cmu/12_01.bvh", LIBRARY))
    events = tuple(Event("step", 0.3 + 0.55 * index) for index in range(8))
    result = npckit.merge(corpus / MAN, only(capture, replace(capture.clips[0], events=events)))
    assert result.clips[0].events == events
    strides = carried(library, repeated(library, library.clip("Walk_Loop"), 3), travel=(0, 0, 3.9))
    result = npckit.merge(corpus / "kaykit/characters/Mage.glb", only(library, strides))
    assert result.clips[0].duration == pytest.approx(4)


@pytest.mark.parametrize(
    ("file", "pairs"),
    [
        (KNIGHT, ["Running_Strafe_", "Dodge_"]),
        ("kaykit/animations/Rig_Medium_MovementAdvanced.glb", ["Running_Strafe_", "Dodge_"]),
        ("creatures/mesh2motion/horse-animations.glb", ["Turn_"]),
    ],
)
def test_a_mirrored_pair_gets_one_kind(corpus, file, pairs):
    for stem in pairs:
        left, right = npckit.check(corpus / file, clips=[f"{stem}Left", f"{stem}Right"]).clips
        assert (left.kind, left.loop) == (right.kind, right.loop)


def test_a_run_whose_feet_drag_lowest_in_the_swing_still_goes_forwards(corpus):
    result = npckit.fix(corpus / "creatures/quaternius/Yeti.gltf", clips=["Run"])
    assert result.clip("Run").direction == pytest.approx((0, 1), abs=0.01)


def test_a_skin_with_some_weight_on_its_root_takes_a_capture(corpus):
    result = npckit.merge(corpus / "kaykit/characters/Rogue.glb", corpus / "bvh/cmu/12_01.bvh")
    assert (result.clips[0].loop, npckit.check(result, strict=True).passed) == (True, True)


@pytest.mark.parametrize("skinned", [True, False])
@pytest.mark.parametrize(
    ("take", "name", "support"),
    [("Swim_Idle_Loop", "Treading Water", "nothing"), ("Sitting_Idle_Loop", "Idle", "seat")],
)
def test_what_does_not_stand_is_not_planted_on_another_body(corpus, skinned, take, name, support):
    library = npckit.load(corpus / LIBRARY)
    source = only(library, replace(library.clip(take), name=name))
    source = source if skinned else replace(source, meshes=())
    result = npckit.merge(corpus / "kaykit/characters/Knight.glb", source)
    (facts,) = npckit.check(result).clips
    assert (facts.kind, facts.motion["support"]) == ("free", support)
    assert "planted the feet" not in result.clips[0].edits


def test_a_hop_is_not_flattened(corpus):
    result = npckit.fix(corpus / "creatures/quaternius/Chicken.gltf", clips=["Walk"])
    assert skin(result, result.clip("Walk"), 60)[..., 1].min(axis=1).max() > 0.2
