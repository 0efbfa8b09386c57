"""`render`: a picture of a character, in a file."""

import logging
import os
from pathlib import Path
from typing import Any

from npckit import raster
from npckit.anatomy.kinds import idle_clip
from npckit.checks import check
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import NpckitError
from npckit.pipeline.files import Source, as_character, check_output
from npckit.pipeline.scenes import actors
from npckit.runtime import Crowd, World
from npckit.storage.atomic import write_bytes
from npckit.storage.files import recording


def render(
    source: Source | Crowd | World,
    output: str | os.PathLike[str],
    *,
    clip: str | None = None,
    portrait: bool = False,
    view: raster.View | None = None,
    size: int | None = None,
    skeleton: bool = False,
) -> Path:
    """Draw `source` into `output`, whose suffix chooses the picture, and return that path.

    A .png is a turnaround or, with a `clip`, its contact sheet. A .webp or .gif is a turntable or,
    with a `clip`, that clip playing. The floor moves under a walk in place. A crowd or a world is
    drawn as it stands, with its props and display state, into a .png or .webp.

    Args:
        portrait: instead, the figure on a transparent ground, 256 by 320, as .png or .webp.
        view: `front`, `three-quarter`, `side` or `back`. It cuts a turnaround to that one view.
        size: the height of one view, in pixels.
        skeleton: draw the bones over the meshes.
    """
    path = Path(output)
    suffix = path.suffix.lower()
    if isinstance(source, Crowd | World):
        if suffix not in (".png", ".webp") or clip is not None or portrait or skeleton:
            hint = "end the name in .png or .webp, and give only `view` and `size`"
            raise NpckitError("a crowd is drawn as one still picture", file=path, hint=hint)
        everyone = actors(source.crowds if isinstance(source, World) else [source])
        picture = raster.scene(
            everyone, view=view or "three-quarter", size=600 if size is None else size
        )
        write_bytes(path, raster.encoded(picture, "PNG" if suffix == ".png" else "WEBP"))
        return path
    if suffix not in ((".png", ".webp") if portrait else (".png", ".webp", ".gif")):
        raise NpckitError(
            f"npckit does not write this kind of {'portrait' if portrait else 'picture'}",
            file=path,
            hint=f"end the name in {'.png or .webp' if portrait else '.png, .webp or .gif'}",
        )
    if portrait and skeleton:
        raise NpckitError("a portrait cannot show the skeleton", hint="ask for one or the other")
    with recording() as reads:  # the model's own textures are inputs too
        character = as_character(source)
    check_output(path, character, *reads)
    if not raster.is_drawable(character):
        raise NpckitError(
            "there is nothing to draw: no mesh and no bone",
            file=character.source,
            hint="render the file that holds the model",
        )
    chosen = None if clip is None else character.clip(clip)
    given = {"view": view, "size": size, "skeleton": skeleton or None}
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    logging.getLogger("npckit").info("drawing %s", path.name)
    if portrait:
        picture = raster.portrait(character, chosen, **options)
        data = raster.encoded(picture, "PNG" if suffix == ".png" else "WEBP")
    elif suffix == ".png":
        data = _png(character, chosen, options)
    else:
        film = _film(character, chosen, options)
        data = film.gif() if suffix == ".gif" else film.webp()
    write_bytes(path, data)
    return path


def _png(character: Character, clip: Clip | None, options: dict[str, Any]) -> bytes:
    if clip is not None:
        _, ground = _playback(character, clip)
        picture = raster.contact_sheet(character, clip, ground=ground, **options)
    elif "view" in options:
        picture = raster.still(character, idle_clip(character), **options)
    else:
        picture = raster.turnaround(character, **options)
    return raster.encoded(picture, "PNG")


def _film(character: Character, clip: Clip | None, options: dict[str, Any]) -> raster.Film:
    if clip is None:
        return raster.turntable(character, **options)
    loop, ground = _playback(character, clip)
    return raster.film(character, clip, loop=loop, ground=ground, **options)


def _playback(character: Character, clip: Clip) -> tuple[bool, tuple[float, float]]:
    """Whether `clip` loops, and the floor's velocity, just as the gates take them."""
    for facts in check(character, clips=[clip.name]).clips:
        return facts.loop, facts.ground
    return bool(clip.loop), (0.0, 0.0)
