from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import cKDTree

import npckit
from npckit import wardrobe
from npckit.core import pixels
from npckit.core.clip import Channel, Clip
from npckit.core.material import BASE_COLOR, Material, Texture
from npckit.core.mesh import Morph
from npckit.core.sampling import sample
from support import figures, needs, plain, references, rigs, skins
from support.dressing import colours, texels, wearing
from support.packs import PackFolder

SLOTS = {"Head": "face", "Body": "body", "Legs": "outfit_bottom", "Feet": "shoes"}
MIX = ("face/farmer", "body/worker", "outfit_bottom/adventurer", "shoes/farmer")


def put(pack, part, character):
    npckit.save(character, pack.write(f"{pack.assets}/geo/entity/humanoid/{part}.glb", b""))
    if "/" in part:
        pack.entry(part)


def modular(root):
    """A pack of three characters cut into four parts each, and those parts."""
    pack, parts = PackFolder(root, rig=False), {}
    for name in ("Adventurer", "Farmer", "Worker"):
        whole = npckit.load(needs.corpus() / f"humanoids/quaternius_modular/{name}.glb")
        for ending, slot in SLOTS.items():
            meshes = [m for m in whole.meshes if m.name.replace("Pants", "Legs").endswith(ending)]
            parts[f"{slot}/{name.lower()}"] = meshes
            put(pack, f"{slot}/{name.lower()}", replace(whole, meshes=tuple(meshes)))
    put(pack, "humanoid", whole)
    return pack, parts


@pytest.fixture
def pack(tmp_path):
    folder = PackFolder(tmp_path, rig=False)
    put(folder, "humanoid", figures.biped())
    return folder


def patch(pack, part, material, *, span=1, **changes):
    """A part that is one box of `material`, with UVs across `span` pictures."""
    figure = figures.biped()
    box = figures.box("patch", (0, 1, 0.3), (0.1, 1.1, 0.4), 1)
    uvs = np.linspace(0.107, [span - 0.1, 0.9], len(box.positions))
    mesh = replace(
        box, normals=np.tile([0, 1, 0], (len(uvs), 1)), uvs=(uvs,), material=material, **changes
    )
    put(pack, part, replace(figure, meshes=(mesh,), clips=()))
    return uvs


def test_parts_of_three_characters_mix(tmp_path):
    pack, parts = modular(tmp_path)
    npc = wearing(pack, *MIX)
    (mesh,) = npc.meshes
    sources = [source for part in (MIX[1], MIX[0], *MIX[2:]) for source in parts[part]]
    assert np.allclose(mesh.positions, np.vstack([s.positions for s in sources]), atol=2e-3)
    flat = np.vstack([np.tile(s.material.base_color[:3], (len(s.positions), 1)) for s in sources])
    assert np.abs(texels(mesh)[:, :3] - 255 * pixels.to_srgb(flat)).max() <= 0.5
    built = wearing(pack, *MIX, build={"leg_length": 1.1, "arm_length": 0.9})
    low, high = built.meshes[0].positions.min(axis=0), built.meshes[0].positions.max(axis=0)
    assert low[1] == pytest.approx(mesh.positions[:, 1].min(), abs=1e-3)
    assert (high - mesh.positions.max(axis=0))[:2] == pytest.approx([-0.068, 0.096], abs=3e-3)
    npckit.save(built, tmp_path / "npc.glb")
    assert npckit.check(built).passed
    assert not references.validator_errors(tmp_path / "npc.glb")


def test_a_repeating_picture_and_a_flat_metal_share_the_atlas(pack):
    picture = np.random.default_rng(0).integers(0, 255, (8, 8, 3), np.uint8)
    cloth = Material("cloth", textures={BASE_COLOR: Texture(pixels.encode_png(picture))})
    uvs = patch(pack, "body/cloth", cloth, span=3)
    patch(pack, "hair/gold", Material("gold", (1, 1, 0, 1), metallic=1, roughness=0.2))
    (mesh,) = wearing(pack, "body/cloth", "hair/gold").meshes
    x, y = (np.floor(uvs * 8).astype(int) % 8).T
    assert np.array_equal(texels(mesh)[: len(uvs), :3], picture[y, x])
    assert texels(mesh)[-1].tolist() == [255, 255, 0, 255]
    assert colours(mesh, "metallicRoughnessTexture") == {(255, 255, 0, 255), (255, 51, 255, 255)}


def test_what_an_atlas_cannot_hold_keeps_its_material_and_is_still_tinted(pack):
    patch(pack, "body/plain", Material("plain"))
    patch(pack, "hair/veil", Material("veil", (1, 1, 1, 0.5), alpha_mode="BLEND"))
    pack.picture("hair/veil", "default_mask", (255, 0, 0, 255))
    npc = wearing(pack, "body/plain", "hair/veil", palette={"hair_base": 0x102030})
    veil = npc.meshes[1]
    assert (veil.material.alpha_mode, colours(veil)) == ("BLEND", {(16, 32, 48, 255)})
    assert any("veil" in note.message and "see-through" in note.message for note in npc.notes)


def test_morphs_stay_and_follow_the_parts_own_clip(pack):
    figure = figures.biped()
    box = figures.box("lid", (0, 1, 0.3), (0.1, 1.1, 0.4), 1)
    lid = replace(box, morphs=(Morph("shut", np.full_like(box.positions, 0.01)),))
    blink = Channel("lid", "weights", np.array([0, 0.1, 0.2]), np.array([[0], [1], [0]]))
    put(pack, "eyes/lid", replace(figure, meshes=(lid,), clips=(Clip("idle", (blink,)),)))
    npc = wearing(pack, "eyes/lid")
    (weights,) = (c for c in npc.clip("idle").channels if c.path == "weights")
    assert (weights.target, weights.values.max()) == (npc.meshes[1].name, 1)


def test_an_npc_has_the_credit_of_its_parts_and_can_be_a_vrm(pack, tmp_path):
    put(pack, "body/same", replace(figures.biped(), clips=(), copyright="Body by Bo"))
    npckit.save(wearing(pack, "body/same"), tmp_path / "npc.vrm")
    meta = references.three_vrm_finds(tmp_path / "npc.vrm")["meta"]
    assert meta["thirdPartyLicenses"] == "Body by Bo"


def test_a_part_with_other_joint_axes_moves_with_the_rig(pack):
    figure = figures.biped()
    put(pack, "body/same", replace(rigs.with_other_axes(figure), clips=()))
    npc, times = wearing(pack, "body/same"), [0.3]
    ours, theirs = (plain.vertices(each, each.clip("walk"), times) for each in (npc, figure))
    assert cKDTree(theirs[0]).query(ours[0])[0].max() < 1e-5


def test_parts_of_four_and_of_eight_weights_become_one_mesh(pack):
    figure = skins.softened(figures.biped())
    put(pack, "body/soft", replace(figure, clips=()))
    npc, times = wearing(pack, "body/soft"), [0.3]
    assert [mesh.joints.shape[1] for mesh in npc.meshes] == [8]
    ours, theirs = (plain.vertices(each, each.clip("walk"), times) for each in (npc, figure))
    assert cKDTree(theirs[0]).query(ours[0])[0].max() < 1e-5


def test_a_repaired_walk_passes_its_gates_in_another_build(pack):
    build = {"height": 1.5, "leg_length": 1.1, "leg_thickness": 0.85, "torso_width": 1.1}
    report = npckit.check(wearing(pack, build=build))
    assert {g.status for g in report.gates if g.id in ("sink", "float", "seam")} == {"pass"}


def test_a_part_in_another_stance_is_brought_to_the_rigs(pack):
    figure = figures.biped()
    stepping = replace(figure.skeleton, rest=sample(figure.skeleton, figure.clip("walk"), 0.3)[0])
    put(pack, "body/stepping", replace(figure, skeleton=stepping, clips=()))
    (mesh,) = wearing(pack, "body/stepping").meshes
    standing = np.vstack([each.positions for each in figure.meshes])
    assert cKDTree(standing).query(mesh.positions)[0].max() < 1e-5


def test_a_mesh_with_no_skin_follows_the_nearest_joint_of_a_bedrock_rig(tmp_path):
    pack = PackFolder(tmp_path)
    hat = figures.box("hat", (-0.3, 2, -0.3), (0.3, 2.1, 0.3))
    put(pack, "head_accessory/hat", npckit.Character("hat", meshes=(hat,)))
    npc = wearing(pack, "head_accessory/hat")
    joint = npc.meshes[0].joints[-1, 0]
    assert npc.skeleton.index("head") in npc.skeleton.lineage(joint)
    assert "unattached" in [note.id for note in npc.notes]


@pytest.mark.parametrize("alpha_mode", ["OPAQUE", "BLEND"])
def test_a_picture_that_meshes_share_is_tinted_and_stored_once(pack, alpha_mode, monkeypatch):
    picture = pixels.encode_png(np.full((100, 100, 4), 255, np.uint8))
    material = Material("cloth", alpha_mode=alpha_mode, textures={BASE_COLOR: Texture(picture)})
    patch(pack, "hair/many", material)
    one = npckit.load(pack.root / pack.assets / "geo/entity/humanoid/hair/many.glb")
    copies = tuple(replace(one.meshes[0], name=f"lock{n}") for n in range(4))
    put(pack, "hair/many", replace(one, meshes=copies))
    pack.picture("hair/many", "default_mask", (255, 0, 0, 255))
    pack.preset("locks", parts={"hair": "many"})
    opened, sizes, encode = wardrobe.Pack(pack.root), [], pixels.encode_png
    monkeypatch.setattr(pixels, "encode_png", lambda p, **k: sizes.append(p.shape) or encode(p))
    for colour in ((255, 0, 0), (0, 0, 255), (255, 0, 0)):
        look = opened.paint(opened.appearance("locks"), hair_base=bytes(colour).hex())
        assert (*colour, 255) in colours(wardrobe.dress(opened, look).meshes[-1])
    assert len([size for size in sizes if size[2] == 4 and max(size) >= 100]) == 2
    assert max(max(size) for size in sizes) <= 256
