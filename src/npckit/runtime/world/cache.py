"""A least-recently-used cache of loaded models, with a delay and a memory budget."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakValueDictionary

from npckit.core import pixels
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.material import Image

_log = logging.getLogger("npckit")


@dataclass
class _CacheEntry:
    model: Character
    size: int
    images: dict[Image, int]
    used: float


class ModelCache:
    """Holds models by name, least recently used first.

    Attributes:
        memory: the bytes of all that is held, with each image counted once.
    """

    def __init__(self, budget: float, delay: float) -> None:
        self._budget, self._delay = budget, delay
        self._held: dict[str, _CacheEntry] = {}
        # What was released lives on while the game refers to it, and is then not read twice.
        self._released: WeakValueDictionary[str, Character] = WeakValueDictionary()
        self._users: Counter[Image] = Counter()
        self._time, self._warned = 0.0, False
        self.memory = 0

    def names(self) -> tuple[str, ...]:
        """List the models that are held, least recently used first."""
        return tuple(self._held)

    def get(self, name: str, read: Callable[[], Character]) -> Character:
        """Return the model `name`, from `read` if it is not here. This counts as a use."""
        if (held := self._held.pop(name, None)) is None:
            model = self._released.pop(name, None) or read()
            images = {image: image_bytes(image) for image in model.images}
            held = _CacheEntry(model, array_bytes(model), images, self._time)
            self.memory += held.size + self._unshared(held)
            self._users.update(images.keys())
        self._held[name], held.used = held, self._time
        return held.model

    def collect(self, dt: float, in_use: Iterable[str]) -> list[str]:
        """Go `dt` seconds on. Release what has waited out the delay or does not fit; name it."""
        self._time += dt
        busy, released = dict.fromkeys(in_use), []
        for name in busy:
            self._held[name] = self._held.pop(name)
            self._held[name].used = self._time
        for name, held in list(self._held.items()):
            if name in busy or (
                self._time - held.used < self._delay and self.memory <= self._budget
            ):
                break
            _log.info("releasing the model %s", name)
            self._released[name] = self._held.pop(name).model
            self._users -= Counter(held.images.keys())
            self.memory -= held.size + self._unshared(held)
            released.append(name)
        over = self.memory > self._budget
        if over and not self._warned:
            message = "the models in use take %.1f MB, which is over the budget of %.1f MB"
            _log.warning(message, self.memory / 1e6, self._budget / 1e6)
        self._warned = over
        return released

    def _unshared(self, held: _CacheEntry) -> int:
        return sum(size for image, size in held.images.items() if image not in self._users)


def array_bytes(character: Character) -> int:
    """Count the bytes of its meshes and its clips' keys."""
    arrays = [a for clip in character.clips for c in clip.channels for a in (c.times, c.values)]
    for mesh in character.meshes:
        arrays += [*mesh.uvs, *mesh.colors]
        for record in (mesh, *mesh.morphs):
            arrays += [value for value in vars(record).values() if hasattr(value, "nbytes")]
    return sum(array.nbytes for array in arrays)


def image_bytes(image: Image) -> int:
    """Count four bytes a pixel, as a renderer holds it; or else the bytes of its file."""
    with suppress(NpckitError):
        width, height = pixels.image_size(image)
        return 4 * width * height
    return len(image.data)
