"""The gates on what an artist sees of a body, and whose fault a miss is."""

from collections.abc import Callable, Iterator
from functools import cached_property

from npckit.anatomy import kinds
from npckit.anatomy.body import Body
from npckit.anatomy.solid import Solid, flesh_triangles
from npckit.checks.balance import Balance
from npckit.checks.deforming import Finding, Frames
from npckit.checks.limits import Limits
from npckit.checks.penetration import Penetration
from npckit.checks.registry import GATES
from npckit.checks.results import Gate
from npckit.checks.skeleton import skeleton_gate
from npckit.checks.stretch import Stretch
from npckit.checks.tear import Tear
from npckit.core.character import Character
from npckit.core.clip import Clip, Kind

# What these find is the skin's doing, whatever repair the clip has had.
SKIN_GATES = ("tear", "stretch")


class BodyChecker:
    """Runs those gates on `character`, whose `body` is in its neutral pose. A prop has none."""

    def __init__(self, character: Character, body: Body, limits: Limits) -> None:
        self._origin, self._limits = character.rig_origin, limits
        is_creature = body.rig.pelvis is not None and body.weighted.any()
        self._body, self._solid = body, Solid.of(body) if is_creature else None
        self._balance = Balance(self._solid, limits) if self._solid else None

    def model_gates(self, *, strict: bool) -> Iterator[Gate]:
        """Judge `skeleton` and `balance`. They fail on a skeleton that npckit fitted."""
        if self._solid and self._balance:
            fitted = self._origin == "fitted"
            strict |= fitted
            yield skeleton_gate(self._solid, self._limits, strict=strict, fitted=fitted)
            yield from filter(None, [self._balance.standing(strict=strict)])

    def clip_gates(self, clip: Clip, kind: Kind, *, strict: bool) -> Iterator[Gate]:
        """Judge `clip`, which was read as that `kind`.

        A tear is the fault of a skin, a limb in the body that of a pose, and stretching of either.
        """
        posed, skinned = clip.origin == "generated", self._origin != "authored"
        ours = {"tear": skinned, "stretch": skinned or posed, "penetration": posed}
        frames = Frames(self._body, clip)
        for id, measure in self._measures.items():
            yield self._judge(id, frames, measure(frames), strict=strict or ours[id])
        dies = kinds.says_death(clip.name)
        if posed and clip.intent:
            dies = kind == "free" and not clip.intent.pattern
        if self._balance and dies and kind not in kinds.CYCLES and not clip.layer:
            yield self._balance.lying(clip, strict=strict or posed)

    @cached_property
    def _measures(self) -> dict[str, Callable[[Frames], Finding]]:
        if not len(flesh_triangles(self._body)):
            return {}
        size = self._balance.size if self._balance else self._body.size
        found: dict[str, Tear | Stretch | Penetration] = {}
        if size > 0:
            found = {"tear": Tear(self._body, self._solid, size)}
            found["stretch"] = Stretch(self._body, size)
        if self._solid:
            found["penetration"] = Penetration(self._solid, size)
        return {id: each.measure for id, each in found.items()}

    def _judge(self, id: str, frames: Frames, worst: Finding, *, strict: bool) -> Gate:
        if worst.place is None or not worst.value:
            return self._limits.judge(id, frames.clip.name, 0.0)
        names = [self._body.skeleton.names[joint] for joint in worst.joints]
        return self._limits.judge(
            id,
            frames.clip.name,
            worst.value,
            GATES[id].fault.format(*names),
            strict=strict,
            time=float(frames.times[worst.frame]),
            where=names[0],
            position=tuple(worst.place.tolist()),
        )
