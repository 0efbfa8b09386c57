"""Each measure of fidelity fails on a clip that was damaged in that way, and stops the edit."""

import json
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import body_of
from npckit.anatomy.movement import Movement
from npckit.cli import main
from npckit.core import quat
from npckit.core.character import Character
from npckit.core.clip import Channel, Clip
from npckit.core.fidelity import MEASURES
from npckit.core.mesh import Morph
from npckit.motion import keys
from npckit.motion.finish.fidelity import compare, compare_cycle
from npckit.motion.retarget.arms import ArmPair
from npckit.motion.retarget.footing import Footing
from npckit.motion.retarget.legs import LegPair
from support.figures import biped, box, idle, move, rough_walk, turn, walk
from support.motions import backwards, bobbing, carried, only, repeated
from support.rigs import human

FIGURE = biped()
WALK = replace(walk(), kind="walk", loop=True)
GOING = carried(FIGURE, WALK, travel=(0, 0, 0.8))


def measured(comparison, body, *clips):
    return comparison(*(Movement.of(body, clip) for clip in clips))


def over(departures):
    return {name for name, value in departures.items() if value > MEASURES[name].limit}


def bending(*degrees):
    return keys.with_channels(idle(), [turn("spine", np.linspace(0, 2, len(degrees)), degrees)])


def hop(height):
    return keys.with_channels(
        idle(),
        [
            move(
                "hips",
                [0, 0.8, 1, 1.2, 2],
                np.outer(0.92 + height * np.array([0, 0, 1, 0, 0]), [0, 1, 0]),
            )
        ],
    )


@pytest.mark.parametrize(
    ("measure", "source", "edited"),
    [
        ("direction", GOING, carried(FIGURE, GOING, degrees=90)),
        ("direction", WALK, backwards(WALK)),
        ("travel", GOING, carried(FIGURE, WALK, travel=(0, 0, 0.5))),
        ("turn", carried(FIGURE, idle(), turning=90), idle()),
        ("rise", carried(FIGURE, WALK, travel=(0, 0.3, 0.8)), GOING),
        ("duration", WALK, keys.retimed(WALK, 0.9)),
        ("gap", bending(0, 20, 0), bending(0, 20, 3)),
        ("seam", bending(0, 40, 80), bending(40, 40, 40)),
        ("ends", idle(), carried(FIGURE, idle(), (0.1, 0, 0))),
        ("height", bobbing(FIGURE, idle(), 0.5, 0.02), idle()),
        ("height", hop(0.15), hop(0)),
        ("poses", bending(0, 50, 0), idle()),
        ("haste", bending(0, 10, 10, 10, 0), bending(0, 0, 20, 0, 0)),
    ],
)
def test_damage_is_measured(measure, source, edited):
    body = body_of(FIGURE)
    assert measure in over(measured(compare, body, source, edited))
    assert over(measured(compare, body, source, source)) == set()


def test_a_cycle_must_stand_for_its_whole_take():
    body, strides = body_of(FIGURE), replace(repeated(FIGURE, walk(), 3.4), kind="walk", loop=True)
    take = carried(FIGURE, strides, travel=(0, 0, 2.72))
    assert over(measured(compare_cycle, body, take, keys.cut(take, 1, 2))) == set()
    bowing = keys.with_channels(take, [turn("spine", [0, 2, 2.4, 3.4], [0, 0, 70, 70])])
    assert over(measured(compare_cycle, body, bowing, keys.cut(bowing, 1, 2))) == {"repeat"}
    whole = carried(FIGURE, repeated(FIGURE, walk(), 3), travel=(0, 0, 2.4))
    assert over(measured(compare_cycle, body, whole, keys.cut(whole, 1, 2))) == {"duration"}


def test_the_gate_is_kept_in_the_file_and_only_on_a_clip_that_was_changed(tmp_path):
    npckit.fix(only(FIGURE, idle(), rough_walk()), tmp_path / "a.glb")
    (gate,) = (g for g in npckit.check(tmp_path / "a.glb").gates if g.id == "fidelity")
    assert (gate.clip, gate.status, 0 < gate.value < gate.limit) == ("Walk", "pass", True)


def test_a_retarget_that_loses_the_travel_fails(monkeypatch, tmp_path, capsys):
    npckit.save(human(thigh=0.5, shin=0.5), tmp_path / "model.glb")
    npckit.save(only(FIGURE, GOING), tmp_path / "moves.glb")
    shift = Footing._travel
    monkeypatch.setattr(Footing, "_travel", lambda *a: shift(*a) * [1, 1, 0.5])
    files = [str(tmp_path / name) for name in ("model.glb", "moves.glb", "out.glb")]
    assert main(["merge", *files[:2], "-o", files[2], "--no-fix", "--json"]) == 1
    (gate,) = (g for g in json.loads(capsys.readouterr().out)["gates"] if g["id"] == "fidelity")
    assert (gate["status"], gate["where"]) == ("fail", "travel")


def test_a_seam_too_wide_to_close_is_left_and_the_note_says_why():
    source = only(FIGURE, keys.with_channels(rough_walk(), [turn("spine", [0, 1], [0, 85])]))
    result = npckit.fix(source)
    (note,) = (note for note in result.notes if note.id == "unmended")
    assert (result.clips, "it would join ends that are" in note.message) == (source.clips, True)


def test_what_the_user_states_is_exempt():
    stated = replace(Clip("Sway", bending(0, 40, 80).channels), kind="free", loop=True)
    result = npckit.fix(only(FIGURE, stated))
    assert result.clips[0].edits[0].startswith("closed a seam")
    assert npckit.check(result).passed


@pytest.mark.parametrize(("pair", "measure"), [(LegPair, "limbs"), (ArmPair, "arms")])
def test_a_retarget_that_misplaces_a_limb_fails(monkeypatch, pair, measure):
    turns, off = pair.turns, quat.from_rotvec([0, 0, 1.2])

    def wrong(*arguments):
        return {joint: quat.multiply(off, each) for joint, each in turns(*arguments).items()}

    monkeypatch.setattr(pair, "turns", wrong)
    result = npckit.merge(human(thigh=0.5, shin=0.5), only(FIGURE, idle()), fix=False)
    assert measure in over(result.clips[0].fidelity)
    assert [note.level for note in result.notes if note.id == "fidelity"] == ["warning"]
    assert npckit.check(result).gate("fidelity", "Idle").status == "fail"


def test_a_loop_of_morphs_alone_is_measured_too():
    cube = box("Cube", (0, 0, 0), (1, 1, 1))
    cube = replace(cube, morphs=(Morph("tall", cube.positions * [0, 0.2, 0]),))
    swell = Channel("Cube", "weights", [0, 1, 2], [[0], [1], [0.2]])
    result = npckit.fix(Character("cube", meshes=(cube,), clips=(Clip("Idle", (swell,)),)))
    assert npckit.check(result).gate("fidelity", "Idle").status == "pass"
