"""How far vertices move when a skin is cut to four weights: the heaviest, or the fitted.

python benchmarks/influences.py   (needs NPCKIT_CORPUS)
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

import npckit
from npckit.core.character import Character
from npckit.core.surface import Surface
from npckit.core.weight_fit import limit_influences
from npckit.core.weights import tidy

FILES = [
    *(f"fbx/quaternius/{name}.fbx" for name in ("Dragon", "Pug", "Slime", "Triceratops")),
    *("unusual/Bat.fbx", "unusual/Wasp.fbx", "ogre/rat/Rat.mesh", "ogre/sinbad/Sinbad.mesh"),
]


def heaviest(character: Character) -> Character:
    meshes = []
    for mesh in character.meshes:
        joints, weights = tidy(mesh.joints[:, :4], mesh.weights[:, :4])
        meshes.append(replace(mesh, joints=joints, weights=weights))
    return replace(character, meshes=tuple(meshes))


def shifts(character: Character, cut: Character) -> str:
    """Give the RMS and the largest shift in mm, of the vertices that had over four joints."""
    whole = Surface.of(character)
    changed = np.flatnonzero(whole.weights[:, 4])
    old, new = whole.subset(changed), Surface.of(cut).subset(changed)
    moves = [old.vertices(c, c.even_times()) - new.vertices(c, c.even_times()) for c in cut.clips]
    lengths = np.linalg.norm(np.concatenate(moves), axis=-1) * 1000
    return f"{np.sqrt(np.mean(lengths**2)):.1f}, {lengths.max():.0f}"


def main() -> None:
    print("| model | height | heaviest | fitted |")
    for name in FILES:
        character = npckit.load(Path(os.environ["NPCKIT_CORPUS"], name))
        height = np.ptp(Surface.of(character).rest[:, 1])
        cuts = (heaviest(character), limit_influences(character, 4))
        figures = " | ".join(shifts(character, cut) for cut in cuts)
        print(f"| {Path(name).stem} | {height:.1f} m | {figures} |")


if __name__ == "__main__":
    main()
