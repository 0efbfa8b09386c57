"""The gates on each foot's own vertices: `stride`, `lift`, `support` and `braced`."""

from collections.abc import Iterator

import numpy as np

from npckit.anatomy.landmarks import lower_leg, standing_feet
from npckit.checks.registry import not_measured, worst
from npckit.checks.results import Gate
from npckit.checks.tracking import ClipTracker
from npckit.core.intent import Intent

# A stated stride or lift is met within this fraction of it, or within the ground's band.
_TOLERANCE = 0.15


def step_gates(tracker: ClipTracker, intent: Intent, *, braced: float | None) -> Iterator[Gate]:
    """Judge what `intent` states. With `braced`, no sole may move by more metres than that."""
    legs, band = standing_feet(tracker.body), tracker.body.band
    feet = list(legs.values())
    if not feet:
        for id in ("stride", "lift", "support"):
            if getattr(intent, id) is not None:
                yield not_measured(id, tracker.clip.name, "fewer than two feet were found")
        return
    paths = [tracker.paths(lower_leg(tracker.body, *each)) for each in legs.items()]
    heights = np.array([path[..., 1].min(axis=1) for path in paths])
    strides = (np.ptp(tracker.paths(foot.sole)[..., 2].mean(axis=1)) for foot in feet)
    for id, values in (("stride", strides), ("lift", heights.max(axis=1))):
        if (stated := getattr(intent, id)) is not None:
            slack = max(_TOLERANCE * stated, band)
            fault = f"a foot does not keep the {id} of {stated * 1000:.0f} mm"
            yield worst(
                tracker.gate(
                    id, value, fault, least=stated - slack, most=stated + slack, where=f.name
                )
                for value, f in zip(values, feet, strict=True)
            )
    if intent.support is not None:
        down = np.sum(heights <= band, axis=0)
        yield tracker.gate("support", down.min(), frame=down.argmin(), least=intent.support)
    if braced is not None:
        touching = (path[:, path[0, :, 1] <= path[0, :, 1].min() + band] for path in paths)
        moves = (np.linalg.norm((sole - sole[0]).mean(axis=1), axis=-1) for sole in touching)
        yield worst(
            tracker.gate("braced", move.max(), frame=move.argmax(), most=braced, where=foot.name)
            for move, foot in zip(moves, feet, strict=True)
        )
