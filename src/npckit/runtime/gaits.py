"""Putting an idle, a walk and a run in step, and measuring what pace each blend of them keeps."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from npckit.anatomy.contact import Contact
from npckit.anatomy.feet import Foot
from npckit.anatomy.gait import cyclic_runs, read_gait, sole_steps
from npckit.core.arrays import Array, unit
from npckit.core.clip import Kind
from npckit.core.errors import NpckitError
from npckit.core.sampling import properties, sample
from npckit.core.skeleton import Pose

# Shares of the faster clip at which a blend's stride is measured. It is not linear in them.
_SHARES = (0.25, 0.5, 0.75)
_STEPS = 96


@dataclass(frozen=True, eq=False)
class Stride:
    """One clip of a gait.

    Attributes:
        pace: metres a second over the ground; 0 for an idle, which has none of what follows.
        direction: unit (x, z) of that travel.
        offset: the position in the clip at which the first foot is in mid stance.
        share: of the clip, for one cycle.
        travel: [3], the clip's own root motion, which a gait leaves out.
        stance: bool [steps, feet] over one cycle from `offset`, for `feet`.
    """

    contact: Contact
    pace: float = 0.0
    direction: Array | None = None
    offset: float = 0.0
    share: float = 0.0
    travel: Array | None = None
    feet: Sequence[Foot] = ()
    stance: Array | None = None

    @property
    def cadence(self) -> float:
        """Cycles a second."""
        return 1 / (self.share * self.contact.clip.duration)

    def poses(self) -> Pose:
        """[steps + 1, J, ...]: one cycle in place. An idle stands in its first pose."""
        skeleton, clip = self.contact.body.surface.skeleton, self.contact.clip
        positions = (self.offset + np.linspace(0, self.share, _STEPS + 1)) % 1
        poses = sample(skeleton, clip, positions * clip.duration)
        if self.travel is None:
            return poses
        translations = poses.translations.copy()
        translations[:, skeleton.parents < 0] -= positions[:, None, None] * self.travel
        return Pose(translations, poses.rotations, poses.scales)


def read_stride(contact: Contact, kind: Kind, pace: float | None) -> Stride:
    """How a clip steps. Its `pace` is as given, else as it states, else as its soles show."""
    clip, surface = contact.clip, contact.body.surface
    pace = clip.speed if pace is None else pace
    if pace == 0 or (pace is None and kind == "idle"):
        return Stride(contact)
    travel = contact.travel.offset if contact.travel else None
    if clip.duration == 0 or (pace is None and (kind not in ("walk", "run") or not len(surface))):
        raise NpckitError(
            f'"{clip.name}" is no idle, walk or run whose pace could be measured',
            hint="leave it out of the gait, or state its pace",
        )
    feet = contact.feet if len(surface) else []
    if travel is not None and np.any(travel):
        velocity = travel[::2] / clip.duration
    else:
        velocity = -contact.slide("run" if kind == "run" else "walk", True)[1] if feet else None
    if pace is None:
        pace = 0.0 if velocity is None else float(np.linalg.norm(velocity))
        if pace < 0.01 * contact.body.height:
            cause = f'the feet of "{clip.name}" show no pace over the ground'
            raise NpckitError(cause, hint="state its pace, or repair it with `npckit fix`")
    if not feet or velocity is None:
        return Stride(contact, pace, share=1.0, travel=travel)
    soles = [surface.subset(foot.sole).vertices(clip, contact.times) for foot in feet]
    if travel is not None:
        soles = [sole - (contact.times / clip.duration)[:, None, None] * travel for sole in soles]
    gait = read_gait(soles, clip.duration)
    steps, share = len(gait.stance), 1 / max(gait.strides, 1)
    run = max(cyclic_runs(gait.stance[:, 0]), key=len)
    offset = float((run[0] + len(run) / 2) / steps % 1)
    cycle = ((offset + (np.arange(_STEPS) + 0.5) / _STEPS * share) * steps).astype(int) % steps
    return Stride(contact, pace, unit(velocity), offset, share, travel, feet, gait.stance[cycle])


def knots(strides: Sequence[Stride]) -> list[tuple[float, float, float]]:
    """The pace, cadence and level of `strides`, slowest first, and of blends between them."""
    moving = [stride for stride in strides if stride.pace]
    cadences = [stride.cadence if stride.pace else moving[0].cadence for stride in strides]
    found = [(strides[0].pace, cadences[0], 0.0)]
    for level, (slow, fast) in enumerate(itertools.pairwise(strides)):
        lengths = _lengths(slow, fast, (slow.pace / cadences[level], fast.pace / fast.cadence))
        for share, length in zip(_SHARES, lengths, strict=True):
            cadence = cadences[level] + share * (fast.cadence - cadences[level])
            if found[-1][0] < length * cadence < fast.pace:
                found.append((length * cadence, cadence, level + share))
        found.append((fast.pace, fast.cadence, level + 1.0))
    return found


def _lengths(slow: Stride, fast: Stride, ends: tuple[float, float]) -> Array:
    """Metres a cycle of the blends at `_SHARES`, given those of the two `ends`."""
    shares = np.array([0, *_SHARES, 1])
    straight: Array = ends[0] + shares * (ends[1] - ends[0])
    if fast.stance is None or fast.direction is None:
        return straight[1:-1]
    down = fast.stance
    if slow.stance is not None and [f.joint for f in slow.feet] == [f.joint for f in fast.feet]:
        down = down & slow.stance
    if not down.any():
        return straight[1:-1]
    soles = [fast.contact.body.surface.subset(foot.sole) for foot in fast.feet]
    a, b = slow.poses(), fast.poses()
    signs = np.where(np.sum(a.rotations * b.rotations, axis=-1, keepdims=True) < 0, -1, 1)
    b = Pose(b.translations, b.rotations * signs, b.scales)
    measured = []
    for share in shares:
        pairs = zip(properties(a).values(), properties(b).values(), strict=True)
        blend = Pose(*(x + share * (y - x) for x, y in pairs))
        steps = np.stack([sole_steps(sole.posed(blend)) for sole in soles], axis=1)
        measured.append(-np.mean((steps @ fast.direction)[down]) * _STEPS)
    # The ends keep the paces that were stated for them; only the bend between is measured.
    bend = np.array(measured) - (measured[0] + shares * (measured[-1] - measured[0]))
    lengths: Array = (straight + bend)[1:-1]
    return lengths
