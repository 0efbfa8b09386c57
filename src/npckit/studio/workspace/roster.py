"""The members, what each was made from, and which are to be made next. It reads no files."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType

from npckit.storage.files import Reads
from npckit.studio.workspace.blobs import Blobs
from npckit.studio.workspace.members import Member, Progress, Status
from npckit.studio.workspace.results import Result, Shown
from npckit.studio.workspace.survey import Entry, Named

ATTEMPT = ".attempt"


@dataclass
class _Record:
    entry: Entry
    result: Result = field(default_factory=lambda: Result({}))
    # The changes that last queued it. The same ones never do so twice in a row.
    answered: Reads = field(default_factory=dict)


class Roster:
    """Any thread may call it. `members` and `progress` are replaced whole, before `tell`."""

    def __init__(self, blobs: Blobs, tell: Callable[[], None]) -> None:
        self.members: Mapping[str, Member] = MappingProxyType({})
        self.progress = Progress()
        self._blobs, self._tell = blobs, tell
        self._turn = threading.Condition()
        self._records: dict[str, _Record] = {}
        self._named: Mapping[Path, Named] = {}
        self._shown: dict[str, Shown] = {}
        self._revisions: dict[str, int] = {}
        self._queue: list[str] = []
        self._running: list[str] = []
        self._done, self._chore, self._closed = 0, "", False

    def entries(self) -> list[Entry]:
        """In the members' order."""
        with self._turn:
            return [record.entry for record in self._records.values()]

    def shown(self, id: str) -> Shown | None:
        """What there is to see of a member."""
        return self._shown.get(id)

    def list_as(
        self,
        entries: Iterable[Entry],
        named: Mapping[Path, Named],
        known: Mapping[str, tuple[Result, bool]],
    ) -> None:
        """Have just these. A new one is queued, unless it has a `known` result that holds."""
        with self._turn:
            before, self._records, self._named = self._records, {}, named
            for entry in entries:
                record = before.get(entry.id)
                if record is None or record.entry != entry:
                    result, holds = known.get(entry.id, (Result({}), False))
                    record = _Record(entry, result)
                    if not holds and entry.id not in self._queue:
                        at = 0 if entry.origin == "dropped" else len(self._queue)
                        self._queue.insert(at, entry.id)
                self._records[entry.id] = record
            self._queue = [id for id in self._queue if id in self._records]
        self._publish()

    def requeue(self, changes: Callable[[Reads], Reads]) -> bool:
        """Put those whose inputs have `changes` first in the queue. Whether there were any."""
        with self._turn:
            busy = {*self._queue, *self._running}
            idle = {id: record for id, record in self._records.items() if id not in busy}
        stale = []
        for id, record in idle.items():
            changed = changes(record.result.reads)
            if changed and changed != record.answered:
                stale.append(id)
            record.answered = changed
        if stale:
            with self._turn:
                self._queue[:0] = [i for i in stale if i in self._records and i not in self._queue]
            self._publish()
        return bool(stale)

    def hurry(self, id: str) -> None:
        """Make it the next, if it waits."""
        with self._turn:
            self._queue.sort(key=lambda other: other != id)

    def take(self) -> Entry | None:
        """Wait for the next to make. None once closed."""
        with self._turn:
            while not self._closed:
                if id := next((id for id in self._queue if id not in self._running), None):
                    self._queue.remove(id)
                    self._running.append(id)
                    entry = self._records[id].entry
                    break
                self._turn.wait()
            else:
                return None
        self._publish()
        return entry

    def finish(self, entry: Entry, result: Result) -> None:
        """Record what became of one that was taken. A failure keeps the last good result."""
        with self._turn:
            self._running.remove(entry.id)
            self._done += 1
            record = self._records.get(entry.id)
            if record and record.entry == entry:
                if result.error and entry.origin != "build":
                    result = replace(result, shown=result.shown or record.result.shown)
                if result.error:
                    # It stopped before it had read everything, and any of the rest may mend it.
                    reads = record.result.reads | record.answered | result.reads
                    result = replace(result, reads=reads)
                record.result = result
        self._publish()

    def reads(self) -> Reads:
        """Every member's inputs."""
        with self._turn:
            return {p: h for each in self._records.values() for p, h in each.result.reads.items()}

    def chore(self, message: str) -> None:
        """Show work that is no member's as progress, until the message is empty."""
        self._chore = message
        self._publish()

    def wait(self, timeout: float | None) -> bool:
        """Until there is no work left. False if the seconds ran out first."""
        with self._turn:
            return self._turn.wait_for(lambda: not self.progress.busy, timeout)

    def close(self) -> None:
        """Hand out no more."""
        with self._turn:
            self._closed = True
            self._turn.notify_all()

    def _publish(self) -> None:
        with self._turn:
            members: dict[str, Member] = {}
            shown: dict[str, Shown | None] = {}
            for id, record in self._records.items():
                result = record.result
                shown[id] = result.shown or result.attempt
                members[id] = self._member(record, id, shown[id])
                if result.shown and result.attempt:
                    shown[id + ATTEMPT] = result.attempt
                    member = self._member(record, id + ATTEMPT, result.attempt)
                    name = f"{member.name} (failed attempt)"
                    members[member.id] = replace(member, name=name, status="fail", error=None)
            for id in self.members.keys() - members.keys():
                self._blobs.pin(id, None)
            left = len(self._queue) + len(self._running) + bool(self._chore)
            self._done = self._done if left else 0
            names = ", ".join(members[id].name for id in self._running if id in members)
            message = self._chore or (f"Building {names}" if names else "Starting" if left else "")
            progress = Progress(self._done, self._done + left, message)
            same = list(members.items()) == list(self.members.items()) and progress == self.progress
            self._shown = {id: each for id, each in shown.items() if each}
            self.members, self.progress = MappingProxyType(members), progress
            self._turn.notify_all()
        if not same:
            self._tell()

    def _member(self, record: _Record, id: str, shown: Shown | None) -> Member:
        entry, result, was = record.entry, record.result, self._shown.get(id)
        plain = entry.origin in ("model", "dropped")
        before = self.members.get(id)
        portrait = before.portrait if before else None
        if (shown and shown.digest) != (was and was.digest):
            portrait = self._blobs.pin(id, shown.portrait if shown else None)
            # A model's file could be opened before its first check, which so changes nothing.
            first = plain and before is not None and before.ready and was is None
            self._revisions[id] = self._revisions.get(id, 0) + (not first)
        status: Status = shown.status if shown else "error"
        if entry.id in self._running or entry.id in self._queue:
            status = "building" if entry.id in self._running else "waiting"
        elif result.error:
            status = "fail" if result.attempt else "error"
        named = self._named.get(entry.path, Named())
        return Member(
            id,
            entry.name,
            shown.file if shown and shown.manifest else entry.path,
            entry.origin,
            shown.kind if shown else "prop" if entry.prop else "character",
            recipe=entry.path if entry.origin == "recipe" else None,
            status=status,
            error=result.error,
            outdated=bool(result.error and shown and shown is result.shown),
            ready=shown is not None or (entry.origin == "model" and result.error is None),
            credits=shown.credits if shown else (),
            portrait=portrait,
            controller=shown.controller if shown else None,
            controller_source=named.controller,
            preset=entry.preset or named.preset,
            outfit=named.outfit,
            figures=shown.figures if shown else None,
            revision=self._revisions.get(id, 0),
        )
