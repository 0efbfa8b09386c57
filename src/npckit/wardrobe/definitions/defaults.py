"""The namespace, slots and colours of a pack that states none."""

from npckit.wardrobe.model import Slot

NAMESPACE = "isekaiexpansion"

_HAIR = ("hair_base", "hair_tip", None)
_TRAIT = ("trait_primary", "trait_secondary", None)
_UNDERWEAR = ("underwear_primary", "underwear_secondary", None)
_OUTFIT = ("outfit_primary", "outfit_secondary", "outfit_accent")
_ACCESSORY = ("accessory_primary", "accessory_secondary", "accessory_accent")

SLOTS = (
    Slot("body", ("skin", "blush", "lip")),
    Slot("face"),
    Slot("eyes", ("eye_left", "eye_right", "eye_sclera")),
    Slot("eyebrows", ("eyebrow", None, None)),
    Slot("facial_hair", _HAIR),
    Slot("trait_ear", ("skin", None, None)),
    Slot("trait_horn", _TRAIT),
    Slot("trait_tail", _TRAIT),
    Slot("trait_wing", _TRAIT),
    Slot("trait_other", _TRAIT),
    Slot("hair", _HAIR),
    Slot("underwear_top", _UNDERWEAR),
    Slot("underwear_bottom", _UNDERWEAR),
    Slot("socks", _OUTFIT, frozenset({"feet"})),
    Slot("outfit_top", _OUTFIT, frozenset({"chest"})),
    Slot("outfit_bottom", _OUTFIT, frozenset({"legs"})),
    Slot("gloves", _OUTFIT, frozenset({"chest"})),
    Slot("shoes", _OUTFIT, frozenset({"feet"})),
    Slot("ear_accessory", _ACCESSORY),
    Slot("face_accessory", _ACCESSORY),
    Slot("neck_accessory", _ACCESSORY),
    Slot("head_accessory", _ACCESSORY, frozenset({"head"})),
    Slot("back_accessory", _ACCESSORY),
)

# Every other channel is white.
PALETTE = {
    "eye_left": 0x4F8FC0,
    "eye_right": 0x4F8FC0,
    "eye_sclera": 0xF6F3EE,
    "hair_base": 0x2B2B33,
    "hair_tip": 0x3A3A46,
    "eyebrow": 0x2B2B33,
    "lip": 0xC97A78,
    "blush": 0xE39C96,
    "trait_secondary": 0xCCCCCC,
    "accessory_secondary": 0xCCCCCC,
}

CITIZEN_SLOTS = (
    "body",
    "eyes",
    "eyebrows",
    "hair",
    "underwear_top",
    "underwear_bottom",
    "outfit_top",
    "outfit_bottom",
    "shoes",
)
REQUIRED_SLOTS = ("body", "eyes")
