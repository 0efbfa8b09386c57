import numpy as np
import pytest

from npckit.wardrobe import Pack
from npckit.wardrobe.animation import BASE_CLIPS
from support.packs import BONES, CAP, FIGURE, PackFolder, swing

WIZARD = ("walk", "fly", "hover", "charge", "charge_loop", "release", "charge_bolt", "release_bolt")


def motion(degrees):
    """Every limb turns, the body bobs and leans, and the head swells."""
    clip = swing("right_arm", degrees)
    for bone, share in (("left_arm", -1), ("left_leg", 1), ("right_leg", -0.5), ("body", 0.2)):
        clip["bones"] |= swing(bone, share * degrees)["bones"]
    clip["bones"]["body"]["position"] = {"0.0": [0, 0, 0], "0.5": [1, 2, 0.5], "1.0": [0, 0, 0]}
    clip["bones"]["left_arm"]["position"] = [0, 1, 0]
    clip["bones"]["head"] = {"scale": {"0.0": [1, 1, 1], "0.5": [1.1, 1.2, 1], "1.0": [1, 1, 1]}}
    return clip


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    folder = PackFolder(tmp_path_factory.mktemp("town"))
    names = (*BASE_CLIPS, "wave", "hammer", "fly", "charge")
    folder.clips("npc/base", {name: motion(10 + 3 * n) for n, name in enumerate(names)})
    own = {f"animation.wizard.{name}": motion(-10 - 3 * n) for n, name in enumerate(WIZARD)}
    folder.clips("npc/wizard", own)
    folder.clips("npc/brute", {"charge": motion(70), "release_slam": motion(80)})
    folder.part("body/plain", cubes=FIGURE | {"main_item": ((-7, 13, -12), (1, 1, 12))})
    folder.part("eyes/round", cubes={"left_eye": ((1, 26, -4.1), (2, 2, 1))})
    for part, bone, cube in (
        ("hair/braid", ("head", (0, 30, 4)), ((-1, 20, 4), (2, 10, 2))),
        ("hair/knot", ("head", (0, 33, 0)), ((-1, 33, -1), (2, 3, 2))),
        ("trait_tail/fox", ("torso", (0, 13, 2)), ((-1, 12, 2), (2, 2, 9))),
    ):
        folder.part(part)
        folder.mesh(part, CAP | {"extra": cube}, BONES | {"extra": bone})
    folder.clips(
        "humanoid/trait_tail/fox", {"idle": swing("extra", 25), "run": swing("extra", -60)}
    )
    body = {"body": "town:body/plain", "eyes": "town:eyes/round"}
    tail = {"trait_tail": "town:trait_tail/fox"}
    small = {"height": 1.3, "leg_length": 0.9, "head_scale": 1.1, "arm_thickness": 0.85}
    tall = {"height": 2.05, "leg_length": 1.1, "torso_width": 1.2, "arm_length": 1.1}
    face = {"eye_tilt": 1, "eye_spacing": -0.5, "eye_scale": 1.2}
    folder.preset("plain", parts=body)
    folder.preset("small", parts=body | {"hair": "town:hair/braid"}, build=small, face=face)
    folder.preset("tall", parts=body | {"hair": "town:hair/knot"}, build=tall)
    folder.preset("wizard", parts=body | tail | {"hair": "town:hair/knot"}, build=tall)
    folder.preset("brute", parts=body | tail, build=small)
    return Pack(folder.root)


@pytest.fixture(scope="session")
def skinned():
    """[V, 3]: where a renderer draws one of a crowd."""

    def vertices(crowd, character):
        found = []
        for mesh in crowd.appearances[crowd.appearance[character]].meshes:
            points = np.column_stack([mesh.positions, np.ones(len(mesh.positions))])
            matrices = crowd.matrices[character][mesh.joints]
            found.append(np.einsum("vk,vkij,vj->vi", mesh.weights, matrices, points))
        return np.concatenate(found)

    return vertices
