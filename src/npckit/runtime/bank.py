"""Every baked frame in one array."""

import numpy as np

from npckit.core.arrays import Array
from npckit.core.clip import Clip, Event
from npckit.core.skeleton import Pose, Skeleton
from npckit.runtime.baking import Baked
from npckit.runtime.records import CLIP
from npckit.runtime.soles import Soles
from npckit.runtime.state import aligned

# An offset from rest that is smaller than this share of the value is rounding.
_ROUNDING = 2e-6


class Bank:
    """Rows of poses: first those that characters hold, then each clip's, then a spare one.

    Attributes:
        frames: float32 [row, 3, J, 4]: quaternions, then translations and scales less rest.
        moving: uint8 [row, J rounded up to 8]: 1 where a translation is not at rest, 2 a scale.
        floors: float32 [row], the height of the lowest sole.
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

    def add(self, clip: Clip | None, baked: Baked, poses: Pose) -> int:
        """Store `poses`, which are the rows of `baked` or made from them. Returns their index."""
        count, joints = poses.rotations.shape[:2]
        self._reserve(self._used + count)
        rows = slice(self._used, self._used + count)
        self.frames[rows, 0] = poses.rotations
        pairs = (poses.translations, self._rest.translations), (poses.scales, self._rest.scales)
        for part, (values, rest) in enumerate(pairs, 1):
            reach = np.abs(rest).max(axis=1) + 0.1 * np.abs(rest).mean()
            moves = np.abs(values - rest).max(axis=(0, 2)) > _ROUNDING * reach
            self.frames[rows, part, :, :3] = np.where(moves[:, None], values - rest, 0)
            self.moving[rows, :joints] |= (part * moves).astype(np.uint8)
        self.floors[rows] = self._soles.lowest(poses)
        duration, events = (clip.duration, clip.events) if clip else (0.0, ())
        record = duration, self._used, baked.frames, baked.stride, len(self.events), len(events)
        self.clips = np.append(self.clips, np.array(record, CLIP))
        self.events += [(clip.name, event) for event in events] if clip else []
        phases = [min(max(event.time / duration, 0), 1) if duration else 0 for event in events]
        self.phases = np.append(self.phases, phases)
        self.most_events = max(self.most_events, len(events))
        self._used += count
        return len(self.clips) - 1

    def keep_held(self, count: int) -> None:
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
            old = self.frames, self.moving, self.floors
            new = [aligned((size, *array.shape[1:]), array.dtype) for array in old]
            for target, array in zip(new, old, strict=True):
                target[: len(array)] = array
            self.frames, self.moving, self.floors = new
