"""Fitting a character to an engine that reads fewer weights, and proving it again."""

from collections.abc import Mapping
from dataclasses import replace

from npckit.checks import CheckResult, Gate, check
from npckit.core.character import Character, Note
from npckit.core.names import listed
from npckit.core.weight_fit import fit_weights
from npckit.motion.finish.repair import RepairOptions
from npckit.pipeline.fixing import finish
from npckit.storage.manifest import Manifest

_RANKS = {"pass": 0, "not_measured": 1, "warn": 2, "fail": 3}


def refit(
    character: Character, most: int, limits: Mapping[str, float]
) -> tuple[Character, list[Note]]:
    """Limit `character` to `most` weights a vertex, and run the gates on what that leaves.

    A clip that the fit makes worse is repaired on the new skin. The notes give the fit's error,
    and name each repair and each gate that is still worse. `limits` are those that it was built to.
    """
    fit = fit_weights(character, most)
    if fit is None:
        return character, []
    before, shipped, notes = check(character, limits=limits), fit.character, [fit.note()]
    worse = _worse(before, check(shipped, limits=limits))
    if names := dict.fromkeys(
        (gate.clip for gate in worse if gate.clip), RepairOptions(root="keep")
    ):
        shipped = replace(shipped, clips=finish(shipped, names, limits).clips)
        worse = _worse(before, check(shipped, limits=limits))
        if repaired := [name for name in names if shipped.clip(name) is not character.clip(name)]:
            message = f"repaired {listed(repaired, 12)} again, on the fitted weights"
            notes.append(Note("weight_fit_repair", message, "info"))
    advice = f"build it with `check.limits.influences = {most}`"
    for gate in worse:
        what = f'{gate.id} of "{gate.clip}"' if gate.clip else gate.id
        figures = f"{gate.figure(gate.value)} (limit {gate.figure(gate.limit)})"
        message = f"with {most} weights a vertex, {what} is {figures}: {advice}"
        notes.append(Note("weight_fit_gate", message, value=gate.value, where=gate.clip))
    return shipped, [replace(note, message=f"{character.name}: {note.message}") for note in notes]


def stated_limits(manifest: Manifest) -> dict[str, float]:
    """Recover the limits that a build's recipe stated in place of npckit's, by gate."""
    return {gate["id"]: gate["limit"] for gate in manifest.gates if gate.get("custom_limit")}


def _worse(before: CheckResult, after: CheckResult) -> list[Gate]:
    ranks = {(gate.id, gate.clip): _RANKS[gate.status] for gate in before.gates}
    return [
        gate for gate in after.gates if _RANKS[gate.status] > ranks.get((gate.id, gate.clip), 0)
    ]
