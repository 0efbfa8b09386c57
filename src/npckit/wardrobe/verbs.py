"""What `npckit wardrobe dress` and `npckit wardrobe citizens` do."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Unpack
from uuid import UUID, uuid5

from npckit.core.character import Character
from npckit.core.errors import NpckitError
from npckit.wardrobe import generation
from npckit.wardrobe.choosing import known_id
from npckit.wardrobe.folders import refuse_inside
from npckit.wardrobe.identity import Identity, Traits
from npckit.wardrobe.losses import rejections
from npckit.wardrobe.model import Appearance
from npckit.wardrobe.npc import Npc
from npckit.wardrobe.pack import Pack, PathLike, opened

# Every seed's town depends on this, so it can never change.
_TOWNS = UUID("6f1d3c52-8a47-4be0-9d15-c07e2b94a3f8")


def dress(
    pack: Pack | PathLike,
    what: str | Appearance | Npc,
    output: PathLike | None = None,
    *,
    outfit: str | None = None,
    preset: str | None = None,
    type_id: str | None = None,
    armor: Iterable[str] = (),
) -> Character:
    """A preset, an appearance or an NPC as an ordinary character: tinted, merged, in one atlas.

    Args:
        output: a GLB to write it to.
        outfit: by default the one that an NPC wears, or a preset's starting one.
        preset: whose outfit that is, where `what` has no preset or should borrow another's.
        type_id: the NPC type whose own clips override the base ones; by default that of `what`.
        armor: the pieces that the host draws, such as `chest`, under which parts are left out.
    """
    # Here, since one who only generates citizens needs no atlas packer.
    from npckit.rigging.saving import save
    from npckit.wardrobe.animation import clips_for
    from npckit.wardrobe.dressing import dressed

    pack = opened(pack)
    if output is not None:
        refuse_inside(pack.roots, Path(output))
    appearance = pack.appearance(what, outfit=outfit, preset=preset)
    if isinstance(what, Npc):
        type_id = type_id or what.type_id
    elif named := what if isinstance(what, str) else preset:
        type_id = type_id or pack.preset(named).id
    look = pack.explain(appearance, armor=armor)
    if type_id is not None:
        type_id = known_id(pack.definitions, type_id, pack.art.npc_animations)
    clips = clips_for(pack.art, type_id)
    character = dressed(pack.definitions.settings, pack.art, look, appearance, clips)
    character = character.noting(*rejections(pack))
    if output is not None:
        save(character, output)
    return character


def citizens(
    pack: Pack | PathLike,
    count: int,
    output: PathLike | None = None,
    *,
    seed: int | str = 0,
    glb: bool = False,
    **traits: Unpack[Traits],
) -> list[Appearance]:
    """`count` named citizens. A greater count with the same seed starts with the same ones.

    `traits` are those of `Pack.citizen`, and hold for all of them. The folder `output` gets
    `citizens.json`, a sheet of portraits and, with `glb`, a model of each.
    """
    if glb and output is None:
        raise NpckitError("there is no folder for the GLBs", hint="give an output")
    pack, shared = opened(pack), Identity.of(_TOWNS, **traits).traits
    if output is not None:
        refuse_inside(pack.roots, Path(output))
    town = {u: generation.citizen(pack.definitions, u, **shared) for u in _uuids(count, seed)}
    if output is not None:
        from npckit.wardrobe.census import write_census

        write_census(Path(output), town, partial(dress, pack), models=glb)
    return list(town.values())


def _uuids(count: int, seed: int | str) -> list[UUID]:
    """Those of the citizens that `citizens` gives."""
    if not hasattr(count, "__index__") or count < 0:
        raise NpckitError(f"cannot make {count!r} citizens", hint="give a whole number, 0 or more")
    return [uuid5(_TOWNS, f"{seed}/{index}") for index in range(count)]
