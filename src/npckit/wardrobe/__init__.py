"""Modular characters: part packs, presets, outfits and generated citizens.

    pack = wardrobe.Pack("town")
    npckit.save(wardrobe.dress(pack, "guard", outfit="parade"), "guard.glb")

Each name is imported when it is first used, so that the command line starts at once.
"""

from typing import TYPE_CHECKING

from npckit.core.lazy import on_first_use

if TYPE_CHECKING:
    from npckit.wardrobe.crowds import NpcCrowd
    from npckit.wardrobe.grants import Grants
    from npckit.wardrobe.linting import lint
    from npckit.wardrobe.model import Appearance, Choice
    from npckit.wardrobe.npc import Npc
    from npckit.wardrobe.pack import Pack
    from npckit.wardrobe.players import Player
    from npckit.wardrobe.verbs import citizens, dress

__all__ = [
    "Appearance",
    "Choice",
    "Grants",
    "Npc",
    "NpcCrowd",
    "Pack",
    "Player",
    "citizens",
    "dress",
    "lint",
]

_HOMES = {
    "crowds": ("NpcCrowd",),
    "grants": ("Grants",),
    "linting": ("lint",),
    "model": ("Appearance", "Choice"),
    "npc": ("Npc",),
    "pack": ("Pack",),
    "players": ("Player",),
    "verbs": ("citizens", "dress"),
}

if not TYPE_CHECKING:
    __getattr__, __dir__ = on_first_use(__name__, _HOMES)
