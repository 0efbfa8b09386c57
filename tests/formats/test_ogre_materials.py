"""OGRE material scripts, and the search for them and their textures."""

import PIL.Image
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from npckit.core import pixels
from npckit.core.material import BASE_COLOR
from npckit.formats import as_written, load
from support.ogre_meshes import COLOR, POSITION, TRIANGLE, UV, Part, floats, mesh_binary

ELEMENTS = [floats(POSITION, TRIANGLE), floats(UV, TRIANGLE), floats(COLOR, [(1, 0, 0, 1)] * 3)]
RED, BLUE = (200, 0, 0), (0, 0, 200)
BASE = """// shared { by all
abstract pass Cloth { cull_hardware none }
abstract material Base
{
    technique { pass Main : Cloth {
        diffuse $tint /* } */
        alpha_rejection greater 51
        texture_unit {
            texture_alias Body
            texture blue.png
            tex_address_mode clamp
        }
    } }
}
"""


def skin(*lines, name="Skin"):
    return f"material {name}\n{{\ntechnique {{ pass {{\n" + "\n".join(lines) + "\n} } }"


@pytest.fixture
def dressed(tmp_path):
    """Loads a triangle among `files`: scripts as text or bytes, pictures as their colour."""

    def dressed(files, **part):
        mesh = {"models/imp.mesh": mesh_binary([Part(ELEMENTS, **part)])}
        for name, content in (files | mesh).items():
            path = tmp_path / "media" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, tuple):
                PIL.Image.new("RGB", (4, 4), content).save(path)
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path)

    return dressed


def shown(character, slot=BASE_COLOR):
    return tuple(pixels.decode(character.meshes[0].material.textures[slot].image)[0, 0, :3])


def warnings(character):
    return " ".join(note.message for note in character.notes if note.level == "warning")


@pytest.mark.parametrize(
    ("script", "named", "picture"),
    [
        ("models/IMP.Material", "Red Skin.TGA 2d 4", "models/red skin.tga"),
        ("materials/scripts/all.material", "D:\\art\\red.dds", "materials/Textures/RED.dds"),
        ("models/all.material", '"红.png" // note', "textures/红.png"),
        ("scripts/all.material", "red.png", "scripts/red.dds"),
    ],
)
def test_scripts_and_textures_are_found_by_bare_name(dressed, script, named, picture):
    text = skin("texture_unit {", f"texture {named}", "}").replace("\n", "\r\n").encode("utf-16")
    character = dressed({script: text, picture: RED})
    assert shown(character) == RED and not warnings(character)


@pytest.mark.parametrize(
    ("body", "aliases"),
    [
        ("set_texture_alias Body red.png", {}),
        ("", {"Body": "red.png"}),
        ("technique { pass Main { texture_unit { texture red.png } } }", {}),
        ("technique 0 { pass { texture_unit 0 { texture red.png } } }", {}),
    ],
)
def test_inheritance_across_files(dressed, body, aliases):
    own = f'import * from "x.material"\nmaterial Skin : Base {{\nset $tint "0.5 1 1"\n{body}\n}}'
    files = {"models/imp.material": own, "materials/base.material": BASE}
    character = dressed(files | {"models/red.png": RED, "models/blue.png": BLUE}, aliases=aliases)
    material = character.meshes[0].material
    assert shown(character) == RED and not warnings(character)
    assert material.base_color == pytest.approx((0.214, 1, 1, 1), abs=1e-3)
    assert (material.alpha_mode, material.alpha_cutoff, material.double_sided) == (
        "MASK",
        0.2,
        True,
    )
    assert material.textures[BASE_COLOR].wrap == ("clamp", "clamp")


def test_the_settings_of_a_pass(dressed):
    def mesh(*lines):
        script = skin(*lines, name="pack/Material #2")
        return dressed({"models/a.material": script}, material="pack/Material #2").meshes[0]

    glass = mesh("diffuse 1 1 1 0.5", "scene_blend alpha_blend", "specular 1 1 1 1 30").material
    assert (glass.alpha_mode, glass.base_color[3], glass.roughness) == ("BLEND", 0.5, 0.5)
    solid = mesh("diffuse 1 1 1 0.5", "emissive 1 0 0")
    assert (solid.material.alpha_mode, solid.material.emissive) == ("OPAQUE", (1, 0, 0))
    assert solid.colors[0].min() == 1
    assert mesh("diffuse vertexcolour").colors[0].min() == 0
    assert mesh("lighting off").material.unlit


def test_a_normal_map_is_not_taken_for_the_colour(dressed):
    script = skin("texture_unit { texture a_n.png }", "texture_unit { texture a.png }")
    character = dressed({"a.material": script, "a_n.png": BLUE, "a.png": RED})
    assert (shown(character), shown(character, "normalTexture")) == (RED, BLUE)


@pytest.mark.parametrize(
    ("script", "warning"),
    [
        ("", 'defines "Skin"'),
        (skin("texture_unit { texture gone.png }"), "gone.png"),
        (skin("texture_unit { texture bad.png }"), "damaged"),
        (skin("diffuse one 1 1"), '"one" is not a number'),
        (skin()[:-1], 'ends inside "Skin"'),
        ("material Skin : Gone {}", '"Gone"'),
        ("material Skin : A {}\nmaterial A : Skin {}", "inherits from itself"),
    ],
)
def test_a_fault_is_a_warning(dressed, script, warning):
    assert warning in warnings(dressed({"models/imp.material": script, "models/bad.png": b"no"}))


WORDS = ["", "{", "}", "\n", ":", '"', "nan", "-1", "1e11", "Skin", "Base", "/*", "..", "x" * 300]


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 999), st.sampled_from(WORDS)), min_size=1, max_size=3))
def test_no_script_stops_a_model_from_loading(dressed, edits):
    words = f'{BASE} material Skin : Base {{ set $tint "1 1 1" }}'.replace("\n", " \n ").split(" ")
    words = [word for word in words if word]
    for place, word in edits:
        words[place % len(words)] = word
    character = dressed({"models/imp.material": " ".join(words), "models/blue.png": BLUE})
    assert as_written(character).triangle_count == 1
