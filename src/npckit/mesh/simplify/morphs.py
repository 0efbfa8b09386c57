"""Decimating with the vertices that morphs need, and reporting what they still lose.

Edge collapse sees only the bind shape. So, as in greedy insertion for height fields, the vertex
that each reduced triangle morphs worst is locked, and the collapse is run again.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.core.names import listed
from npckit.mesh.simplify.decimate import Reduced, decimate
from npckit.mesh.simplify.morph_error import MorphError, MorphGauge, maxima
from npckit.mesh.simplify.original import Original

_ROUNDS = 8
# Triangles of the budget for each locked vertex: that leaves two thirds of it to the bind shape.
_BUDGET_A_LOCK = 6
# A morph may be as far off as the bind shape is. A small one, such as a blink, would be lost in
# that, so it is held to this fraction of its reach, down to the same fraction of the shape's error.
_FRACTION = 0.2
# Of the model's extent: an error below this needs no vertex, however exact the bind shape is.
_UNSEEN = 1e-3


def decimate_with_morphs(original: Original, budget: int, *, move: bool) -> list[Reduced]:
    """Reduce `original` as `decimate` does, but keep the vertices that its morphs need."""
    meshes, shape = original.meshes, original.shape
    best = parts = decimate(meshes, shape, budget, move=move)
    if not _morphs(original):
        return best
    gauge, pieces = MorphGauge(original), _piece_count(parts)
    error = gauge.measure(parts)
    allowed = max(error.at_rest, _UNSEEN * original.extent)
    tolerances = np.clip(_FRACTION * gauge.reaches, _FRACTION * allowed, allowed)
    locked, least = np.zeros(0, np.int64), np.inf
    for left in range(_ROUNDS, -1, -1):
        excess = error.misses.multiply(1 / tolerances).tocsr()
        if (cost := np.mean(np.maximum(maxima(excess, axis=0), 1) ** 2)) < least:
            best, least = parts, cost
        # Each round shows where the next locks are needed, so it takes half of those left.
        room = (budget // _BUDGET_A_LOCK - len(locked) + 1) // 2 if left else 0
        wanted = _worst(error, maxima(excess, axis=1), locked)[:room]
        if not len(wanted):
            break
        locked = np.union1d(locked, wanted)
        try:
            parts = decimate(meshes, shape, budget, move=move, locked=locked.tolist())
        except NpckitError:
            break  # so many locks do not fit the budget
        if _piece_count(parts) < pieces:
            break
        error = gauge.measure(parts)
    return best


def morph_note(original: Original, parts: Sequence[Reduced]) -> Note | None:
    """Report the morphs' largest error in `parts`; a warning if one is off by half its reach."""
    if not _morphs(original):
        return None
    gauge = MorphGauge(original)
    error = gauge.measure(parts)
    metres, name = float(error.morphed.max()), gauge.names[error.morphed.argmax()]
    message = f'morphed, it is within {metres * 1000:.1f} mm of the original, worst in "{name}"'
    halves = np.maximum(gauge.reaches / 2, _UNSEEN * original.extent)
    if poor := list(compress(gauge.names, maxima(error.misses, axis=0) > halves)):
        message += f"; off by over half the reach: {listed(poor, 6)}. Allow more triangles"
    return Note("morph_error", message, "warning" if poor else "info", metres, name)


def _morphs(original: Original) -> bool:
    return any(morph.positions.any() for mesh in original.meshes for morph in mesh.morphs)


def _worst(error: MorphError, excess: Array, locked: Array) -> Array:
    """Pick a free vertex for each triangle with an `excess` [N] over 1, the worst first."""
    free = ~np.isin(error.corners, locked)
    wrong = np.flatnonzero((excess > 1) & free.any(axis=1))
    wrong = wrong[np.argsort(-excess[wrong], kind="stable")]
    wrong = wrong[np.sort(np.unique(error.faces[wrong], return_index=True)[1])]
    vertices = error.corners[wrong, free[wrong].argmax(axis=1)]
    picked: Array = vertices[np.sort(np.unique(vertices, return_index=True)[1])]
    return picked


def _piece_count(parts: Sequence[Reduced]) -> int:
    return len(np.unique(np.concatenate([part.pieces for part in parts])))
