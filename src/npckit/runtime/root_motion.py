"""Root motion: a clip's travel and turn, taken out of it and handed to the game."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from npckit.anatomy.contact import Contact
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.motion.finish.root import in_place, travel_path

_RATE = 60  # points of a path, a second


class RootMotion(NamedTuple):
    """What the last step asks the game to add to each character's place.

    Attributes:
        offsets: float32 [character, 3], metres in the world.
        turns: float32 [character], radians of heading.
    """

    offsets: Array
    turns: Array


@dataclass(frozen=True, eq=False)
class RootPath:
    """A `clip` in place, and the `points` [n, 4] that carry it as it was authored.

    They are at even times with both ends, and each is x, y and z in model space, and a heading.
    """

    clip: Clip
    points: Array

    @classmethod
    def of(cls, contact: Contact) -> "RootPath | None":
        """Take the root motion out of the clip, if it has any."""
        body, clip = contact.body, contact.clip
        if not (len(body.surface) and clip.duration and contact.travel):
            return None
        times = np.linspace(0, clip.duration, math.ceil(clip.duration * _RATE) + 1)
        path = np.broadcast_to(travel_path(body, clip, contact.travel)(times), (len(times), 4, 4))
        headings = np.unwrap(np.arctan2(path[:, 0, 2], path[:, 2, 2]))
        return cls(
            in_place(body, clip, contact.travel), np.column_stack([path[:, :3, 3], headings])
        )

    def between(self, before: Array, after: Array) -> tuple[Array, Array, Array]:
        """Measure the move between two positions [n], in passes, as seen from the first.

        Returns [n] each: z + i x, the rise, and the turn.
        """
        # The end of a pass counts with that pass, since a clip that holds stays there.
        passes = np.maximum(np.ceil(np.array([before, after])) - 1, 0)
        shares = np.array([before, after]) - passes
        even = np.linspace(0, 1, len(self.points))
        x, y, z, turn = (np.interp(shares, even, column) for column in self.points.T)
        wraps, (end_x, end_y, end_z, end_turn) = passes[1] - passes[0], self.points[-1]
        spin = np.exp(1j * end_turn)
        laps = wraps if abs(spin - 1) < 1e-9 else (spin**wraps - 1) / (spin - 1)
        places = z + 1j * x
        gone = laps * complex(end_z, end_x) + spin**wraps * places[1] - places[0]
        rise, turned = y[1] - y[0] + wraps * end_y, turn[1] - turn[0] + wraps * end_turn
        return gone * np.exp(-1j * turn[0]), rise, turned
