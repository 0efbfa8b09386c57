"""Corrections to skin weights.

Places and distances are in model space divided by the model's height, as markers are.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array, smoothstep
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError, located
from npckit.core.topology import join
from npckit.rigging.positions import as_position
from npckit.rigging.weights.skin import (
    deformable_meshes,
    max_influences,
    weight_table,
    with_weights,
)
from npckit.rigging.weights.welded import WeldedMesh

Position = tuple[float, float, float]

# Islands that are nearer than this lie on one another, as an eye does on a head.
_TOUCH = 0.02


@dataclass(frozen=True)
class WeightRegion:
    """Everything in the box between the corners `low` and `high` goes wholly to `joint`."""

    joint: str
    low: Position
    high: Position
    name: str = ""


@dataclass(frozen=True)
class WeightOverride:
    """The skin round `seed` goes to `joint`: wholly up to `inner`, and not at all from `outer`.

    Both distances run over the surface, from the point on it that is nearest to `seed`.
    """

    joint: str
    seed: Position
    inner: float
    outer: float
    name: str = ""


def edit_weights(character: Character, edits: Iterable[WeightRegion | WeightOverride]) -> Character:
    """Apply the regions and then the overrides, with a note on what each one took."""
    ordered = sorted(edits, key=lambda edit: isinstance(edit, WeightOverride))
    if not ordered:
        return character
    meshes = deformable_meshes(character)
    table = weight_table(meshes, len(character.skeleton))
    with located(character.source):
        welded = WeldedMesh.of(meshes)
        if not table.any(axis=1).all():
            raise NpckitError("it has no weights to edit", hint="`npckit rig` makes them")
    height = float(np.ptp(join(character.meshes)[0][:, 1])) or welded.size
    points, notes = welded.topology.positions / height, []
    for index, edit in enumerate(ordered):
        kind = type(edit)
        number = sum(type(other) is kind for other in ordered[: index + 1])
        label = f"{'region' if kind is WeightRegion else 'override'} {edit.name or number}"
        with located(character.source, label):
            joint = character.skeleton.index(edit.joint)
            if isinstance(edit, WeightRegion):
                weights = _box_weights(edit, points)
            else:
                weights = _falloff_weights(edit, welded, welded.size / height)
        weights = weights[welded.topology.vertices]
        table *= 1 - weights[:, None]
        table[:, joint] += weights
        notes.append(_report(label, edit.joint, points[welded.topology.vertices[weights > 0]]))
    return with_weights(character, table, max_influences(meshes)).noting(*notes)


def _box_weights(region: WeightRegion, points: Array) -> Array:
    low, high = as_position(region.low), as_position(region.high)
    if np.any(low >= high):
        raise NpckitError("the box is empty", hint="make each of low's x, y and z less than high's")
    return np.where(np.all((points >= low) & (points <= high), axis=1), 1.0, 0.0)


def _falloff_weights(override: WeightOverride, welded: WeldedMesh, scale: float) -> Array:
    """Compute the joint's weight [W] in each vertex. `scale` is heights to a unit of `welded`."""
    if not 0 <= override.inner <= override.outer < np.inf:
        raise NpckitError(
            f"it cannot fade from {override.inner} to {override.outer}",
            hint="give two distances from 0 up, the inner one first",
        )
    distances = _geodesic_distances(welded, as_position(override.seed) / scale) * scale
    return smoothstep((override.outer - distances) / max(override.outer - override.inner, 1e-9))


def _geodesic_distances(welded: WeldedMesh, seed: Array) -> Array:
    """Measure geodesic distances [W] from the point nearest `seed`; infinite if out of reach."""
    from scipy import sparse
    from scipy.sparse.csgraph import dijkstra

    count = len(welded.points)
    _, corners, barycentric = welded.nearest(seed[None])
    points = np.vstack([welded.points, barycentric[0] @ welded.points[corners[0]]])
    gaps, beneath, _ = welded.supports(np.arange(len(welded.pieces)), given=1)
    resting = np.flatnonzero((gaps < _TOUCH) & (welded.beyond_least(gaps) < _TOUCH / 4))
    links = np.vstack(
        [
            welded.topology.edges,
            np.column_stack([np.repeat(resting, 3), beneath[resting].ravel()]),
            np.column_stack([np.full(3, count), corners[0]]),
        ]
    )
    one_way = sparse.coo_array((np.ones(len(links)), tuple(links.T)), shape=(count + 1, count + 1))
    near = sparse.csr_array(one_way + one_way.T)
    # Steps across two edges straighten the zigzag that paths along single edges make.
    rows, columns = (near + near @ near).nonzero()
    lengths = np.linalg.norm(points[rows] - points[columns], axis=1) + 1e-12
    graph = sparse.csr_array((lengths, (rows, columns)), shape=near.shape)
    distances: Array = dijkstra(graph, indices=[count])[0, :count]
    return distances


def _report(label: str, joint: str, taken: Array) -> Note:
    if not len(taken):
        message = f'{label} gave no vertex to "{joint}"; its numbers are shares of the height'
        return Note("weight_edit", message, value=0, where=joint)
    low, high = (", ".join(f"{x:.3f}" for x in c) for c in (taken.min(axis=0), taken.max(axis=0)))
    message = f'{label} gave {len(taken):,} vertices to "{joint}", from [{low}] to [{high}]'
    return Note("weight_edit", message, "info", len(taken), joint)
