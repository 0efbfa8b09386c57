"""How far fitted joints lie from an artist's: python benchmarks/skeletons.py

Each rigged character of the corpus is stripped to its mesh at rest and fitted with no profile and
no markers. Distances are in per cent of its height. Exits with 1 if one is refused, or if the fit
finds another number of legs than the artist rigged.
"""

import sys

import harness
import numpy as np

import npckit
from npckit.anatomy.infer import rig_of
from npckit.core import quat
from npckit.core.bind import at_rest
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.topology import join
from npckit.core.transform import transform
from npckit.rigging.fit import fit_skeleton

# The rules were written while looking at these.
TUNED = (
    "creatures/quaternius/Yeti.gltf",
    "creatures/quaternius/Birb.gltf",
    "creatures/quaternius/Dino.gltf",
    "creatures/quaternius/Bull.glb",
    "creatures/quaternius/Triceratops.glb",
    "creatures/quaternius/Velociraptor.glb",
    "creatures/mesh2motion/bird-animations.glb",
    "creatures/mesh2motion/fox-animations.glb",
    "creatures/mesh2motion/fox-panda.glb",
    "creatures/mesh2motion/kaiju-animations.glb",
    "humanoids/mesh2motion/human-male.glb",
    "humanoids/mesh2motion/human-zombie.glb",
    "humanoids/valid/Asian_F_1_Casual.glb",
    "humanoids/vrm/cool_banana.vrm",
    "kaykit/characters/Knight.glb",
    "kaykit/characters/Mage.glb",
    "khronos/CesiumMan/CesiumMan.glb",
    "creatures/quaternius/Character.glb",
    "fbx/quaternius/Skeleton.fbx",
    "humanoids/mannequiny/mannequiny-0.3.0.glb",
    "humanoids/robot_expressive/RobotExpressive.glb",
)
# No rule was set by these. Keep it so, or move them to the list above.
UNTUNED = (
    "creatures/mesh2motion/bird-eagle.glb",
    "creatures/quaternius/Goblin_Male.gltf",
    "creatures/quaternius/Wolf.glb",
    "fbx/pab/arnaud.fbx",
    "humanoids/quaternius_modular/Adventurer.glb",
    "humanoids/quaternius_modular/Farmer.glb",
    "kaykit/animations/Rig_Large_MovementBasic.glb",
    "kaykit/characters/Ranger.glb",
    "kaykit/characters/Rogue.glb",
    "khronos/Fox/Fox.glb",
    "khronos/RiggedFigure/RiggedFigure.glb",
)
PARTS = ("head", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")


def stood(character):
    """`character` one metre high, on the ground and facing +Z, and the same with no rig."""
    x, _, z = rig_of(character).front
    quarters = round(np.arctan2(x, z) / (np.pi / 2))
    character = transform(character, rotation=quat.from_yaw(-quarters * np.pi / 2))
    heights = join([at_rest(mesh, character.skeleton) for mesh in character.meshes])[0][:, 1]
    scale = 1 / np.ptp(heights)
    character = transform(character, scale=scale, translation=[0, -heights.min() * scale, 0])
    meshes = tuple(at_rest(mesh, character.skeleton) for mesh in character.meshes)
    return character, Character(character.name, meshes=meshes)


def landmarks(character):
    """The places of the joints that two rigs can be expected to share, by part, side and order."""
    body = rig_of(character)
    joints = {("head",): body.head}
    for arm in body.arms:
        for part, joint in zip(PARTS[1:4], (arm.shoulder, arm.elbow, arm.hand), strict=True):
            joints[part, arm.side, arm.order] = joint
    for leg in body.legs:
        for part, joint in zip(PARTS[4:], (leg.hip, leg.knee, leg.foot), strict=True):
            joints[part, leg.side, leg.order] = joint
    places = character.skeleton.rest_positions
    return {key: places[joint] for key, joint in joints.items() if joint is not None}


def measure(file):
    """Print a row for `file`. Returns its mean distance, or None for a failure, and the seconds."""
    rigged, bare = stood(npckit.load(file))
    try:
        seconds, fitted = harness.best(lambda: fit_skeleton(bare), 1)
    except NpckitError as error:
        print(f"{file.stem:<26}{error.cause}")
        return None, 0
    theirs, ours = landmarks(rigged), landmarks(fitted)
    gaps = {key: 100 * np.linalg.norm(ours[key] - theirs[key]) for key in theirs if key in ours}
    parts = [[gap for key, gap in gaps.items() if key[0] == part] for part in PARTS]
    cells = "".join(f"{np.mean(part):9.1f}" if part else f"{'-':>9}" for part in parts)
    mean = np.mean(list(gaps.values()))
    agreed = len(rig_of(rigged).legs) == len(rig_of(fitted).legs)
    remarks = "" if agreed else "  OTHER LEGS"
    if any(note.id == "unseen_limbs" for note in fitted.notes):
        remarks += "  limbs by proportion"
    print(f"{file.stem:<26}{fitted.profile:<17}{cells}{mean:9.1f}{remarks}")
    return mean if agreed else None, seconds


def main():
    corpus, figures = harness.model(""), harness.Figures()
    for name, files in (("tuned", TUNED), ("untuned", UNTUNED)):
        print(f"\n{name:<43}" + "".join(f"{part:>9}" for part in (*PARTS, "mean")))
        means, seconds = zip(*(measure(corpus / file) for file in files), strict=True)
        fitted = [mean for mean in means if mean is not None]
        figures.show("fitted, with as many legs as the artist's", len(fitted), "", least=len(files))
        figures.show("mean distance of a character's joints, median", np.median(fitted), "%")
        figures.show("  worst", max(fitted), "%")
        figures.show("slowest fit", max(seconds), "s")
    return int(figures.missed)


if __name__ == "__main__":
    sys.exit(main())
