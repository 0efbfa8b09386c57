"""The fitter on bodies of every plan, as they are saved, and down to their fingers."""

from functools import cache

import numpy as np
import pytest

import npckit
from npckit.anatomy.plans import PLANS
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.mesh import Mesh
from npckit.core.surface import Surface
from npckit.core.topology import Topology, join
from npckit.pipeline.rig_verb import Rigging, apply_rigging
from npckit.rigging.fit import PROFILES, fit_skeleton, unrigged
from npckit.rigging.fit.hands import find_fingers
from npckit.samples import shapes
from support import bodies, statues
from support.statues import ball, both, limb, statue

Z_UP = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])
SIDEWAYS = np.array([(0, 0, -1), (0, 1, 0), (1, 0, 0)])
made = cache(bodies.make)


@cache
def fitted(kind, seed=0):
    return fit_skeleton(made(kind, seed)[0])


def limbs(character):
    return tuple(map(len, (character.rig.legs, character.rig.arms, character.rig.wings)))


def at(character, name):
    return character.skeleton.rest_positions[character.skeleton.index(name)]


def named(character, word):
    return [name for name in character.skeleton.names if word in name and "End" not in name]


def laid(character, matrix):
    points = join(character.meshes)[0]
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    meshes = (Mesh(m.name, (m.positions - middle) @ matrix, m.triangles) for m in character.meshes)
    return Character(character.name, meshes=tuple(meshes))


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("kind", bodies.KINDS)
def test_every_kind_of_body_gets_its_limbs_and_fingers(kind, seed):
    character, truth = fitted(kind, seed), made(kind, seed)[1]
    assert limbs(character) == (truth.legs, truth.arms, truth.wings)
    assert all(len(character.rig.fingers(arm)) == truth.fingers for arm in character.rig.arms)
    places, true = character.skeleton.rest_positions, np.array(list(truth.joints.values()))
    gaps = np.linalg.norm(true[:, None] - places, axis=2).min(axis=1)
    assert gaps.mean() < 0.05 * np.ptp(join(character.meshes)[0], axis=0).max()


@pytest.mark.parametrize("matrix", [Z_UP, SIDEWAYS], ids=["z-up", "sideways"])
@pytest.mark.parametrize("kind", ["human", "quadruped", "bird", "eight_legs"])
def test_a_body_that_lies_another_way_is_stood_up_and_turned(kind, matrix):
    bare = made(kind, 1)[0]
    rigged = npckit.rig(laid(bare, matrix))
    points, true = (join(each.meshes)[0] for each in (rigged, bare))
    assert points - points.mean(axis=0) == pytest.approx(true - true.mean(axis=0), abs=1e-3)
    assert limbs(rigged) == limbs(fitted(kind, 1))
    assert ("up" in [note.id for note in rigged.notes]) == (matrix is Z_UP)


def test_a_stated_up_is_kept(tmp_path):
    npckit.save(laid(made("human", 1)[0], Z_UP), tmp_path / "lying.glb")
    rigged = npckit.rig(tmp_path / "lying.glb", up="+Y", profile="swimmer")
    assert np.ptp(join(rigged.meshes)[0], axis=0).argmin() == 1


@pytest.mark.parametrize("thing", bodies.things(2), ids=lambda thing: thing.name)
def test_furniture_tools_and_plants_are_refused(thing):
    with pytest.raises(NpckitError, match="no skeleton fits it") as caught:
        npckit.rig(thing)
    assert "profile" in caught.value.hint or "solid" in caught.value.hint


@pytest.mark.parametrize(
    ("profile", "kind", "expected"),
    [
        ("humanoid", "imp", (2, 2, 0)),
        ("biped_short", "floater", (2, 2, 0)),
        ("biped_winged", "winged_biped", (2, 2, 2)),
        ("avian_grounded", "theropod", (2, 0, 2)),
        ("quadruped_heavy", "quadruped", (4, 0, 0)),
        ("quadruped_turtle", "quadruped", (4, 0, 0)),
        ("quadruped_winged", "winged_quadruped", (4, 0, 2)),
        ("hexapod", "quadruped", (6, 0, 0)),
        ("octopod", "eight_legs", (8, 0, 0)),
        ("serpent", "swimmer", (0, 0, 0)),
        ("swimmer", "flyer", (0, 0, 0)),
        ("flyer", "swimmer", (0, 0, 2)),
        ("floater", "floater", (0, 2, 0)),
        ("blob", "blob", (0, 0, 0)),
    ],
)
def test_any_plan_can_be_stated(profile, kind, expected):
    character = fit_skeleton(made(kind, 1)[0], profile=profile)
    assert (character.rig.plan, limbs(character)) == (profile, expected)


def test_every_plan_is_a_profile():
    assert set(PROFILES) == set(PLANS) - {"none"}


def test_a_close_plan_is_named_with_its_flag(corpus):
    boy = unrigged(npckit.load(corpus / "gecko/ysm_boy/ysm_boy.geo.json"))
    (note,) = (note for note in npckit.rig(boy).notes if note.id == "profile")
    assert "`--profile biped_short`" in note.message
    assert "--profile" not in next(n for n in fitted("serpent").notes if n.id == "profile").message


def hand(count, *, gap, curl):
    """A forearm and a palm along +X, with a thumb and fingers of loose segments."""
    parts = [*limb([(-0.9, 0, 0), (0, 0, 0)], 0.14), ball((0.27, 0, 0), (0.3, 0.1, 0.24))]
    parts += limb([(0.15, 0, 0.15), (0.3, 0, 0.35), (0.45, 0, 0.5)], 0.055)
    tips = [(0.45, 0, 0.5)]
    for z in (np.arange(count)[::-1] - (count - 1) / 2) * (0.1 + gap):
        angles = np.radians(curl) * np.arange(1, 4)
        steps = 0.16 * np.column_stack([np.cos(angles), -np.sin(angles), np.zeros(3)])
        path = np.cumsum([(0.48, 0, z), *steps], axis=0)
        parts += limb(path, 0.05)
        tips.append(path[-1])
    return Topology.of(statue("hand", parts).meshes), np.array(tips)


@pytest.mark.parametrize(("count", "gap", "curl"), [(4, 0.03, 0), (4, 0.003, 0), (3, 0.02, 25)])
def test_fingers_are_named_in_order_though_they_touch_or_curl(count, gap, curl):
    skin, tips = hand(count, gap=gap, curl=curl)
    fingers = find_fingers(skin, np.zeros(3), np.array([1.0, 0, 0]))
    assert list(fingers) == ["thumb", "index", "middle", "ring", "little"][: count + 1]
    assert np.array([joints[-1] for joints in fingers.values()]) == pytest.approx(tips, abs=0.07)


def test_a_thumb_is_found_though_the_wrist_was_guessed_beyond_it():
    skin, _ = hand(3, gap=0.03, curl=0)
    assert len(find_fingers(skin, np.array([0.45, 0, 0]), np.array([1.0, 0, 0]))) == 4


def test_a_mitten_has_a_thumb_and_one_chain_and_a_stump_has_none():
    assert made("floater", 1)[1].fingers == 2
    assert named(fitted("floater", 1), "Left")[4:] == [
        *("LeftThumbMetacarpal", "LeftThumbProximal", "LeftThumbDistal"),
        *("LeftIndexProximal", "LeftIndexIntermediate", "LeftIndexDistal"),
    ]
    assert not named(fit_skeleton(statues.person()), "Thumb")


def test_fingers_follow_a_marked_hand():
    person = fitted("human", 1)
    height = np.ptp(join(person.meshes)[0][:, 1])
    place = at(person, "LeftHand") + np.array([0, 0.01, 0])
    marked = fit_skeleton(made("human", 1)[0], markers={"LeftHand": place / height})
    moved = at(marked, "LeftIndexDistal") - at(person, "LeftIndexDistal")
    assert moved == pytest.approx([0, 0.01, 0], abs=1e-5)


@pytest.mark.parametrize("standard", ["mixamo", "unreal", "vrm"])
def test_fingers_get_a_standards_names(standard):
    names = npckit.rig(made("human", 1)[0], names=standard).skeleton.names
    tip = {"mixamo": "mixamorig:LeftHandPinky3", "unreal": "pinky_03_l", "vrm": "leftLittleDistal"}
    assert tip[standard] in names


@pytest.mark.parametrize("seed", range(4))
def test_only_an_open_mouth_gets_a_jaw(seed):
    assert bool(named(fitted("theropod", seed), "Jaw")) == made("theropod", seed)[1].open_mouth
    assert not named(fitted("human", seed), "Jaw")


def test_a_long_back_and_a_long_neck_get_more_joints():
    assert len(named(fitted("serpent"), "Spine")) > 2 > len(named(fitted("imp"), "Spine"))
    assert len(named(fitted("bird", 0), "Neck")) > 1 == len(named(fitted("human"), "Neck"))


def test_a_beasts_hind_leg_has_a_stifle_and_a_hock_and_a_persons_has_not():
    beast = fitted("quadruped")
    hip, stifle, hock = (at(beast, f"Left{name}") for name in ("UpperLeg", "LowerLeg", "Hock"))
    assert hip[1] > stifle[1] > hock[1] and stifle[2] > hock[2]
    assert named(beast, "Hock") == ["LeftHock", "RightHock"]
    assert not named(fitted("human"), "Hock")


def test_a_long_foreleg_has_an_elbow_and_a_wrist_unless_its_knee_is_marked_there():
    beast = fitted("quadruped")
    bones = ("UpperLeg", "LowerLeg", "Cannon")
    shoulder, elbow, wrist = (at(beast, f"LeftFront{name}") for name in bones)
    assert shoulder[1] > elbow[1] > wrist[1] and elbow[2] < shoulder[2]
    markers = {"LeftFrontLowerLeg": wrist / np.ptp(join(beast.meshes)[0][:, 1])}
    assert not named(fit_skeleton(made("quadruped", 0)[0], markers=markers), "Cannon")


def test_flukes_are_no_wings_and_flippers_no_legs():
    flipper = shapes.ellipsoid((0.5, 0.05, 0.16)).placed((0.7, 0.08, 0.7))
    fluke = shapes.ellipsoid((0.5, 0.04, 0.15)).placed((0.4, 0.4, -2.1))
    trunk = [ball((0, 0.4, 0.4), (0.4, 0.35, 1.4)), ball((0, 0.4, -1), (0.2, 0.2, 1.2))]
    assert fit_skeleton(statue("whale", [*trunk, *both([flipper, fluke])])).rig.plan == "swimmer"


def test_a_spear_neither_draws_the_head_nor_makes_its_bearer_short():
    spear = limb([(0.68, 0, 0.05), (0.68, 2.6, 0.05)], 0.03)
    person = fit_skeleton(statues.person("a", extras=[*spear, ball((0.68, 2.6, 0.05), 0.07)]))
    assert person.rig.plan == "humanoid"
    assert at(person, "Head") == pytest.approx([0, 1.57, 0], abs=0.07)


def test_a_bats_wing_has_fingers_and_a_flys_has_not():
    assert len(named(fitted("winged_biped"), "LeftWingFinger")) >= 4
    assert fitted("six_legs", 1).rig.wings and not named(fitted("six_legs", 1), "Finger")


def test_a_spiders_hips_are_on_its_body_though_its_thighs_touch():
    spider = fitted("eight_legs", 1)
    across = np.abs(spider.skeleton.rest_positions[:, 0])
    assert all(across[leg.joints[0]] < 0.5 * across[leg.joints[1]] for leg in spider.rig.legs)


def skirt():
    return shapes.tube([(0, 1.0, 0), (0, 0.4, 0)], [0.15, 0.36], sides=16)


@pytest.mark.parametrize(
    ("word", "body"),
    [
        ("Ear", lambda: fitted("imp")),
        ("Hair", lambda: fitted("human")),
        ("Antenna", lambda: fitted("six_legs")),
        ("Cape", lambda: fit_skeleton(statues.person("a", extras=[statues.cape()]))),
        ("Skirt", lambda: fit_skeleton(statues.person("t", extras=[skirt()]))),
    ],
)
def test_what_dangles_gets_spring_chains(word, body):
    character = body()
    springs = [chain for chain in character.rig.chains if chain.kind == "spring"]
    joints = {character.skeleton.names[joint] for chain in springs for joint in chain.joints}
    assert len(named(character, word)) >= 2 and set(named(character, word)) <= joints


def test_the_spine_keeps_out_of_a_pack():
    person = fit_skeleton(statues.person(extras=[ball((0, 1.25, -0.24), (0.2, 0.25, 0.17))]))
    assert at(person, "Chest")[2] > -0.07


def test_a_cat_with_a_big_head_and_short_legs_is_no_turtle():
    legs = [part for z in (-0.1, 0.1) for part in limb([(0.06, 0.12, z), (0.06, 0.03, z)], 0.03)]
    head = [ball((0, 0.27, 0.2), 0.13), *both([ball((0.07, 0.4, 0.2), (0.03, 0.05, 0.015))])]
    tail = limb([(0, 0.18, -0.15), (0, 0.3, -0.3)], 0.018)
    cat = statue("cat", [ball((0, 0.16, 0), (0.1, 0.09, 0.18)), *head, *tail, *both(legs)])
    assert npckit.rig(cat).rig.plan == "quadruped_heavy"


@pytest.mark.parametrize(
    ("file", "plan", "expected"),
    [
        ("creatures/mesh2motion/fish-whale.glb", "swimmer", (0, 0, 0)),
        ("static/mesh2motion/model-dragon.glb", "quadruped_winged", (4, 0, 2)),
        ("static/mesh2motion/model-spider.glb", "octopod", (8, 0, 0)),
        ("static/mesh2motion/model-snake.glb", "serpent", (0, 0, 0)),
        ("creatures/quaternius/Ghost.gltf", "floater", (0, 2, 0)),
    ],
)
def test_real_creatures_get_their_plans(corpus, file, plan, expected):
    rigged = npckit.rig(corpus / file)
    assert (rigged.rig.plan, limbs(rigged)) == (plan, expected)


def test_a_centred_z_up_obj_of_a_person_is_stood_up(corpus, tmp_path):
    person = laid(npckit.load(corpus / "static/mesh2motion/human-a-pose.glb"), Z_UP)
    points, triangles = join(person.meshes)
    lines = [f"v {x} {y} {z}" for x, y, z in points]
    lines += [f"f {a} {b} {c}" for a, b, c in triangles + 1]
    (tmp_path / "person.obj").write_text("\n".join(lines))
    rigged = npckit.rig(tmp_path / "person.obj")
    assert rigged.rig.plan == "humanoid" and len(named(rigged, "Distal")) == 10
    assert at(rigged, "Head")[1] > 0.8 * np.ptp(points[:, 2])


@pytest.mark.parametrize("phase", [0, 0.3, 0.6])
def test_a_wolf_in_mid_stride_has_four_legs_and_a_tail(corpus, phase):
    wolf = npckit.load(corpus / "creatures/quaternius/Wolf.glb")
    walk = wolf.clip("Walk")
    points = Surface.of(wolf).vertices(walk, np.array([phase * walk.duration]))[0]
    rigged = npckit.rig(Character("wolf", meshes=(Mesh("wolf", points, join(wolf.meshes)[1]),)))
    assert limbs(rigged) == (4, 0, 0)
    feet = rigged.skeleton.rest_positions[[leg.joints[-1] for leg in rigged.rig.legs]]
    assert feet[:, 1].max() < 0.5 * at(rigged, "Hips")[1]
    assert at(rigged, "TailEnd")[2] < feet[:, 2].min()


def snake(path):
    radii = 0.06 * np.minimum(1, np.linspace(0.15, 2.5, len(path)))
    path = path + radii[:, None] * [0, 1, 0]
    return statue("snake", [shapes.tube(path, radii, sides=12), ball(path[-1], 0.09)])


ALONG = np.linspace(0, 1, 160)[:, None]
WOUND = 4.5 * np.pi * ALONG


@pytest.mark.parametrize(
    "path",
    [
        np.hstack([0.3 * np.sin(3 * np.pi * ALONG), 0 * ALONG, 3 * ALONG - 1.5]),
        np.hstack([np.cos(WOUND), 0 * ALONG, np.sin(WOUND)]) * (0.7 - 0.5 * ALONG)
        + np.clip((ALONG - 0.85) / 0.15, 0, 1) ** 2 * [0, 0.5, 0],
    ],
    ids=["winding", "coiled"],
)
def test_a_snake_that_lies_in_curves_is_a_serpent(path):
    rigged = npckit.rig(snake(path))
    assert rigged.rig.plan == "serpent" and npckit.check(rigged).passed


def on_a_base(character, squareness):
    base = shapes.loft([(-0.1, 0.6, 0.6, 0), (0.004, 0.57, 0.57, 0)], squareness=squareness)
    meshes = (*character.meshes, Mesh("base", base.positions, base.triangles))
    return Character(character.name, meshes=meshes)


@pytest.mark.parametrize(("squareness", "matrix"), [(0, np.eye(3)), (1, Z_UP)])
def test_a_base_is_refused_or_dropped(squareness, matrix):
    person = statues.person("a")
    figurine = laid(on_a_base(person, squareness), matrix)
    with pytest.raises(NpckitError, match="stands on a base") as caught:
        npckit.rig(figurine)
    assert "--main-island" in caught.value.hint
    rigged = npckit.rig(figurine, main_island=True)
    assert (rigged.rig.plan, limbs(rigged)) == ("humanoid", (2, 2, 0))
    assert rigged.triangle_count == person.triangle_count
    assert at(rigged, "Hips")[1] == pytest.approx(0.94, abs=0.08)


@pytest.mark.parametrize("kind", ["blob", "floater"])
def test_a_legless_z_up_body_is_stood_up_by_the_ground_at_its_origin(kind):
    bare = made(kind, 1)[0]
    meshes = (Mesh(m.name, m.positions @ Z_UP, m.triangles) for m in bare.meshes)
    rigged = npckit.rig(Character(kind, meshes=tuple(meshes)))
    sizes = [np.ptp(join(each.meshes)[0], axis=0) for each in (rigged, bare)]
    assert sizes[0] == pytest.approx(sizes[1], abs=1e-3)


def test_an_arm_with_no_twin_gets_its_joints():
    person = statues.person("a")
    rigged = npckit.rig(Character("veteran", meshes=person.meshes[:-7]))
    assert at(rigged, "LeftHand") == pytest.approx([0.57, 1.07, 0], abs=0.08)
    assert "no right arm" in next(n.message for n in rigged.notes if n.id == "unseen_limbs")


def test_an_octopus_has_eight_legs_though_they_part_in_twos():
    assert limbs(npckit.rig(statues.octopus())) == (8, 0, 0)


def test_corners_are_no_arms_and_a_shield_has_no_wings(corpus):
    corners = np.array([(0, 1, 0), (1, 0, -0.5), (-1, 0, -0.5), (0, 0, 1.0)])
    mesh = Mesh("die", corners, np.array([(0, 1, 2), (0, 2, 3), (0, 3, 1), (1, 3, 2)]))
    for thing in (Character("die", meshes=(mesh,)), corpus / "kaykit/props/shield_round.gltf"):
        with pytest.raises(NpckitError, match="plain shape"):
            npckit.rig(thing)


def test_a_head_with_no_neck_sits_above_the_shoulders():
    def block(x, low, high, half_width, half_depth):
        ring = np.array([(1, 0, 1), (1, 0, -1), (-1, 0, -1), (-1, 0, 1)]) * [
            half_width,
            0,
            half_depth,
        ]
        return shapes.shell(ring + np.array([(x, low, 0), (x, high, 0)])[:, None])

    side = [block(0.125, 0, 0.75, 0.125, 0.125), block(0.375, 0.75, 1.5, 0.125, 0.125)]
    trunk = [block(0, 0.75, 1.5, 0.25, 0.125), block(0, 1.5, 2, 0.25, 0.25)]
    miner, markers = statue("miner", [*trunk, *both(side)]), {"LeftFoot": [0.06, 0.05, 0]}
    rigged = fit_skeleton(miner, profile="humanoid", markers=markers)
    assert at(rigged, "LeftUpperArm") == pytest.approx([0.35, 1.38, 0], abs=0.1)
    assert at(rigged, "LeftUpperLeg")[1] == pytest.approx(0.8, abs=0.12)


def test_a_stated_wing_that_is_not_there_is_told():
    notes = fit_skeleton(statues.person(), profile="biped_winged").notes
    assert "no wings" in next(note.message for note in notes if note.id == "unseen_limbs")


def test_a_hand_marked_in_the_air_fails_though_it_takes_no_weight():
    rigged = apply_rigging(statues.person(), Rigging(markers={"LeftHand": [0.9, 1.2, 0.5]}))
    (gate,) = (gate for gate in npckit.check(rigged).gates if gate.id == "skeleton")
    assert gate.status == "fail" and gate.where.endswith("Hand")


def test_markers_on_the_wrong_side_or_by_a_joints_everyday_name_are_told():
    crossed = fit_skeleton(statues.person(), markers={"LeftHand": [-0.4, 0.8, 0]})
    assert any("other side" in note.message for note in crossed.notes)
    with pytest.raises(NpckitError) as caught:
        fit_skeleton(statues.person(), markers={"LeftKnee": [0.06, 0.28, 0]})
    assert "LeftLowerLeg" in caught.value.hint


@pytest.mark.parametrize(
    ("kind", "seed"),
    [("imp", 7), ("centaur", 11), ("floater", 6), ("floater", 8), ("six_legs", 9)],
    ids=["ears for wings", "arms for ears", "a hem for legs", "a broad mitten", "air for legs"],
)
def test_parts_that_look_like_others_are_told_apart(kind, seed):
    character, truth = fitted(kind, seed), made(kind, seed)[1]
    assert limbs(character) == (truth.legs, truth.arms, truth.wings)
    assert all(len(character.rig.fingers(arm)) == truth.fingers for arm in character.rig.arms)
