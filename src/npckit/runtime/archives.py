"""The NumPy archives that crowds and worlds are saved as."""

import io
import json
import math
import struct
import tokenize
import zipfile

import numpy as np

from npckit.core.arrays import Array

DAMAGE = (ValueError, LookupError, TypeError, ArithmeticError, RuntimeError)
"""What comes of taking saved arrays, or the JSON in them, for what they should be."""

_UNREADABLE = (EOFError, OSError, SyntaxError, struct.error, tokenize.TokenError)


def json_array(value: object) -> Array:
    """Encode `value` as JSON in uint8 [n], which is how an archive holds all but arrays."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def read_arrays(data: bytes) -> dict[str, Array]:
    """Read the arrays that `np.savez` wrote, in order. Damage raises one of `DAMAGE`.

    `np.load` would reserve whatever size a header states.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = archive.infolist()
            is_plain = all(entry.compress_type == zipfile.ZIP_STORED for entry in entries)
            if not is_plain or sum(entry.compress_size for entry in entries) > len(data):
                raise ValueError("it would unpack to more than it holds")
            return {e.filename.removesuffix(".npy"): _array(archive.read(e)) for e in entries}
    except (zipfile.BadZipFile, *_UNREADABLE) as error:
        raise ValueError("it is not an archive of arrays") from error


def _array(content: bytes) -> Array:
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if not dtype.itemsize or math.prod(max(n, 1) for n in shape) > max(len(content), 1 << 24):
        raise ValueError("its shape is larger than its content")
    if math.prod(shape) * dtype.itemsize != len(content) - stream.tell():
        raise ValueError("its shape is not that of its content")
    array: Array = np.load(io.BytesIO(content), allow_pickle=False)
    return array
