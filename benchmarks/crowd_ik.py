"""What IK adds to a crowd's whole step: python benchmarks/crowd_ik.py [FILE]

Exits with 1 if the target is missed. The game is that of `crowd.py`, with its characters moving.
"""

import sys
import time

import harness
import numpy as np
from crowd import DT, Game, knight

from npckit.runtime import GroundMesh, HeightField

COUNT, HALF = 2_000, 80


def hills(x, z):
    """Slopes of up to 25 degrees."""
    return 3.7 * np.sin(x / 8) * np.cos(z / 8)


def field(height, spacing):
    line = np.arange(-HALF, HALF + spacing, spacing)
    return HeightField(height(*np.meshgrid(line, line)), spacing=spacing, origin=(-HALF, -HALF))


def mesh(x, y, z):
    """From grids of coordinates."""
    ids = np.arange(x.size).reshape(x.shape)
    a, b, c, d = (part.ravel() for part in (ids[:-1, :-1], ids[:-1, 1:], ids[1:, :-1], ids[1:, 1:]))
    triangles = np.vstack([np.column_stack([a, c, b]), np.column_stack([b, c, d])])
    return GroundMesh(np.stack([x, y, z], axis=-1).reshape(-1, 3), triangles)


def stairs(x, z):
    return 0.15 * np.floor(z / 0.3)


def flight():
    steps = np.repeat(np.arange(-300, 300), 2)
    x, z = np.meshgrid([-HALF, HALF], 0.3 * (steps + np.arange(len(steps)) % 2))
    return mesh(x, 0.15 * steps[:, None] + 0 * x, z)


class Hike(Game):
    """The same game on ground of the given `height`."""

    def __init__(self, character, height, ground=None, **settings):
        self.height = height
        super().__init__(character, COUNT)
        if ground:
            self.crowd.ik.set_ground(ground)
            self.crowd.ik.configure(settings)

    def play(self, steps, clock=time.thread_time):
        crowd, spent = self.crowd, 0
        for _ in range(steps):
            x = crowd.positions[:, 0] + np.sin(crowd.headings) * DT
            z = crowd.positions[:, 2] + np.cos(crowd.headings) * DT
            crowd.place(np.column_stack([x, self.height(x, z), z]))
            spent += super().play(1, clock)
        return spent / steps


def main():
    character, figures = knight(harness.model()), harness.Figures()
    x, z = np.meshgrid(*[np.arange(-HALF, HALF + 1.0)] * 2)
    smooth = field(hills, 0.5)
    games = {
        "no IK": Hike(character, hills),
        "hills, a height field": Hike(character, hills, smooth),
        "hills, a height field, rays at 5 Hz": Hike(character, hills, smooth, ray_rate=5),
        "hills, a height field, feet locked": Hike(character, hills, smooth, foot_lock=0.35),
        "hills, a mesh": Hike(character, hills, mesh(x, hills(x, z), z)),
        "stairs, a mesh": Hike(character, stairs, flight()),
        "stairs, a mesh, rays at 5 Hz": Hike(character, stairs, flight(), ray_rate=5),
        "hills, a budget of 100": Hike(character, hills, smooth, budget=100),
        "a hand for all": Hike(character, hills),
        "a look for all": Hike(character, hills),
    }
    games["a hand for all"].crowd.ik.reach("right", (0, 1, 0))
    games["a look for all"].crowd.ik.look_at((0, 1, 0))
    # In turn, so that a change in the machine's load falls on all alike.
    runs = [[(game.play(1), game.play(6))[1] for game in games.values()] for _ in range(25)]
    plain, *costs = np.min(runs, axis=0) / COUNT
    figures.show("a character's step with no IK", plain * 1e9, "ns")
    for index, (name, cost) in enumerate(zip(list(games)[1:], costs, strict=True)):
        figures.show(name, cost / plain, "times", most=None if index else 2)
    return figures.missed


if __name__ == "__main__":
    sys.exit(main())
