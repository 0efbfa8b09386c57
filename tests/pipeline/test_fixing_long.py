"""Long takes, which are measured in spans and planted in windows."""

from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.anatomy import contact, movement
from npckit.anatomy.contact import Contact
from npckit.anatomy.infer import body_of
from npckit.anatomy.movement import Movement
from npckit.core import quat
from npckit.core.clip import Clip, Event
from npckit.core.sampling import sample, sample_channel
from npckit.motion.finish import fidelity, grounding, reduce, windows
from npckit.motion.finish.repair import RepairOptions
from npckit.pipeline.fixing import finish
from support.figures import biped, idle, move, rough_walk, turn, walk


@pytest.fixture
def solved(monkeypatch):
    """The length of each clip that is planted, with windows of 1 s in all takes over 2 s."""
    lengths, plant = [], grounding.plant

    def noting(contact, settings, **options):
        lengths.append(contact.clip.duration)
        return plant(contact, settings, **options)

    monkeypatch.setattr(windows, "LONGEST_WHOLE", 2.0)
    monkeypatch.setattr(windows, "_WINDOW", 1.0)
    monkeypatch.setattr(grounding, "plant", noting)
    return lengths


def swaying(**stated):
    """4 s in which stiff legs are carried from side to side, and into the ground."""
    times = np.linspace(0, 4, 121)
    wave = np.sin(np.pi * times + 0.5)
    hips = np.column_stack([0.015 * wave, 0.88 + 0.015 * wave, 0 * wave])
    channels = [move("hips", times, hips), turn("head", times, 10 * wave)]
    for side in "lr":
        for joint, degrees in (("upperleg", -20), ("lowerleg", 40), ("foot", -20)):
            channels.append(turn(f"{joint}.{side}", times, degrees + 0 * times))
    return Clip("Take", tuple(channels), events=(Event("nod", 2.5),), **stated)


def striding():
    """Four rough strides over the ground."""
    times = np.linspace(0, 4, 121)
    channels = [
        replace(channel, times=times, values=sample_channel(channel, times % 1))
        for channel in rough_walk().channels
    ]
    channels.append(move("root", [0, 4], [(0, 0, 0), (0, 0, 4.4)]))
    return Clip("Take", tuple(channels), kind="walk", loop=False)


@pytest.mark.parametrize(
    "take", [striding(), swaying(kind="idle", loop=True)], ids=["walk", "looping idle"]
)
def test_a_long_take_is_planted_in_windows_and_passes_as_a_whole(solved, take):
    source = replace(biped(), clips=(take,))
    assert not npckit.check(source, strict=True).passed
    result = npckit.fix(source)
    assert [note.message for note in result.notes if note.id == "unmended"] == []
    assert npckit.check(result, strict=True).passed
    assert len(solved) >= 4
    assert max(solved) < 1.7
    (clip,) = result.clips
    assert (clip.duration, clip.loop, clip.events) == (4, take.loop, take.events)


def test_the_ends_of_a_long_take_can_be_kept(solved):
    source = replace(biped(), clips=(idle(), swaying(kind="action", loop=False)))
    result = finish(source, {"Take": RepairOptions(idle_ends=True)})
    assert len(solved) >= 4
    assert "planted the feet" in result.clip("Take").edits
    ends = sample(result.skeleton, result.clip("Take"), [0, 4])
    assert quat.distance(ends.rotations, result.skeleton.rest.rotations).max() < 1e-3


def test_a_window_that_cannot_be_planted_is_named_and_ends_the_work(solved, monkeypatch):
    monkeypatch.setitem(grounding._TRIES, "window", grounding._TRIES["window"][:1])
    source = replace(biped(), clips=(striding(),))
    result = finish(source, {"Take": RepairOptions()}, {"slide": 1e-9})
    (note,) = (note for note in result.notes if note.id == "unmended")
    assert "from 0.0 s to 1.0 s" in note.message
    assert len(solved) == 1
    assert result.clips == source.clips


@pytest.mark.parametrize("loop", [False, True])
@pytest.mark.parametrize("clip", [walk(), rough_walk(), striding()], ids=["exact", "rough", "on"])
def test_slide_is_the_same_in_spans_of_any_length(monkeypatch, clip, loop):
    def drifts():
        found = Contact(body_of(biped()), clip)._drifts("walk", loop)
        rows = np.column_stack([found.vertices, found.frames, found.spans, found.moves])
        return rows[np.lexsort(rows.T[2::-1])]

    whole = drifts()
    monkeypatch.setattr(contact, "_SPAN", 7)
    np.testing.assert_allclose(drifts(), whole, atol=1e-6)


def test_fidelity_is_the_same_in_batches_of_any_length(monkeypatch):
    def departures():
        return fidelity.compare(*(Movement.of(body_of(biped()), c) for c in (rough_walk(), walk())))

    whole = departures()
    monkeypatch.setattr(movement, "_BATCH", 1)
    assert departures() == pytest.approx(whole)


def test_reducing_many_cycles_halves_the_keys_within_the_tolerance():
    times = np.arange(30_000) / 60
    channel = turn("head", times, 20 * np.sin(7 * times) * (1 + times / 500))
    fewer = reduce._reduced(channel, 0.01)
    assert len(fewer.times) < len(times) / 2
    assert quat.distance(sample_channel(fewer, times), channel.values).max() <= 0.01
