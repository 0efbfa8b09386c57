"""Behaviours, cues and props to export, and what the Python runtime makes of scripts on them.

A script has the calls before each step. `who` is a list of numbers, or None for all:

    ["add", who, unit]  ["remove", who]  ["send", event, who]  ["set", parameter, value, who]
    ["trigger", parameter, who]  ["replace", name, accepted]  ["tag", word, who]  ["mute", on]

Number n stands at x = n, with a heading of n radians. One who is removed is disposed of.
"""

from dataclasses import replace
from functools import cache

import numpy as np

import npckit
from npckit.core.character import Character, Socket
from npckit.core.clip import Event
from npckit.core.material import BASE_COLOR, Material, Texture
from npckit.core.mesh import Morph
from npckit.core.pixels import encode_png
from npckit.formats.registry import as_written
from npckit.mesh.tint import tint
from npckit.runtime import Behavior, CueTable
from support.fighters import fighter
from support.figures import box

COUNT, DT = 5, 1 / 30
SOCKETS = ("hand_r", "head", "lowerarm.l", "grip", "carry")

_STATES = {
    "idle": {
        "drive": {"Motion": 0, "Attack": False},
        "transitions": {"see and health < 30": "flee", "see": "chase", "Shout": "idle"},
    },
    "chase": {
        "drive": {"Motion": 1},
        "transitions": {"reach": "attack", "lose": "idle", "health < 30": "flee"},
    },
    "attack": {
        "interruptible": False,
        "drive": {"Motion": 0, "Attack": True},
        "transitions": {"clip_end and angry": "attack", "clip_end": "chase"},
    },
    "flee": {"drive": {"Motion": 1}, "transitions": {"health >= 60": "idle", "Shout": "chase"}},
    "sleep": {"transitions": {"not tired": "idle"}},
    "dead": {"drive": {"Die": True}, "final": True},
}
_BASE = {
    "parameters": {
        "health": {"type": "float", "default": 100},
        "tired": "bool",
        "angry": "bool",
        "Shout": "trigger",
    },
    "any": {"die": "dead", "tired": "sleep"},
    "states": _STATES,
}
_COWARD = {
    "interval": 0.13,
    "parameters": {"nerve": {"type": "int", "default": 2}},
    "states": {"idle": {"transitions": {"see": "flee", "boo and nerve < 2": "flee"}}},
}
_LATER = {
    **_BASE,
    "interval": 0.21,
    "any": {"die": "dead"},
    "parameters": {**_BASE["parameters"], "health": {"type": "int", "default": 45}},
    "states": {name: state for name, state in reversed(_STATES.items()) if name != "sleep"},
    "initial": "chase",
}
BEHAVIORS = {
    "patrol": {"base": _BASE, "override": {"coward": _COWARD}},
    "later": {"base": _LATER, "override": {"brute": {}, "coward": _COWARD}},
    "no cowards": _LATER,
}
CUES = {
    "cues": [
        {"event": "impact", "effect": "sparks", "sound": "thud", "socket": "hand_r"},
        {"event": "impact", "type": "fighter", "tag": "armoured", "sound": "clang"},
        {"event": "impact", "type": "other", "effect": "never", "socket": "nowhere"},
        {"event": "step", "effect": "dust", "socket": "grip"},
        {"event": "step", "cue": "3", "effect": "mud", "socket": "lowerarm.l"},
    ]
}


@cache
def character():
    steps = Event("step", 0.1), Event("step", 0.6, {"cue": 3})
    sockets = (
        Socket("grip", "hand.l", (0.1, 0, 0), (0.6, 0, 0, 0.8)),
        Socket("carry", None, (0, 1, 1)),
    )
    made = fighter(Walk=replace(fighter().clip("Walk"), events=steps))
    return replace(as_written(replace(made, sockets=sockets)), name="fighter")


def textured():
    """The same with a morph at rest weight 1, and an opaque texture whose alpha means nothing."""
    image = encode_png(np.full((4, 4, 4), (200, 180, 60, 40), np.uint8), "skin")
    skin = Material("skin", textures={BASE_COLOR: Texture(image)})
    meshes = tuple(
        replace(
            mesh,
            material=skin,
            uvs=(mesh.positions[:, :2],),
            morphs=(Morph("wide", mesh.positions * (0.3, 0, 0.3), weight=1),),
        )
        for mesh in character().meshes
    )
    return replace(character(), meshes=meshes)


def export_for_pictures(folder, engine):
    for name, made in (("textured", textured), ("masked", masked)):
        npckit.export(made(), folder / name, engine=engine, props={"a plank": plank()})


def masked():
    """The same with a tint mask, which the engines draw with a shader of their own."""
    cloth = Material("cloth", (0.6, 0.1, 0.6, 1))
    meshes = tuple(replace(mesh, material=cloth) for mesh in character().meshes)
    return tint(replace(character(), meshes=meshes), "#cb59cb", replace="#cb59cb")


def plank():
    wood = Material("wood", (0.3, 0.15, 0.05, 1))
    return Character(
        "plank",
        meshes=(replace(box("plank", (-0.3, -0.05, -0.4), (0.3, 0.05, 0.4)), material=wood),),
    )


def export(folder, engine):
    props = {"a plank": plank()}
    return npckit.export(
        character(), folder, engine=engine, behaviors=BEHAVIORS, cues=CUES, props=props
    )


def _wandering(steps, seed):
    random, script = np.random.default_rng(seed), [[] for _ in range(steps)]
    script[0] = [["add", [n], "coward" if n % 3 == 1 else None] for n in range(COUNT)]
    script[0].append(["tag", "armoured", [0, 3]])
    for calls in script:
        while random.random() < 0.3:
            who = [int(random.integers(COUNT))] if random.random() < 0.85 else None
            choices = [
                ["send", str(random.choice(["see", "reach", "reach", "lose", "boo"])), who],
                ["set", "health", int(random.integers(10, 140)), who],
                ["set", str(random.choice(["tired", "angry"])), bool(random.random() < 0.3), who],
                ["set", "nerve", int(random.integers(4)), who],
                ["trigger", "Shout", who],
                ["mute", bool(random.random() < 0.4)],
            ]
            calls.append(choices[random.choice(6, p=[0.55, 0.15, 0.15, 0.05, 0.05, 0.05])])
    script[100] += [["send", "die", [2]]]
    script[140] += [["send", "see", [2]], ["remove", [2]], ["add", [2], "coward"]]
    script[200] += [["send", "see", [0]], ["add", [0], "coward"]]
    script[250] += [["replace", "no cowards", False]]
    script[330] += [["set", "tired", True, [3, 4]]]
    script[350] += [["send", "lose", None], ["replace", "later", True]]
    script[450] += [["send", "die", [4]], ["replace", "patrol", True]]
    return script


def _duel():
    script = [[] for _ in range(150)]
    script[0] = [["add", [0, 1], None], ["send", "see_enemy", None], ["send", "reach_target", [1]]]
    script[90], script[120] = [["send", "lose_enemy", [1]]], [["send", "die", None]]
    return script


CASES = {"patrol": _wandering(600, 1), "guard": _duel()}


@cache
def record(name):
    """Run a case. Each step has the `states` of the behaviour and of the `controllers`, who
    `moved`, `calls` as [side, state, who], and `cues` as [who, event, effect, sound, place].
    """
    crowd = npckit.Crowd(character(), controller="creature")
    behavior, table, calls, steps = (
        Behavior(BEHAVIORS.get(name, name), crowd),
        CueTable(CUES),
        [],
        [],
    )
    for state in behavior.states:
        for side, listen in (("exit", behavior.on_exit), ("enter", behavior.on_enter)):
            listen(state, lambda who, a=side, b=state: calls.extend([a, b, int(n)] for n in who))
    for orders in CASES[name]:
        for order, *given in orders:
            _obey(crowd, behavior, table, order, given)
        moved = behavior.step(DT).tolist()
        crowd.step(DT)
        who = np.flatnonzero(crowd.alive).tolist()
        cues = [
            [c.character, c.event, c.effect or "", c.sound or "", c.position.tolist()]
            for c in table.cues(crowd)
        ]
        steps.append(
            {
                "states": [behavior.state_of(n) for n in who],
                "controllers": [crowd.controller.state_of(n) for n in who],
                "moved": moved,
                "calls": calls[:],
                "cues": cues,
            }
        )
        calls.clear()
    totals = behavior.counters
    counters = [totals.steps, totals.events, totals.events_handled, totals.transitions]
    return {"steps": steps, "log": [list(each) for each in behavior.log()], "counters": counters}


def _obey(crowd, behavior, table, order, given):
    if order == "add":
        for n in given[0]:
            if n >= len(crowd.alive) or not crowd.alive[n]:
                crowd.spawn(1, position=(n, 0, 0), heading=n)
            if given[1] or behavior.counters.steps:
                behavior.assign(given[1], who=n)
    elif order == "remove":
        crowd.remove(given[0])
    elif order == "tag":
        crowd.tag(given[0], who=given[1])
    elif order == "mute":
        table.muted = given[0]
    elif order != "replace":
        getattr(behavior, order)(*given[:-1], who=given[-1])
    elif given[1]:
        behavior.replace(BEHAVIORS[given[0]])


def compare(name, theirs):
    """Assert that an engine's trace of a case is the runtime's."""
    ours = record(name)
    for step, (a, b) in enumerate(zip(ours["steps"], theirs["steps"], strict=True)):
        assert {**b, "cues": 0} == {**a, "cues": 0}, (step, a, b)
        wanted, heard = (sorted(each["cues"]) for each in (a, b))
        assert [cue[:4] for cue in heard] == [cue[:4] for cue in wanted], (step, a, b)
        places = [[cue[4] for cue in cues] for cues in (wanted, heard)]
        assert np.allclose(*places, atol=0.01), f"step {step}: {places}"
    assert [each[1:] for each in theirs["log"]] == [each[1:] for each in ours["log"]]
    assert np.allclose(*([each[0] for each in trace["log"]] for trace in (ours, theirs)))
    assert theirs["counters"] == ours["counters"], theirs["counters"]


def socket_matrices():
    """Give [socket, 3, 4] for one that has walked for 0.3 s, at x = 1 and a heading of 1."""
    crowd = npckit.Crowd(character())
    crowd.spawn(1, position=(1, 0, 0), heading=1, clip="Walk")
    crowd.step(0.3)
    return np.array([crowd.socket(name)[0] for name in SOCKETS])


def check_pictures(shots):
    """Judge `shots`, RGB [height, width, 3] by name, of a figure with a plank."""
    shots = {name: np.asarray(shot, float)[..., :3] for name, shot in shots.items()}
    ground = shots["hidden"][0, 0]

    def differs(a, b, by=6):
        return np.abs(a - b).max(axis=2) > by

    figure = differs(shots["plain"], ground)
    assert figure.sum() > differs(shots["bare"], ground).sum() + 30 > 500
    assert not differs(shots["hidden"], ground, 0).any()
    assert not differs(shots["gone"], ground, 0).any()
    assert not differs(shots["restored"], shots["plain"], 0).any()
    assert not differs(shots["neighbour"], shots["bare"], 0).any()
    assert differs(shots["tinted"], shots["plain"]).sum() > 200

    line = ~differs(shots["outlined"], np.array([255, 0, 0]))
    padded = np.pad(figure, 1)
    grown = padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]
    assert line[grown & ~figure].mean() > 0.9
    assert line[figure].mean() < 0.05
    assert (shots["lit"] - shots["plain"])[figure].sum(axis=1).min() > 20
    assert differs(shots["all"], shots["outlined"]).sum() > 200

    # One share of each pixel is the ground's, so no inner face shows, and nothing is drawn twice.
    for faded, solid in (("faded", "plain"), ("all faded", "all")):
        mixes = [((shots[solid] ** g + ground**g) / 2) ** (1 / g) for g in (1, 2.2)]
        assert min(differs(shots[faded], mix).sum() for mix in mixes) <= 0.01 * figure.sum(), faded


ALL = {"outline": "#ff0000", "highlight": 1, "tint": "#30a040"}
USUAL = {"visible": True, "alpha": 1, "highlight": 0, "outline": False, "tint": False}
# By the name of each picture, in order: what is set before it, over `USUAL`.
SHOTS = {
    "plain": {},
    "faded": {"alpha": 0.5},
    "outlined": {"outline": "#ff0000"},
    "lit": {"highlight": 1},
    "tinted": {"tint": "#30a040"},
    "all": ALL,
    "all faded": {**ALL, "alpha": 0.5},
    "hidden": {**ALL, "visible": False},
    "gone": {**ALL, "alpha": 0},
    "restored": {},
}
