import numpy as np
import pytest

from npckit import Crowd, NpckitError
from npckit.core import affine
from npckit.runtime.world.draw_items import draw_items
from support import models

SETTINGS = {"outline": "#f00", "highlight": 1, "alpha": 0.5, "visible": False, "tint": (0, 0, 1)}


@pytest.fixture
def crowd():
    return Crowd(models.soldier(), count=3)


def carried(crowd):
    return {(each.socket, each.name): each.who.tolist() for each in crowd.attachments}


@pytest.mark.parametrize("name", SETTINGS)
def test_a_setting_changes_one_thing_for_one_character(crowd, name):
    before = {key: array.copy() for key, array in crowd.display._asdict().items()}
    crowd.set_display(**{name: SETTINGS[name]}, who=1)
    after = crowd.display._asdict()
    changed = [(k, n) for k in after for n in range(3) if np.any(after[k][n] != before[k][n])]
    assert changed == [(name, 1)]


def test_colours_are_given_for_each_and_taken_away(crowd):
    crowd.set_display(tint=["#fff", "#ff0000", "#000000"])
    crowd.set_display(tint=False, who=0)
    assert crowd.display.tint.tolist() == [[0, 0, 0, 0], [1, 0, 0, 1], [0, 0, 0, 1]]


@pytest.mark.parametrize(
    "wrong", [{"tint": "red"}, {"tint": (255, 0, 0)}, {"outline": True}, {"highlight": np.nan}]
)
def test_a_refused_setting_changes_nothing(crowd, wrong):
    with pytest.raises(NpckitError, match=next(iter(wrong))):
        crowd.set_display(alpha=0.5, **wrong)
    assert crowd.display.alpha.tolist() == [1, 1, 1]


def test_props_are_attached_replaced_and_detached(crowd):
    crowd.attach("hand", models.sword())
    crowd.attach("head", "sword", who=0)
    crowd.attach("hand", models.crate(models.picture(0)), who=1)
    crowd.detach("hand", who=2)
    assert carried(crowd) == {
        ("hand", "sword"): [0],
        ("head", "sword"): [0],
        ("hand", "crate"): [1],
    }


def test_a_newcomer_inherits_nothing_from_its_slot(crowd):
    crowd.attach("hand", models.sword(), who=1)
    crowd.set_display(**SETTINGS, who=1)
    crowd.remove(1)
    assert crowd.spawn().tolist() == [1]
    assert not crowd.attachments
    assert all(np.array_equal(array[0], array[1]) for array in crowd.display)


def test_a_missing_socket_lists_those_there_are(crowd):
    for call in (lambda: crowd.attach("tail", models.sword()), lambda: crowd.detach("tail")):
        with pytest.raises(NpckitError, match=r'no socket "tail"\n  its sockets: hand, above'):
            call()


def test_one_prop_too_many_is_refused(crowd):
    name = crowd.add_prop(models.sword())
    for joint in crowd.skeleton.names[:8]:
        crowd.attach(joint, name, who=2)
    with pytest.raises(NpckitError, match="character 2 carries 8 props"):
        crowd.attach("hand", name)
    assert all(who == [2] for who in carried(crowd).values())


def test_a_prop_is_drawn_where_its_socket_is(crowd):
    crowd.place((1, 2, 3), heading=1, scale=2)
    crowd.play("Walk", fade=0)
    crowd.step(0.3)
    crowd.attach("foot.l", sword := models.sword())
    (mesh,) = list(draw_items(crowd))[1].meshes()
    drawn = affine.points(crowd.matrices[0, mesh.joints[:, 0]], mesh.positions)
    wanted = affine.points(crowd.socket("foot.l")[0], sword.meshes[0].positions)
    np.testing.assert_allclose(drawn, wanted, atol=1e-5)


def test_saved_state_has_display_and_props(crowd):
    crowd.attach("hand", models.sword(), who=[0, 2])
    crowd.set_display(**SETTINGS, who=1)
    other = Crowd(models.soldier())
    with pytest.raises(NpckitError, match='no prop "sword"'):
        other.restore(crowd.save())
    other.attach("above", models.crate(models.picture(0)))
    other.add_prop(models.sword())
    other.restore(crowd.save())
    assert carried(other) == {("hand", "sword"): [0, 2]}
    assert all(map(np.array_equal, other.display, crowd.display))
