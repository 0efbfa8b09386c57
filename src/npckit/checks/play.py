"""The play check: the real runtime plays a character through every transition of its controller."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.infer import body_of
from npckit.checks.limits import Limits
from npckit.checks.registry import not_measured, verdict
from npckit.checks.results import CheckResult, Gate, Status
from npckit.checks.routes import Planner
from npckit.checks.tour import STEP, Actor, Tour
from npckit.core import affine, quat
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.sampling import sample
from npckit.core.surface import Surface
from npckit.runtime import Crowd
from npckit.statemachine import Machine
from npckit.statemachine.terms import key_of

# Moments at which each clip is played by name; none is likely to fall on a key that steps.
_PHASES = (np.arange(7) + 0.381966) / 7
_AT_ONCE = 64  # poses whose vertices are held together


def play_check(
    character: Character,
    machine: Machine | None,
    result: CheckResult,
    *,
    limits: Mapping[str, float] | None = None,
    miss: Status = "fail",
    body: Body | None = None,
) -> tuple[Gate, ...]:
    """Run the play gates of `character`, whose clips' gates gave `result`.

    `machine` is its fitted controller, or None if it has no clips. A gate that is not met has the
    status `miss`. Give its `body` if it is at hand.
    """
    if not len(character.skeleton):
        return (not_measured("play_pose", None, "there is no skeleton to play"),)
    body = body or body_of(character)
    check = _PlayChecker(character, body, Limits(limits or {}, body.growth), miss == "fail")
    try:
        if machine is None:
            return (check.poses(),)
        return (check.poses(), *check.controller(replace(machine, notes=()), result))
    except NpckitError as error:
        message = "; ".join(filter(None, [f"the runtime refuses it: {error.cause}", error.hint]))
        return (verdict("play_states", None, False, message, strict=miss == "fail"),)


class _ShaderSkin:
    """Skins a surface with a crowd's matrices, as a game's shader would."""

    def __init__(self, surface: Surface) -> None:
        from scipy import sparse

        vertex, slot = np.nonzero(surface.weights)
        points = np.column_stack([surface.positions, np.ones(len(surface), np.float32)])
        entries = points[vertex] * surface.weights[vertex, slot, None]
        columns = 4 * surface.joints[vertex, slot, None] + np.arange(4)
        self._table = sparse.csr_array(
            (entries.ravel(), (np.repeat(vertex, 4), columns.ravel())),
            shape=(len(surface), 4 * len(surface.skeleton) + 4),
        )

    def along(self, axis: int, matrices: Array) -> Array:
        """Skin one coordinate [n, V] of each vertex, for `matrices` [n, J, 3, 4]."""
        still = np.broadcast_to(np.eye(4, dtype=np.float32)[axis], (len(matrices), 1, 4))
        rows = np.concatenate([matrices[:, :, axis], still], axis=1)
        coordinates: Array = (self._table @ rows.reshape(len(rows), -1).T).T
        return coordinates

    def lowest(self, matrices: Array) -> Array:
        """Find the height [n] of the lowest vertex."""
        parts = np.array_split(matrices, len(matrices) // _AT_ONCE + 1)
        return np.concatenate([self.along(1, part).min(axis=1) for part in parts])


class _PlayChecker:
    def __init__(self, character: Character, body: Body, limits: Limits, strict: bool) -> None:
        self._character, self._body, self._limits, self._strict = character, body, limits, strict
        self._skin, self._root = _ShaderSkin(body.surface), body.pelvis
        self._plain = Crowd(character, count=len(_PHASES))

    def poses(self) -> Gate:
        """Judge each clip played by name, or else the rest pose, against exact sampling."""
        errors = {}
        for clip in self._character.clips or [None]:
            if clip:
                self._plain.play(clip.name, fade=0, mode="hold", phase=_PHASES)
            self._plain.step(0)
            played = np.stack([self._skin.along(a, self._plain.matrices) for a in range(3)], -1)
            times = _PHASES * (clip.duration if clip else 0)
            exact = self._body.surface.posed(sample(self._character.skeleton, clip, times))
            error = float(np.linalg.norm(played - exact, axis=-1).max())
            errors[clip.name if clip else "the rest pose"] = error
        return self._worst("play_pose", errors)

    def controller(self, machine: Machine, result: CheckResult) -> Iterator[Gate]:
        depths = {facts.name: max(0.0, -float(facts.lowest.min())) for facts in result.clips}
        deepest = {
            name: max(depths[c] for c in (*s.clips, *machine.states[s.over or name].clips))
            for name, s in machine.states.items()
        }
        tour, sinks, turns = Tour(self._character, machine), dict[str, float](), dict[str, float]()
        before = None
        for actors in tour.steps():
            rotations = self._roots(tour.crowd.matrices)[1]
            slots = [actor.slot for actor in actors]
            if slots and before is not None:
                lows = self._skin.lowest(tour.crowd.matrices[slots])
                steps = quat.angle(quat.multiply(rotations[slots], quat.inverse(before[slots])))
                for actor, low, turn in zip(actors, lows, np.degrees(steps), strict=True):
                    states = tour.showing(actor)
                    where = " to ".join(reversed(states))
                    extra = max(0.0, -float(low) - max(deepest[state] for state in states))
                    sinks[where] = max(sinks.get(where, 0.0), extra)
                    if len(states) > 1 and machine.states[states[0]].fade > 4 * STEP:
                        turns[where] = max(turns.get(where, 0.0), float(turn))
            before = rotations

        unseen = [state for state in machine.states if state not in tour.seen]
        yield self._all("play_states", len(machine.states), unseen)
        if any(machine.ways_out(state) for state in machine.states):
            yield self._transitions(machine, tour.actors)
        yield from self._triggers(machine, tour.actors)
        yield from self._root_gates(machine, turns)
        if sinks:
            yield self._worst("play_sink", sinks)

    def _transitions(self, machine: Machine, actors: list[Actor]) -> Gate:
        """Judge that each is taken. One from any state need only be open from some."""
        planner, taken = Planner(machine), {(a.origin, id(a.way)) for a in actors if a.taken}
        shared = {id(way) for way in machine.any}
        met: dict[str, bool] = {}
        for state in machine.states:
            for way in planner.ways(state):
                origin = "any" if id(way) in shared else state
                where = f"{origin}: {key_of(way, machine.parameters)}"
                met[where] = met.get(where, False) or (state, id(way)) in taken
        return self._all("play_transitions", len(met), [w for w in met if not met[w]])

    def _triggers(self, machine: Machine, actors: list[Actor]) -> Iterator[Gate]:
        entries: list[tuple[float, str]] = []
        events: list[tuple[float, str]] = []
        for actor in actors:
            if actor.entries is not None:
                state = actor.way.to
                entries.append((actor.entries, f"{actor.way.trigger} from {actor.origin}"))
                clip = self._character.clip(machine.states[state].clips[0])
                for name, count in Counter(event.name for event in clip.events).items():
                    events.append((actor.events[name] / count, f"{name} in {state}"))
        for id, counts in (("play_trigger", entries), ("play_event", events)):
            if counts:
                yield self._count(id, *max(counts, key=lambda found: abs(found[0] - 1)), 1)

    def _root_gates(self, machine: Machine, turns: dict[str, float]) -> Iterator[Gate]:
        """Judge the root's jumps from a clip's end to what follows, and its turns."""
        places, headings = {}, {}
        for name, state in machine.states.items():
            for clip in state.clips:
                rooted = state.hands_over_travel or bool(state.blend)
                self._plain.play(
                    clip, fade=0, mode="hold", phase=[0, 1], who=[0, 1], root_motion=rooted
                )
                self._plain.step(0)
                places[name, clip], headings[name, clip] = self._roots(self._plain.matrices[:2])
        drifts = {}
        for name, state in machine.states.items():
            if state.over:  # the root is that of the state beneath
                continue
            first = name, state.clips[0]
            ahead = [(machine.states[w.to].over or w.to, w.at_end) for w in machine.ways_out(name)]
            follows = [(to, machine.states[to].clips[0]) for to, at_end in ahead if at_end]
            # A blend plays in place, and a clip that nothing follows may end where it likes.
            if not state.blend and (state.loop or follows):
                starts = [places[key][0] for key in (first, *([] if state.loop else follows))]
                gap = np.linalg.norm((np.array(starts) - places[first][1])[:, ::2], axis=1).min()
                drifts[name] = float(gap) / self._body.size
            for to, at_end in [*ahead, *([(name, True)] if state.loop else [])]:
                for clip in machine.states[to].clips:
                    old, new = headings[first][int(at_end)], headings[to, clip][0]
                    turn = abs(float(np.degrees(quat.yaw(quat.multiply(new, quat.inverse(old))))))
                    turns[f"{name} to {to}"] = max(turns.get(f"{name} to {to}", 0.0), turn)
        for id, values in (("play_drift", drifts), ("play_flip", turns)):
            if values:
                yield self._worst(id, values)

    def _roots(self, matrices: Array) -> tuple[Array, Array]:
        """Return the root's positions [n, 3], and its rotations [n, 4] from the bind pose."""
        whole = np.tile(np.eye(4), (len(matrices), 1, 1))
        whole[:, :3] = matrices[:, self._root]
        bound = affine.inverse(self._character.skeleton.inverse_binds[self._root])[:3, 3]
        return affine.points(whole, bound), affine.decompose(whole)[1]

    def _worst(self, id: str, values: Mapping[str, float]) -> Gate:
        where = max(values, key=values.__getitem__)
        return self._limits.judge(id, None, values[where], strict=self._strict, where=where)

    def _all(self, id: str, count: int, missed: list[str]) -> Gate:
        return self._count(id, count - len(missed), ", ".join(missed[:4]) or None, count)

    def _count(self, id: str, value: float, where: str | None, wanted: int) -> Gate:
        met = value == wanted
        return verdict(id, None, met, strict=self._strict, value=value, limit=wanted, where=where)
