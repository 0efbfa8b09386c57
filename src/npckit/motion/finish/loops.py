"""Making a clip loop: no pause at its start, no missing frame at its end, no jump between them."""

from dataclasses import replace

import numpy as np

from npckit.anatomy.contact import Contact
from npckit.anatomy.movement import Movement
from npckit.anatomy.scales import FROZEN, SAME_POSE
from npckit.core import affine
from npckit.core.arrays import Array, smoothstep
from npckit.core.clip import Channel, Clip
from npckit.core.sampling import sample, sample_channel
from npckit.motion.keys import RATE, cut, difference, grid, rekeyed, shifted, with_channels

# With no more steps than this, a cycle's keys are too far apart to show a velocity at its ends.
_FEW_STEPS = 8
# Steps are even if they differ by no more than this fraction, and a gap is one more step if it
# differs from those either side by no more than that.
_EVEN, _LIKE_A_STEP = 0.2, 0.6
# Of a gait's length: less padding is left alone.
_LEAST_PADDING = 0.04
# Seconds either side of a seam over which its mismatch decays.
_FADE = 0.25
# Keys a second. Sparser steps are switches, which no fade suits.
_SWITCHING = 10


def lacks_closing_frame(take: Movement) -> bool:
    """Tell whether the first pose is not the last, but where the motion would be one key later."""
    body, clip, step = take.body, take.clip, take.clip.key_step
    steps = round((clip.duration - clip.lead_in) / step) if step else 0
    if steps < 3 or take.contact.travel or take.gap <= SAME_POSE:
        return False
    if steps <= _FEW_STEPS:
        # Closed by one more step, it must move no faster and turn no sharper than it does inside.
        poses = body.surface.sparse.vertices(
            clip, np.linspace(clip.lead_in, clip.duration, steps + 1)
        )
        moves = (np.roll(poses, -1, axis=0) - poses).reshape(steps + 1, -1)
        sizes, bends = np.linalg.norm([moves, moves - np.roll(moves, 1, axis=0)], axis=-1)
        even = (1 - _EVEN) * sizes[:-1].min() < sizes[-1] < (1 + _EVEN) * sizes[:-1].max()
        if even and bends[[0, -1]].max() < (1 + _EVEN) * bends[1:-1].max():
            return True
    times = np.array([clip.lead_in, clip.lead_in + step, clip.duration - step, clip.duration])
    first, second, before, last = body.surface.sparse.vertices(clip, times).astype(np.float64)
    usual, gap = (second - first + last - before) / 2, first - last
    return bool(np.linalg.norm(gap - usual) < _LIKE_A_STEP * np.linalg.norm(gap))


def bridges(take: Movement, pause: float) -> bool:
    """Tell whether a `pause` in seconds is just the time to get from the last pose to the first."""
    speeds = take.skin_speeds
    fits = speeds.mean() / 2 * pause < take.mean_gap < speeds.max() * pause
    return bool(fits and pause < (2 + _EVEN) * take.clip.key_step and not take.contact.travel)


def add_closing_frame(clip: Clip, period: float) -> Clip:
    """Repeat the first pose of `clip` at `period` seconds, unless it lasts that long already."""
    if period <= clip.duration + 1e-6:
        return clip
    channels = []
    for channel in clip.channels:
        keys = rekeyed(channel, 0, clip.duration)
        values = np.vstack([keys.values, keys.values[:1]])
        channels.append(replace(keys, times=np.append(keys.times, period), values=values))
    return clip.edited(f"added a closing frame at {period:.3f} s", channels=tuple(channels))


def fill_lead_in(clip: Clip) -> Clip:
    """Put the last pose of `clip` at time 0: exporters that count frames from 1 leave that out."""
    channels = []
    for channel in clip.channels:
        keys = rekeyed(channel, clip.lead_in, clip.duration)
        values = np.vstack([keys.values[-1:], keys.values])
        channels.append(replace(keys, times=np.append(0.0, keys.times), values=values))
    return replace(clip, channels=tuple(channels))


def trim_frozen(take: Movement) -> Clip:
    """Cut from a gait's ends any time in which nothing at all moves: an exporter's padding."""
    clip = take.clip
    speeds = np.linalg.norm(np.diff(take.points, axis=0), axis=-1).max(axis=1)
    moving = np.flatnonzero(speeds > FROZEN * np.percentile(speeds, 90))
    if len(moving) < 2:
        return clip
    # Stepped keys stand still between any two of them, which is no pause.
    frozen = len(speeds) - (moving[-1] + 1 - moving[0])
    if frozen < max(_LEAST_PADDING * len(speeds), np.median(np.diff(moving)) + 1):
        return clip
    keys = np.unique(np.concatenate([channel.times for channel in clip.channels]))
    ends = take.times[[moving[0], moving[-1] + 1]]
    nearest = keys[np.abs(keys[:, None] - ends).argmin(axis=0)]
    start, end = np.where(np.abs(nearest - ends) <= take.times[1], nearest, ends)
    # The pose is the same all through the padding, so an event there keeps its pose.
    events = tuple(replace(e, time=float(np.clip(e.time, start, end))) for e in clip.events)
    trimmed = cut(replace(clip, events=events), float(start), float(end))
    return trimmed.edited(f"trimmed {clip.duration - trimmed.duration:.3f} s of standing still")


def close_loop(contact: Contact, *, velocity: bool = False) -> Clip:
    """Make a clip's last pose its first, less its travel, in position and in velocity.

    The mismatch decays on either side of the seam, so the middle of the cycle
    stays as authored. A channel whose ends meet is left alone, unless `velocity` is asked for.
    """
    skeleton, clip, travel = contact.body.skeleton, contact.clip, contact.travel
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
    channels = tuple(
        _closed(channel, clip.duration, carried.get((channel.target, channel.path)), velocity)
        for channel in clip.channels
    )
    return clip if channels == clip.channels else replace(clip, channels=channels)


def close_legs(contact: Contact) -> Clip:
    """Close the seam of a clip in the joints that place its feet, and in no others."""
    rig, feet = contact.body.rig, [foot.joint for foot in contact.body.supports]
    placing = {j for foot in feet for j in (*rig.lineage(foot), *rig.below(foot))}
    names = {rig.skeleton.names[j] for joint in placing for j in rig.skeleton.lineage(joint)}
    return with_channels(
        contact.clip, (c for c in close_loop(contact).channels if c.target in names)
    )


def _closed(channel: Channel, end: float, goal: Array | None, velocity: bool) -> Channel:
    path, fade = channel.path, min(_FADE, end / 2)
    tick = min(1 / RATE, fade / 2)
    first, second, before, last = sample_channel(channel, [0, tick, end - tick, end])
    gap = difference(path, last, first if goal is None else goal)
    jerk = (difference(path, first, second) - difference(path, before, last)) / tick
    if channel.interpolation == "STEP" and len(channel.times) < end * _SWITCHING:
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
