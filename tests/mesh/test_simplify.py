import sys
from dataclasses import replace

import numpy as np
import pytest

from npckit.core import pixels
from npckit.core.arrays import unit
from npckit.core.character import Character
from npckit.core.clip import Channel, Clip
from npckit.core.errors import NpckitError
from npckit.core.material import BASE_COLOR, Material, Texture
from npckit.core.mesh import Morph
from npckit.core.skeleton import Skeleton
from npckit.core.surface import Surface
from npckit.core.topology import Topology
from npckit.formats import load, save
from npckit.mesh.simplify import simplify, steps
from npckit.mesh.simplify.vertices import tangents_of
from npckit.raster.likeness import unlike
from support.figures import turn
from support.references import validator_errors
from support.statics import ball, beast, paint_at, scan


def notes(character, id):
    return [note for note in character.notes if note.id == id]


def texels(mesh, slot):
    """0 to 1, under the middle of each triangle."""
    image = pixels.decode(mesh.material.textures[slot].image)
    x, y = (mesh.uvs[0][mesh.triangles].mean(axis=1) * len(image)).astype(int).T
    return image[y, x, :3] / 255


def worm():
    """Two materials on one skin that bends in the middle, with a morph and a rigid hat."""
    body = ball("Body", (0, 1, 0), (0.4, 1, 0.4), count=2000)
    y = body.positions[:, 1]
    upper = np.clip(y - 0.5, 0, 1)
    body = replace(
        body,
        joints=np.tile([0, 1, 0, 0], (len(y), 1)),
        weights=np.column_stack([1 - upper, upper, 0 * y, 0 * y]),
        morphs=(Morph("Swell", body.positions * (0.2, 0, 0.2)),),
    )
    front = body.positions[body.triangles].mean(axis=1)[:, 2] > 0
    meshes = (
        replace(body.subset(front), material=Material("Belly", (1, 0, 0, 1))),
        replace(body.subset(~front), material=Material("Back", (0, 0, 1, 1))),
        ball("Hat", (0, 2, 0), (0.2,) * 3).carried_by(1),
    )
    skeleton = Skeleton.create(["root", "top"], [-1, 0], [(0, 0, 0), (0, 1, 0)])
    return Character("worm", skeleton, meshes, (Clip("Bend", (turn("top", [0, 1], [0, 60]),)),))


@pytest.fixture(scope="module")
def bumpy():
    high = scan(count=12000, bumps=0.03)
    return high, simplify(high, 600)


def test_a_character_within_its_budget_is_untouched():
    model = beast()
    assert simplify(model, model.triangle_count) is model


def test_weights_rigid_parts_materials_and_morphs_are_kept():
    low = simplify(worm(), 1200)
    belly, back, hat = low.meshes
    assert 1100 < low.triangle_count <= 1200
    assert (belly.material.name, back.material.name) == ("Belly", "Back")
    assert hat.rigid and np.all(hat.joints[:, 0] == 1)
    for mesh in (belly, back):
        upper = np.sum(mesh.weights * (mesh.joints == 1), axis=1)
        assert np.abs(upper - np.clip(mesh.positions[:, 1] - 0.5, 0, 1)).max() < 0.15
        assert np.abs(mesh.morphs[0].positions - mesh.positions * (0.2, 0, 0.2)).max() < 0.03
    assert belly.positions[:, 2].min() > -0.1 and back.positions[:, 2].max() < 0.1


def test_no_crack_opens_between_materials_when_it_bends():
    low = simplify(worm(), 500)
    body = replace(low, meshes=low.meshes[:2])
    shape = Topology.of(body.meshes)
    assert len(shape.edges) * 2 == len(shape.triangles) * 3
    bent = Surface.of(body).vertices(low.clips[0], 1.0)[0]
    one_of_each = np.zeros((len(shape.positions), 3))
    one_of_each[shape.vertices] = bent
    assert np.abs(one_of_each[shape.vertices] - bent).max() < 1e-6


def test_morphs_that_outnumber_the_vertices_are_named():
    mesh = ball("Face", (0, 1, 0), (1, 1, 1), count=3000)
    spots = range(100, 3000, 200)
    pimples = tuple(Morph(f"Spot{i}", np.eye(3000, 1, -i) * (0, 0.1, 0)) for i in spots)
    low = simplify(Character("face", meshes=(replace(mesh, morphs=pimples),)), 40)
    lost = [morph.name for morph in low.meshes[0].morphs if not morph.positions.any()]
    assert lost and all(name in notes(low, "dropped")[0].message for name in lost)
    assert notes(low, "morph_error")[0].level == "warning"


def test_a_sound_atlas_is_kept():
    mesh = ball("Ball", (0, 1, 0), (1, 1, 1), count=1500)
    ramp = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (64, 1))
    material = Material(textures={BASE_COLOR: Texture(pixels.encode_png(ramp))})
    mesh = replace(mesh, uvs=(mesh.normals[:, :2] * 0.45 + 0.5,), material=material)
    low = simplify(Character("ball", meshes=(mesh,)), 800)
    assert low.meshes[0].material == material and not notes(low, "bake")


def test_a_shattered_atlas_is_unwrapped_again_with_its_colours_in_place(bumpy):
    high, low = bumpy
    (mesh,) = low.meshes
    wanted = paint_at(mesh.positions[mesh.triangles].mean(axis=1))
    assert np.abs(texels(mesh, BASE_COLOR) - wanted).mean() < 0.02
    assert notes(low, "bake")[0].value > 0.5
    assert unlike(high, low) < 0.01


def test_baked_maps_are_padded_to_their_edges(bumpy):
    textures = bumpy[1].meshes[0].material.textures
    assert pixels.decode(textures[BASE_COLOR].image)[..., :3].min() > 5
    assert pixels.decode(textures["normalTexture"].image)[..., 2].min() > 128


def test_the_normal_map_is_in_gltfs_convention(bumpy):
    from scipy.spatial import KDTree

    (high,), (low,) = (character.meshes for character in bumpy)
    corners, uvs = low.positions[low.triangles], low.uvs[0][low.triangles]
    wanted = high.normals[KDTree(high.positions).query(corners.mean(axis=1))[1]]
    # From the UVs alone: red is to the right in the image, and green is up, where v falls.
    along = np.linalg.pinv(uvs[:, 1:] - uvs[:, :1]) @ (corners[:, 1:] - corners[:, :1])
    right, up = unit(along[:, 0]), -unit(along[:, 1])
    normals, tangents = unit(low.normals[low.triangles].sum(axis=1)), low.tangents[low.triangles]
    assert np.median(np.sum(tangents[:, 0, :3] * right, axis=1)) > 0.9
    bitangents = np.cross(normals, tangents[:, 0, :3]) * tangents[:, 0, 3:]
    assert np.median(np.sum(bitangents * up, axis=1)) > 0.9

    def error(green):
        red, y, blue = (texels(low, "normalTexture") * 2 - 1).T[..., None]
        shown = unit(red * right + green * y * up + blue * normals)
        return np.degrees(np.arccos(np.clip(np.sum(shown * wanted, axis=1), -1, 1))).mean()

    assert error(green=1) < 5 and error(green=-1) > 2 * error(green=1)


@pytest.mark.parametrize(("u", "tangent"), [((0, 1, 0), (1, 0, 0, 1)), ((1, 0, 1), (-1, 0, 0, -1))])
def test_tangents_of_an_upright_picture_and_of_its_mirror_image(u, tangent):
    positions, uvs = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)]), np.column_stack([u, (1, 1, 0)])
    found = tangents_of(positions, np.array([[0, 1, 2]]), np.tile((0.0, 0, 1), (3, 1)), uvs)
    assert np.allclose(found, tangent)


def test_a_baked_model_is_valid_gltf_and_the_same_every_time(bumpy, tmp_path):
    save(bumpy[1], tmp_path / "a.glb")
    save(simplify(bumpy[0], 600), tmp_path / "b.glb")
    assert (tmp_path / "a.glb").read_bytes() == (tmp_path / "b.glb").read_bytes()
    assert validator_errors(tmp_path / "a.glb") == []


def test_without_xatlas_the_damage_is_a_warning_and_shows_in_pictures(monkeypatch):
    monkeypatch.setattr(steps, "find_spec", lambda name: None)
    low = simplify(scan(), 600)
    (note,) = notes(low, "bake")
    assert note.level == "warning" and "pip install xatlas" in note.message
    assert unlike(scan(), low) > 0.1


def test_without_the_decimator_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "opengl_decimate", None)
    with pytest.raises(NpckitError, match="pip install opengl-decimate"):
        simplify(beast(), 500)


def test_crumbs_give_way_to_the_budget_and_are_counted():
    places = np.random.default_rng(0).normal(size=(60, 3))
    crumbs = [ball("Crumb", unit(place), (0.003,) * 3, count=8) for place in places]
    low = simplify(Character("bun", meshes=(ball("Bun", (0, 0, 0), (1, 1, 1)), *crumbs)), 100)
    assert low.triangle_count <= 100 and notes(low, "dropped")[0].value == 60


@pytest.mark.parametrize(("budget", "cause"), [(0, "too small"), (8, "pieces and holes need")])
def test_an_impossible_budget_is_refused(budget, cause):
    with pytest.raises(NpckitError, match=cause):
        simplify(beast(), budget)


def test_a_generated_mesh_keeps_its_detail_in_a_normal_map(corpus):
    high = load(corpus / "static/unirig/tripo_carrot.fbx")
    low = simplify(high, 2000)
    assert low.triangle_count <= 2000 and "normalTexture" in low.meshes[0].material.textures
    assert unlike(high, low) < 0.005


def test_many_small_pieces_do_not_starve_the_body():
    body = ball("Body", (0, 1, 0), (1, 1, 1), count=900)
    angles = np.linspace(0, 2 * np.pi, 70, endpoint=False)
    studs = [ball("Stud", (np.sin(a), 1, np.cos(a)), (0.01,) * 3, count=12) for a in angles]
    low = simplify(Character("studded", meshes=(body, *studs)), 300)
    assert low.triangle_count <= 300
    assert max(len(mesh.triangles) for mesh in low.meshes) >= 150
    assert "dropped" in {note.id for note in low.notes}


def test_a_clip_keeps_its_length_when_the_mesh_that_it_morphs_is_gone():
    crumbs = [ball(f"Crumb{i}", (0.5 + 0.01 * i, 1, 0), (0.001,) * 3, count=12) for i in range(20)]
    crumbs[0] = replace(crumbs[0], morphs=(Morph("Swell", crumbs[0].positions),))
    clip = Clip("Swell", (Channel("Crumb0", "weights", [0, 2], [[0], [1]]),))
    low = simplify(replace(worm(), meshes=(*worm().meshes, *crumbs), clips=(clip,)), 100)
    assert "Crumb0" not in [mesh.name for mesh in low.meshes]
    assert low.clip("Swell").duration == 2
