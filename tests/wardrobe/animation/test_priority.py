import itertools

import numpy as np
import pytest

import npckit
from npckit.pipeline.exporting import plan_export
from npckit.wardrobe import NpcCrowd, dress
from npckit.wardrobe.animation import BASE_CLIPS, clips_for

FLAGS = "dead sleeping riding drinking eating swimming can_fly hovering flying climbing moving"
CHOICES = {
    **dict.fromkeys([*FLAGS.split(), "sprinting"], (False, True)),
    "combat": (None, "charge", "charge_loop", "release"),
    "activity": (None, "hammer"),
    "emote": (None, "wave"),
}


def reference(clips, action, s):
    fight = []
    for phase in {"charge_loop": ["charge_loop", "charge"]}.get(s["combat"], [s["combat"]]):
        fight += [f"{phase}_{action}", phase]
    wanted = [
        s["dead"] and "death",
        s["sleeping"] and "sleep",
        s["riding"] and "mount",
        s["drinking"] and "drink",
        s["eating"] and "eat",
        *fight,
        s["swimming"] and ("swim" if s["moving"] else "swim_idle"),
        s["can_fly"] and s["hovering"] and "hover",
        s["can_fly"] and s["flying"] and "fly",
        s["activity"],
        s["climbing"] and ("climb" if s["moving"] else "climb_idle"),
        s["moving"] and ("run" if s["sprinting"] else "walk"),
        s["emote"],
        "idle",
    ]
    return next(name for name in wanted if name in clips)


def playing(crowd):
    return [crowd.clips[index] for index in crowd.active()]


@pytest.fixture(scope="module")
def trio(town):
    return NpcCrowd(town, [town.spawn(name) for name in ("plain", "wizard", "brute")])


@pytest.fixture
def crowd(trio):
    saved = trio.save()
    yield trio
    trio.restore(saved)


@pytest.mark.parametrize(("look", "kind", "action"), [(0, "plain", None), (1, "wizard", "bolt")])
def test_every_combination_plays_what_the_list_says(town, crowd, look, kind, action):
    clips = {clip.name for clip in clips_for(town.art, kind)}
    cases = [dict(zip(CHOICES, row, strict=True)) for row in itertools.product(*CHOICES.values())]
    who = crowd.spawn(2048, appearance=look)
    # The living come first, in a mixed order, so that each leaves some other state than idle.
    order = np.random.default_rng(0).permutation(len(cases)).tolist()
    cases = sorted((cases[n] for n in order), key=lambda case: case["dead"])
    for start in range(0, len(cases), len(who)):
        batch = cases[start : start + len(who)]
        if batch[0]["dead"]:
            crowd.remove(who)
            who = crowd.spawn(len(who), appearance=look)
        crowd.set_state(who=who, action=action, **{k: [c[k] for c in batch] for k in CHOICES})
        crowd.step(0.25)
        assert playing(crowd)[3:] == [reference(clips, action, case) for case in batch]


@pytest.mark.parametrize(
    ("combat", "action", "expected"),
    [
        ("charge", "bolt", ["idle", "charge_bolt", "charge"]),
        ("charge_loop", "bolt", ["idle", "charge_loop", "charge"]),
        ("release", "bolt", ["idle", "release_bolt", "idle"]),
        ("release", "slam", ["idle", "release", "release_slam"]),
        ("charge", "with_no_clips", ["idle", "charge", "charge"]),
    ],
)
def test_combat_is_each_npcs_own(crowd, combat, action, expected):
    crowd.set_state(combat=combat, action=action)
    crowd.step(0.1)
    assert playing(crowd) == expected


def test_flying_needs_the_opt_in_and_own_clips(crowd):
    crowd.set_state(flying=True, moving=True)
    crowd.step(0.1)
    assert playing(crowd) == ["walk"] * 3
    crowd.set_state(can_fly=True)
    crowd.step(0.1)
    assert playing(crowd) == ["walk", "fly", "walk"]


def test_death_holds_its_last_frame_though_its_file_loops(crowd):
    crowd.set_state(dead=True)
    crowd.step(1.3)
    held = crowd.matrices.copy()
    crowd.set_state(dead=False, moving=True)
    crowd.step(0.3)
    assert playing(crowd) == ["death"] * 3
    assert crowd.phase().tolist() == [1] * 3
    assert np.array_equal(crowd.matrices, held)


def test_an_npcs_file_overrides_the_base_clips_one_by_one(town):
    base, own = ({c.name: c for c in clips_for(town.art, kind)} for kind in (None, "Town:Wizard"))
    assert list(base) == [*BASE_CLIPS, "wave", "hammer"]
    assert [name for name in base if own[name] is not base[name]] == ["walk"]
    assert {"fly", "hover", "charge_bolt"} < own.keys()


def test_the_shipped_controller_runs_in_any_crowd(town):
    crowd = npckit.Crowd(dress(town, "plain"), count=2, controller="npc")
    crowd.controller.set("swimming", True, who=1)
    crowd.step(0.1)
    assert playing(crowd) == ["idle", "swim_idle"]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [({"emote": "wav"}, "wave"), ({"movng": True}, "moving"), ({"dead": [1, 0]}, "shape")],
)
def test_a_refused_state_changes_nothing(crowd, wrong, message):
    with pytest.raises(npckit.NpckitError, match=message):
        crowd.set_state(sleeping=True, **wrong)
    assert not crowd.controller.get("sleeping").any()


def test_the_export_of_a_dressed_npcs_glb_has_the_priority_controller(town, tmp_path):
    npckit.save(dress(town, town.spawn("wizard")), tmp_path / "wizard.glb")
    (actor,) = plan_export(tmp_path / "wizard.glb").actors
    crowd = npckit.Crowd(actor.model.character, count=1, controller=actor.controller)
    for flags, clip in [({"moving": 1}, "walk"), ({"combat": 1, "action": 1}, "charge_bolt")]:
        for name, value in flags.items():
            crowd.controller.set(name, value)
        crowd.step(0.1)
        assert playing(crowd) == [clip]


def test_a_varied_cast_takes_a_new_controller_while_it_plays(town):
    crowd = NpcCrowd(town, [town.spawn(name) for name in ("plain", "wizard", "brute")])
    crowd.set_state(moving=True, who=1)
    crowd.step(0.25)
    ways = {"moving": "run", "always": "idle"}
    states = {"idle": {}, "run": {}}
    crowd.controller.replace({"parameters": {"moving": "bool"}, "any": ways, "states": states})
    crowd.step(0.25)
    assert playing(crowd) == ["idle", "run", "idle"]
    crowd.controller.replace("npc")
    crowd.set_state(emote="wave", who=0)
    crowd.step(0.25)
    assert playing(crowd) == ["wave", "walk", "idle"]
