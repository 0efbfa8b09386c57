"""A small town whose guard has an outfit for each rule of presets."""

from support.packs import PackFolder


def more(attribute, value, operation="addition"):
    return {"attribute": attribute, "value": value, "operation": operation}


BASE = {
    "body": "plain",
    "hair": "short",
    "outfit_top": "shirt",
    "outfit_bottom": "trousers",
    "shoes": "boots",
}
OUTFITS = [
    {"id": "duty", "default": True},
    {"id": "Gala Night", "sort": 1, "parts": {"outfit_top": {"part": "gown", "style": "red"}}},
    {
        "id": "plate",
        "unlock": {"type": "granted"},
        "parts": {"outfit_top": "mail", "hair": "none"},
        "attributes": [more("minecraft:generic.max_health", 10), more("armor", 4)],
    },
    {"id": "veteran", "unlock": {"type": "level", "level": 10}, "parts": {"body": "scarred"}},
    {"id": "hero", "unlock": {"type": "advancement", "id": "minecraft:end/dragon"}},
    {"id": "sworn", "unlock": {"type": "progression", "id": "watch", "node": "oath", "level": 2}},
    {"id": "ghost", "unlock": {"type": "locked"}, "parts": {"shoes": "none"}},
]


def write_guard(folder, outfits=OUTFITS, **fields):
    return folder.preset("watch/guard", **{"parts": BASE, "outfits": outfits, **fields})


def write_town(root):
    """The gown is a chain of top and bottom; the mail, of top and gloves."""
    folder = PackFolder(root)
    folder.part("body/plain", default_for="any")
    for part in ("body/scarred", "eyes/round", "outfit_top/shirt", "outfit_bottom/trousers"):
        folder.part(part)
    folder.part("shoes/boots")
    folder.part("hair/short", styles=["default", "wavy"], default_for="male")
    folder.part("hair/braid", gender="female", gender_locked=True, default_for="any")
    folder.part("trait_ear/pointed", origins=["elf"])
    folder.part("head_accessory/helm", hides_slots=["hair"])
    for part in ("outfit_top/gown", "outfit_bottom/gown"):
        folder.part(part, chain="gown", styles=["default", "red"])
    for part in ("outfit_top/mail", "gloves/mail"):
        folder.part(part, chain="mail")
    folder.palette("hair", [{"hair_base": 0x101010 * n} for n in range(1, 15)])
    folder.names("folk", [f"Name{n}" for n in range(200)])
    write_guard(folder)
    return folder


def names(appearance):
    return {slot: choice.part.rpartition("/")[2] for slot, choice in appearance.parts.items()}
