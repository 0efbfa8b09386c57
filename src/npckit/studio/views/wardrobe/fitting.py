"""One page's draft, with its history, and the dressing that follows each change."""

import copy
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

from nicegui import background_tasks, ui

from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.history import History
from npckit.studio.session import Session
from npckit.wardrobe.drafts import Draft
from npckit.wardrobe.model import Appearance
from npckit.wardrobe.pack import Pack
from npckit.wardrobe.showing import Look

# Seconds within which changes by one control are one step of the history.
_GESTURE = 1.0


@dataclass(frozen=True)
class Fitted:
    """A draft as `pack` shows it. Without a `character`, `error` says why."""

    pack: Pack
    draft: Draft
    appearance: Appearance
    look: Look
    character: Character | None
    error: NpckitError | None


class Fitting:
    """`kept` holds the draft, and outlives the page: a visit to another view loses nothing."""

    def __init__(self, session: Session, pack: Pack, kept: dict[str, Any]) -> None:
        self.session, self._kept = session, kept
        # The workspace reloads its pack in place, on another thread. A copy holds one state.
        self.pack, self._revision = copy.copy(pack), session.workspace.pack_revision
        self.slot = "hair" if "hair" in pack.slots and pack.parts("hair") else ""
        self.fitted: Fitted | None = None
        self.history: History[Draft] = History()
        self.on_dressed: Callable[[Fitted], Awaitable[None]] | None = None
        self._listeners: list[Callable[[Fitted], object]] = []
        self._gesture: tuple[Hashable, float] = (None, 0.0)
        self._client = ui.context.client
        self._dressing = self._telling = False
        session.on_change(self._follow_pack)

    @property
    def draft(self) -> Draft:
        draft: Draft = self._kept["draft"]
        return draft

    def listen(self, callback: Callable[[Fitted], object]) -> None:
        """Call `callback` when the latest draft is dressed. Edits that it sets off are ignored."""
        self._listeners.append(callback)

    def edit(self, change: Callable[[Draft], Draft], *, gesture: Hashable = None) -> None:
        """Apply `change`. Quick changes of one `gesture`, such as a drag, are undone together."""
        if self._telling or (draft := change(self.draft)) == self.draft:
            return
        last, when = self._gesture
        if gesture is None or gesture != last or time.monotonic() - when > _GESTURE:
            self.history.record(self.draft)
        self._gesture = (gesture, time.monotonic())
        self._kept["draft"] = draft
        self.refresh()

    def start(self, make: Callable[[], Draft]) -> None:
        """Begin again from another draft. The host's armour stays on."""
        self.edit(lambda old: replace(make(), armor=old.armor))

    def undo(self) -> None:
        self._return_to(self.history.undo(self.draft))

    def redo(self) -> None:
        self._return_to(self.history.redo(self.draft))

    def open_slot(self, slot: str) -> None:
        self.slot = slot
        self._tell()

    def refresh(self) -> None:
        """Dress the draft in the background. Of those made meanwhile, only the last follows."""
        if not self._dressing:
            self._dressing = True
            background_tasks.create(self._dress(), name="wardrobe")

    async def current(self) -> Fitted:
        """The present draft, dressed, even if the page has not caught up with it."""
        return await self.session.work(_fitted, self.pack, self.draft)

    def _return_to(self, draft: Draft) -> None:
        self._kept["draft"], self._gesture = draft, (None, 0.0)
        self.refresh()

    def _follow_pack(self) -> None:
        workspace = self.session.workspace
        revision, pack = workspace.pack_revision, workspace.pack
        if pack and revision != self._revision:
            self.pack, self._revision = copy.copy(pack), revision
            self.refresh()

    async def _dress(self) -> None:
        try:
            while not self._is_shown():
                self.fitted = await self.current()
                with self._client:
                    loading = self.on_dressed(self.fitted) if self.on_dressed else None
                self._tell()
                if loading:  # or else a drag would overtake each model before it shows
                    await loading
        except Exception as error:
            self.session.report(error)
            raise
        finally:
            self._dressing = False

    def _is_shown(self) -> bool:
        shown = self.fitted
        return shown is not None and shown.draft is self.draft and shown.pack is self.pack

    def _tell(self) -> None:
        if self.fitted is None or self._telling or not self._is_shown():
            return
        self._telling = True
        try:
            with self._client:
                for callback in self._listeners:
                    callback(self.fitted)
        finally:
            self._telling = False


def _fitted(pack: Pack, draft: Draft) -> Fitted:
    appearance = draft.appearance(pack)
    look = pack.explain(appearance, armor=draft.armor_in(pack))
    try:
        return Fitted(pack, draft, appearance, look, draft.dressed(pack), None)
    except NpckitError as error:
        return Fitted(pack, draft, appearance, look, None, error)
