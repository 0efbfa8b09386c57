"""FBX's rarer ways to move a vertex, against ufbx's own evaluation of the same file."""

import json
import subprocess
import sys

import numpy as np

from npckit.core.surface import Surface
from npckit.formats.registry import as_written
from support.texts import Fbx, array, layer

TIMES = [0, 0.125, 0.375, 0.5, 0.875, 1]  # on frames
# In a process of its own, and never freeing, for the reason that `fbx.binding` gives.
EVALUATE = """
import json, os, sys, numpy as np, ufbx
from npckit.formats.fbx.binding import matrix, pin, table
def held(scene):
    [pin(element) for element in pin(scene).elements]
    return scene
file, frames = held(ufbx.load_memory(sys.stdin.buffer.read())), []
for time in json.loads(sys.argv[1]):
    scene = held(ufbx.evaluate_scene(file, file.anim_stacks[0].anim, time, evaluate_skinning=True))
    frames.append([])
    for node in (node for node in scene.nodes if node.mesh is not None):
        move = matrix(node.geometry_to_world) if node.mesh.skinned_is_local else np.eye(4)
        points = table(node.mesh.skinned_position.values)
        frames[-1] += ((points @ move[:3, :3].T + move[:3, 3]) / 100).tolist()
print(json.dumps(frames), flush=True)
os._exit(0)
"""


def miss(file, character):
    """Metres from the worst vertex to the nearest of the other side's, at any of `TIMES`."""
    command = [sys.executable, "-c", EVALUATE, json.dumps(TIMES)]
    theirs = np.array(json.loads(subprocess.check_output(command, input=str(file).encode())))
    written = as_written(character)
    ours = Surface.of(written).vertices(written.clips[0], TIMES)
    apart = np.linalg.norm(ours[:, :, None] - theirs[:, None], axis=-1)
    return max(apart.min(axis=1).max(), apart.min(axis=2).max())


def said(character):
    return " ".join(note.message for note in character.notes)


def slider(file, geometry, stops, shapes, **properties):
    """`shapes` are each {vertex: offset along Z}."""
    deformer = file.add("Deformer", "shapes", "BlendShape", to=geometry)
    body = array("FullWeights", stops)
    channel = file.add("Deformer", "Bend", "BlendShapeChannel", body, to=deformer, **properties)
    for shape in shapes:
        body = array("Indexes", list(shape))
        body += array("Vertices", [(0, 0, z) for z in shape.values()])
        file.add("Geometry", "bend", "Shape", body, to=channel)
    return channel


def test_pivots_geometry_transforms_instances_and_each_kind_of_inheritance(read):
    file = Fbx()
    take = file.take("Turn", 0, 1)
    pivots = {"RotationPivot": (10, 20, 0), "ScalingPivot": (0, 5, 30), "RotationOffset": (1, 2, 3)}
    pivots |= {"PreRotation": (10, 40, 0), "PostRotation": (0, 15, 70), "RotationActive": 1}
    shape = {"GeometricRotation": (0, 30, 5), "GeometricScaling": (-1, 2, 1)}
    for inherit, scale in enumerate([(2, 2, 2), (2, 1, 0.5), (3, 3, 3)]):
        top, geometry = file.mesh(
            f"Top{inherit}", RotationOrder=2 * inherit, Lcl_Scaling=scale, **pivots, **shape
        )
        own = {"InheritType": inherit, "Lcl_Rotation": (20, 0, 35), "Lcl_Translation": (90, 0, 0)}
        copy = file.node(f"Copy{inherit}", "Mesh", to=top, GeometricTranslation=(0, 0, 40), **own)
        file.link(geometry, copy)
        file.curve(take, top, "Lcl Rotation", "Y", {0: 0, 1: 270})
    assert miss(file, read(file)) < 1e-4


def test_the_one_pivot_that_the_library_loses_is_warned_of(read):
    file = Fbx()
    top, _ = file.mesh("Top", ScalingPivot=(0, 0, 30), Lcl_Scaling=(2, 1, 0.5))
    file.mesh("Child", to=top, InheritType=2)
    assert '"Top" is scaled about its origin' in said(read(file))


def test_a_slider_goes_on_past_its_last_in_between_and_below_zero(read):
    file = Fbx()
    take = file.take("Bend", 0, 1)
    for name, stops in (("Up", [40, 100]), ("Both", [-50, 100])):
        _, geometry = file.mesh(name, Lcl_Translation=(200 * len(name), 0, 0))
        channel = slider(file, geometry, stops, [{0: 30}, {0: -20, 1: 50}], DeformPercent=0)
        file.curve(take, channel, "DeformPercent", "DeformPercent", {0: -80, 1: 150})
    assert miss(file, read(file)) < 1e-4


def test_a_curve_that_repeats_after_its_keys_is_played_to_the_end_of_the_take(read):
    file = Fbx()
    take = file.take("Bob", 0, 1)
    for index, (end, kind) in enumerate(
        [("Post", "R"), ("Post", "M"), ("Pre", "K"), ("Post", "A")]
    ):
        node, geometry = file.mesh(f"Box{index}", Lcl_Translation=(0, 0, 0))
        channel = slider(file, geometry, [100], [{0: 30 * index}], DeformPercent=0)
        for curve in ((node, "Lcl Translation", "Y"), (channel, "DeformPercent", "DeformPercent")):
            file.curve(take, *curve, {0.2: 0, 0.3: 50 + 20 * index, 0.44: 20})
            beyond = f"{end}-Extrapolation: {{\nType: {kind}\nRepetition: -1\n}}\n"
            file.objects[-1] = file.objects[-1].removesuffix("}\n") + beyond + "}\n"
    assert miss(file, read(file)) < 1e-4


def test_a_hole_is_left_open_and_a_hidden_mesh_is_named(read):
    file = Fbx()
    hole = layer("Hole", "ByPolygon", array("Hole", [0, 1]))
    file.mesh("Mask", faces=[(0, 1, 2), (0, 2, 3)], layers=hole, Visibility=0)
    character = read(file)
    assert len(character.meshes[0].triangles) == 1
    assert '"Mask" is hidden' in said(character)


def test_a_shape_is_scaled_by_the_vertex_weights_that_blender_writes(read):
    file = Fbx()
    _, geometry = file.mesh("Face")
    slider(file, geometry, [100, 25], [{0: 100, 1: 100}], DeformPercent=100)
    text = str(file).replace(
        "7400\n", '7400\nCreator: "Blender (stable FBX IO) - 4.2.0 - 5.12.0"\n'
    )
    depths = Surface.of(read(text)).vertices(None, 0)[0, :, 2]
    np.testing.assert_allclose(sorted(depths), [0, 0, 0.25, 1], atol=1e-6)
