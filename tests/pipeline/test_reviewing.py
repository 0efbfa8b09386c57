from dataclasses import replace

import numpy as np
import pytest

import npckit
from npckit.checks.results import Gate
from npckit.core.clip import Clip
from npckit.pipeline.builds.stages import unfinished
from npckit.pipeline.recipes.reading import read_recipe
from npckit.pipeline.reviewing import joint_curves, try_repair, verdict
from support.figures import biped, move, rough_walk, turn
from support.workshop import Workshop


def test_the_verdict_is_the_worst_status_and_nothing_measured_is_no_pass():
    def of(*statuses):
        return verdict(Gate("sink", None, status) for status in statuses)

    assert of("pass", "fail", "warn") == "fail"
    assert of("not_measured", "pass", "warn") == "warn"
    assert of() == of("not_measured") == "not_measured"


def test_a_trial_has_the_figures_of_the_file_that_fix_writes(tmp_path):
    rough = replace(biped(), clips=(rough_walk(),))
    npckit.fix(rough, tmp_path / "fixed.glb")
    written = [gate for gate in npckit.check(tmp_path / "fixed.glb").gates if gate.clip]
    assert list(try_repair(rough, "Walk").after.gates) == written


def test_a_trial_says_why_it_has_no_result():
    sound = try_repair(biped(), "Walk")
    assert sound.after is None and not sound.refused and "nothing to change" in sound.reason
    spin = Clip("Idle", (turn("root", np.linspace(0, 1, 9), np.linspace(0, 360, 9), (1, 0, 0)),))
    refused = try_repair(replace(biped(), clips=(replace(spin, kind="idle"),)), "Idle")
    assert refused.after is None and refused.refused and "could not be mended" in refused.reason


def test_a_source_take_has_the_built_name_and_size_but_no_edit(tmp_path):
    shop = Workshop(tmp_path)
    recipe = shop.write(
        'model = { file = "body.glb", height = 0.9 }\n'
        'clips.Amble = { file = "moves.glb", take = "Stroll", duration = 2.0 }\n'
    )
    source = unfinished(read_recipe(recipe))
    assert source.clip("Amble").duration == pytest.approx(1.0)
    assert not source.clip("Amble").edits
    assert npckit.check(source).height == pytest.approx(0.9, abs=1e-3)


def test_curves_are_in_degrees_and_metres_and_do_not_jump_at_half_a_turn():
    keys = np.linspace(0, 1, 4)
    channels = (
        turn("root", keys, keys * 270, (0, 1, 0)),
        move("root", [0, 1], [(0, 0, 0), (0, 0, 2)]),
    )
    figure, clip = biped(), Clip("Turn", channels)
    times, turns = joint_curves(figure, clip, "root", "rotation")
    assert turns == pytest.approx(np.outer(times, [0, 270, 0]), abs=1e-3)
    assert joint_curves(figure, clip, "hips", "translation")[1][-1] == pytest.approx([0, 0.92, 0])
    assert joint_curves(figure, clip, "hips", "position")[1][-1] == pytest.approx([0, 0.92, 2])
