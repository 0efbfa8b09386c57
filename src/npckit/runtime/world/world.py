"""Several crowds, stepped together, and the models that they are made from."""

import io
import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from npckit.core.arrays import Array
from npckit.core.errors import NpckitError, located
from npckit.core.skeleton import Skeleton
from npckit.runtime.archives import DAMAGE, read_arrays
from npckit.runtime.arguments import broadcast, integer, number, placement, require
from npckit.runtime.crowd import Crowd
from npckit.runtime.world.cache import ModelCache
from npckit.runtime.world.registry import Models, Registry
from npckit.runtime.world.spawn_points import POST, SpawnPoints

FORMAT_VERSION = 1


class World:
    """Steps crowds, and loads and releases their models. Each model has a crowd of its own.

    Attributes:
        registry: the models, by name.
    """

    def __init__(
        self,
        *models: Models,
        view_range: float = 100,
        release_after: float = 30,
        memory_budget: float = 512e6,
        threads: int = 1,
        on_load: Callable[[str, Crowd], object] | None = None,
    ) -> None:
        """Register `models`, each as `registry.add` takes it.

        Args:
            view_range: metres from `look_from` within which stationed characters exist.
            release_after: seconds of steps for which an unused model is kept.
            memory_budget: bytes above which unused models are released sooner.
            threads: for each crowd.
            on_load: called with the name and the crowd, each time that a model's crowd is made.
        """
        if on_load is not None:
            require("on_load", on_load, Callable, "a function")
        budget = number("memory_budget", memory_budget, most=np.inf)
        self._cache = ModelCache(budget, number("release_after", release_after, most=np.inf))
        self._reach = number("view_range", view_range, most=np.inf)
        self._threads, self._on_load = integer("threads", threads, least=1), on_load
        self._viewer: Array = np.zeros(3)
        self._has_looked = False
        self._added: list[Crowd] = []
        self._made: dict[str, Crowd] = {}
        # A crowd that the game still refers to outlives its release, and comes back on a spawn.
        self._released: WeakValueDictionary[str, Crowd] = WeakValueDictionary()
        self._posts: dict[str, SpawnPoints] = {}
        self.registry = Registry(self._cache)
        for source in models:
            self.registry.add(source)

    def __repr__(self) -> str:
        return f"World({len(self.registry.names)} models, {len(self.crowds)} crowds)"

    @property
    def crowds(self) -> tuple[Crowd, ...]:
        """Those that were added, then those of the loaded models."""
        return (*self._added, *self._made.values())

    def add(self, crowd: Crowd) -> None:
        """Step a crowd of the game's own too. It may then attach the registry's models by name."""
        if not isinstance(crowd, Crowd):
            cause = f"this is a {type(crowd).__name__}, not a crowd"
            raise NpckitError(cause, hint="models go to `world.registry.add`")
        if crowd not in (*self.crowds, *self._released.values()):
            self._added.append(crowd)
            crowd._stage.props.lender = self.registry.load
            self._tell_viewer(crowd)

    def remove(self, crowd: Crowd) -> None:
        """Stop stepping a crowd that was added."""
        if crowd not in self._added:
            hint = "a model's crowd is released once its characters are removed"
            raise NpckitError("this crowd was not added to the world", hint=hint)
        self._added.remove(crowd)

    def crowd(self, model: str) -> Crowd:
        """Return the crowd of `model`, which is loaded if need be."""
        name = self.registry.load(model).name
        if name in self._made:
            return self._made[name]
        if (crowd := self._released.pop(name, None)) is not None:
            self._made[name] = crowd
            return crowd
        crowd = self._made[name] = self._make(name)
        if self._on_load:
            self._on_load(name, crowd)
        return crowd

    def spawn(self, model: str, count: int = 1, **options: Any) -> Array:
        """Call `crowd(model).spawn(count, ...)`. Returns the newcomers' numbers in that crowd."""
        return self.crowd(model).spawn(count, **options)

    def station(
        self,
        model: str,
        count: int = 1,
        *,
        position: ArrayLike = (0, 0, 0),
        heading: ArrayLike = 0,
        scale: ArrayLike = 1,
    ) -> Array:
        """Post characters who exist only within view range. Returns their places in `stationed`."""
        name = self.registry._definition(model).name
        placed: Any = placement(integer("count", count), position, heading, scale)
        if any(part is None for part in placed):
            raise NpckitError("a post needs a position, heading and scale", hint="leave None out")
        return self._posts.setdefault(name, SpawnPoints()).add(*placed)

    def stationed(self, model: str) -> Array:
        """Return each post's number in its crowd, int64 [post]; -1 if out of range or removed."""
        posts = self._posts.get(self.registry._definition(model).name, SpawnPoints())
        numbers: Array = np.maximum(posts.rows["character"], -1).astype(np.int64)
        return numbers

    def look_from(self, position: ArrayLike) -> None:
        """Say where the viewer is, for the next step and added crowds. It starts at the origin."""
        self._viewer, self._has_looked = broadcast("position", position, 1, width=3)[0], True
        for crowd in self._added:
            self._tell_viewer(crowd)

    def step(self, dt: float) -> None:
        """Bring in those within range, step every crowd, and release what is unused."""
        dt = number("dt", dt)
        for name, posts in list(self._posts.items()):
            posts.update(self._viewer, self._reach, partial(self.crowd, name))
        self._follow_released()
        in_use = [name for name, crowd in self._made.items() if len(crowd)]
        for crowd in self.crowds:
            crowd.step(dt)
            in_use += [self.registry.load(name).name for name in crowd._stage.props.borrowed()]
        for name in self._cache.collect(dt, in_use):
            if name in self._made:
                self._released[name] = self._made.pop(name)

    def save(self) -> bytes:
        """Save every crowd's state, the posts and the viewer. Models are saved by name only."""
        header = {
            "format_version": FORMAT_VERSION,
            "added": len(self._added),
            "models": list(self._made),
            "posts": list(self._posts),
            "viewer": self._viewer.tolist(),
        }
        parts = [json.dumps(header).encode(), *(crowd.save() for crowd in self.crowds)]
        parts += [posts.rows.tobytes() for posts in self._posts.values()]
        stream = io.BytesIO()
        np.savez(stream, *(np.frombuffer(part, np.uint8) for part in parts))
        return stream.getvalue()

    def restore(self, saved: bytes) -> None:
        """Go back to what `save` gave, in a world with the same models and added crowds."""
        before = self.save()
        try:
            self._restore(saved)
        except NpckitError:
            self._restore(before)
            raise

    def _restore(self, saved: bytes) -> None:
        try:
            parts = [array.tobytes() for array in read_arrays(saved).values()]
            header = json.loads(parts.pop(0))
            if (version := header["format_version"]) != FORMAT_VERSION:
                raise NpckitError(f"this npckit cannot restore a world of version {version}")
            if header["added"] != len(self._added):
                cause = f"it was saved with {header['added']} added crowds, not {len(self._added)}"
                raise NpckitError(cause, hint="add the same crowds, in the same order")
            crowds = [*self._added, *map(self.crowd, header["models"])]
            states = list(zip(crowds, parts[: len(crowds)], strict=True))
            posts = {
                self.registry._definition(name).name: SpawnPoints(np.frombuffer(part, POST).copy())
                for name, part in zip(header["posts"], parts[len(crowds) :], strict=True)
            }
            self._viewer = broadcast("position", header["viewer"], 1, width=3)[0]
        except DAMAGE:
            cause = "this is not a world's saved state, or it is damaged"
            raise NpckitError(cause, hint="give the bytes that `World.save` returned") from None
        for crowd in self._made.values():
            if crowd not in crowds:
                crowd.remove(crowd.alive)
        for crowd, state in states:
            crowd.restore(state)
        self._posts = posts

    def _make(self, name: str) -> Crowd:
        definition, model = self.registry._definition(name), self.registry.load(name)
        if not len(model.skeleton):  # scenery stands in a crowd as any character does
            model = replace(model, skeleton=Skeleton.create(["root"], [-1], [(0, 0, 0)]))
        with located(*definition.origin):
            crowd = Crowd(model, threads=self._threads, controller=definition.machine())
            props = crowd._stage.props
            props.lender = self.registry.load
            props.issued = {
                socket: self.registry._prop_name(prop)
                for socket, prop in definition.attachments.items()
            }
            # On nobody, so that a wrong socket or a missing file is found before any spawn.
            props.equip(np.zeros(0, np.int64))
        crowd._stage.listeners[self] = partial(World._follow, name=name)
        return crowd

    def _tell_viewer(self, crowd: Crowd) -> None:
        if self._has_looked and crowd._stage.on_look:
            crowd._stage.on_look(self._viewer)

    def _follow(self, name: str) -> None:
        """Catch up with a spawn or a removal in the crowd of `name`."""
        self._follow_released()
        if name in self._posts and name in self._made:
            self._posts[name].follow(self._made[name])

    def _follow_released(self) -> None:
        for name in [name for name, crowd in self._released.items() if len(crowd)]:
            self.crowd(name)
