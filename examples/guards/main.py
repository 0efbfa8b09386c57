"""Guards patrol hills and stairs, and chase a thief: python examples/guards/main.py

The arrow keys take the thief off her route and steer her, and the space bar strikes back.
"""

import argparse
import sys
from pathlib import Path

from game import Game, make_models

# First, since it says what to install if Panda3D is missing.
from npckit.engines.panda3d import CrowdView

# isort: split
from direct.showbase.ShowBase import ShowBase
from panda3d.core import ClockObject, Filename, KeyboardButton, load_prc_file_data


class Window(ShowBase):
    def __init__(self, game, *, offscreen=False):
        # macOS gives the OpenGL that the shaders need only when asked for it.
        load_prc_file_data("", "gl-version 3 2\nwin-size 1280 720\naudio-library-name null")
        super().__init__(windowType="offscreen" if offscreen else "onscreen")
        self.game, self.view = game, CrowdView(game.world, self.render)
        self._steered = False
        self.set_background_color(0.62, 0.76, 0.9, 1)
        self.disable_mouse()
        # Relative to the view's node, places are npckit's: +Y is up.
        self.camera.set_pos(self.view.node, 3.5, 6.0, 12.5)
        self.camera.look_at(self.render.get_relative_point(self.view.node, (0, 0.3, 1.5)))
        self.camLens.set_min_fov(36)
        self.accept("space", game.strike_back)
        self.accept("escape", sys.exit)

    def play(self, task):
        down, keys = self.mouseWatcherNode.is_button_down, KeyboardButton
        steering = (down(keys.right()) - down(keys.left()), down(keys.down()) - down(keys.up()))
        self._steered |= any(steering)
        dt = min(ClockObject.get_global_clock().dt, 0.1)
        self.game.step(dt, steering if self._steered else None)
        self.view.update()
        return task.cont

    def photograph(self, path):
        self.view.update()
        for _ in range(2):
            self.graphicsEngine.render_frame()
        if not self.win.save_screenshot(Filename.from_os_specific(str(path.absolute()))):
            sys.exit(f"cannot write {path}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, default=Path("npckit-demo"), help="their folder")
    parser.add_argument("--screenshot", type=Path, help="play unseen, save a picture and stop")
    parser.add_argument("--seconds", type=float, default=5, help="to play before the picture")
    options = parser.parse_args()
    make_models(options.models)
    game = Game(options.models)
    window = Window(game, offscreen=bool(options.screenshot))
    if options.screenshot:
        for _ in range(round(options.seconds * 60)):
            game.step(1 / 60)
        window.photograph(options.screenshot)
    else:
        window.task_mgr.add(window.play, "play")
        window.run()


if __name__ == "__main__":
    main()
