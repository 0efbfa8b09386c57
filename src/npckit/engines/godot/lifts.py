"""How far each steady blend is lifted out of the ground, so that no frame has to skin the soles."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from npckit.core.arrays import Array, unit
from npckit.core.sampling import sample
from npckit.core.skeleton import Pose
from npckit.engines.plan import Actor, Member, Model

_RATE = 120  # moments a second
_WEIGHTS = np.linspace(0, 1, 5)


def lifts(actor: Actor) -> dict[str, dict[str, list[float]]]:
    """Tabulate metres by the names of two strides that blend in step, the slower first.

    A table is flat [moment, weight], at even moments and `_WEIGHTS` of the faster, with both ends.
    It is below 0 where the blend clears the ground.
    """
    found: dict[str, dict[str, list[float]]] = {}
    for slow, fast in dict.fromkeys(_pairs(actor)):
        table = _lifts(actor.model, slow.clip, fast.clip)
        found.setdefault(slow.clip, {})[fast.clip] = (table.round(5) + 0.0).ravel().tolist()
    return found


def _pairs(actor: Actor) -> Iterator[tuple[Member, Member]]:
    for playing in actor.playing.values():
        for band in playing.gait.bands if playing.gait else ():
            for slow, fast in itertools.pairwise(band.members):
                if (slow.offset, slow.share) == (fast.offset, fast.share):
                    yield slow, fast


def _lifts(model: Model, slow: str, fast: str) -> Array:
    skeleton, plans = model.character.skeleton, {clip.name: clip for clip in model.clips}
    phases = np.linspace(0, 1, max(math.ceil(plans[fast].duration * _RATE), 1) + 1)
    clips = model.character.clip(slow), model.character.clip(fast)
    a, b = (sample(skeleton, clip, phases * clip.duration) for clip in clips)
    low, high = (
        np.interp(phases, np.linspace(0, 1, len(plans[name].floors)), plans[name].floors)
        for name in (slow, fast)
    )
    signs = np.where(np.sum(a.rotations * b.rotations, axis=-1, keepdims=True) < 0, -1, 1)
    table = np.zeros((len(phases), len(_WEIGHTS)))
    for column, weight in list(enumerate(_WEIGHTS))[1:-1] if model.soles else ():
        blend = Pose(
            a.translations + weight * (b.translations - a.translations),
            unit(a.rotations + weight * (b.rotations * signs - a.rotations)),
            a.scales + weight * (b.scales - a.scales),
        )
        table[:, column] = low + weight * (high - low) - model.lowest_sole(blend)
    return table
