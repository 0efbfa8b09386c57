"""What a page is sent to draw the playground.

A frame is a uint32 length, that many bytes of JSON, and then float32 rows of four. Each character
has `_HEAD` rows: position and heading; visible, alpha, highlight and whether it is fallen; its
outline. Three follow for each joint, as `Crowd.matrices` has them, and three for its placement.
The IK's lines come last.
"""

import json
import struct
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.formats.gltf import encode
from npckit.studio.playground import terrain
from npckit.studio.playground.casting import model_of
from npckit.studio.playground.simulation import Playground
from npckit.studio.playground.squad import Squad

_HEAD = 3
_LINES = ("ray", "normal", "bone")
_models: WeakKeyDictionary[Character, bytes] = WeakKeyDictionary()


class Watcher:
    """One page's view. The JSON has `scene` in its first frame, and when the crowds change."""

    def __init__(self, playground: Playground) -> None:
        self.playground = playground
        self._shown: tuple[Squad, ...] | None = None

    def frame(self, *, lines: bool = False) -> bytes:
        """Step up to the present, and pack it."""
        playground = self.playground
        with playground.lock:
            playground.advance()
            squads, target = playground.squads, playground.target
            arrays = [_rows(squad) for squad in squads]
            header: dict[str, Any] = {
                "time": playground.time,
                "target": None if target is None else target.tolist(),
                "rows": sum(array.size for array in arrays) // 4,
                "lines": {},
            }
            found = [s.crowd.ik.lines(who=s.crowd.display.visible) for s in squads if lines]
        for kind in _LINES if found else ():
            arrays.append(np.concatenate([each[kind] for each in found]))
            header["lines"][kind] = len(arrays[-1])
        if squads != self._shown:
            header["scene"], self._shown = self._scene(squads), squads
        text = json.dumps(header).encode()
        text += b" " * (-len(text) % 4)
        numbers = (array.astype("<f4").tobytes() for array in arrays)
        return b"".join([struct.pack("<I", len(text)), text, *numbers])

    def _scene(self, squads: tuple[Squad, ...]) -> dict[str, Any]:
        publish, characters, row = self.playground.workspace.publish, [], 0
        for squad in squads:
            crowd, joints = squad.crowd, len(squad.crowd.skeleton)
            for appearance in crowd.appearances:
                if appearance not in _models:
                    _models[appearance] = model_of(appearance, joints)
            urls = [publish(_models[appearance], ".glb") for appearance in crowd.appearances]
            for look, index in zip(squad.looks, crowd.appearance, strict=True):
                sizes = {"height": look.height, "radius": look.radius}
                guard = squad.behavior is not None
                characters.append({"model": urls[index], "row": row, "guard": guard, **sizes})
                row += _HEAD + 3 * (joints + 1)
        bounds = terrain.BOUNDS.tolist()
        return {"terrain": publish(_scenery(), ".glb"), "bounds": bounds, "characters": characters}


@cache
def _scenery() -> bytes:
    return encode(terrain.scenery())


def _rows(squad: Squad) -> Array:
    """[character, row, 4]."""
    crowd, shown = squad.crowd, squad.crowd.display
    head = [
        np.column_stack([crowd.positions, crowd.headings]),
        np.column_stack([shown.visible, shown.alpha, shown.highlight, squad.fallen()]),
        shown.outline,
    ]
    joints = crowd.matrices.reshape(len(crowd), -1, 4)
    return np.concatenate([np.stack(head, axis=1), joints, crowd.placements()], axis=1)
