"""An obstacle course for bodies, with a lane for each run, and what every engine must do on it."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from npckit.core.transform import transform
from npckit.engines.planning import Entry, make_plan
from npckit.formats.registry import as_written
from npckit.runtime.controllers import fit_controller
from support import creatures, move_sets
from support.recordings import DT, Floor, Recording

LANE = 12.0  # metres wide, with a run's start in its middle
RISE = 3 * np.tan(np.radians(25))
# A lane's ground, as corners (z, y).
FLAT = [(-8, 0), (14, 0)]
HILL = [(-8, 0), (1, 0), (4, RISE), (5, RISE), (8, 0), (14, 0)]
_UP = [(1 + 0.3 * (n // 2), 0.15 * ((n + 1) // 2)) for n in range(12)]
STAIRS = [(-8, 0), *_UP, *((7 - z, y) for z, y in reversed(_UP)), (14, 0)]
LEDGE = [(-8, 0), (1.5, 0), (1.5, -2), (14, -2)]
CLIFF = [(-8, 0), (1.5, 0), (3, 2.6), (14, 2.6)]
_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def go(x, z, y=0, tick=0, within=0):
    return [tick, "move_to", [x, y, z], within]


def run(id_, ticks, *orders, ground=FLAT, boxes=(), at=(0, 0, 0), **more):
    """Points are relative to the lane. A run `beside` another shares its lane."""
    found = {"id": id_, "ticks": ticks, "orders": orders, "at": at, "scale": 1, **more}
    return {**found, "ground": ground, "boxes": boxes}


RUN, WALL = [0, "run"], [((-2, -1, 2), (1.2, 3, 2.5))]
RUNS = {
    "ahead": run("hero", 220, go(0, 3)),
    "dash": run("hero", 220, RUN, go(0, 7)),
    "behind": run("hero", 240, go(0.3, -2)),
    "near": run("hero", 120, RUN, go(0.3, 0.1)),
    "giant": run("hero", 240, go(2, 4), scale=2),
    "keeps": run("hero", 200, go(0, 3, within=1)),
    "stops": run("hero", 100, go(0, 9), [60, "stop"]),
    "hill": run("hero", 480, go(0, 9), ground=HILL),
    "stairs": run("hero", 400, go(0, 7), ground=STAIRS),
    "stairs_run": run("hero", 220, RUN, go(0, 7), ground=STAIRS),
    "ledge": run("hero", 260, go(0, 4), ground=LEDGE),
    "dropped": run("hero", 80, at=(0, 2, 0)),
    "cliff": run("hero", 200, go(0, 4), ground=CLIFF),
    "wall": run("hero", 200, go(0, 4), boxes=WALL),
    "crate": run("hero", 200, go(0, 4), boxes=[((-2, -1, 2), (2, 0.8, 3))]),
    "door": run("hero", 240, go(0, 3.5), boxes=[((-2, 1.95, 2), (2, 3, 2.3))]),
    "maze": run("hero", 400, go(0, 4.5), boxes=WALL, path=[(1.7, 0, 1.6), (1.7, 0, 2.9)]),
    "strafes": run("hero", 260, [0, "face", [0, 0, 50]], go(2, 0)),
    "backs": run("hero", 260, [0, "face", [0, 0, 50]], go(0, -2)),
    "faces": run("hero", 120, [0, "face", [-5, 0, 0]]),
    "strikes": run("hero", 160, go(0, 9), [50, "trigger", "Attack"]),
    "stands": run("hero", 240, [0, "trigger", "Attack"], go(0, 2, tick=5)),
    "dies": run("hero", 200, go(0, 9), [100, "trigger", "Die"], ground=HILL),
    "dies_at_foot": run("hero", 130, [0, "trigger", "Die"], ground=HILL, at=(0, 0, 8.2)),
    "carried": run("hero", 120, [5, "play", "Turn_Left", 0.1, False, True]),
    "meets": run("hero", 330, go(0, 4)),
    "met": run("hero", 330, go(0, 0), at=(0, 0, 4), beside="meets"),
    "takes_off": run("hero", 260, [0, "set", "medium", "air"], go(1, 2, y=2)),
    "aside": run("aside", 260, go(-2, 2)),
    "beast": run("ox", 500, [0, "face", [0, 0, 50]], go(3, -1)),
    "beast_hill": run("ox", 640, go(0, 5.5), ground=HILL),
    "beast_stairs": run("ox", 640, go(0, 5.5), ground=STAIRS),
    "beast_strikes": run("ox", 200, go(0, 9), [50, "trigger", "Attack"]),
    "citizen": run("citizen", 260, go(1, 3)),
    "npc": run("npc", 300, go(2, 3)),
    "npc_runs": run("npc", 200, RUN, go(0, 6)),
    "npc_sleeps": run("npc", 170, go(0, 9), [40, "set_parameter", "dead", True]),
    "npc_turns": run("npc", 520, [0, "set", "turn_rate", 40], go(1.2, 0)),
    "stalls": run("hero", 90, [0, "set", "top_speed", 0], go(0, 3)),
    "fish": run("fish", 420, go(1, -2, y=3), at=(0, 2, 0)),
}
ARRIVE = [
    *("ahead", "dash", "behind", "near", "giant", "hill", "stairs", "stairs_run", "ledge", "door"),
    *("maze", "strafes", "backs", "stands", "meets", "met", "aside", "beast", "beast_hill"),
    *("beast_stairs", "citizen", "npc", "npc_runs", "npc_turns", "takes_off", "fish"),
]


@cache
def entries():
    hero = move_sets.whole_set()
    few = [clip for clip in hero.clips if clip.name in ("Idle", "Walk", "Run", "Death")]
    plain = replace(hero, clips=tuple(few))
    cast = {
        "hero": (hero, "character"),
        "aside": (replace(transform(plain, rotation=(0, 0.5**0.5, 0, 0.5**0.5)), front="+X"), None),
        "ox": (move_sets.walker("ox", ("Idle", "Walk", "Attack")), "creature"),
        "citizen": (plain, "townsperson"),
        "npc": (plain, "npc"),
        "fish": (creatures.mover(creatures.fish), None),
    }
    written = {id_: replace(as_written(each), name=id_) for id_, (each, _) in cast.items()}
    return {k: Entry(each, fit_controller(each, cast[k][1]), b"") for k, each in written.items()}


@cache
def plan():
    return make_plan(list(entries().values()))


def origin(name, runs=RUNS):
    lane = list(runs).index(runs[name].get("beside", name))
    return np.array([LANE * (lane % 8 - 4), 0, 24 * (lane // 8 - 2)])


def triangles(name, runs=RUNS):
    """[T, 3, 3]: the ground of a run in the world, wound as Godot has it."""
    corners, half = runs[name]["ground"], LANE / 2
    quads = [
        [(-half, y, z), (-half, next_y, next_z), (half, next_y, next_z), (half, y, z)]
        for (z, y), (next_z, next_y) in pairwise(corners)
    ]
    for low, high in runs[name]["boxes"]:
        box = np.where(np.array(list(np.ndindex(2, 2, 2))), high, low)
        quads += [box[list(face)] for face in _FACES]
    return np.array(quads)[:, [0, 2, 1, 0, 3, 2]].reshape(-1, 3, 3) + origin(name, runs)


def job(runs=RUNS):
    def placed(value, name):
        return (origin(name, runs) + value).tolist() if np.ndim(value) else value

    def in_world(name, own):
        orders = [[placed(value, name) for value in order] for order in own["orders"]]
        path = {"path": placed(own["path"], name)} if "path" in own else {}
        return {**own, "at": placed(own["at"], name), "orders": orders, **path}

    def corners(names):
        return np.concatenate([triangles(name, runs) for name in names]).reshape(-1, 3).tolist()

    return {
        "ground": corners(name for name, own in runs.items() if "beside" not in own),
        "maze": corners(["maze"]),
        "runs": {name: in_world(name, own) for name, own in runs.items()},
    }


def recordings(seen):
    """By run, with places relative to its lane."""
    found = {}
    for name, data in seen.items():
        found[name] = Recording(data, entries()[RUNS[name]["id"]].character, Floor(triangles(name)))
        found[name].places = found[name].places - origin(name)
    return found


def goal_of(name):
    return np.array(next(order[2] for order in RUNS[name]["orders"] if order[1] == "move_to"))


class OnTheCourse:
    """The tests. An engine's module gives the fixture `seen`, from `recordings`."""

    @pytest.mark.parametrize("name", ARRIVE)
    def test_it_arrives_and_stands(self, seen, name):
        own, axes = seen[name], slice(None, None, 1 if name in ("takes_off", "fish") else 2)
        gaps = np.linalg.norm((own.places - goal_of(name))[:, axes], axis=1)
        assert [signal for _, signal in own.signals] == ["arrived"]
        assert gaps[-1] < 0.025 * RUNS[name]["scale"]
        assert gaps[-1] < gaps.min() + 0.005, "no overshoot"
        assert own.speed[-1] == own.paces[-1] == 0

    def test_it_gathers_pace_and_tells_its_real_velocity(self, seen):
        hero = entries()["hero"].character
        for name, clip in (("ahead", "Walk"), ("dash", "Run")):
            assert seen[name].paces.max() == pytest.approx(hero.clip(clip).speed, rel=0.01)
            assert np.abs(np.diff(seen[name].paces)).max() < 15 * DT
        for name in ("behind", "hill", "stairs", "wall", "strafes", "maze"):
            own = seen[name]
            assert own.speed[1:] == pytest.approx(own.paces[1:], abs=0.02), name
            assert own.turn[1:] == pytest.approx(np.diff(own.headings) / DT, abs=0.5), name

    def test_it_turns_on_the_spot_to_what_is_behind(self, seen):
        own = seen["behind"]
        assert np.abs(own.places[np.abs(own.headings) < 120]).max() < 0.001
        assert np.abs(own.direction).max() < 1

    def test_it_gives_up_if_it_cannot_set_off(self, seen):
        assert [signal for _, signal in seen["stalls"].signals] == ["blocked"]

    def test_it_keeps_its_distance_and_stops_when_told(self, seen):
        assert seen["keeps"].places[-1, 2] == pytest.approx(2, abs=0.03)
        assert seen["stops"].paces[59] > 1 and seen["stops"].paces[80:].max() == 0
        assert seen["stops"].signals == []

    @pytest.mark.parametrize("name", ["hill", "stairs", "stairs_run", "beast_hill", "beast_stairs"])
    def test_it_climbs_at_an_even_pace(self, seen, name):
        own = seen[name]
        climbing = (own.places[:, 2] > 1.5) & (own.places[:, 2] < 5.2)
        assert own.places[:, 1].max() == pytest.approx(RISE if "hill" in name else 0.9, abs=0.002)
        assert own.paces[climbing].min() > 0.97 * own.paces.max()
        assert not own.airborne.any()
        assert np.abs(np.diff(own.shown)).max() < 0.05, "what is shown does not jump"

    @pytest.mark.parametrize(
        "name", ["ahead", "dash", "behind", "hill", "stairs", "strafes", "aside", "beast_hill"]
    )
    def test_its_feet_are_planted(self, seen, name):
        gaps, slides = (each[:, 1] for each in seen[name].soles())
        assert len(gaps) > 40 and len(slides) > 3
        assert np.quantile(np.abs(gaps), 0.95) < 0.01
        assert np.median(slides) < 0.01

    def test_it_falls(self, seen):
        for name, floor in (("ledge", -2), ("dropped", 0)):
            own = seen[name]
            assert own.airborne.sum() * DT == pytest.approx(np.sqrt(2 * 2 / 9.8), abs=0.12)
            assert "jump_loop" in own.states and not own.airborne[-1]
            assert own.places[-1, 1] == pytest.approx(floor, abs=0.002)

    @pytest.mark.parametrize("name", ["cliff", "wall", "crate"])
    def test_it_gives_up_at_what_it_cannot_climb(self, seen, name):
        own = seen[name]
        assert [signal for _, signal in own.signals] == ["blocked"]
        assert own.places[:, 1].max() < 0.05 and 1.1 < own.places[-1, 2] < 1.95
        assert own.states[-1] == "idle"

    def test_it_strafes_if_it_can(self, seen):
        for name, direction in (("strafes", 90), ("backs", 180)):
            own = seen[name]
            assert np.abs(own.headings).max() < 4
            assert np.abs(own.direction[own.paces > 0.1]) == pytest.approx(direction, abs=4)
        assert seen["faces"].headings[-1] == pytest.approx(-90, abs=2)
        assert not seen["faces"].paces.any()

    @pytest.mark.parametrize("name", ["beast", "aside", "citizen", "npc"])
    def test_else_it_faces_its_travel(self, seen, name):
        own = seen[name]
        x, _, z = own.velocities[own.paces > 0.3].T
        assert np.cos(np.arctan2(x, z) - np.radians(own.headings[own.paces > 0.3])).min() > 0.99
        assert {"move", "walk"} & {*own.states}

    def test_a_clip_that_is_not_paced_sets_the_pace(self, seen):
        for name, clip in (("npc", "Walk"), ("npc_runs", "Run")):
            paces = seen[name].paces[seen[name].states == clip.lower()]
            assert np.median(paces) == pytest.approx(
                entries()["npc"].character.clip(clip).speed, 0.01
            )

    def test_it_holds_still_in_a_state_of_the_whole_body(self, seen):
        held = {
            "stands": "attack",
            "beast_strikes": "attack",
            "dies": "death",
            "npc_sleeps": "death",
        }
        for name, state in held.items():
            paces = seen[name].paces[seen[name].states == state]
            assert len(paces) > 40 and paces[14:].max() == 0, name
        assert seen["beast_strikes"].paces[-1] > 0.3, "it goes on afterwards"
        own = seen["strikes"]
        assert own.paces[own.states == "attack_moving"].min() > 1

    @pytest.mark.parametrize("name", ["dies", "dies_at_foot"])
    def test_the_dead_lie_along_the_ground(self, seen, name):
        own = seen[name]
        joints = own.matrices("shown")[-1, :, :, 3]
        heights = joints[:, 1] - own.floor.under(joints, above=1)
        level = seen["npc_sleeps"].matrices("shown")[-1, :, 1, 3]
        assert heights == pytest.approx(level, abs=0.1)

    def test_root_motion_carries_it(self, seen):
        assert seen["carried"].headings[-1] == pytest.approx(90, abs=1)
        assert not seen["carried"].turn.any()

    def test_two_keep_clear_of_each_other(self, seen):
        apart = np.linalg.norm(seen["meets"].places - seen["met"].places, axis=1)
        assert 0.45 < apart.min() < 1

    def test_it_flies_and_swims_in_its_own_states(self, seen):
        for name, state in (("takes_off", "fly"), ("fish", "swim")):
            own = seen[name]
            assert state in own.states
            assert not own.airborne.any() and not own.ik[1:].any()
