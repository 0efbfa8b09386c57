"""Giving new clips their last touches, and holding them to every gate."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from npckit import checks
from npckit.checks.body import SKIN_GATES
from npckit.checks.results import ClipFacts, Gate
from npckit.core.character import Character
from npckit.formats.registry import as_written
from npckit.motion.events import with_events
from npckit.motion.springs import with_springs
from npckit.pipeline.checking import with_facts

# The kinds that a clip of each role may be read as.
_KINDS = {"Walk": ("walk", "run"), "Trot": ("walk", "run"), "Run": ("walk", "run")}


def proven(
    stage: Character, names: Collection[str], limits: Mapping[str, float], *, own: Collection[str]
) -> tuple[Character, dict[str, str]]:
    """Finish the clips of `stage` called `names`. Returns it, and why each that fails does.

    Warnings count too, except on the model's `own` takes.
    """
    stage = with_events(with_springs(stage, names), names)
    needed = tuple(clip for clip in stage.clips if clip.name in {*names, "Idle"})
    result = checks.check(
        as_written(replace(stage, clips=needed)), clips=names, strict=True, limits=limits
    )
    faults: dict[str, list[str]] = {}
    for gate in result.failures:
        if gate.clip and not _is_excused(stage, gate, own):
            faults.setdefault(gate.clip, []).append(_figures(gate))
    for facts in result.clips:
        if misread := _misread(facts):
            faults.setdefault(facts.name, []).append(misread)
    return with_facts(stage, result), {name: ", ".join(found) for name, found in faults.items()}


def _is_excused(stage: Character, gate: Gate, own: Collection[str]) -> bool:
    """Tell whether a miss is the artist's: of their own pose, or of a skin that any clip tears."""
    if stage.rig_origin != "authored":
        return False
    return gate.id == "tear" or (
        gate.clip in own and gate.id in (*SKIN_GATES, "penetration", "balance")
    )


def _figures(gate: Gate) -> str:
    if gate.value is None:
        return f"`{gate.id}`: {gate.fault}"
    return f"`{gate.id}` {gate.figure(gate.value)} (limit {gate.figure(gate.limit)})"


def _misread(facts: ClipFacts) -> str | None:
    if facts.name in _KINDS and not (facts.kind in _KINDS[facts.name] and facts.loop):
        return "it is no looping gait on this body"
    return None
