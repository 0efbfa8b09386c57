"""The way that a static mesh faces, from its shape alone."""

from dataclasses import dataclass

import numpy as np

from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.topology import Topology
from npckit.mesh.scatter import blend, scatter
from npckit.rigging.accept.facing_cues import facing_votes
from npckit.rigging.accept.symmetry import SymmetrySearch

_POINTS, _MIRRORED = 20_000, 500
# `SymmetryPlane.error` of a body with a prop in one hand, and the least that tells planes apart.
_SYMMETRIC, _NOISE = 0.4, 0.02
# A plane is ruled out by one that fits this many times as well.
_BETTER = 1.6
# The votes that it takes to turn a mesh right round.
_CONVINCING = 0.7
# A plane this near an axis is on it, and two that are this near each other are one.
_SNAP, _DISTINCT = np.radians([2, 30])


@dataclass(frozen=True)
class Facing:
    """An estimate of the way that a mesh faces.

    Attributes:
        yaw: radians about +Y, from +Z towards +X, to the way that it faces.
        evidence: what that rests on, such as `symmetry` and `toes`. With none, `yaw` is 0.
    """

    yaw: float
    evidence: tuple[str, ...]

    def __str__(self) -> str:
        degrees = round(np.degrees(self.yaw))
        axis = {0: "+Z", 90: "+X", 180: "-Z", 270: "-X"}.get(degrees % 360)
        way = axis or f"{abs(degrees)}° from +Z towards {'+X' if degrees > 0 else '-X'}"
        if not self.evidence:
            return f"it faces {way}: that is glTF's convention, and its shape does not tell"
        *others, last = self.evidence
        return f"it faces {way}, judging by its {', '.join(others)}{' and ' * bool(others)}{last}"


def find_facing(shape: Topology, body: Array) -> Facing:
    """Estimate which way the triangles `body` [F, 3] of `shape` face: +Z, failing good evidence."""
    points, search = _symmetry_search(shape, body)
    ahead, candidates = search.at(0.0), search.candidates()
    # A round body, or one of boxes, mirrors about several planes; the cues choose among them.
    least = candidates[0].error
    enough = _BETTER * least + _NOISE
    planes = [ahead] if ahead.error <= enough or least >= _SYMMETRIC else []
    for plane in candidates:
        distinct = all(abs(np.sin(plane.yaw - other.yaw)) > np.sin(_DISTINCT) for other in planes)
        if distinct and plane.error < min(enough, _SYMMETRIC):
            planes.append(plane)

    choices = []
    for plane in planes:
        yaw, symmetric = _snap_to_axis(plane.yaw), plane.error < _SYMMETRIC
        misfit = 0.5 * (plane.error - least) / (enough - least)
        turn = quat.from_yaw(-yaw)
        votes = facing_votes(quat.rotate(turn, shape.positions), body, quat.rotate(turn, points))
        for sign, way in ((1, yaw), (-1, yaw - np.pi if yaw > 0 else yaw + np.pi)):
            score = sign * sum(votes.values())
            named = [name for name, vote in votes.items() if score > 0 and sign * vote > 0.3]
            evidence = ["symmetry"] * bool(symmetric and (named or way)) + named
            choices.append(
                (score - misfit + _CONVINCING * np.cos(way), Facing(float(way), tuple(evidence)))
            )
    return max(choices, key=lambda choice: choice[0])[1]


def midline(shape: Topology, body: Array) -> float | None:
    """Find the x of the symmetry plane of the triangles `body` [F, 3] of `shape`, if any."""
    plane = _symmetry_search(shape, body)[1].at(0.0)
    return plane.offset if plane.error < _SYMMETRIC else None


def _symmetry_search(shape: Topology, body: Array) -> tuple[Array, SymmetrySearch]:
    points = blend(shape.positions, body, *scatter(shape.positions, body, _POINTS))
    return points, SymmetrySearch(shape.positions, body, points[:: _POINTS // _MIRRORED])


def _snap_to_axis(yaw: float) -> float:
    axis = round(yaw / (np.pi / 2)) * np.pi / 2
    return axis if abs(yaw - axis) < _SNAP else yaw
