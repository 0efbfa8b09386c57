"""The web server: NiceGUI's pages and the workspace's blobs, behind the guard."""

import asyncio
import logging
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from types import FrameType

import uvicorn
from fastapi import FastAPI
from nicegui import app, ui
from starlette.responses import JSONResponse, Response

from npckit.core.errors import NpckitError
from npckit.studio.frame import ICON
from npckit.studio.frame.routes import add_pages
from npckit.studio.guard import MOST_SENT, Guard
from npckit.studio.listening import is_loopback, origin
from npckit.studio.remote import add_playground
from npckit.studio.session import Studio
from npckit.studio.sockets import guard_sockets
from npckit.studio.workspace import Workspace
from npckit.studio.workspace.live import THREADS

# Not from `mimetypes`, which on Windows takes whatever programs have put in the registry.
_TYPES = {"png": "image/png", "webp": "image/webp", "glb": "model/gltf-binary"}

_log = logging.getLogger("npckit")


def run(
    path: Path | None,
    listener: socket.socket,
    host: str,
    *,
    browser: bool,
    ready: Callable[[str], object] | None,
) -> None:
    """Serve `path` on `listener`, which was bound to `host`, until interrupted."""
    if app.config.has_run_config:
        raise NpckitError("this process has already run NiceGUI", hint="start another process")
    studio, once = Studio(Workspace(path)), _Once()
    _log.addFilter(once)
    try:
        loopback = is_loopback(listener)
        guard = Guard(_application(studio), host, listener.getsockname()[1], loopback)
        url = f"{origin(listener)}/?token={guard.token}"
        if not loopback:
            _log.warning(
                "listening on %s: anyone who can reach it can see and download the characters, "
                "and the token travels unencrypted",
                host,
            )

        def started() -> None:
            studio.workspace.start()
            if ready:
                ready(url)
            if browser:  # some browsers do not return until they are closed
                threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

        config = uvicorn.Config(
            guard,
            interface="asgi3",
            lifespan="on",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws_max_size=MOST_SENT,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=2,
        )
        _Server(config, started).run([listener])
    finally:
        _log.removeFilter(once)
        studio.close()


class _Once(logging.Filter):
    """A view makes its crowd again after each edit, whose notes need not be said again."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno > logging.WARNING or record.threadName == THREADS:
            return True
        new = (message := record.getMessage()) not in self._said
        self._said.add(message)
        return new


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, announce: Callable[[], None]) -> None:
        super().__init__(config)
        self._announce = announce

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Uvicorn raises the signal again at the end. SIGTERM would then skip all tidying up.
        super().handle_exit(signal.SIGINT, frame)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            await asyncio.to_thread(self._announce)


def _application(studio: Studio) -> FastAPI:
    site = FastAPI(openapi_url=None, docs_url=None, redoc_url=None)

    @site.get("/blob/{name}")
    def blob(name: str) -> Response:
        try:
            data = studio.workspace.published(name)
        except (KeyError, NpckitError):
            return JSONResponse({"error": "nothing is published under this name"}, 404)
        headers = {
            "Cache-Control": "private, max-age=31536000, immutable",
            # Opened by itself, a blob made from a user's file must not run as a page of ours.
            "Content-Security-Policy": "sandbox",
        }
        kind = _TYPES.get(name.rpartition(".")[2], "application/octet-stream")
        return Response(data, media_type=kind, headers=headers)

    @app.exception_handler(404)
    def missing(*_: object) -> Response:
        return JSONResponse({"error": "the studio has nothing at this address"}, 404)

    add_playground(site, studio)
    add_pages(studio)
    guard_sockets()
    # Bad input is shown on the page that met it. Only a bug deserves a trace in the terminal.
    logging.getLogger("nicegui").addFilter(
        lambda record: not (record.exc_info and isinstance(record.exc_info[1], NpckitError))
    )
    ui.run_with(
        site,
        title="npckit studio",
        favicon=ICON,
        dark=True,
        language="en-US",
        reconnect_timeout=30,  # a busy or sleeping tab keeps its unsaved edits
        gzip_middleware_factory=None,
        # Our scripts change between releases, while their addresses do not.
        cache_control_directives="no-cache",
        show_welcome_message=False,
    )
    return site
