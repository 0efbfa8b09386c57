"""Plays the example game in a window, and saves what happened: python guards_frames.py FOLDER"""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from support.screens import grab, silhouette

sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "guards"))
import level
from game import Game
from main import Window


def clearances(crowd):
    """[character]: the height of each one's lowest vertex over the ground under it."""
    found = []
    for mesh in crowd.appearances[0].meshes:
        low = mesh.positions[:, 1] < 0.02
        matrices = crowd.matrices[:, mesh.joints[low]]
        blended = np.einsum("vk,cvkij->cvij", mesh.weights[low], matrices)
        points = np.einsum("cvij,vj->cvi", blended[..., :3], mesh.positions[low]) + blended[..., 3]
        found.append(points[..., 1] - level.height(points[..., 0], points[..., 2]))
    return np.hstack(found).min(axis=1)


folder = Path(sys.argv[1])
game, stiff = Game(folder), Game(folder)
stiff.guards.ik.set_ground(None)
window, facts = Window(game), {"soles": [], "stiff_soles": [], "heights": []}
for _ in range(300):
    game.step(1 / 60)
    stiff.step(1 / 60)
    facts["soles"].append(clearances(game.guards))
    facts["stiff_soles"].append(clearances(stiff.guards))
    facts["heights"].append(game.guards.positions[:, 1].copy())

crowds = game.guards, game.thief
for name in ("skinned", "unskinned"):
    masks = [silhouette(window, window.view, each, skinned=name == "skinned") for each in crowds]
    facts[name] = masks[0] | masks[1]
for crowd in crowds:
    crowd.set_display(visible=False)
window.view.update()
facts["empty"] = grab(window)
for crowd in crowds:
    crowd.set_display(visible=True)

for _ in range(1200):
    if game.blows:
        break
    game.step(1 / 60)
window.messenger.send("space")
window.play(SimpleNamespace(cont=None))
facts["blows"] = game.blows
facts["log"] = [f"{entry.old} {entry.event} {entry.new}" for entry in game.minds.log()]
np.savez(folder / "facts.npz", **facts)
