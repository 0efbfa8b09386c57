"""Every baked frame in one array."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from npckit.core.arrays import Array
from npckit.core.clip import Clip, Event
from npckit.core.skeleton import Pose, Skeleton
from npckit.runtime.baking import Baked
from npckit.runtime.records import CLIP
from npckit.runtime.soles import Soles
from npckit.runtime.state import aligned

# An offset from rest that is smaller than this fraction of the value is rounding.
_ROUNDING = 2e-6


@dataclass(frozen=True, eq=False)
class ClipRows:
    """One clip's part of a `Bank`."""

    name: str
    duration: float
    events: tuple[Event, ...]
    stride: int
    frames: Array
    moving: Array
    floors: Array


class Bank:
    """Rows of poses: first those that characters hold, then each clip's, then a spare one.

    Attributes:
        frames: float32 [row, 3, J, 4]: quaternions, then translations and scales less rest.
        moving: uint8 [row, J rounded up to 8]: 1 where a translation is not at rest, 2 a scale.
        floors: float32 [row], the height of the lowest sole, or 0 if none is sunk.
        clips: CLIP records.
        events, phases: the events of all clips, each with its clip's name; and their positions.
        held: how many rows are kept for held poses.
    """

    def __init__(self, skeleton: Skeleton, soles: Soles) -> None:
        self._rest, self._soles = skeleton.rest, soles
        self.frames: Array = aligned((1, 3, len(skeleton), 4), np.float32)
        self.moving: Array = np.zeros((1, -(-len(skeleton) // 8) * 8), np.uint8)
        self.floors: Array = np.zeros(1, np.float32)
        self.clips: Array = np.zeros(0, CLIP)
        self.events: list[tuple[str, Event]] = []
        self.phases: Array = np.zeros(0)
        self.most_events = 0
        self.held = 0
        self._used = 0
        self._names: dict[int, str] = {}
        self._vacant: list[int] = []

    def encode(self, clip: Clip | None, baked: Baked, poses: Pose) -> ClipRows:
        """Encode `poses`, the rows of `baked` or made from them, as the bank would hold them."""
        count, joints = poses.rotations.shape[:2]
        frames = np.zeros((count, *self.frames.shape[1:]), np.float32)
        moving = np.zeros((count, self.moving.shape[1]), np.uint8)
        frames[:, 0] = poses.rotations
        pairs = (poses.translations, self._rest.translations), (poses.scales, self._rest.scales)
        for part, (values, rest) in enumerate(pairs, 1):
            reach = np.abs(rest).max(axis=1) + 0.1 * np.abs(rest).mean()
            moves = np.abs(values - rest).max(axis=(0, 2)) > _ROUNDING * reach
            frames[:, part, :, :3] = np.where(moves[:, None], values - rest, 0)
            moving[:, :joints] |= (part * moves).astype(np.uint8)
        floors = np.minimum(self._soles.lowest(poses), 0).astype(np.float32)
        name, duration, events = (clip.name, clip.duration, clip.events) if clip else ("", 0.0, ())
        return ClipRows(name, duration, events, baked.stride, frames, moving, floors)

    def add(self, rows: ClipRows) -> int:
        """Store a clip. Returns its index in `clips`."""
        count, duration, events = len(rows.frames), rows.duration, rows.events
        self._reserve(self._used + count)
        span = slice(self._used, self._used + count)
        self.frames[span], self.moving[span] = rows.frames, rows.moving
        self.floors[span] = rows.floors
        if not self._vacant:
            self._vacant.append(len(self.clips))
            self.clips = np.append(self.clips, np.zeros(1, CLIP))
        index, frames = self._vacant.pop(), (count - 1) // rows.stride
        self.clips[index] = duration, self._used, frames, rows.stride, len(self.events), len(events)
        self._names[index] = rows.name
        self.events += [(rows.name, event) for event in events]
        phases = [min(max(event.time / duration, 0), 1) if duration else 0 for event in events]
        self.phases = np.append(self.phases, phases)
        self.most_events = max(self.most_events, len(events))
        self._used += count
        return index

    def rows(self, index: int) -> ClipRows:
        """Return what `add` was given, as views."""
        span, listed = self._spans(index)
        clip, events = self.clips[index], tuple(event for _, event in self.events[listed])
        arrays = self.frames[span], self.moving[span], self.floors[span]
        return ClipRows(
            self._names[index], float(clip["duration"]), events, int(clip["stride"]), *arrays
        )

    def fits(self, rows: ClipRows) -> bool:
        """Tell whether kernels, which check no bounds, can play `rows` from outside."""
        count = len(rows.frames)
        pairs = (rows.frames, self.frames), (rows.moving, self.moving), (rows.floors, self.floors)
        return (
            all((a.shape, a.dtype) == ((count, *b.shape[1:]), b.dtype) for a, b in pairs)
            and count > 0
            and rows.stride in (1, 2)
            and (count - 1) % rows.stride == 0
            and rows.duration >= 0
            and bool(np.isfinite([rows.duration, *(event.time for event in rows.events)]).all())
        )

    def drop(self, indices: Sequence[int]) -> None:
        """Give back the memory of these clips. The others keep their indices."""
        rows, events = np.ones(self._used, np.bool_), np.ones(len(self.events), np.bool_)
        for index in indices:
            span, listed = self._spans(index)
            rows[span] = events[listed] = False
            self.clips[index] = 0
            del self._names[index]
        self._vacant += indices
        for field, kept in (("first", rows), ("first_event", events)):
            self.clips[field] = np.append(0, np.cumsum(kept))[self.clips[field]]
        self._used = int(rows.sum())
        self._reallocate(self._used + 1, np.flatnonzero(rows))
        # A new list, since the events of past steps point into the old one.
        self.events, self.phases = list(compress(self.events, events)), self.phases[events]
        self.most_events = int(self.clips["events"].max())

    def _spans(self, index: int) -> tuple[slice, slice]:
        """Locate a clip's rows, and its events."""
        _, first, frames, stride, first_event, events = self.clips[index].tolist()
        return slice(first, first + frames * stride + 1), slice(first_event, first_event + events)

    def reserve_held(self, count: int) -> None:
        """Have at least `count` rows for held poses."""
        if count <= self.held:
            return
        extra = max(count - self.held, self.held // 4)
        self._reserve(self._used + extra)
        for array, filler in ((self.frames, 0), (self.moving, 3), (self.floors, 0)):
            array[self.held + extra : self._used + extra] = array[self.held : self._used]
            array[self.held : self.held + extra] = filler
        self.clips["first"] += extra
        self.held, self._used = self.held + extra, self._used + extra

    def _reserve(self, rows: int) -> None:
        # Sampling reads the row after its own, even where that has no weight.
        if rows + 1 > len(self.frames):
            size = max(rows + 1, len(self.frames) + len(self.frames) // 4)
            self._reallocate(size, slice(None))

    def _reallocate(self, size: int, rows: Array | slice) -> None:
        """Take new arrays of `size` rows, which start with these `rows` of the old."""
        old = self.frames[rows], self.moving[rows], self.floors[rows]
        new = [aligned((size, *array.shape[1:]), array.dtype) for array in old]
        for target, array in zip(new, old, strict=True):
            target[: len(array)] = array
        self.frames, self.moving, self.floors = new
