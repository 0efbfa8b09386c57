"""Metamorphic tests: how a rig is spelt makes no difference to the skin that a merge gives."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from npckit.core.surface import Surface
from npckit.formats import load
from npckit.motion.adopt import Adoption
from support.respelling import RESPELLINGS, key_times, other_default_pose, plain, skin

# Each file, and the clips that it keeps, of which the first is played. Shape cannot show which
# joint of the back a loose shoulder belongs to, so bodies keep clips of their own that bend it.
RIGS = {
    "library": (
        "humanoids/universal_animation_library/AnimationLibrary_Godot_Standard.gltf",
        ["Jog_Fwd_Loop"],
    ),
    "mannequiny": ("humanoids/mannequiny/mannequiny-0.3.0.glb", ["walk", "fight_kick"]),
    "kaykit": ("kaykit/animations/Rig_Medium_MovementBasic.glb", ["Walking_A"]),
    "knight": ("kaykit/characters/Knight.glb", []),
    "wolf": ("creatures/quaternius/Wolf.glb", ["Walk", "Attack", "Death"]),
    "fox": ("creatures/mesh2motion/fox-animations.glb", ["Walk", "Run", "Bite"]),
}
# The last two are one skeleton each, so that their clips are copied until one is respelt.
PAIRS = [
    ("library", "mannequiny"),
    ("library", "knight"),
    ("kaykit", "library"),
    ("wolf", "fox"),
    ("fox", "wolf"),
    ("kaykit", "knight"),
    ("wolf", "wolf"),
]
SEED = 2


@cache
def loaded(corpus, rig):
    path, names = RIGS[rig]
    character = load(corpus / path)
    return plain(replace(character, clips=tuple(map(character.clip, names))))


@cache
def respelt(corpus, rig, respell, seed=SEED):
    return respell(loaded(corpus, rig), seed)


@cache
def merged(source, target):
    return skin(target, Adoption(source, target).adopt(source.clips[0]))


@pytest.mark.parametrize("respell", RESPELLINGS)
@pytest.mark.parametrize("rig", ["library", "kaykit", "wolf"])
def test_a_respelling_changes_the_skeleton_and_not_the_skin(corpus, rig, respell):
    both = loaded(corpus, rig), respelt(corpus, rig, respell)
    old, new = (character.skeleton for character in both)
    assert new.names != old.names or not np.allclose(new.rest_locals, old.rest_locals, atol=0.01)
    before, after = (Surface.of(c).vertices(c.clips[0], key_times(c.clips[0])) for c in both)
    assert np.abs(after / np.ptp(after) - before / np.ptp(before)).max() < 1e-4


@pytest.mark.parametrize("respell", RESPELLINGS)
@pytest.mark.parametrize("role", ["source", "target"])
@pytest.mark.parametrize(("theirs", "ours"), PAIRS)
def test_a_merge_gives_the_same_skin_however_a_rig_is_spelt(corpus, theirs, ours, role, respell):
    source, target = loaded(corpus, theirs), loaded(corpus, ours)
    wanted = merged(source, target)
    if role == "source":
        got = merged.__wrapped__(respelt(corpus, theirs, respell), target)
    else:
        got = merged.__wrapped__(source, respelt(corpus, ours, respell))
    assert np.linalg.norm(got - wanted, axis=-1).max() < 0.005


@pytest.mark.parametrize("seed", [0, 3, 4])
@pytest.mark.parametrize(("theirs", "ours"), [("kaykit", "library"), ("wolf", "fox")])
def test_no_default_pose_tilts_the_body_or_moves_its_ground(corpus, theirs, ours, seed):
    source, target = loaded(corpus, theirs), respelt(corpus, ours, other_default_pose, seed)
    wanted = merged(source, loaded(corpus, ours))
    assert np.linalg.norm(merged.__wrapped__(source, target) - wanted, axis=-1).max() < 0.005
