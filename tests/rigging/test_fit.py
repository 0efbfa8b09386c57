from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import rig_of
from npckit.anatomy.summary import anatomy_summary
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.intent import Region
from npckit.core.topology import join
from npckit.core.transform import transform
from npckit.rigging.fit import fit_skeleton, unrigged
from npckit.samples import shapes
from support import statues
from support.figures import biped
from support.statues import ball, both, limb, statue

CREATURES = {
    "person": (statues.person, "humanoid"),
    "imp": (statues.imp, "biped_short"),
    "fowl": (lambda: statues.fowl(spread=True), "avian_grounded"),
    "folded fowl": (lambda: statues.fowl(spread=False), "avian_grounded"),
    "ox": (statues.ox, "quadruped_heavy"),
    "tortoise": (statues.tortoise, "quadruped_turtle"),
    "lying tortoise": (lambda: statues.tortoise(clearance=0), "quadruped_turtle"),
}


@cache
def fitted(name):
    return fit_skeleton(CREATURES[name][0]())


def at(character, name):
    return character.skeleton.rest_positions[character.skeleton.index(name)]


def notes(character, id):
    return [note for note in character.notes if note.id == id]


def bend(character, *names):
    """How the middle of three joints stands out from the line through the others."""
    start, middle, end = (at(character, name) for name in names)
    axis = (end - start) / np.linalg.norm(end - start)
    return (middle - start - (middle - start) @ axis * axis) / np.linalg.norm(end - start)


def is_inside(character, point):
    """Whether any of a statue's closed parts surrounds `point`, by its winding number."""
    positions, triangles = join(character.meshes)
    corners = positions[triangles] - point
    a, b, c = np.moveaxis(corners / np.linalg.norm(corners, axis=2, keepdims=True), 1, 0)
    sines = np.sum(a * np.cross(b, c), axis=1)
    return abs(np.arctan2(sines, 1 + np.sum(a * b + b * c + c * a, axis=1)).sum()) > np.pi


@pytest.mark.parametrize("name", CREATURES)
def test_the_profile_is_guessed_and_said(name):
    profile = CREATURES[name][1]
    (note,) = notes(fitted(name), "profile")
    assert fitted(name).profile == profile
    assert note.level == "guess" and profile in note.message


@pytest.mark.parametrize("name", CREATURES)
def test_joints_lie_inside_the_body(name):
    character = fitted(name)
    skeleton = character.skeleton
    joints = [n for n, end in zip(skeleton.names[1:], skeleton.helpers[1:], strict=True) if not end]
    assert [n for n in joints if not is_inside(character, at(character, n))] == []


@pytest.mark.parametrize("name", CREATURES)
def test_the_anatomy_is_the_one_that_was_fitted(name):
    character = fitted(name)
    body = anatomy_summary(rig_of(character))
    four = "quadruped" in character.profile
    assert (body["root"], body["pelvis"], body["head"]) == ("Root", "Hips", "Head")
    assert (body["spine"][0], body["spine"][-1], body["neck"][0]) == ("Spine", "Chest", "Neck")
    feet = ["LeftFrontFoot", "RightFrontFoot"] * four + ["LeftFoot", "RightFoot"]
    assert [leg["foot"] for leg in body["legs"]] == feet
    assert [arm["hand"] for arm in body["arms"]] == ([] if four else ["LeftHand", "RightHand"])


@pytest.mark.parametrize("name", CREATURES)
def test_it_is_bound_at_rest_with_a_root_on_the_ground_and_no_weights(name):
    character = fitted(name)
    skeleton = character.skeleton
    assert np.allclose(skeleton.rest_matrices @ skeleton.inverse_binds, np.eye(4))
    assert np.allclose(at(character, "Root"), 0)
    assert skeleton.helpers.tolist() == [not children for children in skeleton.children]
    assert all(mesh.joints is None for mesh in character.meshes)


@pytest.mark.parametrize(
    ("arms", "options"),
    [
        ("t", {}),
        ("a", {"extras": [statues.cape()]}),
        ("a", {"extras": [statues.staff()]}),
        ("a", {"extras": [statues.robe()]}),
        ("hanging", {}),
        ("touching", {"stance": 0.055}),
        ("pressed", {"stance": 0.05}),
    ],
    ids=["t-pose", "cape", "staff", "robe", "hanging", "touching", "pressed"],
)
def test_a_persons_joints_are_found_in_any_pose_and_dress(arms, options):
    person = fit_skeleton(statues.person(arms, **options))
    stance = options.get("stance", 0.12)
    known = dict(zip(("UpperArm", "LowerArm", "Hand"), statues.ARMS[arms], strict=False))
    known |= {"UpperLeg": (0.09, 0.94, 0), "LowerLeg": (stance, 0.51, 0), "Foot": (stance, 0.09, 0)}
    assert person.profile == "humanoid" and "Tail1" not in person.skeleton.names
    assert at(person, "Head") == pytest.approx([0, 1.57, 0], abs=0.05)
    for name, (x, y, z) in known.items():
        assert at(person, "Left" + name) == pytest.approx([x, y, z], abs=0.09), name
        assert at(person, "Right" + name) == pytest.approx([-x, y, z], abs=0.09), name


def test_legs_in_mid_stride_are_fitted_each_on_its_own():
    person = fit_skeleton(statues.person("a", stride=0.25))
    assert at(person, "LeftFoot")[2] == pytest.approx(0.25, abs=0.04)
    assert at(person, "RightFoot")[2] == pytest.approx(-0.25, abs=0.04)


def test_straight_limbs_are_bent_the_way_that_they_fold():
    def forwards(name, prefix, bones=("UpperLeg", "LowerLeg", "Foot")):
        return bend(fitted(name), *(prefix + bone for bone in bones))[2]

    assert forwards("person", "Left") > 0.03
    assert forwards("person", "Right", ("UpperArm", "LowerArm", "Hand")) < -0.03
    assert forwards("ox", "LeftFront", ("UpperLeg", "LowerLeg", "Cannon")) < -0.03
    assert forwards("ox", "LeftFront", ("LowerLeg", "Cannon", "Foot")) > 0.03
    assert forwards("ox", "Left", ("UpperLeg", "LowerLeg", "Hock")) > 0.03
    assert forwards("ox", "Left", ("LowerLeg", "Hock", "Foot")) < -0.03
    assert forwards("fowl", "Left") < -0.03


def test_toes_lie_ahead_of_the_ankle_and_below_it():
    ankle, toes, tip = (at(fitted("person"), "Left" + n) for n in ("Foot", "Toes", "ToesEnd"))
    assert ankle[2] + 0.05 < toes[2] < tip[2] and toes[1] < ankle[1]


def test_tail_joints_are_made_only_for_a_tail():
    assert at(fitted("imp"), "TailEnd") == pytest.approx([0, 0.025, -0.61], abs=0.04)
    assert at(fitted("ox"), "TailEnd") == pytest.approx([0, 0.39, -0.88], abs=0.05)
    assert at(fitted("folded fowl"), "TailEnd") == pytest.approx([0, 0.52, -0.55], abs=0.04)
    tailless = [fit_skeleton(make(tail=False)) for make in (statues.imp, statues.ox)]
    for character in (*tailless, fitted("tortoise")):
        assert "tail" not in character.roles


def test_ears_are_not_arms():
    assert at(fitted("imp"), "LeftHandEnd") == pytest.approx([0.39, 0.34, 0], abs=0.04)


def test_holes_turned_faces_and_a_floating_head_change_little():
    whole = statues.person()
    meshes = [
        replace(mesh, triangles=np.delete(mesh.triangles, np.s_[::9], axis=0)[:, ::-1])
        for index, mesh in enumerate(whole.meshes)
        if index not in (1, 2, 3)
    ]
    torn = fit_skeleton(replace(whole, meshes=tuple(meshes)))
    for name in fitted("person").roles.values():
        assert at(torn, name) == pytest.approx(at(fitted("person"), name), abs=0.06), name


def test_the_fit_follows_the_models_size_and_place():
    moved = fit_skeleton(transform(statues.ox(), scale=0.01, translation=np.array([0.02, 0, 0.03])))
    expected = fitted("ox").skeleton.rest_positions[1:] * 0.01 + [0.02, 0, 0.03]
    assert moved.skeleton.rest_positions[1:] == pytest.approx(expected, abs=4e-4)


def test_limbs_that_do_not_show_are_placed_with_a_warning():
    (note,) = notes(fitted("folded fowl"), "unseen_limbs")
    assert "wings" in note.message and note.level == "warning"
    assert not notes(fitted("fowl"), "unseen_limbs")


def test_a_stated_profile_is_kept_through_a_file(tmp_path):
    person = fit_skeleton(statues.person(), profile="biped_short")
    assert not notes(person, "profile")
    npckit.save(person, tmp_path / "person.glb")
    again = npckit.load(tmp_path / "person.glb")
    assert (again.profile, again.roles) == ("biped_short", person.roles)


def test_an_unknown_profile_is_refused():
    with pytest.raises(NpckitError, match='did you mean "humanoid"'):
        fit_skeleton(statues.imp(), profile="humaniod")


def test_a_profile_with_the_wrong_number_of_legs_is_refused():
    with pytest.raises(NpckitError, match="upright on two legs"):
        fit_skeleton(statues.person(), profile="quadruped_heavy")
    with pytest.raises(NpckitError, match="level on four legs"):
        fit_skeleton(statues.ox(), profile="humanoid")


def test_a_marker_moves_its_joint_and_its_twin_and_no_other():
    before = fitted("person")
    after = fit_skeleton(statues.person(), markers={"LeftLowerLeg": (0.06, 0.3, 0.01)})
    assert at(after, "LeftLowerLeg") == pytest.approx([0.108, 0.54, 0.018], abs=1e-4)
    assert at(after, "RightLowerLeg") == pytest.approx([-0.108, 0.54, 0.018], abs=1e-4)
    moved = ~np.isclose(before.skeleton.rest_positions, after.skeleton.rest_positions).all(axis=1)
    assert moved.sum() == 2 and not notes(after, "marker")


def test_markers_on_both_sides_stay_as_given_and_one_outside_is_named():
    markers = {"LeftHand": (0.4, 0.805, 0), "RightHand": (-0.3, 0.5, 0)}
    person = fit_skeleton(statues.person(), markers=markers)
    for name, place in markers.items():
        assert at(person, name) == pytest.approx(np.multiply(place, 1.8), abs=1e-4)
    assert [note.where for note in notes(person, "marker")] == ["RightHand"]


def test_markers_add_a_tail_that_was_not_found():
    markers = {"Tail1": (0, 0.3, -0.05), "TailEnd": (0, 0.3, -0.13)}
    imp = fit_skeleton(statues.imp(tail=False), markers=markers)
    assert at(imp, "Tail3") == pytest.approx([0, 0.3, -0.09], abs=1e-3)


@pytest.mark.parametrize(
    ("markers", "message"),
    [
        ({"LeftLowerLag": (0, 0, 0)}, 'did you mean "LeftLowerLeg"'),
        ({"Head": (0, 1)}, "not a place"),
        ({"Head": (0, np.nan, 0)}, "not a place"),
        ({"Head": "top"}, "not a place"),
        ({"Root": (0, 1, 0)}, "stays on the ground"),
        ({"Tail2": (0, 1, 0)}, "no tail was found"),
        ({"Head": (0, 0.8, 0), "Neck": (0, 0.8, 0)}, "in one place"),
    ],
)
def test_a_bad_marker_is_refused(markers, message):
    with pytest.raises(NpckitError, match=message):
        fit_skeleton(statues.imp(tail=False), markers=markers)


def _things():
    blade = shapes.loft([(0, 0.02, 0.02, 0), (0.2, 0.05, 0.01, 0), (1, 0.04, 0.01, 0)])
    bottle = [(0, 0.2, 0.2, 0), (0.6, 0.2, 0.2, 0), (0.7, 0.05, 0.05, 0), (1, 0.05, 0.05, 0)]
    four = [p for z in (-0.4, 0.4) for p in limb([(0.25, 0.6, z), (0.25, 0.04, z)], 0.04)]

    def slab(low, high, x, z):
        return shapes.loft([(low, x, z, 0), (high, x, z, 0)], sides=8, squareness=1)

    return {
        "box": ([slab(0, 1, 0.4, 0.3)], "plain shape"),
        "bottle": ([shapes.loft(bottle, sides=16)], "plain shape"),
        "sword": ([blade, ball((0, 0.2, 0), (0.15, 0.02, 0.02))], "plain shape"),
        "table": ([slab(0.55, 0.65, 0.35, 0.5), *both(four)], "no head"),
        "card": ([slab(0, 1, 0.5, 0)], "flat"),
    }


@pytest.mark.parametrize("name", _things())
def test_what_is_no_creature_is_refused_with_the_reason(name):
    parts, reason = _things()[name]
    with pytest.raises(NpckitError, match=reason) as raised:
        fit_skeleton(replace(statue(name, parts), source="thing.glb"))
    assert raised.value.file == "thing.glb" and raised.value.hint


@pytest.mark.parametrize("profile", ["biped_short", "avian_grounded", "quadruped_turtle"])
def test_a_profile_and_a_marked_foot_rig_a_plain_shape(profile):
    egg = statue("egg", [ball((0, 0.5, 0), (0.35, 0.5, 0.35))])
    with pytest.raises(NpckitError, match="plain shape"):
        fit_skeleton(egg, profile=profile)
    rigged = fit_skeleton(egg, profile=profile, markers={"LeftFoot": (0.08, 0.08, 0)})
    assert np.linalg.norm(rigged.skeleton.rest.translations[1:], axis=1).min() > 1e-3


def test_a_model_with_no_mesh_is_refused():
    with pytest.raises(NpckitError, match="no mesh"):
        fit_skeleton(Character("empty"))


def test_an_old_rig_is_replaced_with_a_warning():
    again = fit_skeleton(fitted("imp"))
    assert notes(again, "dropped")
    assert np.array_equal(again.skeleton.rest_positions, fitted("imp").skeleton.rest_positions)


@pytest.mark.parametrize(
    ("file", "profile", "tail"),
    [
        ("quaternius/Yeti.obj", "biped_short", False),
        ("quaternius/Birb.obj", "biped_short", False),
        ("mesh2motion/model-kaiju.glb", "biped_short", True),
        ("mesh2motion/model-horse.glb", "quadruped_heavy", True),
        ("mesh2motion/model-fox.glb", "quadruped_heavy", True),
        ("mesh2motion/model-bird.glb", "avian_grounded", True),
        ("mesh2motion/human-a-pose.glb", "humanoid", False),
        ("spot/spot.obj", "quadruped_heavy", False),
        ("unirig/tripo_carrot.fbx", "blob", False),
    ],
)
def test_real_static_meshes_get_their_profile(corpus, file, profile, tail):
    model = npckit.load(corpus / "static" / file)
    rigged = npckit.rig(model)
    assert (rigged.profile, "tail" in rigged.roles) == (profile, tail)


def test_rigid_regions_go_with_the_joints_that_they_name():
    bare = unrigged(replace(biped(), rigid=(Region("helmet", "head"),)))
    assert not bare.rigid and "rigid regions: 1" in bare.notes[-1].message
