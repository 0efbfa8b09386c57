"""Automatic weights against artists' weights: python benchmarks/weights.py

A character's figure is the mean distance between its welded vertices under the two skins, over 31
frames of its walk, as a percentage of its height. Rigid props are left out. It is measured twice:
with every weight stripped, and told which joints the artist used, as Blender is by its deform
flags. The costs of `rig` come first. Exits with 1 if a target is missed.
"""

import sys
import tempfile
import tomllib
from dataclasses import replace
from pathlib import Path

import harness
import igl
import numpy as np

import npckit
from npckit.core.mesh import Mesh
from npckit.core.surface import Surface
from npckit.core.topology import Topology
from npckit.motion.copy import copy_clip, copy_obstacle
from npckit.rigging.weights import auto_weights

KAYKIT = "kaykit/animations/Rig_Medium_MovementBasic.glb"
LIBRARY = "humanoids/universal_animation_library/AnimationLibrary_Godot_Standard.gltf"
LIGHT = "humanoids/mesh2motion/human-male.glb"
DENSE = "humanoids/quaternius_modular/Adventurer.glb"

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
MORE_TUNED = [
    *((f"creatures/mesh2motion/{n}-animations.glb", "Walk") for n in ("dragon", "horse")),
    ("creatures/mesh2motion/shark-animations.glb", "Swim Horizontal"),
    ("unusual/spider-animations.glb", "Walk"),
    ("unusual/George.glb", "Walk"),
    *(
        (f"humanoids/{file}", "Walk_Loop", LIBRARY)
        for file in (
            "quaternius_modular/Adventurer.glb",
            "quaternius_modular/Formal_Woman.glb",
            "quaternius_modular/King.glb",
            "quaternius_modular/Worker.glb",
            "mesh2motion/human-male.glb",
            "valid/Asian_F_1_Casual.glb",
            "vrm/cool_banana.vrm",
        )
    ),
    ("creatures/quaternius/Ghost.gltf", "Fast_Flying"),
    ("creatures/quaternius/Manta_ray.glb", None),
    ("creatures/quaternius/Rat.glb", "Rat_Walk"),
    ("fbx/quaternius/Dragon.fbx", "Dragon_Flying"),
    ("fbx/pab/arnaud.fbx", "Walk_Loop", LIBRARY),
    *((f"ogre/{n.lower()}/{n}.mesh", "Walk") for n in ("Knight", "Kobold", "Rat")),
    *((f"gecko/{n}/{n}.geo.json", "walk") for n in ("ysm_boy", "marid")),
    *((f"gecko/{n}/{n}.geo.json", "move.walk") for n in ("gremlin", "parasite")),
]
# Only their totals are shown, so that they set no rule.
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
MORE_HELD_OUT = [
    ("fbx/quaternius/Pug.fbx", "Jump"),
    ("fbx/quaternius/Slime.fbx", "Slime_Walk"),
    ("humanoids/robot_expressive/RobotExpressive.glb", "Walking"),
    ("unusual/Godette.vrm", "Walk_Loop", LIBRARY),
    ("unusual/Bat.fbx", "Bat_Flying"),
    ("unusual/Wasp.fbx", "Wasp_Flying"),
    ("creatures/quaternius/Squidle.gltf", "Fast_Flying"),
    ("creatures/quaternius/Fish1.glb", None),
    ("ogre/small_spider/SmallSpider.mesh", "Walk"),
    ("ogre/goblin/Goblin.mesh", "Walk"),
    ("ogre/sinbad/Sinbad.mesh", "RunBase"),
    ("gecko/afrit/afrit.geo.json", "walk"),
    ("gecko/phoenix/phoenix.geo.json", "animation.phoenix.move"),
]


def case(file, clip_name, clip_file=None):
    """The artist's character without its rigid props, and the clip that it is measured in."""
    artist = npckit.load(harness.model(file))
    artist = replace(artist, meshes=tuple(mesh for mesh in artist.meshes if not mesh.rigid))
    source = npckit.load(harness.model(clip_file)) if clip_file else artist
    clip = source.clip(clip_name) if clip_name else source.clips[0]
    if clip_file and copy_obstacle(source, clip, artist):
        clip = npckit.merge(artist, source, clips=[clip_name], fix=False).clip(clip_name)
    elif clip_file:
        clip = copy_clip(source, clip, artist)
    return artist, clip


def distances(artist, clip):
    """The character's two figures: stripped, and told its deforming joints."""
    times = np.linspace(0, clip.duration, 31)
    welded = np.unique(Topology.of(artist.meshes).vertices, return_index=True)[1]
    surface = Surface.of(artist).subset(welded)
    wanted, height = surface.vertices(clip, times), np.ptp(surface.rest[:, 1])
    bare = tuple(replace(mesh, joints=None, weights=None) for mesh in artist.meshes)
    figures = []
    for character in (replace(artist, meshes=bare, rig=None), artist):
        ours = Surface.of(auto_weights(character)).subset(welded).vertices(clip, times)
        figures.append(100 * np.linalg.norm(ours - wanted, axis=2).mean() / height)
    return figures


def measured(cases, *, listed):
    """The figures [N, 2] of `cases`. Those that are held out are not `listed` one by one.

    Nor are those that skeletons.toml sets aside.
    """
    parts = tomllib.loads(Path(__file__).with_name("skeletons.toml").read_text(encoding="utf-8"))
    aside = {row["file"] for row in parts["aside"]}
    table = np.array([distances(*case(*each)) for each in cases])
    for each, (stripped, told) in zip(cases, table, strict=True) if listed else ():
        if each[0] not in aside:
            print(f"  {each[0].rsplit('/')[-1]:<46}{stripped:>9.3f}{told:>9.3f}", flush=True)
    return table


def subdivided(character, count):
    """The bare surface of `character`, with triangles quartered until there are about `count`."""
    shape = Topology.of(character.meshes)
    times = round(np.log(count / len(shape.triangles)) / np.log(4))
    mesh = Mesh("Body", *igl.upsample(shape.positions, shape.triangles, times))
    return npckit.Character(character.name, meshes=(mesh,))


def costs(figures):
    """Show what weights and the whole of `rig` cost, on a light mesh and on a dense one."""
    light = npckit.rig(harness.model(LIGHT))
    seconds, _ = harness.best(lambda: auto_weights(light), 3)
    figures.show(f"weights for {light.triangle_count:,} triangles", seconds, "s", most=0.6)
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "dense.glb"), Path(folder, "rigged.glb")
        cost = harness.command("rig", harness.model(LIGHT), "-o", output, repeats=3)
        figures.show("npckit rig on them", cost.seconds, "s", most=3)
        dense = subdivided(npckit.load(harness.model(DENSE)), 500_000)
        npckit.save(dense, source)
        cost = harness.python("-m", "npckit", "rig", source, "-o", output)
        if cost.status:
            sys.exit("the dense mesh was not rigged")
    figures.show(f"npckit rig on {dense.triangle_count:,} triangles", cost.seconds, "s")
    figures.show("its peak memory", cost.megabytes, "MB", most=1500)


def main():
    figures = harness.Figures()
    costs(figures)
    print(f"{'':<48}{'stripped':>9}{'told':>9}")
    tuned = measured(TUNED + MORE_TUNED, listed=True)
    held_out = measured(HELD_OUT + MORE_HELD_OUT, listed=False)
    for title, table, targets in (
        ("tuned on first", tuned[: len(TUNED)], (0.11, 0.25, 1.0)),
        ("tuned on", tuned, (None, None, None)),
        ("held out first", held_out[: len(HELD_OUT)], (0.09, None, None)),
        ("held out", held_out, (None, None, None)),
    ):
        print(f"{len(table)} characters, {title}")
        for name, column in zip(("stripped", "told"), table.T, strict=True):
            summary = {"median": np.median(column), "mean": column.mean(), "worst": column.max()}
            for (measure, value), target in zip(summary.items(), targets, strict=True):
                figures.show(f"  {name}, {measure}", value, "%", most=target)
    return int(figures.missed)


if __name__ == "__main__":
    sys.exit(main())
