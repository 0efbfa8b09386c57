from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import npckit
from npckit.core import quat
from npckit.core.character import Socket
from npckit.core.clip import Clip
from npckit.core.sampling import bake, sample
from npckit.core.skeleton import Pose
from npckit.core.surface import Surface
from npckit.wardrobe import Appearance, Choice, NpcCrowd, Pack, dress
from support import needs
from support.packs import PackFolder

BUILDS = {"Farmer": {}, "Worker": {"height": 1.4, "leg_length": 1.1, "head_scale": 1.1}}


def swinging(skeleton, name, amount):
    """Every joint turns a little, and the roots rise."""
    times = np.linspace(0, 1, 31)
    wave, still = amount * np.sin(2 * np.pi * times)[:, None, None], sample(skeleton, None, times)
    turns = quat.multiply(still.rotations, quat.from_rotvec(wave * [0.05, 0.02, -0.03]))
    moves = still.translations + wave * (skeleton.parents < 0)[:, None] * [0, 0.02, 0]
    return Clip(name, bake(skeleton, times, Pose(moves, turns, still.scales)), loop=True)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder, looks = PackFolder(tmp_path_factory.mktemp("gltf"), rig=False), []

    def put(name, character):
        path = f"{folder.assets}/geo/entity/humanoid/{name}.glb"
        npckit.save(character, folder.write(path, b""))

    for name, build in BUILDS.items():
        whole = npckit.load(needs.corpus() / f"humanoids/quaternius_modular/{name}.glb")
        put(f"body/{name}", replace(whole, clips=()))
        folder.entry(f"body/{name}")
        looks.append(Appearance(parts={"body": Choice(f"town:body/{name.lower()}")}, build=build))
    own = whole.skeleton
    clips = tuple(swinging(own, name, n) for n, name in enumerate(("Idle", "Rig|Walk", "Run"), 1))
    hand = Socket("main_item", "Hand.R", (0, 0.1, 0), (0.6, 0, 0, 0.8))
    put("humanoid", replace(whole, clips=clips, sockets=(hand,)))
    return Pack(folder.root), looks


def test_gltf_members_move_as_they_do_alone(made, skinned):
    crowd = NpcCrowd(*made)
    crowd.set_state(moving=True, sprinting=[False, True])
    crowd.step(0.3)
    for number, clip in enumerate(("walk", "run")):
        alone = dress(made[0], made[1][number])
        exact = Surface.of(alone).vertices(alone.clip(clip), 0.3)[0]
        assert np.abs(skinned(crowd, number) - exact).max() < 1e-3
        single = npckit.Crowd(alone, count=1)
        single.play(clip, fade=0)
        single.step(0.3)
        held = crowd.socket("main_item", who=number)
        np.testing.assert_allclose(held, single.socket("main_item"), atol=3e-3)


def test_a_weapon_pose_is_in_the_models_axes_whatever_the_joints_are(made):
    crowd = NpcCrowd(*made)
    rest = crowd.skeleton.rest_matrices[:, :3, :3]
    arm = crowd.skeleton.index("UpperArm.R")
    above = crowd.skeleton.parents[arm]
    crowd.set_weapon_pose(rotations={"UpperArm.R": (0, 0.8, 0)})
    crowd.step(0.1)
    parent, own = (crowd.socket(crowd.skeleton.names[j])[1, :, :3] for j in (above, arm))
    turn = rest[above] @ np.linalg.inv(parent) @ own @ np.linalg.inv(rest[arm])
    np.testing.assert_allclose(turn, Rotation.from_euler("Y", -0.8).as_matrix(), atol=1e-4)
    with pytest.raises(npckit.NpckitError, match='no socket "off_item"'):
        crowd.set_item_offset("off_item")
