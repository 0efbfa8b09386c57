"""The plan that every engine's export is made from."""

import json
import re
from dataclasses import replace

import pytest

from npckit.engines.ids import safe_ids
from npckit.engines.planning import Entry, make_plan
from npckit.formats import as_written
from npckit.mesh.tint import tint
from npckit.pipeline.exporting import plan_export
from support.crowds import actor
from support.figures import SPEED, biped
from support.scripted import performer


def test_ids_are_safe_and_distinct_in_any_letter_case():
    names = ["owner", "Owner", "owner_2", "CON", "lpt1", "Review", "../x", "", "9", "店主", "Café"]
    ids = safe_ids([*names, "x" * 300, "x" * 301, "...", "a b", "a-b"])
    assert all(re.fullmatch(r"[A-Za-z]\w{0,49}", each, re.ASCII) for each in ids)
    assert len({each.lower() for each in ids}) == len(ids)
    assert ids[:4] == ("owner", "Owner_3", "owner_2", "npc_CON")
    assert ids[9:11] == ("u5e97u4e3b", "Cafe")


def test_only_those_who_differ_in_nothing_but_tint_share_a_model():
    def entry(name, color, figure):
        dyed = as_written(tint(figure, color, replace="#cbcbcb"))
        return Entry(replace(dyed, name=name), None, b"", color)

    figure = biped()
    plan = make_plan(
        [
            entry("red", "#cc2222", figure),
            entry("blue", "#2222cc", figure),
            entry("idler", "#cc2222", replace(figure, clips=figure.clips[:1])),
        ]
    )
    assert [(a.model.id, a.tint) for a in plan.actors] == [
        ("red", "#cc2222"),
        ("red", "#2222cc"),
        ("idler", "#cc2222"),
    ]
    assert len(plan.models) == 2


def test_a_files_clips_get_their_looping_and_ground_speed():
    (model,) = plan_export(actor()).models
    found = {clip.name: (clip.loop, round(clip.speed, 2)) for clip in model.clips}
    assert [found[name] for name in ("Idle", "Walk", "Run", "Attack")] == [
        (True, 0),
        (True, SPEED),
        (True, 2),
        (False, 0),
    ]


def test_a_gait_puts_its_clips_in_step():
    (found,) = plan_export(actor()).actors
    idle, walk, run = (band.members[-1] for band in found.playing["move"].gait.bands)
    assert (idle.share, walk.share, run.share) == (0, 1, 1)
    assert (walk.offset - run.offset) % 1 == pytest.approx(0.3, abs=0.02)


def test_a_states_transitions_are_data_in_the_order_tried():
    data = json.loads(json.dumps(plan_export(performer()).actors[0].to_dict()))
    states = {state["name"]: state["transitions"] for state in data["controller"]["states"]}
    assert [(way["to"], way["any"], way["polled"]) for way in states["idle"]] == [
        ("death", True, False),
        ("attack", False, False),
        ("move", False, True),
        ("walk", False, True),
    ]
    assert states["idle"][2]["conditions"] == [{"parameter": "speed", "operator": ">", "value": 0}]
    assert states["death"] == []
