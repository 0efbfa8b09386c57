from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from npckit.core import affine, quat
from npckit.core.arrays import unit
from npckit.core.character import Socket
from npckit.core.errors import NpckitError
from npckit.core.names import matching, unique, words
from npckit.core.transform import transform
from npckit.core.weights import tidy
from support import chance, plain
from support.figures import biped

rngs = st.integers(0, 2**32).map(np.random.default_rng)


def turns(rng, count=6):
    return unit(rng.normal(size=(count, 4)))


def same_turns(ours, theirs):
    return (Rotation.from_quat(ours) * theirs.inv()).magnitude().max() < 1e-7


@given(rngs)
def test_quaternions_agree_with_scipy(rng):
    a, b, vectors = turns(rng), turns(rng), rng.normal(size=(6, 3))
    first, second = Rotation.from_quat(a), Rotation.from_quat(b)
    assert same_turns(quat.multiply(a, b), first * second)
    assert same_turns(quat.inverse(a), first.inv())
    assert same_turns(quat.from_rotvec(vectors), Rotation.from_rotvec(vectors))
    assert same_turns(quat.from_euler(vectors, "ZXY"), Rotation.from_euler("ZXY", vectors))
    assert same_turns(quat.from_matrix(first.as_matrix()), first)
    assert quat.rotate(a, vectors) == pytest.approx(first.apply(vectors))
    assert quat.to_rotvec(a) == pytest.approx(first.as_rotvec())
    assert quat.to_matrix(3 * a) == pytest.approx(first.as_matrix())
    assert quat.distance(a, b) == pytest.approx((first.inv() * second).magnitude())
    shares = rng.random(4)
    assert same_turns(quat.slerp(a[0], a[1], shares), Slerp([0, 1], first[:2])(shares))


def test_half_turns_and_opposite_directions_are_not_singular():
    axes = unit(np.vstack([np.eye(3), [[1, -1, 0], [1, 1, 1]]]))
    halves = Rotation.from_rotvec(axes * np.pi)
    assert same_turns(quat.from_matrix(halves.as_matrix()), halves)
    for ends in (-axes, axes, axes[::-1]):
        assert quat.rotate(quat.between(axes, ends), axes) == pytest.approx(ends, abs=1e-9)
    assert quat.to_rotvec(quat.from_rotvec([0, 0, 0])).tolist() == [0, 0, 0]


@given(rngs)
def test_yaw_ignores_tilt_and_sign_and_continuous_keys_never_flip(rng):
    angles = rng.uniform(-3, 3, 6)
    tilted = quat.multiply(quat.from_yaw(angles), quat.from_rotvec([0.4, 0, -0.3]))
    assert quat.yaw(-tilted) == pytest.approx(angles)
    keys = turns(rng)
    smooth = quat.continuous(keys)
    assert np.sum(smooth[1:] * smooth[:-1], axis=1).min() >= 0
    assert same_turns(smooth, Rotation.from_quat(keys))


@given(rngs)
def test_matrices_come_apart_and_together_even_when_mirrored(rng):
    scales = rng.uniform(0.01, 100, (6, 3)) * rng.choice([-1, 1], (6, 3))
    matrices = affine.compose(rng.normal(size=(6, 3)), turns(rng), scales)
    assert affine.compose(*affine.decompose(matrices)) == pytest.approx(matrices, abs=1e-9)
    points, along = rng.normal(size=(2, 6, 3))
    back = affine.points(affine.inverse(matrices), affine.points(matrices, points))
    assert back == pytest.approx(points, abs=1e-8)
    normals = affine.normals(matrices, np.cross(points, along))
    assert np.sum(normals * affine.directions(matrices, along), axis=1) == pytest.approx(
        0, abs=1e-8
    )


def test_a_collapsed_matrix_has_the_identity_for_its_inverse():
    assert np.array_equal(affine.inverse(affine.compose((1, 2, 3), scale=0)), np.eye(4))


@given(st.integers(0, 2**32))
def test_a_transformed_character_plays_as_before_in_its_new_place(seed):
    character, rng = chance.character(seed), np.random.default_rng(seed)
    scale, turn, shift = rng.uniform(0.1, 10), turns(rng)[0], rng.normal(size=3)
    moved = transform(character, scale=scale, rotation=turn, translation=shift)
    times = [0, 0.11, 0.37]
    before = plain.vertices(character, character.clips[0], times).reshape(-1, 3)
    after = plain.vertices(moved, moved.clips[0], times).reshape(-1, 3)
    expected = Rotation.from_quat(turn).apply(before * scale) + shift
    assert after == pytest.approx(expected, abs=1e-5 * np.abs(expected).max())


def test_speed_direction_front_and_sockets_follow_a_transform():
    figure = biped()
    walk = replace(figure.clip("Walk"), speed=0.8, direction=(0, 1))
    sockets = (Socket("grip", "hand.l", (0.1, 0, 0)), Socket("talk", None, (0, 1, 1)))
    figure = replace(figure, clips=(walk,), sockets=sockets, front="+Z")
    moved = transform(figure, scale=2, rotation=quat.from_yaw(np.pi / 2))
    assert (moved.front, moved.clips[0].speed) == ("+X", 1.6)
    assert moved.clips[0].direction == pytest.approx((1, 0))
    assert moved.sockets[0].position == pytest.approx((0.2, 0, 0))
    assert moved.sockets[1].position == pytest.approx((2, 2, 0))


def test_tidy_weights_merge_repeats_and_lose_what_is_negative_or_not_finite():
    joints = np.array([[3, 5, 3, 7], [1, 2, 3, 4], [6, 0, 0, 0]])
    weights = np.array([[0.2, 0.3, 0.3, 0.2], [np.nan, -1, 0.25, 0.25], [0, 0, 0, 0]])
    joints, weights = tidy(joints, weights)
    assert joints.tolist() == [[3, 5, 7, 0], [3, 4, 0, 0], [6, 0, 0, 0]]
    assert weights == pytest.approx(np.array([[0.5, 0.3, 0.2, 0], [0.5, 0.5, 0, 0], [1, 0, 0, 0]]))


def test_names_are_made_unique_without_taking_a_later_ones():
    assert unique(["a", "a", "a_2", "b"], taken=["b"]) == ("a", "a_3", "a_2", "b_2")
    assert matching("*_hat", ["Mage_Hat", "Mage_Hatband"]) == ["Mage_Hat"]
    assert matching("Cube[1]", ["Cube[1]", "Cube1"]) == ["Cube[1]"]
    assert words("mixamorig:LeftHandIK_01") == ["mixamorig", "left", "hand", "ik", "01"]


def test_a_clip_is_found_behind_its_exporters_prefix_unless_that_is_ambiguous():
    figure = biped()
    names = ("Armature|Walk", "A|Run", "B|Run")
    figure = replace(figure, clips=tuple(replace(figure.clips[0], name=name) for name in names))
    assert figure.clip("Walk").name == figure.clip("walk").name == "Armature|Walk"
    with pytest.raises(NpckitError, match="could mean any of"):
        figure.clip("Run")
    with pytest.raises(NpckitError, match="did you mean"):
        figure.clip("Armature|Walking")


def test_the_model_cannot_be_changed_in_place():
    figure = biped()
    for array in (figure.meshes[0].positions, figure.skeleton.rest.rotations):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
