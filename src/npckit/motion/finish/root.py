"""Root motion: taking it out, moving it to a root joint, and moving a whole clip."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.travel import Travel, trunk
from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Channel, Clip
from npckit.core.names import unique
from npckit.core.sampling import sample, sample_channel
from npckit.core.skeleton import Pose, Skeleton
from npckit.motion.keys import channel_of, grid, rekeyed, with_channels

# From times [F] to rigid moves [F, 4, 4] in model space.
Path = Callable[[Array], Array]

# Seconds over which the body's place is averaged: sway is quicker than this, and steering slower.
_STEERING = 0.5


def moved(
    body: Body, clip: Clip, path: Path, *, below: int = -1, times: Array | None = None
) -> Clip:
    """`clip` with the whole body moved by `path`, except the joint `below` and those above it.

    `times` are keys that the path needs, if it has more detail than the usual grid.
    """
    wanted = grid(0, clip.duration) if times is None else times
    skeleton = body.surface.skeleton
    channels = []
    staying = [-1, *skeleton.lineage(below)]
    for joint, parent in enumerate(skeleton.parents.tolist()):
        if joint in staying or parent not in staying:
            continue
        places, turns = (channel_of(skeleton, clip, joint, p) for p in ("translation", "rotation"))
        places = rekeyed(places, 0, clip.duration, np.union1d(wanted, turns.times))
        times = places.times
        move = path(times)
        if parent >= 0:
            above = skeleton.model_matrices(sample(skeleton, clip, times))[:, parent]
            move = affine.inverse(above) @ move @ above
        channels.append(replace(places, values=affine.points(move, places.values)))
        if not np.allclose(move[:, :3, :3], np.eye(3), atol=1e-9):
            values = quat.multiply(affine.decompose(move)[1], sample_channel(turns, times))
            channels.append(Channel(turns.target, "rotation", times, values))
    return with_channels(clip, channels)


def carrier(body: Body, travel: Travel | None) -> int:
    """The joint below which the body is moved, so that a root which stands still stays still."""
    if travel:
        return int(body.surface.skeleton.parents[travel.joint])
    return -1 if body.anatomy.root is None else body.anatomy.root


def is_on_root(body: Body, travel: Travel) -> bool:
    """Whether a joint that is there for the purpose carries the travel, rather than the hips."""
    return travel.joint in body.surface.skeleton.lineage(carrier(body, None))


def _ground_path(body: Body, clip: Clip, travel: Travel) -> Path:
    """Where the body has got to over the ground, less its sway: the identity at time 0."""
    skeleton = body.surface.skeleton
    times = grid(0, clip.duration)
    matrices = skeleton.model_matrices(sample(skeleton, clip, times))[:, travel.joint]
    places, turns, _ = affine.decompose(matrices)
    headings = np.unwrap(quat.yaw(quat.multiply(turns, quat.inverse(turns[0]))))
    tracks = np.column_stack([places[:, 0], places[:, 2], headings])
    if not is_on_root(body, travel):
        straight = np.linspace(tracks[0], tracks[-1], len(times))
        wander = tracks - straight
        # Within one cycle, whatever comes back to where it began is sway.
        tracks = straight if clip.loop else straight + _steering(wander, _STEERING / times[1])
        if abs(headings[-1]) < np.radians(10):
            tracks[:, 2] = 0

    def path(moments: Array) -> Array:
        x, z, heading = (np.interp(moments, times, column) for column in tracks.T)
        there = affine.compose(np.column_stack([x, 0 * x, z]), quat.from_yaw(heading))
        result: Array = there @ affine.compose([-tracks[0, 0], 0, -tracks[0, 1]])
        return result

    return path


def _steering(wander: Array, sigma: float) -> Array:
    """`wander` [F, n], which is 0 at both ends, smoothed so that it stays 0 there."""
    from scipy.ndimage import gaussian_filter1d

    mirrored = np.concatenate([wander[:-1], -wander[:0:-1]])
    smooth: Array = gaussian_filter1d(mirrored, sigma, axis=0, mode="wrap")[: len(wander)]
    return smooth


def in_place(body: Body, clip: Clip, travel: Travel) -> tuple[Clip, Path]:
    """`clip` less its travel and turning, and the path taken out. The body keeps its sway."""
    if clip.kind in ("walk", "run") and clip.loop and not travel.turn:
        # The ground under a gait moves at one speed, so any surge stays with the body.
        path = along_the_ground(travel.offset / clip.duration)
    else:
        path = _ground_path(body, clip, travel)
    still = moved(
        body, clip, lambda times: affine.inverse(path(times)), below=carrier(body, travel)
    )
    return replace(still, speed=None, direction=None), path


def fixed(move: Array) -> Path:
    """The path that is one `move` [4, 4] at all times."""
    return lambda times: np.tile(move, (len(times), 1, 1))


def along_the_ground(velocity: Array) -> Path:
    """The path of steady travel at `velocity` [3]."""
    return lambda times: affine.compose(np.outer(times, velocity))


def with_root(character: Character, body: Body) -> Character:
    """`character` with a joint on the ground above all others, unless it has one."""
    if body.anatomy.root is not None or not trunk(body.surface):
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
