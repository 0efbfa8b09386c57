from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from npckit import raster
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.pipeline.pictures import render
from support.figures import SPEED, biped, walk


@pytest.mark.parametrize(
    ("name", "options", "kind", "height", "frames"),
    [
        ("turnaround.png", {"size": 64}, "PNG", 64, 1),
        ("side.PNG", {"size": 64, "view": "side", "skeleton": True}, "PNG", 64, 1),
        ("sheet.png", {"size": 64, "view": "side", "clip": "walk"}, "PNG", 128, 1),
        ("portrait.png", {"portrait": True}, "PNG", 320, 1),
        ("portrait.webp", {"portrait": True, "clip": "Walk"}, "WEBP", 320, 1),
        ("walk.webp", {"size": 64, "clip": "Walk"}, "WEBP", 64, 25),
        ("turntable.gif", {"size": 64}, "GIF", 64, 100),
    ],
)
def test_the_suffix_and_options_choose_the_picture(tmp_path, name, options, kind, height, frames):
    path = render(biped(), tmp_path / "new" / name, **options)
    with PIL.Image.open(path) as image:
        assert (image.format, image.height, image.n_frames) == (kind, height, frames)
        assert ("portrait" in options) == (image.mode == "RGBA" and image.getpixel((0, 0))[3] == 0)


def test_the_floor_moves_at_the_speed_of_the_walk(tmp_path):
    with PIL.Image.open(render(biped(), tmp_path / "walk.png", clip="Walk", size=96)) as image:
        drawn = np.asarray(image).astype(int)

    def error(speed):
        sheet = raster.contact_sheet(biped(), walk(), size=96, ground=(0, -speed))
        return np.abs(drawn - sheet).mean()

    assert error(SPEED) < 0.1 < error(0)


@pytest.mark.parametrize(
    ("character", "name", "options", "message"),
    [
        (biped(), "a.jpg", {}, ".png, .webp or .gif"),
        (biped(), "a.gif", {"portrait": True}, ".png or .webp"),
        (biped(), "a.png", {"portrait": True, "skeleton": True}, "one or the other"),
        (biped(), "a.gif", {"clip": "Wlak"}, 'did you mean "Walk"'),
        (biped(), "a.png", {"size": 0}, "from 16 to 2048"),
        (Character("empty"), "a.png", {}, "nothing to draw"),
    ],
)
def test_bad_requests_write_nothing(tmp_path, character, name, options, message):
    with pytest.raises(NpckitError, match=message):
        render(character, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_the_input_is_never_overwritten(tmp_path):
    path = tmp_path / "model.png"
    path.write_bytes(b"a model under an odd name")
    with pytest.raises(NpckitError, match="overwrites none"):
        render(replace(biped(), source=str(path)), path)


@pytest.mark.parametrize(
    "file", ["kaykit/characters/Mage.glb", "khronos/Fox/Fox.glb", "humanoids/vrm/cool_banana.vrm"]
)
def test_real_models_fill_their_portraits_in_colour(corpus, tmp_path, file):
    with PIL.Image.open(render(corpus / file, tmp_path / "p.png", portrait=True)) as image:
        left, top, right, bottom = image.getbbox()
        pixels = np.asarray(image)
    assert max((right - left) / 256, (bottom - top) / 320) == pytest.approx(0.9, abs=0.02)
    assert np.ptp(pixels[pixels[..., 3] == 255, :3], axis=1).mean() > 25
