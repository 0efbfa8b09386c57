"""Fails unless a figure that the camera follows stays in the middle, in a threaded pipeline."""

import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d.core import GraphicsOutput, Texture, load_prc_file_data

import npckit
from npckit.engines.panda3d import CrowdView
from support import models

load_prc_file_data("", "gl-version 3 2\nwin-size 100 100\naudio-library-name null")
load_prc_file_data("", "threading-model Cull/Draw")
window, picture = ShowBase(windowType="offscreen"), Texture()
window.set_background_color(0, 0, 0, 1)
window.win.add_render_texture(picture, GraphicsOutput.RTM_copy_ram)
crowd = npckit.Crowd(models.soldier())
view = CrowdView(crowd, window.render)
for x in range(10):
    crowd.remove(crowd.alive)
    crowd.spawn(1, position=[(x, 0, 0)])
    crowd.step(0)
    view.update()
    window.camera.set_pos(x, -8, 1)
    window.graphicsEngine.render_frame()
    if x > 4:
        drawn = np.frombuffer(picture.get_ram_image_as("RGB"), np.uint8).reshape(100, 100, 3)
        middle = np.nonzero(drawn.any(axis=-1))[1].mean()
        assert abs(middle - 49.5) < 2, middle
