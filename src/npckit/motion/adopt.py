"""Giving one character the clips of another: copied where the rigs agree, else retargeted."""

import logging
from dataclasses import replace

from npckit.core.character import Character, Note
from npckit.core.clip import Clip
from npckit.motion.copy import copy_clip, copy_obstacle
from npckit.motion.retarget import Retargeter


class Adoption:
    """Brings clips from `source` to `target`, matching their bodies once, and only if needed."""

    def __init__(self, source: Character, target: Character) -> None:
        self._source, self._target = source, target
        self._retargeter: Retargeter | None = None
        self.notes: list[Note] = []

    def adopt(self, clip: Clip) -> Clip:
        """`clip` of the source, for the target. `notes` gains the bone map if one was guessed."""
        source, target = self._source, self._target
        obstacle = copy_obstacle(source, clip, target)
        if obstacle is None:
            return copy_clip(source, clip, target)
        if self._retargeter is None:
            self._retargeter = Retargeter(source, target)
            pairs = ", ".join(
                f"{theirs} > {ours}" for ours, theirs in self._retargeter.bone_map.items()
            )
            message = (
                f"the rig of {source.name} differs ({obstacle}), so its clips are retargeted: "
                f"{pairs}; `roles` in a recipe overrides this"
            )
            self.notes.append(Note("bone_map", message, "guess", where=source.name))
        logging.getLogger("npckit").info("retargeting %s", clip.name)
        return replace(self._retargeter.retarget(clip), origin="retargeted")
