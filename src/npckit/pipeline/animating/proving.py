"""Holding new clips to every gate."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from npckit import checks
from npckit.anatomy.infer import body_of, rig_of
from npckit.checks.results import ClipFacts, Gate
from npckit.core.character import Character
from npckit.core.clip import GAITS
from npckit.formats.registry import as_written
from npckit.pipeline.checking import with_facts, with_reading

# `sink` does not judge a `free` clip. This does, unless the clip is excused it.
BURIED = "buried"
# Of the height, or of that fraction of the length of a flat body. Artists' deaths come near it.
_DEEPEST, _FLAT = 0.1, 0.25
_GAITS = ("Walk", "Trot", "Run")


def proven(
    stage: Character, excused: Mapping[str, Collection[str]], limits: Mapping[str, float]
) -> tuple[Character, dict[str, dict[str, str]]]:
    """Check the clips that `excused` names. Returns `stage`, and each one's faults by id.

    A warning counts as a failure, unless it is from one of that clip's `excused` gates.
    """
    names = list(excused)
    # As they will be delivered, so that the proof is of those very clips.
    stage = replace(
        stage, clips=tuple(with_reading(stage, c) if c.name in excused else c for c in stage.clips)
    )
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
        if BURIED not in excused[facts.name] and (depth := _burial(stage, facts, result.height)):
            faults[facts.name][BURIED] = f"it goes {depth:.2f} m into the ground"
    return with_facts(stage, result), faults


def _figures(gate: Gate) -> str:
    if gate.value is None:
        return f"`{gate.id}`: {gate.fault}"
    return f"`{gate.id}` {gate.figure(gate.value)} (limit {gate.figure(gate.limit)})"


def _burial(stage: Character, facts: ClipFacts, height: float) -> float:
    """Measure in metres how deep the body goes, if that is too deep. A hat or antlers may."""
    low, high = facts.bounds
    most = _DEEPEST * max(height, _FLAT * float(np.subtract(high, low).max()))
    if -low[1] <= most:
        return 0.0
    body = body_of(stage)
    depths = body.surface.scan(stage.clip(facts.name), facts.times).depths
    head = [] if body.rig.head is None else body.rig.below(body.rig.head)
    depth = -float(np.delete(depths, body.owned(head)).min(initial=0))
    return depth if depth > most else 0.0
