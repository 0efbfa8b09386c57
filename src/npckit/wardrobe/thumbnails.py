"""Small pictures to choose by."""

from dataclasses import replace

import numpy as np
import PIL.Image

from npckit.core.errors import NpckitError
from npckit.raster.shot import Shot
from npckit.wardrobe.drafts import Draft
from npckit.wardrobe.dressing import dressed
from npckit.wardrobe.dressing.pieces import piece_for
from npckit.wardrobe.model import Appearance, Choice
from npckit.wardrobe.pack import Pack

# Of the figure's height: the least that is shown, so that an eyebrow comes with its face.
_LEAST = 0.36
# Of the figure's height: how far back a part's middle must lie for it to be seen from behind.
_BACK = 0.045
# Degrees from the front, for parts that are worn before and behind.
_FRONT, _BEHIND = -25.0, -150.0


def mannequin(pack: Pack, wearer: Appearance, slot: str, choice: Choice) -> Appearance:
    """`wearer` in the usual build, with only `choice`, what it requires and what all wear."""
    definitions = pack.definitions
    required = definitions.settings.required_slots
    if slot.startswith("underwear"):
        required = frozenset(each for each in required if not each.startswith("outfit"))
    parts = {key: each for key, each in wearer.parts.items() if key in required}
    draft = Draft(Appearance(wearer.gender, parts), parts=((slot, choice),))
    look = draft.completed(pack, slot).appearance(pack)
    known = [part for each in look.parts.values() if (part := definitions.parts.get(each.part))]
    bound = {channel for each in known for channel in each.channels}
    return replace(look, palette={k: v for k, v in wearer.palette.items() if k in bound})


def thumbnail(pack: Pack, look: Appearance, slot: str, *, size: int = 128) -> PIL.Image.Image:
    """A square RGBA close-up of what `look` wears in `slot`. Raises with why that cannot show."""
    resolved = pack.explain(look)
    shown = next((each for each in resolved.shown if each.slot == slot), None)
    if shown is None:
        raise NpckitError(resolved.why(slot))
    character = dressed(pack.definitions.settings, pack.art, resolved, look)
    whole = np.concatenate([mesh.positions for mesh in character.meshes])
    own = piece_for(pack.art, shown).meshes
    points = np.concatenate([mesh.positions for mesh in own]) if own else whole
    height = float(np.ptp(whole[:, 1]))
    # What lies mostly behind the rig's middle, such as a cape or a tail, is seen from there.
    ahead = points[:, 2] * (-1 if character.front == "-Z" else 1)
    is_behind = (ahead.min() + ahead.max()) / 2 < -_BACK * height
    turn = _BEHIND if is_behind else _FRONT
    shot = Shot(character, None, 0, [turn], size=size, width=size, ground=None)
    return shot.detail(points, least=_LEAST * height)
