"""Keeps a page that may write out of the reach of sockets that may not.

NiceGUI believes the page id that a message states, whichever socket it came by.
"""

import inspect
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs

from nicegui import Client, app, core

from npckit.studio.guard import MOST_SENT, may_write


def guard_sockets() -> None:
    """Put the check in front of every message that NiceGUI handles."""
    # A WebSocket is one request, checked once. Polling would be many, tied only by an id.
    app.config.socket_io_js_transports = ["websocket"]
    core.sio.eio.transports = ["websocket"]
    core.sio.eio.max_http_buffer_size = MOST_SENT
    handlers = core.sio.handlers["/"]
    for event, handler in list(handlers.items()):
        if event != "disconnect":
            handlers[event] = _guarded(handler, connecting=event == "connect")


def _guarded(handler: Callable[..., Any], *, connecting: bool) -> Callable[..., Any]:
    async def guarded(sid: str, message: Any = None, *rest: Any) -> Any:
        if not isinstance(message, dict):
            return False
        if connecting:
            pages = parse_qs(message.get("QUERY_STRING", "")).get("client_id", [])
        else:
            pages = [message.get("client_id", "")]
        scope = (core.sio.get_environ(sid) or {}).get("asgi.scope", {})
        if not may_write(scope) and any(_writes(str(page)) for page in pages):
            return False
        result = handler(sid, message, *rest)
        return await result if inspect.isawaitable(result) else result

    return guarded


def _writes(page: str) -> bool:
    client = Client.instances.get(page)
    return client is not None and may_write(client.request.scope)
