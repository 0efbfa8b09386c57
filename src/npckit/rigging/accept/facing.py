"""The way that a static mesh stands and faces, from its shape alone."""

from dataclasses import dataclass, field

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Note
from npckit.core.topology import Topology
from npckit.core.transform import nearest_axis
from npckit.mesh.scatter import blend, scatter
from npckit.rigging.boxes import Boxes
from npckit.rigging.fit.bases import base_of
from npckit.rigging.fit.lines import FRONT, LEFT, UP
from npckit.rigging.fit.orientation import SURE_MARGIN, candidates
from npckit.rigging.fit.symmetry import SYMMETRIC, SymmetrySearch

_POINTS = 5000
# The least vote of a cue that is worth naming.
_TELLING = 0.3


@dataclass(frozen=True, eq=False)
class Facing:
    """An estimate of the way that a mesh faces.

    Attributes:
        axes: [3, 3], its left, its up and its front, as rows.
        evidence: what that rests on, such as `symmetry` and `toes`. With none, it faces +Z.
    """

    axes: Array = field(default_factory=lambda: np.eye(3))
    evidence: tuple[str, ...] = ()

    @property
    def yaw(self) -> float:
        """Radians about +Y, from +Z towards +X, to the way that it faces."""
        return float(np.arctan2(np.round(self.axes[2, 0], 9) + 0.0, self.axes[2, 2]))

    @property
    def lies(self) -> bool:
        """Whether its up is another than +Y."""
        return bool(self.axes[1, 1] < 0.9)

    def __str__(self) -> str:
        degrees = round(np.degrees(self.yaw))
        axis = {0: "+Z", 90: "+X", 180: "-Z", 270: "-X"}.get(degrees % 360)
        way = axis or f"{abs(degrees)}° from +Z towards {'+X' if degrees > 0 else '-X'}"
        way = nearest_axis(self.axes[2]) if self.lies else way
        if not self.evidence:
            return f"it faces {way}: that is glTF's convention, and its shape does not tell"
        *others, last = self.evidence
        return f"it faces {way}, judging by its {', '.join(others)}{' and ' * bool(others)}{last}"

    def notes(self) -> list[Note]:
        """Say what was guessed."""
        front = Note("front", str(self), "guess", float(np.degrees(self.yaw)), option="front")
        message = f"its up is {nearest_axis(self.axes[1])}, judging by its limbs: it was stood up"
        return [Note("up", message, "guess", option="up"), front] if self.lies else [front]


def find_facing(shape: Topology, body: Array, *, any_up: bool = False) -> Facing:
    """Estimate which way the triangles `body` [F, 3] of `shape` face: +Z, failing good evidence.

    It stands on +Y, unless it may have `any_up`.
    """
    extent = np.ptp(shape.positions[body], axis=(0, 1))
    if extent.min() <= 0.01 * extent.max():
        return Facing()
    for up in (UP, FRONT)[: 1 + any_up]:
        body = body[~base_of(shape.positions, body, up)]
    found, *rivals = candidates(
        shape.positions, body, Boxes.of(shape.positions, body), any_up=any_up
    )
    named = [name for name, vote in found.votes.items() if vote > _TELLING]
    named *= sum(found.votes.values()) > 0
    backwards = (each.score for each in rivals if each.axes[2] @ found.axes[2] < 0)
    clear = found.score - max(backwards, default=found.score) > SURE_MARGIN
    told = clear or not np.allclose(found.axes, np.eye(3))
    symmetric = found.plane.error < SYMMETRIC and not found.reading.serpent
    evidence = ["symmetry"] * bool(symmetric and (named or told)) + named
    return Facing(found.axes, tuple(evidence or ["limbs"] * told))


def midline(shape: Topology, body: Array) -> float | None:
    """Find the x of the symmetry plane of the triangles `body` [F, 3] of `shape`, if any."""
    points = blend(shape.positions, body, *scatter(shape.positions, body, _POINTS))
    plane = SymmetrySearch(shape.positions, body, points).across(LEFT)
    return plane.offset if plane.error < SYMMETRIC else None
