from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.core.sampling import bake, sample, sample_channel
from npckit.core.surface import Surface
from support import chance, plain
from support.figures import biped, box, move, turn

seeds = st.integers(0, 2**32)


@pytest.mark.parametrize("interpolation", ["LINEAR", "STEP", "CUBICSPLINE"])
@pytest.mark.parametrize(("path", "width"), [("translation", 3), ("rotation", 4), ("weights", 5)])
@given(seed=seeds)
def test_sampling_is_exact_on_between_and_beyond_keys(seed, interpolation, path, width):
    rng = np.random.default_rng(seed)
    channel = chance.channel(rng, "a", path, width, interpolation)
    times = rng.permutation([*channel.times, *rng.uniform(-0.2, channel.times[-1] + 0.2, 9)])
    ours = sample_channel(channel, times)
    expected = np.array([plain.value_at(channel, time) for time in times])
    if path == "rotation":
        expected *= np.sign(np.sum(ours * expected, axis=1, keepdims=True))
    assert ours == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("degrees", [1e-6, 0.3, 0.4, 179.9])
def test_slerp_keeps_an_even_pace_over_tiny_and_huge_turns(degrees):
    shares = np.linspace(0, 1, 7)
    ours = sample_channel(turn("a", [0, 1], [0, degrees]), shares)
    assert ours == pytest.approx(turn("a", shares, shares * degrees).values, abs=1e-9)


@given(seed=seeds, frames=st.sampled_from([1, 2, 7, 8, 9, 17]))
def test_skinning_and_its_scan_match_the_plain_reference(seed, frames):
    character = chance.character(seed)
    clip, surface = character.clips[0], Surface.of(character)
    times = np.random.default_rng(seed).uniform(0, clip.duration, frames)
    expected = plain.vertices(character, clip, times)
    close = {"abs": 2e-6 * np.abs(expected).max() + 2e-6}
    assert surface.vertices(clip, times) == pytest.approx(expected, **close)
    assert surface.rest == pytest.approx(plain.vertices(character, None, 0)[0], abs=1e-4)

    scan = surface.scan(clip, times)
    assert scan.low == pytest.approx(expected.min(axis=1), **close)
    assert scan.high == pytest.approx(expected.max(axis=1), **close)
    assert scan.depths == pytest.approx(expected[..., 1].min(axis=0), **close)
    assert expected[np.arange(frames), scan.lowest, 1] == pytest.approx(scan.low[:, 1], **close)

    some = np.random.default_rng(seed).permutation(len(surface))[: len(surface) // 2]
    assert surface.subset(some).vertices(clip, times) == pytest.approx(expected[:, some], **close)


def test_a_take_longer_than_one_batch_loses_no_frame():
    character = chance.character(5)
    clip, surface = character.clips[0], Surface.of(character)
    times = np.linspace(0, clip.duration, 1031)
    whole, scan = surface.vertices(clip, times), surface.scan(clip, times)
    edges = [0, 511, 512, 1023, 1024, 1030]
    assert whole[edges] == pytest.approx(plain.vertices(character, clip, times[edges]), abs=1e-4)
    assert scan.low == pytest.approx(whole.min(axis=1), abs=1e-5)
    assert scan.depths == pytest.approx(whole[..., 1].min(axis=0), abs=1e-5)


def test_no_frames_no_vertices_and_no_joints_are_not_errors():
    figure = biped()
    surface = Surface.of(figure)
    assert surface.vertices(figure.clips[0], []).shape == (0, len(surface), 3)
    assert surface.subset(np.zeros(0, int)).scan(None, [0]).depths.shape == (0,)
    cube = box("cube", (0, 0, 0), (1, 2, 3))
    assert np.array_equal(Surface.of(Character("cube", meshes=(cube,))).rest, cube.positions)


def test_welding_drops_twins_and_unused_vertices_but_not_twins_that_part():
    figure = biped()
    cube = box("cube", (0, 0, 0), (1, 1, 1), 1)
    meshes = (cube, cube, cube.carried_by(2), replace(cube.carried_by(3), triangles=[[0, 1, 2]]))
    assert len(Surface.welded(replace(figure, meshes=meshes))) == 8 + 8 + 3


def test_nothing_out_of_range_reaches_a_kernel():
    figure = biped()
    mesh = figure.meshes[0]
    for joint in (-1, len(figure.skeleton)):
        with pytest.raises(NpckitError, match="joint that its skeleton lacks"):
            replace(figure, meshes=(mesh.carried_by(joint),))
    with pytest.raises(NpckitError, match="do not fit"):
        replace(mesh, weights=mesh.weights[:, :2])
    with pytest.raises(NpckitError, match="parents before"):
        replace(figure.skeleton, parents=figure.skeleton.parents[::-1])
    with pytest.raises(NpckitError, match="do not fit"):
        move("hips", [0, 1], [(0, 0, 0)])
    poses = sample(figure.skeleton, None, [0, 1])
    with pytest.raises(ValueError, match="poses must be"):
        Surface.of(figure).posed(replace(poses, scales=poses.scales[:1]))


def test_baked_poses_play_back_and_a_still_one_keeps_its_length():
    figure = biped()
    skeleton, walk = figure.skeleton, figure.clip("Walk")
    times = np.linspace(0, 1, 13)
    baked = Clip("baked", bake(skeleton, times, sample(skeleton, walk, times)))
    assert plain.vertices(figure, baked, times) == pytest.approx(
        plain.vertices(figure, walk, times), abs=1e-9
    )
    assert Clip("still", bake(skeleton, times, sample(skeleton, None, times))).duration == 1


@pytest.mark.parametrize(("seconds", "count"), [(0.1, 121), (2, 121), (2.5, 151), (10.001, 602)])
def test_gates_read_both_ends_121_times_and_60_a_second(seconds, count):
    times = Clip("a", (turn("a", [0, seconds], [0, 1]),)).even_times()
    assert (len(times), times[0], times[-1]) == (count, 0, seconds)
