from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core import quat
from npckit.core.skeleton import Pose
from npckit.core.surface import Surface
from npckit.reactions import Animator, Library
from npckit.wardrobe import NpcCrowd, dress

KINDS = ("small", "plain", "tall", "wizard", "brute")


@pytest.fixture(scope="module")
def npcs(town):
    return [town.spawn(kind) for kind in KINDS]


def test_each_moves_as_its_own_glb_does(town, npcs, skinned, tmp_path):
    crowd = NpcCrowd(town, npcs)
    heights = set()
    for number, npc in enumerate(npcs):
        npckit.save(dress(town, npc), tmp_path / f"{number}.glb")
        alone = npckit.load(tmp_path / f"{number}.glb")
        surface = Surface.of(alone)
        heights.add(round(float(surface.rest[:, 1].max()), 2))
        for clip in alone.clips:
            for phase in (0.13, 0.5, 0.87):
                crowd.play(clip.name, who=number, fade=0, phase=phase)
                crowd.step(0)
                exact = surface.vertices(clip, phase * clip.duration)[0]
                assert np.abs(skinned(crowd, number) - exact).max() < 1e-3, (npc, clip)
    assert len(heights) == 3


def test_other_heights_faces_and_bones_share_their_baked_clips(town):
    plain, small = (town.presets[f"town:{name}"].base for name in ("plain", "small"))
    others = [replace(plain, build={"height": 1.4}), replace(small, build={"height": 2})]
    crowds = [NpcCrowd(town, members) for members in ([plain], [plain, *others])]
    for crowd in crowds:
        crowd.preload()
    assert [len(crowd._stage.registry.bank.clips) for crowd in crowds] == [15, 15]


def rebuilt(first):
    """With another rest pose throughout, and its last bone under another parent."""
    own = first.skeleton
    turns = quat.multiply(quat.from_rotvec((0.1, 0.2, 0.3)), own.rest.rotations)
    rest = Pose(own.rest.translations * 1.2, turns, own.rest.scales * (1.1, 0.9, 1))
    parents = np.append(own.parents[:-1], own.index("left_leg"))
    return replace(first, skeleton=replace(own, rest=rest, parents=parents))


def test_any_rest_pose_and_bones_of_one_name_under_other_parents(town, skinned):
    first = dress(town, "small")
    second = rebuilt(first)
    crowd = NpcCrowd(town, [first, second])
    crowd.play("walk", fade=0, phase=0.4)
    crowd.step(0)
    for number, character in enumerate((first, second)):
        exact = Surface.of(character).vertices(character.clip("walk"), 0.4)[0]
        assert np.abs(skinned(crowd, number) - exact).max() < 1e-3


def test_each_build_takes_a_reaction_library_of_its_own(town, npcs, skinned):
    members = [dress(town, npc) for npc in npcs]
    members.append(rebuilt(members[0]))
    crowd = NpcCrowd(town, members)
    animator = Animator(crowd)
    libraries = [Library(replace(one, clips=(one.clip("run"),))) for one in members]
    for number, library in enumerate(libraries):
        assert animator.install(library, who=number).reason is None
    assert "at rest" in animator.install(libraries[1], who=[1, 2]).reason
    animator.play(0, fade=0, phase=0.2)
    twin = NpcCrowd(town, members)
    twin.restore(crowd.save())
    twin.step(0.2)
    for number, one in enumerate(members):
        exact = Surface.of(one).vertices(one.clip("run"), 0.4)[0]
        assert np.abs(skinned(twin, number) - exact).max() < 1e-3, number


def test_one_library_serves_all_of_a_build_whatever_they_wear(town, skinned):
    tall = dress(town, "tall")
    crowd = NpcCrowd(town, ["small", tall, replace(tall), "wizard"])
    animator, held = Animator(crowd), len(crowd._stage.registry.bank.clips)
    library = Library(replace(tall, clips=(tall.clip("wave"),)))
    assert animator.install(library, who=[1, 2]).ready
    assert len(crowd._stage.registry.bank.clips) == held + 1
    assert animator.install(library, who=[1, 2, 3]).ready
    animator.play(0, who=[1, 2, 3], fade=0, phase=0.4)
    crowd.step(0)
    hands = crowd.socket("main_item", who=[1, 2, 3])
    assert np.abs(hands - hands[0]).max() < 1e-5


def test_a_fade_is_as_in_a_crowd_of_ones_own(town, skinned):
    together, alone = NpcCrowd(town, ["tall", "small"]), NpcCrowd(town, ["small"])
    for crowd in (together, alone):
        crowd.step(0.4)
        crowd.set_state(moving=True)
    for _ in range(8):
        together.step(0.03), alone.step(0.03)
        assert np.abs(skinned(together, 1) - skinned(alone, 0)).max() < 5e-3


def test_equal_members_are_one_appearance_and_more_may_join(town, npcs):
    crowd = NpcCrowd(town, ["tall", "plain", "tall"])
    assert crowd.appearance.tolist() == [0, 1, 0]
    assert crowd.add_appearance("plain") == 1
    look = town.presets["town:plain"].base
    short = crowd.add_appearance(replace(look, build={"height": 1.2}))
    who = crowd.spawn(appearance=short)
    assert crowd.socket("head", who=who)[0, 1, 3] < 0.8 * crowd.socket("head", who=1)[0, 1, 3]
    for stranger in ("small", npcs[3]):
        with pytest.raises(npckit.NpckitError, match="when the crowd is made"):
            crowd.add_appearance(stranger)
    assert len(crowd.appearances) == 3


def test_a_twin_on_other_threads_restores_to_the_same_bits(town, npcs):
    first, second = (NpcCrowd(town, npcs[:3], threads=n) for n in (1, 2))
    first.spawn(900, appearance=np.arange(900) % 3)
    first.set_state(moving=np.arange(903) % 2)
    first.set_weapon_pose(rotations={"head": (0.3, 0, 0), "body": (0, 1, 0)}, who=[1, 500])
    first.step(0.1)
    second.restore(first.save())
    first.step(0.05), second.step(0.05)
    assert np.array_equal(first.matrices, second.matrices)


def test_a_crowd_needs_a_member(town):
    with pytest.raises(npckit.NpckitError, match="needs a member"):
        NpcCrowd(town, [])
