"""Tinting and encoding pictures, which is most of the time that a textured part takes."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from npckit.core import pixels
from npckit.core.arrays import Array
from npckit.core.material import Image
from npckit.core.tint import channel_tinted
from npckit.wardrobe.art import Art

# Texels that are tinted at once, which stay in the processor's cache; and that make a picture big.
_BAND, _BIG = 1 << 14, 1 << 18
_MOST_RECENT = 16

_T = TypeVar("_T")


def recent(art: Art, key: Hashable, make: Callable[[], _T]) -> _T:
    """As `art.cached`, for what depends on a wearer: a town has too many to keep them all."""
    kept: dict[Hashable, Any] = art.cached("recent", dict)
    # Several threads may dress from one pack, so each step bears another's coming between.
    known = kept.pop(key, None)
    found: _T = make() if known is None else known
    kept[key] = found
    for old in list(kept)[:-_MOST_RECENT]:
        kept.pop(old, None)
    return found


def tinted(artwork: Array, mask: Array, colors: Sequence[int | None]) -> Array:
    """As `channel_tinted`, for pictures [H, W, 4], passing over rows that the mask leaves bare."""
    result, step = artwork.copy(), max(1, _BAND // artwork.shape[1])
    for top in range(0, len(artwork), step):
        rows = slice(top, top + step)
        if mask[rows, :, 3].any():
            result[rows] = channel_tinted(artwork[rows], mask[rows], colors)
    return result


def png(texels: Array) -> Image:
    """Of uint8 `texels` [H, W, 3 or 4]. A big one is compressed less."""
    return pixels.encode_png(texels, quick=texels.shape[0] * texels.shape[1] > _BIG)
