"""The playground without a browser: who goes where, their feet, and changes whole or not at all."""

import json
import struct
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.distance import pdist

pytest.importorskip("nicegui")

from npckit import NpckitError
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.transform import transform
from npckit.studio.playground import Playground, terrain
from npckit.studio.playground.frames import Watcher
from npckit.studio.workspace import Member
from support import figures

STILL = {"states": {"rest": {"clip": "idle"}}}


def fighter():
    biped = figures.biped()
    blow = Clip("Attack", (figures.turn("spine", [0, 0.2, 0.4], [0, 30, 0]),))
    return replace(biped, clips=(*biped.clips, blow))


def playing(**cast):
    """A playground on a workspace that holds `cast` in memory."""
    workspace = SimpleNamespace(
        members={name: Member(name, name, None, ready=True) for name in cast},
        character=lambda member: cast[member.id],
        publish=lambda data, suffix: f"{hash(data)}{suffix}",
        pack=None,
        pack_revision=0,
        cast=cast,
    )
    playground = Playground(workspace)
    playground.refresh()
    return playground


@pytest.fixture
def playground():
    return playing(fighter=fighter(), walker=figures.biped())


def column(playground, key):
    return [one[key] for one in playground.state()["characters"]]


def test_guards_chase_strike_and_stand_down_while_nobody_piles_up(playground):
    start, closest = playground.positions(), np.inf
    playground.apply({"target": [0, 0], "step": 0.1})
    near = np.linalg.norm(start[:8, ::2], axis=1) < 1.2
    assert column(playground, "behavior") == [*np.where(near, "attack", "chase"), *[None] * 32]
    for _ in range(400):
        playground._step(1 / 30)
        closest = min(closest, pdist(playground.steering.places).min())
    assert column(playground, "behavior")[:8] == ["attack"] * 8
    assert np.linalg.norm(playground.steering.places[:8], axis=1).max() < 3.5
    assert closest > 1.6 * playground.steering.radii.min()
    assert np.median(np.linalg.norm(playground.positions() - start, axis=1)[8:]) > 2
    playground.apply({"target": None, "step": 0.1})
    assert column(playground, "behavior")[:8] == ["idle"] * 8


def test_feet_stand_on_the_stairs_with_ik_and_not_without(playground):
    squad = playground.squads[-1]
    soles = [mesh for mesh in squad.looks[0].character.meshes if mesh.positions[:, 1].min() < 1e-6]
    assert len(soles) == 2
    count = len(squad.numbers)
    # Side on, across the terrace's stairs: its foot is at z = 2.7, and it rises towards -z.
    places = np.column_stack([np.full(count, -4.0), np.linspace(0.5, 2.2, count)])
    positions = np.insert(places, 1, terrain.heights(places), axis=1)

    def worst_gap(feet):
        playground.apply({"feet": feet})
        squad.crowd.place(positions, heading=np.pi / 2)
        for _ in range(60):
            squad.crowd.step(1 / 30)
        gaps = []
        for sole in soles:
            matrices = squad.crowd.matrices[:, sole.joints[0, 0]]
            points = np.einsum("cij,vj->cvi", matrices, np.insert(sole.positions, 3, 1, axis=1))
            treads = np.ceil((2.7 - points[..., 2]) / terrain.TREAD) * terrain.RISE
            gaps.append((points[..., 1] - treads).min(axis=1))
        return np.abs(gaps).max()

    assert worst_gap(True) < 0.005
    assert worst_gap(False) > 0.04


def test_one_who_stands_is_put_on_the_ground_that_is_drawn():
    floor = terrain.scenery().meshes[0]
    corners = floor.positions[floor.triangles].astype(float)
    corners = corners[np.ptp(corners[..., 1], axis=1) == 0]
    places = np.column_stack([np.full(20, -4.1), np.linspace(-1.4, 3.0, 20)])
    tops = []
    for place in places:
        a = corners[..., ::2] - place
        b = np.roll(a, 1, axis=1)
        turns = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
        tops.append(corners[(turns >= 0).all(axis=1) | (turns <= 0).all(axis=1), 0, 1].max())
    assert len(set(tops)) == 8
    assert terrain.heights(places, 1.0) == pytest.approx(tops, abs=1e-5)


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"ik": {"smothing": 1}}, "smoothing"),
        ({"parameters": {"sped": 1}}, "speed"),
        ({"parameters": {"Motion": 0.5}}, "whole number"),
        ({"parameters": {"speed": "fast"}}, "no value"),
        ({"parameters": {"speed": 10**400}}, "too large"),
        ({"events": ["see_enemi"]}, "see_enemy"),
        ({"behavior": {"states": {"a": {"transitions": {"go": "b"}}}}}, 'no state "b"'),
        ({"behavior": {"states": {"a": {"drive": {"Motion": 0.5}}}}}, "whole number"),
        ({"controller": {"states": {"a": {"clip": "Attack"}}}}, "walker"),
        ({"display": {"outline": "reddish"}}, "display.outline"),
        ({"member": "figter"}, "fighter"),
        ({"who": [40]}, "who"),
        ({"target": [float("nan"), 0]}, "target"),
    ],
)
def test_one_wrong_part_changes_nothing(shared, wrong, said):
    before, squads = shared.state(), shared.squads
    good = {"ik": {"fade": 1}, "feet": False, "target": [1, 1], "display": {"alpha": 0.5}}
    with pytest.raises(NpckitError, match=said):
        shared.apply(good | {"parameters": {"Attack": True}, "step": 0.1} | wrong)
    assert shared.state() == before and shared.squads == squads


@pytest.fixture(scope="module")
def shared():
    return playing(fighter=fighter(), walker=figures.biped())


@pytest.mark.parametrize("job", ["controller", "behavior"])
def test_a_sent_machine_reads_no_file(shared, job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own").write_text(json.dumps(STILL))
    path = str(tmp_path / "own")
    for sent in (path, "own", {"extends": path}, {"base": {"extends": path}}):
        with pytest.raises(NpckitError, match=r"extends|ships"):
            shared.apply({job: sent})


def test_a_controller_goes_to_one_member_and_can_be_taken_back(playground):
    playground.apply({"controller": STILL, "member": "walker", "step": 0.1})
    states = zip(column(playground, "member"), column(playground, "controller"), strict=True)
    assert all((member == "walker") == (state == "rest") for member, state in states)
    playground.apply({"controller": None})
    assert "rest" not in column(playground, "controller")
    crowd = playground.state()["crowds"][0]
    playground.apply({key: crowd[key] for key in ("member", "controller", "behavior")})
    assert playground.state()["crowds"][0] == crowd


def test_a_steered_parameter_is_held_until_it_is_let_go(playground):
    playground.apply({"parameters": {"Motion": 0}, "member": "walker", "step": 1.5})
    who = playground.squads[-1].numbers
    assert {column(playground, "controller")[n] for n in who} == {"idle"}
    playground.apply({"parameters": {"Motion": None}, "member": "walker", "step": 0.1})
    assert "move" in {column(playground, "controller")[n] for n in who}


def test_a_rebuilt_model_is_swapped_in_where_its_characters_stand(playground):
    playground.apply({"display": {"alpha": 0.5, "outline": "#ff0000"}, "who": [39], "step": 0.2})
    before, kept, workspace = playground.state(), playground.squads[0], playground.workspace
    workspace.cast["walker"] = taller = transform(figures.biped(), scale=1.2)
    workspace.members["walker"] = replace(workspace.members["walker"], revision=1)
    playground.refresh()
    assert playground.squads[0] is kept
    assert playground.squads[-1].crowd.appearances[0] is taller
    for key in ("position", "display"):
        assert column(playground, key) == [one[key] for one in before["characters"]]


def test_any_cast_plays_or_says_why_not():
    biped = figures.biped()
    playground = playing(
        statue=replace(biped, clips=()),
        giant=transform(biped, scale=50),
        rock=Character("rock", meshes=(figures.box("rock", (0, 0, 0), (1, 1, 1)),)),
    )
    playground.apply({"step": 0.5})
    assert set(column(playground, "member")) == {"statue", "giant"}
    notes = "\n".join(playground.notes)
    assert all(s in notes for s in ("statue has no walk", "giant is shown at", "rock is left out"))
    assert playing().state()["characters"] == []


def test_a_frame_carries_the_matrices_and_the_scene_once(playground):
    watcher = Watcher(playground)

    def frame():
        data = watcher.frame()
        (length,) = struct.unpack_from("<I", data)
        return json.loads(data[4 : 4 + length]), np.frombuffer(data, "<f4", offset=4 + length)

    header, numbers = frame()
    last = playground.squads[-1].crowd.matrices[-1]
    start = 4 * (header["scene"]["characters"][39]["row"] + 3)
    assert np.array_equal(numbers[start : start + last.size], last.ravel())
    assert "scene" not in frame()[0]
