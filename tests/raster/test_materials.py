"""What a square that faces the camera looks like, for each setting of a material."""

from dataclasses import replace

import numpy as np
import pytest

from npckit import raster
from npckit.core import pixels
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.material import BASE_COLOR, EMISSIVE, Image, Material, Texture
from npckit.core.mesh import Mesh
from npckit.core.skeleton import Skeleton
from support.figures import turn

RED, GREEN, BLUE, WHITE = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (255,) * 4
UVS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)], float)
UNLIT = {"KHR_materials_unlit": {}}
NEAREST = 9728


def square(*, z=0.0, uvs=(UVS,), colors=(), normals=None, extensions=UNLIT, **material):
    positions = [(-1, 0, z), (1, 0, z), (1, 2, z), (-1, 2, z)]
    look = Material(extensions=extensions, **material)
    faces = [(0, 1, 2), (0, 2, 3)]
    return Mesh("square", positions, faces, normals=normals, uvs=uvs, colors=colors, material=look)


def mapped(texels, slot=BASE_COLOR, **settings):
    settings = {"mag_filter": NEAREST, **settings}
    return {slot: Texture(pixels.encode_png(np.array(texels, np.uint8)), **settings)}


def picture(*meshes, view="front"):
    return raster.portrait(Character("test", meshes=meshes), view=view, size=100)


def at(image, across=0.5, down=0.5):
    left, top, right, bottom = image.getbbox()
    return image.getpixel((left + (right - left) * across, top + (bottom - top) * down))


def row(image, count):
    return [at(image, (step + 0.5) / count) for step in range(count)]


def test_a_texture_is_the_right_way_up():
    image = picture(square(textures=mapped([[RED, GREEN], [BLUE, WHITE]])))
    corners = [at(image, across, down) for down in (0.25, 0.75) for across in (0.25, 0.75)]
    assert corners == [RED, GREEN, BLUE, WHITE]


@pytest.mark.parametrize(
    ("wrap", "expected"),
    [
        ("repeat", [RED, BLUE, RED, BLUE, RED, BLUE]),
        ("clamp", [RED, RED, RED, BLUE, BLUE, BLUE]),
        ("mirror", [BLUE, RED, RED, BLUE, BLUE, RED]),
    ],
)
def test_a_transformed_texture_wraps(wrap, expected):
    textures = mapped([[RED, BLUE]], wrap=(wrap, "repeat"), scale=(3, 1), offset=(-1, 0))
    assert row(picture(square(textures=textures)), 6) == expected


def test_a_texture_reads_its_own_uv_set():
    mesh = square(uvs=(UVS, 1 - UVS), textures=mapped([[RED, BLUE]], uv_set=1))
    assert row(picture(mesh), 2) == [BLUE, RED]


def test_bilinear_filtering_mixes_in_linear_light():
    red, _, blue, _ = at(picture(square(textures=mapped([[RED, BLUE]], mag_filter=None))))
    assert (red, blue) == pytest.approx((188, 188), abs=4)


def test_a_fine_texture_does_not_alias():
    stripes = np.tile([RED, BLUE], (512, 256, 1))
    image = picture(square(textures=mapped(stripes)))
    assert np.ptp(row(image, 20), axis=0).max() <= 2


def test_factor_vertex_colour_and_texture_multiply():
    mesh = square(
        base_color=(0.5, 1, 1, 1),
        colors=(np.tile([1, 0.25, 1], (4, 1)),),
        textures=mapped([[(255, 255, 100, 255)]]),
    )
    assert at(picture(mesh)) == (188, 137, 100, 255)


def test_an_emissive_map_glows_on_black():
    textures = mapped([[WHITE, (0, 0, 0, 255)]], EMISSIVE)
    mesh = square(extensions={}, base_color=(0, 0, 0, 1), emissive=(0, 1, 0), textures=textures)
    glowing, dark = row(picture(mesh), 2)
    assert glowing[1] == 255
    assert max(glowing[0], dark[1]) < 40


def test_ktx2_shows_the_base_colour_and_says_so(caplog):
    textures = {BASE_COLOR: Texture(Image(bytes(80), pixels.KTX2, "skin"))}
    assert at(picture(square(base_color=(0, 1, 0, 1), textures=textures))) == GREEN
    assert '"skin" is KTX2' in caplog.text


@pytest.mark.parametrize(("mode", "left"), [("OPAQUE", RED), ("MASK", BLUE)])
def test_a_mask_cuts_holes(mode, left):
    cut = square(z=0.01, alpha_mode=mode, textures=mapped([[(255, 0, 0, 100), (255, 0, 0, 150)]]))
    assert row(picture(cut, square(base_color=(0, 0, 1, 1))), 2) == [left, RED]


@pytest.mark.parametrize("order", [1, -1])
def test_blended_layers_add_up_by_depth_in_any_order(order):
    near = square(z=0.02, alpha_mode="BLEND", base_color=(1, 0, 0, 0.5))
    far = square(alpha_mode="BLEND", base_color=(0, 0, 1, 0.5))
    expected = (*np.round(pixels.to_srgb([2 / 3, 0, 1 / 3]) * 255), 191)
    # The row crosses the edge that each square's two triangles share.
    assert set(row(picture(*[near, far][::order]), 21)) == {expected}


def test_only_a_double_sided_surface_shows_from_behind():
    assert picture(square(), view="back").getbbox() is None
    both = square(extensions={}, double_sided=True)
    assert at(picture(both, view="back")) == pytest.approx(at(picture(both)), abs=1)


def test_the_meshs_own_normals_light_it():
    def brightness(normal):
        return at(picture(square(extensions={}, normals=normal and np.tile(normal, (4, 1)))))[0]

    assert brightness((0, 0, 1)) == brightness(None)
    assert brightness((0, 0.6, 0.8)) > brightness((0, -0.6, 0.8)) + 20


def test_normals_turn_with_their_joint():
    mesh = square(extensions={}, normals=np.tile((0.6, 0, 0.8), (4, 1)), double_sided=True)
    rigged = Character("test", Skeleton.create(["root"], [-1], [(0, 0, 0)]), (mesh.carried_by(0),))
    clip = Clip("Turned", (turn("root", [0], [180], axis=(0, 0, 1)),))
    posed = at(raster.portrait(rigged, clip, view="front", size=100))
    assert posed == at(picture(replace(mesh, normals=mesh.normals * (-1, 1, 1))))
    assert posed != at(picture(mesh))
