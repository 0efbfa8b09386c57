"""Decoding and encoding images, and the colour conversions that go with them."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.material import Image, Texture

# A 16,384 by 8,192 picture; decoded, that is half a gigabyte.
MAX_PIXELS = 1 << 27
KTX2 = "image/ktx2"

_KTX2_MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"
_KEPT_AS_THEY_ARE = {"PNG": "image/png", "JPEG": "image/jpeg", "WEBP": "image/webp"}
_FORMATS = (*_KEPT_AS_THEY_ARE, "BMP", "GIF", "TIFF", "DDS", "PSD", "TGA")


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[PIL.Image.Image]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)
            picture = PIL.Image.open(io.BytesIO(data), formats=_FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            raise PIL.Image.DecompressionBombError
        yield picture
    except PIL.Image.DecompressionBombError:
        raise NpckitError(
            f'the image "{name}" has over {MAX_PIXELS:,} pixels', hint="scale it down"
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise NpckitError(
            f'the image "{name}" is damaged, or is not a picture', hint="save it again as a PNG"
        ) from None


def image_from_bytes(data: bytes, name: str = "") -> Image:
    """The image in a file's `data`, known by content. One that glTF cannot hold becomes a PNG."""
    if data.startswith(_KTX2_MAGIC) and len(data) >= 80:
        return Image(data, KTX2, name)
    with _opened(data, name) as picture:
        kind = "JPEG" if picture.format == "MPO" else str(picture.format)
        if kind in _KEPT_AS_THEY_ARE:
            picture.verify()
            return Image(data, _KEPT_AS_THEY_ARE[kind], name)
        return encode_png(np.asarray(picture.convert("RGBA")), name)


def image_size(image: Image) -> tuple[int, int]:
    """Width and height in pixels, without decoding."""
    if image.mime_type == KTX2:
        width, height = np.frombuffer(image.data, "<u4", count=2, offset=20)
        return int(width), int(height)
    with _opened(image.data, image.name) as picture:
        return picture.size


def decode(image: Image) -> Array:
    """uint8 [height, width, 4], top row first. KTX2 cannot be decoded."""
    if image.mime_type == KTX2:
        raise NpckitError(
            f'the image "{image.name}" is KTX2, which npckit passes on but cannot decode',
            hint="export the model with PNG, JPEG or WebP textures",
        )
    with _opened(image.data, image.name) as picture:
        if picture.mode.startswith("I;16"):
            # Pillow clips 16-bit grey to white rather than scale it.
            picture = PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        return np.asarray(picture.convert("RGBA"))


def encode_png(pixels: Array, name: str = "", *, quick: bool = False) -> Image:
    """A PNG of uint8 `pixels`: [height, width] grey, or [height, width, 3 or 4].

    `quick` compresses less, in a fraction of the time.
    """
    buffer = io.BytesIO()
    PIL.Image.fromarray(pixels).save(buffer, "PNG", compress_level=1 if quick else -1)
    return Image(buffer.getvalue(), "image/png", name)


def texture_uvs(texture: Texture, uvs: Array) -> Array:
    """A mesh's `uvs` [..., 2] after the texture's transform, before wrapping."""
    cos, sin = np.cos(texture.rotation), np.sin(texture.rotation)
    result: Array = (uvs * texture.scale) @ np.array([[cos, -sin], [sin, cos]]) + texture.offset
    return result


def to_linear(srgb: ArrayLike) -> Array:
    """Linear light from sRGB values, both 0 to 1."""
    value: Array = np.asarray(srgb)
    curve: Array = ((np.abs(value) + 0.055) / 1.055) ** 2.4
    return np.where(value <= 0.04045, value / 12.92, curve)


def to_srgb(linear: ArrayLike) -> Array:
    """sRGB values from linear light, clipped to 0 to 1."""
    value: Array = np.clip(np.asarray(linear), 0, 1)
    curve: Array = 1.055 * value ** (1 / 2.4) - 0.055
    return np.where(value <= 0.0031308, value * 12.92, curve)
