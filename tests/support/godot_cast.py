"""Characters that each try one side of the Godot export."""

from dataclasses import replace

import numpy as np

import npckit
from npckit.core.character import Character, Socket
from npckit.core.clip import Channel, Clip, Event
from npckit.core.material import BASE_COLOR, EMISSIVE, Material, Texture
from npckit.core.mesh import Mesh, Morph
from npckit.core.pixels import encode_png
from npckit.mesh.tint import tint
from support.crowds import actor
from support.fighters import fighter
from support.figures import biped, box, idle, move, rough_walk, turn

NASTY = '"]\n[node name="x" type="Node"]\\ %s {0} $a/b:c @ 店'
CLOTH, RED = (0.1, 0.2, 0.6), "#d03020"


def runner():
    """It has a walk and a run to blend, and two sockets."""
    sockets = (
        Socket("grip", "hand.r", (-0.1, 0, 0.02), (0.6, 0, 0, 0.8)),
        Socket("carry", None, (0, 1, 0.4)),
    )
    return replace(actor(), name="runner", sockets=sockets)


def repaired():
    rough = replace(biped(), name="repaired", clips=(idle(), rough_walk()))
    return npckit.fix(rough, clips=["Walk"])


def oddity():
    """Splines, steps, a morph, a rigid prop, a still mesh, a second root, and Godot's suffixes."""
    figure = biped()
    skeleton = figure.skeleton.with_joint("drone-noimp", -1, np.eye(4), np.eye(4), helper=True)
    drone = box("drone-col", (0.5, 1, 0), (0.7, 1.2, 0.2)).carried_by(len(skeleton) - 1)
    first = figure.meshes[0]
    swollen = replace(first, morphs=(Morph("a:b", first.positions * 0.1),))
    swing = turn("upperarm.r", [0, 0.3, 1], [0, 70, 10], (0, 1, 0))
    spline = replace(swing, interpolation="CUBICSPLINE", tangents=np.full((3, 2, 4), 0.3))
    ticks = np.arange(31) / 30
    steps = replace(turn("upperarm.l", ticks, 80 * ticks, (0, 0, 1)), interpolation="STEP")
    flight = move("drone-noimp", [0, 1], [(0, 0, 0), (0, 0.5, 0)])
    swell = Channel(first.name, "weights", [0, 1], [[0], [1]])
    clips = (
        replace(idle(), loop=True),
        Clip("spline-loop", (spline, flight, swell), "action", False),
        Clip("RESET", (steps,), "action", False),
        Clip("Start", (turn("head", [0], [30]),), "action", False),
    )
    meshes = (swollen, *figure.meshes[1:], drone, box("Skeleton3D", (1, 0, 0), (1.2, 0.2, 0.2)))
    return replace(figure, name="Armature", skeleton=skeleton, meshes=meshes, clips=clips)


def marathon():
    """A long take with sharp turns, a loop whose keys start late and jump, and a hidden hand."""
    ticks = np.arange(3001) / 15
    take = turn("upperarm.r", ticks, 20 * (np.arange(3001) % 2), (0, 1, 0))
    late = turn("upperarm.l", [1, 8, 8.0001, 9], [0, 0, 60, 60], (0, 0, 1))
    clips = (
        replace(idle(), loop=True),
        Clip("Take", (take,), "action", True),
        Clip("Late", (late, turn("head", [0, 10], [0, 0])), "action", True),
        Clip("Hide", (Channel("hand.r", "scale", [0, 1], np.zeros((2, 3))),), "action", False),
    )
    return replace(biped(), name="marathon", clips=clips)


def blob():
    """No skeleton: only a morph moves."""
    mesh = box("Blob", (0, 0, 0), (1, 1, 1))
    mesh = replace(mesh, morphs=(Morph("swell", mesh.positions * 0.5),))
    swell = Clip("Swell", (Channel("Blob", "weights", [0, 1], [[0], [1]]),))
    return Character("blob", meshes=(mesh,), clips=(swell,))


def hostile():
    """Every name would break a scene, a script or a path that took it as it is."""
    figure = biped()
    names = tuple(name + NASTY if name == "hand.r" else name for name in figure.skeleton.names)
    wave = Clip(
        "Wave" + NASTY,
        (turn("hand.r" + NASTY, [0, 0.3, 0.6], [0, 70, 0]),),
        "action",
        False,
        events=(Event(NASTY, 0.3, {NASTY: NASTY}),),
    )
    first = replace(figure.meshes[0], name=NASTY, material=Material(NASTY))
    return replace(
        figure,
        name="../" + NASTY,
        skeleton=replace(figure.skeleton, names=names),
        meshes=(first, *figure.meshes[1:]),
        clips=(fighter().clip("Idle"), wave),
        sockets=(Socket(NASTY, "hand.r" + NASTY),),
    )


def swatches(color):
    """Unlit cloth in a texture, a factor and vertex colours, beside a box that no tint touches."""
    unlit = Material(extensions={"KHR_materials_unlit": {}})
    boxes = [box(f"cloth{n}", (n - 2, 0, 0), (n - 1.1, 1, 1)) for n in range(4)]
    shades = np.linspace(0.7, 1.2, 32)[:, None, None] * np.full((32, 32, 3), (89, 124, 203))
    image = encode_png(np.dstack([shades, np.full((32, 32), 255)]).astype(np.uint8), "cloth")
    heights = boxes[0].positions[:, 1:2]
    meshes = (
        replace(
            boxes[0],
            uvs=(0.1 + 0.8 * np.hstack([heights, heights]),),
            material=replace(unlit, textures={BASE_COLOR: Texture(image)}, double_sided=True),
        ),
        replace(boxes[1], material=replace(unlit, base_color=(*CLOTH, 1))),
        replace(boxes[2], colors=(np.multiply(CLOTH, 0.8 + 0.4 * heights),), material=unlit),
        replace(boxes[3], name="kept", material=replace(unlit, base_color=(0.1, 0.5, 0.1, 1))),
    )
    return tint(Character("swatches", meshes=meshes), color, keep=["kept"], replace="#597ccb")


def signs():
    """Four squares with no normals, each red on the left and green on the right if shown rightly.

    They take it from a second UV set, a turned texture, a glow, and a map beside a black glow.
    """
    halves = np.zeros((16, 16, 3), np.uint8)
    halves[:, :8, 0] = halves[:, 8:, 1] = 255
    texture = Texture(encode_png(halves, "halves"))
    white = Texture(encode_png(np.full((4, 4, 3), 255, np.uint8), "white"))
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    uvs = corners[:, :2]
    turned = replace(texture, rotation=np.pi / 2)
    looks = {
        "second": ((0 * uvs, uvs), Material(textures={BASE_COLOR: replace(texture, uv_set=1)})),
        "turned": ((uvs[:, ::-1],), Material(textures={BASE_COLOR: turned})),
        "cloth": (
            (uvs,),
            Material("", (0, 0, 0.2, 1), emissive=(1, 1, 0), textures={EMISSIVE: texture}),
        ),
        "dark": ((uvs,), Material(textures={BASE_COLOR: texture, EMISSIVE: white})),
    }
    meshes = tuple(
        Mesh(name, corners + np.array([n - 2, 0, 0]), [(0, 1, 2), (0, 2, 3)], uvs=u, material=m)
        for n, (name, (u, m)) in enumerate(looks.items())
    )
    kept = ["second", "turned", "dark"]
    return tint(Character("signs", meshes=meshes), "#00007c", keep=kept, replace="#00007c")
