"""The threads that keep a workspace up to date: one watches, and the others feed workers."""

import os
import pickle
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.jobs.pool import Pool, replay, setup_for, unpack
from npckit.jobs.serving import Crash, attempt
from npckit.storage.files import hash_file
from npckit.studio.workspace import jobs, watching
from npckit.studio.workspace.drops import Drops
from npckit.studio.workspace.jobs import Job
from npckit.studio.workspace.packs import LivePack
from npckit.studio.workspace.results import Result, read_build
from npckit.studio.workspace.roster import Roster
from npckit.studio.workspace.survey import MOST_MEMBERS, Entry, Survey, survey

THREADS = "workspace"  # their name
_MOST_WORKERS = 4
# However many inputs there are, looking at them while idle takes a twentieth of a core at most.
_REST = 20


class Live:
    """Keeps `roster` as the files in `path` are. `error` is a fault that is no one member's."""

    def __init__(
        self, path: Path, cache: Path, scratch: Path, roster: Roster, tell: Callable[[], None]
    ) -> None:
        self.pack, self.found = LivePack(), Survey("folder")
        self.error: NpckitError | None = None
        self._path, self._cache, self._scratch = path, cache, scratch
        self._roster, self._tell = roster, tell
        self._drops = Drops(scratch / "dropped")
        self._hashes = watching.Hashes()
        self._turn = threading.RLock()
        self._stop = threading.Event()
        self._pool = Pool(setup_for(jobs.perform))
        self._threads: list[threading.Thread] = []
        self._is_folder = path.is_dir()
        self.refresh(look=True)

    def start(self, *, model_demo: bool) -> None:
        """With `model_demo`, the demo's sources are first written into the path."""
        if self._threads:
            return
        if model_demo:
            self._roster.chore("Modelling the sample cast")
        # One core is left to the pages.
        workers = max(1, min(_MOST_WORKERS, (os.cpu_count() or 1) - 1))
        for target in (lambda: self._watch(model_demo), *[self._feed] * workers):
            self._threads.append(threading.Thread(target=target, name=THREADS, daemon=True))
            self._threads[-1].start()

    def close(self) -> None:
        """End the workers, even in the middle of a build."""
        self._stop.set()
        self._roster.close()
        self._pool.close()
        for thread in self._threads:
            thread.join(10)

    def drop(self, files: Mapping[str, bytes]) -> list[Entry]:
        """Add the models among `files`."""
        with self._turn:
            added = self._drops.add(files)
            self._list()
        return added

    def forget(self, id: str) -> None:
        """Take a dropped model away."""
        with self._turn:
            self._drops.remove(id)
            self._list()

    def refresh(self, *, look: bool) -> None:
        """Queue what is out of date. With `look`, also find what is new or gone."""
        with self._turn:
            before = str(self.error)
            if look:
                self._survey()
            reloaded = self.pack.follow(next(iter(self.found.packs), None))
            if look or reloaded:
                self._list()
            self._hashes.look_again()
            if self._roster.requeue(self._hashes.changes) and not look:
                self._survey()  # a base elsewhere may now name other props, or another pack
                self._list()
        if reloaded or str(self.error) != before:
            self._tell()

    def _survey(self) -> None:
        self.error = None
        if self._is_folder and not self._path.is_dir():
            self.error = NpckitError("the folder has gone", file=self._path, hint="put it back")
            return
        found = survey(self._path, self.found)
        # A recipe that cannot be read for now still has the pack that it named.
        found.packs = found.packs or [pack for pack in self.found.packs if pack.is_dir()]
        if len(found.entries) > MOST_MEMBERS:
            del found.entries[MOST_MEMBERS:]
            cause = f"only its first {MOST_MEMBERS} models are shown"
            self.error = NpckitError(cause, file=self._path, hint="open a folder further down")
        self.found = found

    def _list(self) -> None:
        presets = self.pack.entries() if self.found.kind == "pack" else []
        entries = [*self.found.entries, *presets, *self._drops.entries]
        listed, known = set(self._roster.entries()), {}
        for entry in entries:
            if entry not in listed and entry.origin == "build":
                known[entry.id] = (self._make(entry), True)
            elif entry not in listed and entry.origin == "recipe":
                seen = attempt(jobs.cached, Job(entry, self._cache, self._scratch))
                known[entry.id] = (Result({}), False) if isinstance(seen, Crash) else seen
        self._roster.list_as(entries, self.found.named, known)

    def _watch(self, model_demo: bool) -> None:
        if model_demo:
            error = self._ask(self._path, self._path).error
            self.refresh(look=True)
            self.error = error
            self._roster.chore("")
            if error:
                return
        root = self._path if self._is_folder else self._path.parent
        due = 0.0
        for changed in watching.ticks(root, self._stop, deep=self._is_folder):
            if changed or time.monotonic() >= due:
                began = time.thread_time()
                # Files come and go under it. If that breaks a round, the next one looks again.
                look = changed or due < 0
                broke = attempt(lambda look: self.refresh(look=look), look)
                rest = 0.0 if changed else _REST * (time.thread_time() - began)
                due = -1.0 if broke else time.monotonic() + rest

    def _feed(self) -> None:
        while entry := self._roster.take():
            before, result = self._roster.shown(entry.id), self._make(entry)
            if self._stop.is_set():
                return
            self._roster.finish(entry, result)
            # A day of saving a large model would otherwise fill the disk with its old states.
            if before and not before.manifest and result.shown and result.shown.file != before.file:
                with suppress(OSError):
                    before.file.unlink()

    def _make(self, entry: Entry) -> Result:
        if entry.origin == "build":
            return _settled(attempt(read_build, entry.path), entry.path)
        return self._ask(Job(entry, self._cache, self._scratch), entry.path)

    def _ask(self, job: Job | Path, file: Path) -> Result:
        def log(line: tuple[int, str]) -> None:
            # Several workers write to one terminal.
            level, text = line
            name = job.entry.name if isinstance(job, Job) else ""
            replay((level, text if name in text else f"{name}: {text}"))

        def ask(item: bytes) -> Result | Crash:
            answer: Result | Crash = unpack(self._pool.run(item, log))
            return answer

        return _settled(attempt(ask, pickle.dumps(job)), file)


def _settled(result: Result | Crash, file: Path) -> Result:
    if not isinstance(result, Crash):
        return result
    return Result({file: hash_file(file)}, error=result.error("work", file))
