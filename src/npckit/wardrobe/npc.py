"""A live NPC: its base appearance, the outfit over it, and the attributes that follow."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, Unpack
from uuid import UUID

from npckit.core.character import Note
from npckit.core.errors import NpckitError
from npckit.wardrobe import saves
from npckit.wardrobe.attributes import DEFAULTS, Key, attribute_id, finite
from npckit.wardrobe.grants import Grants, player_id
from npckit.wardrobe.identity import Identity, Traits
from npckit.wardrobe.ids import outfit_id
from npckit.wardrobe.model import Appearance, Definitions, Modifier
from npckit.wardrobe.outfits import display_key, outfit_of, worn
from npckit.wardrobe.players import Player, as_player, lacking
from npckit.wardrobe.state import State, resolved


class Rules(Protocol):
    """What an NPC reads of its pack. It reads them anew each time, as a reload replaces them."""

    definitions: Definitions
    grants: Grants


@dataclass(frozen=True)
class Offer:
    """An outfit as one player finds it. True if they may put it on; else `message` says why not."""

    outfit: str
    display_key: str
    reason: Literal["unlocked", "granted", "not_unlocked", "not_selectable", "unknown"]
    message: str

    def __bool__(self) -> bool:
        return self.reason in ("unlocked", "granted")


class Npc:
    """Made by `Pack.spawn` or `Pack.restore`. It follows its pack's reloads while it is held."""

    def __init__(self, pack: Rules, state: State) -> None:
        """Internal: `state` is brought up to date with `pack`."""
        self._pack = pack
        self._become(resolved(state, pack.definitions, pack.grants)[0])
        pack.grants._wearers.add(self)

    def __repr__(self) -> str:
        return f"<Npc {self.name or self.uuid}: {self.type_id} in {self.outfit}>"

    @property
    def type_id(self) -> str:
        """`namespace:entity`, which also names its own file of clips."""
        return self._state.type_id

    @property
    def preset(self) -> str:
        """The id of the preset whose outfits it wears."""
        return self._state.preset

    @property
    def uuid(self) -> UUID:
        """See `set_identity`."""
        return self._state.identity.uuid

    @property
    def name(self) -> str | None:
        """The one given, or else its preset's, or else, unless it is unique, a generated one."""
        return self._state.name or self._state.base.name

    @name.setter
    def name(self, name: str | None) -> None:
        self._become(replace(self._state, name=name))

    @property
    def base(self) -> Appearance:
        """How it looks under any outfit. One that is set here is kept through reloads."""
        return self._state.base

    @base.setter
    def base(self, base: Appearance) -> None:
        self._keep_gender(base.gender)
        base = replace(base, name=base.name or self.base.name)
        self._become(replace(self._state, base=base, custom=True))

    @property
    def appearance(self) -> Appearance:
        """How it looks now: the base under the outfit."""
        return self._shown

    @property
    def outfit(self) -> str:
        """The id of the outfit that it wears."""
        return self._state.outfit

    @property
    def display_key(self) -> str:
        """The key of that outfit's name in the host's language files."""
        return display_key(self.preset, self.outfit)

    @property
    def modifiers(self) -> Mapping[Key, Modifier]:
        """All that apply now, by (preset, outfit, attribute)."""
        return self._state.modifiers(self._pack.definitions)

    @property
    def attributes(self) -> Mapping[str, float]:
        """Each attribute, with the outfit's modifiers applied."""
        return self._state.values(self._pack.definitions)

    @property
    def max_health(self) -> float:
        """Never below 0."""
        return self._state.max_health(self._pack.definitions)

    @property
    def health(self) -> float:
        """Held between 0 and `max_health`. A greater maximum does not heal."""
        return self._state.health

    @health.setter
    def health(self, health: float) -> None:
        self._become(replace(self._state, health=finite(health, "health")))

    def set_attribute(self, name: str, value: float) -> None:
        """Set an attribute's value before modifiers."""
        bases = {**self._state.bases, attribute_id(name): finite(value, name)}
        self._become(replace(self._state, bases=bases))

    def offers(self, player: Player | str | UUID) -> list[Offer]:
        """Every outfit, for a menu: by `sort`, and then in the preset's order."""
        outfits = self._state.outfits(self._pack.definitions).values()
        return [self._offer(each.id, player) for each in sorted(outfits, key=lambda o: o.sort)]

    def try_equip(self, outfit: str, player: Player | str | UUID) -> Offer:
        """Put `outfit` on, if it is selectable and `player` has unlocked it. True if so."""
        offer = self._offer(outfit_id(outfit), player)
        if offer:
            by = player_id(player) if offer.reason == "granted" else None
            self._become(replace(self._state, outfit=offer.outfit, granted_to=by))
        return offer

    def set_outfit(self, outfit: str | None) -> None:
        """Put `outfit` on, locked or not. None is the starting outfit."""
        state = self._state
        if preset := self._pack.definitions.presets.get(self.preset):
            state = replace(state, outfit=outfit_of(preset, outfit).id)
        elif outfit is not None and outfit_id(outfit) != state.outfit:
            hint = f"add the preset {self.preset}, or spawn the NPC with preset="
            raise NpckitError(f'{self.type_id} has no outfit "{outfit}"', hint=hint)
        self._become(replace(state, granted_to=None))

    def set_identity(self, uuid: UUID | str | None = None, **traits: Unpack[Traits]) -> None:
        """Change what is given. If that is a change, a citizen's look and name are made anew."""
        state, old = self._state, self._state.identity
        new = Identity.of(old.uuid if uuid is None else uuid, **(old.traits | traits))
        if new != old:
            self._keep_gender(new.gender if "gender" in traits else None)
            self._become(state.reborn(new, self._pack.definitions))

    def to_dict(self) -> dict[str, Any]:
        """Its state as plain JSON values, for `Pack.restore`."""
        return saves.to_dict(self._state)

    @classmethod
    def _born(cls, pack: Rules, state: State, attributes: Mapping[str, float]) -> "Npc":
        bases = {attribute_id(name): finite(value, name) for name, value in attributes.items()}
        state = replace(state, bases={**DEFAULTS, **bases})
        npc = cls(pack, state.reborn(state.identity, pack.definitions))
        npc._keep_gender(state.identity.gender)
        return npc

    def _keep_gender(self, gender: str | None) -> None:
        preset = self._pack.definitions.presets.get(self.preset)
        is_fixed = preset and preset.fixed_gender and not self._state.citizen
        if preset and is_fixed and gender and gender != preset.base.gender:
            hint = "leave the gender out, or remove fixed_gender"
            raise NpckitError(
                f"{preset.id} is always {preset.base.gender}", file=preset.file, hint=hint
            )

    def _offer(self, name: str, player: Player | str | UUID) -> Offer:
        key = display_key(self.preset, name)
        outfit = self._state.outfits(self._pack.definitions).get(name)
        if outfit is None:
            return Offer(name, key, "unknown", f'{self.preset} has no outfit "{name}"')
        if outfit.unlock.type == "locked":
            return Offer(name, key, "not_selectable", f"{name} is locked")
        need = lacking(outfit.unlock, as_player(player))
        if need is None:
            return Offer(name, key, "unlocked", f"{name} is unlocked")
        if self._pack.grants.has(player, self.preset, name):
            return Offer(name, key, "granted", f"{name} was granted")
        return Offer(name, key, "not_unlocked", f"{name} {need}")

    def _resolved(self, definitions: Definitions) -> tuple[State, list[Note]]:
        return resolved(self._state, definitions, self._pack.grants)

    def _check_grant(self) -> None:
        if self._state.granted_to is not None:
            self._become(self._resolved(self._pack.definitions)[0])

    def _become(self, state: State) -> None:
        definitions = self._pack.definitions
        self._state = state.capped(definitions)
        shown = worn(definitions, state.base, state.outfits(definitions)[state.outfit])
        self._shown = replace(shown, name=self.name)
