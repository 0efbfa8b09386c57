"""Running every gate that applies."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from npckit.anatomy.contact import Body
from npckit.anatomy.posture import body_up, standing_vertices
from npckit.checks import model
from npckit.checks.clips import ClipChecker
from npckit.checks.limits import Limits
from npckit.checks.results import CheckResult, Gate
from npckit.checks.upright import upright
from npckit.core.character import Character
from npckit.core.finite import NotFiniteError, require_finite


def check(
    character: Character,
    *,
    clips: Iterable[str] | None = None,
    strict: bool = False,
    limits: Mapping[str, float] | None = None,
    required: Iterable[str] = (),
    height: float | None = None,
    ignore: Collection[str] = (),
) -> CheckResult:
    """The gates on `character` and its `clips` (all by default).

    `limits` replace the defaults, by gate. `required` clips must exist. If `height` is given it
    must stand so tall, not counting the meshes named in `ignore`.
    """
    chosen = character.clips if clips is None else [character.clip(name) for name in clips]
    try:
        require_finite(character.skeleton, character.meshes, chosen)
    except NotFiniteError as error:
        return CheckResult((model.not_finite(error),), notes=character.notes)
    if not character.meshes:
        message = "there is no surface to measure: `npckit merge` puts these clips on a character"
        gate = Gate("surface", None, "fail", 0, 1, "count", message=message)
        return CheckResult((gate,), notes=character.notes)

    body, up = Body.of(character), body_up(character)
    allowed = Limits(limits or {}, body.growth)
    standing = standing_vertices(character, ignore=ignore)
    gates = [
        model.finite(character),
        *model.weights(character),
        upright(body.surface, up, None),
        *model.placement(standing, height, body.band),
        *model.budgets(character, allowed),
        *model.required_clips(character, required),
    ]
    checker = ClipChecker(character, body, up, allowed)
    facts = []
    for clip in dict.fromkeys(chosen):
        clip_gates, clip_facts = checker.check(clip, strict=strict)
        gates += clip_gates
        facts.append(clip_facts)
    return CheckResult(tuple(gates), tuple(facts), float(np.ptp(standing[:, 1])), character.notes)
