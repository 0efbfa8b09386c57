"""Putting an idle, a walk and a run in step, and measuring what pace each blend of them keeps."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from npckit.anatomy.contact import Contact
from npckit.anatomy.feet import Foot
from npckit.anatomy.gait import cyclic_runs, sole_steps
from npckit.core.arrays import Array
from npckit.core.clip import GAITS, Clip, Kind
from npckit.core.sampling import bake, properties, sample
from npckit.core.skeleton import Pose, Skeleton
from npckit.runtime.baking import in_place

# Weights of the faster clip at which a blend's stride is measured. It is not linear in them.
_WEIGHTS = (0.25, 0.5, 0.75)
_STEPS = 96
# A walk is slowed to this fraction of its pace, which keeps its feet planted. Only below that is it
# blended with the idle, which shortens its steps and lowers them until they drag.
_SLOWEST = 1 / 3
# Of the contact band: a blend in which a sole slides further than this is not used.
_MOST_SLIDE = 5.0
# In cycles. Clips whose feet land further apart than this, as a walk's and a gallop's do, have no
# blend that keeps to the ground. One gives way to the other within `_SWITCH` of a pace between.
_OUT_OF_STEP, _SWITCH = 0.15, 0.08
# In heights a second: what stands in for the pace of a walk, and the least that is one.
USUAL_PACE, _LEAST_PACE = 0.75, 0.01


@dataclass(frozen=True, eq=False)
class Stride:
    """One clip of a gait.

    Attributes:
        pace: metres a second over the ground; 0 for an idle, which has no cycle.
        direction: unit (x, z) of that travel.
        offset: the position in the clip at which the first foot is in mid stance.
        fraction: of the clip, for one cycle.
        travel: [3], the clip's own root motion, which a gait leaves out.
        stance: bool [steps, feet] over one cycle from `offset`, for `feet`.
        turn: in radians, of a turn in place. That is left out too, for the game to make.
    """

    contact: Contact
    pace: float = 0.0
    direction: Array | None = None
    offset: float = 0.0
    fraction: float = 0.0
    travel: Array | None = None
    feet: Sequence[Foot] = ()
    stance: Array | None = None
    turn: float = 0.0

    @property
    def cadence(self) -> float:
        """Cycles a second."""
        return 1 / (self.fraction * self.contact.clip.duration)

    def poses(self) -> Pose:
        """Sample one cycle in place: [steps + 1, J, ...]. An idle stands in its first pose."""
        skeleton, clip = self.contact.body.surface.skeleton, self.contact.clip
        positions = (self.offset + np.linspace(0, self.fraction, _STEPS + 1)) % 1
        poses = sample(skeleton, clip, positions * clip.duration)
        return self.in_place(poses, positions, skeleton)

    def in_place(self, poses: Pose, positions: Array, skeleton: Skeleton) -> Pose:
        """Take its root motion out of `poses` [F, J, ...] at `positions` [F], from 0 to 1."""
        if self.travel is None:
            return poses
        return in_place(poses, positions, skeleton, self.travel, self.turn)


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
    if pace == 0 or clip.duration == 0:
        turns = len(surface) and clip.duration and contact.travel
        if turns and turns.turn:
            return Stride(contact, travel=turns.matrix[:3, 3], turn=turns.turn)
        return Stride(contact)
    travel = contact.travel.offset if len(surface) and contact.travel else None
    if not len(surface) or not (feet := contact.feet):
        return Stride(contact, pace, fraction=1.0, travel=travel)
    gait = contact.gait
    steps, fraction = len(gait.stance), 1 / max(gait.strides, 1)
    run = max(cyclic_runs(gait.stance[:, 0]), key=len)
    offset = float((run[0] + len(run) / 2) / steps % 1)
    cycle = ((offset + (np.arange(_STEPS) + 0.5) / _STEPS * fraction) * steps).astype(int) % steps
    return Stride(contact, pace, gait.direction, offset, fraction, travel, feet, gait.stance[cycle])


def knots(strides: Sequence[Stride]) -> list[tuple[float, float, float]]:
    """List the pace, cycle length and level of `strides`, slowest first, and of their blends."""
    moving = [stride for stride in strides if stride.pace]
    cadences = [
        stride.cadence if stride.pace else _SLOWEST * moving[0].cadence for stride in strides
    ]
    found = [(strides[0].pace, cadences[0], 0.0)]
    for level, (slow, fast) in enumerate(itertools.pairwise(strides)):
        ends = slow.pace / cadences[level], fast.pace / fast.cadence
        if _out_of_step(slow, fast) or _slides(slow, fast):
            paces = np.sqrt(slow.pace * fast.pace) * np.array([1 - _SWITCH, 1 + _SWITCH])
            between = list(zip(paces, paces / ends, (0.0, 1.0), strict=True))
        else:
            top = fast.cadence if slow.pace else cadences[level]
            rates = cadences[level] + np.array(_WEIGHTS) * (top - cadences[level])
            between = list(zip(_lengths(slow, fast, ends) * rates, rates, _WEIGHTS, strict=True))
            between.append((ends[1] * top, top, 1.0))
        for pace, cadence, weight in between:
            if found[-1][0] < pace < 0.999 * fast.pace:
                found.append((pace, cadence, level + weight))
        found.append((fast.pace, fast.cadence, level + 1.0))
    return [(pace, pace / cadence, level) for pace, cadence, level in found]


def _same_feet(a: Stride, b: Stride) -> bool:
    return [foot.joint for foot in a.feet] == [foot.joint for foot in b.feet]


def _out_of_step(a: Stride, b: Stride) -> bool:
    """Tell whether some foot's mid stances lie far apart, though the first foot's coincide."""
    if a.stance is None or b.stance is None or not _same_feet(a, b):
        return False
    circle = np.exp(2j * np.pi * np.arange(_STEPS) / _STEPS)
    apart = np.angle((circle @ a.stance) * np.conj(circle @ b.stance)) / (2 * np.pi)
    return bool(np.abs(apart).max() > _OUT_OF_STEP)


def _blends(slow: Stride, fast: Stride, weights: Iterable[float]) -> Iterator[Pose]:
    """Yield one cycle of each blend, as `Stride.poses` gives them."""
    a, b = slow.poses(), fast.poses()
    signs = np.where(np.sum(a.rotations * b.rotations, axis=-1, keepdims=True) < 0, -1, 1)
    b = Pose(b.translations, b.rotations * signs, b.scales)
    for weight in weights:
        pairs = zip(properties(a).values(), properties(b).values(), strict=True)
        yield Pose(*(x + weight * (y - x) for x, y in pairs))


def _slides(slow: Stride, fast: Stride) -> bool:
    """Tell whether an even blend of two planted gaits would drag a sole, as most real pairs do."""
    body = fast.contact.body
    if not (slow.pace and fast.feet):
        return False
    times = np.linspace(0, 1, _STEPS + 1)
    slides = [
        Contact(body, Clip("", bake(body.surface.skeleton, times, poses)))
        .slide("run", True)[0]
        .value
        for poses in _blends(slow, fast, (0, 0.5, 1))
    ]
    return slides[1] > max(_MOST_SLIDE * body.band, 2 * slides[0], 2 * slides[2])


def _lengths(slow: Stride, fast: Stride, ends: tuple[float, float]) -> Array:
    """Measure metres a cycle of the blends at `_WEIGHTS`, given those of the two `ends`."""
    weights = np.array([0, *_WEIGHTS, 1])
    straight: Array = ends[0] + weights * (ends[1] - ends[0])
    if fast.stance is None or fast.direction is None:
        return straight[1:-1]
    down = fast.stance
    if slow.stance is not None and _same_feet(slow, fast):
        down = down & slow.stance
    if not down.any():
        return straight[1:-1]
    soles = [fast.contact.body.surface.subset(foot.sole) for foot in fast.feet]
    measured = []
    for blend in _blends(slow, fast, weights):
        steps = sole_steps([sole.posed(blend) for sole in soles])
        measured.append(-np.mean((steps @ fast.direction)[down]) * _STEPS)
    # The ends keep the paces that were stated for them; only the bend between is measured.
    bend = np.array(measured) - (measured[0] + weights * (measured[-1] - measured[0]))
    lengths: Array = (straight + bend)[1:-1]
    return lengths
