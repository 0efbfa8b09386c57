"""Fitting the rig's clips to a build, so that what was on the ground stays there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from npckit.core import affine
from npckit.core.arrays import Array, smoothstep
from npckit.core.clip import Channel, Clip
from npckit.core.mesh import Mesh
from npckit.core.sampling import sample
from npckit.core.skeleton import Skeleton
from npckit.wardrobe.art import Art
from npckit.wardrobe.dressing.pieces import Piece
from npckit.wardrobe.dressing.proportions import Shaping

# Metres. A body this near the ground keeps its height exactly; one this far is left alone. Like
# the gates' limits, they grow with a rig that is over 2 m tall.
_NEAR, _FAR = 0.05, 0.25
# Metres: less than this is not worth new keys.
_SLIGHT = 1e-4
_RATE = 60
_DIRECTIONS = np.array([d for d in product((-1, 0, 1), repeat=3) if any(d)], np.float32)


@dataclass(frozen=True, eq=False)
class _Played:
    """A clip on the rig at `times` [F].

    Attributes:
        offsets: [F, J, 3], translations less those at rest.
        ups: [F, J + 1, 3], how much a step along each of a joint's axes rises. The last is model
            space.
        heights: [F, J], of the joints.
    """

    times: Array
    offsets: Array
    ups: Array
    heights: Array


def fitted(
    art: Art,
    clips: Sequence[Clip],
    extras: Sequence[tuple[Channel, ...]],
    pieces: Sequence[Piece],
    skeleton: Skeleton,
    shaping: Shaping,
) -> list[Clip]:
    """The rig's `clips`, each with its `extras`, for a wearer of `pieces` in the build `shaping`.

    `skeleton` is the wearer's before that build.
    """
    rig, built = art.rig.skeleton, shaping.skeleton
    count = len(rig)
    rests, travel = built.rest.translations[:count], shaping.travel[:count]
    shifts = built.rest.translations - affine.directions(shaping.travel, skeleton.rest.translations)
    outlines = [art.cached(("outline", p), partial(_outline, p, rig)) for p in pieces]
    before = np.concatenate([np.zeros((0, count, 4)), *outlines])
    to_joints = built.inverse_binds[:count] @ shaping.matrices[:count] @ rig.rest_matrices
    after = np.einsum("jab,pjb->pja", to_joints, before)
    below = art.cached("lineages", lambda: np.array([rig.subtree(j) for j in range(count)], float))

    stature = max(1, np.ptp(rig.rest_positions[:, 1]) / 2)

    def moved(channel: Channel) -> Channel:
        joint = skeleton.indices.get(channel.target)
        if joint is None or channel.path != "translation":
            return channel
        return channel.mapped(shaping.travel[joint], shifts[joint])

    def fit(clip: Clip, extra: tuple[Channel, ...]) -> Clip:
        channels = [moved(channel) for channel in clip.channels + extra]
        if len(before) and not clip.layer:
            played = art.cached(("played", clip), lambda: _played(rig, clip))
            translations = rests + (played.offsets.swapaxes(0, 1) @ travel.swapaxes(1, 2)).swapaxes(
                0, 1
            )
            heights = np.einsum("fja,fja->fj", played.ups[:, rig.parents], translations) @ below
            lowest = _lowest(played.ups, played.heights, before)
            lift = lowest * shaping.size - _lowest(played.ups, heights, after)
            lift *= smoothstep((_FAR - np.abs(lowest) / stature) / (_FAR - _NEAR))
            if np.abs(lift).max() > _SLIGHT:
                for root in np.flatnonzero(rig.parents < 0):
                    name, values = rig.names[root], translations[:, root].copy()
                    values[:, 1] += lift
                    channels = [c for c in channels if (c.target, c.path) != (name, "translation")]
                    channels.append(Channel(name, "translation", played.times, values))
        speed = clip.speed and clip.speed * shaping.stride
        intent = clip.intent and clip.intent.scaled(shaping.size)
        return replace(clip, channels=tuple(channels), speed=speed, intent=intent)

    return list(map(fit, clips, extras))


def _played(rig: Skeleton, clip: Clip) -> _Played:
    end = clip.even_times()[-1]
    even = np.linspace(0, end, int(np.ceil(end * _RATE)) + 1)
    roots = {rig.names[root] for root in np.flatnonzero(rig.parents < 0)}
    # The roots' translations are made anew at these times, and must lose no key or jump.
    keyed = [c for c in clip.channels if c.target in roots and c.path == "translation"]
    jumps = [c.times[1:] - 1e-4 for c in keyed if c.interpolation == "STEP"]
    times = np.unique(np.concatenate([even, *(c.times for c in keyed), *jumps]).clip(0, end))
    times = times[np.append(np.diff(times) > 1e-5, True)]
    poses = sample(rig, clip, times)
    rows = rig.model_matrices(poses)[:, :, 1]
    ups = np.concatenate([rows[..., :3], np.tile([0.0, 1, 0], (len(times), 1, 1))], axis=1)
    return _Played(times, poses.translations - rig.rest.translations, ups, rows[..., 3])


def _lowest(ups: Array, heights: Array, points: Array) -> Array:
    """[F]: the height of the lowest of `points`, which are as `_outline` gives them."""
    rows = np.concatenate([ups[:, :-1], heights[..., None]], axis=2).reshape(len(ups), -1)
    lowest: Array = (rows @ points.reshape(len(points), -1).T).min(axis=1)
    return lowest


def _outline(piece: Piece, rig: Skeleton) -> Array:
    """[P, J, 4]: the outermost vertices on each of the rig's joints, in each joint's space, times
    their weights. What hangs from the part's own bones, such as a tail, is no foot.
    """
    found = [_outermost(mesh, len(rig)) for mesh in piece.meshes]
    if not found:
        return np.zeros((0, len(rig), 4))
    places, shares = (np.concatenate(arrays) for arrays in zip(*found, strict=True))
    kept = _extremes(places, shares.argmax(axis=1))
    points = np.hstack([places[kept], np.ones((len(kept), 1))])
    local = np.einsum("jab,pb->pja", affine.inverse(rig.rest_matrices), points)
    result: Array = local * shares[kept, :, None]
    return result


def _outermost(mesh: Mesh, count: int) -> tuple[Array, Array]:
    """Positions [P, 3] and weights [P, count] of the vertices that only the rig's joints move."""
    assert mesh.joints is not None and mesh.weights is not None
    rows = np.flatnonzero((mesh.joints < count).all(axis=1))
    heaviest = mesh.joints[rows, mesh.weights[rows].argmax(axis=1)]
    rows = rows[_extremes(mesh.positions[rows], heaviest)]
    shares = np.zeros((len(rows), count))
    np.add.at(shares, (np.arange(len(rows))[:, None], mesh.joints[rows]), mesh.weights[rows])
    return mesh.positions[rows], shares


def _extremes(places: Array, groups: Array) -> Array:
    """Which of `places` [P, 3] are the furthest of their group in some direction."""
    reach, found = places @ _DIRECTIONS.T, [np.zeros(0, np.int64)]
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        found.append(members[reach[members].argmax(axis=0)])
    return np.unique(np.concatenate(found))
