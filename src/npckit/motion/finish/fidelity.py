"""Whether a repair is still the artist's motion."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from npckit.anatomy.body import Body
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.sampling import sample

# Shares of the height, and a ratio.
MOST_CHANGE = 0.05
MOST_SWAY = 0.04
MOST_HASTE = 1.25
# Steps slower than this, in heights or radians a second, are too slow to be seen as a pop.
_CALM = 0.1
# Frames that are held at once.
_BATCH = 1024


@dataclass(frozen=True)
class Fidelity:
    """A repair against its source.

    Attributes:
        change: the RMS distance between their vertices, as a share of the height.
        sway: how much further the body ranges over the ground, as a share of the height.
        haste: the largest step of a joint between frames, in place or angle, over the source's.
    """

    change: float
    sway: float
    haste: float

    @property
    def fault(self) -> str | None:
        """What makes it another motion, if anything does."""
        if self.change > MOST_CHANGE:
            return f"it would move the surface by {self.change:.1%} of the height (RMS)"
        if self.sway > MOST_SWAY:
            return f"it would sway the body by {self.sway:.1%} of the height"
        if self.haste > MOST_HASTE:
            return f"a joint would move {self.haste:.2f} times as fast as any did"
        return None


def compare(body: Body, source: Clip, repaired: Clip) -> Fidelity:
    """How far `repaired` is from `source`, at the same shares of their lengths."""
    shares = np.linspace(0, 1, len(repaired.even_times()))
    squares, steps = np.zeros(len(shares)), np.zeros((2, 2))
    tracks = np.zeros((2, len(shares), 2))
    for frames in _batches(len(shares)):
        skins = []
        for index, clip in enumerate((source, repaired)):
            places, vertices, turn = _played(body, clip, shares[frames] * clip.duration)
            # A limb with no joint at its end shows the source's speed only in its vertices.
            points = np.concatenate([places, vertices], axis=1) if clip is source else places
            steps[index] = np.maximum(steps[index], [_longest_step(points) / body.height, turn])
            tracks[index, frames] = places[:, body.pelvis, ::2]
            skins.append(vertices)
        squares[frames] = np.mean(np.sum((skins[1] - skins[0]) ** 2, axis=-1), axis=1)
    steps = np.maximum(steps, _CALM * shares[1] * source.duration)
    sways = np.ptp(tracks - shares[:, None] * (tracks[:, -1:] - tracks[:, :1]), axis=1)
    return Fidelity(
        float(np.sqrt(squares.mean())) / body.height,
        float(np.max(sways[1] - sways[0])) / body.height,
        float(np.max(steps[1] / np.maximum(steps[0], 1e-12))),
    )


def top_speeds(body: Body, clip: Clip) -> tuple[float, float]:
    """The fastest that a joint turns and moves in `clip`, in radians and metres a second."""
    times, turn, move = clip.even_times(), 0.0, 0.0
    for frames in _batches(len(times)):
        places, _, most = _played(body, clip, times[frames])
        turn, move = max(turn, most), max(move, _longest_step(places))
    return turn / times[1], move / times[1]


def _batches(count: int) -> Iterator[slice]:
    """Of `count` frames. Each ends on the frame that begins the next, so that no step is lost."""
    return (slice(first, first + _BATCH + 1) for first in range(0, count - 1, _BATCH))


def _played(body: Body, clip: Clip, times: Array) -> tuple[Array, Array, float]:
    """The joints [F, J, 3], some vertices [F, V, 3], and the largest turn between frames."""
    surface, skeleton = body.surface, body.surface.skeleton
    poses = sample(skeleton, clip, times)
    turn = float(quat.distance(poses.rotations[:-1], poses.rotations[1:]).max())
    return skeleton.model_matrices(poses)[..., :3, 3], surface.sparse.posed(poses), turn


def _longest_step(points: Array) -> float:
    return float(np.linalg.norm(np.diff(points, axis=0), axis=-1).max())
