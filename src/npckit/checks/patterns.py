"""The gates that tell one gait or move from another, from `patterns.toml`."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.constants import g

from npckit.anatomy import landmarks
from npckit.checks.registry import default_limit, judge, not_measured
from npckit.checks.results import Gate
from npckit.checks.tracking import ClipTracker, some
from npckit.core.arrays import Array
from npckit.core.intent import Intent
from npckit.storage.tables import Table, package_tables

PATTERN_GATES = package_tables(__package__, "patterns.toml")
# The tangent of the steepest slope of a bone that lies on the ground.
_LYING = 0.6
# The percentile of the skin whose move shows a flinch: a tenth of the body must be seen to move.
_SEEN = 90


def pattern_gates(tracker: ClipTracker, intent: Intent) -> Iterator[Gate]:
    """Judge the `pattern`, the `froude` number and the being `aloft` that `intent` promises."""
    body, clip = tracker.body, tracker.clip
    if intent.froude and clip.speed is not None:
        froude, (least, most) = clip.speed**2 / (g * landmarks.leg_length(body)), intent.froude
        yield tracker.gate("pace", froude, least=least, most=most)
    table = PATTERN_GATES[intent.pattern] if intent.pattern else {"gates": []}
    for id in (*table["gates"], *["aloft"] * intent.aloft):
        value, limit = _MEASURES[id](tracker, table), default_limit(id, height=body.height)
        if value is not None:
            yield judge(id, clip.name, value, limit=limit)
        elif id != "footfall" or intent.stride:
            yield not_measured(id, clip.name, "the body has no part on which to measure it", limit)


def _lowest(tracker: ClipTracker) -> Array:
    return np.asarray(tracker.body.surface.scan(tracker.clip, tracker.times).low[:, 1])


def _harmonic(signals: Array) -> Array:
    """Return the complex amplitudes [...] at one cycle a clip, of `signals` [F, ...]."""
    return np.asarray(2 * np.fft.rfft(signals[:-1], axis=0)[1] / (len(signals) - 1))


def _footfall(tracker: ClipTracker, table: Table) -> float | None:
    """Measure by how much of a cycle the worst foot is out of step with its twin or the next."""
    feet = landmarks.standing_feet(tracker.body)
    phases = {
        (leg.order, leg.sign): -np.angle(_harmonic(tracker.paths(foot.sole)[..., 1].min(axis=1)))
        for leg, foot in feet.items()
    }
    misses = [
        (phase - phases[other]) / (2 * np.pi) - table[key]
        for (order, sign), phase in phases.items()
        for key, other in (("right", (order, sign + 2)), ("pair", (order + 1, sign)))
        if other in phases
    ]
    return max((abs(float(miss - round(miss))) for miss in misses), default=None)


def _wave(tracker: ClipTracker, _: Table) -> float | None:
    """Measure the part of the body's swing that travels tailwards, over the body's length."""
    body = tracker.body
    joints, bones = landmarks.backbone(body)
    slices = [some(own) for joint in joints if len(own := landmarks.moved_by(body, joint))]
    if len(slices) < 2:
        return None
    swings = _harmonic(np.stack([tracker.paths(own)[..., :2].mean(axis=1) for own in slices], 1))
    # Each slice sweeps an area with the next only if that one lags it, which a wag does not.
    swept = np.sum(np.imag(swings[:-1] * np.conj(swings[1:])))
    return float(np.sqrt(max(swept, 0)) / np.linalg.norm(bones, axis=1).sum())


def _uncoiled(tracker: ClipTracker, _: Table) -> float | None:
    """Measure how much of the backbone that is not reared leads straight ahead, on average."""
    joints = landmarks.backbone(tracker.body)[0]
    bones = -np.diff(tracker.matrices[..., :3, 3][:, joints], axis=1)
    lengths = np.linalg.norm(bones[..., ::2], axis=-1)
    lying = (np.abs(bones[..., 1]) < _LYING * lengths).all(axis=0)
    return float(bones[:, lying, 2].sum() / lengths[:, lying].sum()) if lying.any() else None


def _tips(tracker: ClipTracker, *, legs: bool) -> list[tuple[Array, float, int]]:
    """Follow the end of each wing, or leg, from its root: [F, 3], with its length and its sign."""
    body = tracker.body
    ends = [
        (limb, landmarks.far_end(body, limb))
        for limb in landmarks.skinned_limbs(body)
        if limb.kind == "wing"
    ]
    soles = [(leg, foot.sole) for leg, foot in landmarks.standing_feet(body).items()]
    return [
        (
            tracker.paths(some(end)).mean(axis=1) - tracker.matrices[:, limb.joints[0], :3, 3],
            float(np.linalg.norm(body.vertices[end].mean(axis=0) - body.places[limb.joints[0]])),
            limb.sign,
        )
        for limb, end in (soles if legs else ends)
    ]


def _stroke(tracker: ClipTracker, table: Table) -> float | None:
    """Measure the shortest stroke of any wing or flipper, over its length."""
    tips = _tips(tracker, legs=table.get("legs", False))
    strokes = (float(np.linalg.norm(np.ptp(path, axis=0))) / span for path, span, _ in tips)
    return min(strokes, default=None)


def _spread(tracker: ClipTracker, _: Table) -> float | None:
    """Measure the least that any wing's tip stands out to its side, over its length."""
    tips = _tips(tracker, legs=False)
    return min((float((sign * path[:, 0]).min()) / span for path, span, sign in tips), default=None)


def _hover(tracker: ClipTracker, _: Table) -> float:
    """Measure the rise and fall of the trunk."""
    return float(np.ptp(tracker.paths(some(landmarks.trunk(tracker.body)))[..., 1].mean(axis=1)))


def _flinch(tracker: ClipTracker, _: Table) -> float:
    """Measure how far the trunk and the head are thrown from their first pose."""
    rig = tracker.body.rig
    own = landmarks.all_but(tracker.body, (limb.top for limb in (*rig.free_limbs, *rig.legs)))
    paths = tracker.paths(some(own))
    return float(np.percentile(np.linalg.norm(paths - paths[0], axis=-1).max(axis=0), _SEEN))


_MEASURES: dict[str, Callable[[ClipTracker, Table], float | None]] = {
    "footfall": _footfall,
    "flight": lambda tracker, _: float(_lowest(tracker).max()),
    "aloft": lambda tracker, _: float(_lowest(tracker).min()),
    "wave": _wave,
    "uncoiled": _uncoiled,
    "stroke": _stroke,
    "spread": _spread,
    "hover": _hover,
    "flinch": _flinch,
}
