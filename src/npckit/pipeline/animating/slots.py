"""Which clips a character is to get, and what may fill each."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from npckit.core.errors import NpckitError, did_you_mean
from npckit.motion.derive import DERIVED
from npckit.motion.library.index import Take
from npckit.pipeline.animating.shelf import Shelf

# The order of a move set. Further clips follow as their pack lists them.
_STANDARD = (
    *("Idle", "Walk", "Trot", "Run", *DERIVED),
    *("Jump", "Fly", "Glide", "Swim", "Attack", "Hit", "Death"),
)


@dataclass(frozen=True)
class Slot:
    """One clip of the result. The first of its `takes` that passes fills it.

    Attributes:
        name: under which it is made; its role, if it has one.
        final: what it is called in the result, if the user named it. It must then be filled.
        pinned: only its `takes` may fill it: it is never generated or derived.
    """

    name: str
    takes: tuple[Take, ...]
    final: str | None = None
    pinned: bool = False


class Menu:
    """What there is for one body: a slot for each role, and every take by its name."""

    def __init__(self, shelf: Shelf, generated: Collection[str], *, has_legs: bool) -> None:
        self._shelf = shelf
        suited = [take for take in shelf.suited() if take.pack in shelf.like]
        takes: dict[str, list[Take]] = {name: [] for name in generated}
        for take in suited:
            if take.role:
                takes.setdefault(take.role, []).append(take)
        for name, gait in DERIVED.items():
            if has_legs and gait in takes:
                takes.setdefault(name, [])
        self.roles = {
            role: Slot(role, tuple(takes[role])) for role in (*_STANDARD, *takes) if role in takes
        }
        # What only a less like body has would be in another style than the rest.
        packs = [shelf.packs[take.pack] for take in suited if take.role]
        nearest = next((pack for pack in packs if pack.file is None), None)
        near = {t.role for pack in packs if pack.file or pack is nearest for t in pack.takes}
        self._usual = [role for role in self.roles if role in {*_STANDARD, *near}]

    def slots(self, wishes: Sequence[str] | None, also: Sequence[str]) -> list[Slot]:
        """Choose the slots for `wishes`, or the whole move set, and for those that come `also`."""
        asked = list(dict.fromkeys(map(self._slot, (*(wishes or ()), *also))))
        for field in ("final", "name"):
            names = [getattr(slot, field) for slot in asked]
            if twice := next((name for name in names if names.count(name) > 1), None):
                raise NpckitError(f'"{twice}" is asked for twice', hint="name each clip once")
        taken = {name for slot in asked for name in (slot.name, slot.final)}
        usual = [self.roles[r] for r in self._usual if wishes is None and r not in taken]
        order = {role: place for place, role in enumerate(self.roles)}
        return sorted((*usual, *asked), key=lambda slot: order.get(slot.name, len(order)))

    def _slot(self, wish: str) -> Slot:
        """Read `NAME`, `PACK/NAME` or `NEW=` either."""
        new, _, old = wish.rpartition("=")
        if role := next((r for r in self.roles if r.casefold() == old.casefold()), None):
            return replace(self.roles[role], final=new or role)
        is_role = old.casefold() in {role.casefold() for role in _STANDARD}
        suited = list(self._shelf.suited())
        for take in (take for pack in self._shelf.packs.values() for take in pack.takes):
            # Another creature's `Walk` is not what a whale that is asked to walk should get.
            bare = (take.name, take.role) if take in suited else () if is_role else (take.name,)
            for spelling in filter(None, (*bare, f"{take.pack}/{take.name}")):
                if spelling.casefold() == old.casefold():
                    name = new or spelling.removeprefix(f"{take.pack}/")
                    return Slot(name, (take,), name, pinned=True)
        every = (f"{t.pack}/{t.name}" for pack in self._shelf.packs.values() for t in pack.takes)
        known = [*every] if "/" in old else [*self.roles, *(take.name for take in suited)]
        hint = "name each clip by itself, as in --clip Idle --clip Walk" if "," in old else None
        raise NpckitError(
            f'this body cannot do "{old}"' if is_role else f'the library has no clip "{old}"',
            hint=hint
            or f"{did_you_mean(old, known)} (`npckit library list MODEL` shows what suits it)",
        )
