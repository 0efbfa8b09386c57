"""Reading how the clips of a blend step, so that they can be put in step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from npckit.anatomy.contact import Contact
from npckit.anatomy.feet import Foot
from npckit.anatomy.gait import cyclic_runs
from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.clip import GAITS, Clip, Kind
from npckit.core.sampling import sample
from npckit.core.skeleton import Pose
from npckit.motion.finish.root import moved

STEPS = 96
# In heights a second: what stands in for the pace of a walk, and the least that is one.
USUAL_PACE, _LEAST_PACE = 0.75, 0.01
# In heights: a clip that turns and goes no further is a turn on the spot.
_ON_THE_SPOT = 0.25


@dataclass(frozen=True, eq=False)
class Stride:
    """One clip of a blend.

    Attributes:
        contact: of the clip as it was given.
        clip: what plays: that clip itself, or a copy in place or in shorter steps.
        pace: metres a second over the ground.
        direction: unit (x, z) of that travel.
        offset: the position in the clip at which the first foot is in mid stance.
        fraction: of the clip, for one cycle; 0 for an idle, which has none.
        stance: bool [steps, feet] over one cycle from `offset`, for `feet`.
        turn: in radians, of a turn on the spot, which is left for the game to make.
        scale: the share of the given clip's stride that `clip` has.
    """

    contact: Contact
    clip: Clip
    pace: float = 0.0
    direction: Array | None = None
    offset: float = 0.0
    fraction: float = 0.0
    feet: Sequence[Foot] = ()
    stance: Array | None = None
    turn: float = 0.0
    scale: float = 1.0

    @property
    def cadence(self) -> float:
        """Cycles a second."""
        return 1 / (self.fraction * self.clip.duration)

    def poses(self) -> Pose:
        """Sample one cycle: [steps + 1, J, ...]. An idle stands in its first pose."""
        positions = (self.offset + np.linspace(0, self.fraction, STEPS + 1)) % 1
        return sample(self.contact.body.skeleton, self.clip, positions * self.clip.duration)


def turns_on_the_spot(contact: Contact) -> bool:
    """Tell whether the clip ends turned, about where it began."""
    travel = contact.travel if len(contact.body.surface) and contact.clip.duration else None
    if not travel or not travel.turn:
        return False
    return bool(np.linalg.norm(travel.offset) < _ON_THE_SPOT * contact.body.height)


def measured_pace(contact: Contact, kind: Kind) -> float | None:
    """Measure metres a second: 0 for an idle, else as the root or the soles show it, if they do."""
    clip, body = contact.clip, contact.body
    if kind == "idle" or clip.duration == 0:
        return 0.0
    if not len(body.surface):
        return None
    if contact.travel and np.any(contact.travel.offset[::2]):
        return float(np.linalg.norm(contact.travel.offset[::2])) / clip.duration
    if kind not in GAITS or not contact.feet:
        return None
    pace = float(np.linalg.norm(contact.slide(kind, True)[1]))
    return pace if pace > _LEAST_PACE * body.height else None


def read_stride(contact: Contact, pace: float) -> Stride:
    """Read how a clip that goes at `pace` steps."""
    clip, surface = contact.clip, contact.body.surface
    travel = contact.travel if len(surface) and clip.duration else None
    if pace == 0 or clip.duration == 0:
        if travel and travel.turn:
            played = _evenly_in_place(contact, travel.matrix[:3, 3], travel.turn)
            return Stride(contact, played, fraction=1.0, turn=travel.turn)
        return Stride(contact, clip)
    played = _evenly_in_place(contact, travel.offset, 0.0) if travel else clip
    if not len(surface) or not (feet := contact.feet):
        stated = np.array(clip.direction) if clip.direction else None
        return Stride(contact, played, pace, stated, fraction=1.0)
    gait = contact.gait
    steps, fraction = len(gait.stance), 1 / max(gait.strides, 1)
    run = max(cyclic_runs(gait.stance[:, 0]), key=len)
    offset = float((run[0] + len(run) / 2) / steps % 1)
    cycle = ((offset + (np.arange(STEPS) + 0.5) / STEPS * fraction) * steps).astype(int) % steps
    played = played if played is clip else replace(played, loop=True)
    return Stride(contact, played, pace, gait.direction, offset, fraction, feet, gait.stance[cycle])


def _evenly_in_place(contact: Contact, travel: Array, turn: float) -> Clip:
    """Take out, at the steady rate of a game, a `turn` about the origin and then a `travel` [3]."""
    clip = contact.clip

    def back(times: Array) -> Array:
        shares = times / clip.duration
        return affine.inverse(
            affine.compose(np.outer(shares, travel), quat.from_yaw(shares * turn))
        )

    return moved(contact.body.skeleton, clip, back)
