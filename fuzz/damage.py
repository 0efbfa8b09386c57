"""Ways to damage a file that leave enough of its structure for a reader to go deep into it."""

import copy
import io
import json
import re
import struct
import zipfile
from contextlib import suppress

import numpy as np

NUMBERS = [0, -1, 1, 2, 3, 7, 0.5, -0.0, 255, 3599, 65536, 999_999_999, 2**31, 2**32, 2**63, 10**30]
NUMBERS += [10**400, 1e-7, 1e-45, 1e-320, 1e11, 3e38, 1e308, -1e308, float("inf"), float("nan")]
TEXTS = ["", " ", ".", "..", "*", ":", "a:", "a/", "0", "#", "none", "İß²", "模", "\0", "\ud800"]
TEXTS += ["a\nb", "x" * 300, "9" * 5000, "(" * 600, "{0}%s", "[", "-" * 600 + "1"]
VALUES = [None, True, False, [], {}, [[]], [{}], [None], {"": {}}, *NUMBERS, *TEXTS]
WORDS = [*map(str, NUMBERS), *TEXTS, *"{}[]<>\"'\\/,;=$", "\n", "/*", "//", "true", "[]", "{}"]
_WORD = re.compile(rb"[\w.+-]+|[^\w\s]")
_PACKED = [struct.pack("<H", n) for n in (0, 1, 2, 6, 255, 0x7FFF, 0xFFFF)]
_PACKED += [struct.pack("<I", n) for n in (0, 5, 6, 1 << 24, 2**31 - 1, 2**31, 2**32 - 1)]
_PACKED += [struct.pack("<f", n) for n in (-1, 1e-40, 3599, 1e9, 3e38, np.inf, np.nan)]


def damaged(data, rng):
    """`data` with one fault, of a kind that suits what it holds. `rng` is a `random.Random`."""
    if data and rng.random() < 0.9:
        # An earlier fault may have ruined the structure, and then any bytes will do.
        with suppress(Exception):
            if data.startswith(b"PK"):
                return _archive(data, rng)
            if data.startswith(b"glTF"):
                return _glb(data, rng)
            if data.startswith((b"{", b'["', b"[[")) and rng.random() < 0.9:
                return _json(data, rng)
        if b"\0" not in data:
            return _text(data, rng)
    return _binary(data, rng)


def _binary(data, rng):
    at, kind = rng.randrange(len(data) + 1), rng.randrange(10)
    if kind == 0:
        return data[:at]
    if kind == 1:
        return data[:at] + data[rng.randrange(len(data) + 1) :]
    new = rng.randbytes(1) if kind < 5 else rng.choice(_PACKED)
    return data[:at] + new + data[at + len(new) :]


def _text(data, rng):
    words, kind = list(_WORD.finditer(data)), rng.randrange(10)
    if kind < 2 or not words:
        lines = data.split(b"\n")
        at = rng.randrange(len(lines))
        lines[at : at + rng.randrange(2)] = [rng.choice(lines)] * rng.choice((0, 1, 1, 2, 200))
        return b"\n".join(lines)
    numbers = [word for word in words if re.match(rb"-?\d", word[0])]
    if kind < 5 and numbers:
        old, new = rng.choice(numbers), str(rng.choice(NUMBERS)).encode()
    elif kind < 8:  # the file's own words make cycles and clashes
        names = [word for word in words if word[0][:1].isalpha()] or words
        old, new = rng.choice(names), rng.choice(names)[0]
    else:
        old, new = rng.choice(words), rng.choice(WORDS).encode(errors="backslashreplace")
    return data[: old.start()] + new + data[old.end() :]


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def _json(data, rng):
    root = [json.loads(data)]
    places = list(_places(root))
    (holder, key), kind = rng.choice(places), rng.randrange(10)
    old = holder[key]
    if kind == 0:
        del holder[key]
    elif kind == 1 and isinstance(holder, dict):
        names = [name for _, name in places if isinstance(name, str)]
        holder[str(rng.choice(rng.choice((names, TEXTS, NUMBERS))))] = holder.pop(key)
    elif kind == 1:
        holder += [old] * rng.choice((1, 1, 40))
    elif kind < 4:
        alike = [h[k] for h, k in places if type(h[k]) is type(old)]
        holder[key] = copy.deepcopy(rng.choice(alike))
    elif kind < 8 and type(old) in (int, float, str):
        holder[key] = rng.choice(TEXTS if isinstance(old, str) else NUMBERS)
    else:
        holder[key] = rng.choice(VALUES)
    return json.dumps(root[0]).encode()


def _glb(data, rng):
    end = 20 + int.from_bytes(data[12:16], "little")
    text, rest = data[20:end], data[end:]
    if rng.random() < 0.7:
        text = _json(text, rng)
        text += b" " * (-len(text) % 4)
    else:
        rest = _binary(rest, rng)
    sizes = struct.pack("<3I", 2, 20 + len(text) + len(rest), len(text))
    return b"glTF" + sizes + b"JSON" + text + rest


def _archive(data, rng):
    """One member of a NumPy archive is damaged, under a true checksum."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name, kind = rng.choice(list(members)), rng.randrange(20)
    if kind == 0:
        del members[name]
    elif kind == 1:
        members[name] = rng.choice(list(members.values()))
    elif kind == 2:
        header, end, rest = members[name].partition(b"\n")
        members[name] = _text(header, rng).ljust(len(header))[: len(header)] + end + rest
    else:
        stream = io.BytesIO()
        np.save(stream, _array(np.load(io.BytesIO(members[name])), rng))
        members[name] = stream.getvalue()
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return stream.getvalue()


def _array(array, rng):
    if array.dtype == np.uint8 and array.ndim == 1:
        return np.frombuffer(damaged(array.tobytes(), rng), np.uint8)
    if rng.random() < 0.15:
        return rng.choice((array[:0], array[1:], array[None], array.ravel()[0], array.astype("S4")))
    part = array[rng.choice(array.dtype.names)] if array.dtype.names else array
    where = rng.choice((slice(None), 0, rng.randrange(part.size)))
    floats = (np.nan, np.inf, 1e30, -1e30, 1e-30) if part.dtype.kind == "f" else ()
    part.flat[where] = np.array(rng.choice((0, -1, -2, 1, 5, 100, 2**31 - 1, -(2**31), *floats)))
    return array
