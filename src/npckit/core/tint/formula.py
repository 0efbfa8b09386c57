"""The colour arithmetic of a tint, which builds and shaders share. See docs/tint.md."""

import re

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.pixels import to_linear, to_srgb

# The shade that a mask's full green stands for.
MAX_SHADE = 2.0


def tinted(base: Array, color: Array, coverage: Array, shade: Array) -> Array:
    """`base` [..., 3] with `color` [3] laid over it, all in linear light.

    `coverage` [..., 1] runs from 0, which leaves `base` as it is, to 1. `shade` [..., 1 or 3] is
    1 where `color` shows exactly. Shadows multiply; highlights bend towards white and never clip.
    """
    glow, room = color * np.maximum(shade - 1, 0), 1 - color
    lit = color * np.minimum(shade, 1) + glow * room / (glow + room + 1e-6)
    result: Array = base + (lit - base) * coverage
    return result


def pack_mask(coverage: Array, shade: Array) -> Array:
    """Mask pixels, uint8 [..., 3], of `coverage` and `shade` [...].

    Shade is multiplied by coverage, so that filtering leaves no dark fringe round a garment.
    """
    grey = coverage * np.clip(shade / MAX_SHADE, 0, 1)
    pixels: Array = np.rint(np.stack([coverage, grey, grey], axis=-1) * 255)
    return pixels.astype(np.uint8)


def unpack_mask(pixels: Array) -> tuple[Array, Array]:
    """Coverage and shade [..., 1] of a mask's uint8 `pixels` [..., 3 or 4]."""
    red, green = pixels[..., :1] / 255, pixels[..., 1:2] / 255
    return red, MAX_SHADE * green / np.maximum(red, 1e-4)


def parse_color(text: str) -> Array:
    """The linear colour [3] that `#rrggbb` or `#rgb` stands for."""
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", text):
        raise NpckitError(f'"{text}" is not a colour', hint='write it as "#rrggbb", like "#9caf88"')
    digits = text[1:] if len(text) == 7 else "".join(2 * digit for digit in text[1:])
    return to_linear(np.array(list(bytes.fromhex(digits))) / 255)


def format_color(linear: ArrayLike) -> str:
    """`#rrggbb` of a linear colour [3]."""
    return "#" + bytes(round(value * 255) for value in to_srgb(linear).tolist()).hex()
