"""Making a clip loop: no pause at its start, no missing frame at its end, no jump between them."""

from dataclasses import replace
from itertools import compress

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.contact import Contact
from npckit.anatomy.movement import SAME_POSE
from npckit.core import affine
from npckit.core.arrays import Array, smoothstep
from npckit.core.clip import Channel, Clip
from npckit.core.sampling import sample, sample_channel
from npckit.motion.keys import cut, difference, grid, rekeyed, shifted, with_channels

# With no more steps than this, a cycle's keys are too far apart to show a velocity at its ends.
_FEW_STEPS = 8


def ends_match(body: Body, clip: Clip) -> bool:
    """Whether the last pose is the first, less any travel."""
    return Contact(body, clip).seam().value <= SAME_POSE * body.height


def lacks_closing_frame(body: Body, clip: Clip) -> bool:
    """Whether the first pose is where the motion would be one key after the last."""
    step, contact = clip.key_step, Contact(body, clip)
    steps = round((clip.duration - clip.lead_in) / step) if step else 0
    if steps < 3 or contact.travel:
        return False
    if steps <= _FEW_STEPS:
        # Closed by one more step, it must move no faster and turn no sharper than it does inside.
        poses = body.surface.sparse.vertices(
            clip, np.linspace(clip.lead_in, clip.duration, steps + 1)
        )
        moves = (np.roll(poses, -1, axis=0) - poses).reshape(steps + 1, -1)
        sizes, bends = np.linalg.norm([moves, moves - np.roll(moves, 1, axis=0)], axis=-1)
        even = 0.8 * sizes[:-1].min() < sizes[-1] < 1.2 * sizes[:-1].max()
        if even and bends[[0, -1]].max() < 1.2 * bends[1:-1].max():
            return True
    times = np.array([clip.lead_in, clip.lead_in + step, clip.duration - step, clip.duration])
    first, second, before, last = body.surface.sparse.vertices(clip, times).astype(np.float64)
    usual, gap = (second - first + last - before) / 2, first - last
    return bool(np.linalg.norm(gap - usual) < 0.6 * np.linalg.norm(gap))


def add_closing_frame(clip: Clip, period: float) -> Clip:
    """`clip` with its first pose again at `period` seconds, unless it lasts that long already."""
    if period <= clip.duration + 1e-6:
        return clip
    channels = []
    for channel in clip.channels:
        keys = rekeyed(channel, 0, clip.duration)
        values = np.vstack([keys.values, keys.values[:1]])
        channels.append(replace(keys, times=np.append(keys.times, period), values=values))
    return replace(clip, channels=tuple(channels))


def fill_lead_in(clip: Clip) -> Clip:
    """`clip` with its last pose at time 0: exporters that count frames from 1 leave that out."""
    channels = []
    for channel in clip.channels:
        keys = rekeyed(channel, clip.lead_in, clip.duration)
        values = np.vstack([keys.values[-1:], keys.values])
        channels.append(replace(keys, times=np.append(0.0, keys.times), values=values))
    return replace(clip, channels=tuple(channels))


def trim_frozen(body: Body, clip: Clip) -> Clip:
    """Cut from a gait's ends any time in which nothing at all moves: an exporter's padding."""
    contact = Contact(body, clip)
    points = body.surface.sparse.vertices(clip, contact.times)
    speeds = np.linalg.norm(np.diff(points, axis=0), axis=-1).max(axis=1)
    moving = np.flatnonzero(speeds > 0.005 * np.percentile(speeds, 90))
    if len(moving) < 2:
        return clip
    # Stepped keys stand still between any two of them, which is no pause.
    frozen = len(speeds) - (moving[-1] + 1 - moving[0])
    if frozen < max(0.04 * len(speeds), np.median(np.diff(moving)) + 1):
        return clip
    keys = np.unique(np.concatenate([channel.times for channel in clip.channels]))
    ends = contact.times[[moving[0], moving[-1] + 1]]
    nearest = keys[np.abs(keys[:, None] - ends).argmin(axis=0)]
    start, end = np.where(np.abs(nearest - ends) <= contact.times[1], nearest, ends)
    # The pose is the same all through the padding, so an event there keeps its pose.
    events = tuple(replace(e, time=float(np.clip(e.time, start, end))) for e in clip.events)
    return cut(replace(clip, events=events), float(start), float(end))


def close_loop(body: Body, clip: Clip, *, fade: float = 0.25, velocity: bool = False) -> Clip:
    """`clip` with its last pose equal to its first, less its travel, in position and in velocity.

    The mismatch decays over `fade` seconds either side of the seam, so the middle of the cycle
    stays as authored. A channel whose ends meet is left alone, unless `velocity` is asked for.
    """
    skeleton, travel = body.surface.skeleton, Contact(body, clip).travel
    carried: dict[tuple[str, str], Array] = {}
    if travel:
        # The travelling joint must end where the travel takes its first pose.
        matrices = skeleton.model_matrices(sample(skeleton, clip, [0, clip.duration]))
        parent = skeleton.parents[travel.joint]
        above = affine.inverse(matrices[1, parent]) if parent >= 0 else np.eye(4)
        for joint in np.flatnonzero(skeleton.parents == parent).tolist():
            gone = np.linalg.norm(matrices[1, joint, :3, 3] - matrices[0, joint, :3, 3])
            if joint == travel.joint or gone > 0.5 * np.linalg.norm(travel.offset) > 0:
                place, turn, _ = affine.decompose(above @ travel.matrix @ matrices[0, joint])
                name = skeleton.names[joint]
                carried |= {(name, "translation"): place, (name, "rotation"): turn}
    fade = min(fade, clip.duration / 2)
    channels = tuple(
        _closed(channel, clip.duration, fade, carried.get((channel.target, channel.path)), velocity)
        for channel in clip.channels
    )
    return clip if channels == clip.channels else replace(clip, channels=channels)


def close_legs(body: Body, clip: Clip) -> Clip:
    """Close the seam of `clip` in the joints that place its feet, and in no others."""
    skeleton = body.surface.skeleton
    placing = np.zeros(len(skeleton), dtype=bool)
    for foot in body.supports:
        placing |= skeleton.subtree(foot.joint)
        placing[skeleton.lineage(foot.joint)] = True
        placing[skeleton.lineage(foot.leg.bones[-1]) if foot.leg else []] = True
    names = set(compress(skeleton.names, placing))
    return with_channels(clip, (c for c in close_loop(body, clip).channels if c.target in names))


def _closed(
    channel: Channel, end: float, fade: float, goal: Array | None, velocity: bool
) -> Channel:
    path, tick = channel.path, min(1 / 60, fade / 2)
    first, second, before, last = sample_channel(channel, [0, tick, end - tick, end])
    gap = difference(path, last, first if goal is None else goal)
    jerk = (difference(path, first, second) - difference(path, before, last)) / tick
    if channel.interpolation == "STEP" and len(channel.times) < end * 10:
        # Sparse steps are switches, which no fade suits.
        keys = rekeyed(channel, 0, end)
        values = np.vstack([keys.values[:-1], shifted(path, last, gap)])
        return replace(keys, values=values) if np.abs(gap).max() > 1e-6 else channel
    if np.abs(gap).max() <= 1e-6 and not (velocity and np.abs(jerk).max() > 1e-4):
        return channel
    keys = rekeyed(channel, 0, end, np.concatenate([grid(0, fade), grid(end - fade, end)]))
    change = np.zeros((len(keys.times), len(gap)))
    for sign, away in ((-1, keys.times), (1, end - keys.times)):
        # Half of each mismatch on each side. Velocity fades sooner, or it would swing the pose.
        change += sign * np.outer(1 - smoothstep(away / fade), gap / 2)
        change -= np.outer(away * np.clip(1 - 2 * away / fade, 0, 1) ** 2, jerk / 2)
    values = shifted(path, keys.values, change)
    values[-1] = values[0] if goal is None else shifted(path, goal, -gap / 2)
    return replace(keys, values=values)
