"""Giving one character the clips of another: copied where the rigs agree, else retargeted."""

import logging
from dataclasses import replace
from functools import cached_property

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.classify import read_clip
from npckit.anatomy.contact import Contact
from npckit.anatomy.infer import body_of
from npckit.core.character import Character, Note
from npckit.core.clip import Clip, Support
from npckit.core.fidelity import fault
from npckit.motion.copy import copy_clip, copy_obstacle, respelled
from npckit.motion.retarget import Retargeter

# Scales and morph weights that vary by less than this are not missed.
_SLIGHT = 0.05


class Adoption:
    """Brings clips from `source` to `target`, matching their bodies once, and only if needed."""

    def __init__(self, source: Character, target: Character) -> None:
        self._source, self._target = source, target
        self._twin = replace(source, skeleton=respelled(source.skeleton, target.skeleton))
        self._retargeter: Retargeter | None = None
        self.notes: list[Note] = []

    def adopt(self, clip: Clip) -> Clip:
        """`clip` of the source, for the target. `notes` gains what was guessed or lost."""
        source, target = self._source, self._target
        spelt = self._respelled(clip)
        obstacle = copy_obstacle(self._twin, spelt, target)
        if obstacle is None:
            if self._twin.skeleton is not source.skeleton:
                message = (
                    f"the rig of {source.name} is the model's, but for the prefix of its names"
                )
                self.notes.append(Note("bone_map", message, "guess", where=source.name))
            return copy_clip(self._twin, spelt, target)
        if self._retargeter is None:
            self._retargeter = Retargeter(source, target)
            bone_map = self._retargeter.bone_map
            message = (
                f"the rig of {source.name} differs ({obstacle}), so its clips are retargeted "
                f"onto {len(bone_map)} joints; `roles` in a recipe overrides the bone map"
            )
            self.notes.append(Note("bone_map", message, "guess", where=source.name))
            pairs = ", ".join(f"{theirs} > {ours}" for ours, theirs in bone_map.items())
            message = f"the bone map of {source.name}: {pairs}"
            self.notes.append(Note("bone_pairs", message, "info", where=source.name))
        logging.getLogger("npckit").info("retargeting %s", clip.name)
        supported = replace(clip, support=clip.support or self._support(clip))
        remade = replace(self._retargeter.retarget(supported), origin="retargeted")
        take = f'the take "{clip.name}" of {source.name}'
        if guesses := remade.edits[len(clip.edits) + 1 :]:
            message = f"{take} is taken for a capture, and was {' and '.join(guesses)}"
            self.notes.append(Note("capture", message, "guess", where=source.name))
        if reason := fault(remade.fidelity):
            message = f"{take} does not suit {target.name}, and fails `fidelity`: to fit, {reason}"
            self.notes.append(Note("fidelity", message, where=source.name))
        for path, what in (("scale", "scale"), ("weights", "morph")):
            keys = (channel.values for channel in clip.channels if channel.path == path)
            if any(np.ptp(values, axis=0).max() > _SLIGHT for values in keys):
                message = f"{take} has {what} keys, which retargeting does not carry over"
                self.notes.append(Note("dropped", message, where=source.name))
        return remade

    def _support(self, clip: Clip) -> Support | None:
        """Read what a clip that does not stand rests on, which other proportions may hide."""
        if not self._source.meshes or clip.kind or clip.layer:
            return None
        reading, _ = read_clip(Contact(self._body, clip))
        return reading.support if reading.support in ("seat", "body", "nothing") else None

    @cached_property
    def _body(self) -> Body:
        return body_of(self._source)

    def _respelled(self, clip: Clip) -> Clip:
        if self._twin.skeleton is self._source.skeleton:
            return clip
        names = dict(zip(self._source.skeleton.names, self._twin.skeleton.names, strict=True))
        channels = (
            c if c.path == "weights" else replace(c, target=names.get(c.target, c.target))
            for c in clip.channels
        )
        return replace(clip, channels=tuple(channels))
