"""What each character plays: its tracks, its queue and its clock."""

from typing import Literal, TypeAlias, get_args

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError, did_you_mean
from npckit.runtime.clip_registry import ClipRegistry
from npckit.runtime.records import (
    LAYER,
    LAYERS,
    MIX,
    PASSING,
    QUEUE,
    REQUEST,
    SAMPLE,
    TRACK,
    TRACKS,
)
from npckit.runtime.state import CrowdState

Mode: TypeAlias = Literal["loop", "once", "hold"]


class Playback:
    """A fade adds a track over the older ones, which play on until it has faded in.

    So an interrupted fade changes nothing at the moment of the interruption. Every `who` here has
    been through `CrowdState.select`.
    """

    def __init__(self, state: CrowdState, registry: ClipRegistry) -> None:
        self.state, self.registry = state, registry
        self.time = 0.0
        # Whether anyone may have something to start at the end of a clip.
        self.waiting = False
        state.add("appearance", np.int32)
        state.add("clock", np.float64)
        state.add("speed", np.float32, default=1)
        state.add("pace", np.float64, (2,))
        state.add("ended", np.bool_)
        state.add("tracks", TRACK, (TRACKS,))
        state.add("track_count", np.uint8)
        state.add("layers", LAYER, (LAYERS,))
        state.add("layer_count", np.uint8)
        state.add("queue", REQUEST, (QUEUE,))
        state.add("queue_count", np.uint8)
        # The last loop that was played, to which "once" returns; without one, `loops` is false.
        state.add("home", REQUEST)
        # Not 0 while a hit keeps the controller's clips waiting; see `Director`.
        state.add("struck", np.uint8)
        state.add("mix", MIX, saved=False)
        state.add("samples", SAMPLE, (2 * TRACKS,), saved=False)
        state.add("overlays", SAMPLE, (LAYERS,), saved=False)

    def requests(
        self,
        name: int,
        appearances: Array,
        fade: float,
        speed: Array | float = 1.0,
        mode: Mode | None = None,
        *,
        additive: bool = False,
    ) -> Array:
        """Make REQUEST [n] for the name of that index. With no `mode`, what is no loop holds."""
        _require_mode(mode)
        registry = self.registry
        if mode in ("once", "hold") and name >= 0 and registry.names[name] in registry.gaits:
            cause = f'the gait "{registry.names[name]}" has no end'
            raise NpckitError(cause, place="mode", hint="leave the mode out")
        moves = registry.moves_for(name, appearances, additive=additive)
        return self.requests_of(moves, name, fade, speed, mode)

    def requests_of(
        self, moves: Array, name: int, fade: float, speed: Array | float, mode: Mode | None
    ) -> Array:
        """Make REQUEST [n] for `moves` [n]."""
        _require_mode(mode)
        registry = self.registry
        table = registry.moves
        loops = table["loops"] if mode is None else np.full(len(table), mode == "loop")
        timeless = (table["clip"] >= 0) & (registry.bank.clips["duration"][table["clip"]] == 0)
        requests = np.zeros(len(moves), REQUEST)
        requests["fade"], requests["speed"], requests["name"] = fade, speed, name
        requests["move"], requests["loops"] = moves, (loops & ~timeless)[moves]
        requests["returns"] = mode == "once"
        return requests

    def current(self, who: Array) -> Array:
        """Copy the newest track of each, as TRACK [n]."""
        tracks: Array = self.state["tracks"][who, self.state["track_count"][who] - 1]
        return tracks

    def play(self, who: Array, requests: Array, phases: Array, *, restart: bool) -> None:
        """Start `requests`, and forget the queue. Unless `restart`, the same move plays on."""
        state = self.state
        state["queue_count"][who] = state["struck"][who] = 0
        if not restart:
            now = self.current(who)
            same = (now["move"] == requests["move"]) & (now["loops"] | (now["position"] < 1))
            if same.any():
                self._retune(who[same], requests[same])
                who, requests, phases = who[~same], requests[~same], phases[~same]
        self.start(who, requests, phases)

    def start(self, who: Array, requests: Array, phases: Array) -> None:
        """Fade to `requests`, from the positions `phases`."""
        from npckit.runtime.kernels import clock

        state = self.state
        full = state["track_count"][who] == TRACKS
        if full.any():
            self._fold(who[full])
        others = state["pace"], state["ended"], state["home"]
        clock.start(who, requests, phases, self.registry.moves, self._playing, others)
        self.waiting |= bool(requests["returns"].any())

    def enqueue(self, who: Array, requests: Array) -> None:
        """Start `requests` when all that comes before them has ended."""
        counts = self.state["queue_count"]
        if len(full := who[counts[who] == QUEUE]):
            raise NpckitError(
                f"character {full[0]} has {QUEUE} clips queued already",
                hint="queue more when some have played; `play` empties the queue",
            )
        self.state["queue"][who, counts[who]] = requests
        counts[who] += 1
        self.waiting = True

    def follow_queues(self, until: float) -> list[Array]:
        """Start what is due before the time `until`, each at its moment. Returns the events."""
        from npckit.runtime.kernels.clock import SLACK

        state, passings, who = self.state, [], self.state.living
        first = True
        while self.waiting:
            now, queued = self.current(who), state["queue_count"][who] > 0
            waits = queued | (now["returns"] & state["home"]["loops"][who])
            self.waiting, first = not first or bool(waits.any()), False
            who, now, queued = who[waits], now[waits], queued[waits]
            clips = self.registry.moves["clip"][now["move"]]
            seconds = np.where(clips < 0, 0, self.registry.bank.clips["duration"][clips])
            end = np.where(now["loops"], np.floor(now["position"] + SLACK) + 1, 1)
            seconds = seconds * (end - now["position"])
            rates = np.maximum(now["speed"] * state["speed"][who], SLACK * SLACK)
            # A clip of no length still needs an instant, in which its events fire.
            times = state["clock"][who] + np.maximum(seconds / rates, SLACK / 2)
            due = times <= until + SLACK
            if not due.any():
                break
            who, queued = who[due], queued[due]
            passings += self.advance(who, np.minimum(times[due], until))
            home = state["home"][who]
            home["fade"] = now["fade"][due]
            requests = np.where(queued, state["queue"][who, 0], home)
            state["queue"][who, :-1] = state["queue"][who, 1:]
            state["queue_count"][who] -= queued
            self.start(who, requests, np.zeros(len(who)))
        return passings

    def advance(self, who: Array, until: Array) -> list[Array]:
        """Bring `who` to the times `until` ([1] or [n]). Returns PASSING records. Thread-safe."""
        from npckit.runtime.kernels import clock

        state, bank, tables = self.state, self.registry.bank, self.registry.tables
        timing = state["clock"], state["speed"], state["pace"], state["scale"], state["ended"]
        room, found = (2 * TRACKS + LAYERS) * bank.most_events, []
        while len(who):
            out = np.empty(room and room + len(who), PASSING)
            done, count = clock.advance(
                who, until, tables, bank.phases, self._playing, timing, out, room
            )
            found += [out[:count]] if count else []
            who, until = who[done:], until[done:] if len(until) > 1 else until
        return found

    def blend_weights(self, who: Array, depth: int = TRACKS) -> tuple[Array, Array, Array]:
        """Work out the samples that make each pose, and return their columns. Thread-safe."""
        from npckit.runtime.kernels import clock

        state, registry = self.state, self.registry
        out = state["mix"], state["samples"], state["overlays"]
        tables, floors = registry.tables, registry.bank.floors
        clock.blend_weights(
            who, depth, tables, floors, self._playing, state["pace"], state["scale"], out
        )
        return out

    @property
    def _playing(self) -> tuple[Array, Array, Array, Array]:
        state = self.state
        return state["tracks"], state["track_count"], state["layers"], state["layer_count"]

    def _retune(self, who: Array, requests: Array) -> None:
        """Give the newest tracks the speed and mode of `requests`, from where they are."""
        now = self.current(who)
        now["position"] %= np.where(requests["loops"], np.inf, 1)
        for field in ("speed", "loops", "returns"):
            now[field] = requests[field]
        self.state["tracks"][who, self.state["track_count"][who] - 1] = now
        self.state["home"][who[requests["loops"]]] = requests[requests["loops"]]
        self.waiting |= bool(requests["returns"].any())

    def _fold(self, who: Array) -> None:
        """Make room for a track: the oldest two stop, as one held pose that is their exact mix."""
        state, bank = self.state, self.registry.bank
        mixes, samples, _ = self.blend_weights(who, 2)
        pose = np.zeros((len(who), *bank.frames.shape[1:]), np.float32)
        for slot in range(int(mixes["tracks"][who].max())):
            used = np.flatnonzero(slot < mixes["tracks"][who])
            sample = samples[who[used], slot]
            rows = bank.frames[sample["row"]]
            rows += sample["blend"][:, None, None, None] * (bank.frames[sample["row"] + 1] - rows)
            rows[:, 0] *= np.where(np.sum(pose[used, 0] * rows[:, 0], axis=-1) < 0, -1, 1)[
                ..., None
            ]
            pose[used] += sample["weight"][:, None, None, None] * rows
        tracks = state["tracks"]
        tracks[who, :-1] = tracks[who, 1:]
        state["track_count"][who] -= 1
        holders = tracks["move"][state.living, 0]
        taken = -1 - holders[holders < 0]
        bank.reserve_held(len(taken) + len(who))
        free = np.setdiff1d(np.arange(bank.held), taken)[: len(who)]
        bank.frames[free], bank.floors[free] = pose, mixes["floor"][who]
        tracks["move"][who, 0] = -1 - free


def _require_mode(mode: Mode | None) -> None:
    if mode is not None and not (isinstance(mode, str) and mode in get_args(Mode)):
        hint = did_you_mean(str(mode), get_args(Mode))
        raise NpckitError(f"there is no mode {mode!r}", place="mode", hint=hint)
