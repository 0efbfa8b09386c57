from dataclasses import replace

import numpy as np
import pytest

from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.material import BASE_COLOR, TINT_MASK, Material, Texture
from npckit.core.mesh import Mesh, Morph
from npckit.core.pixels import decode, encode_png, texture_uvs, to_linear, to_srgb
from npckit.core.skeleton import Skeleton
from npckit.core.tint import parse_color, tinted, unpack_mask
from npckit.formats import as_written, load
from npckit.mesh.tint import tint

CREAM, NAVY, RED = "#f0e3c8", "#202848", "#b03040"
PALE, DARK = "#f5c2a0", "#5a3826"
SKELETON = Skeleton.create(
    ["hips", "chest", "head", "hand.l"], [-1, 0, 1, 1], [[0, 1, 0], *[[0, 0.2, 0]] * 3]
)
# Flat cards that face +Z: joint, left, bottom, right, top.
CARDS = {
    "face": (2, -0.15, 1.5, 0.15, 1.7),
    "hair": (2, -0.15, 1.7, 0.15, 1.9),
    "hand": (3, 0.7, 1.3, 0.8, 1.4),
    "arm": (1, 0.25, 1.3, 0.7, 1.4),
    "top": (1, -0.25, 0.9, 0.25, 1.5),
    "legs": (0, -0.15, 0.2, 0.15, 0.9),
    "boots": (0, -0.15, 0.0, 0.15, 0.2),
}
LIGHT = np.linspace(1.0, 0.6, 32)


def doll(style="atlas", *, skin=PALE, **colors):
    """One mesh for each card, with names that give nothing away. Equal colours share texels."""
    base = {"face": skin, "hair": "#181818", "hand": skin, "arm": skin}
    colors = base | {"top": "#494572", "legs": "#2f7f4f", "boots": "#909090"} | colors
    stripes = list(dict.fromkeys(colors.values()))
    linear = np.array([parse_color(color) for color in stripes]) * LIGHT[:, None, None]
    pixels = np.rint(to_srgb(linear) * 255).astype(np.uint8).repeat(16, axis=1)
    atlas = Material("all", textures={BASE_COLOR: Texture(encode_png(pixels))})
    meshes = []
    for index, (card, (joint, left, bottom, right, top)) in enumerate(CARDS.items()):
        corners = [[left, bottom, 0], [right, bottom, 0], [right, top, 0], [left, top, 0]]
        mesh = Mesh(f"m{index}", corners, [[0, 1, 2], [0, 2, 3]]).carried_by(joint)
        color = parse_color(colors[card])
        u = stripes.index(colors[card]) + np.array([0.3, 0.7, 0.7, 0.3])
        uvs = np.column_stack([u / len(stripes), [0.95, 0.95, 0.05, 0.05]])
        looks = {
            "atlas": {"uvs": (uvs,), "material": atlas},
            "flat": {"material": Material(base_color=(*color, 1.0))},
            "vertices": {"colors": (color * LIGHT[[-1, -1, 0, 0], None],)},
        }
        meshes.append(replace(mesh, rigid=False, **looks[style]))
    return Character("doll", SKELETON, tuple(meshes), source="doll.glb")


def fused(character):
    """The same cards as one mesh."""
    meshes = character.meshes
    arrays = {
        name: np.vstack([getattr(mesh, name) for mesh in meshes])
        for name in ("positions", "joints", "weights")
    }
    triangles = np.vstack([mesh.triangles + 4 * index for index, mesh in enumerate(meshes)])
    uvs = (np.vstack([mesh.uvs[0] for mesh in meshes]),)
    smile = Morph("smile", arrays["positions"] / 10)
    one = replace(meshes[0], triangles=triangles, uvs=uvs, morphs=(smile,), **arrays)
    return replace(character, meshes=(one,))


def texels(mesh, slot, mix):
    texture = mesh.material.textures[slot]
    uvs = mesh.uvs[texture.uv_set] if mesh.uvs else np.zeros((len(mesh.positions), 2))
    u, v = (texture_uvs(texture, mix(uvs)) % 1).T
    pixels = decode(texture.image)
    return pixels[(v * len(pixels)).astype(int), (u * pixels.shape[1]).astype(int)]


def look(character, slot=BASE_COLOR):
    """Place, colour (or mask) and joint at three points a triangle, in an order that holds."""
    rows = []
    for mesh in character.meshes:

        def mix(values, mesh=mesh):
            shares = np.eye(3) * 0.85 + 0.05
            return (shares @ values[mesh.triangles]).reshape(-1, values.shape[1])

        points = mix(mesh.positions)
        if slot == TINT_MASK:
            has = slot in mesh.material.textures
            color = texels(mesh, slot, mix)[:, :3] if has else np.zeros_like(points)
        else:
            color = np.tile(mesh.material.base_color[:3], (len(points), 1))
            if slot in mesh.material.textures:
                color = color * to_linear(texels(mesh, slot, mix)[:, :3] / 255)
            color = to_srgb(color * (mix(mesh.colors[0])[:, :3] if mesh.colors else 1)) * 255
        owners = mesh.joints[np.arange(len(mesh.joints)), mesh.weights.argmax(axis=1)]
        rows.append(np.column_stack([points, color, owners[mesh.triangles].ravel()]))
    table = np.vstack(rows)
    table = table[np.lexsort(table[:, :3].T)]
    return table[:, :3], table[:, 3:6], table[:, 6].astype(int)


def on(character, card, slot=BASE_COLOR):
    points, colors, _ = look(character, slot)
    _, left, bottom, right, top = CARDS[card]
    x, y = points[:, 0], points[:, 1]
    return colors[(x > left) & (x < right) & (y > bottom) & (y < top)]


def changed(before, after):
    return {card for card in CARDS if np.abs(on(before, card) - on(after, card)).max() > 0.01}


def rgb(color):
    return to_srgb(parse_color(color)) * 255


@pytest.mark.parametrize("style", ["atlas", "flat", "vertices"])
@pytest.mark.parametrize("skin", [PALE, DARK, "#2e1d16", "#6a9a40"])
@pytest.mark.parametrize(("old", "new"), [("#25203f", CREAM), ("#eef2fa", NAVY)])
def test_only_the_main_garment_changes_and_it_reads_as_the_colour(style, skin, old, new):
    before = doll(style, skin=skin, top=old, hair="#c9b8d8" if old < "#8" else "#181818")
    after = tint(before, new)
    assert changed(before, after) == {"top"}
    assert np.abs(on(after, "top").mean(axis=0) - rgb(new)).max() < 6
    assert [note.level for note in after.notes] == ["guess"]


@pytest.mark.parametrize("style", ["atlas", "vertices"])
# A channel at its limit has no room for highlights, and keeps only the shadows.
@pytest.mark.parametrize(("color", "depth"), [(CREAM, 0.12), (NAVY, 0.12), ("#fff", 0.06)])
def test_gradients_survive(style, color, depth):
    before = doll(style)
    old, new = (on(c, "top").sum(axis=1) for c in (before, tint(before, color)))
    assert np.corrcoef(old, new)[0, 1] > 0.95 and np.ptp(new) > depth * new.mean()


@pytest.mark.parametrize("skin", [PALE, DARK])
def test_a_bare_chest_is_not_clothing_even_with_gloves_on(skin):
    before = doll(skin=skin, top=skin, hand="#8b4b38", hair="#8b4b38")
    assert changed(before, tint(before, RED)) == {"legs"}


@pytest.mark.parametrize(
    "make", [doll, lambda **c: fused(doll(**c)), lambda **c: doll("flat", **c)]
)
def test_hair_that_shares_the_coats_texels_stays(make):
    before = make(top="#181818")
    assert changed(before, tint(before, RED)) == {"top"}


def test_a_split_mesh_keeps_its_morphs():
    meshes = tint(fused(doll(top="#181818")), RED).meshes
    assert len(meshes) == 2 and sum(len(mesh.triangles) for mesh in meshes) == 2 * len(CARDS)
    for mesh in meshes:
        np.testing.assert_allclose(mesh.morphs[0].positions, mesh.positions / 10)


def test_a_kept_mesh_stays_although_it_shares_the_texels():
    before = doll(legs="#494572")
    assert changed(before, tint(before, RED)) == {"top", "legs"}
    assert changed(before, tint(before, RED, keep=["M[5]"])) == {"top"}


def test_one_material_stays_one_when_nothing_is_shared():
    assert len({mesh.material for mesh in tint(doll(), RED, keep=["m0"]).meshes}) == 1


def test_a_keep_that_fits_nothing_is_a_warning():
    notes = tint(doll(), RED, keep=["*_Head"]).notes
    assert [note.id for note in notes if note.level == "warning"] == ["tint_keep"]


def test_replace_names_another_garment_and_nothing_is_guessed():
    after = tint(doll(), RED, replace="#2a7548")
    assert changed(doll(), after) == {"legs"} and not after.notes


def test_replace_can_name_a_coat_of_the_hairs_brown():
    before = doll(hair="#8b4b38", top="#8b4b38")
    assert changed(before, tint(before, NAVY, replace="#8b4b38")) == {"top"}


def test_a_mask_of_any_size_chooses_and_a_written_mask_serves_again():
    boots = encode_png(np.array([[0, 0, 0, 0, 255]], np.uint8))
    after = tint(doll(), RED, mask=boots)
    assert changed(doll(), after) == {"boots"}
    written = after.meshes[0].material.textures[TINT_MASK].image
    assert changed(doll(), tint(doll(), NAVY, mask=written)) == {"boots"}


def test_what_is_painted_on_a_garment_stays():
    before = doll()
    texture = before.meshes[0].material.textures[BASE_COLOR]
    pixels = decode(texture.image).copy()
    pixels[:8, 32:48, :3] = (250, 200, 20)
    material = Material(textures={BASE_COLOR: Texture(encode_png(pixels))})
    before = replace(before, meshes=tuple(replace(m, material=material) for m in before.meshes))
    old, new = on(before, "top"), on(tint(before, RED), "top")
    yoke = old[:, 0] > 240
    assert yoke.any() and np.array_equal(old[yoke], new[yoke])
    assert np.abs(new[~yoke] - rgb(RED)).max() < 20


def test_a_crease_goes_with_the_garment_although_it_is_far_darker():
    before = doll(top="#eef2fa", hair="#c9b8d8")
    pixels = decode(before.meshes[0].material.textures[BASE_COLOR].image).copy()
    pixels[16, 32:48, :3] = (150, 152, 158)
    material = Material(textures={BASE_COLOR: Texture(encode_png(pixels))})
    before = replace(before, meshes=tuple(replace(m, material=material) for m in before.meshes))
    after = decode(tint(before, RED).meshes[4].material.textures[BASE_COLOR].image)
    crease, cloth = after[16, 40].astype(int), after[15, 40].astype(int)
    assert 2 * crease[1] < crease[0] < cloth[0] - 20


def test_a_moved_and_repeated_texture_with_a_factor_is_followed():
    plain = doll()
    base = replace(plain.meshes[0].material.textures[BASE_COLOR], offset=(3.2, -1), scale=(0.5, 1))
    material = Material(base_color=(0.9, 0.9, 0.8, 1), textures={BASE_COLOR: base})
    meshes = (replace(m, uvs=((m.uvs[0] - [0.2, 0]) * [2, 1],)) for m in plain.meshes)
    before = replace(plain, meshes=tuple(replace(m, material=material) for m in meshes))
    after = tint(before, CREAM)
    assert np.abs(on(after, "top").mean(axis=0) - rgb(CREAM)).max() < 6
    assert all(np.abs(on(after, c) - on(before, c)).max() <= 0.5 for c in CARDS if c != "top")


@pytest.mark.parametrize("style", ["atlas", "flat", "vertices"])
def test_the_documented_shader_turns_one_build_into_another(style):
    built = as_written(tint(doll(style), "#000000"))
    base, mask = to_linear(look(built)[1] / 255), look(built, TINT_MASK)[1] / 255
    color = parse_color(CREAM)
    shade = 2 * mask[:, 1:2] / np.maximum(mask[:, :1], 1e-4)
    glow = color * np.maximum(shade - 1, 0)
    lit = color * np.minimum(shade, 1) + glow * (1 - color) / (glow + 1 - color + 1e-6)
    shaded = base * (1 - mask[:, :1]) + lit * mask[:, :1]
    np.testing.assert_allclose(shaded, tinted(base, color, *unpack_mask(mask * 255)), atol=1e-9)
    # Between vertices, a colour and a shade interpolate slightly differently.
    limit = 2.5 if style == "vertices" else 0.6
    assert np.abs(to_srgb(shaded) * 255 - look(tint(doll(style), CREAM))[1]).max() < limit


def test_a_creature_with_no_clothes_has_its_coat_tinted():
    green = "#6a9a40"
    before = doll(skin=green, top=green, legs=green, boots=green)
    after = tint(before, RED)
    assert changed(before, after) == set(CARDS) - {"hair"}
    assert "no clothing" in after.notes[0].message


@pytest.mark.parametrize(
    ("character", "options", "message"),
    [
        (doll(), {"color": "red"}, "not a colour"),
        (doll(), {"keep": ["*"]}, "no mesh to tint"),
        (Character("clips", source="doll.glb"), {}, "no mesh to tint"),
        (doll(top=PALE, legs=PALE, boots=PALE), {}, "no clothing was found"),
        (doll(), {"replace": "#ffff00"}, "(?s)no clothing has the colour.*#4"),
        (doll(), {"replace": PALE}, "skin"),
        (doll(), {"mask": encode_png(np.zeros((4, 4), np.uint8))}, "covers nothing"),
        (doll("flat"), {"mask": encode_png(np.ones((4, 4), np.uint8))}, "no texture"),
        (doll(), {"replace": RED, "mask": encode_png(np.ones((4, 4), np.uint8))}, "both"),
    ],
)
def test_a_tint_that_cannot_be_done_says_why(character, options, message):
    with pytest.raises(NpckitError, match=message) as caught:
        tint(character, **{"color": RED, **options})
    assert caught.value.file == "doll.glb" and caught.value.hint


@pytest.mark.parametrize(
    "file",
    [
        "kaykit/characters/Mage.glb",
        "kaykit/characters/Rogue.glb",
        "kaykit/characters/Ranger.glb",
        "kaykit/characters/Knight.glb",
        "humanoids/quaternius_modular/Worker.glb",
        "humanoids/mesh2motion/human-zombie.glb",
        "humanoids/valid/Asian_F_1_Casual.glb",
        "creatures/kenney/character-soldier.glb",
    ],
)
def test_real_heads_and_bare_hands_do_not_change_with_nothing_kept(corpus, file):
    before = load(corpus / file)
    worn = [m for m in before.meshes if "Hat" not in m.name and "Helmet" not in m.name]
    before = replace(before, meshes=tuple(worn))
    (points, old, joints), (_, new, _) = look(before), look(tint(before, RED))
    names = np.char.lower(before.skeleton.names)[joints]
    moved = np.abs(new - old).max(axis=1) > 0

    head = np.char.startswith(names, "head")
    head &= points[:, 1] > np.percentile(points[head, 1], 10)  # a collar may follow the head
    assert head.sum() > 100 and not moved[head].any()
    skin = (old[:, 0] > 225) & (old[:, 0] - old[:, 2] > 70) & (old[:, 2] > 100)
    hands = np.array(["hand" in name or "wrist" in name for name in names])
    if file.startswith("kaykit"):  # cuffs and gloves follow these joints too
        hands &= skin
    assert not moved[hands].any()
    if before.name in ("Mage", "Rogue", "Ranger"):
        assert hands.sum() > 100
        assert len(np.unique(new[moved], axis=0)) > 15
        assert np.corrcoef(old[moved] @ [0.2, 0.7, 0.1], new[moved, 0])[0, 1] > 0.95
    assert np.abs(np.median(new[moved], axis=0) - rgb(RED)).max() < 25
