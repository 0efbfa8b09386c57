from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import rig_of
from npckit.anatomy.posture import facing_of
from npckit.anatomy.summary import anatomy_summary
from npckit.formats import load
from support.rigs import known_up, scrambled, turned

# Each file's left feet from the front, and how many arms it has.
BODIES = {
    "kaykit/characters/Mage.glb": (["foot.l"], 2),
    "kaykit/adventurers_1.0/Knight.glb": (["foot.l"], 2),
    "khronos/Fox/Fox.glb": (["b_LeftHand_011", "b_LeftFoot02_018"], 0),
    "khronos/CesiumMan/CesiumMan.glb": (["leg_joint_L_3"], 2),
    "creatures/quaternius/Yeti.gltf": (["Foot.L"], 2),
    "creatures/quaternius/Character.glb": (["Foot.L"], 2),
    "creatures/quaternius/Wolf.glb": (["IKFrontLeg.L", "IKBackLeg.L"], 0),
    "creatures/quaternius/Frog.glb": (["FrontFoot.L", "BackFoot.L"], 0),
    "creatures/quaternius/Triceratops.glb": (["FrontFoot.L", "BackFoot.L"], 0),
    "creatures/quaternius/Velociraptor.glb": (["BackFoot.L"], 2),
    "creatures/quaternius/Spider.glb": (
        ["FrontFoot.L", "MidFrontFoot.L", "MidBackFoot.L", "BackFoot.L"],
        0,
    ),
    "creatures/mesh2motion/fox-animations.glb": (["Front_Leg_Ankle_L", "Back_Leg_Foot_L"], 0),
    "creatures/mesh2motion/kaiju-animations.glb": (["Back_Leg_Foot_L"], 2),
    "creatures/mesh2motion/bird-animations.glb": (["Foot_L"], 2),
    "creatures/kenney/character-soldier.glb": (["leg-left"], 2),
    "humanoids/mannequiny/mannequiny-0.3.0.glb": (["foot.l"], 2),
    "humanoids/robot_expressive/RobotExpressive.glb": (["Foot.L"], 2),
    "humanoids/vrm/cool_banana.vrm": (["mixamorig:LeftFoot"], 2),
    "fbx/pab/run.fbx": (["LeftFoot"], 2),
    "bvh/cmu/02_01.bvh": (["LeftFoot"], 2),
    "bvh/animated_drawings/zombie.bvh": (["LeftFoot"], 2),
}


@pytest.mark.parametrize("file", BODIES)
def test_the_answer_is_the_same_with_scrambled_names(corpus, file):
    character = load(corpus / file)
    named = anatomy_summary(rig_of(character))
    feet = [leg["foot"] for leg in named["legs"] if leg["side"] == "left"]
    assert (feet, len(named["arms"])) == BODIES[file]

    disguised, old = scrambled(character)
    names = tuple(old[name] for name in disguised.skeleton.names)
    found = anatomy_summary(
        replace(rig_of(disguised), skeleton=replace(disguised.skeleton, names=names))
    )
    if not character.meshes and found["head"] != named["head"]:
        # With no skin and no name, the marker on top of a head passes for a head.
        found["head"] = found["neck"].pop()
    for key in ("pelvis", "head", "tail"):
        assert found[key] == named[key]
    # Only a name tells a neck from a chest where the collar bones hang from the neck.
    assert found["spine"] + found["neck"] == named["spine"] + named["neck"]
    for key in ("legs", "arms"):
        for ours, theirs in zip(found[key], named[key], strict=True):
            assert (ours["chain"], ours["side"]) == (theirs["chain"], theirs["side"])
    assert np.dot(found["front"], named["front"]) > 0.95


@pytest.mark.parametrize("file", [f for f, (feet, _) in BODIES.items() if len(feet) <= 2])
def test_a_body_that_lies_down_is_told_from_one_that_stands(corpus, file):
    character = scrambled(load(corpus / file))[0]
    assert known_up(character)[1] > 0.95
    for degrees in [(90, 0, 0), (-90, 0, 0), (0, 0, 90)] if character.meshes else []:
        assert abs(known_up(turned(character, degrees))[1]) < 0.3


def test_no_model_is_said_to_lie_down_or_to_face_away(corpus):
    away = {"Chick.fbx": "+X", "cool_banana.vrm": "-Z"}
    patterns = ("creatures/*/*.gl*", "humanoids/*/*.[gv][lr]*", "khronos/*/*.glb", "fbx/q*/*.fbx")
    for file in sorted(file for pattern in patterns for file in corpus.glob(pattern)):
        character = replace(load(file), front=None, roles={})
        up = known_up(character)
        assert up is None or up[1] > 0.95, file.name
        assert facing_of(character)[0] == away.get(file.name, "+Z"), file.name


@pytest.mark.parametrize(
    ("file", "foot"),
    [("kobold/Kobold", "Foot.L"), ("knight/Knight", "Foot_L"), ("goblin/Goblin", "LeftFoot")],
)
def test_bipeds_with_tools_in_their_hands_are_understood_as_they_lie(corpus, file, foot):
    character = load(corpus / f"ogre/{file}.mesh")
    found = anatomy_summary(rig_of(character))
    assert (found["up"], len(found["legs"]), len(found["arms"])) == ([0, 0, 1], 2, 2)
    assert foot in [leg["foot"] for leg in found["legs"]]


def test_a_fitted_ball_keeps_its_up(corpus):
    ball = npckit.rig(corpus / "creatures/quaternius/Pigeon.gltf")
    assert rig_of(ball).up == (0, 1, 0)
