"""Remembering what is costly to work out, for as long as one operation lasts and no longer."""

import hashlib
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

_Value = TypeVar("_Value")

_known: ContextVar[dict[Hashable, Any] | None] = ContextVar("known", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    """Let `recall` keep its results until the outermost such block ends."""
    known = _known.get()
    token = _known.set({} if known is None else known)
    try:
        yield
    finally:
        _known.reset(token)


def recall(key: Callable[[], Hashable], make: Callable[[], _Value]) -> _Value:
    """Return what `make` gives. While `remembering`, it is called once for each `key`.

    The key must hold all that the result depends on, and nothing may change the result.
    """
    if (known := _known.get()) is None:
        return make()
    if (name := key()) not in known:
        known[name] = make()
    value: _Value = known[name]
    return value


def fingerprint(*values: object) -> bytes:
    """Hash the content of `values`: arrays, plain values, and records and lists of those."""
    digest = hashlib.sha256()

    def feed(value: object) -> None:
        if isinstance(value, np.ndarray):
            digest.update(f"{value.dtype.str}{value.shape}".encode())
            digest.update(np.ascontiguousarray(value).data)
        elif isinstance(value, tuple | list):
            digest.update(b"(%d" % len(value))
            for part in value:
                feed(part)
        elif isinstance(value, str | float | None):
            digest.update(f"{value!a},".encode())
        elif is_dataclass(value):
            feed([type(value).__name__, *(getattr(value, each.name) for each in fields(value))])
        elif isinstance(value, Mapping):
            feed(sorted(value.items(), key=lambda item: repr(item[0])))
        else:
            digest.update(f"{value!a},".encode())

    feed(values)
    return digest.digest()
