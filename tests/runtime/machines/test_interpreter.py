import math
import operator

import numpy as np
import pytest

from npckit.core.errors import NpckitError
from npckit.runtime.machines.interpreter import Interpreter
from npckit.runtime.machines.journal import LOG_LENGTH
from npckit.statemachine import parse_family

COMPARE = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Reference:
    """One character, by the rules of docs/state-machines.md and with no short cuts."""

    def __init__(self, machine, slot):
        self.machine, self.state, self.events, self.ended = machine, machine.initial, [], False
        self.values = {name: p.default for name, p in machine.parameters.items()}
        self.wait = machine.interval * (slot * 0.6180339887498949 % 1)

    def holds(self, way):
        return (
            (self.ended or not way.at_end)
            and (not way.trigger or self.values[way.trigger])
            and all(COMPARE[c.operator](self.values[c.parameter], c.value) for c in way.conditions)
        )

    def take(self, way):
        self.state, self.ended = way.to, False
        if way.trigger:
            self.values[way.trigger] = 0
        return True

    def step(self, dt, ended):
        machine, moved = self.machine, False
        self.ended = ended or (self.ended and machine.states[self.state].loop is False)
        self.wait -= dt
        events, self.events = self.events, []
        for event in events:
            ways = [w for w in machine.ways_out(self.state) if w.event == event and self.holds(w)]
            moved |= bool(ways) and self.take(ways[0])
        if moved:
            return True
        if due := self.wait <= 0:
            self.wait = machine.interval and machine.interval - -self.wait % machine.interval
        settled = False
        for order, way in enumerate(machine.ways_out(self.state)):
            ranked = way.polled and order < len(machine.any)
            if way.event or (way.polled and not due) or (ranked and settled) or not self.holds(way):
                continue
            if not (ranked and way.to == self.state):
                return self.take(way)
            settled = True
        return False


def random_machine(rng):
    names = list("abcde")

    def transitions(most):
        keys = []
        for _ in range(rng.integers(most + 1)):
            terms = [rng.choice(["", "", "ping", "pong", "go"])]
            terms += ["clip_end" * (rng.random() < 0.25), rng.choice(["", "", "on", "not on"])]
            terms += [f"n {rng.choice(list(COMPARE))} {rng.integers(3)}" * (rng.random() < 0.6)]
            keys.append(" and ".join(filter(None, terms)) or "always")
        return {key: str(rng.choice(names)) for key in keys}

    return {
        "interval": float(rng.choice([0, 0.25])),
        "parameters": {"n": "int", "on": "bool", "go": "trigger"},
        "events": ["ping", "pong"],
        "any": transitions(3),
        "states": {
            name: {"loop": bool(rng.random() < 0.5), "transitions": transitions(4)}
            for name in names
        },
    }


def running(data, count=1, **options):
    machines = Interpreter(parse_family(data), **options)
    machines.add(np.arange(count))
    return machines


def ring(**keys):
    """a, b and c, each leading to the next on the event `next`."""
    states = {old: {"transitions": {"next": new}} for old, new in ("ab", "bc", "ca")}
    return {"states": states, **keys}


@pytest.mark.parametrize("seed", range(30))
def test_the_kernels_agree_with_the_written_rules_on_random_machines(seed):
    rng, count = np.random.default_rng(seed), 9
    family = parse_family({"base": random_machine(rng), "override": {"u": random_machine(rng)}})
    machines, plain = Interpreter(family), {}
    for _ in range(120):
        for slot in range(count):
            if slot not in plain or rng.random() < 0.02:
                unit = "u" if rng.random() < 0.5 else None
                machines.add([slot], unit=unit)
                plain[slot] = Reference(family.machine(unit), slot)
            while rng.random() < 0.25:
                machines.send(event := str(rng.choice(["ping", "pong"])), slot)
                plain[slot].events.append(event)
            for name, top in (("n", 3), ("on", 2), ("go", 2)):
                if rng.random() < 0.06:
                    machines.set(name, value := int(rng.integers(top)), slot)
                    plain[slot].values[name] = value
        dt, ended = float(rng.choice([0, 0.016, 0.1, 0.7])), rng.random(count) < 0.15
        who, states = machines.advance(dt, ended)
        assert who.tolist() == [s for s in range(count) if plain[s].step(dt, bool(ended[s]))]
        assert np.array_equal(states, machines.state[who])
        assert [machines.state_of(s) for s in range(count)] == [p.state for p in plain.values()]
        assert machines.get("go").tolist() == [bool(p.values["go"]) for p in plain.values()]


def test_a_trigger_waits_until_a_transition_takes_it_and_an_event_does_not():
    states = {
        "a": {"transitions": {"open": "b"}},
        "b": {"transitions": {"go": "c", "ping": "c"}},
        "c": {"transitions": {"always": "b"}},
    }
    machines = running({"parameters": {"go": "trigger"}, "states": states}, 2)
    machines.trigger("go", 0)
    machines.send("ping", 1)
    machines.send("open")
    seen = []
    for _ in range(4):
        machines.advance(0.1)
        seen.append(machines.state_of(0) + machines.state_of(1))
    assert seen == ["bb", "cb", "bb", "bb"]


def test_ranked_conditions_from_any_state_settle_in_the_first_that_holds():
    data = {
        "parameters": {"asleep": "bool", "moving": "bool"},
        "any": {"asleep": "sleep", "moving": "walk", "always": "idle"},
        "states": {"idle": {}, "walk": {}, "sleep": {}},
    }
    machines = running(data)
    for name, value in (("moving", True), ("asleep", True), ("asleep", False), ("moving", False)):
        machines.set(name, value)
        for _ in range(3):
            machines.advance(0.1)
    assert [entry.new for entry in machines.log()] == ["walk", "sleep", "walk", "idle"]


def test_polls_are_spread_evenly_over_the_interval():
    states = {"a": {"transitions": {"always": "b"}}, "b": {"transitions": {"always": "a"}}}
    machines = running({"states": states}, 300, interval=0.5)
    counts = [len(machines.advance(1 / 60)[0]) for _ in range(60)]
    assert 8 <= min(counts) <= max(counts) <= 12
    times = [entry.time for entry in machines.log() if entry.character == 7]
    assert np.diff(times) == pytest.approx([0.5])


def test_a_final_state_ignores_all_later_events_and_the_counters_say_so():
    data = ring(any={"die": "dead", "revive": "a"})
    data["states"]["dead"] = {"final": True}
    machines = running(data, 2)
    for event in ("next", "die", "revive", "die"):
        machines.send(event, 1)
    machines.advance(0.25)
    assert machines.log() == [(0.25, 1, "next", "a", "b"), (0.25, 1, "die", "b", "dead")]
    counters = machines.counters
    assert (counters.events, counters.events_handled, counters.transitions) == (4, 2, 2)
    assert counters.steps == 1 and counters.seconds > 0


def test_callbacks_get_arrays_and_keep_each_characters_order():
    machines, calls = running(ring(), 3), []
    for state in "abc":
        machines.on_enter(state, lambda who, s=state: calls.append((f"+{s}", who.tolist())))
        machines.on_exit(state, lambda who, s=state: calls.append((f"-{s}", who.tolist())))
    machines.advance(0.1)
    assert calls == [("+a", [0, 1, 2])]
    machines.send("next", [2, 0, 2])
    machines.advance(0.1)
    assert calls[1:] == [("-a", [0, 2]), ("+b", [0, 2]), ("-b", [2]), ("+c", [2])]


def test_a_callback_may_send_events_and_remove_characters():
    machines, later = running(ring(), 3), []
    machines.on_enter("b", lambda who: (machines.remove(who[0]), machines.send("next", who[1:])))
    machines.on_enter("b", lambda who: later.extend(who.tolist()))
    machines.send("next")
    assert machines.advance(0.1)[0].tolist() == later == [1, 2]
    machines.advance(0.1)
    assert machines.in_state("c").tolist() == [1, 2]


def test_a_slot_that_is_used_again_inherits_nothing():
    machines = running(ring(parameters={"n": {"type": "int", "default": 4}}), 2)
    machines.set("n", [7, 8])
    machines.send("next")
    machines.remove(0)
    machines.add([0, 50])
    assert machines.advance(0.1)[0].tolist() == [1]
    assert machines.get("n").tolist() == [4, 8, 4]


def test_saved_state_goes_on_the_same_elsewhere(tmp_path):
    ways = {"ping": "a", "go and clip_end": "b", "n == 2": "c"}
    data = {
        "interval": 0.25,
        "parameters": {"n": "int", "go": "trigger"},
        "states": {name: {"loop": False, "transitions": ways} for name in "abc"},
    }

    def play(machines, seed):
        rng, seen = np.random.default_rng(seed), []
        for _ in range(40):
            machines.advance(0.05, rng.random(20) < 0.2)
            machines.set("n", rng.integers(3, size=20))
            machines.send("ping", rng.random(20) < 0.2)
            machines.trigger("go", rng.random(20) < 0.2)
            seen.append((machines.time, machines.state.tolist()))
        return seen

    first, second = running(data, 20), running(data, 1)
    play(first, 1)
    np.savez(tmp_path / "saved.npz", **first.save())
    with np.load(tmp_path / "saved.npz") as saved:
        second.restore(saved)
    assert play(first, 2) == play(second, 2)
    assert second.log()


@pytest.mark.parametrize(
    "damage",
    [
        {"state": np.array([0, 9], np.int32)},
        {"unit": np.array([0, 1], np.int32)},
        {"waits": np.zeros(1)},
        {"flags": np.zeros(2)},
        {"queue": np.array([[2, 0, 1]], np.int32)},
        {"fingerprint": np.zeros(8, np.uint8)},
    ],
)
def test_damaged_state_never_reaches_the_kernels(damage):
    machines = running(ring(), 2)
    with pytest.raises(NpckitError, match="damaged"):
        machines.restore(machines.save() | damage)


def test_the_log_keeps_only_the_latest():
    machines = running(ring(), LOG_LENGTH // 2 + 1)
    for _ in range(4):
        machines.send("next")
        machines.advance(1)
    log = machines.log()
    assert (len(log), log[0].time, log[-1].time) == (LOG_LENGTH, 3, 4)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda m: m.send("nxt"), 'did you mean "next"'),
        (lambda m: m.send("go"), "use `set` or `trigger`"),
        (lambda m: m.trigger("next"), "use `send`"),
        (lambda m: m.trigger("n"), "not a trigger"),
        (lambda m: m.set("n", 0.5), "a whole number"),
        (lambda m: m.set("x", math.nan), "a finite number"),
        (lambda m: m.set("x", "1"), "a finite number"),
        (lambda m: m.set("go", 2), "True or False"),
        (lambda m: m.set("x", [1, 2, 3]), "for 2 characters"),
        (lambda m: m.send("next", 2), "there is no character 2"),
        (lambda m: m.send("next", [-1]), "there is no character -1"),
        (lambda m: m.send("next", 0.5), "is not an index"),
        (lambda m: m.on_enter("z", print), 'no state "z"'),
        (lambda m: m.advance(-1), "cannot last"),
    ],
)
def test_a_wrong_call_is_explained(call, words):
    machines = running(ring(parameters={"n": "int", "x": "float", "go": "trigger"}), 2)
    with pytest.raises(NpckitError) as caught:
        call(machines)
    assert words in str(caught.value)
