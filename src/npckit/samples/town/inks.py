"""The letters in which the town's pixel art is written, and the pictures that they make.

A drawing is rows of letters with spaces between, top row first. `row*3` repeats a row, and the last
row fills what is left. A row of half the width is mirrored; any other short row is tiled.

    1 2 3 4   tinted by the mask's red, light to dark      .      nothing
    a b c d   by its green                                 others fixed colours, below
    w x y z   by its blue
"""

import zlib

import numpy as np

from npckit.core.arrays import Array

# A tint only darkens, so the artwork is pale. Its shadows lean to violet, or on skin to red.
_CLOTH = (0xFFFFFF, 0xE6E4E8, 0xC2BECC, 0x938DA3)
_SKIN = (0xFFFFFF, 0xF8F1EE, 0xE8D3CD, 0xC9A6A0)
_FIXED = {
    **dict(zip("WVU", (0xFAF5E8, 0xE8DFCB, 0xC7BBA6), strict=True)),  # linen
    **dict(zip("LMN", (0xA06C42, 0x7D5034, 0x553527), strict=True)),  # leather
    **dict(zip("STRr", (0xE3E9F0, 0xAEB8C7, 0x788396, 0x98A3B5), strict=True)),  # steel
    **dict(zip("GH", (0xF7D26A, 0xC9963A), strict=True)),  # gold
    **dict(zip("YZX", (0xF0D68C, 0xDBB96A, 0xB8924E), strict=True)),  # straw
    **dict(zip("KJ", (0x2A2230, 0x433A4A), strict=True)),  # soot
    **dict(zip("EF", (0x6FAE52, 0x477F43), strict=True)),  # leaves
    **dict(zip("PQ", (0xF5A9B8, 0xCC4B4B), strict=True)),  # petals
    "!": 0xFFFFFF,
}
_GLOWING = {"O": 0xFFD27A, "o": 0xFF9A3C, "I": 0x9FF3FF}


def grid(drawing: str, width: int, height: int) -> Array:
    """uint8 [height, width]: the letters of a `drawing` at that size."""
    rows = []
    for word in drawing.split():
        row, _, times = word.partition("*")
        if len(row) == (width + 1) // 2:
            row += row[::-1][width % 2 :]
        rows += [(row * width)[:width]] * int(times or 1)
    rows = (rows + rows[-1:] * height)[:height]
    return np.frombuffer("".join(rows).encode(), np.uint8).reshape(height, width)


def _rgba(colour: int) -> list[int]:
    return [*colour.to_bytes(3), 255]


def _tables(shades: tuple[int, ...]) -> Array:
    """uint8 [3, 128, 4]: each letter's colour in the artwork, the tint mask and the glow mask."""
    tables = np.zeros((3, 128, 4), np.uint8)
    for letters, weight in (("1234", 0xFF0000), ("abcd", 0x00FF00), ("wxyz", 0x0000FF)):
        for letter, shade in zip(letters, shades, strict=True):
            tables[:2, ord(letter)] = _rgba(shade), _rgba(weight)
    for letter, colour in (_FIXED | _GLOWING).items():
        tables[0, ord(letter)] = _rgba(colour)
    for letter, colour in _GLOWING.items():
        tables[2, ord(letter)] = _rgba(colour)
    # Red and green blended: a soft blush, or the step from a hair's root to its tip.
    tables[:2, ord("~")] = _rgba(shades[1]), _rgba(0x807F00)
    return tables


_TABLES = {False: _tables(_CLOTH), True: _tables(_SKIN)}


def pictures(letters: Array, *, skin: bool, grain: int, seed: str) -> Array:
    """uint8 [3, height, width, 4]: artwork, tint mask and glow mask.

    Each texel of the artwork is up to `grain` percent darker, always alike for one `seed`.
    """
    layers: Array = _TABLES[skin][:, letters]
    unknown = set(letters[layers[0, ..., 3] == 0].tobytes().decode()) - {"."}
    if unknown:
        raise ValueError(f"{seed} is drawn in unknown inks: {sorted(unknown)}")
    noise = np.arange(letters.size, dtype=np.uint32) + np.uint32(zlib.crc32(seed.encode()))
    for _ in range(2):
        noise = (noise ^ noise >> 15) * np.uint32(0x2C1B3C6D)
    light = 200 - (noise >> 16).reshape(*letters.shape, 1) % 3 * grain
    layers[0, ..., :3] = layers[0, ..., :3] * light // 200
    return layers
