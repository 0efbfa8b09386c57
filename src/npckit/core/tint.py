"""The colour arithmetic of a tint, which builds and shaders share. See docs/tint.md."""

import re
from collections.abc import Sequence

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
    return _faded(base, lit, coverage)


def channel_tinted(artwork: Array, mask: Array, colors: Sequence[int | None]) -> Array:
    """`artwork` multiplied by the mix of three `colors` (0xRRGGBB) that `mask` asks for.

    Both pictures are uint8 [..., 4]. The mask's red, green and blue weigh the colours, and its
    alpha is coverage. A colour of None has no weight, and what is left of 1 is white. Part packs
    are painted for this product of sRGB values, so it is not taken in linear light.
    """
    shares = mask.astype(np.float32) / 255
    weights = shares[..., :3] * np.array([color is not None for color in colors], np.float32)
    weights /= np.maximum(weights @ np.ones((3, 1), np.float32), 1)
    table = np.array([list((color or 0).to_bytes(3)) for color in colors], np.float32) / 255
    base = artwork[..., :3].astype(np.float32)
    result = artwork.copy()
    result[..., :3] = np.rint(_faded(base, base * (1 - weights @ (1 - table)), shares[..., 3:]))
    return result


def _faded(base: Array, colored: Array, coverage: Array) -> Array:
    result: Array = base + (colored - base) * coverage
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
