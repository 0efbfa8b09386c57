"""What the rig makes of standards, clips, odd hierarchies, and parts that are no arm or leg."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import body_of, rig_of
from npckit.core import quat
from npckit.core.clip import Channel, Clip
from npckit.core.sampling import sample
from npckit.rigging.stand import face
from support import respelling
from support.rigs import beast, chain, human, rig, scrambled

MAN = "humanoids/mesh2motion/human-male.glb"
# The upper arm, forearm, hand, thigh, shin and foot, with {} for the side's own spelling.
STANDARDS = {
    "Mixamo": ("Left Right", "mixamorig:{}Arm {}ForeArm {}Hand {}UpLeg {}Leg {}Foot"),
    "Unreal": ("l r", "upperarm_{} lowerarm_{} hand_{} thigh_{} calf_{} foot_{}"),
    "Unity": ("Left Right", "{}UpperArm {}LowerArm {}Hand {}UpperLeg {}LowerLeg {}Foot"),
    "Rigify": (
        "L R",
        "DEF-upper_arm.{} DEF-forearm.{} DEF-hand.{} DEF-thigh.{} DEF-shin.{} DEF-foot.{}",
    ),
    "Daz": ("l r", "{}ShldrBend {}ForearmBend {}Hand {}ThighBend {}Shin {}Foot"),
    "Character Creator": (
        "CC_Base_L CC_Base_R",
        "{}_Upperarm {}_Forearm {}_Hand {}_Thigh {}_Calf {}_Foot",
    ),
    "VRoid": ("J_Bip_L J_Bip_R", "{}_UpperArm {}_LowerArm {}_Hand {}_UpperLeg {}_LowerLeg {}_Foot"),
    "SMPL": ("m_avg_L m_avg_R", "{}_Shoulder {}_Elbow {}_Wrist {}_Hip {}_Knee {}_Ankle"),
    "CMU": ("l r", "{}Humerus {}Radius {}Hand {}Femur {}Tibia {}Foot"),
    "KayKit": ("l r", "upperarm.{} lowerarm.{} hand.{} upperleg.{} lowerleg.{} foot.{}"),
}
OURS = ("upperarm", "forearm", "hand", "thigh", "shin", "foot")


def renamed(character, new):
    names = tuple(new.get(name, name) for name in character.skeleton.names)
    return replace(character, skeleton=replace(character.skeleton, names=names))


def spelt_as(character, standard):
    sides, patterns = (words.split() for words in STANDARDS[standard])
    return renamed(
        character,
        {
            f"{ours}.{letter}": pattern.format(side)
            for letter, side in zip("LR", sides, strict=True)
            for ours, pattern in zip(OURS, patterns, strict=True)
        },
    )


def names(character, joints):
    return [character.skeleton.names[joint] for joint in joints]


def kinds(character):
    return [chain.kind for chain in rig_of(character).chains if chain.side != "right"]


def sprinting(character):
    """A bare skeleton that was saved leaning, with a heel at its buttock and an arm thrown down."""
    skeleton = character.skeleton
    turns = skeleton.rest.rotations.copy()
    bends = {"hips": (35, 15, 0), "thigh.L": (-95, 0, 0), "shin.L": (120, 0, 0)}
    bends |= {"thigh.R": (25, 0, 0), "shin.R": (60, 0, 0), "upperarm.L": (0, 0, -85)}
    for name, degrees in bends.items():
        turns[skeleton.index(name)] = quat.from_rotvec(np.radians(degrees))
    return replace(
        character, skeleton=replace(skeleton, rest=replace(skeleton.rest, rotations=turns))
    )


@pytest.mark.parametrize("standard", STANDARDS)
def test_a_standard_names_the_limbs_whatever_the_default_pose(standard):
    """T3."""
    plain = human(skinned=False)
    found = rig_of(spelt_as(sprinting(plain), standard))
    assert [names(plain, leg.joints) for leg in found.legs] == [
        [f"{bone}.{side}" for bone in OURS[3:]] for side in "LR"
    ]
    assert names(plain, [arm.hand for arm in found.arms]) == ["hand.L", "hand.R"]
    assert standard in found.legs[0].evidence.reason
    assert found.up == (0, 1, 0)
    assert found.front[2] > 0.9
    places = found.skeleton.model_matrices(found.neutral)[:, :3, 3]
    for top, bottom in [(found.head, found.pelvis), *((leg.hip, leg.foot) for leg in found.legs)]:
        way = places[top] - places[bottom]
        assert way[1] > 0.99 * np.linalg.norm(way)


def test_an_animal_on_a_humanoids_names_stands_on_four_legs():
    bones = [bone + pair for pair in "01" for bone in ("upper", "lower", "paw")]
    theirs = dict(zip(bones, OURS, strict=True))
    dog = renamed(beast(), {f"{a}.{s}": f"{b}.{s}" for a, b in theirs.items() for s in "LR"})
    assert len(rig_of(spelt_as(dog, "Mixamo")).legs) == 4


def test_stated_roles_outrank_a_standard():
    found = rig_of(replace(human(), roles={"leftFoot": "foot.R", "rightFoot": "foot.L"}))
    assert [chain.evidence.basis for chain in (*found.legs, *found.arms)] == [
        *["stated"] * 2,
        *["standard"] * 2,
    ]
    assert names(human(), [found.arms[0].hand]) == ["hand.R"]


def test_a_role_makes_a_limb_and_its_twin_wings():
    found = rig_of(replace(human(), roles={"leftWing": "upperarm.L"}))
    assert (len(found.wings), found.arms, found.plan) == (2, (), "avian_grounded")


@pytest.mark.parametrize(
    "roles",
    [{"leftUpperArm": "wing_1_L"}, {"leftUpperLeg": "UpperLeg_L"}, {"rightHand": "wing_3_R"}],
)
def test_a_role_on_one_side_shapes_the_twin_too(corpus, roles):
    bird = npckit.load(corpus / "creatures/mesh2motion/bird-animations.glb")
    found = rig_of(replace(bird, roles=roles))
    for left, right in (found.legs, found.free_limbs):
        assert [name[:-1] for name in names(bird, left.joints)] == [
            name[:-1] for name in names(bird, right.joints)
        ]


@pytest.mark.parametrize(
    ("roles", "said"),
    [
        ({"leftHand": "hand.L", "rightHand": "hand.L"}, "in both the left arm and the right arm"),
        ({"head": "foot.L"}, "in both"),
        ({"tail": "hips"}, "in both the spine and the tail"),
        ({"leftFoot": "pole.L"}, "handle"),
        ({"leftFoot": 3}, "no joint"),
    ],
)
def test_roles_that_make_no_body_are_refused(roles, said):
    plain = human()
    handled = replace(plain, skeleton=plain.skeleton.with_joint("pole.L", 0, np.eye(4), np.eye(4)))
    with pytest.raises(npckit.NpckitError, match=said):
        rig_of(replace(handled, roles=roles))


def test_sides_that_turn_a_body_round_are_warned_of():
    (note,) = face(replace(human(), roles={"leftHand": "hand.R"})).notes
    assert (note.level, "swapped" in note.message) == ("warning", True)


def test_a_mech_keeps_its_hock_as_a_vrm(corpus, tmp_path):
    npckit.save(replace(npckit.load(corpus / "unusual/George.glb"), clips=()), tmp_path / "a.vrm")
    again = npckit.load(tmp_path / "a.vrm")
    assert names(again, [again.rig.legs[0].hock]) == ["LowerLeg.L"]


def swinging(character, swings):
    """With a Walk in which each joint turns about X by its function of time, in degrees."""
    times = np.linspace(0, 1, 25)
    channels = tuple(
        Channel(
            name,
            "rotation",
            times,
            quat.from_rotvec(np.radians(np.outer(degrees(times), [1, 0, 0]))),
        )
        for name, degrees in swings.items()
    )
    return replace(character, clips=(Clip("Walk", channels),))


def test_a_limb_that_its_walk_never_puts_down_is_no_leg():
    def step(sign):
        return lambda t: sign * 20 * np.sin(2 * np.pi * t)

    rearing = {"hips": lambda t: 0 * t - 70, "upper1.L": lambda t: 70 + step(1)(t)}
    rearing["upper1.R"] = lambda t: 70 + step(-1)(t)
    assert len(rig_of(beast()).legs) == 4
    found = rig_of(swinging(beast(thickness=0.05), rearing))
    assert (len(found.legs), len(found.arms)) == (2, 2)
    assert found.legs[0].evidence.basis == "clips"


def test_a_mech_faces_the_way_that_it_walks(corpus):
    """T1."""
    mech = npckit.load(corpus / "unusual/George.glb")
    leg = mech.rig.legs[0]
    assert mech.rig.front == (0, 0, 1)
    assert names(mech, [leg.knee, leg.hock, leg.foot]) == ["MidLeg.L", "LowerLeg.L", "Foot.L"]
    assert [hinge.axis[0] for hinge in leg.hinges] == pytest.approx([1, -1], abs=0.05)
    assert rig_of(scrambled(mech)[0]).front == (0, 0, 1)


@pytest.mark.parametrize("disguise", [lambda each: each, lambda each: scrambled(each)[0]])
def test_a_spider_stands_on_eight_legs(corpus, disguise):
    """T2."""
    found = rig_of(disguise(npckit.load(corpus / "unusual/spider-animations.glb")))
    assert (len(found.legs), found.up, found.front, found.plan) == (
        8,
        (0, 1, 0),
        (0, 0, 1),
        "octopod",
    )


def test_a_knee_that_bends_backwards_has_its_hinge_so():
    points = [(0.1, 0.9, 0), (0.1, 0.5, -0.2), (0.1, 0.08, 0), (0.1, 0, 0.2)]
    trunk = chain(None, "hips chest head", [(0, y, 0) for y in (0.9, 1.1, 1.4, 1.7)])
    bird = replace(rig(trunk + chain("hips", "a.L b.L c.L", points)), front="+Z")
    (hinge,) = rig_of(bird).legs[0].hinges
    assert hinge.axis == pytest.approx((-1, 0, 0))
    # It can straighten by as much as it is bent.
    assert np.degrees(hinge.range[0]) == pytest.approx(-52, abs=1)


def landmarks(character):
    """The places, in heights, of the joints that other stages go by, and of each limb's parent."""
    body = body_of(character)
    found = body.rig
    joints = [found.pelvis, found.chest]
    for limb in (*found.legs, *found.free_limbs):
        end = limb.foot if limb.kind == "leg" else limb.hand
        joints += [found.parents[limb.top], limb.top, limb.joints[0], end]
        joints += [hinge.joint for hinge in limb.hinges]
    return body.places[joints] / body.height


@pytest.mark.parametrize("file", [MAN, "kaykit/characters/Knight.glb", "khronos/Fox/Fox.glb"])
@pytest.mark.parametrize("respell", respelling.RESPELLINGS)
def test_another_spelling_has_the_same_rig_even_with_no_names(corpus, file, respell):
    """T5 and T6 among them."""
    character = replace(npckit.load(corpus / file), clips=(), rig=None)
    other = scrambled(respell(character, 1), 2)[0]
    np.testing.assert_allclose(landmarks(other), landmarks(character), atol=2e-3)


def test_segments_twist_joints_props_and_controls_say_what_drives_them():
    arm = [(x, 1.4, 0) for x in (0.2, 0.35, 0.5, 0.75, 0.85)]
    rows = [
        ("root", None, (0, 0, 0), None),
        *chain("root", "hips chest head", [(0, y, 0) for y in (0.9, 1.1, 1.5, 1.8)]),
        *chain(
            "hips",
            "thigh.L calf.L foot.L",
            [(0.1, y, z) for y, z in ((0.9, 0), (0.5, 0.02), (0.1, 0), (0, 0.16))],
        ),
        *chain("chest", "upperarm.L upperarm2.L lowerarm.L hand.L", arm),
        ("extra.L", "lowerarm.L", (0.65, 1.4, 0), (0.7, 1.4, 0)),
        ("weapon.L", "hand.L", (0.8, 1.4, 0.05), None),
        ("ik.L", "root", (0.1, 0.1, 0), None),
    ]
    character = rig(rows)
    found = {
        character.skeleton.names[h.joint]: (h.kind, *names(character, [h.driver]), h.fraction)
        for h in rig_of(character).helpers
        if character.skeleton.names[h.joint].endswith(".L")
    }
    assert found == {
        "upperarm2.L": ("segment", "upperarm.L", 0),
        "extra.L": ("twist", "hand.L", 0.6),
        "weapon.L": ("prop", "hand.L", 0),
        "ik.L": ("control", "foot.L", 0),
    }


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("creatures/mesh2motion/dragon-animations.glb", {"leg": 2, "wing": 1, "arm": 0}),
        ("creatures/mesh2motion/bird-animations.glb", {"leg": 1, "wing": 1, "arm": 0}),
        ("creatures/mesh2motion/shark-animations.glb", {"leg": 0, "arm": 0, "wing": 0, "tail": 1}),
        ("creatures/quaternius/Manta_ray.glb", {"fin": 1, "arm": 0, "tail": 1}),
        ("creatures/quaternius/Pigeon.gltf", {"wing": 1, "arm": 0}),
        ("creatures/quaternius/Wolf.glb", {"leg": 2, "spring": 1, "tail": 1}),
        ("creatures/mesh2motion/kaiju-animations.glb", {"leg": 1, "arm": 1, "wing": 0}),
    ],
)
def test_wings_fins_and_ears_are_no_arms_with_names_or_without(corpus, file, expected):
    character = npckit.load(corpus / file)
    for each in (character, scrambled(character)[0]):
        assert {kind: kinds(each).count(kind) for kind in expected} == expected


def test_four_arms_a_pair_of_wings_and_a_jaw():
    def limb(name, y, z=0):
        points = [(x, y, z) for x in (0.2, 0.46, 0.7, 0.8)]
        return chain("chest", f"{name}0.L {name}1.L {name}2.L", points)

    rows = [
        *chain(None, "hips chest head", [(0, y, 0) for y in (0.9, 1.1, 1.55, 1.8)]),
        *chain(
            "hips",
            "a.L b.L c.L",
            [(0.1, y, z) for y, z in ((0.9, 0), (0.5, 0.02), (0.1, 0), (0, 0.16))],
        ),
        *limb("high", 1.45),
        *limb("low", 1.2),
        *limb("wing", 1.4, -0.15),
        ("d", "head", (0, 1.57, 0.02), (0, 1.52, 0.14)),
    ]
    character = rig(rows)
    found = rig_of(character)
    assert names(character, [arm.hand for arm in found.arms]) == [
        "high2.L",
        "high2.R",
        "low2.L",
        "low2.R",
    ]
    assert found.twin_of(found.wings[0]) is found.wings[1]
    assert found.parent_of(found.wings[0]).kind == "spine"
    assert names(character, found.of_kind("jaw")[0].joints) == ["d"]


def test_a_bare_skeleton_whose_rest_pose_is_hunched_is_stood_by_its_take():
    """T9: at rest its head sticks out forwards, and every frame but the first lifts it."""
    plain = human(skinned=False)
    skeleton = plain.skeleton.with_joint(
        "head_end", plain.skeleton.index("head"), np.eye(4), np.eye(4)
    )
    places, turns = skeleton.rest.translations.copy(), skeleton.rest.rotations.copy()
    places[-1] = 0, 0.2, 0
    for name in ("spine1", "head"):
        turns[skeleton.index(name)] = quat.from_rotvec(np.radians([50, 0, 0]))
    hunched = replace(
        plain,
        skeleton=replace(skeleton, rest=type(skeleton.rest)(places, turns, skeleton.rest.scales)),
    )
    take = swinging(hunched, dict.fromkeys(("spine1", "head"), lambda t: 50.0 * (t == 0)))
    found = rig_of(take)
    standing = sample(take.skeleton, take.clips[0], 0.5)[0]
    assert quat.distance(found.neutral.rotations, standing.rotations).max() < np.radians(1)
    assert "neutral" in found.evidence
