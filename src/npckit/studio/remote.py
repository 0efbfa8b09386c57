"""The playground's addresses: its state and changes for scripts, and its frames for pages."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from fastapi import FastAPI, Request, WebSocket, WebSocketDisconnect
from starlette.responses import JSONResponse, Response

from npckit.core.errors import NpckitError
from npckit.storage.syntax import parse_json, parse_toml
from npckit.storage.text import decode_text
from npckit.studio.session import Studio

if TYPE_CHECKING:
    from npckit.studio.playground.frames import Watcher

ROUTE = "/api/playground"
_BODY = "the request"
_PAUSED = 0.05  # seconds between the frames of a playground in which nothing moves


def add_playground(site: FastAPI, studio: Studio) -> None:
    """The guard in front has already refused any POST without the token."""

    def state() -> dict[str, Any]:
        studio.playground.refresh()
        return studio.playground.state()

    def change(body: bytes) -> dict[str, Any]:
        text = decode_text(body, _BODY)
        is_json = text.lstrip()[:1] in ("{", "/", "")
        changes = parse_json(text, _BODY) if is_json else parse_toml(text, _BODY)
        studio.playground.refresh()
        studio.playground.apply(changes)
        return studio.playground.state()

    def watcher() -> "Watcher":
        from npckit.studio.playground.frames import Watcher

        return Watcher(studio.playground)

    @site.get(ROUTE)
    async def get() -> Response:
        return await _answer(state)

    @site.post(ROUTE)
    async def post(request: Request) -> Response:
        body = await request.body()
        return await _answer(lambda: change(body))

    @site.websocket(f"{ROUTE}/frames")
    async def frames(socket: WebSocket) -> None:
        """One frame for each message, so a slow page is never sent more than it can draw."""
        await socket.accept()
        watching = await asyncio.to_thread(watcher)
        with contextlib.suppress(WebSocketDisconnect):
            while (message := await socket.receive())["type"] == "websocket.receive":
                if watching.playground.paused:
                    await asyncio.sleep(_PAUSED)
                lines = message.get("text") == "lines"
                await socket.send_bytes(await asyncio.to_thread(watching.frame, lines=lines))


async def _answer(work: Callable[[], dict[str, Any]]) -> Response:
    try:
        return JSONResponse(await asyncio.to_thread(work), headers={"Cache-Control": "no-store"})
    except NpckitError as error:
        # A request may hold half a character, which UTF-8 cannot.
        said = {"error": error.headline, "hint": error.hint or ""}
        return JSONResponse({k: v.encode(errors="replace").decode() for k, v in said.items()}, 400)
