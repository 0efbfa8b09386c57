"""What each body is given, and that it moves as its size and its parts imply."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import npckit
from npckit.anatomy.infer import body_of
from npckit.core.transform import transform
from npckit.formats import as_written
from npckit.motion.finish.grounding import raised
from npckit.motion.generate.settings import Cruise, Death, Jump, Settings
from npckit.pipeline.generating import move_set, with_generated
from support import bodies
from support.creatures import attacker, bird, blob, fish, mover, ox, snake, turtle


def skin(character, name):
    """[F, V, 3]."""
    clip = character.clip(name)
    return body_of(character).surface.vertices(clip, clip.even_times())


def lowest(character, name):
    return skin(character, name)[..., 1].min(axis=1)


def froude(character, name):
    body = body_of(character)
    return character.clip(name).speed ** 2 / (9.81 * body.places[body.rig.legs[-1].hip, 1])


@pytest.mark.parametrize(
    ("make", "gaits", "style"),
    [
        (ox, "Walk Trot Run Jump", "braced_bash"),
        (bird, "Walk Run Jump Fly Glide", "bite"),
        (turtle, "Walk Run Swim", "bite"),
        (snake, "Walk Run Swim", "bite"),
        (fish, "Swim", "bite"),
        (blob, "Walk Run Jump", "body_slam"),
    ],
)
def test_a_body_gets_the_clips_that_it_can_do_and_all_pass(make, gaits, style):
    made = as_written(mover(make))
    assert [c.name for c in made.clips] == ["Idle", *gaits.split(), "Attack", "Hit", "Death"]
    assert made.clip("Attack").intent.style == style
    assert [c.intent for c in made.clips] == [c.intent for c in mover(make).clips]
    assert [(g.clip, g.id, g.value) for g in npckit.check(made).failures] == []


def test_a_clip_that_the_body_cannot_do_is_refused():
    with pytest.raises(npckit.NpckitError, match="has no Fly") as refusal:
        npckit.generate(ox(), clips=["Fly"])
    assert "Trot" in refusal.value.hint


def test_walk_trot_and_gallop_go_at_their_froude_numbers():
    walk, trot, gallop = (froude(mover(ox), name) for name in ("Walk", "Trot", "Run"))
    assert 0.17 < walk < 0.3 and 0.6 < trot < 1.3 and 2 < gallop < 3.5


def test_a_body_of_four_times_the_size_walks_twice_as_fast():
    large = transform(ox(), scale=4)
    made = with_generated(large, replace(move_set(large), clips=("Walk",)))
    assert made.clip("Walk").speed == pytest.approx(2 * mover(ox).clip("Walk").speed, rel=0.06)


@pytest.mark.parametrize("make", [ox, blob])
def test_a_jump_falls_at_the_rate_of_gravity(make):
    made = with_generated(make(), Settings(clips=("Jump",), jump=Jump(leap=0.4)))
    times, heights = made.clip("Jump").even_times(), skin(made, "Jump")[..., 1].mean(axis=1)
    flying = lowest(made, "Jump") > 0.05
    assert 2 * np.polyfit(times[flying], heights[flying], 2)[0] == pytest.approx(-9.81, rel=0.3)
    assert lowest(made, "Jump")[[0, -1]] == pytest.approx(0, abs=0.003)


def test_a_swimmer_lives_off_the_ground_and_dies_on_it():
    made = mover(fish)
    assert min(lowest(made, name).min() for name in ("Idle", "Swim", "Attack", "Hit")) > 0.005
    assert lowest(made, "Death")[0] == pytest.approx(lowest(made, "Idle")[0], abs=0.002)
    assert lowest(made, "Death")[-1] == pytest.approx(0, abs=0.003)


def test_a_swimmer_still_has_the_default_clips():
    made = npckit.generate(fish())
    assert [(c.name, c.kind) for c in made.clips] == [
        ("Idle", "idle"),
        ("Walk", "walk"),
        ("Attack", "action"),
    ]
    assert npckit.check(made).passed and made.clip("Walk").speed > 0


def test_a_stated_speed_and_length_are_kept():
    made = with_generated(fish(), Settings(clips=("Swim",), swim=Cruise(duration=2, speed=0.7)))
    assert (made.clip("Swim").duration, made.clip("Swim").speed) == pytest.approx((2, 0.7))


def test_an_action_starts_from_an_artists_idle_in_the_water():
    swim = mover(fish).clip("Swim")
    own = replace(swim, name="Idle", origin="authored", intent=None)
    made = with_generated(
        replace(fish(), clips=(own,)), replace(move_set(fish()), clips=("Attack", "Hit"))
    )
    assert npckit.check(made).passed
    assert skin(made, "Attack")[0] == pytest.approx(skin(made, "Idle")[0], abs=0.002)


def test_an_action_returns_to_an_idle_whose_feet_are_not_quite_down():
    idle = replace(mover(ox).clip("Idle"), origin="authored", intent=None)
    own = replace(ox(), clips=(raised(body_of(ox()), idle, 0.002),))
    made = npckit.generate(own, clips=["Jump", "Attack", "Hit"])
    assert [g.status for g in npckit.check(made).gates if g.id == "ends"] == ["pass"] * 3


def test_a_bite_draws_back_before_it_strikes():
    made = attacker("bite")
    snout = skin(made, "Attack")[..., 2].max(axis=1)
    assert snout[30] < snout[0] - 0.05 and snout[54] > snout[0] + 0.1


def test_a_dying_beast_sinks_before_it_rolls_and_its_head_lands_last():
    made = with_generated(ox(), Settings(clips=("Death",), death=Death(fall="right")))
    body, paths = body_of(made), skin(made, "Death")
    trunk, head = (paths[:, body.owned([j])].mean(axis=1) for j in (body.pelvis, body.rig.head))
    rolling = np.argmax(np.abs(trunk[:, 0]) > 0.25 * abs(trunk[-1, 0]))
    assert trunk[rolling, 1] < 0.8 * trunk[0, 1]
    down = [np.argmax(p[:, 1] < p[-1, 1] + 0.05 * np.ptp(p[:, 1])) for p in (trunk, head)]
    assert down[1] > down[0]
    assert np.abs(paths[-1] - paths[-6]).max() < 0.005


@cache
def fitted(kind, seed):
    bare = npckit.rig(bodies.make(kind, seed)[0])
    return with_generated(bare, replace(move_set(bare), clips=("Idle", "Attack", "Death")))


@pytest.mark.parametrize(("kind", "seed"), [("eight_legs", 1), ("six_legs", 1)])
def test_many_legs_rear_to_strike_and_die_on_their_backs_with_curled_legs(kind, seed):
    made = fitted(kind, seed)
    body, attack, dead = body_of(made), skin(made, "Attack"), skin(made, "Death")
    feet = [body.foot_of(leg).sole for leg in body.rig.legs]
    hips = body.owned([body.pelvis])
    assert attack[:, feet[0], 1].mean(axis=1).max() > attack[0, hips, 1].mean()
    assert min(dead[-1, foot, 1].mean() for foot in feet) > dead[-1, hips, 1].mean()
    standing, curled = np.ptp(dead[[0, -1]][:, np.concatenate(feet), 0], axis=1)
    assert curled < 0.6 * standing
    assert not [g.id for g in npckit.check(made).failures if g.clip]


def test_a_bird_folds_broad_wings_against_its_flanks():
    made = fitted("bird", 0)
    body, idle = body_of(made), skin(made, "Idle")[0]
    trunk = body.owned([body.pelvis, *body.rig.spine])
    assert np.ptp(idle[:, 0]) < 1.5 * np.ptp(idle[trunk, 0])
