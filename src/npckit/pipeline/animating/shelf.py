"""The packs that one character may borrow from, each fetched and read only if it is needed."""

from collections.abc import Iterable, Iterator, Mapping
from contextvars import Context
from pathlib import Path

from npckit.anatomy.infer import body_of
from npckit.core.character import Character, Note
from npckit.core.errors import NpckitError, did_you_mean
from npckit.core.rig import Rig
from npckit.formats import load
from npckit.motion.library.index import PACKS, ClipPack, Take, by_likeness, can_do, is_like, suits
from npckit.motion.library.likeness import Proportions
from npckit.motion.library.own import MODEL, NO_PACK, as_pack, own_packs
from npckit.motion.library.store import Store, cached, download
from npckit.storage.files import record_absent


class Shelf:
    """Has the `packs` by name, from the best for `character` to the worst.

    Those that are `like` it are used unasked. `missing` says why a pack could not be had.
    """

    def __init__(
        self,
        character: Character,
        folders: Iterable[Path],
        *,
        offline: bool,
        prefer: str | None = None,
    ) -> None:
        body, own = body_of(character), own_packs(folders)
        first = {as_pack(character, MODEL): character} if character.clips else {}
        proportions = Proportions.of(body)
        ranked = by_likeness([*own, *PACKS.values()], body.rig, proportions)
        packs = {pack.name: pack for pack in (*first, *ranked)}
        _require_usable(prefer, packs, body.rig)
        self.packs = dict(sorted(packs.items(), key=lambda item: item[0] not in (MODEL, prefer)))
        self.like = {
            name
            for name, pack in packs.items()
            if pack.file or name == prefer or (prefer != NO_PACK and is_like(pack, proportions))
        }
        self.missing: dict[str, NpckitError] = {}
        self._body, self._offline, self._store = body, offline, Store()
        self._read = {pack.name: source for pack, source in (first | own).items()}

    def suited(self) -> Iterator[Take]:
        """List the takes that the body can take, from the best pack on."""
        for pack in self.packs.values():
            if suits(pack, self._body.rig):
                yield from (take for take in pack.takes if can_do(take, self._body))

    def source(self, name: str) -> Character | None:
        """Return the character that holds the takes of the pack `name`, unless it is missing."""
        if name not in self._read and name not in self.missing:
            try:
                file = self._file(self.packs[name])
            except NpckitError as error:
                self.missing[name] = error
                record_absent(cached(self.packs[name]))
            else:
                # Its hash pins it, so a build need not record where this machine keeps it.
                self._read[name] = Context().run(load, file)
        return self._read.get(name)

    def _file(self, pack: ClipPack) -> Path:
        if file := self._store.find(pack):
            return file
        if self._offline:
            raise NpckitError(
                f'the pack "{pack.name}" is not on this machine, and npckit is offline',
                hint=f"`npckit library fetch {pack.name}` gets it",
            )
        return download(pack)

    def notes(self, *, borrowed: bool) -> list[Note]:
        """Say which packs are missing, and whether any artist's clip was `borrowed` at all."""
        if not self.missing:
            return []
        causes = "; ".join(error.cause for error in self.missing.values())
        instead = "other clips stand in" if borrowed else "all the new clips are generated"
        fetch = f"`npckit library fetch {' '.join(self.missing)}` gets artists' clips for this body"
        return [Note("no_pack", f"{instead}, since {causes}. {fetch}")]


def _require_usable(name: str | None, packs: Mapping[str, ClipPack], rig: Rig) -> None:
    if name is None or name == NO_PACK:
        return
    if name not in packs:
        raise NpckitError(f'there is no pack "{name}"', hint=did_you_mean(name, packs))
    if not suits(packs[name], rig):
        raise NpckitError(
            f'the pack "{name}" is for another kind of body than this {rig.plan}',
            hint="`npckit library list MODEL` shows those that suit it",
        )
