"""What the Rig page knows: the recipe, the marks as edited, and the last good trial of them."""

import asyncio
import logging
from collections.abc import Callable
from typing import Literal, TypeVar

from nicegui import background_tasks

from npckit import formats
from npckit.core.errors import NpckitError
from npckit.core.history import History
from npckit.pipeline.marking.marks import Marks, Place
from npckit.pipeline.marking.sheet import Sheet
from npckit.pipeline.marking.trial import Fit, Trial, Verdict, why_not_fitted
from npckit.storage.files import Reads, changed, recording
from npckit.studio.session import Session, explained
from npckit.studio.workspace import Member, Opened, Workspace

T = TypeVar("T")

_log = logging.getLogger("npckit")


def sheet_for(workspace: Workspace, member: Member) -> tuple[Sheet, Opened | None] | str:
    """The recipe that rigs `member`, and its file if it has one yet; or why there is none."""
    if member.recipe:
        opened = workspace.open(member.recipe)
        sheet = Sheet(opened.path, opened.data)
        return why_not_fitted(sheet.recipe()) or (sheet, opened)
    if member.origin == "build":
        return "This is a finished build. Start the studio on the folder that holds its recipe."
    if member.origin == "preset":
        return "It is dressed from a part pack, and has that pack's skeleton."
    mesh = formats.load(member.source)
    if not mesh.meshes:
        return "This file has no mesh."
    if any(part.joints is not None for part in mesh.meshes) or mesh.clips:
        return "It comes with a skeleton. To fit a new one, give it a recipe that has [rig]."
    return Sheet.starter(mesh, member.source), None


class RigState:
    """`changed` is called on the event loop after each change of the state.

    Attributes:
        saved, marks: as the recipe has them, and as they are edited.
        good: the last marks that went through every stage.
        fit, verdict: the last that were not refused.
        phase: what is being done in the background.
        refusal: why `marks` gave no result; `unfit` if they gave no skeleton either.
        outdated: the recipe was changed by another program while there were edits here.
    """

    def __init__(self, session: Session, sheet: Sheet, opened: Opened | None) -> None:
        self.sheet, self.opened = sheet, opened
        self.saved = self.marks = sheet.marks()
        self.good: Marks | None = None
        self.fit: Fit | None = None
        self.verdict: Verdict | None = None
        self.phase: Literal["fitting", "animating"] | None = None
        self.refusal: NpckitError | None = None
        self.unfit = self.outdated = False
        self.history: History[Marks] = History()
        self.changed: Callable[[], None] = lambda: None
        self._session = session
        self._fitted: Marks | None = None
        self._reads: Reads = {}
        self._unread = False  # the files were broken when they were last read
        self._wishes = 0
        self._task: asyncio.Task[None] | None = None
        self._filing = asyncio.Lock()

    @property
    def edited(self) -> bool:
        return self.marks != self.saved

    @property
    def joints(self) -> dict[str, Place]:
        """Where each joint is, or is about to be, in shares of the height."""
        joints = self.fit.joints if self.fit else {}
        return dict(joints) if self._fitted == self.marks else self.marks.over(joints)

    def edit(self, marks: Marks) -> None:
        if marks != self.marks:
            self.history.record(self.marks)
            self._take(marks)

    def undo(self) -> None:
        self._take(self.history.undo(self.marks))

    def redo(self) -> None:
        self._take(self.history.redo(self.marks))

    def rig_again(self) -> None:
        """One trial runs at a time. Edits that come meanwhile are tried together after it."""
        self._wishes += 1
        self.phase = "fitting"
        if self._task is None or self._task.done():
            self._task = background_tasks.create(self._keep_up(), name="rig")
        self.changed()

    async def save(self) -> None:
        """Write the marks, once they are known to give a skeleton."""
        self._session.require_write()
        workspace = self._session.workspace
        async with self._filing:
            while self.phase == "fitting" and self._task and not self._task.done():
                await asyncio.wait([self._task], timeout=0.1)
            if self.unfit:
                hint = "undo the last change, or reset the marker"
                raise NpckitError("these markers give no skeleton, so nothing was saved", hint=hint)
            marks, work = self.marks, self._session.work
            sheet = await work(self.sheet.marked, marks)
            if self.opened:
                self.opened = await work(workspace.save, self.opened, sheet.data)
            else:
                self.opened = await work(workspace.save_new, sheet.path, sheet.data)
            self.sheet, self.saved = sheet, marks
        self.changed()

    async def follow(self) -> None:
        """Catch up with files that another program changed."""
        async with self._filing:
            recipe = {self.opened.path: self.opened.hash} if self.opened else {}
            # Not through `work`: this is asked often, and should not make the page look busy.
            stale = await asyncio.to_thread(_stale, {**self._reads, **recipe})
        outdated = self.edited and bool(stale & recipe.keys())
        if outdated != self.outdated:
            self.outdated = outdated
            self.changed()
        if (stale or self._unread) and not outdated:
            await self.reload()

    async def reload(self) -> None:
        """Read the recipe and its bases again. What was edited here is laid over them."""
        async with self._filing:
            sheet, opened = self.sheet, self.opened
            try:
                if opened:
                    opened = await self._session.work(self._session.workspace.open, opened.path)
                    sheet = Sheet(opened.path, opened.data)
                saved = await self._session.work(_marks_of, sheet)
            except NpckitError as error:
                self.refusal, self._unread = error, True
                self.changed()
                return
            self.marks = self.marks.carried(self.saved, saved)
            self.sheet, self.opened, self.saved = sheet, opened, saved
            self.outdated, self._unread, self._reads = False, False, {}
            self.history = History()
        self.rig_again()

    def _take(self, marks: Marks) -> None:
        if marks != self.marks:
            self.marks = marks
            self.rig_again()

    async def _keep_up(self) -> None:
        tried = None
        while tried != self._wishes:
            tried = self._wishes
            await self._try(tried, self.marks)
        self.phase = None
        self.changed()

    async def _try(self, wish: int, marks: Marks) -> None:
        sheet, trial, fit = self.sheet, None, None
        try:
            trial = Trial(await self._work(lambda: sheet.marked(marks).recipe()))
            fit = await self._work(trial.fit)
            if wish != self._wishes:
                return
            self.fit, self._fitted, self.phase = fit, marks, "animating"
            self.refusal, self.unfit = None, False
            self.changed()
            self.verdict, self.good = await self._work(trial.finish), marks
        except Exception as error:  # noqa: BLE001 (whatever it was, the last good result stays)
            if not isinstance(error, NpckitError):
                _log.exception("rigging failed")
            if trial and self.fit is None:
                self.fit = await self._work(lambda: _bare(trial))
            if wish == self._wishes:
                self.refusal, self.unfit = explained(error), fit is None

    async def _work(self, function: Callable[[], T]) -> T:
        reads: Reads = {}

        def recorded() -> T:
            with recording(reads):
                return function()

        try:
            return await self._session.work(recorded)
        finally:
            self._reads.update(reads)


def _marks_of(sheet: Sheet) -> Marks:
    if reason := why_not_fitted(sheet.recipe()):
        raise NpckitError("it no longer has a skeleton fitted", file=sheet.path, hint=reason)
    return sheet.marks()


def _bare(trial: Trial) -> Fit | None:
    try:
        return trial.bare()
    except NpckitError:  # the mesh cannot even be read, which the refusal says
        return None


def _stale(reads: Reads) -> set[object]:
    return set(changed(reads))
