"""Framing, the floor, and the pictures that are made of them."""

import io
from dataclasses import replace

import numpy as np
import PIL.Image
import PIL.ImageSequence
import pytest

from npckit import raster
from npckit.core import affine, quat
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.raster.shot import Shot
from support.figures import SPEED, biped, box, move, turn, walk

RED = (0.8, 0.0, 0.0, 1.0)
BACKWARDS = (0.0, -SPEED)


def values(image):
    return np.asarray(image).astype(int)


def difference(a, b):
    return np.abs(values(a) - values(b)).mean()


def reddish(image):
    pixels = values(image)
    return pixels[..., 0] > pixels[..., 2] + 50


def statue(matrix, **changes):
    """The biped's meshes alone, moved by `matrix`."""
    meshes = [replace(m, joints=None, weights=None).transformed(matrix) for m in biped().meshes]
    return Character("statue", meshes=tuple(meshes), **changes)


def travelling():
    stride = move("root", [0, 1], [(0, 0, 0), (0, 0, SPEED)])
    return Clip("Travel", (*walk().channels, stride))


def test_a_portrait_is_transparent_smooth_and_filled_by_the_whole_figure():
    image = raster.portrait(biped())
    assert (image.mode, image.size) == ("RGBA", (256, 320))
    left, top, right, bottom = image.getbbox()
    assert min(left, top, 256 - right, 320 - bottom) >= 10
    assert right - left > 0.85 * 256 or bottom - top > 0.85 * 320
    assert len(np.unique(values(image)[..., 3])) == 9  # eighths of a pixel


def test_a_portrait_takes_the_first_pose_of_idle():
    bowed = Clip("Idle", (turn("spine", [0, 1], [40, 0]),))
    character = replace(biped(), clips=(walk(), bowed))
    assert raster.portrait(character) == raster.portrait(character, bowed)
    assert raster.portrait(character) != raster.portrait(replace(character, clips=()))


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_a_model_looks_the_same_at_any_scale(scale):
    scaled = raster.still(statue(affine.compose(scale=scale)), size=120)
    assert difference(scaled, raster.still(statue(np.eye(4)), size=120)) < 0.1


@pytest.mark.parametrize(("front", "degrees"), [("-Z", 180), ("+X", 90), ("-X", -90)])
def test_the_camera_goes_to_the_stated_front(front, degrees):
    turned = affine.compose(rotation=quat.from_rotvec(np.radians([0, degrees, 0])))
    expected = raster.portrait(statue(np.eye(4)), view="side")
    assert difference(raster.portrait(statue(turned, front=front), view="side"), expected) < 0.1
    assert difference(raster.portrait(statue(turned), view="side"), expected) > 1


def test_the_shadow_is_darkest_where_a_surface_touches():
    def floor_beside(lift):
        character = Character("box", meshes=(box("box", (-0.5, lift, -0.5), (0.5, lift + 1, 0.5)),))
        shot = Shot(character, None, 0, [0], size=240)
        x, y = shot.locate((0.1, 0, 0.52))[0]
        return next(shot.pictures()).getpixel((x, y))[0]

    assert floor_beside(0) + 10 < floor_beside(0.2) < 190


def test_what_sinks_below_the_floor_fades():
    character = Character("box", meshes=(box("box", (-1, -0.2, -1), (1, 2, 1), color=RED),))
    shot = Shot(character, None, 0, [0], size=200)
    image = next(shot.pictures())
    above, below = (image.getpixel((x, y)) for x, y in shot.locate([(0, 0.1, 1), (0, -0.1, 1)]))
    assert above[2] < 40 < below[2] < below[0]


def test_a_walk_in_place_on_a_moving_floor_looks_like_one_that_travels():
    def frames(clip, ground):
        return raster.film(biped(), clip, view="side", size=96, ground=ground).frames

    followed = frames(travelling(), (0, 0))
    assert max(map(difference, frames(walk(), BACKWARDS), followed)) < 0.05
    assert max(map(difference, frames(walk(), (0, SPEED)), followed)) > 0.3


@pytest.mark.parametrize(("clip", "ground"), [(walk(), (0.3, -0.9)), (travelling(), (0, 0))])
def test_the_floor_does_not_jump_when_a_cycle_repeats(clip, ground):
    frames = raster.film(biped(), clip, loop=False, size=96, ground=ground).frames
    assert difference(frames[0], frames[-1]) < 0.02


def test_a_wandering_figure_stays_large_and_in_view():
    character = replace(
        biped(), meshes=(box("box", (-0.3, 0, -0.3), (0.3, 1.8, 0.3), 0, color=RED),)
    )
    there_and_back = Clip("Wander", (move("root", [0, 8, 16], [(0, 0, 0), (10, 0, 0), (0, 0, 0)]),))
    for frame in raster.film(character, there_and_back, size=64, rate=5).frames:
        figure = reddish(frame)
        assert figure.any(axis=1).sum() > 40
        assert not figure[:, [0, -1]].any()


@pytest.mark.parametrize("kind", ["webp", "gif"])
def test_a_film_plays_at_true_speed_and_keeps_its_colours(kind):
    clip = Clip("Bow", (turn("spine", [0, 0.77], [0, 80]),))
    film = raster.film(biped(), clip, size=96, ground=BACKWARDS)
    data = getattr(film, kind)()
    decoded = PIL.Image.open(io.BytesIO(data))
    assert (decoded.format.lower(), decoded.info["loop"]) == (kind, 0)
    milliseconds = 0
    for frame, drawn in zip(PIL.ImageSequence.Iterator(decoded), film.frames, strict=True):
        assert difference(frame.convert("RGB"), drawn) < 2
        milliseconds += frame.info["duration"]
    assert milliseconds == 770
    assert getattr(raster.film(biped(), clip, size=96, ground=BACKWARDS), kind)() == data


def test_a_skeleton_without_a_mesh_is_a_stick_figure_with_an_orange_left():
    pixels = values(raster.portrait(replace(biped(), meshes=()), view="front"))
    warmth = (pixels[..., 0] - pixels[..., 2]) * (pixels[..., 3] > 0)
    assert np.nonzero(warmth < -80)[1].max() < 128 <= np.nonzero(warmth > 80)[1].min()


def test_no_stick_ties_a_travelling_body_to_its_root():
    clip = Clip("Leave", (move("hips", [0, 1], [(0, 0.92, 0), (0, 0.92, 9)]),))
    character = replace(biped(), meshes=(), clips=(clip,))
    assert raster.still(character, clip, 1, view="side").size == (320, 400)


def test_the_skeleton_shows_through_the_meshes():
    assert not reddish(raster.still(biped())).any()
    assert reddish(raster.still(biped(), skeleton=True)).sum() > 300


def test_a_mark_rings_its_place():
    speck = box("speck", (0.49, 0.49, 0.3), (0.51, 0.51, 0.32), color=(0, 1, 0, 1))
    character = replace(biped(), meshes=(*biped().meshes, speck))
    plain = values(raster.still(character))
    expected = np.argwhere(plain[..., 1] > plain[..., 2] + 50).mean(axis=0)
    ring = np.argwhere(reddish(raster.still(character, marks=[(0.5, 0.5, 0.31)])))
    assert ring.mean(axis=0) == pytest.approx(expected, abs=1)


def test_a_contact_sheet_has_a_cell_for_each_distinct_time():
    assert raster.contact_sheet(biped(), walk(), view="side", size=100).size == (6 * 80, 200)
    assert raster.contact_sheet(biped(), Clip("Empty", ()), view="side", size=100).size == (80, 100)


@pytest.mark.parametrize("options", [{"size": 0}, {"size": 99999}, {"view": "sideways"}])
def test_bad_options_are_refused(options):
    with pytest.raises(NpckitError):
        raster.film(biped(), walk(), **options)


def test_a_spotlight_stains_what_is_under_the_floor():
    def red_pixels(depth):
        character = Character("box", meshes=(box("box", (-1, -depth, -1), (1, 2, 1)),))
        return reddish(raster.spotlight(character, None, 0, (0, 1, 1))).sum()

    assert red_pixels(0.2) > red_pixels(0) + 1000
