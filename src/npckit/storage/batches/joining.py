"""Reaching a Dask cluster, and proving that its workers would write what this machine would."""

import logging
import secrets
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from npckit.core.errors import NpckitError
from npckit.core.version import __version__
from npckit.storage.atomic import write_bytes
from npckit.storage.batches import remote

CONNECT_SECONDS = 4

_log = logging.getLogger("npckit")
_INSTALL = f"install npckit {__version__} there as it is here, with [cluster], and start it again"


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A `distributed.Client` of the scheduler at `address`."""
    hint = "give the address that `dask scheduler` prints, such as tcp://HOST:8786"
    if not address.strip():  # Dask would start a cluster of its own
        raise NpckitError("the scheduler's address is empty", hint=hint)
    try:
        import distributed
        from distributed.comm.addressing import get_address_host_port
    except ImportError as error:
        raise NpckitError(
            "a scheduler needs Dask, which is not installed",
            hint='run `pip install "npckit[cluster]"`',
        ) from error
    connect: Any = distributed.Client
    try:
        # A client that fails on a malformed address hangs, and prints a traceback, as Python ends.
        if not address.startswith("inproc://"):
            get_address_host_port(address)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # its table of versions; `examine` says what matters
            client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False, name="npckit")
    except Exception as error:
        raise NpckitError(
            f"cannot reach a Dask scheduler at {address}: {error or type(error).__name__}",
            hint=f"check that it is running distributed {version('distributed')}, as this is, "
            f"and {hint}",
        ) from error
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
