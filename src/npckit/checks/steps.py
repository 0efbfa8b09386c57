"""The gates on each foot's own vertices: `stride`, `lift`, `support` and `braced`."""

import numpy as np

from npckit.checks.results import Gate
from npckit.checks.watching import Watch, worst
from npckit.core.intent import Intent
from npckit.motion.generate.footwork import sole_of

# A stated stride or lift is met within this share of it, or within the ground's band.
_TOLERANCE = 0.15


def step_gates(watch: Watch, intent: Intent, *, fixed_within: float | None) -> list[Gate]:
    """Those that `intent` calls for. With `fixed_within`, no sole may move further than that."""
    puppet, band = watch.puppet, watch.puppet.body.band
    if not puppet.limbs:
        stated = [id for id in ("stride", "lift", "support") if getattr(intent, id) is not None]
        message = "fewer than two feet were found"
        return [Gate(id, watch.clip.name, "not_measured", message=message) for id in stated]
    names = [puppet.skeleton.names[limb.leg.foot] for limb in puppet.limbs]
    feet = [watch.paths(limb.low) for limb in puppet.limbs]
    heights = np.array([foot[..., 1].min(axis=1) for foot in feet])
    gates = []
    if intent.stride is not None:
        soles = [watch.paths(sole_of(puppet, limb))[..., 2].mean(axis=1) for limb in puppet.limbs]
        gates.append(_near(watch, "stride", intent.stride, np.ptp(soles, axis=1).tolist(), names))
    if intent.lift is not None:
        gates.append(_near(watch, "lift", intent.lift, heights.max(axis=1).tolist(), names))
    if intent.support is not None:
        down = np.sum(heights <= band, axis=0)
        fault, frame = "too few feet are on the ground", int(down.argmin())
        gates.append(
            watch.gate(
                "support", down.min(), fault, least=intent.support, unit="count", frame=frame
            )
        )
    if fixed_within is not None:
        each = []
        for name, foot in zip(names, feet, strict=True):
            sole = foot[:, foot[0, :, 1] <= foot[0, :, 1].min() + band]
            moves = np.linalg.norm((sole - sole[0]).mean(axis=1), axis=-1)
            fault, frame = "a foot moves that should be braced", int(moves.argmax())
            each.append(
                watch.gate("braced", moves.max(), fault, most=fixed_within, frame=frame, where=name)
            )
        gates.append(worst(each))
    return gates


def _near(watch: Watch, id: str, stated: float, values: list[float], names: list[str]) -> Gate:
    slack = max(_TOLERANCE * stated, watch.puppet.body.band)
    fault = f"a foot does not keep the {id} of {stated * 1000:.0f} mm"
    return worst(
        [
            watch.gate(id, value, fault, least=stated - slack, most=stated + slack, where=name)
            for value, name in zip(values, names, strict=True)
        ]
    )
