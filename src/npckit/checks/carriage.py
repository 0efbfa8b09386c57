"""The gates on how the trunk is carried: `tilt`, `height`, `lunge`, `breath`, `sway` and `root`."""

import numpy as np

from npckit.checks.results import Gate
from npckit.checks.watching import Watch, some
from npckit.core.affine import best_rotations
from npckit.core.arrays import Array
from npckit.core.intent import Intent
from npckit.motion.generate import landmarks

# Shares of the height: how far the chest moves in a breath, and the trunk over the ground in Idle.
_LEAST_BREATH, _MOST_BREATH, _MOST_SWAY = 0.002, 0.03, 0.012


def trunk_gates(watch: Watch, intent: Intent, trunk: Array) -> list[Gate]:
    """On the vertices `trunk`: a loop against the bind pose, an action against its first frame."""
    puppet, trunk = watch.puppet, some(trunk)
    paths = watch.paths(trunk)
    standing = puppet.vertices[trunk] - [0, puppet.floor, 0] if watch.clip.loop else paths[0]
    gates = []
    if intent.tilt:
        tilts = np.degrees(np.arccos(np.clip(best_rotations(standing, paths)[:, 1, 1], -1, 1)))
        (least, most), frame = intent.tilt, int(tilts.argmax())
        fault = f"the trunk's greatest tilt is not between {least:.0f} and {most:.0f} degrees"
        # No tilt at all is not a near miss.
        least = least or -np.inf
        gates.append(
            watch.gate("tilt", tilts.max(), fault, least=least, most=most, unit="deg", frame=frame)
        )
    if intent.height is not None:
        rises = np.abs(paths[..., 1].mean(axis=1) - standing[:, 1].mean())
        fault, frame = "the trunk rises or drops too far", int(rises.argmax())
        gates.append(watch.gate("height", rises.max(), fault, most=intent.height, frame=frame))
    if intent.lunge and intent.impact is not None:
        frame = watch.frame(intent.impact)
        (least, most), lunge = intent.lunge, _hip_advance(watch, frame)
        fault = f"the hips do not lunge by {least * 1000:.0f} to {most * 1000:.0f} mm"
        gates.append(watch.gate("lunge", lunge, fault, least=least, most=most, frame=frame))
    return gates


def _hip_advance(watch: Watch, frame: int) -> float:
    """How far the surface about the hips carries their centre forwards: leaning adds nothing."""
    puppet = watch.puppet
    trunk = landmarks.trunk(puppet)
    distances = np.linalg.norm(puppet.vertices[trunk] - puppet.centre, axis=1)
    near = some(trunk[np.argsort(distances, kind="stable")[: max(len(trunk) // 3, 8)]])
    bound, paths = puppet.vertices[near], watch.paths(near)[[0, frame]]
    centres = paths.mean(axis=1) + best_rotations(bound, paths) @ (puppet.centre - bound.mean(0))
    return float(centres[1, 2] - centres[0, 2])


def breathing_gates(watch: Watch) -> list[Gate]:
    """The chest visibly rises and falls, while the trunk stays over the same spot."""
    puppet = watch.puppet
    rises = np.ptp(watch.paths(some(landmarks.chest(puppet)))[..., 1], axis=0)
    middles = watch.paths(some(landmarks.trunk(puppet))).mean(axis=1)[:, ::2]
    least, most = _LEAST_BREATH * puppet.height, _MOST_BREATH * puppet.height
    fault = "the breathing cannot be seen" if rises.mean() < least else "the chest heaves"
    sway = float(np.hypot(*np.ptp(middles, axis=0)))
    return [
        watch.gate("breath", rises.mean(), fault, least=least, most=most),
        watch.gate("sway", sway, "the body sways", most=_MOST_SWAY * puppet.height),
    ]


def root_gate(watch: Watch, limit: float) -> Gate:
    """No joint above the body ever moves, and unless it falls the body ends where it began."""
    puppet, places = watch.puppet, watch.matrices[..., :3, 3]
    above = set(puppet.skeleton.lineage(puppet.pelvis)[:-1])
    above -= {j for top in puppet.carriers for j in np.flatnonzero(puppet.skeleton.subtree(top))}
    drifts = np.zeros(places.shape[:2])
    drifts[:, list(above)] = np.linalg.norm(places - places[0], axis=-1)[:, list(above)]
    if watch.clip.kind != "free":
        drifts[-1, puppet.pelvis] = np.linalg.norm((places[-1] - places[0])[puppet.pelvis, ::2])
    frame, joint = map(int, np.unravel_index(drifts.argmax(), drifts.shape))
    where = puppet.skeleton.names[joint] if drifts.any() else None
    return watch.gate("root", drifts.max(), "the root drifts", most=limit, frame=frame, where=where)
