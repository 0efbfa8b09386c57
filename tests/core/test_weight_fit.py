"""Fitting fewer weights, against a general solver on vertices from the plain reference."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import nnls

from npckit.core import weight_fit
from npckit.core.clip import Channel, Clip
from npckit.core.errors import NpckitError
from npckit.core.surface import Surface
from npckit.core.weight_fit import fit_weights, limit_influences
from npckit.formats import as_written
from support import plain
from support.figures import biped
from support.skins import heaviest, most_joints, shifts, softened

TIMES = np.linspace(0, 1, 31)


def walker(count=8):
    figure = softened(biped(), count)
    return replace(figure, clips=(figure.clip("Walk"),))


def rms(one, other, clip):
    return np.sqrt(np.mean(shifts(one, other, clip, TIMES) ** 2))


def test_the_kernels_skin_eight_weights_beside_four():
    figure = walker()
    assert {mesh.joints.shape[1] for mesh in figure.meshes} == {4, 8}
    surface, walk = Surface.of(figure), figure.clips[0]
    expected = plain.vertices(figure, walk, TIMES)
    assert surface.vertices(walk, TIMES) == pytest.approx(expected, abs=1e-5)
    assert surface.scan(walk, TIMES).low == pytest.approx(expected.min(axis=1), abs=1e-5)


@pytest.mark.parametrize("most", [1, 2, 4, 6])
def test_no_choice_of_joints_does_better(most, monkeypatch):
    monkeypatch.setattr(weight_fit, "_WOBBLE", 0.0)
    whole = walker()
    foot = whole.meshes[-1]
    figure, walk = replace(whole, meshes=(foot,)), whole.clips[0]

    def path(weights):
        moved = replace(figure, meshes=(replace(foot, weights=weights),))
        times = walk.even_times()
        return np.vstack([plain.vertices(moved, None, [0]), plain.vertices(moved, walk, times)])

    wanted = path(foot.weights)
    misses = np.stack([path(np.tile(row, (8, 1))) - wanted for row in np.eye(8)], axis=-1)
    (fitted,) = fit_weights(figure, most).character.meshes
    for vertex in range(8):
        system = misses[:, vertex].reshape(-1, 8)
        # A heavy last row makes the weights sum to 1.
        tall, right = np.vstack([system, np.full(8, 1e4)]), np.r_[np.zeros(len(system)), 1e4]
        best = min(nnls(tall[:, some], right)[1] for some in combinations(range(8), most))
        ours = fitted.weights[vertex] @ (fitted.joints[vertex, :, None] == foot.joints[vertex])
        assert np.linalg.norm(system @ ours) <= best * 1.01 + 1e-3


@pytest.mark.parametrize(("count", "most"), [(5, 4), (8, 4), (8, 1), (12, 8), (16, 4)])
def test_the_fit_is_sound_beats_the_heaviest_and_reports_its_error(count, most):
    figure = walker(count)
    fit, walk = fit_weights(figure, most), figure.clips[0]
    for mesh in fit.character.meshes:
        assert mesh.weights.min() >= 0 and mesh.weights.sum(axis=1) == pytest.approx(1, abs=1e-6)
        assert mesh.weights.shape[1] <= max(most, 4)
    assert most_joints(fit.character) <= most
    gain = rms(figure, fit.character, walk) / rms(figure, heaviest(figure, most), walk)
    assert gain < (1 if most == 1 else 0.5)
    worst = shifts(figure, fit.character, walk, walk.even_times()).max()
    assert (fit.error, fit.before) == (pytest.approx(worst, abs=1e-5), count)
    assert f"{fit.error * 1000:.2f} mm" in fit.note().message


def test_without_clips_the_skeleton_guides_the_fit():
    figure = walker()
    blind, walk = fit_weights(replace(figure, clips=()), 4).character, figure.clips[0]
    assert rms(figure, blind, walk) < rms(figure, heaviest(figure), walk)


def test_what_is_within_the_limit_is_not_touched():
    figure = walker()
    assert limit_influences(figure, 8) is figure
    limited = limit_influences(figure, 4)
    kept = [old.name for old in figure.meshes if old in limited.meshes]
    assert kept == ["Head"]


def test_a_seam_between_meshes_stays_closed():
    figure = walker()
    foot = figure.meshes[-1]
    twin = replace(foot.gathered(np.arange(8)[::-1], 7 - foot.triangles), name="Twin")
    *_, one, other = limit_influences(replace(figure, meshes=(*figure.meshes, twin)), 3).meshes
    assert np.array_equal(one.weights, other.weights[::-1])
    assert np.array_equal(one.joints, other.joints[::-1])


def test_scales_that_together_overflow_are_an_error():
    figure = walker()
    grown = tuple(Channel(name, "scale", [0], [[1e30] * 3]) for name in figure.skeleton.names)
    with pytest.raises(NpckitError, match="skinned surface"):
        fit_weights(replace(figure, clips=(Clip("Grow", grown),)), 4)


def test_a_file_with_twelve_is_read_as_the_best_eight():
    figure = walker(12)
    read, walk = as_written(figure), figure.clips[0]
    assert most_joints(read) == 8
    (note,) = [note for note in read.notes if note.id == "influences"]
    assert note.value == 12 and "the best 8 were fitted" in note.message
    assert rms(figure, read, walk) < 0.1 * rms(figure, heaviest(figure, 8), walk)
