"""Running Panda3D on a screen of its own, and working out what it should have drawn."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw

from support import needs


@contextmanager
def virtual_screen():
    """Yields a function that runs Python with those arguments, on a fresh Xvfb."""
    command = [needs.xvfb(), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x720x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            number = server.stdout.readline().decode().strip()
            assert number, "Xvfb did not start"
            folders = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
            tests = os.pathsep.join(filter(None, folders))
            own = {"DISPLAY": f":{number}", "LIBGL_ALWAYS_SOFTWARE": "1", "PYTHONPATH": tests}

            def run(*arguments):
                command = [sys.executable, *map(str, arguments)]
                done = subprocess.run(command, env=os.environ | own, capture_output=True, text=True)
                assert done.returncode == 0, done.stderr
                assert "gsg(error)" not in done.stderr, done.stderr

            yield run
        finally:
            server.terminate()


def grab(window):
    """uint8 [height, width, 3]: the next frame of a ShowBase."""
    for _ in range(2):
        window.graphicsEngine.render_frame()
    texture = window.win.get_screenshot()
    rows = np.frombuffer(texture.get_ram_image_as("RGB"), np.uint8)
    return rows.reshape(texture.get_y_size(), texture.get_x_size(), 3)[::-1].copy()


def silhouette(window, view, crowd, *, skinned=True):
    """bool [height, width]: `crowd` and its props, skinned here; or else in the bind pose."""
    lens = window.cam.node().get_lens()
    to_screen = np.array(view.node.get_mat(window.cam) * lens.get_projection_mat())
    size = np.array([window.win.get_x_size(), window.win.get_y_size()])
    # Drawn larger, since Pillow fills every pixel that an edge touches.
    picture = PIL.Image.new("L", tuple(size * 4))
    pen = PIL.ImageDraw.Draw(picture)

    def fill(mesh, matrices):
        points = np.column_stack([mesh.positions, np.ones(len(mesh.positions))])
        points[:, :3] = np.einsum("...ij,...j->...i", matrices, points)
        clip = points @ to_screen
        places = (clip[:, :2] / clip[:, 3:] * (1, -1) + 1) * size * 2
        for corners in places[mesh.triangles].reshape(-1, 6).tolist():
            pen.polygon(corners, fill=255)

    for who in np.flatnonzero(crowd.alive):
        for mesh in crowd.appearances[crowd.appearance[who]].meshes:
            blended = np.einsum("vk,vkij->vij", mesh.weights, crowd.matrices[who, mesh.joints])
            fill(mesh, blended if skinned else crowd.placements(who=who)[0])
    for socket, _, prop, who in crowd.attachments:
        for matrix in crowd.socket(socket, who=who):
            for mesh in prop.meshes:
                fill(mesh, matrix)
    return np.asarray(picture.reduce(4)) > 160


def overlap(a, b):
    """The share of two masks' union that is in both."""
    return (a & b).sum() / (a | b).sum()
