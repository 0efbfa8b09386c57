"""Clip libraries that were installed into some of a crowd's characters.

Only baked frames and events are kept, never the library itself. A snapshot holds them too, so it
can be restored after the library has been let go.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from npckit.core.arrays import Array
from npckit.core.clip import Clip, Event
from npckit.core.sampling import release_clips
from npckit.core.skeleton import Skeleton
from npckit.runtime.archives import json_array
from npckit.runtime.bank import ClipRows
from npckit.runtime.cast import clip_digest
from npckit.runtime.clip_registry import NO_NAME, Key
from npckit.runtime.playback import Mode, Playback

NONE = -1


@dataclass(frozen=True)
class BakedLibrary:
    """One library: by the index that each clip goes by, its rows and whether it loops."""

    digest: str
    clips: dict[int, tuple[ClipRows, bool]]


class ClipLibraries:
    """Each character has one library or none. Equal libraries are baked and held once."""

    def __init__(self, playback: Playback) -> None:
        self._playback, self._state = playback, playback.state
        self._registry = playback.registry
        # By a library's number: its digest, and the key of each of its indices.
        self._libraries: dict[int, tuple[str, dict[int, Key]]] = {}
        self._state.add("library", np.int32, default=NONE)

    def install(
        self, who: Array, name: str, skeleton: Skeleton, clips: Mapping[int, Clip], digest: str
    ) -> None:
        """Install the library `name` into `who`, or raise. `digest` is from `library_digest`."""
        looks, numbers = self._state["appearance"][who], np.empty(len(who), np.int32)
        try:
            for look in np.unique(looks).tolist():
                marked = digest + self._registry.cast.bake_key(look)
                numbers[looks == look] = self._number(name, skeleton, clips, marked, look)
            self._state["library"][who] = numbers
        finally:
            self.release_unused()

    def _number(
        self, name: str, skeleton: Skeleton, clips: Mapping[int, Clip], digest: str, look: int
    ) -> int:
        """Return the number of the library with `digest`, baking it for `look` if it is new."""
        number = next((n for n, (known, _) in self._libraries.items() if known == digest), None)
        if number is None:
            try:
                baked = {
                    i: self._registry.bake_external(name, clip, skeleton, look)
                    for i, clip in clips.items()
                }
            finally:
                release_clips()
            number = min(set(range(len(self._libraries) + 1)) - self._libraries.keys())
            self._take(number, BakedLibrary(digest, baked))
            for key in self._libraries[number][1].values():
                self._registry.move(key)
        return number

    def uninstall(self, who: Array) -> None:
        """Take away their libraries. What they play or have queued plays on."""
        self._state["library"][who] = NONE
        self.release_unused()

    def release_unused(self) -> None:
        """Free each library that nobody has, plays, has queued or would go back to."""
        if not self._libraries:
            return
        state, who = self._state, self._state.living
        unowned = self._libraries.keys() - set(np.unique(state["library"][who]).tolist())
        if not unowned:
            return
        moves = [state["home"]["move"][who]]
        for column, counts in (("tracks", "track_count"), ("queue", "queue_count")):
            slots = state[column]["move"][who]
            moves.append(slots[np.arange(slots.shape[1]) < state[counts][who, None]])
        used = {self._registry.keys[m] for m in np.unique(np.concatenate(moves)) if m >= 0}
        self._free([n for n in unowned if used.isdisjoint(self._libraries[n][1].values())])

    def moves(self, who: Array, indices: Array) -> Array:
        """Look up the move, int32 [n], of each one's index; `NONE` where its library lacks that."""
        pairs = self._state["library"][who].astype(np.int64) << 32 | indices & 0xFFFFFFFF
        distinct, which = np.unique(pairs, return_inverse=True)
        found = np.full(len(distinct), NONE, np.int32)
        for row, pair in enumerate(distinct.tolist()):
            if key := self._libraries.get(pair >> 32, ("", {}))[1].get(pair & 0xFFFFFFFF):
                found[row] = self._registry.move(key)
        moves: Array = found[which]
        return moves

    def indices(self, character: int) -> list[int]:
        """List the clip indices that the library of `character` holds."""
        return sorted(self._libraries.get(int(self._state["library"][character]), ("", {}))[1])

    def requests(self, moves: Array, fade: float, speed: Array | float, mode: Mode | None) -> Array:
        """Make REQUEST [n]. They have no name in the crowd, since a library's names may repeat."""
        return self._playback.requests_of(moves, NO_NAME, fade, speed, mode)

    def active(self, who: Array) -> Array:
        """Return the index, int32 [n], of what each plays or fades to; `NONE` if of no library."""
        keys = self._registry.keys
        by_move = [parts[0][1] if form == "installed" else NONE for form, parts in keys]
        indices: Array = np.array(by_move, np.int32)[self._playback.current(who)["move"]]
        return indices

    def save(self) -> dict[str, Array]:
        """Save every library as arrays, which `read` takes."""
        listed, arrays = [], {}
        for number, (digest, keys) in sorted(self._libraries.items()):
            clips = []
            for index, key in keys.items():
                place, _, _, loops = self._registry.make(key)
                rows = self._registry.bank.rows(place)
                events = [(event.name, event.time, dict(event.data)) for event in rows.events]
                clips.append((index, loops, rows.name, rows.duration, rows.stride, events))
                for part in ("frames", "moving", "floors"):
                    arrays[f"{number}.{index}.{part}"] = getattr(rows, part)
            listed.append((number, digest, clips))
        return {"list": json_array(listed), **arrays}

    def read(self, saved: Mapping[str, Array]) -> dict[int, BakedLibrary]:
        """Read the libraries in what `save` gave. Damage raises a built-in error."""
        found = {}
        for number, digest, listed in json.loads(saved["list"].tobytes()):
            clips = {}
            for index, loops, name, duration, stride, stated in listed:
                events = tuple(Event(str(what), float(time), data) for what, time, data in stated)
                frames, moving, floors = (
                    saved[f"{number}.{index}.{part}"] for part in ("frames", "moving", "floors")
                )
                rows = ClipRows(
                    str(name), float(duration), events, int(stride), frames, moving, floors
                )
                if not self._registry.bank.fits(rows):
                    raise ValueError(name)
                clips[int(index)] = rows, bool(loops)
            found[int(number)] = BakedLibrary(str(digest), clips)
        return found

    def restore(self, libraries: Mapping[int, BakedLibrary]) -> None:
        """Hold just what `read` gave. The clip registry must be renumbered next."""
        self._free(list(self._libraries))
        for number, held in libraries.items():
            self._take(number, held)

    def _take(self, number: int, held: BakedLibrary) -> None:
        keys = {index: library_key(number, index) for index in held.clips}
        for index, key in keys.items():
            self._registry.add_baked(key, *held.clips[index])
        self._libraries[number] = held.digest, keys

    def _free(self, numbers: list[int]) -> None:
        if keys := [key for n in numbers for key in self._libraries.pop(n)[1].values()]:
            self._registry.remove_baked(keys)


def library_digest(skeleton: Skeleton, clips: Mapping[int, Clip]) -> str:
    """Hash a library, so that equal ones are held once."""
    digests = [(index, clip_digest(clips[index], skeleton)) for index in sorted(clips)]
    return hashlib.sha256(repr(digests).encode()).hexdigest()


def library_key(library: int, index: int) -> Key:
    """Make the key by which the clip registry knows a library's clip."""
    return "installed", ((library, index, None),)
