import base64
import subprocess
import sys

import numpy as np
import pytest

import npckit
from npckit.core import pixels
from npckit.core.errors import NpckitError
from npckit.core.material import BASE_COLOR
from npckit.core.surface import Surface
from npckit.formats import load
from npckit.jobs.running import run_batch
from npckit.storage.files import recording
from support.gltf_files import json_of, shifted
from support.references import three_objects, validator_errors
from support.texts import SQUARE, Fbx, arm, array, layer, png

METRE_SQUARE = np.array(SQUARE) / 100


def at(character, time=0.0):
    return Surface.of(character).vertices(next(iter(character.clips), None), time)[0]


def said(character):
    return " ".join(note.message for note in character.notes)


def facing(mesh):
    """[T, 3]: twice each triangle's area, along its normal."""
    a, b, c = np.moveaxis(mesh.positions[mesh.triangles], 1, 0)
    return np.cross(b - a, c - a)


def test_a_take_starts_at_zero_and_moves_the_skin_in_metres(read):
    character = read(arm())
    assert character.skeleton.names == ("Base", "Tip")
    assert (character.clips[0].name, character.clips[0].duration) == ("Push", 1)
    lifted = METRE_SQUARE + np.outer([0, 0, 0.25, 0.25], [0, 0, 1])
    np.testing.assert_allclose(at(character, 0.25), lifted, atol=1e-6)
    assert (character.notes, character.front) == ((), None)


def test_the_files_units_and_axes_hold_unless_others_are_stated(read):
    file = Fbx(UpAxis=2, FrontAxis=1, FrontAxisSign=-1, UnitScaleFactor=2.54)
    file.mesh("Wedge", [(1, 0, 0), (0, 2, 0), (0, 0, 3)], [(0, 1, 2)])
    turned = np.array([(1, 0, 0), (0, 0, -2), (0, 3, 0)])
    np.testing.assert_allclose(at(read(file)), turned * 0.0254, atol=1e-6)
    np.testing.assert_allclose(at(read(file, units="m", up="y")), np.diag([1, 2, 3]), atol=1e-6)
    character = read(file, units=1, front="+y")
    np.testing.assert_allclose(at(character), turned * [-1, 1, -1], atol=1e-6)
    assert character.front == "+Z"


def test_a_left_handed_file_is_mirrored_with_its_faces_outward(read):
    file = arm()
    file.settings["CoordAxisSign"] = -1
    character = read(file)
    wanted = at(read(arm()), 0.5) * [-1, 1, 1]
    assert sorted(at(character, 0.5).round(5).tolist()) == sorted(wanted.round(5).tolist())
    assert facing(character.meshes[0])[:, 2].min() > 0


def test_a_geometry_transform_moves_the_mesh_but_not_its_children(read):
    file = Fbx()
    node, _ = file.mesh("Box", GeometricTranslation=(0, 0, 50), Lcl_Translation=(100, 0, 0))
    file.mesh("Lid", to=node)
    wanted = np.vstack([METRE_SQUARE + np.array([1, 0, z]) for z in (0.5, 0)])
    np.testing.assert_allclose(at(read(file)), wanted, atol=1e-6)


def test_concave_faces_materials_and_colours_are_kept(read):
    file = Fbx(UnitScaleFactor=100)
    dart = [(0, 0, 0), (2, 1, 0), (4, 0, 0), (2, 3, 0), (9, 9, 0)]
    layers = layer("Material", "ByPolygon", array("Materials", [1, 0]))
    layers += layer("Color", "ByVertice", array("Colors", [(1, 0.5, 0, 1)] * 5))
    node, _ = file.mesh("Dart", dart, [(0, 1, 2, 3), (2, 4, 3)], layers)
    file.add("Material", "red", to=node, DiffuseColor=(1, 0, 0), Opacity=0.5)
    file.add("Material", "blue", to=node, DiffuseColor=(0, 0, 1), DiffuseFactor=0.5)
    red, blue = read(file).meshes
    assert (red.material.base_color, red.material.alpha_mode) == ((1, 0, 0, 0.5), "BLEND")
    assert blue.material.base_color == (0, 0, 0.5, 1)
    assert facing(blue)[:, 2].tolist() == [4, 4]
    np.testing.assert_allclose(blue.colors[0][0], [1, 0.214, 0, 1], atol=1e-3)


def test_a_material_of_3ds_max_may_be_two_sided_and_unlit(read):
    file = Fbx()
    stated = {"ClassIDa": 0x38420192, "ClassIDb": 0x45FE4E1B}
    stated |= {"main|DoubleSided": 1, "extension|unlit": 1}
    properties = {f"3dsMax|{key}": value for key, value in stated.items()}
    file.add("Material", "leaf", to=file.mesh("Leaf")[0], **properties)
    material = read(file).meshes[0].material
    assert (material.double_sided, material.unlit) == (True, True)


def test_what_ufbx_doubts_or_passes_over_is_said(read):
    file = Fbx()
    node, _ = file.mesh("Box~")
    file.link(node, file.add("CollectionExclusive", "Extras", "DisplayLayer", Show=0))
    file.add("Geometry", "Wire", "Line", array("Points", SQUARE) + array("PointsIndex", [0, ~1]))
    file.add("Material", "twice")
    file.objects.append(file.objects[-1])
    notes = said(read(str(file).encode().replace(b"~", b"\xe9")))
    for words in ("hidden in the file", "dropped lines", "share an id", "not Unicode"):
        assert words in notes


@pytest.mark.parametrize("where", ["embedded", "beside", "missing"])
def test_a_texture_is_embedded_found_or_warned_of(read, tmp_path, where):
    file, picture = Fbx(), png((10, 20, 30))
    layers = layer("UV", "ByVertice", array("UV", METRE_SQUARE[:, :2]))
    layers += layer("Color", "ByVertice", array("Colors", [(0, 0, 0, 1)] * 4))
    node, _ = file.mesh("Sign", layers=layers)
    material = file.add("Material", "paint", to=node, DiffuseColor=(0.5, 0.5, 0.5))
    names = 'FileName: "D:\\art\\木 1.png"\nRelativeFilename: "..\\art\\木 1.png"\n'
    texture = file.add(
        "Texture", "", "", names, to=material, slot="DiffuseColor", Scaling=(2, 2, 1)
    )
    if where == "embedded":
        content = f'Content: ,\n"{base64.b64encode(picture).decode()}"\n'
        file.add("Video", "", "Clip", names + content, to=texture)
    elif where == "beside":
        (tmp_path / "木 1.png").write_bytes(picture)
    with recording() as reads:
        character = read(file)
    (mesh,) = character.meshes
    assert (reads.get(tmp_path / "木 1.png") is not None) == (where == "beside")
    if where == "missing":
        assert '"木 1.png" was left out' in said(character)
        assert mesh.material.base_color == (0.5, 0.5, 0.5, 1)
    else:
        texture = mesh.material.textures[BASE_COLOR]
        assert texture.image.data == picture
        np.testing.assert_allclose(pixels.texture_uvs(texture, mesh.uvs[0][2]), [2, -1])
        assert [colors[0, 0] for colors in mesh.colors] == [1, 0]


def test_blend_shapes_play_through_their_in_betweens(read):
    file = Fbx()
    _, geometry = file.mesh("Face")
    deformer = file.add("Deformer", "shapes", "BlendShape", to=geometry)
    sliders = {"shapes.Smile": {100: (1, 100)}, "Blink": {25: (0, 100), 100: (0, -100)}}
    take = file.take("Talk", 0, 1)
    for name, shapes in sliders.items():
        stops = array("FullWeights", list(shapes))
        slider = file.add(
            "Deformer", name, "BlendShapeChannel", stops, to=deformer, DeformPercent=0
        )
        for stop, (vertex, z) in shapes.items():
            body = array("Indexes", [vertex]) + array("Vertices", [0, 0, z])
            file.add("Geometry", f"{name}{stop}", "Shape", body, to=slider)
        file.curve(take, slider, "DeformPercent", "DeformPercent", {0: 0, 1: 100})
    character = read(file)
    assert [morph.name for morph in character.meshes[0].morphs] == ["Smile", "Blink25", "Blink100"]
    depths = [at(character, time)[:2, 2] for time in (0.125, 0.25, 0.625, 1)]
    np.testing.assert_allclose(depths, [(0.5, 0.125), (1, 0.25), (0, 0.625), (-1, 1)], atol=1e-6)


def test_a_skeleton_alone_is_read_with_its_moving_camera_and_no_empty_take(read):
    file = Fbx()
    hips = file.node("Hips", "LimbNode", to=file.node("Armature", "Null"))
    take = file.take("Walk", 0, 1)
    for node in (hips, file.node("Eye", "Camera"), file.node("Eye.Target", "Null")):
        file.curve(take, node, "Lcl Translation", "X", {0: 0, 1: 50})
    file.take("Take 001", 0, 1)
    file.curve(file.take("Pan", 0, 1), node, "Lcl Translation", "Y", {0: 0, 1: 50})
    character = read(file)
    skeleton = character.skeleton
    assert dict(zip(skeleton.names, skeleton.helpers, strict=True)) == {
        "Hips": False,
        "Eye": True,
        "Eye.Target": True,
    }
    assert [clip.name for clip in character.clips] == ["Walk"]
    assert '"Pan", which moves only Eye.Target' in said(character)


def test_a_moving_camera_renumbers_no_joint_and_a_snapshot_without_it_restores(read, tmp_path):
    def filmed(*moving):
        file = Fbx()
        nodes = {"Eye": file.node("Eye", "Camera"), "Hips": file.node("Hips", "LimbNode")}
        take = file.take("Walk", 0, 1)
        for name in moving:
            file.curve(take, nodes[name], "Lcl Translation", "X", {0: 0, 1: 50})
        return read(file)

    still, character = filmed("Hips"), filmed("Hips", "Eye")
    assert (still.skeleton.names, character.skeleton.names) == (("Hips",), ("Hips", "Eye"))
    saved, crowd = npckit.Crowd(still), npckit.Crowd(character)
    saved.spawn(clip="Walk", position=(0, 0, 2))
    saved.step(0.5)
    crowd.restore(saved.save())
    for joint in ("Hips", "Eye"):
        np.testing.assert_allclose(crowd.socket(joint)[0, :, 3], (0.25, 0, 2), atol=1e-5)
    with pytest.raises(NpckitError, match="its joints are not this crowd's"):
        saved.restore(crowd.save())


def test_empties_lights_and_custom_properties_reach_the_glb(read, tmp_path):
    file = arm()
    own = 'P: "hp", "int", "Integer", "AU",30\nP: "team", "KString", "", "U", "red"\n'
    own += 'P: "boss", "Bool", "", "AU",1\nP: "aim", "Vector", "", "AU",1,2,3.5\n'
    own += 'P: "MaxHandle", "int", "Integer", "UH",4\n'
    file.node("Anchor", "Null", Lcl_Translation=(0, 200, 0))
    file.objects[-2] = file.objects[-2].replace("Properties70: {\n", "Properties70: {\n" + own)
    lamp = file.add("Model", "Lamp", "Light", to=0)
    spot = {"LightType": 2, "OuterAngle": 60, "InnerAngle": 20, "Intensity": 250}
    file.add("NodeAttribute", "Lamp", "Light", to=lamp, Color=(1, 0.5, 0), **spot)
    npckit.save(read(file), tmp_path / "out.glb")
    assert validator_errors(tmp_path / "out.glb") == []
    found = three_objects(tmp_path / "out.glb")
    assert found["Anchor"]["extras"] == {"hp": 30, "team": "red", "boss": True, "aim": [1, 2, 3.5]}
    np.testing.assert_allclose(found["Anchor"]["matrix"], shifted(0, 2, 0), atol=1e-6)
    np.testing.assert_allclose(-found["Lamp"]["matrix"][:3, 2], (0, -1, 0), atol=1e-6)
    root = json_of((tmp_path / "out.glb").read_bytes())
    (light,) = root["extensions"]["KHR_lights_punctual"]["lights"]
    assert (light["type"], light["color"], light["intensity"]) == ("spot", [1, 0.5, 0], 2.5)
    assert np.degrees([*light["spot"].values()]) == pytest.approx([10, 30])


def test_a_real_camera_still_looks_at_its_target(corpus, tmp_path):
    npckit.convert(corpus / "fbx/pab/walk.fbx", tmp_path / "out.glb")
    found = three_objects(tmp_path / "out.glb")
    assert [name for name in found if name.startswith("Producer")] == []
    camera, target = (found[name]["matrix"] for name in ("Camera01", "Camera01.Target"))
    towards = (target - camera)[:3, 3]
    np.testing.assert_allclose(-camera[:3, 2], towards / np.linalg.norm(towards), atol=1e-2)


def test_a_skin_without_weights_leaves_the_skeleton_and_a_plain_mesh(read):
    file = Fbx()
    file.skin(file.mesh("Body")[1], {file.node("bone_0", "LimbNode"): {}})
    character = read(file)
    assert (character.skeleton.names, character.meshes[0].weights) == (("bone_0",), None)
    assert "has no weights" in said(character)


def test_vertices_without_weights_stay_with_their_mesh(read):
    file = Fbx()
    bone = file.node("Bone", "LimbNode", Lcl_Translation=(0, 0, 100))
    file.skin(file.mesh("Body")[1], {bone: {0: 1, 1: 1, 2: 1}})
    character = read(file)
    np.testing.assert_allclose(at(character)[:, 2], [1, 1, 1, 0], atol=1e-6)
    assert "1 vertices" in said(character)


def test_a_fifth_weight_stays_and_dual_quaternions_are_warned_of(read):
    file = Fbx()
    weights = {file.node(f"b{n}", "LimbNode"): dict.fromkeys(range(4), n) for n in range(1, 6)}
    file.skin(file.mesh("Body")[1], weights, 'SkinningType: "DualQuaternion"\n')
    character = read(file)
    np.testing.assert_allclose(character.meshes[0].weights[0], np.r_[5:0:-1, 0, 0, 0] / 15, 1e-6)
    assert {note.id for note in character.notes} == {"dual_quaternion"}


def test_only_the_finest_level_of_detail_is_read(read):
    file = Fbx()
    group = file.node("Body", "LodGroup")
    for name in ("LOD0", "LOD1"):
        file.mesh(name, to=group)
    assert [mesh.name for mesh in read(file).meshes] == ["LOD0"]


def test_an_ascii_file_cut_anywhere_is_an_error(read):
    text = str(arm())
    for end in range(10, len(text) - 1, 7):
        with pytest.raises(NpckitError, match="cut short"):
            read(text[:end])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a: 0,1,2,-4", "a: 0,1,7,-4", "damaged"),
        ("a: 0,0,0,100", "a: 0,0,nan,100", "not finite"),
        ('C: "OO",100,0', 'C: "OO",100,102', "damaged"),
    ],
)
def test_a_fault_is_named(read, old, new, message):
    with pytest.raises(NpckitError, match=message):
        read(str(arm()).replace(old, new))


def test_a_take_of_absurd_length_is_refused_before_it_is_baked(read):
    file = arm()
    file.curve(file.take("Ages", 0, 1e7), 100, "Lcl Rotation", "Z", {0: 0, 1e7: 90})
    with pytest.raises(NpckitError, match=r"model\.dat.*Ages.*over an hour"):
        read(file)


def test_without_the_library_the_error_says_how_to_get_it(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "ufbx", None)
    with pytest.raises(NpckitError, match="pip install ufbx"):
        read(arm())


def test_it_reads_from_an_unguarded_script_and_from_a_spawned_worker(tmp_path):
    (tmp_path / "arm.fbx").write_text(str(arm()))
    (tmp_path / "script.py").write_text("from npckit.formats import load\nprint(load('arm.fbx'))")
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    summary = "Character('arm', 2 joints, 1 meshes, 1 clips)"
    assert done.stdout.splitlines() == [summary]
    assert [repr(c) for _, c in run_batch(load, [tmp_path / "arm.fbx"], jobs=2)] == [summary]
