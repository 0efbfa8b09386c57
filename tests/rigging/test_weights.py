from dataclasses import replace

import numpy as np
import pytest

from npckit.anatomy.infer import rig_of
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.mesh import Mesh
from npckit.core.skeleton import Skeleton
from npckit.core.transform import transform
from npckit.rigging.weights import auto_weights, prepare_for_weighting
from npckit.rigging.weights.bones import bone_segments
from npckit.rigging.weights.welded import WeldedMesh
from support import dolls
from support.dolls import points, share, table
from support.figures import biped, box


def with_body(**changes):
    doll = dolls.boned()
    return replace(doll, meshes=(replace(doll.meshes[0], **changes),))


def test_limbs_that_nearly_touch_keep_their_own_skin():
    doll = dolls.rigged()
    assert share(doll, "leg", "hips")[dolls.left_hand(doll)].max() == 0
    assert share(doll, "hand.l")[dolls.left_hand(doll)].min() > 0.5
    assert share(doll, "arm", "hand")[dolls.left_thigh(doll)].max() == 0
    assert share(doll, "root").max() == 0


def test_a_joint_blends_its_two_bones():
    doll = dolls.rigged()
    x, y, _ = points(doll).T
    shin = share(doll, "lowerleg.l")
    rings = [shin[(x > 0) & np.isclose(y, at)].mean() for at in (0.36, 0.26, 0.24, 0.14)]
    assert rings[0] < 0.02 and 0.2 < rings[1] < 0.5 < rings[2] < 0.8 and rings[3] > 0.95


def test_size_and_place_change_nothing():
    far = auto_weights(transform(dolls.boned(), scale=50, translation=(0, 7, 3)))
    assert np.abs(table(far) - table(dolls.rigged())).mean() < 1e-3


@pytest.mark.parametrize("flipped", [1.0, 0.3])
def test_faces_that_point_inwards_change_nothing(flipped):
    triangles = dolls.static().meshes[0].triangles.copy()
    chosen = np.random.default_rng(1).random(len(triangles)) < flipped
    triangles[chosen] = triangles[chosen, ::-1]
    ours = table(auto_weights(with_body(triangles=triangles)))
    assert np.abs(ours - table(dolls.rigged())).max() < 1e-3


def test_holes_slivers_and_unused_vertices_change_little():
    whole = dolls.static().meshes[0].triangles
    kept = whole[np.random.default_rng(2).random(len(whole)) > 0.05]
    ours = table(auto_weights(with_body(triangles=np.vstack([kept, [[0, 1, 2], [5, 5, 6]]]))))
    assert np.allclose(ours.sum(axis=1), 1)
    assert np.abs(ours - table(dolls.rigged())).sum(axis=1).mean() < 0.05


def test_a_soup_of_triangles_that_share_no_vertex_is_still_weighted():
    body = dolls.static().meshes[0]
    corners = body.positions[body.triangles[::12]].astype(float)
    corners += 0.1 * (corners.mean(axis=1, keepdims=True) - corners)
    numbers = np.arange(corners.size // 3).reshape(-1, 3)
    soup = auto_weights(with_body(positions=corners.reshape(-1, 3), triangles=numbers))
    assert np.allclose(table(soup).sum(axis=1), 1)
    assert share(soup, "head")[points(soup)[:, 1] > 0.9].min() > 0.9
    assert share(soup, "foot", "lowerleg")[points(soup)[:, 1] < 0.1].min() > 0.9


def test_an_eye_follows_the_skin_beneath_it():
    doll = auto_weights(dolls.boned(box("Eye", (0.02, 0.93, 0.07), (0.05, 0.96, 0.1))))
    head = share(doll, "head")
    beneath = np.linalg.norm(points(doll)[:-8] - (0.035, 0.945, 0.08), axis=1) < 0.04
    assert head[-8:].min() >= head[:-8][beneath].min() > 0.85


def test_hair_that_brushes_an_arm_takes_little_of_it():
    figure = biped()
    hair = box("Hair", (0.1, 1.465, -0.03), (0.4, 1.8, 0.03))
    result = auto_weights(replace(figure, meshes=(*figure.meshes, hair)))
    assert share(result, "arm")[-8:].max() < 0.15


def test_an_arm_set_into_the_trunk_takes_none_of_the_trunk():
    skeleton = Skeleton.create(
        ["hips", "chest", "arm", "hand"],
        [-1, 0, 1, 2],
        [(0, 0.1, 0), (0, 0.5, 0), (0.1, 0.2, 0), (0.5, 0, 0)],
    )
    trunk = box("Trunk", (-0.3, 0, -0.2), (0.3, 1, 0.2))
    arm = box("Arm", (0.05, 0.75, -0.05), (0.8, 0.85, 0.05))
    body = auto_weights(Character("body", skeleton, (trunk, arm)))
    assert share(body, "arm", "hand")[:8].max() == 0


def test_a_leg_of_one_bone_runs_down_its_own_island():
    places = [(0, 0, 0), (0, 0.4, 0), (0, 0.4, 0), (0.1, 0.38, 0), (-0.1, 0.38, 0)]
    skeleton = Skeleton.create(
        ["root", "torso", "head", "leg.l", "leg.r"], [-1, 0, 1, 0, 0], places
    )
    parts = (
        box("Torso", (-0.2, 0.4, -0.1), (0.2, 1, 0.1)),
        box("Left", (0.03, 0, -0.06), (0.17, 0.42, 0.06)),
        box("Right", (-0.17, 0, -0.06), (-0.03, 0.42, 0.06)),
    )
    toy = auto_weights(Character("toy", skeleton, parts))
    legs = share(toy, "leg")
    assert legs[:8].max() == 0
    bones = bone_segments(skeleton, WeldedMesh.of(parts), np.arange(5) > 0, rig_of(toy))
    assert np.allclose(bones.tails[bones.joints == 3], (0.1, 0, 0), atol=0.015)


def test_a_rigid_prop_stays_and_controls_get_no_weight():
    doll = dolls.boned(box("Sword", (0.2, 0.3, 0), (0.22, 0.32, 0.5)))
    at = np.eye(4)
    skeleton = doll.skeleton.with_joint("knee_pole", 0, at, at)
    sword = doll.meshes[1].carried_by(skeleton.index("hand.l"))
    result = auto_weights(replace(doll, skeleton=skeleton, meshes=(doll.meshes[0], sword)))
    assert result.meshes[1] is sword
    assert share(result, "pole").max() == 0


def test_an_unused_joint_with_a_placeholder_bind_is_put_where_it_belongs():
    doll = dolls.boned()
    binds = doll.skeleton.inverse_binds.copy()
    binds[doll.skeleton.index("chest")] = np.eye(4)
    result = auto_weights(replace(doll, skeleton=replace(doll.skeleton, inverse_binds=binds)))
    assert np.allclose(result.skeleton.inverse_binds, doll.skeleton.inverse_binds)
    assert np.allclose(table(result), table(dolls.rigged()), atol=1e-5)


def chain(count, step):
    offsets = [(0, 0.5, 0), *[step] * (count - 1)]
    return Skeleton.create([f"bone_{i}" for i in range(count)], np.arange(count) - 1, offsets)


@pytest.mark.parametrize(
    ("skeleton", "cause"),
    [
        (Skeleton.create(), "no skeleton to keep"),
        (chain(12, (0, 0.04, 0)), "one chain of 12 joints"),
        (chain(1, None), "spans 0%"),
        (chain(4, (0, 0.01, 0)), "spans 3%"),
        (transform(dolls.boned(), translation=(2, 0, 0)).skeleton, "does not lie in its mesh"),
    ],
)
def test_a_degenerate_skeleton_is_refused(skeleton, cause):
    with pytest.raises(NpckitError, match=cause) as caught:
        prepare_for_weighting(replace(dolls.static(), skeleton=skeleton, source="doll.glb"))
    assert caught.value.file == "doll.glb" and "--keep-skeleton" in caught.value.hint


@pytest.mark.parametrize(
    ("meshes", "cause"),
    [
        ((), "no surface"),
        ((Mesh("Dot", np.zeros((3, 3)), [[0, 1, 2]]),), "no surface"),
        ((Mesh("Lost", np.full((3, 3), np.nan), [[0, 1, 2]]),), "not a finite number"),
    ],
)
def test_a_mesh_with_no_surface_is_refused(meshes, cause):
    with pytest.raises(NpckitError, match=cause):
        auto_weights(replace(dolls.boned(), meshes=meshes))
