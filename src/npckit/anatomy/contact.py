"""The measure of contact with the ground. The gates and the repair both read it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.feet import Foot, walking_feet
from npckit.anatomy.footholds import Footholds, find_footholds
from npckit.anatomy.gait import GaitCycle, read_gait
from npckit.anatomy.heading import headings
from npckit.anatomy.kinds import says_back
from npckit.anatomy.pivots import Pivot, find_pivots
from npckit.anatomy.travel import Travel, find_travel
from npckit.core import affine
from npckit.core.arrays import Array, unit
from npckit.core.clip import GAITS, Clip, Kind
from npckit.core.surface import Scan

# Linear keys change velocity at every key, so a seam stands out only well above the others.
_HITCH_RATIO = 2.5
_LEAST_HITCH = 0.1  # metres a second
# The twist of a standing foot, in radians and so many a second, that the gates take for a pivot.
_PIVOT = np.radians(4)
# Hips twist no further than this over feet that stay as they are.
_ABOUT_TURN = np.radians(135)
# Contact bands: a ground speed that leaves more drift than this does not fit the feet.
MISFIT = 5
# Vertices times frames that are held at once.
_AT_ONCE = 1 << 20
# Frames that are held at once.
_SPAN = 2048


@dataclass(frozen=True)
class Worst:
    """A measurement's `value`, with the `time` and the surface's `vertex` that gave it."""

    value: float
    time: float
    vertex: int


@dataclass(frozen=True, eq=False)
class _Drifts:
    """For each sample of a touching vertex: its move [N, 2] since it landed, `spans` [N] ago."""

    moves: Array
    spans: Array
    frames: Array
    vertices: Array

    def over(self, ground: Array) -> Array:
        """Measure the distances [N] over a ground that moves at the velocity `ground` [2]."""
        distances: Array = np.hypot(*(self.moves - self.spans[:, None] * ground).T)
        return distances


class Contact:
    """How one clip meets the ground. Each figure is worked out when first asked for.

    The ground is at y = 0, unless the clip's `support` says that it has steps or a platform.
    """

    def __init__(self, body: Body, clip: Clip, times: Array | None = None) -> None:
        """Measure at `times`, even over the clip; by default, those that the gates read."""
        self.body, self.clip = body, clip
        self.times = clip.even_times() if times is None else times
        self._sole_scans: dict[Foot, Scan] = {}
        self._gaits: dict[object, GaitCycle] = {}
        self._slides: dict[tuple[Kind, bool], tuple[Worst, Array]] = {}

    def at(self, times: Array) -> "Contact":
        """Measure the same clip at other `times`. Its travel and feet do not depend on those."""
        other = Contact(self.body, self.clip, times)
        vars(other).update({k: v for k, v in vars(self).items() if k in ("travel", "feet")})
        return other

    @cached_property
    def scan(self) -> Scan:
        """Bounds and lowest points."""
        return self.body.surface.scan(self.clip, self.times)

    @property
    def lowest(self) -> Array:
        """[F]: the height of the lowest vertex over the ground; on steps, of the feet alone."""
        return self._nearest[0]

    @cached_property
    def _nearest(self) -> tuple[Array, Array]:
        """The `lowest` heights [F], and the vertices [F] that have them."""
        if self.footholds is None:
            return self.scan.low[:, 1] - self.level, self.scan.lowest
        scans = {foot: self.sole_heights(foot) for foot in self.body.supports}
        heights = np.array([scan.low[:, 1] for scan in scans.values()])
        vertices = np.array([foot.vertices[scan.lowest] for foot, scan in scans.items()])
        return heights.min(axis=0), vertices[heights.argmin(axis=0), np.arange(len(self.times))]

    @cached_property
    def level(self) -> float:
        """The height of the platform that the clip stands on, or 0."""
        if self.clip.support != "platform":
            return 0.0
        feet = np.min([self.sole_scan(foot).low[:, 1] for foot in self.body.supports], axis=0)
        return float(np.percentile(feet, 10 if self.clip.kind == "run" else 50))

    @cached_property
    def footholds(self) -> Footholds | None:
        """The steps under each of the body's `supports`, if the clip has steps."""
        body, clip, travel = self.body, self.clip, self.travel
        if clip.support != "steps" or not body.has_legs or clip.duration == 0:
            return None
        soles = [surface.vertices(clip, self.times) for surface in body.foot_surfaces]
        gone = np.outer(self.times, self.stair_velocity)
        cycle = travel.offset if travel and clip.loop and not travel.turn else None
        cycle = gone[-1] if clip.is_gait and not travel else cycle
        soles = [sole + gone[:, None] for sole in soles]
        holds = find_footholds(soles, clip.duration, body.height, cycle=cycle)
        floors, levels, ramps = np.array([holds.floors, holds.levels, holds.ramps]) - gone[:, 1:2]
        return replace(holds, floors=floors, levels=levels, ramps=ramps)

    @property
    def stair_velocity(self) -> Array:
        """[3]: of a gait in place over its stair, which moves as the ground does under a walk."""
        if self.travel or not self.clip.is_gait:
            return np.zeros(3)
        x, z = self.gait.direction
        return np.multiply([x, self.gait.slope, z], self.clip.speed or self.gait.speed)

    @property
    def gait(self) -> GaitCycle:
        """The strokes of the `feet`."""
        return self.gait_of(self.feet)

    def gait_of(self, feet: list[Foot], *, stated: bool = True) -> GaitCycle:
        """Read the strokes of `feet` as if in place, along any direction that is `stated`."""
        clip, travel = self.clip, self.travel
        direction = clip.direction if stated else None
        if (key := (direction is None, *feet)) not in self._gaits:
            gone = np.outer(self.times / clip.duration, travel.offset)[:, None] if travel else 0
            self._gaits[key] = read_gait(
                [sole - gone for sole in self.sole_paths(feet)],
                clip.duration,
                course=travel.offset[::2] if travel else direction,
                front=np.array(self.body.rig.front[::2]) * (-1 if says_back(clip.name) else 1),
            )
        return self._gaits[key]

    def sole_paths(self, feet: list[Foot]) -> list[Array]:
        """Skin the sole of each of `feet`: [F, V, 3]."""
        return [self.body.surface.subset(f.sole).vertices(self.clip, self.times) for f in feet]

    @cached_property
    def travel(self) -> Travel | None:
        """The root motion, if there is any."""
        return find_travel(self.body, self.clip)

    @cached_property
    def feet(self) -> list[Foot]:
        """The feet that step, if this is a walk or run."""
        return walking_feet(self.body.surface, self.clip, self.body.supports, self.body.height)

    def sole_heights(self, foot: Foot) -> Scan:
        """Scan one foot, with `low` counted from its ground; `lowest` index `foot.vertices`."""
        scan, floor = self.sole_scan(foot), np.array(self.level)
        if self.footholds is not None:
            floor = self.footholds.floors[:, self._column(foot), None]
        return replace(scan, low=scan.low - np.array([0, 1, 0]) * floor)

    def sole_scan(self, foot: Foot) -> Scan:
        """Scan one foot in model space."""
        if foot not in self._sole_scans:
            surfaces = dict(zip(self.body.supports, self.body.foot_surfaces, strict=True))
            surface = surfaces.get(foot) or self.body.surface.subset(foot.vertices)
            self._sole_scans[foot] = surface.scan(self.clip, self.times)
        return self._sole_scans[foot]

    def _column(self, foot: Foot) -> int:
        return [support.joint for support in self.body.supports].index(foot.joint)

    @cached_property
    def turns(self) -> bool:
        """Whether the whole body turns, for good or there and back."""
        if self.travel and self.travel.turn:
            return True
        if self.clip.loop and self.clip.is_gait:
            return False
        turns = self.body.track(self.clip, self.times, [self.body.pelvis])[1][::4]
        return bool(np.ptp(headings(turns[:, 0])) > _ABOUT_TURN)

    def pivots(self, least: float = _PIVOT) -> dict[Foot, list[Pivot]]:
        """Find where each foot twists by `least` radians as it stands, if the body turns on it."""
        body, clip = self.body, self.clip
        if not body.has_legs or self.footholds or not self.turns:
            return {}
        floor = np.array([0, self.level, 0], np.float32)
        return {
            foot: find_pivots(
                surface.vertices(clip, self.times) - floor,
                self.times[1],
                body.height,
                body.band,
                least=least,
            )
            for foot, surface in zip(body.supports, body.foot_surfaces, strict=True)
        }

    def has_flight(self, kind: Kind) -> bool:
        """Tell whether a clip of `kind` may leave the ground: a run, or a legless body's hop."""
        return kind == "run" or (kind == "walk" and not self.body.has_legs)

    def measure(self, kind: Kind, loop: bool) -> tuple[dict[str, Worst | None], Array]:
        """Take each figure that applies to such a clip, by gate, and the ground's velocity [2]."""
        measured: dict[str, Worst | None] = {"seam": self.seam} if loop else {}
        if kind == "free":
            return measured, np.zeros(2)
        slide, ground = self.slide(kind, loop)
        measured |= {"sink": self.sink(), "float": self.hover(kind), "slide": slide}
        return measured | ({"contact": self.support()} if kind == "walk" else {}), ground

    def hitch(self) -> tuple[float, float]:
        """Measure the jump in velocity at the seam, and the most that would not stand out."""
        places = self.body.surface.sparse.vertices(self.clip, self.times)
        velocities = np.diff(places, axis=0) / self.times[1]
        first = (
            affine.directions(self.travel.matrix, velocities[0]) if self.travel else velocities[0]
        )
        jump = float(np.linalg.norm(velocities[-1] - first, axis=-1).max())
        inside = float(np.linalg.norm(np.diff(velocities, axis=0), axis=-1).max())
        return jump, max(_HITCH_RATIO * inside, _LEAST_HITCH * self.body.growth)

    @cached_property
    def seam(self) -> Worst:
        """The largest jump of a vertex from the last frame to the first, less the root's travel."""
        first, last = self.body.surface.vertices(self.clip, self.times[[0, -1]]).astype(np.float64)
        if self.travel:
            # Some rigs leave a little of a vertex's weight on a root that stays behind.
            surface = self.body.surface
            staying = surface.skeleton.lineage(self.travel.joint)[:-1]
            left = np.sum(surface.weights * np.isin(surface.joints, staying), axis=1, keepdims=True)
            first += (affine.points(self.travel.matrix, first) - first) * (1 - left)
        jumps = np.linalg.norm(last - first, axis=1)
        return Worst(float(jumps.max()), self.clip.duration, int(jumps.argmax()))

    def sink(self) -> Worst:
        """Measure the depth of the deepest vertex."""
        return self._at(int(self.lowest.argmin()), -self.lowest.min())

    def hover(self, kind: Kind) -> Worst:
        """Find the highest that the lowest vertex gets; in a run, which has flight, the lowest."""
        frame = int(self.lowest.argmin() if self.has_flight(kind) else self.lowest.argmax())
        return self._at(frame, self.lowest[frame])

    def support(self) -> Worst | None:
        """Find the least duty factor of the feet that step; None if none do."""
        duties = []
        for foot in self.feet if len(self.feet) >= 2 else ():
            scan = self.sole_heights(foot)
            frame = int(scan.low[:, 1].argmax())
            duty = float(np.mean(scan.low[:-1, 1] <= self.body.band))
            duties.append(
                Worst(duty, float(self.times[frame]), int(foot.vertices[scan.lowest[frame]]))
            )
        return min(duties, key=lambda worst: worst.value, default=None)

    def slide(self, kind: Kind, loop: bool) -> tuple[Worst, Array]:
        """Find the furthest drift of a touching vertex, and the ground's (x, z) velocity."""
        if (kind, loop) not in self._slides:
            drifts = self._drifts(kind, loop)
            in_place = kind in GAITS and self.travel is None and self.clip.duration > 0
            ground = self._ground(drifts) if in_place else np.zeros(2)
            distances = drifts.over(ground)
            at = int(distances.argmax())
            time, vertex = float(self.times[drifts.frames[at]]), int(drifts.vertices[at])
            self._slides[kind, loop] = Worst(float(distances[at]), time, vertex), ground
        return self._slides[kind, loop]

    def velocity(self, kind: Kind, loop: bool) -> Array:
        """Measure the (x, z) velocity of a gait over the ground, whether or not it travels."""
        travel = self.travel
        return travel.offset[::2] / self.clip.duration if travel else -self.slide(kind, loop)[1]

    def _at(self, frame: int, value: float) -> Worst:
        return Worst(
            float(np.maximum(0, value)), float(self.times[frame]), int(self._nearest[1][frame])
        )

    def _drifts(self, kind: Kind, loop: bool) -> _Drifts:
        # The ground rises to a body that hovers, so that hovering hides no slide.
        floor = np.maximum(0, self.lowest.min() if self.has_flight(kind) else self.lowest)
        top = np.broadcast_to(floor + self.body.band + self.level, self.times.shape)
        patches = [(np.flatnonzero(self.scan.depths <= top.max()), top)]
        if self.footholds is not None:
            floors = zip(self.body.supports, self.footholds.floors.T, strict=True)
            patches = [(foot.vertices, top + floor) for foot, floor in floors]
        count = len(self.times)
        wraps = loop and not (self.travel and self.travel.turn)
        pivots = self.pivots()
        # A foot that twists about one point of its sole slides only as far as that point goes.
        found = [
            (p.drifts, 0.0 * p.steps, p.steps + 1, np.full_like(p.steps, foot.vertices[p.vertex]))
            for foot, each in pivots.items()
            for p in each
        ]
        batches = (
            (vertices, ceiling)
            for near, ceiling in patches
            for vertices in np.array_split(near, len(near) * min(count, _SPAN) // _AT_ONCE + 1)
        )
        for vertices, ceiling in batches:
            # The frame in which each vertex last landed, or next may, and where that was.
            since, origins = np.zeros(len(vertices), int), np.zeros((len(vertices), 2), np.float32)
            for first, touching, paths in self._touches(vertices, ceiling, wraps=wraps):
                touching = _less_pivoting(touching, first, vertices, pivots)
                frames = first + np.arange(len(touching))[:, None]
                landed = np.maximum.accumulate(np.where(touching, since, frames + 1), axis=0)
                paths = np.concatenate([origins[None], paths])
                row, column = np.nonzero(touching)
                frame, start = row + first, landed[row, column]
                moves = paths[row + 1, column] - paths[np.maximum(start - first + 1, 0), column]
                spans = (frame - start) * self.clip.duration / (count - 1)
                frame = np.where(frame < count, frame, frame - count + 1)
                found.append((moves, spans, frame, vertices[column]))
                since = landed[-1]
                origins = paths[np.clip(since - first + 1, 0, len(touching)), np.arange(len(since))]
        return _Drifts(*(np.concatenate(column) for column in zip(*found, strict=True)))

    def _touches(
        self, vertices: Array, ceiling: Array, *, wraps: bool
    ) -> Iterator[tuple[int, Array, Array]]:
        """Yield each span's first frame, which `vertices` touch [F, V], and where [F, V, 2]."""
        surface, count = self.body.surface.subset(vertices), len(self.times)

        def read(first: int) -> tuple[Array, Array]:
            places = surface.vertices(self.clip, self.times[first : first + _SPAN])
            return places[..., 1] <= ceiling[first : first + _SPAN, None], places[..., ::2]

        opening, always = read(0), np.ones(len(vertices), dtype=bool)
        for first in range(0, count, _SPAN):
            touching, paths = read(first) if first else opening
            always &= touching.all(axis=0)
            yield first, touching, paths
        # A stance may run on over the seam. A vertex that never lifts has had its cycle.
        down, gone = touching[-1] & ~always & wraps, paths[-1] - opening[1][0]
        for first in range(0, count, _SPAN):
            if not down.any():
                return
            touching, paths = read(first) if first else opening
            touching = np.logical_and.accumulate(touching, axis=0) & down
            down, skip = touching[-1], int(first == 0)
            yield count - 1 + first + skip, touching[skip:], paths[skip:] + gone

    def _ground(self, drifts: _Drifts) -> Array:
        """Find the ground's velocity under a gait in place: as stated, else as fits best."""
        clip = self.clip
        if clip.speed is not None and clip.direction is not None:
            return np.asarray(-clip.speed * np.array(clip.direction))
        ground: Array = _best_fit(drifts)
        # What touches the ground in a walk that sinks can be moving at any speed, or backwards.
        if drifts.over(ground).max() > MISFIT * self.body.band and self.feet:
            ground = -self.gait.speed * self.gait.direction
        if clip.speed is not None:
            ground = unit(ground) * clip.speed
        return ground


def _less_pivoting(
    touching: Array, first: int, vertices: Array, pivots: Mapping[Foot, list[Pivot]]
) -> Array:
    """Return `touching` [F, V], from the frame `first`, less the feet that pivot then."""
    frames = first + np.arange(len(touching))
    for foot, each in pivots.items():
        for pivot in each:
            twisting = np.isin(frames, pivot.steps), np.isin(vertices, foot.vertices)
            touching = touching & ~np.outer(*twisting)
    return touching


def _best_fit(drifts: _Drifts) -> Array:
    """Fit the velocity [2] that makes the largest drift least (Lawson's reweighting)."""
    some = np.flatnonzero(drifts.spans)
    if not len(some):
        return np.zeros(2)
    some = some[:: len(some) // 4096 + 1]
    moves, spans, weights = drifts.moves[some], drifts.spans[some], np.ones(len(some))
    for _ in range(30):
        ground: Array = (weights * spans) @ moves / (weights @ spans**2)
        weights *= np.hypot(*(moves - spans[:, None] * ground).T) + 1e-12
        weights /= weights.max()
    return ground
