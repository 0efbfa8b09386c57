"""Decoding and encoding images, and the colour conversions that go with them."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError
from npckit.core.limits import MAX_PIXELS
from npckit.core.material import Image, Texture

KTX2 = "image/ktx2"

_KTX2_MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"
_KEPT_AS_THEY_ARE = {"PNG": "image/png", "JPEG": "image/jpeg", "WEBP": "image/webp"}
# Pillow's raster formats. Not EPS, for which it runs Ghostscript, nor those that it only guesses
# at. TGA has no signature, and some start as a PCX does. AVIF is last: Pillow may lack it.
_FORMATS = (
    *(*_KEPT_AS_THEY_ARE, "BMP", "GIF", "TIFF", "DDS", "PSD", "TGA"),
    *("BLP", "FTEX", "JPEG2000", "PCX", "PIXAR", "PPM", "QOI", "SGI", "SUN", "XPM", "AVIF"),
)
# The most pixels that a byte can stand for: by deflate at one bit each, unless it is listed.
_DENSEST = 8256
_DENSITIES = {"JPEG": 1024, "MPO": 1024} | dict.fromkeys(("WEBP", "JPEG2000", "AVIF"), MAX_PIXELS)
_SMALL = 2048 * 2048


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[PIL.Image.Image]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of size, and of damaged tags that nothing here reads
            picture = PIL.Image.open(io.BytesIO(data), formats=_FORMATS)
        count = picture.width * picture.height
        if count > MAX_PIXELS:
            raise PIL.Image.DecompressionBombError
        if count > max(_SMALL, len(data) * _DENSITIES.get(str(picture.format), _DENSEST)):
            raise ValueError
        yield picture
    except PIL.Image.DecompressionBombError:
        raise _too_large(name) from None
    except (NpckitError, MemoryError):
        raise
    except Exception:  # noqa: BLE001  # Pillow's readers raise errors of any kind
        raise _damaged(name) from None


def _too_large(name: str) -> NpckitError:
    return NpckitError(f'the image "{name}" has over {MAX_PIXELS:,} pixels', hint="scale it down")


def _damaged(name: str) -> NpckitError:
    return NpckitError(
        f'the image "{name}" is damaged, or is not a picture', hint="save it again as a PNG"
    )


def _whole_ktx2(data: bytes, name: str) -> Image:
    width, height, _, _, _, levels = struct.unpack_from("<6I", data, 20)
    if width * height > MAX_PIXELS:
        raise _too_large(name)
    if 80 + 24 * levels > len(data) or any(
        start + length > len(data)
        for start, length, _ in struct.iter_unpack("<3Q", data[80 : 80 + 24 * levels])
    ):
        raise _damaged(name)
    return Image(data, KTX2, name)


def image_from_bytes(data: bytes, name: str = "") -> Image:
    """The image in a file's `data`, known by content. One that glTF cannot hold becomes a PNG."""
    if data.startswith(_KTX2_MAGIC) and len(data) >= 80:
        return _whole_ktx2(data, name)
    with _opened(data, name) as picture:
        kind = "JPEG" if picture.format == "MPO" else str(picture.format)
        # glTF allows a JPEG one component or three.
        if kind in _KEPT_AS_THEY_ARE and picture.mode != "CMYK":
            if kind == "JPEG" and not data.endswith(b"\xff\xd9"):
                # Cut short, or only padded? Pillow verifies nothing of a JPEG but by decoding it.
                picture.draft(None, (1, 1))
                picture.load()
            else:
                picture.verify()
            return Image(data, _KEPT_AS_THEY_ARE[kind], name)
        return encode_png(_rgba(picture), name)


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
        return _rgba(picture)


def _rgba(picture: PIL.Image.Image) -> Array:
    if picture.mode.startswith("I"):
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
