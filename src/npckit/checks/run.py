"""Running every gate that applies."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.infer import rig_of
from npckit.anatomy.landmarks import on_ground
from npckit.anatomy.posture import hover_height, standing_vertices
from npckit.checks import model
from npckit.checks.body import BodyChecker
from npckit.checks.clips import ClipChecker
from npckit.checks.intents import intent_gates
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
    body: Body | None = None,
) -> CheckResult:
    """Run the gates on `character` and its `clips` (all by default).

    `limits` replace the defaults, by gate. `required` clips must exist. If `height` is given it
    must stand so tall, not counting the meshes named in `ignore`. Give its `body` if it is at hand.
    """
    chosen = dict.fromkeys(character.clips if clips is None else map(character.clip, clips))
    try:
        with located(character.source):
            require_finite(character.skeleton, character.meshes, chosen)
            if not character.meshes:
                return CheckResult((model.no_surface(),), notes=character.notes)
            surface = body.surface if body else Surface.welded(character)
            model.require_bounded(character.name, None, surface.scan(None, 0.0))
            body = body or Body(surface, rig := rig_of(character), rig.neutral)
            allowed = Limits(limits or {}, body.growth)
            checker = ClipChecker(character, body, allowed)
            flesh, level, checked = BodyChecker(character, body, allowed), on_ground(body), []
            # One clip at a time, so that its poses are shared.
            for clip in chosen:
                clip_gates, read = checker.check(clip, strict=strict)
                clip_gates += flesh.clip_gates(clip, read.kind, strict=strict)
                clip_gates += intent_gates(character, level, clip, allowed)
                checked.append((clip_gates, read))
    except NotFiniteError as error:
        return CheckResult((model.not_finite(error),), notes=character.notes)

    standing = standing_vertices(character, ignore=ignore, surface=surface)
    landed = standing - [0, hover_height(character, standing, surface), 0]
    gates = (
        model.finite(character),
        *model.weights(character, allowed),
        upright(body, None),
        *flesh.model_gates(strict=strict),
        *model.placement(landed, height, body.band),
        *model.budgets(character, allowed),
        *model.required_clips(character, required),
        *(gate for clip_gates, _ in checked for gate in clip_gates),
    )
    facts = tuple(facts for _, facts in checked)
    return CheckResult(gates, facts, float(np.ptp(standing[:, 1])), character.notes)
