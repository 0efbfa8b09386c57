"""From crowds to what the rasteriser takes."""

from collections.abc import Iterable

import numpy as np

from npckit.core.arrays import Array
from npckit.core.mesh import Mesh
from npckit.raster.scenes import Actor, Color
from npckit.runtime import Crowd
from npckit.runtime.world.draw_items import draw_items


def actors(crowds: Iterable[Crowd]) -> list[Actor]:
    """Everyone in `crowds`, as the last step left them."""
    found = []
    for crowd in crowds:
        living, display = np.flatnonzero(crowd.alive).tolist(), crowd.display
        props: dict[int, tuple[Mesh, ...]] = dict.fromkeys(living, ())
        for part, who in draw_items(crowd).items():
            meshes = () if part.socket is None else part.meshes()
            for character in who.tolist():
                props[character] += meshes
        found += [
            Actor(
                crowd.appearances[crowd.appearance[character]],
                props[character],
                np.concatenate([crowd.matrices[character], placement[None]]),
                float(display.alpha[character] * display.visible[character]),
                float(display.highlight[character]),
                _color(display.outline[character]),
                _color(display.tint[character]),
            )
            for character, placement in zip(living, crowd.placements(), strict=True)
        ]
    return found


def _color(row: Array) -> Color | None:
    return tuple(row[:3].tolist()) if row[3] else None
