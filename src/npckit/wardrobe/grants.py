"""The outfits that each player has been given, in memory or in a file that processes share."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Protocol
from uuid import UUID
from weakref import WeakSet

import filelock

from npckit.core.errors import NpckitError
from npckit.storage.atomic import make_folder, retry, write_bytes, writing
from npckit.storage.documents import document_of
from npckit.storage.files import read_bytes
from npckit.storage.schema import Table, validate
from npckit.storage.syntax import parse_json
from npckit.storage.text import decode_text
from npckit.wardrobe.ids import full_id, outfit_id
from npckit.wardrobe.players import Player, as_player

_PATIENCE = 30.0  # seconds; a change holds the lock for milliseconds

_Held = dict[str, dict[str, frozenset[str]]]


class _File(Table):
    format_version: Literal[1]
    """The version of this format, which is 1."""
    players: dict[str, dict[str, list[str]]]
    """For each player and preset, the outfits granted."""


class _Wearer(Protocol):
    def _check_grant(self) -> None: ...


class Grants:
    """Outfits by player and preset, so that a grant holds for every NPC of that preset.

    With a `path`, each change is saved at once, whole or not at all, and any number of processes
    may share the file. One that cannot be read raises NpckitError, and is never written over.
    Presets are named in full, `namespace:path`; `Pack.grant` also takes short names.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = None if path is None else Path(path).absolute()
        self._held: _Held = {}
        self._seen: bytes | None = None
        self._mutex = threading.RLock()
        self._wearers: WeakSet[_Wearer] = WeakSet()
        self._current()

    def __repr__(self) -> str:
        return f"Grants({str(self.path)!r})" if self.path else "Grants()"

    def grant(self, player: Player | str | UUID, preset: str, outfit: str) -> bool:
        """Give `outfit` to `player`. False if they had it."""
        return self._change(player, preset, outfit, held=True)

    def revoke(self, player: Player | str | UUID, preset: str, outfit: str) -> bool:
        """Take `outfit` back, and off live NPCs that wear it by this grant. False if not held."""
        changed = self._change(player, preset, outfit, held=False)
        for wearer in list(self._wearers):
            wearer._check_grant()
        return changed

    def has(self, player: Player | str | UUID, preset: str, outfit: str) -> bool:
        """Whether `player` has been given `outfit`."""
        return outfit_id(outfit) in self.outfits(player, preset)

    def outfits(self, player: Player | str | UUID, preset: str) -> frozenset[str]:
        """The ids of the outfits of `preset` that `player` has been given."""
        return self._current().get(player_id(player), {}).get(_preset_id(preset), frozenset())

    def _change(self, player: Player | str | UUID, preset: str, outfit: str, *, held: bool) -> bool:
        who, preset, outfit = player_id(player), _preset_id(preset), outfit_id(outfit)
        with self._mutex, self._locked():
            old = self._current()
            mine = old.get(who, {})
            outfits = mine.get(preset, frozenset())
            if (outfit in outfits) == held:
                return False
            new = {**old, who: {**mine, preset: outfits ^ {outfit}}}
            if self.path:
                data = _encoded(new)
                write_bytes(self.path, data)
                self._seen = data
            self._held = new
            return True

    def _current(self) -> _Held:
        # By content, since two changes can fall within one tick of a file's clock.
        with self._mutex:
            if self.path:
                data = _content(self.path)
                if data != self._seen:
                    self._held = {} if data is None else _decoded(data, self.path)
                    self._seen = data
            return self._held

    @contextmanager
    def _locked(self) -> Iterator[None]:
        if self.path is None:
            yield
            return
        make_folder(self.path.parent)
        lock = filelock.FileLock(self.path.with_name(f".{self.path.name}.lock"))
        with writing(self.path):
            try:
                lock.acquire(timeout=_PATIENCE, poll_interval=0.005)
            except filelock.Timeout:
                raise NpckitError(
                    f"another process has held this file for {_PATIENCE:g} s",
                    file=self.path,
                    hint="let it go on, or end it, and try again",
                ) from None
        try:
            yield
        finally:
            lock.release()


def player_id(player: Player | str | UUID) -> str:
    """A UUID in its usual spelling; any other id as it is."""
    text = str(as_player(player).id)
    if not text.strip():
        raise NpckitError("a player's id is empty", hint="give a name or a UUID")
    try:
        return str(UUID(text))
    except ValueError:
        return text


def _preset_id(preset: str) -> str:
    if ":" not in preset:
        raise NpckitError(
            f'the preset "{preset}" has no namespace',
            hint=f'write "namespace:{preset}", or use Pack.grant and Pack.revoke',
        )
    return full_id(preset, "")


def _content(path: Path) -> bytes | None:
    found: list[bytes] = []

    def read() -> None:
        try:
            found.append(read_bytes(path))
        except NpckitError as error:
            # Windows refuses a reader for a moment while another process replaces the file.
            raise error.__cause__ if isinstance(error.__cause__, OSError) else error from None

    try:
        if path.exists():
            retry(read)
    except OSError as error:
        cause = f"cannot be read: {error.strerror or error}"
        raise NpckitError(cause, file=path, hint="check its name and permissions") from error
    return found[0] if found else None


def _decoded(data: bytes, path: Path) -> _Held:
    table = parse_json(decode_text(data, path), path)
    if not isinstance(table, dict):
        raise NpckitError("this is not a file of grants", file=path, hint="name another file")
    held: _Held = {}
    document = document_of(table, path)
    for player, presets in validate(document, _File).players.items():
        with document.at("players", player):
            mine = held.setdefault(player_id(player), {})
            for preset, outfits in presets.items():
                key = _preset_id(preset)
                mine[key] = mine.get(key, frozenset()).union(map(outfit_id, outfits))
    return held


def _encoded(held: _Held) -> bytes:
    players = {
        player: {preset: sorted(outfits) for preset, outfits in presets.items() if outfits}
        for player, presets in held.items()
        if any(presets.values())
    }
    table = {"format_version": 1, "players": players}
    return f"{json.dumps(table, indent=2, sort_keys=True)}\n".encode()
