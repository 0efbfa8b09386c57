"""The socket that the studio listens on, and the address that a browser should open."""

import errno
import ipaddress
import socket

from npckit.core.errors import NpckitError

_USUAL_PORTS = range(8642, 8662)
# Windows refuses a port that is reserved, or held exclusively, as forbidden.
_TAKEN = {errno.EADDRINUSE, errno.EACCES}


def listen(host: str, port: int | None) -> socket.socket:
    """A listening socket on `port`, or else on the first usual port that is free."""
    if port is not None and not 0 <= port <= 65535:
        raise NpckitError(f"{port} is not a port", hint="give --port a number up to 65535")
    host = host.strip("[]")
    if not host.strip():  # to a socket, this would mean every network
        raise NpckitError("--host is empty", hint="leave it out, or give an address")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in (*_USUAL_PORTS, 0) if port is None else (port,):
        try:
            return socket.create_server((host, candidate), family=family)
        except (OSError, TypeError, UnicodeError) as error:
            if getattr(error, "errno", None) not in _TAKEN:
                raise NpckitError(
                    f'cannot listen on "{host}": {error}',
                    hint="give --host an address of this computer, or leave it out",
                ) from error
    raise NpckitError(
        f"port {port} is in use, or is not allowed",
        hint="close the program that has it, or leave out --port to take a free one",
    )


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def origin(listener: socket.socket) -> str:
    """`http://address:port`, as a browser on this computer reaches `listener`."""
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
