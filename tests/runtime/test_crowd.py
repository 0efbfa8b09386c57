"""Slots, appearances, the controller, cues and bad input."""

from dataclasses import replace

import numpy as np
import pytest

from npckit import Crowd, NpckitError
from npckit.core import affine
from npckit.core.skeleton import Skeleton
from npckit.runtime import CueTable
from support import plain
from support.crowds import actor, run, skinned, tangle
from support.figures import box

FIGURE = actor()


def test_numbers_last_for_life_and_freed_slots_start_afresh():
    crowd = Crowd(FIGURE, count=4)
    crowd.play("Walk", phase=[0, 0.1, 0.2, 0.3], fade=0)
    crowd.play_layer("Wave")
    crowd.queue("Death")
    crowd.tag("armoured")
    crowd.remove([2, 0])
    crowd.step(0.1)
    assert crowd.alive.tolist() == [False, True, False, True] and len(crowd) == 2
    assert not crowd.matrices[[0, 2]].any()
    assert crowd.spawn(50).tolist() == [0, 2, *range(4, 52)]
    crowd.step(0.25)
    assert crowd.phase(who=[3, 1]) == pytest.approx([0.65, 0.45])
    assert np.flatnonzero(crowd.has_tag("armoured")).tolist() == [1, 3]
    assert np.array_equal(crowd.matrices[0], crowd.matrices[51])


def test_an_empty_crowd_steps():
    crowd = Crowd(FIGURE, controller="creature", threads=2)
    crowd.play("Walk")
    assert len(crowd.step(1)) == 0 and crowd.matrices.shape == (0, 16, 3, 4)


def test_a_character_takes_under_4_kb_with_41_joints():
    state = Crowd(tangle(0, joints=41, clips=1), count=100)._state
    assert sum(column.nbytes for column in state._columns.values()) / 100 * 1.125 < 4000


def test_a_lacking_clip_comes_from_the_base_set_clip_by_clip():
    own_walk = replace(FIGURE.clip("Wave"), name="Walk")
    crowd = Crowd(replace(FIGURE, clips=(own_walk,)), base=FIGURE, count=2)
    crowd.play("Walk", fade=0, who=0)
    crowd.play("Attack", fade=0, who=1)
    crowd.step(0.3)
    for who, clip in enumerate((own_walk, FIGURE.clip("Attack"))):
        assert skinned(crowd, who) == pytest.approx(plain.vertices(FIGURE, clip, 0.3)[0], abs=1e-3)
    with pytest.raises(NpckitError, match='no clip "Wavy"\n  did you mean "Wave"'):
        crowd.play("Wavy")


def rebound():
    """The figure with its joints in another order, under an extra node, and bound elsewhere."""
    skeleton = FIGURE.skeleton
    order = [*range(4), *range(10, 16), *range(4, 10)]
    numbers = np.append(np.argsort(order) + 1, 0)
    shift, rest = affine.compose((3, 0, 1)), skeleton.rest[order]
    translations = np.vstack([(0, 1, 0), rest.translations])
    translations[1] -= (0, 1, 0)
    other = Skeleton.create(
        ["node", *(skeleton.names[joint] for joint in order)],
        [-1, *numbers[skeleton.parents[order]]],
        translations,
    )
    other = replace(other, inverse_binds=other.inverse_binds @ affine.inverse(shift))
    meshes = tuple(mesh.transformed(shift).renumbered(numbers[:-1]) for mesh in FIGURE.meshes)
    clips = (replace(FIGURE.clip("Run"), name="Walk"), FIGURE.clip("Wave"))
    return replace(FIGURE, name="other", skeleton=other, meshes=meshes, clips=clips)


def test_appearances_keep_their_own_binds_and_clips():
    crowd, other = Crowd(FIGURE), rebound()
    assert [crowd.add_appearance(each) for each in (other, FIGURE, other)] == [1, 0, 1]
    crowd.spawn(11, appearance=np.arange(11) % 2, clip="Walk")
    crowd.step(0.3)
    for who, character in ((8, FIGURE), (9, other)):
        expected = plain.vertices(character, character.clip("Walk"), 0.3)[0]
        assert skinned(crowd, who) == pytest.approx(expected, abs=1e-3)
    grips = crowd.socket("grip", who=[8, 9])
    assert grips[0] == pytest.approx(grips[1], abs=1e-5)
    with pytest.raises(NpckitError, match='other has no clip "Attack"'):
        crowd.play("Attack")
    assert crowd.is_playing("Walk").all()


def test_equal_clips_of_many_appearances_are_baked_once():
    crowd = Crowd(FIGURE, controller="creature")
    baked = len(crowd._stage.registry.bank.clips)
    crowd.spawn(3, appearance=[crowd.add_appearance(actor()) for _ in range(3)])
    assert len(crowd.appearances) == 4 and len(crowd._stage.registry.bank.clips) == baked


def test_another_rig_or_a_missing_joint_is_refused():
    with pytest.raises(NpckitError, match="not the crowd's"):
        Crowd(FIGURE, base=tangle(0))
    caped = FIGURE.skeleton.with_joint("cape", 2, np.eye(4), np.eye(4))
    cape = box("Cape", (0, 0, 0), (1, 1, 1), 16)
    with pytest.raises(NpckitError, match='"Cape" needs the joint "cape"'):
        Crowd(FIGURE).add_appearance(replace(FIGURE, skeleton=caped, meshes=(cape,)))


def test_a_trigger_gives_one_attack_and_returns_to_what_motion_asks():
    crowd = Crowd(FIGURE, count=3, controller="creature")
    controller, entered = crowd.controller, []
    controller.on_enter("attack", lambda who: entered.append(who.tolist()))
    controller.set("Motion", 1, who=[1, 2])
    controller.trigger("Attack", who=[0, 1])
    events = run(crowd, 2)
    assert [event.character for event in events if event.name == "hit"] == [0, 1]
    assert [controller.state_of(who) for who in range(3)] == ["idle", "walk", "walk"]
    assert [crowd.clips[index] for index in crowd.active()] == ["Idle", "Walk", "Walk"]
    assert entered == [[0, 1]]


def test_pace_is_the_controllers_speed():
    crowd = Crowd(FIGURE, count=2, controller="creature")
    crowd.set_pace(1.5, who=0)
    crowd.controller.set("speed", 1.5, who=1)
    run(crowd, 1)
    assert crowd.controller.in_state("move").tolist() == [0, 1]
    assert np.array_equal(*crowd.matrices)


def test_a_callback_may_remove_and_spawn():
    crowd = Crowd(FIGURE, count=2, controller="creature")
    crowd.controller.on_enter("death", lambda who: (crowd.remove(who), crowd.spawn(40)))
    crowd.controller.trigger("Die", who=1)
    run(crowd, 0.1)
    assert len(crowd) == len(crowd.controller.in_state("idle")) == 41
    assert crowd.is_playing("Idle").all()


def test_an_appearance_needs_the_controllers_clips():
    with pytest.raises(NpckitError, match='other has no clip "Idle" for the state "idle"'):
        Crowd(FIGURE, controller="creature").add_appearance(rebound())
    crowd = Crowd(FIGURE, controller="creature", base=FIGURE)
    crowd.spawn(appearance=crowd.add_appearance(rebound()))
    crowd.controller.trigger("Attack")
    assert "hit" in [event.name for event in run(crowd, 1)]


CUES = """
cues = [
  { event = "right", type = "biped", tag = "armoured", sound = "clank", effect = "sparks" },
  { event = "right", type = "biped", sound = "thud" },
  { event = "right", effect = "dust", sound = "step", socket = "foot.r" },
]
"""


def test_cues_go_by_type_and_tag_and_can_be_muted(tmp_path):
    (tmp_path / "cues.toml").write_text(CUES)
    table, crowd = CueTable(tmp_path / "cues.toml"), Crowd(FIGURE)
    crowd.add_appearance(replace(FIGURE, name="ghost"))
    crowd.spawn(3, clip="Walk", appearance=[0, 0, 1], position=(4, 0, 0))
    crowd.tag("armoured", who=[1, 2])
    crowd.step(0.5)
    cues = table.cues(crowd)
    found = [(cue.character, cue.effect, cue.sound) for cue in cues]
    assert found == [(0, None, "thud"), (1, "sparks", "clank"), (2, "dust", "step")]
    assert cues[2].position == pytest.approx([3.9, 0.08, 0.24], abs=1e-3)
    table.muted = True
    assert [(cue.effect, cue.sound) for cue in table.cues(crowd)] == [
        ("sparks", None),
        ("dust", None),
    ]
    crowd.step(0)
    assert table.cues(crowd) == []
    with pytest.raises(NpckitError, match=r'unknown key\n.*"sound"'):
        CueTable({"cues": [{"event": "hit", "sond": "x"}]})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.play("Walk", who=[3]), "no character 3"),
        (lambda c: c.play("Walk", who=-1), "no character -1"),
        (lambda c: c.play("Walk", who=2**63), "no character"),
        (lambda c: c.play("Walk", who=1), "it was removed"),
        (lambda c: c.play("Walk", who=[0, 2, 0]), "given twice"),
        (lambda c: c.play("Walk", who=[0.5]), "does not choose"),
        (lambda c: c.play("Walk", who=[True]), "does not choose"),
        (lambda c: c.play("Walk", who=[[0], [0, 2]]), "not a list"),
        (lambda c: c.play(99), "no clip 99"),
        (lambda c: c.play(-1), "out of range"),
        (lambda c: c.play(None), "not a whole number"),
        (lambda c: c.play("Walk", fade=-1), "fade: -1 is out of range"),
        (lambda c: c.play("Walk", mode="lop"), 'did you mean "loop"'),
        (lambda c: c.play("Walk", phase=[0, 0, 0]), "right shape"),
        (lambda c: c.play_layer("Wave", mask="spin"), 'did you mean "spine"'),
        (lambda c: c.play_layer("Wave", mask=[1]), "not joints"),
        (lambda c: c.play_layer("Wave", weight=2), "out of range"),
        (lambda c: c.step(float("nan")), "not finite"),
        (lambda c: c.step(-1), "out of range"),
        (lambda c: c.place((0, np.inf, 0)), "not finite"),
        (lambda c: c.place((1, 1, 1), scale=0), "scale"),
        (lambda c: c.set_pace(-1), "out of range"),
        (lambda c: c.spawn(2, appearance=1), "appearance"),
        (lambda c: c.spawn(2, clip="Swim"), "no clip"),
        (lambda c: c.spawn(1.5), "not a whole number"),
        (lambda c: c.remove(None), "who"),
        (lambda c: c.add_gait("Walk", ["Idle", "Run"]), "new name"),
        (lambda c: c.add_gait("Move", "Idle"), "list of clips"),
        (lambda c: c.controller, "no controller"),
        (lambda c: Crowd("knight.glb"), "npckit.load"),
        (lambda c: Crowd(FIGURE, threads=0), "threads"),
        (lambda c: Crowd(replace(FIGURE, skeleton=Skeleton.create(), meshes=())), "no skeleton"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, message):
    crowd = Crowd(FIGURE, count=3)
    crowd.remove(1)
    before = {name: column.tobytes() for name, column in crowd._state.saved().items()}
    with pytest.raises(NpckitError, match=message):
        call(crowd)
    assert before == {name: column.tobytes() for name, column in crowd._state.saved().items()}
