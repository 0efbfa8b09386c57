"""The settings, the weights, and hands and heads, in Godot and in three.js."""

import numpy as np
import pytest

from npckit import Crowd, NpckitError
from npckit.runtime.ik.settings import IKSettings
from support.engine_ik import Trial
from support.terrain import DT

PLANE, IDLE = (0, None, "plane", 0.1), (0, None, "play", "Idle")
AIMS = [
    (0, "look_at", (3, 2.5, 2), 1),
    (0, "reach", "right", (0.9, 1.3, 2.4), 1),
    (0, "reach", "left", (9, 9, 9), 0.6),
    (20, "look_at", (-5, 0, -5), 0.8),
    (20, "reach", "right", (1, 1, -3), 1),
    (45, "look_at", None, 1),
    (45, "reach", "right", None, 1),
]


def stand(steps, *calls, count=1, id_="biped"):
    """Characters in a row along x, a metre apart."""
    places = np.zeros((steps, count, 4))
    places[..., 0] = np.arange(count)
    return Trial(id_, places, list(calls))


def configure(step=0, **changes):
    return step, 0, "configure", changes


def attempts():
    """For each setting, the values at and just beyond the runtime's limits, and some of no use."""
    for key, field in IKSettings.model_fields.items():
        limits = [
            getattr(m, k) for m in field.metadata for k in ("ge", "gt", "le") if hasattr(m, k)
        ]
        for value in [None, "1", True, *(at + by for at in limits for by in (-0.5, 0, 0.5))]:
            yield {key: value}


@pytest.fixture(scope="module")
def played(export):
    aims = [(step, 0, *rest) for step, *rest in AIMS]
    place = np.tile([1, 0, 2, 0.5], (70, 1, 1))
    wrong = [
        configure(smoothing=0.5, fade=-1),
        configure(smoothing=0.5, rayrate=5),
        (0, 0, "configure", 5),
        (0, 0, "set_weight", 2),
        (0, 0, "set_ground", "floor"),
        (0, 0, "reach", "third", (0, 0, 0), 1),
        (0, 0, "look_at", "me", 1),
        (0, 0, "foot_lock", -1),
    ]
    focus = 20, 0, "set_focus", (9, 0, 0)
    steps = (10, 0, "move_plane", 0.102), (20, 0, "move_plane", 0.2)
    return export.play(
        {
            **{n: stand(1, configure(**changes)) for n, changes in enumerate(attempts())},
            **{id_: Trial(id_, place, aims, scales=(1.1,)) for id_ in ("biped", "human")},
            "wrong": stand(1, *wrong),
            "weights": stand(60, PLANE, (5, 0, "set_weight", 0.5), (30, 0, "set", "Die", True)),
            "budget": stand(40, PLANE, configure(budget=2), focus, count=4),
            "every step": stand(61, PLANE, IDLE),
            "5 Hz": stand(61, PLANE, IDLE, configure(ray_rate=5)),
            "smoothing": stand(30, PLANE, IDLE, configure(smoothing=0.1), *steps),
            "far": stand(61, PLANE, (0, None, "play", "Walk"), configure(far=0.5), count=2),
            "no ground": stand(3, (0, 0, "plane", -5), IDLE),
        }
    )


def test_the_settings_are_the_runtimes(played):
    for number, changes in enumerate(attempts()):
        try:
            wanted, refusals = IKSettings().changed(changes), 0
        except NpckitError:
            wanted, refusals = IKSettings(), 1
        found = played[number]
        assert (found.settings, len(found.errors)) == (wanted.model_dump(), refusals), changes


def test_a_wrong_argument_gets_one_error_and_changes_nothing(played):
    found = played["wrong"]
    hints = (
        "fade",
        "ray_rate",
        "ray_rate",
        "0 to 1",
        "ray function",
        "right",
        "Vector3",
        "foot_lock",
    )
    assert all(hint in error for hint, error in zip(hints, found.errors, strict=True))
    assert found.settings == IKSettings().model_dump()
    np.testing.assert_allclose(found.bent, found.plain, atol=1e-5)


def test_weights_fade_and_a_states_multiplies(played):
    assert not played["weights"].errors
    weights = played["weights"].weights[:, 0]
    np.testing.assert_allclose(weights[[0, 5, 25, 59]], (1, 1 - DT / 0.25, 0.5, 0), atol=1e-6)
    np.testing.assert_allclose(
        ankles(played["weights"])[[0, 25, 59], 0], (0.1, 0.05, 0), atol=0.002
    )


def test_the_budget_goes_to_the_nearest(played):
    np.testing.assert_allclose(played["budget"].weights[[19, 39]], [(1, 1, 0, 0), (0, 0, 1, 1)])


def test_rays_are_cast_at_their_rate(played):
    assert played["5 Hz"].rays * 61 == played["every step"].rays * 6 > 0
    np.testing.assert_allclose(ankles(played["5 Hz"]), 0.1, atol=1e-4)


def test_a_small_change_goes_unanswered_and_a_large_one_is_smoothed(played):
    heights = ankles(played["smoothing"])[:, 0]
    np.testing.assert_allclose(heights[[19, 25]], (0.1, 0.15), atol=5e-4)


def test_a_far_character_is_posed_less_often_and_keeps_time(played):
    found = played["far"]
    moves = np.abs(np.diff(found.bent, axis=0)).max(axis=(2, 3, 4)) > 1e-4
    assert moves.sum(axis=0).tolist() == [60, 10]
    posed = np.flatnonzero(moves[:, 1]) + 1
    np.testing.assert_allclose(
        found.bent[posed, 1, ..., :3], found.bent[posed, 0, ..., :3], atol=0.01
    )


def test_a_foot_that_finds_no_ground_plays_its_clip(played):
    np.testing.assert_allclose(played["no ground"].bent, played["no ground"].plain, atol=1e-4)


@pytest.mark.parametrize("body", ["biped", "human"])
def test_hands_and_heads_move_as_the_runtimes(played, body):
    found = played[body]
    crowd = Crowd(found.character)
    crowd.spawn(
        1, position=(1, 0, 2), heading=0.5, scale=1.1, clip="Idle" if body == "biped" else None
    )
    binds = np.linalg.inv(found.character.skeleton.inverse_binds)
    assert np.abs(found.bent - found.plain).max() > 0.5
    for step, joints in enumerate(found.bent[:, 0]):
        for _, name, *arguments, weight in (aim for aim in AIMS if aim[0] == step):
            getattr(crowd.ik, name)(*arguments, weight=weight)
        crowd.step(DT)
        np.testing.assert_allclose(joints, crowd.matrices[0] @ binds, atol=0.003)


def ankles(found):
    """[step, who]: how far IK has raised the left one."""
    return (found.bent - found.plain)[:, :, found.character.skeleton.index("foot.l"), 1, 3]
