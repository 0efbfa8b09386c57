"""Giving new clips their last touches, and holding them to every gate."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from npckit import checks
from npckit.anatomy.infer import rig_of
from npckit.checks.results import Gate
from npckit.core.character import Character
from npckit.core.clip import GAITS
from npckit.formats.registry import as_written
from npckit.motion.events import with_events
from npckit.motion.springs import with_springs
from npckit.pipeline.checking import with_facts

# `sink` does not judge a `free` clip. This does, unless the clip is excused it.
BURIED = "buried"
# Of the height, or of that fraction of the length of a flat body. Artists' deaths come near it.
_DEEPEST, _FLAT = 0.1, 0.25
_GAITS = ("Walk", "Trot", "Run")


def proven(
    stage: Character, excused: Mapping[str, Collection[str]], limits: Mapping[str, float]
) -> tuple[Character, dict[str, dict[str, str]]]:
    """Finish the clips of `stage` that `excused` names. Returns it, and each one's faults by id.

    A warning counts as a failure, unless it is from one of that clip's `excused` gates.
    """
    names = list(excused)
    stage = with_events(with_springs(stage, names), names)
    needed = tuple(clip for clip in stage.clips if clip.name in {*names, "Idle"})
    result = checks.check(as_written(replace(stage, clips=needed)), clips=names, limits=limits)
    # Any clip tears a skin that its author left loose, and a belly is meant to glide.
    always = {"hitch", "tear", *(() if rig_of(stage).legs else ("slide",))}
    faults: dict[str, dict[str, str]] = {name: {} for name in names}
    for gate in result.gates:
        if gate.clip and (
            gate.status == "fail"
            or (gate.status == "warn" and gate.id not in {*always, *excused[gate.clip]})
        ):
            faults[gate.clip][gate.id] = _figures(gate)
    for facts in result.clips:
        if facts.name in _GAITS and not (facts.kind in GAITS and facts.loop):
            faults[facts.name]["kind"] = "it is no looping gait on this body"
        low, high = facts.bounds
        size = max(result.height, _FLAT * float(np.subtract(high, low).max()))
        if -low[1] > _DEEPEST * size and BURIED not in excused[facts.name]:
            faults[facts.name][BURIED] = f"it goes {-low[1]:.2f} m into the ground"
    return with_facts(stage, result), faults


def _figures(gate: Gate) -> str:
    if gate.value is None:
        return f"`{gate.id}`: {gate.fault}"
    return f"`{gate.id}` {gate.figure(gate.value)} (limit {gate.figure(gate.limit)})"
