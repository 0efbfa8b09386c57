"""The form in which a live NPC is saved."""

from typing import Any, Literal

from pydantic import Field

from npckit.storage.schema import Table, validate
from npckit.wardrobe.attributes import DEFAULTS, attribute_id
from npckit.wardrobe.identity import Identity
from npckit.wardrobe.ids import outfit_id
from npckit.wardrobe.model import Appearance
from npckit.wardrobe.state import State
from npckit.wardrobe.stored import StoredAppearance, as_document

_ID = "^[^:]+:.+$"


class _Traits(Table):
    gender: Literal["male", "female"] | None = None
    race: str | None = None
    culture: str | None = None
    town: str | None = None
    profession: str | None = None
    tags: list[str] = Field(default_factory=list)


class _Saved(Table):
    format_version: Literal[1]
    """The version of this format, which is 1."""
    type: str = Field(pattern=_ID)
    """The NPC's type, as namespace:entity."""
    preset: str = Field(pattern=_ID)
    """Its preset, as namespace:path."""
    uuid: str
    """Its UUID."""
    traits: _Traits = _Traits()
    citizen: bool = False
    unique: bool = False
    custom: bool = False
    name: str | None = None
    drawn_name: str | None = None
    base: StoredAppearance
    """Its appearance under any outfit."""
    outfit: str
    """The id of the outfit that it wears."""
    granted_to: str | None = None
    attributes: dict[str, float] = Field(default_factory=dict)
    health: float
    """Its health."""


def to_dict(state: State) -> dict[str, Any]:
    """Plain values for JSON."""
    return {
        "format_version": 1,
        "type": state.type_id,
        "preset": state.preset,
        "uuid": str(state.identity.uuid),
        "traits": state.identity.traits,
        "citizen": state.citizen,
        "unique": state.unique,
        "custom": state.custom,
        "name": state.name,
        "drawn_name": state.drawn_name,
        "base": state.base.to_dict(),
        "outfit": state.outfit,
        "granted_to": state.granted_to,
        "attributes": dict(state.bases),
        "health": state.health,
    }


def from_dict(data: object) -> State:
    """The inverse of `to_dict`."""
    document = as_document(data, "saved NPC", "pass what `Npc.to_dict` gave")
    saved = validate(document, _Saved)
    with document.at("uuid"):
        identity = Identity.of(saved.uuid, **saved.traits.model_dump())
    return State(
        saved.type,
        saved.preset,
        identity,
        citizen=saved.citizen,
        unique=saved.unique,
        custom=saved.custom,
        name=saved.name,
        drawn_name=saved.drawn_name,
        base=Appearance.from_dict(document.data["base"]),
        outfit=outfit_id(saved.outfit),
        granted_to=saved.granted_to,
        bases={**DEFAULTS, **{attribute_id(name): v for name, v in saved.attributes.items()}},
        health=saved.health,
    )
