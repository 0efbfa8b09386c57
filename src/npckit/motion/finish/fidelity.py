"""Measuring how far a repair takes a clip from its source. `core.fidelity` has the limits."""

import numpy as np

from npckit.anatomy.contact import Contact
from npckit.anatomy.heading import wrapped
from npckit.anatomy.movement import Movement
from npckit.anatomy.scales import MOST_OFFSET, SAME_POSE
from npckit.core import quat
from npckit.core.arrays import Array

# Steps slower than this, in heights or radians a second, are too slow to be seen as a pop.
_CALM = 0.1
# Of the height: travel is compared as if it were at least this long.
_SHORT_TRAVEL = 0.5
# A gap between the ends may grow so many times before that counts.
_WIDER = 1.5


def compare(before: Movement, after: Movement, joined: Movement | None = None) -> dict[str, float]:
    """Measure the departures of a clip `after` an edit from its source, which has the same timing.

    `joined` is the source with its seam closed. That spreads a jump over time, which is no haste.
    """
    body, source, joined = before.body, before.clip, joined or before
    if len(after.contact.times) != (count := len(before.contact.times)):
        after = Movement(Contact(body, after.clip, np.linspace(0, after.clip.duration, count)))
    moves = after.points - before.points
    lift = float(moves[..., 1].mean(dtype=np.float64))
    if source.duration == 0:
        return {"height": abs(lift) / body.size}
    found = course_departures(course_of(before), course_of(after), body.size)
    if source.is_gait and not before.contact.travel and len(before.contact.feet) > 1:
        gaits = (each.contact.gait_of(each.contact.feet, stated=False) for each in (before, after))
        old, new = (np.arctan2(*gait.direction) for gait in gaits)
        found["direction"] = float(np.degrees(abs(wrapped(new - old))))
    closed = after.gap <= SAME_POSE < before.gap
    if closed and not before.contact.travel:
        # In place, the hips' move from first to last is a part of the seam.
        found |= {"travel": 0.0, "turn": 0.0, "rise": 0.0}
    opened = max(0.0, after.gap - _WIDER * before.gap) if before.gap < MOST_OFFSET else 0.0
    squares = 3 * float(np.mean(moves**2, dtype=np.float64))
    lengths = {
        "height": max(abs(lift), 0 if source.support == "steps" else _lost_flight(joined, after)),
        "poses": np.sqrt(max(squares - lift**2, 0)),
        "sway": max(0.0, np.max(_sway(after) - _sway(before))),
        "gap": opened * body.height,
        "seam": before.jump * body.height if closed else 0.0,
    }
    if not source.loop and body.has_legs:
        ends = [
            (b - a)[[0, -1]].mean(axis=1) for a, b in zip(before.soles, after.soles, strict=True)
        ]
        lengths["ends"] = np.linalg.norm(np.array(ends)[..., ::2], axis=-1).max()
    ratio = min(peak_velocity_ratio(each, after) for each in (before, joined))
    return {
        **found,
        **{name: float(metres) / body.size for name, metres in lengths.items()},
        "haste": max(0.0, ratio - 1),
        "duration": abs(after.clip.duration / source.duration - 1),
    }


def peak_velocity_ratio(before: Movement, after: Movement) -> float:
    """Divide the fastest turn or move of a joint `after` an edit by the fastest `before` it."""
    calm = _CALM * before.contact.times[1] * np.array([1, before.body.size])
    # A limb with no joint at its end shows the source's speed only in its vertices.
    turn, *moves = before.peaks
    return float(np.max(after.peaks[:2] / np.maximum([turn, max(moves)], calm)))


def _lost_flight(before: Movement, after: Movement) -> float:
    """Measure in metres how far both feet and body have come down from the top of a flight."""
    # What is only lifted out of the ground is mended.
    old, new = (max(each.lift + min(each.offset, 0), 0) for each in (before, after))
    top = int(before.underside.argmax())
    drop = (before.points[top] - after.points[top])[:, 1].mean()
    return min((old - new) * before.body.height, float(drop))


def _sway(movement: Movement) -> Array:
    """Measure [2] the range of the pelvis over the ground, about its steady travel."""
    path = movement.path[:, ::2]
    ranges: Array = np.ptp(path - np.linspace(path[0], path[-1], len(path)), axis=0)
    return ranges


def compare_cycle(whole: Movement, part: Movement) -> dict[str, float]:
    """Measure how far a cycle, played over and over, is from the `whole` take it is a `part` of."""
    size, seconds = whole.body.size, part.clip.duration
    frames = whole.under_way if whole.contact.travel else np.arange(len(whole.times))
    # The take's mean rates, each seen from the body, over as long as the cycle lasts.
    # Ends that are at different moments of a stride would pass its sway off as a trend.
    track = np.column_stack([whole.path, whole.heading])[frames]
    rates = np.polyfit(whole.times[frames], track, 1)[0]
    before = _seen_along(whole.look[frames], rates * seconds)
    after = _seen_along(part.look, course_of(part))
    poses = [_seen_from_the_hips(each) for each in (whole, part)]
    some = poses[0][frames[:: len(frames) // 256 + 1]]
    squares = np.sum(some**2, 1)[:, None] - 2 * some @ poses[1].T + np.sum(poses[1] ** 2, 1)
    nearest = squares.min(axis=1).clip(min=0).mean() / (some.shape[1] / 3)
    return course_departures(before, after, size) | {
        "repeat": float(np.sqrt(nearest)) / size,
        "duration": 1 - seconds / whole.clip.duration if whole.gap <= SAME_POSE else 0.0,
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
