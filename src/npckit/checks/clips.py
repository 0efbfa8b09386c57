"""The gates on one clip."""

from itertools import compress
from typing import Any

import numpy as np

from npckit.anatomy import kinds
from npckit.anatomy.body import Body
from npckit.anatomy.classify import Classification, read_clip
from npckit.anatomy.contact import Contact, Worst
from npckit.anatomy.movement import Movement
from npckit.anatomy.scales import MOST_OFFSET
from npckit.checks.fidelity import fidelity_gate
from npckit.checks.limits import Limits
from npckit.checks.model import require_bounded
from npckit.checks.registry import GATES, judge, not_measured, verdict
from npckit.checks.results import FIX_ADVICE, ClipFacts, Gate
from npckit.checks.upright import upright
from npckit.core.arrays import Array
from npckit.core.character import Character
from npckit.core.clip import Clip, Kind


class ClipChecker:
    """Runs the gates on clips of one character."""

    def __init__(self, character: Character, body: Body, limits: Limits) -> None:
        self._character, self._body, self._limits = character, body, limits
        skeleton, surface = character.skeleton, body.surface
        weighted = np.isin(np.arange(len(skeleton)), surface.joints[surface.weights != 0])
        self._drivers = set(compress(skeleton.names, skeleton.totals(weighted)))
        self._morphing = {mesh.name for mesh in character.meshes if mesh.morphs}

    def check(self, clip: Clip, *, strict: bool) -> tuple[list[Gate], ClipFacts]:
        """Run the gates that apply to `clip`, but for `motion`. Also returns how it was read."""
        contact = Contact(self._body, clip)
        require_bounded(self._character.name, clip.name, contact.scan)
        reading, movement = read_clip(contact)
        contact, kind, loop = movement.contact, reading.kind, reading.loop
        gates = []
        # Only its name tells a cycle with the wrong up axis from one that is meant to lie down.
        named = kinds.kind_by_name(clip.name) if not movement.upright.any() else None
        if kind in kinds.CYCLES or (not clip.kind and not clip.layer and named in kinds.CYCLES):
            gates.append(upright(self._body, clip))
        intent = clip.intent if clip.origin == "generated" else None
        aloft = bool(intent and intent.aloft)
        measured, ground = contact.measure("free" if aloft else kind, loop)
        if aloft or (intent and intent.pattern and kind == "free"):
            measured["sink"] = contact.sink()
            ground = -(clip.speed or 0) * np.array(clip.direction or (0, 0))
        gates += [self._judge(clip, id, worst, strict) for id, worst in measured.items()]
        if loop and clip.duration > 0:
            gates.append(_hitch(contact))
        if clip.support == "platform":
            gates.append(_platform(contact))
        if clip.fidelity:
            gates.append(fidelity_gate(clip))
        return gates, _facts(clip, movement, reading, ground)

    def _judge(self, clip: Clip, id: str, worst: Worst | None, strict: bool) -> Gate:
        if worst is None:
            return not_measured(
                id, clip.name, "fewer than two feet were found", self._limits.of(id)
            )
        finished, message = clip.origin in ("edited", "generated"), GATES[id].fault
        if id == "slide" and not self._body.has_legs:
            # A snake or a blob gets along by sliding, and no repair can hold it still.
            finished = strict = False
            message += ", and there are no feet to plant"
        elif id in ("sink", "slide") and (prop := self._prop_at(worst)):
            message += f': it is on "{prop}", which may need to be turned, moved or dropped'
            message += "" if finished else "; `npckit fix` moves the arm instead"
        elif not finished:
            message += FIX_ADVICE
        strict, place = strict or finished, self._place(clip, worst)
        return self._limits.judge(id, clip.name, worst.value, message, strict=strict, **place)

    def _prop_at(self, worst: Worst) -> str | None:
        """Name the mesh at fault, if it is a rigid thing that an arm holds."""
        surface = self._body.surface
        mesh, owner = (
            self._character.meshes[surface.meshes[worst.vertex]],
            surface.owners[worst.vertex],
        )
        if not mesh.rigid or owner >= len(surface.skeleton):
            return None
        above = surface.skeleton.lineage(owner)
        return (
            mesh.name if any(arm.shoulder in above for arm in self._body.rig.free_limbs) else None
        )

    def _place(self, clip: Clip, worst: Worst) -> dict[str, Any]:
        surface, names = self._body.surface, self._character.skeleton.names
        owner = surface.owners[worst.vertex]
        mesh = self._character.meshes[surface.meshes[worst.vertex]]
        position = surface.subset(np.array([worst.vertex])).vertices(clip, worst.time)[0, 0]
        where = names[owner] if owner < len(names) else mesh.name
        return {"time": worst.time, "where": where, "position": tuple(position.tolist())}

    def motion(self, clip: Clip, kind: Kind) -> Gate:
        """Judge that it drives the surface. A held pose does, unless it is meant as a gait."""
        driving = [
            channel
            for channel in clip.channels
            if channel.target in (self._morphing if channel.path == "weights" else self._drivers)
        ]
        sound = any(channel.varies for channel in driving) or (
            bool(driving)
            and kind not in ("walk", "run")
            and not any(c.varies for c in clip.channels)
        )
        count = len({channel.target for channel in driving}) if sound else 0
        held = driving and not any(c.varies for c in clip.channels)
        message = f'it is one held pose, and so no {kind}: rename it, or state its kind as "free"'
        return judge("motion", clip.name, count, message if held else "")


def _hitch(contact: Contact) -> Gate:
    clip, (jump, limit), message = contact.clip, contact.hitch(), GATES["hitch"].fault + FIX_ADVICE
    return judge("hitch", clip.name, jump, message, limit=limit, time=clip.duration)


def _platform(contact: Contact) -> Gate:
    """Warn of a clip whose other gates were measured from a floor of its own."""
    side = "above" if contact.level > 0 else "below"
    message = f"it stands {side} the ground: if it should not, state its `kind` in a recipe"
    limit = MOST_OFFSET * contact.body.height
    return verdict(
        "floor", contact.clip.name, False, message, value=abs(contact.level), limit=limit
    )


def _facts(clip: Clip, movement: Movement, reading: Classification, ground: Array) -> ClipFacts:
    contact, kind = movement.contact, reading.kind
    scan = contact.scan
    speed = direction = None
    feet = [] if kind == "free" else contact.body.supports
    if kind in ("walk", "run") and clip.duration > 0:
        feet = contact.feet
        velocity = contact.travel.offset[::2] / clip.duration if contact.travel else -ground
        speed = float(np.hypot(*velocity))
        direction = (float(velocity[0] / speed), float(velocity[1] / speed)) if speed else None
    return ClipFacts(
        name=clip.name,
        duration=clip.duration,
        kind=kind,
        loop=reading.loop,
        guessed=tuple(field for field in ("kind", "loop") if getattr(clip, field) is None),
        speed=speed,
        direction=direction,
        ground=(float(ground[0]), float(ground[1])),
        bounds=(tuple(scan.low.min(axis=0).tolist()), tuple(scan.high.max(axis=0).tolist())),
        times=contact.times,
        lowest=contact.lowest,
        soles={foot.name: contact.sole_heights(foot).low[:, 1] for foot in feet},
        motion={"support": reading.support, **movement.to_dict()},
    )
