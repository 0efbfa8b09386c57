"""The conformance suite: what the Python runtime makes of some scripts, for each engine to replay.

A script lists, for each step, the calls that a game makes before it:

    ["set", parameter, value]    ["trigger", parameter]    ["send", event]
    ["play", clip, {fade, inertialize, root_motion}]
    ["play_layer", clip, {fade, mask, additive, weight}]    ["stop_layer", clip, {fade}]

An engine makes them on one character, which stands at the origin, steps by `dt`, and gives a
trace in the form of `record`'s. `differences` then judges it.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

import npckit
from npckit import raster
from npckit.core import affine
from npckit.core.clip import Event
from npckit.engines.planning import Entry
from npckit.formats.registry import as_written
from npckit.motion.events import with_events
from npckit.runtime.controllers import fit_controller
from support import move_sets

# Joints are recorded in every so many steps.
EVERY = 4
# Metres on a figure of 1.8: for a joint at worst and in the median, and for a step's root motion.
WORST_JOINT, USUAL_JOINT, ROOT = 0.02, 0.001, 1e-4

# Every key of the format that `character` does not use.
OWN_MACHINE = {
    "interval": 0.1,
    "parameters": {
        "speed": "float",
        "turn": "float",
        "health": {"type": "int", "default": 3},
        "tired": "bool",
        "Left": "trigger",
    },
    "any": {"health <= 0": "dead"},
    "states": {
        "idle": {
            "transitions": {"Left": "left", "go": "start", "speed > 0": "move", "tired": "pant"}
        },
        "left": {"clip": "Turn_Left", "fade": 0.05, "transitions": {"clip_end": "idle"}},
        "start": {"clip": "Walk_Start", "inertialize": True, "transitions": {"clip_end": "stop"}},
        "stop": {
            "clip": "Walk_Stop",
            "fade": 0,
            "transitions": {"clip_end": "idle", "go": "start"},
        },
        "move": {"blend": ["Idle", "Walk", "Run"], "transitions": {"speed <= 0": "idle"}},
        "pant": {
            "clip": "Hit",
            "over": "idle",
            "mask": ["head", "left_arm"],
            "additive": True,
            "loop": True,
            "transitions": {"not tired": "idle"},
        },
        "dead": {"clip": "Death", "final": True, "inertialize": True, "fade": 0.3},
    },
}


@dataclass(frozen=True, eq=False)
class Case:
    """`script` has a list of calls for each step. `actor` is an id in `entries()`."""

    actor: str
    dt: float
    script: list


def _script(steps, calls):
    script = [[] for _ in range(steps)]
    for step, *call in calls:
        script[step].append(call)
    return script


def _wandering(steps, seed):
    """A game that keeps changing its mind, and so breaks into every fade."""
    random, calls, step = np.random.default_rng(seed), [], 0
    choices = [
        lambda: ("set", "speed", float(random.choice([0, random.uniform(0, 5)], p=[0.25, 0.75]))),
        lambda: ("set", "direction", float(random.uniform(-180, 180))),
        lambda: ("set", "turn", float(random.choice([0, random.uniform(-180, 180)]))),
        lambda: ("trigger", str(random.choice(["Attack", "Hit", "Jump"]))),
        lambda: (
            "set",
            str(random.choice(["airborne", "swimming", "flying"])),
            bool(random.random() < 0.2),
        ),
    ]
    while (step := step + int(random.integers(3, 25))) < steps:
        calls.append((step, *choices[random.choice(5, p=[0.35, 0.25, 0.15, 0.12, 0.13])]()))
    return _script(steps, calls)


def _cases():
    paces = [(40 * n, "set", "speed", pace) for n, pace in enumerate((0.05, 0.4, 1, 2, 3, 6, 1, 0))]
    compass = [(30 * n + 30, "set", "direction", 35.0 * n - 170) for n in range(11)]
    turns = [(0, "set", "turn", 90), (90, "set", "turn", -150), (150, "set", "speed", 3)]
    turns += [(210, "set", "turn", 0), (240, "set", "speed", 0)]
    fight = [(0, "trigger", "Attack"), (15, "trigger", "Hit"), (19, "trigger", "Hit")]
    fight += [(80, "set", "speed", 1.2), (110, "trigger", "Attack"), (130, "trigger", "Hit")]
    fight += [(200, "trigger", "Attack"), (205, "trigger", "Attack"), (340, "trigger", "Die")]
    own = [(5, "trigger", "Left"), (130, "send", "go"), (400, "set", "tired", True)]
    own += [(460, "set", "tired", False), (490, "set", "speed", 1), (540, "set", "health", 0)]
    called = [
        (5, "play", "Turn_Right", {"fade": 0.1, "root_motion": True}),
        (40, "play", "Run", {"fade": 0.25, "inertialize": True}),
        (70, "play_layer", "Attack", {"fade": 0.1, "mask": "upper_body"}),
        (80, "play_layer", "Walk", {"fade": 0.2, "mask": "arms", "additive": True, "weight": 0.5}),
        (150, "play", "Walk", {"fade": 0.2}),
        (170, "stop_layer", "Walk", {"fade": 0.2}),
    ]
    return {
        "paces": Case("player", 1 / 60, _script(340, paces)),
        "compass": Case("player", 1 / 60, _script(380, [(0, "set", "speed", 0.7), *compass])),
        "turns": Case("player", 1 / 60, _script(280, turns)),
        "fight": Case("player", 1 / 60, _script(400, fight)),
        "own": Case("own", 1 / 60, _script(600, own)),
        "called": Case("player", 1 / 60, _script(200, called)),
        "wandering": Case("player", 1 / 60, _wandering(1500, 0)),
        "slow frames": Case("player", 1 / 13, _wandering(500, 4)),
    }


CASES = _cases()


@cache
def entries():
    """What to export: a whole move set with events, under two controllers, by id."""
    character = move_sets.whole_set()
    character = with_events(character, [clip.name for clip in character.clips])
    idle = replace(character.clip("Idle"), events=(Event("breath", 0.4),))
    clips = tuple(idle if clip.name == "Idle" else clip for clip in character.clips)
    character = as_written(replace(character, clips=clips))
    portrait = raster.encoded(raster.portrait(character), "PNG")
    return {
        name: Entry(replace(character, name=name), fit_controller(character, source), portrait)
        for name, source in (("player", "character"), ("own", OWN_MACHINE))
    }


@cache
def record(name):
    """Run a case. For each step: its `state`, its `events` as [name, clip, fading], its `root`
    motion as [x, y, z, turn], and in every `EVERY`th from the first its `joints` [J, 3]."""
    case = CASES[name]
    entry = entries()[case.actor]
    crowd = npckit.Crowd(entry.character, count=1, controller=entry.controller)
    bound = affine.inverse(crowd.skeleton.inverse_binds)[:, :, 3]
    trace = []
    for step, calls in enumerate(case.script):
        for call, *given in calls:
            if call in ("set", "trigger", "send"):
                getattr(crowd.controller, call)(*given)
            else:
                getattr(crowd, call)(given[0], **given[1])
        events = [[e.name, e.clip, bool(e.fading)] for e in crowd.step(case.dt)]
        offsets, turns = crowd.root_motion
        root = [*offsets[0].tolist(), float(turns[0])]
        trace.append({"state": crowd.controller.state_of(0), "events": events, "root": root})
        if step % EVERY == 0:
            trace[-1]["joints"] = np.einsum("jik,jk->ji", crowd.matrices[0], bound).tolist()
    return trace


def differences(name, trace):
    """List how an engine's `trace` of a case departs from the runtime's. It should not."""
    found, gaps = [], []
    for step, (ours, theirs) in enumerate(zip(record(name), trace, strict=True)):
        where = f"{name}, step {step} in {ours['state']}"
        if ours["state"] != theirs["state"]:
            return [*found, f"{where}: it is in {theirs['state']}"]
        if sorted(ours["events"]) != sorted(map(list, theirs["events"])):
            found.append(f"{where}: events {theirs['events']}, not {ours['events']}")
        if not np.allclose(theirs["root"], ours["root"], atol=ROOT):
            found.append(f"{where}: root motion {theirs['root']}, not {ours['root']}")
        if "joints" in ours:
            apart = np.linalg.norm(np.subtract(theirs["joints"], ours["joints"]), axis=1)
            gaps.append(apart.max())
            if not apart.max() <= WORST_JOINT:
                found.append(f"{where}: joint {apart.argmax()} is {apart.max():.3f} m off")
    if not np.median(gaps) <= USUAL_JOINT:
        found.append(f"{name}: the furthest joint is usually {np.median(gaps):.4f} m off")
    return found
