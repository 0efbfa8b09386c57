"""The pack's settings, palettes and names, and its five presets."""

import math

from npckit.samples.town.pieces import NAMESPACE, Json, document

_SETTINGS = """\
# Optional: what this pack changes of npckit's defaults.
format_version = 1

# A hat, a beard or a cape `requires` the clothes or hair that it suits, so not everyone has one.
citizen_slots = [
  "body", "eyes", "eyebrows", "facial_hair", "trait_ear", "hair",
  "underwear_top", "underwear_bottom", "outfit_top", "outfit_bottom", "shoes",
  "face_accessory", "neck_accessory", "head_accessory", "back_accessory",
]
required_slots = ["body", "eyes", "outfit_top", "outfit_bottom"]
"""

_SKIN, _HAIR = "skin blush lip", "hair_base hair_tip eyebrow"
_EYES = "eye_left eye_right"
_CLOTHES = "outfit_primary outfit_secondary outfit_accent accessory_primary accessory_accent"
# For each palette: its races, its channels, and its choices with commas between.
_PALETTES = {
    "skin": (
        "elf fox",
        _SKIN,
        "FFDFC8 FFA79C D9807C, F7CBA6 F59A88 C9716A, E8B388 E8866F B8625A, "
        "CF9668 D1745A A2524A, A8714C B05C48 80403C, 83563C 94483C 633232",
    ),
    "hair": (
        "",
        _HAIR,
        "3B3442 575070 2E2836, 5E3D2C 7D5438 4A2F22, 8F5730 B5793F 6B3F24, C4592E E88A45 99431F, "
        "E8C06A FAE3A0 B08A42, C9C7CE F2F0F2 918E99, 7A2F33 A8484A 5C2428",
    ),
    "elf_hair": (
        "elf",
        _HAIR,
        "F2E6C4 FFFFFF BBA97C, D5DDF0 A9BFF0 8F9AB8, 2F3A5C 4F78A8 28304A, 6F9A62 B4D17C 4C6E45",
    ),
    "fox_hair": ("fox", _HAIR, "E57A32 FAD2A0 A8521F, C4502B 5C3430 8F3820, EDE8E6 B8C4DB A39EA6"),
    "eyes": (
        "",
        _EYES,
        "4F9FE0 4F9FE0, 58B368 58B368, 9A6238 9A6238, D99A32 D99A32, 8296AD 8296AD, 6B4630 6B4630",
    ),
    "fox_eyes": ("fox", _EYES, "F0B030 F0B030, 58B368 58B368, F0B030 4F9FE0"),
    "clothes": (
        "",
        _CLOTHES,
        "4A78C2 7A6450 F2CF72 3C58A0 F2CF72, C24F45 4F5468 F5DDA8 A33B3B F2CF72, "
        "5C9E5A 80603F EDDC9E 467F4F EDDC9E, E0A840 56677F FAF0D2 B5533C FAF0D2, "
        "8B5FB3 4C4660 F0CB6B 694494 F0CB6B, 3FA39B 8A7358 F7E6BE 2F7F85 F7E6BE, "
        "E08A94 6E5A72 FFF1E0 BD5F78 FFF1E0, 48567F A3906E DB7F52 C2574A F0D9A8, "
        "C9733F 4F6B58 F5E2B0 587F5C F5E2B0, 8FB8D9 5A6285 FFFFFF 5A7FB8 FFFFFF",
    ),
}

_NAMES: dict[str, Json] = {
    "women": {"gender": "female", "given": "Ada Bess Clover Edith Hazel Ivy Maud Nell Posy Tilda"},
    "men": {"gender": "male", "given": "Alden Bram Col Edwin Giles Hob Jasper Ned Osric Wat"},
    "families": {"family": "Ashby Barley Cobb Dray Fenn Hatch Marsh Pike Thatcher Wick"},
    "highland": {"culture": "highland", "family": "Brae Cairn Corrie Fell Heather Tor"},
    "coast": {"culture": "coast", "family": "Cove Gull Keel Saltby Shingle Tern"},
    "elf_women": {"race": "elf", "gender": "female", "given": "Aelith Ilwen Liriel Naeva Sylune"},
    "elf_men": {"race": "elf", "gender": "male", "given": "Caelir Erevan Ithil Lorien Thalen"},
    "elf_families": {"race": "elf", "family": "Dawnmere Fernshade Mistbough Starling"},
    "foxes": {"race": "fox", "given": "Ember Flick Rusk Sorrel Tansy", "family": "Brush Quickpaw"},
}


def _choices(palette: str) -> list[Json]:
    _, channels, choices = _PALETTES[palette]
    return [
        {name: f"#{value}" for name, value in zip(channels.split(), choice.split(), strict=True)}
        for choice in choices.split(",")
    ]


def _complexions() -> list[Json]:
    """Each skin with every hair that stands out from it."""
    return [
        skin | hair
        for skin in _choices("skin")
        for hair in _choices("hair")
        if math.dist(bytes.fromhex(skin["skin"][1:]), bytes.fromhex(hair["hair_base"][1:])) > 65
    ]


def _palette(*places: int) -> Json:
    """The choices at `places` of the palettes for skin, hair, eyes and clothes."""
    palette: Json = {}
    for name, place in zip(("skin", "hair", "eyes", "clothes"), places, strict=True):
        palette |= _choices(name)[place]
    return palette


def _parts(paths: str) -> Json:
    """Each `slot/name`, `slot/name@style` or `slot/none` as a preset states it."""
    parts: Json = {}
    for word in paths.split():
        path, _, style = word.partition("@")
        slot, name = path.split("/")
        part = name if name == "none" else f"{NAMESPACE}:{path}"
        parts[slot] = {"part": part, "style": style} if style else part
    return parts


def _outfit(name: str, paths: str, *changes: tuple[str, float, str], **more: object) -> Json:
    keys = ("attribute", "value", "operation")
    attributes = [dict(zip(keys, change, strict=True)) for change in changes]
    return {"id": name, **more, "parts": _parts(paths), "attributes": attributes}


def _presets() -> dict[str, Json]:
    under = "underwear_top/vest underwear_bottom/drawers"
    man, woman = f"body/man {under}", f"body/woman {under}"
    granted = {"type": "granted"}
    return {
        "guard": {
            "nickname": "Guard",
            "gender": "male",
            "build": {"height": 1.9, "torso_width": 1.08, "arm_thickness": 1.08},
            "palette": _palette(2, 1, 4, 0),
            "parts": _parts(
                f"{man} eyes/keen eyebrows/bushy hair/crop facial_hair/moustache "
                "outfit_top/tunic outfit_bottom/trousers shoes/boots"
            ),
            "outfits": [
                _outfit(
                    "on_duty",
                    "outfit_top/mail head_accessory/helmet",
                    ("armor", 6, "addition"),
                    ("movement_speed", -0.1, "multiply_base"),
                    default=True,
                ),
                _outfit("off_duty", ""),
                _outfit(
                    "captain",
                    "outfit_top/mail back_accessory/cape",
                    ("armor", 8, "addition"),
                    ("max_health", 0.5, "multiply_total"),
                    unlock={"type": "level", "level": 10},
                ),
            ],
        },
        "wizard": {
            "nickname": "Wizard",
            "gender": "male",
            "fixed_gender": True,
            "palette": _palette(1, 5, 0, 4),
            "parts": _parts(
                f"{man} eyes/calm eyebrows/bushy hair/mane facial_hair/flowing "
                "outfit_top/robe shoes/slippers"
            ),
            "outfits": [
                _outfit("abroad", "head_accessory/pointed_hat", default=True),
                _outfit("study", "face_accessory/spectacles neck_accessory/amulet"),
            ],
        },
        "baker": {
            "nickname": "Baker",
            "build": {"height": 1.66, "head_scale": 1.04},
            "face": {"eye_scale": 1.08},
            "palette": _palette(0, 3, 1, 6),
            "parts": _parts(
                f"{woman} body/woman@freckled eyes/bright eyebrows/arched hair/braids "
                "outfit_top/apron outfit_bottom/skirt shoes/clogs head_accessory/toque"
            ),
            "outfits": [
                _outfit("work", "", default=True),
                _outfit(
                    "festival",
                    "outfit_top/dress hair/long head_accessory/wreath shoes/slippers",
                    ("luck", 1, "addition"),
                    unlock=granted,
                ),
            ],
        },
        "ranger": {
            "nickname": "Ranger",
            "origin": "elf",
            "build": {"arm_thickness": 0.92},
            "face": {"eye_tilt": 0.4},
            "palette": _palette(4, 5, 3, 2),
            "parts": _parts(
                f"{woman} eyes/lashed eyebrows/level hair/ponytail trait_ear/pointed "
                "outfit_top/jerkin outfit_bottom/leggings shoes/boots head_accessory/feathered_cap"
            ),
            "outfits": [
                _outfit("summer", "", ("movement_speed", 0.15, "multiply_base"), default=True),
                _outfit(
                    "winter",
                    "outfit_top/knit@cabled neck_accessory/scarf shoes/furs head_accessory/none",
                    ("max_health", 4, "addition"),
                    unlock={"type": "advancement", "id": f"{NAMESPACE}:reach_frostmere"},
                ),
                _outfit("hair_down", "hair/long head_accessory/none", category="hair"),
            ],
        },
        "pedlar": {
            "nickname": "Pedlar",
            "gender": "male",
            "origin": "fox",
            "build": {"height": 1.55, "head_scale": 1.08},
            "palette": _palette(1, 3, 3, 5),
            "parts": _parts(
                f"{man} eyes/round eyebrows/wistful hair/tousled trait_ear/fox "
                "outfit_top/waistcoat outfit_bottom/slops shoes/buckled "
                "back_accessory/pedlars_pack"
            ),
        },
    }


def files() -> dict[str, bytes]:
    """Their files, by path."""
    documents = {f"npc_presets/{name}": preset for name, preset in _presets().items()}
    for name, (races, _, _) in _PALETTES.items():
        listed = _complexions() if name == "hair" else _choices(name)
        documents[f"npc_palettes/{name}"] = {"races": races.split(), "choices": listed}
    for name, table in _NAMES.items():
        lists = {key: table[key].split() for key in ("given", "family") if key in table}
        documents[f"npc_names/{name}"] = table | lists
    made = {f"data/{NAMESPACE}/{path}.json": document(each) for path, each in documents.items()}
    return made | {"wardrobe.toml": _SETTINGS.encode()}
