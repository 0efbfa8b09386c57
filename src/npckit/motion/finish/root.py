"""Root motion: taking it out, moving it to a root joint, and moving a whole clip."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.heading import headings, wrapped
from npckit.anatomy.travel import Travel
from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Channel, Clip
from npckit.core.names import unique
from npckit.core.sampling import sample, sample_channel
from npckit.core.skeleton import Pose, Skeleton
from npckit.motion.keys import channel_of, grid, rekeyed, with_channels

# From times [F] to rigid moves [F, 4, 4] in model space, or to one [4, 4] for them all.
Path = Callable[[Array], Array]

# Seconds over which the body's place is averaged: sway is quicker than this, and steering slower.
_STEERING = 0.5


def moved(
    skeleton: Skeleton, clip: Clip, path: Path, *, below: int = -1, times: Array | None = None
) -> Clip:
    """Move the whole body of `clip` by `path`, except the joint `below` and those above it.

    `times` are keys that the path needs, if it has more detail than the usual grid.
    """
    wanted = grid(0, clip.duration) if times is None else times
    channels = []
    staying = [-1, *skeleton.lineage(below)]
    for joint, parent in enumerate(skeleton.parents.tolist()):
        if joint in staying or parent not in staying:
            continue
        places, turns = (channel_of(skeleton, clip, joint, p) for p in ("translation", "rotation"))
        places = rekeyed(places, 0, clip.duration, np.union1d(wanted, turns.times))
        times = places.times
        move = np.broadcast_to(path(times), (len(times), 4, 4))
        if parent >= 0:
            above = skeleton.model_matrices(sample(skeleton, clip, times))[:, parent]
            move = affine.inverse(above) @ move @ above
        channels.append(replace(places, values=affine.points(move, places.values)))
        if not np.allclose(move[:, :3, :3], np.eye(3), atol=1e-9):
            values = quat.multiply(affine.decompose(move)[1], sample_channel(turns, times))
            channels.append(Channel(turns.target, "rotation", times, values))
    return with_channels(clip, channels)


def carrier(body: Body, travel: Travel | None) -> int:
    """Find the joint below which to move the body, so that a root that stands still stays so."""
    if travel:
        return int(body.skeleton.parents[travel.joint])
    return -1 if body.rig.root is None else body.rig.root


def is_on_root(body: Body, travel: Travel) -> bool:
    """Tell whether a joint that is there for the purpose carries the travel, and not the hips."""
    return travel.joint in body.skeleton.lineage(carrier(body, None))


def _ground_path(body: Body, clip: Clip, travel: Travel) -> Path:
    """Find where the body has got to, less its sway and bob: the identity at time 0."""
    times = grid(0, clip.duration)
    places, turns = body.track(clip, times, [travel.joint, body.pelvis])
    own, hips = (np.column_stack([places[:, n], headings(turns[:, n])]) for n in (0, 1))
    wanted = np.append(travel.offset, travel.turn)
    # What a root carries is meant as it is. The rest is the hips', and is smoothed.
    meant = is_on_root(body, travel) & np.isclose(own[-1] - own[0], wanted, atol=1e-4 * body.size)
    meant[1] &= bool(wanted[1])
    meant[3] &= bool(wanted[3])
    wander = hips - np.linspace(hips[0], hips[-1], len(times))
    # Within one cycle, whatever comes back to where it began is sway.
    wander = 0 * wander if clip.loop else _steering(wander, _STEERING / times[1])
    # A jump leaves the root on the ground, and only a walker steers without ending turned.
    wander[:, 1] *= bool(wanted[1])
    wander[:, 3] *= bool(wanted[3]) or clip.is_gait
    tracks = np.where(meant, own - own[0], np.linspace(0 * wanted, wanted, len(times)) + wander)
    return through(times, tracks, own[0, :3] * [1, 0, 1])


def through(times: Array, tracks: Array, pivot: Array) -> Path:
    """Make the path through `tracks` [F, 4] at `times`: a move, and a heading about `pivot` [3]."""

    def path(moments: Array) -> Array:
        *move, heading = (np.interp(moments, times, column) for column in tracks.T)
        there = affine.compose(pivot + np.column_stack(move), quat.from_yaw(heading))
        result: Array = there @ affine.compose(-pivot)
        return result

    return path


def _steering(wander: Array, sigma: float) -> Array:
    """Smooth `wander` [F, n], which is 0 at both ends, so that it stays 0 there."""
    from scipy.ndimage import gaussian_filter1d

    mirrored = np.concatenate([wander[:-1], -wander[:0:-1]])
    smooth: Array = gaussian_filter1d(mirrored, sigma, axis=0, mode="wrap")[: len(wander)]
    return smooth


def travel_path(body: Body, clip: Clip, travel: Travel) -> Path:
    """Find the root motion of `clip`, which `in_place` takes out."""
    if is_steady_gait(clip, travel):
        # The ground under a gait moves at one speed, so any surge stays with the body.
        return along_the_ground(travel.offset / clip.duration)
    return _ground_path(body, clip, travel)


def is_steady_gait(clip: Clip, travel: Travel) -> bool:
    """Tell whether `clip` is a looping walk or run that goes straight."""
    return bool(clip.is_gait and clip.loop and not travel.turn)


def in_place(body: Body, clip: Clip, travel: Travel) -> Clip:
    """Take the travel, turn and climb out of `clip`. The body keeps its sway and its bob."""
    path = travel_path(body, clip, travel)
    return moved(
        body.skeleton, clip, lambda t: affine.inverse(path(t)), below=carrier(body, travel)
    )


def onto_root(body: Body, clip: Clip, travel: Travel) -> Clip:
    """Give the root joint all the travel of `clip`, unless it has that already."""
    root = carrier(body, None)
    places, turns = body.track(clip, np.array([0, clip.duration]), [max(root, 0)])
    own = np.append(
        places[1, 0] - places[0, 0], wrapped(np.diff(headings(turns[:, 0])) - travel.turn)
    )
    if root < 0 or np.allclose(own, [*travel.offset, 0], atol=1e-4):
        return clip
    return extracted(body.skeleton, clip, root, travel_path(body, clip, travel))


def extracted(skeleton: Skeleton, clip: Clip, root: int, path: Path) -> Clip:
    """Extract root motion: move the joint `root` along `path`, and leave all below where it was."""

    def lacking(times: Array) -> Array:
        matrices = skeleton.model_matrices(sample(skeleton, clip, np.append(0, times)))[:, root]
        result: Array = path(times) @ matrices[0] @ affine.inverse(matrices[1:])
        return result

    # With the same keys above and below, the two moves cancel between keys too.
    keyed = (c.times for c in clip.channels if c.path != "weights")
    times = np.union1d(grid(0, clip.duration), max(keyed, key=len, default=[]))
    held = moved(skeleton, clip, lambda t: affine.inverse(lacking(t)), below=root, times=times)
    return moved(skeleton, held, lacking, times=times)


def along_the_ground(velocity: Array) -> Path:
    """Make the path of steady travel at `velocity` [3]."""
    return lambda times: affine.compose(np.outer(times, velocity))


def with_root(character: Character, body: Body) -> Character:
    """Give `character` a joint on the ground above all others, unless it has one."""
    if body.rig.root is not None or not body.trunk:
        return character
    old = character.skeleton
    root = Skeleton.create(unique(["root"], taken=old.names), [-1], [0, 0, 0])
    rests = zip(vars(root.rest).values(), vars(old.rest).values(), strict=True)
    skeleton = Skeleton(
        (*root.names, *old.names),
        np.concatenate([[-1], old.parents + 1]),
        Pose(*(np.concatenate(pair) for pair in rests)),
        np.concatenate([root.inverse_binds, old.inverse_binds]),
        np.concatenate([root.helpers, old.helpers]),
    )
    meshes = tuple(mesh.renumbered(np.arange(len(old)) + 1) for mesh in character.meshes)
    return replace(character, skeleton=skeleton, meshes=meshes)
