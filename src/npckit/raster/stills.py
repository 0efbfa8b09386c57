"""Still pictures: the portrait, the turnaround, contact sheets and single frames.

`size` is the height of one view in pixels, and `ground` the floor's (x, z) velocity in metres a
second, as `ClipFacts.ground` gives it for a walk in place.
"""

import io
from collections.abc import Sequence
from typing import Literal

import numpy as np
import PIL.Image
import PIL.ImageDraw

from npckit.anatomy.kinds import idle_clip
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.raster import lettering
from npckit.raster.camera import TURNS, View, turn_of
from npckit.raster.floor import WALL
from npckit.raster.shot import Shot, playing_time

Point = tuple[float, float, float]

_INK = (84, 92, 110)
_RULE = (255, 255, 255)
_MARK = (225, 29, 72)


def portrait(
    character: Character, clip: Clip | None = None, *, view: View = "three-quarter", size: int = 320
) -> PIL.Image.Image:
    """The whole figure on a transparent ground, 4 wide to 5 high: RGBA, 256 by 320 by default.

    It stands in the first pose of `clip`, or else of its Idle clip, or else at rest.
    """
    clip, turns, width = clip or idle_clip(character), [turn_of(view)], round(size * 0.8)
    return next(Shot(character, clip, 0, turns, size=size, width=width, ground=None).pictures())


def turnaround(character: Character, *, size: int = 400, skeleton: bool = False) -> PIL.Image.Image:
    """The portrait's pose from the front, three-quarter, side and back, all at one scale."""
    turns = list(TURNS.values())
    shot = Shot(character, idle_clip(character), 0, turns, size=size, skeleton=skeleton)
    return sheet(list(shot.pictures()), list(TURNS), columns=len(TURNS))


def contact_sheet(
    character: Character,
    clip: Clip,
    *,
    view: View = "three-quarter",
    size: int = 280,
    count: int = 12,
    ground: tuple[float, float] = (0.0, 0.0),
    skeleton: bool = False,
) -> PIL.Image.Image:
    """`count` evenly spaced moments of `clip`, both ends included, each labelled with its time."""
    times = np.unique(np.linspace(0, playing_time(clip), count))
    turns = [turn_of(view)]
    shot = Shot(character, clip, times, turns, size=size, ground=ground, skeleton=skeleton)
    cells = list(shot.pictures())
    columns = 6 if cells[0].width <= cells[0].height else 4
    return sheet(cells, [f"{time:.2f} s" for time in times], columns=columns)


def still(
    character: Character,
    clip: Clip | None = None,
    time: float = 0.0,
    *,
    view: View = "three-quarter",
    size: int = 400,
    marks: Sequence[Point] = (),
    skeleton: bool = False,
) -> PIL.Image.Image:
    """One moment of `clip`, or the rest pose, with a ring round each of `marks` in model space."""
    shot = Shot(character, clip, time, [turn_of(view)], size=size, skeleton=skeleton)
    picture = next(shot.pictures())
    for x, y in shot.locate(marks):
        _ring(picture, x, y)
    return picture


def spotlight(
    character: Character,
    clip: Clip | None,
    time: float,
    point: Point,
    *,
    view: View = "three-quarter",
    size: int = 240,
) -> PIL.Image.Image:
    """One moment with `point` ringed, beside a close-up. What is under the floor is red."""
    width = round(size * 0.8)
    shot = Shot(character, clip, time, [turn_of(view)], size=size, width=width, stain=True)
    whole, close = next(shot.pictures()), shot.close_up(np.array(point))
    _ring(whole, *shot.locate(point)[0])
    _ring(close, close.width / 2, close.height / 2)
    return sheet([whole, close], ["", ""], columns=2)


def encoded(picture: PIL.Image.Image, kind: Literal["PNG", "WEBP"]) -> bytes:
    """The bytes of a file that holds `picture`."""
    buffer = io.BytesIO()
    picture.save(buffer, kind, quality=90, method=2)
    return buffer.getvalue()


def sheet(
    cells: Sequence[PIL.Image.Image], labels: Sequence[str], *, columns: int
) -> PIL.Image.Image:
    """`cells` of one size in rows of `columns`, each with its label."""
    width, height = cells[0].size
    columns = min(columns, len(cells))
    rows = -(-len(cells) // columns)
    page = PIL.Image.new("RGB", (columns * width, rows * height), WALL)
    pen, margin = PIL.ImageDraw.Draw(page), height // 36
    for index, (cell, label) in enumerate(zip(cells, labels, strict=True)):
        x, y = index % columns * width, index // columns * height
        page.paste(cell, (x, y), cell if cell.mode == "RGBA" else None)
        place, size = (x + margin, y + height // 48), max(11, height // 24)
        lettering.write(pen, place, label, _INK, size=size, width=width - margin)
    for x in range(width, page.width, width):
        pen.line([(x, 0), (x, page.height)], _RULE)
    for y in range(height, page.height, height):
        pen.line([(0, y), (page.width, y)], _RULE)
    return page


def _ring(picture: PIL.Image.Image, x: float, y: float) -> None:
    """Draw a ring and a dot at (`x`, `y`), edged in white so that they show on any colour."""
    radius = max(7, picture.height / 17)
    rows, columns = np.ogrid[: picture.height, : picture.width]
    distance = np.hypot(columns + 0.5 - x, rows + 0.5 - y)
    from_line = np.nan_to_num(np.minimum(np.abs(distance - radius), distance - 0.5), nan=np.inf)
    for color, half_width in ((_RULE, 2.2), (_MARK, 1.4)):
        cover = np.clip(half_width - from_line, 0, 1) * 255
        picture.paste(color, mask=PIL.Image.fromarray(cover.astype(np.uint8)))
