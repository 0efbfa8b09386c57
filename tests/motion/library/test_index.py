"""The index against the packs themselves, and the choice of a pack for a body."""

from dataclasses import astuple, replace

import pytest

import npckit
from npckit import library
from npckit.anatomy.infer import body_of
from npckit.motion.library.index import PACKS
from npckit.motion.library.likeness import Proportions
from npckit.motion.library.own import as_pack
from npckit.motion.library.store import Store
from support import figures


@pytest.mark.parametrize("name", PACKS)
def test_the_index_tells_the_truth_of_a_pack(corpus, name):
    pack = PACKS[name]
    source = npckit.load(Store().find(pack))
    unlisted = {clip.name for clip in source.clips} ^ {take.name for take in pack.takes}
    assert len(unlisted) == 1 and unlisted.pop().endswith("Pose")
    body = body_of(source)
    assert body.rig.plan == pack.plan and pack.plan in pack.suits
    assert astuple(Proportions.of(body)) == pytest.approx(astuple(pack._proportions), abs=0.03)
    roles = [take.role for take in pack.takes if take.role]
    assert len(roles) == len(set(roles))


@pytest.mark.parametrize(
    ("file", "best"),
    [
        ("humanoids/quaternius_modular/Farmer.glb", "human"),
        ("creatures/quaternius/Yeti.gltf", "knight"),
        ("creatures/quaternius/Wolf.glb", "fox"),
        ("creatures/quaternius/Bull.glb", "horse"),
        ("creatures/quaternius/Parasaurolophus.glb", "kaiju"),
        ("creatures/quaternius/Spider.glb", "spider"),
        ("creatures/mesh2motion/bird-eagle.glb", "bird"),
        ("static/mesh2motion/model-dragon.glb", "dragon"),
        ("static/mesh2motion/model-shark.glb", "shark"),
    ],
)
def test_the_most_like_body_is_listed_first(corpus, file, best):
    assert library.list(corpus / file)[0].name == best


def test_a_body_is_offered_no_clip_for_a_part_that_it_lacks():
    assert {pack.name for pack in library.list(figures.biped())} == {
        "human",
        "human_extras",
        "knight",
    }


@pytest.mark.parametrize(
    "roles",
    [
        {"Rat_Walk": "Walk", "Rat_Idle": "Idle", "Rat_Walk_Drunk": None},
        {"Armature|HitRecieve_1": "Hit", "Armature|Running": "Run", "Idle_Attacking": None},
        {"Walking Backwards": "Walk_Back", "Jump_Loop": "Jump_Loop", "Walk_Loop": "Walk"},
        {"left strafe": "Strafe_Left", "待机": None},
        {"Walk": "Walk", "Walk_Back": "Walk_Back"},
    ],
)
def test_the_name_of_a_users_clip_gives_it_a_role(roles):
    clips = tuple(replace(figures.idle(), name=name) for name in roles)
    pack = as_pack(replace(figures.biped(), clips=clips), "mine")
    assert {take.name: take.role for take in pack.takes} == roles
