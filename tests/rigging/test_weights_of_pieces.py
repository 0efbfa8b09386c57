"""Automatic weights on bodies of many pieces: clothes, hard parts, fingers, jaws and cloth."""

from dataclasses import replace
from functools import cache

import igl
import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

import npckit
from npckit.core.character import Character
from npckit.core.mesh import Mesh
from npckit.core.skeleton import Skeleton
from npckit.core.topology import join
from npckit.rigging.weights import auto_weights
from npckit.rigging.weights.proxy import Proxy
from npckit.samples.turtle import turtle
from support import clothed, dolls
from support.clothed import mirrored, posed, solid, wearing, weights
from support.figures import box

SLASH = {
    "Spine": (15, 20, 0),
    "Spine1": (0, 20, 0),
    "Head": (0, -40, 0),
    "RightArm": (0, 70, 50),
    "RightForeArm": (0, 60, 0),
    "RightHand": (0, 30, 0),
    "LeftArm": (0, 0, -70),
    "LeftForeArm": (0, -90, 0),
    "LeftUpLeg": (-45, 0, 0),
    "LeftLeg": (50, 0, 0),
}


@cache
def person():
    return auto_weights(clothed.person())


def rest(character, name):
    return posed(character)[name]


def parting(character, first, second, turns):
    """The most, in metres, by which vertices of two meshes that are 3 cm apart or less part."""
    before, after = posed(character), posed(character, **turns)
    gaps, nearest = KDTree(before[second]).query(before[first])
    grown = np.linalg.norm(after[first] - after[second][nearest], axis=1) - gaps
    return grown[gaps < 0.03].max()


@pytest.mark.parametrize(
    "pair",
    [
        ("Arms", "Shirt"),
        ("Head", "Shirt"),
        ("Shirt", "Trousers"),
        ("Belt", "Shirt"),
        ("Buckle", "Belt"),
        ("Helmet", "Head"),
        ("Other hand", "Arms"),
    ],
    ids=" and ".join,
)
def test_meshes_that_touch_or_nest_move_together_in_a_slash(pair):
    assert parting(person(), *pair, SLASH) < 0.012


def test_an_arm_stays_in_its_short_sleeve_on_a_fitted_skeleton():
    bare = replace(wearing(without=("Sword", "Shield", "Pack")), skeleton=Skeleton.create())
    rigged = npckit.rig(bare)
    names = rigged.skeleton.names
    raised = {names[arm.shoulder]: (0, 70, 50) for arm in rigged.rig.arms}
    assert len(raised) == 2 and parting(rigged, "Arms", "Shirt", raised) < 0.012


@pytest.mark.parametrize(
    ("piece", "joint"),
    [
        ("Helmet", "Head"),
        ("Eye", "Head"),
        ("Shield", "LeftForeArm"),
        ("Sword", "RightHand"),
        ("Pack", "Spine1"),
    ],
)
def test_a_hard_piece_keeps_its_shape_on_one_joint(piece, joint):
    mesh = next(mesh for mesh in person().meshes if mesh.name == piece)
    assert np.all(mesh.joints[:, 0] == person().skeleton.index(joint))
    assert np.allclose(pdist(posed(person(), **SLASH)[piece]), pdist(mesh.positions), atol=1e-5)


def test_a_skull_is_rigid_above_a_neck_that_bends():
    y, head = rest(person(), "Head")[:, 1], weights(person(), "Head", "Head")
    assert head[y > 1.62].min() > 0.99 and head[y < 1.52].max() < 0.2


def test_no_finger_pulls_its_neighbour():
    x, _, z = rest(person(), "Hand").T
    for finger, at in clothed.FINGERS.items():
        own = (x > 0.815) & (abs(z - at) < 0.011)
        assert weights(person(), "Hand", finger)[own].min() > 0.8
        assert weights(person(), "Hand", *clothed.FINGERS.keys() - {finger})[own].max() == 0


def test_no_leg_pulls_the_other():
    x, y, _ = rest(person(), "Trousers").T
    assert weights(person(), "Trousers", "Right")[(x > 0) & (y < 0.8)].max() == 0


def skirt(name, top, hem):
    return solid(name, [((0, 1.2, 0), (0, 0, 0), 0.19)], keep=lambda x, y, z: (y > hem) & (y < top))


def test_a_long_robe_goes_with_the_legs_inside_it():
    legs = solid("Legs", mirrored([((0.085, 0.82, 0), (0.085, 0.12, 0), 0.07)]))
    sleeves = mirrored([((0, 1.42, 0), (0.35, 1.42, 0), 0.058)])
    robe = solid("Robe", [((0, 1.3, 0), (0, 0, 0), 0.19), *sleeves], keep=lambda x, y, z: y > 0.35)
    monk = auto_weights(wearing(legs, robe, without=("Shirt", "Trousers", "Belt", "Buckle")))
    x, y, _ = rest(monk, "Robe").T
    assert weights(monk, "Robe", "LeftUpLeg", "LeftLeg")[(x > 0.15) & (y < 0.6)].min() > 0.7


def chain(name, parent, *places):
    names = [f"{name}{step + 1}" for step in range(len(places) - 1)] + [f"{name}End"]
    return dict(zip(names, zip([parent, *names], places, strict=False), strict=True))


def test_the_chain_of_a_cape_takes_the_cape_and_not_the_back_or_legs():
    cape = solid(
        "Cape",
        [((-0.2, y, -0.04), (0.2, y, -0.04), 0.09) for y in np.arange(0.4, 1.55, 0.02)],
        keep=lambda x, y, z: (z < -0.11) & (y > 0.45) & (y < 1.46),
    )
    joints = chain("Cape", "Spine1", *((0, y, -0.13) for y in (1.35, 1.05, 0.75, 0.45)))
    hero = auto_weights(wearing(cape, without=("Pack",), **joints))
    y, taken = rest(hero, "Cape")[:, 1], weights(hero, "Cape", "Cape")
    assert taken[y < 1.0].min() > 0.9 and taken[y > 1.43].mean() < 0.3
    assert weights(hero, "Cape", "Leg").max() == 0
    assert max(weights(hero, part, "Cape").max() for part in ("Shirt", "Trousers", "Belt")) == 0


def test_the_chains_of_a_skirt_take_the_skirt_and_not_the_legs():
    joints = {}
    for name, x, z in (("Front", 0, 1), ("Back", 0, -1), ("Left", 1, 0), ("Right", -1, 0)):
        joints |= chain(
            f"Skirt{name}", "Hips", *((0.19 * x, y, 0.19 * z) for y in (0.95, 0.75, 0.55))
        )
    dancer = auto_weights(wearing(skirt("Skirt", 1.02, 0.55), **joints))
    assert weights(dancer, "Skirt", "Skirt")[rest(dancer, "Skirt")[:, 1] < 0.8].min() > 0.95
    assert weights(dancer, "Trousers", "Skirt").max() == 0


def test_a_jaw_takes_the_chin_and_the_lower_teeth_and_none_of_the_skull():
    skull = [((0, 1.44, 0), (0, 1.6, 0), 0.045), ((0, 1.7, 0), (0, 1.7, 0), 0.09)]
    jaws = [((0, 1.67, 0), (0, 1.67, 0.17), 0.035), ((0, 1.61, 0), (0, 1.595, 0.17), 0.022)]
    wolf = wearing(
        solid("Skull", skull + jaws, 0.01),
        box("Upper tooth", (-0.005, 1.622, 0.15), (0.005, 1.645, 0.16)),
        box("Lower tooth", (-0.005, 1.61, 0.13), (0.005, 1.632, 0.14)),
        without=("Head", "Helmet", "Eye"),
        Jaw=("Head", (0, 1.62, 0.02)),
        JawEnd=("Jaw", (0, 1.595, 0.185)),
    )
    wolf = auto_weights(wolf)
    (_, y, z), jaw = rest(wolf, "Skull").T, weights(wolf, "Skull", "Jaw")
    assert jaw[(y < 1.62) & (z > 0.11)].min() > 0.95
    assert jaw[(y > 1.68) | ((y > 1.63) & (z > 0.11))].max() < 0.05
    assert weights(wolf, "Lower tooth", "Jaw").min() == 1
    assert weights(wolf, "Upper tooth", "Head").min() == 1


def test_the_joint_of_an_eye_takes_the_eyeball_and_none_of_the_face():
    gazer = auto_weights(wearing(LeftEye=("Head", (0.035, 1.68, 0.09))))
    assert weights(gazer, "Eye", "Eye").min() == 1 and weights(gazer, "Head", "Eye").max() == 0


def test_boxes_that_share_corners_each_stay_rigid():
    blocks = {
        "hips": box("", (-0.2, 0.6, -0.1), (0.2, 1.2, 0.1)),
        "head": box("", (-0.2, 1.2, -0.1), (0.2, 1.6, 0.1)),
        "arm.l": box("", (0.2, 0.6, -0.1), (0.4, 1.2, 0.1)),
        "arm.r": box("", (-0.4, 0.6, -0.1), (-0.2, 1.2, 0.1)),
        "leg.l": box("", (0, 0, -0.1), (0.2, 0.6, 0.1)),
        "leg.r": box("", (-0.2, 0, -0.1), (0, 0.6, 0.1)),
    }
    offsets = [
        (0, 0.65, 0),
        (0, 0.55, 0),
        (0.3, 0.5, 0),
        (-0.3, 0.5, 0),
        (0.1, -0.07, 0),
        (-0.1, -0.07, 0),
    ]
    skeleton = Skeleton.create(list(blocks), [-1, 0, 0, 0, 0, 0], offsets)
    figure = Character("blocks", skeleton, (Mesh("Body", *join(list(blocks.values()))),))
    assert np.array_equal(dolls.table(auto_weights(figure)), np.repeat(np.eye(6), 8, axis=0))


def test_a_dense_mesh_is_weighted_through_a_proxy_as_a_light_one_is():
    light = dolls.rigged()
    body = light.meshes[0]
    points, triangles = igl.upsample(body.positions.astype(float), body.triangles.astype(int), 2)
    dense = replace(dolls.boned(), meshes=(Mesh("Body", points, triangles),))
    assert len(Proxy.of(dense.meshes).welded.triangles) < len(triangles) / 2
    table = dolls.table(auto_weights(dense))
    assert np.abs(table[: len(body.positions)] - dolls.table(light)).sum(axis=1).mean() < 0.06
    # Neighbours differ by a quarter of what they do in the light mesh, with no steps.
    steps = np.abs(table[triangles[:, 0]] - table[triangles[:, 1]]).max()
    ends = dolls.table(light)[body.triangles]
    assert steps < 0.5 * np.abs(ends[:, 0] - ends[:, 1]).max()


def test_a_cape_chain_that_strays_into_the_back_still_takes_only_the_cape():
    cape = box("Cape", (-0.2, 0.5, -0.15), (0.2, 1.45, -0.145))
    cape = Mesh("Cape", *igl.upsample(cape.positions.astype(float), cape.triangles.astype(int), 3))
    joints = chain("Cape", "Spine1", *((0, y, -0.11) for y in (1.38, 1.2, 1.05, 0.9)))
    hero = auto_weights(wearing(cape, without=("Pack", "Belt", "Buckle"), **joints))
    assert weights(hero, "Cape", "Cape")[rest(hero, "Cape")[:, 1] < 1.1].min() > 0.9
    assert max(weights(hero, part, "Cape").max() for part in ("Shirt", "Trousers")) == 0


def test_a_jaw_of_one_box_goes_to_the_bone_inside_it_and_leaves_the_snout():
    jaw = box("Chin", (-0.03, 1.6, 0), (0.03, 1.64, 0.2))
    snout = box("Snout", (-0.03, 1.64, 0), (0.03, 1.69, 0.2))
    joints = {"Jaw": ("Head", (0, 1.62, 0.05)), "JawEnd": ("Jaw", (0, 1.62, 0.19))}
    puppet = auto_weights(wearing(jaw, snout, without=("Helmet", "Eye"), **joints))
    assert weights(puppet, "Chin", "Jaw").min() == 1 and weights(puppet, "Snout", "Jaw").max() == 0


@pytest.mark.parametrize(("seam", "rigid"), [(0.5, True), (0.28, False)])
def test_a_leg_of_boxes_stays_whole_wherever_its_knee_is(seam, rigid):
    upper = box("Thigh", (0.035, seam, -0.05), (0.135, 0.9, 0.05))
    lower = box("Shin", (0.04, 0.08, -0.045), (0.13, seam + 0.01, 0.045))
    robot = auto_weights(wearing(upper, lower, without=("Trousers",)))
    bent = posed(robot, LeftLeg=(70, 0, 0))
    end, start = (bent[m.name][abs(m.positions[:, 1] - seam) < 0.02] for m in (upper, lower))
    assert np.linalg.norm(end.mean(axis=0) - start.mean(axis=0)) < 0.02
    assert np.allclose(pdist(bent["Thigh"]), pdist(upper.positions), atol=1e-5) == rigid


def test_a_palm_ends_at_the_knuckles_though_its_end_marker_is_at_the_finger_tips():
    marked = auto_weights(wearing(LeftHandEnd=("LeftHand", (0.88, 1.42, 0))))
    fingers = [weights(each, "Hand", "Middle") for each in (marked, person())]
    assert np.allclose(*fingers, atol=0.02)


def test_a_large_ball_that_is_sunk_in_the_skin_is_no_strap():
    belly = solid("Belly", [((0, 1.1, 0), (0, 1.3, 0), 0.3)], 0.04)
    ball = solid("Ball", [((0, 1.27, 0.24), (0, 1.27, 0.24), 0.125)])
    carrier = auto_weights(wearing(belly, ball, without=("Shirt", "Belt", "Buckle", "Pack")))
    assert np.allclose(pdist(posed(carrier, **SLASH)["Ball"]), pdist(ball.positions), atol=1e-5)


def test_the_heel_of_a_wide_foot_is_the_foots_and_not_the_shins():
    beast = npckit.rig(turtle(), profile="quadruped_turtle")
    shins = [leg.knee for leg in beast.rig.legs]
    for mesh in beast.meshes:
        sole = mesh.positions[:, 1] < 0.005
        assert sole.any() and not mesh.weights[sole][np.isin(mesh.joints[sole], shins)].any()


def test_a_staff_at_the_finger_tips_goes_with_the_hand():
    z = clothed.FINGERS["Middle"]
    staff = box("Staff", (0.85, 0.6, z - 0.008), (0.866, 1.415, z + 0.008))
    bearer = auto_weights(wearing(staff))
    assert bearer.meshes[-1].name == "Staff"
    assert np.all(bearer.meshes[-1].joints[:, 0] == bearer.skeleton.index("LeftHand"))
