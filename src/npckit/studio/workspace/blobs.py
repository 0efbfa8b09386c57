"""The only bytes that the studio serves, under names made of their hashes."""

import re
import threading
from collections import OrderedDict

from npckit.storage.files import sha256

ROUTE = "/blob/"


class Blobs:
    """Keeps the most recently used, up to `limit` bytes; the newest stays whatever its size."""

    def __init__(self, limit: int = 384 << 20) -> None:
        self._limit, self._size = limit, 0
        self._recent: OrderedDict[str, bytes] = OrderedDict()
        self._pinned: dict[str, tuple[str, bytes]] = {}
        self._lock = threading.Lock()

    def add(self, data: bytes, suffix: str) -> str:
        """The address of `data`."""
        name = _name(data, suffix)
        with self._lock:
            self._size += 0 if name in self._recent else len(data)
            self._recent[name] = data
            self._recent.move_to_end(name)
            while self._size > self._limit and len(self._recent) > 1:
                self._size -= len(self._recent.popitem(last=False)[1])
        return ROUTE + name

    def pin(self, owner: str, data: bytes | None) -> str | None:
        """As `add` for a PNG, but it stays until `owner` pins another, or None."""
        with self._lock:
            if data is None:
                self._pinned.pop(owner, None)
                return None
            self._pinned[owner] = (name := _name(data, ".png"), data)
        return ROUTE + name

    def get(self, name: str) -> bytes:
        """KeyError if there is none, or no longer."""
        with self._lock:
            if name in self._recent:
                self._recent.move_to_end(name)
                return self._recent[name]
            return dict(self._pinned.values())[name]


def _name(data: bytes, suffix: str) -> str:
    if not re.fullmatch(r"\.?[a-z0-9]+", suffix):
        raise ValueError(f"{suffix!r} is not a suffix")
    return f"{sha256(data)[:32]}.{suffix.lstrip('.')}"
