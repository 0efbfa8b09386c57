"""Getting a clip onto the ground: trying harder until the figures are met."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from npckit.anatomy.contact import Body, Contact
from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.motion.finish.fidelity import MOST_CHANGE, Fidelity, compare
from npckit.motion.finish.root import carrier, moved
from npckit.motion.plant.feet import Effort, Steps, plant

_EFFORTS = (
    Effort(),
    Effort(density=2, iterations=24),
    Effort(density=2, iterations=24, firm=True),
    Effort(density=2, iterations=40, stiffness=1.5, pace=0.85),
)
_COMFORTABLE = 0.6
# A foot that is down for this much more of the cycle than it must be has all the margin there is.
_AMPLE_CONTACT = 0.1
# A try that has changed the motion by this share of the height will not come right with more keys.
_HOPELESS = 1.5 * MOST_CHANGE


@dataclass(frozen=True, eq=False)
class Attempt:
    """A try at a clip. `excess` is its worst figure over that figure's limit: at most 1 passes."""

    clip: Clip
    figures: Mapping[str, float]
    excess: float
    unlike: str | None = None

    @property
    def passed(self) -> bool:
        """It meets every limit, and is still the source's motion."""
        return self.excess <= 1 and self.unlike is None

    @property
    def comfortable(self) -> bool:
        """It passes with room to spare, and so at any other frame rate too."""
        return self.passed and self.excess <= _COMFORTABLE


def assess(body: Body, clip: Clip, limits: Mapping[str, float], *, finer: int = 1) -> Attempt:
    """The figures of `clip`, which states `kind` and `loop`, at `finer` times the gates' rate."""
    assert clip.kind is not None
    times = np.linspace(0, clip.duration, (len(clip.even_times()) - 1) * finer + 1)
    measured, _ = Contact(body, clip, times).measure(clip.kind, bool(clip.loop))
    figures = {id: worst.value for id, worst in measured.items() if worst}
    ratios = [
        1 - (value - limits[id]) / _AMPLE_CONTACT
        if id == "contact"
        else value / max(limits[id], 1e-9)
        for id, value in figures.items()
        if body.has_legs or id != "slide"
    ]
    return Attempt(clip, figures, max(ratios, default=0.0))


def level(body: Body, clip: Clip) -> Clip:
    """`clip` raised or lowered as a whole, if it is always off the ground on one side."""
    contact = Contact(body, clip)
    # By the feet, or a staff that reaches into the ground would hoist the whole body.
    soles = [contact.sole_heights(foot).low[:, 1] for foot in body.supports]
    lowest = np.min(soles, axis=0) if body.has_legs else contact.lowest
    low, high = np.percentile(lowest, [0 if clip.kind == "run" else 10, 90])
    lift = float(np.clip(0, -high, -low))
    if abs(lift) <= body.band:
        return clip
    move = affine.compose([0, lift, 0])
    below = carrier(body, None)
    return moved(body, clip, lambda times: np.tile(move, (len(times), 1, 1)), below=below)


def rest_on_ground(body: Body, clip: Clip) -> Clip:
    """A body with no feet, raised or lowered frame by frame to touch the ground."""
    fine = np.linspace(0, clip.duration, 2 * len(clip.even_times()) - 1)
    lowest = body.surface.scan(clip, fine).low[:, 1]
    lifts = (
        -np.minimum(lowest, lowest.min() if lowest.min() > 0 else 0)
        if clip.kind == "run"
        else -lowest
    )

    def path(times: Array) -> Array:
        return affine.compose(np.outer(np.interp(times, fine, lifts), [0, 1, 0]))

    return moved(body, clip, path, below=carrier(body, None), times=fine)


def plant_until_it_passes(
    body: Body, clip: Clip, limits: Mapping[str, float], *, steps: Steps | None, keep_ends: bool
) -> Attempt:
    """The first planting of `clip` that passes comfortably, or else the best."""
    attempts: list[Attempt] = []
    for effort in _EFFORTS:
        if effort.pace != 1 and any(attempt.passed for attempt in attempts):
            break  # a margin is not worth a change of speed
        planted = plant(body, clip, effort=effort, steps=steps, keep_ends=keep_ends)
        attempt = assess(body, planted, limits, finer=3)
        # A stated stride is meant to change the motion.
        fidelity = Fidelity(0, 0, 0) if steps else compare(body, clip, planted)
        unlike = fidelity.fault
        attempts.append(Attempt(planted, attempt.figures, attempt.excess, unlike))
        if fidelity.change > _HOPELESS or attempts[-1].comfortable:
            break
    return min(attempts, key=lambda attempt: (not attempt.passed, attempt.excess))
