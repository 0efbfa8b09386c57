"""Holding a generated clip to its intent, and any clip to the character's rigid regions."""

from collections.abc import Iterator

import numpy as np

from npckit.anatomy import landmarks
from npckit.anatomy.body import Body
from npckit.anatomy.kinds import idle_clip
from npckit.checks import carriage
from npckit.checks.limits import Limits
from npckit.checks.patterns import pattern_gates
from npckit.checks.registry import default_limit, not_measured, verdict
from npckit.checks.results import Gate
from npckit.checks.rigid import rigid_gate
from npckit.checks.steps import step_gates
from npckit.checks.styles import STYLE_GATES, style_gates
from npckit.checks.tracking import ClipTracker
from npckit.core.character import Character
from npckit.core.clip import Clip
from npckit.core.errors import located
from npckit.core.intent import Intent


def intent_gates(character: Character, body: Body, clip: Clip, limits: Limits) -> Iterator[Gate]:
    """Judge `clip`. One that promises nothing, on a body with no rigid region, has no such gate."""
    intent = clip.intent if clip.origin == "generated" else None
    if intent and body.rig.pelvis is None:
        message = "it was generated for a creature, and this rig has no body"
        yield not_measured("root", clip.name, message)
        return
    tracker, parts = ClipTracker(body, clip), []
    for region in character.rigid:
        with located(character.source, f"rigid.{region.name}"):
            joint = body.skeleton.index(region.joint)
        parts.append(
            landmarks.Landmark(region.name, landmarks.region_vertices(body, region), joint)
        )
    if intent:
        style = STYLE_GATES[intent.style] if intent.style else {}
        hard = landmarks.find(body, style["trunk"], character.rigid) if "trunk" in style else []
        braced = limits.by_gate()["slide"] if style.get("braced") else None
        yield from step_gates(tracker, intent, braced=braced)
        yield from pattern_gates(tracker, intent)
        trunk = hard[0].vertices if hard else landmarks.trunk(body)
        yield from carriage.trunk_gates(tracker, intent, trunk)
        yield from _timing_gates(character, tracker, intent, limits.by_gate()["seam"])
        if "trunk" in style and style["trunk"] not in (part.name for part in parts):
            parts += hard or [landmarks.Landmark(style["trunk"], trunk[:0], body.pelvis)]
    if parts:
        yield rigid_gate(tracker, parts, limits)


def _timing_gates(
    character: Character, tracker: ClipTracker, intent: Intent, seam: float
) -> Iterator[Gate]:
    yield carriage.root_gate(tracker, seam)
    if tracker.clip.kind == "idle" and not intent.aloft:
        yield from carriage.breathing_gates(tracker)
    if intent.idle_ends:
        yield _ends(character, tracker, seam)
    if intent.impact is not None:
        yield _event(tracker, intent.event, intent.impact)
    if intent.style and intent.impact is not None:
        yield from style_gates(tracker, intent.style, intent.impact, character.rigid)


def _ends(character: Character, tracker: ClipTracker, limit: float) -> Gate:
    ours = (clip for clip in character.clips if clip.kind == "idle" and clip.intent)
    idle, surface = next(ours, None) or idle_clip(character), tracker.body.surface
    if idle is None:
        message = "there is no Idle for it to start and end in"
        return not_measured("ends", tracker.clip.name, message, limit)
    ends = surface.vertices(tracker.clip, tracker.times[[0, -1]])
    gaps = np.linalg.norm(ends - surface.vertices(idle, 0.0), axis=-1).max(axis=1)
    fault = f'it does not start and end in the first pose of "{idle.name}"'
    return tracker.gate("ends", gaps.max(), fault, -gaps.argmax(), most=limit)


def _event(tracker: ClipTracker, name: str | None, impact: float) -> Gate:
    """Judge that there is exactly one impact event, of the right name, at the right time."""
    clip, due = tracker.clip, impact * tracker.clip.duration
    events = [e for e in clip.events if e.name == name or e.name.endswith("AttackImpact")]
    if [event.name for event in events] != [name]:
        found = ", ".join(event.name for event in events) or "none"
        message = f"it must have the one impact event {name}, and has {found}"
        return verdict("event", clip.name, False, message, value=len(events), limit=1, unit="count")
    fault, miss = f"{name} is not at the impact, {due:.3f} s", abs(events[0].time - due)
    return tracker.gate("event", miss, fault, tracker.frame(impact), most=default_limit("event"))
