"""What each character plays: its tracks, its queue and its clock."""

from typing import Literal, TypeAlias, get_args

import numpy as np

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError, did_you_mean
from npckit.runtime import held_poses
from npckit.runtime.clip_registry import ClipRegistry, Form
from npckit.runtime.records import (
    INERTIA,
    LAYER,
    LAYERS,
    MIX,
    OFFSETS,
    PASSING,
    QUEUE,
    REQUEST,
    SAMPLE,
    TRACK,
    TRACKS,
)
from npckit.runtime.state import CrowdState

Mode: TypeAlias = Literal["loop", "once", "hold"]

_PLAYING = "tracks", "track_count", "layers", "layer_count", "inertia"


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
        state.add("steering", np.float64, (2,))
        state.add("inertia", INERTIA)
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
        # The index of the name that the controller's state plays as a layer, plus 1; or 0.
        state.add("state_layer", np.int32)
        state.add("mix", MIX, saved=False)
        state.add("samples", SAMPLE, (2 * TRACKS,), saved=False)
        state.add("overlays", SAMPLE, (OFFSETS + LAYERS,), saved=False)

    def requests(
        self,
        name: int,
        appearances: Array,
        fade: float,
        speed: Array | float = 1.0,
        mode: Mode | None = None,
        *,
        form: Form = "plain",
    ) -> Array:
        """Make REQUEST [n] for the name of that index. With no `mode`, what is no loop holds."""
        _require_mode(mode)
        registry = self.registry
        if mode in ("once", "hold") and name >= 0 and registry.names[name] in registry.gaits:
            cause = f'the gait "{registry.names[name]}" has no end'
            raise NpckitError(cause, place="mode", hint="leave the mode out")
        moves = registry.moves_for(name, appearances, form)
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
        inertial = requests["inertial"] & (requests["fade"] > 0)
        if inertial.any():
            self._inertialize(who[inertial], requests[inertial], phases[inertial])
            who, requests, phases = who[~inertial], requests[~inertial], phases[~inertial]
        self._add_tracks(who, requests, phases)

    def _add_tracks(self, who: Array, requests: Array, phases: Array) -> None:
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
        timing = tuple(state[n] for n in ("clock", "speed", "pace", "steering", "scale", "ended"))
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
        moving = state["pace"], state["steering"], state["scale"]
        clock.blend_weights(who, depth, tables, floors, self._playing, moving, out)
        return out

    @property
    def _playing(self) -> tuple[Array, ...]:
        return tuple(self.state[name] for name in _PLAYING)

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
        pose = held_poses.mixed(bank, samples[who], mixes["tracks"][who])
        tracks = state["tracks"]
        tracks[who, :-1] = tracks[who, 1:]
        state["track_count"][who] -= 1
        tracks["move"][who, 0] = -1 - self._hold(pose, mixes["floor"][who])
        tracks["yaw"][who, 0], tracks["lean"][who, 0] = mixes["yaw"][who], mixes["lean"][who]

    def _inertialize(self, who: Array, requests: Array, phases: Array) -> None:
        """Cut to `requests`, and keep what the old pose differs by, to die away in their fades."""
        *old, before = self._motion(who)
        cuts = requests.copy()
        cuts["fade"] = 0
        self._add_tracks(who, cuts, phases)
        self.state["home"]["fade"][who[requests["loops"]]] = requests["fade"][requests["loops"]]
        # A clip that plays once goes back with the fade that brought it.
        self.state["tracks"]["fade"][who, 0] = requests["fade"]
        *new, after = self._motion(who)
        inertia = np.zeros(len(who), INERTIA)
        inertia["duration"] = requests["fade"]
        for field in ("yaw", "lean"):
            inertia[field] = before[field] - after[field]
        rows = self._hold(held_poses.offsets(old, new, requests["fade"]), 0)
        inertia["offset"], inertia["swing"] = rows.reshape(2, -1)
        self.state["inertia"][who] = inertia

    def _motion(self, who: Array) -> tuple[Array, Array, Array]:
        """Pose `who`, less their layers, now and a moment on. Also returns their MIX now."""
        state, bank = self.state, self.registry.bank
        kept = {name: state[name][who] for name in (*_PLAYING, "clock", "pace", "ended")}
        found = []
        for seconds in (0, held_poses.MOMENT):
            self.advance(who, kept["clock"] + seconds)
            mixes, samples, overlays = (each[who] for each in self.blend_weights(who))
            pose = held_poses.mixed(bank, samples, mixes["tracks"])
            decaying = state["inertia"]["duration"][who] > 0
            pose[decaying] = held_poses.added(bank, pose[decaying], overlays[decaying, :OFFSETS])
            found.append((pose, mixes))
        for name, values in kept.items():
            state[name][who] = values
        return found[0][0], found[1][0], found[0][1]

    def _hold(self, poses: Array, floors: Array | float) -> Array:
        """Put `poses` [n, 3, J, 4] in held rows of the bank that nobody uses, and return those."""
        state, bank = self.state, self.registry.bank
        holders, inertia = state["tracks"]["move"][state.living, 0], state["inertia"][state.living]
        inertia = inertia[inertia["duration"] > 0]
        taken = np.concatenate([-1 - holders[holders < 0], inertia["offset"], inertia["swing"]])
        bank.reserve_held(len(taken) + len(poses))
        free: Array = np.setdiff1d(np.arange(bank.held), taken)[: len(poses)]
        bank.frames[free], bank.floors[free] = poses, floors
        return free


def _require_mode(mode: Mode | None) -> None:
    if mode is not None and not (isinstance(mode, str) and mode in get_args(Mode)):
        hint = did_you_mean(str(mode), get_args(Mode))
        raise NpckitError(f"there is no mode {mode!r}", place="mode", hint=hint)
