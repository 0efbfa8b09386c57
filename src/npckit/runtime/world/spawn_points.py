"""Spawn points, or posts: characters of one model who exist only while the viewer is near."""

from collections.abc import Callable

import numpy as np

from npckit.core.arrays import Array
from npckit.runtime.crowd import Crowd

AWAY, GONE = -1, -2
POST = np.dtype([("position", "f4", 3), ("heading", "f4"), ("scale", "f4"), ("character", "i4")])

# They leave this much further out than they arrive, so that none flickers at the edge.
_LEAVING = 1.1


class SpawnPoints:
    """`rows` is POST [post]; a row's character is its number in the crowd, `AWAY` or `GONE`."""

    def __init__(self, rows: Array | None = None) -> None:
        self.rows: Array = np.zeros(0, POST) if rows is None else rows

    def add(self, positions: Array, headings: Array, scales: Array) -> Array:
        """Add spawn points, and return their numbers."""
        new, first = np.zeros(len(positions), POST), len(self.rows)
        new["position"], new["heading"], new["scale"] = positions, headings, scales
        new["character"] = AWAY
        self.rows = np.concatenate([self.rows, new])
        return np.arange(first, len(self.rows))

    def follow(self, crowd: Crowd) -> None:
        """Close the posts of those whom the game has removed."""
        who = self.rows["character"]
        living = np.append(crowd.alive, False)[np.clip(who, 0, len(crowd.alive))]
        who[(who >= 0) & ~living] = GONE

    def update(self, viewer: Array, reach: float, crowd: Callable[[], Crowd]) -> None:
        """Spawn and remove by the distance from `viewer` [3]. `crowd` loads, so is called late."""
        rows, who = self.rows, self.rows["character"]
        if who.max(initial=AWAY) >= 0:
            self.follow(present := crowd())
            here = np.flatnonzero(who >= 0)
            offsets = present.positions[who[here]] - viewer
            leaving = here[np.linalg.norm(offsets, axis=1) > reach * _LEAVING]
            if len(leaving):
                numbers, who[leaving] = who[leaving], AWAY
                rows["position"][leaving] = present.positions[numbers]
                rows["heading"][leaving] = present.headings[numbers]
                rows["scale"][leaving] = present.scales[numbers]
                present.remove(numbers)
        near = np.linalg.norm(rows["position"] - viewer, axis=1) <= reach
        coming = np.flatnonzero(near & (who == AWAY))
        if len(coming):
            place = {name: rows[name][coming] for name in ("position", "heading", "scale")}
            who[coming] = crowd().spawn(len(coming), **place)  # type: ignore[arg-type]
