"""Where the packs' files are: found by their hash, or downloaded and kept."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from npckit.core.errors import NpckitError
from npckit.motion.library.index import PACKS, ClipPack, pack_named
from npckit.storage.atomic import make_folder, writing
from npckit.storage.files import files_in, hash_file, warn
from npckit.storage.places import cache_folder

_HOST = "https://raw.githubusercontent.com"
# Seconds of silence, after which a download is given up.
_PATIENCE = 15


def fetch(packs: str | Iterable[str] | None = None) -> list[Path]:
    """Download the `packs` of those names, or all, unless they are here. Returns their files."""
    names = PACKS if packs is None else [packs] if isinstance(packs, str) else packs
    store, chosen = Store(), [pack_named(name) for name in names]
    return [store.find(pack) or download(pack) for pack in chosen]


class Store:
    """Finds the files of packs on this machine. It lists `NPCKIT_LIBRARY` once."""

    def __init__(self) -> None:
        self._by_size: dict[int, list[Path]] = {}
        if not (folder := os.environ.get("NPCKIT_LIBRARY")):
            return
        if not Path(folder).is_dir():
            raise NpckitError(
                "NPCKIT_LIBRARY names this, and it is no folder",
                file=folder,
                hint="set it to the folder that holds the packs, or unset it",
            )
        for file in files_in(Path(folder), ("",), deep=True, on_error=warn):
            if file.is_file():
                self._by_size.setdefault(file.stat().st_size, []).append(file)

    def find(self, pack: ClipPack) -> Path | None:
        """Find the file of `pack`: under `NPCKIT_LIBRARY` by any name, and then in the cache."""
        places = (*self._by_size.get(pack.size, ()), cached(pack))
        return next((p for p in places if hash_file(p) == pack.sha256), None)


def cached(pack: ClipPack) -> Path:
    """Return where a download of `pack` is kept."""
    return cache_folder() / "library" / f"{pack.name}-{pack.sha256[:12]}.glb"


def download(pack: ClipPack) -> Path:
    """Download `pack` into the cache. Nothing is kept unless it has the hash in the index."""
    import pooch  # slow to import, and seldom needed
    from requests import RequestException

    host = os.environ.get("NPCKIT_LIBRARY_URL") or _HOST
    url, file = f"{host.rstrip('/')}/{pack._address}", cached(pack)
    logging.getLogger("npckit").info(
        'fetching the pack "%s", %.1f MB, %s, by %s: %s',
        *(pack.name, pack.size / 1e6, pack.license, pack.author, url),
    )
    make_folder(file.parent)
    pooch.get_logger().setLevel(logging.WARNING)
    by_hand = "or put that file in a folder, and set NPCKIT_LIBRARY to the folder"
    with writing(file):
        try:
            downloader = pooch.HTTPDownloader(timeout=_PATIENCE, chunk_size=1 << 16)
            pooch.retrieve(url, pack.sha256, file.name, file.parent, downloader=downloader)
        except RequestException as error:
            answer = error.response
            why = "the connection failed" if answer is None else f"it is a {answer.status_code}"
            raise NpckitError(
                f'the pack "{pack.name}" could not be fetched: {why}',
                file=url,
                hint=f"check the network and run `npckit library fetch {pack.name}`, {by_hand}",
            ) from error
        except ValueError as error:
            raise NpckitError(
                f'what came is not the pack "{pack.name}": its SHA-256 differs, so it was deleted',
                file=url,
                hint=f"try again on a network with no proxy or login page, {by_hand}",
            ) from error
    return file
