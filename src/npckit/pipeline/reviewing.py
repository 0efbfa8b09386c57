"""What a person compares in reviewing a clip: two versions of it, and the curves of a joint."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from npckit import checks
from npckit.checks.results import CheckResult, ClipFacts, Gate, Status
from npckit.core import quat
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.sampling import sample
from npckit.formats import as_written
from npckit.motion.finish.repair import RepairOptions
from npckit.pipeline.fixing import KEPT, finish, unmended

Quantity = Literal["rotation", "translation", "scale", "position"]

_WORST_FIRST: tuple[Status, ...] = ("fail", "warn", "pass")
# More than a chart has pixels for.
_MOST_SAMPLES = 2000


def verdict(gates: Iterable[Gate]) -> Status:
    """The worst status among `gates`; `not_measured` only if none of them was."""
    found = {gate.status for gate in gates}
    return next((status for status in _WORST_FIRST if status in found), "not_measured")


@dataclass(frozen=True)
class Version:
    """One `clip` of a `character`, with its gates. `facts` is None if it was not measured."""

    character: Character
    clip: Clip
    gates: tuple[Gate, ...]
    facts: ClipFacts | None

    @classmethod
    def of(cls, character: Character, name: str, result: CheckResult) -> "Version":
        """The clip `name`, as `result` has measured it."""
        gates = tuple(gate for gate in result.gates if gate.clip == name)
        facts = next((facts for facts in result.clips if facts.name == name), None)
        return cls(character, character.clip(name), gates, facts)

    @cached_property
    def alone(self) -> Character:
        """The character with no other clip."""
        return replace(self.character, clips=(self.clip,))


@dataclass(frozen=True)
class Trial:
    """What `fix` makes of one clip: the version `after`, or else the `reason` why there is none."""

    after: Version | None
    reason: str = ""
    refused: bool = False


def try_repair(
    character: Character, name: str, *, limits: Mapping[str, float] | None = None
) -> Trial:
    """Repair the clip `name` in memory, and measure it as it would be written."""
    fixed = finish(character, {name: RepairOptions()}, limits)
    if refusal := next((gate for gate in unmended(fixed) if gate.clip == name), None):
        return Trial(None, refusal.message, refused=True)
    if kept := next((n for n in fixed.notes if (n.id, n.where) == (KEPT, name)), None):
        return Trial(None, kept.message, refused=True)
    if fixed.clip(name).edits == character.clip(name).edits:
        return Trial(None, f'Repair finds nothing to change in "{name}".')
    written = as_written(replace(fixed, clips=(fixed.clip(name),)))
    return Trial(Version.of(written, name, checks.check(written, limits=limits)))


def joint_curves(
    character: Character, clip: Clip, joint: str, quantity: Quantity
) -> tuple[Array, Array]:
    """Seconds [F], and x, y and z [F, 3] of `joint` over `clip`.

    `rotation` is the turn from rest about the joint's own axes, as a rotation vector in degrees.
    `translation` and `scale` are in its parent's space, `position` in model space; metres.
    """
    skeleton = character.skeleton
    index = skeleton.index(joint)
    times = np.linspace(0, clip.duration, min(len(clip.even_times()), _MOST_SAMPLES))
    poses = sample(skeleton, clip, times)
    if quantity == "position":
        return times, skeleton.model_matrices(poses)[:, index, :3, 3]
    if quantity != "rotation":
        return times, (poses.scales if quantity == "scale" else poses.translations)[:, index]
    turns = quat.multiply(quat.inverse(skeleton.rest.rotations[index]), poses.rotations[:, index])
    # Not the short way round, which would show a jump wherever a turn passes 180 degrees.
    turns = quat.continuous(np.concatenate([[quat.IDENTITY], turns]))[1:]
    sines = np.linalg.norm(turns[:, :3], axis=1, keepdims=True)
    angles = 2 * np.arctan2(sines, turns[:, 3:])
    return times, np.degrees(turns[:, :3] / np.maximum(sines, 1e-12) * angles)
