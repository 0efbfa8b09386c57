"""Whether a repair is still the artist's motion."""

from dataclasses import dataclass

import numpy as np

from npckit.anatomy.contact import Body
from npckit.core import quat
from npckit.core.clip import Clip
from npckit.core.sampling import sample

# Shares of the height, and a ratio.
MOST_CHANGE = 0.05
MOST_SWAY = 0.04
MOST_HASTE = 1.25
# Steps slower than this, in heights or radians a second, are too slow to be seen as a pop.
_CALM = 0.1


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
    surface, skeleton = body.surface, body.surface.skeleton
    shares = np.linspace(0, 1, len(repaired.even_times()))
    pelvis = body.pelvis
    found = []
    for clip in (source, repaired):
        poses = sample(skeleton, clip, shares * clip.duration)
        places = skeleton.model_matrices(poses)[..., :3, 3]
        vertices = surface.sparse.posed(poses)
        # A limb with no joint at its end shows the source's speed only in its vertices.
        points = np.concatenate([places, vertices], axis=1) if clip is source else places
        moves = np.linalg.norm(np.diff(points, axis=0), axis=-1).max() / body.height
        turns = quat.distance(poses.rotations[:-1], poses.rotations[1:]).max()
        track = places[:, pelvis, ::2] - np.outer(shares, (places[-1] - places[0])[pelvis, ::2])
        steps = np.maximum([moves, turns], _CALM * shares[1] * source.duration)
        found.append((vertices, np.ptp(track, axis=0), steps))
    (before, sway_before, steps_before), (after, sway_after, steps_after) = found
    return Fidelity(
        float(np.sqrt(np.mean(np.sum((after - before) ** 2, axis=-1)))) / body.height,
        float(np.max(sway_after - sway_before)) / body.height,
        float(np.max(steps_after / np.maximum(steps_before, 1e-12))),
    )
