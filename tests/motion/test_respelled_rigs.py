"""Metamorphic tests: how a rig is spelt makes no difference to the skin that a merge gives."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from npckit.core.surface import Surface
from npckit.formats import load
from support.respelling import RESPELLINGS, key_times, plain

LIBRARY = "humanoids/universal_animation_library/AnimationLibrary_Godot_Standard.gltf"
MOVING = {
    "human": (LIBRARY, "Jog_Fwd_Loop"),
    "kaykit": ("kaykit/animations/Rig_Medium_MovementBasic.glb", "Walking_A"),
    "wolf": ("creatures/quaternius/Wolf.glb", "Walk"),
}


@cache
def loaded(path, clip=None):
    character = load(path)
    return replace(character, clips=(character.clip(clip),) if clip else ())


@pytest.mark.parametrize("respell", RESPELLINGS)
@pytest.mark.parametrize("rig", MOVING)
def test_a_respelling_changes_the_skeleton_and_not_the_skin(corpus, rig, respell):
    path, name = MOVING[rig]
    character = loaded(corpus / path, name)
    other, same = respell(character, 1), plain(character)
    old, new = same.skeleton, other.skeleton
    assert new.names != old.names or not np.allclose(new.rest_locals, old.rest_locals, atol=0.01)
    times = key_times(character.clips[0])
    before, after = (Surface.of(c).vertices(c.clips[0], times) for c in (character, other))
    assert np.abs(after / np.ptp(after) - before / np.ptp(before)).max() < 1e-4
