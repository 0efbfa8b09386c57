"""All that an NPC remembers, and what a changed pack makes of it.

Modifiers are not remembered but worked out from the outfit, so that none can stay behind.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from npckit.core.character import Note
from npckit.wardrobe import attributes
from npckit.wardrobe.grants import Grants
from npckit.wardrobe.identity import Identity
from npckit.wardrobe.model import Appearance, Definitions, Modifier, Outfit, Preset

_PLAIN = Outfit("default")


@dataclass(frozen=True)
class State:
    """One NPC.

    Attributes:
        custom: whether the host set `base`, which then no reload replaces.
        name, drawn_name: the one that the host gave, and the one that an authored NPC drew.
        outfit: empty until it is first resolved.
        granted_to: the player by whose grant alone the outfit is worn.
        bases: the attributes before modifiers.
    """

    type_id: str
    preset: str
    identity: Identity
    citizen: bool = False
    unique: bool = False
    custom: bool = False
    name: str | None = None
    drawn_name: str | None = None
    base: Appearance = field(default_factory=Appearance)
    outfit: str = ""
    granted_to: str | None = None
    bases: Mapping[str, float] = field(default_factory=dict)
    health: float = math.inf

    def outfits(self, definitions: Definitions) -> Mapping[str, Outfit]:
        """Its preset's, or without a preset one that changes nothing."""
        preset = definitions.presets.get(self.preset)
        return preset.outfits if preset else {_PLAIN.id: _PLAIN}

    def modifiers(self, definitions: Definitions) -> dict[attributes.Key, Modifier]:
        """Those of the outfit that is worn."""
        return attributes.modifiers_of(self.preset, self.outfits(definitions)[self.outfit])

    def values(self, definitions: Definitions) -> dict[str, float]:
        """The attributes after modifiers."""
        return attributes.values(self.bases, self.modifiers(definitions))

    def max_health(self, definitions: Definitions) -> float:
        """Never below 0."""
        return max(0.0, self.values(definitions)[attributes.MAX_HEALTH])

    def capped(self, definitions: Definitions) -> "State":
        """With its health within bounds."""
        return replace(self, health=min(max(self.health, 0.0), self.max_health(definitions)))

    def reborn(self, identity: Identity, definitions: Definitions) -> "State":
        """As `identity`: a citizen gets a new look, and a generated name is drawn again."""
        state = replace(self, identity=identity)
        if self.citizen:
            base = identity.citizen(definitions)
            base = replace(base, name=None) if self.unique else base
            return replace(state, base=base, custom=False)
        preset = definitions.presets.get(self.preset)
        if preset and not self.custom:
            return _authored(replace(state, drawn_name=None), preset, definitions)
        gender, race = identity.gender or self.base.gender, identity.race or self.base.race
        return replace(state, base=replace(self.base, gender=gender, race=race))


def resolved(state: State, definitions: Definitions, grants: Grants) -> tuple[State, list[Note]]:
    """`state` under `definitions`, with a note of each thing that it lost."""
    notes: list[Note] = []

    def note(kind: str, message: str) -> None:
        who = state.name or state.base.name or state.type_id
        notes.append(Note(kind, f"{who}: {message}", where=str(state.identity.uuid)))

    preset = definitions.presets.get(state.preset)
    if not state.citizen and not state.custom:
        if preset:
            state = _authored(state, preset, definitions)
        else:
            note("no_preset", f"the preset {state.preset} is gone, so the last base is kept")
    start = preset.starting_outfit if preset else _PLAIN.id
    outfit = state.outfits(definitions).get(state.outfit)
    if outfit is None:
        if state.outfit:
            note("no_outfit", f"the outfit {state.outfit} is gone, and gives way to {start}")
        state = replace(state, outfit=start, granted_to=None)
    elif outfit.unlock.type == "always":
        state = replace(state, granted_to=None)
    elif state.granted_to and not grants.has(state.granted_to, state.preset, state.outfit):
        note("no_grant", f"the grant of {state.outfit} is gone, so it gives way to {start}")
        state = replace(state, outfit=start, granted_to=None)
    capped = state.capped(definitions)
    if capped.health < state.health < math.inf:
        note("health", f"health falls from {state.health:g} to the maximum, {capped.health:g}")
    return capped, notes


def _authored(state: State, preset: Preset, definitions: Definitions) -> State:
    who, base = state.identity, preset.base
    gender = base.gender if preset.fixed_gender else who.gender or base.gender
    base = replace(base, gender=gender, race=who.race or base.race)
    if base.name or state.unique:
        return replace(state, base=base)
    # Remembered, so that a longer table of names renames nobody.
    name = state.drawn_name or replace(who, gender=gender, race=base.race).name(definitions)
    return replace(state, base=replace(base, name=name), drawn_name=name)
