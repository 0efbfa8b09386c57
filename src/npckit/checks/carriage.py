"""The gates on how the trunk is carried: `tilt`, `height`, `lunge`, `breath`, `sway` and `root`."""

from collections.abc import Iterator

import numpy as np

from npckit.anatomy import landmarks
from npckit.checks.registry import default_limit
from npckit.checks.results import Gate
from npckit.checks.tracking import ClipTracker, some
from npckit.core.affine import best_rotations
from npckit.core.arrays import Array
from npckit.core.intent import Intent

# Of the height: a chest that moves by less shows no breath.
_LEAST_BREATH = 0.002


def trunk_gates(tracker: ClipTracker, intent: Intent, trunk: Array) -> Iterator[Gate]:
    """Judge the vertices `trunk`: a loop against the bind pose, an action against its start."""
    paths = tracker.paths(some(trunk))
    standing = landmarks.grounded(tracker.body)[some(trunk)] if tracker.clip.loop else paths[0]
    if intent.tilt:
        tilts = np.degrees(np.arccos(np.clip(best_rotations(standing, paths)[:, 1, 1], -1, 1)))
        least, most = intent.tilt
        fault = f"the trunk's greatest tilt is not between {least:.0f} and {most:.0f} degrees"
        # No tilt at all is not a near miss.
        yield tracker.gate(
            "tilt", tilts.max(), fault, tilts.argmax(), least=least or -np.inf, most=most
        )
    if intent.height is not None:
        if intent.aloft and tracker.clip.loop:
            standing = paths.mean(axis=0)
        rises = np.abs(paths[..., 1].mean(axis=1) - standing[:, 1].mean())
        yield tracker.gate("height", rises.max(), frame=rises.argmax(), most=intent.height)
    if intent.lunge and intent.impact is not None:
        frame, (least, most) = tracker.frame(intent.impact), intent.lunge
        fault = f"the hips do not lunge by {least * 1000:.0f} to {most * 1000:.0f} mm"
        yield tracker.gate("lunge", _advance(tracker, frame), fault, frame, least=least, most=most)


def _advance(tracker: ClipTracker, frame: int) -> float:
    """Measure how far the skin about the hips carries their centre: leaning adds nothing."""
    body = tracker.body
    trunk, centre = landmarks.trunk(body), landmarks.hip_centre(body)
    nearest = np.argsort(np.linalg.norm(body.vertices[trunk] - centre, axis=1), kind="stable")
    near = some(trunk[nearest[: max(len(trunk) // 3, landmarks.FEWEST)]])
    bound, paths = body.vertices[near], tracker.paths(near)[[0, frame]]
    centres = paths.mean(axis=1) + best_rotations(bound, paths) @ (centre - bound.mean(axis=0))
    return float(centres[1, 2] - centres[0, 2])


def breathing_gates(tracker: ClipTracker) -> Iterator[Gate]:
    """Judge that the chest visibly rises and falls, while the trunk stays over the same spot."""
    body = tracker.body
    rise = np.ptp(tracker.paths(some(landmarks.chest(body)))[..., 1], axis=0).mean()
    least, most = _LEAST_BREATH * body.height, default_limit("breath", height=body.height)
    fault = "the breathing cannot be seen" if rise < least else ""
    yield tracker.gate("breath", rise, fault, least=least, most=most)
    middles = tracker.paths(some(landmarks.trunk(body))).mean(axis=1)[:, ::2]
    sway = np.hypot(*np.ptp(middles, axis=0))
    yield tracker.gate("sway", sway, most=default_limit("sway", height=body.height))


def root_gate(tracker: ClipTracker, limit: float) -> Gate:
    """Judge that no joint above the body moves, and that it ends where it began unless it falls."""
    body, places = tracker.body, tracker.matrices[..., :3, 3]
    moving = landmarks.subtree(body.rig, *landmarks.carriers(body))
    above = [joint for joint in body.rig.lineage(body.pelvis) if not moving[joint]]
    drifts = np.zeros(places.shape[:2])
    drifts[:, above] = np.linalg.norm(places - places[0], axis=-1)[:, above]
    if tracker.clip.kind != "free" or (tracker.clip.intent and tracker.clip.intent.pattern):
        drifts[-1, body.pelvis] = np.linalg.norm((places[-1] - places[0])[body.pelvis, ::2])
    frame, joint = np.unravel_index(drifts.argmax(), drifts.shape)
    where = body.skeleton.names[joint] if drifts.any() else None
    return tracker.gate("root", drifts.max(), frame=frame, most=limit, where=where)
