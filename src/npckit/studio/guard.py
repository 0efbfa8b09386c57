"""Who may look and who may write: every request and WebSocket passes through `Guard` first."""

import ipaddress
import secrets
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from npckit.studio.workspace import drops

MOST_SENT = 1 << 20  # bytes of any body but a drop, and of a message on a socket

_UPLOADS = "/_nicegui/client/"
_FORM_ROOM = 64 << 10  # for the form that wraps an upload
_MAY_WRITE = "npckit.may_write"

# Vue compiles templates in the page and NiceGUI starts from inline scripts, hence the two
# "unsafe" sources. No source names another host.
_POLICY = (
    "default-src 'self' blob: data:; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; connect-src 'self' ws://{host} blob: data:; "
    "object-src 'none'; frame-src 'none'; frame-ancestors 'none'; base-uri 'none'; "
    "form-action 'self'"
)
_HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def may_write(scope: Mapping[str, Any]) -> bool:
    """Whether the request or socket of `scope` came with the token."""
    return scope.get(_MAY_WRITE) is True


@dataclass(frozen=True)
class Guard:
    """ASGI middleware around `app`, which listens on `host` and `port`."""

    app: ASGIApp
    host: str
    port: int
    loopback: bool
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        # No proxy stands in front, and NiceGUI would build its links from these.
        scope["headers"] = [h for h in scope["headers"] if not h[0].startswith(b"x-forwarded-")]
        request = HTTPConnection(scope)
        refusal = self._stranger(request.headers)
        if refusal and scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before it is accepted, this is a 403
        elif refusal:
            await refusal(scope, receive, send)
        else:
            scope[_MAY_WRITE] = self._has_token(request)
            if scope["type"] == "websocket":
                await self.app(scope, receive, send)
            else:
                await self._answer(request, receive, _secured(send, request.headers["host"]))

    async def _answer(self, request: HTTPConnection, receive: Receive, send: Send) -> None:
        scope = request.scope
        most = drops.LIMIT + _FORM_ROOM if scope["path"].startswith(_UPLOADS) else MOST_SENT
        answer = self.app
        if scope["method"] not in ("GET", "HEAD") and not may_write(scope):
            answer = _refusal(
                401, "this needs the token: send `Authorization: Bearer TOKEN`, as printed at start"
            )
            answer.headers["WWW-Authenticate"] = "Bearer"
        elif int(request.headers.get("content-length", 0)) > most:
            answer = _refusal(413, _too_large(most))
        elif scope["method"] == "GET" and "token" in request.query_params:
            answer = self._welcome(request)
        await answer(scope, _limited(receive, most), send)

    @property
    def _cookie(self) -> str:
        return f"npckit-{self.port}"  # all ports of a host share their cookies

    def _stranger(self, headers: Headers) -> Response | None:
        """The refusal of a request that is for another site, or from a page of one."""
        hosts = headers.getlist("host")
        if len(hosts) != 1 or not self._is_ours(hosts[0]):
            return _refusal(403, "the studio does not go by this name: open the printed address")
        foreign = any(o.lower() != f"http://{hosts[0].lower()}" for o in headers.getlist("origin"))
        # An image or a script on another site's page comes with no Origin. A link may be followed.
        embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and (
            headers.get("sec-fetch-dest") != "document"
        )
        if foreign or embedded:
            return _refusal(403, "the studio does not answer the pages of other sites")
        return None

    def _is_ours(self, authority: str) -> bool:
        """A site can point its own name at us, but not an address. The port may be a tunnel's."""
        try:
            parts = urlsplit(f"//{authority}")
            name, _ = parts.hostname or "", parts.port  # the port raises if it is no number
        except ValueError:
            return False
        if parts.netloc != authority or "@" in authority or "%" in authority:
            return False
        try:
            return ipaddress.ip_address(name).is_loopback or not self.loopback
        except ValueError:
            own = socket.gethostname().lower()
            return name in ("localhost", self.host.lower()) or (
                not self.loopback and name in (own, f"{own}.local")
            )

    def _has_token(self, request: HTTPConnection) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._is_token(token.strip())
        # A browser adds the cookie by itself, so beyond looking it must also say who is asking.
        looking = request.scope.get("method") in ("GET", "HEAD")
        return (looking or "origin" in request.headers) and self._is_token(
            request.cookies.get(self._cookie, "")
        )

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), self.token.encode())

    def _welcome(self, request: HTTPConnection) -> Response:
        """Trade the token in the address for a cookie, out of sight of scripts and screenshots."""
        rest = urlencode(
            [pair for pair in request.query_params.multi_items() if pair[0] != "token"]
        )
        path = "/" + quote(request.scope["path"].lstrip("/"))  # "//name" would be another site
        response = RedirectResponse(f"{path}?{rest}" if rest else path, 303)
        response.headers["Cache-Control"] = "no-store"
        if self._is_token(request.query_params["token"]):
            response.set_cookie(self._cookie, self.token, httponly=True, samesite="strict")
        return response


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


def _too_large(most: int) -> str:
    return f"this is larger than the limit of {most >> 20} MB"


def _limited(receive: Receive, most: int) -> Receive:
    """`receive`, stopping after `most` bytes: a body sent in chunks states no length."""
    count = 0

    async def limited() -> Message:
        nonlocal count
        message = await receive()
        count += len(message.get("body", b""))
        if count > most:
            raise HTTPException(413, _too_large(most))
        return message

    return limited


def _is_local(authority: str) -> bool:
    name = urlsplit(f"//{authority}").hostname or ""
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _secured(send: Send, host: str) -> Send:
    async def secured(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(_HEADERS)
            if _is_local(host):  # over plain HTTP to another computer, browsers reject this one
                headers["Cross-Origin-Opener-Policy"] = "same-origin"
            # A policy cannot spell an IPv6 address; 'self' covers its socket in newer browsers.
            policy = _POLICY.replace(" ws://{host}", "") if "[" in host else _POLICY
            headers.append("Content-Security-Policy", policy.format(host=host))
        await send(message)

    return secured
