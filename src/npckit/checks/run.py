"""Running every gate that applies."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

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
from npckit.checks.results import CheckResult, ClipFacts, Gate
from npckit.checks.upright import upright
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import located
from npckit.core.finite import NotFiniteError, require_finite
from npckit.core.memo import fingerprint, recall
from npckit.core.sampling import properties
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
    While `remembering`, the same motion on the same model is measured only once.
    """
    chosen = dict.fromkeys(character.clips if clips is None else map(character.clip, clips))
    try:
        with located(character.source):
            require_finite(character.skeleton, character.meshes, chosen)
            if not character.meshes:
                return CheckResult((model.no_surface(),), notes=character.notes)
            examiner = recall(
                lambda: (_Examiner, body, _model_key(character, limits or {})),
                lambda: _Examiner(character, body, limits or {}),
            )
            body, allowed, checked = examiner.body, examiner.limits, []
            # One clip at a time, so that its poses are shared.
            for clip in chosen:
                clip_gates, read = examiner.examine(clip, strict=strict)
                intents = intent_gates(character, examiner.level, clip, allowed)
                checked.append(((*clip_gates, *intents), read))
    except NotFiniteError as error:
        return CheckResult((model.not_finite(error),), notes=character.notes)

    surface = body.surface
    standing = standing_vertices(character, ignore=ignore, surface=surface)
    landed = standing - [0, hover_height(character, standing, surface), 0]
    gates = (
        model.finite(character),
        *model.weights(character, allowed),
        upright(body, None),
        *examiner.flesh.model_gates(strict=strict),
        *model.placement(landed, height, body.band),
        *model.budgets(character, allowed),
        *model.required_clips(character, required),
        *(gate for clip_gates, _ in checked for gate in clip_gates),
    )
    facts = tuple(facts for _, facts in checked)
    return CheckResult(gates, facts, float(np.ptp(standing[:, 1])), character.notes)


class _Examiner:
    """Holds what is measured once for all the clips of a model, whichever clips it has."""

    def __init__(
        self, character: Character, body: Body | None, limits: Mapping[str, float]
    ) -> None:
        surface = body.surface if body else Surface.welded(character)
        model.require_bounded(character.name, None, surface.scan(None, 0.0))
        self.body = body = body or Body(surface, rig := rig_of(character), rig.neutral)
        self.limits, self.level = Limits(limits, body.growth), on_ground(body)
        self._checker = ClipChecker(character, body, self.limits)
        self.flesh = BodyChecker(character, body, self.limits)

    def examine(self, clip: Clip, *, strict: bool) -> tuple[tuple[Gate, ...], ClipFacts]:
        """Run the gates that need nothing but the model and the motion of `clip`."""

        def measure() -> tuple[tuple[Gate, ...], ClipFacts]:
            gates, facts = self._checker.check(clip, strict=strict)
            return (*gates, *self.flesh.clip_gates(clip, facts.kind, strict=strict)), facts

        gates, facts = recall(lambda: (self, strict, self._motion_key(clip)), measure)
        return (self._checker.motion(clip, facts.kind), *gates), facts

    def _motion_key(self, clip: Clip) -> Hashable:
        """Describe `clip`, less its events and the channels at rest that a file pads it with."""
        keys = [
            (
                c.target,
                c.path,
                c.interpolation,
                c.times.tobytes(),
                values,
                c.tangents is None or c.tangents.tobytes(),
            )
            for c in clip.channels
            for values in [c.values.tobytes()]
            if clip.layer
            or c.tangents is not None
            or values != self._resting.get((c.target, c.path))
        ]
        return clip.duration, fingerprint(replace(clip, channels=(), events=())), *keys

    @cached_property
    def _resting(self) -> dict[tuple[str, str], bytes]:
        """The values of a channel that holds each property at rest, as a file gives them back."""
        skeleton = self.body.skeleton
        return {
            (name, path): value.astype(np.float32).astype(np.float64).tobytes() * 2
            for path, values in properties(skeleton.rest).items()
            for name, value in zip(skeleton.names, values, strict=True)
        }


def _model_key(character: Character, limits: Mapping[str, float]) -> bytes:
    """Hash all that an `_Examiner` reads. A model that is written and read again is the same."""
    meshes = [
        (
            (mesh.name, mesh.rigid, mesh.positions, mesh.triangles, mesh.joints, mesh.weights),
            [(morph.positions, morph.weight) for morph in mesh.morphs],
        )
        for mesh in character.meshes
    ]
    stated = character.rig_origin, character.front, character.roles, character.profile
    return fingerprint(character.skeleton, character.rig, stated, meshes, limits)
