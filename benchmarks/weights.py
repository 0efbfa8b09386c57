"""Automatic weights against artists' weights: python benchmarks/weights.py

A character's figure is the mean distance between its welded vertices under the two skins, over 31
frames of its walk, as a percentage of its height. Rigid props are left out. It is measured twice:
with every weight stripped, and told which joints the artist used, as Blender is by its deform
flags. Exits with 1 if a target is missed.
"""

import sys
from dataclasses import replace

import harness
import numpy as np

import npckit
from npckit.core.surface import Surface
from npckit.core.topology import Topology
from npckit.motion.copy import copy_clip
from npckit.rigging.weights import auto_weights

KAYKIT = "kaykit/animations/Rig_Medium_MovementBasic.glb"
LIBRARY = "humanoids/universal_animation_library/AnimationLibrary_Godot_Standard.gltf"
CARROT = "static/unirig/tripo_carrot.fbx"

# A file, its clip, and the clip's file if that is another. The constants were tuned on these.
TUNED = [
    (KAYKIT, "Walking_A"),
    ("kaykit/animations/Rig_Large_MovementBasic.glb", "Walking_A"),
    *((f"kaykit/characters/{n}.glb", "Walking_A", KAYKIT) for n in ("Rogue", "Mage", "Knight")),
    (LIBRARY, "Walk_Loop"),
    ("humanoids/mannequiny/mannequiny-0.3.0.glb", "walk"),
    ("khronos/CesiumMan/CesiumMan.glb", None),
    ("khronos/Fox/Fox.glb", "Walk"),
    *((f"creatures/mesh2motion/{n}-animations.glb", "Walk") for n in ("fox", "bird", "kaiju")),
    *((f"creatures/quaternius/{n}.gltf", "Walk") for n in ("Yeti", "Goblin_Male", "Dino")),
    *((f"creatures/quaternius/{n}.glb", "Walk") for n in ("Wolf", "Bull")),
    *(
        (f"creatures/quaternius/{n}.glb", f"{n}_Walk")
        for n in ("Spider", "Velociraptor", "Triceratops", "Snake")
    ),
    ("creatures/quaternius/Frog.glb", "Frog_Idle"),
    ("creatures/turtle/turtle.glb", None),
]
HELD_OUT = [
    ("kaykit/characters/Ranger.glb", "Walking_A", KAYKIT),
    (harness.KNIGHT, "Walking_A"),
    ("khronos/RiggedFigure/RiggedFigure.glb", None),
    *((f"creatures/quaternius/{n}.gltf", "Walk") for n in ("Birb", "Chicken")),
    ("creatures/quaternius/Pigeon.gltf", "Fast_Flying"),
    ("creatures/quaternius/Character.glb", "Walk"),
    ("creatures/kenney/character-soldier.glb", "walk"),
    ("fbx/quaternius/Chick.fbx", None),
    ("fbx/quaternius/Skeleton.fbx", "Skeleton_Running"),
    ("fbx/ufbx/maya_kenney_character_7700_binary.fbx", None),
]


def distances(file, clip_name, clip_file=None):
    """The character's two figures: stripped, and told its deforming joints."""
    artist = npckit.load(harness.model(file))
    artist = replace(artist, meshes=tuple(mesh for mesh in artist.meshes if not mesh.rigid))
    source = npckit.load(harness.model(clip_file)) if clip_file else artist
    clip = source.clip(clip_name) if clip_name else source.clips[0]
    clip = copy_clip(source, clip, artist) if clip_file else clip
    times = np.linspace(0, clip.duration, 31)
    welded = np.unique(Topology.of(artist.meshes).vertices, return_index=True)[1]
    surface = Surface.of(artist).subset(welded)
    wanted, height = surface.vertices(clip, times), np.ptp(surface.rest[:, 1])
    bare = tuple(replace(mesh, joints=None, weights=None) for mesh in artist.meshes)
    figures = []
    for character in (replace(artist, meshes=bare), artist):
        ours = Surface.of(auto_weights(character)).subset(welded).vertices(clip, times)
        figures.append(100 * np.linalg.norm(ours - wanted, axis=2).mean() / height)
    print(f"  {file.rsplit('/')[-1]:<46}{figures[0]:>9.3f}{figures[1]:>9.3f}", flush=True)
    return figures


def main():
    figures = harness.Figures()
    for title, cases, targets in (
        ("tuned on", TUNED, (0.11, 0.25, 1.0)),
        ("held out", HELD_OUT, (None, None, None)),
    ):
        print(f"{f'{len(cases)} characters, {title}':<48}{'stripped':>9}{'told':>9}")
        table = np.array([distances(*case) for case in cases])
        for name, column in zip(("stripped", "told"), table.T, strict=True):
            summary = {"median": np.median(column), "mean": column.mean(), "worst": column.max()}
            for (measure, value), target in zip(summary.items(), targets, strict=True):
                figures.show(f"{name}, {measure}", value, "%", most=target)
    carrot = npckit.load(harness.model(CARROT))
    seconds, _ = harness.best(lambda: auto_weights(carrot), 3)
    figures.show(f"weights for {carrot.triangle_count:,} triangles", seconds, "s")
    return int(figures.missed)


if __name__ == "__main__":
    sys.exit(main())
