"""The same inputs give the same bits: on any threads, beside anyone, and after a restore."""

import io
import multiprocessing
from dataclasses import replace

import numpy as np
import pytest

from npckit import Crowd, NpckitError
from support.crowds import actor, tangle

FIGURE = actor()


def busy(crowd, seed, steps=30):
    """A random game. Returns all its events."""
    random, events = np.random.default_rng(seed), []
    for _ in range(steps):

        def some(share):
            return random.random(len(crowd.alive)) < share

        crowd.play(int(random.integers(6)), who=some(0.5), phase=random.random(), mode="once")
        crowd.queue(int(random.integers(6)), who=some(0.02))
        crowd.play_layer("Attack", mask="spine", additive=random.random() < 0.5, who=some(0.1))
        crowd.set_pace(random.uniform(0, 3), who=some(0.2))
        crowd.controller.trigger("Attack", who=some(0.05))
        crowd.tag(f"t{random.integers(3)}", who=some(0.1))
        crowd.remove(some(0.02))
        crowd.spawn(int(random.integers(4)), heading=random.random())
        events += crowd.step(random.uniform(0, 0.06))
    return events


def test_threads_change_nothing():
    crowds = [Crowd(FIGURE, count=2501, threads=n, controller="creature") for n in (1, 2, 5)]
    events = [busy(crowd, 0, 12) for crowd in crowds]
    assert events[0] and events[0] == events[1] == events[2]
    assert crowds[0].save() == crowds[1].save() == crowds[2].save()


def test_neighbours_change_nothing():
    alone, among = Crowd(tangle(4), count=1), Crowd(tangle(4), count=6)
    for crowd in (alone, among):
        crowd.play(0, who=0)
    for who in range(1, 6):
        among.play(who % 5, who=who)
        among.play_layer(3, who=who, additive=who % 2)
    for _ in range(4):
        alone.step(0.07), among.step(0.07)
        assert np.array_equal(alone.matrices[0], among.matrices[0])


def test_a_restored_crowd_goes_on_as_the_saved_one_did():
    crowd = Crowd(FIGURE, count=40, controller="creature")
    busy(crowd, 1)
    assert crowd._stage.registry.bank.held
    crowd.controller.trigger("Attack")
    saved, matrices = crowd.save(), crowd.matrices.copy()
    events, after = busy(crowd, 2), crowd.save()
    # It has baked the clips in another order, and has more slots.
    other = Crowd(FIGURE, count=90, controller="creature")
    busy(other, 3)
    for each in (other, crowd):
        each.restore(saved)
        assert np.array_equal(each.matrices, matrices)
        assert busy(each, 2) == events
        assert np.array_equal(each.matrices, read(after)["state.matrices"])


def read(saved):
    return dict(np.load(io.BytesIO(saved)))


def with_field(saved, column, field, value):
    arrays, stream = read(saved), io.BytesIO()
    (arrays[column][field] if field else arrays[column])[...] = value
    np.savez(stream, **arrays)
    return stream.getvalue()


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: b"",
        lambda saved: "text",
        lambda saved: saved[: len(saved) // 2],
        lambda saved: saved[:3000] + b"\xff" * 400 + saved[3400:],
        lambda saved: with_field(saved, "state.tracks", "move", 999),
        lambda saved: with_field(saved, "state.tracks", "position", np.nan),
        lambda saved: with_field(saved, "state.layers", "mask", 7),
        lambda saved: with_field(saved, "state.track_count", None, 9),
        lambda saved: with_field(saved, "state.bind_set", None, 1),
        lambda saved: with_field(saved, "controller.state", None, 77),
        lambda saved: Crowd(FIGURE, count=3).save(),
        lambda saved: Crowd(
            replace(FIGURE, clips=FIGURE.clips[::-1]), controller="creature"
        ).save(),
    ],
)
def test_a_damaged_or_foreign_state_is_refused_and_changes_nothing(damage):
    crowd = Crowd(FIGURE, count=3, controller="creature")
    bad = damage(crowd.save())
    crowd.step(0.3)
    before = crowd.save()
    with pytest.raises(NpckitError, match="state"):
        crowd.restore(bad)
    assert crowd.save() == before


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_server_can_step_a_threaded_crowd():
    crowd = Crowd(FIGURE, count=2000, threads=2)
    crowd.step(0.1)
    child = multiprocessing.get_context("fork").Process(target=crowd.step, args=(0.1,))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_a_crowd_with_no_clips_restores_its_own_state():
    crowd = Crowd(replace(FIGURE, clips=()), count=2)
    crowd.step(0.1)
    saved = crowd.save()
    crowd.place((1, 0, 0))
    crowd.restore(saved)
    assert crowd.save() == saved
