import gc
import hashlib
import tracemalloc
import weakref
from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit import Crowd, NpckitError
from npckit.core import quat
from npckit.core.clip import Clip, Event
from npckit.core.sampling import sample
from npckit.core.skeleton import Pose
from npckit.reactions import Animator, Generator, Library, Selector
from npckit.reactions.table import Entry, Table, encoded
from npckit.runtime import Behavior
from npckit.runtime.controllers import load_family
from npckit.statemachine.writing import machine_data
from support.crowds import actor, matrices_of, run
from support.figures import turn

ACTOR = actor()
NAMES = ["RUN", "HIT", "ATTACK", "IDLE", "HIT"]
HIT, IDLE, OTHER_HIT = 1, 3, 4


def reactions(angle=40):
    ouch = Event("ouch", 0.2, {"sound": "a.wav"})
    clips = (
        Clip("HIT", (turn("root", [0, 0.2, 0.4], [0, -angle, 0]),), events=(ouch,)),
        Clip("IDLE", (turn("upperarm.l", [0, 0.5, 1], [10, 30, 10]),)),
        Clip("HIT", (turn("root", [0, 0.3, 0.6], [0, angle, 0], (0, 0, 1)),)),
    )
    return replace(ACTOR, meshes=(), clips=clips)


def library(angle=40, **changes):
    character = reactions(angle)
    skeleton = replace(character.skeleton, **changes)
    return Library(replace(character, skeleton=skeleton), indices=[HIT, IDLE, OTHER_HIT])


def ready(count=2, **options):
    crowd = Crowd(ACTOR, count=count, **options)
    animator = Animator(crowd)
    assert animator.install(library()).ready
    return crowd, animator


def shows(crowd, who, clip, time):
    expected = matrices_of(ACTOR.skeleton, sample(ACTOR.skeleton, clip, time)[0])
    return np.abs(crowd.matrices[who] - expected).max() < 1e-3


def turned(angle=0.0, shift=0.0):
    rest = ACTOR.skeleton.rest
    rotations, translations = rest.rotations.copy(), rest.translations.copy()
    rotations[2] = quat.multiply(rotations[2], quat.from_rotvec(np.array([angle, 0, 0])))
    translations[2, 0] += shift
    return Pose(translations, rotations, rest.scales)


def test_rounding_in_the_rest_pose_passes():
    assert Animator(Crowd(ACTOR, count=1)).install(library(rest=turned(7e-7, 9e-4))).ready


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"rest": turned(angle=2e-3)}, "0.11 degrees"),
        ({"rest": turned(shift=2e-3)}, "2.0 mm"),
        ({"parents": np.append(ACTOR.skeleton.parents[:-1], 0)}, "hangs from"),
        ({"names": (*ACTOR.skeleton.names[:-1], "stranger")}, 'no joint "stranger"'),
    ],
)
def test_another_rig_gives_a_reason_and_changes_nothing(changes, words):
    crowd, animator = ready()
    before = crowd.save()
    result = animator.install(library(**changes))
    assert (bool(result), result.ready, crowd.save()) == (False, False, before)
    assert words in result.reason


def test_a_clip_that_cannot_be_baked_gives_a_reason():
    crowd, animator = ready()
    before = crowd.save()
    assert "HIT" in animator.install(library(np.nan)).reason
    assert crowd.save() == before


def test_installing_and_freeing_keep_what_plays_bit_for_bit():
    def busy():
        crowd = Crowd(ACTOR, count=5)
        for clip in ("Run", "Wave", "Attack", "Death", "Run", "Walk"):
            crowd.play(clip, fade=1, speed=1.3)
            crowd.step(0.03)
        crowd.queue("Attack", speed=0.7)
        crowd.queue("Idle")
        crowd.set_speed([0, 0.5, 1, 2, 1])
        return crowd

    crowd, twin = busy(), busy()
    animator = Animator(crowd)
    for frame in range(150):
        if frame in (0, 40):
            assert animator.install(library(frame + 10), who=[0, 1, 3])
        if frame == 20:  # so that the frames of an own clip lie behind those of a library
            for each in (crowd, twin):
                each.play_layer("Wave", additive=True, who=2)
        assert list(crowd.step(1 / 60)) == list(twin.step(1 / 60))
        assert crowd.matrices.tobytes() == twin.matrices.tobytes()
        assert crowd.phase().tobytes() == twin.phase().tobytes()
        assert crowd.active().tolist() == twin.active().tolist()
    assert crowd.clips == twin.clips
    assert crowd.is_playing("Idle").tolist() == [False, False, True, True, True]


def test_equal_names_play_by_their_own_indices():
    (crowd, animator), clips = ready(3), library().clips
    assert animator.install(library(70), who=2)
    assert animator.active().tolist() == [-1, -1, -1]
    animator.play([HIT, OTHER_HIT, HIT], fade=0)
    animator.queue(IDLE, fade=0)
    events = run(crowd, 0.25)
    assert [(e.character, e.clip, e.data["sound"]) for e in events] == [
        (who, "HIT", "a.wav") for who in (0, 2)
    ]
    assert animator.active().tolist() == [HIT, OTHER_HIT, HIT]
    for who, clip in enumerate([clips[HIT], clips[OTHER_HIT], library(70).clips[HIT]]):
        assert shows(crowd, who, clip, 0.25)
    run(crowd, 0.25)
    assert animator.active().tolist() == [IDLE, OTHER_HIT, IDLE]
    assert shows(crowd, 0, clips[IDLE], 0.1)


@pytest.mark.parametrize("index", [0, 2, 99, -1])
def test_an_index_that_is_not_held_is_refused_for_all(index):
    crowd, animator = ready()
    before = crowd.save()
    assert animator.holds([HIT, index]).tolist() == [True, False]
    for call in (animator.play, animator.queue):
        with pytest.raises(NpckitError, match=f"character 1 has no clip at index {index}, only"):
            call([HIT, index])
    assert crowd.save() == before


def test_only_the_chosen_have_it_and_a_newcomer_in_their_slot_does_not():
    crowd = Crowd(ACTOR, count=3)
    animator = Animator(crowd)
    assert animator.install(library(), who=[0, 2])
    crowd.remove(0)
    crowd.spawn()
    assert animator.holds(HIT).tolist() == [False, False, True]
    with pytest.raises(NpckitError, match="character 0 has no library"):
        animator.play(HIT)


def test_looping_one_use_leaves_the_shared_clip():
    crowd, animator = ready()
    animator.play(HIT, mode="loop", who=0)
    animator.play(HIT, who=1)
    assert [event.character for event in run(crowd, 1.1)] == [0, 1, 0, 0]
    assert crowd.phase() == pytest.approx([0.75, 1])
    animator.play(HIT, phase=0)
    run(crowd, 1.1)
    assert crowd.phase().tolist() == [1, 1]


SKILLS = {
    "states": {
        "stand": {"transitions": {"cast": "casting", "rage": "raging", "die": "dead"}},
        "casting": {},
        "raging": {"interruptible": False},
        "dead": {"final": True},
    }
}


def test_a_hit_changes_the_pose_but_neither_the_generator_nor_the_behaviour():
    crowd, animator = ready(4)
    behavior, cancelled = Behavior(SKILLS, crowd), []
    for who, event in enumerate(["cast", "rage", "die"]):
        behavior.send(event, who=who)
    behavior.step(0)
    crowd.play("Wave", fade=0)
    crowd.queue("Run")
    selector, generator = Selector(NAMES), Generator(1)
    hit, idle = selector.choose("hit", generator), selector.choose("idle", generator)
    drawn, decided = generator.save(), behavior.save()

    def cancel(who):
        cancelled.append((who.tolist(), animator.active(who=who).tolist()))

    assert animator.hit([hit, hit, hit, -1], idle=idle, cancel=cancel).tolist() == [0]
    assert animator.hit(hit, idle=idle, cancel=cancel, who=[1, 2]).tolist() == []
    assert cancelled == [([0], [-1])]
    run(crowd, 0.2)
    assert shows(crowd, 0, library().clips[HIT], 0.2)
    assert not shows(crowd, 0, ACTOR.clip("Wave"), 0.2)
    assert all(shows(crowd, who, ACTOR.clip("Wave"), 0.2) for who in (1, 2, 3))
    run(crowd, 1.5)
    assert shows(crowd, 0, library().clips[IDLE], 0.3)
    assert generator.save() == drawn
    assert all(np.array_equal(value, decided[key]) for key, value in behavior.save().items())


def test_a_wrong_index_cancels_no_skill_and_a_callback_may_remove():
    crowd, animator = ready()
    with pytest.raises(NpckitError, match=r"idle: .* index 2"):
        animator.hit(HIT, idle=2, cancel=pytest.fail)
    assert animator.hit(HIT, cancel=lambda who: crowd.remove(who[0])).tolist() == [1]
    run(crowd, 0.5)
    assert crowd.is_playing("Idle").tolist() == [True]


def test_a_controller_can_forbid_a_hit():
    data = machine_data(load_family("creature").base)
    data["states"]["attack"]["interruptible"] = False
    assert machine_data(load_family(data).base)["states"]["attack"]["interruptible"] is False
    crowd, animator = ready(3, controller=data)
    crowd.controller.trigger("Attack", who=0)
    crowd.controller.trigger("Die", who=1)
    crowd.step(0.1)
    assert animator.hit(HIT, idle=IDLE).tolist() == [2]


def test_a_controller_goes_on_after_a_hit():
    crowd, animator = ready(6, controller="creature")
    controller = crowd.controller
    controller.trigger("Attack", who=1)
    controller.set("Motion", 1, who=[2, 3])
    crowd.step(0.1)
    animator.hit(HIT, idle=IDLE, cancel=lambda who: controller.set("Motion", 0, who=3))
    controller.trigger("Die", who=4)
    controller.trigger("Attack", who=5)
    assert "hit" not in [event.name for event in run(crowd, 0.35)]
    assert animator.active().tolist() == [HIT, HIT, HIT, HIT, -1, HIT]
    run(crowd, 0.15)
    states = [controller.state_of(who) for who in range(6)]
    assert states == ["idle", "idle", "walk", "idle", "death", "attack"]
    assert animator.active().tolist() == [IDLE, IDLE, -1, IDLE, -1, -1]
    assert [crowd.clips[i] for i in crowd.active(who=[2, 4, 5])] == ["Walk", "Death", "Attack"]
    assert [event.character for event in run(crowd, 1) if event.name == "hit"] == [5]


def test_a_guard_strikes_again_after_a_hit():
    crowd, animator = ready(1, controller="creature")
    guard, blows = Behavior("guard", crowd), []
    guard.send("see_enemy")
    guard.send("reach_target")
    for frame in range(60):
        if frame == 6:
            animator.hit(HIT, idle=IDLE)
        guard.step(1 / 60)
        blows += [event.time for event in crowd.step(1 / 60) if event.name == "hit"]
        assert guard.state_of(0) == "attack"
    assert blows == pytest.approx([0.1 + 0.4 + 0.3], abs=0.04)


def test_the_last_removal_frees_clips_and_frames():
    crowd = Crowd(ACTOR, count=2)
    animator, bank, own = Animator(crowd), crowd._stage.registry.bank, library()
    empty = bank._used
    assert animator.install(own, who=0)
    full = bank._used
    assert animator.install(library(), who=1)
    assert bank._used == full > empty
    animator.hit(HIT, idle=IDLE, cancel=own.__eq__)
    kept = [own, *own.clips.values(), own.clips[HIT].events[0], bank.frames.base]
    references = [weakref.ref(each) for each in kept]
    del own, kept
    crowd.remove(0)
    crowd.step(0.25)
    assert shows(crowd, 1, library().clips[HIT], 0.25)
    crowd.remove(1)
    assert crowd.events.names() == ["ouch"]
    crowd.step(0)
    gc.collect()
    assert [reference() for reference in references] == [None] * 6
    assert len(bank.frames) == empty + 1


def test_a_replaced_library_lasts_while_it_plays():
    crowd, animator = ready(1)
    animator.play(HIT, fade=0)
    animator.queue(OTHER_HIT, fade=0)
    assert animator.install(library(70))
    animator.uninstall()
    assert not animator.holds(HIT).any()
    run(crowd, 0.7)
    assert shows(crowd, 0, library().clips[OTHER_HIT], 0.3)


def test_memory_does_not_grow():
    crowd = Crowd(ACTOR, count=1)
    animator = Animator(crowd)

    def cycles(angles):
        for angle in angles:
            who = crowd.spawn()
            assert animator.install(library(angle), who=who)
            animator.hit(HIT, idle=IDLE, who=who)
            crowd.step(0.3)
            crowd.remove(who)
        gc.collect()
        arrays = tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)
        traces = tracemalloc.take_snapshot().filter_traces([arrays]).traces
        return sum(trace.size for trace in traces), len(crowd.save()), len(crowd.notes)

    tracemalloc.start()
    try:
        early, late = cycles([40, 41, 42, 40]), cycles([*range(43, 53), 40])
    finally:
        tracemalloc.stop()
    assert late[0] <= early[0] + 256
    assert late[1] <= early[1] + 32
    assert late[2] == early[2]


def test_a_snapshot_needs_no_library():
    crowd, animator = ready(3, controller="creature")
    animator.install(library(70), who=2)
    crowd.controller.trigger("Attack")
    crowd.step(0.1)
    animator.hit(HIT, idle=IDLE)
    crowd.step(0.05)
    saved = crowd.save()

    def future(crowd):
        events = [(event, event.data) for event in run(crowd, 0.7)]
        Animator(crowd).play(OTHER_HIT, who=[0, 2])
        run(crowd, 0.3)
        return events, crowd.matrices.tobytes(), Animator(crowd).active().tolist()

    expected = future(crowd)
    crowd.remove(crowd.alive)
    animator.install(library(5), who=crowd.spawn())
    for each in (crowd, Crowd(ACTOR, controller="creature")):
        each.restore(saved)
        assert each.save() == saved
        assert future(each) == expected


def test_a_library_is_read_by_its_table(tmp_path):
    character = reactions()
    clips = [replace(c, name=f"{c.name}_{n}") for n, c in enumerate(character.clips)]
    npckit.save(replace(character, clips=tuple(clips)), tmp_path / "library.glb")
    held = {HIT: "HIT_0", IDLE: "IDLE_1", OTHER_HIT: "HIT_2"}
    table = Table(
        model="orc",
        library="library.glb",
        library_sha256=hashlib.sha256((tmp_path / "library.glb").read_bytes()).hexdigest(),
        entries=[Entry(index=i, name=name, clip=held.get(i)) for i, name in enumerate(NAMES)],
    )
    (tmp_path / "table.json").write_bytes(encoded(table))
    crowd = Crowd(ACTOR, count=1)
    animator = Animator(crowd)
    assert animator.install(Library(tmp_path / "table.json")).reason is None
    animator.play(OTHER_HIT, fade=0)
    crowd.step(0.3)
    assert shows(crowd, 0, clips[2], 0.3)
    assert "no clips" in animator.install(Library(Table(model="rock", entries=[]))).reason
    npckit.save(ACTOR, tmp_path / "library.glb")
    with pytest.raises(NpckitError, match="not the file that its table describes"):
        Library(tmp_path / "table.json")


@pytest.mark.parametrize("count", [10**9, 10**8, 10**30])
def test_an_absurd_count_is_refused(count):
    crowd = Crowd(ACTOR, count=2)
    for call in (crowd.spawn, lambda count: Behavior(SKILLS, count)):
        with pytest.raises(NpckitError, match=r"too many|out of range"):
            call(count)
    assert crowd.spawn().tolist() == [2]


def test_a_count_beyond_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr("npckit.runtime.state._memory", lambda: 1e8)
    with pytest.raises(NpckitError, match=r"no memory for \d\.\d GB"):
        Crowd(ACTOR, count=1_000_000)
