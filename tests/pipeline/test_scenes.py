"""Pictures of crowds honour props and display state."""

from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from scipy import ndimage

import npckit
from npckit.core import pixels
from npckit.core.material import BASE_COLOR
from npckit.core.tint import parse_color
from npckit.mesh.tint import tint
from npckit.mesh.tint.retint import retinted
from npckit.raster.floor import WALL
from support import models
from support.figures import biped
from support.models import mostly


@pytest.fixture
def draw(tmp_path):
    def draw(source):
        path = npckit.render(source, tmp_path / "crowd.png", view="front", size=120)
        with PIL.Image.open(path) as picture:
            return np.asarray(picture).astype(int)

    return draw


def pair(character=None):
    crowd = npckit.Crowd(character or models.soldier())
    crowd.spawn(2, position=[(-1, 0, 0), (1, 0, 0)])
    return crowd


def change(draw, crowd, **settings):
    """The left half before and after `settings` for the left character. The right must stay."""
    before = np.hsplit(draw(crowd), 2)
    crowd.set_display(**settings, who=0)
    after = np.hsplit(draw(crowd), 2)
    assert np.array_equal(before[1], after[1])
    return before[0], after[0]


def covered(rows):
    return (rows != WALL).any(axis=-1)


def test_a_hidden_character_leaves_no_prop_or_outline(draw):
    crowd = pair()
    crowd.attach("hand", models.sword())
    before, after = change(draw, crowd, visible=False, outline="#f00")
    assert mostly(before, 2).sum() > 30
    assert not covered(after).any()


def test_alpha_mixes_the_whole_figure_with_what_is_behind(draw):
    before, after = (pixels.to_linear(half / 255) for half in change(draw, pair(), alpha=0.25))
    wanted = 0.25 * before + 0.75 * pixels.to_linear(np.array(WALL) / 255)
    np.testing.assert_allclose(after, wanted, atol=0.01)


def test_an_outline_goes_round_the_figure(draw):
    before, after = change(draw, pair(), outline="#f00")
    assert mostly(after, 0)[~covered(before)].sum() > 150
    assert mostly(after, 1).sum() > 0.8 * mostly(before, 1).sum()


def test_a_highlight_brightens(draw):
    before, after = change(draw, pair(), highlight=True)
    assert (after - before).min() >= 0
    assert (after - before)[covered(before)].mean() > 25


def test_a_tint_keeps_to_its_mask(draw):
    before, after = change(draw, pair(), tint="#f00")
    chest = mostly(before, 1)
    assert mostly(after, 0)[chest].mean() > 0.98
    assert np.array_equal(*(rows[~ndimage.maximum_filter(chest, 5)] for rows in (before, after)))


def test_with_no_mask_a_tint_multiplies_the_body_but_no_prop(draw):
    crowd = pair(biped())
    crowd.attach("hand.r", models.sword())
    before, after = change(draw, crowd, tint="#f00")
    assert mostly(after, 0).sum() > 0.6 * covered(before).sum()
    assert mostly(after, 2).sum() > 0.8 * mostly(before, 2).sum() > 0


@pytest.mark.parametrize("kind", ["texture", "factor", "vertices"])
def test_a_tint_at_run_time_gives_what_a_build_would(kind):
    figure = biped()
    chest = replace(figure.meshes[1], material=npckit.Material("shirt", (0.1, 0.4, 0.1, 1)))
    if kind == "texture":
        chest = models.textured(chest, models.picture((89, 170, 89)), "shirt")
    if kind == "vertices":
        colors = np.outer(np.linspace(0.8, 1.2, 8), (0.1, 0.4, 0.1))
        chest = replace(chest, colors=(colors,), material=npckit.Material("shirt"))
    figure = replace(figure, meshes=(figure.meshes[0], chest, *figure.meshes[2:]))
    blue, red = (tint(figure, color, replace="#59aa59") for color in ("#2040c0", "#c03020"))

    def shown(mesh):
        color = np.array(mesh.material.base_color[:3]) * (
            mesh.colors[0][:, :3] if mesh.colors else 1
        )
        texture = mesh.material.textures.get(BASE_COLOR)
        texel = pixels.to_linear(pixels.decode(texture.image)[4, 4, :3] / 255) if texture else 1
        return np.broadcast_to(color * texel, (8, 3))

    again = retinted(blue.meshes, parse_color("#c03020"), whole=False)
    np.testing.assert_allclose(shown(again[1]), shown(red.meshes[1]), atol=0.01)
    assert shown(again[1])[0, 0] > 0.3


def test_the_nearer_hides_the_further_whichever_crowd_is_first(draw):
    for near, far in ((0, 1), (1, 0)):
        world = npckit.World()
        for crowd in (crowds := [npckit.Crowd(biped(), count=1) for _ in range(2)]):
            world.add(crowd)
        crowds[near].set_display(tint="#f00")
        crowds[far].set_display(tint="#00f")
        crowds[far].place((0, -0.47, -1))  # straight behind, as the camera looks down
        world.step(0)
        rows = draw(world)
        assert mostly(rows, 0).sum() > 20 * mostly(rows, 2).sum()


def test_what_cannot_be_drawn_is_refused(tmp_path):
    with pytest.raises(npckit.NpckitError, match="nobody to draw"):
        npckit.render(npckit.World(), tmp_path / "a.png")
    with pytest.raises(npckit.NpckitError, match="one still picture"):
        npckit.render(pair(), tmp_path / "a.gif")
