"""Fewer joints to a vertex, with the weights that move it most nearly as all of them did.

Skinning is linear in the weights, so a vertex's squared error over any number of poses is one
quadratic form in them. It is minimised over weights that are not negative and sum to 1: the weight
step of Le and Deng, "Smooth Skinning Decomposition with Rigid Bones", with the joints known.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array
from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.core.finite import NotFiniteError
from npckit.core.sampling import sample
from npckit.core.skeleton import Skeleton
from npckit.core.surface import Surface
from npckit.core.topology import by_mesh
from npckit.core.weights import MAX_INFLUENCES, influences, tidy

# Poses that a fit sees, from all clips together, and how many are held at once.
_POSES, _BATCH = 2048, 128
# Radians. Blends, IK and later clips leave the known poses, so every joint is also taken to wobble
# by this much about each axis. With no clips, that alone decides.
_WOBBLE = np.radians(1)
# Where joints move alike, this keeps the weights near their old values.
_RIDGE = 1e-7
# Vertices whose quadratic forms are held at once.
_BLOCK = 2048


@dataclass(frozen=True, eq=False)
class WeightFit:
    """A `character` whose `vertices` (a count) went from up to `before` joints to `most`.

    `error` is the furthest that any of them is from where it was, in metres, over all clips at
    the times that the gates read. It occurs in `mesh`, in `clip` or (None) at rest.
    """

    character: Character
    vertices: int
    before: int
    most: int
    error: float
    mesh: str
    clip: str | None

    def note(self) -> Note:
        """Say what the fit cost."""
        message = (
            f"{self.vertices:,} vertices had up to {self.before} joints; the best {self.most} were "
            f"fitted, and the largest vertex shift over all clips is {self.error * 1000:.2f} mm"
        )
        place = f', in "{self.clip}"' if self.clip else ""
        return Note("weight_fit", message + place, value=self.error, where=self.mesh)


def limit_influences(character: Character, most: int) -> Character:
    """Limit every vertex to `most` joints, with a note of the error if any had more."""
    fit = fit_weights(character, most)
    return fit.character.noting(fit.note()) if fit else character


def as_read(character: Character) -> Character:
    """Limit a file's weights to what the model carries. The note keeps the file's own count."""
    fit = fit_weights(character, MAX_INFLUENCES)
    if fit is None:
        return character
    return fit.character.noting(replace(fit.note(), id="influences", value=fit.before))


def fit_weights(character: Character, most: int) -> WeightFit | None:
    """Fit `most` weights to each vertex that has more, over the clips. None if there is none."""
    before = max(map(influences, character.meshes), default=0)
    if before <= most:
        return None
    whole = Surface.of(character)
    changed = np.flatnonzero(np.count_nonzero(whole.weights, axis=1) > most)
    old = whole.subset(changed)
    # Vertices that a seam splits are fitted once, so that it cannot open.
    rows = np.hstack([old.positions, old.joints, old.weights])
    _, firsts, copies = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    weights = whole.weights.copy()
    weights[changed] = _fitted(old.subset(firsts), character, most)[copies.ravel()]

    meshes = list(character.meshes)
    parts = zip(by_mesh(meshes, whole.joints), by_mesh(meshes, weights), strict=True)
    for index, part in enumerate(parts):
        if influences(meshes[index]) > most:
            joints, fitted = tidy(*part)
            meshes[index] = replace(meshes[index], joints=joints, weights=fitted)
    limited = replace(character, meshes=tuple(meshes))
    shifts = _shifts(old, Surface.of(limited).subset(changed), character.clips)
    error, vertex, clip = max(shifts, key=lambda shift: shift[0])
    mesh = meshes[old.meshes[vertex]].name
    return WeightFit(limited, len(changed), before, most, error, mesh, clip)


def _shifts(
    old: Surface, new: Surface, clips: tuple[Clip, ...]
) -> Iterator[tuple[float, int, str | None]]:
    """Yield the largest distance between the surfaces in a run of frames, its vertex and clip."""
    for clip in (None, *clips):
        times = clip.even_times() if clip else np.zeros(1)
        for batch in np.array_split(times, len(times) // _BATCH + 1):
            moved = old.vertices(clip, batch) - new.vertices(clip, batch)
            squares = np.einsum("fvi,fvi->fv", moved, moved).max(axis=0)
            yield float(np.sqrt(squares.max())), int(squares.argmax()), clip.name if clip else None


def _fitted(surface: Surface, character: Character, most: int) -> Array:
    """Return weights [V, K] for the surface's own joints, at most `most` of them not zero."""
    count = len(surface.skeleton)
    joints = np.where(surface.weights > 0, surface.joints, surface.joints[:, :1]).astype(np.int64)
    sets = np.unique(joints, axis=0)
    pairs = np.unique(sets[:, :, None] * count + sets[:, None, :])
    with np.errstate(all="ignore"):
        moments = _moments(surface.skeleton, character.clips, *np.divmod(pairs, count))
    if not np.abs(moments).max() < np.finfo(np.float32).max:
        raise NotFiniteError("the skinned surface", character.name)
    points = np.column_stack([surface.positions, np.ones(len(surface))])
    counts = np.count_nonzero(surface.weights, axis=1)
    result = np.zeros(surface.weights.shape)
    for width in np.unique(counts).tolist():
        alike = np.flatnonzero(counts == width)
        for rows in np.array_split(alike, len(alike) // _BLOCK + 1):
            own, p = joints[rows, :width], points[rows]
            which = np.searchsorted(pairs, own[:, :, None] * count + own[:, None, :])
            grams = np.einsum("vklab,vab->vkl", moments[which], p[:, :, None] * p[:, None, :])
            forms = _error_forms(grams, surface.weights[rows, :width].astype(np.float64))
            result[rows, :width] = _sparse_minimum(forms, most)
    return result


def _moments(skeleton: Skeleton, clips: tuple[Clip, ...], first: Array, second: Array) -> Array:
    """Return [P, 4, 4]: for pairs of joints, by rising `first`, the mean of `A.T @ B` over poses.

    A and B [3, 4] are their skinning matrices. So with a bind position `p` [4] on each side, it
    is the mean dot product of the places to which the two joints take `p`.
    """
    used, starts = np.unique(first, return_index=True)
    runs = list(zip(used, np.split(np.arange(len(first)), starts[1:]), strict=True))
    sums, poses = np.zeros((len(first), 4, 4)), 0
    for clip, times in _pose_times(clips):
        skinning = skeleton.model_matrices(sample(skeleton, clip, times)) @ skeleton.inverse_binds
        rows = skinning[:, :, :3].transpose(1, 0, 2, 3).reshape(len(skeleton), -1, 4)
        for joint, run in runs:
            sums[run] += rows[joint].T @ rows[second[run]]
        poses += len(times)
    return sums / poses + _wobble(skeleton, first, second)


def _pose_times(clips: tuple[Clip, ...]) -> Iterator[tuple[Clip | None, Array]]:
    """Yield the rest pose, and batches of times spread evenly over all that the gates read."""
    yield None, np.zeros(1)
    stride = sum(len(clip.even_times()) for clip in clips) // _POSES + 1
    skipped = 0
    for clip in clips:
        times = clip.even_times()
        chosen, skipped = times[skipped::stride], (skipped - len(times)) % stride
        for start in range(0, len(chosen), _BATCH):
            yield clip, chosen[start : start + _BATCH]


def _wobble(skeleton: Skeleton, first: Array, second: Array) -> Array:
    """Return what small random turns of all joints add to `_moments` [P, 4, 4].

    A turn moves `p` by its distance from the pivot, and two joints share the turns above both.
    """
    pivots = affine.inverse(skeleton.inverse_binds)[:, :3, 3]
    offsets = np.concatenate([np.tile(np.eye(3), (len(pivots), 1, 1)), -pivots[:, :, None]], axis=2)
    above = np.zeros((len(skeleton) + 1, 4, 4))
    for joint, parent in enumerate(skeleton.parents):
        above[joint] = above[parent] + offsets[joint].T @ offsets[joint]
    # Parents come first, so the later of two joints is never above the other.
    while (apart := first != second).any():
        earlier, later = np.minimum(first, second), np.maximum(first, second)
        first, second = earlier, np.where(apart, skeleton.parents[later], later)
    wobble: Array = 2 * _WOBBLE**2 * above[first]
    return wobble


def _error_forms(grams: Array, weights: Array) -> Array:
    """Return positive definite H [V, K, K]: for `w` that sum to 1, `w H w` rises with the error.

    `grams` [V, K, K] are the mean dot products of the places that each joint gives a vertex.
    """
    eye = np.eye(weights.shape[1])
    changes = eye - (weights / weights.sum(axis=1, keepdims=True))[:, :, None]
    turned = changes.transpose(0, 2, 1)
    forms = turned @ grams @ changes
    # Rounding in the products must stay below the ridge.
    scale = np.trace(forms, axis1=1, axis2=2) + 1e-7 * np.abs(grams).max(axis=(1, 2)) + 1e-30
    # A constant changes no minimum among weights that sum to 1, and makes the form invertible.
    result: Array = forms / scale[:, None, None] + _RIDGE * turned @ changes + 1
    return result


def _sparse_minimum(forms: Array, most: int) -> Array:
    """Minimise `w H w` over `w` [V, K] that are not negative, sum to 1, and use `most` joints.

    Among eight joints every choice is tried. More are first cut to eight, the cheapest first.
    """
    rows = np.arange(len(forms))[:, None]
    kept = np.tile(np.arange(forms.shape[1]), (len(forms), 1))
    result = np.zeros(kept.shape)
    while kept.shape[1] > MAX_INFLUENCES:
        stays = np.arange(kept.shape[1]) != _cheapest(forms)[:, None]
        chosen = np.nonzero(stays)[1].reshape(len(forms), -1)
        kept = np.take_along_axis(kept, chosen, axis=1)
        forms = forms[rows[:, :, None], chosen[:, :, None], chosen[:, None, :]]
    best, least = np.zeros(kept.shape), np.full(len(forms), np.inf)
    open_rows = rows[:, 0]
    for size in range(most, 0, -1):
        bound = np.full(len(open_rows), np.inf)
        for subset in map(np.array, combinations(range(kept.shape[1]), size)):
            part = forms[np.ix_(open_rows, subset, subset)]
            solved = np.linalg.solve(part, np.ones((len(part), size, 1)))[..., 0]
            errors = 1 / solved.sum(axis=1)
            bound = np.minimum(bound, errors)
            better = (solved >= 0).all(axis=1) & (errors < least[open_rows])
            won = open_rows[better]
            least[won], best[won] = errors[better], 0
            best[won[:, None], subset] = solved[better] * errors[better, None]
        # Fewer joints can win only where a better answer was refused for a negative weight.
        open_rows = open_rows[bound < least[open_rows]]
    result[rows, kept] = best
    return result


def _cheapest(forms: Array) -> Array:
    """Return int [V]: the joint that the minimum of `forms` [V, K, K] misses least.

    One whose weight would be negative goes first.
    """
    inverses = np.linalg.inv(forms)
    solved = inverses.sum(axis=2)
    weights = solved / solved.sum(axis=1, keepdims=True)
    freedom = np.einsum("vkk->vk", inverses) - solved * weights
    cheapest: Array = np.argmin(weights * np.abs(weights) / np.maximum(freedom, 1e-30), axis=1)
    return cheapest
