import struct

import numpy as np
import pytest

from npckit import NpckitError
from npckit.reactions import Generator, Selector
from npckit.reactions.generator import MULTIPLIER
from npckit.reactions.table import Entry, Table

NAMES = ["RUN", "HIT2", "IDLE", "Hit1", "HIT2", "BOW_HIT", "Fidget"]


def f32(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def about_to_roll(unit):
    """A generator whose next double is `unit`, found by running two steps backwards."""
    bits = round(unit * 2**52)
    for above in range(4096):
        value = above << 20 | bits >> 32
        carry = (bits - value * MULTIPLIER) % 2**32
        if carry < MULTIPLIER - 1:
            generator, (before, rest) = Generator(1), divmod(carry << 32 | value, MULTIPLIER)
            generator.restore(rest << 32 | before)
            return generator
    raise AssertionError(unit)


def test_the_worked_numbers():
    generator = Generator(1)
    generator.integer(0, 1)
    assert generator.save() == 695696193
    generator = Generator(1)
    assert generator.unit() == 0.467591895802258
    assert generator.save() == 483993192954693249
    assert generator.unit() == 0.3513180513685912
    generator = Generator(12345)
    assert [generator.unit(), generator.unit()] == [0.41442251279900866, 0.020905455074452073]
    assert Generator(1).uniform() == f32(0.467591895802258)
    assert Generator(1).uniform(2, 5) == f32(2 + f32(3 * 0.467591895802258))
    assert Generator(1).integer(10, 16) == 10 + 695696193 % 7


def test_an_empty_range_draws_nothing():
    generator = Generator(7)
    assert (generator.uniform(3, 3), generator.integer(4, 4), generator.integer(4, 1)) == (3, 4, 4)
    assert generator.save() == 7


def test_a_restored_generator_goes_on_alike():
    first, second = Generator(99), Generator(1)
    first.unit()
    second.restore(np.uint64(first.save()))
    assert [first.unit() for _ in range(50)] == [second.unit() for _ in range(50)]


def test_asking_upper_cases_only_the_request():
    selector = Selector(NAMES)
    assert all(map(selector.has, ["hit", "Idle", "", "f"]))
    assert not any(map(selector.has, ["attack", "Fidget", "IT"]))


def test_no_match_draws_nothing_and_one_candidate_draws_two_steps():
    selector, generator = Selector(NAMES), Generator(1)
    assert selector.choose("DIE", generator) == -1
    assert selector.choose("idle", generator, match_case=True) == -1
    assert Selector([]).choose("", generator) == -1
    assert generator.save() == 1
    assert selector.choose("idle", generator) == 2
    assert generator.save() == 483993192954693249


def test_candidates_keep_the_order_of_the_table():
    table = Table(model="m", entries=[Entry(index=i, name=name) for i, name in enumerate(NAMES)])
    choose, rolls = Selector(table).choose, (0.1, 0.4, 0.9)
    assert [choose("hit", about_to_roll(u)) for u in rolls] == [1, 3, 4]
    assert [choose("HIT", about_to_roll(u), match_case=True) for u in rolls] == [1, 1, 4]


def test_a_sum_must_be_strictly_greater():
    selector = Selector(["RUN", "HIT0", "HIT1", "HIT2"], weights=[9, 0, 1, 3])
    assert about_to_roll(0.25).unit() == 0.25
    assert [selector.choose("HIT", about_to_roll(u)) for u in (1e-9, 0.2499999, 0.25)] == [2, 2, 3]


def test_a_roll_above_every_sum_gives_index_0_of_the_table():
    selector = Selector(["RUN", *(f"HIT{i}" for i in range(25))])
    assert selector.choose("HIT", about_to_roll(0.99999999)) == 0
    assert selector.choose("HIT", about_to_roll(0.9999999)) == 25
    assert Selector(NAMES, weights=0).choose("HIT", Generator(1)) == 0


def test_choices_at_the_edges_follow_plain_arithmetic():
    """Summing in float32, or normalising in double, each give other answers here."""
    random = np.random.default_rng(3)
    for _ in range(20):
        weights, total, sums = [f32(w) for w in random.uniform(0, 9, 30)], 0, [0]
        for weight in weights:
            total = f32(total + weight)
        for weight in weights:
            sums.append(sums[-1] + f32(weight / total))
        selector = Selector(["RUN", *["HIT"] * 30], weights=[1, *weights])
        for roll in map(f32, sums[1:-1]):
            expected = next(index for index, sum_ in enumerate(sums) if sum_ > roll)
            assert selector.choose("HIT", about_to_roll(roll)) == expected


def test_variants_come_after_the_draw_and_cost_none():
    selector = Selector(NAMES, variants={"bow": {"hit2": "BOW_HIT", 5: 0}, "axe": {3: 6}})
    plain, armed = Generator(5), Generator(5)
    pairs = {
        (selector.choose("HIT", plain), selector.choose("HIT", armed, weapon="bow"))
        for _ in range(40)
    }
    assert pairs == {(1, 5), (3, 3), (4, 5)}
    assert plain.save() == armed.save()
    assert selector.choose("IDLE", plain, weapon="fists") == 2


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Generator(0), "1 to 4294967295"),
        (lambda: Generator(2**32), "out of range"),
        (lambda: Generator(1.5), "whole number"),
        (lambda: Generator(1).restore(2**64), "out of range"),
        (lambda: Generator(1).uniform(0, np.nan), "not finite"),
        (lambda: Selector("HIT"), "list of names"),
        (lambda: Selector(NAMES, weights=[1, 2]), "or 7"),
        (lambda: Selector(NAMES, weights=-1), "below 0"),
        (lambda: Selector(NAMES, variants={"bow": {0: "HIT2"}}), "1, 4"),
        (lambda: Selector(NAMES, variants={"bow": {0: 7}}), "no index 7"),
        (lambda: Selector(NAMES, variants={"bow": {"IDEL": 1}}), "IDLE"),
        (lambda: Selector(NAMES).choose("HIT", np.random.default_rng(1)), "reactions.Generator"),
    ],
)
def test_wrong_arguments(call, words):
    with pytest.raises(NpckitError, match=words):
        call()
