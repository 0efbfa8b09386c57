"""The kinds that a workspace offers the playground, each read again only when it has changed."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from npckit.core.errors import NpckitError
from npckit.runtime.controllers import fit_controller, load_family
from npckit.studio.playground.casting import Kind, Look

if TYPE_CHECKING:
    from npckit.studio.workspace import Member, Workspace
    from npckit.wardrobe import Pack

CITIZENS = "(citizens)"
_MOST_KINDS, _FACES = 12, 6


class Roster:
    """`notes` says who is left out, and why."""

    def __init__(self, workspace: "Workspace") -> None:
        self._workspace = workspace
        self._known: dict[str, tuple[int, Kind | str]] = {}
        self._featured: list[str] = []
        self.notes: list[str] = []

    def kinds(self, featured: str | None = None) -> list[Kind]:
        """The present ones. In a large cast, the member `featured` is given a place."""
        members = dict(self._workspace.members)
        if featured in members and featured not in self._known:
            self._featured = [featured, *self._featured][:_MOST_KINDS]
        order = [key for key in dict.fromkeys([*self._featured, *members]) if key in members]
        cast = [key for key in order if members[key].kind == "character" and members[key].ready]
        chosen = set(cast[:_MOST_KINDS])
        known = {
            key: self._read(key, member.revision, partial(self._kind, member))
            for key, member in members.items()
            if key in chosen
        }
        revision = self._workspace.pack_revision
        if pack := self._workspace.pack:
            known[CITIZENS] = self._read(CITIZENS, revision, partial(_citizens, pack))
        self._known = known
        self.notes = [found for _, found in known.values() if isinstance(found, str)]
        if len(cast) > _MOST_KINDS:
            self.notes.append(f"{_MOST_KINDS} of the {len(cast)} characters take part")
        return [found for _, found in known.values() if isinstance(found, Kind)]

    def _read(self, key: str, revision: int, make: Callable[[], Kind]) -> tuple[int, Kind | str]:
        old = self._known.get(key)
        if old and old[0] == revision:
            return old
        try:
            return revision, make()
        except NpckitError as error:
            return revision, f"{key} is left out: {error.headline}"

    def _kind(self, member: "Member") -> Kind:
        character = self._workspace.character(member)
        if not len(character.skeleton) or not character.meshes:
            raise NpckitError("it has no skeleton and mesh to pose")
        own = load_family(member.controller) if member.controller else fit_controller(character)
        _, old = self._known.get(member.id, (0, ""))
        if isinstance(old, Kind) and old.looks[0].character is character and old.controller == own:
            return old  # only its checks have changed
        return Kind(member.id, member.name, (Look(character),), own)


def _citizens(pack: "Pack") -> Kind:
    from npckit.wardrobe import citizens, dress

    looks = tuple(Look(dress(pack, one)) for one in citizens(pack, _FACES, seed=1))
    return Kind(CITIZENS, "citizen", looks, None, pack)
