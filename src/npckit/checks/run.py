"""Running every gate that applies."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from npckit.anatomy.contact import Body
from npckit.anatomy.posture import body_up, standing_vertices
from npckit.anatomy.structure import anatomy_of
from npckit.checks import model
from npckit.checks.clips import ClipChecker
from npckit.checks.intents import IntentChecker
from npckit.checks.limits import Limits
from npckit.checks.results import CheckResult
from npckit.checks.upright import upright
from npckit.core.character import Character
from npckit.core.errors import located
from npckit.core.finite import NotFiniteError, require_finite
from npckit.core.surface import Surface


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
        with located(character.source):
            require_finite(character.skeleton, character.meshes, chosen)
            if not character.meshes:
                return CheckResult((model.no_surface(),), notes=character.notes)
            surface = Surface.welded(character)
            model.require_bounded(character.name, None, surface.scan(None, 0.0))
            body = Body(surface, anatomy_of(character))
            up = body_up(character, body.anatomy)
            allowed = Limits(limits or {}, body.growth)
            checker = ClipChecker(character, body, up, allowed)
            checked = [checker.check(clip, strict=strict) for clip in dict.fromkeys(chosen)]
            promises = IntentChecker(character, body, allowed)
            for clip, (clip_gates, _) in zip(dict.fromkeys(chosen), checked, strict=True):
                clip_gates += promises.check(clip)
    except NotFiniteError as error:
        return CheckResult((model.not_finite(error),), notes=character.notes)

    standing = standing_vertices(character, ignore=ignore)
    gates = (
        model.finite(character),
        *model.weights(character),
        upright(body.surface, up, None),
        *model.placement(standing, height, body.band),
        *model.budgets(character, allowed),
        *model.required_clips(character, required),
        *(gate for clip_gates, _ in checked for gate in clip_gates),
    )
    facts = tuple(facts for _, facts in checked)
    return CheckResult(gates, facts, float(np.ptp(standing[:, 1])), character.notes)
