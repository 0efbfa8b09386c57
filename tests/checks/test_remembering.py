"""Within one operation a motion is measured once, and whatever differs is measured anew."""

from dataclasses import replace

import pytest

from npckit import checks
from npckit.checks.clips import ClipChecker
from npckit.core.clip import Event, constant
from npckit.core.memo import remembering
from npckit.formats.registry import as_written
from support.move_sets import walker


@pytest.fixture
def measured(monkeypatch):
    names, check = [], ClipChecker.check

    def counting(self, clip, **options):
        names.append(clip.name)
        return check(self, clip, **options)

    monkeypatch.setattr(ClipChecker, "check", counting)
    return names


def report(character, **options):
    return checks.check(as_written(character), clips=["Walk"], **options).to_dict()


def with_walk(character, **changes):
    return replace(character, clips=(replace(character.clip("Walk"), **changes),))


def test_a_clip_is_measured_once_whatever_clips_and_events_come_with_it(measured):
    alone = with_walk(walker("human"))
    marked = with_walk(alone, events=(Event("step", 0.1),))
    swollen = constant(alone.skeleton.names[1], "scale", [2.0, 2, 2], 1)
    other = replace(alone.clips[0], name="Other", channels=(swollen,))
    together = replace(marked, clips=(other, *marked.clips))
    measured.clear()
    with remembering():
        report(alone)
        recalled = report(together)
    assert measured == ["Walk"]
    assert recalled == report(together)
    assert measured == ["Walk"] * 2


def test_another_motion_model_or_limit_is_measured_anew():
    character = with_walk(walker("human"))
    walk, (mesh, *rest) = character.clips[0], character.meshes
    lowered = replace(mesh, positions=mesh.positions - [0, 0.05, 0])
    swollen = constant(character.skeleton.names[1], "scale", [2.0, 2, 2], walk.duration)
    cases = [
        (character, {}),
        (character, {"limits": {"slide": 1e-6}}),
        (with_walk(character, speed=2 * walk.speed), {}),
        (with_walk(character, channels=(*walk.channels, swollen)), {}),
        (replace(character, meshes=(lowered, *rest)), {}),
    ]
    fresh = [report(each, **options) for each, options in cases]
    assert all(each != fresh[0] for each in fresh[1:])
    with remembering():
        assert [report(each, **options) for each, options in cases] == fresh
