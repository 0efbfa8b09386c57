"""Turning in place: from the first pose of Idle, by steps about the origin, to the same pose."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d

from npckit.core import affine, quat
from npckit.core.arrays import Array, smoothstep
from npckit.motion.derive.draft import Draft, Effort, even_phases
from npckit.motion.derive.frames import Frames, layered
from npckit.motion.derive.gait import Gait
from npckit.motion.derive.steps import progress, rolled, step_heights, step_order
from npckit.motion.derive.walker import Footwork, Walker, Y

# Strides over which the body's heading and sway are smoothed, and by which its head leads.
_SMOOTHING, _LEAD = 0.13, 0.1
_MOST_STRIDES = 6
# Of a step: how far a foot gets ahead of the body, or behind it.
_AHEAD = 0.4
# Of the head's lead: what the spine gives.
_SPINE = 0.35


def turn(gait: Gait, effort: Effort, *, side: int) -> Draft:
    """Draft a turn to the left (`side` 1) or right (-1)."""
    walker, amounts, rig = gait.walker, gait.walker.amounts("turn"), gait.walker.body.rig
    angle, swing, wait = np.radians(amounts["angle"]), 1 - amounts["duty"], amounts["wait"]
    arc = angle * np.hypot(*walker.ankles[:, ::2].T).max() / (amounts["arc"] * walker.length)
    arc = max(arc, angle / _widest_step(walker))
    count = min(
        math.ceil(max(arc, amounts["angle"] / amounts["twist"]) / effort.size), _MOST_STRIDES
    )
    # The foot on the inside opens the stance and its twin closes it, so that they never cross.
    lifts = wait + step_order(walker, side, 0.5, amounts["ripple"])
    strides = lifts.max() + count - 1 + swing + 2 * wait
    # Many small steps are quick ones.
    seconds = strides * gait.period_for(amounts) / np.sqrt(max(count / 2, 1))
    share = even_phases(seconds, strides, "walk", effort)
    since = share * strides - lifts[:, None]
    steps = np.clip(np.floor(since + (1 - swing) / 2), 0, count - 1)
    swings = (since - steps) / swing
    headings = side * angle * (steps + progress(swings)) / count

    inner = smoothstep(np.minimum(share, 1 - share) * strides / (2 * wait))
    sigma = _SMOOTHING * len(share) / strides
    rates = gaussian_filter1d(np.diff(headings.mean(axis=0), prepend=0), sigma) * inner
    heading = side * angle * np.cumsum(rates) / rates.sum()
    phases = share * strides - lifts[0] - swing / 2 + gait.mid_swing
    arcs = step_heights(walker, swings, amounts["lift"] * np.sqrt(effort.size))
    weights = amounts["swing"] * effort.size * inner
    poses = layered(walker.standing, gait.mean, gait.poses(phases), weights[:, None])
    frames = Frames(walker.body, gait.stepping(poses, arcs - arcs[:, :1]))

    # A foot that Idle holds off the ground comes down to take its part.
    lows = arcs + (walker.lows[:, None] - arcs[:, :1]) * (1 - inner)
    ankles = quat.rotate(quat.from_yaw(headings - heading), walker.ankles[:, None])
    ankles[..., 1] += lows - walker.lows[:, None]
    down = (swings <= 0) | (swings >= 1)
    support = np.sum(ankles * down[..., None], axis=0) / down.sum(axis=0)[:, None]
    sway = gaussian_filter1d(support - walker.ankles.mean(axis=0), sigma, axis=0) * (1 - Y)
    shift = amounts["sway"] * sway + (gait.rise - amounts["crouch"] * walker.length) * Y
    frames.move(walker.carriers, affine.compose(shift * effort.size * inner[:, None]))

    def pulse(delay: float) -> Array:
        """Return the pace of the turn [F, 3] about Y, from 0 to 1, so many strides ago."""
        pace = np.interp(share - delay / strides, share, gaussian_filter1d(np.abs(rates), sigma))
        return np.outer(side * effort.size * inner * pace / pace.max(), Y)

    look = np.radians(amounts["look"]) * pulse(-2 * _LEAD)
    frames.bend(rig.spine, _SPINE * look)
    frames.bend(walker.head, (1 - _SPINE) * look)
    frames.bend(rig.tail, -np.radians(amounts["trail"]) * pulse(_LEAD))
    turns = rolled(walker, frames, swings, headings - heading, amounts["pitch"] * effort.size**2)
    path = affine.compose(rotation=quat.from_yaw(heading))
    feet = Footwork(ankles, turns, lows)
    return Draft(frames, feet, path, seconds, "action", False, phases, weights)


def _widest_step(walker: Walker) -> float:
    """Find the turn in one step, in radians, through which every leg still reaches its foot."""
    angles = np.linspace(0, np.pi, 37)[1:]
    turns = quat.from_yaw(np.outer([-_AHEAD, _AHEAD], angles))[..., None, :]
    goals = quat.rotate(turns, walker.ankles) - walker.hips
    reached = np.all(np.hypot(goals[..., 0], goals[..., 2]) < walker.radii, axis=(0, 2))
    return float(angles[max(np.logical_and.accumulate(reached).sum() - 1, 0)])
