"""Reaching a Dask cluster, and proving that its workers would write what this machine would."""

import logging
import re
import secrets
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from npckit.core.errors import NpckitError
from npckit.core.version import __version__
from npckit.jobs import remote
from npckit.storage.atomic import write_bytes

CONNECT_SECONDS = 4

_log = logging.getLogger("npckit")
_INSTALL = f"install npckit {__version__} there as it is here, with [cluster], and start it again"
_GIVE = "give the address that `dask scheduler` prints, such as tcp://HOST:8786"
_ADDRESS = re.compile(
    r"inproc://[^/]+/\d+/\d+|(\w+://)?([\w.-]+|\[[\w:.%]+\]):(?P<port>[0-9]{1,9})"
)


def check_address(address: str) -> None:
    """Raise unless `address` has the form of a scheduler's. Nothing is looked up or connected to.

    Dask would start a cluster of its own for an empty one, and wrap a port that is too large.
    """
    text = address.strip() if isinstance(address, str) else None
    found = _ADDRESS.fullmatch(text or "")
    if text == "":
        raise NpckitError("the scheduler's address is empty", hint=_GIVE)
    if text and text.lower().startswith(("http://", "https://")):
        fault = "is a web page's, such as the dashboard's"
    elif not found:
        fault = "is not a host and a port"
    elif found["port"] and not 0 < int(found["port"]) < 2**16:
        fault = "has a port that is not from 1 to 65535"
    else:
        return
    raise NpckitError(f"the scheduler's address {address!r} {fault}", hint=_GIVE)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A `distributed.Client` of the scheduler at `address`, which `check_address` has passed."""
    client = _client(address.strip())
    # The client logs a traceback when its scheduler goes. That becomes an error of our own.
    theirs = logging.getLogger("distributed.client")
    level = theirs.level
    theirs.setLevel(logging.CRITICAL)
    try:
        # It unpickles each task, and so imports the function.
        try:
            client.run_on_scheduler(remote.versions)
        except (ImportError, AttributeError) as error:
            raise NpckitError(
                f"the scheduler at {address} cannot import npckit {__version__}: {error}",
                hint=_INSTALL,
            ) from error
        yield client
    finally:
        with suppress(Exception):
            client.close(timeout=CONNECT_SECONDS)
        theirs.setLevel(level)


def _client(address: str) -> Any:
    try:
        import distributed
        from distributed.comm.addressing import get_address_host_port
    except ImportError as error:
        raise NpckitError(
            "a scheduler needs Dask, which is not installed",
            hint='run `pip install "npckit[cluster]"`',
        ) from error
    base: Any = distributed.Client

    class Client(base):  # type: ignore[misc]
        def start(self, **options: Any) -> None:
            # Dask's timeout leaves out the handshake, which another kind of server never answers.
            try:
                super().start(callback_timeout=3 * CONNECT_SECONDS, **options)
            except BaseException:
                with suppress(Exception):
                    self.close(timeout=CONNECT_SECONDS)
                raise

    hint = f"check that it is running distributed {version('distributed')}, as this is, and {_GIVE}"
    try:
        if not address.startswith("inproc://"):
            get_address_host_port(address)  # which knows the schemes
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # its table of versions; `examine` says what matters
            return Client(address, timeout=CONNECT_SECONDS, set_as_default=False, name="npckit")
    except Exception as error:
        cause = str(error) or type(error).__name__
        # Dask takes the first bytes of any answer for a length.
        if isinstance(error, TimeoutError | MemoryError):
            cause = "what listens there does not answer as a scheduler"
        elif address.startswith(("tls://", "wss://")):
            hint = f"name your certificates under distributed.comm.tls in Dask's settings; {hint}"
        raise NpckitError(
            f"cannot reach a Dask scheduler at {address}: {cause}", hint=hint
        ) from error


def examine(
    client: Any, workers: list[str], reads: Sequence[Path], writes: Path | None
) -> dict[str, NpckitError | None]:
    """Why each of `workers` is unfit, or None if it is fit. One that has gone is left out."""
    verdicts: dict[str, NpckitError | None] = {}
    ours, alike = remote.versions(), []
    for worker, theirs in _ask(client, workers, remote.versions).items():
        if isinstance(theirs, Exception):
            cause = f"the worker {worker} cannot import npckit {__version__}: {theirs}"
            verdicts[worker] = NpckitError(cause, hint=_INSTALL)
        elif theirs["npckit"] != __version__:
            cause = f"the worker {worker} has npckit {theirs['npckit']}, and this is {__version__}"
            verdicts[worker] = NpckitError(cause, hint=_INSTALL)
        else:
            alike.append(worker)
            if others := [f"{n} {v}" for n, v in theirs.items() if ours.get(n, v) != v]:
                message = "the worker %s has other libraries (%s), so its bytes may differ"
                _log.warning(message, worker, ", ".join(others))
    with _token(writes) as token:
        paths = [*reads, *filter(None, [token])]
        expected = {str(path.absolute()): remote.sight(path) for path in paths}
        for worker, unseen in _ask(client, alike, remote.first_unseen, expected).items():
            if token and writes and unseen == str(token.absolute()):
                unseen = writes.absolute()
            verdicts[worker] = unseen and NpckitError(
                f"the worker {worker} does not see this as this machine does",
                file=str(unseen),
                hint="keep inputs and output in a shared folder, at one path on every machine",
            )
    return verdicts


def _ask(client: Any, workers: list[str], function: Any, *arguments: Any) -> dict[str, Any]:
    if not workers:
        return {}
    answers = client.run(function, *arguments, workers=workers, on_error="return")
    return {worker: answer for worker, answer in answers.items() if not isinstance(answer, OSError)}


@contextmanager
def _token(folder: Path | None) -> Iterator[Path | None]:
    """A new file in or above `folder`. A worker's own folder of the same name will not have it."""
    if folder is None:
        yield None
        return
    folder = folder.absolute()
    nearest = next((above for above in (folder, *folder.parents) if remote.sight(above)), folder)
    token = nearest / f".npckit-{secrets.token_hex(8)}.probe"
    write_bytes(token, token.name.encode())
    try:
        yield token
    finally:
        with suppress(OSError):
            token.unlink()
