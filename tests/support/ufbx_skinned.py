"""Saves what ufbx itself skins in each take: python ufbx_skinned.py FILE.fbx OUT.npz

The arrays are [F, V, 3] in metres, on whole frames. A process of its own, as the binding is frail.
"""

import os
import sys

import numpy as np
import ufbx

from npckit.formats.fbx.binding import pin, table

scene = pin(ufbx.load_file(sys.argv[1], target_axes=ufbx.axes_right_handed_y_up))
for element in scene.elements:
    pin(element)
found = {}
for stack in scene.anim_stacks:
    rate = scene.settings.frames_per_second
    times = np.unique(np.linspace(0, (stack.time_end - stack.time_begin) * rate, 7).round()) / rate
    frames = []
    for time in times:
        posed = pin(
            ufbx.evaluate_scene(
                scene, pin(stack.anim), stack.time_begin + time, evaluate_skinning=True
            )
        )
        meshes = [pin(mesh) for mesh in posed.meshes]
        frames.append(np.vstack([table(pin(mesh.skinned_position).values) for mesh in meshes]))
    found[stack.name] = np.array(frames) * scene.settings.unit_meters
    found[f"times of {stack.name}"] = times
np.savez(sys.argv[2], **found)
os._exit(0)
