"""Artists' clips for `npckit.animate`: what there is, and fetching it.

from npckit import library

for pack in library.list("wolf.glb"):
    print(pack.name, pack.license, [take.name for take in pack.takes])
"""

import builtins
from dataclasses import replace

from npckit.motion.library.index import PACKS, ClipPack, Take
from npckit.motion.library.own import MODEL, own_packs
from npckit.motion.library.store import fetch
from npckit.pipeline.animating.shelf import Shelf
from npckit.pipeline.animating.verb import Folders, as_creature, as_folders
from npckit.pipeline.files import Source, as_character
from npckit.pipeline.rig_verb import Rigging

__all__ = ["ClipPack", "Take", "fetch", "list"]


def list(
    model: Source | None = None,
    *,
    library: Folders = (),
) -> builtins.list[ClipPack]:
    """The packs with their takes: all, or those that suit `model`, the best first.

    It downloads nothing. A bare mesh is rigged to learn what body it has.

    Args:
        library: folders of the user's own clips, each file of which is a pack.
    """
    if model is None:
        return [*own_packs(as_folders(library)), *PACKS.values()]
    creature = as_creature(as_character(model), Rigging())
    shelf = Shelf(creature, as_folders(library), offline=True)
    suited = [take for take in shelf.suited() if take.pack != MODEL]
    return [
        replace(shelf.packs[name], takes=tuple(take for take in suited if take.pack == name))
        for name in dict.fromkeys(take.pack for take in suited)
    ]
