import numpy as np
import pytest

from npckit.core.errors import NpckitError
from npckit.core.transform import transform
from npckit.rigging.weights import WeightOverride, WeightRegion, auto_weights, edit_weights
from support import dolls
from support.dolls import points, share, table
from support.figures import box

TOP = WeightRegion("chest", (-1, 0.89, -1), (1, 2, 1))


def test_a_region_takes_its_box_in_shares_of_the_height_and_reports_it():
    doll = transform(dolls.rigged(), scale=3)
    edited = edit_weights(doll, [TOP])
    inside = points(doll)[:, 1] > 2.67
    assert share(edited, "chest")[inside].min() == 1
    assert np.allclose(table(edited)[~inside], table(doll)[~inside], atol=1e-7)
    (note,) = edited.notes
    assert (note.value, note.where, note.level) == (inside.sum(), "chest", "info")
    assert "from [-0.080, 0.900, -0.080] to [0.080, 1.000, 0.140]" in note.message


def test_an_override_fades_over_the_surface_and_does_not_jump_the_gap_to_the_thigh():
    doll = transform(dolls.rigged(), scale=2)
    edited = edit_weights(doll, [WeightOverride("head", (0.16, 0.34, 0), 0.06, 0.14)])
    head, (x, y, z) = share(edited, "head"), points(doll).T / 2
    assert head[dolls.left_thigh(dolls.rigged())].max() == 0
    up_the_arm = [
        head[np.isclose(x, 0.16) & np.isclose(y, at) & np.isclose(z, 0)].item()
        for at in (0.34, 0.4, 0.44, 0.5)
    ]
    assert up_the_arm == pytest.approx([1, 1, 0.5, 0], abs=1e-3)
    assert np.allclose(table(edited).sum(axis=1), 1)


def test_an_override_carries_the_eye_that_lies_on_its_skin():
    doll = auto_weights(dolls.boned(box("Eye", (0.02, 0.93, 0.075), (0.05, 0.96, 0.1))))
    edited = edit_weights(doll, [WeightOverride("hips", (0, 1, 0), 0.25, 0.3)])
    assert share(edited, "hips")[-8:].min() == 1


def test_regions_go_before_overrides_whatever_their_order():
    edited = edit_weights(dolls.rigged(), [WeightOverride("hips", (0, 1, 0), 0.03, 0.04), TOP])
    assert share(edited, "hips")[np.abs(points(edited) - (0, 1, 0)).sum(axis=1).argmin()] == 1
    assert [note.message.split(" gave")[0] for note in edited.notes] == ["region 1", "override 1"]


def test_an_edit_that_takes_nothing_is_a_warning():
    (note,) = edit_weights(dolls.rigged(), [WeightRegion("head", (2, 2, 2), (3, 3, 3))]).notes
    assert (note.level, note.value) == ("warning", 0)


@pytest.mark.parametrize(
    ("edit", "text"),
    [
        (
            WeightRegion("haed", (0, 0, 0), (1, 1, 1)),
            'region 2: there is no joint "haed"\n.*"head"',
        ),
        (WeightRegion("head", (0, 1, 0), (1, 0, 1)), "region 2: the box is empty"),
        (WeightOverride("head", (0, 1, 0), 0.2, 0.1), "override 1: it cannot fade"),
        (WeightOverride("head", (0, np.nan, 0), 0.1, 0.2), "is not a place"),
    ],
)
def test_a_bad_edit_is_refused_by_its_number(edit, text):
    with pytest.raises(NpckitError, match=text):
        edit_weights(dolls.rigged(), [TOP, edit])
