"""The five people of a pottery shop, built from the corpus: two Mages, two Rogues and a Ranger."""

import json

import npckit

PEOPLE = {
    "cafe": ("Ranger", ["Ranger_Quiver"], "#8fa9bf"),
    "collector": ("Mage", ["Mage_Hat"], "#d9a08f"),
    "florist": ("Rogue", [], "#9caf88"),
    "owner": ("Mage", ["Mage_Hat"], "#f0e3c8"),
    "student": ("Rogue", [], "#e0ac4f"),
}
CARRY = (0, 0.86, 0.36)
_CLIPS = {
    "Idle": ("General", "Idle_A", True),
    "Interact": ("General", "Interact", False),
    "Walk": ("MovementBasic", "Walking_A", True),
    "Run": ("MovementBasic", "Running_A", True),
    "Wave": ("Simulation", "Waving", False),
}


def build_shop(corpus, folder):
    """Returns the folder of the builds."""
    kit = corpus / "kaykit"
    clips = {
        name: {"file": f"{kit}/animations/Rig_Medium_{file}.glb", "take": take, "loop": loop}
        for name, (file, take, loop) in _CLIPS.items()
    }
    for name, (model, drop, color) in PEOPLE.items():
        recipe = {
            "finish": False,
            "model": {"file": f"{kit}/characters/{model}.glb", "drop": drop, "height": 1.8},
            "clips": clips,
            "tint": {"color": color, "keep": ["*_Head"]},
            "sockets": {"carry": {"position": CARRY}, "hand": {"joint": "handslot.r"}},
        }
        (folder / f"{name}.json").write_text(json.dumps(recipe), encoding="utf-8")
    assert npckit.build(sorted(folder.glob("*.json")), folder / "out").passed
    return folder / "out"
