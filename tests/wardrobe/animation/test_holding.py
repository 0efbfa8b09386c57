import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import npckit
from npckit.core.character import Character
from npckit.core.mesh import Mesh
from npckit.pipeline.scenes import actors
from npckit.wardrobe import NpcCrowd, dress

SWORD = Character("sword", meshes=(Mesh("blade", np.eye(3), [[0, 1, 2]]),))


@pytest.fixture(scope="module")
def pair(town):
    return NpcCrowd(town, ["plain", "small"])


@pytest.fixture
def crowd(pair):
    saved = pair.save()
    pair.step(0.4)
    yield pair
    pair.restore(saved)


def square(rows):
    return np.vstack([rows, [0, 0, 0, 1]])


def matrix(position=(0, 0, 0), zyx=(0, 0, 0)):
    return square(np.column_stack([Rotation.from_euler("ZYX", zyx).as_matrix(), position]))


def local(crowd, joint, parent, who=0):
    above, own = (square(crowd.socket(name, who=who)[0]) for name in (parent, joint))
    return np.linalg.inv(above) @ own


def shown(crowd):
    return {each.socket: each.who.tolist() for each in crowd.attachments}


def test_an_offset_applies_once_to_the_socket_and_to_what_is_drawn(crowd):
    crowd.attach("main_item", SWORD)
    before, other = crowd.socket("main_item"), crowd.socket("off_item")
    for _ in range(2):
        crowd.set_item_offset("main_item", position=(4, 8, -16), rotation=(0.3, 0.5, 0.7), who=1)
        crowd.set_weapon_pose()
        crowd.step(0)
    expected = square(before[1]) @ matrix((0.25, 0.5, -1), (0.7, 0.5, 0.3))
    np.testing.assert_allclose(crowd.socket("main_item"), [before[0], expected[:3]], atol=1e-5)
    np.testing.assert_allclose(crowd.socket("off_item"), other, atol=1e-6)
    blade = actors([crowd])[1].props[0]
    drawn = crowd.matrices[1, blade.joints[0, 0]] @ np.vstack([blade.positions.T, np.ones(3)])
    np.testing.assert_allclose(drawn, expected[:3, :3] + expected[:3, 3:], atol=1e-5)


@pytest.mark.parametrize("busy", ["sleeping", "eating", "drinking"])
def test_items_are_put_away_and_come_back(crowd, busy):
    for socket in ("main_item", "off_item", "head"):
        crowd.attach(socket, SWORD)
    crowd.set_state(who=0, **{busy: True})
    assert shown(crowd) == {"main_item": [1], "off_item": [1], "head": [0, 1]}
    assert [len(actor.props) for actor in actors([crowd])] == [1, 3]
    crowd.set_state(**{busy: False})
    assert shown(crowd)["main_item"] == [0, 1]


def test_items_are_hidden_when_far_invisible_or_gone(crowd):
    crowd.attach("main_item", SWORD)
    crowd.place([(0, 0, 42), (0, 0, 42.01)])
    assert shown(crowd) == {"main_item": [0, 1]}
    crowd.look_from((0, 0, 10))
    assert shown(crowd) == {"main_item": [0]}
    saved = crowd.save()
    crowd.look_from(None)
    crowd.set_display(visible=False, who=0)
    assert shown(crowd) == {"main_item": [1]}
    crowd.detach("main_item", who=1)
    assert shown(crowd) == {}
    crowd.restore(saved)
    assert shown(crowd) == {"main_item": [0]}


def test_modelling_proxies_are_not_drawn_whatever_is_held(town, crowd):
    for character in (crowd.appearances[0], dress(town, "plain")):
        used = {joint for mesh in character.meshes for joint in mesh.joints[:, 0].tolist()}
        assert character.skeleton.index("right_arm") in used
        assert character.skeleton.index("main_item") not in used


def test_a_weapon_pose_replaces_only_its_own_channels(crowd):
    before = {j: local(crowd, j, "body") for j in ("right_arm", "left_arm", "left_leg", "head")}
    other = crowd.matrices[1].copy()
    rotations = {"right_arm": (0.4, 0.5, 0.6), "head": (0, 0.2, 0)}
    crowd.set_weapon_pose(rotations=rotations, positions={"left_arm": (1, 2, 3)}, who=0)
    crowd.step(0)
    # In Blockbench's axes, which face -Z, and where a Bedrock position's x is mirrored.
    half_turn = np.diag([-1, 1, -1, 1])
    turned = half_turn @ matrix(zyx=(0.6, -0.5, -0.4)) @ half_turn
    turned[:, 3] = before["right_arm"][:, 3]
    moved = before["left_arm"].copy()
    moved[:3, 3] = crowd.skeleton.rest.translations[crowd.skeleton.index("left_arm")]
    moved[:, 3] += half_turn @ [-1, -2, 3, 0] / 16
    expected = {"right_arm": turned, "left_arm": moved, "left_leg": before["left_leg"]}
    for joint, wanted in expected.items():
        np.testing.assert_allclose(local(crowd, joint, "body"), wanted, atol=1e-5)
    sizes = (
        np.linalg.norm(m[:3, :3], axis=0) for m in (local(crowd, "head", "body"), before["head"])
    )
    np.testing.assert_allclose(*sizes, atol=1e-5)
    assert np.array_equal(crowd.matrices[1], other)


def test_a_negative_pitch_points_each_ones_arm_forwards(crowd):
    crowd.set_weapon_pose(rotations={"right_arm": [(-np.pi / 2, 0, 0), (np.pi / 2, 0, 0)]})
    crowd.step(0)
    reach = (crowd.socket("main_item") - crowd.socket("right_arm"))[:, 2, 3]
    assert reach[0] > 0.4 and reach[1] < -0.25


def test_the_body_is_reset_and_its_channel_moves_the_whole(crowd):
    crowd.place((3, 0, 1), heading=0.7, scale=2)
    crowd.step(0)
    placed, played = square(crowd.placements(who=0)[0]), crowd.matrices.copy()
    assert np.abs(crowd.socket("body", who=0)[0] - placed[:3]).max() > 0.05
    crowd.set_weapon_pose(rotations={"head": (0, 0, 0)})
    crowd.step(0)
    np.testing.assert_allclose(crowd.socket("body", who=0)[0], placed[:3], atol=1e-5)
    crowd.set_weapon_pose(positions={"body": (0, -16, 8)}, rotations={"body": (0, 0.5, 0)})
    crowd.step(0)
    outer = placed @ matrix((0, 1, -0.5), (0, -0.5, 0))
    for found in (crowd.socket("body", who=0), crowd.placements(who=0)):
        np.testing.assert_allclose(found[0], outer[:3], atol=1e-5)
    crowd.set_weapon_pose()
    crowd.step(0)
    assert np.array_equal(crowd.matrices, played)


@pytest.mark.parametrize(
    ("rotations", "message"),
    [
        ({"right_arn": (0, 0, 0)}, "right_arm"),
        ({"main_item": (0, 0, 0)}, "twice"),
        ({"head": (0, np.nan, 0)}, "not finite"),
        ([1, 2, 3], "by its name"),
    ],
)
def test_a_refused_pose_changes_nothing(crowd, rotations, message):
    saved = crowd.save()
    with pytest.raises(npckit.NpckitError, match=message):
        crowd.set_weapon_pose(positions={"head": (1, 1, 1)}, rotations=rotations)
    assert crowd.save() == saved
