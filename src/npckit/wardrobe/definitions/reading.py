"""All of a pack's definitions. A faulty file is noted and left out, and the rest are read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from npckit.core.errors import did_you_mean
from npckit.storage.files import record_names, resolve
from npckit.wardrobe.definitions.catalogue import read_parts
from npckit.wardrobe.definitions.chains import link
from npckit.wardrobe.definitions.fields import Faults
from npckit.wardrobe.definitions.layout import Source, sources
from npckit.wardrobe.definitions.presets import read_preset
from npckit.wardrobe.definitions.settings import read_settings
from npckit.wardrobe.definitions.tables import read_names, read_swatches
from npckit.wardrobe.model import Definitions

_T = TypeVar("_T")


def read_definitions(roots: Sequence[Path]) -> Definitions:
    """The pack in `roots`, later over earlier. Only a missing pack or bad settings raise."""
    settings, faults = read_settings(roots), Faults()
    for root in roots:
        record_names(resolve(root, "data"))
    entries = sources(roots, "humanoid_parts", faults)
    parts, chains = link(read_parts(entries, settings, faults), faults)
    pack = Definitions(settings, parts, chains, {})
    channels = {*settings.palette, *(c for part in parts.values() for c in part.channels if c)}

    def each(folder: str, kind: str, read: Callable[[Source, Faults], _T]) -> dict[Source, _T]:
        found = {}
        for source in sources(roots, folder, faults):
            with faults.rejecting(kind, source.file):
                found[source] = read(source, faults)
        return found

    def note_unused(source: Source, palettes: Iterable[Mapping[str, int]]) -> None:
        for channel in sorted(set().union(*palettes) - channels):
            message = f'no slot or part is tinted by "{channel}"'
            remedy = did_you_mean(channel, sorted(channels))
            faults.warn("unknown_channel", source.file, message, remedy)

    presets = {}
    read = partial(read_preset, pack)
    for folder in ("humanoid_presets", "npc_presets"):  # an NPC's wins over a player's of its id
        for source, preset in each(folder, "bad_preset", read).items():
            note_unused(source, [preset.base.palette])
            presets[preset.id] = preset
    swatches = each("npc_palettes", "bad_palette", read_swatches)
    for source, palette in swatches.items():
        note_unused(source, palette.choices)
    names = each("npc_names", "bad_names", read_names)
    return replace(
        pack,
        presets=dict(sorted(presets.items(), key=lambda item: (item[1].sort, item[0]))),
        swatches=tuple(swatches.values()),
        names=tuple(names.values()),
        # A fault in a base is met once for each file that extends it.
        findings=tuple(dict.fromkeys(faults.found)),
    )
