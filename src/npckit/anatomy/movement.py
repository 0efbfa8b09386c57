"""What a clip does, measured from its motion alone. Its name plays no part here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.contact import Contact
from npckit.anatomy.footholds import find_footholds
from npckit.anatomy.gait import sole_steps
from npckit.anatomy.heading import headings, looks, uprightness, wrapped
from npckit.anatomy.scales import (
    AT_REST,
    DOWN,
    FLIGHT,
    LIKE_POSE,
    MOST_FRAMES,
    MOST_OFFSET,
    NEAR,
    SAME_POSE,
    SHUFFLE,
    STEP,
)
from npckit.core import affine, quat
from npckit.core.arrays import Array, norm
from npckit.core.clip import Clip, Support
from npckit.core.sampling import sample

Pacing = Literal["still", "steady", "starts", "stops", "starts and stops"]

# A take whose heading changes by more is not straight.
_STRAIGHT = np.radians(40)
_LYING = np.cos(np.radians(60))
# Of the hips' neutral height. Below the first they are on the ground. Below the second, and
# too far from the feet to balance, they are on a seat.
_SUNK_HIPS, _SEATED_HIPS, _OFF_BALANCE = 0.35, 0.8, 0.06
_CROUCHED_HIPS = 0.6
# Seconds either way over which the hips' speed is averaged, to leave out the surge of each step.
_SURGE = 0.2
# Seconds: the longest frame that an animator works in.
_FRAME = 0.05
# Of its usual speed, which is this percentile of its speeds: a body has stopped, or is under way.
_USUAL, _STOPPED, _UNDER_WAY = 80, 0.4, 0.6
# The hips of a steady gait are at no time this many times faster than their mean.
_MOST_SURGE = 2.2
# Of the height: the furthest that a seat lifts the feet, and that a lying body is sunk.
_HIGHEST_SEAT, _DEEPEST = 0.2, 0.3
# Frames that are held at once.
_BATCH = 1024


@dataclass(frozen=True)
class Slip:
    """How far even the stillest foot is carried. Root motion that was taken out shows so.

    Attributes:
        net, most: from where it began, at the end and at worst, as fractions of the height.
        sweep: round the body by the end, in radians.
    """

    net: float
    most: float
    sweep: float


def is_seated(hips: Array, off_balance: Array, legs: int) -> bool:
    """Tell whether a body sits, from its hips' height [F] and distance [F] from over its feet.

    The first is a fraction of the neutral one, and the second of the body's height.
    """
    # Four legs sit on their haunches, which leaves the hips lower than a chair does.
    seated = (hips < (_SEATED_HIPS if legs == 2 else _CROUCHED_HIPS)) & (off_balance > _OFF_BALANCE)
    return bool(seated[[0, -1]].any() or seated.mean() > 1 / 3)


def distance_off_balance(hips: Array, feet: Array) -> Array:
    """Measure how far [F] `hips` [F, 3] are from over the bounds of the points `feet` [n, F, 3]."""
    outside = np.maximum(feet.min(axis=0) - hips, hips - feet.max(axis=0)).clip(min=0)
    distances: Array = np.linalg.norm(outside[:, ::2], axis=1)
    return distances


def is_treading(feet: Array, rate: float, height: float) -> bool:
    """Tell whether mostly none of `feet` [n, F, 3] is still, at `rate` frames a second."""
    steps = np.linalg.norm(np.diff(feet, axis=1), axis=-1).min(axis=0)
    return bool(steps.size and np.median(steps) * rate > AT_REST * height)


def peak_steps(rotations: Array, *points: Array) -> Array:
    """Find the largest turn between frames in `rotations`, then move in each of `points`."""
    turns = quat.distance(rotations[:-1], rotations[1:])
    moves = (norm(np.diff(each, axis=0)) for each in points)
    return np.array([each.max(initial=0) for each in (turns, *moves)])


class Movement:
    """The measures of one clip. Each is worked out when first asked for."""

    def __init__(self, contact: Contact) -> None:
        self.contact, self.body, self.clip = contact, contact.body, contact.clip
        self._every = len(contact.times) // MOST_FRAMES + 1
        self.times = contact.times[:: self._every]
        self._frame = min(self.clip.key_step, _FRAME)

    @classmethod
    def of(cls, body: Body, clip: Clip) -> "Movement":
        """Measure `clip` on `body` at the times that the gates read."""
        return cls(Contact(body, clip))

    def becoming(self, clip: Clip) -> "Movement":
        """Measure `clip` on the same body, or keep these measures if it is the same clip."""
        return self if clip is self.clip else Movement.of(self.body, clip)

    @cached_property
    def is_held(self) -> bool:
        """Whether the clip is one pose from first to last."""
        return not any(channel.varies for channel in self.clip.channels)

    @cached_property
    def _tracks(self) -> tuple[Array, Array]:
        """Places [F, n, 3] and turns [F, n, 4] of the pelvis, the head and each leg's hip."""
        body, rig = self.body, self.body.rig
        if not len(body.skeleton):
            still = np.zeros((len(self.times), 2, 3))
            return still, quat.from_rotvec(still)
        head, hips = body.pelvis if rig.head is None else rig.head, [leg.hip for leg in rig.legs]
        return body.track(self.clip, self.times, [body.pelvis, head, *hips])

    @property
    def path(self) -> Array:
        """[F, 3]: the pelvis, in model space."""
        return self._tracks[0][:, 0]

    @cached_property
    def heading(self) -> Array:
        """[F]: the heading of the hips in unwrapped radians, from the neutral one."""
        return headings(self._tracks[1][:, 0])

    @cached_property
    def look(self) -> Array:
        """[F]: where the whole body looks, likewise."""
        return looks(self._tracks[1][:, 0], self._tracks[1][:, 1])

    @cached_property
    def points(self) -> Array:
        """[F, V, 3]: some vertices from all over."""
        return self.body.surface.sparse.vertices(self.clip, self.times)

    @cached_property
    def peaks(self) -> Array:
        """[3]: the most that a bone turns, a bone moves and the skin moves in a frame."""
        body, bones, times, found = self.body, self.body.rig.bones, self.contact.times, []
        for first in range(0, len(times) - 1, _BATCH):
            poses = sample(body.skeleton, self.clip, times[first : first + _BATCH + 1])
            joints, skin = (
                body.surface.origins.posed(poses)[:, bones],
                body.surface.sparse.posed(poses),
            )
            found.append(peak_steps(poses.rotations[:, bones], joints, skin))
        peaks: Array = np.max(found, axis=0)
        return peaks

    @cached_property
    def soles(self) -> list[Array]:
        """[F, V, 3] for each of the body's supports."""
        return [sole.vertices(self.clip, self.times) for sole in self.body.soles]

    @cached_property
    def underside(self) -> Array:
        """[F]: the height of the lowest foot or, with no legs, of the lowest vertex."""
        contact, body = self.contact, self.body
        scans = map(contact.sole_scan, body.supports) if body.has_legs else [contact.scan]
        lows: Array = np.min([scan.low[:: self._every, 1] for scan in scans], axis=0)
        return lows

    @cached_property
    def offset(self) -> float:
        """How far the body always is above or below the ground, as a fraction of the height."""
        return float(np.clip(0, self.underside.min(), self.underside.max())) / self.body.height

    @cached_property
    def lift(self) -> float:
        """How far the whole body gets off what it stands on, as a fraction of the height."""
        return float(self.underside.max()) / self.body.height - self.offset

    @cached_property
    def gap(self) -> float:
        """The seam between its ends, less its travel, as a fraction of the height."""
        return self.contact.seam.value / self.body.height

    @cached_property
    def mean_gap(self) -> float:
        """The same as an RMS over the surface, in which a tail's tip counts for little."""
        first, last = self.body.surface.sparse.vertices(self.clip, [0, self.clip.duration])
        if self.contact.travel:
            first = affine.points(self.contact.travel.matrix, first)
        return float(np.sqrt(np.mean(np.sum((last - first) ** 2, axis=1)))) / self.body.height

    @cached_property
    def skin_speeds(self) -> Array:
        """[F - 1]: the RMS speed of the surface, in heights a second."""
        squares = np.mean(np.sum(np.diff(self.points, axis=0) ** 2, axis=-1), axis=1)
        speeds: Array = np.sqrt(squares) / (self.times[1] * self.body.height)
        return speeds

    @property
    def jump(self) -> float:
        """`mean_gap` less the most that it moves in a frame, as any loop may at its seam."""
        return max(0.0, self.mean_gap - float(self.skin_speeds.max()) * self._frame)

    @cached_property
    def closes(self) -> bool:
        """Whether its ends nearly meet, or would one key later: a fast gait goes far in one."""
        if self.gap < MOST_OFFSET or self.mean_gap < LIKE_POSE:
            return True
        travel, tick = self.contact.travel, self.times[1]
        drift = travel.offset * tick / self.clip.duration if travel else 0
        fastest = np.linalg.norm(np.diff(self.points, axis=0) - drift, axis=-1).max() / tick
        return bool(self.gap * self.body.height < 1.2 * fastest * self._frame)

    @cached_property
    def reach(self) -> float:
        """The furthest that any part ranges, as a fraction of the height."""
        return float(np.ptp(self.points, axis=0).max()) / self.body.height

    @cached_property
    def speeds(self) -> Array:
        """[F]: of the pelvis over the ground, in metres a second."""
        # The move over a span about each frame. Importing SciPy's filters would slow every check.
        early, late = (np.clip(self.times + side * _SURGE, 0, self.times[-1]) for side in (-1, 1))
        moves = [
            np.interp(late, self.times, c) - np.interp(early, self.times, c)
            for c in self.path.T[::2]
        ]
        speeds: Array = np.hypot(*moves) / (late - early)
        return speeds

    @cached_property
    def under_way(self) -> Array:
        """The frames from when it reaches its usual speed until it last has that."""
        fast = np.flatnonzero(self.speeds >= _UNDER_WAY * np.percentile(self.speeds, _USUAL))
        return np.arange(fast[0], fast[-1] + 1)

    @cached_property
    def pacing(self) -> Pacing:
        """Whether the body travels all through, or sets off from rest or comes to it."""
        if not self.contact.travel or self.speeds.max() < AT_REST * self.body.height:
            return "still"
        starts, stops = self.speeds[[0, -1]] < _STOPPED * np.percentile(self.speeds, _USUAL)
        if starts and stops:
            return "starts and stops"
        return "starts" if starts else "stops" if stops else "steady"

    @cached_property
    def is_straight(self) -> bool:
        """Whether the body keeps one heading, and one course, while it is under way."""
        frames, travel = self.under_way, self.contact.travel
        path = self.path[frames[:: len(frames) // 8 + 1], ::2]
        length = np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
        halves = np.array_split(self.heading[frames], min(2, len(frames)))
        veers = 2 * abs(halves[-1].mean() - halves[0].mean()) > _STRAIGHT
        direct = np.linalg.norm(path[-1] - path[0]) >= 0.95 * length
        return bool(direct and not veers and not (travel and travel.turn))

    @cached_property
    def cruises(self) -> bool:
        """Whether a clip that travels has one velocity, but for the surge of its steps."""
        travel = self.contact.travel
        if self.closes and not (travel and travel.turn):
            return bool(self.speeds.max() < _MOST_SURGE * self.speeds.mean())
        return self.pacing == "steady" and self.is_straight

    @cached_property
    def upright(self) -> Array:
        """bool [n], for some of the frames: the body is not lying, diving or upside down."""
        some = slice(None, None, 4)
        hips: Array = uprightness(self._tracks[1][some, 0]) > _LYING
        if hips.all():
            return hips
        # Hips alone tip as far in a bow or a crouch.
        (neutral,) = self.body.surface.sparse.posed(self.body.pose[None])
        turns = affine.best_rotations(neutral, self.points[some])
        either: Array = hips | ((turns @ self.body.rig.up)[:, 1] > _LYING)
        return either

    @cached_property
    def _stance(self) -> tuple[Array, Array]:
        """[F] each: the hips' height as a fraction of the neutral one, and how far off balance."""
        body, hips = self.body, self._tracks[0][:, 2:]
        if not body.has_legs or not hips.size:
            return np.ones(len(self.times)), np.zeros(len(self.times))
        standing = min(body.places[leg.hip, 1] for leg in body.rig.legs) - body.floor
        feet = np.concatenate(self.soles, axis=1).swapaxes(0, 1)
        heights = (hips[..., 1].min(axis=1) - self.underside) / max(standing, STEP * body.height)
        pelvis = body.places[body.pelvis, 1] - body.floor
        if pelvis > standing / 2:  # some rigs slide the legs up the body to sit
            heights = np.minimum(heights, (self.path[:, 1] - self.underside) / pelvis)
        # The hindmost pair, on which a body sits.
        return heights, distance_off_balance(hips[:, -2:].mean(axis=1), feet) / body.height

    @property
    def off_balance(self) -> float:
        """How far the hips usually are from over the feet, as a fraction of the height."""
        return float(np.median(self._stance[1]))

    @property
    def crouches(self) -> bool:
        """Whether the hips come so low that a knee or a belly may be on the ground."""
        return bool(self._stance[0].min() < _CROUCHED_HIPS)

    @cached_property
    def slip(self) -> Slip:
        """How far the feet are carried over the ground that they stand on."""
        lows = np.stack([sole[1:, :, 1].min(axis=1) for sole in self.soles], axis=1)
        steps = sole_steps(self.soles)
        places = np.stack([sole[1:, :, ::2].mean(axis=1) for sole in self.soles], axis=1)
        down = lows <= lows.min(axis=1, keepdims=True) + NEAR * self.body.height
        # The stillest foot bears the weight. Two that slide apart share it, and go nowhere.
        loads = down / (np.sum(steps**2, axis=-1) + (1e-4 * self.body.height) ** 2)
        steps = steps * (loads / loads.sum(axis=1, keepdims=True))[..., None]
        arms = places - places.mean(axis=1, keepdims=True)
        spread = np.maximum(np.sum(arms**2, axis=-1), (SHUFFLE * self.body.height) ** 2)
        swept = (arms[..., 1] * steps[..., 0] - arms[..., 0] * steps[..., 1]) / spread
        carried = np.linalg.norm(np.cumsum(steps.sum(axis=1), axis=0), axis=1) / self.body.height
        return Slip(float(carried[-1]), float(carried.max()), float(abs(swept.sum())))

    @cached_property
    def stands_firm(self) -> bool:
        """Whether there is always a foot down and still, so that the body plainly stands."""
        level = np.ptp(self.underside) < NEAR * self.body.height
        return bool(level and (self.stays_put or self.slip.most < NEAR))

    @cached_property
    def treads(self) -> bool:
        """Whether the body stays in one place and mostly has no foot still, as in water."""
        if not self.body.has_legs or self.contact.travel or self.is_held:
            return False
        middles = np.array([sole.mean(axis=1) for sole in self.soles])
        return is_treading(middles, 1 / self.times[1], self.body.height)

    @cached_property
    def stays_put(self) -> bool:
        """Whether some foot stands on one spot from first to last."""
        near = NEAR * self.body.height
        return self.body.has_legs and any(
            np.ptp(sole.mean(axis=1), axis=0).max() < near
            and sole[..., 1].min() < self.underside.max() + near
            for sole in self.soles
        )

    @cached_property
    def climbs(self) -> bool:
        """Whether its feet take it up or down steps or a slope."""
        body = self.body
        if not (body.has_legs and np.ptp(self.underside) > STEP * body.height / 2):
            return False
        travel = self.contact.travel
        if not travel or not self.upright.all():
            return False
        cycle = travel.offset if self.gap < MOST_OFFSET and not travel.turn else None
        return find_footholds(self.soles, self.times[-1], body.height, cycle=cycle).climbs

    @cached_property
    def support(self) -> Support:
        """What the body rests on, for a clip that is no walk or run. `body` is lying or rolling."""
        hips, off_balance = self._stance
        if not self.upright.all() or hips.min() < _SUNK_HIPS:
            lowest = self.contact.scan.low[:, 1] / self.body.height
            return "body" if lowest.min() < FLIGHT and lowest.max() > -_DEEPEST else "nothing"
        on_a_chair = np.abs(self.underside).max() < _HIGHEST_SEAT * self.body.height
        if on_a_chair and is_seated(hips, off_balance, len(self.body.supports)):
            return "seat"
        if self.climbs:
            return "steps"
        bobs = np.ptp(self.underside) > DOWN * self.body.height
        if bobs and self.treads:
            return "nothing"
        if self.lift > FLIGHT or (bobs and not -SHUFFLE < self.offset < NEAR):
            return "nothing"
        if abs(self.offset) <= MOST_OFFSET:
            return "ground"
        return "platform" if self.body.has_legs else "nothing"

    def to_dict(self) -> dict[str, Any]:
        """Sum it up as JSON data, in metres and degrees."""
        travel = self.contact.travel
        moves = self.clip.duration > 0 and self.body.height > 0
        return {
            "travel": (travel.offset if travel else np.zeros(3)).round(4).tolist(),
            "turn": round(float(np.degrees(travel.turn)), 1) if travel else 0.0,
            "look": round(float(np.degrees(wrapped(self.look[0]))), 1),
            "pacing": self.pacing if moves else "still",
            "ends_meet": self.contact.seam.value <= SAME_POSE * self.body.height,
        }
