"""Sound model files to start from, made by the tests' builders. Each gives contents by name."""

import base64
import json

from npckit.formats import gltf
from support import chance, gltf_files, packs, texts
from support import ogre_meshes as meshes
from support.ogre_files import Anim, Bone, Key, skeleton_bytes, skeleton_xml, turn

PICTURE = texts.png((200, 0, 0))
MOLANG = (
    "v.a = math.sin(q.anim_time * 360) * 20; t.n = 0; loop(3, { t.n = t.n + 1; t.n > 2 ? break; });"
    " return v.b ?? (v.a > 0 && !q.is_baby ? math.clamp(v.a / t.n, -1, 5) : -math.pow(2, this));"
)
SCRIPT = """import * from "base.material"
abstract pass Cloth { cull_hardware none }
abstract material Base { technique { pass Main : Cloth {
    diffuse $tint /* a comment */
    specular 1 1 1 1 20
    emissive 0.1 0 0
    scene_blend alpha_blend
    alpha_rejection greater 51
    texture_unit {
        texture_alias Body
        texture red.png 2d
        tex_coord_set 0
        tex_address_mode clamp
        filtering none
        scale 2 2
        scroll 0.5 0
    }
} } }
material Skin : Base {
    set $tint "1 0.5 0 1"
    set_texture_alias Body red.png
}
"""


def gltf_text():
    file = gltf_files.arm()
    file.add("materials", pbrMetallicRoughness={"baseColorTexture": {"index": file.texture()}})
    uvs = {"TEXCOORD_0": [(0, 0), (1, 0), (0, 1)]}
    indices = file.accessor([0, 1, 2], "u2")
    file.node("prop", 2, mesh=file.mesh(attributes=uvs, material=0, indices=indices))
    return {"a.gltf": file.complete(), "a.glb": gltf.encode(chance.character(1))}


def gltf_packed():
    return {"a.vrm": gltf_files.packed().complete()}


IMAGES = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "DDS", "TGA")


def bvh():
    return {"a.bvh": texts.bvh(texts.swaying(4))}


def obj():
    return {"a.obj": texts.OBJ, "house.mtl": texts.MTL, "red tiles.png": PICTURE}


def bedrock():
    two = {name: packs.BONES[name] for name in ("body", "left_arm")}
    shape = packs.geometry(packs.FIGURE, two)
    body, arm = shape["minecraft:geometry"][0]["bones"]
    face = {"north": {"uv": [8, 8], "uv_size": [4, 2], "uv_rotation": 90}}
    cube = {"origin": [0, 0, 0], "size": [1, 2, 3], "inflate": 0.5, "rotation": [0, 45, 0]}
    body |= {"cubes": [cube | {"uv": face}], "mirror": True, "locators": {"grip": [0, 1, 0]}}
    keys = {
        "0": {"pre": [0, 0, 0], "post": [1, 0, 0], "lerp_mode": "catmullrom"},
        "0.5": {"vector": [0, 2, 0], "easing": "step", "easingArgs": [3]},
        "1": {"vector": [0, 0, 0], "easing": "easeInElastic", "easingArgs": [1]},
    }
    clips = {
        "swing": packs.swing() | {"sound_effects": {"0.5": {"effect": "step"}}},
        "hop": {"bones": {"body": {"position": keys, "scale": "1 + q.anim_time"}}},
    }
    old = {"texturewidth": 64, "bones": [body, arm]}
    return {
        "a.geo.json": shape,
        "old.geo.json": {"geometry.base": old, "geometry.old:geometry.base": {"bones": [arm]}},
        "a.animation.json": {"format_version": "1.8.0", "animations": clips},
        "a.png": PICTURE,
        "a.png.mcmeta": {"animation": {"frametime": 2, "frames": [0], "height": 2}},
    }


def bbmodel():
    point = {"x": "1", "y": "q.anim_time", "z": 0}
    handles = {"bezier_right_time": [0.3] * 3, "bezier_left_value": [-0.3] * 3}
    keys = [
        {"channel": path, "time": time, "interpolation": mode, "data_points": [point], **handles}
        for path, mode in (("position", "bezier"), ("rotation", "catmullrom"))
        for time in (0, 1)
    ]
    sound = {"channel": "sound", "time": 0.5, "data_points": [{"effect": "step"}]}
    animators = {"g": {"keyframes": keys}, "effects": {"type": "effect", "keyframes": [sound]}}
    faces = {"north": {"uv": [44, 20, 48, 32], "texture": 0, "rotation": 90}}
    project = {
        "meta": {"format_version": "5.0", "model_format": "free", "box_uv": False},
        "resolution": {"width": 64, "height": 64},
        "elements": [
            {"uuid": "c", "from": [4, 12, -2], "to": [8, 24, 2], "faces": faces, "inflate": 1},
            {"uuid": "l", "type": "locator", "name": "grip", "position": [5, 6, 0]},
        ],
        "groups": [{"uuid": "g", "name": "arm", "origin": [5, 22, 0]}],
        "outliner": [{"uuid": "g", "children": ["c", {"name": "hand", "children": ["l"]}]}],
        "textures": [{"source": f"data:image/png;base64,{base64.b64encode(PICTURE).decode()}"}],
        "animations": [{"name": "move", "length": 1, "loop": "loop", "animators": animators}],
    }
    return {"a.bbmodel": project}


def ogre():
    bones = [Bone("root"), Bone("arm", "root", (0, 0.5, 0), turn("z", 20), (1, 2, 1))]
    keys = [Key(0), Key(0.5, (0, 1, 0), turn("x", 40), (1, 1, 2)), Key(1)]
    clips = [Anim("Wave", 1, {"arm": keys}), Anim("Add", 1, {"root": keys}, ("Wave", 0.5))]
    kinds = (meshes.POSITION, meshes.NORMAL, meshes.UV)
    elements = [meshes.floats(kind, meshes.TRIANGLE) for kind in kinds]
    weights = [(0, 0, 1), (1, 1, 0.5), (1, 0, 0.5), (2, 1, 1)]
    parts = [
        meshes.Part(elements, weights=weights, name="skin", aliases={"Body": "red.png"}),
        meshes.Part(None, (0, 1, 2, 1), operation=5, wide=True),
    ]
    stated = {"skeleton": "a.skeleton", "shared": elements[:1], "weights": weights}
    links = [("lent.skeleton", 2)]
    return {
        "a.mesh": meshes.mesh_binary(parts, **stated),
        "b.mesh.xml": meshes.mesh_xml(parts, **stated),
        "a.skeleton": skeleton_bytes(bones, clips[:1]),
        "c.skeleton": skeleton_bytes(bones, clips, links=links),
        "d.skeleton.xml": skeleton_xml(bones, clips, links=links),
        "lent.skeleton": skeleton_bytes(bones, [Anim("Lent", 1, {"arm": keys})]),
        "a.material": SCRIPT,
        "red.png": PICTURE,
    }


def write(folder, files):
    """Bytes, text, or anything else as JSON."""
    for name, content in files.items():
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
