"""Text in pictures, in whatever script a name is written."""

import os
import sys
from functools import cache
from pathlib import Path

import PIL.ImageDraw
import PIL.ImageFont

Font = PIL.ImageFont.FreeTypeFont | PIL.ImageFont.ImageFont

# Pillow's own font has little more than ASCII. These come with Windows, macOS and Linux desktops.
_FALLBACKS = (
    *("segoeui.ttf", "msyh.ttc", "yugothr.ttc", "malgun.ttf", "simsun.ttc", "nirmala.ttf"),
    *("helvetica.ttc", "pingfang.ttc", "hiragino sans gb.ttc", "arial unicode.ttf"),
    *("dejavusans.ttf", "notosans-regular.ttf", "notosanscjk-regular.ttc", "wqy-microhei.ttc"),
    *("notosanscjk-vf.ttc", "droidsansfallbackfull.ttf"),
)
_UNASSIGNED = "\U0010fffd"


def write(
    pen: PIL.ImageDraw.ImageDraw,
    place: tuple[float, float],
    text: str,
    color: tuple[int, int, int],
    *,
    size: int,
    width: float,
) -> None:
    """Draw one line of `text` from its top left `place`, cut to `width` pixels.

    A letter that no font of this machine has is spelt as its code, so that names stay distinct.
    """
    text = " ".join(text.split())
    font = _font_for(text, size)
    text = "".join(c if _has(font, c) else f"\\u{ord(c):04x}" for c in text)
    if pen.textlength(text, font) > width:
        text = text[: int(width)]
        while text and pen.textlength(f"{text}...", font) > width:
            text = text[:-1]
        text += "..."
    pen.text(place, text, color, font)


def _font_for(text: str, size: int) -> Font:
    if text.isascii():
        return _font(None, size)
    fonts = [_font(file, size) for file in (None, *_installed())]
    return max(fonts, key=lambda font: sum(_has(font, letter) for letter in text))


@cache
def _font(file: Path | None, size: int) -> Font:
    try:
        return PIL.ImageFont.truetype(file, size) if file else PIL.ImageFont.load_default(size)
    except OSError:
        return _font(None, size)


def _has(font: Font, letter: str) -> bool:
    """A font draws every letter that it lacks as the same box."""
    return letter.isascii() or bytes(font.getmask(letter)) != bytes(font.getmask(_UNASSIGNED))


@cache
def _installed() -> tuple[Path, ...]:
    if sys.platform == "win32":
        folders = [Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts")]
    else:
        names = ("/System/Library/Fonts", "/Library/Fonts", "/usr/share/fonts")
        folders = [*map(Path, names), Path(os.path.expanduser("~/.local/share/fonts"))]  # noqa: PTH111
    found = {
        name.lower(): Path(place, name)
        for folder in folders
        for place, _, files in os.walk(folder)
        for name in files
    }
    return tuple(found[name] for name in _FALLBACKS if name in found)
