import io

import numpy as np
import PIL.Image
import pytest

from npckit.core import pixels
from npckit.core.errors import NpckitError
from npckit.core.material import BASE_COLOR
from npckit.formats.polygons import triangulate
from npckit.storage.files import recording
from support.texts import MTL, OBJ, png

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
FOLD = "v 0 0 0\nv 0 1 0\nv 1 0 1\nv -1 0 1\n{}\nf 1 3 2\n{}\nf 1 2 4\n"


@pytest.fixture
def material(read, tmp_path):
    """The material and the warnings of a triangle with the given MTL statements and images."""

    def material(statements, **images):
        for name, data in images.items():
            (tmp_path / f"{name}.png").write_bytes(data)
        (tmp_path / "my lib.mtl").write_text(f"newmtl m\n{statements}")
        character = read(f"mtllib my lib.mtl\n{TRIANGLE}usemtl m\nf 1 2 3\n")
        warnings = [note.message for note in character.notes if note.level == "warning"]
        return character.meshes[0].material, " ".join(warnings)

    return material


def test_groups_materials_and_map_options_are_read(read, tmp_path):
    (tmp_path / "house.mtl").write_text(MTL)
    (tmp_path / "red tiles.png").write_bytes(png((200, 0, 0)))
    roof, wall = read(OBJ).meshes
    assert (roof.name, roof.material.name, wall.name) == ("Roof top", "Material #25", "Wall")
    assert wall.positions.tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]
    assert (wall.normals, wall.uvs) == (None, ())
    assert (wall.material.base_color, wall.material.alpha_mode) == ((0.1, 0.2, 0.3, 0.5), "BLEND")
    assert wall.material.roughness == 0.5
    texture = roof.material.textures[BASE_COLOR]
    assert (texture.wrap, roof.material.base_color) == (("clamp", "clamp"), (1, 1, 1, 1))
    # The corner at (1, 0.75) shows (2.25, 2.75) from the image's bottom left.
    np.testing.assert_allclose(pixels.texture_uvs(texture, roof.uvs[0][2]), [2.25, 1 - 2.75])


def test_negative_indices_count_from_their_own_line(read):
    text = f"{TRIANGLE}f -3 -2 -1\nv 0 0 5\nvn 0 0 2\nf -1//-1 -2//1 \\\n -3//1 # last\nv 9 9 9\n"
    (mesh,) = read(text).meshes
    assert mesh.positions[mesh.triangles[1]].tolist() == [[0, 0, 5], [0, 1, 0], [1, 0, 0]]
    np.testing.assert_allclose(mesh.normals, np.tile([0, 0, 1], (6, 1)))


@pytest.mark.parametrize(
    ("first", "second", "vertices"), [("s 1", "", 4), ("s 1", "s 2", 6), ("s 1", "s off", 6)]
)
def test_missing_normals_follow_smoothing_groups(read, first, second, vertices):
    (mesh,) = read(FOLD.format(first, second)).meshes
    assert len(mesh.positions) == vertices
    half = np.sqrt(0.5)
    np.testing.assert_allclose(mesh.normals[0], [0, 0, 1] if vertices == 4 else [-half, 0, half])


@pytest.mark.parametrize("color", ["1 0.5 0", "255 127.5 0"])
def test_vertex_colours_become_linear(read, color):
    (mesh,) = read(f"v 0 0 0 {color}\nv 1 0 0\nv 0 1 0 1\nf 1 2 3\n").meshes
    np.testing.assert_allclose(mesh.colors[0], [[1, 0.214, 0], [1, 1, 1], [1, 1, 1]], atol=1e-3)


@pytest.mark.parametrize("size", [4, 5, 8, 30, 300])
def test_concave_polygons_are_covered_exactly(size):
    random = np.random.default_rng(size)
    angles = (np.arange(size) + random.uniform(0, 0.9, (20, size))) * 2 * np.pi / size
    radii = random.uniform(0.1, 1, (20, size))
    flat = np.dstack([radii * np.cos(angles), radii * np.sin(angles), 0 * radii])
    areas = np.cross(flat, np.roll(flat, -1, axis=1)).sum(axis=1)[:, 2]
    points = (flat @ np.linalg.qr(random.normal(size=(20, 3, 3)))[0]).reshape(-1, 3)
    triangles, owners = triangulate(points, np.arange(20) * size, np.full(20, size))
    a, b, c = np.moveaxis(flat.reshape(-1, 3)[triangles], 1, 0)
    pieces = np.cross(b - a, c - a)[:, 2]
    assert pieces.min() > 0
    np.testing.assert_allclose(np.bincount(owners, pieces), areas)


def test_an_outline_that_runs_out_to_a_hole_leaves_the_hole_open():
    outer, inner = [(0, 0), (3, 0), (3, 3), (0, 3)], [(1, 1), (1, 2), (2, 2), (2, 1)]
    points = np.pad([*outer, outer[0], *inner, inner[0]], ((0, 0), (0, 1))).astype(float)
    a, b, c = np.moveaxis(points[triangulate(points, np.array([0]), np.array([10]))[0]], 1, 0)
    assert np.abs(np.cross(b - a, c - a)).sum() / 2 == 8


@pytest.mark.parametrize(("size", "metres"), [(0.05, 0.05), (9, 9), (170, 1.7), (1700, 1.7)])
def test_only_an_implausible_size_is_changed(read, size, metres):
    character = read(f"v 0 0 0\nv 0.01 0 0\nv 0 {size} 0\nf 1 2 3\n")
    assert character.meshes[0].positions.max() == pytest.approx(metres)
    assert [note.id for note in character.notes if note.level == "guess"] == ["up", "units"]


@pytest.mark.parametrize(("floor", "top"), [(0, [0, 2, 0]), (-1, [0, 0, 2])])
def test_z_is_up_only_for_a_model_that_stands_on_that_plane(read, floor, top):
    (mesh,) = read(f"v 0 -0.3 {floor}\nv 1 0.3 {floor}\nv 0 0 2\nf 1 2 3\n").meshes
    np.testing.assert_allclose(mesh.positions[2], top, atol=1e-6)


def test_a_missing_library_or_texture_is_a_warning(read, material):
    assert '"house.mtl" was not read' in read(OBJ).notes[0].message
    found, warnings = material("Kd 0.5\nmap_Kd lost.png\nnorm text.png", text=b"not a picture")
    assert (found.base_color, found.textures) == ((0.5, 0.5, 0.5, 1), {})
    assert '"lost.png" was left out (there is no such file)' in warnings
    assert "is not a picture" in warnings


@pytest.mark.parametrize(
    "reference", [r"C:\Users\me\SKIN.PNG", r"textures\\skin.png", "/home/me/skin.png", '"skin.png"']
)
def test_an_image_is_found_by_name_where_packs_put_them(material, tmp_path, reference):
    (tmp_path / "Textures").mkdir()
    (tmp_path / "Textures/skin.png").write_bytes(png((1, 2, 3)))
    with recording() as reads:
        found, _ = material(f"map_Kd {reference}")
    assert found.textures[BASE_COLOR].image.data == png((1, 2, 3))
    assert all(path.is_relative_to(tmp_path) for path in reads)


def test_separate_maps_are_packed_as_gltf_wants_them(material):
    stripes = np.array([0, 255, 255, 255])
    found, warnings = material(
        "map_Kd a.png\nmap_d b.png\nmap_Pr c.png\nmap_Bump -bm 0.5 d.png",
        a=png((9, 8, 7)),
        b=png((stripes,) * 3),
        c=png((60, 60, 60)),
        d=png((128, 128, 255)),
    )
    shown = {slot: pixels.decode(texture.image)[0] for slot, texture in found.textures.items()}
    assert shown[BASE_COLOR][:2].tolist() == [[9, 8, 7, 0], [9, 8, 7, 255]]
    assert shown["metallicRoughnessTexture"][0, 1] == 60
    assert (found.alpha_mode, found.roughness, found.metallic, warnings) == ("MASK", 1, 0, "")
    assert found.textures["normalTexture"].strength == 0.5


def test_a_solid_image_as_opacity_is_opaque_and_a_height_map_is_dropped(material):
    found, warnings = material("map_Kd a.png\nmap_d a.png\nbump a.png", a=png((9, 9, 9)))
    assert (found.alpha_mode, list(found.textures)) == ("OPAQUE", [BASE_COLOR])
    assert "height map" in warnings


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("", "no faces"),
        ("f 1 2 4", "line 4: a face uses vertex 4, but there are 3"),
        ("f 1 2 -4", "uses vertex -4"),
        ("f 0 1 2", "uses vertex 0"),
        ("vt 0 0\nf 1/1 2/1 3/2", "line 5: a face uses UV 2"),
        ("f 1 2 3\nf 1 2", "line 5: the file is cut short"),
        ("vt 0 0\nf 1/1 2/1 3", "corners differ in form"),
        ("v 1 inf 0\nf 1 2 3", 'line 4: "inf" is not a finite'),
        ("v 1 0\nf 1 2 3", "line 4: a vertex needs three numbers"),
    ],
)
def test_a_fault_is_named(read, rest, message):
    with pytest.raises(NpckitError, match=message):
        read(TRIANGLE + rest)


@pytest.mark.parametrize("end", ["\0\n", "\r\n\0\r\n", "\n\0"])
def test_a_file_that_ends_as_zbrush_ends_it_opens(read, tmp_path, end):
    (tmp_path / "a.mtl").write_bytes(f"newmtl m\nKd 1 0 0{end}".encode())
    text = f"mtllib a.mtl\n{TRIANGLE}#MRGB ff0a0b0cff0a0b0cff0a0b0c\nusemtl m\nf 1 2 3{end}"
    (mesh,) = read(text).meshes
    assert (len(mesh.triangles), mesh.material.base_color) == (1, (1, 0, 0, 1))


@pytest.mark.parametrize("word", ["nan", "-nan(ind)", "-1.#IND00", "1.#QNAN", "inf"])
def test_a_normal_or_a_uv_that_the_exporter_could_not_compute_does_no_harm(read, word):
    lists = f"vt 0.5 0.25 # no nan here\nvt {word} {word}\nvn 0 0 1\nvn {word} {word} {word}\n"
    (mesh,) = read(f"{TRIANGLE}{lists}f 1/1/1 2/1/1 3/2/2\n").meshes
    assert mesh.normals.tolist() == [[0, 0, 1]] * 3
    assert mesh.uvs[0].tolist() == [[0.5, 0.75], [0.5, 0.75], [0, 1]]


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        ("BLP", "P"),
        *((kind, "RGB") for kind in ("PCX", "PPM", "QOI", "SGI", "JPEG2000", "AVIF", "TGA")),
        *((kind, "I;16") for kind in ("TIFF", "PPM")),
    ],
)
def test_a_texture_in_any_raster_format_is_read(material, kind, mode):
    grey = PIL.Image.fromarray(np.full((4, 4), 102 * 257, np.uint16))
    picture = grey if mode == "I;16" else PIL.Image.new("RGB", (4, 4), (102,) * 3).convert(mode)
    picture.save(stream := io.BytesIO(), kind)
    found, warnings = material("map_Kd skin.png", skin=stream.getvalue())
    assert not warnings
    colors = pixels.decode(found.textures[BASE_COLOR].image)
    assert colors[..., :3] == pytest.approx(np.full((4, 4, 3), 102), abs=1)


def test_no_outside_program_is_run_to_read_a_texture(material, monkeypatch):
    from PIL import EpsImagePlugin

    monkeypatch.setattr(EpsImagePlugin, "Ghostscript", pytest.fail)
    PIL.Image.new("RGB", (4, 4)).save(stream := io.BytesIO(), "EPS")
    assert "not a picture" in material("map_Kd skin.png", skin=stream.getvalue())[1]
