"""Skin weight transfer from a twin: the same character in another mesh, often a denser one.

After Abdrashitov and others, "Robust Skin Weights Transfer via Weight Inpainting" (2023), but
poor matches are inpainted with the cotangent Laplacian alone.
"""

import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from npckit.anatomy.infer import rig_of
from npckit.core import quat
from npckit.core.arrays import Array, unit
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError, located
from npckit.core.nodes import absorb
from npckit.core.sampling import narrowed
from npckit.core.topology import WELD
from npckit.core.transform import nearest_axis, transform
from npckit.rigging.weights.rebind import bound_at_rest, resting_as_bound
from npckit.rigging.weights.skin import (
    deformable_meshes,
    max_influences,
    weight_table,
    with_weights,
)
from npckit.rigging.weights.welded import WeldedMesh

# Fractions of the mesh's largest extent, beyond which a twin is another character.
MOST_APART, MOST_RMS = 0.03, 0.01
# A match is good if it is exact, or else near and on skin that faces the same way.
_EXACT, _NEAR, _ALIKE = 1e-3, 0.05, np.cos(np.radians(60))
# The fraction of the body's size by which most of a garment may stand off it, as a wide skirt does.
_LOOSEST = 0.2
# Vertices that are enough to tell one alignment from another.
_PROBES = 400


@dataclass(frozen=True, eq=False)
class _Alignment:
    """A similarity transform of `twin` onto the mesh: scale, then `turn` [3, 3], `shift` [3]."""

    twin: Character
    welded: WeldedMesh
    scale: float
    turn: Array
    shift: Array

    def gaps(self, points: Array) -> Array:
        """Measure distances [N] in metres from the mesh's `points` [N, 3] to the twin's surface."""
        size = self.scale * self.welded.size
        return self.welded.nearest((points - self.shift) @ self.turn / size)[0] * size


def transfer_rig(character: Character, rigged: Character) -> Character:
    """Transfer skeleton, weights, clips and sockets from its twin `rigged` to a static mesh.

    The twin is moved to the mesh, which stays as it is unless it lies where the twin stands.
    """
    logging.getLogger("npckit").info("taking the rig of %s", rigged.name)
    with located(character.source):
        points = WeldedMesh.of(character.meshes).topology.positions
    with located(rigged.source):
        _require_weights(rigged)
        alignment = _best_alignment(points, rigged)
    gaps, size = alignment.gaps(points), np.ptp(points, axis=0).max()
    most, rms = float(gaps.max()), _rms(gaps)
    name = Path(rigged.source or rigged.name).name
    figures = (
        f"up to {most * 1000:.1f} mm apart ({most / size:.1%} of the size, RMS {rms / size:.1%})"
    )
    if most > MOST_APART * size or rms > MOST_RMS * size:
        raise NpckitError(
            f"{name} is another character: at best the two surfaces are {figures}, and a twin "
            f"is within {MOST_APART:.0%} (RMS {MOST_RMS:.0%})",
            file=character.source,
            hint="give the same shape in the same pose, or leave --from out to fit a skeleton; "
            "a garment goes under [parts] in a recipe for its wearer",
        )

    turn = quat.from_matrix(alignment.turn)
    twin = transform(
        alignment.twin, scale=alignment.scale, rotation=turn, translation=alignment.shift
    )
    result = transfer_weights(character, twin)
    result, _ = absorb(result, twin, place=lambda n: None if n.mesh else n, meshes={})
    message = f"took the rig of {name}, scaled by {alignment.scale:.4g}; the surfaces are {figures}"
    result = result.noting(Note("twin", message, "info", most))
    found = rig_of(alignment.twin) if alignment.turn[1, 1] < 1 else None
    up = np.array(found.up) if found and found.is_known("up") else None
    if up is not None and nearest_axis(up) == "+Y":
        message = f"it had {nearest_axis(alignment.turn[:, 1])} up, judging by {name}: stood it up"
        result = transform(result, rotation=quat.from_matrix(alignment.turn.T))
        return replace(result, front=rigged.front).noting(Note("up", message, "guess", option="up"))
    if not np.array_equal(alignment.turn, np.eye(3)):
        return result.noting(Note("twin", f"{name} was turned to lie over this mesh", "guess"))
    return result


def transfer_weights(character: Character, rigged: Character) -> Character:
    """Transfer weights to the static `character` from the body that it lies over, with its rig.

    `rigged` is bound at rest. Each vertex copies the nearest skin; where that is far or faces
    another way, its weights are filled in from its neighbours instead.
    """
    from scipy.spatial import KDTree

    skin = _skinned(rigged)
    theirs, ours = WeldedMesh.of(skin.meshes), WeldedMesh.of(character.meshes)
    table = weight_table(skin.meshes, len(rigged.skeleton))
    table = table[np.unique(theirs.topology.vertices, return_index=True)[1]]
    gaps, corners, barycentric = theirs.nearest(ours.topology.positions / theirs.size)
    # Where two parts of the twin touch, only a shared vertex tells which of them is meant.
    apart, same = KDTree(theirs.topology.positions).query(ours.topology.positions)
    exact = apart < WELD * theirs.size
    corners[exact] = np.reshape(same, (-1, 1))[exact]
    copied = np.einsum("vk,vkj->vj", barycentric, table[corners])
    normals = unit(np.einsum("vk,vkj->vj", barycentric, theirs.normals[corners]))
    alike = np.sum(normals * ours.normals, axis=1) > _ALIKE
    weights = _inpaint(ours, copied, good=(gaps < _EXACT) | ((gaps < _NEAR) & alike))
    taken = replace(
        character,
        skeleton=rigged.skeleton,
        clips=tuple(
            narrowed(rigged.skeleton, clip, channels)
            for clip in rigged.clips
            if (channels := tuple(c for c in clip.channels if c.path != "weights"))
        ),
        sockets=tuple({s.name: s for s in (*rigged.sockets, *character.sockets)}.values()),
        roles=rigged.roles,
        profile=character.profile or rigged.profile,
        front=character.front or rigged.front,
    )
    # Rounding leaves crumbs of the joints at a triangle's other corners.
    table = np.where(weights > 1e-4, weights, 0)[ours.topology.vertices]
    return with_weights(taken, table, max_influences(skin.meshes))


def skin_garment(character: Character, garment: Character) -> Character:
    """Skin the static `garment` to `character`, in the rest or bind pose, whichever fits better.

    A garment that is mostly far from the skin is refused: it is in another place or unit.
    """
    points = WeldedMesh.of(garment.meshes).topology.positions
    tried = []
    for body in filter(None, (bound_at_rest(character), resting_as_bound(character))):
        body = replace(body, meshes=tuple(deformable_meshes(_skinned(body))))
        welded = WeldedMesh.of(body.meshes)
        tried.append((float(np.median(welded.nearest(points / welded.size)[0])), welded.size, body))
    gap, size, body = min(tried, key=lambda each: each[0])
    if gap > _LOOSEST:
        raise NpckitError(
            f"it has no weights, and half of it is over {gap * size:.3g} m from {character.name}",
            file=garment.source,
            hint="model it over the body, in the same units and pose; a held thing is a prop",
        )
    return transfer_weights(garment, body)


def _require_weights(rigged: Character) -> None:
    if not _skinned(rigged).meshes:
        raise NpckitError("it has no weights to take", hint="give --from a rigged model")


def _skinned(rigged: Character) -> Character:
    return replace(rigged, meshes=tuple(m for m in rigged.meshes if m.joints is not None))


def _rms(gaps: Array) -> float:
    return float(np.sqrt(np.mean(gaps**2)))


def _best_alignment(points: Array, rigged: Character) -> _Alignment:
    """Choose the alignment with the least distance. A plainer, earlier one keeps a near tie."""
    probes = points[:: len(points) // _PROBES + 1]
    margin = 1e-4 * np.ptp(points, axis=0).max()
    alignments = _alignments(points, rigged)
    best = next(alignments)
    least = _rms(best.gaps(probes))
    for alignment in alignments:
        if least <= margin:
            break
        if (rms := _rms(alignment.gaps(probes))) < 0.8 * least - margin:
            best, least = alignment, rms
    return best


def _alignments(points: Array, rigged: Character) -> Iterator[_Alignment]:
    """Yield the twin in its rest and bind poses: where it is, then base to base in each turn."""
    shapes = []
    for twin in filter(None, (bound_at_rest(rigged), resting_as_bound(rigged))):
        whole = _skinned(twin)
        # The mesh may or may not have the props that the twin holds.
        for meshes in dict.fromkeys((whole.meshes, tuple(deformable_meshes(whole)))):
            shapes.append((replace(twin, meshes=meshes), WeldedMesh.of(meshes)))
    for twin, welded in shapes:
        yield _Alignment(twin, welded, 1.0, np.eye(3), np.zeros(3))
    base, height = _base(points)
    for turn, (twin, welded) in itertools.product(_quarter_turns(), shapes):
        their_base, their_height = _base(welded.topology.positions @ turn.T)
        if height and their_height:
            scale = height / their_height
            yield _Alignment(twin, welded, scale, turn, base - scale * their_base)


def _base(points: Array) -> tuple[Array, float]:
    """Find the centre [3] of the bottom of the bounding box of `points` [N, 3], and its height."""
    low, high = points.min(axis=0), points.max(axis=0)
    return np.where([True, False, True], (low + high) / 2, low), float(high[1] - low[1])


def _quarter_turns() -> list[Array]:
    """List the 24 axis-aligned rotations [3, 3]: none, then those that keep +Y up, the rest."""
    turns = [
        np.eye(3)[list(order)] * signs
        for order in itertools.permutations(range(3))
        for signs in itertools.product((1, -1), repeat=3)
    ]
    return sorted((t for t in turns if np.linalg.det(t) > 0), key=lambda t: (-t[1, 1], -t.trace()))


def _inpaint(welded: WeldedMesh, weights: Array, *, good: Array) -> Array:
    """Inpaint the `weights` [W, J] that are not `good`, to vary smoothly among the rest."""
    from scipy import sparse
    from scipy.sparse.linalg import splu

    if good.all():
        return weights
    poor = np.flatnonzero(~good)
    rows = sparse.csr_array(welded.laplacian)[poor]
    # A faint pull to the poor match settles an island that has no good one.
    pull = 1e-3 * welded.areas[poor]
    system = sparse.csc_array(rows[:, poor] + sparse.diags_array(pull))
    filled = weights.copy()
    filled[poor] = splu(system).solve(
        pull[:, None] * weights[poor] - rows @ (weights * good[:, None])
    )
    return filled
