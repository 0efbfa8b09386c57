"""The gates on what an artist sees of a body, and whose fault a miss is."""

from collections.abc import Iterator

from npckit.anatomy import kinds
from npckit.anatomy.body import Body
from npckit.anatomy.solid import Solid
from npckit.checks.balance import Balance
from npckit.checks.limits import Limits
from npckit.checks.results import Gate
from npckit.checks.skeleton import skeleton_gate
from npckit.core.character import Character
from npckit.core.clip import Clip, Kind


class BodyChecker:
    """Runs those gates on `character`, whose `body` is in its neutral pose. A prop has none."""

    def __init__(self, character: Character, body: Body, limits: Limits) -> None:
        self._origin, self._limits = character.rig_origin, limits
        is_creature = body.rig.pelvis is not None and body.weighted.any()
        self._solid = Solid.of(body) if is_creature else None
        self._balance = self._solid and Balance(self._solid, limits)

    def model_gates(self, *, strict: bool) -> Iterator[Gate]:
        """Judge `skeleton` and `balance`. They fail on a skeleton that npckit fitted."""
        if self._solid and self._balance:
            strict = strict or self._origin == "fitted"
            yield skeleton_gate(self._solid, self._limits, strict=strict)
            yield from filter(None, [self._balance.standing(strict=strict)])

    def clip_gates(self, clip: Clip, kind: Kind, *, strict: bool) -> Iterator[Gate]:
        """Judge `clip`, which was read as that `kind`."""
        generated = clip.origin == "generated"
        dies = kind == "free" if generated and clip.intent else kinds.says_death(clip.name)
        if self._balance and dies and kind not in kinds.CYCLES and not clip.layer:
            yield self._balance.lying(clip, strict=strict or generated)
