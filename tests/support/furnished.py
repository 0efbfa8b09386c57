"""The biped as a glTF file with all that npckit only hands on, and as a VRM of each version."""

from dataclasses import replace

import numpy as np

from npckit.core import quat
from npckit.core.joint_axes import aligned_with_model
from npckit.core.mesh import Morph
from npckit.core.transform import transform
from npckit.formats import gltf
from support.figures import biped
from support.gltf_files import Gltf, about, picture
from support.statics import ball

LIGHTS = "KHR_lights_punctual"
SOUND, DETAIL, MATCAP, THUMBNAIL = b"RIFF, then a roar", *(picture(size=n) for n in (5, 9, 33))
ROLES = {"hips": "hips", "spine": "spine", "head": "head"} | {
    side + role: f"{joint}.{side[0]}"
    for side in ("left", "right")
    for role in ("UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot")
    for joint in [role.lower()]
}


def _body():
    """The biped, with a round, textured `Face` that has two morphs, and two joints of hair."""
    figure = biped()
    skeleton = figure.skeleton
    for name, parent, offset in (
        ("hair", "head", (0, 0.3, -0.1)),
        ("tip", "hair", (0, -0.2, -0.1)),
    ):
        local = np.eye(4)
        local[:3, 3] = offset
        above = skeleton.index(parent)
        bind = np.linalg.inv(skeleton.rest_matrices[above] @ local)
        skeleton = skeleton.with_joint(name, above, local, bind)
    face = ball("Face", (0, 1.65, 0.05), (0.12, 0.13, 0.12), count=400)
    morphs = [
        Morph(name, np.outer(face.positions[:, 2] > 0.1, by))
        for name, by in (("blink", (0, -0.02, 0)), ("smile", (0, 0, 0.03)))
    ]
    face = replace(
        face.carried_by(skeleton.index("head")),
        rigid=False,
        morphs=tuple(morphs),
        uvs=(face.positions[:, :2] % 1,),
        material=replace(face.material, name="Skin"),
    )
    return replace(figure, skeleton=skeleton, meshes=(*figure.meshes, face))


def _opened(character):
    file = Gltf.of(gltf.encode(character))
    del file.root["nodes"][file.find("Armature")]["extras"]
    return file


def _image(file, data):
    return file.add("images", bufferView=file.view(data), mimeType="image/png")


def furnished():
    file = _opened(_body())
    root, at = file.root, file.find
    root["asset"]["extras"] = {"author": "Ann <a@b.c>", "license": "CC-BY-4.0", "build": 7}
    root["extras"] = {"level": 3}
    for kind, name in (
        *(("nodes", name) for name in ("hand.r", "Face", "Armature")),
        *(("meshes", "Face"), ("materials", "Skin"), ("animations", "Walk")),
    ):
        root[kind][at(name, kind)].setdefault("extras", {})["tag"] = f"{kind} {name}"
    root["skins"][0]["extras"] = ["not", "an object"]

    file.node("HealthBarAnchor", translation=[0, 2.1, 0], extras={"width": 0.6, "node": 0})
    boxes = file.node("Hitboxes", translation=[0, 1, 0], rotation=about("y", 30))
    hitbox = file.node("Hitbox-colonly", boxes, translation=[0, 0, 0.2], scale=[0.3, 0.9, 0.3])
    muzzle = file.node("Muzzle", at("hand.r"), translation=[-0.1, 0, 0], scale=[0.25] * 3)
    lens = {"yfov": 0.6, "znear": 0.1, "zfar": 50}
    camera = file.add("cameras", type="perspective", perspective=lens, name="Lens")
    file.node("Portrait", camera=camera, translation=[0, 1.6, 2], rotation=about("x", -5))
    file.node("Sun", extensions={LIGHTS: {"light": 1}}, rotation=about("x", -60))
    file.node("Torch", at("hand.l"), extensions={LIGHTS: {"light": 0}}, translation=[0.1, 0, 0])
    drone = file.node("Drone", translation=[3, 4, 5])
    walk = root["animations"][at("Walk", "animations")]
    flight = {"input": file.accessor([0, 1]), "output": file.accessor([(3, 4, 5), (-9, -6, 20)])}
    walk["samplers"].append(flight)
    target = {"node": drone, "path": "translation"}
    walk["channels"].append({"sampler": len(walk["samplers"]) - 1, "target": target})

    skin = root["materials"][at("Skin", "materials")]
    skin["extensions"] = {"ACME_fur": {"length": 2, "maskTexture": {"index": file.texture(DETAIL)}}}
    green = file.add("materials", name="Green", pbrMetallicRoughness={"metallicFactor": 0.25})
    variants = {"KHR_materials_variants": {"mappings": [{"material": green, "variants": [0]}]}}
    root["meshes"][at("Face", "meshes")]["primitives"][0]["extensions"] = variants
    root["nodes"][hitbox]["extensions"] = {"ACME_game": {"shape": 0}}
    root["extensions"] = {
        LIGHTS: {"lights": [{"type": "point", "range": 4}, {"type": "directional"}]},
        "KHR_materials_variants": {"variants": [{"name": "sick"}]},
        "ACME_game": {
            "shapes": [{"mesh": file.mesh()}],
            "aim": {"nodes": [muzzle, hitbox], "pivotNode": at("hand.l")},
            "glow": {"material": at("Skin", "materials"), "mesh": at("Face", "meshes")},
            "roar": {"bufferView": file.view(SOUND), "accessor": file.accessor([1, 2, 3])},
            "iconImage": _image(file, THUMBNAIL),
        },
    }
    root["extensionsUsed"] = [*root["extensions"], "ACME_fur"]
    root["scenes"] = [file.complete()["scenes"][0] | {"name": "Stage", "extras": {"fog": True}}]
    return file


def vrm_1():
    file = _opened(replace(_body(), clips=()))
    root, at = file.root, file.find
    skin, shade = root["materials"][at("Skin", "materials")], {"index": file.texture(DETAIL)}
    skin["pbrMetallicRoughness"]["baseColorTexture"] = {"index": file.texture()}
    toon = {"specVersion": "1.0", "shadeColorFactor": [0.5, 0.2, 0.2]}
    toon |= {"outlineWidthMode": "worldCoordinates", "outlineWidthFactor": 0.01}
    toon |= {"shadeMultiplyTexture": shade, "matcapTexture": {"index": file.texture(MATCAP)}}
    skin["extensions"] = {"KHR_materials_unlit": {}, "VRMC_materials_mtoon": toon}
    roll = {"specVersion": "1.0", "constraint": {"roll": {"source": at("hand.l"), "rollAxis": "X"}}}
    file.node("twist", at("lowerarm.l"), extensions={"VRMC_node_constraint": roll})
    blush = {"material": at("Skin", "materials"), "type": "color", "targetValue": [1, 0, 0, 1]}
    smile = {"morphTargetBinds": [{"node": at("Face"), "index": 1, "weight": 0.5}]}
    spring = {"hitRadius": 0.02, "stiffness": 1.5, "gravityPower": 0.4, "dragForce": 0.3}
    spring["gravityDir"] = [0, -0.8, 0.6]
    root["extensions"] = {
        "VRMC_vrm": {
            "specVersion": "1.0",
            "meta": {
                "name": "Bea",
                "authors": ["Ann"],
                "licenseUrl": "https://vrm.dev/licenses/1.0/",
                "commercialUsage": "corporation",
                "thumbnailImage": _image(file, THUMBNAIL),
            },
            "humanoid": {"humanBones": {role: {"node": at(n)} for role, n in ROLES.items()}},
            "firstPerson": {"meshAnnotations": [{"node": at("Face"), "type": "thirdPersonOnly"}]},
            "lookAt": {"offsetFromHeadBone": [0, 0.15, 0.1], "type": "expression"},
            "expressions": {"preset": {"happy": smile | {"materialColorBinds": [blush]}}},
        },
        "VRMC_springBone": {
            "specVersion": "1.0",
            "colliders": [
                {"node": at("head"), "shape": {"sphere": {"offset": [0, 0.1, 0.02], "radius": 0.1}}}
            ],
            "colliderGroups": [{"colliders": [0]}],
            "springs": [
                {
                    "joints": [spring | {"node": at(n)} for n in ("hair", "tip")],
                    "colliderGroups": [0],
                }
            ],
        },
    }
    root["extensionsUsed"] = [*root["extensions"], *skin["extensions"], "VRMC_node_constraint"]
    return file


def vrm_0():
    backwards = transform(replace(_body(), clips=()), rotation=quat.from_yaw(np.pi))
    file = _opened(aligned_with_model(backwards))
    root, at = file.root, file.find
    main = file.texture()
    skin = root["materials"][at("Skin", "materials")]
    skin["pbrMetallicRoughness"]["baseColorTexture"] = {"index": main}
    materials = [{"name": m["name"], "shader": "VRM_USE_GLTFSHADER"} for m in root["materials"]]
    maps = {"_MainTex": main, "_ShadeTexture": file.texture(DETAIL)}
    materials[at("Skin", "materials")] |= {
        "shader": "VRM/MToon",
        "floatProperties": {"_OutlineWidthMode": 1, "_OutlineWidth": 1},
        "vectorProperties": {"_Color": [1, 1, 1, 1], "_ShadeColor": [0.5, 0.2, 0.2, 1]},
        "textureProperties": maps | {"_SphereAdd": file.texture(MATCAP)},
    }
    face, offset = at("Face", "meshes"), {"x": 0.01, "y": 0.15, "z": 0.1}
    spring = {"hitRadius": 0.02, "stiffiness": 1.5, "gravityPower": 0.4, "dragForce": 0.3}
    spring |= {"gravityDir": {"x": 0, "y": -0.8, "z": 0.6}, "center": -1, "colliderGroups": [0]}
    smile = {"presetName": "joy", "binds": [{"mesh": face, "index": 1, "weight": 50}]}
    avatar = {
        "specVersion": "0.0",
        "meta": {"author": "Ann", "licenseName": "CC_BY", "texture": file.texture(THUMBNAIL)},
        "humanoid": {"humanBones": [{"bone": role, "node": at(n)} for role, n in ROLES.items()]},
        "firstPerson": {
            "firstPersonBone": at("head"),
            "firstPersonBoneOffset": offset,
            "meshAnnotations": [{"mesh": face, "firstPersonFlag": "ThirdPersonOnly"}],
        },
        "blendShapeMaster": {"blendShapeGroups": [smile]},
        "secondaryAnimation": {
            "boneGroups": [spring | {"bones": [at("hair")]}],
            "colliderGroups": [
                {"node": at("head"), "colliders": [{"offset": offset, "radius": 0.1}]}
            ],
        },
        "materialProperties": materials,
    }
    root |= {"extensions": {"VRM": avatar}, "extensionsUsed": ["VRM"]}
    return file
