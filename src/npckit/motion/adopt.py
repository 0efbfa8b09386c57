"""Giving one character the clips of another: copied where the rigs agree, else retargeted."""

import logging
from collections.abc import Iterable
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
from npckit.motion.copy import copy_clip, copy_obstacle, lost_joints, respelled
from npckit.motion.morphs import lost_morphs
from npckit.motion.retarget import Retargeter

# Scales and morph weights that vary by less than this are not missed.
_SLIGHT = 0.05
_MOST_TAKES_NAMED = 3


class Adoption:
    """Brings clips from `source` to `target`, matching their bodies once, and only if needed."""

    def __init__(self, source: Character, target: Character) -> None:
        self._source, self._target = source, target
        self._twin = replace(source, skeleton=respelled(source.skeleton, target.skeleton))
        self._retargeter: Retargeter | None = None
        self._notes: list[Note] = []
        # By kind of motion, then by joint or morph: the takes that lost it.
        self._losses: dict[str, dict[str, list[str]]] = {}

    @property
    def notes(self) -> list[Note]:
        """What was guessed or lost in the clips adopted so far."""
        notes, source = list(self._notes), self._source.name
        for kind, lost in self._losses.items():
            takes = list(dict.fromkeys(take for each in lost.values() for take in each))
            more = len(takes) - _MOST_TAKES_NAMED
            where = _quoted(takes[:_MOST_TAKES_NAMED]) + f" and {more} more" * (more > 0)
            message = (
                f"{where} of {source}: {self._target.name} does not get the {kind} {_quoted(lost)}"
            )
            notes.append(Note("dropped", message, where=source))
        return notes

    def adopt(self, clip: Clip) -> Clip:
        """Copy or retarget `clip` of the source for the target."""
        source, target, spelt = self._source, self._target, self._respelled(clip)
        if obstacle := copy_obstacle(self._twin, spelt, target):
            adopted = self._retargeted(clip, obstacle)
        else:
            if self._twin.skeleton is not source.skeleton:
                same = f"the rig of {source.name} is the model's, but for the prefix of its names"
                self._notes.append(Note("bone_map", same, "guess", where=source.name))
            adopted = copy_clip(self._twin, spelt, target)
            self._lose(clip, "motion of", lost_joints(self._twin, spelt, target))
        self._lose(clip, "morphs", lost_morphs(source, clip, target, _SLIGHT))
        return adopted

    def _retargeted(self, clip: Clip, obstacle: str) -> Clip:
        source, target = self._source, self._target
        if self._retargeter is None:
            self._retargeter = Retargeter(source, target, exact_if_congruent=True)
            bone_map = self._retargeter.bone_map
            message = (
                f"the rig of {source.name} differs ({obstacle}), so its clips are retargeted "
                f"onto {len(bone_map)} joints; `roles` in a recipe overrides the bone map"
            )
            self._notes.append(Note("bone_map", message, "guess", where=source.name))
            pairs = ", ".join(f"{theirs} > {ours}" for ours, theirs in bone_map.items())
            message = f"the bone map of {source.name}: {pairs}"
            self._notes.append(Note("bone_pairs", message, "info", where=source.name))
        logging.getLogger("npckit").info("retargeting %s", clip.name)
        supported = replace(clip, support=clip.support or self._support(clip))
        remade, losses = self._retargeter.retarget_with_losses(supported)
        take = f'the take "{clip.name}" of {source.name}'
        if guesses := remade.edits[len(clip.edits) + 1 :]:
            message = f"{take} is taken for a capture, and was {' and '.join(guesses)}"
            self._notes.append(Note("capture", message, "guess", where=source.name))
        if reason := fault(remade.fidelity):
            message = f"{take} does not suit {target.name}, and fails `fidelity`: to fit, {reason}"
            self._notes.append(Note("fidelity", message, where=source.name))
        scales = (channel for channel in clip.channels if channel.path == "scale")
        losses["scale keys"] = [
            c.target for c in scales if np.ptp(c.values, axis=0).max() > _SLIGHT
        ]
        for kind, names in losses.items():
            self._lose(clip, f"{kind} of", names)
        return replace(remade, origin="retargeted")

    def _lose(self, clip: Clip, kind: str, names: Iterable[str]) -> None:
        for name in names:
            self._losses.setdefault(kind, {}).setdefault(name, []).append(clip.name)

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


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
