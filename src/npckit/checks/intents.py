"""Holding a generated clip to its intent, and any clip to the character's rigid regions."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from npckit.anatomy.body import Body
from npckit.anatomy.kinds import idle_clip
from npckit.checks import carriage
from npckit.checks.limits import Limits
from npckit.checks.results import Gate
from npckit.checks.rigid import rigid_gate
from npckit.checks.steps import step_gates
from npckit.checks.styles import style_gates
from npckit.checks.watching import Watch
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import located
from npckit.core.intent import Intent
from npckit.motion.generate import landmarks
from npckit.motion.generate.landmarks import Landmark
from npckit.motion.generate.puppet import Puppet

_FIXED_FEET = ("flame_roar", "turtle_bubble", "braced_bash")
# Seconds by which an event may miss the impact: under a frame at 120 a second.
_ON_TIME = 0.008


class IntentChecker:
    """Runs those gates on clips of one character."""

    def __init__(self, character: Character, body: Body, limits: Limits) -> None:
        self._character, self._body, self._limits = character, body, limits

    @cached_property
    def _puppet(self) -> Puppet:
        return Puppet.bound(self._body)

    def check(self, clip: Clip) -> list[Gate]:
        """None for a clip that promises nothing, on a character with no rigid region."""
        intent = clip.intent if clip.origin == "generated" else None
        regions = self._character.rigid
        if not (intent or regions):
            return []
        if intent and self._body.rig.pelvis is None:
            message = "it was generated for a creature, and this rig has no body"
            return [Gate("root", clip.name, "not_measured", message=message)]
        watch, puppet = Watch(self._puppet, clip), self._puppet
        parts = []
        for region in regions:
            with located(self._character.source, f"rigid.{region.name}"):
                joint = puppet.skeleton.index(region.joint)
            parts.append(Landmark(region.name, landmarks.region_vertices(puppet, region), joint))
        if intent and intent.style == "turtle_bubble" and "shell" not in [p.name for p in parts]:
            parts.append(Landmark("shell", landmarks.shell(puppet), puppet.pelvis))
        gates = self._intended(watch, intent) if intent else []
        return gates + ([rigid_gate(watch, parts, self._limits)] if parts else [])

    def _intended(self, watch: Watch, intent: Intent) -> list[Gate]:
        puppet, regions = watch.puppet, self._character.rigid
        trunk = landmarks.trunk(puppet)
        if intent.style == "turtle_bubble" and len(shell := landmarks.shell(puppet, regions)):
            trunk = shell
        fixed = self._limits.of("slide") if intent.style in _FIXED_FEET else None
        seam = self._limits.of("seam")
        assert seam is not None
        gates = [
            *step_gates(watch, intent, fixed_within=fixed),
            *carriage.trunk_gates(watch, intent, trunk),
            carriage.root_gate(watch, seam),
        ]
        if watch.clip.kind == "idle":
            gates += carriage.breathing_gates(watch)
        if intent.idle_ends:
            gates.append(self._ends(watch, seam))
        if intent.impact is not None:
            gates.append(_event(watch, intent.event, intent.impact))
        if intent.style and intent.impact is not None:
            if intent.style == "wing_cast":
                watch = Watch(replace(puppet, profile="avian_grounded"), watch.clip)
            gates += style_gates(watch, intent.style, intent.impact, regions)
        return gates

    def _ends(self, watch: Watch, limit: float) -> Gate:
        clips, surface = self._character.clips, self._body.surface
        ours = (clip for clip in clips if clip.kind == "idle" and clip.intent)
        idle = next(ours, None) or idle_clip(self._character)
        if idle is None:
            message = "there is no Idle for it to start and end in"
            return Gate("ends", watch.clip.name, "not_measured", None, limit, message=message)
        ends = surface.vertices(watch.clip, watch.times[[0, -1]])
        gaps = np.linalg.norm(ends - surface.vertices(idle, 0.0), axis=-1).max(axis=1)
        fault = f'it does not start and end in the first pose of "{idle.name}"'
        return watch.gate("ends", gaps.max(), fault, most=limit, frame=-int(gaps.argmax()))


def _event(watch: Watch, name: str | None, impact: float) -> Gate:
    """Exactly one impact event, of the right name, at the right time."""
    due = impact * watch.clip.duration
    events = [e for e in watch.clip.events if e.name == name or e.name.endswith("AttackImpact")]
    if [event.name for event in events] != [name]:
        found = ", ".join(event.name for event in events) or "none"
        message = f"it must have the one impact event {name}, and has {found}"
        return Gate("event", watch.clip.name, "fail", len(events), 1, "count", message=message)
    fault, miss = f"{name} is not at the impact, {due:.3f} s", abs(events[0].time - due)
    return watch.gate("event", miss, fault, most=_ON_TIME, unit="s", frame=watch.frame(impact))
