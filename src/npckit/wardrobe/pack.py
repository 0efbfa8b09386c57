"""An open pack: what it offers, the NPCs that live on it, and reloading it under them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any, Unpack
from uuid import UUID, uuid4
from weakref import WeakKeyDictionary

from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.wardrobe import choosing, saves
from npckit.wardrobe.art import Art, read_art
from npckit.wardrobe.definitions import read_definitions
from npckit.wardrobe.grants import Grants
from npckit.wardrobe.identity import Identity, Traits
from npckit.wardrobe.model import Appearance, Definitions, Finding, Part, Preset
from npckit.wardrobe.npc import Npc
from npckit.wardrobe.outfits import outfit_of, overridden, worn
from npckit.wardrobe.players import Player
from npckit.wardrobe.showing import Look, show
from npckit.wardrobe.state import State

PathLike = str | os.PathLike[str]


class Pack:
    """The pack in the folder `path`, with the folders in `more` laid over it, later ones on top.

    A faulty file is left out, and named in `findings`. `grants` is a `Grants` or the path of its
    file; without one, grants last as long as the Pack. An id may omit its namespace.
    """

    def __init__(
        self, path: PathLike, *more: PathLike, grants: Grants | PathLike | None = None
    ) -> None:
        # Internal, all four: a reload replaces `definitions` and `art`, and their forms may change.
        self.roots = tuple(Path(root).absolute() for root in (path, *more))
        self.definitions: Definitions = read_definitions(self.roots)
        self.art: Art = read_art(self.roots, self.definitions.settings)
        self.grants = grants if isinstance(grants, Grants) else Grants(grants)
        # As a set in order of birth, which keeps no NPC alive.
        self._live: WeakKeyDictionary[Npc, None] = WeakKeyDictionary()

    def __repr__(self) -> str:
        return f"Pack({', '.join(repr(str(root)) for root in self.roots)})"

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The faults met in opening the pack. `lint` also opens the art, and finds more."""
        return (*self.definitions.findings, *self.art.findings)

    @property
    def slots(self) -> tuple[str, ...]:
        """In slot order."""
        return tuple(self.definitions.settings.slots)

    @property
    def channels(self) -> Mapping[str, int]:
        """Each channel of the palette, with its default colour as 0xRRGGBB."""
        return choosing.channels(self.definitions)

    @property
    def presets(self) -> Mapping[str, Preset]:
        """By full id."""
        return MappingProxyType(self.definitions.presets)

    def preset(self, name: str) -> Preset:
        """One preset, with its `base` and its `outfits`."""
        return choosing.preset_of(self.definitions, name)

    def parts(self, slot: str | None = None, *, wearer: Appearance | None = None) -> list[Part]:
        """The catalogue in its order: of one `slot`, and what fits a `wearer`'s gender and race."""
        slot = None if slot is None else choosing.slot_of(self.definitions, slot)
        return [
            part
            for part in self.definitions.parts.values()
            if slot in (None, part.slot)
            and (wearer is None or choosing.fits(self.definitions, part, wearer))
        ]

    def blank(self, *, gender: str = "female") -> Appearance:
        """An appearance to start from, in the parts that are `default_for` that gender."""
        return choosing.blank(self.definitions, choosing.gender_of(gender))

    def appearance(
        self, what: str | Appearance | Npc, *, outfit: str | None = None, preset: str | None = None
    ) -> Appearance:
        """How `what` looks: a preset's id, an appearance or an NPC, which is left as it is.

        `outfit` is one of `preset`'s, by default of the preset that `what` is or has.
        """
        if isinstance(what, Npc):
            if outfit is None and preset is None:
                return what.appearance
            base, preset = replace(what.base, name=what.name), preset or what.preset
        elif isinstance(what, Appearance):
            base = what
        elif isinstance(what, str):
            base, preset = self.preset(what).base, preset or what
        else:
            hint = "give a preset's id, an Appearance or an Npc"
            raise NpckitError(f"a {type(what).__name__} cannot be dressed", hint=hint)
        if preset is None and outfit is not None:
            hint = "name the preset that has it, as preset="
            raise NpckitError(f'an appearance has no outfit "{outfit}" of its own', hint=hint)
        over = None if preset is None else outfit_of(self.preset(preset), outfit)
        return worn(self.definitions, base, over)

    def wear(self, appearance: Appearance, part: str, *, style: str | None = None) -> Appearance:
        """`appearance` with `part` and the rest of its chain, in `style` or else its first."""
        return choosing.wearing(self.definitions, appearance, part, style)

    def take_off(self, appearance: Appearance, slot: str) -> Appearance:
        """`appearance` without what is in `slot`, or the rest of its chain."""
        cleared = {choosing.slot_of(self.definitions, slot): None}
        return overridden(self.definitions, worn(self.definitions, appearance), cleared)

    def paint(self, appearance: Appearance, /, **colors: int | str | None) -> Appearance:
        """`appearance` in other colours, as `hair_base="#8a5a2b"`. None is the default colour."""
        return choosing.painted(self.definitions, appearance, colors)

    def explain(
        self, what: str | Appearance | Npc, *, outfit: str | None = None, armor: Iterable[str] = ()
    ) -> Look:
        """What shows and what does not: see `shown`, `skipped` and `why(slot)` of the result."""
        return show(self.definitions, self.art, self.appearance(what, outfit=outfit), armor=armor)

    def citizen(self, uuid: UUID | str, **traits: Unpack[Traits]) -> Appearance:
        """That citizen's look and name, which are the same on every machine.

        `traits` are `gender`, `race`, `culture`, `town`, `profession` and further `tags`.
        """
        return Identity.of(uuid, **traits).citizen(self.definitions)

    def spawn(
        self,
        type_id: str,
        *,
        preset: str | None = None,
        citizen: bool = False,
        uuid: UUID | str | None = None,
        name: str | None = None,
        unique: bool = False,
        attributes: Mapping[str, float] | None = None,
        **traits: Unpack[Traits],
    ) -> Npc:
        """A live NPC, in its starting outfit and at full health.

        Args:
            preset: by default that of the same id as the type.
            citizen: generate the look, and take only outfits from the preset, if there is one.
            uuid: by default a random one.
            unique: never take a name from the pack's tables.
            attributes: values before any outfit; `max_health` is 20 unless stated.
            traits: as for `citizen`. A preset takes the gender and race, and the name follows them.
        """
        type_id = choosing.known_id(self.definitions, type_id, self.definitions.presets)
        key = type_id if citizen and preset is None else self.preset(preset or type_id).id
        who = Identity.of(uuid4() if uuid is None else uuid, **traits)
        state = State(type_id, key, who, citizen=citizen, unique=unique, name=name)
        return self._track(Npc._born(self, state, attributes or {}))

    def restore(self, saved: Mapping[str, Any]) -> Npc:
        """The NPC that `Npc.to_dict` saved, brought up to date as by a reload."""
        return self._track(Npc(self, saves.from_dict(saved)))

    def grant(self, player: Player | str | UUID, preset: str, outfit: str) -> bool:
        """Give `player` an outfit, for every NPC of `preset`. False if they had it."""
        found = self.preset(preset)
        return self.grants.grant(player, found.id, outfit_of(found, outfit).id)

    def revoke(self, player: Player | str | UUID, preset: str, outfit: str) -> bool:
        """Take a grant back, even of an outfit since deleted. False if they did not have it."""
        key = choosing.known_id(self.definitions, preset, self.definitions.presets)
        return self.grants.revoke(player, key, outfit)

    def reload(self) -> tuple[Note, ...]:
        """Read definitions and art again. Both apply, or else NpckitError says why neither does.

        The notes say which live NPCs lost a preset, an outfit or health; `where` is the UUID.
        """
        definitions = self._new_definitions()
        return self._apply(definitions, self._new_art(definitions))

    def reload_definitions(self) -> tuple[Note, ...]:
        """As `reload`, but the art stays."""
        return self._apply(self._new_definitions(), self.art)

    def reload_art(self) -> None:
        """As `reload`, but the definitions stay, and so no NPC changes."""
        self.art = self._new_art(self.definitions)

    def _track(self, npc: Npc) -> Npc:
        """Keep `npc` up to date through reloads, for as long as something else holds it."""
        self._live[npc] = None
        return npc

    def _new_definitions(self) -> Definitions:
        definitions = read_definitions(self.roots)
        if errors := [each for each in definitions.findings if each.level == "error"]:
            more = f" (and {len(errors) - 1} more: see `npckit wardrobe lint`)" * (len(errors) > 1)
            cause = f"the pack was not reloaded: {errors[0].message}{more}"
            raise NpckitError(cause, file=errors[0].file, hint=errors[0].remedy)
        return definitions

    def _new_art(self, definitions: Definitions) -> Art:
        for root in self.roots:
            if not root.is_dir():
                cause = "the pack was not reloaded: there is no such folder"
                raise NpckitError(cause, file=root, hint="put it back, and reload again")
        art = read_art(self.roots, definitions.settings)
        # A broken part is only skipped, but without the rig nobody can be shown.
        if art.rig_file or self.art.rig_file:
            _ = art.rig
        return art

    def _apply(self, definitions: Definitions, art: Art) -> tuple[Note, ...]:
        # All that can fail, such as a damaged file of grants, comes before any change.
        plans = [(npc, *npc._resolved(definitions)) for npc in list(self._live)]
        self.definitions, self.art = definitions, art
        for npc, state, _ in plans:
            npc._become(state)
        return tuple(note for _, _, notes in plans for note in notes)


def opened(pack: Pack | PathLike) -> Pack:
    """`pack` itself, or the one in that folder."""
    return pack if isinstance(pack, Pack) else Pack(pack)
