"""The corpus's walks and retargets that the repair is held to, and what makes a repair faithful."""

import numpy as np

from npckit.anatomy.infer import rig_of
from npckit.core import quat
from npckit.core.sampling import sample
from npckit.core.surface import Surface

KAYKIT = "kaykit/animations/Rig_Medium_MovementBasic.glb"
LIBRARY = "humanoids/universal_animation_library/AnimationLibrary_Godot_Standard.gltf"
MAGE = "kaykit/characters/Mage.glb"
YETI = "creatures/quaternius/Yeti.gltf"
WOLF = "creatures/quaternius/Wolf.glb"
FOX = "khronos/Fox/Fox.glb"

WALKS = [
    (KAYKIT, "Walking_A"),
    (LIBRARY, "Walk_Loop"),
    ("khronos/CesiumMan/CesiumMan.glb", "animation_0"),
    (FOX, "Walk"),
    ("creatures/mesh2motion/fox-animations.glb", "Walk"),
    ("creatures/mesh2motion/bird-animations.glb", "Walk"),
    ("creatures/mesh2motion/kaiju-animations.glb", "Walk"),
    (YETI, "Walk"),
    ("creatures/quaternius/Goblin_Male.gltf", "Walk"),
    ("creatures/quaternius/Bull.glb", "Walk"),
    (WOLF, "Walk"),
    ("creatures/quaternius/Triceratops.glb", "Triceratops_Walk"),
    ("creatures/quaternius/Spider.glb", "Spider_Walk"),
    ("humanoids/robot_expressive/RobotExpressive.glb", "Walking"),
    ("creatures/kenney/character-soldier.glb", "walk"),
]

# Model, source, takes.
RETARGETS = [
    (MAGE, "bvh/cmu/02_01.bvh", ["02_01"]),
    (MAGE, "bvh/cmu/12_01.bvh", ["12_01"]),
    (MAGE, "fbx/pab/walk.fbx", ["walk"]),
    (MAGE, "fbx/pab/run.fbx", ["run"]),
    *(
        (model, LIBRARY, ["Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop"])
        for model in (MAGE, YETI, "humanoids/vrm/cool_banana.vrm")
    ),
    ("humanoids/mannequiny/mannequiny-0.3.0.glb", KAYKIT, ["Walking_A", "Running_A"]),
    ("fbx/pab/arnaud.fbx", "fbx/pab/walk.fbx", ["walk"]),
    (FOX, WOLF, ["Idle", "Walk", "Gallop"]),
]


def departure(character, source, repaired):
    """How far a repair is from its source: shares of the height, a ratio, and radians."""
    skeleton, surface = character.skeleton, Surface.of(character)
    anatomy, height = rig_of(character), np.ptp(surface.rest[:, 1])
    # The source less its lead-in, unless the repair has filled that in.
    start = source.lead_in if any("lead-in" in edit for edit in repaired.edits) else 0
    spans = [(source, start, source.duration), (repaired, 0, source.duration - start)]
    poses = [sample(skeleton, clip, np.linspace(a, b, 121)) for clip, a, b in spans]
    vertices = [surface.posed(pose) for pose in poses]
    places = [skeleton.model_matrices(pose)[..., :3, 3] for pose in poses]
    turns = [quat.distance(pose.rotations[:-1], pose.rotations[1:]).max() for pose in poses]
    sways = [np.ptp(each[:, anatomy.pelvis, ::2], axis=0) for each in places]
    stretch = flip = 0.0
    for leg in anatomy.legs:
        line = [*leg.bones, *[leg.foot] * leg.detached]
        bones = [np.diff(each[:, line], axis=1) for each in places]
        lengths = [np.linalg.norm(each, axis=-1) for each in bones]
        stretch = max(stretch, (lengths[1].max(0) - lengths[0].max(0)).max(initial=0) / height)
        if leg.knee is not None and 0 < (knee := line.index(leg.knee)) < len(line) - 1:
            units = [b / n[..., None] for b, n in zip(bones, lengths, strict=True)]
            folds = [np.cross(each[:, knee - 1], each[:, knee]) for each in units]
            hinge = folds[0].mean(axis=0) / np.linalg.norm(folds[0].mean(axis=0))
            flip = max(flip, min(0, (folds[0] @ hinge).min()) - (folds[1] @ hinge).min())
    return {
        "change": np.sqrt(np.mean(np.sum((vertices[1] - vertices[0]) ** 2, axis=-1))) / height,
        "sway": (sways[1] - sways[0]).max() / height,
        "step": turns[1] / max(turns[0], 1e-9),
        "stretch": stretch,
        "flip": flip,
    }


FAITHFUL = {"change": 0.05, "sway": 0.04, "step": 1.25, "stretch": 0.005, "flip": 0.1}
