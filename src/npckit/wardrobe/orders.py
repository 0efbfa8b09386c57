"""One NPC dressed as a person describes it, by ids, files and colours."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.core.names import listed
from npckit.wardrobe.census import read_appearance
from npckit.wardrobe.pack import Pack
from npckit.wardrobe.verbs import dress


def dress_to_order(
    pack: Pack,
    output: Path,
    *,
    preset: str | None,
    outfit: str | None,
    saved: Path | None,
    index: int | None,
    parts: Iterable[tuple[str, str | None]],
    colors: Mapping[str, str],
    armor: Iterable[str],
) -> Character:
    """As `dress`, with `parts` (each an id and a style) and `colors` over the outfit.

    The look is the one in the file `saved`, at `index` if that holds a town, or else the preset's.
    """
    what = read_appearance(saved, index) if saved else preset
    if what is None:
        known = listed(pack.presets, 12) or "none"
        hint = f"give --appearance FILE, or a preset; the pack has {known}"
        raise NpckitError("nobody is named to be dressed", file=pack.roots[0], hint=hint)
    if index is not None and not saved:
        hint = "also give --appearance citizens.json, or leave the index out"
        raise NpckitError("an index chooses among the citizens of a file", hint=hint)
    shown = pack.appearance(what, outfit=outfit, preset=preset)
    for part, style in parts:
        shown = pack.wear(shown, part, style=style)
    type_id = pack.preset(preset).id if preset else None
    return dress(pack, pack.paint(shown, **colors), output, type_id=type_id, armor=armor)
