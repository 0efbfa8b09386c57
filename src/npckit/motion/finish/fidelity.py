"""Measuring how far a repair takes a clip from its source. `core.fidelity` has the limits."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.contact import Contact
from npckit.anatomy.heading import wrapped
from npckit.anatomy.movement import MOST_OFFSET, SAME_POSE, Movement
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.clip import Clip
from npckit.core.sampling import sample

# Steps slower than this, in heights or radians a second, are too slow to be seen as a pop.
_CALM = 0.1
# Of the height: travel is compared as if it were at least this long.
_SHORT_TRAVEL = 0.5
# Frames that are held at once.
_BATCH = 1024


def compare(
    body: Body, source: Clip, edited: Clip, *, joined: Clip | None = None
) -> dict[str, float]:
    """Measure the departures of `edited` from `source`, which has the same timing.

    `joined` is `source` with its seam closed. That spreads a jump over time, which is no haste.
    """
    if source.duration == 0:
        lift = np.diff(
            [body.surface.sparse.vertices(c, 0.0)[..., 1].mean() for c in (source, edited)]
        )
        return {"height": abs(float(lift[0])) / body.size}
    before, after = (Movement(Contact(body, clip)) for clip in (source, edited))
    found = course_departures(course_of(before), course_of(after), body.size)
    if (
        source.kind in ("walk", "run")
        and not before.contact.travel
        and len(before.contact.feet) > 1
    ):
        # Read from the feet, and not from what the clip states.
        unstated = (Contact(body, replace(clip, direction=None)) for clip in (source, edited))
        ways = [np.arctan2(*contact.gait.direction) for contact in unstated]
        found["direction"] = float(np.degrees(abs(wrapped(ways[1] - ways[0]))))
    frames = _frame_departures(body, source, edited)
    if joined and frames["haste"]:
        frames["haste"] = min(frames["haste"], _frame_departures(body, joined, edited)["haste"])
    if source.support != "steps":
        # What is lifted out of the ground is mended. A flight is lost if feet and body come down.
        whole = Movement(Contact(body, joined)) if joined else before
        flights = [max(each.lift + min(each.offset, 0), 0) for each in (whole, after)]
        top = int(whole.underside.argmax())
        drop = (whole.points[top] - after.points[top])[:, 1].mean()
        lost = min((flights[0] - flights[1]) * body.height, float(drop)) / body.size
        frames["height"] = max(frames["height"], lost)
    if not source.loop and body.has_legs:
        moves = [
            (b - a)[[0, -1]].mean(axis=1) for a, b in zip(before.soles, after.soles, strict=True)
        ]
        frames["ends"] = float(np.linalg.norm(np.array(moves)[..., ::2], axis=-1).max()) / body.size
    opened = max(0.0, after.gap - 1.5 * before.gap) if before.gap < MOST_OFFSET else 0.0
    closed = after.gap <= SAME_POSE < before.gap
    if closed and not before.contact.travel:
        # In place, the hips' move from first to last is a part of the seam.
        found |= {"travel": 0.0, "turn": 0.0, "rise": 0.0}
    return {
        **found,
        **frames,
        "duration": abs(edited.duration / source.duration - 1),
        "gap": opened * body.height / body.size,
        "seam": before.jump * body.height / body.size if closed else 0.0,
    }


def compare_cycle(body: Body, take: Clip, cycle: Clip) -> dict[str, float]:
    """Measure how far `cycle`, played over and over, is from the `take` that it was cut from."""
    whole, part = (Movement(Contact(body, clip)) for clip in (take, cycle))
    frames = whole.under_way if whole.contact.travel else np.arange(len(whole.times))
    # The take's mean rates, each seen from the body, over as long as the cycle lasts.
    # Ends that are at different moments of a stride would pass its sway off as a trend.
    track = np.column_stack([whole.path, whole.heading])[frames]
    rates = np.polyfit(whole.times[frames], track, 1)[0]
    before = _seen_along(whole.look[frames], rates * cycle.duration)
    after = _seen_along(part.look, course_of(part))
    poses = [_seen_from_the_hips(each) for each in (whole, part)]
    some = poses[0][frames[:: len(frames) // 256 + 1]]
    squares = np.sum(some**2, 1)[:, None] - 2 * some @ poses[1].T + np.sum(poses[1] ** 2, 1)
    nearest = squares.min(axis=1).clip(min=0).mean() / (some.shape[1] / 3)
    return course_departures(before, after, body.size) | {
        "repeat": float(np.sqrt(nearest)) / body.size,
        "duration": 1 - cycle.duration / take.duration if whole.gap <= SAME_POSE else 0.0,
    }


def course_of(movement: Movement) -> Array:
    """Return [4]: the move of the pelvis from first to last, in metres, and its turn in radians."""
    return np.append(movement.path[-1] - movement.path[0], np.diff(movement.heading[[0, -1]]))


def course_departures(before: Array, after: Array, height: float) -> dict[str, float]:
    """Compare two courses [4] of a body of `height`: direction, travel, turn and rise."""
    lengths = [float(np.hypot(course[0], course[2])) for course in (before, after)]
    veer = abs(wrapped(np.arctan2(after[0], after[2]) - np.arctan2(before[0], before[2])))
    # The direction of a short way means little.
    short = _SHORT_TRAVEL * height
    return {
        "direction": float(np.degrees(veer)) * min(1.0, min(lengths) / short),
        "travel": abs(lengths[1] - lengths[0]) / max(lengths[0], short),
        "turn": float(np.degrees(abs(wrapped(after[3] - before[3])))),
        "rise": float(abs(after[1] - before[1])) / height,
    }


def _seen_along(look: Array, course: Array) -> Array:
    """Restate a `course` [4] for a body that faces the mean of `look` [F], in radians."""
    return np.append(quat.rotate(quat.from_yaw(-look.mean()), course[:3]), course[3])


def _seen_from_the_hips(movement: Movement) -> Array:
    """Return [F, n]: some vertices, wherever the pelvis is and however it heads."""
    points = movement.points[:, ::4] - movement.path[:, None]
    seen = quat.rotate(quat.from_yaw(-movement.heading)[:, None], points)
    return seen.reshape(len(seen), -1)


def _frame_departures(body: Body, source: Clip, edited: Clip) -> dict[str, float]:
    """Compare two clips frame by frame, at the same fractions of their lengths."""
    fractions = np.linspace(0, 1, len(edited.even_times()))
    squares, lifts = np.zeros((2, len(fractions)))
    steps, tracks = np.zeros((2, 2)), np.zeros((2, len(fractions), 2))
    for frames in _batches(len(fractions)):
        skins = []
        for index, clip in enumerate((source, edited)):
            places, vertices, turn = _played(body, clip, fractions[frames] * clip.duration)
            # A limb with no joint at its end shows the source's speed only in its vertices.
            points = places if index else np.concatenate([places, vertices], axis=1)
            steps[index] = np.maximum(steps[index], [_longest_step(points) / body.size, turn])
            if places.size:  # morphs alone have no hips to sway
                tracks[index, frames] = places[:, body.pelvis, ::2]
            skins.append(vertices)
        squares[frames] = np.mean(np.sum((skins[1] - skins[0]) ** 2, axis=-1), axis=1)
        lifts[frames] = np.mean(skins[1][..., 1] - skins[0][..., 1], axis=1)
    steps = np.maximum(steps, _CALM * fractions[1] * source.duration)
    sways = np.ptp(tracks - fractions[:, None] * (tracks[:, -1:] - tracks[:, :1]), axis=1)
    lift = float(lifts.mean())
    return {
        "height": abs(lift) / body.size,
        "poses": float(np.sqrt(max(squares.mean() - lift**2, 0))) / body.size,
        "sway": max(0.0, float(np.max(sways[1] - sways[0]))) / body.size,
        "haste": max(0.0, float(np.max(steps[1] / np.maximum(steps[0], 1e-12))) - 1),
    }


def top_speeds(body: Body, clip: Clip) -> tuple[float, float]:
    """The fastest that a joint turns and moves in `clip`, in radians and metres a second."""
    times, turn, move = clip.even_times(), 0.0, 0.0
    for frames in _batches(len(times)):
        places, _, most = _played(body, clip, times[frames])
        turn, move = max(turn, most), max(move, _longest_step(places))
    return turn / times[1], move / times[1]


def _batches(count: int) -> Iterator[slice]:
    """Of `count` frames. Each ends on the frame that begins the next, so that no step is lost."""
    return (slice(first, first + _BATCH + 1) for first in range(0, count - 1, _BATCH))


def _played(body: Body, clip: Clip, times: Array) -> tuple[Array, Array, float]:
    """The joints [F, J, 3], some vertices [F, V, 3], and the largest turn between frames."""
    surface, skeleton = body.surface, body.surface.skeleton
    poses = sample(skeleton, clip, times)
    turn = float(quat.distance(poses.rotations[:-1], poses.rotations[1:]).max(initial=0))
    return skeleton.model_matrices(poses)[..., :3, 3], surface.sparse.posed(poses), turn


def _longest_step(points: Array) -> float:
    return float(np.linalg.norm(np.diff(points, axis=0), axis=-1).max(initial=0))
