from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.core import quat
from npckit.core.character import Character
from npckit.core.clip import Channel, Clip
from npckit.core.errors import NpckitError
from npckit.core.mesh import Mesh
from npckit.core.surface import Surface
from npckit.core.transform import offset_joints, transform
from npckit.rigging.weights import auto_weights, transfer_rig
from npckit.rigging.weights.transfer import transfer_weights
from support import dolls
from support.dolls import points, share, table
from support.figures import box, turn

QUARTER = np.pi / 2


def note(character, id):
    return next(note for note in character.notes if note.id == id)


@pytest.mark.parametrize("axis", [(0, 1, 0), (1, 0, 0)])
def test_a_twin_under_a_turned_and_moved_parent_gives_the_same_weights(axis, tmp_path):
    """Case R1."""
    bag = box("Bag", (0.22, 0.5, -0.05), (0.3, 0.6, 0.1))
    twin = auto_weights(dolls.boned(bag))
    shift, rotation = np.array([2.0, 0, 0]), quat.from_rotvec(np.multiply(axis, QUARTER))
    parented, _ = offset_joints(twin.skeleton, (), {0: (shift, rotation)})
    npckit.save(replace(twin, skeleton=parented), tmp_path / "twin.glb")
    mesh = transform(dolls.static(bag), rotation=rotation, translation=shift)

    result = transfer_rig(mesh, npckit.load(tmp_path / "twin.glb"))
    order = [result.skeleton.index(name) for name in twin.skeleton.names]
    assert np.abs(table(result)[:, order] - table(twin)).max() < 2e-4
    assert np.array_equal(points(result), points(mesh))
    assert np.abs(Surface.of(result).rest - points(mesh)).max() < 1e-5


def test_an_unrelated_shape_is_refused_with_the_distance():
    """Case R1."""
    crate = Character("crate", meshes=(box("Crate", (0, 0, 0), (1, 1, 1)),), source="crate.glb")
    with pytest.raises(NpckitError, match=r"crate.glb: doll is another character.* \d+\.\d mm"):
        transfer_rig(crate, dolls.rigged())


@pytest.mark.parametrize(("out", "twins"), [(0.02, True), (0.04, False)])
def test_one_far_vertex_parts_twins(out, twins):
    body = dolls.static().meshes[0]
    positions = body.positions.copy()
    positions[np.linalg.norm(positions - (0, 0.6, 0.08), axis=1).argmin(), 2] += out
    spiked = Character("spiked", meshes=(replace(body, positions=positions),))
    if twins:
        assert note(transfer_rig(spiked, dolls.rigged()), "twin").value == pytest.approx(
            out, abs=1e-4
        )
    else:
        with pytest.raises(NpckitError, match=r"40\.0 mm"):
            transfer_rig(spiked, dolls.rigged())


def test_a_twin_of_another_size_place_and_up_axis_is_brought_to_the_mesh():
    lying = quat.from_rotvec(np.array([QUARTER, 0, 0]))
    twin = transform(dolls.rigged(), scale=100, rotation=lying, translation=(5, 6, 7))
    result = transfer_rig(dolls.static(), twin)
    assert np.array_equal(points(result), points(dolls.static()))
    assert np.allclose(result.skeleton.rest_positions, dolls.skeleton().rest_positions, atol=1e-4)
    assert np.abs(table(result) - table(dolls.rigged())).max() < 1e-3


def test_a_mesh_that_lies_where_its_twin_stands_is_stood_up_and_told_so():
    lying = transform(dolls.static(), rotation=quat.from_rotvec(np.array([QUARTER, 0, 0])))
    result = transfer_rig(lying, dolls.rigged())
    assert np.allclose(points(result), points(dolls.static()), atol=1e-5)
    assert note(result, "up").level == "guess" and "+Z" in note(result, "up").message


def test_a_twin_that_rests_in_another_pose_matches_as_bound_and_its_clips_play_as_before():
    twin = dolls.rigged()
    rotations = twin.skeleton.rest.rotations.copy()
    rotations[twin.skeleton.index("upperarm.l")] = quat.from_rotvec(np.array([0, 0, 1.2]))
    posed = replace(twin.skeleton, rest=replace(twin.skeleton.rest, rotations=rotations))
    twin = replace(twin, skeleton=posed, clips=(Clip("Nod", (turn("head", [0, 1], [0, 30]),)),))
    result = transfer_rig(dolls.static(), twin)
    assert np.abs(Surface.of(result).rest - points(dolls.static())).max() < 1e-5
    ours, theirs = (Surface.of(c).vertices(c.clip("Nod"), [0, 1]) for c in (result, twin))
    assert np.abs(ours - theirs).max() < 1e-4


def test_a_legging_that_is_nearer_to_the_hand_still_follows_the_leg():
    ys, angles = np.linspace(0.1, 0.44, 18), np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = np.column_stack([0.09 + 0.066 * np.sin(angles), 0 * angles, 0.06 * np.cos(angles)])
    positions = np.concatenate([ring + np.array([0, y, 0]) for y in ys])
    a = np.arange(len(positions) - 24)
    b = a - a % 24 + (a + 1) % 24
    triangles = np.vstack([np.column_stack([a, b, b + 24]), np.column_stack([a, b + 24, a + 24])])
    legging = Character("legging", meshes=(Mesh("Legging", positions, triangles),))
    dressed = transfer_weights(legging, dolls.rigged())
    assert share(dressed, "hand", "arm").max() == 0
    assert share(dressed, "lowerleg.l")[:24].min() > 0.8


def test_a_model_without_weights_is_no_twin():
    unweighted = replace(dolls.boned(), source="twin.glb")
    with pytest.raises(NpckitError, match=r"twin\.glb: it has no weights"):
        transfer_rig(dolls.static(), unweighted)


def test_a_clip_keeps_its_length_without_the_twins_morph_keys():
    twin = dolls.rigged()
    keys = turn(twin.skeleton.names[1], [0, 1], [0, 10]), Channel("Body", "weights", [3], [[1]])
    dressed = transfer_weights(dolls.static(), replace(twin, clips=(Clip("Blink", keys),)))
    assert dressed.clip("Blink").duration == 3
