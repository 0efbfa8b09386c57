import npckit
from npckit.report import character_page
from npckit.report.cost import cost_of
from support import models


def test_the_counts_are_those_of_a_real_crowd():
    soldier = models.soldier()
    cost, crowd = cost_of(soldier), npckit.Crowd(soldier, count=40)
    assert cost.upload == crowd.matrices.nbytes
    assert (cost.triangles, cost.vertices, cost.draws) == (40 * 15 * 12, 40 * 15 * 8, 15)


def test_the_page_gives_the_cost_and_says_that_the_time_is_an_estimate():
    soldier = models.soldier()
    page = character_page(soldier, npckit.check(soldier, clips=["Walk"]))
    for text in ("Cost at 40 instances", "7,200", "640 joints", "not timed"):
        assert text in page
    assert f"{cost_of(soldier).seconds * 1000:.3f} ms" in page
