"""What a view is given: the workspace, the right to write, and ways to wait and to complain."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast

from nicegui import Client, ui

from npckit.core.errors import NpckitError
from npckit.studio.workspace import Workspace

if TYPE_CHECKING:
    from npckit.studio.playground import Playground

P = ParamSpec("P")
T = TypeVar("T")

READ_ONLY = "Open the address that npckit studio printed, with its token, to make changes."

_WRITING = {"save", "save_new", "drop", "forget"}


class Studio:
    """What all pages share."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._playground: Playground | None = None
        self._lock = threading.Lock()

    @property
    def playground(self) -> "Playground":
        """The one simulation, made on first use."""
        with self._lock:
            if self._playground is None:
                from npckit.studio.playground import Playground

                self._playground = Playground(self.workspace)
            return self._playground

    def close(self) -> None:
        self.workspace.close()


class _LookingOnly:
    """The workspace of a page without the token, should a view forget to ask `can_write`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def __getattr__(self, name: str) -> Any:
        return _refuse if name in _WRITING else getattr(self._workspace, name)


def _refuse(*_: object, **__: object) -> None:
    raise NpckitError("this page is read-only", hint=READ_ONLY)


class Session:
    """One open page. `jobs` counts its calls of `work` that have not returned."""

    def __init__(self, studio: Studio, client: Client, *, can_write: bool) -> None:
        shared = studio.workspace
        self.workspace = shared if can_write else cast("Workspace", _LookingOnly(shared))
        self.can_write = can_write
        self.jobs = 0
        self._studio, self._client = studio, client
        self._loop = asyncio.get_running_loop()
        self._callbacks: list[Callable[[], Any]] = []
        self._due = False
        unsubscribe = self.workspace.subscribe(self._changed)
        client.on_delete(lambda: unsubscribe())
        client.on_exception(self.report)

    @property
    def playground(self) -> "Playground":
        return self._studio.playground

    def on_change(self, callback: Callable[[], Any]) -> None:
        """Call `callback()`, which may be async, in this page whenever the workspace changed."""
        # NiceGUI would pass its client to a callback that has an optional parameter.
        self._callbacks.append(lambda: callback())

    def report(self, error: Exception) -> None:
        """Show `error`. One that escapes from an event handler comes here by itself."""
        if self._client.is_deleted:
            return
        problem = explained(error)
        with self._client:
            ui.notify(
                problem.headline,
                caption=problem.hint,
                icon="error_outline",
                position="bottom",
                multi_line=True,
                close_button="Close",
                timeout=12_000,
                classes="studio-error",
            )

    def require_write(self) -> None:
        """Raise unless this page may write."""
        if not self.can_write:
            _refuse()

    async def work(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """`function(*args, **kwargs)` on a thread, while the header shows that the page is busy.

        If the page was closed meanwhile the caller is cancelled, as it has nothing left to update.
        """
        self.jobs += 1
        was_connected = self._client.has_socket_connection
        try:
            result = await _on_thread(partial(function, *args, **kwargs))
        finally:
            self.jobs -= 1
        if was_connected:
            # A page that was left has no socket, and is deleted only if it fails to come back.
            await self._client.connected()
        if self._client.is_deleted:
            raise asyncio.CancelledError
        return result

    def _changed(self, *_: object) -> None:
        """Called on any thread. A burst of changes is told once."""
        if not self._due and not self._loop.is_closed():
            self._due = True
            self._loop.call_soon_threadsafe(self._tell)

    def _tell(self) -> None:
        self._due = False
        for callback in list(self._callbacks):
            if not self._client.is_deleted:
                self._client.safe_invoke(callback)


async def _on_thread(job: Callable[[], T]) -> T:
    """Ctrl+C would wait for a thread of asyncio's pool, but not for a daemon."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except BaseException as error:  # noqa: BLE001 (raised again by the await)
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def explained(error: Exception) -> NpckitError:
    """`error` in words for a person."""
    if isinstance(error, NpckitError):
        return error
    return NpckitError(
        f"{type(error).__name__}: {error}",
        hint="this is a bug in npckit: please report the trace in the studio's terminal",
    )
