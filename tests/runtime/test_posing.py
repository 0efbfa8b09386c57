"""The kernels against plain float64."""

from dataclasses import replace

import numpy as np
import pytest

from npckit import Clip, Crowd, NpckitError, load
from npckit.core import affine, quat
from npckit.core.clip import Channel
from npckit.core.skeleton import Pose
from npckit.core.surface import Surface
from npckit.runtime.stage import Stage
from support import plain
from support.crowds import actor, matrices_of, mixed, pose_at, skinned, tangle
from support.figures import move, turn

# These tests read poses at keys, where baking is exact.
EXACT = 2e-5


def smooth(share):
    return share * share * (3 - 2 * share)


@pytest.mark.parametrize("count", [1, 7, 8, 21])
def test_each_character_has_its_own_clip_phase_speed_and_place(count):
    rig, random = tangle(count), np.random.default_rng(0)
    crowd = Crowd(rig)
    places, headings = random.normal(size=(count, 3)), random.uniform(-4, 4, count)
    scales, speeds = random.uniform(0.5, 2, count), random.integers(0, 4, count)
    phases = random.integers(0, 4, count) / 4
    for i in range(count):
        placement = {"position": places[i], "heading": headings[i], "scale": scales[i]}
        crowd.spawn(clip=i % 5, speed=speeds[i], phase=phases[i], **placement)
    crowd.step(0.75)
    assert (crowd.matrices.dtype, crowd.matrices.shape) == (np.float32, (count, 13, 3, 4))
    for i in range(count):
        pose = pose_at(rig, f"c{i % 5}", (phases[i] + 0.75 * speeds[i]) % 1)
        expected = matrices_of(rig.skeleton, pose, places[i], headings[i], scales[i])
        assert crowd.matrices[i] == pytest.approx(expected, abs=EXACT)


def test_nested_fades_blend_three_clips():
    rig = tangle(1)
    crowd = Crowd(rig)
    crowd.spawn(2, clip="c0")
    crowd.play("c1", fade=1)
    crowd.step(0.25)
    crowd.play("c2", fade=2, who=1)
    crowd.step(0.5)
    a, b, c = pose_at(rig, "c0", 0.75), pose_at(rig, "c1", 0.75), pose_at(rig, "c2", 0.5)
    u, v = smooth(0.75), smooth(0.25)
    two, three = mixed((1 - u, a), (u, b)), mixed(((1 - u) * (1 - v), a), (u * (1 - v), b), (v, c))
    for found, pose in zip(crowd.matrices, (two, three), strict=True):
        assert found == pytest.approx(matrices_of(rig.skeleton, pose), abs=EXACT)


def test_a_masked_layer_blends_only_its_joints():
    rig = tangle(2)
    skeleton, crowd = rig.skeleton, Crowd(rig)
    crowd.spawn(2, clip="c0")
    crowd.play_layer("c1", mask={"j1": 0.5, "j4": 1}, weight=0.8, fade=0, who=0)
    crowd.step(0.25)
    shares = 0.8 * np.where(skeleton.subtree(4), 1, 0.5 * skeleton.subtree(1))[:, None]
    under, over = pose_at(rig, "c0", 0.25), pose_at(rig, "c1", 0.25)
    assert len(np.unique(shares)) == 3
    for found, pose in zip(
        crowd.matrices, (mixed((1 - shares, under), (shares, over)), under), strict=True
    ):
        assert found == pytest.approx(matrices_of(skeleton, pose), abs=EXACT)


def test_an_additive_layer_adds_the_change_since_its_first_frame():
    rig = tangle(3)
    crowd = Crowd(rig)
    crowd.spawn(clip="c0")
    crowd.play_layer("c1", additive=True, fade=0)
    crowd.step(0.5)
    under, first, now = (pose_at(rig, *at) for at in (("c0", 0.5), ("c1", 0), ("c1", 0.5)))
    pose = Pose(
        under.translations + now.translations - first.translations,
        quat.multiply(under.rotations, quat.multiply(quat.inverse(first.rotations), now.rotations)),
        under.scales + now.scales - first.scales,
    )
    assert crowd.matrices[0] == pytest.approx(matrices_of(rig.skeleton, pose), abs=EXACT)


def test_an_additive_pose_is_measured_from_rest_and_scaled_by_its_weight():
    figure = actor()
    lean = Clip("Lean", (turn("spine", [0], [40]),))
    half = Clip("Half", (turn("spine", [0], [20]),))
    crowd = Crowd(replace(figure, clips=(lean, half)), count=2)
    crowd.play_layer("Lean", additive=True, weight=0.5, mode="hold", fade=0, who=0)
    crowd.play("Half", fade=0, who=1)
    crowd.step(1)
    assert crowd.matrices[0] == pytest.approx(crowd.matrices[1], abs=EXACT)


def test_a_sparse_layer_leaves_what_it_does_not_key_but_a_clip_leaves_it_at_rest():
    figure = actor()
    walk, wave = figure.clip("Walk"), replace(figure.clip("Wave"), layer=True)
    figure = replace(figure, clips=(walk, wave, Clip("Both", walk.channels + wave.channels)))
    crowd = Crowd(figure)
    crowd.spawn(2, clip="Walk")
    crowd.play_layer("Wave", fade=0, who=0)
    crowd.play("Wave", fade=0, who=1)
    crowd.step(0.5)
    for found, clip in zip(crowd.matrices, ("Both", "Wave"), strict=True):
        expected = matrices_of(figure.skeleton, pose_at(figure, clip, 0.5))
        assert found == pytest.approx(expected, abs=EXACT)


def awkward_clips():
    random = np.random.default_rng(5)
    film, uneven = np.arange(25) / 24, [0, 0.137, 0.291, 0.503, 0.62, 0.871, 1]
    swing = turn("upperarm.l", [0, 0.4, 1], [0, 70, -30], (0, 0, 1))
    slopes = random.normal(0, 0.5, (3, 2, 4))
    hops = move("hips", np.arange(6) / 5, random.uniform(0.5, 1.5, (6, 3)))
    return [
        Clip("film", (turn("spine", film, 40 * np.sin(9 * film)),)),
        Clip("uneven", (turn("spine", uneven, random.uniform(-4, 4, 7)),)),
        Clip("cubic", (replace(swing, interpolation="CUBICSPLINE", tangents=slopes),)),
        Clip("steps", (replace(hops, interpolation="STEP"), swing)),
        Clip("wide", (turn("spine", [0, 1], [0, 170]),)),
    ]


@pytest.mark.parametrize("clip", awkward_clips(), ids=lambda clip: clip.name)
def test_baking_keeps_the_skin_within_a_millimetre(clip):
    figure = replace(actor(), clips=(replace(clip, loop=False),))
    times = np.append(np.random.default_rng(0).uniform(0, 1, 40), [0, 0.2, 0.1999, 1])
    crowd = Crowd(figure)
    crowd.spawn(len(times), clip=0, phase=times)
    found = np.array([skinned(crowd, i) for i in range(len(times))])
    assert np.linalg.norm(found - plain.vertices(figure, clip, times), axis=-1).max() < 1e-3
    assert not crowd.notes


def test_what_baking_loses_is_noted():
    jumps = move("hips", [0, 0.123457, 0.77777, 1], [(0, 1, 0), (0, 2, 0)] * 2)
    blink = Channel("Head", "weights", [0, 1], [[0], [1]])
    clip = Clip("Odd", (replace(jumps, interpolation="STEP"), blink), loop=False)
    crowd = Crowd(replace(actor(), clips=(clip,)))
    crowd.preload("Odd")
    assert {note.id for note in crowd.notes} == {"baked", "morphs"}


def test_a_note_names_the_character_whose_clip_it_is_about():
    blink = Channel("Head", "weights", [0, 1], [[0], [1]])
    lender = replace(actor(), name="lender", clips=(Clip("Blink", (blink,), loop=False),))
    crowd = Crowd(actor(), base=lender)
    crowd.preload("Blink")
    assert [note.message.split(":")[0] for note in crowd.notes] == ["lender"]


def test_sockets_follow_their_joints_into_the_world():
    figure = actor()
    crowd = Crowd(figure)
    crowd.spawn(3, clip="Attack", position=[(0, 0, 0), (5, 1, 2), (0, 0, 9)], heading=1, scale=2)
    crowd.step(0.3)
    placement = affine.compose((5, 1, 2), quat.from_yaw(1), 2)
    hand = placement @ figure.skeleton.model_matrices(pose_at(figure, "Attack", 0.3))
    hand = hand[figure.skeleton.index("hand.r")]
    assert crowd.placements(who=1)[0] == pytest.approx(placement[:3], abs=EXACT)
    assert crowd.socket("hand.r")[1] == pytest.approx(hand[:3], abs=EXACT)
    grip = hand @ affine.compose((-0.1, 0, 0.02))
    assert crowd.socket("grip", who=[2, 1])[1] == pytest.approx(grip[:3], abs=EXACT)
    assert crowd.socket("grip", who=[]).shape == (0, 3, 4)
    with pytest.raises(NpckitError, match=r'no socket "hat"\n.*its sockets: grip'):
        crowd.socket("hat")


class Raise:
    """Lifts the odd characters by a metre, and leaves character 2 unposed."""

    def plan(self, dt, due, chosen):
        chosen[1::2], due[2] = True, False

    def adjust(self, who, joints):
        assert np.all(who % 2 == 1)
        joints[:, 1:, 7] += 1


def test_a_pass_changes_those_whom_it_chooses_and_no_others(monkeypatch):
    crowds = [Crowd(actor(), count=1200) for _ in range(2)]
    before = crowds[1].matrices[2].copy()
    for crowd, passes in zip(crowds, ([], [Raise()]), strict=True):
        monkeypatch.setattr(Stage, "passes", passes)
        crowd.play("Walk")
        crowd.step(0.1)
    expected = crowds[0].matrices.copy()
    expected[1::2, :, 1, 3] += 1
    expected[2] = before
    assert np.abs(crowds[1].matrices - expected).max() < EXACT


@pytest.mark.parametrize("file", ["kaykit/adventurers_1.0/Knight.glb", "khronos/Fox/Fox.glb"])
def test_real_clips_play_as_their_files_say(corpus, file):
    character = load(corpus / file)
    surface, crowd = Surface.of(character), Crowd(character, count=1)
    for clip in character.clips[::5]:
        crowd.play(clip.name, fade=0, mode="hold", phase=0)
        crowd.step(0.37 * clip.duration)
        exact = surface.vertices(clip, 0.37 * clip.duration)[0]
        assert np.abs(skinned(crowd, 0, surface) - exact).max() < 5e-4 * np.ptp(surface.rest[:, 1])
