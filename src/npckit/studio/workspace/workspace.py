"""The path that the studio has open. Looking at it never writes below it."""

import logging
import os
import shutil
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from npckit import formats
from npckit.checks.results import CheckResult
from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.samples.demo import has_sources
from npckit.storage.files import hash_file, read_bytes
from npckit.studio.workspace import jobs, places, saving
from npckit.studio.workspace.blobs import Blobs
from npckit.studio.workspace.live import Live
from npckit.studio.workspace.members import Member, Progress
from npckit.studio.workspace.results import Shown
from npckit.studio.workspace.roster import Roster
from npckit.studio.workspace.saving import Opened
from npckit.studio.workspace.survey import Layout
from npckit.wardrobe import Pack

_MOST_LOADED = 16

_log = logging.getLogger("npckit")


@dataclass
class _Loaded:
    character: Character
    result: CheckResult | None
    shown: Shown | None


class Workspace:
    """A model, a recipe, a build, a part pack or a folder of these; with None, the demo cast.

    Its members are listed at once. After `start` they fill in, and follow their files.

    Attributes:
        root: the folder that may be saved into: `path`, or the one that holds that file.
        scratch: a folder that is deleted by `close`.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.is_demo = path is None
        self.path = places.demo_folder() if path is None else Path(os.path.realpath(path))
        if path is not None and not os.path.exists(path):  # noqa: PTH110 (it never raises)
            read_bytes(path)  # for its error, which suggests a neighbour
        self.root = self.path if self.path.is_dir() else self.path.parent
        self.scratch = places.new_scratch(self.path)
        self._cache = places.cache_for(self.path, self.scratch)
        self._blobs = Blobs()
        self._listeners: list[Callable[[], object]] = []
        self._loaded: OrderedDict[tuple[str, str | None], _Loaded] = OrderedDict()
        self._loading = threading.Lock()
        self._roster = Roster(self._blobs, self._tell)
        self._live = Live(self.path, self._cache, self.scratch, self._roster, self._tell)

    @property
    def kind(self) -> Layout:
        """What the path holds."""
        return "recipes" if self.is_demo else self._live.found.kind

    @property
    def members(self) -> Mapping[str, Member]:
        """By id, as they are now. This mapping never changes: ask again for a newer one."""
        return self._roster.members

    @property
    def progress(self) -> Progress:
        """Of the work in the background."""
        return self._roster.progress

    @property
    def pack(self) -> Pack | None:
        """The path's own, or the first that its recipes name."""
        return self._live.pack.pack

    @property
    def pack_revision(self) -> int:
        """Goes up whenever `pack` was read again."""
        return self._live.pack.revision

    @property
    def error(self) -> NpckitError | None:
        """A fault that is no one member's, such as a pack that could not be read again."""
        return self._live.error or self._live.pack.error

    def start(self) -> None:
        """Begin to build and to watch, in the background."""
        self._live.start(model_demo=self.is_demo and not has_sources(self.path))

    def close(self) -> None:
        """Stop all work, and delete the scratch folder."""
        self._listeners = []
        self._live.close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def wait(self, timeout: float | None = None) -> bool:
        """Until no known work is left. False if the seconds ran out first."""
        return self._roster.wait(timeout)

    def subscribe(self, callback: Callable[[], object]) -> Callable[[], None]:
        """Call `callback` after each change, from any thread, until the result is called."""
        self._listeners.append(callback)
        return lambda: self._listeners.remove(callback) if callback in self._listeners else None

    def hurry(self, member: Member) -> None:
        """Make `member` next, if it waits: somebody is looking at it."""
        self._roster.hurry(member.id)

    def character(self, member: Member) -> Character:
        """Its last good result. This reads files: call it off the event loop."""
        return self._load(member).character

    def checked(self, member: Member) -> CheckResult:
        """The gates on `character(member)`. This is slow: call it off the event loop."""
        loaded = self._load(member)
        loaded.result = loaded.result or jobs.check(loaded.character, loaded.shown)
        return loaded.result

    def publish(self, data: bytes, suffix: str) -> str:
        """The address at which pages find `data`. The longest unused are dropped in time."""
        return self._blobs.add(data, suffix)

    def published(self, name: str) -> bytes:
        """What is at /blob/`name`. KeyError if nothing is."""
        return self._blobs.get(name)

    def drop(self, files: Mapping[str, bytes]) -> list[Member]:
        """Keep `files`, by name, in the scratch folder; the models among them become members."""
        added = self._live.drop(files)
        return [self.members[entry.id] for entry in added]

    def forget(self, member: Member) -> None:
        """Take a dropped member away."""
        self._live.forget(member.id)

    def open(self, path: str | os.PathLike[str]) -> Opened:
        """A file below `root`, or one that a member was made from or into."""
        file = self.root / path
        folders = (self.root, self._cache, self.scratch)
        known = [
            *self._roster.reads(),
            *(each.controller for each in self._live.found.named.values()),
        ]
        if not any(saving.is_inside(file, folder) for folder in folders) and file not in known:
            hint = "start it on a folder that holds this file"
            raise NpckitError(f"the studio opens only files in {self.root}", file=file, hint=hint)
        return saving.opened(file)

    def save(self, opened: Opened, data: bytes) -> Opened:
        """Replace a file below `root`, unless it has changed since it was opened."""
        return saving.replace_file(self.root, opened, data)

    def save_new(self, path: str | os.PathLike[str], data: bytes) -> Opened:
        """Write a file below `root` that is not there yet."""
        return saving.create_file(self.root, self.root / path, data)

    def _load(self, member: Member) -> _Loaded:
        shown, now = self._roster.shown(member.id), self.members.get(member.id)
        if now is None:
            raise NpckitError(f'"{member.name}" is no longer here', hint="choose another in Cast")
        if shown is None and not now.ready:
            self.hurry(now)
            raise now.error or NpckitError(f'"{now.name}" is not built yet', hint="wait for it")
        key = (member.id, shown.digest if shown else hash_file(now.source))
        with self._loading:
            if key not in self._loaded:
                loaded = jobs.load(shown) if shown else (formats.load(now.source), None)
                self._loaded[key] = _Loaded(*loaded, shown)
                if len(self._loaded) > _MOST_LOADED:
                    self._loaded.popitem(last=False)
            self._loaded.move_to_end(key)
            return self._loaded[key]

    def _tell(self) -> None:
        for callback in list(self._listeners):
            try:
                callback()
            except Exception:  # noqa: BLE001 (one page's fault must not stop the builds)
                _log.exception("a page could not be told of a change")
