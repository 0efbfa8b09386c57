"""Draws a small world in several states, and saves the frames: python panda_frames.py FOLDER"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d.core import load_prc_file_data

import npckit
from npckit.engines.panda3d import CrowdView
from npckit.mesh.tint import tint
from support import models, skins
from support.screens import grab, silhouette

folder = Path(sys.argv[1])
load_prc_file_data("", "gl-version 3 2\nwin-size 480 240\naudio-library-name null")
window = ShowBase(windowType="offscreen")
window.set_background_color(0, 0, 0, 1)
window.camera.set_pos(0, -7, 1.1)
window.camLens.set_fov(44, 22.8)
npckit.save(models.soldier(), folder / "soldier.glb")
npckit.save(models.sword(), folder / "sword.glb")
world = npckit.World(folder, release_after=0)
view, frames = CrowdView(world, window.render), {}


def take(name):
    world.step(0)
    view.update()
    frames[name] = grab(window)
    nodes = view.node.find_all_matches("**/+GeomNode")
    frames[f"{name}_draws"] = sum(not node.is_hidden() for node in nodes)


crowd = world.crowd("soldier")
crowd.spawn(2, position=[(-1.4, 0, 0), (1.4, 0, 0)], heading=[0.9, -0.7], clip="Walk", phase=0.05)
take("plain")
frames["skinned"] = silhouette(window, view, crowd)
frames["unskinned"] = silhouette(window, view, crowd, skinned=False)
settings = {"outline": "#f00", "highlight": 1, "alpha": 0.25, "visible": False, "tint": "#f00"}
plain = crowd.save()
for name, value in settings.items():
    crowd.set_display(**{name: value}, who=0)
    take(name)
    crowd.restore(plain)
crowd.attach("hand", "sword", who=0)
crowd.attach("above", "sword", who=1)
take("armed")
frames["armed_skinned"] = silhouette(window, view, crowd)
crowd.restore(plain)
crowd.remove(0)
crowd.add_appearance(models.biped())
places = [(x, 0, -8) for x in np.linspace(-5, 5, 30)]
crowd.spawn(30, position=places, scale=0.4, appearance=np.arange(30) % 2)
take("many")
frames["many_skinned"] = silhouette(window, view, crowd)
crowd.remove(crowd.alive)
soft = skins.softened(models.biped(), spread=0.85)
sheets = npckit.Material(double_sided=True)  # so soft a skin turns inside out
soft = replace(soft, meshes=tuple(replace(mesh, material=sheets) for mesh in soft.meshes))
for name, figure in (("eight", soft), ("four", skins.heaviest(soft))):
    crowd.spawn(1, heading=1.5, clip="Walk", appearance=crowd.add_appearance(figure))
    take(name)
    frames[f"{name}_skinned"] = silhouette(window, view, crowd)
    crowd.remove(crowd.alive)
# One with no mask, and one whose mask lies on a plain colour.
figure = models.biped()
shirt = replace(figure.meshes[1], material=npckit.Material("shirt", (0.1, 0.4, 0.1, 1)))
dressed = replace(figure, meshes=(figure.meshes[0], shirt, *figure.meshes[2:]))
looks = [crowd.add_appearance(each) for each in (figure, tint(dressed, "#0f0", replace="#59aa59"))]
crowd.spawn(2, position=[(-1.4, 0, 0), (1.4, 0, 0)], appearance=looks)
take("undyed")
crowd.set_display(tint="#f00")
take("dyed")
crowd.remove(crowd.alive)
take("released")
np.savez(folder / "frames.npz", **frames)
