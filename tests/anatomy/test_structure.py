import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from npckit.anatomy.infer import rig_of
from npckit.anatomy.joint_names import label
from npckit.anatomy.posture import facing_of
from npckit.anatomy.summary import anatomy_summary
from npckit.core import quat
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.sampling import sample
from npckit.core.skeleton import Skeleton
from support import figures
from support.rigs import beast, chain, human, known_up, rig, scrambled, turned, with_other_axes

LYING = [(90, 0, 0), (-90, 0, 0), (0, 0, 90), (180, 0, 0)]


def parts(character, old_names=None):
    """The anatomy by name; after `scrambled`, by the names that the joints had before."""
    names = character.skeleton.names
    skeleton = replace(character.skeleton, names=tuple((old_names or {}).get(n, n) for n in names))
    return anatomy_summary(replace(rig_of(character), skeleton=skeleton))


def test_a_biped_is_described_by_name():
    found = json.loads(json.dumps(parts(human())))
    assert (found["root"], found["pelvis"], found["head"]) == ("root", "hips", "head")
    assert found["spine"] == ["spine0", "spine1"]
    assert (found["up"], found["front"]) == ([0, 1, 0], [0, 0, 1])
    assert found["legs"][1] == {
        "side": "right",
        "order": 0,
        "chain": ["thigh.R", "shin.R", "foot.R"],
        "foot": "foot.R",
        "toes": [],
        "detached": False,
        "knee": "shin.R",
        "collar": None,
    }
    assert found["arms"][0]["chain"] == ["upperarm.L", "forearm.L", "hand.L"]


@pytest.mark.parametrize(
    "character",
    [human(), human(arm_drop=80), human(detached=True), beast(), beast(pairs=3), beast(pairs=4)],
    ids=["T-pose", "arms down", "detached feet", "four legs", "six legs", "eight legs"],
)
@pytest.mark.parametrize("yaw", [0, 90, 180])
def test_limbs_and_sides_are_found_from_shape_alone(character, yaw):
    """M5."""
    named = parts(character)
    found = parts(*scrambled(with_other_axes(turned(character, (0, yaw, 0)))))
    for key in ("pelvis", "spine", "head", "tail", "legs", "arms"):
        assert found[key] == named[key]
    assert all(leg["foot"].endswith(leg["side"][0].upper()) for leg in found["legs"])
    assert found["front"] == pytest.approx([np.sin(np.radians(yaw)), 0, np.cos(np.radians(yaw))])


def test_legs_are_ordered_from_the_front():
    feet = [leg["foot"] for leg in parts(beast(pairs=3))["legs"]]
    assert feet == [f"paw{pair}.{side}" for pair in range(3) for side in "LR"]


def test_a_foot_on_the_root_belongs_to_its_shin():
    leg = parts(human(detached=True))["legs"][0]
    assert (leg["chain"], leg["foot"], leg["detached"]) == (["thigh.L", "shin.L"], "foot.L", True)


def test_a_bare_skeleton_has_the_same_legs():
    for detached in (False, True):
        bare = human(detached=detached, skinned=False)
        assert parts(bare)["legs"] == parts(human(detached=detached))["legs"]


def test_twist_bones_and_controls_are_seen_through():
    leg = [(0.1, y, z) for y, z in ((0.9, 0), (0.7, 0.01), (0.5, 0.02), (0.3, 0.01), (0.1, 0))]
    arm = [(x, 1.4, 0) for x in (0.03, 0.2, 0.33, 0.46, 0.58, 0.7, 0.78)]
    rows = [
        ("root", None, (0, 0, 0), None),
        *chain("root", "hips spine head", [(0, y, 0) for y in (0.9, 1.1, 1.5, 1.8)]),
        *chain("hips", "a.L a2.L b.L b2.L c.L", [*leg, (0.1, 0, 0.16)]),
        *chain("spine", "collar.L d.L d2.L e.L e2.L f.L", arm),
        *chain("f.L", "g.L g2.L", [(x, 1.4, 0) for x in (0.78, 0.82, 0.86)]),
        *chain("f.L", "h.L h2.L", [(x, 1.4, 0.05) for x in (0.73, 0.76, 0.79)]),
        ("handle.L", "root", (0.1, 0.1, 0), None),
        ("pole.L", "handle.L", (0.1, 0.5, 1), None),
    ]
    found = parts(*scrambled(rig(rows)))
    assert [(leg["knee"], leg["foot"]) for leg in found["legs"]] == [("b.L", "c.L"), ("b.R", "c.R")]
    arm = found["arms"][0]
    assert (arm["collar"], arm["elbow"], arm["hand"]) == ("collar.L", "e.L", "f.L")
    assert arm["fingers"] == [["h.L", "h2.L"], ["g.L", "g2.L"]]


def test_a_generated_rig_need_not_be_exactly_symmetric():
    for seed in range(8):
        character = human(arm_drop=45)
        skeleton = character.skeleton
        noise = np.random.default_rng(seed).normal(0, 0.012, skeleton.rest.translations.shape)
        shaken = Skeleton.create(
            skeleton.names, skeleton.parents, skeleton.rest.translations + noise
        )
        found = parts(*scrambled(replace(character, skeleton=shaken)))
        assert [leg["foot"] for leg in found["legs"]] == ["foot.L", "foot.R"]
        assert [arm["hand"] for arm in found["arms"]] == ["hand.L", "hand.R"]


def test_a_default_pose_in_mid_stride_changes_nothing():
    character = figures.biped()
    stride = sample(character.skeleton, character.clip("Walk"), 0.3)[0]
    posed = replace(character, skeleton=replace(character.skeleton, rest=stride))
    assert parts(posed) == parts(character)


def test_names_that_lie_are_overruled():
    character = human()
    lies = {"upperarm": "thigh", "forearm": "shin", "hand": "foot"}
    lies |= {new: old for old, new in lies.items()}
    names = [
        ".".join((lies[name[:-2]], "LR"[name[-1] == "L"])) if "." in name else name
        for name in character.skeleton.names
    ]
    liar = replace(character, skeleton=replace(character.skeleton, names=tuple(names)))
    assert [leg.joints for leg in rig_of(liar).legs] == [
        leg.joints for leg in rig_of(character).legs
    ]
    assert facing_of(liar)[0] == "+Z"


@pytest.mark.parametrize(
    "name", ["mixamorig:Hips", "mixamorig1:Hips", "mixamorigHips", "mixamorig_Hips", "Hips"]
)
def test_every_mixamo_prefix_names_the_hips(name):
    """M4."""
    assert label(name) == label("hips")
    assert label(name).part == "hips"


@pytest.mark.parametrize(
    ("name", "part", "side"),
    [
        ("mixamorig7:RightUpLeg", "upperLeg", "right"),
        ("calf_twist_01_l", "twist", "left"),
        ("DEF-forearm.L", "lowerArm", "left"),
        ("Bip001 R Finger0", "thumb", "right"),
        ("lShldr", "arm", "left"),
        ("J_Bip_L_Hand", "hand", "left"),
        ("CC_Base_R_Calf", "lowerLeg", "right"),
    ],
)
def test_common_conventions_are_read(name, part, side):
    assert (label(name).part, label(name).side) == (part, side)


def test_stated_roles_beat_the_guess():
    roles = {"leftFoot": "foot.R", "rightFoot": "foot.L", "head": "spine1", "hips": "root"}
    found = parts(replace(human(), roles=roles))
    assert [leg["foot"] for leg in found["legs"]] == ["foot.R", "foot.L"]
    assert (found["head"], found["pelvis"], found["front"]) == ("spine1", "root", [0, 0, -1])


def test_roles_turn_front_legs_into_arms_and_back():
    arms = parts(replace(beast(), roles={"leftHand": "paw0.L"}))
    assert [leg["foot"] for leg in arms["legs"]] == ["paw1.L", "paw1.R"]
    assert [arm["hand"] for arm in arms["arms"]] == ["paw0.L", "paw0.R"]
    legs = parts(replace(human(arm_drop=80), roles={"leftFrontFoot": "hand.L"}))
    assert [leg["foot"] for leg in legs["legs"]] == ["hand.L", "hand.R", "foot.L", "foot.R"]


@pytest.mark.parametrize(
    ("roles", "said"),
    [
        ({"left_foot": "foot.L"}, 'did you mean "leftFoot"'),
        ({"head": "heed"}, 'did you mean "head"'),
        ({"leftUpperArm": "hand.L", "leftHand": "upperarm.L"}, "one limb"),
    ],
)
def test_a_wrong_role_is_an_error(roles, said):
    with pytest.raises(NpckitError, match=said):
        rig_of(replace(human(), roles=roles))


@pytest.mark.parametrize("character", [human(), human(arm_drop=60), beast()])
@pytest.mark.parametrize("degrees", LYING)
def test_a_body_that_lies_down_has_its_own_up(character, degrees):
    up = known_up(scrambled(turned(character, degrees))[0])
    assert up == pytest.approx(quat.rotate(quat.from_rotvec(np.radians(degrees)), np.eye(3)[1]))


def test_a_thing_with_no_legs_has_no_known_up_or_front():
    worm = rig(chain(None, "a b c", [(0.3 * step, 0.1, 0) for step in range(4)]))
    for thing in (worm, Character("empty")):
        assert known_up(thing) is None
        assert facing_of(thing) == ("+Z", "that is glTF's convention")


def test_two_plain_nodes_side_by_side_do_not_tell_which_way_is_up():
    skeleton = Skeleton.create(["a", "b"], [-1, -1], [(0.5, 1, 0), (-0.5, 1, 0)])
    posts = tuple(
        figures.box(name, (x - 0.1, 0, -0.1), (x + 0.1, 1, 0.1), joint)
        for joint, (name, x) in enumerate([("a", 0.5), ("b", -0.5)])
    )
    assert rig_of(Character("legs", skeleton, posts)).is_known("up")
    props = Character("props", replace(skeleton, helpers=[True, True]), posts)
    assert rig_of(props).is_known("up") is False


@given(st.integers(1, 24), st.integers(0, 10**6), st.booleans(), st.booleans())
def test_no_rig_is_an_error(count, seed, skinned, mirrored):
    random = np.random.default_rng(seed)
    rows = []
    for joint in range(count):
        parent = rows[random.integers(joint)][0] if joint and random.random() < 0.9 else None
        paired = mirrored and (random.random() < 0.4 or bool(parent and "." in parent))
        place, tip = (tuple(random.integers(0, 3, 3) / 2) for _ in range(2))
        rows.append((f"j{joint}" + ".L" * paired, parent, place, tip))
    character = rig(rows, skinned=skinned)
    found = rig_of(character)
    json.dumps(anatomy_summary(found), allow_nan=False)
    assert all(leg.bones for leg in found.legs)


def _legs(parent, *, out=0.1):
    points = [(0.1, 0.9, 0), ((0.1 + out) / 2, 0.5, 0.02), (out, 0.08, 0), (out, 0, 0.16)]
    return chain(parent, "thigh.L shin.L foot.L", points)


def _upper_body(parent, arm):
    return [
        *chain(parent, "waist chest head", [(0, y, 0) for y in (1, 1.2, 1.5, 1.75)]),
        *chain("chest", "upperarm.L forearm.L hand.L", arm),
    ]


SPREAD_ARM = [(x, 1.45, 0) for x in (0.2, 0.45, 0.68, 0.76)]


def feet_and_hands(character):
    found = parts(character)
    return [leg["foot"] for leg in found["legs"]], [arm["hand"] for arm in found["arms"]]


def test_a_lower_and_an_upper_body_that_start_at_one_waist_are_no_twins():
    rows = [
        ("hips", None, (0, 1, 0), (0, 0.9, 0)),
        *_legs("hips"),
        *_upper_body(None, [(x, 1.25, 0) for x in (0.2, 0.45, 0.68, 0.76)]),
    ]
    # What one hand holds puts the upper body's longest line on that side.
    for side, x in (("L", 1), ("R", -1)):
        held = [("axe", f"hand.{side}", (0.76 * x, 1.25, 0), (0.76 * x, 1.25, 0.12))]
        assert feet_and_hands(rig(rows + held)) == (["foot.L", "foot.R"], ["hand.L", "hand.R"])


def test_a_leg_does_not_grow_from_the_hand_that_hangs_beside_it():
    hanging = [(0.2, 1.45, 0), (0.24, 1.2, 0), (0.24, 1.04, 0), (0.2, 0.92, 0)]
    rows = [("centre", None, (0, 1, 0), None), *_legs("centre"), *_upper_body("centre", hanging)]
    rows += [("finger.L", "hand.L", (0.21, 0.97, 0), (0.18, 0.9, 0))]
    assert feet_and_hands(rig(rows)) == (["foot.L", "foot.R"], ["hand.L", "hand.R"])


def test_armour_that_turns_about_its_limbs_own_pivot_is_no_knee_or_elbow():
    rows = [
        *chain(None, "body head", [(0, 0.75, 0), (0, 1.5, 0), (0, 2, 0)]),
        ("leg.L", "body", (0.12, 0.75, 0), (0.12, 0, 0)),
        ("greave.L", "leg.L", (0.12, 0.75, 0), (0.12, 0, 0)),
        ("arm.L", "body", (0.3, 1.4, 0), (0.4, 0.8, 0)),
        ("sleeve.L", "arm.L", (0.3, 1.4, 0), (0.4, 0.8, 0)),
    ]
    found = parts(rig(rows))
    leg, arm = found["legs"][0], found["arms"][0]
    assert (leg["chain"], leg["knee"]) == (["leg.L"], None)
    assert (arm["chain"], arm["elbow"]) == (["arm.L"], None)


def test_a_biped_with_its_legs_wide_apart_is_seen_to_lie_down():
    rows = [("hips", None, (0, 0.9, 0), (0, 1, 0)), *_legs("hips", out=0.65)]
    lying = turned(rig(rows + _upper_body("hips", SPREAD_ARM)), (90, 0, 0))
    assert parts(lying)["up"] == pytest.approx([0, 0, 1], abs=1e-6)


def test_of_a_wrist_and_a_hand_the_hand_is_the_hand():
    rows = [
        ("hips", None, (0, 0.9, 0), (0, 1, 0)),
        *_legs("hips"),
        *_upper_body("hips", SPREAD_ARM)[:3],
        *chain("chest", "upperarm.L forearm.L wrist.L hand.L", [*SPREAD_ARM, (0.85, 1.45, 0)]),
    ]
    assert feet_and_hands(rig(rows))[1] == ["hand.L", "hand.R"]
